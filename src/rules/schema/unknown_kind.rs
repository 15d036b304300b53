//! A kind or API version that does not exist, and the kinds that could not be checked.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::wording::{not_served_by_crd, of_type, replace_type, with_upgrade};
use crate::analysis::Analysis;
use crate::analysis::validation::kind_title;
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::{self, kinds};
use crate::model::validate::error::{Replacement, UnknownKind};
use crate::model::validate::{SchemaError, Violation};
use crate::model::{self, Object};
use crate::project::{Standing, Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/unknown-kind",
    page: include_str!("../../../rules/schema/unknown-kind.md"),
    check: Check::Project(check),
};

const NO_SCHEMA: &str = "no schema is available";
const NAME_A_SCHEMA: &str = "name a directory of CRDs or a catalog under `schemas` in .seaworthy.yaml";
const ONLY_BY_SCHEMA: &str = "the pods that it describes are checked only against its schema";
const LIST_THE_WORKLOAD: &str =
    "if its controller runs them as they are written, list the kind under `workloads` in .seaworthy.yaml";
/// How far below a custom object's `spec` a pod's spec is sought.
const MAX_POD_DEPTH: usize = 5;
/// So many kinds that Kubernetes does not know are no mistakes.
const MIN_FOREIGN_KINDS: usize = 3;
const ASK_THE_SERVER: &str = "check these objects with `kubectl apply --dry-run=server`";

/// A kind is unchecked once, however many objects and targets have it.
fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let validations: Vec<_> = project.targets.par_iter().map(|target| (target, analysis.validation(target))).collect();
    let reviews = analysis.chart_reviews();
    let has_foreign_api = invented_core_kinds(analysis).len() >= MIN_FOREIGN_KINDS;
    let mut reported = BTreeSet::new();
    for (target, validation) in validations {
        for (object, violation) in analysis.violations(target) {
            if let SchemaError::UnknownKind(reason, replacement) = &violation.error {
                let finding = finding(object, violation, reason, replacement.as_ref());
                let is_foreign = has_foreign_api && is_loose_core_object(target, object);
                output.add_in(target, if is_foreign { as_of_another_tool(finding) } else { finding });
            }
        }
        for ((api_version, kind), in_use) in &validation.kinds {
            let no_schema = (!in_use.has_schema).then_some((in_use.span, NO_SCHEMA, NAME_A_SCHEMA));
            let is_custom = kinds::find(kube::split_api_version(api_version).0, kind).is_none();
            let is_custom_with_schema = in_use.has_schema && is_custom && target.is_in_use();
            let pods = is_custom_with_schema.then(|| pods_in_kind(target, kind)).flatten();
            let pods = pods.map(|span| (span, ONLY_BY_SCHEMA, LIST_THE_WORKLOAD));
            let skipped = in_use.skipped.iter().map(|check| (check.span, check.reason.as_str(), ASK_THE_SERVER));
            for (span, reason, remedy) in no_schema.into_iter().chain(pods).chain(skipped) {
                if reported.insert((api_version, kind, reason)) {
                    let what = kind_title(api_version, kind);
                    output.unchecked.push(Unchecked { what, reason: reason.to_owned(), remedy, span });
                }
            }
        }
    }
    for ((api_version, kind), &span) in reviews.iter().flat_map(|review| &review.branches.kinds_without_schema) {
        if reported.insert((api_version, kind, NO_SCHEMA)) {
            let what = kind_title(api_version, kind);
            output.unchecked.push(Unchecked { what, reason: NO_SCHEMA.to_owned(), remedy: NAME_A_SCHEMA, span });
        }
    }
}

fn is_loose_core_object(target: &Target, object: &Object) -> bool {
    target.kind == TargetKind::Manifests && target.standing() == Standing::Standalone && object.group.is_empty()
}

/// The kinds that loose manifests have under `apiVersion: v1`, and that are like none of Kubernetes.
fn invented_core_kinds<'a>(analysis: &'a Analysis) -> BTreeSet<&'a str> {
    let mut invented = BTreeSet::new();
    for target in &analysis.project.targets {
        for (object, violation) in analysis.violations(target) {
            let is_unlike_any = matches!(violation.error, SchemaError::UnknownKind(UnknownKind::NotInApiVersion, None));
            if is_unlike_any && is_loose_core_object(target, object) {
                invented.insert(object.kind.as_str());
            }
        }
    }
    invented
}

fn as_of_another_tool(finding: Finding) -> Finding {
    Finding { severity: finding.severity.min(Severity::Warning), ..finding }
        .grouped_by("another tool")
        .note("the repository has several such kinds, so they may be for another tool than Kubernetes")
        .help("if so, list these files under `exclude` in .seaworthy.yaml")
}

/// The containers in the first object of a custom kind that has some, and whose pods no rule looks at.
fn pods_in_kind(target: &Target, kind: &str) -> Option<Span> {
    let objects = target.index.of_any_group(kind);
    let mut unknown = objects.filter(|object| target.index.pod(object).is_none() && !model::is_passive(object));
    unknown.find_map(|object| containers_in(object.spec(), MAX_POD_DEPTH))
}

