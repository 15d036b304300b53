//! Dependency graphs and flows as text, Mermaid and DOT.

use std::collections::BTreeSet;

use crate::analysis::docs::Direction;
use crate::analysis::graph::{Link, Reason, View};

fn caption(link: &Link) -> Option<String> {
    match link {
        Link::Declared(Reason::Parent) => Some("parent".to_owned()),
        Link::Declared(Reason::Source) => Some("source".to_owned()),
        Link::Missing(needed) => Some(format!("missing: {needed}")),
        Link::Flow(ports, _) => Some(ports.join(", ")),
        Link::Declared(_) | Link::Drawn => None,
    }
}

pub fn text(views: &[View]) -> String {
    let mut lines = Vec::new();
    for view in views {
        lines.push(view.name.clone());
        for (at, item) in view.items.iter().enumerate() {
            lines.push(format!("  {item}"));
            lines.extend(view.links.range((at, 0)..(at + 1, 0)).map(|(&(_, to), link)| match link {
                Link::Declared(reason) => format!("    {} {}", reason.verb(), view.items[to]),
                Link::Missing(needed) => format!("    MISSING: {}, for {needed}", view.items[to]),
                Link::Drawn => format!("    comes after {}", view.items[to]),
                Link::Flow(ports, _) => format!("    is called by {} on {}", view.items[to], ports.join(", ")),
            }));
        }
    }
    joined(lines)
}

/// `header` is the first line, such as `flowchart TD`.
pub fn mermaid(views: &[View], header: &str, direction: Direction) -> String {
    let mut lines = vec![header.to_owned()];
    let mut taken = BTreeSet::new();
    let is_grouped = views.len() > 1;
    let indent = if is_grouped { "    " } else { "  " };
    for view in views {
        if is_grouped {
            lines.push(format!("  subgraph {}[{}]", mermaid_id(&view.name, &mut taken), mermaid_string(&view.name)));
        }
        taken.extend(view.shapes.values().map(|(id, _)| id.clone()));
        let mut ids = Vec::new();
        for (position, item) in view.items.iter().enumerate() {
            let (id, label) =
                view.shapes.get(&position).cloned().unwrap_or_else(|| (mermaid_id(item, &mut taken), item.clone()));
            lines.push(format!("{indent}{id}[{}]", mermaid_string(&label)));
            ids.push(id);
        }
        for (&(later, earlier), link) in &view.links {
            let (from, to) = if direction == Direction::ToLater { (earlier, later) } else { (later, earlier) };
            let stroke = if link.is_broken() { "-.->" } else { "-->" };
            let caption = view.captions.get(&(later, earlier)).cloned().or_else(|| caption(link));
            let label = caption.map_or(String::new(), |caption| format!("|{}|", mermaid_string(&caption)));
            lines.push(format!("{indent}{} {stroke}{label} {}", ids[from], ids[to]));
        }
        if is_grouped {
            lines.push("  end".to_owned());
        }
    }
    joined(lines)
}

/// An id that is not yet `taken`. It comes from the name, so that a new unit changes no other line.
fn mermaid_id(name: &str, taken: &mut BTreeSet<String>) -> String {
    const KEYWORDS: [&str; 12] = [
        "call",
        "class",
        "classDef",
        "click",
        "default",
        "direction",
        "end",
        "flowchart",
        "graph",
        "href",
        "style",
        "subgraph",
    ];
    let mut id = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    while KEYWORDS.contains(&id.as_str()) || id.len() < 2 || !taken.insert(id.clone()) {
        id.push('_');
    }
    id
}

fn mermaid_string(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "#quot;").replace('<', "#lt;").replace('`', " ").replace('\n', "<br/>"))
}

pub fn dot(views: &[View]) -> String {
    let mut lines = vec!["digraph {".to_owned(), "  node [shape=box];".to_owned()];
    for (number, view) in views.iter().enumerate() {
        lines.push(format!("  subgraph cluster_{number} {{"));
        lines.push(format!("    label={};", dot_string(&view.name)));
        let ids: Vec<String> = view.items.iter().map(|item| dot_string(&format!("{}:{item}", view.name))).collect();
        for (id, item) in ids.iter().zip(&view.items) {
            lines.push(format!("    {id} [label={}];", dot_string(item)));
        }
        for (&(later, earlier), link) in &view.links {
            let style = if link.is_broken() { ", style=dashed, color=red" } else { "" };
            let attributes =
                caption(link).map_or(String::new(), |caption| format!(" [label={}{style}]", dot_string(&caption)));
            lines.push(format!("    {} -> {}{attributes};", ids[earlier], ids[later]));
        }
        lines.push("  }".to_owned());
    }
    lines.push("}".to_owned());
    joined(lines)
}

fn dot_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn joined(lines: Vec<String>) -> String {
    super::printable(&lines.into_iter().map(|line| line + "\n").collect::<String>())
}
