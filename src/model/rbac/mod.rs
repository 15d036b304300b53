//! The RBAC authorizer: what a subject may do in one target, as the API server would decide it.

mod binding;
mod least;
mod policy_rule;
mod request;
pub mod roles;
pub mod surface;
#[cfg(test)]
mod tests;
mod unseen;

pub use binding::{RoleRef, SubjectRef, bindings, subjects_of};
pub use least::least_rules;
pub use policy_rule::PolicyRule;
pub use request::{Fit, Request, Subject, could_be, is_open, or_unknown};

use super::{Cause, Index, Lookup, Object};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::kinds;
use crate::kube::unrendered::Sought;
use crate::lang::shell::UNKNOWN;

pub const GROUP: &str = "rbac.authorization.k8s.io";

/// One rule that applies to a subject.
#[derive(Clone, Copy, Debug)]
pub struct Grant<'a> {
    pub binding: &'a Object,
    /// The role that spells the rule out, which aggregation may have led to.
    pub role: &'a Object,
    pub rule: &'a Node,
}

/// Why a subject may have rights that cannot be seen.
#[derive(Clone, Debug)]
pub struct UnknownRights<'a> {
    /// Reads on from "because".
    pub reason: String,
    pub span: Span,
    /// What hides the rights, if that is more than `reason` says.
    pub cause: Option<Cause>,
    reach: Reach<'a>,
}

/// The requests that unknown rights might allow.
#[derive(Clone, Copy, Debug)]
enum Reach<'a> {
    Everything,
    /// Wherever this binding applies.
    Binding(&'a Object),
    /// Wherever this binding applies, but only for custom resources that are installed from elsewhere, and whose
    /// installers add them to the built-in roles.
    ForeignResources(&'a Object),
}

impl UnknownRights<'_> {
    /// Whether a binding that is there gives them, and not just one that there may be.
    pub fn is_of_a_binding(&self) -> bool {
        !matches!(self.reach, Reach::Everything)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Answer<'a> {
    Allowed(Grant<'a>),
    Denied,
    Unknown(&'a UnknownRights<'a>),
}

/// All that one subject is granted in one target.
#[derive(Debug)]
pub struct Rights<'a> {
    index: &'a Index,
    /// The target's own grants come before the built-in ones.
    pub grants: Vec<Grant<'a>>,
    pub unknown: Vec<UnknownRights<'a>>,
    /// The target's bindings that are meant for the subject, rather than for everyone.
    pub bindings: Vec<&'a Object>,
}

impl<'a> Rights<'a> {
    pub fn of(index: &'a Index, subject: &Subject) -> Rights<'a> {
        let mut rights = Rights { index, grants: Vec::new(), unknown: Vec::new(), bindings: Vec::new() };
        let built_in = roles::built_in().iter().filter(|object| object.kind.ends_with("Binding"));
        let own = binding::bindings_near(index, subject);
        for binding in own.iter().copied().chain(built_in) {
            if SubjectRef::all_in(binding).any(|entry| subject.is_named_by(entry)) {
                rights.add(binding);
            }
        }
        rights.bindings.extend(own.into_iter().filter(|binding| is_meant_for(binding, subject)));
        rights.unknown.extend(unseen::unseen_binding(index, subject));
        rights
    }

    fn add(&mut self, binding: &'a Object) {
        let index = self.index;
        let definitions = match roles::bound_by(index, binding) {
            Lookup::Present(definitions) => definitions,
            Lookup::Absent => {
                return self.add_unknown(binding, Reach::Binding(binding), "whose rules are not known", None);
            }
            Lookup::Unknown(cause) => {
                return self.add_unknown(binding, Reach::Binding(binding), "whose rules are not known", Some(cause));
            }
        };
        let name = RoleRef::of(binding).name;
        for role in definitions {
            let is_aggregated = roles::is_aggregated(role);
            if is_aggregated && role.span().is_none() {
                let reason = "to which the installer of a custom resource may add rules";
                self.add_unknown(binding, Reach::ForeignResources(binding), reason, None);
            } else if is_aggregated
                && let Some(source) =
                    index.unrendered().iter().find(|source| source.could_create(&Sought::new("", name)))
            {
                let reason = "to which a chart or base that is not available may add rules";
                self.add_unknown(binding, Reach::Binding(binding), reason, Some(source.cause()));
            } else if role.node["rules"].non_empty().is_some() {
                self.add_unknown(binding, Reach::Binding(binding), "whose rules are filled in later", None);
            }
            let rules = roles::rules_of(index, role);
            self.grants.extend(rules.into_iter().map(|(role, rule)| Grant { binding, role, rule }));
        }
    }

    /// `clause` reads on from the name of the binding's role.
    fn add_unknown(&mut self, binding: &Object, reach: Reach<'a>, clause: &str, cause: Option<Cause>) {
        let RoleRef { kind, name, span } = RoleRef::of(binding);
        let reason = format!("{} refers to {kind} {name}, {clause}", binding.title());
        self.unknown.push(UnknownRights { reason, span, cause, reach });
    }

    pub fn answer(&self, request: &Request) -> Answer<'_> {
        if let Some(grant) = self.grants.iter().find(|grant| grant.allows(request)) {
            return Answer::Allowed(*grant);
        }
        let unknown = self.unknown.iter().find(|unknown| match unknown.reach {
            Reach::Everything => true,
            Reach::Binding(binding) => reaches(binding, request),
            Reach::ForeignResources(binding) => reaches(binding, request) && self.is_foreign_group(&request.group),
        });
        unknown.map_or(Answer::Denied, Answer::Unknown)
    }

    /// Whether an API group is neither built in nor defined by a CRD of the target.
    fn is_foreign_group(&self, group: &str) -> bool {
        let mut crds = self.index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition");
        (group.contains('.') || group == UNKNOWN)
            && kinds::all().iter().all(|kind| kind.group != group)
            && crds.all(|crd| crd.spec()["group"].text() != group)
    }

    pub fn allows(&self, request: &Request) -> bool {
        matches!(self.answer(request), Answer::Allowed(_))
    }

    /// Of the grants that the target makes, the one that is the least change away from allowing `request`.
    pub fn nearest(&self, request: &Request) -> Option<Grant<'a>> {
        let parent = request.resource.split('/').next().unwrap_or_default();
        let parent = Request { resource: parent.into(), ..request.clone() };
        self.grants
            .iter()
            .filter(|grant| !grant.is_built_in())
            .min_by_key(|grant| grant.distance(request, &parent))
            .copied()
    }
}

