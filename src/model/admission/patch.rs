//! The patches that mutations give.

use super::workloads;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::merge_keys::Schema;
use crate::lang::jmespath::{Error, Outcome, string};
use crate::render::patch::json::{self, Operation, Verb};
use crate::render::patch::{Event, strategic};

/// Kyverno merges with kustomize's library.
pub fn merge(object: &Node, patch: &Node) -> Outcome<Node> {
    if workloads::is_pod_view(object) {
        // The kind says which lists are merged by a key, and only a Pod has its containers in this place.
        let pod = Node::fields([("apiVersion", string("v1")), ("kind", string("Pod"))], Span::NONE);
        let merged = merge(&workloads::with_type_of(&pod, object.clone()), patch)?;
        return Ok(workloads::with_type_of(object, merged));
    }
    let mut merged = object.clone();
    let mut events = Vec::new();
    strategic::apply(&mut merged, patch, Schema::builtin(), &mut events);
    match events.iter().any(Event::is_fatal) {
        true => Err(Error::Failed("its patch does not fit the object".to_owned())),
        false => Ok(merged),
    }
}

/// With `is_lenient`, as in a ClusterPolicy, `add` makes the parents that are missing, and `remove` may miss.
pub fn apply_json(object: &Node, operations: &[Node], is_lenient: bool) -> Outcome<Node> {
    let mut patched = object.clone();
    for item in operations {
        let operation = Operation::parse(item).map_err(|finding| Error::Failed(finding.message))?;
        let is_there = patched.pointer(&operation.path.text).is_some();
        match operation.verb {
            Verb::Add if is_lenient => make_parents(&mut patched, &operation.path.steps),
            Verb::Remove if is_lenient && !is_there => continue,
            _ => {}
        }
        let mut events = Vec::new();
        let leads_nowhere = Error::Failed(format!("`{}` needs {}", operation.verb.name(), operation.path.text));
        if operation.verb == Verb::Replace && !is_there {
            return Err(leads_nowhere);
        }
        json::apply(&mut patched, &[operation], &mut Vec::new(), &mut events);
        match events.iter().find(|event| event.is_fatal()) {
            // The server takes a test that does not hold for a reason to change nothing.
            Some(Event::FailedTest { .. }) if !is_lenient => return Ok(object.clone()),
            Some(_) => return Err(leads_nowhere),
            None => {}
        }
    }
    Ok(patched)
}

fn make_parents(node: &mut Node, steps: &[smol_str::SmolStr]) {
    let [step, next, ..] = steps else { return };
    let is_position = next == "-" || next.parse::<i64>().is_ok();
    let empty = if is_position { Node::list(Vec::new(), Span::NONE) } else { Node::map(Vec::new(), Span::NONE) };
    let child = if let Some(items) = node.as_list_mut() {
        let position = if step == "-1" { Some(items.len().saturating_sub(1)) } else { step.parse().ok() };
        items.extend((position == Some(items.len())).then_some(empty));
        position.and_then(|position| items.make_mut().get_mut(position))
    } else {
        if let Some(map) = node.as_map_mut().filter(|map| map.get(step).is_none_or(Node::is_null)) {
            map.set(step.clone(), empty);
        }
        node.get_mut(step)
    };
    if let Some(child) = child {
        make_parents(child, &steps[1..]);
    }
}
