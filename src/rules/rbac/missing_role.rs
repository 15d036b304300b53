//! A binding refers to a role that nothing defines.

use super::{is_foreign, is_listed, provided};
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::typo;
use crate::model::rbac::{self, GROUP, roles};
use crate::model::{Lookup, Object, title};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "rbac/missing-role",
    page: include_str!("../../../rules/rbac/missing-role.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let project = analysis.project;
    for binding in rbac::bindings(&target.index) {
        let reference = &binding.node["roleRef"];
        let (kind, name, span) = (reference["kind"].text(), reference["name"].text(), reference.span_of("name"));
        if !matches!(roles::bound_by(&target.index, binding), Lookup::Absent) || is_foreign(project, span) {
            continue;
        }
        let all = || roles::all(&target.index, "Role").chain(roles::all(&target.index, "ClusterRole"));
        let namespace = if kind == "Role" { binding.namespace.as_str() } else { "" };
        let in_reach = all().filter(|role| role.kind == kind && role.namespace == namespace);
        let near = typo::nearest(name, in_reach.map(|role| role.name.as_str()));
        let namesake = all().find(|role| role.name == name);
        let is_typo = namesake.is_some() || near.is_some_and(|near| strsim::osa_distance(near, name) <= 1);
        if !is_typo && (is_listed(&provided().roles, name) || is_listed(&provided().namespaces, namespace)) {
            continue;
        }
        let defines = |other: &Target| matches!(other.index.find(GROUP, kind, namespace, name), Lookup::Present(_));
        if target.kind != TargetKind::Cluster && namesake.is_none() && project.targets.iter().any(defines) {
            continue;
        }
        let role = title(kind, namespace, name);
        let finding = Finding::warning(span, format!("{} refers to {role}, which is not defined", binding.title()))
            .about(binding.subject())
            .key("role", &[&role])
            .caption("no such role")
            .note("the server accepts the binding, and it grants nothing")
            .help(format!("define it, or list `{kind}/{name}` under `external` if it is made elsewhere"))
            .maybe_help(near.map(|near| format!("did you mean `{near}`?")));
        output.add(match namesake {
            Some(role) => finding.label(role.span(), format!("this is {}", role.title())).help(advice(binding, role)),
            None => finding.external(kind, namespace, name),
        });
    }
}

fn advice(binding: &Object, namesake: &Object) -> String {
    match (namesake.kind.as_str(), binding.kind.as_str()) {
        ("ClusterRole", _) => "set the `kind` of `roleRef` to ClusterRole".to_owned(),
        (_, "RoleBinding") if namesake.namespace == binding.namespace => {
            "set the `kind` of `roleRef` to Role".to_owned()
        }
        _ => "a Role serves only bindings in its own namespace: make it a ClusterRole, or define one there too"
            .to_owned(),
    }
}
