//! Checks a target's objects against their schemas, once for all the rules that report the result.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{Analysis, version_basis};
use crate::base::config::Version;
use crate::base::diagnostic::Severity;
use crate::base::memo::Memo;
use crate::base::source::{Files, Span};
use crate::base::yaml::Node;
use crate::deploy;
use crate::kube::is_placeholder;
use crate::kube::schema::{Schema, built_in};
use crate::model::Object;
use crate::model::validate::error::{FieldHint, MissingField, Rejection, RejectionKind, TypeHint, WrongType};
use crate::model::validate::{
    self, Blank, Catalog, Input, KindSchemas, SchemaError, SkippedCheck, Versions, Violation, server,
};
use crate::project::{Platform, Target, TargetKind};

#[derive(Debug, Default)]
pub struct Validation {
    /// Each with the position of its object in the index, in that order.
    pub violations: Vec<(usize, Violation)>,
    /// The unknown fields that patches would set in objects that are not available, each with the
    /// kind that the patch is for.
    pub in_patches: Vec<(SmolStr, Violation)>,
    /// The values that pass only as placeholders.
    pub blanks: Vec<Blank>,
    /// The first thing that an object lacks, and that is not reported since its chart's defaults leave values blank.
    pub excused_by_blank: Option<Span>,
    /// The first thing that an object lacks, and that is not reported since the object may be incomplete.
    pub excused_as_incomplete: Option<Span>,
    /// By API version and kind.
    pub kinds: BTreeMap<(String, String), KindInUse>,
}

#[derive(Debug)]
pub struct KindInUse {
    /// The `kind` of its first object.
    pub span: Span,
    pub objects: usize,
    /// Also true if the server does not serve the kind, so that no schema would help.
    pub has_schema: bool,
    pub is_served: bool,
    /// The kind is one whose schema a public catalog of CRDs might have.
    pub is_custom: bool,
    pub skipped: Vec<SkippedCheck>,
}

/// What the unchecked entry of a kind is called.
pub fn kind_title(api_version: &str, kind: &str) -> String {
    format!("kind {kind} of {api_version}")
}

impl Analysis<'_> {
    pub fn validation(&self, target: &Target) -> &Validation {
        self.of_target(target).validation.get_or_init(|| TargetValidator::new(self, target).run())
    }

    /// For a target that is not among the project's. The result is not kept.
    pub fn validate_once(&self, target: &Target) -> Validation {
        TargetValidator::new(self, target).run()
    }

    /// The schema errors of a target, each with its object.
    pub fn violations<'a>(&'a self, target: &'a Target) -> impl Iterator<Item = (&'a Object, &'a Violation)> {
        let objects = target.index.objects();
        self.validation(target).violations.iter().map(move |(position, violation)| (&objects[*position], violation))
    }

    /// The schema of a kind, and that of its `metadata`. The target need not be among the project's.
    pub fn schemas_of(&self, target: &Target, api_version: &str, kind: &str) -> (Option<Arc<Schema>>, Arc<Schema>) {
        let found = catalog(self, target).find(api_version, kind).schemas.pop();
        (found.map(|found| found.schema), built_in::metadata(versions(target).minor()))
    }

    /// A function that adds to a custom object the defaults of its schema, if that is available.
    pub fn defaulter(&self, target: &Target) -> impl Fn(&Node) -> Option<Node> {
        let lazy_catalog = OnceCell::new();
        let schemas = Memo::default();
        move |object| {
            let key: (SmolStr, SmolStr) = (object["apiVersion"].text().into(), object["kind"].text().into());
            let found = schemas.get_or_wait(&key, || {
                lazy_catalog.get_or_init(|| catalog(self, target)).find(&key.0, &key.1).schemas.pop()
            })?;
            Some(validate::apply_defaults(object, &found.schema, false).unwrap_or_else(|| object.clone()))
        }
    }
}

fn versions(target: &Target) -> Versions {
    let Platform { kubernetes, flux, .. } = target.platform;
    Versions { kubernetes: kubernetes.map(|pin| pin.version), flux: flux.map(|pin| pin.version) }
}

