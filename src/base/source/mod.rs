//! Files and spans: what was read, and where each piece of text was written.

mod alignment;
mod file;
mod files;
mod origin;
pub mod path;
mod place;
mod revision;
mod store;

pub use file::{File, FileId, Span};
pub use files::Files;
pub use origin::{Derivation, Flow, OtherValue, Piece, Quoting, Rendering};
pub use place::Place;
pub use revision::{Item, Revision};
pub use store::{Entry, EntryKind, ReadError, Store};
