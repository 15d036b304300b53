//! Checks a target's objects against their schemas, once for all the rules that report the result.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use smol_str::SmolStr;

use super::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::deploy::flux::{self, FluxVersion};
use crate::kube::is_placeholder;
use crate::kube::schema::{Schema, built_in};
use crate::model::Object;
use crate::model::validate::server::{self, Cause, Rejection};
use crate::model::validate::{self, Catalog, SchemaError, SchemaErrorKind, Subject, Versions};
use crate::project::samples::is_sample;
use crate::project::{Project, Target, TargetKind};

#[derive(Debug, Default)]
pub struct Validation {
    /// Each with the position of its object in the index, in that order.
    pub violations: Vec<(usize, SchemaError)>,
    of_fragments: Vec<SchemaError>,
    /// By API version and kind, each with its first object.
    pub kinds: BTreeMap<(String, String), KindInUse>,
}

#[derive(Debug)]
pub struct KindInUse {
    pub span: Span,
    pub has_schema: bool,
    /// Its schema is one that a catalog has, or would have to have.
    pub is_custom: bool,
    /// Each check that could not be made, with the reason.
    pub skipped: Vec<(Span, String)>,
}

impl Validation {
    pub fn findings(&self, flaw: SchemaErrorKind) -> impl Iterator<Item = &Finding> {
        self.violations
            .iter()
            .map(|(_, it)| it)
            .chain(&self.of_fragments)
            .filter(move |it| it.flaw == flaw)
            .map(|it| &it.finding)
    }
}

impl Analysis<'_> {
    pub fn validation(&self, target: &Target) -> &Validation {
        self.of_target(target).validation.get_or_init(|| validate(self, target))
    }

    /// A function that adds to a custom object the defaults of its schema, if that is available.
    pub fn defaulter(&self, target: &Target) -> impl Fn(&Node) -> Option<Node> {
        let project = self.project;
        let known = OnceCell::new();
        let found = Memo::default();
        move |object| {
            let key: (SmolStr, SmolStr) = (object["apiVersion"].text().into(), object["kind"].text().into());
            let find = || known.get_or_init(|| catalog(project, target)).find(&key.0, &key.1).schemas.pop();
            let (schema, _) = found.get_or_wait(&key, find)?;
            Some(validate::settle(object, &schema, false).unwrap_or_else(|| object.clone()))
        }
    }
}

fn versions(project: &Project, target: &Target) -> Versions {
    let stated = |target: &Target| FluxVersion::of(&project.config, &target.index).stated;
    // What is not a cluster itself will run on one of the repository's.
    let clusters =
        project.targets.iter().filter(|it| it.kind == TargetKind::Cluster && target.kind != TargetKind::Cluster);
    Versions {
        kubernetes: project.config.kubernetes,
        flux: stated(target).or_else(|| clusters.map(stated).min().flatten()),
    }
}

fn catalog<'a>(project: &'a Project, target: &Target) -> Catalog<'a> {
    let applied = target.index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition").map(|object| &object.node);
    let definitions = applied.chain(target.units.iter().flat_map(|unit| &unit.definitions)).cloned();
    Catalog::new(&project.workspace, &project.schemas, definitions, versions(project, target))
}

fn validate(analysis: &Analysis, target: &Target) -> Validation {
    let project = analysis.project;
    let versions = versions(project, target);
    let files = &project.workspace.files;
    let catalog = catalog(project, target);
    let metadata = built_in::metadata(versions.minor());
    let mut validation = Validation::default();
    let mut by_kind = BTreeMap::new();
    for (position, object) in target.index.objects().iter().enumerate() {
        let api_version = object.node["apiVersion"].text();
        let kind = object.kind.as_str();
        let unit = &target.units[object.unit];
        if let Some(field) = ["apiVersion", "kind"].into_iter().find(|field| object.node[*field].text().is_empty()) {
            let message = format!("{} lacks the required field `{field}`", object.title().trim());
            let finding = Finding::error(object.span(), message).help(format!("set `{field}`"));
            validation.violations.push((position, SchemaError { flaw: SchemaErrorKind::MissingField, finding }));
            continue;
        }
        if is_placeholder(api_version) || is_placeholder(kind) {
            continue;
        }
        let (found, _, skipped) = by_kind
            .entry((api_version, kind))
            .or_insert_with(|| (catalog.find(api_version, kind), object.node.span_of("kind"), Vec::new()));
        let subject = Subject {
            files,
            object: &object.node,
            title: &|| object.title(),
            metadata: &metadata,
            holds_secret: &|node| analysis.secrets().is_secret(&project.workspace.files, node),
            is_fragment: is_stray(target)
                || unit.charts.iter().any(|it| it.lacks_values || (it.is_bare && has_blank(&object.node))),
            is_applied_server_side: unit.declared_by.as_ref().is_some_and(flux::is_flux_kustomization),
            is_newer: found.is_newer,
        };
        let verdicts =
            found.schemas.iter().map(|(schema, drops_status)| validate::check(&subject, schema, *drops_status));
        let verdict = verdicts.min_by_key(|verdict| verdict.violations.len()).unwrap_or_default();
        for item in verdict.skipped {
            if skipped.iter().all(|(_, reason)| *reason != item.1) {
                skipped.push(item);
            }
        }
        // The server gets no further than an API that it does not serve.
        let is_served = !found.objection.as_ref().is_some_and(|objection| objection.is_final());
        let rejections = is_served.then(|| rejections(target, object, &subject, versions, &verdict.violations));
        let violations = found
            .objection
            .iter()
            .map(|objection| objection.to(&object.node, &object.title()))
            .chain(verdict.violations)
            .chain(rejections.into_iter().flatten());
        for mut violation in violations {
            if found.is_ambiguous {
                violation.finding.severity = violation.finding.severity.min(Severity::Warning);
            }
            validation.violations.push((position, weigh(project, target, object, violation)));
        }
    }
    validation.of_fragments = of_fragments(analysis, target, &catalog, &metadata);
    for ((api_version, kind), (found, span, mut skipped)) in by_kind {
        skipped.extend(
            found
                .unreadable
                .into_iter()
                .map(|it| (it.span.or(span), format!("a file of schemas cannot be read: {}", it.message))),
        );
        let has_schema = !found.schemas.is_empty() || found.objection.is_some_and(|objection| objection.is_final());
        let in_use = KindInUse { span, has_schema, is_custom: found.is_custom, skipped };
        validation.kinds.insert((api_version.to_owned(), kind.to_owned()), in_use);
    }
    validation
}

