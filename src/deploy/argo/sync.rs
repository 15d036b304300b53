//! When in a sync Argo CD applies an object. This follows gitops-engine/pkg/sync of Argo CD 3.6.

use std::fmt;

use super::api::{self, GROUP};
use crate::model::Object;

const HOOK: &str = "argocd.argoproj.io/hook";
const HOOK_TYPES: [&str; 7] = ["PreSync", "Sync", "PostSync", "SyncFail", "Skip", "PreDelete", "PostDelete"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    PreSync,
    Sync,
    PostSync,
}

/// A step of a sync, which starts once all the objects of the one before are healthy (`Less` in sync_tasks.go).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SyncStep {
    pub phase: Phase,
    pub wave: i64,
}

impl SyncStep {
    /// The first step that applies the object. None for a hook that no successful sync runs (sync_phase.go).
    pub fn of(object: &Object) -> Option<SyncStep> {
        let own = own_hook_types(object);
        let of_helm = annotation_items(object, "helm.sh/hook");
        let is_hook =
            object.node["metadata"]["annotations"].get(HOOK).is_some() || !matches!(of_helm[..], [] | ["crd-install"]);
        let types = if own.is_empty() { of_helm } else { own };
        let phases = types.into_iter().filter_map(|name| match name {
            "PreSync" | "pre-install" | "pre-upgrade" => Some(Phase::PreSync),
            "Sync" => Some(Phase::Sync),
            "PostSync" | "post-install" | "post-upgrade" => Some(Phase::PostSync),
            _ => None,
        });
        let phase = if is_hook { phases.min()? } else { Phase::Sync };
        Some(SyncStep { phase, wave: api::wave(object).number })
    }
}

impl fmt::Display for SyncStep {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.phase {
            Phase::Sync => write!(out, "sync wave {}", self.wave),
            phase => write!(out, "wave {} of the {phase:?} phase", self.wave),
        }
    }
}

/// Whether Argo CD never applies the object (`Skip` in hook/hook.go).
pub fn is_skipped(object: &Object) -> bool {
    own_hook_types(object) == ["Skip"]
}

/// Whether the object is healthy only once its pods have started (`GetHealthCheckFunc` in ../health/health.go, and
/// resource_customizations/argoproj.io/Rollout).
pub fn waits_for_pods(object: &Object) -> bool {
    let spec = object.spec();
    let has_pods = spec["replicas"].text() != "0" && !spec["suspend"].is_true() && !spec["paused"].is_true();
    has_pods
        && matches!(
            (object.group.as_str(), object.kind.as_str()),
            ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
                | ("batch", "Job")
                | ("", "Pod")
                | (GROUP, "Rollout")
        )
}

fn own_hook_types(object: &Object) -> Vec<&str> {
    annotation_items(object, HOOK).into_iter().filter(|name| HOOK_TYPES.contains(name)).collect()
}

fn annotation_items<'a>(object: &'a Object, key: &str) -> Vec<&'a str> {
    let items = object.node["metadata"]["annotations"][key].text().split(',');
    items.map(str::trim).filter(|item| !item.is_empty()).collect()
}
