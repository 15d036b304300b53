//! A constraint's `match`, as https://open-policy-agent.github.io/gatekeeper/website/docs/howto describes it.

use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::kube::selector::Selector;
use crate::lang::jmespath::wildcard;
use crate::model::admission::matching::{self, UnknownReason};
use crate::model::admission::request::Request;

const PLACEHOLDER: UnknownReason = "what it matches depends on a placeholder";

/// Of a Namespace, its own name. None for any other object that lies in none.
fn namespace_of<'a>(request: &'a Request) -> Option<&'a str> {
    if (request.group, request.kind) == ("", "Namespace") {
        return Some(request.name());
    }
    // gator gives none to an object that names none.
    request.namespace_name().filter(|_| request.given.is_none() || !request.source.namespace.is_empty())
}

pub fn matches(wanted: &Node, request: &Request) -> Result<bool, UnknownReason> {
    let is_listed = |list: &Node, text: &str| list.items().is_empty() || matching::lists(list, text);
    let kinds = wanted["kinds"].items();
    let is_of_kind = |it: &Node| is_listed(&it["apiGroups"], request.group) && is_listed(&it["kinds"], request.kind);
    let other_scope = if request.is_namespaced { "Cluster" } else { "Namespaced" };
    if !(kinds.is_empty() || kinds.iter().any(is_of_kind))
        || wanted["scope"].text() == other_scope
        || wanted["source"].text() == "Generated"
    {
        return Ok(false);
    }
    // None if there are no patterns, or no namespace.
    let is_in = |key: &str| {
        let name = namespace_of(request).filter(|_| !wanted[key].items().is_empty())?;
        let is_named = wanted[key].items().iter().any(|pattern| wildcard(pattern.text(), name));
        Some(if is_placeholder(name) { Err(PLACEHOLDER) } else { Ok(is_named) })
    };
    let labels = || &request.object()["metadata"]["labels"];
    let answers = [
        is_in("namespaces"),
        is_in("excludedNamespaces").map(|answer| answer.map(|is_excluded| !is_excluded)),
        wanted["name"].non_empty().map(|pattern| Ok(wildcard(pattern, request.name()))),
        wanted.get("labelSelector").map(|it| Selector::from_node(it).decide(labels(), |_| true).ok_or(PLACEHOLDER)),
        wanted.get("namespaceSelector").map(|selector| matching::namespace_fits(selector, request)),
    ];
    if answers.contains(&Some(Ok(false))) {
        Ok(false)
    } else {
        answers.into_iter().flatten().find(Result::is_err).unwrap_or(Ok(true))
    }
}

/// Whether the webhook is never asked about the request's namespace.
pub fn is_exempt(request: &Request, patterns: &[&Node]) -> bool {
    let Some(name) = namespace_of(request) else { return false };
    name == "gatekeeper-system"
        || patterns.iter().any(|pattern| wildcard(pattern.text(), name))
        || request
            .namespace()
            .is_some_and(|it| it.node["metadata"]["labels"].get("admission.gatekeeper.sh/ignore").is_some())
}
