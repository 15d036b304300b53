//! Admission hooks that may give Flux Kustomizations more variables than the repository shows.

use super::table::TABLE;
use crate::base::diagnostic::Unchecked;
use crate::deploy::flux;
use crate::model::Object;
use crate::project::Target;
use crate::rules::text::strings_containing;

/// The object that is, or installs, a hook that changes Flux Kustomizations.
pub fn find(target: &Target) -> Option<&Object> {
    target.index.objects().iter().find(|object| {
        let mentions = |text: &str| !strings_containing(&object.node, text).is_empty();
        if object.kind == "MutatingWebhookConfiguration" {
            mentions("kustomize.toolkit.fluxcd.io")
        } else if TABLE.mutating_groups.contains(object.group.as_str()) {
            !object.kind.starts_with("Validating") && mentions("postBuild")
        } else {
            flux::is_release(object) && object.name.contains("mutating") && object.name.contains("kustomiz")
        }
    })
}

/// `what` names the variables that the hook may add.
pub fn unchecked(hook: &Object, what: &str) -> Unchecked {
    Unchecked {
        what: what.to_owned(),
        reason: format!("{} may add them when they are applied", hook.title()),
        remedy: "set `postBuild` in the repository, with a patch in the parent Kustomization",
        span: hook.span(),
    }
}
