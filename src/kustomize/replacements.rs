//! `replacements`: copies one field into others.

use super::facts::{Edit, EditKind, Outcome};
use super::fields::{Gvk, each_child};
use super::layer::Layer;
use super::resource::{Id, Resource};
use super::select::{Pattern, Selector};
use super::shape::{REPLACEMENT, Shape, Strictness};
use crate::finding::{Fault, Finding, Problem};
use crate::patch::{Event, Quirk};
use crate::source::Span;
use crate::words;
use crate::yaml::{self, Dialect, Kind, Node, Scalar, Style, Value};

impl Layer<'_, '_> {
    pub fn replacements(&mut self, entries: &Node) {
        for entry in entries.items() {
            if entry["path"].non_empty().is_none() {
                self.replacement(entry);
            } else if !entry["source"].is_null() || !entry["targets"].items().is_empty() {
                self.facts
                    .problems
                    .push(Fault::Invalid.at(entry.span, "a replacement has either a `path`, or a source and targets"));
            } else if let Some(file) = self.settings(&entry["path"], &Shape::Any, Strictness::Lenient) {
                for item in file.as_list().unwrap_or(std::slice::from_ref(&file)) {
                    let item = REPLACEMENT.read(item, "a replacement", Strictness::Lenient, &mut self.facts.problems);
                    self.replacement(&item);
                }
            }
        }
    }

    fn replacement(&mut self, entry: &Node) {
        let Some(value) = self.source(entry).map_or_else(|problem| self.note(Err(problem)), |value| value) else {
            return;
        };
        for target in entry["targets"].items() {
            let Some(selectors) = self.note(selectors(target)) else { continue };
            let (select, rejects) = (&selectors[0], selectors[1..].iter().zip(target["reject"].items()));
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
            self.each(|resource| {
                if !select.matches_some_id(resource) || !select.matches_labels(resource) {
                    return Ok(());
                }
                let (before, mut events) = (resource.node.clone(), Vec::new());
                let result = paths
                    .iter()
                    .filter(|_| !is_rejected(&Resource { node: before.clone(), ..resource.clone() }))
                    .collect::<Vec<_>>()
                    .into_iter()
                    .try_for_each(|path| {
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
                edit.outcomes.push(Outcome::new(&before, before != resource.node, events));
                result
            });
            if edit.outcomes.is_empty() {
                edit.near_misses = select.near_misses(&self.gathered.resources);
            }
            self.facts.edits.push(edit);
        }
    }

    /// The value to copy. None if it may be in a part of the build that is not available.
    fn source(&self, entry: &Node) -> Result<Option<Node>, Problem> {
        let (source, literal) = (&entry["source"], &entry["sourceValue"]);
        if source.is_null() == literal.is_null() || entry["targets"].is_null() {
            return Err(
                Fault::Invalid.at(entry.span, "a replacement needs `targets`, and either `source` or `sourceValue`")
            );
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
                let finding = Finding::error(
                    source.span_of("name"),
                    format!("the source {}/{} is not in this build", kind.kind, name.unwrap_or("*")),
                );
                return Err(
                    Fault::Invalid.with(finding.maybe_help(name.and_then(|name| words::did_you_mean(name, names))))
                );
            }
            [first, second, ..] => {
                let finding = Finding::error(source.span, "this source matches more than one object");
                return Err(
                    Fault::Invalid.with(finding.label(first.span(), "this one").label(second.span(), "and this one"))
                );
            }
        };
        let path = source["fieldPath"]
            .non_empty()
            .map_or_else(|| Node::string("metadata.name", source.span), |_| source["fieldPath"].clone());
        let value = lookup(&found.node, &steps(path.text()))
            .filter(|value| value.as_str().is_some() || value.children().next().is_some());
        let value = value.ok_or_else(|| no_field(found, &path, &Node::default()))?;
        if value.is_huge() {
            return Err(Fault::Invalid.at(path.span, "this copies more than 8 MiB, which no server would store"));
        }
        let Some(delimiter) = source["options"]["delimiter"].non_empty() else { return Ok(Some(value.clone())) };
        let part = usize::try_from(index(&source["options"]))
            .ok()
            .and_then(|index| value.as_str()?.split(delimiter).nth(index));
        let part = part.ok_or_else(|| {
            Fault::Invalid.at(source["options"].span, format!("{} has no part with this `index`", path.text()))
        })?;
        Ok(Some(Node::string(part, value.span)))
    }
}

/// The `select` of a target, followed by each `reject`.
fn selectors(target: &Node) -> Result<Vec<Selector>, Problem> {
    if target["select"].is_null() {
        return Err(Fault::Invalid.at(target.span, "a replacement's target needs a `select`"));
    }
    let all = std::iter::once(&target["select"]).chain(target["reject"].items());
    all.map(|node| Selector::read(node).map_err(|finding| Fault::Invalid.with(*finding))).collect()
}

fn index(options: &Node) -> i64 {
    options["index"].as_scalar().and_then(Scalar::as_float).map_or(0, |index| index as i64)
}

fn no_field(resource: &Resource, path: &Node, options: &Node) -> Problem {
    let steps = steps(path.text());
    let depth = (0..steps.len()).rev().find(|&depth| lookup(&resource.node, &steps[..depth]).is_some()).unwrap_or(0);
    let found = lookup(&resource.node, &steps[..depth]).unwrap_or(&resource.node);
    let near = steps.get(depth).and_then(|step| words::did_you_mean(step, found.keys()));
    let create = (path.span != options.span && !options["create"].is_true())
        .then(|| "a target can make it with `options: {create: true}`".to_owned());
    let finding = Finding::error(path.span, format!("{} has no {}", resource.id.title(), path.text()));
    let has = if found.entries().is_empty() {
        format!("this is {}", found.type_name())
    } else {
        format!("has: {}", words::list(found.keys()))
    };
    Fault::Invalid.with(finding.label(found.span, has).maybe_help(near.or(create)))
}

/// Splits at dots, except after a backslash and inside brackets. `[a.b]` is the key `a.b`.
pub fn steps(path: &str) -> Vec<String> {
    let mut steps: Vec<String> = Vec::new();
    for part in path.strip_prefix('.').unwrap_or(path).split('.') {
        match steps.last_mut() {
            Some(last) if last.ends_with('\\') => *last = format!("{}.{part}", &last[..last.len() - 1]),
            Some(last) if last.starts_with('[') && !last.ends_with(']') => {
                *last = format!("{last}.{part}");
                if last.ends_with(']') && !last.contains('=') {
                    *last = last.trim_matches(['[', ']']).to_owned();
                }
            }
            _ => steps.push(part.to_owned()),
        }
    }
    steps
}

/// The field and value of `[field=value]`. No field is for a list of scalars.
fn condition(step: &str) -> Option<(&str, &str)> {
    step.strip_prefix('[')?.strip_suffix(']')?.split_once('=')
}

/// The one node that a source's path names.
pub fn lookup<'a>(node: &'a Node, steps: &[String]) -> Option<&'a Node> {
    steps.iter().map(|step| step.trim()).filter(|step| !step.is_empty()).try_fold(node, |node, step| {
        match (step.parse::<usize>(), condition(step)) {
            (Ok(index), _) => node.items().get(index),
            (_, Some(("", value))) => node.items().iter().find(|item| item.text() == value),
            (_, Some((field, value))) => node.items().iter().find(|item| item[field].as_str() == Some(value)),
            _ if step == "-" => node.items().last(),
            _ => node.get(step),
        }
    })
}

