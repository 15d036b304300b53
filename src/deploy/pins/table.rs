//! The rows of `rules/tables/version-pins.yaml`.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use crate::base::config::{Many, Version};
use crate::base::yaml;

pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/version-pins.yaml")));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Product {
    ArgoCd,
    Flux,
    Kubernetes,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub fields: Vec<FieldRow>,
    pub lines: Vec<LineRow>,
    pub terraform: Vec<TerraformRow>,
    pub scales: BTreeMap<String, Vec<Vec<Version>>>,
    pub distributions: Vec<DistributionRow>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldRow {
    pub product: Product,
    #[serde(default)]
    pub guess: bool,
    pub mark: String,
    #[serde(default)]
    pub when: BTreeMap<String, String>,
    #[serde(default)]
    pub unless: BTreeMap<String, String>,
    pub at: Many<String>,
    pub with: Option<String>,
    pub scale: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LineRow {
    pub product: Product,
    pub mark: String,
    pattern: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl LineRow {
    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| Regex::new(&self.pattern).expect("the table's patterns are valid"))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TerraformRow {
    pub product: Product,
    #[serde(default)]
    pub guess: bool,
    pub of: String,
    pub at: Many<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct DistributionRow {
    pub group_suffix: String,
    pub variant: Vec<String>,
    pub api_versions: Vec<String>,
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_pattern_has_one_group_and_its_mark() {
        for row in &super::TABLE.lines {
            assert_eq!(row.regex().captures_len(), 2, "{}", row.pattern);
            assert!(row.pattern.contains(&row.mark), "{}", row.pattern);
        }
    }
}
