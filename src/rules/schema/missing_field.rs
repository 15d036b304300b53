//! An object lacks a field that its schema requires.

use super::wording::at_path;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::wording;
use crate::base::yaml::Node;
use crate::model::Object;
use crate::model::validate::error::{AllowedValues, MissingField};
use crate::model::validate::{SchemaError, Violation};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/missing-field",
    page: include_str!("../../../rules/schema/missing-field.md"),
    check: Check::Local(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    for (object, violation) in analysis.violations(target) {
        if let SchemaError::MissingField(missing) = &violation.error
            && !is_from_unknown_text(target, object)
        {
            output.add(finding(object, violation, missing));
        }
    }
    if let Some(span) = analysis.validation(target).excused_as_incomplete.filter(|_| target.is_in_use()) {
        output.unchecked.push(Unchecked {
            what: format!("what some objects of {} lack", target.name),
            reason: "a step of their build failed or is not available, or they are made elsewhere".to_owned(),
            remedy: "mend or fetch what the build needs, and lint again",
            span,
        });
    }
    if let Some(span) = analysis.validation(target).excused_by_blank.filter(|_| target.is_in_use()) {
        output.unchecked.push(Unchecked {
            what: format!("what the objects of {} lack", target.name),
            reason: "the chart's defaults leave values blank, and whoever sets those may supply it".to_owned(),
            remedy: "list the chart with its values under `releases` in .seaworthy.yaml",
            span,
        });
    }
}

/// Helm's `fromYaml` gives a map with the key `Error` for a placeholder. The unit lists what that stands for as unchecked.
fn is_from_unknown_text(target: &Target, object: &Object) -> bool {
    object.kind.is_empty() && object.node.get("Error").is_some() && !target.units[object.unit].unchecked.is_empty()
}

pub(super) fn finding(object: &Object, violation: &Violation, missing: &MissingField) -> Finding {
    match missing {
        MissingField::TypeMeta(name) => {
            // The title has a space in place of a missing kind or name.
            let message = format!("{} lacks the required field `{name}`", object.title().trim());
            Finding::new(violation.severity, violation.span, message)
                .about(object.subject())
                .key("type-meta", &[name])
                .help(format!("set `{name}`"))
        }
        MissingField::Required { name, required_at, values } => {
            at_path(object, violation, &format!("lacks the required field `{name}`"))
                .key("required", &[&violation.path, name])
                .mendable()
                .label(*required_at, "required here")
                .help(help(name, values))
        }
    }
}

fn help(name: &str, values: &AllowedValues) -> String {
    match values {
        AllowedValues::Enum(list) => {
            format!("set `{name}` to one of {}", wording::list(list.items().iter().map(Node::text)))
        }
        AllowedValues::Boolean => format!("set `{name}` to true or false"),
        AllowedValues::Other => format!("set `{name}`"),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn only_a_build_that_has_lost_input_excuses_what_an_object_lacks() {
        let with = |resources: &str| {
            check(&format!(
                "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- web/kustomization.yaml\nresources: [{resources}]\n\
                 #- shared/pod.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\n\
                 spec: {{containers: [{{name: a, image: a, volumeMounts: [{{name: data, mountPath: /data}}]}}]}}\n"
            ))
        };
        assert!(with("../shared/pod.yaml").contains("the pod has no such volume"));
        let broken = with("../shared/pod.yaml, gone.yaml");
        assert!(!broken.contains("no such volume") && broken.contains("Unchecked what some objects of web lack"));
    }

    #[test]
    fn a_document_that_is_parsed_from_an_unknown_value_lacks_nothing() {
        let with_text = |text: &str| {
            check(&format!(
                "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- helmfile.yaml.gotmpl\nreleases:\n  - name: a\n    chart: ./raw\n    values:\n      - text: '{text}'\n\
                 #- raw/Chart.yaml\n{{apiVersion: v2, name: raw, version: 1.0.0}}\n\
                 #- raw/templates/a.yaml\n{{{{ .Values.text | fromYaml | toYaml }}}}\n"
            ))
        };
        let found = with_text("{{ exec \"print-manifest\" (list) }}");
        assert!(found.contains("Unchecked") && !found.contains("[schema/missing-field]"), "{found}");
        let found = with_text("some words");
        assert!(found.contains("[schema/missing-field]"), "{found}");
    }
}
