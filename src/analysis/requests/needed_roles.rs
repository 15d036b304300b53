//! The roles whose rights an identity of the config `needs`.

use super::{Action, Need};
use crate::analysis::operators;
use crate::base::config::Identity;
use crate::base::diagnostic::Label;
use crate::base::source::path;
use crate::base::yaml::{Node, Spanned};
use crate::model::rbac::Subject;
use crate::project::Project;

/// One action for each rule of those roles.
pub fn actions(project: &Project, identity: &Identity) -> Vec<Action<'static>> {
    let mut actions = Vec::new();
    for named in &identity.needs {
        for role in find(project, named) {
            let what = format!("{} {}", role["kind"].text(), role["metadata"]["name"].text());
            for rule in role["rules"].items() {
                let needs = operators::requests_of(rule).into_iter().map(Need::of).collect();
                let action =
                    Action::new(Subject::parse(&identity.subject.value), what.clone(), rule.span_of("verbs"), needs);
                let label = Label { span: named.span, message: "the subject needs all that this grants".to_owned() };
                actions.push(Action { labels: vec![label], ..action });
            }
        }
    }
    actions
}

/// The roles in a file, or the first one of a name that is written or rendered anywhere.
pub fn find(project: &Project, named: &Spanned<String>) -> Vec<Node> {
    let Some((kind @ ("Role" | "ClusterRole"), name)) = named.value.split_once('/') else {
        return operators::roles_in(project, &path::join(project.workspace.files.root(), &named.value));
    };
    let mut roles = project.targets.iter().flat_map(|target| target.index.of_any_group(kind));
    let role = roles.find(|role| role.name == name || role.former_names.iter().any(|former| former == name));
    Vec::from_iter(role.map(|role| role.node.clone()))
}
