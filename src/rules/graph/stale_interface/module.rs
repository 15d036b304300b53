//! A module's Inputs and Outputs tables against its variables and outputs.

use std::path::Path;

use serde_json::Value;

use crate::analysis::graph::{modules, names};
use crate::base::diagnostic::{Finding, Fix, Safety, Unchecked};
use crate::base::source::{Files, path};
use crate::base::typo;
use crate::base::yaml::Node;
use crate::lang::hcl::{Block, Module};
use crate::lang::markdown::{Page, Table, Text};
use crate::project::Project;
use crate::rules::Output;

/// A heading with other words than these, such as "Key inputs", promises no complete list.
const PLAIN_WORDS: &[&str] = &["module", "optional", "reference", "required", "terraform", "values"];

struct Listing<'a> {
    table: &'a Table,
    heading: &'a Text,
    /// `variable` or `output`.
    kind: &'static str,
    is_complete: bool,
}

pub fn compare(project: &Project, page: &Page, paths: &[&Path], output: &mut Output) {
    let files = &project.workspace.files;
    let directory = path::parent(paths[0]);
    let listings: Vec<Listing> = page.tables.iter().filter_map(|table| listing(page, table)).collect();
    let has_json =
        || files.list(directory).unwrap_or_default().iter().any(|it| path::name(&it.path).ends_with(".tf.json"));
    if listings.is_empty() || has_json() {
        return;
    }
    let module = project.modules.read(files, paths);
    if let Some((span, reason)) = module.unreadable.first() {
        let what = format!("the tables of {}", files.display(&page.file.path));
        let reason = format!("this is not HCL: {reason}");
        return output.unchecked.push(Unchecked { what, reason, remedy: "run `terraform validate`", span: *span });
    }
    for kind in ["variable", "output"] {
        let listings: Vec<&Listing> = listings.iter().filter(|listing| listing.kind == kind).collect();
        compare_kind(files, &module, kind, &listings, output);
    }
}

fn listing<'a>(page: &'a Page, table: &'a Table) -> Option<Listing<'a>> {
    table
        .column(&["name", "variable", "input", "output", "variable name", "output name", "parameter"])
        .filter(|at| *at == 0)?;
    page.headings(table.section).take(2).find_map(|heading| {
        let words: Vec<String> =
            heading.words.split(' ').map(names::squash).filter(|it| it.contains(char::is_alphabetic)).collect();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
        let inputs = ["input", "inputs", "variables"];
        let outputs = ["output", "outputs"];
        let kind = match (has(&inputs), has(&outputs)) {
            _ if has(&["environment", "env", "ci", "workflow", "action", "pipeline"]) => return None,
            (_, true) if !has(&inputs[..2]) => "output",
            (true, false) => "variable",
            _ => return None,
        };
        let is_plain =
            |word: &String| [PLAIN_WORDS, &inputs, &outputs].iter().any(|list| list.contains(&word.as_str()));
        Some(Listing { table, heading, kind, is_complete: words.iter().all(is_plain) })
    })
}

fn name_of(block: &Block) -> &str {
    block.labels.first().map_or("", String::as_str)
}

/// The names in a row's first cell. `network.cidr` is a part of `network`.
fn row_names(cell: &Text) -> Vec<&str> {
    let written = if cell.code.is_empty() { vec![cell.name()] } else { cell.code.iter().map(String::as_str).collect() };
    let names = written.into_iter().filter_map(|name| name.trim_start_matches("var.").split(['.', '[']).next());
    names.filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))).collect()
}

fn compare_kind(files: &Files, module: &Module, kind: &str, listings: &[&Listing], output: &mut Output) {
    let blocks: Vec<&Block> = module.blocks(kind, &[]).collect();
    let find = |name: &str| blocks.iter().copied().filter(|block| name_of(block) == name).collect::<Vec<_>>();
    // A long table with no name of this module is about something else, such as a field of one variable.
    let is_own = |listing: &&&Listing| {
        let rows = &listing.table.rows;
        let is_known = rows.iter().flat_map(|row| row_names(&row[0])).any(|name| !find(name).is_empty());
        is_known || (listing.is_complete && rows.len() <= 2 && listings.len() == 1)
    };
    let listings: Vec<&Listing> = listings.iter().filter(is_own).copied().collect();
    let rows = || listings.iter().flat_map(|it| it.table.rows.iter().map(|row| (it.table, row)));
    let listed: Vec<&str> = rows().flat_map(|(_, row)| row_names(&row[0])).collect();
    let mut unlisted: Vec<&Block> = blocks.iter().copied().filter(|block| !listed.contains(&name_of(block))).collect();
    for (table, row) in rows() {
        let names = row_names(&row[0]);
        for &name in &names {
            match find(name)[..] {
                [] => {
                    let message = format!("the README lists the {kind} `{name}`, which the module does not have");
                    let finding =
                        Finding::warning(row[0].span, message).key("unknown-row", &[kind, name]).help("remove the row");
                    let near = typo::nearest(name, unlisted.iter().map(|block| name_of(block)));
                    let clear = typo::clear_match(name, unlisted.iter().map(|block| name_of(block)));
                    output.add(
                        match unlisted
                            .iter()
                            .position(|block| Some(name_of(block)) == near)
                            .map(|at| unlisted.remove(at))
                        {
                            Some(block) => finding
                                .label(modules::head(files, block), "the README lacks this one")
                                .help(format!("did you mean `{}`?", name_of(block)))
                                .fix(Fix::guess(row[0].span, name, clear)),
                            None => finding,
                        },
                    );
                }
                // An override file makes a second block, and what holds then is a merge of the two.
                [block] if kind == "variable" && names.len() == 1 && row[0].name() == name => {
                    compare_row(files, table, row, block).into_iter().for_each(|finding| output.add(finding));
                }
                _ => {}
            }
        }
    }
    for block in unlisted {
        let other = if block.body.get("default").is_some() { "required" } else { "optional" };
        let home = listings.iter().find(|it| it.is_complete && !it.heading.words.to_lowercase().contains(other));
        if let Some(listing) = home {
            let message = format!("the README does not list the {kind} `{}`", name_of(block));
            let finding = Finding::warning(listing.heading.span, message)
                .key("missing-row", &[kind, name_of(block)])
                .label(modules::head(files, block), "defined here");
            output.add(finding.help("add a row for it"));
        }
    }
}

