//! An entry of `ignore`: findings to leave out, for places that cannot carry a comment.

use regex::Regex;
use serde::Deserialize;

use super::{Many, ObjectPattern, Pattern};
use crate::base::yaml::Spanned;

/// A finding must fit each of the keys that are given.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Ignore {
    /// Rules or families.
    #[serde(default)]
    pub rule: Many<Spanned<String>>,
    /// Globs from the root, for the file of the finding or the template that rendered it.
    #[serde(default)]
    pub path: Many<Pattern>,
    /// The objects that the finding is about. A HelmRelease stands for all that it renders.
    #[serde(default)]
    pub object: Many<ObjectPattern>,
    /// Unchecked inputs to accept, by what the report calls them. `*` is any text. Only `path` goes with this.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Many<String>"))]
    pub unchecked: Many<TextPattern>,
    /// Why, for the next reader.
    #[serde(default, rename = "reason")]
    _reason: Option<String>,
}

/// A text in which `*` stands for any text, and nothing else is special.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct TextPattern(Regex);

impl TextPattern {
    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

impl TryFrom<String> for TextPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<TextPattern, &'static str> {
        let parts: Vec<String> = text.split('*').map(regex::escape).collect();
        Regex::new(&format!("^{}$", parts.join(".*"))).map(TextPattern).map_err(|_| "this pattern is too long")
    }
}
