//! A Flux Kustomization's `healthChecks` waits for an object that the cluster does not have.
//!
//! The defaults are those of `ReferenceToObjMetadataSet` in internal/inventory/inventory.go of kustomize-controller, at
//! 186fb3b: `apps/v1`, and no namespace.

use std::sync::Arc;

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::typo;
use crate::deploy::{self, Link, flux};
use crate::model::{self, Cause, Definition, Index, Lookup, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule, vocabulary};

pub const RULE: Rule = Rule {
    name: "graph/unknown-health-check",
    page: include_str!("../../../rules/graph/unknown-health-check.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for object in target.index.objects() {
        if flux::is_flux_kustomization(object) && flux::destination(object).is_none() {
            for link in deploy::declaration(object).into_iter().flat_map(|declaration| declaration.health_checks) {
                let group = if link.node["apiVersion"].non_empty().is_some() { link.group } else { "apps" };
                check_link(target, object, Link { group, ..link }, output);
            }
        }
    }
}

fn check_link(target: &Target, object: &Object, link: Link, output: &mut Output) {
    let index = &target.index;
    let Link { group, kind, name, node, .. } = link;
    let is_namespaced = index.is_namespaced(group, kind);
    let namespace = if is_namespaced == Some(false) { "" } else { node["namespace"].text() };
    let awaited = model::title(kind, namespace, name);
    if is_namespaced == Some(true) && namespace.is_empty() {
        let message = format!("{} waits for {awaited} without a namespace, so Flux never finds it", object.title());
        let finding = Finding::error(link.span(), message).about(object.subject()).key("no-namespace", &[&awaited]);
        return output.add(finding.mendable().help("add `namespace` to the entry; `targetNamespace` does not count"));
    }
    // kustomize gives a namespace to a custom object that has none in the cluster.
    let may_be_anywhere = is_namespaced != Some(true) && !index.namesakes(group, kind, name).is_empty();
    // Bootstrapping makes this one, and need not leave it in the repository.
    if may_be_anywhere || (kind == "Kustomization" && name == "flux-system") {
        return;
    }
    let cause = match index.find(group, kind, namespace, name) {
        Lookup::Present(_) => return,
        Lookup::Unknown(cause) => Some(cause),
        // A health check is the usual way to wait for what a chart or another repository makes, under any name.
        Lookup::Absent => {
            let mut unrendered =
                index.unrendered().iter().filter(|it| !it.has_values || !group.ends_with(".fluxcd.io"));
            let near = unrendered.find(|source| namespace.is_empty() || source.namespace == namespace);
            let mut own = target
                .units
                .iter()
                .filter(|unit| unit.declared_by.as_ref().is_some_and(|it| it.subject() == object.subject()));
            let own = own.find_map(|unit| unit.unchecked.first());
            own.map(|entry| Cause::Unrendered(Arc::new(entry.clone()))).or(near.map(|source| source.cause()))
        }
    };
    let similar = || index.similar(kind, namespace, name).into_iter().map(Definition::name);
    let is_typo = || vocabulary::meant(index, name, similar()).is_some();
    match cause.or((target.kind != TargetKind::Cluster).then_some(Cause::NoCluster)) {
        Some(cause) if cause == Cause::Declared || !is_typo() => output.hide(&cause, awaited, link.span()),
        _ => output.add(missing(index, object, Link { namespace, ..link }, &awaited)),
    }
}

fn missing(index: &Index, object: &Object, link: Link, awaited: &str) -> Finding {
    let Link { group, kind, namespace, name, .. } = link;
    let message = format!("{} waits for {awaited}, which nothing in this cluster makes", object.title());
    let finding = Finding::warning(link.span(), message)
        .about(object.subject())
        .key("missing", &[awaited])
        .mendable()
        .note("the Kustomization times out, and all that depends on it is held back");
    if let Some(elsewhere) = index.namesakes(group, kind, name).first() {
        let place = elsewhere.namespace().unwrap_or_default();
        return finding
            .label(elsewhere.span(), format!("this one is in {place}"))
            .help(format!("write `namespace: {place}`"));
    }
    let neighbours = index.neighbours(kind, namespace).map(|neighbour| neighbour.name());
    finding
        .external(kind, namespace, name)
        .help("remove the entry, or list the object under `external` if it comes from elsewhere")
        .maybe_help(typo::did_you_mean(name, neighbours))
}
