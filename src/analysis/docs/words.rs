//! The table `rules/tables/diagram-words.yaml`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::base::yaml;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    pub fillers: FxHashSet<String>,
    pub surroundings: FxHashSet<String>,
}

pub static WORDS: LazyLock<Words> =
    LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/diagram-words.yaml")));
