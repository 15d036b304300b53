//! Knows which text is a Secret's value, by where it is written and where it flows.
//!
//! | File | Question |
//! |---|---|
//! | `shape` | Which objects, fields and keys hold secret values? |
//! | `written`, `deployers`, `lines`, `script` | Which parts of one file are secret, whether or not anything renders it? |
//! | `flow`, `charts` | What went into the rendered Secrets, and what came out of them? |
//! | `messages` | Which words of a message come from those places? |

mod charts;
mod deployers;
mod flow;
mod lines;
mod messages;
mod script;
mod shape;
mod spans;
#[cfg(test)]
mod tests;
mod written;

use std::sync::Arc;

pub use messages::Redactor;
pub use shape::{is_private, secret_part_of_key};

use crate::base::memo::Memo;
use crate::base::source::{File, FileId, Files, Span};
use crate::base::workspace::Workspace;
use crate::base::yaml::{self, Entry, Node};
use crate::project::Project;
use flow::{Flows, OfStrings, Test};
use written::Written;

pub const HIDDEN: &str = "***";

/// The secret text of a project. The default knows only what each file says of itself.
#[derive(Default)]
pub struct Secrets {
    flows: Flows,
    /// The project's workspace, whose parsed YAML is used again. Without a project, each file is parsed here.
    workspace: Option<Arc<Workspace>>,
    written: Memo<FileId, Arc<Written>>,
    /// For [`Secrets::is_secret`].
    of_strings: OfStrings,
}

impl Secrets {
    pub fn of(project: &Project) -> Secrets {
        Secrets { flows: Flows::of(project), workspace: Some(project.workspace.clone()), ..Secrets::default() }
    }

    /// Whether any part of a rendered scalar is secret.
    pub fn is_secret(&self, files: &Files, scalar: &Node) -> bool {
        let is_written_as_secret = |span: Span| {
            let file = files.of(span).filter(|file| file.derivation.is_none());
            file.is_some_and(|file| self.written_in(&file).secret.overlaps(span.range()))
        };
        let test = Test { is_secret: &is_written_as_secret, of_strings: &self.of_strings };
        self.flows.carries_secret(files, scalar.span, Some(&test))
    }

    /// Whether a variable or a replacement brings a secret value into this very key or scalar.
    pub fn is_filled_in(&self, span: Span) -> bool {
        self.flows.is_filled_in(span)
    }

    /// Whether a key of a Secret is the rest of a value, as a line without `=` in an env file is.
    pub fn is_value_as_key(&self, files: &Files, entry: &Entry) -> bool {
        let file = files.of(entry.key_span).filter(|_| entry.value.as_scalar().is_some());
        let Some(file) = file.filter(|file| file.slice(entry.key_span) == entry.key) else { return false };
        // A value that is blank or only the padding of base64 is the sign. `PQ==` is `=` in base64.
        matches!(entry.value.text(), "" | "PQ==") && self.written_in(&file).secret.overlaps(entry.key_span.range())
    }

    /// Whether an object's name or namespace is made from a value that a Secret stores.
    pub fn is_secret_name(&self, files: &Files, name: &Node) -> bool {
        self.flows.carries_secret(files, name.span, None)
    }

    /// The file's text with an asterisk for each byte of a secret value. Every offset stays the same.
    pub fn mask(&self, file: &File) -> String {
        let mut is_hidden = vec![false; file.text.len()];
        let written = self.written_in(file);
        for range in written.secret.iter().chain(self.flows.values.in_file(file.id)) {
            let start = file.text.floor_char_boundary(range.start);
            let end = file.text.ceil_char_boundary(range.end.max(start));
            is_hidden[start..end].fill(true);
        }
        if !is_hidden.contains(&true) {
            return file.text.to_string();
        }
        for pair in written.duplicates.iter().rev() {
            if pair.iter().any(|value| is_hidden.get(value.clone()).is_some_and(|bytes| bytes.contains(&true))) {
                for value in pair {
                    is_hidden.get_mut(value.clone()).unwrap_or_default().fill(true);
                }
            }
        }
        lines::hide_comments_beside_values(&file.text, &mut is_hidden);
        lines::show_references(file, &self.flows.value_keys, &mut is_hidden);
        for range in self.flows.shown.in_file(file.id) {
            is_hidden.get_mut(range).unwrap_or_default().fill(false);
        }
        let masked = file.text.bytes().zip(is_hidden);
        let masked = masked.map(|(byte, is_hidden)| if is_hidden && !byte.is_ascii_whitespace() { b'*' } else { byte });
        String::from_utf8_lossy(&masked.collect::<Vec<u8>>()).into_owned()
    }

    fn written_in(&self, file: &File) -> Arc<Written> {
        let parse = || match &self.workspace {
            Some(workspace) => workspace.parse(file),
            None => Arc::new(yaml::parse(file)),
        };
        let role = self.flows.roles.get(&file.id).copied();
        self.written.get_or_race(&file.id, || Arc::new(written::find(file, role, parse)))
    }
}
