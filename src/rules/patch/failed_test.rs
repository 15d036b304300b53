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
        let is_unknown = kube::is_placeholder(found.text()) || kube::is_placeholder(expected.text());
        if event.on_chart && is_unknown {
            continue;
        }
        let object = &event.outcome.object;
        let value = describe(found, event.outcome.is_secret);
        let message = format!("`test` fails: {} of {object} is {value}", path.text());
        let finding = Finding::error(path.span, message)
            .about(object.clone())
            .key("other-value", &[path.text()])
            .label(found.span, "set here")
            .label(expected.span, "expected here")
            .note("a failed test stops the whole build; it does not just skip the patch")
            .help("correct the path or the value, or narrow the target")
            .cause("test");
        output.add(finding);
    }
}

fn describe(value: &Node, is_secret: bool) -> String {
    if is_secret {
        "another value".to_owned()
    } else if value.as_scalar().is_some() {
        value.to_go_json()
    } else {
        value.type_name().to_owned()
    }
}
