//! Reads a README's tables, or a `.env.example`, as a contract, so that nobody keeps a second copy.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::places::Holder;
use super::{Contract, ObjectName, Place, Setting};
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::source::{File, Span, path};
use crate::base::yaml::Spanned;
use crate::lang::markdown::{self, Table, Text};
use crate::model::Definition;

/// Names the object of the settings below it, in a comment of either kind of file.
const BINDING: &str = "seaworthy: settings ";
const NAME_TITLES: [&str; 9] =
    ["name", "variable", "environment variable", "env", "env var", "flag", "key", "setting", "option"];

struct Row {
    name: Spanned<String>,
    is_optional: bool,
    /// From the row's own Object column.
    object: Option<Spanned<String>>,
}

pub fn is_document(named: &str) -> bool {
    let name = path::name(named.as_ref());
    let is_data = [".yaml", ".yml", ".json"].iter().any(|extension| name.ends_with(extension));
    markdown::is_page(name.as_ref()) || (name.split('.').any(|part| part == "env") && !is_data)
}

pub fn read(analysis: &Analysis, file: &Arc<File>, contract: &mut Contract) {
    let groups: Vec<Vec<Row>> = match markdown::is_page(&file.path) {
        true => analysis.page(file).tables.iter().map(rows_of_table).collect(),
        false => vec![rows_of_env_file(file)],
    };
    for rows in groups {
        let mut guessed = None;
        for row in &rows {
            let object = match row.object.clone().or_else(|| binding_above(file, row.name.span)) {
                Some(written) => parse(written, contract),
                None => guessed.get_or_insert_with(|| best_holder(analysis, &rows)).clone(),
            };
            contract.settings.extend(object.map(|object| setting(row, object)));
        }
    }
    if contract.settings.is_empty() && contract.errors.is_empty() {
        let named = &contract.path;
        let finding = Finding::error(named.span, format!("{} lists no setting that any object has", named.value))
            .key("no-settings", &[&named.value])
            .help(format!("name the object in a comment above the settings: `{BINDING}Deployment/NAME`"));
        contract.errors.push(finding);
    }
}

fn parse(written: Spanned<String>, contract: &mut Contract) -> Option<Spanned<ObjectName>> {
    let span = written.span;
    let parsed =
        ObjectName::try_from(written.value).map_err(|reason| Finding::error(span, reason).key("bad-object", &[]));
    contract.errors.extend(parsed.clone().err());
    parsed.ok().map(|value| Spanned { value, span })
}

fn setting(row: &Row, object: Spanned<ObjectName>) -> Setting {
    Setting {
        name: row.name.value.clone(),
        place: place_of(&row.name.value, &object.value.kind),
        objects: vec![object],
        container: None,
        key: row.name.clone(),
        inner: None,
        is_optional: row.is_optional,
        is_closed: true,
        default: None,
        format: None,
        schema: None,
        targets: Vec::new(),
    }
}

fn place_of(name: &str, kind: &str) -> Place {
    match kind {
        "ConfigMap" | "Secret" => Place::Key,
        _ if name.starts_with('-') => Place::Flag,
        _ => Place::Env,
    }
}

fn binding_above(file: &File, row: Span) -> Option<Spanned<String>> {
    let start = file.text[..row.start as usize].rfind(BINDING)? + BINDING.len();
    let word = file.text[start..].split_whitespace().next()?;
    Some(Spanned { value: word.to_owned(), span: file.span(start..start + word.len()) })
}

/// The workload that has the most of these settings, if that is at least half of those that it must have.
fn best_holder(analysis: &Analysis, rows: &[Row]) -> Option<Spanned<ObjectName>> {
    let targets = analysis.project.targets.iter().filter(|target| target.is_in_use());
    let workloads = targets.flat_map(|target| target.index.pods().map(move |(object, _)| (&target.index, object)));
    let scored = workloads.map(|(index, object)| {
        let holder = Holder { index, definition: Definition::Manifest(object) };
        let items = [Place::Env, Place::Flag].into_iter().flat_map(|place| holder.items(place));
        let names: BTreeSet<String> = items.map(|item| item.name.trim_start_matches('-').to_owned()).collect();
        let count = rows.iter().filter(|row| names.contains(row.name.value.trim_start_matches('-'))).count();
        (count, std::cmp::Reverse(object.former_names.first().unwrap_or(&object.name)), &object.kind)
    });
    let (count, name, kind) = scored.max()?;
    let required = rows.iter().filter(|row| !row.is_optional).count();
    let value = ObjectName { kind: kind.to_string(), namespace: None, name: name.0.to_string() };
    (count > 0 && count * 2 >= required).then(|| Spanned { value, span: rows[0].name.span })
}

/// A variable that is commented out is optional.
fn rows_of_env_file(file: &File) -> Vec<Row> {
    let rows = file.text.lines().filter_map(|line| {
        let (name, _) = line.trim_start_matches(['#', ' ', '\t']).trim_start_matches("export ").split_once('=')?;
        let start = name.as_ptr().addr() - file.text.as_ptr().addr();
        let name = Spanned { value: name.to_owned(), span: file.span(start..start + name.len()) };
        is_name(&name.value).then(|| Row { name, is_optional: line.trim_start().starts_with('#'), object: None })
    });
    rows.collect()
}

/// A row is optional if its Required cell says no or, without that column, if it has a default.
fn rows_of_table(table: &Table) -> Vec<Row> {
    let Some(name_column) = table.column(&NAME_TITLES) else { return Vec::new() };
    let rows = table.rows.iter().filter_map(|row| {
        let cell = |titles: &[&str]| table.column(titles).map(|column| &row[column]);
        let is_optional = match (cell(&["required"]), cell(&["default", "default value"])) {
            (Some(required), _) => {
                !matches!(required.words.to_lowercase().as_str(), "yes" | "true" | "required" | "✅" | "✓")
            }
            (None, Some(default)) => !matches!(default.words.to_lowercase().trim(), "" | "-" | "—" | "required"),
            (None, None) => false,
        };
        let name = spanned(&row[name_column]);
        let object = cell(&["object"]).map(spanned).filter(|object| !object.value.is_empty());
        is_name(&name.value).then_some(Row { name, is_optional, object })
    });
    rows.collect()
}

fn spanned(cell: &Text) -> Spanned<String> {
    Spanned { value: cell.name().split(['=', ' ']).next().unwrap_or_default().to_owned(), span: cell.span }
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.*".contains(c))
}
