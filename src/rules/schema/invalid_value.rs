//! A value has the right type, but its schema does not allow it.

use smol_str::SmolStr;

use super::durations;
use super::wording::at_path;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix, Safety, Unchecked};
use crate::base::source::{Files, Place};
use crate::base::yaml::Node;
use crate::base::{typo, wording};
use crate::kube::quantity::Quantity;
use crate::model::Object;
use crate::model::validate::error::{
    BrokenCelRule, BrokenChoice, CelOutcome, ChoiceKeyword, Constraint, InvalidValue, ShownValue, SizeUnit, ValueFormat,
};
use crate::model::validate::{Blank, SchemaError, Violation};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/invalid-value",
    page: include_str!("../../../rules/schema/invalid-value.md"),
    check: Check::Local(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    for (object, violation) in analysis.violations(target) {
        if let SchemaError::InvalidValue(error) = &violation.error {
            output.add(finding(object, violation, error));
        }
    }
    durations::check(analysis, target, output);
    let files = &analysis.project.workspace.files;
    output.unchecked.extend(analysis.validation(target).blanks.iter().map(|blank| unchecked(files, blank)));
}

fn unchecked(files: &Files, blank: &Blank) -> Unchecked {
    let file = Place::of(files, files.origin(blank.span).span).file;
    Unchecked {
        what: format!("the placeholder for `{}` in {file}", blank.path),
        reason: "it is invalid as it stands, and nothing shows what takes its place".to_owned(),
        remedy: "fill the placeholder in, or accept it under `ignore` in .seaworthy.yaml",
        span: blank.span,
    }
}

pub(super) fn finding(object: &Object, violation: &Violation, error: &InvalidValue) -> Finding {
    let path = violation.path.as_str();
    match error {
        InvalidValue::Constraint { value, constraint, schema } => {
            let (code, demand) = constraint_demand(constraint);
            let finding =
                at_path(object, violation, &must(value, &demand)).key(code, &[path]).label(*schema, "the schema");
            match constraint {
                Constraint::Enum(allowed) => with_nearest_value(finding, value, allowed),
                _ => finding,
            }
        }
        InvalidValue::Format { value, format, is_in_secret } => {
            let demand = format!("be {}", format_name(*format));
            let finding = at_path(object, violation, &must(value, &demand)).key("format", &[path]);
            match format {
                ValueFormat::Quantity => with_quantity_advice(finding, value),
                ValueFormat::Base64 if *is_in_secret => {
                    finding.help("encode it with its `=` padding, or put the plain text under `stringData`")
                }
                _ => finding,
            }
        }
        InvalidValue::DuplicateItem { keys, values, first } => {
            let finding = at_path(object, violation, &duplicate_complaint(keys, values.as_deref()));
            let mut names = vec![path];
            names.extend(values.iter().flatten().map(String::as_str));
            let code = if values.is_some() { "duplicate-item" } else { "duplicate-hidden-item" };
            finding.key(code, &names).label(*first, "first here").help("keep one of them")
        }
        InvalidValue::Choice(choice) => {
            let (code, complaint) = choice_complaint(choice);
            at_path(object, violation, &complaint).key(code, &[path]).label(choice.schema, "the schema")
        }
        InvalidValue::EmbeddedKind => {
            at_path(object, violation, "has a `kind` that is not the name of a kind").key("embedded-kind", &[path])
        }
        InvalidValue::EmbeddedApiVersion => {
            at_path(object, violation, "has a `apiVersion` that is not of the form GROUP/VERSION")
                .key("embedded-api-version", &[path])
        }
        InvalidValue::CelRule(rule) => cel_finding(object, violation, rule),
    }
}

/// `demand` reads on from "must".
fn must(value: &ShownValue, demand: &str) -> String {
    match value.text.as_deref() {
        Some("") => format!("is empty, and must {demand}"),
        Some(text) => format!("is `{text}`, and must {demand}"),
        None => format!("must {demand}"),
    }
}

