//! The two ways in which the Go tools read the same YAML.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::scalar::{old_bool, resolve};
use super::{Document, Entry, Kind, Node, Scalar, Style, Value};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Resources and strategic merge patches in kustomize. `yes` is a string, a date becomes a time,
    /// own keys beat merged ones, and a key must be a string and stand once.
    Kustomize,
    /// kubectl, Helm's values, JSON patches and kustomization files. `yes` is a boolean, a date is a
    /// string, and of two keys, merged or not, the later wins.
    Kubectl,
}

/// Something at an offset that depends on the dialect. Most documents have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Oddity {
    /// `yes`, `off` and the like, as a key or a value.
    OldBool,
    /// A date, or a missing value between braces.
    Retyped,
    MergeKey,
    /// A key that is not a string.
    TypedKey,
    DuplicateKey,
}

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

/// The places of a document that the Go tools read in different ways, by their offsets.
#[derive(Debug, Default)]
pub(super) struct Oddities(BTreeMap<u32, Oddity>);

impl Oddities {
    #[inline]
    pub fn note_scalar(&mut self, scalar: &mut Scalar, span: Span, in_flow: bool) {
        // Between brackets kustomize writes a colon in quotes, so a time stays text there.
        if in_flow && scalar.kind == Kind::Timestamp && scalar.text.contains(':') {
            scalar.kind = Kind::Str;
        }
        if scalar.style == Style::Plain && scalar.text.len() <= 3 && old_bool(&scalar.text).is_some() {
            self.0.insert(span.start, Oddity::OldBool);
        } else if scalar.kind == Kind::Timestamp || (in_flow && scalar.kind == Kind::Null && scalar.text.is_empty()) {
            // A missing key and its missing value have one offset.
            self.0.entry(span.start).or_insert(Oddity::Retyped);
        }
    }

    #[inline]
    pub fn note_key(&mut self, key: &Scalar, span: Span) {
        if key.style == Style::Plain && key.text.len() == 2 && key.text == "<<" {
            self.0.insert(span.start, Oddity::MergeKey);
        } else if key.kind != Kind::Str {
            self.0.insert(span.start, Oddity::TypedKey);
        }
    }

    /// For a scalar whose span turns out to start at an anchor.
    pub fn shift(&mut self, from: u32, to: u32) {
        if let Some(oddity) = self.0.remove(&from) {
            self.0.insert(to, oddity);
        }
    }

    pub fn note_duplicates(&mut self, entries: &[Entry]) {
        let mut seen = FxHashSet::default();
        for (index, entry) in entries.iter().enumerate() {
            let is_duplicate = match entries.len() {
                0..16 => entries[..index].iter().any(|earlier| earlier.key.as_str() == entry.key.as_str()),
                _ => !seen.insert(entry.key.as_str()),
            };
            if is_duplicate {
                self.0.entry(entry.key_span.start).or_insert(Oddity::DuplicateKey);
            }
        }
    }
}

impl Document {
    /// At most a hundred.
    pub fn duplicate_keys(&self) -> Vec<DuplicateKey> {
        let mut found: Vec<DuplicateKey> = Vec::new();
        if self.oddities.0.values().all(|oddity| matches!(oddity, Oddity::Retyped | Oddity::MergeKey)) {
            return found;
        }
        let metadata = &self.root["metadata"];
        let is_annotations =
            |map: &Node| metadata.entries().iter().any(|it| it.key == "annotations" && it.value.is_shared_with(map));
        self.root.walk(&mut |map| {
            let mut seen: FxHashMap<&str, &Entry> = FxHashMap::default();
            for entry in map.entries().iter().filter(|entry| entry.key != "<<") {
                let Some(first) = seen.insert(&entry.key, entry).filter(|_| found.len() < 100) else { continue };
                let in_annotations = if map.is_shared_with(metadata) && entry.key == "annotations" {
                    Some(InAnnotations::TheMap)
                } else {
                    is_annotations(map).then_some(InAnnotations::AName)
                };
                found.push(DuplicateKey {
                    key: entry.key.clone(),
                    first: first.key_span,
                    second: entry.key_span,
                    is_same: first.value == entry.value,
                    in_annotations,
                });
            }
        });
        found
    }

    /// The data as a tool sees it. What the tool would refuse is added to `problems` and read past.
    pub fn read(&self, dialect: Dialect, problems: &mut Vec<BuildError>) -> Node {
        if self.oddities.0.is_empty() {
            return self.root.clone();
        }
        let mut root = self.root.clone();
        if dialect == Dialect::Kustomize {
            merge_repeated_annotations(&mut root);
        }
        Reader { document: self, dialect, problems }.node(&root).unwrap_or(root)
    }

    /// The data as kubectl and Helm see it, for callers that need not know of a bad merge key.
    pub fn data(&self) -> Node {
        self.read(Dialect::Kubectl, &mut Vec::new())
    }
}

/// kustomize reads the first `annotations` into a Go map, removes it, and sets its entries in the next one
/// (`setMapInMetadata` in `kyaml/yaml/rnode.go` of kustomize 5.8.1).
fn merge_repeated_annotations(root: &mut Node) {
    let maps: Vec<&Entry> = root["metadata"].entries().iter().filter(|entry| entry.key == "annotations").collect();
    let mut merged = Builder::default();
    let mut count = 0;
    for annotation in maps.iter().rev().flat_map(|map| map.value.entries()) {
        merged.put(annotation.clone());
        count += 1;
    }
    if maps.len() < 2 && merged.entries.len() == count {
        return;
    }
    let merged = Entry { value: Node::map(merged.entries, maps[0].value.span), ..maps[0].clone() };
    let metadata = root.make_map(&["metadata"], Span::NONE);
    metadata.0.retain(|entry| entry.key != "annotations");
    metadata.insert(merged);
}

