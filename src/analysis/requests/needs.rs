//! What a command needs: made from the table's rows, and answered from a subject's rights.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use super::operands::Operand;
use super::resources::{Resource, Resources};
use crate::base::yaml::Node;
use crate::deploy::scripts::CommandLine;
use crate::deploy::scripts::table::NeedRow;
use crate::lang::shell::UNKNOWN;
use crate::model::rbac::{self, Answer, Grant, Request, Rights, UnknownRights, or_unknown, roles};
use crate::model::{Index, Lookup, Object};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    /// Any one of these serves. There is at least one.
    pub any_of: Vec<Request>,
    /// For `bind` and `escalate`: so does holding all the rights that are handed out.
    pub or_holding: Option<Vec<Request>>,
    /// The request is only made if this one is allowed.
    pub if_allowed: Option<Request>,
    /// The state in which it is needed, if not in all: "when the object is new".
    pub only: Option<&'static str>,
    /// What a denial does, if not fail at once.
    pub effect: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub enum Verdict<'a> {
    Allowed(Grant<'a>),
    /// The request is not made, or the subject holds all that it hands out.
    Spared,
    Denied,
    Unknown(&'a UnknownRights<'a>),
}

impl Need {
    pub fn of(request: Request) -> Need {
        Need { any_of: vec![request], ..Need::default() }
    }

    /// The request that is best granted.
    pub fn request(&self) -> &Request {
        &self.any_of[0]
    }

    /// The requests that must be granted to meet all of `needs`, by namespace. All unknown namespaces are one.
    pub fn least<'a>(needs: impl Iterator<Item = &'a Need> + Clone) -> BTreeMap<Option<SmolStr>, Vec<Request>> {
        let is_asked = |request: &Request| {
            needs
                .clone()
                .map(Need::request)
                .any(|other| (&other.verb, &other.resource) == (&request.verb, &request.resource))
        };
        let mut all: BTreeMap<Option<SmolStr>, Vec<Request>> = BTreeMap::new();
        for need in needs.clone().filter(|need| need.if_allowed.as_ref().is_none_or(is_asked)) {
            let mut request = need.request().clone();
            match request.verb.as_str() {
                _ if need.or_holding.as_ref().is_some_and(Vec::is_empty) => continue,
                // A role that is created has no name yet when the server asks.
                "escalate" => request.name = None,
                // A Role could grant it too, but cannot exist before its namespace does.
                _ if request.resource == "namespaces" => request.namespace = None,
                _ => {}
            }
            let namespace = request.namespace.clone().map(|own| if rbac::is_open(&own) { UNKNOWN.into() } else { own });
            all.entry(namespace).or_default().push(request);
        }
        all
    }

    pub fn verdict<'a>(&self, rights: &'a Rights) -> Verdict<'a> {
        if self.if_allowed.as_ref().is_some_and(|request| !rights.allows(request)) {
            return Verdict::Spared;
        }
        let mut doubt = None;
        for request in &self.any_of {
            match rights.answer(request) {
                Answer::Allowed(grant) => return Verdict::Allowed(grant),
                Answer::Unknown(reason) => doubt = Some(reason),
                Answer::Denied => {}
            }
        }
        let is_denied = |request: &Request| matches!(rights.answer(request), Answer::Denied);
        if self.or_holding.as_ref().is_some_and(|handed_out| !handed_out.iter().any(is_denied)) {
            return Verdict::Spared;
        }
        doubt.map_or(Verdict::Denied, Verdict::Unknown)
    }
}

/// What the table's conditions and needs are read against.
pub struct Situation<'a> {
    pub index: &'a Index,
    pub resources: &'a Resources<'a>,
    pub line: &'a CommandLine,
    pub facts: Vec<&'static str>,
    /// The resource in which Helm stores releases, if it does so in the cluster.
    pub storage: Option<&'static str>,
}

