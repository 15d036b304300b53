//! Guesses who runs the pipelines and scripts that no identity claims.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{Need, Planner, Run, Verdict, pipelines};
use crate::base::diagnostic::Label;
use crate::base::source::Span;
use crate::lang::shell::mentions_a_program;
use crate::model::Index;
use crate::model::rbac::{self, Rights, Subject};
use crate::project::{Project, Target};

/// Words in the names of subjects that deploy.
const TELLING_WORDS: [&str; 12] = [
    "actions", "cd", "ci", "cicd", "circleci", "deploy", "deployer", "github", "gitlab", "jenkins", "pipeline",
    "release",
];

#[derive(Debug)]
pub struct Proposal {
    pub subject: String,
    pub files: Vec<String>,
}

/// A subject is proposed if its name suggests a pipeline, and it may do a part of what the file does.
pub fn propose(project: &Project) -> Vec<Proposal> {
    let files = &project.workspace.files;
    let mounted = mounted_files(project);
    let candidates: Vec<(String, Rights)> = pipelines::deployed(project).flat_map(candidates).collect();
    let mut proposals: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let is_wanted = |text: &str| mentions_a_program(text) || ["./", "make "].iter().any(|call| text.contains(call));
    for (path, run) in pipelines::unclaimed(project, is_wanted) {
        if mounted.contains(&path) || run.trace.invocations.is_empty() {
            continue;
        }
        let needs = needs_of(project, &run);
        let score = |(name, rights): &(String, Rights)| {
            let allowed = needs.iter().filter(|need| matches!(need.verdict(rights), Verdict::Allowed(_))).count();
            (is_for_deploying(name) && allowed > 0).then_some(allowed)
        };
        let best = candidates
            .iter()
            .rev()
            .filter_map(|candidate| Some((score(candidate)?, &candidate.0)))
            .max_by_key(|(score, _)| *score);
        if let Some((_, name)) = best {
            proposals.entry(name.clone()).or_default().push(files.display(&path));
        }
    }
    proposals.into_iter().rev().map(|(subject, files)| Proposal { subject, files }).collect()
}

/// The files that ConfigMaps are made of. A script that a pod mounts has its subject already.
pub(super) fn mounted_files(project: &Project) -> BTreeSet<PathBuf> {
    let maps = project.targets.iter().flat_map(|target| target.index.of_kind("", "ConfigMap"));
    let values = maps.flat_map(|map| map.node["data"].children());
    values.filter_map(|value| Some(project.workspace.files.of(value.span)?.path.clone())).collect()
}

/// Whether a subject's name suggests that pipelines use it.
pub(super) fn is_for_deploying(name: &str) -> bool {
    name.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| TELLING_WORDS.contains(&word))
}

pub(super) fn needs_of(project: &Project, run: &Run) -> Vec<Need> {
    let nothing = Index::default();
    let anyone = Subject::parse("anyone");
    let label = Label { span: Span::NONE, message: String::new() };
    let actions = Planner::new(project, &nothing).actions(run, Some((&anyone, label)), None);
    // A command whose objects are not known still needs something.
    let unknown = actions.iter().filter(|action| !action.unknowns.is_empty()).map(|_| Need::of(Default::default()));
    actions.iter().flat_map(|action| action.needs.clone()).chain(unknown).collect()
}

fn candidates(target: &Target) -> Vec<(String, Rights<'_>)> {
    let with_rights = |name: String| {
        let rights = Rights::of(&target.index, &Subject::parse(&name));
        (name, rights)
    };
    free_subjects(target).into_iter().map(with_rights).collect()
}

/// The subjects that a target binds, and that none of its pods or controllers acts as.
pub(super) fn free_subjects(target: &Target) -> BTreeSet<String> {
    let mut names: BTreeSet<String> = rbac::bindings(&target.index).flat_map(rbac::subjects_of).collect();
    if names.is_empty() {
        return names;
    }
    let objects = target.index.objects().iter();
    let accounts = objects.filter_map(|object| match object.pod() {
        Some(pod) => pod.service_account(),
        None => object.spec().get("serviceAccountName").or(object.spec().get("serviceAccount")),
    });
    let taken: BTreeSet<&str> = accounts.map(|name| name.text()).collect();
    names.retain(|name| {
        let subject = Subject::parse(name);
        !taken.contains(subject.name()) && !subject.name().starts_with("system:")
    });
    names
}
