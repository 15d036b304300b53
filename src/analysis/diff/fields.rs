//! The fields in which two objects differ, with the items of lists paired by name where they have one.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag};

use crate::analysis::secrets;
use crate::base::source::Span;
use crate::base::yaml::{Entry, Node, Value};

/// The fields that can tell a list's items apart, the likeliest first.
const ITEM_KEYS: [&str; 10] =
    ["name", "mountPath", "containerPort", "port", "secretKey", "key", "host", "path", "type", "alert"];
/// Aligning takes quadratic time at worst, so longer lists are paired by position.
const MAX_ALIGNED: usize = 5000;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Key(&'a Entry),
    Index(usize),
    /// An item's position, and the field that names it.
    Named(usize, &'a Entry),
}

pub struct Field<'a> {
    pub path: Vec<Step<'a>>,
    pub before: Option<Node>,
    pub after: Option<Node>,
    /// The field is, or lies in, a Secret's data.
    pub is_private: bool,
    /// The values are the names of a list's items, whose order has changed.
    pub is_order: bool,
}

pub fn changes<'a>(old: &'a Node, new: &'a Node) -> Vec<Field<'a>> {
    let mut walk = Walk { path: Vec::new(), is_private: false, found: Vec::new() };
    walk.compare(Some(old), Some(new));
    walk.found
}

struct Walk<'a> {
    path: Vec<Step<'a>>,
    is_private: bool,
    found: Vec<Field<'a>>,
}

impl<'a> Walk<'a> {
    fn compare(&mut self, old: Option<&'a Node>, new: Option<&'a Node>) {
        match (old.map(|it| (it, &it.value)), new.map(|it| (it, &it.value))) {
            _ if old == new => {}
            (Some((old, Value::Map(_))), Some((new, Value::Map(_)))) => self.maps(old, new),
            (Some((_, Value::List(old))), Some((_, Value::List(new)))) => self.lists(old, new),
            _ => self.add(old.cloned(), new.cloned(), false),
        }
    }

    fn add(&mut self, before: Option<Node>, after: Option<Node>, is_order: bool) {
        self.found.push(Field { path: self.path.clone(), before, after, is_private: self.is_private, is_order });
    }

    fn descend(&mut self, step: Step<'a>, old: Option<&'a Node>, new: Option<&'a Node>) {
        self.path.push(step);
        self.compare(old, new);
        self.path.pop();
    }

    fn maps(&mut self, old: &'a Node, new: &'a Node) {
        let mut entries: BTreeMap<&str, [Option<&Entry>; 2]> = BTreeMap::new();
        for (side, node) in [old, new].into_iter().enumerate() {
            for entry in node.entries().iter() {
                entries.entry(&entry.key).or_default()[side] = Some(entry);
            }
        }
        let was_private = self.is_private;
        for (key, [before, after]) in entries {
            self.is_private = was_private || secrets::is_private(old, key) || secrets::is_private(new, key);
            if let Some(entry) = after.or(before) {
                self.descend(Step::Key(entry), before.map(|it| &it.value), after.map(|it| &it.value));
            }
        }
        self.is_private = was_private;
    }

    fn lists(&mut self, old: &'a [Node], new: &'a [Node]) {
        match ITEM_KEYS.iter().find(|key| !self.is_private && is_unique_in(old, key) && is_unique_in(new, key)) {
            Some(key) => self.named_items(key, old, new),
            None => self.aligned_items(old, new),
        }
    }

    fn named_items(&mut self, key: &str, old: &'a [Node], new: &'a [Node]) {
        let old_by_name = by_name(old, key);
        let new_by_name = by_name(new, key);
        // The order of variables, init containers and routes has a meaning.
        let old_order = shared_names(old, key, &new_by_name);
        let new_order = shared_names(new, key, &old_by_name);
        if old_order != new_order {
            self.add(Some(old_order), Some(new_order), true);
        }
        let removed = old.iter().enumerate().filter(|(_, item)| !new_by_name.contains_key(item[key].text()));
        for (index, item) in removed.chain(new.iter().enumerate()) {
            let name = item[key].text();
            let step = item.entry(key).map_or(Step::Index(index), |entry| Step::Named(index, entry));
            self.descend(step, old_by_name.get(name).copied(), new_by_name.get(name).copied());
        }
    }

    /// A removed item has its old position, and any other its new one.
    fn aligned_items(&mut self, old: &'a [Node], new: &'a [Node]) {
        let old_texts: Vec<_> = old.iter().map(Node::to_go_json).collect();
        let new_texts: Vec<_> = new.iter().map(Node::to_go_json).collect();
        for (old_run, new_run) in differing(&old_texts, &new_texts) {
            for offset in 0..old_run.len().max(new_run.len()) {
                let before = old[old_run.clone()].get(offset);
                let after = new[new_run.clone()].get(offset);
                let index = offset + if after.is_some() { new_run.start } else { old_run.start };
                self.descend(Step::Index(index), before, after);
            }
        }
    }
}

/// Whether each item has this field, with a value of its own.
fn is_unique_in(items: &[Node], key: &str) -> bool {
    let mut seen = FxHashSet::default();
    items.iter().all(|item| item[key].as_str().is_some_and(|name| seen.insert(name)))
}

fn by_name<'a>(items: &'a [Node], key: &str) -> FxHashMap<&'a str, &'a Node> {
    items.iter().map(|item| (item[key].text(), item)).collect()
}

/// The list of the names of those items that the other side has too.
fn shared_names(items: &[Node], key: &str, other: &FxHashMap<&str, &Node>) -> Node {
    let names = items.iter().map(|item| &item[key]).filter(|name| other.contains_key(name.text()));
    Node::list(names.map(|name| Node::string(name.text(), name.span)), Span::NONE)
}

/// The runs in which two sequences differ.
pub fn differing<T: Ord + Hash>(old: &[T], new: &[T]) -> Vec<(Range<usize>, Range<usize>)> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let then = start..old.len() - end;
    let now = start..new.len() - end;
    if then.len().max(now.len()) > MAX_ALIGNED {
        return vec![(then, now)];
    }
    let steps = similar::capture_diff(Algorithm::Myers, old, then, new, now).into_iter().map(|it| it.as_tag_tuple());
    steps.filter(|(tag, ..)| *tag != DiffTag::Equal).map(|(_, then, now)| (then, now)).collect()
}
