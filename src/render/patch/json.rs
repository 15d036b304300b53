//! JSON 6902, with kustomize's departures from the RFC: `replace` may add a key, negative indices
//! count from the end, and a key that is not there reads as null.
//!
//! kustomize 5.8.1 applies these patches with `gopkg.in/evanphx/json-patch.v4`, in
//! `api/filters/patchjson6902/patchjson6902.go`.

use smol_str::SmolStr;

use super::{Event, Quirk, Replaced, Replacer};
use crate::base::diagnostic::{Finding, Fix, Safety};
use crate::base::source::Span;
use crate::base::typo;
use crate::base::yaml::{Entry, Node, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Add,
    Remove,
    Replace,
    Move,
    Copy,
    Test,
}

const VERBS: [(&str, Verb); 6] = [
    ("add", Verb::Add),
    ("remove", Verb::Remove),
    ("replace", Verb::Replace),
    ("move", Verb::Move),
    ("copy", Verb::Copy),
    ("test", Verb::Test),
];

impl Verb {
    pub fn name(self) -> &'static str {
        VERBS[self as usize].0
    }
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub verb: Verb,
    pub path: Pointer,
    pub from: Option<Pointer>,
    pub value: Option<Node>,
}

#[derive(Clone, Debug)]
pub struct Pointer {
    pub text: SmolStr,
    /// The keys and indices between the slashes, unescaped.
    pub steps: Vec<SmolStr>,
    /// The whole entry, `path: …`.
    pub span: Span,
    /// The pointer alone, without its key.
    pub text_span: Span,
}

/// An operation whose path leads nowhere.
#[derive(Clone, Debug)]
pub struct Unresolvable {
    pub operation: Operation,
    /// The operation's `path` or its `from`.
    pub pointer: Pointer,
    /// How many steps could be taken.
    pub depth: usize,
    /// The last node that the path reaches.
    pub found: Node,
    /// The key that `found` stands under.
    pub found_span: Span,
    /// How many other operations the patch has.
    pub others: usize,
    /// The whole object as the operation met it.
    pub object: Node,
}

impl Operation {
    pub fn parse(item: &Node) -> Result<Operation, Box<Finding>> {
        let Some((_, verb)) = VERBS.into_iter().find(|(name, _)| item["op"].text() == *name) else {
            return Err(Box::new(unknown_operation(item)));
        };
        let from = match verb {
            Verb::Move | Verb::Copy => Some(required_pointer(item, verb, "from")?),
            _ => None,
        };
        let path = required_pointer(item, verb, "path")?;
        Ok(Operation { verb, path, from, value: item.get("value").cloned() })
    }
}

fn unknown_operation(item: &Node) -> Finding {
    let names = VERBS.map(|(name, _)| name);
    let op = &item["op"];
    let span = item.span_of("op");
    let finding = match op.as_str() {
        Some(op) => {
            Finding::error(span, format!("`{op}` is not a JSON patch operation")).key("unknown-operation", &[op])
        }
        None => Finding::error(span, "this operation has no `op`").key("no-operation", &[]),
    };
    let help = typo::did_you_mean(op.text(), names).unwrap_or_else(|| format!("`op` is one of {}", names.join(", ")));
    finding.help(help).fix(Fix::spelling(op.span, op.text(), names))
}

fn required_pointer(item: &Node, verb: Verb, field: &str) -> Result<Pointer, Box<Finding>> {
    if let Some(entry) = item.entry(field)
        && entry.value.as_scalar().is_some_and(|scalar| scalar.is_text())
    {
        return Ok(Pointer::new(entry));
    }
    let help = typo::nearest(field, item.keys()).map(|key| format!("rename `{key}` to `{field}`"));
    let misspelt = typo::only_typo(field, item.keys()).and_then(|key| item.entry(key));
    let fix = misspelt.map(|entry| Fix::rename(Safety::Safe, entry.key_span, &entry.key, field));
    let finding = Finding::error(item.span_of("op"), format!("`{}` needs a `{field}`", verb.name()))
        .key("incomplete-operation", &[verb.name(), field]);
    Err(Box::new(finding.fix(fix).maybe_help(help)))
}

impl Pointer {
    fn new(entry: &Entry) -> Pointer {
        let text = entry.value.text();
        Pointer {
            text: text.into(),
            steps: text.split('/').skip(1).map(unescape).collect(),
            span: entry.span(),
            text_span: entry.value.span,
        }
    }

