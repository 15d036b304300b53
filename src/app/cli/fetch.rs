//! `seaworthy fetch`: loads the project, downloads what it asks for, and repeats until nothing is new.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;

use super::fetch_schemas::Wanted;
use super::project::{self, Opened};
use super::{Console, Failure, STACK_BYTES, Status, unless_closed};
use crate::app::fetch::keep::{self, Mentions, Reason};
use crate::app::fetch::{Cache, Fetcher};
use crate::app::report::printable;
use crate::app::write;
use crate::base::lock::{FILE_NAME, FetchRequest, Lock, Pin, Request};
use crate::base::source::Place;
use crate::base::source::path;
use crate::base::wording;
use crate::project::Project;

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
    /// Let every registry speak plain HTTP, not only those that are marked `insecure`
    #[arg(long)]
    plain_http: bool,
    /// How long a server may say nothing
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    timeout: u16,
    #[command(flatten)]
    project: project::Flags,
}

enum Outcome {
    /// Pinned, and in the cache already.
    AtHand,
    Fetched,
    /// Only in a dry run.
    Wanted,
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

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, Failure> {
    let start = arguments.path.as_deref().map(project::existing).transpose()?;
    let open = |console: &mut Console| project::open_without_lock(start.as_deref(), &arguments.project, console);
    let Opened { workspace, config, .. } = open(console)?;
    let files = &workspace.files;
    let old = match Lock::load(files) {
        Ok(lock) => lock.map_or(OldLock::Absent, OldLock::Read),
        Err(_) if arguments.update => OldLock::Broken,
        Err(finding) => {
            console.complain(files, [&*finding])?;
            return Err(Failure::Shown);
        }
    };
    let directory = project::cache_directory(files, &config, &arguments.project)?
        .ok_or_else(|| Failure::Message("there is no cache folder; set SEAWORTHY_CACHE".to_owned()))?;
    let fetcher =
        Fetcher::new(Cache::at(&directory), Duration::from_secs(arguments.timeout.into()), arguments.plain_http);
    for complaint in fetcher.complaints() {
        writeln!(console.err, "warning: {complaint}")?;
    }
    let mut run = Run {
        arguments,
        fetcher,
        jobs: console.jobs.unwrap_or(DOWNLOADS_AT_ONCE),
        is_quiet: console.is_quiet,
        lock: if let OldLock::Read(lock) = &old { lock.clone() } else { Lock::default() },
        old,
        outcomes: BTreeMap::new(),
    };
    let mut round = 0;
    loop {
        round += 1;
        let mut opened = open(console)?;
        opened.use_lock(&run.lock, run.fetcher.cache.directory());
        let Opened { workspace, config, options } = opened;
        let project = Project::load(&workspace, &config, &options);
        let wants = workspace.fetched.wants(&workspace.files).into_iter();
        let wants: Vec<(FetchRequest, Place)> =
            wants.map(|(want, site)| (want, Place::of(&workspace.files, site))).collect();
        if !arguments.dry_run && wants.iter().any(|(want, _)| want.request.kind.is_directory()) {
            super::undeployed::prepare_vendor(&project, run.fetcher.cache.directory(), console)?;
        }
        if !run.settle(&wants, round)? {
            return run.finish(&project, &wants, console);
        }
    }
}

/// What the lock or the vendor directory holds and no target asked for, each with the reason to keep it, if any.
struct Unused {
    pins: Vec<(Request, Option<Reason>)>,
    /// By their names in the vendor directory.
    files: Vec<(String, Option<Reason>)>,
}

/// Downloads mostly wait, so their number has nothing to do with the number of cores.
fn pool(jobs: usize) -> Result<rayon::ThreadPool, Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES).build();
    pool.map_err(|error| Failure::Message(format!("cannot start threads: {error}")))
}

