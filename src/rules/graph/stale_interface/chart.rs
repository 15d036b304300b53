//! Compares a README's table of values with the keys and defaults that the chart has.

use rustc_hash::FxHashSet;

use super::defaults::{is_same, literal};
use crate::analysis::Analysis;
use crate::analysis::charts::ChartValues;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::lang::markdown::{Page, Table, Text};
use crate::render::helm::Chart;
use crate::rules::Output;

pub fn compare(analysis: &Analysis, page: &Page, chart: &Chart, output: &mut Output) {
    let Some(values) = ChartValues::of(analysis.project, chart) else { return };
    let mut listed = FxHashSet::default();
    for table in page.tables.iter().filter(|table| lists_values(table) && !is_about_the_past(page, table)) {
        let filled = table.rows.iter().filter(|row| !is_heading(row));
        let rows: Vec<(&Text, Vec<&str>)> =
            filled.filter_map(|row| Some((&row[0], parse_path(row[0].name())?))).collect();
        // A table of something else, such as the fields of a list's items, has other names at the top.
        if rows.iter().filter(|(_, path)| values.defaults.get(path[0]).is_some()).count() * 2 < rows.len() {
            continue;
        }
        listed.extend(rows.iter().map(|(_, path)| path.clone()));
        output.add_all(table.rows.iter().filter_map(|row| other_default(chart, &values, table, row)));
        for (cell, path) in rows {
            let Some((depth, parent)) = first_missing(&values.defaults, &path) else { continue };
            let key = path[depth];
            if values.is_passed_on(path[0]) || values.is_commented_out(key) || values.may_read(&path[..depth], key) {
                continue;
            }
            let message =
                format!("the README lists the value `{}`, which chart {} does not have", cell.name(), chart.name);
            let finding = Finding::warning(cell.span, message)
                .key("unknown-value", &[cell.name(), &chart.name])
                .grouped_by(format!("{} of {}", path[..=depth].join("."), chart.path.display()))
                .help("remove the row")
                .maybe_help(typo::did_you_mean(key, parent.keys()));
            output.add(finding);
        }
    }
    let heading = page.tables.iter().find(|table| lists_values(table)).map_or(Span::NONE, |table| table.header[0].span);
    for (path, key) in unlisted(&values, &listed) {
        let finding =
            Finding::warning(heading, format!("the README does not list the value `{path}` of chart {}", chart.name))
                .key("missing-value", &[&path, &chart.name])
                .grouped_by(chart.path.display().to_string())
                .label(key, "declared here")
                .help("add a row for it");
        output.add(finding);
    }
}

/// Only scalars are compared. For a blank one, a README often gives what the templates make of it.
fn other_default(chart: &Chart, values: &ChartValues, table: &Table, row: &[Text]) -> Option<Finding> {
    let cell = &row[table.column(&["default", "default value"]).or(table.column(&["value"]).filter(|it| *it > 0))?];
    let path = parse_path(row[0].name()).filter(|_| !row[0].name().contains('['))?;
    let (last, parents) = path.split_last()?;
    let entry = parents.iter().try_fold(&values.defaults, |node, key| node.get(key))?.entry(last)?;
    let actual = entry.value.non_empty().filter(|text| !text.contains("{{"))?;
    let documented = literal(cell).filter(|value| value.is_number() || value.is_boolean() || value.is_string())?;
    // Bitnami's generator writes words such as REGISTRY_NAME, and "" for a long text.
    let is_stand_in =
        documented.as_str().is_some_and(|text| text.is_empty() || text.contains("_NAME") || text == "nil");
    if is_stand_in || is_same(&documented, &entry.value) || values.comment_above(entry.key_span).contains("@default") {
        return None;
    }
    let name = row[0].name();
    let finding =
        Finding::warning(cell.span, format!("the README gives `{name}` the default {documented}, but it is {actual}"))
            .key("other-chart-default", &[name, &chart.name])
            .grouped_by(format!("defaults of {}", chart.path.display()))
            .label(entry.value.span, "the chart's default")
            .help("bring the row up to date");
    Some(finding)
}

