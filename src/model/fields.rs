//! The paths, conditions and templates that the tables are written in.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Object;
use crate::base::config::{KindName, Template};
use crate::base::source::Span;
use crate::base::text;
use crate::base::yaml::{Node, Spanned};

/// A template with several `*` paths gives every combination of their values.
const MAX_TEXTS: usize = 10_000;

/// A built-in table, by the kinds that its rows are about.
pub struct Table<Row> {
    rows: Vec<Row>,
    by_kind: FxHashMap<SmolStr, Vec<usize>>,
    kinds_of: fn(&Row) -> &[KindName],
}

impl<Row> Table<Row> {
    pub fn new(rows: Vec<Row>, kinds_of: fn(&Row) -> &[KindName]) -> Table<Row> {
        let mut by_kind: FxHashMap<SmolStr, Vec<usize>> = FxHashMap::default();
        for (position, row) in rows.iter().enumerate() {
            for name in kinds_of(row) {
                let positions = by_kind.entry(name.kind.clone()).or_default();
                if positions.last() != Some(&position) {
                    positions.push(position);
                }
            }
        }
        Table { rows, by_kind, kinds_of }
    }

    /// The rows for one kind: the config's `own` first, and last those for any custom kind.
    pub fn rows<'a>(&'a self, own: &'a [Row], group: &'a str, kind: &'a str) -> impl Iterator<Item = &'a Row> {
        let is_custom = crate::kube::kinds::find(group, kind).is_none();
        let listed = [Some(kind), is_custom.then_some("*")].into_iter().filter_map(|kind| self.by_kind.get(kind?));
        let rows = own.iter().chain(listed.flatten().map(|&position| &self.rows[position]));
        rows.filter(move |row| (self.kinds_of)(row).iter().any(|name| name.matches(group, kind)))
    }
}

/// A part of an object. Paths start there, or at the object if they start with a slash.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub object: &'a Object,
    pub node: &'a Node,
}

/// The entries at any depth below the node that was searched last.
#[derive(Default)]
pub struct DeepEntries<'a> {
    top: Option<&'a Node>,
    entries: Vec<(&'a str, &'a Node)>,
}

impl<'a> DeepEntries<'a> {
    fn below(&mut self, top: &'a Node) -> &[(&'a str, &'a Node)] {
        if !self.top.replace(top).is_some_and(|last| std::ptr::eq(last, top)) {
            self.entries.clear();
            top.walk(&mut |node| {
                self.entries.extend(node.entries().iter().map(|entry| (entry.key.as_str(), &entry.value)))
            });
        }
        &self.entries
    }
}

impl<'a> Place<'a> {
    /// Beyond [`Node::select`], `a.**.bRef` is every `bRef` below `a`, and `a.**.*Ref` every key that ends so.
    pub fn all(self, path: &str) -> Vec<&'a Node> {
        self.all_with(path, &mut DeepEntries::default())
    }

    /// As [`Place::all`], for one of several paths that may search the same nodes.
    pub fn all_with(self, path: &str, deep_entries: &mut DeepEntries<'a>) -> Vec<&'a Node> {
        let (start, path) = path.strip_prefix('/').map_or((self.node, path), |path| (&self.object.node, path));
        let deep = path.as_bytes().windows(3).position(|window| window == b"**.");
        let Some((above, key)) = deep.map(|at| (&path[..at], &path[at + 3..])) else { return start.all(path) };
        let (is_ending, key) = key.strip_prefix('*').map_or((false, key), |ending| (true, ending));
        let fits = |other: &str| (is_ending || other.len() == key.len()) && text::ends_with(other, key);
        let mut found = Vec::new();
        for top in start.all(above.trim_end_matches('.')) {
            found.extend(deep_entries.below(top).iter().filter(|(key, _)| fits(key)).map(|(_, value)| *value));
        }
        found
    }

    /// `path` must be set, `path=value` must hold, `path~text` must hold the text, `!` turns one
    /// round, and `a|b` takes either.
    pub fn holds(self, condition: &str) -> bool {
        condition.split('|').any(|condition| {
            let (wanted, condition) = condition.strip_prefix('!').map_or((true, condition), |rest| (false, rest));
            let (path, test) = condition.split_at(condition.find(['=', '~']).unwrap_or(condition.len()));
            self.all(path).iter().any(|found| passes(found, test)) == wanted
        })
    }

    /// The texts of the first template whose paths are all set.
    pub fn first(self, templates: &[Template]) -> Vec<Spanned<SmolStr>> {
        templates.iter().map(|template| self.expand(&template.0)).find(|texts| !texts.is_empty()).unwrap_or_default()
    }

    /// Like [`Place::first`], with a template for a row that has none.
    pub fn first_or(self, templates: &[Template], default: &str) -> Vec<Spanned<SmolStr>> {
        if templates.is_empty() { self.expand(default) } else { self.first(templates) }
    }

    /// The texts of all the templates.
    pub fn expand_all(self, templates: &[Template]) -> Vec<Spanned<SmolStr>> {
        templates.iter().flat_map(|template| self.expand(&template.0)).collect()
    }

    /// Each text that `template` gives with its `{paths}` filled in. A map stands for its keys.
    pub fn expand(self, template: &str) -> Vec<Spanned<SmolStr>> {
        let Some((before, (path, after))) =
            template.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        else {
            return vec![Spanned { value: template.into(), span: Span::NONE }];
        };
        let endings = self.expand(after);
        let parts = self.all(path).into_iter().flat_map(|found| {
            let keys = found.entries().iter().map(|entry| (entry.key.as_str(), entry.key_span));
            found.non_empty().map(|text| (text, found.span)).into_iter().chain(keys)
        });
        let texts = parts.flat_map(|(text, span)| {
            endings.iter().map(move |end| Spanned { value: [before, text, &end.value].into_iter().collect(), span })
        });
        texts.take(MAX_TEXTS).collect()
    }
}

/// `test` is the part of a condition after its path.
fn passes(node: &Node, test: &str) -> bool {
    match test.split_at_checked(1) {
        Some(("=", value)) => node.text() == value,
        Some((_, part)) => node.text().contains(part),
        None => node.non_empty().is_some() || node.children().next().is_some(),
    }
}
