//! Compares a README's table of values with the keys that the chart has.

use crate::analysis::Analysis;
use crate::analysis::charts::ChartValues;
use crate::base::diagnostic::Finding;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::lang::markdown::{Page, Table, Text};
use crate::render::helm::Chart;
use crate::rules::Output;

pub fn compare(analysis: &Analysis, page: &Page, chart: &Chart, output: &mut Output) {
    let Some(values) = ChartValues::of(analysis.project, chart) else { return };
    for table in page.tables.iter().filter(|table| lists_values(table) && !is_about_the_past(page, table)) {
        let rows: Vec<(&Text, Vec<&str>)> =
            table.rows.iter().filter_map(|row| Some((&row[0], parse_path(row[0].name())?))).collect();
        // A table of something else, such as the fields of a list's items, has other names at the top.
        if rows.iter().filter(|(_, path)| values.defaults.get(path[0]).is_some()).count() * 2 < rows.len() {
            continue;
        }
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
                .help("remove the row")
                .maybe_help(typo::did_you_mean(key, parent.keys()));
            output.add(finding);
        }
    }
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
