//! The two halves of a question to the authorizer: who asks, and for what.

use std::fmt;

use smol_str::SmolStr;

use super::{PolicyRule, SubjectRef};
use crate::base::diagnostic;
use crate::base::yaml::Node;
use crate::kube::{is_literal_name, is_placeholder};
use crate::lang::shell::UNKNOWN;

const ACCOUNT_PREFIX: &str = "system:serviceaccount:";
/// Far more than any real rule has, and few enough to check.
const MAX_REQUESTS_PER_RULE: usize = 10_000;

/// A user as the API server sees one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subject {
    /// Empty for any member of the first group.
    user: SmolStr,
    groups: Vec<SmolStr>,
}

impl Subject {
    /// `namespace` is empty if whoever applies the account chooses it.
    pub fn account(namespace: &str, name: &str) -> Subject {
        Subject::user(&format!("{ACCOUNT_PREFIX}{}:{name}", or_unknown(namespace)), &[])
    }

    /// Whom `--as` and `--as-group` stand for.
    pub fn user(user: &str, groups: &[&str]) -> Subject {
        let mut subject = Subject { user: user.into(), groups: groups.iter().map(SmolStr::new).collect() };
        // Naming any group replaces those that an account has by itself.
        if let Some((namespace, _)) = subject.as_account().filter(|_| groups.is_empty()) {
            subject.groups =
                vec![format!("system:serviceaccounts:{namespace}").into(), "system:serviceaccounts".into()];
        }
        if user == "system:anonymous" {
            subject.groups.push("system:unauthenticated".into());
        } else if !groups.contains(&"system:unauthenticated") {
            subject.groups.push("system:authenticated".into());
        }
        subject
    }

    /// Reads a user's name, `ServiceAccount/namespace/name`, `User/name` or `Group/name`.
    pub fn parse(text: &str) -> Subject {
        match text.split_once('/') {
            Some(("Group", group)) => Subject::user("", &[group]),
            Some(("User", user)) => Subject::user(user, &[]),
            Some(("ServiceAccount", account)) => {
                let (namespace, name) = account.split_once('/').unwrap_or(("", account));
                Subject::account(namespace, name)
            }
            _ => Subject::user(text, &[]),
        }
    }

    /// The namespace and name of a ServiceAccount.
    pub fn as_account(&self) -> Option<(&str, &str)> {
        self.user.strip_prefix(ACCOUNT_PREFIX)?.split_once(':')
    }

    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().map(SmolStr::as_str)
    }

    pub fn could_be(&self, other: &Subject) -> bool {
        could_be(&self.user, &other.user) && self.name() == other.name()
    }

    /// The name that a binding would give.
    pub fn name(&self) -> &str {
        match self.as_account() {
            Some((_, name)) => name,
            None if self.user.is_empty() => self.groups.first().map_or("", SmolStr::as_str),
            None => &self.user,
        }
    }

    /// As the subject of a finding, such as "ServiceAccount shop/web" or "user jane".
    pub fn for_finding(&self) -> diagnostic::Subject {
        match self.as_account() {
            Some((UNKNOWN, name)) => diagnostic::Subject::new("ServiceAccount", "", name),
            Some((namespace, name)) => diagnostic::Subject::new("ServiceAccount", namespace, name),
            None if self.user.is_empty() => diagnostic::Subject::new("group", "", self.name()),
            None => diagnostic::Subject::new("user", "", self.name()),
        }
    }

    /// Whether an item of a binding's `subjects` could stand for this subject.
    pub fn is_named_by(&self, SubjectRef { kind, name, namespace, .. }: SubjectRef) -> bool {
        match kind {
            "User" => !self.user.is_empty() && could_be(name, &self.user),
            "Group" => self.groups.iter().any(|group| could_be(name, group)),
            "ServiceAccount" => self.as_account().is_some_and(|(own_namespace, own_name)| {
                could_be(name, own_name) && could_be(or_unknown(namespace), own_namespace)
            }),
            _ => false,
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.for_finding().fmt(f)
    }
}

/// One request to the API server. Any part may hold [`UNKNOWN`], and is then allowed if some value is.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    /// None for the whole cluster.
    pub namespace: Option<SmolStr>,
    pub group: SmolStr,
    /// Such as `pods` or `pods/log`, or a path such as `/metrics`.
    pub resource: SmolStr,
    pub name: Option<SmolStr>,
    pub verb: SmolStr,
}

/// The parts of a rule, each of which must fit a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fit {
    pub verb: bool,
    pub group: bool,
    pub resource: bool,
    pub name: bool,
}

impl Fit {
    pub const ALL: Fit = Fit { verb: true, group: true, resource: true, name: true };
}

impl Request {
    pub fn is_url(&self) -> bool {
        self.resource.starts_with('/')
    }

