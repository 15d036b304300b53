//! An object has a field that its schema does not have.

use super::wording::{at_path, with_title};
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix, Safety};
use crate::base::wording;
use crate::deploy::flux;
use crate::kube::schema::built_in;
use crate::model::Object;
use crate::model::validate::error::{FieldHint, UnknownField};
use crate::model::validate::{SchemaError, Violation};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/unknown-field",
    page: include_str!("../../../rules/schema/unknown-field.md"),
    check: Check::Local(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    for (object, violation) in analysis.violations(target) {
        let SchemaError::UnknownField(field) = &violation.error else { continue };
        // A mistake spreads by copying, and the same advice then holds for each copy.
        let cause = format!("{} {} {}", object.kind, violation.path, field.name);
        let mut finding = finding(object, violation, field).grouped_by(cause);
        if analysis.project.workspace.files.origin(violation.span).is_release {
            finding = finding.note("Helm 3 drops the field; server-side apply, as in Helm 4, refuses it");
        } else if is_dropped_by_flux(target, object) {
            finding = finding.note("Flux drops the field, so that it silently does nothing");
        }
        output.add(finding);
    }
    for (kind, violation) in &analysis.validation(target).in_patches {
        let SchemaError::UnknownField(field) = &violation.error else { continue };
        let finding = with_title(&format!("the {kind} that this patch is for"), violation, &complaint(field))
            .key("field-in-patch", &[&violation.path, &field.name, kind]);
        // The patch may be meant for another kind, in which the field is right.
        output.add(with_hint(finding, field).fix(None));
    }
}

fn is_dropped_by_flux(target: &Target, object: &Object) -> bool {
    let applier = target.units.get(object.unit).and_then(|unit| unit.declared_by.as_ref());
    applier.is_some_and(flux::is_flux_kustomization) && flux::drops_unknown_fields(object)
}

pub(super) fn finding(object: &Object, violation: &Violation, field: &UnknownField) -> Finding {
    with_hint(at_path(object, violation, &complaint(field)).key("field", &[&violation.path, &field.name]), field)
}

fn complaint(field: &UnknownField) -> String {
    format!("has the unknown field `{}`", field.name)
}

fn with_hint(finding: Finding, UnknownField { name, hint }: &UnknownField) -> Finding {
    match hint {
        FieldHint::InOtherVersions { first, last } if last == built_in::MINORS.end() => {
            finding.help(format!("it exists from Kubernetes 1.{first} on, and the cluster is taken to be older"))
        }
        FieldHint::InOtherVersions { first, last } => finding.help(format!(
            "it exists only in Kubernetes 1.{first} to 1.{last}; remove it, or set `kubernetes` in .seaworthy.yaml"
        )),
        FieldHint::Typo { meant, is_certain } => {
            let fix = is_certain.then(|| Fix::rename(Safety::Safe, finding.span, name, meant));
            finding.help(format!("did you mean `{meant}`?")).fix(fix)
        }
        FieldHint::Misplaced { path, sibling } => {
            let place = if path.is_empty() { "at the top of the object".to_owned() } else { format!("in {path}") };
            match sibling {
                Some((key, span)) => finding
                    .label(*span, format!("`{name}` belongs on this level"))
                    .help(format!("it belongs {place}: indent it as far as `{key}`")),
                None => finding.help(format!("it belongs {place}: move it there")),
            }
        }
        FieldHint::LabelKey { schema } => {
            finding.label(*schema, "the schema").help("it belongs under `labels` or `annotations`")
        }
        FieldHint::Unrelated { known_fields, schema } if known_fields.is_empty() => {
            finding.label(*schema, "the schema").help("remove it; the schema allows no field here")
        }
        FieldHint::Unrelated { known_fields, schema } => finding
            .label(*schema, "the schema")
            .help(format!("remove it; the fields here are {}", wording::list(known_fields))),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn the_metadata_of_a_kind_without_a_schema_is_checked() {
        let lint = |more: &str| {
            check(&format!(
                "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- k8s/a.yaml\napiVersion: example.com/v1\nkind: Queue\n\
                 metadata: {{name: a, {more}}}\nspec: {{anything: 1}}\n"
            ))
        };
        assert!(lint("namespce: shop").contains("Error[schema/unknown-field]"), "{}", lint("namespce: shop"));
        assert!(lint("namespace: shop, namespce: shop").contains("Error[schema/unknown-field]"));
        assert!(lint("annotations: {a: true}").contains("Error[schema/wrong-type]"));
        for harmless in ["namespace: shop", "region: west", "title: A queue"] {
            let found = lint(harmless);
            assert!(found.contains("Unchecked kind Queue") && !found.contains("[schema/"), "{found}");
        }
    }
}
