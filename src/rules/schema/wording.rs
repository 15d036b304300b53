//! The parts that the findings of several schema rules have in common.

use crate::base::diagnostic::{Finding, Fix};
use crate::base::wording;
use crate::model::Object;
use crate::model::validate::Violation;
use crate::model::validate::error::{Release, Replacement, ServedVersions, VersionBasis};

/// A finding with the violation's severity and place, and with the version that it depends on.
pub fn of_violation(violation: &Violation, message: String) -> Finding {
    let finding = Finding::new(violation.severity, violation.span, message);
    match &violation.version {
        Some(VersionBasis::Pinned(span)) => finding.label(*span, "the cluster's version is pinned here"),
        Some(VersionBasis::Assumed(assumption)) => finding.assuming(assumption.clone()),
        None => finding,
    }
}

/// "Deployment web: spec.replicas COMPLAINT". A base may bring one error to many objects, so the
/// complaint is the cause.
pub fn at_path(object: &Object, violation: &Violation, complaint: &str) -> Finding {
    with_title(&object.title(), violation, complaint).about(object.subject())
}

/// Like [`at_path`], for something that is not a whole object.
pub fn with_title(title: &str, violation: &Violation, complaint: &str) -> Finding {
    let path = &violation.path;
    let message = if path.is_empty() { format!("{title} {complaint}") } else { format!("{title}: {path} {complaint}") };
    of_violation(violation, message).cause(complaint)
}

/// "Deployment web COMPLAINT", for an error in the object's `apiVersion` or `kind`.
pub fn of_type(object: &Object, violation: &Violation, code: &'static str, complaint: &str) -> Finding {
    of_violation(violation, format!("{} {complaint}", object.title()))
        .about(object.subject())
        .key(code, &[object.api_version()])
        .cause(complaint)
}

pub fn not_served_by_crd(object: &Object, violation: &Violation, served: &ServedVersions) -> Finding {
    let complaint = format!("uses {}, which its CRD does not serve", object.api_version());
    of_type(object, violation, "not-served-by-crd", &complaint)
        .label(served.span, format!("serves {}", wording::list(&served.names)))
}

/// Adds the advice to use another API version.
pub fn with_upgrade(
    finding: Finding,
    object: &Object,
    violation: &Violation,
    replacement: Option<&Replacement>,
) -> Finding {
    match replacement {
        Some(new) => finding.help(format!("use {}", new.text)).fix(replace_type(object, violation, new)),
        None => finding,
    }
}

/// Rewrites the `apiVersion` or `kind` that the violation is about.
pub fn replace_type(object: &Object, violation: &Violation, replacement: &Replacement) -> Option<Fix> {
    let written = &object.node[violation.path.as_str()];
    Some(Fix::rename(replacement.fix?, written.span, written.text(), &replacement.text))
}

/// "Kubernetes 1.25".
pub fn release_name(release: Release) -> String {
    format!("{} {}", release.product, release.version)
}
