//! An entry of the `schemas` key.

use serde::{Deserialize, Deserializer};

use crate::base::yaml::{self, Node, Spanned};

/// A directory of CRDs or JSON schemas, which may be written as its path alone.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, remote = "Self")]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(!remote, extend("type" = ["object", "string"])))]
pub struct SchemaDirectory {
    pub path: Spanned<String>,
    /// The catalog that `fetch` fills it from.
    #[serde(default)]
    pub url: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct InFull(#[serde(with = "SchemaDirectory")] SchemaDirectory);

impl<'de> Deserialize<'de> for SchemaDirectory {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let node = Node::deserialize(deserializer)?;
        let node = if node.as_map().is_some() { node } else { Node::fields([("path", node.clone())], node.span) };
        yaml::deserialize_within(&node).map(|InFull(directory)| directory)
    }
}
