//! Settings for the branches that no boolean switches: those that want a blank filled in, or a certain word.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{Interface, Setting, Toggle};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::lang::template::outline::ValuePath;

impl Interface {
    /// A made-up value for each one that a condition or a loop waits for, and that is blank or not declared.
    pub fn filled_blanks(&self) -> Vec<Toggle> {
        let own_reads = || self.reads().filter(|read| read.is_certain);
        let own: FxHashSet<&ValuePath> = own_reads().map(|read| &read.path).collect();
        let with_fields: FxHashSet<&[SmolStr]> =
            own_reads().flat_map(|read| (1..read.path.len()).map(|length| &read.path[..length])).collect();
        let looped: FxHashSet<&ValuePath> =
            self.conditions().filter(|condition| condition.is_loop).flat_map(|condition| &condition.tested).collect();
        let mut seen = FxHashSet::default();
        let mut toggles = Vec::new();
        for condition in self.conditions() {
            let wanted = condition.tested.iter().filter(|path| !condition.negated.contains(path));
            for path in wanted.filter(|path| seen.insert(*path)) {
                let default = self.default_at(path);
                let setting = match default.filter(|default| !default.is_null()) {
                    Some(default) => filling_of(default),
                    None if default.is_none() && !own.contains(path) => None,
                    None if with_fields.contains(path.as_slice()) => Some(Setting::SomeMap),
                    None if looped.contains(path) => Some(Setting::SomeList),
                    None => Some(Setting::SomeText),
                };
                let span = default.map_or(Span::NONE, |default| default.span);
                toggles.extend(setting.map(|setting| Toggle { path: path.clone(), setting, span }));
            }
        }
        toggles
    }

    /// The words that conditions compare values with, other than their defaults. The first list has the first word of
    /// each value, the second list the second, and so on.
    pub fn choices(&self) -> Vec<Vec<Toggle>> {
        let mut words: BTreeMap<&ValuePath, Vec<&SmolStr>> = BTreeMap::new();
        let mut seen = FxHashSet::default();
        for (path, word) in self.outlines().flat_map(|outline| &outline.comparisons).filter(|it| seen.insert(*it)) {
            words.entry(path).or_default().push(word);
        }
        let mut rounds: Vec<Vec<Toggle>> = Vec::new();
        for (path, words) in words {
            let Some(default) = self.default_at(path).filter(|default| default.as_string().is_some()) else { continue };
            for (round, word) in words.into_iter().filter(|word| *word != default.text()).enumerate() {
                if round == rounds.len() {
                    rounds.push(Vec::new());
                }
                rounds[round].push(Toggle {
                    path: path.clone(),
                    setting: Setting::Word(word.clone()),
                    span: default.span,
                });
            }
        }
        rounds
    }
}

/// None unless the default is an empty map, list or string.
fn filling_of(default: &Node) -> Option<Setting> {
    if default.children().next().is_some() {
        None
    } else if default.as_map().is_some() {
        Some(Setting::SomeMap)
    } else if default.as_list().is_some() {
        Some(Setting::SomeList)
    } else {
        (default.as_string() == Some("")).then_some(Setting::SomeText)
    }
}
