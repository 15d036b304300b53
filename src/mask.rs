//! Tells which rendered values are a Secret's, or were made from one, for output that shows whole objects.

use std::collections::BTreeSet;
use std::ops::Range;

use base64::Engine as _;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::gitops::flux;
use crate::kube::is_variable;
use crate::model::rbac;
use crate::source::{Derivation, FileId, Files, Span};
use crate::targets::Project;
use crate::words;
use crate::yaml::{Entry, Node};

pub const HIDDEN: &str = "***";
/// Shorter ones, such as `true` or `5432`, would garble text that has nothing to do with them.
const MIN_LENGTH: usize = 6;
/// The fields of a Secret that may be shown. All others are hidden, so a misspelt `data` is too.
pub const PUBLIC_FIELDS: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];
/// It repeats the whole object.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Whether this field of `parent` holds a Secret's values. The Secret may lie inside another object.
pub fn is_private(parent: &Node, field: &str) -> bool {
    field == LAST_APPLIED || (is_secret(parent) && !PUBLIC_FIELDS.contains(&field))
}

/// Also if its kind is misspelt or missing. A reference to a Secret is none.
pub fn is_secret(node: &Node) -> bool {
    let kind = node["kind"].text();
    let is_named_so = (5..=7).contains(&kind.len()) && words::is_slip(kind, "Secret");
    (is_named_so && ["metadata", "data", "stringData"].iter().any(|field| node.get(field).is_some()))
        || (node.get("stringData").is_some() && node.get("metadata").is_some() && kind.is_empty())
}

/// The value that a missing space or `=` has made a part of a Secret's key, as in `{password:abc}`.
pub fn value_in_key(entry: &Entry) -> Option<&str> {
    let is_valid =
        entry.key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) || entry.key.contains("${");
    let has_no_value = entry.value.as_scalar().is_some() && entry.value.text().is_empty();
    (has_no_value && !is_valid).then(|| entry.key.split_once([':', '=']).map_or(&*entry.key, |(_, value)| value))
}

/// The values of Secrets that went into other objects, to be hidden wherever they turn up.
pub struct Values {
    long: Vec<String>,
    /// Names in roles and bindings that were made from one, however short.
    names: BTreeSet<String>,
}

impl Values {
    pub fn of(projects: &[&Project]) -> Values {
        let units = projects.iter().flat_map(|project| &project.targets).flat_map(|target| &target.units);
        let values = units.flat_map(|unit| &unit.secret_values).flat_map(|value| value.lines()).map(str::trim);
        let targets = projects.iter().flat_map(|project| &project.targets);
        let secrets = targets.flat_map(|target| target.index.of_kind("", "Secret"));
        let entries = secrets.flat_map(|it| [&it.node["data"], &it.node["stringData"]]).flat_map(Node::entries);
        let values = values.chain(entries.filter_map(value_in_key));
        let spellings = |value: &str| [value.to_owned(), base64::engine::general_purpose::STANDARD.encode(value)];
        let mut values: Vec<String> = values.filter(|value| value.len() >= MIN_LENGTH).flat_map(spellings).collect();
        // One value may be a part of another.
        values.sort_unstable_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
        values.dedup();
        let mut names = BTreeSet::new();
        for target in projects.iter().flat_map(|project| &project.targets) {
            let uses = target.units.iter().flat_map(|unit| &unit.substitution).flat_map(|it| &it.uses);
            let sites: FxHashSet<Span> = uses.filter(|used| used.is_secret).map(|used| used.site).collect();
            for object in target.index.objects().iter().filter(|it| !sites.is_empty() && it.group == rbac::GROUP) {
                object.node.walk(&mut |node| {
                    names.extend(node.non_empty().filter(|_| sites.contains(&node.span)).map(str::to_owned))
                });
            }
        }
        Values { long: values, names }
    }

    pub fn hide(&self, text: &str) -> String {
        let is_a_name = |name: &&String| text == *name || text.split([':', '/']).any(|part| part == *name);
        let found =
            self.long.iter().filter(|value| text.contains(value.as_str())).chain(self.names.iter().filter(is_a_name));
        found.fold(text.to_owned(), |text, value| text.replace(value, HIDDEN))
    }
}

