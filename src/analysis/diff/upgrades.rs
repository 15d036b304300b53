//! The releases whose chart has another version, with the values that the new one no longer reads.

use std::collections::{BTreeMap, BTreeSet};

use super::objects::Matched;
use super::{Sides, UnreadValue, Upgrade};
use crate::base::yaml::Node;
use crate::render::helm::{Advice, Facts, Reach};

/// Those with unread values come first. One that several targets have is listed once.
pub fn of(sides: &Sides, all: &[&Matched]) -> Vec<Upgrade> {
    let mut upgrades = BTreeMap::new();
    for matched in all.iter().filter(|matched| matched.pair.is_deployed()) {
        for (old_unit, new_unit) in matched.lasting_units() {
            for (old, new) in paired(&old_unit.charts, &new_unit.charts).filter(|(old, new)| old.version != new.version)
            {
                let upgrade = Upgrade {
                    what: sides.hide(&new_unit.title()),
                    chart: new.chart.clone(),
                    before: old.version.clone(),
                    after: new.version.clone(),
                    unread: newly_unread(sides, old, new),
                    targets: BTreeSet::new(),
                };
                let paths: Vec<String> = upgrade.unread.iter().map(|value| value.path.clone()).collect();
                let names = [&upgrade.what, &new.chart, &old.version, &new.version].map(String::clone);
                let entry = upgrades.entry((paths.is_empty(), names, paths)).or_insert(upgrade);
                entry.targets.insert(matched.pair.shown().name.clone());
            }
        }
    }
    upgrades.into_values().collect()
}

/// A kustomization may install one chart several times. Those releases are paired in their order.
fn paired<'a>(old: &'a [Facts], new: &'a [Facts]) -> impl Iterator<Item = (&'a Facts, &'a Facts)> {
    let mut unpaired: Vec<&Facts> = old.iter().collect();
    new.iter().filter_map(move |new| {
        let position = unpaired.iter().position(|old| old.chart == new.chart)?;
        Some((unpaired.remove(position), new))
    })
}

fn newly_unread(sides: &Sides, old: &Facts, new: &Facts) -> Vec<UnreadValue> {
    let was_read = |path: &str| has_path(&old.values, path) && !old.unread.iter().any(|it| is_within(path, &it.path));
    let mut values = Vec::new();
    for unread in new.unread.iter().filter(|unread| was_read(&unread.path)) {
        let successor = match &unread.reach {
            Reach::Never(Some(Advice::Rename { path, .. } | Advice::Move(path))) => Some(sides.hide(path)),
            Reach::Never(_) | Reach::Dormant => None,
        };
        values.push(UnreadValue { path: sides.hide(&unread.path), successor, place: sides.new.place(unread.span) });
    }
    values
}

/// Paths are spelt as in `env[0].name`.
fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

fn has_path(values: &Node, path: &str) -> bool {
    if let Some((index, rest)) = path.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        let item = index.parse().ok().and_then(|index: usize| values.items().get(index));
        return item.is_some_and(|item| has_path(item, rest));
    }
    let path = path.strip_prefix('.').unwrap_or(path);
    let mut entries = values.entries().iter().filter(|entry| is_within(path, &entry.key));
    path.is_empty() || entries.any(|entry| has_path(&entry.value, &path[entry.key.len()..]))
}
