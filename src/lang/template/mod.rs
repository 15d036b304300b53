//! Go templates as Helm runs them, with Sprig's and Helm's functions.
//!
//! Beyond its output, a run tells which template and which value made each piece of it, and which
//! values were read. Nothing here knows what a chart is.

mod convert;
mod evaluate;
mod failure;
mod format;
mod functions;
mod machine;
mod methods;
mod mixture;
mod number;
mod parse;
mod statements;
mod syntax;
mod text;
mod usage;
mod value;

pub use failure::{Cause, Failure};
pub use machine::{Machine, Trees};
pub use text::{Mark, Text};
pub use usage::Usage;
pub use value::{Data, Dict, ListKind, MapKind, Source, Value};
