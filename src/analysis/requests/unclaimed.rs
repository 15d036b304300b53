//! The deploy scripts that no identity of the config runs, and the accounts that they probably run as.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::{Action, Planner, Run, Verdict, pipelines, proposals};
use crate::base::diagnostic::Label;
use crate::base::directories;
use crate::base::source::{File, Span};
use crate::deploy::scripts::CommandLine;
use crate::model::rbac::{Rights, Subject};
use crate::project::{Project, Target, TargetKind};

/// A script that changes a cluster.
pub struct Script {
    pub file: Arc<File>,
    /// Its first command that does.
    pub span: Span,
}

/// A script's commands, as the subject that fits them best.
pub struct Guess<'a> {
    pub script: PathBuf,
    pub target: &'a Target,
    pub actions: Vec<Action<'a>>,
}

/// Leaves out tests, what sets up a cluster of its own, what pods mount, and the `claimed` files that identities call.
pub fn scripts(project: &Project, claimed: &[PathBuf]) -> Vec<Script> {
    static WRITES: LazyLock<Regex> = LazyLock::new(|| {
        let kubectl = "(kubectl|oc) [\t -~]*\\b(apply|create|delete|patch|replace|rollout|scale|set) ";
        Regex::new(&format!(r"(?-u)\b({kubectl}|helm [\t -~]*\b(install|upgrade) )")).expect("the pattern is valid")
    });
    let files = &project.workspace.files;
    let candidates =
        project.scan.scripts.par_iter().filter(|path| !pipelines::is_claimed(project, path) && !claimed.contains(path));
    let scripts = candidates.filter(|path| !directories::is_for_tests(&files.display(path))).filter_map(|path| {
        let file = files.read(path).ok().filter(|file| !makes_a_cluster(&file.text))?;
        let is_run = |start: usize| !file.text[file.line_at(start).start..start].contains(['#', '`']);
        let command = WRITES.find_iter(&file.text).find(|found| is_run(found.start()))?;
        Some(Script { span: file.span(command.range()), file })
    });
    let mut scripts: Vec<Script> = scripts.collect();
    if !scripts.is_empty() {
        let mounted = proposals::mounted_files(project);
        scripts.retain(|script| !mounted.contains(&script.file.path));
    }
    scripts
}

/// Whoever makes a cluster is its administrator.
fn makes_a_cluster(text: &str) -> bool {
    ["kind create", "kind-action", "k3d cluster", "minikube start"].iter().any(|command| text.contains(command))
}

/// A guess for each script that one subject fits better than all others.
pub fn guesses<'a>(project: &'a Project, scripts: &[Script]) -> Vec<Guess<'a>> {
    let logs_in = scripts.iter().any(|script| script.file.text.contains("set-credentials"));
    let mut candidates = Vec::new();
    // The accounts of a chart that nothing here installs are its users'.
    for target in pipelines::deployed(project).filter(|it| it.kind != TargetKind::Chart && !scripts.is_empty()) {
        let subjects = proposals::free_subjects(target).into_iter().map(|name| Subject::parse(&name));
        let subjects = subjects.filter(|subject| logs_in || proposals::is_for_deploying(subject.name()));
        candidates.extend(subjects.map(|subject| Candidate {
            rights: Rights::of(&target.index, &subject),
            subject,
            target,
        }));
    }
    candidates.retain(Candidate::may_write);
    if candidates.is_empty() {
        return Vec::new();
    }
    let runs = pipelines::follow_each(project, scripts.iter().map(|script| script.file.clone()).collect());
    runs.par_iter().filter_map(|(path, run)| guess(project, &candidates, path, run)).collect()
}

struct Candidate<'a> {
    subject: Subject,
    target: &'a Target,
    rights: Rights<'a>,
}

impl Candidate<'_> {
    fn may_write(&self) -> bool {
        let mut verbs =
            self.rights.grants.iter().filter(|grant| !grant.is_built_in()).flat_map(|it| it.rule["verbs"].items());
        verbs.any(|verb| matches!(verb.text(), "*" | "create" | "patch" | "update" | "delete"))
    }
}

fn guess<'a>(project: &'a Project, candidates: &[Candidate<'a>], script: &Path, run: &Run) -> Option<Guess<'a>> {
    let users = users_in(run);
    let is_named = |candidate: &&Candidate| users.contains(candidate.subject.name());
    let has_named = candidates.iter().any(|candidate| is_named(&candidate));
    let fitting = candidates
        .iter()
        .filter(|it| if has_named { is_named(it) } else { proposals::is_for_deploying(it.subject.name()) });
    let mut needs = proposals::needs_of(project, run);
    // A script needs the same again and again, and each subject is asked once.
    needs.sort();
    let allowed = |rights: &Rights| -> usize {
        let alike = needs.chunk_by(|first, second| first == second);
        alike.filter(|alike| !matches!(alike[0].verdict(rights), Verdict::Denied)).map(<[_]>::len).sum()
    };
    let scored: Vec<(usize, &Candidate)> = fitting.map(|candidate| (allowed(&candidate.rights), candidate)).collect();
    let (most, best) = *scored.iter().rev().max_by_key(|(score, _)| *score)?;
    let is_clear = scored.iter().all(|(score, other)| *score < most || other.subject.name() == best.subject.name());
    if !(is_clear || most == needs.len()) || most * 3 < needs.len() * 2 {
        return None;
    }
    let span = best.rights.bindings.first().map_or(Span::NONE, |binding| binding.span());
    let label = Label { span, message: "this subject fits the script best".to_owned() };
    let mut actions = Planner::new(project, &best.target.index).actions(run, Some((&best.subject, label)), None);
    actions.retain(|action| action.subject == best.subject);
    for action in &mut actions {
        action.excuse = Some("the subject is a guess; `identities` in .seaworthy.yaml settles who runs this");
    }
    Some(Guess { script: script.into(), target: best.target, actions })
}

/// The names that the script gives its credentials.
fn users_in(run: &Run) -> FxHashSet<String> {
    let lines =
        run.trace.invocations.iter().map(CommandLine::parse).filter(|line| line.command.starts_with("kubectl config"));
    let names = lines.filter_map(|line| match &line.positional[..] {
        [verb, name, ..] if verb.text == "set-credentials" => Some(name.text.clone()),
        _ => line.value("user").map(str::to_owned),
    });
    names.collect()
}
