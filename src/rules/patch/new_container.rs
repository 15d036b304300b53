//! A strategic merge names a container that is not there, and so adds one without an image.

use super::events;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix, Severity};
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::pods;
use crate::project::Target;
use crate::render::patch::Event;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "patch/new-container",
    page: include_str!("../../../rules/patch/new-container.md"),
    check: Check::Local(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let mut without_image = None;
    for event in events(target) {
        let Event::NewItem { list, item, siblings } = event.event else { continue };
        if !matches!(list.as_str(), "containers" | "initContainers") {
            continue;
        }
        let name = item["name"].text();
        let object = &event.outcome.object;
        let near = typo::nearest(name, siblings.iter().map(Node::text));
        // A later patch may give it an image, or delete it again.
        let still_lack_one = || {
            let containers = target
                .index
                .objects()
                .iter()
                .filter_map(|object| pods::of(&object.node))
                .flat_map(|pod| pod.containers());
            containers
                .filter(|container| container["image"].non_empty().is_none())
                .map(|container| container["name"].text())
                .collect::<Vec<_>>()
        };
        let (severity, message) = match item.get("image") {
            None if without_image.get_or_insert_with(still_lack_one).contains(&name) => (
                Severity::Error,
                format!("{object} has no container `{name}`, so this patch adds one without an image"),
            ),
            Some(_)
                if near.is_some_and(|near| {
                    strsim::osa_distance(near, name) == 1 && !name.ends_with(|c: char| c.is_ascii_digit())
                }) =>
            {
                (Severity::Warning, format!("{object} has no container `{name}`, so this patch adds a second one"))
            }
            _ => continue,
        };
        let names = wording::list(siblings.iter().map(Node::text));
        let meant = siblings.iter().find(|sibling| Some(sibling.text()) == near).or(siblings.first());
        let help = near
            .or(Some(names.as_str()).filter(|_| siblings.len() == 1))
            .map_or(format!("name one of {names}, or give it an image"), |near| format!("did you mean `{near}`?"));
        let finding = Finding::new(severity, item.span_of("name"), message)
            .label(meant.map(|name| name.span).unwrap_or_default(), format!("it has: {names}"));
        let fix = Fix::guess(item["name"].span, name, typo::clear_match(name, siblings.iter().map(Node::text)));
        output.add(finding.help(help).cause("container").fix(fix));
    }
}