impl UnknownRights<'_> {
    /// Whether the unknown part is a binding that cannot be seen, rather than the rules of a role.
    pub fn is_about_a_binding(&self) -> bool {
        matches!(self.reach, Reach::Everything)
    }
}

impl Grant<'_> {
    pub fn allows(&self, request: &Request) -> bool {
        request.is_allowed_by(self.rule) && reaches(self.binding, request)
    }

    /// Whether the binding is one that every API server has.
    pub fn is_built_in(&self) -> bool {
        self.binding.span().is_none()
    }

    /// How much the grant must change to allow `request`. `parent` is the request without its subresource.
    fn distance(&self, request: &Request, parent: &Request) -> u32 {
        let fit = request.fit(self.rule);
        let misses = [
            (!fit.resource && !parent.fit(self.rule).resource, 16),
            (!fit.resource, 4),
            (!fit.group, 4),
            (!reaches(self.binding, request), 3),
            (!fit.verb, 2),
            (!fit.name, 1),
        ];
        misses.iter().filter(|(is_missed, _)| *is_missed).map(|(_, weight)| weight).sum()
    }

    /// None if the grant applies everywhere.
    pub fn namespace(&self) -> Option<&str> {
        (self.binding.kind == "RoleBinding").then(|| or_unknown(&self.binding.namespace))
    }
}

/// Whether `binding` applies where `request` is made.
pub fn reaches(binding: &Object, request: &Request) -> bool {
    binding.kind != "RoleBinding"
        || request.namespace.as_ref().is_some_and(|namespace| could_be(or_unknown(&binding.namespace), namespace))
}

/// Whether `binding` names `subject`, or one of its groups that is less than everyone.
pub fn is_meant_for(binding: &Object, subject: &Subject) -> bool {
    SubjectRef::all_in(binding).any(|entry| {
        !matches!(entry.name, "system:authenticated" | "system:serviceaccounts") && subject.is_named_by(entry)
    })
}
