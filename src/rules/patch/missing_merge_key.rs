//! An item of a merged list lacks the key that it is merged by.

use super::events;
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::wording;
use crate::project::Target;
use crate::render::patch::Event;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "patch/missing-merge-key",
    page: include_str!("../../../rules/patch/missing-merge-key.md"),
    check: Check::Local(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for event in events(target) {
        let Event::MissingMergeKey { list, key, item, lost } = event.event else { continue };
        let object = &event.outcome.object;
        let start = format!("this item of `{list}` has no `{key}`, so kustomize");
        let finding = if lost.is_empty() {
            Finding::warning(*item, format!("{start} cannot merge it")).key("not-merged", &[list, key])
        } else {
            let message = format!("{start} drops {} from {object}", wording::list(lost));
            Finding::warning(*item, message).about(object.clone()).key("drops-items", &[list, key])
        };
        let help = format!("add its `{key}`; a dash too many also starts a new item");
        output.add(finding.help(help).cause("key"));
    }
}
