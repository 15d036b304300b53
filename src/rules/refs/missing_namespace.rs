//! An object goes into a namespace that nothing in the cluster makes.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::near_miss::{self, MissingObject};
use crate::analysis::Analysis;
use crate::base::config::KindName;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::typo::Candidates;
use crate::deploy::{argo, flux};
use crate::kube::kinds;
use crate::model::{Lookup, Object};
use crate::project::{Project, Target, TargetKind};
use crate::rules::{Check, Output, Rule, vocabulary};

pub const RULE: Rule = Rule {
    name: "refs/missing-namespace",
    page: include_str!("../../../rules/refs/missing-namespace.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let is_cluster = target.kind == TargetKind::Cluster;
    let reported = if is_cluster { check_cluster(analysis.project, target, output) } else { FxHashSet::default() };
    output.add_all(misspelt(target, &reported));
}

/// Gives the namespaces that it has reported.
fn check_cluster<'a>(project: &Project, target: &'a Target, output: &mut Output) -> FxHashSet<&'a str> {
    let mut reported = FxHashSet::default();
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
            reported.insert(name);
        }
    }
    reported
}

/// The first object that goes into a namespace, or sends others there, and how many do.
struct Uses<'a> {
    object: &'a Object,
    span: Span,
    count: usize,
}

/// The namespaces without a manifest that are garbled forms of one that has a manifest or more uses. That is a mistake
/// also outside a cluster, and where a deployer creates the namespace.
fn misspelt(target: &Target, reported: &FxHashSet<&str>) -> Vec<Finding> {
    let index = &target.index;
    let mut uses: BTreeMap<&str, Uses> = BTreeMap::new();
    for object in index.objects() {
        let of_application = object.is(argo::GROUP, "Application").then(|| &object.spec()["destination"]["namespace"]);
        let written = of_application.into_iter().chain([&object.node["metadata"]["namespace"]]);
        for (name, span) in written.filter_map(|it| Some((it.non_empty()?, it.span))).chain(release_namespaces(object))
        {
            uses.entry(name).or_insert(Uses { object, span, count: 0 }).count += 1;
        }
    }
    let defined: BTreeSet<&str> = index.of_kind("", "Namespace").map(|namespace| namespace.name.as_str()).collect();
    // A namespace that is known to exist outweighs any number of uses.
    let existing = ["kube-system"].iter().chain(&defined).map(|name| (*name, usize::MAX));
    let candidates: Candidates<usize> = existing.chain(uses.iter().map(|(name, it)| (*name, it.count))).collect();
    let doubtful = uses.iter().filter(|(name, _)| !defined.contains(*name) && !reported.contains(*name));
    let findings = doubtful.filter_map(|(name, Uses { object, span, count })| {
        let more_used = candidates.near(name).into_iter().filter(|(_, other_count)| *other_count > count);
        let meant = vocabulary::meant(index, name, more_used.map(|(other, _)| other))?;
        if index.is_external("Namespace", "", name) || index.is_namespaced(&object.group, &object.kind) == Some(false) {
            return None;
        }
        let message = format!("{} names Namespace {name}, which looks like a typo", object.title());
        let finding = Finding::warning(span.or(object.span()), message)
            .about(object.subject())
            .key("misspelt-namespace", &[name])
            .cause(*name)
            .external("Namespace", "", name)
            .help(format!("did you mean `{meant}`?"));
        Some(finding)
    });
    findings.collect()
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