fn compare_row(files: &Files, table: &Table, row: &[Text], block: &Block) -> Option<Finding> {
    let name = name_of(block);
    let default = block.body.get("default");
    let cell = |titles: &[&str]| table.column(titles).map(|at| &row[at]);
    let finding = |code: &'static str, cell: &Text, message: String| {
        let place = default.map_or(modules::head(files, block), |default| default.span);
        Some(
            Finding::warning(cell.span, message)
                .key(code, &[name])
                .label(place, "the variable")
                .help("bring the row up to date"),
        )
    };
    if let Some(cell) = cell(&["required"]) {
        let opposite = [["yes", "no"], ["Yes", "No"], ["true", "false"], ["required", "optional"], ["✅", "❌"]]
            .into_iter()
            .find_map(|pair| Some(pair[1 - pair.iter().position(|word| *word == cell.words)?]));
        let finding = |code: &'static str, cell: &Text, message: String| {
            Some(
                finding(code, cell, message)?
                    .fix(opposite.map(|new| Fix::rename(Safety::Safe, cell.span, &cell.words, new))),
            )
        };
        match (cell.words.to_lowercase().as_str(), default) {
            ("yes" | "true" | "required" | "✅" | "✓", Some(_)) => {
                return finding(
                    "not-required",
                    cell,
                    format!("the README calls `{name}` required, but it has a default"),
                );
            }
            ("no" | "false" | "optional" | "❌", None) => {
                return finding(
                    "not-optional",
                    cell,
                    format!("the README calls `{name}` optional, but it has no default"),
                );
            }
            _ => {}
        }
    }
    let cell = cell(&["default", "default value"])?;
    let documented = literal(cell)?;
    match default {
        None if documented.is_null() => None,
        None => finding("no-default", cell, format!("the README gives `{name}` a default, but it has none")),
        Some(default) if is_same(&documented, default) => None,
        // The value of a sensitive variable is not repeated.
        Some(default) if default.as_scalar().is_none() || block.body["sensitive"].is_true() => {
            finding("other-default", cell, format!("the README gives `{name}` another default than the module"))
        }
        Some(default) => {
            let actual = default.to_json().to_string();
            let message = format!("the README gives `{name}` the default {documented}, but it is {actual}");
            let is_bare = documented.as_str() == Some(&cell.words) && !default.text().is_empty();
            let new = if is_bare { default.text() } else { &actual };
            let fits_a_cell = !new.contains(['|', '`', '\n', '\\', '<', '*']);
            Some(
                finding("other-default", cell, message)?
                    .fix(fits_a_cell.then(|| Fix::rename(Safety::Safe, cell.span, &cell.words, new))),
            )
        }
    }
}

/// None for a cell in prose, such as "the region's own".
fn literal(cell: &Text) -> Option<Value> {
    let is_bare = matches!(&cell.code[..], [code] if *code == cell.words && code.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)))
        && cell.words.contains(char::is_alphanumeric)
        && !matches!(&*cell.words.to_lowercase(), "n/a" | "none" | "required");
    serde_json::from_str(&cell.words).ok().or_else(|| is_bare.then(|| Value::from(&*cell.words)))
}

/// Terraform converts between strings, numbers and booleans. What is no literal could be anything.
fn is_same(documented: &Value, actual: &Node) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    match documented {
        _ if actual.text().contains("${") => true,
        Value::Null => actual.is_null(),
        Value::Array(items) => actual
            .as_list()
            .is_some_and(|it| it.len() == items.len() && items.iter().zip(it).all(|(a, b)| is_same(a, b))),
        Value::Object(fields) => {
            actual.as_map().is_some()
                && actual.entries().len() == fields.len()
                && fields.iter().all(|(key, value)| actual.get(key).is_some_and(|it| is_same(value, it)))
        }
        _ if actual.as_scalar().is_none() || actual.is_null() => false,
        // Markdown takes some characters of a longer text for its own.
        Value::String(text) => {
            squeezed(text) == squeezed(actual.text()) || actual.text().contains(['<', '*', '\\', '\n'])
        }
        Value::Bool(value) => actual.text() == value.to_string(),
        Value::Number(number) => number.as_f64() == actual.text().parse().ok(),
    }
}
