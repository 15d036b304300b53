//! Tells test data and examples from what is deployed.

/// Whether a path from the project's root leads through a directory of such things. `test` is not one,
/// since that is as often an environment.
pub fn is_sample(path: &str) -> bool {
    let directories = ["tests", "testdata", "e2e", "fixtures", "docs", "examples", "samples"];
    path.split('/').any(|part| directories.contains(&part))
}
