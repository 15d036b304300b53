//! The values that a user gives: files, and `--set` expressions.

use std::str::Chars;

use crate::base::diagnostic::{BuildError, BuildErrorKind};
use crate::base::source::{File, Span};
use crate::base::workspace::Workspace;
use crate::base::yaml::{Dialect, Entry, Node, Parsed, Scalar, Style, Tool};

/// Helm's own limits.
const MAX_INDEX: usize = 65536;
const MAX_STEPS: usize = 31;

/// As `-f base -f over`: maps are merged, and all else is replaced. A null `over` is no file at all.
pub fn merge_values(base: &Node, over: &Node) -> Node {
    if over.is_null() { base.clone() } else { merge(base, over) }
}

fn merge(base: &Node, over: &Node) -> Node {
    let (Some(_), Some(changes)) = (base.as_map(), over.as_map()) else { return over.clone() };
    let mut merged = base.clone();
    let map = merged.make_map(&[], over.span);
    for entry in &changes.0 {
        map.insert(Entry { value: merge(&base[&entry.key], &entry.value), ..entry.clone() });
    }
    merged
}

/// A map: all the documents of the file, merged.
pub fn read_values(workspace: &Workspace, file: &File) -> Result<Node, BuildError> {
    read_map(&workspace.parse_as(file, Tool::HelmValues), file)
}

/// A file about the chart, such as `Chart.yaml`. Helm reads only its first document.
pub(super) fn read_metadata(workspace: &Workspace, file: &File) -> Result<Node, BuildError> {
    read_map(&workspace.parse_as(file, Tool::Unmarshal), file)
}

fn read_map(parsed: &Parsed, file: &File) -> Result<Node, BuildError> {
    let mut problems = parsed.problems.clone();
    let mut values: Option<Node> = None;
    for document in &parsed.documents {
        let node = document.read(Dialect::Kubectl, &mut problems);
        if node.as_map().is_none() {
            problems.push(
                BuildErrorKind::Invalid
                    .at(node.span, format!("Helm needs a map in this file, not {}", node.type_name()))
                    .key("file-not-a-map", &[]),
            );
        }
        values = Some(values.map_or_else(|| node.clone(), |earlier| merge(&earlier, &node)));
    }
    problems
        .into_iter()
        .next()
        .map_or_else(|| Ok(values.unwrap_or_else(|| Node::map(Vec::new(), file.span(0..0)))), Err)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetMode {
    /// `--set`: booleans, integers and null are recognised.
    Typed,
    /// `--set-string`.
    String,
    /// `--set-literal`: one assignment, in which no character is escaped.
    Literal,
}

enum Step {
    Key(String),
    Index(usize),
}

/// Applies assignments such as `a.b[0]=x,c={1,2}`. An error never quotes a value.
pub fn set_value(values: &mut Node, expression: &str, mode: SetMode, span: Span) -> Result<(), String> {
    let mut reader = Assignments { chars: expression.chars(), mode, span };
    while !reader.chars.as_str().is_empty() {
        let steps = reader.path()?;
        let value = reader.value()?;
        if !steps.iter().any(|step| matches!(step, Step::Key(key) if key.is_empty())) {
            assign(values, &steps, value, span)?;
        }
    }
    Ok(())
}

struct Assignments<'a> {
    chars: Chars<'a>,
    mode: SetMode,
    span: Span,
}

impl Assignments<'_> {
    /// The text up to one of `stops`, and the one that ended it.
    fn until(&mut self, stops: &str) -> (String, Option<char>) {
        let mut text = String::new();
        while let Some(c) = self.chars.next() {
            match c {
                '\\' if self.mode != SetMode::Literal => text.extend(self.chars.next()),
                _ if stops.contains(c) && (c != ',' || self.mode != SetMode::Literal) => return (text, Some(c)),
                _ => text.push(c),
            }
        }
        (text, None)
    }

    fn path(&mut self) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        while steps.len() < MAX_STEPS {
            let (key, mut stop) = self.until("=[,.");
            steps.push(Step::Key(key));
            while stop == Some('[') && steps.len() < 2 * MAX_STEPS {
                let index = self.until("]").0.parse().ok().filter(|index| *index <= MAX_INDEX);
                steps.push(Step::Index(index.ok_or(format!("an index must be a number from 0 to {MAX_INDEX}"))?));
                stop = self.chars.next();
            }
            match stop {
                Some('=') => return Ok(steps),
                Some('.') => {}
                _ => return Err("a key has no `=`; write a comma that belongs to a value as `\\,`".to_owned()),
            }
        }
        Err(format!("a key has more than {MAX_STEPS} parts"))
    }

    fn value(&mut self) -> Result<Node, String> {
        if self.mode == SetMode::Literal || !self.chars.as_str().starts_with('{') {
            let (text, _) = self.until(",");
            return Ok(self.scalar(text));
        }
        self.chars.next();
        let mut items = Vec::new();
        loop {
            let (text, stop) = self.until(",}");
            items.push(self.scalar(text));
            if stop.ok_or("a list must end with `}`")? == '}' {
                let rest = self.chars.as_str();
                self.chars = rest.strip_prefix(',').unwrap_or(rest).chars();
                return Ok(Node::list(items, self.span));
            }
        }
    }

    fn scalar(&self, text: String) -> Node {
        let lower = text.to_ascii_lowercase();
        let scalar = match text.parse::<i64>() {
            _ if self.mode != SetMode::Typed => Scalar::string(text),
            _ if matches!(lower.as_str(), "true" | "false" | "null") => Scalar::plain(lower),
            // Templates see such a number as an integer, and one from a file as a float.
            Ok(int) if text == "0" || !text.starts_with('0') => {
                Scalar { style: Style::Generated, ..Scalar::plain(int.to_string()) }
            }
            _ => Scalar::string(text),
        };
        Node::scalar(scalar, self.span)
    }
}

fn assign(node: &mut Node, steps: &[Step], value: Node, span: Span) -> Result<(), String> {
    let clash =
        |node: &Node, wanted: &str| format!("the path leads through {}, where it needs {wanted}", node.type_name());
    match steps {
        [] => *node = value,
        [Step::Key(_), ..] if node.as_map().is_none() && !node.is_null() => return Err(clash(node, "a map")),
        [Step::Key(key)] => node.make_map(&[], span).set(key, value),
        [Step::Key(key), rest @ ..] => {
            let map = node.make_map(&[], span);
            let mut entry =
                map.entry(key).cloned().unwrap_or(Entry { key: key.into(), key_span: span, value: Node::default() });
            assign(&mut entry.value, rest, value, span)?;
            map.insert(entry);
        }
        [Step::Index(index), rest @ ..] => {
            if node.is_null() {
                *node = Node::list(Vec::new(), span);
            }
            let refusal = clash(node, "a list");
            let items = node.as_list_mut().ok_or(refusal)?;
            items.extend(std::iter::repeat_n(Node::null(span), (index + 1).saturating_sub(items.len())));
            let items = items.make_mut();
            if matches!(rest, [Step::Key(_), ..]) && items[*index].as_map().is_none() {
                items[*index] = Node::default();
            }
            assign(&mut items[*index], rest, value, span)?;
        }
    }
    Ok(())
}
