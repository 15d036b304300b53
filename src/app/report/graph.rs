//! Dependency graphs as text, Mermaid and DOT.

use std::collections::BTreeSet;

use crate::analysis::graph::Reason;
use crate::analysis::graph::drawn::Direction;
use crate::analysis::graph::view::{Link, View};

fn caption(link: &Link) -> Option<String> {
    match link {
        Link::Declared(Reason::Parent) => Some("parent".to_owned()),
        Link::Declared(Reason::Source) => Some("source".to_owned()),
        Link::Missing(needed) => Some(format!("missing: {needed}")),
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
            }));
        }
    }
    joined(lines)
}

/// `header` is the first line, such as `flowchart TD`.
pub fn mermaid(views: &[View], header: &str, direction: Direction) -> String {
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
    let quoted =
        |text: &str| format!("\"{}\"", text.replace('"', "#quot;").replace('<', "#lt;").replace(['`', '\n'], " "));
    let mut lines = vec![header.to_owned()];
    let mut taken = BTreeSet::new();
    // Ids come from names, so that a new unit changes no other line.
    let mut id = |name: &str| {
        let mut id = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        while KEYWORDS.contains(&id.as_str()) || id.len() < 2 || !taken.insert(id.clone()) {
            id.push('_');
        }
        id
    };
    let (is_grouped, indent) = if views.len() > 1 { (true, "    ") } else { (false, "  ") };
    for view in views {
        lines.extend(is_grouped.then(|| format!("  subgraph {}[{}]", id(&view.name), quoted(&view.name))));
        let ids: Vec<String> = view.items.iter().map(|item| id(item)).collect();
        lines.extend(ids.iter().zip(&view.items).map(|(id, item)| format!("{indent}{id}[{}]", quoted(item))));
        for (&(later, earlier), link) in &view.links {
            let (from, to) = if direction == Direction::ToLater { (earlier, later) } else { (later, earlier) };
            let stroke = if matches!(link, Link::Missing(_)) { "-.->" } else { "-->" };
            let label = caption(link).map_or(String::new(), |caption| format!("|{}|", quoted(&caption)));
            lines.push(format!("{indent}{} {stroke}{label} {}", ids[from], ids[to]));
        }
        lines.extend(is_grouped.then(|| "  end".to_owned()));
    }
    joined(lines)
}

pub fn dot(views: &[View]) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let mut lines = vec!["digraph {".to_owned(), "  node [shape=box];".to_owned()];
    for (number, view) in views.iter().enumerate() {
        let id = |at: usize| quoted(&format!("{}:{}", view.name, view.items[at]));
        lines.extend([format!("  subgraph cluster_{number} {{"), format!("    label={};", quoted(&view.name))]);
        lines.extend(
            view.items.iter().enumerate().map(|(at, item)| format!("    {} [label={}];", id(at), quoted(item))),
        );
        for (&(later, earlier), link) in &view.links {
            let style = if matches!(link, Link::Missing(_)) { ", style=dashed, color=red" } else { "" };
            let attributes =
                caption(link).map_or(String::new(), |caption| format!(" [label={}{style}]", quoted(&caption)));
            lines.push(format!("    {} -> {}{attributes};", id(earlier), id(later)));
        }
        lines.push("  }".to_owned());
    }
    lines.push("}".to_owned());
    joined(lines)
}

fn joined(lines: Vec<String>) -> String {
    super::printable(&lines.into_iter().map(|line| line + "\n").collect::<String>())
}
