//! Makes a plain strategic merge patch of a `patchStrategicMerge` with anchors:
//! pkg/engine/mutate/patch/strategicPreprocessing.go.

use super::anchor::{self, Anchor};
use super::pattern::{self, Fit};
use crate::base::source::Span;
use crate::base::yaml::{Entry, Node, Value};
use crate::lang::jmespath::Outcome;

enum Resolved {
    Patch(Node),
    /// It held only conditions, and keys that the object has already.
    Nothing,
    /// A condition of this kind does not hold.
    Unmet(Anchor),
}

/// None if a condition does not hold, or if nothing is left to set.
pub fn resolve(overlay: &Node, object: &Node) -> Outcome<Option<Node>> {
    Ok(if let Resolved::Patch(patch) = of_node(overlay, object)? { Some(patch) } else { None })
}

fn of_node(overlay: &Node, object: &Node) -> Outcome<Resolved> {
    match &overlay.value {
        _ if !anchor::occurs_in(overlay, |_| true) => Ok(Resolved::Patch(overlay.clone())),
        Value::List(items) => of_list(items, object),
        _ => of_map(overlay, object),
    }
}

fn of_map(overlay: &Node, object: &Node) -> Outcome<Resolved> {
    let mut entries = Vec::new();
    for entry in overlay.entries() {
        let (anchor, key) = anchor::split(&entry.key);
        let adds = entry.value.keys().any(|key| anchor::split(key).0 == Some(Anchor::AddIfAbsent));
        match (anchor, object.get(key)) {
            (Some(Anchor::AddIfAbsent), Some(_)) => continue,
            (Some(anchor @ (Anchor::Condition | Anchor::Global)), None) => return Ok(Resolved::Unmet(anchor)),
            (Some(anchor @ (Anchor::Condition | Anchor::Global)), Some(value)) if !adds => {
                match pattern::compare(value, &entry.value, Span::NONE)? {
                    Fit::Fits => continue,
                    _ => return Ok(Resolved::Unmet(anchor)),
                }
            }
            _ => {}
        }
        match of_node(&entry.value, &object[key])? {
            Resolved::Patch(value) => entries.push(Entry { key: key.into(), key_span: entry.key_span, value }),
            Resolved::Nothing => {}
            unmet => return Ok(unmet),
        }
    }
    Ok(if entries.is_empty() { Resolved::Nothing } else { Resolved::Patch(Node::map(entries, overlay.span)) })
}

/// An item with anchors becomes one patch for each item of the object that it fits, under that item's name.
fn of_list(overlays: &[Node], object: &Node) -> Outcome<Resolved> {
    let mut patches = Vec::new();
    for overlay in overlays {
        if !anchor::occurs_in(overlay, |_| true) {
            patches.push(overlay.clone());
            continue;
        }
        let is_global = anchor::occurs_in(overlay, |anchor| anchor == Anchor::Global);
        let mut is_met = false;
        for item in object.items() {
            let resolved = of_node(overlay, item)?;
            is_met |= !matches!(resolved, Resolved::Unmet(Anchor::Global));
            if let (Resolved::Patch(mut patch), Some(name), false) = (resolved, item.entry("name"), is_global) {
                patch.make_map(&[], Span::NONE).insert(name.clone());
                patches.push(patch);
            }
        }
        if is_global && !is_met {
            return Ok(Resolved::Unmet(Anchor::Global));
        }
    }
    Ok(if patches.is_empty() { Resolved::Nothing } else { Resolved::Patch(Node::list(patches, Span::NONE)) })
}
