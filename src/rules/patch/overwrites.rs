//! A patch sets a whole map or list, and drops parts of it that it does not name.

use super::events;
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::wording;
use crate::base::yaml::{Node, Value};
use crate::project::Target;
use crate::render::patch::{Event, Replaced, Replacer};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "patch/overwrites",
    page: include_str!("../../../rules/patch/overwrites.md"),
    check: Check::Local(check),
};

/// The lists that people know to be merged, from patching Deployments.
const USUALLY_MERGED: &[&str] = &["containers", "initContainers", "env", "volumes", "volumeMounts", "imagePullSecrets"];
/// Keys that exclude others, so that to give another one means to drop these.
#[rustfmt::skip]
const CHOICES: &[&str] = &[
    "value", "valueFrom", "rollingUpdate", "emptyDir", "persistentVolumeClaim", "hostPath", "configMap", "secret",
    "httpGet", "tcpSocket", "exec",
];

/// `replace` says that something else is to stand there. That is in doubt only for a chart's maps,
/// which change with its version, and for these, whose keys have nothing to do with each other.
fn is_open(path: &str) -> bool {
    let open = ["securityContext", "annotations", "labels", "nodeSelector", "resources", "data", "values"];
    path.rsplit('/').next().is_some_and(|last| open.contains(&last))
}

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for event in events(target) {
        let Event::Replaced(replaced) = event.event else { continue };
        let Replaced { by, field, span, old, old_span, new } = &**replaced;
        let is_override = match by {
            Replacer::Merge => !USUALLY_MERGED.contains(&field.as_str()),
            Replacer::Replace if old.as_list().is_some() || !(event.on_chart || is_open(field)) => true,
            Replacer::Add | Replacer::Replace => old.keys().any(|key| new.get(key).is_none() && CHOICES.contains(&key)),
        };
        let mut lost = Vec::new();
        find_lost(old, new, "", event.outcome.is_secret, &mut lost);
        if is_override || lost.is_empty() || (*by == Replacer::Replace && new.children().next().is_none()) {
            continue;
        }
        let object = &event.outcome.object;
        let owner = if event.on_chart { "chart" } else { "base" };
        let lost = wording::list(lost);
        let help = match (by, old.as_list()) {
            (Replacer::Merge, _) => {
                "kustomize merges lists only in the kinds that it knows; change single items with a JSON patch"
            }
            (_, Some(_)) => {
                "append with a path that ends in `/-`, or use `replace` if the list is meant to be replaced"
            }
            (_, None) => {
                "set single keys, or use a strategic merge patch, which keeps the others; to drop keys on purpose, `remove` them first"
            }
        };
        let finding = Finding::warning(*span, format!("this sets the whole {field} of {object}, and drops {lost}"));
        output.add(finding.label(*old_span, format!("set by the {owner}")).help(help).cause("lost"));
    }
}

fn find_lost(old: &Node, new: &Node, path: &str, is_secret: bool, lost: &mut Vec<String>) {
    let below = |step: &str| if path.is_empty() { step.to_owned() } else { format!("{path}.{step}") };
    match (&old.value, &new.value) {
        (Value::Map(old), Value::Map(new)) => {
            for entry in old.0.iter().filter(|entry| !entry.value.is_null()) {
                match new.get(&entry.key) {
                    None => lost.push(below(&entry.key)),
                    Some(new) if new.as_map().is_some() => {
                        find_lost(&entry.value, new, &below(&entry.key), is_secret, lost)
                    }
                    Some(_) => {}
                }
            }
        }
        (Value::List(old), Value::List(new)) => {
            // An item is the same if it has the same name, or sets the same flag.
            let name = |item: &'_ Node| {
                item["name"].as_str().or(item.as_str().and_then(|text| text.split('=').next())).map(str::to_owned)
            };
            for (index, item) in old.iter().enumerate() {
                match (
                    name(item),
                    new.iter().find(|other| *other == item || (name(item).is_some() && name(other) == name(item))),
                ) {
                    (Some(name), Some(other)) if item.get("image").is_some() => {
                        find_lost(item, other, &below(&name), is_secret, lost)
                    }
                    (_, Some(_)) => {}
                    (Some(name), None) if !is_secret => lost.push(below(&name)),
                    (_, None) => lost.push(below(&format!("item {index}"))),
                }
            }
        }
        _ => {}
    }
}
