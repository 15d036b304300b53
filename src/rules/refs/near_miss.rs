//! Finds what was probably meant when a name leads nowhere.

use super::spellings;
use crate::base::config::KindName;
use crate::base::diagnostic::{Finding, Fix};
use crate::base::source::{Span, path};
use crate::base::typo;
use crate::model::{self, Cause, Definition, Index, Object};
use crate::project::{Project, Target, TargetKind};
use crate::render::helm::STAND_IN_NAME;
use crate::rules::{other_targets, outside, vocabulary};

/// Among how many names a loose likeness is sought, such as the same words in another order. A typo is found among all.
const MAX_CANDIDATES: usize = 300;

#[derive(Clone, Copy)]
pub struct MissingObject<'a> {
    pub kind: &'a KindName,
    /// As in [`model::Object::namespace`].
    pub namespace: &'a str,
    pub name: &'a str,
}

/// An object that may have been meant.
struct NearMiss {
    span: Span,
    label: String,
    advice: String,
    /// The name that a fix may write in place of the missing one.
    replacement: Option<String>,
}

impl NearMiss {
    fn new(span: Span, label: impl Into<String>, advice: impl Into<String>) -> NearMiss {
        NearMiss { span, label: label.into(), advice: advice.into(), replacement: None }
    }
}

/// Adds the near miss, if there is one, and the line that declares the object external.
pub fn explain(project: &Project, target: &Target, missing: MissingObject, finding: Finding) -> Finding {
    let MissingObject { kind, namespace, name } = missing;
    let entry = if namespace.is_empty() { format!("{kind}/{name}") } else { format!("{kind}/{namespace}/{name}") };
    let external = format!("if it is made outside this repository, add `external: [{entry}]` to .seaworthy.yaml");
    let finding = finding.external(&kind.kind, namespace, name);
    let Some(NearMiss { span, label, advice, replacement }) = find(project, target, missing) else {
        return finding.help(external);
    };
    // A fix never changes who has which rights, and these kinds give rights.
    let gives_rights = matches!(kind.kind.as_str(), "ServiceAccount" | "AppProject");
    let fix = if gives_rights { None } else { Fix::guess(finding.span, name, replacement.as_deref()) };
    finding.label(span, label).help(format!("{advice} Or, {external}")).fix(fix)
}

/// Whether the repository shows that the object was meant to come with `user`, and not from outside.
pub fn shows_a_mistake(project: &Project, target: &Target, user: &Object, missing: MissingObject) -> bool {
    let index = &target.index;
    let is_misspelt_default = missing.kind.kind == "ServiceAccount" && typo::is_garbled(missing.name, "default");
    // Nobody but the chart names an object after the release.
    missing.name.contains(STAND_IN_NAME)
        || is_misspelt_default
        || is_renamed(index, missing)
        || created_under_another_name(index, missing).is_some()
        || in_another_namespace(index, missing).is_some()
        || of_another_kind(index, missing).is_some()
        || has_misnamed_neighbour(index, missing)
        || garbled_before_renaming(index, missing).is_some()
        || spellings::usual(index, missing.kind, missing.namespace, missing.name).is_some()
        || is_left_out(project, target, user, missing)
}

/// Why another target may make the object, unless a similar name in this one shows a mistake.
pub fn maker_elsewhere(project: &Project, target: &Target, user: &Object, missing: MissingObject) -> Option<Cause> {
    let MissingObject { kind, namespace, name } = missing;
    other_targets::possible_maker(project, target, user, (&kind.group, &kind.kind), namespace, name)
        .filter(|_| !is_renamed(&target.index, missing) && !is_garbled(&target.index, missing))
}

pub fn is_renamed(index: &Index, missing: MissingObject) -> bool {
    renamed_by_kustomize(index, missing).is_some()
}

/// Whether the name is a typo of one that is there.
pub fn is_garbled(index: &Index, missing: MissingObject) -> bool {
    similar(index, missing).any(|found| typo::is_garbled(missing.name, found.written_name()))
        || garbled_before_renaming(index, missing).is_some()
}

/// Whether the name is a typo even if something unseen could make any object: it has a word that no other name has, or
/// nothing refers to the object that it resembles.
pub fn is_clear_typo(index: &Index, missing: MissingObject) -> bool {
    let MissingObject { kind, namespace, name } = missing;
    let has_strange_word = |right: &str| vocabulary::meant(index, name, [right]).is_some();
    let is_unused = |found: &Definition| spellings::uses(index, kind, namespace, found.name()).is_none();
    let is_meant = |found: Definition| {
        let right = found.written_name();
        name != right && typo::is_garbled(name, right) && (has_strange_word(right) || is_unused(&found))
    };
    similar(index, missing).any(is_meant)
        || spellings::usual(index, kind, namespace, name).is_some_and(|usual| has_strange_word(&usual.value))
}

