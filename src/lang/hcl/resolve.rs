//! Works out the text of an expression as far as one module gives it.

use super::{Block, Module};
use crate::base::yaml::Node;

/// Locals can refer to one another in a circle, and each can hold the next many times.
const MAX_STEPS: usize = 200;

impl Module {
    /// The texts that `node` can have in `block`, one for each item of its `for_each`. A variable has its
    /// default, and `*` stands for what is not known.
    pub fn texts(&self, block: &Block, node: &Node) -> Vec<String> {
        let each = self.follow(&block.body["for_each"]);
        let keys = each.entries().iter().map(|entry| (entry.key.as_str(), &entry.value));
        let items: Vec<_> = each.items().iter().map(|item| (item.text(), item)).chain(keys).map(Some).collect();
        let items = if items.is_empty() { vec![None] } else { items };
        let mut texts: Vec<String> = items.into_iter().map(|item| self.fill(node.text(), item, &mut 0)).collect();
        texts.dedup();
        texts
    }

    /// What `node` refers to if it is nothing but a reference, or else itself.
    pub fn follow<'a>(&'a self, mut node: &'a Node) -> &'a Node {
        for _ in 0..MAX_STEPS {
            let reference = node.text().strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
            let Some(found) = reference.and_then(|reference| self.look_up(reference, None)) else { break };
            node = found;
        }
        node
    }

    fn fill(&self, text: &str, each: Option<(&str, &Node)>, steps: &mut usize) -> String {
        let mut filled = String::new();
        let mut rest = text;
        while let Some((before, (reference, after))) =
            rest.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        {
            *steps += 1;
            let found = match reference {
                "each.key" => each.map(|(key, _)| key),
                _ => self.look_up(reference, each.map(|(_, value)| value)).and_then(Node::as_str),
            };
            let value =
                found.filter(|_| *steps < MAX_STEPS).map_or("*".to_owned(), |text| self.fill(text, each, steps));
            filled.extend([before, &value]);
            rest = after;
        }
        filled + rest
    }

    fn look_up<'a>(&'a self, reference: &str, each: Option<&'a Node>) -> Option<&'a Node> {
        let steps: Vec<&str> = reference.split(['.', '[', ']', '"']).filter(|step| !step.is_empty()).collect();
        let (start, rest) = match steps[..] {
            ["each", "value", ref rest @ ..] => (each?, rest),
            ["var", name, ref rest @ ..] => (self.blocks("variable", &[name]).next()?.body.get("default")?, rest),
            ["local", name, ref rest @ ..] => (self.blocks("locals", &[]).find_map(|it| it.body.get(name))?, rest),
            [kind, name, ref rest @ ..] => (&self.blocks("resource", &[kind, name]).next()?.body, rest),
            _ => return None,
        };
        rest.iter().try_fold(start, |node, step| match step.parse::<usize>() {
            Ok(position) => node.items().get(position),
            Err(_) => node.get(step),
        })
    }
}
