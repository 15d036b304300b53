//! Tells whether a finding is about an object, for annotations and for the config's `ignore[].object`.

use crate::base::diagnostic::Finding;
use crate::base::source::{Files, Span};
use crate::deploy;
use crate::model::Object;
use crate::project::Target;

/// The objects of a target that are `wanted`, or that a wanted HelmRelease renders.
pub fn select(target: &Target, wanted: impl Fn(&Object) -> bool) -> impl Iterator<Item = &Object> {
    let is_wanted = |release: &Object| deploy::is_helm_release(release) && wanted(release);
    let releases: Vec<bool> =
        target.units.iter().map(|unit| unit.declared_by.as_ref().is_some_and(is_wanted)).collect();
    target.index.objects().iter().filter(move |object| releases.get(object.unit) == Some(&true) || wanted(object))
}

/// `finding` is as its rule gave it, and `written` is where its span leads.
pub fn is_about(files: &Files, rule: &str, finding: &Finding, written: Span, object: &Object) -> bool {
    let is_inside = |span: Span| !span.is_none() && object.node.span.contains(span);
    is_inside(finding.span)
        || is_inside(written)
        || is_subject(finding, object)
        || (finding.key.is_none() && finding.message.starts_with(&format!("{} ", object.title())))
        // An overlay has set the field, and the same line may serve other objects too.
        || (has_name(finding, object.written_name()) && holds(object, finding.span))
        // A patch is no part of the object that it fails on.
        || (rule.starts_with("patch/")
            && finding.labels.iter().any(|label| is_inside(label.span) || is_inside(files.origin(label.span).span)))
}

/// A finding that is made during a build may not know the namespace that its object gets later.
fn is_subject(finding: &Finding, object: &Object) -> bool {
    finding.subject.as_ref().is_some_and(|subject| {
        subject.kind == object.kind
            && subject.name == object.written_name()
            && subject.namespace.as_ref().is_none_or(|namespace| *namespace == object.namespace)
    })
}

/// Whether the finding's subject has this name, or its key names something so.
fn has_name(finding: &Finding, name: &str) -> bool {
    let mut in_key = finding.key.iter().flat_map(|key| &key.names);
    finding.subject.as_ref().is_some_and(|subject| subject.name == name)
        || in_key.any(|named| named.rsplit([' ', '/']).next() == Some(name))
}

/// Whether one of the object's keys or scalars was written at `span`.
fn holds(object: &Object, span: Span) -> bool {
    let mut is_held = false;
    object.node.walk(&mut |node| {
        is_held |= (node.as_scalar().is_some() && node.span.contains(span))
            || node.entries().iter().any(|entry| entry.span().contains(span));
    });
    is_held && !span.is_none()
}
