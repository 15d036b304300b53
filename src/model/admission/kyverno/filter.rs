//! A rule's `match` and `exclude`.

use crate::base::yaml::Node;
use crate::kube::selector::Selector;
use crate::lang::jmespath::{Error, Outcome, PLACEHOLDER, is_unknown, string, wildcard};
use crate::model::admission::matching;
use crate::model::admission::request::Request;

/// `||` if `decisive` is true, and otherwise `&&`. One decisive answer wins over those that are not known.
pub fn decide(decisive: bool, answers: impl IntoIterator<Item = Outcome<bool>>) -> Outcome<bool> {
    let mut result = Ok(!decisive);
    for answer in answers {
        match answer {
            Ok(answer) if answer == decisive => return Ok(decisive),
            Ok(_) => {}
            Err(Error::Unknown(reason)) => result = Err(Error::Unknown(reason)),
            Err(error) => return result.and(Err(error)),
        }
    }
    result
}

/// The filters of a `match` or an `exclude`, and whether one of them is enough.
fn filters(block: &Node) -> (&[Node], bool) {
    match (block["any"].items(), block["all"].items()) {
        ([], []) => (std::slice::from_ref(block), true),
        ([], all) => (all, false),
        (any, _) => (any, true),
    }
}

/// The `resources` of each filter.
pub fn descriptions(block: &Node) -> impl Iterator<Item = &Node> {
    filters(block).0.iter().map(|filter| &filter["resources"])
}

/// Every kind that a `match` could select, and perhaps more. None if it has a pattern, or a filter without kinds.
pub fn possible_kinds(block: &Node) -> Option<Vec<&str>> {
    let mut kinds = Vec::new();
    for description in descriptions(block) {
        let written = description["kinds"].items();
        if written.is_empty() || written.iter().any(|kind| kind.text().contains(['*', '?'])) {
            return None;
        }
        kinds.extend(written.iter().filter_map(|kind| kind.text().rsplit('/').next()));
    }
    Some(kinds)
}

pub fn lists_pods(description: &Node) -> bool {
    description["kinds"].items().iter().any(|kind| kind.text().rsplit('/').next() == Some("Pod"))
}

pub struct Candidate<'a> {
    pub request: &'a Request<'a>,
    /// It is a controller for which the rule is written anew.
    pub counts_as_pod: bool,
}

