//! A field names an object that nothing makes. This is the check behind the rules
//! `refs/missing-secret`, `refs/missing-service` and so on, which differ only in the kind.

use smol_str::SmolStr;

use super::lookup::{look_up, noun};
use super::near_miss::{self, MissingObject};
use super::{in_values, optional};
use crate::base::config::KindName;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::typo;
use crate::deploy::flux::{self, SOURCE_GROUP};
use crate::deploy::{self, argo};
use crate::kube::unrendered::{Sought, squash};
use crate::model::{self, Cause, Definition, Index, Lookup, Object, Reference, Site};
use crate::project::{Project, Target, TargetKind};
use crate::rules::grouping::group_in_order;
use crate::rules::{Output, other_targets, outside};

/// More labels would bury the near miss.
const MAX_OTHER_USES: usize = 3;

/// What a reference points at, which decides the rule that checks it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Referent {
    ServiceAccount,
    ConfigMap,
    Secret,
    Claim,
    Service,
    /// A Flux source.
    Source,
    /// An Argo CD AppProject.
    Project,
    Other,
}

impl Referent {
    fn of(kind: &KindName) -> Referent {
        match (kind.group.as_str(), kind.kind.as_str()) {
            ("", "ServiceAccount") => Referent::ServiceAccount,
            ("", "ConfigMap") => Referent::ConfigMap,
            ("", "Secret") => Referent::Secret,
            ("", "PersistentVolumeClaim") => Referent::Claim,
            ("", "Service") => Referent::Service,
            (SOURCE_GROUP, _) => Referent::Source,
            ("argoproj.io", "AppProject") => Referent::Project,
            _ => Referent::Other,
        }
    }
}

pub fn check(referent: Referent, project: &Project, target: &Target, output: &mut Output) {
    let references = target
        .index
        .references()
        .filter(|(_, reference)| Referent::of(&reference.to) == referent && !reference.keys_only);
    let (references, left_to_cluster): (Vec<_>, Vec<_>) =
        references.partition(|(user, reference)| must_resolve_in(target, user, reference));
    for (user, reference) in left_to_cluster.into_iter().filter(|_| target.is_in_use()) {
        if matches!(look_up(&target.index, user, reference), Lookup::Absent) {
            let Reference { to, namespace, name, .. } = reference;
            output.hide(&Cause::NoCluster, model::title(&to.kind, namespace, &name.value), name.span);
        }
    }
    // One missing object is one finding, however many fields name it.
    for uses in group_in_order(references, |&(_, field)| (&field.to, &field.namespace, &field.name.value)) {
        let (user, reference) = uses[0];
        let Reference { to, namespace, name, .. } = reference;
        let missing = MissingObject { kind: to, namespace, name: &name.value };
        match look_up(&target.index, user, reference) {
            Lookup::Present(definitions) => {
                output.add_all(never_applied(target, user, reference, &definitions));
                output.add_all(other_kind_of_bootstrap(&target.index, user, reference, &definitions));
                continue;
            }
            Lookup::Absent => {}
            // An operator hardly makes a garbled form of a name that is there.
            Lookup::Unknown(Cause::Operator(_)) if near_miss::is_garbled(&target.index, missing) => {}
            // Nor does a chart make a clear typo, or a garbled form of a source, of which it makes few.
            Lookup::Unknown(Cause::Unrendered(_)) if near_miss::is_clear_typo(&target.index, missing) => {}
            Lookup::Unknown(Cause::Unrendered(_))
                if referent == Referent::Source && is_garbled_source(&target.index, missing) => {}
            Lookup::Unknown(cause) => {
                output.hide(&cause, model::title(&to.kind, namespace, &name.value), name.span);
                continue;
            }
        }
        let possible_maker = match referent {
            Referent::Source => left_to_bootstrap(project, target, missing),
            Referent::Project => unrendered_project(project, target, &name.value),
            Referent::Service => only_maker_of_services(&target.index, missing),
            Referent::Other => workload_of_the_cluster(&target.index, missing),
            _ => None,
        };
        if let Some(cause) = possible_maker.or_else(|| near_miss::maker_elsewhere(project, target, user, missing)) {
            output.hide(&cause, model::title(&to.kind, namespace, &name.value), name.span);
            continue;
        }
        let mut finding = finding(referent, project, target, user, reference).mendable();
        for (other, reference) in uses.iter().skip(1).take(MAX_OTHER_USES) {
            finding = finding.label(reference.name.span, format!("{} needs it too", other.title()));
        }
        let finding = weigh(referent, project, target, user, missing, finding);
        // The note is shown only on request, and the keys or the ports of such an object are not checked at all.
        if finding.severity == Severity::Note && target.is_in_use() {
            output.hide(&Cause::NoCluster, model::title(&to.kind, namespace, &name.value), name.span);
        }
        output.add(finding);
    }
    let of_outputs = target.index.references().filter(|(_, reference)| reference.keys_only);
    for (user, reference) in target.index.optional_references().chain(of_outputs) {
        if Referent::of(&reference.to) == referent {
            optional::check(project, target, user, reference, output);
        }
    }
    output.add_all(in_values::typos(project, target, |kind| Referent::of(kind) == referent));
}