    /// The first `depth` steps, as they would be written.
    pub fn prefix(&self, depth: usize) -> String {
        pointer_text(&self.steps[..depth.min(self.steps.len())])
    }
}

/// The JSON pointer that has these steps.
pub fn pointer_text(steps: &[SmolStr]) -> String {
    steps.iter().map(|step| format!("/{}", escape(step))).collect()
}

/// A key as a step of a JSON pointer.
pub fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

fn unescape(step: &str) -> SmolStr {
    if step.contains('~') { step.replace("~1", "/").replace("~0", "~").into() } else { SmolStr::new(step) }
}

/// Applies what can be applied. `failed` holds the paths that earlier operations could not make,
/// so that what fails only because of those is not reported again.
pub fn apply(object: &mut Node, operations: &[Operation], failed: &mut Vec<Vec<SmolStr>>, events: &mut Vec<Event>) {
    for operation in operations {
        for pointer in operation.from.iter().chain([&operation.path]) {
            if !pointer.text.starts_with('/') && !pointer.steps.is_empty() {
                events.push(Event::Quirk(Quirk::NoLeadingSlash(pointer.prefix(usize::MAX)), pointer.text_span));
            }
        }
        let known = events.len();
        let Err((pointer, depth)) = step(object, operation, events) else {
            // The operations after a test rely on it.
            if events[known..].iter().any(Event::is_fatal) {
                return;
            }
            continue;
        };
        if !failed.iter().any(|path| pointer.steps.len() > path.len() && pointer.steps.starts_with(path)) {
            let (found, found_span) = descend(object, &pointer.steps[..depth])
                .map_or((Node::default(), Span::NONE), |(node, span)| (node.clone(), span));
            let operation = operation.clone();
            let pointer = pointer.clone();
            let others = operations.len() - 1;
            events.push(Event::Unresolvable(Box::new(Unresolvable {
                operation,
                pointer,
                depth,
                found,
                found_span,
                others,
                object: object.clone(),
            })));
        }
        match operation.verb {
            Verb::Test => return,
            Verb::Remove => {}
            _ if operation.path.steps.is_empty() => {}
            _ => failed.push(operation.path.steps.clone()),
        }
    }
}

/// A failure names the pointer, and how many of its steps could be taken.
type Stepped<'a, T> = Result<T, (&'a Pointer, usize)>;

fn step<'a>(object: &mut Node, operation: &'a Operation, events: &mut Vec<Event>) -> Stepped<'a, ()> {
    let verb = operation.verb;
    let path = &operation.path;
    let given = operation.value.clone().unwrap_or_else(|| Node::null(path.text_span));
    let value = match (verb, &operation.from) {
        (Verb::Test, _) => {
            let found = if path.text.is_empty() { object.clone() } else { read(object, path)? };
            if found != given {
                events.push(Event::FailedTest {
                    path: Node::string(path.text.clone(), path.text_span),
                    expected: given,
                    found,
                });
            }
            return Ok(());
        }
        (Verb::Remove, _) => return remove(object, path).map(drop),
        (Verb::Replace, _) if path.text.is_empty() && given.as_map().is_some() => {
            *object = given;
            return Ok(());
        }
        (Verb::Move, Some(from)) => remove(object, from)?,
        (_, Some(from)) => read(object, from)?,
        (_, None) => given,
    };
    if verb == Verb::Copy && value.is_huge() {
        events.push(Event::TooLarge(path.text_span));
        return Ok(());
    }
    put(object, operation, value, events)
}

/// Sets or inserts `value` at the operation's path.
fn put<'a>(object: &mut Node, operation: &'a Operation, value: Node, events: &mut Vec<Event>) -> Stepped<'a, ()> {
    let path = &operation.path;
    let key = last(path)?;
    let parent = parent(object, path)?;
    if operation.value.is_none() && operation.from.is_none() {
        events.push(Event::Quirk(Quirk::NoValue, path.text_span));
    }
    let Some(length) = parent.as_list().map(<[Node]>::len) else {
        events.extend(event_of_setting(parent, key, operation, &value));
        let entry = Entry { key: key.clone(), key_span: path.text_span, value };
        parent_mut(object, path).make_map(&[], path.text_span).insert(entry);
        return Ok(());
    };
    let position = match operation.verb {
        Verb::Replace => index(key, length),
        _ if key == "-" => Some(length),
        _ => index(key, length + 1),
    };
    let position = position.ok_or((path, path.steps.len() - 1))?;
    let items = parent_mut(object, path).as_list_mut().expect("the parent was found to be a list");
    if operation.verb == Verb::Replace {
        items.make_mut()[position] = value;
    } else {
        items.insert(position, value);
    }
    Ok(())
}

