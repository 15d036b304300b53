//! A chart's table of values against the keys that the chart has.

use std::cell::LazyCell;

use crate::base::diagnostic::Finding;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::lang::markdown::Page;
use crate::project::Project;
use crate::render::helm::{self, Chart};
use crate::rules::Output;

pub fn compare(project: &Project, page: &Page, chart: &Chart, output: &mut Output) {
    let Some(file) = chart.read("values.yaml") else { return };
    let Ok(values) = helm::read_values(&project.workspace, &file) else { return };
    let code = LazyCell::new(|| code_of(project, chart));
    for table in &page.tables {
        let is_about_values = table.column(&["key", "parameter", "name", "value", "option", "setting"]) == Some(0)
            && table.header[1..]
                .iter()
                .any(|cell| matches!(&*cell.words.to_lowercase(), "default" | "default value" | "value"));
        let is_about_the_past = page.headings(table.section).any(|heading| {
            ["upgrad", "migrat", "deprecat", "removed", "breaking", "changelog"]
                .iter()
                .any(|it| heading.words.to_lowercase().contains(it))
        });
        let keys = table.rows.iter().filter_map(|row| Some((&row[0], steps(row[0].name())?)));
        let keys: Vec<_> = keys.filter(|_| is_about_values && !is_about_the_past).collect();
        // A table of something else, such as the fields of a list's items, has other names at the top.
        if keys.iter().filter(|(_, steps)| values.get(steps[0]).is_some()).count() * 2 < keys.len() {
            continue;
        }
        for (cell, steps) in keys {
            let Some((depth, parent)) = first_missing(&values, &steps) else { continue };
            let is_passed_on = steps[0] == "global"
                || chart.dependencies().iter().any(|dependency| dependency.key() == steps[0])
                || project.workspace.files.is_directory(&chart.path.join("charts").join(steps[0]));
            let is_suggested = || {
                file.text.lines().any(|line| {
                    line.trim_start().starts_with('#')
                        && line
                            .trim_start_matches([' ', '#'])
                            .strip_prefix(steps[depth])
                            .is_some_and(|it| it.starts_with(':'))
                })
            };
            if !is_passed_on && !is_suggested() && !may_read(&code, &steps[..depth], steps[depth]) {
                let message =
                    format!("the README lists the value `{}`, which chart {} does not have", cell.name(), chart.name);
                let finding = Finding::warning(cell.span, message)
                    .key("unknown-value", &[cell.name(), &chart.name])
                    .help("remove the row");
                output.add(finding.maybe_help(typo::did_you_mean(steps[depth], parent.keys())));
            }
        }
    }
}

/// The keys of `a.b[0]."c.d"` up to its first list. None for a pattern or for prose.
fn steps(key: &str) -> Option<Vec<&str>> {
    let mut steps = Vec::new();
    let mut rest = key.split('[').next()?;
    while !rest.is_empty() {
        let (step, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => rest.split_once('.').unwrap_or((rest, "")),
        };
        steps.push(step);
        rest = after.trim_start_matches('.');
    }
    let is_key = |step: &&str| !step.is_empty() && step.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
    (!steps.is_empty() && steps.iter().all(is_key)).then_some(steps)
}

/// Below an empty map, a list or a null, users choose the keys.
fn first_missing<'a>(values: &'a Node, steps: &[&str]) -> Option<(usize, &'a Node)> {
    let mut node = values;
    for (depth, step) in steps.iter().enumerate() {
        let has_dots = || node.keys().any(|key| key.strip_prefix(step).is_some_and(|rest| rest.starts_with('.')));
        match node.get(step) {
            Some(inner) => node = inner,
            None if node.entries().is_empty() || has_dots() => return None,
            None => return Some((depth, node)),
        }
    }
    None
}

/// The templates and the schema, as one text.
fn code_of(project: &Project, chart: &Chart) -> String {
    let all = &project.scan.files;
    let inside =
        all[all.partition_point(|file| *file < chart.path)..].iter().take_while(|file| file.starts_with(&chart.path));
    let is_code = |file: &&std::path::PathBuf| {
        file.ends_with("values.schema.json") || file.iter().any(|part| part == "templates" || part == "files")
    };
    let files = inside.filter(is_code).filter_map(|file| project.workspace.files.read(file).ok());
    files.map(|file| format!("{}\n", file.text)).collect()
}

/// A key needs no default for a template to read it, by name or with all that is in its parent.
fn may_read(code: &str, parents: &[&str], key: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    let by_name = code.match_indices(&format!(".{key}")).any(|(at, found)| {
        let chain = code[..at].rsplit(|c: char| !is_part(c) && c != '.').next().unwrap_or("");
        let is_elsewhere =
            chain.split_once("Values").is_some_and(|(_, path)| !path.split('.').skip(1).eq(parents.iter().copied()));
        !code[at + found.len()..].starts_with(is_part) && !is_elsewhere
    });
    let as_a_whole = (1..=parents.len()).any(|depth| {
        code.match_indices(&format!(".{}", parents[depth - 1])).any(|(at, found)| {
            let action = code[..at].rsplit("{{").next().unwrap_or("").trim_start_matches(['-', ' ']);
            !code[at + found.len()..].starts_with(|c| is_part(c) || c == '.') && !action.starts_with("if ")
        })
    });
    by_name || as_a_whole || code.contains(&format!("\"{key}\""))
}