impl Run<'_> {
    /// Writes the lock and reports. `project` was loaded with all that could be fetched.
    fn finish(
        mut self,
        project: &Project,
        wants: &[(FetchRequest, Place)],
        console: &mut Console,
    ) -> Result<Status, Failure> {
        let arguments = self.arguments;
        let reading = OnceCell::new();
        let outcomes: Vec<&Outcome> = wants.iter().map(|(want, _)| &self.outcomes[&want.request]).collect();
        let mut failed = outcomes.iter().any(|outcome| matches!(outcome, Outcome::Failed(_)));
        let has_all_sources = outcomes.iter().all(|outcome| matches!(outcome, Outcome::AtHand | Outcome::Fetched));
        // Why the project may ask for more than `wants`.
        let doubt = || {
            let find =
                || if has_all_sources { keep::incomplete_reading(project) } else { Some(Reason::SourceNotFetched) };
            reading.get_or_init(find).clone()
        };
        let pins = self.drop_unused_pins(project, wants, &doubt);
        failed |= arguments.locked && pins.iter().any(|(_, reason)| reason.is_none());
        let mut unused = Unused { pins, files: Vec::new() };
        let mut written = Ok(());
        if !arguments.dry_run && !arguments.locked {
            written = self.write_lock(project.workspace.files.root(), &doubt);
            if written.is_ok() {
                unused.files = self.tidy_vendor_directory(project, &doubt)?;
            }
            self.fetcher.cache.remove_abandoned_drafts();
        }
        if written.is_err() {
            unused.pins.clear();
        }
        unless_closed(self.report(project, wants, &unused, console))?;
        written?;

        // The lock file pins no schema: its directory is what keeps it.
        let schemas = Wanted::of(project);
        if !arguments.locked && schemas.has_catalog() {
            let directories = project.config.schema_directories(&project.workspace.files);
            for (entry, directory) in project.config.schemas.iter().zip(directories) {
                if entry.url.is_some() && !arguments.dry_run {
                    super::undeployed::prepare_schemas(project, &directory, console)?;
                }
            }
            let outcomes =
                pool(self.jobs)?.install(|| schemas.fetch(&self.fetcher, arguments.update, arguments.dry_run));
            failed |= outcomes.iter().any(|(_, outcome)| outcome.is_failure());
            unless_closed(schemas.report(&outcomes, arguments.dry_run, console))?;
        }
        Ok(if failed { Status::Faults } else { Status::Clean })
    }

    /// Gives the old pins that nothing asked for. Those with a reason stay in the lock.
    fn drop_unused_pins(
        &mut self,
        project: &Project,
        wants: &[(FetchRequest, Place)],
        doubt: &dyn Fn() -> Option<Reason>,
    ) -> Vec<(Request, Option<Reason>)> {
        // `wants` is sorted.
        let requests: Vec<&Request> = wants.iter().map(|(want, _)| &want.request).collect();
        self.lock.pins.retain(|request, _| requests.binary_search(&request).is_ok());
        let OldLock::Read(old) = &self.old else { return Vec::new() };
        let mentions = LazyCell::new(|| Mentions::of(project));
        let mut unused = Vec::new();
        for (request, pin) in old.pins.iter().filter(|(request, _)| requests.binary_search(request).is_err()) {
            let reason = doubt().or_else(|| mentions.reason_to_keep(request, &requests));
            if reason.is_some() {
                self.lock.pins.insert(request.clone(), pin.clone());
            }
            unused.push((request.clone(), reason));
        }
        unused
    }

    fn write_lock(&self, root: &Path, doubt: &dyn Fn() -> Option<Reason>) -> Result<(), Failure> {
        match &self.old {
            OldLock::Read(old) if *old == self.lock => return Ok(()),
            OldLock::Absent if self.lock.pins.is_empty() => return Ok(()),
            // A lock with a merge conflict still holds pins.
            OldLock::Broken if let Some(reason) = doubt() => {
                let message = format!("kept the broken {FILE_NAME}: {reason}; delete it to start a new one");
                return Err(Failure::Message(printable(&message)));
            }
            _ => {}
        }
        let text = self.lock.text().map_err(io::Error::other);
        text.and_then(|text| write::replace(root, &root.join(FILE_NAME), text.as_bytes()))
            .map_err(|error| Failure::Message(format!("cannot write {FILE_NAME}: {error}")))
    }

    /// Gives the vendored files that the lock does not pin. Those without a reason are removed.
    fn tidy_vendor_directory(
        &self,
        project: &Project,
        doubt: &dyn Fn() -> Option<Reason>,
    ) -> Result<Vec<(String, Option<Reason>)>, Failure> {
        let cache = &self.fetcher.cache;
        let is_vendor = self.arguments.project.vendor.is_some() || project.config.vendor.is_some();
        // A directory outside the project may serve other projects too.
        if !is_vendor || !cache.directory().starts_with(project.workspace.files.root()) {
            return Ok(Vec::new());
        }
        let mut unused = Vec::new();
        for name in cache.unpinned(&self.lock).into_iter().filter(|name| !keep::is_pinned_by_inner_lock(project, name))
        {
            let reason = doubt();
            if reason.is_none() {
                cache.discard(&name).map_err(|error| Failure::Message(cache.unwritable(&error)))?;
            }
            unused.push((name, reason));
        }
        Ok(unused)
    }

    /// Gives each new request an outcome. Says whether anything was downloaded, which may name more.
    fn settle(&mut self, wants: &[(FetchRequest, Place)], round: usize) -> Result<bool, Failure> {
        let Run { arguments, fetcher, lock, outcomes, jobs, is_quiet, .. } = self;
        let is_endless = round > MAX_ROUNDS || wants.len() > MAX_SOURCES;
        let new = wants.par_iter().map(|(want, _)| want).filter(|want| !outcomes.contains_key(&want.request));
        let judged = new.map(|want| {
            let pin = lock.pins.get(&want.request).filter(|pin| !arguments.update && want.accepts(pin));
            let outcome = match pin {
                Some(pin) if fetcher.cache.holds(want.request.kind, &pin.digest) => Outcome::AtHand,
                None if arguments.locked => {
                    Outcome::Failed(format!("{FILE_NAME} does not pin it; run without --locked"))
                }
                _ if is_endless => Outcome::Failed(format!(
                    "the project names more than {MAX_SOURCES} sources, or a chain of more than {MAX_ROUNDS}"
                )),
                _ => Outcome::Wanted,
            };
            (want, pin, outcome)
        });
        let mut missing: Vec<(&FetchRequest, Option<&Pin>)> = Vec::new();
        for (want, pin, outcome) in judged.collect::<Vec<_>>() {
            missing.extend(matches!(outcome, Outcome::Wanted).then_some((want, pin)));
            outcomes.insert(want.request.clone(), outcome);
        }
        if missing.is_empty() || arguments.dry_run {
            return Ok(false);
        }
        let results = pool(*jobs)?.install(|| fetcher.download(&missing, *is_quiet));
        let has_news = results.iter().any(Result::is_ok);
        let requests: Vec<Request> = missing.iter().map(|(want, _)| want.request.clone()).collect();
        for (request, result) in requests.into_iter().zip(results) {
            let pinned = result.map(|pin| lock.pins.insert(request.clone(), pin));
            outcomes.insert(request, pinned.map_or_else(Outcome::Failed, |_| Outcome::Fetched));
        }
        Ok(has_news)
    }

    /// No excerpt is shown, since the line that names a source may hold its password.
    fn report(
        &self,
        project: &Project,
        wants: &[(FetchRequest, Place)],
        unused: &Unused,
        console: &mut Console,
    ) -> io::Result<()> {
        let [mut fetched, mut available, mut failed] = [0; 3];
        for (FetchRequest { request, .. }, Place { file, line, .. }) in wants {
            let pinned = self.lock.pins.get(request).map_or("", Pin::title);
            let (count, stream, text) = match &self.outcomes[request] {
                Outcome::AtHand => {
                    available += 1;
                    continue;
                }
                Outcome::Fetched => (&mut fetched, &mut console.out, format!("fetched {request}: {pinned}")),
                Outcome::Wanted => (&mut fetched, &mut console.out, format!("would fetch {request} ({file}:{line})")),
                Outcome::Failed(reason) => {
                    (&mut failed, &mut console.err, format!("error: {file}:{line}: cannot fetch {request}: {reason}"))
                }
            };
            *count += 1;
            writeln!(stream, "{}", printable(&text))?;
        }
        for (request, reason) in &unused.pins {
            let (stream, text) = match reason {
                Some(reason) => (&mut console.err, format!("warning: kept the pin of {request}: {reason}")),
                None if self.arguments.locked => {
                    (&mut console.err, format!("error: {FILE_NAME} pins {request}, which nothing asks for"))
                }
                None if self.arguments.dry_run => (&mut console.out, format!("would unpin {request}")),
                None => (&mut console.out, format!("unpinned {request}")),
            };
            writeln!(stream, "{}", printable(&text))?;
        }
        for (name, reason) in &unused.files {
            let file = path::relative(project.workspace.files.root(), &self.fetcher.cache.directory().join(name));
            let (stream, text) = match reason {
                Some(reason) => (&mut console.err, format!("warning: kept {file}, which has no pin: {reason}")),
                None => (&mut console.out, format!("removed {file}")),
            };
            writeln!(stream, "{}", printable(&text))?;
        }
        console.out.flush().and_then(|()| console.err.flush())?;
        let all = wording::count(wants.len(), "source");
        let verb = if self.arguments.dry_run { "to fetch" } else { "fetched" };
        writeln!(console.out, "{all}: {fetched} {verb}, {available} at hand, {failed} failed")
    }
}
