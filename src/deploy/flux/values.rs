//! A HelmRelease's values: `valuesFrom` in order, and then `values`.

use crate::base::diagnostic::BuildErrorKind;
use crate::base::source::Flow;
use crate::base::yaml::{self, Node};
use crate::deploy::Applied;
use crate::deploy::cluster::Scope;
use crate::model::{Lookup, Object};
use crate::render::helm::{self, SetMode};

/// Also whether some of them cannot be known here.
pub fn gather(scope: &Scope, release: &Object, applied: &mut Applied) -> (Node, bool) {
    let files = &scope.engines.workspace.files;
    let inline = &release.spec()["values"];
    let mut values = Node::default();
    let mut is_partial = false;
    // A `targetPath` is meant to beat `values`. It does so only where it writes into a map that the
    // controller took over from `values` without copying, which changes `values` too.
    let mut inline = inline.clone();
    for from in release.spec()["valuesFrom"].items() {
        let kind = from["kind"].text();
        let key = from["valuesKey"].non_empty().unwrap_or("values.yaml");
        let text = match scope.index.keys(kind, &release.namespace, from["name"].text()) {
            Lookup::Present(keys) if keys.find(key) == Lookup::Absent && from["optional"].is_true() => continue,
            Lookup::Absent if from["optional"].is_true() => continue,
            Lookup::Present(keys) => keys.value(key),
            Lookup::Absent | Lookup::Unknown => None,
        };
        if let Some(target) = from["targetPath"].non_empty() {
            let flow = text.as_ref().map(|text| Flow { from: text.span, to: from["targetPath"].span });
            applied.unit.labelled_values.extend(flow);
            let text = text.as_ref().map_or("${valuesFrom}", Node::text);
            let unquoted = ['\'', '"']
                .into_iter()
                .find(|&quote| text.starts_with(quote) && text.ends_with(quote))
                .map(|_| text.trim_matches(['\'', '"']));
            let (text, mode) = match unquoted {
                _ if from["literal"].is_true() => (text, SetMode::Literal),
                Some(unquoted) => (unquoted, SetMode::String),
                None => (text, SetMode::Typed),
            };
            let parents: Vec<&str> = target.split('.').collect();
            let parents = &parents[..parents.len() - 1];
            let at = |node: &Node, depth: usize| {
                parents[..depth].iter().fold(node, |node, step| &node[*step]).as_map().is_some()
            };
            let is_shared = (1..=parents.len()).any(|depth| at(&inline, depth) && !at(&values, depth));
            values = helm::merge_values(&values, &inline);
            for place in [Some(&mut values), is_shared.then_some(&mut inline)].into_iter().flatten() {
                if helm::set_value(place, &format!("{target}={text}"), mode, from["targetPath"].span).is_err() {
                    let message = format!(
                        "the value of {key} cannot be set at {target}: Flux reads it as `--set` does, and splits it at commas"
                    );
                    applied.unit.problems.push(BuildErrorKind::InvalidValue.at(from["targetPath"].span, message));
                    is_partial = true;
                }
            }
        } else if let Some(text) = text {
            let parsed = yaml::Tool::Unmarshal.parse(&yaml::embedded_file(files, &text));
            let mut more = parsed.documents.first().map(yaml::Document::data).unwrap_or_default();
            more.as_map_mut()
                .filter(|map| map.get("sops").is_some_and(|sops| sops.get("mac").is_some()))
                .map(|map| map.remove("sops"));
            // An ExternalSecret's template or a placeholder is not YAML yet.
            let is_final = !crate::kube::is_placeholder(text.text());
            is_partial |= !parsed.problems.is_empty() || (!is_final && more.as_map().is_none());
            applied.unit.problems.extend(parsed.problems.into_iter().filter(|_| is_final));
            values = if more.as_map().is_some() { helm::merge_values(&values, &more) } else { values };
        } else {
            is_partial = true;
        }
    }
    (helm::merge_values(&values, &inline), is_partial)
}