struct Reader<'a> {
    document: &'a Document,
    dialect: Dialect,
    problems: &'a mut Vec<BuildError>,
}

impl Reader<'_> {
    fn oddity(&self, offset: u32) -> Option<Oddity> {
        self.document.oddities.0.get(&offset).copied()
    }

    fn report(&mut self, finding: Finding) {
        // An aliased map is read once for each alias.
        if self.problems.len() < 100 && !self.problems.iter().any(|problem| problem.finding.span == finding.span) {
            self.problems.push(BuildErrorKind::Syntax.with(finding));
        }
    }

    fn node(&mut self, node: &Node) -> Option<Node> {
        if let Value::Scalar(scalar) = &node.value {
            let scalar = match (self.dialect, self.oddity(node.span.start)?, scalar.kind) {
                (Dialect::Kubectl, Oddity::OldBool, _) => Scalar::plain(old_bool(&scalar.text)?.to_string()),
                (Dialect::Kubectl, Oddity::Retyped, Kind::Timestamp) => Scalar::string(scalar.text.clone()),
                (Dialect::Kustomize, Oddity::Retyped, Kind::Null) => Scalar::string(""),
                (Dialect::Kustomize, Oddity::TypedKey, Kind::Null) if node.span.range().is_empty() => {
                    Scalar::string("")
                }
                _ => return None,
            };
            return Some(Node::scalar(scalar, node.span));
        }
        let changed = node.with_children(|child| self.node(child));
        let entries = changed.as_ref().unwrap_or(node).entries();
        if entries.iter().any(|entry| self.oddity(entry.key_span.start).is_some()) {
            return Some(Node::map(self.entries(entries), node.span));
        }
        changed
    }

    fn entries(&mut self, written: &[Entry]) -> Vec<Entry> {
        let mut map = Builder::default();
        let mut merges = Vec::new();
        for entry in written {
            let mut entry = entry.clone();
            match (self.dialect, self.oddity(entry.key_span.start)) {
                (dialect, Some(Oddity::MergeKey)) => {
                    let sources = entry.value.as_list().map_or_else(|| vec![entry.value.clone()], <[Node]>::to_vec);
                    if sources.iter().any(|source| source.as_map().is_none()) {
                        self.report(Finding::error(
                            entry.key_span,
                            "invalid YAML: `<<` merges a map or a list of maps",
                        ));
                    }
                    match dialect {
                        Dialect::Kustomize => merges.extend(sources),
                        Dialect::Kubectl => {
                            for merged in sources.iter().rev().flat_map(Node::entries) {
                                map.put(merged.clone());
                            }
                        }
                    }
                    continue;
                }
                (Dialect::Kubectl, Some(Oddity::OldBool)) => {
                    entry.key = (old_bool(&entry.key) == Some(true)).to_string().into()
                }
                (Dialect::Kubectl, Some(Oddity::TypedKey)) if resolve(&entry.key) == Kind::Null => {
                    let finding = Finding::error(entry.key_span, "invalid YAML: a key must be a string, not null");
                    self.report(finding.help("put the key in quotes"));
                }
                (Dialect::Kubectl, Some(Oddity::TypedKey)) => entry.key = key_text(&entry.key),
                // kustomize writes a missing key in quotes, which makes it a string.
                (Dialect::Kustomize, Some(Oddity::TypedKey)) if !entry.key.is_empty() => {
                    let finding = Finding::error(
                        entry.key_span,
                        format!("the key `{}` is not a string, which kustomize refuses", entry.key),
                    );
                    self.report(finding.help(format!("quote it: `\"{}\"`", entry.key)));
                }
                _ => {}
            }
            match map.places.get(&entry.key).filter(|_| self.dialect == Dialect::Kustomize) {
                Some(&first) => {
                    let message = format!("the key `{}` stands twice in one map, which kustomize refuses", entry.key);
                    let finding =
                        Finding::error(entry.key_span, message).label(map.entries[first].key_span, "first here");
                    self.report(finding.help("keep one of them"));
                }
                None => map.put(entry),
            }
        }
        for merged in merges.iter().flat_map(Node::entries) {
            if !map.places.contains_key(&merged.key) {
                map.put(merged.clone());
            }
        }
        map.entries
    }
}

/// A map under construction, in which a large merge does not take quadratic time.
#[derive(Default)]
struct Builder {
    entries: Vec<Entry>,
    places: FxHashMap<SmolStr, usize>,
}

impl Builder {
    fn put(&mut self, entry: Entry) {
        let place = *self.places.entry(entry.key.clone()).or_insert(self.entries.len());
        match self.entries.get_mut(place) {
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
    }
}

fn key_text(written: &SmolStr) -> SmolStr {
    match Scalar::plain(written.clone()) {
        Scalar { kind: Kind::Timestamp, style: Style::Plain, .. } => written.clone(),
        scalar => scalar.canonical().into(),
    }
}
