//! Two Flux Kustomizations, releases or Applications of one cluster apply the same object.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::source::{Files, Place};
use crate::deploy::{self, argo};
use crate::kube;
use crate::model::Object;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/applied-twice",
    page: include_str!("../../../rules/build/applied-twice.md"),
    check: Check::Target(check),
};

/// An object, with the Flux Kustomization, release or Application that applies it.
#[derive(Clone, Copy)]
struct Applied<'a> {
    object: &'a Object,
    owner: &'a Object,
}

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let files = &analysis.project.workspace.files;
    let mut first_by_identity: FxHashMap<[&str; 4], Applied> = FxHashMap::default();
    for object in target.index.objects() {
        let Some(owner) = &target.units[object.unit].declared_by else { continue };
        if !can_conflict(object, owner) {
            continue;
        }
        let applied = Applied { object, owner };
        match first_by_identity.entry([&object.group, &object.kind, &object.namespace, &object.name]) {
            Entry::Occupied(first) => match alternative_roots(files, target, *first.get(), applied) {
                Some(entry) => output.hidden.push((entry, format!("the second definition of {}", object.title()))),
                None => output.add(conflict(files, *first.get(), applied)),
            },
            Entry::Vacant(vacant) => {
                vacant.insert(applied);
            }
        }
    }
}

/// Root Applications often lie side by side, one for each cluster, and each is applied by hand. Their directories then
/// have files of the same names, such as `aws/web.yaml` and `azure/web.yaml`.
fn alternative_roots(files: &Files, target: &Target, one: Applied, other: Applied) -> Option<Unchecked> {
    let applier = |object: &Object| target.declarer_of(&target.units[object.unit]);
    let root_of = |applied: Applied| {
        applier(applier(applied.object)?).filter(|root| argo::is_application(root) && applier(root).is_none())
    };
    let path_of = |applied: Applied| Some(files.of(applied.owner.node.span_of("kind"))?.path.clone());
    let first_root = root_of(one)?;
    let second_root = root_of(other).filter(|root| root.name != first_root.name)?;
    let first_path = path_of(one)?;
    let second_path = path_of(other).filter(|path| *path != first_path)?;
    let are_parallel = first_path.file_name() == second_path.file_name()
        && first_path.ancestors().nth(2) == second_path.ancestors().nth(2);
    are_parallel.then(|| Unchecked {
        what: format!("whether {} and {} go to one cluster", first_root.title(), second_root.title()),
        reason: "they deploy the same objects from directories that are laid out alike".to_owned(),
        remedy: "if each has its own cluster, give each its own directory",
        span: second_root.span(),
    })
}

fn conflict(files: &Files, first: Applied, second: Applied) -> Finding {
    let object = second.object.title();
    let earlier = first.owner.title();
    let later = second.owner.title();
    if first.object.unit == second.object.unit {
        Finding::warning(second.object.span(), format!("{later} applies {object} twice"))
            .about(second.owner.subject())
            .key("one-owner", &[&object])
            .label(first.object.span(), "first here")
            .help("only one of them takes effect; remove or rename the other")
    } else if first.object.span() == second.object.span() {
        let message = format!("{later} applies {object}, which {earlier} applies too");
        // A layout in which each unit's directory holds the unit itself is one cause.
        let applies_itself = second.object.span() == second.owner.span();
        let group =
            if applies_itself { earlier.clone() } else { Place::of(files, second.object.node.span_of("kind")).file };
        Finding::warning(second.owner.span(), message)
            .about(second.owner.subject())
            .key("shared-definition", &[&object, &earlier])
            .label(first.owner.span(), "the other one")
            .label(second.object.span(), "the object")
            .help("let one of them own it; either may prune it, or undo the other's changes")
            .cause(earlier)
            .grouped_by(group)
    } else {
        let message = format!("{object} is applied by both {earlier} and {later}");
        Finding::warning(second.object.span(), message)
            .about(second.object.subject())
            .key("two-definitions", &[&earlier, &later])
            .label(first.object.span(), "the other definition")
            .help("let one of them own it; each will undo the other's changes")
            .grouped_by(object)
    }
}

/// Whether `owner` would overwrite another owner's version of an object whose identity is known.
fn can_conflict(object: &Object, owner: &Object) -> bool {
    // Helm leaves a CRD alone if it is there already.
    let is_crd_of_chart = object.kind == "CustomResourceDefinition" && deploy::is_helm_release(owner);
    let has_known_namespace = !object.namespace.is_empty()
        || kube::kinds::find(&object.group, &object.kind).is_none_or(|kind| !kind.namespaced);
    !opts_out_of_override(object)
        && !object.is_hook
        && !is_crd_of_chart
        && has_known_namespace
        && !kube::is_placeholder(&object.name)
        && !kube::is_placeholder(&object.namespace)
}

/// Whether an annotation tells Flux to merge the object, or to leave it alone.
fn opts_out_of_override(object: &Object) -> bool {
    let annotations = &object.node["metadata"]["annotations"];
    ["kustomize.toolkit.fluxcd.io/ssa", "kustomize.toolkit.fluxcd.io/reconcile"]
        .into_iter()
        .filter_map(|key| annotations[key].non_empty())
        .any(|policy| !matches!(policy, "Override" | "enabled"))
}
