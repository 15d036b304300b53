//! Suggests what may be typed at a place: fields, the names and keys of other objects, a chart's values, variables.
//!
//! Text that is being typed is rarely YAML. So a marker takes the place of the word at the cursor, and the text is
//! parsed with that. The project may be a little older than the text, and only lends its names and schemas.

use std::ops::Range;
use std::path::Path;

use super::cursor::{describes, is_called, objects_from, units_reading};
use super::route::{Route, Step, follow};
use super::{field, values};
use crate::analysis::Analysis;
use crate::base::source::File;
use crate::base::yaml::{self, Node};
use crate::deploy;
use crate::kube::schema::Schema;
use crate::model::{Index, Object, references};
use crate::project::{Project, Target};

const MARKER: &str = "seaworthy-cursor";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Suggestion {
    pub text: String,
    pub kind: SuggestionKind,
    /// Such as the type of a field, or the kind of an object.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SuggestionKind {
    Field,
    Value,
    /// The name or a key of another object.
    Name,
    Variable,
}

/// A document with the marker in it.
struct Draft<'a> {
    analysis: &'a Analysis<'a>,
    file: &'a Path,
    document: Node,
    route: Route,
}

/// The part of `text` that a suggestion replaces, and the suggestions, sorted.
pub fn suggestions(analysis: &Analysis, file: &Path, text: &str, offset: usize) -> (Range<usize>, Vec<Suggestion>) {
    let is_in_word = |it: char| it.is_alphanumeric() || "-_./".contains(it);
    let start = text[..offset].trim_end_matches(is_in_word).len();
    let word = start..text.len() - text[offset..].trim_start_matches(is_in_word).len();
    let mut all = match text[..start].ends_with("${") {
        true => variables(analysis.project, file),
        false => drafts(analysis, file, text, &word).flat_map(|draft| draft.suggestions()).collect(),
    };
    all.sort();
    all.dedup_by(|later, first| later.text == first.text);
    (word, all)
}

fn variables(project: &Project, file: &Path) -> Vec<Suggestion> {
    let units = units_reading(project, file);
    let substitutions = units.into_iter().filter_map(|(_, unit)| unit.substitution.as_ref());
    let names = substitutions.flat_map(|it| it.defined_names());
    names.map(|name| Suggestion::new(SuggestionKind::Variable, name, "variable")).collect()
}

/// A word that stands alone may be the start of a key or a whole value, so both are tried.
fn drafts<'a>(
    analysis: &'a Analysis,
    file: &'a Path,
    text: &'a str,
    word: &'a Range<usize>,
) -> impl Iterator<Item = Draft<'a>> {
    let has_colon = text[word.end..].trim_start_matches(['"', '\'']).starts_with(':');
    ["", ": "].into_iter().filter(move |suffix| suffix.is_empty() || !has_colon).filter_map(move |suffix| {
        let marked = File::detached(&[&text[..word.start], MARKER, suffix, &text[word.end..]].concat());
        let is_marker = |span| marked.slice(span).trim_matches(['"', '\'']) == MARKER;
        yaml::parse(&marked).documents.iter().find_map(|document| {
            let document = document.data();
            let route = Route::find(&document, &is_marker)?;
            Some(Draft { analysis, file, document, route })
        })
    })
}

impl Suggestion {
    fn new(kind: SuggestionKind, text: &str, detail: &str) -> Suggestion {
        Suggestion { text: text.to_owned(), kind, detail: detail.to_owned() }
    }
}

