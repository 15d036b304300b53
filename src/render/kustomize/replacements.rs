//! `replacements`: copies one field into others.
//!
//! This follows `api/filters/replacement/replacement.go` of kustomize 5.8.1.

use super::builder::Builder;
use super::facts::{Edit, EditKind, Outcome};
use super::field_path::{Setter, index, lookup, steps};
use super::fields::Gvk;
use super::resource::{Id, Resource};
use super::select::Selector;
use super::shape::{REPLACEMENT, Shape, Strictness};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Subject};
use crate::base::source::{Flow, Span};
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::Node;

impl Builder<'_, '_> {
    pub fn replacements(&mut self, entries: &Node) {
        for entry in entries.items() {
            if entry["path"].non_empty().is_none() {
                self.replacement(entry);
            } else if !entry["source"].is_null() || !entry["targets"].items().is_empty() {
                let finding = Finding::error(entry.span, "a replacement has either a `path`, or a source and targets");
                self.report(BuildErrorKind::Invalid, finding.key("replacement-path-and-source", &[]));
            } else if let Some(file) = self.settings(&entry["path"], &Shape::Any, Strictness::Lenient) {
                for item in file.as_list().unwrap_or(std::slice::from_ref(&file)) {
                    let item = REPLACEMENT.read(item, "a replacement", Strictness::Lenient, &mut self.facts.problems);
                    self.replacement(&item);
                }
            }
        }
    }

    fn replacement(&mut self, entry: &Node) {
        let value = self.source_value(entry);
        let Some(value) = self.record(value).flatten() else { return };
        for target in entry["targets"].items() {
            if let Some(selection) = self.record(Selection::read(target)) {
                self.replace_in(target, &selection, &value);
            }
        }
    }

    /// Copies `value` into the fields of one of a replacement's `targets`.
    fn replace_in(&mut self, target: &Node, selection: &Selection, value: &Node) {
        let default_paths = [Node::string("metadata.name", target.span)];
        let paths = match target["fieldPaths"].items() {
            [] => &default_paths,
            paths => paths,
        };
        let options = &target["options"];
        let mut edit = Edit::new(EditKind::Replacement, target.span, &target["select"], self.is_partial());
        let files = &self.run.engine.workspace.files;
        let mut copies = Vec::new();
        let selected =
            self.names.find(&self.accumulated.resources, selection.select.exact_name(), |it| selection.selects(it));
        self.change_at(selected, |resource| {
            let before = resource.node.clone();
            let mut events = Vec::new();
            let paths = if selection.rejects(resource) { &[] } else { paths };
            let result = paths.iter().try_for_each(|path| {
                set_field(resource, Setter { files, value, options, path, hits: 0, events: &mut events })
            });
            changed_scalars(&before, &resource.node, &mut |to| copies.push(Flow { from: value.span, to }));
            edit.outcomes.push(Outcome::new(&before, before != resource.node, events));
            result
        });
        if edit.outcomes.is_empty() {
            edit.near_misses = selection.select.near_misses(&self.accumulated.resources);
        }
        self.facts.copies.extend(copies.into_iter().filter(|flow| flow.from != flow.to));
        self.facts.edits.push(edit);
    }

    /// The one object that a `source` selects. None if it may be in a part of the build that is not available.
    fn source_object(&mut self, source: &Node) -> Result<Option<&Resource>, BuildError> {
        let kind = Gvk::read(source);
        let name = source["name"].non_empty();
        let namespace = source["namespace"].non_empty();
        let resources = &self.accumulated.resources;
        let found = self.names.find(resources, name, |it| it.ids().any(|id| is_source(id, &kind, name, namespace)));
        let found: Vec<&Resource> = found.into_iter().map(|position| &resources[position]).collect();
        let finding = match found[..] {
            [found] => return Ok(Some(found)),
            [] if self.is_partial() => return Ok(None),
            [] => {
                let names =
                    resources.iter().filter(|resource| resource.id.is(&kind)).map(|resource| resource.id.name.as_str());
                let subject = Subject::new(&kind.kind, "", name.unwrap_or("*"));
                Finding::error(source.span_of("name"), format!("the source {subject} is not in this build"))
                    .about(subject)
                    .key("missing-replacement-source", &[])
                    .maybe_help(name.and_then(|name| typo::did_you_mean(name, names)))
            }
            [first, second, ..] => Finding::error(source.span, "this source matches more than one object")
                .key("ambiguous-replacement-source", &[])
                .label(first.span(), "this one")
                .label(second.span(), "and this one"),
        };
        Err(BuildErrorKind::Invalid.with(finding))
    }

