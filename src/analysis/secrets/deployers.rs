//! Finds the values in a deployer's own document that are secret, or that may be: a value that is
//! misplaced reaches no object, so nothing can tell whether it was meant for a Secret.

use super::lines;
use super::shape::{self, resembles};
use super::spans::Ranges;
use crate::base::source::File;
use crate::base::yaml::{Entry, Node};

const KINDS: [&str; 5] = ["HelmRelease", "Application", "ApplicationSet", "HelmChart", "HelmChartConfig"];
/// The fields under which deployers take a chart's values.
const VALUE_FIELDS: [&str; 6] = ["values", "valuesObject", "valuesInline", "valuesContent", "parameters", "set"];
/// The fields of Argo CD on the way to those.
const AROUND_VALUES: [&str; 5] = ["source", "sources", "helm", "generators", "elements"];
/// The fields of an item of `parameters` or `set`.
const PARAMETER_FIELDS: [&str; 6] = ["name", "value", "forceString", "string", "array", "map"];
/// The fields with a string or number that deployers have beside those.
const SETTINGS: [&str; 18] = [
    "chart",
    "helmVersion",
    "interval",
    "jobImage",
    "kubeVersion",
    "maxHistory",
    "name",
    "nameTemplate",
    "namespace",
    "releaseName",
    "repo",
    "serviceAccountName",
    "storageNamespace",
    "targetNamespace",
    "timeout",
    "valuesFile",
    "valuesMerge",
    "version",
];

/// Whether the document hands values to a chart, or variables to objects.
pub fn is_deployer(root: &Node) -> bool {
    let kind = root["kind"].text();
    KINDS.iter().any(|known| resembles(kind, known))
        || root.keys().chain(root["spec"].keys()).any(|key| resembles(key, "helmCharts") || resembles(key, "postBuild"))
}

pub fn find(file: &File, node: &Node, found: &mut Ranges) {
    let mut follows_values = false;
    for entry in node.entries() {
        if is_value_field(entry) {
            follows_values = true;
            chart_values(file, &entry.value, found);
            if is_typo_of(&entry.key, &VALUE_FIELDS) {
                hide_scalars(&entry.value, found);
            }
        } else if is_typo_of(&entry.key, &AROUND_VALUES) {
            hide_scalars(&entry.value, found);
        } else if resembles(&entry.key, "postBuild") {
            variables(&entry.value, found);
        } else if follows_values && shape::has_content(&entry.value) {
            // An unknown field here may be a value that is not indented far enough.
            if !SETTINGS.iter().any(|setting| resembles(&entry.key, setting)) {
                found.add(entry.value.span.range());
            }
        } else {
            find(file, &entry.value, found);
        }
    }
    for item in node.items() {
        find(file, item, found);
    }
}

fn is_typo_of(key: &str, fields: &[&str]) -> bool {
    !fields.contains(&key) && fields.iter().any(|field| resembles(key, field))
}

fn is_value_field(entry: &Entry) -> bool {
    // A selector has a list of `values` too.
    let is_selector = entry.value.items().first().is_some_and(|item| item.as_scalar().is_some());
    !is_selector
        && VALUE_FIELDS.iter().any(|field| {
            entry.key == *field || (field.len() > 3 && entry.key != "value" && resembles(&entry.key, field))
        })
}

fn chart_values(file: &File, values: &Node, found: &mut Ranges) {
    shape::credentials(values, &mut |value| found.add(value.span.range()));
    if values.as_scalar().is_some() {
        return lines::credentials(file.slice(values.span), values.span.start as usize, found);
    }
    for parameter in values.items() {
        if parameter.get("name").is_none() || parameter.keys().any(|key| !PARAMETER_FIELDS.contains(&key)) {
            for entry in parameter.entries().iter().filter(|entry| entry.key != "name") {
                hide_scalars(&entry.value, found);
            }
        }
    }
    for entry in values.entries().iter().filter(|entry| entry.key.contains(' ') && shape::has_content(&entry.value)) {
        found.add(entry.value.span.range());
    }
}

/// Hides all in `postBuild` that Flux will not take for a variable or a setting.
fn variables(post_build: &Node, found: &mut Ranges) {
    if post_build.as_map().is_none() {
        hide_scalars(post_build, found);
    }
    for field in post_build.entries() {
        if field.key == "substitute" && field.value.as_map().is_some() {
            for variable in field.value.entries() {
                if !is_variable_name(&variable.key) || shape::is_credential(&variable.key) {
                    hide_scalars(&variable.value, found);
                }
            }
        } else if !resembles(&field.key, "substituteFrom") && !resembles(&field.key, "substituteStrategy") {
            hide_scalars(&field.value, found);
        }
    }
}

fn is_variable_name(key: &str) -> bool {
    key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn hide_scalars(node: &Node, found: &mut Ranges) {
    node.walk(&mut |node| {
        if shape::has_content(node) {
            found.add(node.span.range());
        }
    });
}
