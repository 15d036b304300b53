//! kustomize passes over a part of a patch in silence.

use super::events;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Subject};
use crate::base::source::Span;
use crate::project::Target;
use crate::render::patch::{Event, Quirk};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule =
    Rule { name: "patch/ignored", page: include_str!("../../../rules/patch/ignored.md"), check: Check::Local(check) };

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for event in events(target) {
        if let Event::Quirk(quirk, span) = event.event
            && let Some(finding) = describe(quirk, *span, &event.outcome.object)
        {
            output.add(finding.cause("ignored"));
        }
    }
}

/// None for the quirks that `patch/misread` reports.
fn describe(quirk: &Quirk, span: Span, object: &Subject) -> Option<Finding> {
    let finding = match quirk {
        Quirk::ExtraDocument => Finding::warning(span, "kustomize reads only the first document of a JSON patch")
            .key("extra-document", &[])
            .help("remove the `---`, so that the operations form one list"),
        Quirk::RepeatedKey => {
            Finding::warning(span, "this key stands twice in one map, and kustomize reads only the first")
                .key("repeated-key", &[])
                .help("join the two")
        }
        Quirk::HalfKeyedItem { key } => Finding::warning(
            span,
            format!("kustomize ignores this item, because only one of it and {object}'s gives a `{key}`"),
        )
        .about(object.clone())
        .key("partial-merge-key", &[key])
        .help(format!("give `{key}` in both, or in neither")),
        Quirk::IgnoredReplace => {
            Finding::warning(span, "kustomize ignores a whole object or list item that has `$patch: replace`")
                .key("replace-directive", &[])
                .help("put `$patch: replace` on a map inside it, or use a JSON patch")
        }
        Quirk::EmptyList => {
            Finding::warning(span, format!("`[]` leaves this list of {object} as it is, because its items are merged"))
                .about(object.clone())
                .key("empty-list", &[])
                .help("write `null` to remove the list, or `[{$patch: replace}]` to empty it")
        }
        Quirk::DirectiveAsData(directive) => Finding::warning(
            span,
            format!("kustomize does not act on `{directive}` here, and writes it into {object} as data"),
        )
        .about(object.clone())
        .key("directive-as-data", &[directive])
        .help("remove it; where kustomize does not merge a list, a JSON patch can change single items"),
        Quirk::NullInValues(key) => Finding::warning(
            span,
            format!("kustomize takes `{key}: null` for a deletion, so the null never reaches Helm"),
        )
        .key("null-in-values", &[key])
        .help("set the null with a JSON patch, or in the HelmRelease itself"),
        _ => return None,
    };
    Some(finding)
}
