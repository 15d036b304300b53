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
        let result = if lost.is_empty() {
            "kustomize cannot merge it".to_owned()
        } else {
            format!("kustomize drops {} from {}", wording::list(lost), event.outcome.object)
        };
        let finding = Finding::warning(*item, format!("this item of `{list}` has no `{key}`, so {result}"));
        output.add(finding.help(format!("add its `{key}`; a dash too many also starts a new item")).cause("key"));
    }
}
