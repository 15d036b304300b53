//! Finds what was probably meant when a name leads nowhere.

use crate::base::config::KindName;
use crate::base::diagnostic::{Finding, Fix};
use crate::base::source::Span;
use crate::base::typo;
use crate::model::{self, Definition};
use crate::project::{Project, Target, TargetKind};

/// Comparing each missing name with every name of a huge namespace would take long.
const MAX_CANDIDATES: usize = 300;

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub kind: &'a KindName,
    pub namespace: &'a str,
    pub name: &'a str,
}

struct NearMiss {
    span: Span,
    label: String,
    advice: String,
}

/// Adds the near miss, if there is one, and the line that declares the object external.
pub fn explain(project: &Project, target: &Target, wanted: Wanted, finding: Finding) -> Finding {
    let Wanted { kind, namespace, name } = wanted;
    let entry = if namespace.is_empty() { format!("{kind}/{name}") } else { format!("{kind}/{namespace}/{name}") };
    let external = format!("if it is made outside this repository, add `external: [{entry}]` to .seaworthy.yaml");
    let found = renamed(target, wanted)
        .or_else(|| made_under_another_name(target, wanted))
        .or_else(|| not_included(project, wanted, |other| other.kind == TargetKind::Unreached))
        .or_else(|| in_another_namespace(target, wanted))
        .or_else(|| of_another_kind(target, wanted))
        .or_else(|| not_included(project, wanted, |other| other.name != target.name));
    let (found, near) = match found {
        None => similar(target, wanted).unzip(),
        found => (found, None),
    };
    // A workload or an Application gets its rights from these.
    let gives_rights = matches!(kind.kind.as_str(), "ServiceAccount" | "AppProject");
    let fix = Fix::guess(finding.span, name, near.flatten().filter(|_| !gives_rights));
    let finding = finding.external(&kind.kind, namespace, name).fix(fix);
    match found {
        Some(NearMiss { span, label, advice }) => finding.label(span, label).help(format!("{advice} Or, {external}")),
        None => finding.help(external),
    }
}

fn renamed(target: &Target, Wanted { kind, namespace, name }: Wanted) -> Option<NearMiss> {
    let object = target.index.formerly(name).find(|it| it.is(&kind.group, &kind.kind) && it.name != name)?;
    let advice = if object.namespace == namespace {
        "kustomize does not follow the new name into this field: list the field under `nameReference` in `configurations`."
    } else {
        "kustomize follows a new name only within a namespace: put both in the same one."
    };
    let label = format!("kustomize makes this {}", model::title(&kind.kind, &object.namespace, &object.name));
    Some(NearMiss { span: object.span(), label, advice: advice.to_owned() })
}

fn made_under_another_name(target: &Target, Wanted { kind, namespace, name }: Wanted) -> Option<NearMiss> {
    let fits = |made: &Definition| made.kind() == kind.kind && made.namespace() == Some(namespace);
    let made = target.index.made_by_namesakes(name).filter(fits).find(|made| !made.name().contains('*'))?;
    let label = format!("{} makes {kind} {}", made.source().title(), made.name());
    Some(NearMiss { span: made.span(), label, advice: format!("did you mean `{}`?", made.name()) })
}

fn in_another_namespace(target: &Target, Wanted { kind, namespace, name }: Wanted) -> Option<NearMiss> {
    let found = *target.index.namesakes(&kind.group, &kind.kind, name).first()?;
    let its = found.namespace()?;
    let advice = format!("it is in namespace {its}, and is needed in {namespace}.");
    Some(NearMiss { span: found.span(), label: format!("this one is in namespace {its}"), advice })
}

fn of_another_kind(target: &Target, Wanted { kind, namespace, name }: Wanted) -> Option<NearMiss> {
    let wide = format!("Cluster{kind}");
    let others: &[&str] = match kind.kind.as_str() {
        "Secret" | "ConfigMap" => &["Secret", "ConfigMap"],
        "Deployment" | "StatefulSet" | "DaemonSet" => &["Deployment", "StatefulSet", "DaemonSet"],
        "GitRepository" | "OCIRepository" | "HelmRepository" => &["GitRepository", "OCIRepository", "HelmRepository"],
        other => &[other.strip_prefix("Cluster").unwrap_or(&wide)],
    };
    let mut all = others.iter().flat_map(|other| target.index.namesakes(&kind.group, other, name));
    let found = all.find(|it| namespace.is_empty() || it.kind() == wide || it.namespace() == Some(namespace))?;
    let advice = format!("did you mean the {} of that name?", found.kind());
    Some(NearMiss { span: found.span(), label: format!("this is of kind {}", found.kind()), advice })
}

fn not_included(project: &Project, wanted: Wanted, is_searched: impl Fn(&Target) -> bool) -> Option<NearMiss> {
    let (Wanted { kind, namespace, name }, files) = (wanted, &project.workspace.files);
    let others = project.targets.iter().filter(|other| is_searched(other));
    let mut all = others.flat_map(|other| other.index.namesakes(&kind.group, &kind.kind, name));
    let found =
        all.find(|it| namespace.is_empty() || it.namespace().is_none_or(|its| its == namespace || its.is_empty()))?;
    let file = files.display(&files.of(files.origin(found.span()).span)?.path);
    let label = "defined here, but not included".to_owned();
    Some(NearMiss { span: found.span(), label, advice: format!("{file} defines it, but is not included.") })
}

/// The object with the nearest name, and that name if a fix may write it.
fn similar<'a>(
    target: &'a Target,
    Wanted { kind, namespace, name }: Wanted<'a>,
) -> Option<(NearMiss, Option<&'a str>)> {
    let mut candidates: Vec<Definition> = target.index.neighbours(&kind.kind, namespace).take(MAX_CANDIDATES).collect();
    if namespace.is_empty() {
        candidates.extend(target.index.of_kind(&kind.group, &kind.kind).take(MAX_CANDIDATES).map(Definition::Manifest));
    }
    fn written<'a>(found: &Definition<'a>) -> &'a str {
        found.manifest().map_or(found.name(), |object| object.written_name())
    }
    let nearest = typo::nearest(name, candidates.iter().map(written))?;
    let span = candidates.iter().find(|found| written(found) == nearest)?.span();
    let advice = format!("did you mean `{nearest}`?");
    let has_seen_all = candidates.len() < MAX_CANDIDATES;
    let clear = typo::clear_match(name, candidates.iter().map(written)).filter(|it| *it == nearest && has_seen_all);
    Some((NearMiss { span, label: "has a similar name".to_owned(), advice }, clear))
}
