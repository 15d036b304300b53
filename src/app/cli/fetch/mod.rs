//! `seaworthy fetch`: loads the project, downloads what it asks for, and repeats until nothing is new.

mod connection;
pub mod on_demand;
mod report;
mod schemas;

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::app::console::{CommandError, Console, Status, unless_closed};
use crate::app::fetch::Fetcher;
use crate::app::fetch::keep::{self, Mentions, Reason};
use crate::app::open;
use crate::app::report::printable;
use crate::app::{threads, write};
use crate::base::lock::{FILE_NAME, FetchRequest, Lock, Pin, Request};
use crate::base::source::Place;
use crate::project::{Change, Downloads, Project};
use schemas::NeededSchemas;

/// What is fetched can name more, and a server could keep that up for ever.
const MAX_ROUNDS: usize = 32;
const MAX_SOURCES: usize = 10_000;
const DOWNLOADS_AT_ONCE: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// A path in the project
    path: Option<PathBuf>,
    /// Fetch only what seaworthy.lock pins, and fail if it would have to change
    #[arg(long, conflicts_with = "update")]
    locked: bool,
    /// Ask again what each range, tag and branch stands for
    #[arg(long)]
    update: bool,
    /// List what would be fetched, without connecting or writing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    connection: connection::Connection,
    #[command(flatten)]
    project: open::Flags,
}

enum Outcome {
    /// Pinned, and in the cache already.
    Available,
    Fetched,
    /// Only in a dry run.
    Missing,
    Failed(String),
}

/// The lock file as the run found it.
enum OldLock {
    Absent,
    /// Only with `--update`.
    Broken,
    Read(Lock),
}

struct Run<'a> {
    arguments: &'a Arguments,
    fetcher: Fetcher,
    jobs: usize,
    is_quiet: bool,
    old: OldLock,
    /// The old pins, with the new ones over them.
    lock: Lock,
    outcomes: BTreeMap<Request, Outcome>,
}

/// Downloads mostly wait, so the number of `jobs` has nothing to do with the number of cores.
pub fn run(arguments: &Arguments, jobs: Option<usize>, console: &mut Console) -> Result<Status, CommandError> {
    let mut host = open::host_without_lock(arguments.path.as_deref(), arguments.project.options()?, console)?;
    let files = host.files();
    let old = match Lock::load(files) {
        Ok(lock) => lock.map_or(OldLock::Absent, OldLock::Read),
        Err(_) if arguments.update => OldLock::Broken,
        Err(finding) => return Err(console.refuse(files, &finding)),
    };
    let directory = arguments.project.download_directory(files, host.config())?;
    let fetcher = arguments.connection.fetcher(directory.as_deref(), host.config(), console)?;
    let mut run = Run {
        arguments,
        fetcher,
        jobs: jobs.unwrap_or(DOWNLOADS_AT_ONCE),
        is_quiet: console.is_quiet,
        lock: if let OldLock::Read(lock) = &old { lock.clone() } else { Lock::default() },
        old,
        outcomes: BTreeMap::new(),
    };
    let mut round = 0;
    loop {
        round += 1;
        let directory = run.fetcher.cache.directory().to_path_buf();
        host.apply(Change::Downloads(Downloads { lock: run.lock.clone(), directory }))?;
        let project = host.project();
        let workspace = &project.workspace;
        let needed = workspace.fetched.wants(&workspace.files).into_iter();
        let needed: Vec<(FetchRequest, Place)> =
            needed.map(|(source, site)| (source, Place::of(&workspace.files, site))).collect();
        if !arguments.dry_run && needed.iter().any(|(source, _)| source.request.kind.is_directory()) {
            super::undeployed::prepare_vendor(&project, run.fetcher.cache.directory(), console)?;
        }
        if !run.settle(&needed, round)? {
            return run.finish(&project, &needed, console);
        }
    }
}

