//! Helpers for the rules that look inside the strings of an object.

use std::ops::Range;

use crate::base::source::{Files, Quoting, Span};
use crate::base::yaml::Node;

/// The scalars at or below `root` whose text contains `part`.
pub fn strings_containing<'a>(root: &'a Node, part: &str) -> Vec<&'a Node> {
    let mut strings = Vec::new();
    root.walk(&mut |node| {
        if node.text().contains(part) {
            strings.push(node);
        }
    });
    strings
}

/// Where a range of a scalar's text is written.
pub fn span_within(files: &Files, scalar: &Node, range: Range<usize>) -> Span {
    let quoting = scalar.as_scalar().map_or(Quoting::Plain, |scalar| scalar.quoting);
    files.within(scalar.span, quoting, scalar.text(), range)
}
