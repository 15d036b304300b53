//! What is searched for in every node of a target's objects. A walk costs far more than its tests, so they share one.

use std::sync::Arc;

use super::Index;
use crate::base::text;
use crate::base::yaml::{Node, Value};
use crate::kube::kinds;

#[derive(Default)]
pub struct Survey {
    /// The strings with `.svc` in them, each with the position of its object, in that order.
    service_strings: Vec<(usize, Node)>,
    /// The positions of the custom objects that have a node of which [`looks_like_a_binding`] holds.
    pub binding_describers: Vec<usize>,
}

impl Index {
    pub fn survey(&self) -> Arc<Survey> {
        self.derived(|| Survey::of(self))
    }
}

impl Survey {
    fn of(index: &Index) -> Survey {
        let mut survey = Survey::default();
        // A definition is large, and only describes what other objects may hold.
        let objects = index.objects().iter().enumerate().filter(|(_, it)| it.kind != "CustomResourceDefinition");
        for (position, object) in objects {
            let is_custom = kinds::find(&object.group, &object.kind).is_none();
            let mut has_binding = false;
            object.node.walk(&mut |node| match &node.value {
                Value::Scalar(scalar) if text::contains_short(&scalar.text, b".svc") => {
                    survey.service_strings.push((position, node.clone()));
                }
                Value::Map(_) => has_binding |= is_custom && looks_like_a_binding(node),
                Value::Scalar(_) | Value::List(_) => {}
            });
            survey.binding_describers.extend(has_binding.then_some(position));
        }
        survey
    }

    /// The strings of one object that may hold `service.namespace.svc`.
    pub fn service_strings(&self, position: usize) -> impl Iterator<Item = &Node> {
        let rest = &self.service_strings[self.service_strings.partition_point(|(own, _)| *own < position)..];
        rest.iter().take_while(move |(own, _)| *own == position).map(|(_, string)| string)
    }
}

/// Kyverno, Crossplane, Capsule, rbac-manager and the like create bindings from such parts of their own objects.
pub fn looks_like_a_binding(node: &Node) -> bool {
    node.keys().any(|key| matches!(key, "roleRef" | "owners" | "roleBindings" | "clusterRoleBindings"))
}
