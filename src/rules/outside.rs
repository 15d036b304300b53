//! Whether what a target lacks may come from outside it. Only a cluster is taken to be complete.

use crate::base::diagnostic::{Finding, Severity};
use crate::model::{Definition, Object};
use crate::project::{Project, Reason, Standing, Target, TargetKind};

/// The definition of an object in a target that may be applied beside `target`. `user` needs the object.
pub fn made_by_sibling<'a>(
    project: &'a Project,
    target: &Target,
    user: &Object,
    (group, kind): (&str, &str),
    namespace: &str,
    name: &str,
) -> Option<(&'a Target, Definition<'a>)> {
    if target.kind == TargetKind::Cluster {
        return None;
    }
    others(project, target).find_map(|other| {
        // A chart that no release uses is rendered into a namespace that stands for any.
        let is_any_namespace = namespace.is_empty() || [target.kind, other.kind].contains(&TargetKind::Chart);
        let mut namesakes = other.index.namesakes(group, kind, name).into_iter();
        let found = namesakes
            .find(|found| is_any_namespace || found.namespace().is_none_or(|own| own.is_empty() || own == namespace))?;
        (!is_alternative(project, other, user)).then_some((other, found))
    })
}

/// Whether the target is less than all that its cluster gets, so that it may well expect a Secret, an account
/// or a role to be there.
pub fn expects_surroundings(project: &Project, target: &Target, user: &Object) -> bool {
    match target.kind {
        TargetKind::Installation => true,
        TargetKind::Chart if target.evidence.reason == Reason::AppliesThisRepository => true,
        _ if target.standing() != Standing::Standalone => false,
        TargetKind::Chart => true,
        _ => others(project, target).any(|other| !is_alternative(project, other, user)),
    }
}

/// Turns the finding into advice: it only says what must be there before its target is applied.
pub fn as_prerequisite(finding: Finding) -> Finding {
    Finding { severity: Severity::Note, ..finding }.note("whoever applies this may provide it")
}

/// Whether `other` deploys `user` too, as another overlay of the same base does. Loose manifests are applied one by one.
pub fn is_alternative(project: &Project, other: &Target, user: &Object) -> bool {
    if other.kind == TargetKind::Manifests {
        return false;
    }
    let files = &project.workspace.files;
    let written = files.origin(user.node.span_of("kind")).span;
    other.index.named(&user.kind, &user.name).next().is_some()
        || other
            .index
            .of_kind(&user.group, &user.kind)
            .any(|object| files.origin(object.node.span_of("kind")).span == written)
}

/// The targets in use besides `target`.
pub fn others<'a>(project: &'a Project, target: &Target) -> impl Iterator<Item = &'a Target> {
    project.targets.iter().filter(move |other| other.name != target.name && other.is_in_use())
}
