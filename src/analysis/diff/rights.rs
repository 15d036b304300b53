//! The RBAC rights that a change grants or takes away.

use super::objects::Matched;
use super::{Direction, RightDiff, Sides};
use crate::model::rbac::surface::{RightChange, Scope, Surface};
use crate::model::rbac::{GROUP, Subject};
use crate::project::Target;

pub(super) fn of(sides: &Sides, matched: &Matched) -> Vec<RightDiff> {
    let mut touched = matched.changed.iter().map(|(_, new)| new).chain(&matched.added).chain(&matched.removed);
    if !matched.pair.is_deployed() || !touched.any(|object| object.group == GROUP) {
        return Vec::new();
    }
    moved_rights(&surface(matched, matched.pair.old), &surface(matched, matched.pair.new), |text| sides.hide(text))
}

fn surface(matched: &Matched, target: Option<&Target>) -> Surface {
    target.map_or_else(Surface::default, |target| Surface::of(&target.index, |object| matched.is_compared(object)))
}

/// Sorted by subject, with its gains first. `hide` masks secret values in names.
pub fn moved_rights(old: &Surface, new: &Surface, hide: impl Fn(&str) -> String) -> Vec<RightDiff> {
    let mut rights = Vec::new();
    for (change, moves) in [(Direction::Gained, new.beyond(old)), (Direction::Lost, old.beyond(new))] {
        for moved in moves {
            let masked = RightChange { subject: hide(&moved.subject), scope: moved.scope.renamed(&hide), ..moved };
            rights.push(right_diff(change, masked));
        }
    }
    rights.sort_by(|a, b| (&a.subject, a.change).cmp(&(&b.subject, b.change)));
    rights
}

fn right_diff(change: Direction, moved: RightChange) -> RightDiff {
    let holder = Subject::parse(&moved.subject);
    let message = match change {
        Direction::Gained if moved.is_partial => format!("{holder} gains {moved} (had a part of that)"),
        Direction::Gained => format!("{holder} gains {moved}"),
        Direction::Lost if moved.is_partial => format!("{holder} loses {moved} (keeps a part of that)"),
        Direction::Lost => format!("{holder} loses {moved}"),
    };
    let RightChange { subject, scope, verbs, is_partial: partial, .. } = moved;
    let Scope { namespace, role, group, resource, name } = scope;
    RightDiff { change, subject, verbs, namespace, group, resource, name, role, partial, message }
}
