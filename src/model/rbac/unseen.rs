//! Bindings that may exist in the cluster although the target has no manifest for them.

use super::{Subject, SubjectRef, is_open};
use crate::base::source::Span;
use crate::kube::kinds;
use crate::kube::unrendered::UnrenderedSource;
use crate::lang::shell::UNKNOWN;
use crate::model::{Index, Lookup, Object};

/// Why `subject` may have such a binding, and the span of the object that may create it.
pub(super) fn unseen_binding(index: &Index, subject: &Subject) -> Option<(String, Span)> {
    let name = subject.name();
    let namespace = known_namespace(subject);
    let definitions = match index.find("", "ServiceAccount", namespace, name) {
        Lookup::Present(definitions) if subject.as_account().is_some() => definitions,
        _ => Vec::new(),
    };
    let is_defined = !definitions.is_empty();
    let reason =
        if is_defined && name != "default" && definitions.iter().all(|found| found.source().kind == "Distribution") {
            "it comes with the cluster, and so do its bindings"
        } else if index.unrendered().iter().any(|source| could_bind(source, subject, is_defined)) {
            "a chart or base that is not available may bind it"
        } else if ["RoleBinding", "ClusterRoleBinding"].iter().any(|kind| index.is_external(kind, namespace, name)) {
            "its binding is listed as `external`"
        } else {
            let mut custom = index.objects().iter().filter(|object| kinds::find(&object.group, &object.kind).is_none());
            let creator = custom.find(|object| describes_binding(object, subject, is_defined))?;
            return Some((format!("{} may bind it at run time", creator.title()), creator.span()));
        };
    Some((reason.to_owned(), Span::NONE))
}

/// The account's namespace as [`Index::find`] takes it.
fn known_namespace(subject: &Subject) -> &str {
    subject.as_account().map(|(namespace, _)| namespace).filter(|namespace| *namespace != UNKNOWN).unwrap_or_default()
}

/// `is_defined` says that the subject is an account which the target defines.
fn could_bind(source: &UnrenderedSource, subject: &Subject, is_defined: bool) -> bool {
    let name = subject.name();
    let namespace = known_namespace(subject);
    let is_mentioned = source.names.iter().any(|known| known == name);
    if subject.as_account().is_none() {
        source.is_broken || is_mentioned
    } else if name == "default" {
        // Nearly all values mention `default`, and nearly no chart grants that account anything.
        source.is_broken && source.could_create(namespace, name)
    } else if is_defined {
        // A chart binds its own accounts, and another only if it is told to or takes it for its own.
        let has_its_name = source.stems.iter().any(|stem| *stem == name.replace('-', ""));
        is_mentioned || ((source.is_broken || has_its_name) && source.could_create(namespace, name))
    } else {
        is_mentioned || source.could_create(namespace, name)
    }
}

/// Kyverno, Crossplane, Capsule, rbac-manager and the like create bindings from objects of their own.
fn describes_binding(object: &Object, subject: &Subject, is_defined: bool) -> bool {
    let mut is_named = false;
    object.spec().walk(&mut |node| {
        if ["roleRef", "owners", "roleBindings", "clusterRoleBindings"].iter().any(|key| node.get(key).is_some()) {
            let items = node["subjects"].items().iter().chain(node["owners"].items());
            let mut entries = items.map(|item| SubjectRef::new(item, ""));
            // A template for any name is for accounts that are created along with the binding.
            is_named |= entries.any(|entry| subject.is_named_by(entry) && !(is_defined && is_open(entry.name)));
        }
    });
    is_named
}
