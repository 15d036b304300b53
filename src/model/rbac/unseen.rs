//! Bindings that may exist in the cluster although the target has no manifest for them.

use super::{Reach, Subject, SubjectRef, UnknownRights, is_open};
use crate::base::source::Span;
use crate::kube::unrendered::{Sought, UnrenderedSource};
use crate::lang::shell::UNKNOWN;
use crate::model::index::survey::looks_like_a_binding;
use crate::model::{Cause, Index, Lookup, Object, Site};

/// Why `subject` may have such a binding.
pub(super) fn unseen_binding<'a>(index: &Index, subject: &Subject) -> Option<UnknownRights<'a>> {
    let name = subject.name();
    let namespace = known_namespace(subject);
    let account =
        if subject.as_account().is_some() { index.find("", "ServiceAccount", namespace, name) } else { Lookup::Absent };
    let is_defined = matches!(account, Lookup::Present(_));
    let comes_with_cluster =
        matches!(&account, Lookup::Present(all) if all.iter().all(|found| found.comes_with_cluster()));
    let sought = Sought::new(namespace, name);
    let (reason, cause) = if comes_with_cluster && name != "default" {
        ("it comes with the cluster, and so do its bindings", Cause::Provided)
    } else if ["RoleBinding", "ClusterRoleBinding"].iter().any(|kind| index.is_external(kind, namespace, name)) {
        ("its binding is listed as `external`", Cause::Declared)
    } else if let Some(source) =
        index.unrendered_near(&sought).into_iter().find(|source| could_bind(source, subject, &sought, is_defined))
    {
        ("a chart or base that is not available may bind it", source.cause())
    } else if let Lookup::Unknown(cause @ Cause::Operator(_)) = account {
        ("an operator may make the account, and bind it", cause)
    } else {
        let survey = index.survey();
        let mut custom = survey.binding_describers.iter().map(|&position| &index.objects()[position]);
        let creator = custom.find(|object| describes_binding(object, subject, is_defined))?;
        ("an operator may bind it at run time", Cause::Operator(Site::of(creator)))
    };
    Some(UnknownRights { reason: reason.to_owned(), span: Span::NONE, cause: Some(cause), reach: Reach::Everything })
}

/// The account's namespace as [`Index::find`] takes it.
fn known_namespace(subject: &Subject) -> &str {
    subject.as_account().map(|(namespace, _)| namespace).filter(|namespace| *namespace != UNKNOWN).unwrap_or_default()
}

/// `is_defined` says that the subject is an account which the target defines.
fn could_bind(source: &UnrenderedSource, subject: &Subject, sought: &Sought, is_defined: bool) -> bool {
    let name = subject.name();
    let is_mentioned = source.names.iter().any(|known| known == name);
    if subject.as_account().is_none() {
        source.is_broken || is_mentioned
    } else if name == "default" {
        // Nearly all values mention `default`, and nearly no chart grants that account anything.
        source.is_broken && source.could_create(sought)
    } else if is_defined {
        // A chart binds its own accounts, and another only if it is told to or takes it for its own.
        let has_its_name = source.stems.iter().any(|stem| stem.chars().eq(name.chars().filter(|c| *c != '-')));
        is_mentioned || ((source.is_broken || has_its_name) && source.could_create(sought))
    } else {
        is_mentioned || source.could_create(sought)
    }
}

fn describes_binding(object: &Object, subject: &Subject, is_defined: bool) -> bool {
    let mut is_named = false;
    object.spec().walk(&mut |node| {
        if looks_like_a_binding(node) {
            let items = node["subjects"].items().iter().chain(node["owners"].items());
            let mut entries = items.map(|item| SubjectRef::new(item, ""));
            // A template for any name is for accounts that are created along with the binding.
            is_named |= entries.any(|entry| subject.is_named_by(entry) && !(is_defined && is_open(entry.name)));
        }
    });
    is_named
}
