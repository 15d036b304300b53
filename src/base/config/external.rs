//! An entry of the `external` key.

use serde::{Deserialize, Deserializer};

use super::ObjectPattern;
use crate::base::yaml::{self, Node, Spanned};

/// What is made outside this repository. Without keys, it is written as a string.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, remote = "Self")]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(!remote, extend("type" = ["object", "string"])))]
#[cfg_attr(test, schemars(extend("pattern" = "^[^/]+(/[^/]*)?/[^/]+$")))]
pub struct External {
    /// `Kind/namespace/name` or `Kind/name`.
    pub object: Spanned<ObjectPattern>,
    /// All the keys of a ConfigMap or Secret. Left out, it may have any.
    #[serde(default)]
    pub keys: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct InFull(#[serde(with = "External")] External);

impl<'de> Deserialize<'de> for External {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let node = Node::deserialize(deserializer)?;
        let node = if node.as_map().is_some() { node } else { Node::fields([("object", node.clone())], node.span) };
        yaml::deserialize_within(&node).map(|InFull(external)| external)
    }
}
