//! An object goes into a namespace that nothing in the cluster makes.

use rustc_hash::FxHashSet;

use super::near_miss::{self, Wanted};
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
    let project = analysis.project;
    if target.kind != TargetKind::Cluster {
        return;
    }
    // Flux or Argo CD is installed by hand, into the namespace of the first object that it acts on.
    let first = target.units.iter().find_map(|unit| unit.declared_by.as_ref());
    let mut seen: FxHashSet<&str> = first.iter().map(|object| object.namespace.as_str()).chain([""]).collect();
    for object in target.index.objects() {
        for (name, span) in namespaces_of(target, object).filter(|(name, _)| seen.insert(name)) {
            if matches!(target.index.find("", "Namespace", "", name), Lookup::Absent) {
                let message = format!("{} needs Namespace {name}, which nothing in this cluster makes", object.title());
                let finding = Finding::warning(span, message).caption("no such Namespace").cause(name);
                let wanted = Wanted { kind: &KindName::of("Namespace"), namespace: "", name };
                super::add_lack(project, target, near_miss::explain(project, target, wanted, finding), output);
            }
        }
    }
}

fn namespaces_of<'a>(target: &'a Target, object: &'a Object) -> impl Iterator<Item = (&'a str, Span)> {
    // kustomize gives a namespace to custom kinds that have none, and the server drops it.
    let is_namespaced =
        kinds::find(&object.group, &object.kind).is_some() || object.group.ends_with(".toolkit.fluxcd.io");
    let applier = target.units[object.unit].declared_by.as_ref();
    let chosen = applier.map_or(Span::NONE, |applier| applier.spec()["destination"]["namespace"].span);
    let own = (object.namespace.as_str(), object.node["metadata"]["namespace"].span.or(chosen).or(object.span()));
    let installs_here = flux::is_release(object) && flux::destination(object).is_none();
    let of_release = object.spec().get("targetNamespace").filter(|_| installs_here);
    is_namespaced.then_some(own).into_iter().chain(of_release.map(|node| (node.text(), node.span)))
}
