//! An object goes into a namespace that nothing in the cluster makes.

use rustc_hash::FxHashSet;

use super::near_miss::{self, MissingObject};
use crate::analysis::Analysis;
use crate::base::config::KindName;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::deploy::flux;
use crate::kube::kinds;
use crate::model::{Lookup, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-namespace",
    page: include_str!("../../../rules/refs/missing-namespace.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    if target.kind != TargetKind::Cluster {
        return;
    }
    let project = analysis.project;
    // Flux or Argo CD is installed by hand, into the namespace of the first object that it acts on.
    let first_deployer = target.units.iter().find_map(|unit| unit.declared_by.as_ref());
    let mut seen: FxHashSet<&str> = first_deployer.iter().map(|object| object.namespace.as_str()).collect();
    for object in target.index.objects() {
        for (name, span) in own_namespace(target, object).into_iter().chain(release_namespaces(object)) {
            if !seen.insert(name) {
                continue;
            }
            let missing = MissingObject { kind: &KindName::of("Namespace"), namespace: "", name };
            let possible_maker = match target.index.find("", "Namespace", "", name) {
                Lookup::Present(_) => continue,
                Lookup::Absent => near_miss::maker_elsewhere(project, target, object, missing),
                Lookup::Unknown(cause) => Some(cause),
            };
            if let Some(cause) = possible_maker {
                output.hide(&cause, format!("Namespace {name}"), span);
                continue;
            }
            let message = format!("{} needs Namespace {name}, which nothing in this cluster makes", object.title());
            let finding = Finding::warning(span, message)
                .about(object.subject())
                .key("missing-namespace", &[name])
                .cause(name)
                .caption("no such Namespace");
            let finding = near_miss::explain(project, target, missing, finding);
            output.add(finding.mendable());
        }
    }
}

/// The namespace that the object goes into, and where that is written.
fn own_namespace<'a>(target: &Target, object: &'a Object) -> Option<(&'a str, Span)> {
    if object.namespace.is_empty() {
        return None;
    }
    // kustomize gives a namespace to custom kinds that have none, and the server drops it.
    let is_known_kind =
        kinds::find(&object.group, &object.kind).is_some() || object.group.ends_with(".toolkit.fluxcd.io");
    let applier = target.units[object.unit].declared_by.as_ref();
    let in_applier = applier.map_or(Span::NONE, |applier| applier.spec()["destination"]["namespace"].span);
    let span = object.node["metadata"]["namespace"].span.or(in_applier).or(object.span());
    is_known_kind.then_some((&object.namespace, span))
}

/// The namespaces that a HelmRelease installs into and keeps its records in, each with where that is written.
/// `createNamespace` makes only the first (`newInstall` in internal/action/install.go of helm-controller, at 0f61a86).
fn release_namespaces(object: &Object) -> impl Iterator<Item = (&str, Span)> {
    let is_here = flux::is_release(object) && flux::destination(object).is_none();
    let fields = ["targetNamespace", "storageNamespace"].into_iter().filter(move |_| is_here);
    fields.map(|field| &object.spec()[field]).filter_map(|field| Some((field.non_empty()?, field.span)))
}
