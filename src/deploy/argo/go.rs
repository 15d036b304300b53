//! `goTemplate: true` in an ApplicationSet: Go templates with Sprig, as in Helm.

use crate::base::yaml::{self, Node};
use crate::lang::template::{ListKind, Machine, MapKind, Trees, Usage, Value};

/// Functions that only Argo CD has.
pub const OWN_FUNCTIONS: [&str; 2] = ["normalize", "slugify"];

/// `is_strict` stands for `missingkey=error`.
pub fn fill(trees: &Trees, text: &str, parameters: &Node, is_strict: bool) -> Result<String, String> {
    let actions = text.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0.trim_matches(['-', ' '])));
    // Inside a block, a field may belong to something other than the parameters.
    let is_flat = actions.clone().all(|action| action != "end");
    let fields = actions
        .filter_map(|action| action.strip_prefix('.'))
        .filter(|field| field.chars().all(|c| c.is_alphanumeric() || "._".contains(c)));
    if let Some(missing) = fields
        .filter(|field| is_strict && is_flat && !field.is_empty())
        .find(|field| super::set::parameter(parameters, field).is_none())
    {
        return Err(format!("there is no parameter `{missing}`"));
    }
    let output = Machine::new(trees, Usage::default()).inline(&text.into(), &value(parameters));
    output.map(|output| output.str().to_owned()).map_err(|failure| failure.message)
}

fn value(node: &Node) -> Value {
    match &node.value {
        yaml::Value::Scalar(scalar) => Value::of_scalar(scalar),
        yaml::Value::List(items) => Value::list(ListKind::Any, items.iter().map(value)),
        yaml::Value::Map(map) => {
            Value::map(MapKind::Any, map.0.iter().map(|entry| (entry.key.clone(), value(&entry.value))))
        }
    }
}
