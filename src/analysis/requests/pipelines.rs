//! Follows what runs outside the cluster: the files and commands of configured identities, and `--as`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Run;
use crate::base::config::Identity;
use crate::base::directories;
use crate::base::source::{File, Span};
use crate::lang::shell::{Disk, Format, Shell, Trace, Word};
use crate::model::rbac::{self, Subject};
use crate::project::{Project, Target};

/// All that an identity runs.
pub fn of_identity(project: &Project, identity: &Identity) -> Vec<Run> {
    let files = &project.workspace.files;
    let mut entries: Vec<(&PathBuf, bool)> = Vec::new();
    let mut unmatched = Trace::default();
    for pattern in &identity.runs {
        let before = entries.len();
        for path in &project.scan.files {
            let shown = files.display(path);
            entries.extend(pattern.value.covers(&shown).then(|| (path, pattern.value.text() == shown)));
        }
        if entries.len() == before {
            unmatched.blind_spots.push((pattern.span, format!("no file matches {}", pattern.value.text())));
        }
    }
    // A directory or a glob also takes in manifests and notes, which are not run.
    let read = |(path, is_named): (&PathBuf, bool)| {
        files.read(path).ok().filter(|file| is_named || Format::of(path).is_some() || file.text.starts_with("#!"))
    };
    let mut runs = follow(project, entries.into_iter().filter_map(read).collect());
    for command in &identity.commands {
        let mut shell = Shell::at_root(&project.workspace);
        shell.run_string(command);
        runs.push(Run::new(shell.finish(), Disk::Project, ""));
    }
    runs.push(Run::new(unmatched, Disk::Project, ""));
    runs
}

/// The commands of the files that no identity runs, and whose text passes `is_wanted`.
pub fn unclaimed(project: &Project, is_wanted: impl Fn(&str) -> bool + Sync) -> Vec<(PathBuf, Run)> {
    let files = &project.workspace.files;
    let candidates = project.scan.scripts.par_iter().filter(|path| !is_claimed(project, path));
    let wanted = candidates.filter_map(|path| files.read(path).ok().filter(|file| is_wanted(&file.text)));
    follow_each(project, wanted.collect())
}

/// The commands of the scripts and pipelines whose text passes `is_wanted`, other than tests.
pub fn of_all(project: &Project, is_wanted: fn(&str) -> bool) -> Vec<Run> {
    let files = &project.workspace.files;
    let scripts = project.scan.scripts.par_iter().filter(|path| !directories::is_for_tests(&files.display(path)));
    follow(project, scripts.filter_map(|path| files.read(path).ok().filter(|file| is_wanted(&file.text))).collect())
}

/// Whether an identity of the config runs the file.
pub(super) fn is_claimed(project: &Project, path: &Path) -> bool {
    let mut patterns = project.config.identities.iter().flat_map(|identity| &identity.runs);
    patterns.any(|pattern| pattern.value.covers(&project.workspace.files.display(path)))
}

/// One command, as it is given on seaworthy's own command line.
pub fn of_words(project: &Project, words: &[String], directory: PathBuf, namespace: Option<&str>) -> Run {
    let mut shell = Shell::new(&project.workspace, &Disk::Project, Some(directory));
    if let Some(namespace) = namespace {
        shell.set(crate::lang::shell::OWN_NAMESPACE, Word::new(namespace, Span::NONE));
    }
    match words {
        [script] => shell.run_string(&crate::base::yaml::Node::string(script, Span::NONE)),
        _ => shell.run_program(words.iter().map(|word| Word::new(word, Span::NONE)).collect(), Span::NONE),
    }
    Run::new(shell.finish(), Disk::Project, "")
}

fn follow(project: &Project, entries: Vec<Arc<File>>) -> Vec<Run> {
    follow_each(project, entries).into_iter().map(|(_, run)| run).collect()
}

/// A file that another one calls is followed only from there, where its arguments are known.
pub(super) fn follow_each(project: &Project, mut entries: Vec<Arc<File>>) -> Vec<(PathBuf, Run)> {
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    entries.dedup_by_key(|file| file.id);
    let run = |file: &Arc<File>| {
        let trace = project.traces.of(&project.workspace, file);
        (file.path.clone(), Run::new(trace, Disk::Project, &file.text))
    };
    // Nothing calls a pipeline back, so a script that one calls need not be followed by itself at all.
    let (mut scripts, callers): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|file| Format::of(&file.path) == Some(Format::Script));
    let mut runs: Vec<(PathBuf, Run)> = callers.par_iter().map(run).collect();
    let of_pipelines = runs.iter().filter(|(path, _)| Format::of(path) == Some(Format::Pipeline));
    let called: FxHashSet<&PathBuf> = of_pipelines.flat_map(|(_, run)| &run.trace.called).collect();
    scripts.retain(|file| !called.contains(&file.path));
    runs.par_extend(scripts.par_iter().map(run));
    runs.sort_by(|(a, _), (b, _)| a.cmp(b));

    let calls = runs.iter().flat_map(|(caller, run)| run.trace.called.iter().map(move |callee| (caller, callee)));
    let calls: FxHashSet<(&PathBuf, &PathBuf)> = calls.collect();
    let one_way = calls.iter().filter(|(caller, callee)| !calls.contains(&(callee, caller)));
    let called: FxHashSet<PathBuf> = one_way.map(|(_, callee)| (*callee).clone()).collect();
    // A Makefile has more targets than the one that is called.
    runs.retain(|(path, _)| !called.contains(path) || Format::of(path) == Some(Format::Makefile));
    runs
}

/// The targets in which an identity is judged: those that it names, or else those that bind it.
pub fn targets_of<'a>(project: &'a Project, identity: &Identity) -> Vec<&'a Target> {
    if identity.targets.is_empty() {
        return targets_binding(project, &Subject::parse(&identity.subject.value));
    }
    project.targets.iter().filter(|target| identity.targets.iter().any(|name| name.value == target.name)).collect()
}

pub fn targets_binding<'a>(project: &'a Project, subject: &Subject) -> Vec<&'a Target> {
    let binds = |target: &&Target| rbac::bindings(&target.index).any(|binding| rbac::is_meant_for(binding, subject));
    deployed(project).filter(binds).collect()
}

pub fn deployed(project: &Project) -> impl Iterator<Item = &Target> {
    project.targets.iter().filter(|target| target.is_in_use())
}
