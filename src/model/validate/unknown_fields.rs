//! Fields that the schema does not have, and what they were meant to be.

use super::error::{FieldHint, UnknownField};
use super::types::admits;
use super::validator::{Frame, Step, Validator, join_path};
use super::{SchemaError, is_unknown};
use crate::base::diagnostic::Severity;
use crate::base::source::Span;
use crate::base::typo;
use crate::base::yaml::{Entry, Node};
use crate::kube::schema::{Schema, built_in};

/// How far the right place of a misplaced field is looked for, down and up from where it stands.
const MAX_LEVELS: usize = 3;
const MAX_MAPS_PER_LEVEL: usize = 2000;

/// A map in which a misplaced field would be valid.
struct RightPlace {
    /// How many frames of the stack lead towards the map.
    depth: usize,
    /// The fields that lead from the last of those frames to the map.
    below: Vec<String>,
}

/// A map that the schema has below some frame. Its node is null if the object lacks it.
struct NestedMap<'a> {
    path: Vec<String>,
    node: &'a Node,
    schema: &'a Schema,
}

impl<'a> Validator<'a> {
    pub(super) fn report_unknown_field(&mut self, entry: &'a Entry) {
        let is_patch_directive = entry.key.starts_with('$') && self.input.is_fragment;
        if is_patch_directive {
            return;
        }
        self.report_even_in_status(|validator| {
            let hint = validator.hint_for(entry);
            let is_unexplained = matches!(hint, FieldHint::LabelKey { .. } | FieldHint::Unrelated { .. });
            let error = SchemaError::UnknownField(UnknownField { name: entry.key.clone(), hint });
            let mut violation = validator.violation_at(entry.key_span, error);
            if is_unexplained && validator.input.is_cluster_newer {
                violation.limit_severity(Severity::Warning);
            }
            violation
        });
    }

    fn hint_for(&mut self, entry: &'a Entry) -> FieldHint {
        let Frame { node, schema, .. } = self.current();
        let key = entry.key.as_str();
        if let Some(field) = built_in::field(schema.name, key) {
            let (first, last) = field.lifetime().into_inner();
            return FieldHint::InOtherVersions { first, last };
        }
        let known = field_names(schema);
        let typos: Vec<&str> = known.iter().copied().filter(|name| is_typo(key, name)).collect();
        let nearest_typo = typo::nearest(key, typos.iter().copied());
        let right_place = self.find_right_place(entry);
        let meant = match right_place {
            Some(_) => nearest_typo.filter(|name| differs_only_in_style(key, name)),
            None => nearest_typo.or_else(|| typo::nearest(key, known.iter().copied())),
        };
        if let Some(meant) = meant {
            self.intended_paths.push(join_path(&self.current_path(), meant));
            let value_fits = schema.child(meant).is_none_or(|child| could_fit(&entry.value, child));
            let is_certain = typos == [meant] && value_fits && node.get(meant).is_none() && !entry.key_span.is_none();
            return FieldHint::Typo { meant: meant.to_owned(), is_certain };
        }
        if let Some(right_place) = right_place {
            return self.misplaced(key, &right_place);
        }
        let schema_span = first_key(&schema.written);
        if key.contains('/') && schema.field("labels").is_some() {
            return FieldHint::LabelKey { schema: schema_span };
        }
        FieldHint::Unrelated { known_fields: known.into_iter().map(str::to_owned).collect(), schema: schema_span }
    }

    fn misplaced(&mut self, key: &str, place: &RightPlace) -> FieldHint {
        let mut path = self.path(place.depth);
        for field in &place.below {
            path = join_path(&path, field);
        }
        self.intended_paths.push(join_path(&path, key));
        let sibling = match self.stack.get(place.depth).map(|frame| frame.step) {
            Some(Step::Key(entry)) if place.below.is_empty() => Some((entry.key.clone(), entry.key_span)),
            _ => None,
        };
        FieldHint::Misplaced { path, sibling }
    }