/// Where a Secret's values were written, and where Flux puts one in. This finds those that are
/// too short to search for, and those that were cut or encoded on the way.
pub struct Places<'a> {
    files: &'a Files,
    ranges: FxHashMap<FileId, Vec<Range<u32>>>,
    filled_in: FxHashSet<Span>,
    /// What kustomize copies out of Secrets, which leaves no trace inside a longer text.
    copies: FxHashSet<String>,
    /// Each `targetPath` that is filled from a Secret. The path itself is no secret.
    target_paths: Vec<Span>,
}

impl<'a> Places<'a> {
    pub fn of(project: &Project<'a>) -> Places<'a> {
        let files = &project.workspace.files;
        let mut places = Places {
            files,
            ranges: FxHashMap::default(),
            filled_in: FxHashSet::default(),
            copies: FxHashSet::default(),
            target_paths: Vec::new(),
        };
        let units = || project.targets.iter().flat_map(|target| &target.units);
        let uses = || units().flat_map(|unit| &unit.substitution).flat_map(|substitution| &substitution.uses);
        places.copies = units().flat_map(|unit| &unit.builds).flat_map(|it| it.secret_values.clone()).collect();
        // Parents come first, so a value that one hands down is known by the time that it is used.
        for used in uses() {
            if used.is_secret || places.covers(used.value) {
                places.add(used.site);
                places.filled_in.insert(used.site);
            }
        }
        for secret in project.targets.iter().flat_map(|target| target.index.of_kind("", "Secret")) {
            for entry in secret.node.entries().iter().filter(|entry| is_private(&secret.node, &entry.key)) {
                entry.value.walk(&mut |node| node.as_scalar().into_iter().for_each(|_| places.add(node.span)));
            }
        }
        // A variable that is all of a Secret's value is that value.
        let is_whole =
            |site: Span| files.of(site).is_some_and(|file| is_variable(file.slice(site).trim_matches(['"', '\''])));
        let sources: Vec<Span> =
            uses().filter(|it| is_whole(it.site) && places.covers(it.site)).map(|it| it.value).collect();
        sources.into_iter().for_each(|span| places.add(span));
        let releases = units().flat_map(|unit| &unit.declared_by).filter(|object| flux::is_release(object));
        let from = releases.flat_map(|it| it.spec()["valuesFrom"].items()).filter(|it| it["kind"].text() == "Secret");
        places.target_paths = from.filter_map(|from| from.get("targetPath")).map(|path| path.span).collect();
        places
    }

    fn add(&mut self, span: Span) {
        let ranges = &mut self.ranges;
        sources(self.files, span, &mut |it| ranges.entry(it.file).or_default().push(it.start..it.end));
    }

    /// Whether Flux put a Secret's value into this very key or scalar.
    pub fn is_filled_in(&self, span: Span) -> bool {
        !span.is_none() && self.filled_in.contains(&span)
    }

    /// Whether any part of a scalar comes from a Secret.
    pub fn is_secret(&self, scalar: &Node) -> bool {
        self.covers(scalar.span) || self.copies.iter().any(|copy| scalar.text().contains(copy))
    }

    fn covers(&self, span: Span) -> bool {
        let mut is_covered = false;
        sources(self.files, span, &mut |source| {
            let mut ranges = self.ranges.get(&source.file).into_iter().flatten();
            is_covered |= ranges
                .any(|range| range.start < source.end.max(source.start + 1) && source.start < range.end)
                || (source != span && self.target_paths.iter().any(|path| path.contains(source)));
        });
        is_covered
    }
}

/// Visits the written text that went into `span`. Of a template's output, that is every value that it printed.
fn sources(files: &Files, span: Span, visit: &mut dyn FnMut(Span)) {
    let Some(file) = files.of(span) else { return };
    match &file.derivation {
        None => visit(span),
        Some(Derivation::Scalar(scalar, quoting)) => {
            sources(files, files.within(*scalar, *quoting, &file.text, span.range()), visit);
        }
        Some(Derivation::Rendered(rendering)) => {
            let first = rendering.pieces.partition_point(|piece| piece.start <= span.start).saturating_sub(1);
            let pieces = rendering.pieces.iter().skip(first).take_while(|piece| piece.start < span.end);
            pieces.for_each(|piece| sources(files, piece.value, visit));
        }
    }
}
