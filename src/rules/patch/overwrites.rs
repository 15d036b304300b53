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
const EXCLUSIVE_KEYS: &[&str] = &[
    "value", "valueFrom", "rollingUpdate", "emptyDir", "persistentVolumeClaim", "hostPath", "configMap", "secret",
    "httpGet", "tcpSocket", "exec",
];

/// Whether the keys of the map at `path` have nothing to do with each other, so that a person who
/// replaces the map seldom means to drop the rest.
fn has_independent_keys(path: &str) -> bool {
    let maps = ["securityContext", "annotations", "labels", "nodeSelector", "resources", "data", "values"];
    path.rsplit('/').next().is_some_and(|last| maps.contains(&last))
}

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for event in events(target) {
        let Event::Replaced(replaced) = event.event else { continue };
        if is_deliberate(replaced, event.on_chart) {
            continue;
        }
        let mut lost = Lost { hides_items: event.outcome.is_secret, paths: Vec::new() };
        lost.compare(&replaced.old, &replaced.new, None);
        if lost.paths.is_empty() {
            continue;
        }
        let object = &event.outcome.object;
        let field = &replaced.field;
        let lost = wording::list(lost.paths);
        let message = format!("this sets the whole {field} of {object}, and drops {lost}");
        let finding = Finding::warning(replaced.span, message)
            .about(object.clone())
            .key("drops-fields", &[field])
            .label(replaced.old_span, format!("set by the {}", event.source_noun()))
            .help(help(replaced))
            .cause("lost");
        output.add(finding);
    }
}

/// Whether the patch seems meant to drop what it does not name.
fn is_deliberate(Replaced { by, field, old, new, .. }: &Replaced, on_chart: bool) -> bool {
    let switches_choice = old.keys().any(|key| new.get(key).is_none() && EXCLUSIVE_KEYS.contains(&key));
    match by {
        Replacer::Merge => !USUALLY_MERGED.contains(&field.as_str()),
        Replacer::Add => switches_choice,
        Replacer::Replace => {
            // A chart's maps change with its version, so the patch's author cannot know all their keys.
            let may_be_oversight = old.as_list().is_none() && (on_chart || has_independent_keys(field));
            let empties = new.children().next().is_none();
            !may_be_oversight || empties || switches_choice
        }
    }
}

fn help(replaced: &Replaced) -> &'static str {
    if replaced.by == Replacer::Merge {
        "kustomize merges lists only in the kinds that it knows; change single items with a JSON patch"
    } else if replaced.old.as_list().is_some() {
        "append with a path that ends in `/-`, or use `replace` if the list is meant to be replaced"
    } else {
        "set single keys, or use a strategic merge patch, which keeps the others; \
         to drop keys on purpose, `remove` them first"
    }
}

/// Collects the dotted paths of what an old value has and the new one lacks.
struct Lost {
    /// List items are named by their index, because in a Secret their text is a value.
    hides_items: bool,
    paths: Vec<String>,
}

impl Lost {
    fn compare(&mut self, old: &Node, new: &Node, parent: Option<&str>) {
        match (&old.value, &new.value) {
            (Value::Map(_), Value::Map(_)) => self.compare_maps(old, new, parent),
            (Value::List(old), Value::List(new)) => self.compare_lists(old, new, parent),
            _ => {}
        }
    }

    fn compare_maps(&mut self, old: &Node, new: &Node, parent: Option<&str>) {
        for entry in old.entries().iter().filter(|entry| !entry.value.is_null()) {
            match new.get(&entry.key) {
                None => self.paths.push(join(parent, &entry.key)),
                Some(kept) if kept.as_map().is_some() => {
                    self.compare(&entry.value, kept, Some(&join(parent, &entry.key)))
                }
                Some(_) => {}
            }
        }
    }

    fn compare_lists(&mut self, old: &[Node], new: &[Node], parent: Option<&str>) {
        for (index, item) in old.iter().enumerate() {
            let name = item_name(item);
            let kept = new.iter().find(|other| *other == item || (name.is_some() && item_name(other) == name));
            let is_container = item.get("image").is_some();
            match (name, kept) {
                (Some(name), Some(kept)) if is_container => self.compare(item, kept, Some(&join(parent, name))),
                (_, Some(_)) => {}
                (Some(name), None) if !self.hides_items => self.paths.push(join(parent, name)),
                (_, None) => self.paths.push(join(parent, &format!("item {index}"))),
            }
        }
    }
}

/// What identifies an item: its `name`, or the flag in an argument such as `--port=80`.
fn item_name(item: &Node) -> Option<&str> {
    item["name"].as_str().or_else(|| item.as_str()?.split('=').next())
}

fn join(parent: Option<&str>, step: &str) -> String {
    match parent {
        Some(parent) => format!("{parent}.{step}"),
        None => step.to_owned(),
    }
}
