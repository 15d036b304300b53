//! Finds a parameter that an ApplicationSet's template names and its generator lacks.
//!
//! Argo CD leaves `{{name}}` in its place, or `<no value>` with Go templates (`Replace` in
//! applicationset/utils/utils.go, 3.6). That is a fault only in the fields that must name something: a chart's
//! values may well hold templates of their own.

use super::api::sources_of;
use super::templates::{Templates, with_parameters};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Severity};
use crate::base::typo;
use crate::base::yaml::Node;

/// Checks every field that must name something, but the destination's namespace.
pub fn check(templates: &Templates, application: &Node, parameters: &Node) -> Result<(), BuildError> {
    let own =
        ["metadata.name", "metadata.labels.*", "spec.project", "spec.destination.server", "spec.destination.name"];
    let mut fields: Vec<&Node> = own.into_iter().flat_map(|path| application.all(path)).collect();
    for source in sources_of(&application["spec"]) {
        let paths = ["repoURL", "path", "chart", "targetRevision", "helm.releaseName"];
        fields.extend(paths.into_iter().flat_map(|path| source.all(path)));
    }
    check_fields(templates, &fields, parameters)
}

/// Checks the destination's namespace, which only some Applications use.
pub fn check_namespace(templates: &Templates, application: &Node, parameters: &Node) -> Result<(), BuildError> {
    check_fields(templates, &application.all("spec.destination.namespace"), parameters)
}

fn check_fields(templates: &Templates, fields: &[&Node], parameters: &Node) -> Result<(), BuildError> {
    let check_field = if templates.are_go { without_value } else { left_in_braces };
    match fields.iter().find_map(|field| check_field(field, parameters)) {
        Some(finding) => Err(BuildErrorKind::Invalid.with(with_parameters(finding, parameters))),
        None => Ok(()),
    }
}

fn without_value(field: &Node, _parameters: &Node) -> Option<Finding> {
    field.text().contains("<no value>").then(|| {
        Finding::error(field.span, "this template prints `<no value>`, because a parameter that it reads is missing")
            .key("no-value", &[])
    })
}

fn left_in_braces(field: &Node, parameters: &Node) -> Option<Finding> {
    let name = field.text().split_once("{{")?.1.split_once("}}")?.0.trim();
    let help = if name.starts_with(['.', '-']) || name.contains(' ') {
        Some("for Go's syntax, set `goTemplate: true`".to_owned())
    } else {
        typo::did_you_mean(name, parameters.keys())
    };
    // A cluster may get a label after it has been registered.
    let severity = if name.starts_with("metadata.") { Severity::Warning } else { Severity::Error };
    let message = format!("the generator gives no parameter `{name}`, so Argo CD leaves `{{{{{name}}}}}` here");
    Some(Finding::new(severity, field.span, message).key("unknown-parameter", &[name]).maybe_help(help))
}