    /// Looks in the maps above the entry, then in those below it, then beside those above it.
    fn find_right_place(&self, entry: &Entry) -> Option<RightPlace> {
        let depths_above = (1..self.stack.len()).rev();
        for depth in depths_above.clone() {
            let Frame { node, schema, .. } = self.stack[depth - 1];
            if has_room_for(node, schema, entry) {
                return Some(RightPlace { depth, below: Vec::new() });
            }
        }
        self.search_below(entry, self.stack.len(), MAX_LEVELS)
            .or_else(|| depths_above.take(MAX_LEVELS).find_map(|depth| self.search_below(entry, depth, 1)))
    }

    /// Searches breadth first, from the last of `depth` frames.
    fn search_below(&self, entry: &Entry, depth: usize, levels: usize) -> Option<RightPlace> {
        let Frame { node, schema, .. } = self.stack[depth - 1];
        let mut level = vec![NestedMap { path: Vec::new(), node, schema }];
        for _ in 0..levels {
            level = level.iter().flat_map(|map| self.maps_in(map)).take(MAX_MAPS_PER_LEVEL).collect();
            // A map that the object has already is the likelier place.
            level.sort_by_key(|map| map.node.is_null());
            if let Some(map) = level.iter().find(|map| has_room_for(map.node, map.schema, entry)) {
                return Some(RightPlace { depth, below: map.path.clone() });
            }
            // Deep down, a common field such as `name` is always to be found somewhere.
            level.retain(|map| !map.node.is_null() || matches!(map.path[0].as_str(), "spec" | "template"));
        }
        None
    }

    /// The fields of `parent` that are maps, and the last item of each list of maps in it.
    fn maps_in(&self, parent: &NestedMap<'a>) -> Vec<NestedMap<'a>> {
        let metadata = parent.schema.is_resource.then_some(("metadata", self.input.metadata));
        let fields = parent.schema.fields.iter().map(|field| (field.name.as_str(), field.schema.get()));
        let mut maps = Vec::new();
        for (name, field_schema) in metadata.into_iter().chain(fields) {
            let schema = field_schema.item().unwrap_or(field_schema);
            if name == "status" || schema.fields.is_empty() {
                continue;
            }
            let value: &'a Node = &parent.node[name];
            let mut path = parent.path.clone();
            if field_schema.item().is_none() {
                path.push(name.to_owned());
                maps.push(NestedMap { path, node: value, schema });
            } else if let Some(last) = value.items().last() {
                path.push(format!("{name}[]"));
                maps.push(NestedMap { path, node: last, schema });
            }
        }
        maps
    }
}

/// The fields that the schema lists, and those that every object has.
fn field_names(schema: &Schema) -> Vec<&str> {
    let implied = ["apiVersion", "kind", "metadata"].into_iter();
    let unlisted = implied.filter(|name| schema.is_resource && schema.field(name).is_none());
    schema.field_names().chain(unlisted).collect()
}

/// Whether the map's schema takes the entry, and the map does not have that field yet.
fn has_room_for(map: &Node, schema: &Schema, entry: &Entry) -> bool {
    schema.field(&entry.key).is_some_and(|field| could_fit(&entry.value, field.schema.get()))
        && map.get(&entry.key).is_none()
}

/// One line that stands for a written schema.
fn first_key(schema: &Node) -> Span {
    schema.entry("properties").or(schema.entries().first()).map_or(schema.span, |entry| entry.key_span)
}

fn could_fit(node: &Node, schema: &Schema) -> bool {
    node.is_null() || admits(schema, node) || is_unknown(node)
}

/// Whether `written` is `name` in another case or style, such as `image_pull_policy`.
fn differs_only_in_style(written: &str, name: &str) -> bool {
    written.replace(['_', '-'], "").eq_ignore_ascii_case(name)
}

pub(super) fn is_typo(written: &str, name: &str) -> bool {
    let allowed_edits = match name.len() {
        0..4 => 0,
        4..10 => 1,
        _ => 2,
    };
    differs_only_in_style(written, name)
        || (written.len().abs_diff(name.len()) <= 2
            && strsim::osa_distance(&written.to_lowercase(), &name.to_lowercase()) <= allowed_edits)
}
