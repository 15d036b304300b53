//! Writes an edited document again in the order and with the quotes and comments that it had, as
//! kustomize does when a replacement reaches into a string.

use super::{Kind, Layout, Node, Scalar, Style, Value, emit};
use crate::base::source::{Files, Span};

/// `old` is the document as it was parsed, and `new` the same after an edit.
pub fn reprint(files: &Files, old: &Node, new: &Node) -> String {
    let file = files.of(old.span);
    let mut printer = Printer { source: file.as_ref().map_or("", |file| &file.text), out: String::new(), seen: 0 };
    printer.block(old, new, 0, false);
    printer.comments_before(printer.source.len(), 0);
    printer.out.trim().to_owned()
}

struct Printer<'a> {
    source: &'a str,
    out: String,
    /// The offset up to which comments have been copied.
    seen: usize,
}

impl Printer<'_> {
    /// `is_open` if the first line has been begun by a dash.
    fn block(&mut self, old: &Node, new: &Node, indent: usize, mut is_open: bool) {
        for entry in new.entries() {
            let key_span = old.entry(&entry.key).map_or(Span::NONE, |old| old.key_span);
            self.start_member(key_span, indent, &mut is_open);
            let key = self.source.get(key_span.range()).filter(|key| !key.is_empty());
            self.out.extend([key.unwrap_or(&entry.key), ":"]);
            self.value(&old[entry.key.as_str()], &entry.value, indent, false);
        }
        for (index, item) in new.items().iter().enumerate() {
            let old = old.items().get(index).cloned().unwrap_or_default();
            self.start_member(old.span, indent, &mut is_open);
            self.out.push('-');
            self.value(&old, item, indent, true);
        }
    }

    /// Starts the line of an entry or item, after the comments above it, unless a line `is_open` for it already.
    fn start_member(&mut self, span: Span, indent: usize, is_open: &mut bool) {
        if !std::mem::take(is_open) {
            self.comments_before(if span.is_none() { 0 } else { span.start as usize }, indent);
            self.out.extend(["\n", &" ".repeat(indent)]);
        }
    }

    fn value(&mut self, old: &Node, new: &Node, indent: usize, is_item: bool) {
        let is_flow = old.as_scalar().is_none()
            && self.source.get(old.span.range()).is_some_and(|text| text.starts_with(['{', '[']));
        if let Some(Scalar { style: Style::Block | Style::Folded, text, .. }) = new.as_scalar() {
            self.out.push_str(if text.ends_with('\n') { " |" } else { " |-" });
            for line in text.lines() {
                self.out.extend(["\n", &" ".repeat(if line.is_empty() { 0 } else { indent + 2 }), line])
            }
        } else if is_flow || new.children().next().is_none() {
            self.out.push_str(format!(" {}", inline(new)).trim_end());
        } else {
            self.out.push_str(if is_item { " " } else { "" });
            return self.block(old, new, if is_item || new.as_map().is_some() { indent + 2 } else { indent }, is_item);
        }
        if !old.span.is_none() {
            self.seen = self.seen.max(old.span.end as usize);
            let rest = self.source.get(self.seen..).and_then(|rest| rest.split('\n').next()).unwrap_or("");
            if rest.trim_start().starts_with('#') && !self.source[..self.seen].ends_with('\n') {
                self.out.extend([" ", rest.trim()]);
                self.seen += rest.len();
            }
        }
    }

    fn comments_before(&mut self, offset: usize, indent: usize) {
        let lines = self.source.get(self.seen..offset).unwrap_or("").lines().map(str::trim);
        for line in lines.filter(|line| line.starts_with('#')) {
            self.out.extend(["\n", &" ".repeat(indent), line]);
        }
        self.seen = self.seen.max(offset);
    }
}

fn inline(node: &Node) -> String {
    match &node.value {
        Value::List(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Map(map) => format!(
            "{{{}}}",
            map.0.iter().map(|entry| format!("{}: {}", entry.key, inline(&entry.value))).collect::<Vec<_>>().join(", ")
        ),
        Value::Scalar(Scalar { style: Style::Single, text, .. }) => format!("'{}'", text.replace('\'', "''")),
        Value::Scalar(Scalar { style: Style::Double, text, .. }) => serde_json::Value::from(text.as_str()).to_string(),
        Value::Scalar(Scalar { kind: Kind::Str, text, .. })
            if Scalar::style_for(text) == Style::Single || Scalar::plain(text.clone()).kind != Kind::Str =>
        {
            emit(node, Layout::Pretty).trim_end().to_owned()
        }
        Value::Scalar(scalar) => scalar.text.to_string(),
    }
}
