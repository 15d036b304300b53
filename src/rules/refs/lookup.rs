//! What the checks of required and of optional references share.

use crate::deploy::flux;
use crate::kube::unrendered::{UnrenderedSource, squash};
use crate::model::{Definition, Index, Lookup, Object, Reference};
use crate::project::{Target, TargetKind};

pub fn look_up<'a>(index: &'a Index, user: &Object, reference: &Reference) -> Lookup<Vec<Definition<'a>>> {
    // A chart cannot make what its own release needs before it is installed.
    let could_make_it = |source: &UnrenderedSource| {
        source.is_broken || !flux::is_release(user) || !source.stems.contains(&squash(&user.name))
    };
    let Reference { to, namespace, name, .. } = reference;
    index.find_among(could_make_it, &to.group, &to.kind, namespace, &name.value)
}

/// What a message calls the target.
pub fn noun(target: &Target) -> &'static str {
    match target.kind {
        TargetKind::Cluster | TargetKind::Destination => "cluster",
        TargetKind::Kustomization | TargetKind::Unreached => "kustomization",
        TargetKind::Installation => "installation",
        TargetKind::Chart => "chart",
        TargetKind::Manifests => "directory",
        TargetKind::Input => "input",
    }
}
