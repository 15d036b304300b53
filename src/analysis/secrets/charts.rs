//! Decides about the values of a release that origins cannot follow into a Secret.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{lines, shape};
use crate::base::base64;
use crate::base::source::{FileId, Files, Span};
use crate::base::yaml::Node;
use crate::deploy::Unit;
use crate::render::helm;

/// The values that are meant for a Secret and may not have reached one: the template failed or is
/// switched off, or the key is misspelt or misplaced.
pub fn unprinted_values(files: &Files, units: &[&Unit]) -> Vec<Span> {
    let mut keys_by_template: FxHashMap<(FileId, bool), Vec<String>> = FxHashMap::default();
    let mut found = Vec::new();
    for chart in units.iter().flat_map(|unit| &unit.charts) {
        shape::credentials(&chart.values, &mut |value| found.push(value.span));
        if chart.is_complete && chart.values.entries().is_empty() {
            continue;
        }
        let mut keys = FxHashSet::default();
        for template in &chart.templates {
            let of_template = keys_by_template.entry((template.file, chart.is_complete)).or_insert_with(|| {
                files.of(*template).map(|file| keys_for_secrets(&file.text, chart.is_complete)).unwrap_or_default()
            });
            keys.extend(of_template.iter().cloned());
        }
        let mut candidates = Vec::new();
        under_keys(&chart.values, &keys, &mut candidates);
        if !chart.is_complete {
            under_keys(&chart.defaults, &keys, &mut candidates);
            shape::credentials(&chart.defaults, &mut |value| found.push(value.span));
        } else if !candidates.is_empty() {
            let printed = printed_values(files, chart);
            candidates.retain(|span| !printed.contains(span));
        }
        found.extend(candidates);
    }
    found
}

fn printed_values(files: &Files, chart: &helm::Facts) -> FxHashSet<Span> {
    chart.outputs.iter().flat_map(|output| files.sources(*output)).collect()
}

/// The last key of each reference, such as `.Values.db.pin`, that a template prints in a Secret's data.
fn keys_for_secrets(template: &str, is_rendered: bool) -> Vec<String> {
    let mut keys = Vec::new();

    if is_rendered && !may_define_secret(template, is_rendered) {
        return keys;
    }
    for document in lines::documents(template)
        .map(|range| &template[range])
        .filter(|document| may_define_secret(document, is_rendered))
    {
        let mut is_in_data = false;
        for line in document.lines() {
            let key = line.split(':').next().unwrap_or("").trim();
            if shape::is_data_field(key) {
                is_in_data = true;
            } else if ["apiVersion:", "kind:", "metadata:", "type:", "spec:"].iter().any(|it| line.starts_with(it)) {
                is_in_data = false;
            }
            let actions = lines::actions(line).map(|action| line[action].trim_start_matches(['{', '-', ' ']));
            let printing = actions.filter(|action| !action.starts_with("if ") && !action.starts_with("else"));
            // A variable may be printed in the data later on.
            for action in printing.filter(|action| is_in_data || action.starts_with('$')) {
                let code = action.split('"').step_by(2);
                let terms = code.flat_map(|code| code.split([' ', '(', ')', '|', '}']));
                let last_keys = terms.filter_map(|term| term.rsplit_once('.')).map(|(_, key)| key);
                keys.extend(last_keys.filter(|key| key.starts_with(char::is_lowercase)).map(str::to_owned));
            }
        }
    }
    keys
}

/// Only a chart that does not render can have a Secret that is too garbled to say what it is.
fn may_define_secret(template: &str, is_rendered: bool) -> bool {
    contains(template, "kind: Secret")
        || contains(template, "\nstringData:")
        || (!is_rendered
            && !contains(template, "kind: CustomResourceDefinition")
            && (lines::defines_secret(template) || lines::has_data_of_unknown_kind(template)))
}

fn contains(text: &str, part: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some()
}

/// The scalars at and below each of `keys`, or a key with a typo in it.
fn under_keys(values: &Node, keys: &FxHashSet<String>, found: &mut Vec<Span>) {
    if keys.is_empty() {
        return;
    }
    for entry in values.entries() {
        let is_wanted = keys.contains(entry.key.as_str())
            || (entry.value.as_scalar().is_some()
                && keys.iter().any(|key| key.len() > 2 && shape::resembles(&entry.key, key)));
        if is_wanted {
            entry.value.walk(&mut |node| found.extend(shape::has_content(node).then_some(node.span)));
        } else {
            under_keys(&entry.value, keys, found);
        }
    }
    for item in values.items() {
        under_keys(item, keys, found);
    }
}

/// The output of a real `helm` has no origins, so there a secret value can only be found by its text.
pub fn untraced_output(files: &Files, units: &[&Unit], is_secret: impl Fn(Span) -> bool) -> Vec<Span> {
    let mut found = Vec::new();
    for chart in units.iter().flat_map(|unit| &unit.charts).filter(|chart| chart.lacks_origins) {
        let mut spellings = Vec::new();
        chart.values.walk(&mut |value| {
            if shape::has_content(value) && is_secret(value.span) {
                spellings.push(base64::encode(value.text()));
                spellings.extend(value.text().lines().map(|line| line.trim().to_owned()));
            }
        });
        // Shorter ones, such as `5432`, turn up by chance.
        spellings.retain(|spelling| spelling.len() >= 6);
        for output in chart.outputs.iter().filter_map(|output| files.of(*output)) {
            let matches = spellings.iter().flat_map(|spelling| output.text.match_indices(spelling.as_str()));
            found.extend(matches.map(|(at, text)| output.span(at..at + text.len())));
        }
    }
    found
}
