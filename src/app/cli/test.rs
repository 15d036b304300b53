//! `seaworthy test`: runs the examples of policies, and the tests of Kyverno, gator and Rego.

use std::path::{Path, PathBuf};

use crate::analysis::suites;
use crate::app::console::{CommandError, Console, Status, unless_closed};
use crate::app::open::{self, paths};
use crate::app::report::test_results::Report;
use crate::base::diagnostic::Finding;
use crate::base::source::{Span, path};
use crate::model::policy::{PACKS, Policies, run_examples};
use crate::project::{Host, Options};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or directories of policies and their tests, or built-in packs [default: the files that the config names]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    let is_pack = |path: &&PathBuf| PACKS.iter().any(|pack| Path::new(pack.name) == *path);
    let (packs, paths): (Vec<&PathBuf>, Vec<&PathBuf>) = arguments.paths.iter().partition(is_pack);
    let paths = paths.into_iter().map(|path| paths::existing(path)).collect::<Result<Vec<_>, _>>()?;
    let host = open::host_without_lock(paths.first().map(PathBuf::as_path), Options::default(), console)?;
    let files = host.files();
    let configured = host.config().policies.iter().map(|entry| path::join(files.root(), &entry.source.value));
    let starts: Vec<PathBuf> = if arguments.paths.is_empty() { configured.collect() } else { paths.clone() };
    let suites: Vec<PathBuf> = starts.iter().flat_map(|start| suites::find(files, start)).collect();
    let mut results = suites::run(files, host.config(), &suites, &starts);

    let mut policies = load(&host, &packs, &paths);
    // Beside the suites of other engines lie their objects, values and templates.
    let is_own = |problem: &Finding| {
        suites.is_empty() || files.of(problem.span).is_some_and(|file| is_own_policy_file(&file.text))
    };
    results.problems.extend(std::mem::take(&mut policies.problems).into_iter().filter(is_own));
    let examples = policies
        .into_distinct()
        .into_iter()
        .map(|policy| (policy.name.clone(), run_examples(files, host.config(), policy)));
    let report = Report { examples: examples.collect(), results };
    if report.examples.is_empty() && report.results.outcomes.is_empty() && report.results.problems.is_empty() {
        let message = "there is no policy to test; name a file here, or under `policies` in .seaworthy.yaml";
        return Err(CommandError::Message(message.to_owned()));
    }
    unless_closed(match arguments.format {
        Format::Text => report.write_text(files, &mut console.out),
        Format::Json => report.write_json(files, &mut console.out),
    })?;
    Ok(Status::errors_if(report.has_errors()))
}

fn is_own_policy_file(text: &str) -> bool {
    let has_key = |key: &str| text.lines().any(|line| line.starts_with(key));
    has_key("policies:") && !has_key("apiVersion:") && text.contains("expression:")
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