/// The key's code, and the words that follow "must".
fn constraint_demand(constraint: &Constraint) -> (&'static str, String) {
    match constraint {
        Constraint::Enum(list) => ("enum", format!("be one of {}", wording::list(list.items().iter().map(spell)))),
        Constraint::Const(value) => ("const", format!("be {}", spell(value))),
        Constraint::Pattern(pattern) => ("pattern", format!("match {}", spell(pattern))),
        Constraint::MultipleOf(factor) => ("multiple-of", format!("be a multiple of {}", spell(factor))),
        Constraint::Minimum(bound) => ("minimum", format!("be at least {}", spell(bound))),
        Constraint::Maximum(bound) => ("maximum", format!("be at most {}", spell(bound))),
        Constraint::ExclusiveMinimum(bound) => ("minimum", format!("be more than {}", spell(bound))),
        Constraint::ExclusiveMaximum(bound) => ("maximum", format!("be less than {}", spell(bound))),
        Constraint::MinSize(bound, unit) => ("min-size", format!("have at least {}", size(*bound, *unit))),
        Constraint::MaxSize(bound, unit) => ("max-size", format!("have at most {}", size(*bound, *unit))),
    }
}

fn spell(node: &Node) -> String {
    node.non_empty().map_or_else(|| node.to_go_json(), str::to_owned)
}

fn size(count: usize, unit: SizeUnit) -> String {
    let noun = match unit {
        SizeUnit::Characters => "character",
        SizeUnit::Items => "item",
        SizeUnit::Fields => "field",
    };
    wording::count(count, noun)
}

/// There is a fix if just one of the `allowed` values differs only in case.
fn with_nearest_value(finding: Finding, value: &ShownValue, allowed: &Node) -> Finding {
    let text = value.text.as_deref().unwrap_or_default();
    let allowed = allowed.items().iter().filter_map(Node::as_str);
    let recased: Vec<&str> =
        allowed.clone().filter(|other| other.eq_ignore_ascii_case(text) && *other != text).collect();
    let fix = (recased.len() == 1).then(|| Fix::rename(Safety::Safe, value.span, text, recased[0]));
    finding.maybe_help(typo::did_you_mean(text, allowed)).fix(fix)
}

fn format_name(format: ValueFormat) -> String {
    let name = match format {
        ValueFormat::Uuid { version: Some(version) } => return format!("a UUID of version {version}"),
        ValueFormat::Uuid { version: None } => "a UUID",
        ValueFormat::Int32 => "between -2147483648 and 2147483647",
        ValueFormat::Quantity => "a quantity such as 250m or 128Mi",
        ValueFormat::Base64 => "base64",
        ValueFormat::Date => "a date such as 2030-01-31",
        ValueFormat::Time => "a time such as 2030-01-31T12:00:00Z",
        ValueFormat::MicroTime => "a time such as 2030-01-31T12:00:00.000000Z",
        ValueFormat::Duration => "a duration such as 1h30m",
        ValueFormat::Ipv4 => "an IPv4 address",
        ValueFormat::Ipv6 => "an IPv6 address",
        ValueFormat::Cidr => "a subnet such as 10.0.0.0/8",
        ValueFormat::Uri => "a URI or an absolute path",
        ValueFormat::Email => "an email address",
        ValueFormat::Hostname => "a host name",
        ValueFormat::Mac => "a MAC address",
        ValueFormat::BsonObjectId => "24 hexadecimal digits",
        ValueFormat::HexColor => "a colour such as #ff8800",
    };
    name.to_owned()
}

fn with_quantity_advice(finding: Finding, value: &ShownValue) -> Finding {
    if let Some(text) = &value.text
        && let Some(meant) = meant_quantity(text)
    {
        let fix = Fix::rename(Safety::Unsafe, value.span, text, &meant);
        return finding.help(format!("did you mean `{meant}`?")).fix(fix);
    }
    finding.help("the suffixes are m, k, M, G, T, P, E and Ki, Mi, Gi, Ti, Pi, Ei")
}

/// `512Mi` for `512MB`, `512mi` or `512 Mi`.
fn meant_quantity(text: &str) -> Option<String> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let unit = unit.trim().to_uppercase();
    let letter = unit.trim_end_matches('B').trim_end_matches('I');
    let is_cpu = text.trim_end().ends_with(" m");
    let meant = if is_cpu { format!("{number}m") } else { format!("{number}{letter}i") };
    (!number.is_empty() && Quantity::parse(&meant).is_some()).then_some(meant)
}

fn duplicate_complaint(keys: &[SmolStr], values: Option<&[String]>) -> String {
    let complaint = match keys {
        [] => "has the same item twice".to_owned(),
        _ => format!("has two items with the same {}", keys.join(" and ")),
    };
    match values {
        Some(values) => format!("{complaint}, `{}`", values.join("` and `")),
        None => complaint,
    }
}