fn containers_in(node: &Node, depth: usize) -> Option<Span> {
    match node.entry("containers") {
        Some(containers) if !containers.value.items().is_empty() => Some(containers.key_span),
        _ => node.children().filter(|_| depth > 0).find_map(|child| containers_in(child, depth - 1)),
    }
}

pub(super) fn finding(
    object: &Object,
    violation: &Violation,
    reason: &UnknownKind,
    replacement: Option<&Replacement>,
) -> Finding {
    let api_version = object.api_version();
    let kind = &object.kind;
    let finding = match reason {
        UnknownKind::NotYetServed { since } => {
            let complaint = format!("uses {api_version}, which has {kind} only from Kubernetes 1.{since} on");
            of_type(object, violation, "not-yet-served", &complaint)
        }
        UnknownKind::NotServedByCrd(served) => not_served_by_crd(object, violation, served),
        UnknownKind::WrongApiVersion => {
            of_type(object, violation, "wrong-api-version", &format!("uses {api_version}, which has no {kind}"))
        }
        UnknownKind::NotInApiVersion => {
            of_type(object, violation, "wrong-kind", &format!("is of a kind that {api_version} does not have"))
        }
        UnknownKind::NoCrd { similar } => {
            of_type(object, violation, "no-crd", "is of a kind that no CRD of its group defines")
                .label(*similar, "defined here")
        }
    };
    let is_typo = !matches!(reason, UnknownKind::NotYetServed { .. } | UnknownKind::NotServedByCrd(_));
    match replacement {
        Some(meant) if is_typo => {
            finding.help(format!("did you mean `{}`?", meant.text)).fix(replace_type(object, violation, meant))
        }
        _ => with_upgrade(finding, object, violation, replacement),
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::Analysis;
    use crate::lint::lint;
    use crate::testing::{check, with_project};

    #[test]
    fn several_invented_kinds_are_those_of_another_tool() {
        let lint = |kinds: &[&str]| {
            let file = |kind| format!("#- vms/{kind}.yaml\n{{apiVersion: v1, kind: {kind}, metadata: {{name: a}}}}\n");
            check(&format!("#- .seaworthy.yaml\nkubernetes: '1.34'\n{}", kinds.iter().map(file).collect::<String>()))
        };
        let found = lint(&["Machine", "VirtualNetwork", "Disk"]);
        assert!(found.matches("Warning[schema/unknown-kind]").count() == 1 && !found.contains("Error"), "{found}");
        assert_eq!(lint(&["Machine", "ConfigMpa", "Deployment"]).matches("Error[schema/unknown-kind]").count(), 3);
    }

    #[test]
    fn argo_cd_has_one_version() {
        let lint = |kind: &str| {
            check(&format!(
                "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- a.yaml\n{{apiVersion: argoproj.io/v1, kind: {kind}, metadata: {{name: a}}}}\n"
            ))
        };
        assert!(lint("AppProject").contains("did you mean `argoproj.io/v1alpha1`?"));
        assert!(!lint("Workflow").contains("schema/unknown-kind"));
    }

    #[test]
    fn the_pods_of_a_custom_kind_are_unchecked_unless_it_is_a_known_workload() {
        let lint = |config: &str| {
            check(&format!(
                "#- .seaworthy.yaml\nkubernetes: '1.34'\n{config}\n#- a.yaml
apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: workers.example.com}}
spec: {{group: example.com, scope: Namespaced, names: {{kind: Worker, plural: workers}}, versions: [{{name: v1, served: true,
  storage: true, schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}\n---
{{apiVersion: example.com/v1, kind: Worker, metadata: {{name: a}}, spec: {{template: {{spec: {{containers: [{{name: a, image: a}}]}}}}}}}}\n"
            ))
        };
        assert!(
            lint("").contains("Unchecked kind Worker of example.com/v1: the pods that it describes"),
            "{}",
            lint("")
        );
        assert_eq!(lint("workloads: [{kind: Worker.example.com, template: spec.template}]"), "");
    }

    #[test]
    fn an_object_of_a_removed_api_is_unchecked_where_that_is_only_a_warning() {
        let old = "#- a.yaml\n{apiVersion: apps/v1beta2, kind: StatefulSet, metadata: {name: a}, spec: {volmes: []}}\n";
        let reasons = |project: &str| -> Vec<String> {
            let report = with_project(project, |project| lint(&Analysis::new(project)));
            report.unchecked.into_iter().map(|entry| entry.reason).collect()
        };
        assert_eq!(reasons(old), ["its API is removed, so its fields are not checked"]);
        assert_eq!(reasons(&format!("{old}#- .seaworthy.yaml\nkubernetes: '1.34'\n")), [""; 0]);
    }

    #[test]
    fn a_kind_that_only_a_toggle_prints_is_unchecked_without_a_schema() {
        let found = check(
            "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}\n\
             #- web/values.yaml\nmonitored: false\n#- web/templates/a.yaml\n{{- if .Values.monitored }}\n\
             apiVersion: example.com/v1\nkind: Monitor\nmetadata: {name: a}\n{{- end }}\n",
        );
        assert!(found.contains(":3 Unchecked kind Monitor of example.com/v1: no schema is available\n"), "{found}");
    }
}
