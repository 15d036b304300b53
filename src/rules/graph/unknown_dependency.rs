//! A Flux Kustomization or HelmRelease waits for one that the cluster does not have, or a helmfile's release for
//! one that the helmfile does not have.

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix};
use crate::base::typo;
use crate::base::yaml::Node;
use crate::deploy::flux::{self, HELM_GROUP, KUSTOMIZE_GROUP};
use crate::deploy::{Need, Step};
use crate::model::{self, Index, Lookup, Object};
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
    let waiting = target.index.objects().iter().filter(|object| {
        target.kind == TargetKind::Cluster && (flux::is_flux_kustomization(object) || flux::is_release(object))
    });
    for object in waiting {
        for dependency in object.spec()["dependsOn"].items() {
            let name = dependency["name"].text();
            let namespace = dependency["namespace"].non_empty().unwrap_or(&object.namespace);
            // Bootstrapping makes this one, and need not leave it in the repository.
            let is_bootstrap = flux::is_flux_kustomization(object) && name == "flux-system";
            if !is_bootstrap
                && matches!(target.index.find(&object.group, &object.kind, namespace, name), Lookup::Absent)
            {
                output.add(explain(&target.index, object, dependency, namespace));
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

fn explain(index: &Index, object: &Object, dependency: &Node, namespace: &str) -> Finding {
    let name = dependency["name"].text();
    let missing = model::title(&object.kind, namespace, name);
    let message = format!("{} waits for {missing}, which this cluster does not have", object.title());
    let finding = |field: &str| {
        Finding::error(dependency.span_of(field), &message)
            .about(object.subject())
            .mendable()
            .key("missing", &[&missing])
            .note("Flux never applies it while a dependency is missing")
    };
    let peers = || index.of_kind(&object.group, &object.kind).filter(|peer| !std::ptr::eq(*peer, object));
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
    if let Some(other) = index.of_kind(group, kind).find(|other| other.name == name) {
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
        None => finding("name").external(&object.kind, namespace, name).help(format!(
            "remove the entry, or add `{}/{namespace}/{name}` to `external` if it comes from elsewhere",
            object.kind
        )),
    }
}
