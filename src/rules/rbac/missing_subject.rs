//! A binding names a ServiceAccount that nothing creates.

use std::sync::Arc;

use super::{is_foreign, is_in_some_target, is_listed, provided};
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::kube::{is_literal_name, kinds};
use crate::model::rbac::{self, SubjectRef};
use crate::model::{self, Cause, Definition, Index, Lookup, Object, Site};
use crate::project::{Project, Target, TargetKind};
use crate::rules::{Check, Output, Rule, outside};

pub const RULE: Rule = Rule {
    name: "rbac/missing-subject",
    page: include_str!("../../../rules/rbac/missing-subject.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let project = analysis.project;
    for binding in rbac::bindings(&target.index) {
        for account in SubjectRef::all_in(binding).filter(|subject| subject.kind == "ServiceAccount") {
            if !is_foreign(project, account.name_span()) {
                check_account(project, target, binding, account, output);
            }
        }
    }
}

fn check_account(project: &Project, target: &Target, binding: &Object, account: SubjectRef, output: &mut Output) {
    let index = &target.index;
    let SubjectRef { namespace, name, .. } = account;
    let found = index.find("", "ServiceAccount", namespace, name);
    if name == "default" || matches!(found, Lookup::Present(_)) {
        return;
    }
    let namesake = unbound_namesake(index, binding, name);
    let is_cluster = target.kind == TargetKind::Cluster;
    // What is not available might create such an account, but hardly in a namespace that nothing else knows of.
    let is_left_behind = is_cluster
        && namesake.is_some_and(|found| {
            found.source().is_some_and(|source| source.unit == binding.unit)
                && found.namespace().is_some_and(is_literal_name)
        })
        && is_unused_namespace(index, namespace)
        && !index.is_external("ServiceAccount", namespace, name);
    let mut neighbours = accounts_in(index, namespace);
    let is_typo = first_name_meant(index, name).or_else(|| typo::clear_match(name, neighbours.clone())).is_some();
    let may_be_someone_elses = namesake.is_none() && !is_typo;
    if (!is_cluster && is_in_some_target(project, "", "ServiceAccount", namespace, name))
        || is_accounted_for(index, namespace, name)
        || (namesake.is_none() && is_optional_part_of_flux(binding, name))
    {
        return;
    }
    let cause = match found {
        Lookup::Unknown(cause) if !is_left_behind => Some(cause),
        _ => {
            filler_of(target, namespace).filter(|_| namesake.is_none()).or_else(|| operator_of(index, namespace, name))
        }
    };
    let is_left_to_cluster = may_be_someone_elses && !is_cluster && !index.has_objects_in(namespace);
    let is_of_system = may_be_someone_elses && is_listed(&provided().namespaces, namespace);
    let is_optional = namesake.is_none() && is_optional_part(index, binding, namespace, name);
    let cause = cause.or_else(|| is_optional.then(|| Cause::OptionalPart(Site::of(binding))));
    let cause = cause.or(is_of_system.then_some(Cause::SystemNamespace));
    if let Some(cause) = cause.or(is_left_to_cluster.then_some(Cause::NoCluster)) {
        return output.hide(&cause, model::title("ServiceAccount", namespace, name), account.name_span());
    }
    let finding = finding(index, binding, account, namesake);
    let is_mistake = namesake.is_some()
        || is_typo
        || has_spare_account(index, namespace, name)
        || neighbours.any(|other| strsim::osa_distance(other, name) <= 2);
    let is_prerequisite = !is_mistake && outside::expects_surroundings(project, target, binding);
    output.add(if is_prerequisite { outside::as_prerequisite(finding) } else { finding });
}

fn finding(index: &Index, binding: &Object, account: SubjectRef, namesake: Option<Definition>) -> Finding {
    let SubjectRef { namespace, name, .. } = account;
    let title = model::title("ServiceAccount", namespace, name);
    let span = if namesake.is_some() { account.namespace_span() } else { account.name_span() };
    let finding = Finding::warning(span, format!("{} names {title}, which nothing creates", binding.title()))
        .about(binding.subject())
        .mendable()
        .key("account", &[&title])
        .grouped_by(&title)
        .note("the server accepts the binding, and nobody gets its rights");
    if let Some(found) = namesake {
        let place = found.namespace().unwrap_or_default();
        return finding
            .caption("not in this namespace")
            .label(found.span(), format!("it is in {place}"))
            .help(format!("set the subject's namespace to `{place}`"));
    }
    let near = first_name_meant(index, name).or_else(|| typo::nearest(name, accounts_in(index, namespace)));
    finding
        .external("ServiceAccount", namespace, name)
        .caption("no such account")
        .help(format!(
            "create it, or list `ServiceAccount/{namespace}/{name}` under `external` if it is made elsewhere"
        ))
        .maybe_help(near.map(|near| format!("did you mean `{near}`?")))
}

/// The names of the accounts in the namespace, and of those that state none.
fn accounts_in<'a>(index: &'a Index, namespace: &str) -> impl Iterator<Item = &'a str> + Clone {
    let accounts = index.of_kind("", "ServiceAccount");
    accounts.filter(move |it| it.namespace == namespace || it.namespace.is_empty()).map(|it| it.name.as_str())
}