/// The key's code, and the complaint.
fn choice_complaint(choice: &BrokenChoice) -> (&'static str, String) {
    let fields = choice
        .required_fields
        .as_ref()
        .map(|branches| wording::list(branches.iter().map(|names| format!("`{}`", names.join("` with `")))));
    match (choice.keyword, fields, choice.matching_branches) {
        (ChoiceKeyword::Not, Some(fields), _) => ("not", format!("must not have {fields}")),
        (ChoiceKeyword::Not, None, _) => ("not", "is of a form that its schema rules out".to_owned()),
        (ChoiceKeyword::OneOf, Some(fields), _) => ("one-of", format!("must have exactly one of {fields}")),
        (ChoiceKeyword::AnyOf, Some(fields), _) => ("any-of", format!("must have at least one of {fields}")),
        (_, None, 0) => ("no-form", "has none of the forms that its schema allows".to_owned()),
        (_, None, count) => {
            ("several-forms", format!("has {count} of the forms that its schema lists, and must have exactly one"))
        }
    }
}

/// A CEL rule has no name, so the key holds the text that the CRD has for it.
fn cel_finding(object: &Object, violation: &Violation, BrokenCelRule { rule, outcome }: &BrokenCelRule) -> Finding {
    let expression = one_line(rule["rule"].text());
    let written = rule["message"].non_empty().map_or_else(|| expression.clone(), one_line);
    let (code, complaint) = match outcome {
        CelOutcome::Failed { reason } => ("rule-fails", format!("makes a rule of its CRD fail: {reason}")),
        CelOutcome::False { computed_message: Some(message) } => {
            ("rule-with-computed-message", format!("breaks a rule of its CRD: {}", one_line(message)))
        }
        CelOutcome::False { computed_message: None } => ("rule", format!("breaks a rule of its CRD: {written}")),
    };
    let finding = at_path(object, violation, &complaint)
        .key(code, &[&violation.path, &written])
        .label(rule.span_of("rule"), "the rule");
    if rule.span.is_none() { finding.note(format!("the rule is `{expression}`")) } else { finding }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    /// The paths of the placeholders that are listed, where nothing else is reported.
    fn listed(manifest: &str) -> Vec<String> {
        let found = check(&format!("#- .seaworthy.yaml\nkubernetes: '1.34'\n#- a.yaml\n{manifest}"));
        let path =
            |line: &str| line.split_once("Unchecked the placeholder for `")?.1.split('`').next().map(String::from);
        found.lines().map(|line| path(line).unwrap_or_else(|| panic!("{line}"))).collect()
    }

    #[test]
    fn a_placeholder_that_keeps_a_finding_back_is_listed() {
        let service = |label: &str, port: &str, protocol: &str| {
            listed(&format!(
                "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  labels: {{team: '{label}'}}\n\
                 spec:\n  ports:\n    - port: {port}\n      protocol: {protocol}\n\
                 ---\n{{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [], \
                 metadata: {{name: web, labels: {{kubernetes.io/service-name: web}}}}}}\n"
            ))
        };
        assert_eq!(
            service("<team>", "your-port", "CHANGE_ME"),
            ["metadata.labels.team", "spec.ports[0].port", "spec.ports[0].protocol"]
        );
        // The label is valid as it stands, and a variable is no guess.
        assert!(service("your-team", "${PORT}", "${PROTOCOL}").is_empty());
    }

    #[test]
    fn a_placeholder_is_listed_unless_one_alternative_takes_it_as_it_is() {
        let host = |schema: &str| {
            listed(&format!(
                "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: hosts.a.example}}\n\
                 spec:\n  group: a.example\n  scope: Cluster\n  names: {{kind: Host, plural: hosts}}\n  versions:\n    \
                 - {{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: \
                 {{type: object, properties: {{address: {{type: string, {schema}}}}}}}}}}}\n\
                 ---\napiVersion: a.example/v1\nkind: Host\nmetadata: {{name: a}}\naddress: your-address\n"
            ))
        };
        assert_eq!(host("anyOf: [{format: ipv4}, {format: ipv6}]"), ["address"]);
        assert_eq!(host("x-kubernetes-validations: [{rule: 'size(self) < 5'}]"), ["address"]);
        assert!(host("anyOf: [{format: ipv4}, {pattern: '^[a-z-]+$'}]").is_empty());
        assert!(host("x-kubernetes-validations: [{rule: 'size(self) > 5'}]").is_empty());
    }
}