    /// Which parts of a rule allow the request. Follows pkg/apis/rbac/v1/evaluation_helpers.go
    /// in kubernetes/kubernetes at 03bf11a.
    pub fn fit(&self, rule: &Node) -> Fit {
        let rule = PolicyRule(rule);
        let verb = allows(rule.verbs(), &self.verb);
        if self.is_url() {
            let mut prefixes = rule.non_resource_urls().filter(|url| url.ends_with('*'));
            let resource = allows(rule.non_resource_urls(), &self.resource)
                || prefixes.any(|url| self.resource.starts_with(url.trim_end_matches('*')));
            return Fit { verb, resource, ..Fit::ALL };
        }
        let has_wildcard_parent = self
            .resource
            .split_once('/')
            .is_some_and(|(_, subresource)| rule.resources().any(|item| item.strip_prefix("*/") == Some(subresource)));
        Fit {
            verb,
            group: allows(rule.api_groups(), &self.group),
            resource: has_wildcard_parent || allows(rule.resources(), &self.resource),
            name: rule.resource_names().next().is_none() || rule.resource_names().any(|item| self.could_name(item)),
        }
    }

    /// Whether all of [`Request::fit`] holds. Most rules fail at their first field.
    pub fn is_allowed_by(&self, rule: &Node) -> bool {
        (self.is_url() || allows(PolicyRule(rule).api_groups(), &self.group)) && self.fit(rule) == Fit::ALL
    }

    fn could_name(&self, resource_name: &str) -> bool {
        self.name.as_ref().map_or(resource_name.is_empty(), |name| could_be(resource_name, name))
    }

    /// The requests that together make up `rule`. Whoever may make them all holds the rule.
    pub fn all_in(rule: &Node, namespace: Option<&str>) -> Vec<Request> {
        let rule = PolicyRule(rule);
        let mut names: Vec<Option<&str>> = rule.resource_names().map(Some).collect();
        if names.is_empty() {
            names.push(None);
        }
        let names = &names;
        let resources = rule.api_groups().flat_map(|group| rule.resources().map(move |resource| (group, resource)));
        let for_resources = resources.flat_map(|(group, resource)| {
            names.iter().map(move |name| Request {
                namespace: namespace.map(SmolStr::new),
                group: group.into(),
                resource: resource.into(),
                name: name.map(SmolStr::new),
                verb: SmolStr::default(),
            })
        });
        let for_urls = rule
            .non_resource_urls()
            .map(|url| Request { resource: if url == "*" { "/*" } else { url }.into(), ..Request::default() });
        let without_verbs = for_resources.chain(for_urls).take(MAX_REQUESTS_PER_RULE);
        without_verbs
            .flat_map(|request| rule.verbs().map(move |verb| Request { verb: verb.into(), ..request.clone() }))
            .take(MAX_REQUESTS_PER_RULE)
            .collect()
    }

    /// "deployments/scale (apps)".
    pub fn what(&self) -> String {
        match self.group.as_str() {
            "" | UNKNOWN => self.resource.to_string(),
            group => format!("{} ({group})", self.resource),
        }
    }

    /// " in namespace shop", or as much of that as is known.
    pub fn place(&self) -> String {
        match self.namespace.as_deref() {
            _ if self.is_url() => String::new(),
            // The server takes a request for one Namespace to be inside that namespace.
            Some(_) if self.group.is_empty() && self.resource == "namespaces" => String::new(),
            None => " cluster-wide".to_owned(),
            Some(UNKNOWN) => " in any namespace".to_owned(),
            Some(namespace) => format!(" in namespace {namespace}"),
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_ref().filter(|name| *name != UNKNOWN).map_or(String::new(), |name| format!(" {name}"));
        write!(f, "{} {}{name}{}", self.verb, self.what(), self.place())
    }
}

/// Whether part of this text is only filled in later, by a script or by a tool.
pub fn is_open(text: &str) -> bool {
    // Every verb and resource of every rule is asked about, and nearly all are plain.
    let is_plain =
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'/' | b'*' | b':'));
    !is_plain && (text.contains(UNKNOWN) || text.contains(['$', '<']) || is_placeholder(text))
}

/// A namespace as requests spell it: [`UNKNOWN`] where it is left out, or stands in like `CHANGE_ME`.
pub fn or_unknown(namespace: &str) -> &str {
    if is_literal_name(namespace) || is_open(namespace) { namespace } else { UNKNOWN }
}

/// Whether the two are the same, or could be once their open parts are filled in.
pub fn could_be(a: &str, b: &str) -> bool {
    /// The fixed text before and after the open part.
    fn ends(text: &str) -> (&str, &str) {
        let start = &text[..text.len() - text.trim_start_matches(is_fixed).len()];
        let before_end = text.trim_end_matches(is_fixed);
        // In `$name`, the letters are the variable's.
        (start, if before_end.ends_with(['$', '_']) { "" } else { &text[before_end.len()..] })
    }
    match (a == b, is_open(a), is_open(b)) {
        (true, ..) => true,
        (_, false, false) => false,
        (_, true, true) => {
            let (a_start, a_end) = ends(a);
            let (b_start, b_end) = ends(b);
            (a_start.starts_with(b_start) || b_start.starts_with(a_start))
                && (a_end.ends_with(b_end) || b_end.ends_with(a_end))
        }
        (_, a_is_open, _) => {
            let ((start, end), fixed) = if a_is_open { (ends(a), b) } else { (ends(b), a) };
            fixed.starts_with(start) && fixed.ends_with(end)
        }
    }
}

fn is_fixed(c: char) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '.' | ':' | '/')
}

/// Whether one of a rule's lists has `wanted`, or the wildcard.
fn allows<'a>(mut items: impl Iterator<Item = &'a str>, wanted: &str) -> bool {
    items.any(|item| item == "*" || could_be(item, wanted))
}
