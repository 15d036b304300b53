//! Answers an editor's questions about one place in a file: what it refers to, what it comes to, and what may stand there.

mod completion;
mod cursor;
mod definition;
mod field;
mod hover;
mod paths;
mod route;
mod values;

pub use completion::{Suggestion, SuggestionKind, suggestions};
pub use cursor::Cursor;
pub use definition::definitions;
pub use hover::hover;