fn catalog<'a>(analysis: &'a Analysis, target: &Target) -> Catalog<'a> {
    let project = analysis.project;
    let crds = super::crds::in_force(project, target);
    let mut catalog = Catalog::new(&project.workspace, &project.schemas, crds, versions(target));
    // An operator's samples and a team's overlay get their CRDs from another part of the repository.
    if target.kind != TargetKind::Cluster {
        catalog.other_crds = analysis.crds.get_or_init(|| super::crds::of_project(project));
    }
    catalog
}

struct TargetValidator<'a> {
    analysis: &'a Analysis<'a>,
    target: &'a Target,
    versions: Versions,
    catalog: Catalog<'a>,
    /// The schema of every object's `metadata`.
    metadata: Arc<Schema>,
}

/// A kind whose objects are being validated.
struct SeenKind {
    found: KindSchemas,
    span: Span,
    objects: usize,
    /// One for each reason.
    skipped: Vec<SkippedCheck>,
}

impl<'a> TargetValidator<'a> {
    fn new(analysis: &'a Analysis<'a>, target: &'a Target) -> TargetValidator<'a> {
        let versions = versions(target);
        let catalog = catalog(analysis, target);
        TargetValidator { analysis, target, versions, catalog, metadata: built_in::metadata(versions.minor()) }
    }

    fn run(&self) -> Validation {
        let mut validation = Validation::default();
        let mut kinds = BTreeMap::new();
        for (position, object) in self.target.index.objects().iter().enumerate() {
            if let Some(violation) = missing_type_meta(object) {
                validation.violations.push((position, violation));
                continue;
            }
            let api_version = object.api_version();
            let kind = object.kind.as_str();
            if is_placeholder(api_version) || is_placeholder(kind) {
                continue;
            }
            let seen = kinds.entry((api_version, kind)).or_insert_with(|| SeenKind {
                found: self.schemas_of(object),
                span: object.node.span_of("kind"),
                objects: 0,
                skipped: Vec::new(),
            });
            seen.objects += 1;
            // This marks the config of one of kustomize's own plugins, to which the server's rules do not apply.
            // Its kind is still listed as one without a schema.
            if api_version == "builtin" {
                continue;
            }
            let is_blank = self.has_blank_default(object);
            let violations = self.check_object(object, is_blank, seen, &mut validation);
            if is_blank && validation.excused_by_blank.is_none() {
                let mut strict =
                    self.check_object(object, false, seen, &mut Validation::default()).into_iter().map(|it| it.span);
                validation.excused_by_blank = strict.find(|span| violations.iter().all(|it| it.span != *span));
            }
            for mut violation in violations {
                if seen.found.is_ambiguous || may_be_new_in_argo(object, &seen.found, &violation) {
                    violation.limit_severity(Severity::Warning);
                }
                violation.limit_severity(self.highest_severity(object, &violation));
                if version_basis::depends_on_version(&violation) {
                    violation.version = Some(version_basis::of(self.analysis.project, self.target, object));
                }
                validation.violations.push((position, violation));
            }
        }
        validation.in_patches = self.check_patches();
        let is_version_pinned = self.target.platform.kubernetes.is_some_and(|pin| !pin.is_guess);
        for ((api_version, kind), seen) in kinds {
            validation.kinds.insert((api_version.to_owned(), kind.to_owned()), seen.into_summary(is_version_pinned));
        }
        validation
    }

    fn schemas_of(&self, object: &Object) -> KindSchemas {
        let mut found = self.catalog.find(object.api_version(), &object.kind);
        // A chart that is not available may apply another version over the CRD.
        let index = &self.target.index;
        let mut crds = index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition");
        found.is_ambiguous |= index.unrendered().iter().any(|chart| chart.source.installs_crds_of(&object.group))
            && crds.any(|crd| crd.spec()["group"].text() == object.group);
        found
    }

    fn holds_secret(&self, node: &Node) -> bool {
        self.analysis.secrets().is_secret(&self.analysis.project.workspace.files, node)
    }

    /// Whether a chart with only its defaults has left a value of the object blank.
    fn has_blank_default(&self, object: &Object) -> bool {
        self.target.units[object.unit].charts.iter().any(|chart| chart.is_bare)
            && has_blank(&self.analysis.project.workspace.files, &object.node)
    }

    /// With `is_blank`, the object is taken for one that values will complete. What is passed over is added to `validation`.
    fn check_object(
        &self,
        object: &Object,
        is_blank: bool,
        seen: &mut SeenKind,
        validation: &mut Validation,
    ) -> Vec<Violation> {
        let unit = &self.target.units[object.unit];
        let lacks_values = is_blank || unit.charts.iter().any(|chart| chart.lacks_values);
        let declaration = unit.declared_by.as_ref().and_then(deploy::declaration).unwrap_or_default();
        let input = Input {
            files: &self.analysis.project.workspace.files,
            object: &object.node,
            metadata: &self.metadata,
            holds_secret: &|node| self.holds_secret(node),
            is_fragment: may_hold_patches(self.target) || lacks_values,
            is_applied_server_side: declaration.applies_server_side,
            is_cluster_newer: seen.found.is_cluster_newer,
        };
        let verdicts = seen.found.schemas.iter().map(|kind| validate::check(&input, &kind.schema, kind.drops_status));
        let mut verdict = match verdicts.min_by_key(|verdict| verdict.violations.len()) {
            Some(verdict) => verdict,
            None if seen.found.is_served() => validate::check_metadata(&input),
            None => Default::default(),
        };
        for violation in &mut verdict.violations {
            if declaration.tolerates_unknown_fields && matches!(violation.error, SchemaError::UnknownField(_)) {
                violation.severity = violation.severity.min(Severity::Warning);
            }
        }
        for skipped in verdict.skipped {
            if seen.skipped.iter().all(|earlier| earlier.reason != skipped.reason) {
                seen.skipped.push(skipped);
            }
        }
        let of_server =
            if seen.found.is_served() { server::check(&input, self.versions.kubernetes) } else { Default::default() };
        validation.blanks.extend(verdict.blanks.into_iter().chain(of_server.blanks));
        let rejections = self.as_violations(of_server.rejections, object, &input, &verdict.violations, validation);
        seen.found.api_violation(&object.node).into_iter().chain(verdict.violations).chain(rejections).collect()
    }

    /// What the server refuses besides `others`, unless one of those or a failed build step is its cause.
    fn as_violations(
        &self,
        rejections: Vec<Rejection>,
        object: &Object,
        input: &Input,
        others: &[Violation],
        validation: &mut Validation,
    ) -> Vec<Violation> {
        let mut violations = Vec::new();
        // What the oldest and the newest known server refuse.
        let mut at_ends = BTreeMap::new();
        for rejection in rejections {
            let is_repeat = others.iter().any(|other| other.span == rejection.span);
            // A similar name that is defined shows a typo, which nothing further would mend.
            let is_typo = rejection.kind == RejectionKind::Undefined && rejection.fix.is_some();
            let may_be_mended = rejection.kind.is_absence() && !is_typo;
            if is_repeat || (may_be_mended && (input.is_fragment || !others.is_empty())) {
                continue;
            }
            if may_be_mended && self.may_be_incomplete(object, rejection.span) {
                validation.excused_as_incomplete.get_or_insert(rejection.span);
            } else {
                let is_everywhere = [*built_in::MINORS.start(), *built_in::MINORS.end()].into_iter().all(|minor| {
                    let there = at_ends.entry(minor).or_insert_with(|| server::check(input, Some(Version(1, minor))));
                    there.rejections.iter().any(|other| other.span == rejection.span && other.path == rejection.path)
                });
                let version =
                    (!is_everywhere).then(|| version_basis::of_kubernetes(self.analysis.project, self.target, object));
                violations.push(Violation { version, ..rejection.into_violation(&object.node) });
            }
        }
        violations
    }

    /// Whether the object as it is deployed may have more at `span` than it has here.
    fn may_be_incomplete(&self, object: &Object, span: Span) -> bool {
        let unit = &self.target.units[object.unit];
        unit.failures().next().is_some()
            || (self.target.kind == TargetKind::Unreached && unit.builds.iter().any(|build| build.is_component))
            || unit.builds.iter().flat_map(|build| &build.edits).any(|edit| edit.leaves_incomplete(span))
            || self.target.index.is_external(&object.kind, &object.namespace, &object.name)
    }

    /// A patch whose target is not available may match nothing, so its errors are warnings.
    fn check_patches(&self) -> Vec<(SmolStr, Violation)> {
        let mut violations = Vec::new();
        let builds = self.target.units.iter().flat_map(|unit| &unit.builds);
        for patch in builds.flat_map(|build| &build.fragments) {
            let kind = patch["kind"].text();
            let found = self.catalog.find(patch["apiVersion"].text(), kind);
            let [only] = &found.schemas[..] else { continue };
            let input = Input {
                files: &self.analysis.project.workspace.files,
                object: patch,
                metadata: &self.metadata,
                holds_secret: &|node| self.holds_secret(node),
                is_fragment: true,
                is_applied_server_side: false,
                is_cluster_newer: found.is_cluster_newer,
            };
            for mut violation in validate::check(&input, &only.schema, false).violations {
                if matches!(violation.error, SchemaError::UnknownField(_)) {
                    violation.limit_severity(Severity::Warning);
                    violations.push((kind.into(), violation));
                }
            }
        }
        violations
    }

    /// How severe an error can be, given who wrote the object and who applies it.
    fn highest_severity(&self, object: &Object, violation: &Violation) -> Severity {
        let is_in_release = self.analysis.project.workspace.files.origin(violation.span).is_release;
        let is_applied_by_hand = self.target.units[object.unit].declared_by.is_none();
        let lacks_values = self.target.units[object.unit].charts.iter().any(|chart| chart.lacks_values);
        match violation.error {
            // The values that are not read may set it. The release is listed as unchecked for them.
            SchemaError::Rejected(_) | SchemaError::InvalidValue(_) | SchemaError::WrongType(_)
                if lacks_values && self.analysis.project.workspace.files.is_printed_from_defaults(violation.span) =>
            {
                Severity::Note
            }
            // Helm 3 drops the field.
            SchemaError::UnknownField(_) if is_in_release => Severity::Warning,
            // Nobody but the chart's author can change the API version, and it still works.
            SchemaError::DeprecatedApi(..) if is_in_release => Severity::Note,
            // Whoever applies the object by hand may fill in the blank first. A controller does not.
            SchemaError::WrongType(WrongType { hint: Some(TypeHint::WordInBraces), .. }) if is_applied_by_hand => {
                Severity::Warning
            }
            SchemaError::WrongType(WrongType { hint: Some(TypeHint::NameInCapitals), .. }) if is_applied_by_hand => {
                Severity::Note
            }
            // Nothing deploys the object as it is, so it is not certain to fail.
            _ if may_hold_patches(self.target) => Severity::Warning,
            _ => Severity::Error,
        }
    }
}

impl SeenKind {
    fn into_summary(self, is_version_pinned: bool) -> KindInUse {
        let SeenKind { found, span, objects, mut skipped } = self;
        for error in &found.unreadable {
            let reason = format!("a file of schemas cannot be read: {}", error.message);
            skipped.push(SkippedCheck { span: error.span.or(span), reason });
        }
        // Under a version that is only assumed, the removal is a warning, and the objects may well be deployed.
        if found.is_removed() && found.schemas.is_empty() && !is_version_pinned {
            skipped.push(SkippedCheck { span, reason: "its API is removed, so its fields are not checked".to_owned() });
        }
        let has_schema = !found.schemas.is_empty() || !found.is_served();
        KindInUse { span, objects, has_schema, is_served: found.is_served(), is_custom: found.is_custom, skipped }
    }
}

/// A field that the embedded schema has only in another map may be in this one too in the cluster's Argo CD.
fn may_be_new_in_argo(object: &Object, found: &KindSchemas, violation: &Violation) -> bool {
    let SchemaError::UnknownField(field) = &violation.error else { return false };
    object.group == deploy::argo::GROUP && found.is_cluster_newer && matches!(field.hint, FieldHint::Misplaced { .. })
}

fn missing_type_meta(object: &Object) -> Option<Violation> {
    let field = ["apiVersion", "kind"].into_iter().find(|field| object.node[*field].text().is_empty())?;
    Some(Violation::new(SchemaError::MissingField(MissingField::TypeMeta(field)), String::new(), object.span()))
}

/// A `""` that the template itself spells out is meant, and does not count.
fn has_blank(files: &Files, node: &Node) -> bool {
    let is_spelt_out = || !node.is_null() && files.verbatim(node.span).is_some();
    (node.as_scalar().is_some() && node.text().is_empty() && !is_spelt_out())
        || node.children().any(|child| has_blank(files, child))
}

/// Files that no kustomization lists may be patches.
fn may_hold_patches(target: &Target) -> bool {
    target.kind == TargetKind::Unreached && target.units.iter().all(|unit| unit.builds.is_empty())
}
