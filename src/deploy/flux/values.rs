//! A HelmRelease's values: `valuesFrom` in order, and then `values`.

use crate::base::diagnostic::BuildErrorKind;
use crate::base::source::{Files, Flow};
use crate::base::yaml::{self, Node};
use crate::deploy::applied::Applied;
use crate::deploy::scope::Scope;
use crate::kube;
use crate::model::{Lookup, Object};
use crate::render::helm::{self, Release, SetMode};

/// Sets the values of `release`, and whether some of them cannot be known here.
pub fn gather(scope: &Scope, object: &Object, release: &mut Release, applied: &mut Applied) {
    let mut inline = object.spec()["values"].clone();
    for from in object.spec()["valuesFrom"].items() {
        let key = from["valuesKey"].non_empty().unwrap_or("values.yaml");
        let text = match scope.index.keys(from["kind"].text(), &object.namespace, from["name"].text()) {
            Lookup::Present(keys) if keys.find(key) == Lookup::Absent && from["optional"].is_true() => continue,
            // `ChartValuesFromReferences` in fluxcd/pkg chartutil/values.go, at e2cfd1a2, reads only `data`.
            Lookup::Present(keys) if keys.is_binary(key) => {
                if from["optional"].is_true() {
                    continue;
                }
                let message = format!("{} has {key} under `binaryData`, which Flux does not read", keys.maker);
                let problem = BuildErrorKind::Invalid.at(from.span_of("name"), message);
                applied.unit.problems.push(problem.key("values-in-binary-data", &[key]));
                keys.value(key)
            }
            Lookup::Absent if from["optional"].is_true() => continue,
            Lookup::Present(keys) => keys.value(key),
            Lookup::Absent | Lookup::Unknown(_) => None,
        };
        if from["targetPath"].non_empty().is_some() {
            set_at_path(from, key, text.as_ref(), &mut inline, release, applied);
        } else if let Some(text) = text {
            merge_text(&scope.engines.workspace.files, &text, release, applied);
        } else {
            release.partial_values = true;
        }
    }
    release.values = helm::merge_values(&release.values, &inline);
}

/// Applies an entry of `valuesFrom` that has a `targetPath`. `text` is the value of its `key`, if that is known.
fn set_at_path(
    from: &Node,
    key: &str,
    text: Option<&Node>,
    inline: &mut Node,
    release: &mut Release,
    applied: &mut Applied,
) {
    let target = from["targetPath"].text();
    let span = from["targetPath"].span;
    if let Some(text) = text {
        applied.unit.labelled_values.push(Flow { from: text.span, to: span });
    }
    let text = text.map_or("${valuesFrom}", Node::text);
    let is_quoted = ['\'', '"'].into_iter().any(|quote| text.starts_with(quote) && text.ends_with(quote));
    let (text, mode) = if from["literal"].is_true() {
        (text, SetMode::Literal)
    } else if is_quoted {
        (text.trim_matches(['\'', '"']), SetMode::String)
    } else {
        (text, SetMode::Typed)
    };

    // A `targetPath` is meant to beat `values`. It does so only where it writes into a map that the controller took
    // over from `values` without copying, which changes `values` too.
    let steps: Vec<&str> = target.split('.').collect();
    let is_shared =
        (1..steps.len()).any(|depth| has_map(inline, &steps[..depth]) && !has_map(&release.values, &steps[..depth]));
    release.values = helm::merge_values(&release.values, inline);
    let setting = format!("{target}={text}");
    let mut result = helm::set_value(&mut release.values, &setting, mode, span);
    if is_shared {
        result = result.and(helm::set_value(inline, &setting, mode, span));
    }
    if result.is_err() {
        let message = format!(
            "the value of {key} cannot be set at {target}: Flux reads it as `--set` does, and splits it at commas"
        );
        applied.unit.problems.push(BuildErrorKind::InvalidValue.at(span, message).key("target-path", &[key, target]));
        release.partial_values = true;
    }
}

fn has_map(values: &Node, steps: &[&str]) -> bool {
    steps.iter().fold(values, |node, step| &node[*step]).as_map().is_some()
}

/// Merges the YAML that a key of a ConfigMap or Secret holds.
fn merge_text(files: &Files, text: &Node, release: &mut Release, applied: &mut Applied) {
    let parsed = yaml::Tool::Unmarshal.parse(&yaml::embedded_file(files, text));
    let mut more = parsed.documents.first().map(yaml::Document::data).unwrap_or_default();
    if more["sops"].get("mac").is_some() {
        more.make_map(&[], text.span).remove("sops");
    }
    // An ExternalSecret's template or a placeholder is not YAML yet.
    let is_final = !kube::is_placeholder(text.text());
    release.partial_values |= !parsed.problems.is_empty() || (!is_final && more.as_map().is_none());
    if is_final {
        applied.unit.problems.extend(parsed.problems);
    }
    if more.as_map().is_some() {
        release.values = helm::merge_values(&release.values, &more);
    }
}
