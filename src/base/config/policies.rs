//! The entries of the `policies` key, and how they and policies choose objects.

use serde::{Deserialize, Deserializer};

use super::{KindName, Many, Pattern};
use crate::base::diagnostic::Severity;
use crate::base::yaml::{self, Node, Spanned};

/// A pack, or a file, directory or glob of policies. Without options, it is written as a string.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, remote = "Self")]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(!remote, extend("type" = ["object", "string"])))]
pub struct PolicyEntry {
    #[serde(rename = "use")]
    pub source: Spanned<String>,
    pub severity: Option<Severity>,
    #[serde(default, rename = "match")]
    pub matches: Match,
    #[serde(default)]
    pub exclude: Vec<Match>,
}

impl<'de> Deserialize<'de> for PolicyEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<PolicyEntry, D::Error> {
        #[derive(Deserialize)]
        struct Long(#[serde(with = "PolicyEntry")] PolicyEntry);
        let node = Node::deserialize(deserializer)?;
        let long = if node.as_map().is_some() { node } else { Node::fields([("use", node.clone())], node.span) };
        yaml::deserialize_within(&long).map(|Long(entry)| entry)
    }
}

/// An object must fit every field that is set, and one item of each list.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Match {
    /// A kind without a group is of any group.
    pub kinds: Many<Spanned<KindName>>,
    /// Whether it is a pod, or has a pod template.
    pub workloads: Option<bool>,
    pub namespaces: Many<Pattern>,
    pub names: Many<Pattern>,
    /// A selector as kubectl takes it.
    pub labels: Option<Spanned<String>>,
    pub targets: Many<Pattern>,
}
