//! Pods that an Argo CD Application starts before what they need. Argo CD waits for them, so its first sync hangs.

use rustc_hash::FxHashSet;

use crate::base::source::Span;
use crate::deploy::argo::is_application;
use crate::deploy::argo::sync::{self, SyncStep};
use crate::model::{Object, Reference};
use crate::project::Target;

pub struct LateObject<'a> {
    pub user: &'a Object,
    pub user_step: SyncStep,
    pub reference: &'a Reference,
    /// The object that is needed, or what a controller makes it from.
    pub provider: &'a Object,
    pub provider_step: SyncStep,
}

/// Each pair of a user and a provider once.
pub fn late_objects(target: &Target) -> Vec<LateObject<'_>> {
    let is_synced: Vec<bool> =
        target.units.iter().map(|unit| unit.declared_by.as_ref().is_some_and(is_application)).collect();
    let mut late = Vec::new();
    let mut seen = FxHashSet::default();
    for (user, reference) in target.index.references().filter(|(user, _)| is_synced[user.unit]) {
        if sync::waits_for_pods(user)
            && let Some(user_step) = SyncStep::of(user)
            && stops_pods(user, reference)
            && let Some((provider_step, provider)) = first_provider(target, user, reference)
            && provider_step > user_step
            && seen.insert((std::ptr::from_ref(user), std::ptr::from_ref(provider)))
        {
            late.push(LateObject { user, user_step, reference, provider, provider_step });
        }
    }
    late
}

/// The kubelet tries to pull an image without a pull secret that is missing.
fn stops_pods(user: &Object, reference: &Reference) -> bool {
    let is_needed = match (reference.to.group.as_str(), reference.to.kind.as_str()) {
        ("", "ServiceAccount") => reference.name.value != "default",
        ("", "Secret") => !is_pull_secret(user, reference.name.span),
        ("", "ConfigMap" | "PersistentVolumeClaim") => true,
        _ => false,
    };
    is_needed && !reference.keys_only
}

fn is_pull_secret(user: &Object, name: Span) -> bool {
    let paths = ["spec.imagePullSecrets.*.name", "spec.template.spec.imagePullSecrets.*.name"];
    paths.iter().flat_map(|path| user.node.all(path)).any(|node| node.span == name)
}

/// None unless only the Application of `user` makes the object.
fn first_provider<'a>(target: &'a Target, user: &Object, reference: &Reference) -> Option<(SyncStep, &'a Object)> {
    let Reference { to, namespace, name, .. } = reference;
    let definitions = target.index.present(&to.group, &to.kind, namespace, &name.value)?;
    if target.index.is_external(&to.kind, namespace, &name.value) {
        return None;
    }
    let mut providers = Vec::new();
    for definition in definitions {
        let provider = definition.source().filter(|provider| provider.unit == user.unit)?;
        providers.extend(SyncStep::of(provider).map(|step| (step, provider)));
    }
    providers.into_iter().min_by_key(|(step, _)| *step)
}
