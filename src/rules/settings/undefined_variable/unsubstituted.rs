//! `${NAME}` in a field that no shell expands, under a Flux Kustomization that substitutes nothing there.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::Quoting;
use crate::base::yaml::Node;
use crate::deploy::flux;
use crate::kube::kinds;
use crate::model::Object;
use crate::project::{Project, Target};
use crate::rules::Output;

/// Without a limit, each `${` that is never closed would be searched to the end of the text.
const MAX_EXPRESSION: usize = 300;

/// Fields that hold a name or an address. Kubernetes' own kinds refuse `${…}` there, or cannot work with it.
const LITERAL_FIELDS: &[&str] = &[
    "claimName",
    "clusterIP",
    "commonName",
    "dnsNames",
    "externalName",
    "host",
    "hostname",
    "hostnames",
    "hosts",
    "image",
    "ingressClassName",
    "loadBalancerIP",
    "name",
    "namespace",
    "replicas",
    "schedule",
    "secretName",
    "server",
    "serviceAccountName",
    "storage",
    "storageClassName",
    "targetNamespace",
    "timeZone",
];

/// Groups whose fields are read as they are, like those of Kubernetes' own kinds.
const LITERAL_GROUPS: &[&str] = &["cert-manager.io", "gateway.networking.k8s.io", "external-secrets.io", "keda.sh"];

/// Below these, a shell or the application may have `${…}` of its own.
const EXPANDED_LATER: &[&str] = &["args", "command", "data", "stringData", "script", "patch", "patches", "postBuild"];

pub fn check(project: &Project, target: &Target, output: &mut Output) {
    let substitutions = target.units.iter().filter_map(|unit| unit.substitution.as_ref());
    let known: FxHashSet<&str> = substitutions.flat_map(|it| &it.defined).map(|it| it.value.as_str()).collect();
    let mut reported = FxHashSet::default();
    let injector = target.index.objects().iter().find(|object| may_change_layers(object));
    for object in target.index.objects().iter().filter(|object| object.kind != "CustomResourceDefinition") {
        let unit = &target.units[object.unit];
        let Some(layer) = unit.declared_by.as_ref().filter(|layer| flux::is_flux_kustomization(layer)) else {
            continue;
        };
        let switches = object.node.all("metadata.*.[kustomize.toolkit.fluxcd.io/substitute]");
        let switch = switches.into_iter().find(|switch| switch.text() == "disabled");
        if unit.substitution.is_some() && switch.is_none() {
            continue;
        }
        visit(&object.node, &mut Vec::new(), &mut |path, node| {
            for (name, range) in variables_in(node.text()) {
                // Whoever disables substitution means the text, except where it cannot work.
                let severity = severity(object, path, known.contains(name) && switch.is_none());
                let Some(severity) = severity.filter(|severity| switch.is_none() || *severity == Severity::Error)
                else {
                    continue;
                };
                if is_handed_down(layer, name) || !reported.insert((object.unit, name)) {
                    continue;
                }
                if let Some(injector) = injector.filter(|_| switch.is_none()) {
                    output.unchecked.push(Unchecked {
                        what: "the variables of Flux Kustomizations without `postBuild`".to_owned(),
                        reason: format!("{} may add them when they are applied", injector.title()),
                        remedy: "set `postBuild` in the repository, with a patch in the parent Kustomization",
                        span: injector.span(),
                    });
                    continue;
                }
                let quoting = node.as_scalar().map_or(Quoting::Plain, |scalar| scalar.quoting);
                let span = project.workspace.files.within(node.span, quoting, node.text(), range);
                let report = |reason: &str| {
                    let message = format!("${{{name}}} in {} is never filled in: {reason}", object.kind);
                    Finding::new(severity, span, message).caption("stays as it is written").cause(name)
                };
                output.add(match switch {
                    Some(switch) => report("substitution is disabled for it")
                        .label(switch.span, "disabled here")
                        .help("write the value out, or remove the annotation and escape other variables as `$${…}`"),
                    None => report(&format!("{} has no `postBuild` variables", layer.title()))
                        .label(layer.span(), "applied by this Kustomization")
                        .help(format!("define {name} under its `postBuild.substitute` or `postBuild.substituteFrom`")),
                });
            }
        });
    }
}

