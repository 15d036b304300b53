//! Tells whether a finding is about an object, for annotations and for the config's `ignore[].object`.

use crate::base::config::Ignore;
use crate::base::diagnostic::Finding;
use crate::base::source::{Files, Span};
use crate::deploy;
use crate::model::Object;
use crate::project::Target;

/// The objects that an annotation on `annotated` is for.
pub fn covered_by_annotation<'a>(target: &'a Target, annotated: &'a Object) -> Vec<&'a Object> {
    if !deploy::is_helm_release(annotated) {
        return vec![annotated];
    }
    select(target, |other| {
        other.kind == annotated.kind && other.name == annotated.name && other.namespace == annotated.namespace
    })
    .collect()
}

/// The objects that the entry's `object` patterns name, now or before an overlay renamed them.
pub fn covered_by_entry<'a>(target: &'a Target, entry: &Ignore) -> impl Iterator<Item = &'a Object> {
    select(target, |object| {
        let mut names = std::iter::once(&object.name).chain(&object.former_names);
        names.any(|name| entry.object.iter().any(|pattern| pattern.matches(&object.kind, &object.namespace, name)))
    })
}

/// The objects of a target that are `wanted`, or that a wanted HelmRelease renders.
fn select(target: &Target, wanted: impl Fn(&Object) -> bool) -> impl Iterator<Item = &Object> {
    let deployers = target.units.iter().map(|unit| unit.declared_by.as_ref());
    let releases: Vec<bool> = deployers
        .map(|deployer| deployer.is_some_and(|deployer| deploy::is_helm_release(deployer) && wanted(deployer)))
        .collect();
    target.index.objects().iter().filter(move |object| releases.get(object.unit) == Some(&true) || wanted(object))
}

/// `finding` is as its rule gave it, and `written` is where its span leads.
pub fn is_about(files: &Files, rule: &str, finding: &Finding, written: Span, object: &Object) -> bool {
    is_inside(object, finding.span)
        || is_inside(object, written)
        || is_subject(finding, object)
        // An overlay has set the field, and the same line may serve other objects too.
        || (has_name(finding, object.written_name()) && holds(object, finding.span))
        // A patch is no part of the object that it fails on.
        || (rule.starts_with("patch/")
            && finding.labels.iter().any(|label| is_inside(object, label.span) || is_inside(object, files.origin(label.span).span)))
}

fn is_inside(object: &Object, span: Span) -> bool {
    !span.is_none() && object.node.span.contains(span)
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
