//! The fields in which two objects differ, with the items of lists paired by name where they have one.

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
    /// It is, or lies in, a Secret's data.
    pub is_private: bool,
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
        let mut entries: std::collections::BTreeMap<&str, [Option<&Entry>; 2]> = Default::default();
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
        let tells_apart = |key: &&str, items: &[Node]| {
            let mut seen = FxHashSet::default();
            items.iter().all(|item| item[*key].as_str().is_some_and(|name| seen.insert(name)))
        };
        match ITEM_KEYS.iter().find(|key| !self.is_private && tells_apart(key, old) && tells_apart(key, new)) {
            Some(key) => self.named_items(key, old, new),
            None => self.aligned_items(old, new),
        }
    }

    fn named_items(&mut self, key: &str, old: &'a [Node], new: &'a [Node]) {
        let by_name = |items: &'a [Node]| items.iter().map(|it| (it[key].text(), it)).collect::<FxHashMap<_, _>>();
        let then = by_name(old);
        let now = by_name(new);
        // The order of variables, init containers and routes has a meaning.
        let order = |items: &[Node], other: &FxHashMap<&str, &Node>| {
            let names = items.iter().map(|item| &item[key]).filter(|name| other.contains_key(name.text()));
            Node::list(names.map(|name| Node::string(name.text(), name.span)).collect(), Span::NONE)
        };
        let before = order(old, &now);
        let after = order(new, &then);
        if before != after {
            self.add(Some(before), Some(after), true);
        }
        let removed = old.iter().enumerate().filter(|(_, item)| !now.contains_key(item[key].text()));
        for (index, item) in removed.chain(new.iter().enumerate()) {
            let name = item[key].text();
            let step = item.entry(key).map_or(Step::Index(index), |it| Step::Named(index, it));
            self.descend(step, then.get(name).copied(), now.get(name).copied());
        }
    }

    /// A removed item has its old position, and any other its new one.
    fn aligned_items(&mut self, old: &'a [Node], new: &'a [Node]) {
        let texts = |items: &[Node]| items.iter().map(Node::to_go_json).collect::<Vec<_>>();
        for (then, now) in differing(&texts(old), &texts(new)) {
            for offset in 0..then.len().max(now.len()) {
                let before = old[then.clone()].get(offset);
                let after = new[now.clone()].get(offset);
                let index = offset + if after.is_some() { now.start } else { then.start };
                self.descend(Step::Index(index), before, after);
            }
        }
    }
}

/// The runs in which two sequences differ.
pub fn differing<T: Ord + std::hash::Hash>(
    old: &[T],
    new: &[T],
) -> Vec<(std::ops::Range<usize>, std::ops::Range<usize>)> {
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
