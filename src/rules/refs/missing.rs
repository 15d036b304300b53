//! A field names an object that nothing makes. The rules differ only in the kinds that they look up.

use rustc_hash::FxHashMap;

use super::near_miss::{self, Wanted};
use crate::base::diagnostic::{Finding, Severity};
use crate::deploy::flux::{self, SOURCE_GROUP};
use crate::kube::unrendered::{UnrenderedSource, squash};
use crate::model::{self, Lookup, Object, Reference};
use crate::project::{Project, Target, TargetKind};
use crate::rules::Output;

/// More would bury the near miss.
const MAX_OTHER_USES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    ServiceAccount,
    ConfigMap,
    Secret,
    Claim,
    Service,
    Source,
    Project,
    Other,
}

impl Sort {
    fn of(reference: &Reference) -> Sort {
        match (reference.to.group.as_str(), reference.to.kind.as_str()) {
            ("", "ServiceAccount") => Sort::ServiceAccount,
            ("", "ConfigMap") => Sort::ConfigMap,
            ("", "Secret") => Sort::Secret,
            ("", "PersistentVolumeClaim") => Sort::Claim,
            ("", "Service") => Sort::Service,
            (SOURCE_GROUP, _) => Sort::Source,
            ("argoproj.io", "AppProject") => Sort::Project,
            _ => Sort::Other,
        }
    }
}

pub fn check(sort: Sort, project: &Project, target: &Target, output: &mut Output) {
    let is_complete = target.kind == TargetKind::Cluster;
    let is_checked = |object: &Object, reference: &Reference| {
        let is_next_door = reference.namespace == object.namespace || object.namespace.is_empty();
        Sort::of(reference) == sort && !reference.keys_only && (is_complete || (!reference.is_shared && is_next_door))
    };
    // One missing object is one fault, however many fields name it.
    let mut groups = Vec::<Vec<(&Object, &Reference)>>::new();
    let mut positions = FxHashMap::default();
    for (object, reference) in target.index.references().filter(|(object, it)| is_checked(object, it)) {
        let position =
            *positions.entry((&reference.to, &reference.namespace, &reference.name.value)).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
        groups[position].push((object, reference));
    }
    for uses in groups {
        let (object, Reference { to, namespace, name, .. }) = uses[0];
        // A chart cannot make what its release needs before it is installed.
        let counts = |gap: &UnrenderedSource| {
            gap.is_broken || !flux::is_release(object) || !gap.stems.contains(&squash(&object.name))
        };
        if !matches!(target.index.find_among(counts, &to.group, &to.kind, namespace, &name.value), Lookup::Absent) {
            continue;
        }
        let missing = model::title(&to.kind, namespace, &name.value);
        let message = format!("{} needs {missing}, which nothing in this {} makes", object.title(), noun(target));
        let mut finding = Finding::new(severity(sort, target, object), name.span.or(object.span()), message)
            .caption(format!("no such {to}"))
            .cause(to.kind.as_str());
        for (other, reference) in uses.iter().skip(1).take(MAX_OTHER_USES) {
            finding = finding.label(reference.name.span, format!("{} needs it too", other.title()));
        }
        if sort == Sort::ServiceAccount {
            finding = finding.note("the API server refuses a pod whose ServiceAccount does not exist");
        }
        super::add_lack(
            project,
            target,
            near_miss::explain(project, target, Wanted { kind: to, namespace, name: &name.value }, finding),
            output,
        );
    }
}

/// People make Secrets and the like by hand, but hardly ever accounts, sources or projects.
fn severity(sort: Sort, target: &Target, user: &Object) -> Severity {
    // A layer from another repository may bring any source.
    let has_foreign_layer = || {
        let foreign = target.units.iter().filter(|unit| unit.directories.is_empty() && !unit.unchecked.is_empty());
        let mut layers =
            foreign.filter_map(|unit| unit.declared_by.as_ref()).filter(|it| flux::is_flux_kustomization(it));
        layers.any(|layer| layer.spec()["sourceRef"] != user.spec()["sourceRef"])
    };
    match sort {
        _ if target.kind != TargetKind::Cluster => Severity::Warning,
        Sort::Source if has_foreign_layer() => Severity::Warning,
        Sort::ServiceAccount | Sort::Source | Sort::Project => Severity::Error,
        _ => Severity::Warning,
    }
}

/// What a message calls the target.
pub(super) fn noun(target: &Target) -> &'static str {
    match target.kind {
        TargetKind::Cluster | TargetKind::Destination => "cluster",
        TargetKind::Kustomization | TargetKind::Unreached => "kustomization",
        TargetKind::Chart => "chart",
        TargetKind::Manifests => "folder",
        TargetKind::Input => "input",
    }
}
