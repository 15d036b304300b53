//! The values that a helmfile's templates see.

use super::data;
use super::trace::Unknown;
use crate::base::diagnostic::Unchecked;
use crate::base::yaml::Node;

pub const DEFAULT: &str = "default";

#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub name: String,
    pub kube_context: Option<String>,
    /// From `environments`, and from the parent of a nested helmfile.
    pub values: Node,
    /// From the helmfile's own `values`.
    pub defaults: Node,
    /// What the placeholders in the values stand for.
    pub unknowns: Vec<Unknown>,
    /// Why there may be more keys than these. A template that names a missing key then does not fail.
    pub incomplete: Option<Unchecked>,
}

impl Environment {
    pub fn named(name: &str) -> Environment {
        Environment { name: name.to_owned(), ..Environment::default() }
    }

    /// `.Values`.
    pub fn merged_values(&self) -> Node {
        data::merge_layers(&self.defaults, &self.values)
    }

    pub fn overridden_by(&self, values: &Node) -> Environment {
        Environment { values: data::merge_layers(&self.values, values), ..self.clone() }
    }
}
