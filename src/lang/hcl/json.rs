//! Reads the JSON form of a Terraform file, as https://opentofu.org/docs/language/syntax/json/ describes it.

use std::sync::Arc;

use super::Block;
use super::read::SyntaxError;
use crate::base::source::File;
use crate::base::yaml::{self, Node};

/// The nested blocks that deployers read, which JSON may write as one object in place of a list.
const NESTED_BLOCKS: [&str; 4] = ["metadata", "set", "set_list", "set_sensitive"];

pub fn blocks(file: &Arc<File>) -> Result<Vec<Block>, SyntaxError> {
    let parsed = yaml::parse(file);
    if let Some(problem) = parsed.problems.first() {
        return Err(SyntaxError { span: problem.finding.span, message: problem.finding.message.clone() });
    }
    let mut blocks = Vec::new();
    for root in parsed.documents.iter().map(yaml::Document::data) {
        for entry in one_or_many(&root).iter().flat_map(Node::entries) {
            add(file, &entry.key, &mut Vec::new(), &entry.value, &mut blocks);
        }
    }
    Ok(blocks)
}

/// Each label of a block is one level of objects.
fn add(file: &Arc<File>, kind: &str, labels: &mut Vec<String>, content: &Node, blocks: &mut Vec<Block>) {
    let label_count = match kind {
        "resource" | "data" => 2,
        "variable" | "output" | "module" | "provider" => 1,
        _ => 0,
    };
    for object in one_or_many(content) {
        if labels.len() == label_count {
            let mut body = object.clone();
            let fields = &mut body.make_map(&[], object.span).0;
            fields.retain(|field| field.key != "//");
            for nested in
                fields.make_mut().iter_mut().filter(|it| kind == "resource" && NESTED_BLOCKS.contains(&it.key.as_str()))
            {
                nested.value = Node::list(one_or_many(&nested.value).to_vec(), nested.value.span);
            }
            let labels = labels.clone();
            blocks.push(Block {
                kind: kind.to_owned(),
                labels,
                body,
                syntax: None,
                file: file.clone(),
                overrides: Vec::new(),
                added_by_overrides: Vec::new(),
            });
            continue;
        }
        for entry in object.entries().iter().filter(|entry| entry.key != "//") {
            labels.push(entry.key.to_string());
            add(file, kind, labels, &entry.value, blocks);
            labels.pop();
        }
    }
}

fn one_or_many(node: &Node) -> &[Node] {
    node.as_list().unwrap_or(std::slice::from_ref(node))
}
