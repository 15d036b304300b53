//! A rule that the server accepts, and that matches no request.

use super::is_foreign;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::yaml::Node;
use crate::base::{typo, wording};
use crate::kube::kinds::{self, Kind};
use crate::lang::shell::UNKNOWN;
use crate::model::rbac::{Fit, PolicyRule, Request, is_open, roles};
use crate::model::{Index, Object};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "rbac/ineffective-rule",
    page: include_str!("../../../rules/rbac/ineffective-rule.md"),
    check: Check::Local(check),
};

const VERBS: [&str; 8] = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];
/// Verbs that are asked for although no plain request has them.
const SPECIAL_VERBS: [&str; 8] = ["approve", "attest", "bind", "escalate", "impersonate", "proxy", "sign", "use"];
/// Words of kubectl's and of everyday speech that get taken for verbs, each with what is meant.
const NOT_VERBS: [(&str, &str); 9] = [
    ("apply", "patch"),
    ("describe", "get"),
    ("edit", "patch"),
    ("exec", "create"),
    ("logs", "get"),
    ("read", "get"),
    ("remove", "delete"),
    ("replace", "update"),
    ("write", "update"),
];
/// Resources that requests name although the server lists no such kind.
const VIRTUAL: [&str; 5] = ["groups", "signers", "uids", "userextras", "users"];

/// One item of a rule that matches nothing.
struct Typo<'a> {
    item: &'a Node,
    /// The code of the finding's key.
    code: &'static str,
    /// Reads on from the role's name.
    problem: String,
    help: String,
    meant: Meant,
}

/// The request that an item was meant to allow.
enum Meant {
    Verb(Request),
    /// The request has any verb: if another rule has the resource right, that rule says which verbs are wanted.
    Resource(Request),
}

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let project = analysis.project;
    let index = &target.index;
    for role in roles::own(index) {
        for rule in role.node["rules"].items().iter().filter(|rule| rule["nonResourceURLs"].items().is_empty()) {
            let verbs = items(rule, "verbs").filter_map(|verb| misspelt_verb(rule, verb));
            let resources = items(rule, "resources").filter_map(|resource| wrong_resource(index, rule, resource));
            let names = items(rule, "resourceNames").filter_map(|name| wildcard_name(rule, name));
            for typo in verbs.chain(resources).chain(names) {
                let is_harmless = is_granted_anyway(role, rule, &typo.meant) || is_foreign(project, typo.item.span);
                let severity = if is_harmless { Severity::Note } else { Severity::Warning };
                let finding = Finding::new(severity, typo.item.span, format!("{} {}", role.title(), typo.problem));
                output.add(
                    finding
                        .about(role.subject())
                        .key(typo.code, &[typo.item.text()])
                        .grouped_by(format!("{} {}", role.title(), typo.problem))
                        .caption("grants nothing")
                        .help(typo.help),
                );
            }
        }
    }
}

fn items<'a>(rule: &'a Node, field: &str) -> impl Iterator<Item = &'a Node> + Clone + use<'a> {
    rule[field].items().iter().filter(|item| !is_open(item.text()) && item.as_str().is_some())
}

/// Whether the role allows what was meant through another item or rule.
fn is_granted_anyway(role: &Object, rule: &Node, meant: &Meant) -> bool {
    let request = match meant {
        Meant::Resource(_) if rule["verbs"].items().is_empty() => return true,
        Meant::Verb(request) | Meant::Resource(request) => request,
    };
    role.node["rules"].items().iter().any(|other| request.fit(other) == Fit::ALL)
}

/// What the rule is for, as far as its first items say.
fn first_request(rule: &Node, verb: &str) -> Request {
    Request {
        verb: verb.into(),
        group: PolicyRule(rule).api_groups().next().unwrap_or_default().into(),
        resource: PolicyRule(rule).resources().next().unwrap_or_default().into(),
        name: Some(UNKNOWN.into()),
        namespace: None,
    }
}

