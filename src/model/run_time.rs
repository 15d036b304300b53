//! What controllers make from a target's objects, by the table `rules/tables/made-at-run-time.yaml`.

use std::sync::LazyLock;

use serde::Deserialize;
use smol_str::SmolStr;

use super::Object;
use crate::source::Span;
use crate::yaml::{self, Node, Spanned};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Row {
    by: String,
    #[serde(default)]
    when: Vec<String>,
    makes: SmolStr,
    #[serde(default)]
    any_namespace: bool,
    name: Vec<String>,
    #[serde(default)]
    keys: Vec<String>,
    #[serde(default)]
    open: bool,
}

/// An object that will exist although no manifest defines it, or keys that will be added to one.
#[derive(Debug)]
pub struct Made {
    pub kind: SmolStr,
    /// None for every namespace.
    pub namespace: Option<SmolStr>,
    pub name: Spanned<SmolStr>,
    pub keys: Vec<Spanned<SmolStr>>,
    /// It may have other keys too.
    pub open: bool,
}

pub fn made_by(object: &Object) -> impl Iterator<Item = Made> {
    static TABLE: LazyLock<Vec<Row>> =
        LazyLock::new(|| yaml::table(include_str!("../../rules/tables/made-at-run-time.yaml")));
    let fits = |row: &&Row| {
        row.by
            .strip_prefix(object.kind.as_str())
            .is_some_and(|group| group.strip_prefix('.').unwrap_or(group) == object.group)
            && row.when.iter().all(|condition| holds(condition, &object.node))
    };
    TABLE.iter().filter(fits).flat_map(move |row| {
        let names = row.name.iter().map(|pattern| expand(pattern, &object.node)).find(|names| !names.is_empty());
        names.unwrap_or_default().into_iter().map(move |name| Made {
            kind: row.makes.clone(),
            namespace: (!row.any_namespace).then(|| object.namespace.clone()),
            name,
            keys: row.keys.iter().flat_map(|pattern| expand(pattern, &object.node)).collect(),
            open: row.open,
        })
    })
}

fn holds(condition: &str, node: &Node) -> bool {
    if let Some(opposite) = condition.strip_prefix('!') {
        return !holds(opposite, node);
    }
    match condition.split_once('=') {
        Some((path, wanted)) => node.all(path).iter().any(|found| found.text() == wanted),
        None => {
            node.all(condition).iter().any(|found| found.non_empty().is_some() || found.children().next().is_some())
        }
    }
}

/// Each text that `pattern` gives with its `{paths}` filled in.
fn expand(pattern: &str, node: &Node) -> Vec<Spanned<SmolStr>> {
    let Some((before, (path, after))) =
        pattern.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return vec![Spanned { value: pattern.into(), span: Span::NONE }];
    };
    let endings = expand(after, node);
    let mut texts = Vec::new();
    for found in node.all(path) {
        let keys = found.entries().iter().map(|entry| (entry.key.as_str(), entry.key_span));
        for (text, span) in found.non_empty().map(|text| (text, found.span)).into_iter().chain(keys) {
            texts.extend(
                endings
                    .iter()
                    .map(|ending| Spanned { value: [before, text, &ending.value].into_iter().collect(), span }),
            );
        }
    }
    texts
}
