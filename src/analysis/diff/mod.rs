//! What changes between two states of a project: objects, rights in effect, connections, and what is risky to apply.

mod contract;
mod fields;
mod flows;
mod hazards;
mod immutable;
mod objects;
mod pairs;
pub mod refusals;
mod removals;
mod result;
mod rights;
#[cfg(test)]
mod tests;
mod upgrades;
mod values;

use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::analysis::failed_fetches::FailedFetches;
use crate::analysis::secrets::{HIDDEN, Redactor};
use crate::base::source::Place;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::Object;

use crate::project::{Project, Target};
pub use fields::differing;
use objects::Matched;
pub use result::*;
pub use rights::moved_rights;

/// The project before or after the change.
struct Side<'a> {
    analysis: &'a Analysis<'a>,
    project: &'a Project,
    redactor: Redactor<'a>,
    failed_fetches: FailedFetches<'a>,
}

struct Sides<'a> {
    old: Side<'a>,
    new: Side<'a>,
}

/// Keeps the targets that are `wanted` on either side.
pub fn diff(old: &Analysis, new: &Analysis, is_wanted: impl Fn(&Target) -> bool) -> Diff {
    let sides = Sides { old: Side::new(old), new: Side::new(new) };
    let pairs = pairs::of(old.project, new.project);
    let all: Vec<Matched> = pairs.par_iter().map(|pair| Matched::of(&sides, pair)).collect();
    let added_anywhere = hazards::added_anywhere(&all);
    let wanted: Vec<&Matched> = all.iter().filter(|matched| matched.pair.targets().any(&is_wanted)).collect();
    let targets: Vec<TargetDiff> = wanted.par_iter().map(|matched| target_diff(&sides, matched)).collect();

    let mut found = Vec::new();
    let mut deployed = Vec::new();
    for matched in wanted.iter().filter(|matched| matched.pair.is_deployed()) {
        found.extend(hazards::of(&sides, matched, &added_anywhere));
        deployed.push(matched.pair);
    }
    found.extend(contract::hazards(&sides, old.contracts(), new.contracts(), &deployed));
    let hazards = hazards::merged(found, &sides);

    let summary = Summary {
        added: count_objects(&targets, Change::Added),
        removed: count_objects(&targets, Change::Removed),
        changed: count_objects(&targets, Change::Changed),
        gained: count_verbs(&targets, Direction::Gained),
        lost: count_verbs(&targets, Direction::Lost),
        opened: count_flows(&targets, FlowChange::Opened),
        closed: count_flows(&targets, FlowChange::Closed),
        hazards: hazards.len(),
        unchecked: targets.iter().map(|target| target.unchecked.len()).sum(),
    };
    Diff { upgrades: upgrades::of(&sides, &wanted), targets, hazards, summary }
}

fn count_objects(targets: &[TargetDiff], change: Change) -> usize {
    targets.iter().flat_map(|target| &target.objects).filter(|object| object.change == change).count()
}

fn count_verbs(targets: &[TargetDiff], change: Direction) -> usize {
    let rights = targets.iter().flat_map(|target| &target.rights);
    rights.filter(|right| right.change == change).map(|right| right.verbs.len()).sum()
}

fn count_flows(targets: &[TargetDiff], change: FlowChange) -> usize {
    targets.iter().flat_map(|target| &target.flows).filter(|flow| flow.change == change).count()
}

fn target_diff(sides: &Sides, matched: &Matched) -> TargetDiff {
    let pair = matched.pair;
    let shown = pair.shown();
    let objects = object_diffs(sides, matched);
    let unchecked = matched.uncompared(sides);
    TargetDiff {
        name: shown.name.clone(),
        former_name: pair.old.map(|old| old.name.clone()).filter(|name| *name != shown.name),
        kind: shown.kind,
        change: match (pair.old, pair.new) {
            (None, _) => Change::Added,
            (_, None) => Change::Removed,
            _ if objects.is_empty() && unchecked.is_empty() => Change::Unchanged,
            _ => Change::Changed,
        },
        before: pair.old.map_or(0, |target| target.index.objects().len()),
        after: pair.new.map_or(0, |target| target.index.objects().len()),
        objects,
        rights: rights::of(sides, matched),
        flows: flows::of(sides, matched),
        unchecked,
    }
}

fn object_diffs(sides: &Sides, matched: &Matched) -> Vec<ObjectDiff> {
    let mut objects = Vec::new();
    for old in &matched.removed {
        objects.push(sides.old.object_diff(Change::Removed, old));
    }
    for new in &matched.added {
        objects.push(sides.new.object_diff(Change::Added, new));
    }
    for (old, new) in &matched.changed {
        let fields = values::shown(sides, &fields::changes(&old.node, &new.node));
        let patch = values::patch(sides, &old.node, &new.node);
        objects.push(ObjectDiff { fields, patch, ..sides.new.object_diff(Change::Changed, new) });
    }
    objects.sort_by(|a, b| (a.change, &a.name).cmp(&(b.change, &b.name)));
    objects
}

impl<'a> Side<'a> {
    fn new(analysis: &'a Analysis) -> Side<'a> {
        let project = analysis.project;
        Side { analysis, project, redactor: Redactor::new(analysis), failed_fetches: FailedFetches::of(project) }
    }

    fn is_secret(&self, scalar: &Node) -> bool {
        self.redactor.secrets().is_secret(&self.project.workspace.files, scalar)
    }

    /// Without fields or a patch.
    fn object_diff(&self, change: Change, object: &Object) -> ObjectDiff {
        ObjectDiff {
            change,
            name: self.name(object),
            place: self.place(object.span()),
            fields: Vec::new(),
            patch: None,
        }
    }

    fn name(&self, object: &Object) -> Name {
        let metadata = &object.node["metadata"];
        Name {
            kind: object.kind.to_string(),
            namespace: self.masked_name(&object.namespace, &metadata["namespace"]),
            name: self.masked_name(objects::name_of(object), &metadata["name"]),
            api_version: object.node["apiVersion"].text().to_owned(),
        }
    }

    /// `field` is where the object's metadata gives this name or namespace.
    fn masked_name(&self, name: &str, field: &Node) -> String {
        if self.redactor.secrets().is_secret_name(&self.project.workspace.files, field) {
            HIDDEN.to_owned()
        } else if field.as_str().is_none() {
            // A deployer may give the object its namespace.
            self.redactor.hide(name)
        } else {
            name.to_owned()
        }
    }

    fn place(&self, span: Span) -> Place {
        let workspace = &self.project.workspace;
        let files = &workspace.files;
        Place::of(files, workspace.fetched.own_line(files, files.origin(span).span, &|_| false))
    }
}

impl Sides<'_> {
    /// Takes the secret values of both sides out of a message.
    fn hide(&self, text: &str) -> String {
        self.new.redactor.hide(&self.old.redactor.hide(text))
    }
}
