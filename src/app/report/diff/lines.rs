//! A target's changes as lines. Each starts with a sign, so no text of a manifest ever starts one.

use serde_json::Value;

use super::one_line;
use crate::analysis::diff::{
    self, Change, Direction, FieldDiff, FlowChange, FlowDiff, Hazard, ObjectDiff, RightDiff, TargetDiff, Uncompared,
    UnreadValue, Upgrade,
};
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::{self, Layout, Node, Scalar};
use crate::project::TargetKind;

/// Values that together are no longer than this stand on their field's line.
const INLINE_WIDTH: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sign {
    Added,
    Removed,
    Changed,
    Unknown,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Line {
    pub sign: Sign,
    pub depth: usize,
    pub text: String,
}

/// How much of each object is shown.
#[derive(Clone, Copy)]
pub struct Detail {
    pub fields: usize,
    /// Of one side of one value.
    pub lines: usize,
    pub width: usize,
}

impl Detail {
    pub const ALL: Detail = Detail { fields: usize::MAX, lines: usize::MAX, width: usize::MAX };
}

impl Line {
    fn new(sign: Sign, depth: usize, text: &str) -> Line {
        Line { sign, depth, text: one_line(text) }
    }
}

/// "cluster, 12 -> 13 objects".
pub fn about(target: &TargetDiff) -> String {
    let kind = match target.kind {
        TargetKind::Unreached => "not deployed".to_owned(),
        kind => format!("{kind:?}").to_lowercase(),
    };
    let state = match (target.change, &target.former_name) {
        (Change::Added, _) => ", new".to_owned(),
        (Change::Removed, _) => ", removed".to_owned(),
        (_, Some(name)) => format!(", was {name}"),
        _ => String::new(),
    };
    format!("{kind}{state}, {} -> {} objects", target.before, target.after)
}

/// "at base/claim.yaml:4, in dev, prod".
pub fn whereabouts(Hazard { place, targets, .. }: &Hazard) -> String {
    let targets = if targets.is_empty() { String::new() } else { format!(", in {}", wording::list(targets)) };
    format!("at {}:{}{targets}", place.file, place.line)
}

pub fn right(right: &RightDiff) -> Line {
    Line::new(if right.change == Direction::Gained { Sign::Added } else { Sign::Removed }, 0, &right.message)
}

pub fn flow(flow: &FlowDiff) -> Line {
    Line::new(if flow.change == FlowChange::Opened { Sign::Added } else { Sign::Removed }, 0, &flow.message)
}

/// A release with its new version, and below it each value that is no longer read.
pub fn upgrade(Upgrade { what, chart, before, after, unread, targets }: &Upgrade) -> Vec<Line> {
    let title = format!("{what}: chart {chart} {before} -> {after}, in {}", wording::list(targets));
    let mut lines = vec![Line::new(Sign::Changed, 0, &title)];
    for UnreadValue { path, successor, place } in unread {
        let hint = successor.as_ref().map_or(String::new(), |successor| format!("; did you mean `{successor}`?"));
        let text = format!("no longer reads `{path}` ({}:{}){hint}", place.file, place.line);
        lines.push(Line::new(Sign::Removed, 1, &text));
    }
    lines
}

pub fn uncompared(item: &Uncompared) -> Line {
    let objects = match item.objects.len() {
        0 => String::new(),
        _ => format!("; only one side shows {}", wording::list(item.objects.iter().map(diff::Name::title))),
    };
    Line::new(Sign::Unknown, 0, &format!("not compared: {}: {}{objects}", item.what, item.reason))
}

pub fn object(object: &ObjectDiff, detail: Detail) -> Vec<Line> {
    let sign = match object.change {
        Change::Added => Sign::Added,
        Change::Removed => Sign::Removed,
        Change::Changed | Change::Unchanged => Sign::Changed,
    };
    let mut lines = vec![Line::new(sign, 0, &format!("{} ({})", object.name.title(), object.name.api_version))];
    for it in object.fields.iter().take(detail.fields) {
        field(it, detail, &mut lines);
    }
    if detail.fields > 0 && object.fields.len() > detail.fields {
        lines.push(Line::new(Sign::Changed, 1, &wording::count(object.fields.len() - detail.fields, "more field")));
    }
    for line in lines.iter_mut().filter(|line| line.text.len() > detail.width) {
        line.text = format!("{}…", &line.text[..line.text.floor_char_boundary(detail.width)]);
    }
    lines
}

/// None if the value needs lines of its own.
fn on_one_line(value: &Value) -> Option<String> {
    let text = inline(value);
    let is_one_line_of_text = value.as_str().is_some_and(|text| !text.contains('\n'));
    let is_short = text.len() <= INLINE_WIDTH && !text.contains("\\n");
    (is_one_line_of_text || is_short).then_some(text)
}

fn field(field: &FieldDiff, detail: Detail, lines: &mut Vec<Line>) {
    let path = if field.is_order { format!("{} (order)", field.path) } else { field.path.clone() };

    let (sign, short) = match (&field.before, &field.after) {
        (Some(before), Some(after)) => {
            let both = on_one_line(before).zip(on_one_line(after)).filter(|(a, b)| a.len() + b.len() <= INLINE_WIDTH);
            (Sign::Changed, both.map(|(before, after)| format!("{before} -> {after}")))
        }
        (Some(before), None) => (Sign::Removed, on_one_line(before)),
        (None, after) => (Sign::Added, after.as_ref().and_then(on_one_line)),
    };
    if let Some(short) = short {
        return lines.push(Line::new(sign, 1, &format!("{path}: {short}")));
    }
    let [before, after] = [&field.before, &field.after].map(|value| value.as_ref().map_or(String::new(), block));
    let (before, after): (Vec<&str>, Vec<&str>) = (before.lines().collect(), after.lines().collect());
    let runs = diff::differing(&before, &after);
    let same = if runs.is_empty() { " differs only in its line ends, or in a hidden value" } else { "" };
    lines.push(Line::new(sign, 1, &format!("{path}:{same}")));
    let mut budget = [detail.lines; 2];
    let mut left_out = 0;
    for (then, now) in runs {
        for (side, sign, texts) in [(0, Sign::Removed, &before[then]), (1, Sign::Added, &after[now])] {
            let shown = texts.len().min(budget[side]);
            lines.extend(texts[..shown].iter().map(|text| Line::new(sign, 2, text)));
            (budget[side], left_out) = (budget[side] - shown, left_out + texts.len() - shown);
        }
    }
    lines.extend((left_out > 0).then(|| Line::new(Sign::Changed, 2, &wording::count(left_out, "more line"))));
}

/// As flow YAML, with quotes only where they tell something.
fn inline(value: &Value) -> String {
    match value {
        Value::String(text) if text.trim() == text && !text.contains('\n') && Scalar::plain(text).is_text() => {
            text.clone()
        }
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(map) => {
            let entries: Vec<String> = map.iter().map(|(key, value)| format!("{key}: {}", inline(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        _ => value.to_string(),
    }
}

fn block(value: &Value) -> String {
    fn node(value: &Value) -> Node {
        match value {
            Value::String(text) => Node::string(text, Span::NONE),
            Value::Array(items) => Node::list(items.iter().map(node), Span::NONE),
            Value::Object(map) => Node::fields(map.iter().map(|(key, value)| (key, node(value))), Span::NONE),
            _ => Node::scalar(Scalar::plain(value.to_string()), Span::NONE),
        }
    }
    match value {
        Value::String(text) if text.contains('\n') => text.clone(),
        Value::Array(_) | Value::Object(_) => yaml::emit(&node(value), Layout::Pretty),
        _ => inline(value),
    }
}
