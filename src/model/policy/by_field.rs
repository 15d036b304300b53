//! Finds the objects of a kind by the text or the labels in one of their fields, without looking at all of them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::base::memo::Memo;
use crate::base::yaml::Node;
use crate::kube::selector::Selector;
use crate::kube::{is_literal_name, is_placeholder};
use crate::model::{Index, Object};

/// What a field must hold.
pub enum Wanted<'a> {
    Text(&'a str),
    Labels(Selector),
}

/// The objects that have what is wanted.
pub struct Found<'a> {
    pub objects: Vec<&'a Object>,
    /// A placeholder, or a namespace that is not known, leaves it open whether there are more.
    pub is_open: bool,
}

/// By kind and field.
#[derive(Default)]
struct Tables(Memo<[SmolStr; 2], Arc<Table>>);

/// Holds positions in the index, by namespace.
#[derive(Default)]
struct Table {
    namespaces: FxHashMap<SmolStr, InNamespace>,
    has_unplaced: bool,
}

#[derive(Default)]
struct InNamespace {
    all: Vec<usize>,
    /// By the field's text, or by `key=value` of each label.
    by_content: FxHashMap<String, Vec<usize>>,
    with_placeholder: Vec<usize>,
}

/// `field` is a path of keys with dots between them.
pub fn find<'a>(index: &'a Index, kind: &str, namespace: &str, field: &str, wanted: &Wanted) -> Found<'a> {
    let tables = index.derived(Tables::default);
    let table = tables.0.get_or_wait(&[kind.into(), field.into()], || Arc::new(Table::of(index, kind, field)));
    let mut found = Found { objects: Vec::new(), is_open: table.has_unplaced && !namespace.is_empty() };
    for position in table.namespaces.get(namespace).map(|it| it.candidates(wanted)).unwrap_or_default() {
        let object = &index.objects()[position];
        match wanted.is_in(object.node.at_path(field)) {
            Some(true) => found.objects.push(object),
            Some(false) => {}
            None => found.is_open = true,
        }
    }
    found
}

impl Wanted<'_> {
    /// None if a placeholder leaves that open.
    fn is_in(&self, value: &Node) -> Option<bool> {
        match self {
            Wanted::Text(text) => (!is_placeholder(value.text())).then(|| value.as_str() == Some(text)),
            Wanted::Labels(selector) => selector.decide(value, |_| true),
        }
    }
}

impl Table {
    fn of(index: &Index, kind: &str, field: &str) -> Table {
        let mut table = Table::default();
        for object in index.of_any_group(kind) {
            let position = index.objects().element_offset(object);
            let value = object.node.at_path(field);
            table.has_unplaced |= !is_literal_name(&object.namespace);
            let here = table.namespaces.entry(object.namespace.clone()).or_default();
            here.all.extend(position);
            if value.children().chain([value]).any(|it| is_placeholder(it.text())) {
                here.with_placeholder.extend(position);
                continue;
            }
            let labels = value.entries().iter().map(|label| format!("{}={}", label.key, label.value.text()));
            for content in labels.chain(value.as_str().map(str::to_owned)) {
                here.by_content.entry(content).or_default().extend(position);
            }
        }
        table
    }
}

impl InNamespace {
    fn candidates(&self, wanted: &Wanted) -> Vec<usize> {
        let required: Vec<String> = match wanted {
            Wanted::Text(text) => vec![(*text).to_owned()],
            Wanted::Labels(selector) => {
                let known = selector.required_labels().filter(|(_, value)| !is_placeholder(value));
                known.map(|(key, value)| format!("{key}={value}")).collect()
            }
        };
        let lists = required.iter().map(|content| self.by_content.get(content).map_or(&[][..], Vec::as_slice));
        let Some(shortest) = lists.min_by_key(|list| list.len()) else { return self.all.clone() };
        let mut positions = [shortest, &self.with_placeholder].concat();
        positions.sort_unstable();
        positions
    }
}
