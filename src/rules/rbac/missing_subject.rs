//! A binding names a ServiceAccount that nothing creates.

use super::{is_foreign, is_listed, provided};
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::deploy::Unit;
use crate::kube::{is_literal_name, kinds, pods};
use crate::model::rbac;
use crate::model::{Index, Lookup, Object};
use crate::project::{Project, Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "rbac/missing-subject",
    page: include_str!("../../../rules/rbac/missing-subject.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let project = analysis.project;
    for binding in rbac::bindings(&target.index) {
        let accounts = binding.node["subjects"].items().iter().filter(|entry| entry["kind"].text() == "ServiceAccount");
        for entry in accounts.filter(|entry| !is_foreign(project, entry.span_of("name"))) {
            if let Some(finding) = check_entry(project, target, binding, entry) {
                output.add(finding);
            }
        }
    }
}

fn check_entry(project: &Project, target: &Target, binding: &Object, entry: &Node) -> Option<Finding> {
    let index = &target.index;
    let name = entry["name"].text();
    let namespace = entry["namespace"].non_empty().unwrap_or(&binding.namespace);
    let found = index.find("", "ServiceAccount", namespace, name);
    if name == "default" || matches!(found, Lookup::Present(_)) {
        return None;
    }
    // An account of that name which the binding does not name as well is what it was meant for.
    let is_named = |place: Option<&str>| {
        let mut entries = binding.node["subjects"].items().iter();
        entries.any(|other| {
            other["name"].text() == name && Some(other["namespace"].non_empty().unwrap_or(&binding.namespace)) == place
        })
    };
    let namesake = index.namesakes("", "ServiceAccount", name).into_iter().find(|found| !is_named(found.namespace()));
    let is_cluster = target.kind == TargetKind::Cluster;
    let creates =
        |other: &Target| matches!(other.index.find("", "ServiceAccount", namespace, name), Lookup::Present(_));
    let is_deployed_to = index.objects().iter().any(|object| object.namespace == namespace);
    // What is not available might make such an account, but hardly in a namespace that nothing else knows of.
    let is_left_behind = is_cluster
        && namesake
            .is_some_and(|found| found.source().unit == binding.unit && found.namespace().is_some_and(is_literal_name))
        && is_literal_name(namespace)
        && !is_deployed_to
        && !is_listed(&provided().namespaces, namespace)
        && !index.is_external("ServiceAccount", namespace, name)
        && index.namesakes("", "Namespace", namespace).is_empty()
        && index.unrendered().iter().all(|gap| gap.namespace != namespace);
    if matches!(found, Lookup::Unknown) && !is_left_behind {
        return None;
    }
    let is_someone_elses = is_listed(&provided().namespaces, namespace)
        || is_filled_from_elsewhere(target, namespace)
        || (!is_cluster && !is_deployed_to);
    if (is_someone_elses && namesake.is_none())
        || (!is_cluster && project.targets.iter().any(creates))
        || is_accounted_for(index, namespace, name)
        || (namesake.is_none() && is_optional_part(index, binding, namespace, name))
    {
        return None;
    }
    let account = crate::model::title("ServiceAccount", namespace, name);
    let message = format!("{} names {account}, which nothing creates", binding.title());
    let finding = |span| {
        Finding::warning(span, message)
            .about(binding.subject())
            .key("account", &[&account])
            .note("the server accepts the binding, and nobody gets its rights")
    };
    Some(match namesake {
        Some(found) => {
            let place = found.namespace().unwrap_or("");
            finding(entry.entry("namespace").map_or(entry.span_of("name"), |entry| entry.span()))
                .caption("not in this namespace")
                .label(found.source().span(), format!("it is in {place}"))
                .help(format!("set the subject's namespace to `{place}`"))
        }
        None => {
            let here = index.of_kind("", "ServiceAccount").filter(|account| account.namespace == namespace);
            let near = typo::nearest(name, here.map(|account| account.name.as_str()));
            finding(entry.span_of("name"))
                .external("ServiceAccount", namespace, name)
                .caption("no such account")
                .help(format!(
                    "create it, or list `ServiceAccount/{namespace}/{name}` under `external` if it is made elsewhere"
                ))
                .maybe_help(near.map(|near| format!("did you mean `{near}`?")))
        }
    })
}

/// An installer such as Flux's binds the accounts of all its components, also of those that are left out.
fn is_optional_part(index: &Index, binding: &Object, namespace: &str, name: &str) -> bool {
    let mut accounts = index.of_kind("", "ServiceAccount").filter(|account| account.namespace == namespace);
    let is_bound =
        |account: &&Object| binding.node["subjects"].items().iter().any(|entry| entry["name"].text() == account.name);
    let is_installer = binding.node["metadata"]["labels"]["app.kubernetes.io/part-of"].text() == "flux"
        || accounts.clone().filter(is_bound).count() >= 3;
    is_installer && accounts.all(|account| strsim::osa_distance(&account.name, name) > 2)
}

/// Whether the namespace gets objects that are not available, under names that nothing here tells.
fn is_filled_from_elsewhere(target: &Target, namespace: &str) -> bool {
    let deploys_there = |object: &Object| {
        let named = [&object.spec()["targetNamespace"], &object.spec()["destination"]["namespace"]];
        named.into_iter().find_map(Node::non_empty).unwrap_or(&object.namespace) == namespace
    };
    let is_unread = |unit: &&Unit| !unit.unchecked.is_empty() && unit.files.is_empty();
    let unread = target.units.iter().filter(is_unread).filter_map(|unit| unit.declared_by.as_ref());
    let is_chart = |object: &&Object| object.kind == "HelmRelease" || object.spec()["source"].get("chart").is_some();
    // Only a cluster's releases are rendered.
    let releases =
        target.index.of_kind("helm.toolkit.fluxcd.io", "HelmRelease").filter(|_| target.kind != TargetKind::Cluster);
    unread.filter(|object| !is_chart(object)).chain(releases).any(deploys_there)
}

/// Whether the account need not exist, may be made at run time, or is missed by a pod, which is
/// another rule's finding.
fn is_accounted_for(index: &Index, namespace: &str, name: &str) -> bool {
    let default_of_flux = format!("--default-service-account={name}");
    index.objects().iter().any(|object| {
        if let Some(pod) = pods::of(&object.node) {
            let mut arguments = pod.containers().flat_map(|container| container["args"].items());
            return arguments.any(|argument| argument.text() == default_of_flux)
                || (object.namespace == namespace && pod.service_account().is_some_and(|own| own.text() == name));
        }
        let is_flux = object.group.contains("fluxcd.");
        let is_impersonated = object.spec()["serviceAccountName"].text() == name && object.namespace == namespace;
        // Operators name the accounts that they make after the object that asks for them.
        let may_make_it = || {
            kinds::find(&object.group, &object.kind).is_none()
                && !MAKE_NO_ACCOUNTS.iter().any(|group| object.group.ends_with(group))
                && (object.namespace == namespace || object.namespace.is_empty())
                && (name.contains(object.name.as_str())
                    || name.contains(&object.kind.to_lowercase())
                    || object.kind == "Subscription")
        };
        match object.kind.as_str() {
            "FluxInstance" => object.namespace == namespace || object.spec()["cluster"]["multitenant"].is_true(),
            _ if is_flux && object.kind != "ResourceSet" => is_impersonated,
            _ => may_make_it(),
        }
    })
}

/// Common groups whose objects share an app's name and create no account for it.
const MAKE_NO_ACCOUNTS: &[&str] = &[
    "argoproj.io",
    "bitnami.com",
    "cert-manager.io",
    "cilium.io",
    "external-secrets.io",
    "istio.io",
    "networking.k8s.io",
    "traefik.io",
];