/// The bootstrap's own source counts as there.
fn is_garbled_source(index: &Index, missing: MissingObject) -> bool {
    near_miss::is_garbled(index, missing) || typo::is_garbled(missing.name, "flux-system")
}

/// The finding for an object that has only a manifest which Flux is told to ignore.
fn never_applied(target: &Target, user: &Object, reference: &Reference, definitions: &[Definition]) -> Option<Finding> {
    let ignored = definitions.iter().find_map(|found| found.manifest()).filter(|object| flux::is_ignored(object))?;
    target.units.get(ignored.unit)?.declared_by.as_ref().filter(|owner| flux::is_flux_kustomization(owner))?;
    let has_another_maker = definitions.iter().any(|found| found.source().is_none_or(|it| !std::ptr::eq(it, ignored)));
    if has_another_maker || target.index.is_external(&ignored.kind, &ignored.namespace, &ignored.name) {
        return None;
    }
    let message = format!("{} needs {}, which Flux is told never to apply", user.title(), ignored.title());
    let finding = Finding::warning(reference.name.span.or(user.span()), message)
        .about(user.subject())
        .key("never-applied", &[&ignored.title()])
        .label(ignored.span(), "has `kustomize.toolkit.fluxcd.io/ssa: Ignore`")
        .external(&ignored.kind, &ignored.namespace, &ignored.name)
        .help("write `IfNotPresent` to have it applied once, or list it under `external` if it is made elsewhere");
    Some(finding.mendable())
}

/// The source `flux-system` counts as there, whatever its kind. A manifest of it shows which kind it has.
fn other_kind_of_bootstrap(
    index: &Index,
    user: &Object,
    reference: &Reference,
    found: &[Definition],
) -> Option<Finding> {
    let Reference { to, namespace, name, .. } = reference;
    if to.group != SOURCE_GROUP || !found.iter().all(|definition| definition.comes_with_cluster()) {
        return None;
    }
    let mut namesakes = index.manifests_named(&name.value).into_iter();
    let actual = namesakes.find(|object| object.group == SOURCE_GROUP && object.namespace == *namespace)?;
    let missing = model::title(&to.kind, namespace, &name.value);
    let message = format!("{} needs {missing}, but the bootstrap makes a source of another kind", user.title());
    let finding = Finding::warning(name.span.or(user.span()), message)
        .about(user.subject())
        .key("other-kind", &[&missing])
        .label(actual.span(), format!("this is of kind {}", actual.kind))
        .help(format!("did you mean the {} of that name?", actual.kind));
    (actual.kind != to.kind && !index.is_external(&to.kind, namespace, &name.value)).then_some(finding)
}

/// `flux bootstrap` applies a cluster's `flux-system` directory, also where the cluster's kustomization leaves it out.
fn left_to_bootstrap(project: &Project, target: &Target, missing: MissingObject) -> Option<Cause> {
    let directory = target.path.join("flux-system");
    let bootstrap = project.targets.iter().filter(|other| other.path == directory);
    let mut sources = bootstrap.flat_map(|other| other.index.of_kind(&missing.kind.group, &missing.kind.kind));
    let source = sources.find(|source| source.name == missing.name && source.namespace == missing.namespace)?;
    Some(Cause::Bootstrap(Site::of(source)))
}