/// The keys that a table which is meant to be complete lacks: those that are described for a generator, or a few among
/// many.
fn unlisted(values: &ChartValues, listed: &FxHashSet<Vec<&str>>) -> Vec<(String, Span)> {
    const FEW: usize = 3;
    let parents: FxHashSet<&[&str]> =
        listed.iter().flat_map(|path| (1..path.len()).map(|length| &path[..length])).collect();
    let mut found = Vec::new();
    let mut pending = vec![(Vec::new(), &values.defaults)];
    while let Some((parent, node)) = pending.pop().filter(|_| !listed.is_empty()) {
        for entry in node.entries() {
            let path: Vec<&str> = parent.iter().copied().chain(entry.key.split('.')).collect();
            let whole: Vec<&str> = parent.iter().copied().chain([entry.key.as_str()]).collect();
            let comment = values.comment_above(entry.key_span);
            let is_left_out =
                ["@ignore", "@skip"].iter().any(|tag| comment.contains(tag)) || values.is_passed_on(path[0]);
            if listed.contains(&path) || listed.contains(&whole) || is_left_out {
                continue;
            }
            match parents.contains(&path[..]) {
                true => pending.push((path, &entry.value)),
                false => found.push((
                    path.join("."),
                    entry.key_span,
                    comment.contains("# -- ") || comment.contains("@param"),
                )),
            }
        }
    }
    let are_few = found.len() <= FEW && listed.len() >= 5 * found.len() && !values.describes_keys();
    found
        .into_iter()
        .filter(|(.., is_described)| *is_described || are_few)
        .map(|(path, span, _)| (path, span))
        .collect()
}

/// Such as `| **Database** | | |`.
fn is_heading(row: &[Text]) -> bool {
    row[0].name().starts_with(char::is_uppercase) && row[1..].iter().all(|cell| cell.words.trim().is_empty())
}

fn lists_values(table: &Table) -> bool {
    table.column(&["key", "parameter", "name", "value", "option", "setting"]) == Some(0)
        && table.header[1..]
            .iter()
            .any(|cell| matches!(cell.words.to_lowercase().as_str(), "default" | "default value" | "value"))
}

fn is_about_the_past(page: &Page, table: &Table) -> bool {
    const STEMS: [&str; 6] = ["upgrad", "migrat", "deprecat", "removed", "breaking", "changelog"];
    let mut headings = page.headings(table.section).map(|heading| heading.words.to_lowercase());
    headings.any(|heading| STEMS.iter().any(|stem| heading.contains(stem)))
}

/// The keys of `a."b.c".d[0]` up to its first list. None for a pattern or for prose.
fn parse_path(text: &str) -> Option<Vec<&str>> {
    let mut keys = Vec::new();
    let mut rest = text.split('[').next()?;
    while !rest.is_empty() {
        let (key, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => rest.split_at(rest.find('.').unwrap_or(rest.len())),
        };
        if key.is_empty() || !key.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) {
            return None;
        }
        keys.push(key);
        rest = after.trim_start_matches('.');
    }
    (!keys.is_empty()).then_some(keys)
}

/// The position of the first key that the defaults lack, with the map that lacks it.
fn first_missing<'a>(defaults: &'a Node, path: &[&str]) -> Option<(usize, &'a Node)> {
    let mut parent = defaults;
    for (depth, key) in path.iter().enumerate() {
        let Some(child) = parent.get(key) else {
            // Below an empty map, a list or a null, users choose the keys.
            let is_free_form = parent.entries().is_empty();
            let starts_dotted_key =
                parent.keys().filter_map(|own| own.strip_prefix(key)).any(|rest| rest.starts_with('.'));
            return (!is_free_form && !starts_dotted_key).then_some((depth, parent));
        };
        parent = child;
    }
    None
}
