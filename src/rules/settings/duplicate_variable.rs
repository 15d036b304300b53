//! A container lists one variable twice.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::yaml::Node;
use crate::deploy;
use crate::kube::is_placeholder;
use crate::model::Object;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "settings/duplicate-variable",
    page: include_str!("../../../rules/settings/duplicate-variable.md"),
    check: Check::Local(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    // A custom kind's schema says whether its lists may repeat a name.
    for (object, pod) in target.index.pods().filter(|(object, _)| !object.group.contains('.')) {
        for container in pod.containers() {
            let mut seen: FxHashMap<&str, &Node> = FxHashMap::default();
            for variable in container["env"].items() {
                let Some(name) = variable["name"].non_empty() else { continue };
                if let Some(first) = seen.insert(name, variable).filter(|_| !is_placeholder(name)) {
                    output.add(finding(target, object, first, variable));
                }
            }
        }
    }
}

fn finding(target: &Target, object: &Object, first: &Node, second: &Node) -> Finding {
    let unit = &target.units[object.unit];
    let declaration = unit.declared_by.as_ref().and_then(deploy::declaration).unwrap_or_default();
    let (severity, consequence) = match declaration.applies_server_side {
        true => (Severity::Error, "which server-side apply refuses"),
        false if unit.charts.is_empty() && first == second => (Severity::Note, "which server-side apply would refuse"),
        false => (Severity::Warning, "so the first is lost, and server-side apply, as in Helm 4, refuses it"),
    };
    let name = second["name"].text();
    Finding::new(
        severity,
        second.span_of("name"),
        format!("{} sets the variable `{name}` twice, {consequence}", object.title()),
    )
    .about(object.subject())
    .key("twice", &[name])
    .cause(name)
    .label(first.span_of("name"), "first set here")
    .help("keep one of them")
}