/// A chart that is not available, in a namespace where nothing else makes a Service. Its Services may have any name,
/// though hardly a garbled form of its own.
fn only_maker_of_services(index: &Index, missing: MissingObject) -> Option<Cause> {
    if missing.namespace.is_empty() || index.neighbours("Service", missing.namespace).next().is_some() {
        return None;
    }
    let mut sources = index.unrendered().iter().filter(|source| source.namespace == missing.namespace).peekable();
    let first = *sources.peek()?;
    let mut stems = sources.flat_map(|source| &source.stems);
    let is_garbled =
        |stem: &SmolStr| missing.name.split('-').chain([missing.name]).any(|it| typo::is_typo(&squash(it), stem));
    (!stems.any(is_garbled)).then(|| first.cause())
}

/// A distribution runs its own workloads in kube-system, such as the network plugin.
fn workload_of_the_cluster(index: &Index, missing: MissingObject) -> Option<Cause> {
    let is_there = missing.kind.group == "apps" && missing.namespace == "kube-system";
    (is_there && !near_miss::is_garbled(index, missing)).then_some(Cause::SystemNamespace)
}

/// A target without any AppProject joins an Argo CD that is set up elsewhere, perhaps by a chart that is not available.
/// A target with projects of its own gets only those that the values of a script's or Terraform's chart name.
fn unrendered_project(project: &Project, target: &Target, name: &str) -> Option<Cause> {
    let has_own = has_projects(target);
    let others = project.targets.iter().filter(|other| other.may_be_deployed());
    let others = others.filter(|other| !has_own || other.kind == TargetKind::Installation);
    let sources = others.flat_map(|other| other.index.unrendered()).filter(|it| !it.source.is_broken);
    let mut sources = sources.filter(|it| !has_own || it.source.names.iter().any(|known| known == name));
    sources.find(|it| it.source.could_create_a(argo::GROUP, "AppProject", &Sought::new("", name))).map(|it| it.cause())
}

/// The AppProject that another target has for a target without any, which joins that one's Argo CD.
fn project_elsewhere<'a>(project: &'a Project, target: &Target, name: &str) -> Option<(&'a Target, &'a Object)> {
    if has_projects(target) {
        return None;
    }
    let mut others = project.targets.iter().filter(|other| other.may_be_deployed());
    others.find_map(|other| Some((other, other.index.of_kind(argo::GROUP, "AppProject").find(|it| it.name == name)?)))
}

fn has_projects(target: &Target) -> bool {
    target.index.of_kind(argo::GROUP, "AppProject").next().is_some()
}

/// Explains a finding, and makes it a note if the target only takes the object from outside.
fn weigh(
    referent: Referent,
    project: &Project,
    target: &Target,
    user: &Object,
    missing: MissingObject,
    finding: Finding,
) -> Finding {
    let MissingObject { kind, namespace, name } = missing;
    if !near_miss::is_renamed(&target.index, missing)
        && let Some((sibling, found)) =
            outside::made_by_sibling(project, target, user, (&kind.group, &kind.kind), namespace, name)
    {
        let finding = finding.label(found.span(), format!("target {} makes it", sibling.name));
        return outside::as_prerequisite(finding).help(format!("apply {} first", sibling.name));
    }
    if referent == Referent::Project
        && let Some((other, found)) = project_elsewhere(project, target, name)
    {
        let finding = finding.label(found.span(), format!("target {} makes it", other.name));
        return finding.help(format!("make it here too, unless {} is the same cluster", other.name));
    }
    // A published chart may well ask its users for a ConfigMap.
    let is_often_provided = matches!(referent, Referent::Secret | Referent::ServiceAccount)
        || (referent == Referent::ConfigMap && target.kind == TargetKind::Chart);
    let is_prerequisite = is_often_provided
        && outside::expects_surroundings(project, target, user)
        && !near_miss::shows_a_mistake(project, target, user, missing);
    let finding = near_miss::explain(project, target, missing, finding);
    if is_prerequisite { outside::as_prerequisite(finding) } else { finding }
}

/// Only a cluster is complete. Other targets may rely on shared objects and on other namespaces, but hardly on a garbled
/// form of a name that they have themselves.
fn must_resolve_in(target: &Target, user: &Object, reference: &Reference) -> bool {
    let is_same_namespace = reference.namespace == user.namespace || user.namespace.is_empty();
    let Reference { to, namespace, name, .. } = reference;
    let missing = MissingObject { kind: to, namespace, name: &name.value };
    let is_garbled =
        || near_miss::is_garbled(&target.index, missing) || near_miss::is_clear_typo(&target.index, missing);
    target.kind == TargetKind::Cluster || (!reference.is_shared && is_same_namespace) || is_garbled()
}

