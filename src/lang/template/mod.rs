//! Go templates as Helm runs them, with Sprig's and Helm's functions.
//!
//! Beyond its output, a run tells which template and which value made each piece of it, and which
//! values were read. Nothing here knows what a chart is.

mod convert;
mod dialect;
mod evaluate;
mod failure;
mod format;
mod functions;
mod machine;
mod methods;
mod mixture;
mod number;
pub mod outline;
mod parse;
pub mod skeleton;
mod statements;
mod syntax;
mod text;
mod unknown;
mod usage;
mod value;

pub use dialect::{Dialect, MissingKey};
pub use failure::{Cause, Failure, Outcome};
pub use functions::{Function, function};
pub use machine::{Machine, Trees};
pub use text::{Mark, Text};
pub use unknown::Unknowns;
pub use usage::Usage;
pub use value::{Data, Dict, ListKind, MapKind, Source, Value};
