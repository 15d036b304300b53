//! `images`: changes the name, tag or digest of the images that match an entry.
//!
//! This follows `api/internal/image/image.go` and `api/filters/imagetag` of kustomize 5.8.1.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::builder::Builder;
use super::facts::{Edit, EditKind, NearMiss, Outcome, SelectorPart};
use super::fields::{Change, Create, FieldSpec, Gvk, each_child};
use super::resource::{Resource, with_text};
use super::select::{Pattern, SEARCHES_BEFORE_INDEXING, insert_sorted};
use super::transform::scalar;
use crate::base::diagnostic::{BuildError, BuildErrorKind};
use crate::base::source::Span;
use crate::base::yaml::{Node, Value};
use crate::render::patch::{Event, Quirk};

/// An entry that matches nothing looks at every object, for the image that was meant. Past this many, none does.
const MAX_EXPLAINED_MISSES: usize = 50;

/// The positions of a build's objects by the [`last_part`] of each image that they have had, so that each of many
/// entries need not look at all the objects. It lasts for one run of entries.
#[derive(Default)]
pub struct ImageIndex {
    positions: Option<FxHashMap<SmolStr, Vec<usize>>>,
    lookups: usize,
    misses: usize,
}

impl ImageIndex {
    /// The objects that may have an image which the entry's `name` matches. None if that may be any.
    fn find(&mut self, resources: &[Resource], name: &str, specs: &[FieldSpec]) -> Option<Vec<usize>> {
        self.lookups += 1;
        // A dot matches any character, also a slash.
        let has_fixed_end = Pattern::is_plain(name) && !name.rsplit('/').next()?.contains('.');
        if self.lookups <= SEARCHES_BEFORE_INDEXING || !has_fixed_end {
            return None;
        }
        if self.positions.is_none() {
            self.positions = Some(FxHashMap::default());
            for (position, resource) in resources.iter().enumerate() {
                self.note(position, resource, specs);
            }
        }
        let found = self.positions.as_ref()?.get(last_part(name)).cloned();
        self.misses += usize::from(found.is_none());
        found.or((self.misses > MAX_EXPLAINED_MISSES).then(Vec::new))
    }

    fn note(&mut self, position: usize, resource: &Resource, specs: &[FieldSpec]) {
        let Some(positions) = &mut self.positions else { return };
        let mut note = |image: &Node| {
            insert_sorted(positions.entry(last_part(image.text()).into()).or_default(), position);
            Ok(None)
        };
        // The first entries looked at every object, and have reported what is wrong with one.
        let _ = change_images(&mut resource.clone(), specs, Span::NONE, &mut note);
    }
}

/// What stands after the last slash, without a tag or digest.
fn last_part(image: &str) -> &str {
    image.rsplit('/').next().and_then(|part| part.split([':', '@']).next()).unwrap_or(image)
}

impl Builder<'_, '_> {
    pub fn image(&mut self, entry: &Node, specs: &[FieldSpec], index: &mut ImageIndex) {
        let name = entry["name"].text();
        let pattern = if Pattern::is_plain(name) {
            Ok(Pattern::Plain(name.into()))
        } else {
            Pattern::compile(&format!("^{name}(:[a-zA-Z0-9_.{{}}-]*)?(@sha256:[a-zA-Z0-9_.{{}}-]*)?$"), &entry["name"])
        };
        let Some(pattern) = self.record(pattern.map_err(|finding| BuildErrorKind::Invalid.with(*finding))) else {
            return;
        };
        let mut edit = Edit::new(EditKind::Image, entry.span_of("name"), entry, self.is_partial());
        let resources = &self.accumulated.resources;
        let positions = index.find(resources, name, specs).unwrap_or_else(|| (0..resources.len()).collect());
        self.change_at(positions.iter().copied(), |resource| {
            let before = resource.node.clone();
            let mut images = Vec::new();
            let mut change = |image: &Node| {
                let text = &scalar(image)?.text;
                if !is_match(&pattern, text) {
                    edit.near_misses.push(NearMiss { object: image.clone(), excluded_by: vec![SelectorPart::Name] });
                    return Ok(None);
                }
                images.push(rewrite(text, entry));
                Ok(images
                    .last()
                    .map(|new| Node { span: entry.span_of("name").to(entry.span), ..with_text(image, new) }))
            };
            change_images(resource, specs, entry.span, &mut change)?;
            if let Some(last) = images.last() {
                let doubled = entry["tagSuffix"].non_empty().filter(|suffix| last.ends_with(&suffix.repeat(2)));
                let events = doubled.map(|_| Event::Quirk(Quirk::SuffixTwice(last.into()), entry.span_of("tagSuffix")));
                edit.outcomes.push(Outcome::new(&before, before != resource.node, events.into_iter().collect()));
            }
            Ok(())
        });
        if !edit.outcomes.is_empty() {
            edit.near_misses = Vec::new();
        }
        if entry["newName"].non_empty().is_some() {
            for position in positions {
                index.note(position, &self.accumulated.resources[position], specs);
            }
        }
        self.facts.edits.push(edit);
    }
}

