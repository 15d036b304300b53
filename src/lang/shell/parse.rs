//! Parses a script with tree-sitter-bash, working round what that grammar misreads.
//!
//! The grammar is shown a copy in which bytes are replaced one for one. Words are read from the original.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use tree_sitter::Parser;

use super::syntax::parts;
use super::tree::{LANGUAGE, Tree};
use crate::base::workspace::Workspace;

/// How often a script is parsed again. Mending one place can bring another to light.
const MAX_ATTEMPTS: usize = 5;

/// Several questions are put to one script, and several files call it, so each text is parsed once.
pub(super) fn tree_of(workspace: &Workspace, text: &Arc<str>) -> Option<Arc<Tree>> {
    workspace.syntax_tree(text, || parse(text))
}

fn parse(text: &str) -> Option<Tree> {
    // The grammar drops the dash of `-f - <<EOF`, and takes a carriage return for a part of a word.
    static DASH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([ \t])-([ \t\\\n]*[0-9]?[<>])").expect("the pattern is valid"));
    let text = text.replace("\\\r\n", " \\\n").replace('\r', " ");
    let mut bytes = DASH.replace_all(&text, "${1}_$2").into_owned().into_bytes();
    // The grammar loses its way in a comment that stands between backquotes, inside a command.
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" `#[^`\n]*`").expect("the pattern is valid"));
    for comment in COMMENT.find_iter(&text) {
        bytes[comment.range()].fill(b' ');
    }
    let mut parser = Parser::new();
    parser.set_language(&LANGUAGE).ok()?;
    let mut tree = Tree::of(&parser.parse(&bytes, None)?);
    for _ in 0..MAX_ATTEMPTS {
        let ends = missed_ends(&tree, &bytes);
        if ends.is_empty() {
            break;
        }
        for end in ends {
            bytes[end] = b';';
        }
        tree = Tree::of(&parser.parse(&bytes, None)?);
    }
    Some(tree)
}

/// Where a command ends with its line, although the grammar reads on. It does so after a pipeline
/// of three, if a later line has a redirection.
fn missed_ends(tree: &Tree, text: &[u8]) -> Vec<usize> {
    let mut ends = Vec::new();
    let mut pending = vec![tree.root()];
    while let Some(node) = pending.pop() {
        if matches!(node.kind(), "command" | "declaration_command" | "file_redirect") {
            for pair in parts(node).windows(2) {
                let gap = text.get(pair[0].end_byte()..pair[1].start_byte()).unwrap_or_default();
                if gap.first().is_some_and(u8::is_ascii_whitespace) && has_line_break(gap) {
                    ends.push(pair[0].end_byte());
                }
            }
        }
        pending.extend(node.children().filter(|child| child.children().next().is_some()));
    }
    ends
}

/// Whether `gap` has a newline that no backslash continues.
fn has_line_break(gap: &[u8]) -> bool {
    gap.starts_with(b"\n") || gap.windows(2).any(|pair| pair[0] != b'\\' && pair[1] == b'\n')
}
