//! Whether a policy, a binding or a webhook is about a request.

use super::request::{Operation, Request};
use super::{Cluster, GROUP};
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::kube::selector::Selector;
use crate::model::Object;

/// Why it cannot be told.
pub type PossibleCreator = &'static str;

/// `resources` is a policy's `matchConstraints`, or a binding's `matchResources`.
pub fn matches(resources: &Node, request: &Request, operation: Operation) -> Result<bool, PossibleCreator> {
    let rules = resources["resourceRules"].items();
    let excluded = resources["excludeResourceRules"].items();
    let any = |rules: &[Node]| {
        let mut fitting = rules.iter().filter(|rule| fits(rule, request, operation)).peekable();
        let is_about_the_resource = fitting.peek().is_some();
        let is_exact = fitting.any(|rule| lists(&rule["apiVersions"], request.version));
        (is_exact, is_exact || (is_about_the_resource && resources["matchPolicy"].text() != "Exact"))
    };
    let ((is_exact, is_equivalent), (is_excluded, may_be_excluded)) = (any(rules), any(excluded));
    if is_excluded || (!rules.is_empty() && !is_equivalent) {
        return Ok(false);
    }
    let is_converted = may_be_excluded || (!rules.is_empty() && !is_exact);
    let by_version = if is_converted { Err("it names another version of an API than objects use") } else { Ok(true) };
    let answers = [by_object(resources, request), by_namespace(resources, request), by_version];
    if answers.contains(&Ok(false)) { Ok(false) } else { answers.into_iter().find(Result::is_err).unwrap_or(Ok(true)) }
}

/// A webhook or policy of the target that may change the object before it is judged.
pub fn mutator<'a>(cluster: &Cluster<'a>, request: &Request) -> Option<&'a Object> {
    let may_match = |selectors: &Node, rules: &Node| {
        rules.items().iter().any(|rule| fits(rule, request, Operation::Create))
            && ![by_object(selectors, request), by_namespace(selectors, request)].contains(&Ok(false))
    };
    let mut webhooks = cluster.index.of_kind(GROUP, "MutatingWebhookConfiguration");
    let mut policies = cluster.index.of_kind(GROUP, "MutatingAdmissionPolicy");
    // Kyverno and Gatekeeper register their webhooks at run time.
    let engines = ["ClusterPolicy", "Policy", "MutatingPolicy", "Assign", "AssignMetadata", "AssignImage", "ModifySet"];
    let is_mutation = |it: &&Object| match it.group.as_str() {
        "kyverno.io" => !it.node.all("spec.rules.*.mutate").is_empty(),
        group => group == "policies.kyverno.io" || group == "mutations.gatekeeper.sh",
    };
    webhooks
        .find(|it| it.node["webhooks"].items().iter().any(|webhook| may_match(webhook, &webhook["rules"])))
        .or_else(|| {
            policies
                .find(|it| may_match(&it.spec()["matchConstraints"], &it.spec()["matchConstraints"]["resourceRules"]))
        })
        .or_else(|| engines.iter().flat_map(|kind| cluster.index.of_any_group(kind)).find(is_mutation))
}

fn lists(list: &Node, wanted: &str) -> bool {
    list.items().iter().any(|item| item.text() == "*" || item.text() == wanted)
}

/// All but the version.
fn fits(rule: &Node, request: &Request, operation: Operation) -> bool {
    let names_it = |resource: &Node| {
        let (name, subresource) = resource.text().split_once('/').unwrap_or((resource.text(), "*"));
        subresource == "*" && (name == "*" || request.plurals.iter().any(|plural| plural == name))
    };
    let names = rule["resourceNames"].items();
    lists(&rule["operations"], operation.name())
        && lists(&rule["apiGroups"], request.group)
        && rule["resources"].items().iter().any(names_it)
        && rule["scope"].text() != if request.is_namespaced { "Cluster" } else { "Namespaced" }
        && (names.is_empty() || names.iter().any(|name| name.text() == request.name()))
}

fn by_object(resources: &Node, request: &Request) -> Result<bool, PossibleCreator> {
    let Some(selector) = resources.get("objectSelector") else { return Ok(true) };
    let answer = Selector::from_node(selector).decide(&request.object()["metadata"]["labels"], |_| true);
    answer.ok_or("its objectSelector depends on a placeholder")
}

fn by_namespace(resources: &Node, request: &Request) -> Result<bool, PossibleCreator> {
    let (Some(selector), Some(namespace)) = (resources.get("namespaceSelector"), request.namespace()) else {
        return Ok(true);
    };
    let is_known = |key: &str| namespace.is_known || key == "kubernetes.io/metadata.name";
    let answer = Selector::from_node(selector).decide(&namespace.node["metadata"]["labels"], is_known);
    answer.ok_or(if is_placeholder(namespace.node["metadata"]["name"].text()) {
        "its namespaceSelector needs a namespace that is not known"
    } else {
        "its namespaceSelector needs the labels of a namespace that is not in the target"
    })
}
