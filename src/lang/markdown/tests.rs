//! What is read from each notation.

use proptest::prelude::*;

use super::{Page, read};
use crate::testing::workspace;

fn page(text: &str) -> Page {
    read::page(&workspace("").files.add("page.md".into(), text.into()))
}

/// Describes a diagram: its arrows, and then which shape lies in which group.
fn drawn(language: &str, body: &str) -> String {
    let describe = |text: &str| {
        let page = page(text);
        let diagram = &page.diagrams[0];
        assert_eq!(diagram.unreadable, None);
        let label = |index: usize| diagram.shapes[index].label.replace('\n', "|");
        let mut facts = Vec::new();
        for arrow in &diagram.arrows {
            let line = if arrow.is_directed { ">" } else { "~" };
            facts.push(format!("{}{line}{}", label(arrow.from), label(arrow.to)));
        }
        for (index, shape) in diagram.shapes.iter().enumerate() {
            if let Some(group) = shape.within {
                facts.push(format!("{} in {}", label(index), label(group)));
            }
        }
        facts.join(", ")
    };
    let text = format!("```{language}\n{}\n```\n", body.trim_start_matches('\n'));
    let quoted: String = text.lines().map(|line| format!("> {line}\r\n")).collect();
    assert_eq!(describe(&text), describe(&quoted), "in a quote, with CRLF");
    describe(&text)
}

#[test]
fn mermaid_shapes_links_and_subgraphs() {
    let body = r#"
---
title: Order
---
%% a comment
flowchart LR
  subgraph base [Base layer]
    cert-manager["cert-<br/>manager"]:::blue
  end
  cert-manager-->b([Bé]) & c[(c)]; b -- "depends on" --> d{{d}}
  c -.->|later| d --- e>e]
  d ~~~ f@{ shape: rect, label: "F" }
  f <==> e
  classDef blue fill:#00f"#;
    assert_eq!(
        drawn("mermaid", body),
        "cert-|manager>Bé, cert-|manager>c, Bé>d, c>d, d~e, e~F, cert-|manager in Base layer"
    );
    assert!(page("```mermaid\nsequenceDiagram\n  a->>b: hello\n```\n").diagrams.is_empty());
}

#[test]
fn dot_labels_clusters_and_directions() {
    let body = r#"
digraph order {
  rankdir=LR; node [shape=box] // a comment
  subgraph cluster_a { label="Base"; net [label="network"] }
  net -> { "my-db" cache } -> app:in
  app -> docs [dir=back]
}"#;
    assert_eq!(drawn("dot", body), "network>my-db, network>cache, my-db>app, cache>app, docs>app, network in Base");
}

#[test]
fn unicode_boxes_fan_out_wrap_and_nest() {
    let body = "
┌─ base ──────────────┐
│     ┌─────────┐     │
│     │ network │     │
│     └────┬────┘     │
└──────────┼──────────┘
           │ ready
    ┌──────┴───────┐
    ▼              ▼
┌───────┐   ┌─────────────┐       ┌──────┐
│ 数据  │   │ credential- │──uses─▶ apps │
└───────┘   │ provisioner │       └──────┘
            └─────────────┘";
    let expected = "network>数据, network>credential-|provisioner, credential-|provisioner>apps, network in base";
    assert_eq!(drawn("text", body), expected);
}

#[test]
fn ascii_boxes() {
    let body = "
+---------+     +-----+
| network |---->| dns |
+----+----+     +-----+
     |             ^
  (ready)          |
     |             |
     v             |
+---------+        |
| vault   +--------+
+---------+";
    assert_eq!(drawn("", body), "network>dns, vault>dns, network>vault");
}

#[test]
fn pages_about_the_past_are_told_by_a_directory_or_a_word_of_their_name() {
    assert!(super::is_record("docs/ADR/001.md"));
    assert!(super::is_record("v2-upgrade.md"));
    assert!(!super::is_record("upgrade-controller/README.md"));
}

proptest! {
    #[test]
    fn any_block_is_read_with_spans_inside_the_file(
        start in "(mermaid\ngraph TD|dot\ndigraph \\{|text)",
        body in "([ab é数\n\r\t\\[\\](){}<>|\"&;:@=.+v^┌┐└┘─│▼┼-]|-->|->|subgraph |end|\\+--\\+){0,80}",
    ) {
        let page = page(&format!("```{start}\n{body}\n```\n"));
        for diagram in &page.diagrams {
            let shapes = diagram.shapes.iter().map(|shape| shape.span);
            let arrows = diagram.arrows.iter().map(|arrow| arrow.span);
            for span in shapes.chain(arrows).chain([diagram.body]) {
                prop_assert!(page.file.text.get(span.range()).is_some());
            }
            for shape in 0..diagram.shapes.len() {
                prop_assert!(diagram.groups_of(shape).take(1000).count() < 1000);
            }
        }
    }
}
