//! A Flux Kustomization, HelmRelease or ResourceSet waits for one that the cluster does not have, or a helmfile's release for
//! one that the helmfile does not have.

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix};
use crate::base::typo;
use crate::deploy::flux::{self, HELM_GROUP, KUSTOMIZE_GROUP};
use crate::deploy::{self, Link};
use crate::deploy::{Need, Step};
use crate::model::{self, Cause, Index, Lookup, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/unknown-dependency",
    page: include_str!("../../../rules/graph/unknown-dependency.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let steps: Vec<&Step> = target.units.iter().filter_map(|unit| unit.step.as_ref()).collect();
    for step in &steps {
        for need in step.needs.iter().filter(|need| need.is_undefined) {
            output.add(explain_need(step, need, &steps));
        }
    }
    let is_cluster = target.kind == TargetKind::Cluster;
    if !is_cluster && !target.is_in_use() {
        return;
    }
    for object in target.index.objects() {
        let dependencies = deploy::declaration(object).map(|declaration| declaration.dependencies).unwrap_or_default();
        // A ResourceSet can wait for any object, and most others come from a controller or a person.
        for link in dependencies.iter().filter(|link| deploy::declares_a_unit(link.group, link.kind)) {
            // Bootstrapping makes this one, and need not leave it in the repository.
            if link.kind == "Kustomization" && link.name == "flux-system" {
                continue;
            }
            let cause = match target.index.find(link.group, link.kind, link.namespace, link.name) {
                Lookup::Present(_) => continue,
                Lookup::Absent => (!is_cluster).then_some(Cause::NoCluster),
                Lookup::Unknown(cause) => Some(cause),
            };
            match cause {
                Some(cause) => output.hide(&cause, model::title(link.kind, link.namespace, link.name), link.span()),
                None => output.add(explain(&target.index, object, link)),
            }
        }
    }
}

fn explain_need(step: &Step, need: &Need, steps: &[&Step]) -> Finding {
    let missing = format!("{}/{}", need.namespace, need.name);
    let help = match steps.iter().find(|other| other.name == need.name) {
        Some(other) if other.namespace != need.namespace => Some(format!("write `{}/{}`", other.namespace, other.name)),
        Some(_) => {
            Some("a release can need only one in the same helmfile; name its kube context if that differs".to_owned())
        }
        None => typo::did_you_mean(&need.name, steps.iter().map(|other| other.name.as_str())),
    };
    Finding::error(need.span, format!("release {} needs {missing}, which this helmfile does not have", step.name))
        .key("undefined-need", &[&step.name, &missing])
        .maybe_help(help)
}

fn explain(index: &Index, object: &Object, link: &Link) -> Finding {
    let Link { namespace, name, node: dependency, .. } = *link;
    let missing = model::title(link.kind, namespace, name);
    let message = format!("{} waits for {missing}, which this cluster does not have", object.title());
    let finding = |field: &str| {
        Finding::error(dependency.span_of(field), &message)
            .about(object.subject())
            .mendable()
            .key("missing", &[&missing])
            .note("Flux never applies it while a dependency is missing")
    };
    let peers = || index.of_kind(link.group, link.kind).filter(|peer| !std::ptr::eq(*peer, object));
    if let Some(elsewhere) = peers().find(|peer| peer.name == name) {
        let field = if dependency.get("namespace").is_some() { "namespace" } else { "name" };
        return finding(field)
            .label(elsewhere.span(), format!("this one is in {}", elsewhere.namespace))
            .help(format!("write `namespace: {}`", elsewhere.namespace));
    }
    let (group, kind) = if flux::is_flux_kustomization(object) {
        (HELM_GROUP, "HelmRelease")
    } else {
        (KUSTOMIZE_GROUP, "Kustomization")
    };
    if let Some(other) = index.of_kind(group, kind).find(|other| other.name == name && link.kind == object.kind) {
        return finding("name")
            .label(other.span(), format!("this is a {kind}"))
            .help(format!("a {0} can wait only for another {0}", object.kind));
    }
    let nearest = |same_namespace: bool| {
        typo::nearest(
            name,
            peers().filter(|peer| !same_namespace || peer.namespace == namespace).map(|peer| peer.name.as_str()),
        )
    };
    let neighbours = peers().filter(|peer| peer.namespace == namespace).map(|peer| peer.name.as_str());
    match nearest(true).or_else(|| nearest(false)).and_then(|near| peers().find(|peer| peer.name == near)) {
        Some(near) => finding("name")
            .label(near.span(), "the nearest name")
            .help(format!("did you mean `{}`?", near.name))
            .fix(Fix::guess(dependency["name"].span, name, typo::clear_match(name, neighbours))),
        None => finding("name").external(link.kind, namespace, name).help(format!(
            "remove the entry, or add `{}/{namespace}/{name}` to `external` if it comes from elsewhere",
            link.kind
        )),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn outside_a_cluster_a_missing_dependency_is_listed() {
        let with = |name: &str| {
            check(&format!(
                "#- deploy/all.yaml\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n\
                 metadata: {{name: web, namespace: shop}}\nspec: {{dependsOn: [{name}]}}\n"
            ))
        };
        assert!(with("{name: issuer, namespace: certs}").contains("Unchecked shared objects"));
        assert!(!with("").contains("Unchecked shared objects"));
    }
}