/// The unknown fields that patches would set in objects that are not available. Such a patch may match nothing.
fn of_fragments(analysis: &Analysis, target: &Target, catalog: &Catalog, metadata: &Schema) -> Vec<SchemaError> {
    let project = analysis.project;
    let mut violations = Vec::new();
    for unit in &target.units {
        for object in unit.builds.iter().flat_map(|build| &build.fragments) {
            let kind = object["kind"].text();
            let found = catalog.find(object["apiVersion"].text(), kind);
            let [(schema, _)] = &found.schemas[..] else { continue };
            let subject = Subject {
                files: &project.workspace.files,
                object,
                title: &|| format!("the {kind} that this patch is for"),
                metadata,
                holds_secret: &|node| analysis.secrets().is_secret(&project.workspace.files, node),
                is_fragment: true,
                is_applied_server_side: false,
                is_newer: found.is_newer,
            };
            violations.extend(validate::check(&subject, schema, false).violations);
        }
    }
    violations.retain(|violation| violation.flaw == SchemaErrorKind::UnknownField);
    for SchemaError { finding, .. } in &mut violations {
        (finding.severity, finding.fix) = (finding.severity.min(Severity::Warning), None);
    }
    violations
}

/// What the server refuses besides `others`, unless one of those or a failed build step is its cause.
fn rejections(
    target: &Target,
    object: &Object,
    subject: &Subject,
    versions: Versions,
    others: &[SchemaError],
) -> Vec<SchemaError> {
    let unit = &target.units[object.unit];
    let mut rejections = server::check(subject, versions.kubernetes);
    rejections.retain(|rejection| {
        let is_explained = || {
            subject.is_fragment
                || !others.is_empty()
                || !unit.problems.is_empty()
                || (target.kind == TargetKind::Unreached && unit.builds.iter().any(|build| build.is_component))
                || unit.builds.iter().flat_map(|build| &build.edits).any(|edit| edit.leaves_incomplete(rejection.span))
                || target.index.is_external(&object.kind, &object.namespace, &object.name)
        };
        others.iter().all(|other| other.finding.span != rejection.span)
            && !(rejection.cause == Cause::Absence && is_explained())
    });
    let violation =
        |rejection: Rejection| SchemaError { flaw: SchemaErrorKind::Rejected, finding: rejection.finding(subject) };
    rejections.into_iter().map(violation).collect()
}

fn has_blank(node: &Node) -> bool {
    (node.as_scalar().is_some() && node.text().is_empty()) || node.children().any(has_blank)
}

/// Files that no kustomization lists may be patches.
fn is_stray(target: &Target) -> bool {
    target.kind == TargetKind::Unreached && target.units.iter().all(|unit| unit.builds.is_empty())
}

fn weigh(project: &Project, target: &Target, object: &Object, mut violation: SchemaError) -> SchemaError {
    let files = &project.workspace.files;
    let finding = &mut violation.finding;
    let origin = files.origin(finding.span);
    let is_in_sample =
        || files.of(files.origin(object.span()).span).is_some_and(|file| is_sample(&files.display(&file.path)));
    let is_applied_by_hand = target.units[object.unit].declared_by.is_none();
    match violation.flaw {
        SchemaErrorKind::UnknownField if origin.is_release => {
            finding.severity = finding.severity.min(Severity::Warning);
            finding.notes.push("Helm 3 drops the field; server-side apply, as in Helm 4, refuses it".to_owned());
        }
        // Nobody but the chart's author can change it, and it still works.
        SchemaErrorKind::DeprecatedApi if origin.is_release => finding.severity = Severity::Note,
        // Whoever applies it by hand may fill in the blank first. A controller does not.
        SchemaErrorKind::WrongType
            if is_applied_by_hand && finding.cause.as_deref() == Some(validate::WORD_IN_BRACES) =>
        {
            finding.severity = Severity::Warning
        }
        // Loose examples and test data are fragments on purpose.
        SchemaErrorKind::MissingField | SchemaErrorKind::Rejected
            if target.kind == TargetKind::Manifests && is_in_sample() =>
        {
            finding.severity = Severity::Note
        }
        _ => {}
    }
    // Nothing deploys it as it is, so it is not certain to fail.
    if is_stray(target) {
        finding.severity = finding.severity.min(Severity::Warning);
    }
    violation
}
