//! Rules about what stops a build.
