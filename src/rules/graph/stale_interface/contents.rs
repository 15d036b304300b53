//! Compares the Resources and Modules tables that terraform-docs writes with the blocks of the module.

use std::collections::BTreeMap;

use crate::analysis::terraform::block_header;
use crate::base::diagnostic::Finding;
use crate::base::source::{Files, Span};
use crate::lang::hcl::{Block, Module};
use crate::lang::markdown::{Page, Table, Text};
use crate::rules::Output;

/// What a row calls a block, such as ("data source", "aws_region.current").
type Name = (&'static str, String);
type Row<'a> = (Name, &'a [Text]);

pub fn lists_blocks(page: &Page, table: &Table) -> bool {
    rows(page, table).is_some()
}

/// The kinds of block that the table lists, and its rows. None for any other table.
fn rows<'a>(page: &Page, table: &'a Table) -> Option<(&'static [&'static str], Vec<Row<'a>>)> {
    let header: Vec<String> = table.header.iter().map(|cell| cell.words.to_lowercase()).collect();
    let heading = page.headings(table.section).next()?.words.to_lowercase();
    let kinds: &[&str] = match (heading.as_str(), &header.iter().map(String::as_str).collect::<Vec<_>>()[..]) {
        ("resources", ["name", "type"]) => &["resource", "data source"],
        ("modules", ["name", "source", "version"]) => &["module"],
        _ => return None,
    };
    let rows = table.rows.iter().map(|row| {
        let kind = if kinds.len() == 1 { kinds[0] } else { kinds.iter().find(|kind| row[1].words.trim() == **kind)? };
        Some(((kind, without_doubled_provider(row[0].name()).to_owned()), &row[..]))
    });
    Some((kinds, rows.collect::<Option<_>>()?))
}

fn name_of(block: &Block) -> Option<Name> {
    let kind = match block.kind.as_str() {
        "resource" => "resource",
        "data" => "data source",
        "module" => "module",
        _ => return None,
    };
    Some((kind, block.labels.join(".")))
}

/// Some releases of terraform-docs write the data source `http.page` as `http_http.page`.
fn without_doubled_provider(name: &str) -> &str {
    let doubled = name.split_once('_').filter(|(provider, rest)| rest.split('.').next() == Some(provider));
    doubled.map_or(name, |(_, rest)| rest)
}

pub fn compare(files: &Files, page: &Page, module: &Module, output: &mut Output) {
    for table in &page.tables {
        let Some((kinds, rows)) = rows(page, table) else { continue };
        let blocks = module.blocks.iter().filter_map(|block| Some((name_of(block)?, block)));
        let mut unlisted: BTreeMap<Name, &Block> = blocks.filter(|((kind, _), _)| kinds.contains(kind)).collect();
        // terraform-docs can be told to leave data sources out.
        let has_data = rows.iter().any(|((kind, _), _)| *kind == "data source");
        let stale: Vec<_> = rows.iter().filter(|(name, _)| !unlisted.contains_key(name)).collect();
        // The README of a root may repeat the tables of the modules below it.
        if stale.len() * 2 > rows.len() && rows.len() > 2 {
            continue;
        }
        for ((kind, name), row) in stale {
            let message = format!("the README lists the {kind} `{name}`, which the module does not have");
            output.add(finding(page, row[0].span, message).key("unknown-row", &[kind, name]));
        }
        for (name, row) in &rows {
            let Some(block) = unlisted.remove(name).filter(|block| block.kind == "module") else { continue };
            output.add_all(other_version(page, &name.1, row, block));
        }
        let heading = page.headings(table.section).next().map_or(Span::NONE, |heading| heading.span);
        for ((kind, name), block) in unlisted.into_iter().filter(|((kind, _), _)| has_data || *kind != "data source") {
            let finding = finding(page, heading, format!("the README does not list the {kind} `{name}`"));
            output.add(finding.key("missing-row", &[kind, &name]).label(block_header(files, block), "defined here"));
        }
    }
}

fn other_version(page: &Page, name: &str, row: &[Text], call: &Block) -> Option<Finding> {
    let actual = call.body["version"].non_empty().filter(|version| !version.contains("${"))?;
    let documented = row[2].words.trim();
    let message = format!("the README gives module {name} the version {documented}, but it is {actual}");
    let finding =
        finding(page, row[2].span, message).key("other-version", &[name]).label(call.body["version"].span, "the call");
    (documented.replace(' ', "") != actual.replace(' ', "")).then_some(finding)
}

fn finding(page: &Page, span: Span, message: String) -> Finding {
    Finding::warning(span, message).grouped_by(page.file.path.display().to_string()).help("run terraform-docs again")
}