fn misspelt_verb<'a>(rule: &Node, item: &'a Node) -> Option<Typo<'a>> {
    let verb = item.text();
    if verb == "*" || VERBS.contains(&verb) || SPECIAL_VERBS.contains(&verb) {
        return None;
    }
    let lower = verb.to_lowercase();
    // Other APIs may have verbs of their own, which their servers ask about.
    let is_built_in = items(rule, "apiGroups").all(|group| is_closed(group.text()));
    let (meant, help) = match meant_verb(&lower, is_built_in) {
        Some(meant) => (meant, format!("did you mean `{meant}`?")),
        None if verb.contains([',', ' ']) => {
            (verb.split([',', ' ']).next()?, "make each verb an item of its own".to_owned())
        }
        None if lower == "all" => ("*", "did you mean `*`?".to_owned()),
        None => return None,
    };
    Some(Typo {
        item,
        code: "verb",
        problem: format!("has the verb `{verb}`, which no request has"),
        help,
        meant: Meant::Verb(first_request(rule, meant)),
    })
}

/// `written` is in lower case. `is_built_in` says that the rule is only for groups without verbs of their own.
fn meant_verb(written: &str, is_built_in: bool) -> Option<&'static str> {
    for known in VERBS.into_iter().chain(SPECIAL_VERBS) {
        let allowed_edits = if known.len() > 6 { 2 } else { 1 };
        let is_near = strsim::osa_distance(known, written) <= allowed_edits;
        // A short verb with another letter may be a verb of its own, as `set` is beside `get`.
        let has_same_letters = written.chars().all(|letter| known.contains(letter));
        if known == written || (is_near && (is_built_in || known.len() > 4 || has_same_letters)) {
            return Some(known);
        }
    }
    NOT_VERBS.iter().find(|(word, _)| *word == written && is_built_in).map(|(_, meant)| *meant)
}

/// Whether all that the group holds is known. `deployments.apps` is how kubectl prints a resource, and no group.
fn is_closed(group: &str) -> bool {
    let as_resource = group.split_once('.');
    let is_built_in = |kind: &Kind| kind.group == group || as_resource == Some((kind.plural, kind.group));
    // The group of a CRD has a dot, which `extensions`, `core` and `v1` lack.
    let is_no_crd = (!group.contains('.') && group != "*") || group.contains('/');
    is_no_crd || kinds::all().iter().any(|kind| is_built_in(kind) || typo::is_garbled(group, kind.group))
}

/// A resource that is built in, or that a CRD of the target defines.
#[derive(Clone, Copy)]
struct Resource<'a> {
    group: &'a str,
    plural: &'a str,
    kind: &'a str,
    /// With commas between them. Only those of built-in resources are known.
    short_names: Option<&'a str>,
}

impl Resource<'_> {
    /// Whether `written` is the resource's kind, a short name, or its plural in another case.
    fn is_called(&self, written: &str) -> bool {
        let mut short_names = self.short_names.into_iter().flat_map(|names| names.split(','));
        self.kind.eq_ignore_ascii_case(written)
            || self.plural.eq_ignore_ascii_case(written)
            || (!written.is_empty() && short_names.any(|short| short == written))
    }

    fn is_misspelt_as(&self, written: &str) -> bool {
        self.plural.len() > 5 && self.plural != written && typo::is_typo(self.plural, written)
    }
}

fn known_resources(index: &Index) -> impl Iterator<Item = Resource<'_>> + Clone {
    let built_in = kinds::all().iter().map(|kind| Resource {
        group: kind.group,
        plural: kind.plural,
        kind: kind.kind,
        short_names: Some(kind.short_names),
    });
    let crds = index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition").map(Object::spec);
    built_in.chain(crds.map(|spec| Resource {
        group: spec["group"].text(),
        plural: spec["names"]["plural"].text(),
        kind: spec["names"]["kind"].text(),
        short_names: None,
    }))
}

