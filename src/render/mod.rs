//! Turns files into objects, as kustomize, Helm and kubectl do. Nothing here starts a program.

pub mod helm;
pub mod kustomize;
pub mod manifest;
pub mod patch;
