//! `can-i --minimal-role`: a Role for each namespace and a ClusterRole for the rest, as YAML.

use super::Question;
use crate::analysis::requests::{Action, Need, Planner, pipelines};
use crate::app::console::CommandError;
use crate::lang::shell::UNKNOWN;
use crate::model::Index;
use crate::model::rbac::{self, Subject};
use crate::project::Target;

impl<'a> Question<'a> {
    /// `bound` are the targets that bind the subject.
    pub(super) fn minimal_role(&self, bound: &[&Target]) -> Result<Vec<String>, CommandError> {
        let empty_index = Index::default();
        let planner = Planner::new(self.project, bound.first().map_or(&empty_index, |target| &target.index));
        let mut actions = match &self.run {
            Some(run) => self.actions_of(&planner, run),
            None => self.actions_in_project(&planner),
        };
        actions.retain(|action| action.subject.could_be(&self.subject));
        if actions.is_empty() {
            return Err(CommandError::Message(format!(
                "no command of {} is known; give one after `--`, or list it under `identities`",
                self.subject
            )));
        }

        let mut lines = Vec::new();
        for item in actions.iter().flat_map(Action::unchecked) {
            lines.push(format!("# Not covered: {}{}: {}", item.what, self.place_of(item.span), item.reason));
        }
        lines.dedup();
        for (namespace, requests) in Need::least(actions.iter().flat_map(|action| &action.needs)) {
            lines.extend(role_header(&role_name(&self.subject), namespace.as_deref()));
            lines.extend(rbac::least_rules(&requests).iter().map(|rule| format!("  - {rule}")));
        }
        Ok(lines)
    }

    /// What the subject's configured identities run, and what runs inside the targets.
    fn actions_in_project<'b>(&self, planner: &Planner<'b>) -> Vec<Action<'b>>
    where
        'a: 'b,
    {
        let project = self.project;
        let mut actions = Vec::new();
        for identity in &project.config.identities {
            if Subject::parse(&identity.subject.value) == self.subject {
                for run in pipelines::of_identity(project, identity) {
                    actions.extend(self.actions_of(planner, &run));
                }
            }
        }
        for target in pipelines::deployed(project) {
            if self.arguments.target.as_ref().is_none_or(|name| *name == target.name) {
                actions.extend(Planner::new(project, &target.index).own_actions(target).actions);
            }
        }
        actions
    }
}

fn role_name(subject: &Subject) -> String {
    let name = subject.name().to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    name.trim_matches('-').to_owned()
}

fn role_header(name: &str, namespace: Option<&str>) -> Vec<String> {
    let kind = if namespace.is_some() { "Role" } else { "ClusterRole" };
    let mut lines = vec![
        "---".to_owned(),
        format!("apiVersion: {}/v1", rbac::GROUP),
        format!("kind: {kind}"),
        "metadata:".to_owned(),
        format!("  name: {name}"),
    ];
    match namespace {
        Some(UNKNOWN) => lines.push("  # The namespace is only known at run time.".to_owned()),
        Some(namespace) => lines.push(format!("  namespace: {namespace}")),
        None => {}
    }
    lines.push("rules:".to_owned());
    lines
}
