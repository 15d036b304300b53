//! Kyverno's `patchesJson6902`, against the objects that a rule matches for certain.
//!
//! Kyverno lets `add` make the parents that are missing, and `remove` miss (`applyPatchesWithOptions` in
//! pkg/engine/mutate/patch/patchJSON6902.go at 1116d87). So only `replace`, `move` and `copy` can lead nowhere.

use crate::base::diagnostic::{Finding, Subject};
use crate::base::source::Files;
use crate::base::yaml::{self, Node};
use crate::kube::kinds;
use crate::kube::selector::Selector;
use crate::lang::go::glob::{Glob, Syntax};
use crate::model::admission::with_built_in_defaults;
use crate::model::{Index, Object, admission};
use crate::render::patch::Event;
use crate::render::patch::json::{self, Operation, Unresolvable, Verb};

pub enum Fault {
    BadOperation(Box<Finding>),
    Unresolvable(Subject, Box<Unresolvable>),
}

/// For each rule, the first fault.
pub fn faults(files: &Files, index: &Index) -> Vec<Fault> {
    let mut faults = Vec::new();
    for policy in ["ClusterPolicy", "Policy"].into_iter().flat_map(|kind| index.of_kind("kyverno.io", kind)) {
        let mut is_first_mutation = true;
        for rule in policy.spec()["rules"].items().iter().filter(|rule| rule.get("mutate").is_some()) {
            match operations(files, &rule["mutate"]["patchesJson6902"]) {
                Err(finding) => faults.push(Fault::BadOperation(finding)),
                // An earlier rule may have added what this one replaces.
                Ok(operations) if is_first_mutation => faults.extend(first_fault(index, policy, rule, &operations)),
                Ok(_) => {}
            }
            is_first_mutation = false;
        }
    }
    faults
}

/// None of them if the patch has a variable in place of an operation.
fn operations(files: &Files, patch: &Node) -> Result<Vec<Operation>, Box<Finding>> {
    let parsed =
        patch.non_empty().map(|_| yaml::parse_embedded(files, patch)).filter(|parsed| parsed.problems.is_empty());
    let items = parsed.and_then(|parsed| parsed.documents.first().map(yaml::Document::data)).unwrap_or_default();
    let is_literal =
        |item: &Node| item.as_map().is_some() && !item["op"].text().contains("{{") && item["path"].as_map().is_none();
    if items.items().iter().all(is_literal) {
        items.items().iter().map(Operation::parse).collect()
    } else {
        Ok(Vec::new())
    }
}

fn first_fault(index: &Index, policy: &Object, rule: &Node, operations: &[Operation]) -> Option<Fault> {
    let is_conditional =
        ["preconditions", "exclude"].iter().any(|key| !rule[*key].is_null()) || rule["mutate"].get("targets").is_some();
    if is_conditional || operations.iter().all(|it| matches!(it.verb, Verb::Add | Verb::Remove)) {
        return None;
    }
    let is_in_reach = |object: &&Object| policy.kind == "ClusterPolicy" || object.namespace == policy.namespace;
    index.objects().iter().filter(is_in_reach).filter(|it| kinds::find(&it.group, &it.kind).is_some()).find_map(
        |object| {
            let created = admission::created_from(index, object).into_iter().map(|created| created.node);
            let mut matched = std::iter::once(object.node.clone())
                .chain(created)
                .filter(|node| matches(&rule["match"], node, &object.namespace));
            matched
                .find_map(|node| unresolvable(with_built_in_defaults(&node), operations))
                .map(|failure| Fault::Unresolvable(object.subject(), failure))
        },
    )
}

fn unresolvable(mut object: Node, operations: &[Operation]) -> Option<Box<Unresolvable>> {
    for operation in operations {
        if operation.verb == Verb::Test || operation.path.text.contains("{{") {
            return None;
        }
        let mut events = Vec::new();
        // Unlike kustomize's, this `replace` needs its key to be there, as `remove` does.
        let is_replace = operation.verb == Verb::Replace;
        let probe = Operation { verb: if is_replace { Verb::Remove } else { operation.verb }, ..operation.clone() };
        json::apply(&mut object.clone(), &[probe], &mut Vec::new(), &mut events);
        let failure = events
            .into_iter()
            .find_map(|event| if let Event::Unresolvable(failure) = event { Some(failure) } else { None });
        match (failure, operation.verb) {
            (None, _) => json::apply(&mut object, std::slice::from_ref(operation), &mut Vec::new(), &mut Vec::new()),
            (Some(_), Verb::Remove) => {}
            (Some(_), Verb::Add) => return None,
            (Some(failure), _) => return Some(Box::new(Unresolvable { operation: operation.clone(), ..*failure })),
        }
    }
    None
}

fn matches(block: &Node, node: &Node, namespace: &str) -> bool {
    let fits = |filter: &Node| filter.keys().eq(["resources"]) && selects(&filter["resources"], node, namespace);
    let all = block["all"].items();
    fits(block) || block["any"].items().iter().any(fits) || (!all.is_empty() && all.iter().all(fits))
}

/// False if the filter asks anything that the manifest does not answer.
fn selects(filter: &Node, node: &Node, namespace: &str) -> bool {
    let any_fits = |patterns: &Node, text: &str| {
        let mut patterns = patterns.as_list().unwrap_or(std::slice::from_ref(patterns)).iter();
        patterns.any(|pattern| Glob::parse(pattern.text(), Syntax::Shell).is_some_and(|glob| glob.matches(text)))
    };
    filter.get("kinds").is_some()
        && filter.entries().iter().all(|entry| match entry.key.as_str() {
            "kinds" => {
                entry.value.items().iter().any(|kind| kind.text().rsplit('/').next() == Some(node["kind"].text()))
            }
            "name" | "names" => any_fits(&entry.value, node["metadata"]["name"].text()),
            "namespaces" => any_fits(&entry.value, namespace),
            "operations" => entry.value.items().iter().any(|operation| operation.text() == "CREATE"),
            "selector" => Selector::from_node(&entry.value).matches(&node["metadata"]["labels"]),
            _ => false,
        })
}
