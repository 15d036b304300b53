//! The RBAC authorizer: what a subject may do in one target, as the API server would decide it.

mod least;
mod request;
pub mod roles;
pub mod surface;
#[cfg(test)]
mod tests;

pub use least::least_rules;
pub use request::{Fit, Request, Subject, could_be, is_open, or_unknown};

use super::{Index, Lookup, Object};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::kinds;
use crate::kube::unrendered::UnrenderedSource;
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
pub struct PossibleCreator<'a> {
    /// Reads on from "because".
    pub reason: String,
    pub span: Span,
    reach: Reach<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Reach<'a> {
    Everything,
    /// Wherever this binding applies.
    Binding(&'a Object),
    /// There too, but only for custom resources that are installed from elsewhere, and whose
    /// installers add them to the built-in roles.
    ForeignResources(&'a Object),
}

#[derive(Clone, Copy, Debug)]
pub enum Answer<'a> {
    Allowed(Grant<'a>),
    Denied,
    Unknown(&'a PossibleCreator<'a>),
}

/// All that one subject is granted in one target.
#[derive(Debug)]
pub struct Rights<'a> {
    index: &'a Index,
    /// The target's own first.
    pub grants: Vec<Grant<'a>>,
    pub doubts: Vec<PossibleCreator<'a>>,
    /// The target's bindings that are meant for it, rather than for everyone.
    pub bindings: Vec<&'a Object>,
}

impl<'a> Rights<'a> {
    pub fn of(index: &'a Index, subject: &Subject) -> Rights<'a> {
        let mut rights = Rights { index, grants: Vec::new(), doubts: Vec::new(), bindings: Vec::new() };
        let built_in = roles::built_in().iter().filter(|object| object.kind.ends_with("Binding"));
        for binding in bindings(index).chain(built_in) {
            if binding.node["subjects"].items().iter().any(|entry| subject.is_named_by(entry, &binding.namespace)) {
                rights.add(binding);
            }
        }
        rights.bindings.extend(bindings(index).filter(|binding| is_meant_for(binding, subject)));
        rights.doubts.extend(unseen_bindings(index, subject));
        rights
    }

    fn add(&mut self, binding: &'a Object) {
        let index = self.index;
        let kind = binding.node["roleRef"]["kind"].text();
        let name = binding.node["roleRef"]["name"].text();
        let mut doubt = |reach: Reach<'a>, problem: &str| {
            let reason = format!("{} refers to {kind} {name}, {problem}", binding.title());
            self.doubts.push(PossibleCreator { reason, span: binding.node["roleRef"].span_of("name"), reach });
        };
        let Lookup::Present(definitions) = roles::bound_by(index, binding) else {
            return doubt(Reach::Binding(binding), "whose rules are not known");
        };
        for role in definitions {
            if roles::is_aggregated(role) && role.span().is_none() {
                doubt(Reach::ForeignResources(binding), "to which the installer of a custom resource may add rules");
            } else if roles::is_aggregated(role) && index.unrendered().iter().any(|gap| gap.could_create("", name)) {
                doubt(Reach::Binding(binding), "to which a chart or base that is not available may add rules");
            } else if role.node["rules"].non_empty().is_some() {
                doubt(Reach::Binding(binding), "whose rules are filled in later");
            }
            let rules = roles::rules_of(index, role);
            self.grants.extend(rules.into_iter().map(|(role, rule)| Grant { binding, role, rule }));
        }
    }

    pub fn answer(&self, request: &Request) -> Answer<'_> {
        if let Some(grant) = self.grants.iter().find(|grant| grant.allows(request)) {
            return Answer::Allowed(*grant);
        }
        let is_foreign = || {
            let mut definitions = self.index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition");
            (request.group.contains('.') || request.group == UNKNOWN)
                && kinds::all().iter().all(|kind| kind.group != request.group)
                && definitions.all(|definition| definition.spec()["group"].text() != request.group)
        };
        let applies = |doubt: &&PossibleCreator| match doubt.reach {
            Reach::Everything => true,
            Reach::Binding(binding) => reaches(binding, request),
            Reach::ForeignResources(binding) => reaches(binding, request) && is_foreign(),
        };
        self.doubts.iter().find(applies).map_or(Answer::Denied, Answer::Unknown)
    }

    pub fn allows(&self, request: &Request) -> bool {
        matches!(self.answer(request), Answer::Allowed(_))
    }

    /// Of the grants that the target makes, the one that is the least change away from allowing `request`.
    pub fn nearest(&self, request: &Request) -> Option<Grant<'a>> {
        let parent = request.resource.split('/').next().unwrap_or_default();
        let parent = Request { resource: parent.into(), ..request.clone() };
        let distance = |grant: &&Grant| {
            let fit = request.fit(grant.rule);
            let misses = [
                (!fit.resource && !parent.fit(grant.rule).resource, 16),
                (!fit.resource, 4),
                (!fit.group, 4),
                (!reaches(grant.binding, request), 3),
                (!fit.verb, 2),
                (!fit.name, 1),
            ];
            misses.iter().filter(|(is_missed, _)| *is_missed).map(|(_, weight)| weight).sum::<u32>()
        };
        self.grants.iter().filter(|grant| !grant.binding.span().is_none()).min_by_key(distance).copied()
    }
}

