//! Strategic merge as kustomize does it, which is not quite as the API server does.
//!
//! See `kyaml/yaml/merge2/merge2.go` of kustomize 5.8.1.

use smol_str::SmolStr;

use super::{Event, Quirk, Replaced, Replacer, keyed};
use crate::base::yaml::{Entry, Kind, Node, Scalar, Style, Value};
use crate::kube::merge_keys::{Field, Schema};

pub(super) const DIRECTIVE: &str = "$patch";

/// Merges `patch` into `object`. False if the patch deletes it.
pub fn apply(object: &mut Node, patch: &Node, schema: &Schema, events: &mut Vec<Event>) -> bool {
    let is_release = object["kind"].text() == "HelmRelease";
    let mut merger = Merger { schema, events, is_release, in_values: false, in_fresh: false };
    match merger.merge(object, Some(patch), &Place::default()) {
        Merged::InPlace => {}
        Merged::Other(_) => merger.quirk(Quirk::IgnoredReplace, patch),
        Merged::Deleted => return false,
    }
    true
}

/// What the schema says of a field.
#[derive(Clone, Copy, Default)]
pub(super) struct Place<'a> {
    pub name: &'a str,
    pub type_name: &'a str,
    pub merge_keys: Option<&'a [SmolStr]>,
}

pub(super) enum Merged {
    /// The object's node has been changed, if at all.
    InPlace,
    /// This is to take the place of the object's node, which is as it was.
    Other(Node),
    Deleted,
}

#[derive(PartialEq, Eq)]
pub(super) enum Directive {
    Merge,
    Replace,
    Delete,
}

pub(super) struct Merger<'a> {
    schema: &'a Schema,
    pub events: &'a mut Vec<Event>,
    is_release: bool,
    /// Below a HelmRelease's `values`, where a null means something to Helm.
    in_values: bool,
    /// Inside a map that the object does not have.
    in_fresh: bool,
}

impl<'a> Merger<'a> {
    pub(super) fn quirk(&mut self, quirk: Quirk, holder: &Node) {
        self.events.push(Event::Quirk(quirk, holder.span_of(DIRECTIVE)));
    }

    /// The whole object is walked, also where the patch says nothing, and tidied on the way.
    pub(super) fn merge(&mut self, node: &mut Node, patch: Option<&Node>, place: &Place) -> Merged {
        let Some(patch) = patch else {
            return match node.value {
                Value::Scalar(_) if is_bare(node) => Merged::Deleted,
                Value::Scalar(ref scalar) if gets_quotes(scalar) => Merged::Other(Node::scalar(
                    Scalar { kind: Kind::Str, style: Style::Double, ..scalar.clone() },
                    node.span,
                )),
                _ if self.is_tidy(node, place) => Merged::InPlace,
                Value::Map(_) => self.map(node, &Node::default(), place),
                _ => keyed::merge(self, node, Some(&[]), place),
            };
        };
        match (&node.value, &patch.value) {
            _ if patch.is_null() => Merged::Deleted,
            _ if node.is_null() && (node.span.is_none() || patch.as_scalar().is_none()) => self.fresh(patch, place),
            (Value::Scalar(old), Value::Scalar(new)) => {
                if old.style.is_quoted() && !new.is_text() {
                    self.events.push(Event::Quirk(
                        Quirk::QuotesKept { text: new.text.clone(), quoted: node.span },
                        patch.span,
                    ));
                }
                let kind = if old.style.is_quoted() { Kind::Str } else { new.kind };
                let style = Some(old.style).filter(|style| style.is_quoted()).unwrap_or(if kind == Kind::Str {
                    Style::Generated
                } else {
                    Style::Plain
                });
                Merged::Other(Node::scalar(Scalar { kind, style, ..new.clone() }, patch.span))
            }
            (Value::Map(_), Value::Map(_)) => match self.directive(patch) {
                Directive::Delete => Merged::Deleted,
                Directive::Replace => self.fresh(patch, place),
                Directive::Merge => self.map(node, patch, place),
            },
            (Value::List(_), Value::List(_)) if place.merge_keys.is_none() => self.fresh(patch, place),
            (Value::List(old), Value::List(items)) => {
                if items.is_empty() && !old.is_empty() {
                    self.quirk(Quirk::EmptyList, patch);
                }
                let lone = items
                    .iter()
                    .position(|item| item.get(DIRECTIVE).is_some())
                    .filter(|&at| items[at].entries().len() == 1);
                let Some(lone) = lone else { return keyed::merge(self, node, Some(items), place) };
                let directive = self.directive(&items[lone]);
                let rest: Vec<Node> =
                    items.iter().filter(|item| item[DIRECTIVE] != items[lone][DIRECTIVE]).cloned().collect();
                match directive {
                    Directive::Delete => Merged::Deleted,
                    Directive::Replace => self.fresh(&Node::list(rest, patch.span), place),
                    Directive::Merge => keyed::merge(self, node, Some(&rest), place),
                }
            }
            _ => {
                self.events.push(Event::Mismatch {
                    field: place.name.into(),
                    patch: patch.clone(),
                    found: node.clone(),
                });
                Merged::InPlace
            }
        }
    }

