//! Tells whether a finding is about an object. Findings have places, and do not name their objects.

use crate::base::diagnostic::Finding;
use crate::base::source::{Files, Span};
use crate::deploy::flux;
use crate::model::{self, Object};
use crate::project::Target;

/// The objects of a target that are `wanted`, or that a wanted HelmRelease renders.
pub fn select(target: &Target, wanted: impl Fn(&Object) -> bool) -> impl Iterator<Item = &Object> {
    let is_wanted = |release: &Object| flux::is_release(release) && wanted(release);
    let releases: Vec<bool> =
        target.units.iter().map(|unit| unit.declared_by.as_ref().is_some_and(is_wanted)).collect();
    target.index.objects().iter().filter(move |object| releases.get(object.unit) == Some(&true) || wanted(object))
}

/// `finding` is as its rule gave it, and `written` is where its span leads.
pub fn is_about(files: &Files, rule: &str, finding: &Finding, written: Span, object: &Object) -> bool {
    let is_inside = |span: Span| !span.is_none() && object.node.span.contains(span);
    let is_named = || has_name(&finding.message, object.written_name());
    is_inside(finding.span)
        || is_inside(written)
        || starts_with_title(&finding.message, object)
        // An overlay has set the field, and the same line may serve other objects too.
        || (is_named() && holds(object, finding.span))
        // A patch is no part of the object that it fails on.
        || (rule.starts_with("patch/")
            && finding.labels.iter().any(|label| is_inside(label.span) || is_inside(files.origin(label.span).span)))
}

fn starts_with_title(message: &str, object: &Object) -> bool {
    message.starts_with(object.kind.as_str())
        && [object.namespace.as_str(), ""].into_iter().any(|namespace| {
            let rest = message.strip_prefix(&model::title(&object.kind, namespace, object.written_name()));
            rest.is_some_and(|rest| rest.starts_with([' ', ',']) || rest.starts_with(": "))
        })
}

fn has_name(message: &str, name: &str) -> bool {
    message.split([' ', ',', '`']).any(|word| word.trim_end_matches(':').rsplit('/').next() == Some(name))
}

fn holds(object: &Object, span: Span) -> bool {
    let mut is_held = false;
    object.node.walk(&mut |node| {
        is_held |= (node.as_scalar().is_some() && node.span.contains(span))
            || node.entries().iter().any(|entry| entry.span().contains(span));
    });
    is_held && !span.is_none()
}
