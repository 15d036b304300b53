//! Runs the examples that a policy comes with.

use super::{Policy, PolicyInputCache, View, judge};
use crate::base::config::Config;
use crate::base::diagnostic::Finding;
use crate::base::source::{Files, Span};
use crate::base::yaml::Node;
use crate::model::{Index, Object};

/// For each example, what is wrong if it is not judged as it says.
pub fn run_examples(files: &Files, config: &Config, mut policy: Policy) -> Vec<Option<Finding>> {
    // An example is in no target, and what the config's entry adds is no part of the policy.
    policy.matches.truncate(1);
    for matches in &mut policy.matches {
        matches.targets = Default::default();
    }
    policy.excludes.truncate(policy.node["exclude"].items().len());
    let mut results = Vec::new();
    for (key, is_valid) in [("valid", true), ("invalid", false)] {
        for example in policy.node["examples"][key].items() {
            results.push(run(files, config, &policy, example, is_valid));
        }
    }
    results
}

/// An example is one object, or a list of objects that are deployed together.
fn run(files: &Files, config: &Config, policy: &Policy, example: &Node, is_valid: bool) -> Option<Finding> {
    let objects = example.as_list().unwrap_or(std::slice::from_ref(example));
    let place = objects.first().map_or(Span::NONE, first_line).or(example.span);
    let mut index = Index::new(config);
    for object in objects {
        if object["apiVersion"].non_empty().is_none() || object["kind"].non_empty().is_none() {
            let message = format!("an example of {} must be an object with `apiVersion` and `kind`", policy.name);
            return Some(Finding::error(first_line(object), message));
        }
        index.add(Object::new(object.clone(), "", 0));
    }
    let verdict = judge(policy, &View::new(files, config, "example", &index, &PolicyInputCache::default()));
    let name = &policy.name;
    match (verdict.unchecked, verdict.findings.into_iter().next()) {
        (Some(unchecked), _) => {
            Some(Finding::error(place, format!("{name} cannot judge this example: {}", unchecked.reason)))
        }
        (None, Some(found)) if is_valid => Some(Finding {
            span: found.span.or(place),
            labels: found.labels,
            notes: std::iter::once(found.message).chain(found.notes).collect(),
            ..Finding::error(place, format!("{name} reports an example that is listed as valid"))
        }),
        (None, None) if !is_valid => {
            let reason = if verdict.matched == 0 { "`match` and `exclude` leave it out" } else { "it passes" };
            Some(
                Finding::error(place, format!("{name} does not report an example that is listed as invalid"))
                    .caption(reason),
            )
        }
        (None, _) => None,
    }
}

fn first_line(object: &Node) -> Span {
    object.entries().first().map_or(object.span, |entry| entry.span())
}
