//! A rule's `mutate`: pkg/engine/handlers/mutation.

use super::context::Context;
use super::{conditions, overlay};
use crate::base::source::File;
use crate::base::yaml::{self, Node};
use crate::lang::jmespath::{Error, Outcome};
use crate::model::admission::patch;

/// `part` is the rule's `mutate`, or an item of a `foreach` in it.
pub fn apply(part: &Node, mut object: Node, context: &Context) -> Outcome<Node> {
    if part.get("targets").is_some() {
        return Err(Error::Unknown("it changes other objects in the background"));
    }
    if let Some(written) = part.get("patchStrategicMerge") {
        return match overlay::resolve(&context.substitute(written)?, &object)? {
            Some(overlay) => patch::merge(&object, &overlay),
            None => Ok(object),
        };
    }
    if let Some(written) = part.get("patchesJson6902") {
        return patch::apply_json(&object, operations(&context.substitute(written)?)?.items(), true);
    }
    for foreach in part["foreach"].items() {
        let mut elements: Vec<(usize, Node)> = context.elements(foreach)?.into_iter().enumerate().collect();
        // A merge puts the item that it names first, so these go from the last to the first by default.
        let is_merge = foreach.get("patchStrategicMerge").is_some();
        if foreach["order"].non_empty().map_or(is_merge, |order| order == "Descending") {
            elements.reverse();
        }
        for (position, element) in elements.iter().filter(|(_, element)| !element.is_null()) {
            let mut inner = context.with_element(element, *position);
            inner.load(&foreach["context"]);
            if conditions::hold(&foreach["preconditions"], &inner)? {
                object = apply(foreach, object, &inner)?;
            }
        }
    }
    Ok(object)
}

/// Variables are filled into the text of a JSON patch before it is read.
fn operations(text: &Node) -> Outcome<Node> {
    let parsed = yaml::parse(&File::detached(text.text()));
    match parsed.documents.first().filter(|_| parsed.problems.is_empty()) {
        Some(document) => Ok(Node::from_json(&document.data().to_json())),
        None => Err(Error::Failed("`patchesJson6902` is not valid YAML".to_owned())),
    }
}
