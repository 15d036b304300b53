//! The two ways in which the Go tools read the same YAML.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::ambiguity::{Ambiguities, Ambiguity};
use super::scalar::{resolve, yaml_1_1_bool};
use super::{Document, Entry, Kind, Node, Scalar, Style, Value};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::Span;

const MAX_ERRORS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Resources and strategic merge patches in kustomize. `yes` is a string, a date becomes a time,
    /// own keys beat merged ones, and a key must be a string and stand once.
    Kustomize,
    /// kubectl, Helm's values, JSON patches and kustomization files. `yes` is a boolean, a date is a
    /// string, and of two keys, merged or not, the later wins.
    Kubectl,
}

impl Document {
    /// The data as a tool sees it. What the tool would refuse is added to `errors`, and reading goes on.
    pub fn read(&self, dialect: Dialect, errors: &mut Vec<BuildError>) -> Node {
        Reader { ambiguities: &self.ambiguities, dialect, is_own_file: false, errors }.document(&self.root)
    }

    /// The data as kubectl and Helm see it, for callers that need not know of a bad merge key.
    pub fn data(&self) -> Node {
        self.read(Dialect::Kubectl, &mut Vec::new())
    }

    /// The data of one of seaworthy's own files. It is read in kustomize's dialect, except that the
    /// value in `{key: }` is null and not an empty string.
    pub(super) fn read_own(&self, errors: &mut Vec<BuildError>) -> Node {
        let dialect = Dialect::Kustomize;
        let root = Reader { ambiguities: &self.ambiguities, dialect, is_own_file: true, errors }.document(&self.root);
        root.rewrite(&mut |node, _| is_omitted(node).then(|| Node::null(node.span))).unwrap_or(root)
    }
}

/// kustomize reads the first `annotations` into a Go map, removes it, and sets its entries in the
/// next one (`setMapInMetadata` in `kyaml/yaml/rnode.go` of kustomize 5.8.1).
fn merge_repeated_annotations(root: &mut Node) {
    let maps: Vec<&Entry> = root["metadata"].entries().iter().filter(|entry| entry.key == "annotations").collect();
    let mut merged = MapBuilder::default();
    let mut written_count = 0;
    for annotation in maps.iter().rev().flat_map(|map| map.value.entries()) {
        merged.insert(annotation.clone());
        written_count += 1;
    }
    if maps.len() < 2 && merged.entries.len() == written_count {
        return;
    }
    let merged = Entry { value: Node::map(merged.entries, maps[0].value.span), ..maps[0].clone() };
    let metadata = root.make_map(&["metadata"], Span::NONE);
    metadata.0.retain(|entry| entry.key != "annotations");
    metadata.insert(merged);
}

struct Reader<'a> {
    ambiguities: &'a Ambiguities,
    dialect: Dialect,
    /// No other tool reads the file, so errors name none.
    is_own_file: bool,
    errors: &'a mut Vec<BuildError>,
}

