//! What changes between two states of a project: objects, rights in effect, and what is risky to apply.

mod contract;
mod fields;
mod hazards;
mod immutable;
mod objects;
mod pairs;
mod result;
#[cfg(test)]
mod tests;
mod values;

use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::analysis::secrets::{HIDDEN, Redactor};
use crate::base::source::Place;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::Object;
use crate::model::rbac::surface::{RightChange, Scope, Surface};
use crate::model::rbac::{GROUP, Subject};
use crate::project::{Project, Target};
pub use fields::differing;
use objects::Matched;
pub use result::*;

/// One of the two states.
struct Side<'a> {
    project: &'a Project,
    redactor: Redactor<'a>,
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
    let moved = hazards::arrivals(&all);
    let wanted: Vec<&Matched> = all.iter().filter(|it| it.pair.targets().any(&is_wanted)).collect();
    let targets: Vec<TargetDiff> = wanted.par_iter().map(|matched| target(&sides, matched)).collect();

    let deployed = wanted.iter().filter(|it| it.pair.is_deployed());
    let mut found: Vec<Hazard> = deployed.clone().flat_map(|it| hazards::of(&sides, it, &moved)).collect();
    found.extend(contract::hazards(
        &sides,
        old.contracts(),
        new.contracts(),
        &deployed.map(|it| it.pair).collect::<Vec<_>>(),
    ));
    let hazards = hazards::merged(found, &sides);

    let objects = |change| targets.iter().flat_map(|it| &it.objects).filter(|it| it.change == change).count();
    let rights = |change| {
        targets.iter().flat_map(|it| &it.rights).filter(|it| it.change == change).map(|it| it.verbs.len()).sum()
    };
    let summary = Summary {
        added: objects(Change::Added),
        removed: objects(Change::Removed),
        changed: objects(Change::Changed),
        gained: rights(Direction::Gained),
        lost: rights(Direction::Lost),
        hazards: hazards.len(),
        unchecked: targets.iter().map(|target| target.unchecked.len()).sum(),
    };
    Diff { targets, hazards, summary }
}

fn target(sides: &Sides, matched: &Matched) -> TargetDiff {
    let pair = matched.pair;
    let shown = matched.pair.shown();
    let object = |change, side: &Side, object: &Object, fields| ObjectDiff {
        change,
        name: sides.name(side, object),
        place: side.place(object.span()),
        fields,
        patch: None,
    };
    let mut objects: Vec<ObjectDiff> = Vec::new();
    objects.extend(matched.removed.iter().map(|old| object(Change::Removed, &sides.old, old, Vec::new())));
    objects.extend(matched.added.iter().map(|new| object(Change::Added, &sides.new, new, Vec::new())));
    for (old, new) in &matched.changed {
        let fields = values::shown(sides, &fields::changes(&old.node, &new.node));
        let patch = values::patch(sides, &old.node, &new.node);
        objects.push(ObjectDiff { patch, ..object(Change::Changed, &sides.new, new, fields) });
    }
    objects.sort_by(|a, b| (a.change, &a.name).cmp(&(b.change, &b.name)));

    let touched = matched.changed.iter().map(|(_, new)| new).chain(&matched.added).chain(&matched.removed);
    let rights = if pair.is_deployed() && touched.into_iter().any(|object| object.group == GROUP) {
        let surface = |target: Option<&Target>| {
            target.map_or_else(Surface::default, |it| Surface::of(&it.index, |object| matched.is_compared(object)))
        };
        moved_rights(&surface(pair.old), &surface(pair.new), |text| sides.hide(text))
    } else {
        Vec::new()
    };
    let unchecked = matched.uncompared(sides);
    let count = |target: Option<&Target>| target.map_or(0, |target| target.index.objects().len());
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
        before: count(pair.old),
        after: count(pair.new),
        objects,
        rights,
        unchecked,
    }
}

/// By subject, with its gains first. `hide` masks names.
pub fn moved_rights(old: &Surface, new: &Surface, hide: impl Fn(&str) -> String) -> Vec<RightDiff> {
    let right = |change: Direction, moved: RightChange| {
        let moved = RightChange { subject: hide(&moved.subject), scope: moved.scope.renamed(&hide), ..moved };
        let (verb, part) = match change {
            Direction::Gained => ("gains", " (had a part of that)"),
            Direction::Lost => ("loses", " (keeps a part of that)"),
        };
        let part = if moved.is_partial { part } else { "" };
        let message = format!("{} {verb} {moved}{part}", Subject::parse(&moved.subject));
        let RightChange { subject, scope, verbs, is_partial: partial, .. } = moved;
        let Scope { namespace, role, group, resource, name } = scope;
        RightDiff { change, subject, verbs, namespace, group, resource, name, role, partial, message }
    };
    let gained = new.beyond(old).into_iter().map(|moved| right(Direction::Gained, moved));
    let mut all: Vec<_> = gained.chain(old.beyond(new).into_iter().map(|it| right(Direction::Lost, it))).collect();
    all.sort_by(|a, b| (&a.subject, a.change).cmp(&(&b.subject, b.change)));
    all
}

impl<'a> Side<'a> {
    fn new(analysis: &'a Analysis) -> Side<'a> {
        Side { project: analysis.project, redactor: Redactor::new(analysis) }
    }

    fn is_secret(&self, scalar: &Node) -> bool {
        self.redactor.secrets().is_secret(&self.project.workspace.files, scalar)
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

    fn name(&self, side: &Side, object: &Object) -> Name {
        let part = |text: &str, field: &str| {
            let name = &object.node["metadata"][field];
            match side.redactor.secrets().is_secret_name(&side.project.workspace.files, name) {
                true => HIDDEN.to_owned(),
                // A deployer may give the object its namespace.
                false if name.as_str().is_none() => side.redactor.hide(text),
                false => text.to_owned(),
            }
        };
        Name {
            kind: object.kind.to_string(),
            namespace: part(&object.namespace, "namespace"),
            name: part(objects::name_of(object), "name"),
            api_version: object.node["apiVersion"].text().to_owned(),
        }
    }
}