impl PossibleCreator<'_> {
    /// Whether it is a binding that cannot be seen, rather than the rules of a role.
    pub fn is_about_a_binding(&self) -> bool {
        matches!(self.reach, Reach::Everything)
    }
}

impl Grant<'_> {
    pub fn allows(&self, request: &Request) -> bool {
        reaches(self.binding, request) && request.fit(self.rule) == Fit::ALL
    }

    /// None if it applies everywhere.
    pub fn namespace(&self) -> Option<&str> {
        (self.binding.kind == "RoleBinding").then(|| or_unknown(&self.binding.namespace))
    }
}

/// Whether `binding` applies where `request` is made.
pub fn reaches(binding: &Object, request: &Request) -> bool {
    binding.kind != "RoleBinding"
        || request.namespace.as_ref().is_some_and(|namespace| could_be(or_unknown(&binding.namespace), namespace))
}

/// The target's bindings of both kinds.
pub fn bindings(index: &Index) -> impl Iterator<Item = &Object> {
    index.of_kind(GROUP, "ClusterRoleBinding").chain(index.of_kind(GROUP, "RoleBinding"))
}

/// The subjects of `binding`, as [`Subject::parse`] reads them.
pub fn subjects_of(binding: &Object) -> impl Iterator<Item = String> {
    binding.node["subjects"].items().iter().map(|entry| {
        let name = entry["name"].text();
        let namespace = entry["namespace"].non_empty().unwrap_or(&binding.namespace);
        match entry["kind"].text() {
            "ServiceAccount" if namespace.is_empty() => format!("ServiceAccount/{name}"),
            "ServiceAccount" => format!("system:serviceaccount:{namespace}:{name}"),
            "Group" => format!("Group/{name}"),
            _ => name.to_owned(),
        }
    })
}

/// Whether `binding` names `subject`, or a group of its that is less than everyone.
pub fn is_meant_for(binding: &Object, subject: &Subject) -> bool {
    binding.node["subjects"].items().iter().any(|entry| {
        !matches!(entry["name"].text(), "system:authenticated" | "system:serviceaccounts")
            && subject.is_named_by(entry, &binding.namespace)
    })
}

/// What could bind `subject` although no binding shows.
fn unseen_bindings<'a>(index: &Index, subject: &Subject) -> Option<PossibleCreator<'a>> {
    let doubt = |reason: String, span: Span| Some(PossibleCreator { reason, span, reach: Reach::Everything });
    let name = subject.name();
    let namespace = subject.as_account().map(|(namespace, _)| namespace).filter(|namespace| *namespace != UNKNOWN);
    let namespace = namespace.unwrap_or("");
    let definitions = match index.find("", "ServiceAccount", namespace, name) {
        Lookup::Present(definitions) if subject.as_account().is_some() => definitions,
        _ => Vec::new(),
    };
    let is_defined = !definitions.is_empty();
    if is_defined && name != "default" && definitions.iter().all(|found| found.source().kind == "Distribution") {
        return doubt("it comes with the cluster, and so do its bindings".to_owned(), Span::NONE);
    }
    let could_bind = |gap: &UnrenderedSource| match (subject.as_account(), name) {
        // Nearly all values mention `default`, and nearly no chart grants that account anything.
        (Some(_), "default") => gap.is_broken && gap.could_create(namespace, name),
        // A chart binds its own accounts, and another only if it is told to or takes it for its own.
        (Some(_), _) if is_defined => {
            let is_its_name = gap.stems.iter().any(|stem| *stem == name.replace('-', ""));
            gap.names.iter().any(|known| known == name)
                || ((gap.is_broken || is_its_name) && gap.could_create(namespace, name))
        }
        (Some(_), _) => gap.could_create(namespace, name) || gap.names.iter().any(|known| known == name),
        (None, _) => gap.is_broken || gap.names.iter().any(|known| known == name),
    };
    if index.unrendered().iter().any(could_bind) {
        return doubt("a chart or base that is not available may bind it".to_owned(), Span::NONE);
    }
    if ["RoleBinding", "ClusterRoleBinding"].iter().any(|kind| index.is_external(kind, namespace, name)) {
        return doubt("its binding is listed as `external`".to_owned(), Span::NONE);
    }
    // Kyverno, Crossplane, Capsule, rbac-manager and the like make bindings from objects of their own.
    let is_custom = |object: &&Object| kinds::find(&object.group, &object.kind).is_none();
    // A template for any name is for accounts that are made along with it.
    let is_the_subject =
        |entry: &Node| subject.is_named_by(entry, "") && !(is_defined && is_open(entry["name"].text()));
    let maker = index.objects().iter().filter(is_custom).find(|object| {
        let mut is_named = false;
        object.spec().walk(&mut |node| {
            let entries = node["subjects"].items().iter().chain(node["owners"].items());
            is_named |=
                ["roleRef", "owners", "roleBindings", "clusterRoleBindings"].iter().any(|key| node.get(key).is_some())
                    && entries.into_iter().any(is_the_subject);
        });
        is_named
    })?;
    doubt(format!("{} may bind it at run time", maker.title()), maker.span())
}
