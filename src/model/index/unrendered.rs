//! Narrows the unrendered sources of a target to the few that could make a name.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::kube::unrendered::{Sought, UnrenderedSource};

/// Holds positions in the list of sources.
#[derive(Debug, Default)]
pub(super) struct SourcesByName {
    /// By stem and by component.
    by_part: FxHashMap<SmolStr, Vec<usize>>,
    /// The lengths of the parts that start with each byte.
    part_lengths: FxHashMap<u8, BTreeSet<usize>>,
    by_mention: FxHashMap<SmolStr, Vec<usize>>,
    for_any_name: Vec<usize>,
}

impl SourcesByName {
    pub fn add(&mut self, position: usize, source: &UnrenderedSource) {
        if source.is_broken || source.is_encrypted {
            return self.for_any_name.push(position);
        }
        for part in source.stems.iter().chain(&source.components) {
            let Some(first) = part.bytes().next() else {
                self.for_any_name.push(position);
                continue;
            };
            self.part_lengths.entry(first).or_default().insert(part.len());
            self.by_part.entry(part.clone()).or_default().push(position);
        }
        for name in &source.names {
            let positions = self.by_mention.entry(name.clone()).or_default();
            if positions.last() != Some(&position) {
                positions.push(position);
            }
        }
    }

    /// In order, and each once.
    pub fn candidates(&self, sought: &Sought) -> Vec<usize> {
        let squashed = sought.squashed.as_str();
        let parts = squashed.bytes().enumerate().flat_map(|(start, first)| {
            let lengths = self.part_lengths.get(&first).into_iter().flatten();
            lengths.map_while(move |length| squashed.get(start..start + length))
        });
        let lists = parts.filter_map(|part| self.by_part.get(part)).chain(self.by_mention.get(sought.name));
        let mut positions: Vec<usize> = lists.flatten().chain(&self.for_any_name).copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}
