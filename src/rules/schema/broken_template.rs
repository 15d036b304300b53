//! A custom resource holds a Go template that its controller cannot run.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::wording;
use crate::model::embedded_templates::{self, TemplateError};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/broken-template",
    page: include_str!("../../../rules/schema/broken-template.md"),
    check: Check::Target(check),
};

/// More of a template would bury the message.
const MAX_QUOTED_BYTES: usize = 60;

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for object in target.index.objects().iter().filter(|object| object.group.contains('.')) {
        for TemplateError { template, tool, reason, fields } in embedded_templates::errors(object) {
            let mut message = format!("{tool} cannot run a template of {}: {reason}", object.title());
            let action = only_action(template.text());
            message.extend(action.map(|action| format!(", in `{action}`")));
            let finding = Finding::error(template.span, message).about(object.subject());
            output.add(match fields {
                Some(fields) => finding
                    .key("missing-field", &[action.unwrap_or_default()])
                    .mendable()
                    .help(format!("the template gets only {}", wording::list(fields))),
                None => finding
                    .key("syntax", &[action.unwrap_or_default()])
                    .maybe_help(action.is_some_and(has_hyphen_in_a_field).then(|| HYPHEN_HELP.to_owned())),
            });
        }
    }
}

const HYPHEN_HELP: &str = "a field's name cannot hold a hyphen; write `index . \"NAME\"`";

/// The action of a template that has just one, unless that is long or holds a string, which may be a secret value.
fn only_action(text: &str) -> Option<&str> {
    let action = text.get(text.find("{{")?..text.rfind("}}")? + 2)?;
    (action.matches("{{").count() == 1 && action.len() <= MAX_QUOTED_BYTES && !action.contains(['"', '`', '\n']))
        .then_some(action)
}

fn has_hyphen_in_a_field(action: &str) -> bool {
    action.split([' ', '{', '(']).any(|word| word.starts_with('.') && word.trim_end_matches(['}', '-']).contains('-'))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    fn errors(object: &str) -> Vec<String> {
        let found =
            check(&format!("#- .seaworthy.yaml\nkubernetes: '1.34'\n#- a/a.yaml\nmetadata: {{name: a}}\n{object}"));
        found.lines().filter(|line| line.contains("broken-template")).map(str::to_owned).collect()
    }

    fn external_secret(template: &str, source: &str) -> Vec<String> {
        errors(&format!(
            "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\nspec:\n  {source}\n  target: {{template: {{data: {{a: '{template}'}}}}}}\n"
        ))
    }

    #[test]
    fn a_template_must_parse_whatever_functions_it_calls() {
        let source = "dataFrom: [{extract: {key: a}}]";
        for broken in ["{{ .robot-name }}", "{{ if .a }}", "{{ .a }", "}} {{ $a }}"] {
            assert_eq!(external_secret(broken, source).len(), 1, "{broken}");
        }
        for sound in ["{{ index . \"robot-name\" | pkcs12cert | b64enc }}", "{{ .${NAME} }}", "plain"] {
            assert_eq!(external_secret(sound, source), [""; 0], "{sound}");
        }
    }

    #[test]
    fn a_field_must_be_among_those_that_are_fetched() {
        let source = "data: [{secretKey: user, remoteRef: {key: a}}]";
        assert_eq!(external_secret("{{ .usr | upper }}", source).len(), 1);
        for sound in ["{{ .user }}", "{{ (.user | fromJson).name }}"] {
            assert_eq!(external_secret(sound, source), [""; 0], "{sound}");
        }
    }

    #[test]
    fn an_alert_has_the_variables_of_prometheus() {
        let rule = |text: &str| {
            errors(&format!(
                "apiVersion: monitoring.coreos.com/v1\nkind: PrometheusRule\nspec: {{groups: [{{name: a, rules: [{{alert: A, expr: up, annotations: {{a: '{text}'}}}}]}}]}}\n"
            ))
        };
        assert_eq!(rule("{{ $labels.pod }} {{ $value | humanize }}"), [""; 0]);
        assert_eq!(rule("{{ $label.pod }}").len(), 1);
    }
}