/// Whether it is, or installs, an admission hook that changes Flux Kustomizations.
fn may_change_layers(object: &Object) -> bool {
    let mentions = |word: &str| {
        let mut is_found = false;
        object.node.walk(&mut |node| is_found |= node.text().contains(word));
        is_found
    };
    match (object.group.as_str(), object.kind.as_str()) {
        (_, "MutatingWebhookConfiguration") => mentions("kustomize.toolkit.fluxcd.io"),
        ("admissionregistration.k8s.io" | "kyverno.io" | "policies.kyverno.io" | "mutations.gatekeeper.sh", kind) => {
            !kind.starts_with("Validating") && mentions("postBuild")
        }
        _ => flux::is_release(object) && object.name.contains("mutating") && object.name.contains("kustomiz"),
    }
}

/// None if something may yet expand the field. `is_known`: another layer has a variable of that name.
fn severity(object: &Object, path: &[&str], is_known: bool) -> Option<Severity> {
    let field = *path.last()?;
    let is_own_kind =
        kinds::find(&object.group, &object.kind).is_some() || LITERAL_GROUPS.contains(&object.group.as_str());
    let is_routed = || path.iter().any(|step| matches!(*step, "ingress" | "route" | "httpRoute" | "gateway"));
    match path {
        ["metadata", "name" | "namespace"] | ["metadata", "labels", _] => Some(Severity::Error),
        _ if is_own_kind && LITERAL_FIELDS.contains(&field) && !path.contains(&"env") => Some(Severity::Error),
        ["spec", .., "name" | "url" | "path" | "version" | "tag" | "targetNamespace"]
            if object.group.ends_with(".toolkit.fluxcd.io") && !path.contains(&"values") =>
        {
            Some(Severity::Error)
        }
        _ if is_known || (field.starts_with("host") && is_routed()) => Some(Severity::Warning),
        _ => None,
    }
}

/// Calls `found` with each string of one line that has a `${`, and the keys that lead to it.
fn visit<'a>(node: &'a Node, path: &mut Vec<&'a str>, found: &mut impl FnMut(&[&str], &'a Node)) {
    if node.text().contains("${") && !node.text().trim_end().contains('\n') {
        found(path, node);
    }
    for item in node.items().iter() {
        visit(item, path, found);
    }
    for entry in node.entries().iter().filter(|entry| !EXPANDED_LATER.contains(&entry.key.as_str())) {
        path.push(&entry.key);
        visit(&entry.value, path, found);
        path.pop();
    }
}

/// `${NAME}` and `${NAME:=default}`, but not another tool's `${env:NAME}` or `${a.b}`.
fn variables_in(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    text.match_indices("${").filter_map(|(start, _)| {
        let inner = text[start + 2..text.floor_char_boundary(start + MAX_EXPRESSION)].split_once('}')?.0;
        let (name, rest) =
            inner.split_at(inner.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inner.len()));
        let is_flux = rest.is_empty() || [":=", ":-", "/", "%", "#"].iter().any(|operator| rest.starts_with(operator));
        (is_flux && name.starts_with(|c: char| !c.is_ascii_digit())).then(|| (name, start..start + inner.len() + 3))
    })
}

/// Whether the layer's own spec has the variable, because its parent could not fill that in.
fn is_handed_down(layer: &Object, name: &str) -> bool {
    let expression = format!("${{{name}}}");
    let mut is_found = false;
    layer.spec().walk(&mut |node| is_found |= node.text().contains(&expression));
    is_found
}
