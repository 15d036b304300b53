//! The tables under `rules/tables` that say how commands are read and what they ask.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer};

use crate::base::yaml;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub commands: Vec<String>,
    #[serde(default)]
    pub when: Vec<String>,
    #[serde(default)]
    pub objects: Objects,
    #[serde(default)]
    pub kind: String,
    #[serde(default)]
    pub needs: Vec<NeedRow>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Objects {
    #[default]
    None,
    Arguments,
    First,
    Names,
    Copy,
    From,
    Pruned,
    Raw,
    Chart,
    Stored,
    Flux,
    Source,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NeedRow {
    pub verb: String,
    #[serde(default)]
    pub when: Vec<String>,
    #[serde(default)]
    pub of: String,
    pub name: Option<String>,
    #[serde(rename = "in")]
    pub place: Option<String>,
    pub only: Option<String>,
    pub if_allowed: Option<String>,
    pub effect: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Syntax {
    #[serde(deserialize_with = "words")]
    pub switches: FxHashSet<String>,
    pub short: BTreeMap<String, String>,
    pub kinds: BTreeMap<String, Vec<String>>,
}

fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<FxHashSet<String>, D::Error> {
    Ok(String::deserialize(deserializer)?.split(' ').map(str::to_owned).collect())
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/commands.yaml")));

pub fn rows(command: &str) -> impl Iterator<Item = &'static Row> {
    ROWS.iter().filter(move |row| row.commands.iter().any(|name| name == command))
}

/// Whether `words` are a command, or the first words of one.
pub fn starts_a_command(words: &str) -> bool {
    static STARTS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let mut starts = FxHashSet::default();
        for name in ROWS.iter().flat_map(|row| &row.commands) {
            starts.extend(name.match_indices(' ').map(|(space, _)| &name[..space]).chain([name.as_str()]));
        }
        starts
    });
    STARTS.contains(words)
}

/// What holds for `command`, the most specific first.
pub fn syntax(command: &str) -> impl Iterator<Item = &'static Syntax> {
    static TABLE: LazyLock<BTreeMap<String, Syntax>> =
        LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/command-lines.yaml")));
    TABLE.iter().rev().filter(move |(name, _)| command.starts_with(name.as_str())).map(|(_, syntax)| syntax)
}