fn wrong_resource<'a>(index: &Index, rule: &Node, item: &'a Node) -> Option<Typo<'a>> {
    let text = item.text();
    let (name, subresource) = text.split_at(text.find('/').unwrap_or(text.len()));
    let groups: Vec<&str> = PolicyRule(rule).api_groups().collect();
    if name == "*" || VIRTUAL.contains(&name) || groups.is_empty() || groups.iter().any(|group| is_open(group)) {
        return None;
    }
    if let Some(kind) = kinds::all().iter().find(|kind| kind.plural == name && includes(&groups, kind.group)) {
        let meant = format!("{name}/{}", misspelt_subresource(kind, subresource.strip_prefix('/')?)?);
        return Some(Typo {
            item,
            code: "subresource",
            problem: format!("has the resource `{text}`, which no request has"),
            help: format!("name each subresource exactly, such as `{meant}`"),
            meant: Meant::Resource(request_for(rule, kind.group, &meant)),
        });
    }
    let mut in_groups = known_resources(index).filter(|known| includes(&groups, known.group));
    if in_groups.clone().any(|known| known.plural == name) {
        return None;
    }
    let are_closed = groups.iter().all(|group| is_closed(group));
    if let Some(known) = in_groups.find(|known| known.is_called(name) || (are_closed && known.is_misspelt_as(name))) {
        let meant = format!("{}{subresource}", known.plural);
        return Some(Typo {
            item,
            code: "not-plural",
            problem: format!("has the resource `{text}`, but requests name only the lower-case plural"),
            help: format!("did you mean `{meant}`?"),
            meant: Meant::Resource(request_for(rule, known.group, &meant)),
        });
    }
    if !are_closed {
        return None;
    }
    let exact = known_resources(index).find(|known| known.plural == name);
    let Resource { group, plural, .. } = exact.or_else(|| known_resources(index).find(|it| it.is_misspelt_as(name)))?;
    let meant = if plural == name { "it".to_owned() } else { format!("`{plural}`") };
    let listed = wording::list(groups.iter().map(|group| format!("\"{group}\"")));
    Some(Typo {
        item,
        code: "wrong-group",
        problem: format!("has `{text}` under the API group {listed}, but {meant} is in \"{group}\""),
        help: format!("give it a rule with `apiGroups: [\"{group}\"]`"),
        meant: Meant::Resource(request_for(rule, group, text)),
    })
}

fn includes(groups: &[&str], group: &str) -> bool {
    groups.contains(&group) || groups.contains(&"*")
}

/// A request with any verb.
fn request_for(rule: &Node, group: &str, resource: &str) -> Request {
    Request { group: group.into(), resource: resource.into(), ..first_request(rule, UNKNOWN) }
}

/// The subresource that was meant. Others than the server lists are asked about too, such as `finalizers`.
fn misspelt_subresource(kind: &Kind, written: &str) -> Option<&'static str> {
    let mut known = kind.subresources.split(',').filter(|known| !known.is_empty());
    if known.clone().any(|known| known == written) || written == "finalizers" {
        return None;
    }
    known
        .find(|known| written == "*" || strsim::osa_distance(known, &written.to_lowercase()) <= 1)
        .filter(|_| written != "stats")
}

fn wildcard_name<'a>(rule: &Node, item: &'a Node) -> Option<Typo<'a>> {
    // The server itself asks about `example.com/*` for a signer, and other APIs may do the like.
    let asks_so = items(rule, "resources").any(|resource| resource.text() == "signers") && item.text().ends_with("/*");
    (item.text().contains('*') && !asks_so).then(|| Typo {
        item,
        code: "wildcard-name",
        problem: format!("has the resource name `{}`, but names are matched exactly", item.text()),
        help: "list the names, or leave `resourceNames` out to allow all".to_owned(),
        meant: Meant::Resource(Request { name: None, ..first_request(rule, UNKNOWN) }),
    })
}
