//! Whether another target may make what a target lacks, because the two may go to one cluster.
//!
//! Nothing in the repository settles that, so the answer is a [`Cause`], which is listed as unchecked.

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use super::outside;
use crate::base::memo::Memo;
use crate::base::table;
use crate::deploy::argo;
use crate::kube::unrendered::Sought;
use crate::model::{Cause, Lookup, Object, Site};
use crate::project::{Project, Reason, Target, TargetKind};

/// The Deployment that every full installation of Argo CD has.
const ARGO_CD_SERVER: &str = "argocd-server";
static ARGO_CD_NAMES: LazyLock<Vec<&str>> =
    LazyLock::new(|| table::rows(include_str!("../../../rules/tables/argo-cd-names.tsv")).map(|[name]| name).collect());

/// Why an object that `user` needs and `target` lacks may be there all the same.
pub fn possible_maker(
    project: &Project,
    target: &Target,
    user: &Object,
    (group, kind): (&str, &str),
    namespace: &str,
    name: &str,
) -> Option<Cause> {
    if matches!((group, kind), ("", "Service") | ("apps", "Deployment" | "StatefulSet"))
        && let Some(cause) = unseen_argo_cd(project, target, namespace, name)
    {
        return Some(cause);
    }
    let sought = Sought::new(namespace, name);
    let unrendered_in = |other: &Target| {
        let mut sources = other.index.unrendered_near(&sought).into_iter();
        let source = sources.find(|source| {
            !source.is_broken
                && !namespace.is_empty()
                && source.namespace == namespace
                && source.could_create_a(group, kind, &sought)
        });
        source.map(|source| source.cause())
    };
    if target.kind != TargetKind::Cluster {
        return outside::others(project, target)
            .find_map(|other| unrendered_in(other).filter(|_| !outside::is_alternative(project, other, user)));
    }
    if let Some(cause) = project.targets.iter().filter(|other| may_set_up_a_cluster(other)).find_map(unrendered_in) {
        return Some(cause);
    }
    if !may_be_a_part(target) {
        return None;
    }
    outside::others(project, target).filter(|other| may_be_a_part(other)).find_map(|other| {
        let cause = match other.index.namesakes(group, kind, name).is_empty() {
            true => unrendered_in(other)?,
            false => match other.index.find(group, kind, namespace, name) {
                Lookup::Present(definitions) => Cause::OtherEntryPoint(Site::of(definitions.first()?.source()?)),
                Lookup::Absent | Lookup::Unknown(_) => return None,
            },
        };
        (!outside::is_alternative(project, other, user) && !overlap(target, other)).then_some(cause)
    })
}

/// Whether a person, a script or Terraform applies the target, as they do with what a cluster needs before it syncs.
fn may_set_up_a_cluster(target: &Target) -> bool {
    matches!(target.evidence.reason, Reason::AppliedByHand(_))
        || (target.kind == TargetKind::Installation && target.may_be_deployed())
}

/// Applications show that Argo CD runs in their namespace, also where it is installed by hand. `name` is that of a
/// Service or a workload, or the value of a label.
fn unseen_argo_cd(project: &Project, target: &Target, namespace: &str, name: &str) -> Option<Cause> {
    if !ARGO_CD_NAMES.contains(&name) || target.index.named("Deployment", ARGO_CD_SERVER).next().is_some() {
        return None;
    }
    let neighbours = outside::others(project, target).filter(|_| target.kind != TargetKind::Cluster);
    let mut applications =
        std::iter::once(target).chain(neighbours).flat_map(|it| it.index.of_kind(argo::GROUP, "Application"));
    let application = applications.find(|application| application.namespace == namespace)?;
    Some(Cause::UnseenArgoCd(Site::of(application)))
}

/// Whether the target is an entry point that does not show itself to be a whole cluster, as one directory of
/// Applications among several does not.
pub fn may_be_a_part(target: &Target) -> bool {
    target.kind == TargetKind::Cluster
        && matches!(
            target.evidence.reason,
            Reason::AppliesThisRepository | Reason::PartOfAnotherFleet | Reason::FilledInByParent
        )
}

/// Whether two targets have an object of one kind and name, as two environments do. Parts may each make a Namespace.
fn overlap(target: &Target, other: &Target) -> bool {
    #[derive(Default)]
    struct ByOtherTarget(Memo<String, bool>);
    target.index.derived(ByOtherTarget::default).0.get_or_wait(other.name.as_str(), || {
        let mut objects = target.index.objects().iter().filter(|object| object.kind != "Namespace");
        objects.any(|object| other.index.named(&object.kind, &object.name).any(|found| found.manifest().is_some()))
    })
}
