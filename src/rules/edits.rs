//! Edits that fit into the YAML around them.

use crate::finding::Edit;
use crate::source::{Files, Span};
use crate::yaml::{self, Node};

/// Adds strings to a list of strings, in the quotes that its last item has.
pub fn append_strings(files: &Files, list: &Node, items: &[&str]) -> Option<Edit> {
    let last = list.items().last()?;
    let quote = files.of(last.span)?.slice(last.span).chars().next();
    let spell = |item: &&str| match quote {
        Some('"') => serde_json::Value::from(*item).to_string(),
        Some('\'') => format!("'{}'", item.replace('\'', "''")),
        _ => yaml::quoted(item),
    };
    append(files, list, &items.iter().map(spell).collect::<Vec<_>>())
}

/// Adds items, each given as YAML on one line. None unless the list is written in one place and used only there.
pub fn append(files: &Files, list: &Node, items: &[String]) -> Option<Edit> {
    let (last, source) = (list.items().last()?, files.of(list.span)?);
    let is_flow = source.slice(list.span).starts_with('[');
    let is_last = list.span.contains(last.span) && (is_flow || list.span.end == last.span.end);
    if !is_last || source.slice(list.span).starts_with('&') {
        return None;
    }
    let point = |at: u32| files.verbatim(Span { start: at, end: at + 1, ..last.span });
    let (first, end) = (point(last.span.start)?, point(last.span.end.checked_sub(1)?)?);
    let file = files.of(end).filter(|_| first.file == end.file)?;
    if is_flow {
        let text: String = items.iter().map(|item| format!(", {item}")).collect();
        return Some(Edit::new(Span { start: end.end, ..end }, text));
    }
    let dash = &file.text[file.line_at(first.start as usize).start..first.start as usize];
    let line = file.line_at(end.start as usize);
    let rest = file.text[end.end as usize..line.end.max(end.end as usize)].trim_start();
    let text: String = items.iter().map(|item| format!("\n{dash}{item}")).collect();
    (dash.trim() == "-" && (rest.is_empty() || rest.starts_with('#')))
        .then(|| Edit::new(file.span(line.end..line.end), text))
}