fn endless() -> String {
    format!("the project names more than {MAX_SOURCES} sources, or a chain of more than {MAX_ROUNDS}")
}

/// What the lock or the vendor directory holds and no target asked for, each with the reason to keep it, if any.
struct Unused {
    pins: Vec<(Request, Option<Reason>)>,
    /// By their names in the vendor directory.
    files: Vec<(String, Option<Reason>)>,
}

impl Run<'_> {
    /// Writes the lock and reports. `project` was loaded with all that could be fetched.
    fn finish(
        mut self,
        project: &Project,
        needed: &[(FetchRequest, Place)],
        console: &mut Console,
    ) -> Result<Status, CommandError> {
        let arguments = self.arguments;
        let reading = OnceCell::new();
        let outcomes: Vec<&Outcome> = needed.iter().map(|(source, _)| &self.outcomes[&source.request]).collect();
        let mut failed = outcomes.iter().any(|outcome| matches!(outcome, Outcome::Failed(_)));
        let has_all_sources = outcomes.iter().all(|outcome| matches!(outcome, Outcome::Available | Outcome::Fetched));
        // Why the project may ask for more than `needed`.
        let incompleteness = || {
            let find =
                || if has_all_sources { keep::incomplete_reading(project) } else { Some(Reason::SourceNotFetched) };
            reading.get_or_init(find).clone()
        };
        let pins = self.drop_unused_pins(project, needed, &incompleteness);
        failed |= arguments.locked && pins.iter().any(|(_, reason)| reason.is_none());
        let mut unused = Unused { pins, files: Vec::new() };
        let mut written = Ok(());
        if !arguments.dry_run && !arguments.locked {
            written = self.write_lock(project.workspace.files.root(), &incompleteness);
            if written.is_ok() {
                unused.files = self.tidy_vendor_directory(project, &incompleteness)?;
            }
            self.fetcher.cache.remove_abandoned_drafts();
        }
        if written.is_err() {
            unused.pins.clear();
        }
        unless_closed(self.report(project, needed, &unused, console))?;
        written?;

        // The lock file pins no schema: its directory is what keeps it.
        let schemas = NeededSchemas::of(project);
        if !arguments.locked && schemas.has_catalog() {
            let directories = project.config.schema_directories(&project.workspace.files);
            for (entry, directory) in project.config.schemas.iter().zip(directories) {
                if entry.url.is_some() && !arguments.dry_run {
                    super::undeployed::prepare_schemas(project, &directory, console)?;
                }
            }
            let outcomes =
                threads::pool(self.jobs)?.install(|| schemas.fetch(&self.fetcher, arguments.update, arguments.dry_run));
            failed |= outcomes.iter().any(|(_, outcome)| outcome.is_failure());
            unless_closed(schemas.report(&outcomes, arguments.dry_run, console))?;
        }
        Ok(if failed { Status::Errors } else { Status::Clean })
    }

    /// Gives the old pins that nothing asked for. Those with a reason stay in the lock.
    fn drop_unused_pins(
        &mut self,
        project: &Project,
        needed: &[(FetchRequest, Place)],
        incompleteness: &dyn Fn() -> Option<Reason>,
    ) -> Vec<(Request, Option<Reason>)> {
        // `needed` is sorted.
        let requests: Vec<&Request> = needed.iter().map(|(source, _)| &source.request).collect();
        self.lock.pins.retain(|request, _| requests.binary_search(&request).is_ok());
        let OldLock::Read(old) = &self.old else { return Vec::new() };
        let mentions = LazyCell::new(|| Mentions::of(project));
        let mut unused = Vec::new();
        for (request, pin) in old.pins.iter().filter(|(request, _)| requests.binary_search(request).is_err()) {
            let reason = incompleteness().or_else(|| mentions.reason_to_keep(request, &requests));
            if reason.is_some() {
                self.lock.pins.insert(request.clone(), pin.clone());
            }
            unused.push((request.clone(), reason));
        }
        unused
    }

    fn write_lock(&self, root: &Path, incompleteness: &dyn Fn() -> Option<Reason>) -> Result<(), CommandError> {
        match &self.old {
            OldLock::Read(old) if *old == self.lock => return Ok(()),
            OldLock::Absent if self.lock.pins.is_empty() => return Ok(()),
            // A lock with a merge conflict still holds pins.
            OldLock::Broken if let Some(reason) = incompleteness() => {
                let message = format!("kept the broken {FILE_NAME}: {reason}; delete it to start a new one");
                return Err(CommandError::Message(printable(&message)));
            }
            _ => {}
        }
        let text = self.lock.text().map_err(io::Error::other);
        text.and_then(|text| write::replace(root, &root.join(FILE_NAME), text.as_bytes()))
            .map_err(|error| CommandError::Message(format!("cannot write {FILE_NAME}: {error}")))
    }

    /// Gives the vendored files that the lock does not pin. Those without a reason are removed.
    fn tidy_vendor_directory(
        &self,
        project: &Project,
        incompleteness: &dyn Fn() -> Option<Reason>,
    ) -> Result<Vec<(String, Option<Reason>)>, CommandError> {
        let cache = &self.fetcher.cache;
        let is_vendor = self.arguments.project.vendor.is_some() || project.config.vendor.is_some();
        // A directory outside the project may serve other projects too.
        if !is_vendor || !cache.directory().starts_with(project.workspace.files.root()) {
            return Ok(Vec::new());
        }
        let mut unused = Vec::new();
        for name in cache.unpinned(&self.lock).into_iter().filter(|name| !keep::is_pinned_by_inner_lock(project, name))
        {
            let reason = incompleteness();
            if reason.is_none() {
                cache.discard(&name).map_err(|error| CommandError::Message(cache.unwritable(&error)))?;
            }
            unused.push((name, reason));
        }
        Ok(unused)
    }

    /// Gives each new request an outcome. Says whether anything was downloaded, which may name more.
    fn settle(&mut self, needed: &[(FetchRequest, Place)], round: usize) -> Result<bool, CommandError> {
        let Run { arguments, fetcher, lock, outcomes, jobs, is_quiet, .. } = self;
        let is_endless = round > MAX_ROUNDS || needed.len() > MAX_SOURCES;
        let new = needed.par_iter().map(|(source, _)| source).filter(|source| !outcomes.contains_key(&source.request));
        let checked = new.map(|source| {
            let pin = lock.pins.get(&source.request).filter(|pin| !arguments.update && source.accepts(pin));
            let outcome = match pin {
                Some(pin) if fetcher.cache.holds(source.request.kind, &pin.digest) => Outcome::Available,
                None if arguments.locked => {
                    Outcome::Failed(format!("{FILE_NAME} does not pin it; run without --locked"))
                }
                _ if is_endless => Outcome::Failed(endless()),
                _ => Outcome::Missing,
            };
            (source, pin, outcome)
        });
        let mut missing: Vec<(&FetchRequest, Option<&Pin>)> = Vec::new();
        for (source, pin, outcome) in checked.collect::<Vec<_>>() {
            if matches!(outcome, Outcome::Missing) {
                missing.push((source, pin));
            }
            outcomes.insert(source.request.clone(), outcome);
        }
        if missing.is_empty() || arguments.dry_run {
            return Ok(false);
        }
        let results = threads::pool(*jobs)?.install(|| fetcher.download(&missing, *is_quiet));
        let has_news = results.iter().any(Result::is_ok);
        let requests: Vec<Request> = missing.iter().map(|(source, _)| source.request.clone()).collect();
        for (request, result) in requests.into_iter().zip(results) {
            let pinned = result.map(|pin| lock.pins.insert(request.clone(), pin));
            outcomes
                .insert(request, pinned.map_or_else(|error| Outcome::Failed(error.to_string()), |_| Outcome::Fetched));
        }
        Ok(has_news)
    }
}
