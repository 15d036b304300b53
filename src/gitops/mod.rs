//! Renders what Flux and Argo CD would deploy.

mod unit;

pub use unit::Unit;
