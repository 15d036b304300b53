//! Works out the text of an expression, as far as one module's variables and locals determine it.

use super::{Block, Module};
use crate::base::yaml::Node;

/// How many references are resolved for one value. Locals can refer to one another in a cycle, and
/// each can repeat the next many times.
const MAX_REFERENCES: usize = 200;

/// Stands for a part of a text that is not known.
const WILDCARD: &str = "*";

/// The values of `each.key` and `each.value` in one instance of a block with `for_each`.
#[derive(Clone, Copy)]
struct Each<'a> {
    key: &'a str,
    value: &'a Node,
}

impl Module {
    /// The texts that `node` can have in `block`, one for each item of the block's `for_each`.
    /// A variable has its default value, and `*` stands for what is not known.
    pub fn texts(&self, block: &Block, node: &Node) -> Vec<String> {
        let for_each = self.follow(&block.body["for_each"]);
        let of_set = for_each.items().iter().map(|item| Each { key: item.text(), value: item });
        let of_map = for_each.entries().iter().map(|entry| Each { key: &entry.key, value: &entry.value });
        let instances = of_set.chain(of_map);
        let mut texts: Vec<String> = instances.map(|each| self.interpolate(node.text(), Some(each), &mut 0)).collect();
        if texts.is_empty() {
            texts.push(self.interpolate(node.text(), None, &mut 0));
        }
        texts.dedup();
        texts
    }

    /// The value that `node` refers to if it is nothing but a reference, or else `node` itself.
    pub fn follow<'a>(&'a self, mut node: &'a Node) -> &'a Node {
        for _ in 0..MAX_REFERENCES {
            let reference = node.text().strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
            let Some(value) = reference.and_then(|reference| self.look_up(reference, None)) else { break };
            node = value;
        }
        node
    }

    /// Replaces each `${…}` in `text`. `resolved` counts the references that have been replaced.
    fn interpolate(&self, text: &str, each: Option<Each>, resolved: &mut usize) -> String {
        let mut result = String::new();
        let mut rest = text;
        while let Some((before, opened)) = rest.split_once("${")
            && let Some((reference, after)) = opened.split_once('}')
        {
            *resolved += 1;
            let value = match reference {
                "each.key" => each.map(|each| each.key),
                _ => self.look_up(reference, each).and_then(Node::as_str),
            };
            result.push_str(before);
            match value {
                Some(value) if *resolved < MAX_REFERENCES => result.push_str(&self.interpolate(value, each, resolved)),
                _ => result.push_str(WILDCARD),
            }
            rest = after;
        }
        result + rest
    }

    /// The value of a reference such as `var.apps["web"].name`.
    fn look_up<'a>(&'a self, reference: &str, each: Option<Each<'a>>) -> Option<&'a Node> {
        let steps: Vec<&str> = reference.split(['.', '[', ']', '"']).filter(|step| !step.is_empty()).collect();
        let [root, name, ref path @ ..] = steps[..] else { return None };
        let start = match root {
            "each" if name == "value" => each?.value,
            "var" => self.blocks("variable", &[name]).next()?.body.get("default")?,
            "local" => self.blocks("locals", &[]).find_map(|block| block.body.get(name))?,
            resource_type => &self.blocks("resource", &[resource_type, name]).next()?.body,
        };
        path.iter().try_fold(start, |node, step| match step.parse::<usize>() {
            Ok(index) => node.items().get(index),
            Err(_) => node.get(step),
        })
    }
}
