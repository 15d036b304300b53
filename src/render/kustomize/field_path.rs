//! The dotted paths of replacements and vars: reads one field, or sets all that match.
//!
//! Targets are matched as in `kyaml/yaml/match.go` of kustomize 5.8.1.

use super::fields::each_child;
use super::select::Pattern;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::Files;
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::{self, Dialect, Kind, Node, Scalar, Style, Value};
use crate::render::patch::{Event, Quirk};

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

/// The field and value of `[field=value]`. The field is empty for a list of scalars.
fn condition(step: &str) -> Option<(&str, &str)> {
    step.strip_prefix('[')?.strip_suffix(']')?.split_once('=')
}

/// The text of an item that `[field=value]` compares.
fn compared_text<'a>(item: &'a Node, field: &str) -> Option<&'a str> {
    let compared = if field.is_empty() { item } else { item.get(field)? };
    Some(&compared.as_scalar()?.text)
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
pub struct Setter<'a> {
    pub files: &'a Files,
    pub value: &'a Node,
    pub options: &'a Node,
    pub path: &'a Node,
    pub hits: usize,
    pub events: &'a mut Vec<Event>,
}

impl Setter<'_> {
    fn fail<T>(&self, code: &'static str, message: String) -> Result<T, BuildError> {
        Err(BuildErrorKind::Invalid
            .at(self.path.span, format!("{}: {message}", self.path.text()))
            .key(code, &[self.path.text()]))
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

    pub fn descend(&mut self, node: &Node, steps: &[String]) -> Result<Option<Node>, BuildError> {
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
            _ => self.fail("field-path-mismatch", format!("`{step}` cannot be taken in {}", node.type_name())),
        }
    }

    fn in_list(&mut self, items: &[Node], step: &str, rest: &[String]) -> Result<Vec<Node>, BuildError> {
        let mut items = items.to_vec();
        let creates = self.options["create"].is_true();
        let hits = self.hits;
        if let Ok(index) = step.parse::<usize>() {
            if creates && index == items.len() {
                items.push(self.blank(rest));
            }
            let Some(item) = items.get(index) else {
                return self.fail("field-path-index", format!("the list has {}", wording::count(items.len(), "item")));
            };
            if let Some(new) = self.descend(item, rest)? {
                items[index] = new;
            }
            return Ok(items);
        }
        let Some((field, wanted)) = condition(step) else {
            return self.fail("field-path-condition", format!("`{step}` must have the form [field=value]"));
        };
        // The value is a regular expression that may match anywhere.
        let is_word = Pattern::is_plain(wanted) && !wanted.contains('.');
        let pattern = if is_word {
            None
        } else {
            Some(Pattern::compile(wanted, self.path).map_err(|finding| BuildErrorKind::Invalid.with(*finding))?)
        };
        // In a list of scalars the item itself is set, whatever follows in the path.
        let rest = if field.is_empty() { &[] } else { rest };
        let has_exact = items.iter().any(|item| compared_text(item, field).is_some_and(|name| name == wanted));
        for item in &mut items {
            let Some(name) = compared_text(item, field) else { continue };
            if !pattern.as_ref().map_or(name.contains(wanted), |pattern| pattern.matches(name)) {
                continue;
            }
            if name != wanted && has_exact && Pattern::is_plain(wanted) {
                let quirk = Quirk::LooseMatch { wanted: wanted.into(), matched: name.into() };
                self.events.push(Event::Quirk(quirk, self.path.span));
            }
            if let Some(new) = self.descend(item, rest)? {
                *item = new;
            }
        }
        if creates && self.hits == hits {
            let name = Node::scalar(Scalar::plain(wanted), self.path.span);
            let item = if field.is_empty() { name } else { Node::fields([(field, name)], self.path.span) };
            items.push(self.descend(&item, rest)?.unwrap_or(item));
        }
        Ok(items)
    }

    /// The path goes on inside a string that holds JSON or YAML.
    fn inside_string(&mut self, string: &Node, steps: &[String]) -> Result<Option<Node>, BuildError> {
        let parsed = yaml::parse_embedded(self.files, string);
        let Some(root) = parsed
            .documents
            .first()
            .map(|first| first.read(Dialect::Kustomize, &mut Vec::new()))
            .filter(|root| root.as_scalar().is_none())
        else {
            return Ok(None);
        };
        // No delimiter applies inside the string.
        let options = Node::fields([("create", self.options["create"].clone())], Span::NONE);
        let mut inner = Setter { options: &options, events: self.events, ..*self };
        let changed = inner.descend(&root, steps)?;
        self.hits = inner.hits;
        let Some((changed, scalar)) = changed.zip(string.as_scalar()) else { return Ok(None) };
        let is_json = scalar.text.trim_start().starts_with(['{', '[']);
        let is_indented = scalar.text.contains('\n') && scalar.text.contains("  ");
        let text = match (is_json, is_indented) {
            (true, true) => yaml::indent_json(&changed.to_go_json()),
            (true, false) => changed.to_go_json(),
            (false, _) => yaml::reprint(self.files, &root, &changed),
        };
        Ok(Some(Node::scalar(Scalar { text: text.into(), ..scalar.clone() }, string.span)))
    }

    /// A scalar takes only the value's text, and keeps its own type.
    fn set(&mut self, old: &Node) -> Result<Node, BuildError> {
        self.hits += 1;
        let delimiter = self.options["delimiter"].non_empty();
        let Some(scalar) = old.as_scalar() else {
            return if delimiter.is_some() {
                self.fail("delimiter-on-collection", "a delimiter works only on a single value".to_owned())
            } else {
                Ok(self.value.clone())
            };
        };
        let mut text = self.value.as_scalar().map(|value| value.text.to_string()).unwrap_or_default();
        let mut span = self.value.span;
        if let Some(delimiter) = delimiter {
            let mut parts: Vec<&str> = scalar.text.split(delimiter).collect();
            match usize::try_from(index(self.options)) {
                Err(_) => parts.insert(0, &text),
                Ok(index) if index >= parts.len() => parts.push(&text),
                Ok(index) => parts[index] = &text,
            }
            text = parts.join(delimiter);
            span = old.span.or(span);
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
                )
                .key("replacement-changes-type", &[self.path.text()]);
                return Err(BuildErrorKind::Invalid
                    .with(finding.label(old.span, "put a quoted placeholder here to make it a string")));
            }
        };
        Ok(Node::scalar(
            Scalar { quoting: self.value.as_scalar().map_or(new.quoting, |value| value.quoting), ..new },
            span,
        ))
    }
}

pub fn index(options: &Node) -> i64 {
    options["index"].as_scalar().and_then(Scalar::as_float).map_or(0, |index| index as i64)
}
