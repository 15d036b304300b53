//! Notes, while a document is parsed, the places that the Go tools read in different ways.
//!
//! Most documents have none, and then [`super::Document::read`] need not walk the tree.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::scalar::yaml_1_1_bool;
use super::{Entry, Kind, Scalar, Style};
use crate::base::source::Span;

/// In a map with fewer entries than this, comparing the keys is quicker than hashing them.
const SMALL_MAP: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ambiguity {
    /// `yes`, `off` and the like, which are booleans only in YAML 1.1.
    BooleanWord,
    /// A date, or a missing value between braces. One of the dialects reads it as a string.
    MaybeString,
    MergeKey,
    NonStringKey,
    DuplicateKey,
}

/// The ambiguities of one document, by their offsets.
#[derive(Debug, Default)]
pub(super) struct Ambiguities(BTreeMap<u32, Ambiguity>);

impl Ambiguities {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The ambiguity of the key or scalar at `span`.
    pub fn at(&self, span: Span) -> Option<Ambiguity> {
        self.0.get(&span.start).copied()
    }

    /// A repeated key that is ambiguous in another way too is noted only as that.
    pub fn may_include_duplicate_key(&self) -> bool {
        self.0.values().any(|ambiguity| !matches!(ambiguity, Ambiguity::MaybeString | Ambiguity::MergeKey))
    }

    #[inline]
    pub fn note_scalar(&mut self, scalar: &mut Scalar, span: Span, in_flow: bool) {
        // Between brackets kustomize writes a colon in quotes, so a time stays text there.
        if in_flow && scalar.kind == Kind::Timestamp && scalar.text.contains(':') {
            scalar.kind = Kind::Str;
        }
        if scalar.style == Style::Plain && scalar.text.len() <= 3 && yaml_1_1_bool(&scalar.text).is_some() {
            self.0.insert(span.start, Ambiguity::BooleanWord);
        } else if scalar.kind == Kind::Timestamp || (in_flow && scalar.kind == Kind::Null && scalar.text.is_empty()) {
            // A missing key and its missing value have one offset.
            self.0.entry(span.start).or_insert(Ambiguity::MaybeString);
        }
    }

    #[inline]
    pub fn note_key(&mut self, key: &Scalar, span: Span) {
        if key.style == Style::Plain && key.text.len() == 2 && key.text == "<<" {
            self.0.insert(span.start, Ambiguity::MergeKey);
        } else if key.kind != Kind::Str {
            self.0.insert(span.start, Ambiguity::NonStringKey);
        }
    }

    /// Moves the ambiguity of a scalar whose span turns out to start at an anchor.
    pub fn shift(&mut self, from: u32, to: u32) {
        if let Some(ambiguity) = self.0.remove(&from) {
            self.0.insert(to, ambiguity);
        }
    }

    pub fn note_duplicates(&mut self, entries: &[Entry]) {
        let mut seen = FxHashSet::default();
        for (index, entry) in entries.iter().enumerate() {
            let is_duplicate = if entries.len() < SMALL_MAP {
                entries[..index].iter().any(|earlier| earlier.key.as_str() == entry.key.as_str())
            } else {
                !seen.insert(entry.key.as_str())
            };
            if is_duplicate {
                self.0.entry(entry.key_span.start).or_insert(Ambiguity::DuplicateKey);
            }
        }
    }
}