impl Draft<'_> {
    fn suggestions(&self) -> Vec<Suggestion> {
        let project = self.analysis.project;
        let mut all = Vec::new();
        for site in values::sites(project, self.file, &self.document, &self.route) {
            all.extend(of_chart(project, &site));
        }
        // A new object is in no target yet, and will be where the others of its file are.
        let mut places = objects_from(project, self.file);
        if places.iter().any(|(_, object)| describes(&self.document, object)) {
            places.retain(|(_, object)| describes(&self.document, object));
        }
        let mut places: Vec<(&Target, &str)> =
            places.iter().map(|(target, it)| (*target, it.namespace.as_str())).collect();
        places.sort_by_key(|(target, namespace)| (&target.name, *namespace));
        places.dedup_by_key(|(target, namespace)| (&target.name, *namespace));
        let target = places.first().map(|(target, _)| *target);
        let steps = if self.route.ends_at_key { self.route.parent() } else { &self.route.steps };
        let read = |schema: &Schema| of_schema(schema, self.route.ends_at_key);
        all.extend(field::with_schema(self.analysis, target, &self.document, steps, read).unwrap_or_default());
        if self.route.ends_at_key {
            let siblings = follow(&self.document, self.route.parent());
            all.retain(|suggestion| siblings.is_none_or(|map| map.get(&suggestion.text).is_none()));
        } else {
            for (target, namespace) in places {
                all.extend(self.names(&target.index, namespace));
            }
        }
        all
    }

    /// `namespace` is the one that the object ends up in.
    fn names(&self, index: &Index, namespace: &str) -> Vec<Suggestion> {
        let mut object = Object::new(self.document.clone(), namespace, 0);
        object.namespace = namespace.into();
        let pod = index.pod(&object);
        let mut all = Vec::new();
        for reference in references::as_written(&object, pod, &self.analysis.project.config.references) {
            let kind = reference.to.kind.as_str();
            if reference.name.value == MARKER {
                all.extend(names_of(index, kind, &reference.namespace));
            } else if reference.keys.iter().any(|key| key.value == MARKER) {
                all.extend(keys_of(index, kind, &reference.namespace, &reference.name.value));
            }
        }
        let declaration = deploy::declaration(&object).unwrap_or_default();
        for link in declaration.dependencies.iter().chain(&declaration.sources).filter(|link| link.name == MARKER) {
            let others = names_of(index, link.kind, link.namespace).into_iter();
            all.extend(others.filter(|other| link.kind != object.kind || other.text != object.name));
        }
        all
    }
}

/// Each name as it is written, since kustomize adds prefixes and hashes to a reference too.
fn names_of(index: &Index, kind: &str, namespace: &str) -> Vec<Suggestion> {
    let names = index.neighbours(kind, namespace).map(|definition| {
        let former = definition.manifest().and_then(|object| object.former_names.first());
        Suggestion::new(SuggestionKind::Name, former.map_or(definition.name(), |name| name), kind)
    });
    names.collect()
}

fn keys_of(index: &Index, kind: &str, namespace: &str, written: &str) -> Vec<Suggestion> {
    let mut manifests = index.neighbours(kind, namespace).filter_map(|definition| definition.manifest());
    let name = manifests.find(|object| is_called(object, written)).map_or(written, |object| &object.name);
    let Some(keys) = index.present_keys(kind, namespace, name) else { return Vec::new() };
    keys.names().into_iter().map(|key| Suggestion::new(SuggestionKind::Name, key, &keys.maker)).collect()
}

fn of_schema(schema: &Schema, wants_keys: bool) -> Vec<Suggestion> {
    if !wants_keys {
        return field::choices(schema)
            .iter()
            .map(|choice| Suggestion::new(SuggestionKind::Value, choice, "value"))
            .collect();
    }
    let fields = schema.fields.iter();
    fields.map(|it| Suggestion::new(SuggestionKind::Field, &it.name, &field::type_of(it.schema.get()))).collect()
}

fn of_chart(project: &Project, site: &values::ValueSite) -> Vec<Suggestion> {
    let route = &site.route;
    let steps = if route.ends_at_key { route.parent() } else { &route.steps };
    if route.steps.is_empty() {
        return Vec::new();
    }
    let schema = values::schema(project, &site.chart);
    let schema = schema.as_ref().and_then(|schema| field::below(schema, steps));
    let mut all = schema.map(|schema| of_schema(schema, route.ends_at_key)).unwrap_or_default();
    // Any item of a default list shows the keys of every item.
    let first_items = steps.iter().map(|step| match step {
        Step::Item { .. } => Step::Item { index: 0, name: None },
        Step::Key(_) => step.clone(),
    });
    let defaults = site.chart.declared_values();
    let holder = follow(&defaults, &first_items.collect::<Vec<_>>()).filter(|_| route.ends_at_key);
    for entry in holder.map_or(&[][..], Node::entries) {
        all.push(Suggestion::new(
            SuggestionKind::Field,
            &entry.key,
            &format!("a value of the chart {}", site.chart.name),
        ));
    }
    all
}