impl Situation<'_> {
    pub fn holds(&self, conditions: &[String], operand: &Operand) -> bool {
        let holds = |test: &str| match (test.strip_prefix("--"), test.split_once('=')) {
            (Some(_), Some((flag, value))) => self.line.is(&flag[2..], value),
            (Some(flag), None) => self.line.has(flag),
            (None, Some((_, plural))) => operand.resource.plural == plural,
            (None, None) if test == "named" => operand.name.is_some(),
            (None, None) => self.facts.contains(&test) || operand.role == test,
        };
        let either = |test: &str| test.strip_prefix('!').map_or_else(|| holds(test), |opposite| !holds(opposite));
        conditions.iter().all(|condition| condition.split('|').any(either))
    }

    /// What `rows` ask for each of `operands`.
    pub fn needs(&self, rows: &'static [NeedRow], operands: &[Operand]) -> Vec<Need> {
        let each = operands.iter().flat_map(|operand| {
            rows.iter().filter(|row| self.holds(&row.when, operand)).filter_map(move |row| {
                let need = match row.verb.as_str() {
                    "grant" => self.escalation(operand, operands, row.name.is_none())?,
                    _ => Need { any_of: self.requests(row, operand), ..Need::default() },
                };
                let with_verb = |verb: &String| Some(Request { verb: verb.into(), ..need.any_of.first()?.clone() });
                let if_allowed = row.if_allowed.as_ref().and_then(with_verb);
                Some(Need {
                    if_allowed,
                    only: row.only.as_deref().or(operand.only),
                    effect: row.effect.as_deref(),
                    ..need
                })
            })
        });
        each.filter(|need| !need.any_of.is_empty()).collect()
    }

    fn requests(&self, row: &NeedRow, operand: &Operand) -> Vec<Request> {
        let verbs = match (row.verb.as_str(), &operand.name) {
            ("find", Some(_)) if operand.may_be_unnamed => "get|list",
            ("find", Some(_)) => "get",
            ("find", None) => "list",
            (verbs, _) => verbs,
        };
        let mut requests = Vec::new();
        for of in row.of.split('|') {
            let (other, subresource) = of.split_once('/').unwrap_or((of, ""));
            let subresource =
                subresource.strip_prefix("--").map_or(subresource, |flag| self.line.value(flag).unwrap_or(""));
            let resources = match other {
                "" => std::iter::once(&operand.resource).chain(&operand.alternatives).cloned().collect(),
                "STORAGE" => self.storage.map(|plural| Resource::new("", plural, false)).into_iter().collect(),
                other => self.resources.named(other),
            };
            for (resource, verb) in
                resources.iter().flat_map(|resource| verbs.split('|').map(move |verb| (resource, verb)))
            {
                let is_own = other.is_empty() || resource.plural == operand.resource.plural;
                let own_name = operand.name.as_deref().filter(|_| is_own).unwrap_or(UNKNOWN);
                let name = match (row.name.as_deref(), verb) {
                    // A field selector on the name makes a list a request for that name.
                    _ if verb == "list"
                        && self.line.value("field-selector").is_some_and(|text| text.contains("metadata.name")) =>
                    {
                        Some(UNKNOWN)
                    }
                    (Some("none"), _) => None,
                    _ if row.verb == "find" && verb == "list" => None,
                    (Some("same"), _) => Some(own_name),
                    (Some(name), _) => Some(name),
                    (None, "create") if subresource.is_empty() && !operand.resource.plural.contains('/') => None,
                    (None, "list" | "watch") if !other.is_empty() => None,
                    (None, _) if other.is_empty() => Some(own_name),
                    (None, _) if other == "namespaces" => operand.namespace.as_deref(),
                    (None, _) => Some(UNKNOWN),
                };
                let namespace = match row.place.as_deref() {
                    Some("cluster") => None,
                    // The server takes a request for one Namespace to be inside that namespace.
                    _ if resource.plural == "namespaces" && resource.group.is_empty() => name,
                    _ if resource.is_cluster_scoped || (is_own && operand.resource.is_cluster_scoped) => None,
                    place => place.or(operand.namespace.as_deref()),
                };
                let path = if subresource.is_empty() {
                    resource.plural.clone()
                } else {
                    format!("{}/{subresource}", resource.plural).into()
                };
                let is_url = path.starts_with('/');
                requests.push(Request {
                    verb: if is_url { url_verb(verb) } else { verb }.into(),
                    group: resource.group.clone(),
                    resource: path,
                    namespace: namespace.map(|namespace| or_unknown(namespace).into()),
                    name: name.filter(|_| !is_url).map(Into::into),
                });
            }
        }
        requests
    }

    /// Whoever writes a role must hold its rules or may `escalate`, and whoever writes a binding must
    /// hold its role's or may `bind`. None for other objects, and if the rules are not known.
    fn escalation(&self, operand: &Operand, siblings: &[Operand], is_named: bool) -> Option<Need> {
        let node = operand.node.as_ref().filter(|_| operand.resource.group == rbac::GROUP)?;
        let namespace = operand.namespace.as_deref().filter(|_| !operand.resource.is_cluster_scoped).map(or_unknown);
        let handed_out =
            |rules: &mut dyn Iterator<Item = &Node>| rules.flat_map(|rule| Request::all_in(rule, namespace)).collect();
        let (verb, resource, name, or_holding) = if operand.resource.plural.ends_with("bindings") {
            let kind = node["roleRef"]["kind"].text();
            let name = node["roleRef"]["name"].text();
            let mut written = siblings.iter().filter_map(|sibling| sibling.node.as_ref());
            let binding = Object::new(node.clone(), namespace.unwrap_or(""), 0);
            let is_the_role = |role: &&Node| role["kind"].text() == kind && role["metadata"]["name"].text() == name;
            let rights = match (written.find(is_the_role), roles::bound_by(self.index, &binding)) {
                (Some(role), _) => handed_out(&mut role["rules"].items().iter()),
                (None, Lookup::Present(found)) => {
                    handed_out(&mut roles::rules_of(self.index, found[0]).into_iter().map(|(_, rule)| rule))
                }
                (None, _) => return None,
            };
            ("bind", format!("{}s", kind.to_lowercase()), name, rights)
        } else {
            let mut rights: Vec<Request> = handed_out(&mut node["rules"].items().iter());
            if node["aggregationRule"].as_map().is_some() {
                rights.push(Request {
                    verb: "*".into(),
                    group: "*".into(),
                    resource: "*".into(),
                    ..Request::default()
                });
            }
            ("escalate", operand.resource.plural.to_string(), operand.name.as_deref().unwrap_or(UNKNOWN), rights)
        };
        let request = Request {
            verb: verb.into(),
            group: rbac::GROUP.into(),
            resource: resource.into(),
            namespace: namespace.map(Into::into),
            name: (is_named || verb == "bind").then(|| name.into()),
        };
        Some(Need { or_holding: Some(or_holding), ..Need::of(request) })
    }
}

/// For a path that is no resource, the verb is the HTTP method.
fn url_verb(verb: &str) -> &str {
    match verb {
        "list" => "get",
        "create" => "post",
        "update" => "put",
        verb => verb,
    }
}
