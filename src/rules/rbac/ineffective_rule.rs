//! A rule that the server accepts, and that matches no request.

use super::is_foreign;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::kinds::{self, Kind};
use crate::lang::shell::UNKNOWN;
use crate::model::rbac::{Fit, GROUP, Request, is_open};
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
/// Groups that hold nothing now, or never did.
const EMPTY_GROUPS: [&str; 4] = ["extensions", "core", "v1", "app"];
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
    /// The request that was meant, but for its verb if that is empty.
    meant: Request,
}

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let project = analysis.project;
    let index = &target.index;
    for role in index.of_kind(GROUP, "Role").chain(index.of_kind(GROUP, "ClusterRole")) {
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
fn is_granted_anyway(role: &Object, rule: &Node, meant: &Request) -> bool {
    let allows = |verb: &str| {
        let request = Request { verb: verb.into(), ..meant.clone() };
        role.node["rules"].items().iter().any(|other| request.fit(other) == Fit::ALL)
    };
    match meant.verb.as_str() {
        // If another rule has the resource right, that one says which verbs are wanted.
        "" => allows(UNKNOWN) || rule["verbs"].items().is_empty(),
        verb => allows(verb),
    }
}

/// What the rule is for, as far as its first items say.
fn first_request(rule: &Node, verb: &str) -> Request {
    let first = |field: &str| rule[field].items().first().map_or("", Node::text).into();
    Request {
        verb: verb.into(),
        group: first("apiGroups"),
        resource: first("resources"),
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
    let is_near = |known: &&str| strsim::osa_distance(known, &lower) <= if known.len() > 6 { 2 } else { 1 };
    // Other APIs may have verbs of their own, which their servers ask about.
    let is_built_in = items(rule, "apiGroups").all(|group| is_closed(group.text()));
    let everyday = || NOT_VERBS.iter().find(|(word, _)| *word == lower && is_built_in).map(|(_, meant)| *meant);
    let is_typo = |known: &&str| *known == lower || (is_near(known) && (is_built_in || known.len() > 4));
    let (meant, help) = match VERBS.into_iter().chain(SPECIAL_VERBS).find(is_typo).or_else(everyday) {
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
        meant: first_request(rule, meant),
    })
}

/// Whether all that the group holds is known.
fn is_closed(group: &str) -> bool {
    EMPTY_GROUPS.contains(&group) || group.contains('/') || kinds::all().iter().any(|kind| kind.group == group)
}

fn wrong_resource<'a>(index: &Index, rule: &Node, item: &'a Node) -> Option<Typo<'a>> {
    let text = item.text();
    let (name, subresource) = text.split_at(text.find('/').unwrap_or(text.len()));
    let groups: Vec<&str> = rule["apiGroups"].items().iter().map(Node::text).collect();
    if name == "*" || VIRTUAL.contains(&name) || groups.is_empty() || groups.iter().any(|group| is_open(group)) {
        return None;
    }
    let is_listed = |group: &str| groups.contains(&group) || groups.contains(&"*");
    let typo = |code: &'static str, problem: String, help: String, group: &str, resource: String| {
        let meant = Request { group: group.into(), resource: resource.into(), ..first_request(rule, "") };
        Some(Typo { item, code, problem, help, meant })
    };
    if let Some(kind) = kinds::all().iter().find(|kind| kind.plural == name && is_listed(kind.group)) {
        let meant = misspelt_subresource(kind, subresource.strip_prefix('/')?)?;
        let help = format!("name each subresource exactly, such as `{name}/{meant}`");
        return typo(
            "subresource",
            format!("has the resource `{text}`, which no request has"),
            help,
            kind.group,
            format!("{name}/{meant}"),
        );
    }
    let definitions = index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition").map(Object::spec);
    let custom = definitions
        .map(|spec| (spec["group"].text(), spec["names"]["plural"].text(), spec["names"]["kind"].text(), ""));
    let known = kinds::all().iter().map(|kind| (kind.group, kind.plural, kind.kind, kind.short_names)).chain(custom);
    if known.clone().any(|(group, plural, ..)| plural == name && is_listed(group)) {
        return None;
    }
    let are_closed = groups.iter().all(|group| is_closed(group));
    let is_spelt_otherwise = |(_, plural, kind, short_names): &(&str, &str, &str, &str)| {
        kind.eq_ignore_ascii_case(name)
            || plural.eq_ignore_ascii_case(name)
            || short_names.split(',').any(|short| short == name && !short.is_empty())
            || (are_closed && plural.len() > 5 && strsim::osa_distance(plural, name) == 1)
    };
    if let Some((group, plural, ..)) = known.clone().filter(|known| is_listed(known.0)).find(is_spelt_otherwise) {
        let problem = format!("has the resource `{text}`, but requests name only the lower-case plural");
        return typo(
            "not-plural",
            problem,
            format!("did you mean `{plural}{subresource}`?"),
            group,
            format!("{plural}{subresource}"),
        );
    }
    let (group, ..) = known.filter(|_| are_closed).find(|(_, plural, ..)| *plural == name)?;
    let listed = wording::list(groups.iter().map(|group| format!("\"{group}\"")));
    let problem = format!("has `{text}` under the API group {listed}, but it is in \"{group}\"");
    typo("wrong-group", problem, format!("give it a rule with `apiGroups: [\"{group}\"]`"), group, text.to_owned())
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
        meant: Request { name: None, ..first_request(rule, "") },
    })
}
