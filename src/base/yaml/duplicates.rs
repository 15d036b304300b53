//! Finds the keys that are written twice in one map.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Document, Entry, Node};
use crate::base::source::Span;

const MAX_DUPLICATES: usize = 100;

/// A key that is written twice in one map.
#[derive(Clone, Debug)]
pub struct DuplicateKey {
    pub key: SmolStr,
    pub first: Span,
    pub second: Span,
    /// Both have the same value.
    pub is_same: bool,
    pub in_annotations: Option<InAnnotations>,
}

/// The two places where kustomize accepts a repeated key, since it rewrites an object's annotations as it builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InAnnotations {
    /// `metadata.annotations` itself. The maps are merged.
    TheMap,
    /// The name of an annotation. The last one wins.
    AName,
}

impl Document {
    /// The first hundred keys that repeat an earlier key of their map.
    pub fn duplicate_keys(&self) -> Vec<DuplicateKey> {
        let mut found = Vec::new();
        if !self.ambiguities.may_include_duplicate_key() {
            return found;
        }
        let metadata = &self.root["metadata"];
        self.root.walk(&mut |map| {
            let mut seen: FxHashMap<&str, &Entry> = FxHashMap::default();
            for entry in map.entries().iter().filter(|entry| entry.key != "<<") {
                if let Some(first) = seen.insert(&entry.key, entry)
                    && found.len() < MAX_DUPLICATES
                {
                    found.push(DuplicateKey {
                        key: entry.key.clone(),
                        first: first.key_span,
                        second: entry.key_span,
                        is_same: first.value == entry.value,
                        in_annotations: place_in_annotations(metadata, map, &entry.key),
                    });
                }
            }
        });
        found
    }
}

/// How the `key` of `map` belongs to the annotations in `metadata`, if it does.
fn place_in_annotations(metadata: &Node, map: &Node, key: &str) -> Option<InAnnotations> {
    if key == "annotations" && map.is_shared_with(metadata) {
        return Some(InAnnotations::TheMap);
    }
    let mut annotations = metadata.entries().iter().filter(|entry| entry.key == "annotations");
    annotations.any(|entry| entry.value.is_shared_with(map)).then_some(InAnnotations::AName)
}
