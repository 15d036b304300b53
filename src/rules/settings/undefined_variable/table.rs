//! The table `rules/tables/unsubstituted-variables.yaml`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::base::yaml;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub literal_fields: FxHashSet<String>,
    pub literal_groups: FxHashSet<String>,
    pub expanded_later: FxHashSet<String>,
    /// The API groups of policies that can change other objects.
    pub mutating_groups: FxHashSet<String>,
}

pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| yaml::table(include_str!("../../../../rules/tables/unsubstituted-variables.yaml")));