fn finding(referent: Referent, project: &Project, target: &Target, user: &Object, reference: &Reference) -> Finding {
    let Reference { to, namespace, name, .. } = reference;
    let missing = model::title(&to.kind, namespace, &name.value);
    let message = format!("{} needs {missing}, which nothing in this {} makes", user.title(), noun(target));
    let finding =
        Finding::new(severity(referent, project, target, user, &name.value), name.span.or(user.span()), message)
            .about(user.subject())
            .key("missing", &[&missing])
            .cause(to.kind.as_str())
            .grouped_by(&missing)
            .caption(format!("no such {to}"));
    match referent {
        Referent::ServiceAccount => finding.note("the API server refuses a pod whose ServiceAccount does not exist"),
        _ => finding,
    }
}

/// People make Secrets and the like by hand, but hardly ever accounts, sources or projects.
fn severity(referent: Referent, project: &Project, target: &Target, user: &Object, name: &str) -> Severity {
    match referent {
        _ if target.kind != TargetKind::Cluster => Severity::Warning,
        Referent::Source if applies_another_repository(target, user) => Severity::Warning,
        Referent::Source if comes_with_the_setup(target, user, name) => Severity::Warning,
        Referent::Source if is_set_up_elsewhere(project, &target.index) => Severity::Warning,
        Referent::ServiceAccount if has_unseen_manifests(target, &user.namespace) => Severity::Warning,
        // Whoever keeps no project here keeps them with Argo CD's own setup.
        Referent::Project if !has_projects(target) && !typo::is_typo(name, "default") => Severity::Warning,
        Referent::ServiceAccount | Referent::Source | Referent::Project => Severity::Error,
        _ => Severity::Warning,
    }
}

/// Whoever applies an entry point that has no source of its own must bring one, as Terraform often does.
fn comes_with_the_setup(target: &Target, user: &Object, name: &str) -> bool {
    let is_of_entry_point = |object: &Object| target.units[object.unit].declared_by.is_none();
    let mut sources = target.index.objects().iter().filter(|object| object.group == SOURCE_GROUP);
    let kustomizations = target.index.of_kind(flux::KUSTOMIZE_GROUP, "Kustomization");
    let mut wanted = kustomizations.map(|unit| unit.spec()["sourceRef"]["name"].text()).chain(["flux-system"]);
    other_targets::may_be_a_part(target)
        && flux::is_flux_kustomization(user)
        && is_of_entry_point(user)
        && !sources.any(is_of_entry_point)
        && !wanted.any(|other| other != name && typo::is_garbled(name, other))
}

/// Whether several Flux Kustomizations all share one source, which only another target has.
/// Flux could not have started without that source, so a setup that is not read applies that target too.
fn is_set_up_elsewhere(project: &Project, index: &Index) -> bool {
    let kustomizations = index.of_kind(flux::KUSTOMIZE_GROUP, "Kustomization");
    let wanted: Vec<&str> = kustomizations.map(|unit| unit.spec()["sourceRef"]["name"].text()).collect();
    let [shared, _, ..] = wanted[..] else { return false };
    let has_it = |index: &Index| index.manifests_named(shared).iter().any(|object| object.group == SOURCE_GROUP);
    shared != "flux-system"
        && wanted.iter().all(|name| *name == shared)
        && !has_it(index)
        && project.targets.iter().any(|other| other.kind != TargetKind::Cluster && has_it(&other.index))
}

/// Whether a Flux Kustomization applies another repository than `user`'s, which may hold any source.
fn applies_another_repository(target: &Target, user: &Object) -> bool {
    unavailable_units(target)
        .filter(|deployer| flux::is_flux_kustomization(deployer))
        .any(|kustomization| kustomization.spec()["sourceRef"] != user.spec()["sourceRef"])
}

/// Whether another repository's manifests go into this namespace. Unlike a chart's, they may have any name.
fn has_unseen_manifests(target: &Target, namespace: &str) -> bool {
    unavailable_units(target).filter_map(deploy::declaration).any(|unit| unit.namespace_of_manifests == Some(namespace))
}

/// The objects that declare the units whose files are not available.
fn unavailable_units(target: &Target) -> impl Iterator<Item = &Object> {
    let unavailable = target.units.iter().filter(|unit| unit.directories.is_empty() && !unit.unchecked.is_empty());
    unavailable.filter_map(|unit| unit.declared_by.as_ref())
}
