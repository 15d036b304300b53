//! A typed view of RoleBindings and ClusterRoleBindings.

use super::GROUP;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::{Index, Object};

/// The target's bindings of both kinds.
pub fn bindings(index: &Index) -> impl Iterator<Item = &Object> {
    index.of_kind(GROUP, "ClusterRoleBinding").chain(index.of_kind(GROUP, "RoleBinding"))
}

/// A binding's `roleRef`.
#[derive(Clone, Copy)]
pub struct RoleRef<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    /// Where the name is written.
    pub span: Span,
}

impl RoleRef<'_> {
    pub fn of(binding: &Object) -> RoleRef<'_> {
        let node = &binding.node["roleRef"];
        RoleRef { kind: node["kind"].text(), name: node["name"].text(), span: node.span_of("name") }
    }
}

/// An item of a binding's `subjects`.
#[derive(Clone, Copy)]
pub struct SubjectRef<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    /// A ServiceAccount's, which defaults to the binding's. Empty as [`Object::namespace`] is.
    pub namespace: &'a str,
    node: &'a Node,
}

impl<'a> SubjectRef<'a> {
    pub fn new(node: &'a Node, default_namespace: &'a str) -> SubjectRef<'a> {
        let namespace = node["namespace"].non_empty().unwrap_or(default_namespace);
        SubjectRef { kind: node["kind"].text(), name: node["name"].text(), namespace, node }
    }

    pub fn all_in(binding: &'a Object) -> impl Iterator<Item = SubjectRef<'a>> {
        binding.node["subjects"].items().iter().map(|node| SubjectRef::new(node, &binding.namespace))
    }

    pub fn name_span(self) -> Span {
        self.node.span_of("name")
    }

    /// Where the namespace is written, or else the name.
    pub fn namespace_span(self) -> Span {
        self.node.entry("namespace").map_or(self.name_span(), |entry| entry.span())
    }

    /// In the form that [`super::Subject::parse`] reads.
    pub fn spelling(self) -> String {
        let SubjectRef { kind, name, namespace, .. } = self;
        match kind {
            "ServiceAccount" if namespace.is_empty() => format!("ServiceAccount/{name}"),
            "ServiceAccount" => format!("system:serviceaccount:{namespace}:{name}"),
            "Group" => format!("Group/{name}"),
            _ => name.to_owned(),
        }
    }
}

/// The subjects of `binding`, as [`super::Subject::parse`] reads them.
pub fn subjects_of(binding: &Object) -> impl Iterator<Item = String> {
    SubjectRef::all_in(binding).map(SubjectRef::spelling)
}
