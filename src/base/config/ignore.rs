//! An entry of `ignore`: findings to leave out, for places that cannot carry a comment.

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
    /// Why, for the next reader.
    #[serde(default, rename = "reason")]
    _reason: Option<String>,
}
