//! Rules about what stops a build.

pub mod applied_twice;
pub mod ignored_text;
pub mod load_restrictor;
pub mod missing_decryption;
pub mod not_included;
pub mod own_file;
#[cfg(test)]
mod tests;
