//! Applies a profile as `applyProfile` in pkg/skaffold/schema/profiles.go of skaffold 2.24 does.

use crate::base::diagnostic::{BuildError, BuildErrorKind, Unchecked};
use crate::base::yaml::Node;
use crate::render::patch::json::{self, Operation};

/// Go holds these by value, so a profile is merged into them. It replaces every other field as a whole.
const MERGED: [&str; 3] = ["build", "manifests", "deploy"];

/// The configuration with the profile, and the patches that skaffold would refuse.
pub fn apply(config: &Node, profile: &Node, unchecked: &mut Vec<Unchecked>) -> (Node, Vec<BuildError>) {
    let (merged, failed) = overlay_and_patch(config, profile);
    let Some(patch) = failed else { return (merged, Vec::new()) };
    let pointer = patch["path"].text();
    // Profiles can be combined, so one may patch what another adds.
    let mut others = config["profiles"].items().iter().filter(|other| *other != profile);
    let reason = if pointer.contains('=') {
        "a patch finds its place by a value"
    } else if others.any(|other| overlay_and_patch(&overlay_and_patch(config, other).0, profile).1.is_none()) {
        "its patches apply only after another profile"
    } else {
        let message = format!("skaffold cannot apply this patch: the configuration has no {pointer}");
        let problem = BuildErrorKind::Invalid.at(patch.span_of("path"), message);
        return (merged, vec![problem.key("skaffold-patch", &[profile["name"].text(), pointer])]);
    };
    unchecked.push(Unchecked {
        what: format!("skaffold profile {}", profile["name"].text()),
        reason: reason.to_owned(),
        remedy: "pipe the real build into `seaworthy lint -` to check its output",
        span: patch.span_of("path"),
    });
    (Node::default(), Vec::new())
}

/// Also gives the first patch that cannot be applied.
fn overlay_and_patch<'a>(config: &Node, profile: &'a Node) -> (Node, Option<&'a Node>) {
    let mut merged = config.clone();
    for entry in
        profile.entries().iter().filter(|entry| !["name", "activation", "patches"].contains(&entry.key.as_str()))
    {
        let (parent, entries) = match MERGED.contains(&entry.key.as_str()) {
            true => (vec![entry.key.as_str()], entry.value.entries()),
            false => (Vec::new(), std::slice::from_ref(entry)),
        };
        for field in entries.iter().filter(|field| !field.value.is_null() && field.value.as_list() != Some(&[])) {
            merged.make_map(&parent, entry.key_span).insert(field.clone());
        }
    }
    let failed = profile["patches"].items().iter().find(|patch| !patch_in(&mut merged, patch));
    (merged, failed)
}

fn patch_in(config: &mut Node, patch: &Node) -> bool {
    let mut patch = patch.clone();
    if patch["op"].non_empty().is_none() {
        let span = patch.span;
        patch.make_map(&[], span).set("op", Node::string("replace", span));
    }
    // Unlike kustomize, skaffold does not let `replace` add a key.
    if patch["op"].text() == "replace" && config.pointer(patch["path"].text()).is_none() {
        return false;
    }
    let Ok(operation) = Operation::parse(&patch) else { return false };
    let mut events = Vec::new();
    json::apply(config, &[operation], &mut Vec::new(), &mut events);
    events.iter().all(|event| !event.is_fatal())
}
