//! The releases that scripts, pipelines and Makefiles make with `helm install`, `upgrade` and `template`.

mod command;
mod paths;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::command_line::CommandLine;
use super::creations::MAX_SCRIPT_BYTES;
use super::syntax::Script;
use crate::base::source::path;
use crate::deploy::deployer::{Procedure, Repository};
use crate::lang::shell::{Format, Invocation, Shell, Stream, Trace};
use command::HelmCommand;

/// The URLs of chart repositories, by the names that `helm repo add` gives them anywhere in the project.
type Repositories = BTreeMap<String, String>;

/// One procedure for each file that installs something, itself or through a script that it calls.
pub fn procedures(repository: &Repository, scripts: &[Script]) -> Vec<Procedure> {
    let traces = follow(repository, scripts);
    let repositories = repositories(traces.iter().flat_map(|(_, trace)| &trace.invocations));
    let mut seen = FxHashSet::default();
    let mut commands = Vec::new();
    for (file, trace) in &traces {
        // A loop or a matrix runs one command many times, often with the same words.
        let found = trace.invocations.iter().filter_map(|invocation| {
            HelmCommand::new(repository, &repositories, invocation, is_piped_to_kubectl(invocation, trace))
        });
        commands.push((file, found.filter(|command| seen.insert(command.identity())).collect::<Vec<_>>()));
    }
    let procedures = commands.into_par_iter().map(|(file, commands)| {
        let mut procedure = Procedure::new("script", file.clone(), Vec::new());
        let named: Vec<PathBuf> = commands.iter().flat_map(HelmCommand::named_values).collect();
        procedure.installations = commands.par_iter().flat_map(|command| command.installations(file, &named)).collect();
        procedure.unchecked = commands.iter().filter_map(HelmCommand::unfollowed).collect();
        procedure
    });
    procedures.filter(|procedure| !procedure.installations.is_empty() || !procedure.unchecked.is_empty()).collect()
}

/// Following a script costs far more than searching it.
fn may_install(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)(helm|HELM)[\w)}"]* (\\\r?\n|[\t -~])*\b(install|upgrade|template|repo add)\b"#)
            .expect("the pattern is valid")
    });
    let is_in_comment =
        |start: usize| text[..start].bytes().rev().take_while(|byte| *byte != b'\n').any(|byte| byte == b'#');
    PATTERN.find_iter(text).any(|command| !is_in_comment(command.start()))
}

/// Runs the files that call Helm, and those that call these. A script that another one calls is followed only from
/// there, where its arguments are known.
fn follow(repository: &Repository, scripts: &[Script]) -> Vec<(PathBuf, Trace)> {
    let workspace = &repository.engines.workspace;
    let scripts = scripts.par_iter().filter(|script| script.file.text.len() <= MAX_SCRIPT_BYTES);
    let (direct, others): (Vec<_>, Vec<_>) = scripts.partition(|script| may_install(&script.file.text));
    let names: FxHashSet<&str> = direct.iter().filter_map(|script| name_to_call(&script.file.path)).collect();
    let callers = others.into_iter().filter(|script| names.iter().any(|name| is_called_in(name, &script.file.text)));
    let entries: Vec<_> = direct.iter().copied().chain(callers).collect();

    let traces: Vec<(PathBuf, Trace)> = entries
        .into_par_iter()
        .map(|script| {
            let mut shell = Shell::at_root(workspace);
            script.run(workspace, &mut shell, may_install);
            (script.file.path.clone(), shell.finish())
        })
        .collect();
    let called: FxHashSet<PathBuf> = traces
        .iter()
        .flat_map(|(caller, trace)| trace.called.iter().filter(move |file| *file != caller).cloned())
        // A Makefile has more targets than the one that is called.
        .filter(|file| name_to_call(file).is_some())
        .collect();
    traces.into_iter().filter(|(file, _)| !called.contains(file)).collect()
}

/// None for a Makefile or a pipeline.
fn name_to_call(file: &Path) -> Option<&str> {
    matches!(Format::of(file), None | Some(Format::Script)).then(|| path::name(file))
}

/// A name without an extension, such as `deploy`, is an everyday word unless a directory leads to it.
fn is_called_in(name: &str, text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), name).any(|start| name.contains('.') || text[..start].ends_with('/'))
}

fn repositories<'a>(invocations: impl Iterator<Item = &'a Invocation>) -> Repositories {
    let mut found = Repositories::new();
    for line in invocations.filter(|invocation| invocation.program == "helm").map(CommandLine::parse) {
        if let ("helm repo", [verb, name, url]) = (line.command.as_str(), &line.positional[..])
            && verb.text == "add"
            && url.is_known()
        {
            found.entry(name.text.clone()).or_insert_with(|| url.text.clone());
        }
    }
    found
}

fn is_piped_to_kubectl(invocation: &Invocation, trace: &Trace) -> bool {
    trace.invocations.iter().any(|reader| {
        matches!(&reader.input, Stream::Output(writer) if writer.span == invocation.span)
            && !CommandLine::parse(reader).has("dry-run")
    })
}