impl Reader<'_> {
    fn document(&mut self, written: &Node) -> Node {
        let mut root = written.clone();
        if self.ambiguities.is_empty() {
            return root;
        }
        if self.dialect == Dialect::Kustomize {
            merge_repeated_annotations(&mut root);
        }
        self.node(&root).unwrap_or(root)
    }

    /// The node in this dialect. None if that is the node as it is written.
    fn node(&mut self, node: &Node) -> Option<Node> {
        if let Value::Scalar(scalar) = &node.value {
            return Some(Node::scalar(self.scalar(scalar, node.span)?, node.span));
        }
        let changed = node.with_children(|child| self.node(child));
        let entries = changed.as_ref().unwrap_or(node).entries();
        if entries.iter().any(|entry| self.ambiguities.at(entry.key_span).is_some()) {
            return Some(Node::map(self.entries(entries), node.span));
        }
        changed
    }

    /// The scalar in this dialect. None if that is the scalar as it is written.
    fn scalar(&self, scalar: &Scalar, span: Span) -> Option<Scalar> {
        match (self.dialect, self.ambiguities.at(span)?, scalar.kind) {
            (Dialect::Kubectl, Ambiguity::BooleanWord, _) => {
                Some(Scalar::plain(yaml_1_1_bool(&scalar.text)?.to_string()))
            }
            (Dialect::Kubectl, Ambiguity::MaybeString, Kind::Timestamp) => Some(Scalar::string(scalar.text.clone())),
            (Dialect::Kustomize, Ambiguity::MaybeString, Kind::Null) => Some(Scalar::string("")),
            (Dialect::Kustomize, Ambiguity::NonStringKey, Kind::Null) if span.range().is_empty() => {
                Some(Scalar::string(""))
            }
            _ => None,
        }
    }

    /// The entries of a map, with merge keys and duplicate keys resolved.
    fn entries(&mut self, written: &[Entry]) -> Vec<Entry> {
        let mut map = MapBuilder::default();
        // kustomize merges last, and only the keys that the map lacks.
        let mut merged_last = Vec::new();
        for entry in written {
            if self.ambiguities.at(entry.key_span) != Some(Ambiguity::MergeKey) {
                self.add_entry(&mut map, entry);
                continue;
            }
            let sources = self.merge_sources(entry);
            match self.dialect {
                Dialect::Kustomize => merged_last.extend(sources),
                Dialect::Kubectl => {
                    for merged in sources.iter().rev().flat_map(Node::entries) {
                        map.insert(merged.clone());
                    }
                }
            }
        }
        for merged in merged_last.into_iter().flat_map(Node::entries) {
            if map.get(&merged.key).is_none() {
                map.insert(merged.clone());
            }
        }
        map.entries
    }

    /// The maps that a `<<` entry merges.
    fn merge_sources<'n>(&mut self, entry: &'n Entry) -> &'n [Node] {
        let sources = entry.value.as_list().unwrap_or(std::slice::from_ref(&entry.value));
        if sources.iter().any(|source| source.as_map().is_none()) {
            let finding = Finding::error(entry.key_span, "invalid YAML: `<<` merges a map or a list of maps");
            self.report(finding.key("bad-merge-key", &[]));
        }
        sources
    }

    fn add_entry(&mut self, map: &mut MapBuilder, written: &Entry) {
        let entry = Entry { key: self.key(written), key_span: written.key_span, value: written.value.clone() };
        if self.dialect == Dialect::Kustomize
            && let Some(first) = map.get(&entry.key)
        {
            let finding = self.refused_key(&entry, "repeated-key", "stands twice in one map");
            self.report(finding.label(first.key_span, "first here").help("keep one of them"));
        } else {
            map.insert(entry);
        }
    }

    /// The text of an entry's key in this dialect.
    fn key(&mut self, entry: &Entry) -> SmolStr {
        let key = &entry.key;
        match (self.dialect, self.ambiguities.at(entry.key_span)) {
            (Dialect::Kubectl, Some(Ambiguity::BooleanWord)) => {
                return (yaml_1_1_bool(key) == Some(true)).to_string().into();
            }
            (Dialect::Kubectl, Some(Ambiguity::NonStringKey)) if resolve(key) == Kind::Null => {
                let finding = Finding::error(entry.key_span, "invalid YAML: a key must be a string, not null");
                self.report(finding.key("null-key", &[]).help("put the key in quotes"));
            }
            (Dialect::Kubectl, Some(Ambiguity::NonStringKey)) => return json_key(key),
            // kustomize writes a missing key in quotes, which makes it a string.
            (Dialect::Kustomize, Some(Ambiguity::NonStringKey)) if !key.is_empty() => {
                let finding = self.refused_key(entry, "non-string-key", "is not a string");
                self.report(finding.help(format!("quote it: `\"{key}\"`")));
            }
            _ => {}
        }
        key.clone()
    }

    /// The error for a key that only kustomize's dialect refuses.
    fn refused_key(&self, entry: &Entry, code: &'static str, reason: &str) -> Finding {
        let by_whom = if self.is_own_file { "" } else { ", which kustomize refuses" };
        Finding::error(entry.key_span, format!("the key `{}` {reason}{by_whom}", entry.key)).key(code, &[&entry.key])
    }

    fn report(&mut self, finding: Finding) {
        // An aliased map is read once for each alias.
        if self.errors.len() < MAX_ERRORS && !self.errors.iter().any(|error| error.finding.span == finding.span) {
            self.errors.push(BuildErrorKind::Syntax.with(finding));
        }
    }
}

/// A map under construction, in which a large merge does not take quadratic time.
#[derive(Default)]
struct MapBuilder {
    entries: Vec<Entry>,
    index_by_key: FxHashMap<SmolStr, usize>,
}

impl MapBuilder {
    fn get(&self, key: &str) -> Option<&Entry> {
        self.index_by_key.get(key).map(|index| &self.entries[*index])
    }

    /// Replaces the entry with the same key, or appends.
    fn insert(&mut self, entry: Entry) {
        let index = *self.index_by_key.entry(entry.key.clone()).or_insert(self.entries.len());
        match self.entries.get_mut(index) {
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
    }
}

/// The string that a key of another type becomes when kubectl converts YAML to JSON.
fn json_key(written: &SmolStr) -> SmolStr {
    match Scalar::plain(written.clone()) {
        Scalar { kind: Kind::Timestamp, style: Style::Plain, .. } => written.clone(),
        scalar => scalar.canonical().into(),
    }
}

/// Whether nothing at all was written for a value.
fn is_omitted(node: &Node) -> bool {
    node.as_str() == Some("") && node.span.start == node.span.end
}