    /// What the patch gives where the object has nothing: itself, without its nulls and directives.
    pub(super) fn fresh(&mut self, patch: &Node, place: &Place) -> Merged {
        let mut node = patch.clone();
        match &patch.value {
            Value::Map(_) if patch[DIRECTIVE].text() == "delete" => return Merged::Deleted,
            Value::Map(_) => {
                let known = matches!(patch[DIRECTIVE].text(), "replace" | "merge");
                node.make_map(&[], patch.span).0.retain(|entry| entry.key == DIRECTIVE && !known);
                let outside = std::mem::replace(&mut self.in_fresh, true);
                self.map(&mut node, patch, place);
                self.in_fresh = outside;
            }
            Value::List(items) if place.merge_keys.is_some() => {
                // kustomize looks for a list's directive only if the map around the list is new as well.
                let kept = items.iter().filter(|item| !self.in_fresh || !is_list_directive(item));
                node = Node::list(kept.cloned(), patch.span);
                keyed::merge(self, &mut node, None, place);
            }
            Value::List(_) => patch.walk(&mut |inner| {
                if inner.get(DIRECTIVE).is_some() {
                    self.quirk(Quirk::DirectiveAsData(DIRECTIVE.into()), inner);
                }
            }),
            Value::Scalar(_) => {}
        }
        Merged::Other(node)
    }

    fn directive(&mut self, patch: &Node) -> Directive {
        match patch.get(DIRECTIVE).map(Node::text) {
            None | Some("merge") => Directive::Merge,
            Some("replace") => Directive::Replace,
            Some("delete") => Directive::Delete,
            Some(_) => {
                self.events.push(Event::UnknownDirective(patch[DIRECTIVE].clone()));
                Directive::Merge
            }
        }
    }

    fn map(&mut self, node: &mut Node, patch: &Node, place: &Place) -> Merged {
        let type_name = self.type_of(node, patch, place);
        let span = node.span;
        let entries = &mut node.make_map(&[], span).0;
        let added =
            patch.entries().iter().filter(|new| new.key != DIRECTIVE && entries.iter().all(|old| old.key != new.key));
        let added: Vec<Entry> = added.map(|new| Entry { value: Node::default(), ..new.clone() }).collect();
        entries.extend(added);
        entries.retain(|entry| {
            let key = entry.key.clone();
            let place = self.place(&type_name, &key);
            let new = patch.entry(&key);
            let outside = self.in_values;
            self.in_values |= self.is_release && key == "values";
            self.note(entry, new, &place);
            let merged = self.merge(&mut entry.value, new.map(|new| &new.value), &place);
            self.in_values = outside;
            match merged {
                Merged::InPlace => {}
                Merged::Other(value) => {
                    *entry = Entry { key, key_span: new.map_or(entry.key_span, |new| new.key_span), value }
                }
                Merged::Deleted => return false,
            }
            true
        });
        Merged::InPlace
    }

