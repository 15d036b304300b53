//! An object lacks a field that its schema requires.

use super::wording::at_path;
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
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
        if let SchemaError::MissingField(missing) = &violation.error {
            output.add(finding(object, violation, missing));
        }
    }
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
