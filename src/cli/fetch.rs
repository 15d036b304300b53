//! `seaworthy fetch`: loads the project, downloads what it asks for, and repeats until nothing is new.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use rayon::prelude::*;

use super::fetch_schemas::Wanted;
use super::project::{self, Opened};
use super::{Console, Failure, STACK_BYTES, Status, unless_closed};
use crate::fetch::{self, Cache, Fetcher};
use crate::lock::{FILE_NAME, Fetched, Lock, Pin, Request, Want};
use crate::report::{Place, printable};
use crate::targets::Project;
use crate::words;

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

struct Run<'a> {
    arguments: &'a Arguments,
    fetcher: Fetcher,
    jobs: usize,
    is_quiet: bool,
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
        Ok(lock) => lock,
        Err(_) if arguments.update => None,
        Err(finding) => {
            console.complain(files, [&*finding])?;
            return Err(Failure::Shown);
        }
    };
    let folder = project::cache_folder(files, &config, &arguments.project)?
        .ok_or_else(|| Failure::Message("there is no cache folder; set SEAWORTHY_CACHE".to_owned()))?;
    let fetcher = Fetcher::new(Cache::at(&folder), Duration::from_secs(arguments.timeout.into()), arguments.plain_http);
    for complaint in fetcher.complaints() {
        writeln!(console.err, "warning: {complaint}")?;
    }
    let (jobs, is_quiet) = (console.jobs.unwrap_or(DOWNLOADS_AT_ONCE), console.is_quiet);
    let mut run =
        Run { arguments, fetcher, jobs, is_quiet, lock: old.clone().unwrap_or_default(), outcomes: BTreeMap::new() };
    let (mut wants, mut schemas) = Default::default();
    for round in 1.. {
        (wants, schemas) = run.wants(open(console)?);
        if !run.settle(&wants, round)? {
            break;
        }
    }

    // A source that is not at hand may be what names the others.
    let is_whole =
        wants.iter().all(|(want, _)| matches!(run.outcomes[&want.request], Outcome::AtHand | Outcome::Fetched));
    let is_unused = |request: &Request| is_whole && wants.iter().all(|(want, _)| want.request != *request);
    let unused: Vec<Request> = old.iter().flat_map(|old| old.pins.keys()).filter(|it| is_unused(it)).cloned().collect();
    run.lock.pins.retain(|request, _| !is_unused(request));
    if !arguments.dry_run && !arguments.locked {
        let file = files.root().join(FILE_NAME);
        if old.as_ref() != Some(&run.lock) && (file.exists() || !run.lock.pins.is_empty()) {
            fetch::replace(&file, run.lock.text().as_bytes())
                .map_err(|error| Failure::Message(format!("cannot write {FILE_NAME}: {error}")))?;
        }
        let is_vendor = arguments.project.vendor.is_some() || config.vendor.is_some();
        // A folder outside the project may serve other projects too.
        let is_own = is_vendor && run.fetcher.cache.folder().starts_with(files.root());
        run.fetcher.cache.tidy(is_own.then_some(&run.lock));
    }
    let mut failed = wants.iter().any(|(want, _)| matches!(run.outcomes[&want.request], Outcome::Failed(_)));
    unless_closed(run.report(&wants, &unused, console))?;
    // The lock file pins no schema: its folder is what keeps it.
    if !arguments.locked && schemas.has_catalog() {
        let outcomes = pool(jobs)?.install(|| schemas.fetch(&run.fetcher, arguments.update, arguments.dry_run));
        failed |= outcomes.iter().any(|(_, outcome)| outcome.is_failure());
        unless_closed(schemas.report(&outcomes, arguments.dry_run, console))?;
    }
    Ok(if failed || (arguments.locked && !unused.is_empty()) { Status::Faults } else { Status::Clean })
}

/// Downloads mostly wait, so their number has nothing to do with the number of cores.
fn pool(jobs: usize) -> Result<rayon::ThreadPool, Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES).build();
    pool.map_err(|error| Failure::Message(format!("cannot start threads: {error}")))
}

impl Run<'_> {
    /// What the project asks for, given what is at hand so far.
    fn wants(&self, opened: Opened) -> (Vec<(Want, Place)>, Wanted) {
        let Opened { mut workspace, config, options } = opened;
        workspace.fetched = Fetched::open(&mut workspace.files, &self.lock, self.fetcher.cache.folder());
        let schemas = Wanted::of(&Project::load(&workspace, &config, &options));
        let wants = workspace.fetched.wants(&workspace.files).into_iter();
        (wants.map(|(want, site)| (want, Place::of(&workspace.files, site))).collect(), schemas)
    }

    /// Gives each new request an outcome. Says whether anything was downloaded, which may name more.
    fn settle(&mut self, wants: &[(Want, Place)], round: usize) -> Result<bool, Failure> {
        let Run { arguments, fetcher, lock, outcomes, jobs, is_quiet } = self;
        let is_endless = round > MAX_ROUNDS || wants.len() > MAX_SOURCES;
        let new = wants.par_iter().map(|(want, _)| want).filter(|want| !outcomes.contains_key(&want.request));
        let judged = new.map(|want| {
            let pin = lock.pins.get(&want.request).filter(|_| !arguments.update);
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
        let mut missing: Vec<(&Want, Option<&Pin>)> = Vec::new();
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
    fn report(&self, wants: &[(Want, Place)], unused: &[Request], console: &mut Console) -> io::Result<()> {
        let [mut fetched, mut at_hand, mut failed] = [0; 3];
        for (Want { request, .. }, Place { file, line, .. }) in wants {
            let pinned = self.lock.pins.get(request).map_or("", Pin::title);
            let (count, stream, text) = match &self.outcomes[request] {
                Outcome::AtHand => {
                    at_hand += 1;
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
        for request in unused.iter().map(|request| printable(&request.to_string())) {
            match self.arguments {
                Arguments { locked: true, .. } => {
                    writeln!(console.err, "error: {FILE_NAME} pins {request}, which nothing asks for")
                }
                Arguments { dry_run: true, .. } => writeln!(console.out, "would unpin {request}"),
                _ => writeln!(console.out, "unpinned {request}"),
            }?;
        }
        console.out.flush().and_then(|()| console.err.flush())?;
        let (all, verb) =
            (words::count(wants.len(), "source"), if self.arguments.dry_run { "to fetch" } else { "fetched" });
        writeln!(console.out, "{all}: {fetched} {verb}, {at_hand} at hand, {failed} failed")
    }
}