    /// Records what is about to happen to one field. `old` has no span if the object lacks it.
    fn note(&mut self, old: &Entry, new: Option<&Entry>, place: &Place) {
        let key = old.key.clone();
        let event = match new {
            None if self.in_values && is_bare(&old.value) && key != "values" => {
                Event::Quirk(Quirk::DroppedNull(key), old.key_span)
            }
            Some(new) if self.in_values && new.value.is_null() && old.value.span.is_none() && key != "values" => {
                Event::Quirk(Quirk::NullInValues(key), new.key_span)
            }
            Some(new)
                if key == "$retainKeys"
                    || key.starts_with("$setElementOrder/")
                    || key.starts_with("$deleteFromPrimitiveList/") =>
            {
                Event::Quirk(Quirk::DirectiveAsData(key), new.key_span)
            }
            Some(new)
                if place.merge_keys.is_none() && !old.value.items().is_empty() && !new.value.items().is_empty() =>
            {
                let span = new.key_span;
                let old_span = old.key_span;
                let old = old.value.clone();
                let new = new.value.clone();
                Event::Replaced(Box::new(Replaced { by: Replacer::Merge, field: key, span, old, old_span, new }))
            }
            _ => return,
        };
        self.events.push(event);
    }

    /// A built-in object is recognised wherever it stands, even inside a custom one.
    fn type_of(&self, node: &Node, patch: &Node, place: &Place) -> SmolStr {
        if !place.type_name.is_empty() {
            return place.type_name.into();
        }
        let known = [node, patch]
            .into_iter()
            .find_map(|side| self.schema.kind(side["apiVersion"].non_empty()?, side["kind"].text()));
        known.map(|kind| kind.type_name.clone()).unwrap_or_default()
    }

    fn place<'k>(&self, type_name: &str, key: &'k str) -> Place<'k>
    where
        'a: 'k,
    {
        match self.schema.field(type_name, key) {
            Some(Field { type_name, merge_keys, .. }) => {
                Place { name: key, type_name, merge_keys: merge_keys.as_deref() }
            }
            None => Place { name: key, ..Place::default() },
        }
    }

    /// Whether walking this part of the object would leave it as it is, so that it can stay shared.
    fn is_tidy(&self, node: &Node, place: &Place) -> bool {
        match (&node.value, place.merge_keys) {
            (Value::Map(map), _) => {
                let type_name = self.type_of(node, &Node::default(), place);
                map.0.iter().all(|entry| self.is_tidy(&entry.value, &self.place(&type_name, &entry.key)))
            }
            (Value::List(items), Some(keys)) => {
                let inner = Place { merge_keys: None, ..*place };
                keyed::has_distinct_keys(items, keys) && items.iter().all(|item| self.is_tidy(item, &inner))
            }
            _ => !is_bare(node) && !node.as_scalar().is_some_and(gets_quotes),
        }
    }
}

/// Whether the item is only `$patch: replace` or `$patch: merge`, which is about its whole list.
fn is_list_directive(item: &Node) -> bool {
    item.entries().len() == 1 && matches!(item[DIRECTIVE].text(), "replace" | "merge")
}

/// A string that looks like something else is quoted on the way. So is a number that a replacement made.
fn gets_quotes(scalar: &Scalar) -> bool {
    !scalar.style.is_quoted() && (scalar.style == Style::Untyped || scalar.kind == Kind::Str) && scalar.looks_typed()
}

/// `key:` with nothing after it, as against `key: null`.
fn is_bare(node: &Node) -> bool {
    node.as_scalar().is_some_and(|scalar| scalar.kind == Kind::Null && scalar.text.is_empty())
}
