//! All that a target's bindings grant, in a form that does not depend on how the roles are written.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use smol_str::SmolStr;

use super::{Request, RoleRef, Subject, SubjectRef, bindings, roles};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::kinds;
use crate::model::{Index, Lookup, Object};

/// As a namespace, the whole cluster.
pub const ANY: &str = "*";
/// Other verbs, such as `bind`, are checked in a namespace even for what lies in none.
const REQUEST_VERBS: [&str; 8] = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];

/// What some verbs apply to. An empty part is not there, or for `name`, any.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    /// [`ANY`], or empty if whoever applies the binding chooses it.
    pub namespace: SmolStr,
    /// Such as `ClusterRole/auditor`: a role whose rules are not known. Its one verb is [`ANY`].
    pub role: SmolStr,
    pub group: SmolStr,
    /// Such as `pods/log`, or a path such as `/metrics`.
    pub resource: SmolStr,
    pub name: SmolStr,
}

/// Where a right is written: the verb in a role, and the subject in a binding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source {
    pub rule: Span,
    pub binding: Span,
}

pub type Verbs = BTreeMap<SmolStr, Source>;
pub type Grants = BTreeMap<Scope, Verbs>;

#[derive(Debug, Default)]
pub struct Surface {
    /// By subject, as [`Subject::parse`] reads it. No right is implied by another.
    pub subjects: BTreeMap<String, Grants>,
    /// Each role that a subject is bound to, whether or not its rules are known.
    bound: BTreeSet<(String, Scope)>,
}

/// Verbs that a subject has on one side only.
#[derive(Debug)]
pub struct RightChange {
    pub subject: String,
    pub scope: Scope,
    pub verbs: Vec<SmolStr>,
    /// Where the first verb is granted.
    pub source: Source,
    /// On the other side, the subject has something narrower.
    pub is_partial: bool,
}

impl Surface {
    /// Takes only the bindings and roles that `count`.
    pub fn of(index: &Index, counts: impl Fn(&Object) -> bool) -> Surface {
        let mut surface = Surface::default();
        let has_roles = index.of_kind(super::GROUP, "ClusterRole").next().is_some();
        let built_in = has_roles.then(roles::built_in).into_iter().flatten().filter(|it| it.kind.ends_with("Binding"));
        let own = bindings(index).filter(|binding| counts(binding)).map(|binding| (binding, true));
        for (binding, is_own) in own.chain(built_in.map(|binding| (binding, false))) {
            let reference = RoleRef::of(binding);
            let namespace = if binding.kind == "RoleBinding" { binding.namespace.clone() } else { ANY.into() };
            let role = format!("{}/{}", reference.kind, reference.name).into();
            let whole = Scope { namespace: namespace.clone(), role, ..Scope::default() };
            let rights: Vec<(Scope, SmolStr, Span)> = match roles::bound_by(index, binding) {
                Lookup::Present(found) => {
                    let rules = found.into_iter().flat_map(|role| roles::rules_of(index, role));
                    // What every cluster grants is the same on both sides.
                    let rules = rules.filter(|(role, _)| if role.span().is_none() { is_own } else { counts(role) });
                    rules.flat_map(|(_, rule)| spelt_out(rule, &namespace)).collect()
                }
                _ if is_own => vec![(whole.clone(), ANY.into(), Span::NONE)],
                _ => continue,
            };
            for entry in SubjectRef::all_in(binding) {
                let subject = entry.spelling();
                surface.bound.insert((subject.clone(), whole.clone()));
                let grants = surface.subjects.entry(subject).or_default();
                for (scope, verb, rule) in rights.iter().cloned() {
                    let source = Source { rule, binding: entry.name_span() };
                    grants.entry(scope).or_default().entry(verb).or_insert(source);
                }
            }
        }
        surface.reduced()
    }

    /// Leaves out each right that another implies.
    fn reduced(self) -> Surface {
        let mut subjects = BTreeMap::new();
        for (subject, grants) in &self.subjects {
            let holders = self.holders(subject);
            let mut needed = Grants::new();
            for (scope, verbs) in grants {
                let kept = not_implied(verbs, &covering(&holders, scope));
                if !kept.is_empty() {
                    needed.insert(scope.clone(), kept);
                }
            }
            if !needed.is_empty() {
                subjects.insert(subject.clone(), needed);
            }
        }
        Surface { subjects, bound: self.bound }
    }

    /// The subject's own grants, and those of the groups that all its members are in.
    fn holders(&self, subject: &str) -> Vec<&Grants> {
        let parsed = Subject::parse(subject);
        let mut names: BTreeSet<String> = parsed.groups().map(|group| format!("Group/{group}")).collect();
        names.extend(
            subject.starts_with("Group/system:serviceaccounts:").then(|| "Group/system:serviceaccounts".into()),
        );
        names.insert(subject.to_owned());
        names.iter().filter_map(|name| self.subjects.get(name)).collect()
    }

    /// What is granted here and not in `other`.
    pub fn beyond(&self, other: &Surface) -> Vec<RightChange> {
        let mut moves = Vec::new();
        for (subject, grants) in &self.subjects {
            let holders = other.holders(subject);
            for (scope, verbs) in grants {
                // That a role's rules are no longer known grants nothing.
                if !scope.role.is_empty() && other.bound.contains(&(subject.clone(), scope.clone())) {
                    continue;
                }
                let held = covering(&holders, scope);
                let moved: Vec<SmolStr> =
                    verbs.keys().filter(|verb| !held.iter().any(|other| has_verb(other, verb))).cloned().collect();
                let Some(first) = moved.first() else { continue };
                let has_narrower = holders.iter().copied().flatten().any(|(other_scope, other_verbs)| {
                    scope.covers(other_scope) && moved.iter().any(|verb| verb == ANY || has_verb(other_verbs, verb))
                });
                let is_partial = has_narrower || (first == ANY && !held.is_empty());
                let subject = subject.clone();
                let scope = scope.clone();
                let source = verbs[first];
                moves.push(RightChange { subject, scope, verbs: moved, source, is_partial });
            }
        }
        moves
    }
}