/// Whether an account has a similar name, and no binding.
fn has_spare_account(index: &Index, namespace: &str, name: &str) -> bool {
    let mut subjects = rbac::bindings(index).flat_map(SubjectRef::all_in);
    typo::nearest(name, accounts_in(index, namespace)).is_some_and(|near| subjects.all(|subject| subject.name != near))
}

/// kustomize gives its prefix and its namespace only to a subject that is spelt right.
fn first_name_meant<'a>(index: &'a Index, name: &str) -> Option<&'a str> {
    index.of_kind("", "ServiceAccount").find_map(|account| account.former_name_garbled_as(name))
}

/// An account of this name in a namespace for which the binding has no subject. It is probably the one meant.
fn unbound_namesake<'a>(index: &'a Index, binding: &Object, name: &str) -> Option<Definition<'a>> {
    index.namesakes("", "ServiceAccount", name).into_iter().find(|found| {
        !SubjectRef::all_in(binding).any(|subject| subject.name == name && Some(subject.namespace) == found.namespace())
    })
}

/// Whether nothing creates the namespace or deploys to it.
fn is_unused_namespace(index: &Index, namespace: &str) -> bool {
    is_literal_name(namespace)
        && !index.has_objects_in(namespace)
        && !is_listed(&provided().namespaces, namespace)
        && index.namesakes("", "Namespace", namespace).is_empty()
        && index.unrendered().iter().all(|source| source.namespace != namespace)
}

/// Flux binds the accounts of all its controllers, also of those that are left out.
fn is_optional_part_of_flux(binding: &Object, name: &str) -> bool {
    binding.node["metadata"]["labels"]["app.kubernetes.io/part-of"].text() == "flux"
        && is_listed(&provided().flux_controllers, name)
}

/// Another installer may do the same.
fn is_optional_part(index: &Index, binding: &Object, namespace: &str, name: &str) -> bool {
    let mut accounts = index.of_kind("", "ServiceAccount").filter(|account| account.namespace == namespace);
    let bound =
        accounts.clone().filter(|account| SubjectRef::all_in(binding).any(|subject| subject.name == account.name));
    bound.count() >= 3 && accounts.all(|account| strsim::osa_distance(&account.name, name) > 2)
}

/// What puts objects into the namespace that are not available, under names that nothing here tells.
fn filler_of(target: &Target, namespace: &str) -> Option<Cause> {
    for unit in target.units.iter().filter(|unit| unit.files.is_empty()) {
        if let Some(entry) = unit.unchecked.first()
            && let Some(deployer) = &unit.declared_by
            && !installs_chart(deployer)
            && destination_namespace(deployer) == namespace
        {
            return Some(Cause::Unrendered(Arc::new(entry.clone())));
        }
    }
    // Only a cluster's releases are rendered.
    let mut releases =
        target.index.of_kind("helm.toolkit.fluxcd.io", "HelmRelease").filter(|_| target.kind != TargetKind::Cluster);
    releases
        .find(|release| destination_namespace(release) == namespace)
        .map(|release| Cause::Operator(Site::of(release)))
}

/// The custom resource whose operator may create the account.
fn operator_of(index: &Index, namespace: &str, name: &str) -> Option<Cause> {
    let mut candidates =
        index.objects().iter().filter(|object| !object.group.contains("fluxcd.") || object.kind == "ResourceSet");
    candidates
        .find(|object| operator_may_create(object, namespace, name))
        .map(|object| Cause::Operator(Site::of(object)))
}

/// Whether the account need not exist, comes with Flux, or is missed by a pod, which is another rule's finding.
fn is_accounted_for(index: &Index, namespace: &str, name: &str) -> bool {
    let default_of_flux = format!("--default-service-account={name}");
    index.objects().iter().any(|object| {
        if let Some(pod) = object.pod() {
            let mut arguments = pod.containers().flat_map(|container| container["args"].items());
            return arguments.any(|argument| argument.text() == default_of_flux)
                || (object.namespace == namespace && pod.service_account().is_some_and(|own| own.text() == name));
        }
        let is_flux = object.group.contains("fluxcd.");
        let is_impersonated = || object.namespace == namespace && object.spec()["serviceAccountName"].text() == name;
        match object.kind.as_str() {
            "FluxInstance" => object.namespace == namespace || object.spec()["cluster"]["multitenant"].is_true(),
            kind => is_flux && kind != "ResourceSet" && is_impersonated(),
        }
    })
}

/// Operators name the accounts that they create after the object that asks for them.
fn operator_may_create(object: &Object, namespace: &str, name: &str) -> bool {
    kinds::find(&object.group, &object.kind).is_none()
        && !provided().groups_without_accounts.iter().any(|group| object.group.ends_with(group.as_str()))
        && (object.namespace == namespace || object.namespace.is_empty())
        && (name.contains(object.name.as_str())
            || name.contains(&object.kind.to_lowercase())
            || object.kind == "Subscription")
}

/// Where a Flux or Argo CD object puts what it applies.
fn destination_namespace(deployer: &Object) -> &str {
    let named = [&deployer.spec()["targetNamespace"], &deployer.spec()["destination"]["namespace"]];
    named.into_iter().find_map(Node::non_empty).unwrap_or(&deployer.namespace)
}

fn installs_chart(deployer: &Object) -> bool {
    deployer.kind == "HelmRelease" || deployer.spec()["source"].get("chart").is_some()
}
