//! A typed view of RoleBindings and ClusterRoleBindings.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{GROUP, Subject, is_open};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::{Index, Object};

/// The target's bindings of both kinds.
pub fn bindings(index: &Index) -> impl Iterator<Item = &Object> {
    index.of_kind(GROUP, "ClusterRoleBinding").chain(index.of_kind(GROUP, "RoleBinding"))
}

/// Those of [`bindings`] that could name `subject`, and a few more, in the same order.
pub(super) fn bindings_near<'a>(index: &'a Index, subject: &Subject) -> Vec<&'a Object> {
    if is_open(subject.name()) {
        return bindings(index).collect();
    }
    let table = index.derived(|| BindingsByAccount::of(index));
    let of_account = table.by_name.get(subject.name()).into_iter().flatten();
    let mut near: Vec<&Object> = of_account.chain(&table.others).map(|&position| &index.objects()[position]).collect();
    near.sort_by_key(|binding| (binding.kind == "RoleBinding", index.objects().element_offset(binding)));
    near.dedup_by(|a, b| std::ptr::eq(*a, *b));
    near
}

/// Holds positions in the index.
#[derive(Default)]
struct BindingsByAccount {
    by_name: FxHashMap<SmolStr, Vec<usize>>,
    /// The bindings that name a user, a group, or an account whose name is not known yet.
    others: Vec<usize>,
}

impl BindingsByAccount {
    fn of(index: &Index) -> BindingsByAccount {
        let mut table = BindingsByAccount::default();
        for binding in bindings(index) {
            let position = index.objects().element_offset(binding);
            for SubjectRef { kind, name, .. } in SubjectRef::all_in(binding) {
                if kind == "ServiceAccount" && !is_open(name) {
                    table.by_name.entry(name.into()).or_default().extend(position);
                } else {
                    table.others.extend(position);
                }
            }
        }
        table
    }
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