/// An object that kustomize has renamed, and its first name, of which the missing name is a typo. kustomize updates
/// only the references that are spelt right.
fn garbled_before_renaming<'a>(index: &'a Index, missing: MissingObject) -> Option<(&'a Object, &'a str)> {
    let mut objects = similar(index, missing).filter_map(Definition::manifest);
    objects.find_map(|object| Some((object, object.former_name_garbled_as(missing.name)?)))
}

/// Where the object may have been meant to be. What states no namespace goes to `default`, unless its applier names another.
fn namespaces(missing: MissingObject<'_>) -> impl Iterator<Item = &str> {
    let fallback = missing.namespace.is_empty().then_some(model::STAND_IN_NAMESPACE);
    std::iter::once(missing.namespace).chain(fallback)
}

/// The objects whose names are a typo away.
fn similar<'a>(index: &'a Index, missing: MissingObject) -> impl Iterator<Item = Definition<'a>> {
    namespaces(missing).flat_map(move |namespace| index.similar(&missing.kind.kind, namespace, missing.name))
}

/// Whether an object has the name but for a typo, or has a similar one and nothing refers to it.
fn has_misnamed_neighbour(index: &Index, missing: MissingObject) -> bool {
    let MissingObject { kind, namespace, name } = missing;
    let others = namespaces(missing).flat_map(|namespace| index.neighbours(&kind.kind, namespace));
    let neighbours = similar(index, missing).chain(others.take(MAX_CANDIDATES)).collect::<Vec<_>>().into_iter();
    let unused = neighbours.clone().filter(|found| spellings::uses(index, kind, namespace, found.name()).is_none());
    typo::only_typo(name, neighbours.map(Definition::written_name)).is_some()
        || typo::nearest(name, unused.map(Definition::written_name)).is_some()
}

/// Whether another overlay of `user` has the object, or a file that lies in one of the target's directories.
fn is_left_out(project: &Project, target: &Target, user: &Object, missing: MissingObject) -> bool {
    let files = &project.workspace.files;
    project.targets.iter().filter(|other| other.name != target.name).any(|other| {
        other.index.namesakes(&missing.kind.group, &missing.kind.kind, missing.name).iter().any(|found| {
            let is_beside = files.of(files.origin(found.span()).span).is_some_and(|file| {
                let mut directories = target.units.iter().flat_map(|unit| &unit.directories);
                directories.any(|directory| directory == path::parent(&file.path))
            });
            is_beside || (other.is_in_use() && outside::is_alternative(project, other, user))
        })
    })
}

/// Tries the likeliest explanation first.
fn find(project: &Project, target: &Target, missing: MissingObject) -> Option<NearMiss> {
    let index = &target.index;
    renamed_by_kustomize(index, missing)
        .or_else(|| created_under_another_name(index, missing))
        .or_else(|| in_another_target(project, missing, |other| other.kind == TargetKind::Unreached))
        .or_else(|| in_another_namespace(index, missing))
        .or_else(|| of_another_kind(index, missing))
        .or_else(|| in_another_target(project, missing, |other| other.name != target.name))
        .or_else(|| with_similar_first_name(index, missing))
        .or_else(|| with_similar_name(index, missing))
        .or_else(|| in_other_references(index, missing))
}

fn with_similar_first_name(index: &Index, missing: MissingObject) -> Option<NearMiss> {
    let (object, first_name) = garbled_before_renaming(index, missing)?;
    let near_miss = NearMiss::new(object.span(), "has a similar name", format!("did you mean `{first_name}`?"));
    Some(NearMiss { replacement: Some(first_name.to_owned()), ..near_miss })
}

fn in_other_references(index: &Index, missing: MissingObject) -> Option<NearMiss> {
    let usual = spellings::usual(index, missing.kind, missing.namespace, missing.name)?;
    Some(NearMiss::new(usual.span, "other fields name this one", format!("did you mean `{}`?", usual.value)))
}