/// The `verbs` of one scope that no `wider` scope grants too. `wider` includes the scope itself.
fn not_implied(verbs: &Verbs, wider: &[&Verbs]) -> Verbs {
    let mut kept = verbs.clone();
    for &others in wider {
        if std::ptr::eq(others, verbs) {
            kept.retain(|verb, _| verb == ANY || !others.contains_key(ANY));
        } else {
            kept.retain(|verb, _| !has_verb(others, verb));
        }
    }
    kept
}

fn has_verb(verbs: &Verbs, verb: &str) -> bool {
    verbs.contains_key(verb) || verbs.contains_key(ANY)
}

/// The verbs of each scope that takes in `scope`.
fn covering<'a>(holders: &[&'a Grants], scope: &Scope) -> Vec<&'a Verbs> {
    if scope.is_url() {
        let all = holders.iter().copied().flatten();
        return all.filter(|(wider, _)| wider.covers(scope)).map(|(_, verbs)| verbs).collect();
    }
    let of_any = scope.resource.split_once('/').map(|(_, subresource)| format!("*/{subresource}"));
    let mut found = Vec::new();
    for resource in [&scope.resource, ANY].into_iter().chain(of_any.as_deref()) {
        for (namespace, group) in [&scope.namespace, ANY].into_iter().flat_map(|it| [(it, &*scope.group), (it, ANY)]) {
            for name in [&scope.name, ""] {
                let [namespace, group, resource, name] = [namespace, group, resource, name].map(SmolStr::new);
                let wider = Scope { namespace, role: scope.role.clone(), group, resource, name };
                found.extend(holders.iter().filter_map(|grants| grants.get(&wider)));
            }
        }
    }
    found
}

/// Each single right that a rule grants when it is bound in `namespace`, with the span of its verb.
fn spelt_out(rule: &Node, namespace: &SmolStr) -> Vec<(Scope, SmolStr, Span)> {
    let mut rights = Vec::new();
    for request in Request::all_in(rule, None) {
        if namespace != ANY && needs_cluster_role_binding(&request) {
            continue;
        }
        let Request { group, resource, name, verb, .. } = request;
        let span = rule["verbs"].items().iter().find(|item| item.text() == verb).map_or(rule.span, |item| item.span);
        let name = name.unwrap_or_default();
        rights.push((
            Scope { namespace: namespace.clone(), role: SmolStr::default(), group, resource, name },
            verb,
            span,
        ));
    }
    rights
}

/// A RoleBinding reaches no URL, and nothing that lies outside namespaces.
fn needs_cluster_role_binding(request: &Request) -> bool {
    let resource = request.resource.split('/').next().filter(|resource| *resource != "namespaces");
    let mut cluster_scoped = kinds::all().iter().filter(|kind| !kind.namespaced);
    request.is_url()
        || (REQUEST_VERBS.contains(&request.verb.as_str())
            && cluster_scoped.any(|kind| Some(kind.plural) == resource && kind.group == request.group))
}

impl Scope {
    pub fn is_url(&self) -> bool {
        self.resource.starts_with('/')
    }

    fn covers(&self, other: &Scope) -> bool {
        let resource = match (self.is_url(), other.is_url()) {
            (true, true) => match self.resource.strip_suffix('*') {
                Some(start) => other.resource.starts_with(start),
                None => self.resource == other.resource,
            },
            (false, false) => {
                let subresource = other.resource.split_once('/').map(|(_, subresource)| subresource);
                is_same_or_any(&self.resource, &other.resource)
                    || subresource.is_some_and(|subresource| self.resource.strip_prefix("*/") == Some(subresource))
            }
            _ => false,
        };
        resource
            && self.role == other.role
            && is_same_or_any(&self.namespace, &other.namespace)
            && is_same_or_any(&self.group, &other.group)
            && (self.name.is_empty() || self.name == other.name)
    }

    /// With `change` applied to the parts that people choose.
    pub fn renamed(&self, change: impl Fn(&str) -> String) -> Scope {
        let [namespace, role, name] = [&self.namespace, &self.role, &self.name].map(|part| change(part).into());
        Scope { namespace, role, name, ..self.clone() }
    }
}

/// "get, list on deployments (apps) named api in namespace shop".
impl fmt::Display for RightChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Scope { namespace, role, group, resource, name } = &self.scope;
        if role.is_empty() {
            let what = Request { group: group.clone(), resource: resource.clone(), ..Request::default() }.what();
            write!(f, "{} on {what}{}{name}", self.verbs.join(", "), if name.is_empty() { "" } else { " named " })?;
        } else {
            write!(f, "the unknown rules of {}", role.replacen('/', " ", 1))?;
        }
        match namespace.as_str() {
            _ if self.scope.is_url() => Ok(()),
            ANY => f.write_str(" cluster-wide"),
            "" => f.write_str(" in the namespace that it is applied to"),
            namespace => write!(f, " in namespace {namespace}"),
        }
    }
}

fn is_same_or_any(wider: &str, part: &str) -> bool {
    wider == ANY || wider == part
}
