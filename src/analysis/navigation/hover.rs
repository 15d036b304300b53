//! Says what the field at the cursor may hold, and what it comes to in each target.

use super::cursor::{describes, objects_from};
use super::route::{Route, Step, follow};
use super::{Cursor, field, values};
use crate::analysis::secrets::{self, HIDDEN};
use crate::base::wording;
use crate::base::yaml::Node;
use crate::project::Target;

const MAX_VALUE_BYTES: usize = 200;

/// A rendered object or a release's values, with the way to the field in it.
struct Occurrence<'a> {
    target: &'a Target,
    root: &'a Node,
    route: Route,
}

/// Paragraphs of plain text, without secret values.
pub fn hover(cursor: &Cursor) -> Vec<String> {
    let written = cursor.written();
    if let Some((document, route)) = &written
        && let Some(paragraphs) = of_helm_value(cursor, document, route)
    {
        return paragraphs;
    }
    let mut occurrences = Vec::new();
    for (target, object) in objects_from(cursor.project(), &cursor.file.path) {
        // A patch may have replaced what is written here, so the object that it describes counts without it.
        let by_name =
            written.as_ref().filter(|(document, _)| describes(document, object)).map(|(_, route)| route.clone());
        let route = by_name.or_else(|| Route::find(&object.node, &|span| cursor.is_on(span)));
        occurrences.extend(route.map(|route| Occurrence { target, root: &object.node, route }));
    }
    let mut paragraphs = match (occurrences.first(), &written) {
        (Some(first), _) => of_schema(cursor, Some(first.target), first.root, &first.route),
        (None, Some((document, route))) => of_schema(cursor, None, document, route),
        (None, None) => Vec::new(),
    };
    paragraphs.extend(final_values(occurrences.iter().map(|it| (it.target, shown(cursor, it.root, &it.route.steps)))));
    paragraphs
}

fn of_schema(cursor: &Cursor, target: Option<&Target>, object: &Node, route: &Route) -> Vec<String> {
    let name = route.last_key().unwrap_or("item");
    let is_required = field::with_schema(cursor.analysis, target, object, route.parent(), |holder| {
        holder.required.iter().any(|required| required.text() == name)
    });
    let paragraphs = field::with_schema(cursor.analysis, target, object, &route.steps, |schema| {
        let title =
            format!("{name}: {}{}", field::type_of(schema), if is_required == Some(true) { ", required" } else { "" });
        [vec![title], field::details(schema)].concat()
    });
    paragraphs.unwrap_or_default()
}

fn of_helm_value(cursor: &Cursor, document: &Node, route: &Route) -> Option<Vec<String>> {
    let sites = values::sites(cursor.project(), &cursor.file.path, document, route);
    let first = sites.first().filter(|site| !site.route.steps.is_empty())?;
    let defaults = first.chart.declared_values();
    let default = match shown(cursor, &defaults, &first.route.steps) {
        Some(value) => format!("by default {value}"),
        None => "without a default".to_owned(),
    };
    let mut paragraphs = vec![format!("a value of the chart {} {}, {default}", first.chart.name, first.chart.version)];
    let schema = values::schema(cursor.project(), &first.chart);
    if let Some(schema) = schema.as_ref().and_then(|schema| field::below(schema, &first.route.steps)) {
        paragraphs.push(field::type_of(schema));
        paragraphs.extend(field::details(schema));
    }
    paragraphs.extend(final_values(sites.iter().map(|values::ValueSite { target, release, route, .. }| {
        (
            *target,
            shown(cursor, &release.values, &route.steps).or_else(|| shown(cursor, &release.defaults, &route.steps)),
        )
    })));
    Some(paragraphs)
}

/// A line for each distinct value, with the targets that have it.
fn final_values<'a>(values: impl Iterator<Item = (&'a Target, Option<String>)>) -> Option<String> {
    let mut distinct: Vec<(Option<String>, Vec<&str>)> = Vec::new();
    for (target, value) in values {
        match distinct.iter_mut().find(|(known, _)| *known == value) {
            Some((_, names)) if names.contains(&target.name.as_str()) => {}
            Some((_, names)) => names.push(&target.name),
            None => distinct.push((value, vec![&target.name])),
        }
    }
    let lines = distinct
        .iter()
        .map(|(value, names)| format!("in {}: {}", wording::list(names), value.as_deref().unwrap_or("not set")));
    (!distinct.is_empty()).then(|| lines.collect::<Vec<_>>().join("\n"))
}

/// The value as JSON on one line. None if it is not set.
fn shown(cursor: &Cursor, root: &Node, steps: &[Step]) -> Option<String> {
    let value = follow(root, steps)?;
    let mut is_secret = (0..steps.len()).any(|depth| match (&steps[depth], follow(root, &steps[..depth])) {
        (Step::Key(key), Some(holder)) => secrets::is_private(holder, key),
        _ => false,
    });
    value.walk(&mut |node| {
        is_secret |= node.non_empty().is_some() && cursor.analysis.secrets().is_secret(cursor.files(), node);
    });
    if is_secret {
        return Some(HIDDEN.to_owned());
    }
    let text = value.to_json().to_string();
    let end = text.floor_char_boundary(MAX_VALUE_BYTES);
    Some(if end < text.len() { format!("{}…", &text[..end]) } else { text })
}
