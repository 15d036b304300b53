//! Two layers, releases or Applications of one cluster apply the same object.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::deploy::flux;
use crate::kube;
use crate::model::Object;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/applied-twice",
    page: include_str!("../../../rules/build/applied-twice.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let owner = |object: &Object| target.units[object.unit].declared_by.as_ref();
    let mut first_of: FxHashMap<[&str; 4], &Object> = FxHashMap::default();
    for object in
        target.index.objects().iter().filter(|object| owner(object).is_some_and(|owner| is_contested(object, owner)))
    {
        let first = *first_of.entry([&object.group, &object.kind, &object.namespace, &object.name]).or_insert(object);
        let (Some(earlier), Some(later), false) = (owner(first), owner(object), std::ptr::eq(first, object)) else {
            continue;
        };
        let finding = if first.unit == object.unit {
            let finding =
                Finding::warning(object.span(), format!("{} applies {} twice", later.title(), object.title()));
            finding.label(first.span(), "first here").help("only one of them takes effect; remove or rename the other")
        } else if first.span() == object.span() {
            let finding = Finding::warning(
                later.span(),
                format!("{} applies {}, which {} applies too", later.title(), object.title(), earlier.title()),
            );
            let finding = finding.label(earlier.span(), "the other one").label(object.span(), "the object");
            finding
                .help("let one of them own it; either may prune it, or undo the other's changes")
                .cause(earlier.title())
        } else {
            let finding = Finding::warning(
                object.span(),
                format!("{} is applied by both {} and {}", object.title(), earlier.title(), later.title()),
            );
            finding
                .label(first.span(), "the other definition")
                .help("let one of them own it; each will undo the other's changes")
        };
        output.add(finding);
    }
}

fn is_contested(object: &Object, owner: &Object) -> bool {
    let annotations = &object.node["metadata"]["annotations"];
    let yields = ["ssa", "reconcile"].iter().any(|key| {
        !matches!(
            annotations[format!("kustomize.toolkit.fluxcd.io/{key}").as_str()].text(),
            "" | "Override" | "enabled"
        )
    });
    // Helm leaves a CRD alone if it is there already.
    let is_charts_definition = object.kind == "CustomResourceDefinition" && flux::is_release(owner);
    let is_placed = !object.namespace.is_empty()
        || kube::kinds::find(&object.group, &object.kind).is_none_or(|kind| !kind.namespaced);
    !yields
        && !object.is_hook
        && !is_charts_definition
        && is_placed
        && !kube::is_placeholder(&object.name)
        && !kube::is_placeholder(&object.namespace)
}
