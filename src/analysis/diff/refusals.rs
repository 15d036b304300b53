//! The updates that the API server refuses, though each side alone is valid.

use super::objects::Matched;
use super::{Side, Sides, immutable, pairs, removals};
use crate::analysis::Analysis;
use crate::base::diagnostic::Severity;
use crate::base::source::Span;
use crate::deploy::{self, Unit};
use crate::model::Object;
use crate::project::Target;

pub struct RefusedUpdate {
    pub target: String,
    /// As it is now.
    pub object: Object,
    pub change: ForbiddenChange,
    pub doubt: Option<Doubt>,
}

pub struct ForbiddenChange {
    pub field: String,
    /// Reads on from "which".
    pub limit: String,
    /// Where the field is set now.
    pub span: Span,
}

/// Why the cluster may not have the old object when the new one is applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// It is a Job that is deleted some time after it ends, or by whoever runs it.
    ShortLived,
    /// The server refuses the old object, so it cannot have been stored like that.
    WasInvalid,
    /// Another unit applied it, and may delete it first.
    HasMoved,
}

impl Analysis<'_> {
    /// Empty unless there is an earlier revision.
    pub fn refused_updates(&self) -> Vec<RefusedUpdate> {
        let Some(earlier) = self.earlier else { return Vec::new() };
        let earlier = Analysis::new(earlier);
        let sides = Sides { old: Side::new(&earlier), new: Side::new(self) };
        let mut refused = Vec::new();
        for pair in pairs::of(earlier.project, self.project).iter().filter(|pair| pair.is_deployed()) {
            let (Some(old_target), Some(target)) = (pair.old, pair.new) else { continue };
            for (old, new) in Matched::of(&sides, pair).changed {
                let units = [&old_target.units[old.unit], &target.units[new.unit]];
                if !is_updated(units, old, new) || deploy::is_replaced(units[1].declared_by.as_ref(), new) {
                    continue;
                }
                for change in immutable::changed(old, new, &target.index).into_iter().chain(dropped_storage(old, new)) {
                    let doubt = doubt(&earlier, old_target, units, old);
                    refused.push(RefusedUpdate { target: target.name.clone(), object: new.clone(), change, doubt });
                }
            }
        }
        refused
    }
}

/// Whether the deployer sends `new` as a change of `old`.
pub(super) fn is_updated([old_unit, new_unit]: [&Unit; 2], old: &Object, new: &Object) -> bool {
    let is_sent = |owner: &Object| deploy::reconciler(owner).is_none_or(|reconciler| reconciler.updates(owner, new));
    // With a new hash or `generateName` an object is a new one to the server, and a hook is made anew each time.
    let is_same_object = old.name == new.name && !new.name.is_empty() && !new.is_hook;
    let is_reinstalled =
        old_unit.title() == new_unit.title() && removals::changed_identity(old_unit, new_unit).is_some();
    is_same_object && !is_reinstalled && new_unit.declared_by.as_ref().is_none_or(is_sent)
}

/// The server keeps each version that it has stored in `status.storedVersions`, and all of those must be listed
/// (`ValidateCustomResourceDefinitionStoredVersions` in pkg/apis/apiextensions/validation of apiextensions-apiserver).
fn dropped_storage(old: &Object, new: &Object) -> Option<ForbiddenChange> {
    if !new.is("apiextensions.k8s.io", "CustomResourceDefinition") {
        return None;
    }
    let stored = old.spec()["versions"].items().iter().find(|version| version["storage"].is_true())?["name"].text();
    let is_listed = new.spec()["versions"].items().iter().any(|version| version["name"].text() == stored);
    (!is_listed).then(|| ForbiddenChange {
        field: "spec.versions".to_owned(),
        limit: format!("must keep the stored version {stored}"),
        span: new.spec().span_of("versions"),
    })
}

fn doubt(earlier: &Analysis, target: &Target, [old_unit, new_unit]: [&Unit; 2], old: &Object) -> Option<Doubt> {
    let is_cleaned_up = new_unit.declared_by.is_none() || old.spec().get("ttlSecondsAfterFinished").is_some();
    let mut violations = earlier.violations(target).filter(|(object, _)| std::ptr::eq(*object, old));
    if old.is("batch", "Job") && is_cleaned_up {
        Some(Doubt::ShortLived)
    } else if violations.any(|(_, violation)| violation.severity == Severity::Error) {
        Some(Doubt::WasInvalid)
    } else {
        (old_unit.title() != new_unit.title()).then_some(Doubt::HasMoved)
    }
}
