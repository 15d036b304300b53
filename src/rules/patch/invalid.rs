//! A patch cannot be read, or does not fit the shape of its object.

use super::events;
use crate::analysis::Analysis;
use crate::base::diagnostic::{BuildErrorKind, Finding};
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
        let finding = match event.event {
            Event::Mismatch { field, patch, found } => {
                let message = format!(
                    "`{field}` is {} in this patch, but {} in {}",
                    patch.type_name(),
                    found.type_name(),
                    event.outcome.object
                );
                Finding::error(patch.span, message)
                    .label(found.span, found.type_name())
                    .help("give it the same shape, or replace it with a JSON patch")
            }
            Event::UnknownDirective(value) => {
                Finding::error(value.span, format!("`$patch: {}` means nothing", value.text()))
                    .help("`$patch` is delete, replace or merge")
            }
            Event::TooLarge(span) => Finding::error(*span, "this copies more than 8 MiB, which no server would store"),
            _ => continue,
        };
        output.add(finding.cause("shape"));
    }
}