    /// The value to copy. None if it may be in a part of the build that is not available.
    fn source_value(&mut self, entry: &Node) -> Result<Option<Node>, BuildError> {
        let source = &entry["source"];
        let literal = &entry["sourceValue"];
        if source.is_null() == literal.is_null() || entry["targets"].is_null() {
            let message = "a replacement needs `targets`, and either `source` or `sourceValue`";
            return Err(BuildErrorKind::Invalid.at(entry.span, message).key("incomplete-replacement", &[]));
        }
        if source.is_null() {
            return Ok(Some(literal.clone()));
        }
        let Some(found) = self.source_object(source)? else { return Ok(None) };
        let path = source["fieldPath"]
            .non_empty()
            .map_or_else(|| Node::string("metadata.name", source.span), |_| source["fieldPath"].clone());
        let value = lookup(&found.node, &steps(path.text()))
            .filter(|value| value.as_str().is_some() || value.children().next().is_some());
        if value.is_none() && found.may_have_unread(path.text()) {
            return Ok(None);
        }
        let value = value.ok_or_else(|| no_field(found, &path, &Node::default()))?;
        if value.is_huge() {
            return Err(BuildErrorKind::Invalid
                .at(path.span, "this copies more than 8 MiB, which no server would store")
                .key("copy-too-large", &[]));
        }
        let Some(delimiter) = source["options"]["delimiter"].non_empty() else { return Ok(Some(value.clone())) };
        let part = usize::try_from(index(&source["options"]))
            .ok()
            .and_then(|index| value.as_str()?.split(delimiter).nth(index));
        let part = part.ok_or_else(|| {
            BuildErrorKind::Invalid
                .at(source["options"].span, format!("{} has no part with this `index`", path.text()))
                .key("no-such-part", &[path.text()])
        })?;
        Ok(Some(Node::string(part, value.span)))
    }
}

/// Visits the span of each scalar of `new` that differs from the one in its place in `old`.
fn changed_scalars(old: &Node, new: &Node, visit: &mut impl FnMut(Span)) {
    if new.as_scalar().is_some() && old != new {
        visit(new.span);
    }
    for (old, new) in old.children().zip(new.children()) {
        changed_scalars(old, new, visit);
    }
}

fn is_source(id: &Id, kind: &Gvk, name: Option<&str>, namespace: Option<&str>) -> bool {
    let is_in_namespace = namespace
        .is_none_or(|namespace| id.namespace == namespace || (id.is_cluster_scoped() && namespace == "default"));
    id.is(kind) && name.is_none_or(|name| id.name == name) && is_in_namespace
}

fn set_field(resource: &mut Resource, mut setter: Setter) -> Result<(), BuildError> {
    let changed = setter.descend(&resource.node, &steps(setter.path.text()))?;
    if setter.hits == 0 {
        return Err(no_field(resource, setter.path, setter.options));
    }
    if let Some(changed) = changed {
        resource.node = changed;
    }
    Ok(())
}

/// The `select` and `reject` of one of a replacement's `targets`.
struct Selection {
    select: Selector,
    reject: Vec<Rejection>,
}

/// One item of `reject`. Its labels and its identity each reject an object on their own.
struct Rejection {
    selector: Selector,
    has_labels: bool,
    has_identity: bool,
}

impl Selection {
    fn read(target: &Node) -> Result<Selection, BuildError> {
        if target["select"].is_null() {
            let error = BuildErrorKind::Invalid.at(target.span, "a replacement's target needs a `select`");
            return Err(error.key("target-without-select", &[]));
        }
        let select = read_selector(&target["select"])?;
        let mut reject = Vec::new();
        for item in target["reject"].items() {
            let mut given = item.entries().iter().filter(|part| part.value.non_empty().is_some());
            reject.push(Rejection {
                selector: read_selector(item)?,
                has_labels: given.clone().any(|part| part.key.ends_with("Selector")),
                has_identity: given.any(|part| !part.key.ends_with("Selector")),
            });
        }
        Ok(Selection { select, reject })
    }

    fn selects(&self, resource: &Resource) -> bool {
        self.select.matches_some_id(resource) && self.select.matches_labels(resource)
    }

    fn rejects(&self, resource: &Resource) -> bool {
        self.reject.iter().any(|Rejection { selector, has_labels, has_identity }| {
            (*has_labels && selector.matches_labels(resource)) || (*has_identity && selector.matches_some_id(resource))
        })
    }
}

fn read_selector(node: &Node) -> Result<Selector, BuildError> {
    Selector::read(node).map_err(|finding| BuildErrorKind::Invalid.with(*finding))
}

fn no_field(resource: &Resource, path: &Node, options: &Node) -> BuildError {
    let steps = steps(path.text());
    let depth = (0..steps.len()).rev().find(|&depth| lookup(&resource.node, &steps[..depth]).is_some()).unwrap_or(0);
    let found = lookup(&resource.node, &steps[..depth]).unwrap_or(&resource.node);
    let near = steps.get(depth).and_then(|step| typo::did_you_mean(step, found.keys()));
    let create = (path.span != options.span && !options["create"].is_true())
        .then(|| "a target can make it with `options: {create: true}`".to_owned());
    let finding = Finding::error(path.span, format!("{} has no {}", resource.id.subject(), path.text()))
        .about(resource.id.subject())
        .key("no-such-field", &[path.text()]);
    let has = if found.entries().is_empty() {
        format!("this is {}", found.type_name())
    } else {
        format!("has: {}", wording::list(found.keys()))
    };
    BuildErrorKind::Invalid.with(finding.label(found.span, has).maybe_help(near.or(create)))
}
