//! A patch cannot be read, or does not fit the shape of its object.

use super::events;
use crate::analysis::Analysis;
use crate::base::diagnostic::{BuildErrorKind, Finding, Subject};
use crate::project::Target;
use crate::render::patch::Event;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule =
    Rule { name: "patch/invalid", page: include_str!("../../../rules/patch/invalid.md"), check: Check::Local(check) };

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for finding in target.problems(BuildErrorKind::InvalidPatch) {
        output.add(finding.clone());
    }
    for event in events(target) {
        if let Some(finding) = describe(event.event, &event.outcome.object) {
            output.add(finding.cause("shape"));
        }
    }
}

/// None for the events that other rules report.
fn describe(event: &Event, object: &Subject) -> Option<Finding> {
    let finding = match event {
        Event::Mismatch { field, patch, found } => {
            let in_patch = patch.type_name();
            let in_object = found.type_name();
            let message = format!("`{field}` is {in_patch} in this patch, but {in_object} in {object}");
            Finding::error(patch.span, message)
                .about(object.clone())
                .key("type-mismatch", &[field])
                .label(found.span, in_object)
                .help("give it the same shape, or replace it with a JSON patch")
        }
        Event::UnknownDirective(directive) => {
            Finding::error(directive.span, format!("`$patch: {}` means nothing", directive.text()))
                .key("unknown-directive", &[directive.text()])
                .help("`$patch` is delete, replace or merge")
        }
        Event::TooLarge(span) => {
            Finding::error(*span, "this copies more than 8 MiB, which no server would store").key("copy-too-large", &[])
        }
        _ => return None,
    };
    Some(finding)
}
