//! Compares a README's Inputs and Outputs tables with the module's variables and outputs.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::contents;
use super::variable::Variable;
use crate::analysis::Analysis;
use crate::analysis::docs::names;
use crate::analysis::terraform::block_header;
use crate::base::diagnostic::{Finding, Fix, Unchecked};
use crate::base::source::Files;
use crate::base::typo;
use crate::lang::hcl::{Block, Module};
use crate::lang::markdown::{Page, Table, Text};
use crate::rules::Output;

const INPUT_WORDS: &[&str] = &["input", "inputs"];
const OUTPUT_WORDS: &[&str] = &["output", "outputs"];
/// A heading with other words than these, such as "Key inputs", promises no complete list.
const PLAIN_WORDS: &[&str] = &["module", "optional", "reference", "required", "terraform", "values", "variables"];
/// A heading with one of these words is about the variables of something else.
const FOREIGN_WORDS: &[&str] = &["environment", "env", "ci", "workflow", "action", "pipeline"];

/// How many of the blocks that the README lacks are compared with the name of a stale row.
const MAX_CANDIDATES: usize = 200;

/// A table of variables or outputs.
struct Listing<'a> {
    table: &'a Table,
    heading: &'a Text,
    /// The type of the blocks that it lists: `variable` or `output`.
    kind: &'static str,
    is_complete: bool,
}

pub fn compare(analysis: &Analysis, page: &Page, directory: &Path, output: &mut Output) {
    let files = &analysis.project.workspace.files;
    let listings: Vec<Listing> = page.tables.iter().filter_map(|table| Listing::of(page, table)).collect();
    if listings.is_empty() && !page.tables.iter().any(|table| contents::lists_blocks(page, table)) {
        return;
    }
    let Some(module) = analysis.module(directory) else { return };
    if let Some((span, reason)) = module.unreadable.first() {
        output.unchecked.push(Unchecked {
            what: format!("the tables of {}", files.display(&page.file.path)),
            reason: format!("this is not HCL: {reason}"),
            remedy: "run `terraform validate`",
            span: *span,
        });
        return;
    }
    contents::compare(files, page, &module, output);
    for kind in ["variable", "output"] {
        let listings = listings.iter().filter(|listing| listing.kind == kind).collect();
        compare_kind(files, &module, kind, listings, output);
    }
}

impl<'a> Listing<'a> {
    fn of(page: &'a Page, table: &'a Table) -> Option<Listing<'a>> {
        let titles = ["name", "variable", "input", "output", "variable name", "output name", "parameter"];
        if table.column(&titles) != Some(0) {
            return None;
        }
        page.headings(table.section).take(2).find_map(|heading| Listing::under(heading, table))
    }

    fn under(heading: &'a Text, table: &'a Table) -> Option<Listing<'a>> {
        let words: Vec<String> =
            heading.words.split(' ').map(names::normalize).filter(|word| word.contains(char::is_alphabetic)).collect();
        let has_inputs = has_any(&words, INPUT_WORDS);
        let has_outputs = has_any(&words, OUTPUT_WORDS);
        if has_any(&words, FOREIGN_WORDS) || (has_inputs && has_outputs) {
            return None;
        }
        let kind = if has_outputs {
            "output"
        } else if has_inputs || has_any(&words, &["variables"]) {
            "variable"
        } else {
            return None;
        };
        let plain_words = [PLAIN_WORDS, INPUT_WORDS, OUTPUT_WORDS].concat();
        let is_complete = words.iter().all(|word| plain_words.contains(&word.as_str()));
        Some(Listing { table, heading, kind, is_complete })
    }

    fn names(&self) -> impl Iterator<Item = &'a str> {
        self.table.rows.iter().flat_map(|row| names_in(&row[0]))
    }

    /// Whether the table promises a row for this block.
    fn should_list(&self, block: &Block) -> bool {
        let other_half = if block.body.get("default").is_some() { "required" } else { "optional" };
        self.is_complete && !self.heading.words.to_lowercase().contains(other_half)
    }
}

fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

/// The names in a row's first cell. `network.cidr` is a part of `network`.
fn names_in(cell: &Text) -> Vec<&str> {
    let written = if cell.code.is_empty() { vec![cell.name()] } else { cell.code.iter().map(String::as_str).collect() };
    let names = written.into_iter().filter_map(|name| name.trim_start_matches("var.").split(['.', '[']).next());
    names.filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))).collect()
}

#[derive(Clone, Copy)]
struct NamedBlock<'a> {
    name: &'a str,
    block: &'a Block,
}

fn compare_kind(files: &Files, module: &Module, kind: &str, mut listings: Vec<&Listing>, output: &mut Output) {
    let blocks: Vec<NamedBlock> =
        module.blocks(kind, &[]).filter_map(|block| Some(NamedBlock { name: block.labels.first()?, block })).collect();
    let mut by_name: FxHashMap<&str, Vec<&Block>> = FxHashMap::default();
    for NamedBlock { name, block } in &blocks {
        by_name.entry(name).or_default().push(block);
    }
    let is_only_listing = listings.len() == 1;
    // A long table with no name of this module is about something else, such as a field of one variable.
    listings.retain(|listing| {
        listing.names().any(|name| by_name.contains_key(name))
            || (is_only_listing && listing.is_complete && listing.table.rows.len() <= 2)
    });
    let listed: FxHashSet<&str> = listings.iter().flat_map(|listing| listing.names()).collect();
    let mut unlisted: Vec<NamedBlock> = blocks.iter().copied().filter(|block| !listed.contains(&block.name)).collect();
    for table in listings.iter().map(|listing| listing.table) {
        for row in &table.rows {
            let names = names_in(&row[0]);
            for &name in &names {
                match by_name.get(name).map_or(&[][..], Vec::as_slice)[..] {
                    [] => output.add(unknown_row(files, kind, name, &row[0], &mut unlisted)),
                    [block] if kind == "variable" && names.len() == 1 && row[0].name() == name => {
                        output.add_all(Variable { files, name, block }.compare(table, row));
                    }
                    _ => {}
                }
            }
        }
    }
    for NamedBlock { name, block } in unlisted {
        if let Some(listing) = listings.iter().find(|listing| listing.should_list(block)) {
            let finding =
                Finding::warning(listing.heading.span, format!("the README does not list the {kind} `{name}`"))
                    .key("missing-row", &[kind, name])
                    .label(block_header(files, block), "defined here")
                    .help("add a row for it");
            output.add(finding);
        }
    }
}

/// Takes the block that the row probably means out of `unlisted`, so that a rename is one finding.
fn unknown_row(files: &Files, kind: &str, name: &str, cell: &Text, unlisted: &mut Vec<NamedBlock>) -> Finding {
    let message = format!("the README lists the {kind} `{name}`, which the module does not have");
    let finding = Finding::warning(cell.span, message).key("unknown-row", &[kind, name]);
    let candidates = unlisted.iter().take(MAX_CANDIDATES).map(|block| block.name);
    let nearest = typo::nearest(name, candidates.clone());
    let clear_match = if unlisted.len() <= MAX_CANDIDATES { typo::clear_match(name, candidates) } else { None };
    let Some(position) = nearest.and_then(|nearest| unlisted.iter().position(|block| block.name == nearest)) else {
        return finding.help("remove the row");
    };
    let meant = unlisted.remove(position);
    finding
        .label(block_header(files, meant.block), "the README lacks this one")
        .help(format!("did you mean `{}`?", meant.name))
        .fix(Fix::guess(cell.span, name, clear_match))
}
