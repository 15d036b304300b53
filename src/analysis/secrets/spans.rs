//! Sets of byte ranges that answer a query for overlap in logarithmic time.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::base::source::{FileId, Span};

/// Disjoint ranges of one text, as a map from start to end.
#[derive(Default)]
pub struct Ranges(BTreeMap<usize, usize>);

impl Ranges {
    pub fn add(&mut self, mut range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        while let Some((&start, &end)) = self.0.range(..=range.end).next_back().filter(|(_, end)| **end >= range.start)
        {
            self.0.remove(&start);
            range = range.start.min(start)..range.end.max(end);
        }
        self.0.insert(range.start, range.end);
    }

    /// An empty range counts as the byte at its start.
    pub fn overlaps(&self, range: Range<usize>) -> bool {
        let last_before_end = self.0.range(..range.end.max(range.start + 1)).next_back();
        last_before_end.is_some_and(|(_, end)| *end > range.start)
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|(start, end)| *start..*end)
    }
}

#[derive(Default)]
pub struct SpanSet(FxHashMap<FileId, Ranges>);

impl SpanSet {
    pub fn add(&mut self, span: Span) {
        if !span.is_none() {
            self.0.entry(span.file).or_default().add(span.range());
        }
    }

    pub fn overlaps(&self, span: Span) -> bool {
        self.0.get(&span.file).is_some_and(|ranges| ranges.overlaps(span.range()))
    }

    pub fn has_file(&self, file: FileId) -> bool {
        self.0.contains_key(&file)
    }

    pub fn in_file(&self, file: FileId) -> impl Iterator<Item = Range<usize>> {
        self.0.get(&file).into_iter().flat_map(Ranges::iter)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
