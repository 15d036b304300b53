//! `replacements`: copies one field into others.

use super::facts::{Edit, EditKind, Outcome};
use super::field_path::{Setter, index, lookup, steps};
use super::fields::Gvk;
use super::layer::Layer;
use super::resource::{Id, Resource};
use super::select::Selector;
use super::shape::{REPLACEMENT, Shape, Strictness};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Subject};
use crate::base::source::{Flow, Span};
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::Node;

impl Layer<'_, '_> {
    pub fn replacements(&mut self, entries: &Node) {
        for entry in entries.items() {
            if entry["path"].non_empty().is_none() {
                self.replacement(entry);
            } else if !entry["source"].is_null() || !entry["targets"].items().is_empty() {
                self.facts.problems.push(
                    BuildErrorKind::Invalid
                        .at(entry.span, "a replacement has either a `path`, or a source and targets")
                        .key("replacement-path-and-source", &[]),
                );
            } else if let Some(file) = self.settings(&entry["path"], &Shape::Any, Strictness::Lenient) {
                for item in file.as_list().unwrap_or(std::slice::from_ref(&file)) {
                    let item = REPLACEMENT.read(item, "a replacement", Strictness::Lenient, &mut self.facts.problems);
                    self.replacement(&item);
                }
            }
        }
    }

    fn replacement(&mut self, entry: &Node) {
        let Some(value) = self.source(entry).unwrap_or_else(|problem| self.note(Err(problem))) else {
            return;
        };
        for target in entry["targets"].items() {
            let Some(selectors) = self.note(selectors(target)) else { continue };
            let select = &selectors[0];
            let rejects = selectors[1..].iter().zip(target["reject"].items());
            let is_rejected = |resource: &Resource| {
                let gives = |node: &Node, by_label: bool| {
                    node.entries()
                        .iter()
                        .any(|part| part.key.ends_with("Selector") == by_label && part.value.non_empty().is_some())
                };
                rejects.clone().any(|(reject, node)| {
                    (gives(node, true) && reject.matches_labels(resource))
                        || (gives(node, false) && reject.matches_some_id(resource))
                })
            };
            let default = [Node::string("metadata.name", target.span)];
            let paths = Some(target["fieldPaths"].items()).filter(|paths| !paths.is_empty()).unwrap_or(&default);
            let mut edit = Edit::new(EditKind::Replacement, target.span, &target["select"], self.is_partial());
            let files = &self.run.engine.workspace.files;
            let mut copies = Vec::new();
            self.each(|resource| {
                if !select.matches_some_id(resource) || !select.matches_labels(resource) {
                    return Ok(());
                }
                let before = resource.node.clone();
                let mut events = Vec::new();
                let paths = if is_rejected(resource) { &[] } else { paths };
                let result = paths.iter().try_for_each(|path| {
                    let mut setter = Setter {
                        files,
                        value: &value,
                        options: &target["options"],
                        path,
                        hits: 0,
                        events: &mut events,
                    };
                    let changed = setter.descend(&resource.node, &steps(path.text()))?;
                    if setter.hits == 0 {
                        return Err(no_field(resource, path, &target["options"]));
                    }
                    resource.node = changed.unwrap_or_else(|| resource.node.clone());
                    Ok(())
                });
                changed_scalars(&before, &resource.node, &mut |to| copies.push(Flow { from: value.span, to }));
                edit.outcomes.push(Outcome::new(&before, before != resource.node, events));
                result
            });
            if edit.outcomes.is_empty() {
                edit.near_misses = select.near_misses(&self.gathered.resources);
            }
            self.facts.copies.extend(copies.into_iter().filter(|flow| flow.from != flow.to));
            self.facts.edits.push(edit);
        }
    }

    /// The value to copy. None if it may be in a part of the build that is not available.
    fn source(&self, entry: &Node) -> Result<Option<Node>, BuildError> {
        let source = &entry["source"];
        let literal = &entry["sourceValue"];
        if source.is_null() == literal.is_null() || entry["targets"].is_null() {
            return Err(BuildErrorKind::Invalid
                .at(entry.span, "a replacement needs `targets`, and either `source` or `sourceValue`")
                .key("incomplete-replacement", &[]));
        }
        if source.is_null() {
            return Ok(Some(literal.clone()));
        }
        let (kind, [name, namespace]) =
            (Gvk::read(source), ["name", "namespace"].map(|field| source[field].non_empty()));
        let fits = |id: &Id| {
            id.is(&kind)
                && name.is_none_or(|name| id.name == name)
                && namespace.is_none_or(|namespace| {
                    id.namespace == namespace || (id.is_cluster_scoped() && namespace == "default")
                })
        };
        let resources = &self.gathered.resources;
        let found = match resources.iter().filter(|resource| resource.ids().any(fits)).collect::<Vec<_>>()[..] {
            [found] => found,
            [] if self.is_partial() => return Ok(None),
            [] => {
                let names =
                    resources.iter().filter(|resource| resource.id.is(&kind)).map(|resource| resource.id.name.as_str());
                let subject = Subject::new(&kind.kind, "", name.unwrap_or("*"));
                let finding =
                    Finding::error(source.span_of("name"), format!("the source {subject} is not in this build"))
                        .about(subject)
                        .key("missing-replacement-source", &[]);
                return Err(BuildErrorKind::Invalid
                    .with(finding.maybe_help(name.and_then(|name| typo::did_you_mean(name, names)))));
            }
            [first, second, ..] => {
                let finding = Finding::error(source.span, "this source matches more than one object")
                    .key("ambiguous-replacement-source", &[]);
                return Err(BuildErrorKind::Invalid
                    .with(finding.label(first.span(), "this one").label(second.span(), "and this one")));
            }
        };
        let path = source["fieldPath"]
            .non_empty()
            .map_or_else(|| Node::string("metadata.name", source.span), |_| source["fieldPath"].clone());
        let value = lookup(&found.node, &steps(path.text()))
            .filter(|value| value.as_str().is_some() || value.children().next().is_some());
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

/// The `select` of a target, followed by each `reject`.
fn selectors(target: &Node) -> Result<Vec<Selector>, BuildError> {
    if target["select"].is_null() {
        return Err(BuildErrorKind::Invalid
            .at(target.span, "a replacement's target needs a `select`")
            .key("target-without-select", &[]));
    }
    let all = std::iter::once(&target["select"]).chain(target["reject"].items());
    all.map(|node| Selector::read(node).map_err(|finding| BuildErrorKind::Invalid.with(*finding))).collect()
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
