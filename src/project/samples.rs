//! Tells test data and examples from what is deployed.

/// Whether a path from the project's root leads through a folder of such things. `test` is not one,
/// since that is as often an environment.
pub fn is_sample(path: &str) -> bool {
    let folders = ["tests", "testdata", "e2e", "fixtures", "docs", "examples", "samples"];
    path.split('/').any(|part| folders.contains(&part))
}
