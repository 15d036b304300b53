//! Passes over the long functions of a long script that have no bearing on one question about it.
//!
//! Parsing and following a script takes time in proportion to its length, and one of some thousand
//! lines would otherwise take longer than the rest of a lint.

use std::ops::Range;

use super::run::Shell;
use crate::base::source::File;

const LONG_SCRIPT: usize = 32 << 10;
const LONG_FUNCTION: usize = 600;

impl Shell<'_> {
    /// From now on, a long function in `file` does nothing, unless `matters` holds for its text or
    /// for one that it calls, or it passes its arguments on.
    pub fn abridge(&mut self, file: &File, matters: fn(&str) -> bool) {
        let text = &*file.text;
        let mut rest = if text.len() < LONG_SCRIPT { Vec::new() } else { functions(text) };
        let mut kept: Vec<_> = rest.extract_if(.., |(_, body)| matters(&text[body.clone()])).collect();
        while let Some((name, _)) = kept.pop() {
            kept.extend(rest.extract_if(.., |(_, body)| text[body.clone()].contains(name)));
        }
        rest.retain(|(_, body)| body.len() >= LONG_FUNCTION && !text[body.clone()].contains("$@"));
        if rest.is_empty() {
            return;
        }
        let mut shorter = String::with_capacity(text.len());
        let mut end = 0;
        for (_, body) in rest {
            // A comment is the cheapest thing to parse, and keeps every offset.
            shorter.extend([&text[end..body.start], "#", &" ".repeat(body.len() - 1)]);
            end = body.end;
        }
        shorter.push_str(&text[end..]);
        if let Some(tree) =
            super::parse::tree_of(self.workspace, &shorter.into()).filter(|tree| !tree.root().has_error())
        {
            self.abridged.insert(file.id, tree);
        }
    }
}

/// The name and body of each function that is laid out as usual, from `name() {` to `}` at the start
/// of a line, and that has no here-document.
fn functions(text: &str) -> Vec<(&str, Range<usize>)> {
    let mut found = Vec::new();
    let mut open = None;
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        let name = line.trim_ascii_end().strip_suffix("() {").map(|name| name.trim_start_matches("function "));
        if let Some(name) = name.filter(|name| !name.is_empty() && !name.contains([' ', '\t'])) {
            open = Some((name, at + line.len()));
        } else if line.trim_ascii_end() == "}" {
            let function = open.take().map(|(name, start)| (name, start..(at - 1).max(start)));
            found.extend(function.filter(|(_, body)| !text[body.clone()].replace("<<<", "").contains("<<")));
        }
        at += line.len();
    }
    found
}
