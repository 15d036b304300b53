//! Whether a policy, a binding or a webhook is about a request.

use super::request::{Operation, Request};
use super::{Cluster, GROUP};
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::kube::selector::Selector;
use crate::model::{Object, third_party};

/// Why the repository does not decide a question. It is listed with the unchecked policy.
pub type UnknownReason = &'static str;

/// How well a list of resource rules fits a request.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RuleMatch {
    No,
    /// A rule names the resource in another API version, to which the server would convert it.
    Equivalent,
    Exact,
}

/// `resources` is a policy's `matchConstraints`, or a binding's `matchResources`.
pub fn matches(resources: &Node, request: &Request, operation: Operation) -> Result<bool, UnknownReason> {
    let included = match resources["resourceRules"].items() {
        [] => RuleMatch::Exact,
        rules => match_rules(rules, resources, request, operation),
    };
    let excluded = match_rules(resources["excludeResourceRules"].items(), resources, request, operation);
    let by_version = match (included, excluded) {
        (RuleMatch::No, _) | (_, RuleMatch::Exact) => return Ok(false),
        (RuleMatch::Exact, RuleMatch::No) => Ok(true),
        _ => Err("it names another version of an API than objects use"),
    };
    let answers = [by_object(resources, request), by_namespace(resources, request), by_version];
    if answers.contains(&Ok(false)) { Ok(false) } else { answers.into_iter().find(Result::is_err).unwrap_or(Ok(true)) }
}

fn match_rules(rules: &[Node], resources: &Node, request: &Request, operation: Operation) -> RuleMatch {
    let mut best = RuleMatch::No;
    for rule in rules.iter().filter(|rule| fits_but_for_version(rule, request, operation)) {
        if lists(&rule["apiVersions"], request.version) {
            return RuleMatch::Exact;
        }
        if resources["matchPolicy"].text() != "Exact" {
            best = RuleMatch::Equivalent;
        }
    }
    best
}

/// A webhook or policy of the target that is not run here, and may change the object before it is validated.
pub fn mutator<'a>(cluster: &Cluster<'a>, request: &Request) -> Option<&'a Object> {
    let index = cluster.index;
    let webhooks = index.of_kind(GROUP, "MutatingWebhookConfiguration").filter(|configuration| {
        configuration.node["webhooks"].items().iter().any(|webhook| may_match(webhook, &webhook["rules"], request))
    });
    let of_other_engines = third_party::mutating_policy_kinds()
        .flat_map(|kind| index.of_any_group(kind))
        .filter(|policy| third_party::is_mutating_policy(policy));
    webhooks.chain(of_other_engines).next()
}

/// `selectors` is the map that holds `objectSelector` and `namespaceSelector`.
fn may_match(selectors: &Node, rules: &Node, request: &Request) -> bool {
    rules.items().iter().any(|rule| fits_but_for_version(rule, request, Operation::Create))
        && by_object(selectors, request) != Ok(false)
        && by_namespace(selectors, request) != Ok(false)
}

pub fn lists(list: &Node, wanted: &str) -> bool {
    list.items().iter().any(|item| item.text() == "*" || item.text() == wanted)
}

fn fits_but_for_version(rule: &Node, request: &Request, operation: Operation) -> bool {
    let names = rule["resourceNames"].items();
    let other_scope = if request.is_namespaced { "Cluster" } else { "Namespaced" };
    lists(&rule["operations"], operation.name())
        && lists(&rule["apiGroups"], request.group)
        && rule["resources"].items().iter().any(|resource| names_resource(resource.text(), request))
        && rule["scope"].text() != other_scope
        && (names.is_empty() || names.iter().any(|name| name.text() == request.name()))
}

fn names_resource(pattern: &str, request: &Request) -> bool {
    let (name, subresource) = pattern.split_once('/').unwrap_or((pattern, "*"));
    subresource == "*" && (name == "*" || request.plurals.iter().any(|plural| plural == name))
}

/// Whether the labels of a request's namespace fit a selector.
pub fn namespace_fits(selector: &Node, request: &Request) -> Result<bool, UnknownReason> {
    by_namespace(&Node::fields([("namespaceSelector", selector.clone())], selector.span), request)
}

fn by_object(resources: &Node, request: &Request) -> Result<bool, UnknownReason> {
    let Some(selector) = resources.get("objectSelector") else { return Ok(true) };
    let answer = Selector::from_node(selector).decide(&request.object()["metadata"]["labels"], |_| true);
    answer.ok_or("its objectSelector depends on a placeholder")
}

fn by_namespace(resources: &Node, request: &Request) -> Result<bool, UnknownReason> {
    let (Some(selector), Some(namespace)) = (resources.get("namespaceSelector"), request.namespace()) else {
        return Ok(true);
    };
    let answer = Selector::from_node(selector).decide(&namespace.node["metadata"]["labels"], |key| {
        namespace.is_known || key == "kubernetes.io/metadata.name"
    });
    answer.ok_or(if is_placeholder(namespace.node["metadata"]["name"].text()) {
        "its namespaceSelector needs a namespace that is not known"
    } else {
        "its namespaceSelector needs the labels of a namespace that is not in the target"
    })
}
