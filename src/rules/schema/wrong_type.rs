//! A value has another type than its schema demands.

use super::wording::at_path;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Edit, Finding, Fix, Safety, Severity};
use crate::base::source::Span;
use crate::deploy;
use crate::kube::schema::Type;
use crate::model::Object;
use crate::model::validate::error::{ExpectedType, FoundType, TypeHint, UnquotedOrigin, WrongType};
use crate::model::validate::{SchemaError, Violation};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/wrong-type",
    page: include_str!("../../../rules/schema/wrong-type.md"),
    check: Check::Local(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    for (object, violation) in analysis.violations(target) {
        if let SchemaError::WrongType(error) = &violation.error {
            let mut finding = finding(object, violation, error);
            if drops_all_labels(target, object, violation) {
                finding.severity = finding.severity.min(Severity::Warning);
                finding = finding.note("Flux then applies the object without any of its labels, and says nothing");
            }
            output.add(finding);
        }
    }
}

fn drops_all_labels(target: &Target, object: &Object, violation: &Violation) -> bool {
    let declaration = || target.units[object.unit].declared_by.as_ref().and_then(deploy::declaration);
    violation.path.starts_with("metadata.labels") && declaration().is_some_and(|it| it.drops_mistyped_labels)
}

pub(super) fn finding(object: &Object, violation: &Violation, error: &WrongType) -> Finding {
    let is_null = matches!(error.hint, Some(TypeHint::NullField | TypeHint::NullItem));
    let found = match error.found {
        _ if is_null => "null",
        FoundType::Fraction => "a fraction",
        FoundType::HugeNumber => "a number that large",
        FoundType::Named(name) => name,
    };
    let finding = at_path(object, violation, &format!("must be {}, not {found}", expected(&error.expected)))
        .key(if is_null { "null" } else { "mismatch" }, &[&violation.path]);
    match &error.hint {
        Some(hint) => with_hint(finding, hint, found),
        None => finding,
    }
}

fn expected(expected: &ExpectedType) -> String {
    match expected {
        ExpectedType::Quantity => "a quantity".to_owned(),
        ExpectedType::AnyOf(types) => types.iter().map(type_name).collect::<Vec<_>>().join(" or "),
    }
}

fn type_name(wanted: &Type) -> &'static str {
    match wanted {
        Type::Map => "a map",
        Type::List => "a list",
        Type::String => "a string",
        Type::Integer => "an integer",
        Type::Number => "a number",
        Type::Boolean => "a boolean",
    }
}

fn with_hint(finding: Finding, hint: &TypeHint, found: &str) -> Finding {
    match hint {
        TypeHint::NullField => finding
            .note("`kubectl apply` drops a null, but server-side apply, which Flux uses, refuses it")
            .help("give it a value, or remove it"),
        TypeHint::NullItem => finding.help("remove the empty item"),
        TypeHint::ListForFormattedString => {
            finding.note("the server lets a list pass where a string has a format, but no controller can read it")
        }
        TypeHint::WordInBraces => finding
            .cause("a word in braces")
            .help("YAML reads `{word}` as a map; fill in the blank, or put it in quotes to keep it as text"),
        TypeHint::NameInCapitals => finding.help("if this is a blank, replace it before the object is applied"),
        TypeHint::EmptyMap => finding.mendable().help("give it a value, or remove it"),
        TypeHint::UnquotedAlias { anchor } => finding
            .label(*anchor, "the alias copies this")
            .help("write the value here in quotes, in place of the alias"),
        TypeHint::UnquotedVariable => finding
            .note("Flux drops the quotes around a variable before it substitutes")
            .help("put the quotes into the variable's value, as in `'\"8080\"'`"),
        TypeHint::Unquoted { written, origin } => {
            let shown = written.as_ref().map_or("this".to_owned(), |text| format!("`{text}`"));
            with_quoting_advice(finding.note(format!("YAML reads {shown} as {found} when it has no quotes")), *origin)
        }
        TypeHint::Quoted { unquoted } => {
            let edit = unquoted.as_ref().map(|(span, text)| Edit::new(*span, text));
            finding.help("remove the quotes").fix(edit.map(|edit| Fix::new(Safety::Safe, "remove the quotes", [edit])))
        }
        TypeHint::QuotedElsewhere => {
            finding.help("it gets its quotes from a template, or from the value that it replaces; remove them there")
        }
        TypeHint::WordForBoolean => {
            finding.help("write `true` or `false`; kustomize takes `yes`, `no`, `on` and `off` for strings")
        }
        TypeHint::ScalarForList => finding.help("put it in brackets, or on a line of its own after `- `"),
        TypeHint::TextForMap => finding.help("write each entry as `key: value`, with a space after the colon"),
        TypeHint::MapForNamedValues => finding.help("write each as `- name: …` with `value: …`"),
        TypeHint::MapForList => finding.help("start each item with `- `"),
        TypeHint::MapForStringItem => finding.help("YAML reads text that holds `: ` as a map; put it in quotes"),
        TypeHint::CollectionForString => {
            finding.help("to keep it as text, put it in quotes or write `|` after the key")
        }
        TypeHint::ListForMap => finding.help("write its entries without `- `"),
    }
}

fn with_quoting_advice(finding: Finding, origin: UnquotedOrigin) -> Finding {
    match origin {
        UnquotedOrigin::Template => {
            finding.help("the template prints it without quotes; it needs `| quote`, or a value with quotes in it")
        }
        UnquotedOrigin::Elsewhere => finding.help("put it in quotes"),
        UnquotedOrigin::InPlace(span) => {
            let edits = [span.start, span.end].map(|at| Edit::new(Span { start: at, end: at, ..span }, "\""));
            finding.help("put it in quotes").fix(Fix::new(Safety::Safe, "put the value in quotes", edits))
        }
    }
}
