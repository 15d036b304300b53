//! Where each value that templates see was written.

use smol_str::SmolStr;

use crate::base::source::Span;
use crate::base::yaml::{self, Node};
use crate::lang::template::{ListKind, MapKind, Source, Value};

/// The places of values, by [`Source`]. The user's come first, and their root is the first of all.
#[derive(Clone)]
pub struct Settings {
    places: Vec<Place>,
    user_count: usize,
    /// The user's values. Nothing changes them.
    pub user: Value,
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    /// None for an item of a list.
    pub key: Span,
    pub value: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Key(SmolStr),
    Index(usize),
}

/// Such as `ingress.hosts[0].name`.
pub fn spell(path: &[Step]) -> String {
    let steps = path.iter().map(|step| match step {
        Step::Key(key) if key.contains('.') => format!(".\"{key}\""),
        Step::Key(key) => format!(".{key}"),
        Step::Index(index) => format!("[{index}]"),
    });
    steps.collect::<String>().trim_start_matches('.').to_owned()
}

/// The entries of a map or the items of a list.
pub fn children(value: &Value) -> Vec<(Step, Value)> {
    let items =
        value.as_list().unwrap_or_default().iter().enumerate().map(|(index, item)| (Step::Index(index), item.clone()));
    value.entries().into_iter().map(|(key, item)| (Step::Key(key), item)).chain(items).collect()
}

pub fn child(value: &Value, step: &Step) -> Option<Value> {
    match step {
        Step::Key(key) => value.get(key),
        Step::Index(index) => value.as_list()?.get(*index).cloned(),
    }
}

/// Calls `visit` with `value` and all below it. No template may have had the chance to change it.
pub fn walk(value: &Value, path: &mut Vec<Step>, visit: &mut impl FnMut(&[Step], &Value)) {
    visit(path, value);
    let mut enter = |step: Step, item: &Value| {
        path.push(step);
        walk(item, path, visit);
        path.pop();
    };
    if let Some(dict) = value.as_dict() {
        for (key, item) in dict.entries().iter() {
            enter(Step::Key(key.clone()), item);
        }
    }
    for (index, item) in value.as_list().unwrap_or_default().iter().enumerate() {
        enter(Step::Index(index), item);
    }
}

/// Whether a value of a map or an item of a list passes `test`.
pub fn any_child(value: &Value, test: impl Fn(&Value) -> bool) -> bool {
    match value.as_dict() {
        Some(dict) => dict.entries().iter().any(|(_, item)| test(item)),
        None => value.as_list().unwrap_or_default().iter().any(test),
    }
}

impl Settings {
    pub fn new(user: &Node) -> Settings {
        let mut settings = Settings { places: Vec::new(), user_count: 0, user: Value::NIL };
        settings.user = settings.add_root(user);
        Settings { user_count: settings.places.len(), ..settings }
    }

    /// Always gives a map.
    pub fn add_root(&mut self, node: &Node) -> Value {
        let value = self.add(node, Span::NONE);
        if value.as_dict().is_some() { value } else { Value::empty_map().with_source(value.source) }
    }

    fn add(&mut self, node: &Node, key: Span) -> Value {
        let source = Source(self.places.len() as u32);
        self.places.push(Place { key, value: node.span });
        let value = match &node.value {
            yaml::Value::Scalar(scalar) => Value::of_scalar(scalar),
            yaml::Value::List(items) => Value::list(ListKind::Any, items.iter().map(|item| self.add(item, Span::NONE))),
            yaml::Value::Map(map) => Value::map(
                MapKind::Any,
                map.0.iter().map(|entry| (entry.key.clone(), self.add(&entry.value, entry.key_span))),
            ),
        };
        value.with_source(source)
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    pub fn user_count(&self) -> usize {
        self.user_count
    }

    pub fn user_keys(&self) -> impl Iterator<Item = Span> {
        self.places[..self.user_count].iter().map(|place| place.key).filter(|key| !key.is_none())
    }

    /// Whether the user set it. The root is nobody's.
    pub fn is_users(&self, source: Source) -> bool {
        (1..self.user_count).contains(&(source.0 as usize))
    }

    pub fn place(&self, source: Source) -> Place {
        self.places.get(source.0 as usize).copied().unwrap_or_default()
    }

    /// `key: value` if that is short, and otherwise the key.
    pub fn span(&self, value: &Value) -> Span {
        let Place { key, value: span } = self.place(value.source);
        if value.is_collection() || span.is_none() { key.or(span) } else { key.to(span) }
    }

    /// The last value on the way along `path` that the user set.
    pub fn nearest(&self, path: &[Step]) -> Option<Value> {
        path.iter().scan(self.user.clone(), |at, step| child(at, step).inspect(|next| *at = next.clone())).last()
    }
}
