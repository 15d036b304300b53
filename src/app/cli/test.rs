//! `seaworthy test`: runs the examples of policies.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::app::console::{CommandError, Console, Status, unless_closed};
use crate::app::open::{self, paths};
use crate::app::report::{Secrets, text::Printer};
use crate::base::source::{Span, path};
use crate::base::wording;
use crate::model::policy::{PACKS, Policies, run_examples};
use crate::project::{Host, Options};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or directories of policies, or built-in packs [default: the files that the config names]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    let is_pack = |path: &&PathBuf| PACKS.iter().any(|pack| Path::new(pack.name) == *path);
    let (packs, paths): (Vec<&PathBuf>, Vec<&PathBuf>) = arguments.paths.iter().partition(is_pack);
    let paths = paths.into_iter().map(|path| paths::existing(path)).collect::<Result<Vec<_>, _>>()?;
    let host = open::host_without_lock(paths.first().map(PathBuf::as_path), Options::default(), console)?;
    let files = host.files();
    let mut policies = load(&host, &packs, &paths);
    let problems = std::mem::take(&mut policies.problems);
    let list = policies.into_distinct();
    if list.is_empty() && problems.is_empty() {
        let message = "there is no policy to test; name a file here, or under `policies` in .seaworthy.yaml";
        return Err(CommandError::Message(message.to_owned()));
    }

    let results: Vec<_> =
        list.into_iter().map(|policy| (policy.name.clone(), run_examples(files, host.config(), policy))).collect();
    let failures: Vec<_> = results.iter().flat_map(|(_, examples)| examples).flatten().collect();
    let examples: usize = results.iter().map(|(_, examples)| examples.len()).sum();
    let untested: Vec<_> = results.iter().filter(|(_, examples)| examples.is_empty()).map(|(name, _)| name).collect();
    let mut summary = format!("{} of {} passed.", examples - failures.len(), wording::count(examples, "example"));
    if !problems.is_empty() {
        summary += &format!(" {} in the policies.", wording::count(problems.len(), "error"));
    }
    if !untested.is_empty() {
        summary += &format!(" Without examples: {}.", wording::list(untested));
    }
    let secrets = Secrets::default();
    let mut printer = Printer::new(files, &secrets);
    let mut shown = problems.iter().chain(failures.iter().copied());
    let written = shown.try_for_each(|finding| printer.finding(&mut console.out, None, finding));
    unless_closed(written.and_then(|()| writeln!(console.out, "{summary}")))?;
    Ok(Status::errors_if(!problems.is_empty() || !failures.is_empty()))
}

/// The policies that are named, or else the project's own.
fn load(host: &Host, packs: &[&PathBuf], paths: &[PathBuf]) -> Policies {
    let files = host.files();
    if packs.is_empty() && paths.is_empty() {
        let mut policies = Policies::load(files, host.config());
        policies.list.retain(|policy| policy.pack.is_none());
        return policies;
    }
    let mut policies = Policies::default();
    for pack in packs {
        policies.add(files, path::name(pack), Span::NONE);
    }
    for path in paths {
        policies.add(files, &format!("./{}", path::relative(files.root(), path)), Span::NONE);
    }
    policies
}