/// What a person may not expect when the operation sets `key` in `map`.
fn event_of_setting(map: &Node, key: &SmolStr, operation: &Operation, value: &Node) -> Option<Event> {
    let path = &operation.path;
    match map.entry(key) {
        None if key == "-" => Some(Event::Quirk(Quirk::DashAsKey, path.text_span)),
        None if operation.verb == Verb::Replace => {
            let near = typo::nearest(key, map.keys())?;
            let is_typo = strsim::osa_distance(&near.to_lowercase(), &key.to_lowercase()) <= 2;
            is_typo.then(|| Event::Quirk(Quirk::ReplaceAdded { key: key.clone(), near: near.into() }, path.text_span))
        }
        Some(old) if old.value.children().next().is_some() && operation.from.is_none() => {
            Some(Event::Replaced(Box::new(Replaced {
                by: if operation.verb == Verb::Add { Replacer::Add } else { Replacer::Replace },
                field: path.text.clone(),
                span: path.span,
                old: old.value.clone(),
                old_span: old.key_span,
                new: value.clone(),
            })))
        }
        _ => None,
    }
}

fn last(pointer: &Pointer) -> Stepped<'_, &SmolStr> {
    pointer.steps.last().ok_or((pointer, 0))
}

/// The position in a list of this length. A negative index counts from the end.
fn index(step: &str, length: usize) -> Option<usize> {
    let index: i64 = step.parse().ok()?;
    usize::try_from(if index < 0 { index + length as i64 } else { index }).ok().filter(|index| *index < length)
}

/// The node after these steps and the span of its key, or how many steps could be taken.
fn descend<'n>(object: &'n Node, steps: &[SmolStr]) -> Result<(&'n Node, Span), usize> {
    steps.iter().enumerate().try_fold((object, object.span), |(node, _), (depth, step)| {
        let next = match &node.value {
            Value::List(items) => index(step, items.len()).map(|index| (&items[index], items[index].span)),
            _ => node.entry(step).map(|entry| (&entry.value, entry.key_span)),
        };
        next.ok_or(depth)
    })
}

/// The map or list that holds the pointer's last step.
fn parent<'a, 'n>(object: &'n Node, pointer: &'a Pointer) -> Stepped<'a, &'n Node> {
    let depth = pointer.steps.len().saturating_sub(1);
    let (found, _) = descend(object, &pointer.steps[..depth]).map_err(|depth| (pointer, depth))?;
    if found.as_scalar().is_some() { Err((pointer, depth)) } else { Ok(found) }
}

/// Like [`parent`], which must have succeeded.
fn parent_mut<'n>(object: &'n mut Node, pointer: &Pointer) -> &'n mut Node {
    pointer.steps[..pointer.steps.len() - 1].iter().fold(object, |node, step| {
        let next = match index(step, node.items().len()) {
            Some(index) => node.items_mut().get_mut(index),
            None => node.get_mut(step),
        };
        next.expect("the path was resolved before")
    })
}

fn read<'a>(object: &Node, pointer: &'a Pointer) -> Stepped<'a, Node> {
    let key = last(pointer)?;
    let parent = parent(object, pointer)?;
    match parent.as_list() {
        Some(items) => {
            index(key, items.len()).map(|index| items[index].clone()).ok_or((pointer, pointer.steps.len() - 1))
        }
        None => Ok(parent.get(key).cloned().unwrap_or_else(|| Node::null(pointer.text_span))),
    }
}

fn remove<'a>(object: &mut Node, pointer: &'a Pointer) -> Stepped<'a, Node> {
    let key = last(pointer)?;
    descend(object, &pointer.steps).map_err(|depth| (pointer, depth))?;
    let parent = parent_mut(object, pointer);
    let removed = match index(key, parent.items().len()) {
        Some(index) => parent.as_list_mut().map(|items| items.remove(index)),
        None => parent.as_map_mut().and_then(|map| map.remove(key)).map(|entry| entry.value),
    };
    removed.ok_or((pointer, 0))
}
