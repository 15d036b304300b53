//! What a target holds once it is rendered. Nothing here renders.

mod index;
mod object;
pub mod rbac;
mod run_time;

pub use index::{Definition, Index, Keys, Lookup};
pub use object::{Object, title};