fn renamed_by_kustomize(index: &Index, missing: MissingObject) -> Option<NearMiss> {
    let MissingObject { kind, namespace, name } = missing;
    let object = index.formerly(name).find(|object| object.is(&kind.group, &kind.kind) && object.name != name)?;
    let advice = if object.namespace == namespace {
        "kustomize does not follow the new name into this field: \
         list the field under `nameReference` in `configurations`."
    } else {
        "kustomize follows a new name only within a namespace: put both in the same one."
    };
    let label = format!("kustomize makes this {}", model::title(&kind.kind, &object.namespace, &object.name));
    Some(NearMiss::new(object.span(), label, advice))
}

/// An object of the missing name, such as a Certificate, makes one of the missing kind.
fn created_under_another_name(index: &Index, missing: MissingObject) -> Option<NearMiss> {
    let MissingObject { kind, namespace, name } = missing;
    let created = index.created_from_namesakes(name).find(|created| {
        created.kind() == kind.kind && created.namespace() == Some(namespace) && !created.name().contains('*')
    })?;
    let label = format!("{} makes {kind} {}", created.maker(), created.name());
    Some(NearMiss::new(created.span(), label, format!("did you mean `{}`?", created.name())))
}

fn in_another_namespace(index: &Index, missing: MissingObject) -> Option<NearMiss> {
    let MissingObject { kind, namespace, name } = missing;
    let found = *index.namesakes(&kind.group, &kind.kind, name).first()?;
    let actual = found.namespace()?;
    let advice = format!("it is in namespace {actual}, and is needed in {namespace}.");
    Some(NearMiss::new(found.span(), format!("this one is in namespace {actual}"), advice))
}

fn of_another_kind(index: &Index, missing: MissingObject) -> Option<NearMiss> {
    let MissingObject { kind, namespace, name } = missing;
    let cluster_kind = format!("Cluster{kind}");
    let related_kinds: &[&str] = match kind.kind.as_str() {
        "Secret" | "ConfigMap" => &["Secret", "ConfigMap"],
        "Deployment" | "StatefulSet" | "DaemonSet" => &["Deployment", "StatefulSet", "DaemonSet"],
        "GitRepository" | "OCIRepository" | "HelmRepository" => &["GitRepository", "OCIRepository", "HelmRepository"],
        other => &[other.strip_prefix("Cluster").unwrap_or(&cluster_kind)],
    };
    let found = related_kinds
        .iter()
        .flat_map(|related| index.namesakes(&kind.group, related, name))
        .find(|found| namespace.is_empty() || found.kind() == cluster_kind || found.namespace() == Some(namespace))?;
    let advice = format!("did you mean the {} of that name?", found.kind());
    Some(NearMiss::new(found.span(), format!("this is of kind {}", found.kind()), advice))
}

fn in_another_target(
    project: &Project,
    missing: MissingObject,
    is_searched: impl Fn(&Target) -> bool,
) -> Option<NearMiss> {
    let MissingObject { kind, namespace, name } = missing;

    let found = project
        .targets
        .iter()
        .filter(|other| is_searched(other))
        .flat_map(|other| other.index.namesakes(&kind.group, &kind.kind, name))
        .find(|found| found.namespace().is_none_or(|own| own == namespace || own.is_empty() || namespace.is_empty()))?;
    let files = &project.workspace.files;
    let file = files.of(files.origin(found.span()).span)?;
    let advice = format!("{} defines it, but is not included.", files.display(&file.path));
    Some(NearMiss::new(found.span(), "defined here, but not included", advice))
}

fn with_similar_name(index: &Index, missing: MissingObject) -> Option<NearMiss> {
    let MissingObject { kind, namespace, name } = missing;
    let mut candidates: Vec<Definition> = index.neighbours(&kind.kind, namespace).take(MAX_CANDIDATES).collect();
    if namespace.is_empty() {
        candidates.extend(index.of_kind(&kind.group, &kind.kind).take(MAX_CANDIDATES).map(Definition::Manifest));
    }
    // A fix must know every rival of the name that it writes.
    let has_all = candidates.len() < MAX_CANDIDATES;
    candidates.extend(index.similar(&kind.kind, namespace, name));
    let names = candidates.iter().copied().map(Definition::written_name);
    let nearest = typo::nearest(name, names.clone())?;
    let found = candidates.iter().find(|candidate| candidate.written_name() == nearest)?;
    let is_clear = has_all && typo::clear_match(name, names) == Some(nearest);
    Some(NearMiss {
        replacement: is_clear.then(|| nearest.to_owned()),
        ..NearMiss::new(found.span(), "has a similar name", format!("did you mean `{nearest}`?"))
    })
}
