//! A strategic merge names a container that is not there, and so adds one without an image.

use std::cell::LazyCell;

use super::events;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix};
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::project::Target;
use crate::render::patch::Event;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "patch/new-container",
    page: include_str!("../../../rules/patch/new-container.md"),
    check: Check::Local(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    // A later patch may give the container an image, or delete it again.
    let still_without_image = LazyCell::new(|| containers_without_image(target));
    for event in events(target) {
        let Event::NewItem { list, item, siblings } = event.event else { continue };
        if !matches!(list.as_str(), "containers" | "initContainers") {
            continue;
        }
        let name = item["name"].text();
        let span = item.span_of("name");
        let object = &event.outcome.object;
        let near = typo::nearest(name, siblings.iter().map(Node::text));
        let start = format!("{object} has no container `{name}`, so this patch adds");
        let finding = match item.get("image") {
            None if still_without_image.contains(&name) => {
                Finding::error(span, format!("{start} one without an image")).key("without-image", &[name])
            }
            Some(_) if near.is_some_and(|near| is_typo(name, near)) => {
                Finding::warning(span, format!("{start} a second one")).key("second-container", &[name])
            }
            _ => continue,
        };
        let finding = finding.about(object.clone()).cause("container");
        output.add(with_suggestion(finding, &item["name"], siblings, near));
    }
}

fn containers_without_image(target: &Target) -> Vec<&str> {
    let pods = target.index.objects().iter().filter_map(|object| object.pod());
    pods.flat_map(|pod| pod.containers())
        .filter(|container| container["image"].non_empty().is_none())
        .map(|container| container["name"].text())
        .collect()
}

/// A name such as `worker2` beside `worker` is taken to be meant.
fn is_typo(name: &str, existing: &str) -> bool {
    strsim::osa_distance(existing, name) == 1 && !name.ends_with(|last: char| last.is_ascii_digit())
}

/// `siblings` are the names of the object's containers, and `near` is the most similar one.
fn with_suggestion(finding: Finding, name: &Node, siblings: &[Node], near: Option<&str>) -> Finding {
    let names = wording::list(siblings.iter().map(Node::text));
    let help = match near {
        Some(near) => format!("did you mean `{near}`?"),
        None if siblings.len() == 1 => format!("did you mean `{names}`?"),
        None => format!("name one of {names}, or give it an image"),
    };
    let meant = siblings.iter().find(|sibling| Some(sibling.text()) == near).or(siblings.first());
    let meant_span = meant.map(|sibling| sibling.span).unwrap_or_default();
    let clear_match = typo::clear_match(name.text(), siblings.iter().map(Node::text));
    finding.label(meant_span, format!("it has: {names}")).help(help).fix(Fix::guess(
        name.span,
        name.text(),
        clear_match,
    ))
}
