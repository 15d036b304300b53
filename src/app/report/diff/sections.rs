//! Groups what a diff lists by the targets that have it, so that an edit of a base is shown once.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::lines::{self, Detail, Line};
use super::touched;
use crate::analysis::diff::{Change, Diff, TargetDiff};
use crate::base::wording;

/// The lines of one object, right or flow.
pub type Item = Vec<Line>;

/// Items that all of these targets have, and no others.
pub struct Section<'a> {
    pub targets: Vec<&'a TargetDiff>,
    pub items: Vec<Item>,
}

impl Section<'_> {
    pub fn names(&self) -> String {
        self.targets.iter().map(|target| target.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// "prod: cluster, 12 -> 13 objects", or "dev, prod: alike in 2 targets".
    pub fn title(&self) -> String {
        match &self.targets[..] {
            [only] => format!("{}: {}", only.name, lines::about(only)),
            all => format!("{}: alike in {}", self.names(), wording::count(all.len(), "target")),
        }
    }
}

pub fn objects(diff: &Diff, detail: Detail) -> Vec<Section<'_>> {
    let items = |target: &TargetDiff, detail: Detail| {
        let unchecked = target.unchecked.iter().map(|item| vec![lines::uncompared(item)]);
        unchecked.chain(target.objects.iter().map(|object| lines::object(object, detail))).collect()
    };
    group(diff, items, detail)
}

pub fn rights(diff: &Diff) -> Vec<Section<'_>> {
    group(diff, |target, _| target.rights.iter().map(|right| vec![lines::right(right)]).collect(), Detail::ALL)
}

pub fn flows(diff: &Diff) -> Vec<Section<'_>> {
    group(diff, |target, _| target.flows.iter().map(|flow| vec![lines::flow(flow)]).collect(), Detail::ALL)
}

/// Items are alike if they are so in full, whatever `detail` then shows of them. What most targets share comes first.
fn group(diff: &Diff, items_of: impl Fn(&TargetDiff, Detail) -> Vec<Item>, detail: Detail) -> Vec<Section<'_>> {
    let targets: Vec<&TargetDiff> = touched(diff).collect();
    // Each distinct item, with the positions of the targets that have it.
    let mut distinct: Vec<(Item, Vec<usize>)> = Vec::new();
    let mut positions: FxHashMap<Item, usize> = FxHashMap::default();
    for (position, target) in targets.iter().enumerate() {
        // The heading of a target that is new, gone or renamed has more to say, so it stands alone.
        let may_share = target.change == Change::Changed && target.former_name.is_none();
        for (full, shown) in items_of(target, Detail::ALL).into_iter().zip(items_of(target, detail)) {
            let next = distinct.len();
            let at = if may_share { *positions.entry(full).or_insert(next) } else { next };
            match distinct.get_mut(at).filter(|(_, holders)| holders.last() != Some(&position)) {
                Some((_, holders)) => holders.push(position),
                None => distinct.push((shown, vec![position])),
            }
        }
    }
    let mut sections: BTreeMap<(Reverse<usize>, Vec<usize>), Vec<Item>> = BTreeMap::new();
    for (item, holders) in distinct {
        sections.entry((Reverse(holders.len()), holders)).or_default().push(item);
    }
    let section = |((_, holders), items): ((_, Vec<usize>), _)| Section {
        targets: holders.into_iter().map(|position| targets[position]).collect(),
        items,
    };
    sections.into_iter().map(section).collect()
}