impl Candidate<'_> {
    /// `holder` has `match`, and perhaps `exclude`.
    pub fn is_selected_by(&self, holder: &Node) -> Outcome<bool> {
        let is_in = |key: &str| {
            let (filters, is_one_enough) = filters(&holder[key]);
            decide(is_one_enough, filters.iter().map(|filter| self.fits(filter)))
        };
        match is_in("match") {
            Ok(false) => Ok(false),
            matched => decide(false, [matched, is_in("exclude").map(|is_excluded| !is_excluded)]),
        }
    }

    /// An empty filter fits nothing.
    fn fits(&self, filter: &Node) -> Outcome<bool> {
        let description = &filter["resources"];
        let has_users = ["subjects", "roles", "clusterRoles"].iter().any(|key| !filter[*key].items().is_empty());
        if (description.entries().is_empty() && !has_users) || !self.is_of_kind(description) {
            return Ok(false);
        }
        let parts = description
            .entries()
            .iter()
            .filter(|entry| entry.value.children().next().is_some() || entry.value.non_empty().is_some());
        decide(
            false,
            parts.map(|entry| self.has(&entry.key, &entry.value)).chain(has_users.then(|| self.is_sent_by(filter))),
        )
    }

    fn is_of_kind(&self, description: &Node) -> bool {
        let kinds = description["kinds"].items();
        kinds.is_empty()
            || (self.counts_as_pod && lists_pods(description))
            || kinds.iter().any(|kind| kind.text() == self.request.kind || self.fits_kind(kind.text()))
    }

    /// `written` is an item of `kinds`, such as `Pod` or `apps/v1/*`.
    fn fits_kind(&self, written: &str) -> bool {
        let request = self.request;
        if !written.contains('/') {
            return wildcard(written, request.kind);
        }
        match written.split('/').collect::<Vec<_>>()[..] {
            // `Pod/exec` is a subresource, and `v1/Pod` a version.
            [version, kind] if version == "*" || !version.starts_with(char::is_uppercase) => {
                wildcard(version, request.version) && wildcard(kind, request.kind)
            }
            [kind, "*"] => wildcard(kind, request.kind),
            [group, version, kind] => {
                wildcard(group, request.group) && wildcard(version, request.version) && wildcard(kind, request.kind)
            }
            _ => false,
        }
    }

    fn has(&self, field: &str, wanted: &Node) -> Outcome<bool> {
        let request = self.request;
        let metadata = || &request.object()["metadata"];
        match field {
            "operations" => Ok(matching::lists(wanted, request.operation().name())),
            // The defaults of a whole object cost much, and its name and namespace need none.
            "name" | "names" if !request.name().is_empty() => {
                fits_any(wanted, &request.without_defaults()["metadata"]["name"])
            }
            "name" | "names" => fits_any(wanted, metadata().get("name").unwrap_or(&metadata()["generateName"])),
            "namespaces" if request.kind == "Namespace" => fits_any(wanted, &metadata()["name"]),
            "namespaces" if request.given.is_none() => {
                fits_any(wanted, &string(request.namespace_name().unwrap_or_default()))
            }
            "namespaces" => fits_any(wanted, &metadata()["namespace"]),
            "annotations" => has_all(wanted, &metadata()["annotations"]),
            "selector" => selects(wanted, &metadata()["labels"]),
            "namespaceSelector" => match request.namespace() {
                _ if request.kind == "Namespace" => Ok(false),
                Some(namespace) if !namespace.is_known => {
                    matching::namespace_fits(wanted, request).map_err(Error::Unknown)
                }
                namespace => selects(wanted, namespace.map_or(&Node::default(), |it| &it.node["metadata"]["labels"])),
            },
            _ => Ok(true),
        }
    }

    fn is_sent_by(&self, filter: &Node) -> Outcome<bool> {
        let user = &self.request.given.as_ref().ok_or(Error::Unknown("it depends on who applies an object"))?.user;
        let has_role = |key: &str| {
            filter[key].items().is_empty()
                || filter[key].items().iter().any(|role| matching::lists(&user[key], role.text()))
        };
        let is_subject = |subject: &Node| {
            let name = subject["name"].text();
            match subject["kind"].text() {
                "Group" => user["groups"].items().iter().any(|group| wildcard(name, group.text())),
                "User" => wildcard(name, user["username"].text()),
                _ => wildcard(
                    &format!("system:serviceaccount:{}:{name}", subject["namespace"].text()),
                    user["username"].text(),
                ),
            }
        };
        let subjects = filter["subjects"].items();
        Ok(has_role("roles") && has_role("clusterRoles") && (subjects.is_empty() || subjects.iter().any(is_subject)))
    }
}

/// `patterns` is one, or a list.
fn fits_any(patterns: &Node, value: &Node) -> Outcome<bool> {
    let patterns = patterns.as_list().unwrap_or(std::slice::from_ref(patterns));
    decide(
        true,
        patterns.iter().map(|pattern| match pattern.text() {
            "*" | "?*" if is_unknown(value) => Ok(true),
            _ if is_unknown(pattern) || is_unknown(value) => Err(PLACEHOLDER),
            pattern => Ok(wildcard(pattern, value.text())),
        }),
    )
}

/// Both keys and values may be patterns.
fn has_all(wanted: &Node, map: &Node) -> Outcome<bool> {
    decide(
        false,
        wanted.entries().iter().map(|wanted| {
            let entries = map.entries().iter().filter(|entry| wildcard(&wanted.key, &entry.key));
            decide(true, entries.map(|entry| fits_any(&string(wanted.value.text()), &entry.value)))
        }),
    )
}

fn selects(selector: &Node, labels: &Node) -> Outcome<bool> {
    let expressions = Node::fields([("matchExpressions", selector["matchExpressions"].clone())], selector.span);
    let by_expressions = Selector::from_node(&expressions).decide(labels, |_| true).ok_or(PLACEHOLDER);
    decide(false, [has_all(&selector["matchLabels"], labels), by_expressions])
}