/// kustomize makes two passes, over every list of containers and then over the field specs, and both may hit one
/// image. See `api/internal/builtins/ImageTagTransformer.go`.
fn change_images(
    resource: &mut Resource,
    specs: &[FieldSpec],
    span: Span,
    change: &mut Change,
) -> Result<(), BuildError> {
    if resource.id.kind == "CustomResourceDefinition" {
        return Ok(());
    }
    if let Some(changed) = in_containers(&resource.node, change)? {
        resource.node = changed;
    }
    specs.iter().try_for_each(|spec| resource.edit(spec, Create::Nothing, span, change))
}

/// Changes the `image` of each item of any `containers` or `initContainers`, at any depth.
fn in_containers(node: &Node, change: &mut Change) -> Result<Option<Node>, BuildError> {
    if let Value::Scalar(_) = node.value {
        return Ok(None);
    }
    let mut changed = each_child(node, &mut |child| in_containers(child, change))?;
    for (list, path) in [("containers", "containers/image"), ("initContainers", "initContainers/image")] {
        if node[list].as_list().is_some() {
            let spec = FieldSpec::new(Gvk::default(), path, false);
            changed = spec.edit(changed.as_ref().unwrap_or(node), Create::Nothing, node.span, change)?.or(changed);
        }
    }
    Ok(changed)
}

fn is_match(pattern: &Pattern, image: &str) -> bool {
    let Pattern::Plain(name) = pattern else { return pattern.matches(image) };
    let Some((head, rest)) = image.split_at_checked(name.len()) else { return false };

    let (tag, digest) = rest.split_once("@sha256:").unwrap_or((rest, ""));
    pattern.matches(head) && is_tag(digest) && (tag.is_empty() || tag.strip_prefix(':').is_some_and(is_tag))
}

fn is_tag(text: &str) -> bool {
    text.chars().all(|character| character.is_ascii_alphanumeric() || "_.{}-".contains(character))
}

/// The name, tag and digest. A colon before the first slash is a registry's port.
pub fn split(image: &str) -> (&str, &str, &str) {
    let (rest, digest) = image.split_once('@').unwrap_or((image, ""));
    let path = rest.find('/').unwrap_or(0);
    rest[path..]
        .find(':')
        .map_or((rest, "", digest), |colon| (&rest[..path + colon], &rest[path + colon + 1..], digest))
}

fn rewrite(image: &str, entry: &Node) -> String {
    let (name, tag, digest) = split(image);
    let (tag, digest) = match ["newTag", "digest", "tagSuffix"].map(|field| entry[field].text()) {
        ["", "", ""] => (tag.to_owned(), digest),
        ["", "", suffix] => (format!("{tag}{suffix}"), ""),
        [tag, digest, _] => (tag.to_owned(), digest),
    };
    let mut image = entry["newName"].non_empty().unwrap_or(name).to_owned();
    for (separator, part) in [(':', tag.as_str()), ('@', digest)] {
        if !part.is_empty() {
            image.push(separator);
            image.push_str(part);
        }
    }
    image
}