/// Sets every node that one target path matches.
struct Setter<'a> {
    files: &'a crate::source::Files,
    value: &'a Node,
    options: &'a Node,
    path: &'a Node,
    hits: usize,
    events: &'a mut Vec<Event>,
}

impl Setter<'_> {
    fn fail<T>(&self, message: String) -> Result<T, Problem> {
        Err(Fault::Invalid.at(self.path.span, format!("{}: {message}", self.path.text())))
    }

    /// What is made where the path goes on with `rest`. A new scalar has no span, and no type yet.
    fn blank(&self, rest: &[String]) -> Node {
        match rest.first() {
            Some(next) if next.starts_with('[') || next.parse::<usize>().is_ok() => {
                Node::list(Vec::new(), self.path.span)
            }
            None if self.value.as_scalar().is_some() => Node::default(),
            _ => Node::map(Vec::new(), self.path.span),
        }
    }

    fn descend(&mut self, node: &Node, steps: &[String]) -> Result<Option<Node>, Problem> {
        let Some((step, rest)) = steps.split_first() else { return self.set(node).map(Some) };
        let creates = self.options["create"].is_true();
        let is_for_list = step == "*" || step.starts_with('[') || step.parse::<usize>().is_ok();
        match &node.value {
            // kustomize makes the field on a null, where it is then lost.
            Value::Scalar(_) if node.is_null() => {
                self.hits += usize::from(creates && !is_for_list);
                Ok(None)
            }
            Value::Scalar(_) => self.inside_string(node, steps),
            Value::Map(_) if !is_for_list => {
                let made = (creates && node.get(step).is_none()).then(|| self.blank(rest));
                let Some(old) = made.as_ref().or(node.get(step)) else { return Ok(None) };
                let Some(new) = self.descend(old, rest)?.or(made) else { return Ok(None) };
                let mut changed = node.clone();
                match changed.get_mut(step) {
                    Some(place) => *place = new,
                    None => changed.make_map(&[], node.span).set(step.as_str(), new),
                }
                Ok(Some(changed))
            }
            Value::List(_) if step == "*" => each_child(node, &mut |item| self.descend(item, rest)),
            Value::List(items) if is_for_list => {
                self.in_list(items, step, rest).map(|items| Some(Node::list(items, node.span)))
            }
            _ => self.fail(format!("`{step}` cannot be taken in {}", node.type_name())),
        }
    }

    fn in_list(&mut self, items: &[Node], step: &str, rest: &[String]) -> Result<Vec<Node>, Problem> {
        let (mut items, creates, hits) = (items.to_vec(), self.options["create"].is_true(), self.hits);
        if let Ok(index) = step.parse::<usize>() {
            items.extend((creates && index == items.len()).then(|| self.blank(rest)));
            let Some(item) = items.get(index) else {
                return self.fail(format!("the list has {}", words::count(items.len(), "item")));
            };
            self.descend(item, rest)?.into_iter().for_each(|new| items[index] = new);
            return Ok(items);
        }
        let Some((field, wanted)) = condition(step) else {
            return self.fail(format!("`{step}` must have the form [field=value]"));
        };
        // The value is a regular expression that may match anywhere.
        let is_word = Pattern::is_plain(wanted) && !wanted.contains('.');
        let pattern = if is_word {
            None
        } else {
            Some(Pattern::compile(wanted, self.path).map_err(|finding| Fault::Invalid.with(*finding))?)
        };
        let name_of = |item: &'_ Node| {
            if field.is_empty() { item.as_scalar() } else { item.get(field)?.as_scalar() }
                .map(|scalar| scalar.text.clone())
        };
        let has_exact = items.iter().any(|item| name_of(item).is_some_and(|name| name == wanted));
        for item in &mut items {
            let Some(name) = name_of(item)
                .filter(|name| pattern.as_ref().map_or(name.contains(wanted), |pattern| pattern.matches(name)))
            else {
                continue;
            };
            if name != wanted && has_exact && Pattern::is_plain(wanted) {
                self.events
                    .push(Event::Quirk(Quirk::LooseMatch { wanted: wanted.into(), matched: name }, self.path.span));
            }
            self.descend(item, if field.is_empty() { &[] } else { rest })?.into_iter().for_each(|new| *item = new);
        }
        if creates && self.hits == hits {
            let name = Node::scalar(Scalar::plain(wanted), self.path.span);
            let (item, rest) =
                if field.is_empty() { (name, &[][..]) } else { (Node::fields([(field, name)], self.path.span), rest) };
            items.push(self.descend(&item, rest)?.unwrap_or(item));
        }
        Ok(items)
    }

    /// The path goes on inside a string that holds JSON or YAML.
    fn inside_string(&mut self, string: &Node, steps: &[String]) -> Result<Option<Node>, Problem> {
        let parsed = yaml::parse_embedded(self.files, string);
        let Some(root) = parsed
            .documents
            .first()
            .map(|first| first.read(Dialect::Kustomize, &mut Vec::new()))
            .filter(|root| root.as_scalar().is_none())
        else {
            return Ok(None);
        };
        // No delimiter applies in there.
        let options = Node::fields([("create", self.options["create"].clone())], Span::NONE);
        let mut inner = Setter { options: &options, events: self.events, ..*self };
        let changed = inner.descend(&root, steps)?;
        self.hits = inner.hits;
        let Some((changed, scalar)) = changed.zip(string.as_scalar()) else { return Ok(None) };
        let text = match (
            scalar.text.trim_start().starts_with(['{', '[']),
            scalar.text.contains('\n') && scalar.text.contains("  "),
        ) {
            (true, true) => yaml::indent_json(&changed.to_go_json()),
            (true, false) => changed.to_go_json(),
            (false, _) => yaml::reprint(self.files, &root, &changed),
        };
        Ok(Some(Node::scalar(Scalar { text: text.into(), ..scalar.clone() }, string.span)))
    }

    /// A scalar takes only the value's text, and keeps its own type.
    fn set(&mut self, old: &Node) -> Result<Node, Problem> {
        self.hits += 1;
        let delimiter = self.options["delimiter"].non_empty();
        let Some(scalar) = old.as_scalar() else {
            return if delimiter.is_some() {
                self.fail("a delimiter works only on a single value".to_owned())
            } else {
                Ok(self.value.clone())
            };
        };
        let (mut text, mut span) =
            (self.value.as_scalar().map(|value| value.text.to_string()).unwrap_or_default(), self.value.span);
        if let Some(delimiter) = delimiter {
            let mut parts: Vec<&str> = scalar.text.split(delimiter).collect();
            match usize::try_from(index(self.options)) {
                Err(_) => parts.insert(0, &text),
                Ok(index) if index >= parts.len() => parts.push(&text),
                Ok(index) => parts[index] = &text,
            }
            (text, span) = (parts.join(delimiter), old.span.or(span));
        }
        let plain = Scalar::plain(text);
        let new = match (scalar.kind, plain.kind) {
            _ if old.span.is_none() || scalar.style == Style::Untyped => Scalar::untyped(plain.text),
            (Kind::Str, _) => Scalar { kind: Kind::Str, style: scalar.style, ..plain },
            (Kind::Float, Kind::Int) => plain,
            (old, new) if old == new => plain,
            _ => {
                let finding = Finding::error(
                    self.path.span,
                    format!("{} is {}, and a replacement cannot change its type", self.path.text(), old.type_name()),
                );
                return Err(
                    Fault::Invalid.with(finding.label(old.span, "put a quoted placeholder here to make it a string"))
                );
            }
        };
        Ok(Node::scalar(
            Scalar { quoting: self.value.as_scalar().map_or(new.quoting, |value| value.quoting), ..new },
            span,
        ))
    }
}
