//! A JSON patch's `test` does not hold.

use super::events;
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::kube;
use crate::project::Target;
use crate::render::patch::Event;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "patch/failed-test",
    page: include_str!("../../../rules/patch/failed-test.md"),
    check: Check::Local(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for event in events(target) {
        let Event::FailedTest { path, expected, found } = event.event else { continue };
        if event.on_chart && [found, expected].iter().any(|side| kube::is_placeholder(side.text())) {
            continue;
        }
        let shown = |node: &Node| match node.as_scalar() {
            _ if event.outcome.is_secret => "another value".to_owned(),
            Some(_) => node.to_go_json(),
            None => node.type_name().to_owned(),
        };
        let message = format!("`test` fails: {} of {} is {}", path.text(), event.outcome.object, shown(found));
        let finding =
            Finding::error(path.span, message).label(found.span, "set here").label(expected.span, "expected here");
        output.add(
            finding
                .note("a failed test stops the whole build; it does not just skip the patch")
                .help("correct the path or the value, or narrow the target")
                .cause("test"),
        );
    }
}
