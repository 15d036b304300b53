//! Works out who does what in a cluster: turns commands into API requests, rendering what they apply.

mod container;
mod controllers;
mod delegates;
pub mod edits;
mod images;
mod manifests;
pub mod needed_roles;
mod needs;
mod operands;
pub mod pipelines;
mod pods;
pub mod proposals;
mod reader;
mod resources;
pub mod tokens;
pub mod unclaimed;
mod workflows;

use std::cell::OnceCell;
use std::sync::{Arc, LazyLock};

use regex::Regex;

pub use needs::{Need, Verdict};

use crate::base::diagnostic::{Label, Unchecked};
use crate::base::source::Span;
use crate::lang::shell::{Disk, Trace};
use crate::model::rbac::{Subject, is_open};
use crate::model::{Index, Object};
use crate::project::{Project, Target};
use reader::{Reader, Setting};
use resources::Resources;

/// Something that one subject does, with all that it needs for it.
#[derive(Clone, Debug)]
pub struct Action<'a> {
    pub subject: Subject,
    /// Such as "`kubectl rollout status`" or "Kustomization shop/apps".
    pub what: String,
    pub span: Span,
    /// How the command and its subject come together.
    pub labels: Vec<Label>,
    pub needs: Vec<Need>,
    /// Why a denial may do no harm.
    pub excuse: Option<&'static str>,
    /// The workload or the Flux object that does it. None for a pipeline.
    pub owner: Option<&'a Object>,
    /// Why it may need more than `needs`.
    pub unknowns: Vec<String>,
    /// The needs are those of a well-known image, so no line of the workload asks for them.
    pub is_of_image: bool,
}

/// What the objects of one target do.
#[derive(Default)]
pub struct Activity<'a> {
    pub actions: Vec<Action<'a>>,
    /// The places that could not be followed.
    pub unchecked: Vec<Unchecked>,
}

/// The commands of one container or one pipeline.
#[derive(Debug)]
pub struct Run {
    pub trace: Arc<Trace>,
    disk: Disk,
    /// Helm 3 asks less than Helm 4, which is assumed unless the text names the version.
    has_helm_3: bool,
}

/// Turns what runs into actions, for one target.
pub struct Planner<'a> {
    project: &'a Project,
    index: &'a Index,
    resources: OnceCell<Resources<'a>>,
}

impl Run {
    /// `text` is what says how the programs are installed: a pipeline, or an image's name.
    fn new(trace: impl Into<Arc<Trace>>, disk: Disk, text: &str) -> Run {
        static HELM_3: LazyLock<Regex> = LazyLock::new(|| {
            let pattern =
                r#"(?-u)(?:helm|HELM)[\w-]*[:=-] *["']?v?3\.|get-helm-3|setup-helm@[\s\w:.#]*version: *["']?v?3\."#;
            Regex::new(pattern).expect("the pattern is valid")
        });
        let trace = trace.into();
        let has_helm_3 =
            trace.invocations.iter().any(|invocation| invocation.program == "helm") && HELM_3.is_match(text);
        Run { trace, disk, has_helm_3 }
    }

    /// The places that could not be followed.
    pub fn unchecked(&self, subject: &Subject) -> impl Iterator<Item = Unchecked> {
        let what = format!("commands of {subject}");
        self.trace.blind_spots.iter().map(move |(span, reason)| unchecked(what.clone(), reason.clone(), *span))
    }
}

impl Action<'_> {
    pub fn new(subject: Subject, what: String, span: Span, needs: Vec<Need>) -> Self {
        Action {
            subject,
            what,
            span,
            labels: Vec::new(),
            needs,
            excuse: None,
            owner: None,
            unknowns: Vec::new(),
            is_of_image: false,
        }
    }

    pub fn unchecked(&self) -> impl Iterator<Item = Unchecked> {
        self.unknowns.iter().map(|reason| unchecked(self.what.clone(), reason.clone(), self.span))
    }
}

fn unchecked(what: String, reason: String, span: Span) -> Unchecked {
    Unchecked { what, reason, remedy: "spell the commands out under `commands` in the config's `identities`", span }
}

impl<'a> Planner<'a> {
    pub fn new(project: &'a Project, index: &'a Index) -> Planner<'a> {
        Planner { project, index, resources: OnceCell::new() }
    }

    pub fn resources(&self) -> &Resources<'a> {
        self.resources.get_or_init(|| Resources::new(self.project, self.index))
    }

    /// What the target's own pods, workflows and controllers do.
    pub fn own_actions(&self, target: &'a Target) -> Activity<'a> {
        let mut activity = Activity { actions: self.controllers(target), ..Activity::default() };
        for object in self.index.objects() {
            self.workload(object, &mut activity);
        }
        self.workflows(&mut activity);
        self.delegates(&mut activity);
        activity
    }

    /// What the commands of `run` do. Without a `runner`, only those with `--as` have a subject.
    pub fn actions(&self, run: &Run, runner: Option<(&Subject, Label)>, owner: Option<&'a Object>) -> Vec<Action<'a>> {
        let mut actions = Vec::new();
        for invocation in &run.trace.invocations {
            let project = self.project;
            let index = self.index;
            let resources = self.resources();
            let reader = Reader::new(
                Setting { project, index, resources, disk: &run.disk, has_helm_3: run.has_helm_3 },
                invocation,
            );
            if owner.is_some() && reader.has_other_credentials() {
                continue;
            }
            // Through a wrapper, the line to look at is the one that names the subcommand.
            let mut places = invocation.callers.iter().rev().copied();
            let named = places.find(|place| place.contains(reader.line.command_span));
            let span = named.filter(|_| !invocation.span.contains(reader.line.command_span)).unwrap_or(invocation.span);
            let (other, message) = match invocation.callers.last() {
                Some(caller) if span == invocation.span => (*caller, "called from here"),
                _ => (invocation.span, "run by this command"),
            };
            let excuse = match (invocation.is_tolerated, invocation.is_guarded) {
                (true, _) => Some("the script carries on after the failure"),
                (_, true) => Some("the script runs it only in some states of the cluster"),
                _ => None,
            };
            let mut add = |subject: Subject, label: Option<Label>, needs: Vec<Need>| {
                let labels = std::iter::once(Label { span: other, message: message.to_owned() }).chain(label).collect();
                let command = &reader.line.command;
                let command = if invocation.is_oc { command.replacen("kubectl", "oc", 1) } else { command.clone() };
                let action = Action::new(subject, format!("`{command}`"), span, needs);
                actions.push(Action { labels, excuse, owner, unknowns: reader.unknowns.take(), ..action });
            };
            let impersonated = reader.impersonated();
            match &impersonated {
                Some((user, groups)) if is_open(user) || groups.iter().any(|group| is_open(group)) => {
                    reader.unknown("whom it impersonates is only known at run time");
                }
                Some((user, groups)) => add(Subject::user(user, groups), None, reader.needs()),
                None => {}
            }
            if let Some((subject, label)) = runner.clone() {
                let needs = if impersonated.is_some() { reader.impersonation_needs() } else { reader.needs() };
                add(subject.clone(), Some(label), needs);
            }
        }
        actions
    }
}
