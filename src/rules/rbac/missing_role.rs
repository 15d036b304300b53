//! A binding refers to a role that nothing defines.

use super::{is_foreign, is_in_some_target, is_listed, provided};
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::typo;
use crate::model::rbac::{self, GROUP, RoleRef, roles};
use crate::model::{Cause, Index, Lookup, Object, title};
use crate::project::{Project, Target, TargetKind};
use crate::rules::{Check, Output, Rule, outside};

pub const RULE: Rule = Rule {
    name: "rbac/missing-role",
    page: include_str!("../../../rules/rbac/missing-role.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    for binding in rbac::bindings(&target.index) {
        let finding = check_binding(analysis.project, target, binding, output);
        output.add_all(finding);
    }
}

/// Whether some binding refers to the role.
fn is_bound(index: &Index, role: &Object) -> bool {
    rbac::bindings(index).map(RoleRef::of).any(|reference| reference.kind == role.kind && reference.name == role.name)
}

fn check_binding(project: &Project, target: &Target, binding: &Object, output: &mut Output) -> Option<Finding> {
    let index = &target.index;
    let RoleRef { kind, name, span } = RoleRef::of(binding);
    let found = roles::bound_by(index, binding);
    if matches!(found, Lookup::Present(_)) || is_foreign(project, span) {
        return None;
    }
    let namespace = if kind == "Role" { binding.namespace.as_str() } else { "" };
    let mut in_reach = roles::all(index, kind).filter(|role| role.namespace == namespace);
    // kustomize gives its prefix only to a reference that is spelt right.
    let names = in_reach.clone().flat_map(|role| std::iter::once(&role.name).chain(role.former_names.first()));
    let near = typo::nearest(name, names.map(|name| name.as_str()));
    let namesake = roles::all(index, "Role").chain(roles::all(index, "ClusterRole")).find(|role| role.name == name);
    let is_typo = namesake.is_some() || near.is_some_and(|near| strsim::osa_distance(near, name) <= 1);
    if !is_typo && is_listed(&provided().roles, name) {
        return None;
    }
    // A role of that name and the wrong kind shows a mistake, unless it has a binding of its own, or what is deployed
    // beside the target has the right one.
    let is_made_elsewhere = || match namesake.filter(|role| role.kind == kind || !is_bound(index, role)) {
        None => is_in_some_target(project, GROUP, kind, namespace, name),
        Some(_) => outside::made_by_sibling(project, target, binding, (GROUP, kind), namespace, name).is_some(),
    };
    // A role with a similar name that nothing binds is the one that was meant.
    let is_spare = |role: &Object| Some(role.name.as_str()) == near && !is_bound(index, role);
    let has_spare_role = roles::own(index).any(|role| role.kind == kind && is_spare(role));
    let has_garbled_role = in_reach.any(|role| typo::is_garbled(name, &role.name) && !is_bound(index, role));
    if target.kind != TargetKind::Cluster && !has_garbled_role && is_made_elsewhere() {
        return None;
    }
    let role = title(kind, namespace, name);
    let cause = match found {
        Lookup::Unknown(cause) => Some(cause),
        _ => (!is_typo && is_listed(&provided().namespaces, namespace)).then_some(Cause::SystemNamespace),
    };
    if let Some(cause) = cause {
        output.hide(&cause, role, span);
        return None;
    }
    let finding = Finding::warning(span, format!("{} refers to {role}, which is not defined", binding.title()))
        .about(binding.subject())
        .mendable()
        .key("role", &[&role])
        .grouped_by(&role)
        .caption("no such role")
        .note("the server accepts the binding, and it grants nothing")
        .help(format!("define it, or list `{kind}/{name}` under `external` if it is made elsewhere"))
        .maybe_help(near.map(|near| format!("did you mean `{near}`?")));
    Some(match namesake {
        Some(role) => finding.label(role.span(), format!("this is {}", role.title())).help(advice(binding, role)),
        None if !is_typo && !has_spare_role && outside::expects_surroundings(project, target, binding) => {
            outside::as_prerequisite(finding.external(kind, namespace, name))
        }
        None => finding.external(kind, namespace, name),
    })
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
