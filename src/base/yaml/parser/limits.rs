//! Bounds the depth and the memory of one file's trees.

use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::yaml::error::{Damage, ParseError, ParseResult};

/// Real manifests nest about 40 deep.
const MAX_DEPTH: usize = 500;
/// How many bytes aliases may add to one file, counting [`NODE_BYTES`] for each node.
const MAX_ALIAS_BYTES: usize = 64 << 20;
/// The API server stores no object of more than 1.5 MiB, and these bound the memory of a tree.
pub const MAX_SCALAR_BYTES: usize = 16 << 20;
pub const MAX_DOCUMENT_NODES: usize = 2_000_000;
const MAX_FILE_NODES: usize = 8_000_000;
const NODE_BYTES: usize = 32;

/// What an alias of a node adds.
#[derive(Clone, Copy)]
pub struct Size {
    bytes: usize,
    height: usize,
}

/// The counts as they stood before a node.
#[derive(Clone, Copy)]
pub struct Outside {
    bytes: usize,
    deepest: usize,
}

#[derive(Default)]
pub struct Budget {
    /// The size of what was built so far, with aliases expanded.
    bytes: usize,
    alias_bytes: usize,
    /// The greatest depth inside the node that is being read.
    deepest: usize,
    file_nodes: usize,
    document_nodes: usize,
}

impl Budget {
    pub fn start_document(&mut self) {
        self.document_nodes = 0;
    }

    pub fn is_spent(&self) -> bool {
        self.file_nodes > MAX_FILE_NODES
    }

    pub fn enter_node(&mut self, depth: usize, span: Span) -> ParseResult<Outside> {
        let outside = Outside { bytes: self.bytes, deepest: self.deepest };
        self.bytes += NODE_BYTES;
        self.file_nodes += 1;
        self.document_nodes += 1;
        self.reach_depth(depth, span)?;
        if self.is_spent() {
            return Err(too_many_nodes(span, "file", MAX_FILE_NODES));
        }
        if self.document_nodes > MAX_DOCUMENT_NODES {
            return Err(too_many_nodes(span, "document", MAX_DOCUMENT_NODES));
        }
        Ok(outside)
    }

    pub fn leave_node(&mut self, depth: usize, outside: Outside) -> Size {
        let size = Size { bytes: self.bytes - outside.bytes, height: self.deepest - depth };
        self.deepest = self.deepest.max(outside.deepest);
        size
    }

    pub fn add_text(&mut self, length: usize, span: Span) -> ParseResult<()> {
        self.bytes += length;
        if length > MAX_SCALAR_BYTES {
            let message = format!("this string is longer than {} MiB", MAX_SCALAR_BYTES >> 20);
            return Err(beyond_limit(Finding::error(span, message).key("string-too-long", &[])));
        }
        Ok(())
    }

    pub fn add_alias(&mut self, size: Size, depth: usize, span: Span) -> ParseResult<()> {
        self.bytes += size.bytes;
        self.alias_bytes += size.bytes;
        self.reach_depth(depth + size.height, span)?;
        if self.alias_bytes > MAX_ALIAS_BYTES {
            let message = format!("aliases expand this file by more than {} MiB", MAX_ALIAS_BYTES >> 20);
            return Err(beyond_limit(Finding::error(span, message).key("aliases-too-large", &[])));
        }
        Ok(())
    }

    fn reach_depth(&mut self, depth: usize, span: Span) -> ParseResult<()> {
        self.deepest = depth;
        if depth > MAX_DEPTH {
            let message = format!("this YAML is nested more than {MAX_DEPTH} levels deep");
            return Err(beyond_limit(Finding::error(span, message).key("nested-too-deep", &[])));
        }
        Ok(())
    }
}

/// `scope` is "file" or "document".
fn too_many_nodes(span: Span, scope: &str, limit: usize) -> Box<ParseError> {
    let message = format!("this {scope} has more than {} million keys and values", limit / 1_000_000);
    beyond_limit(Finding::error(span, message).key("too-many-nodes", &[scope]))
}

fn beyond_limit(finding: Finding) -> Box<ParseError> {
    ParseError::damaged(Damage::LimitExceeded, finding)
}
