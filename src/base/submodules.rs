//! Git's submodules, which a plain clone leaves as empty directories.

use std::path::Path;

use super::diagnostic::BuildError;
use super::git_config::GitConfig;
use super::source::{Files, Span, path};

pub const CHECK_OUT: &str = "run `git submodule update --init`";

/// A clone leaves the directory of a submodule empty, and an archive may lack it.
pub fn is_absent(files: &Files, directory: &Path) -> bool {
    files.list(directory).unwrap_or_default().is_empty()
}

/// The path, as `.gitmodules` has it, of the submodule that would hold `place` and is not checked out.
pub fn absent_around(files: &Files, place: &Path) -> Option<String> {
    let modules = GitConfig::parse(&files.read(&files.root().join(".gitmodules")).ok()?.text)?;
    let absent = modules.submodule_paths().into_iter().find(|written| {
        let directory = path::join(files.root(), written);
        place.starts_with(&directory) && is_absent(files, &directory)
    });
    absent.map(str::to_owned)
}

/// The problem for a `place` that is named at `span`, if it lies in such a submodule.
pub fn problem(files: &Files, place: &Path, span: Span) -> Option<BuildError> {
    absent_around(files, place).map(|submodule| BuildError::of_absent_submodule(&submodule, span))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    const MODULES: &str = "#- .gitmodules\n[submodule \"shared\"]\n\tpath = shared\n";

    fn application(path: &str) -> String {
        format!(
            "#- .git/config\n[remote \"origin\"]\n\turl = https://example.com/us/fleet\n#- argo/app.yaml\n\
             apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: a, namespace: argocd}}\n\
             spec:\n  project: default\n  destination: {{name: in-cluster, namespace: default}}\n  \
             source: {{repoURL: 'https://example.com/us/fleet', path: {path}}}\n"
        )
    }

    #[test]
    fn what_lies_in_a_submodule_is_unchecked_until_that_is_checked_out() {
        for project in [
            "#- app/kustomization.yaml\nresources: [../shared/web]\n".to_owned(),
            "#- app/kustomization.yaml\nconfigMapGenerator: [{name: a, files: [../shared/a.conf]}]\n".to_owned(),
            "#- .seaworthy.yaml\nreleases: [{chart: shared/web}]\n".to_owned(),
            application("shared/web"),
        ] {
            let found = check(&format!("{MODULES}{project}"));
            assert!(found.contains("Unchecked the submodule shared") && !found.contains("Error"), "{project}{found}");
            let checked_out = check(&format!("{MODULES}{project}#- shared/README.md\n"));
            assert!(checked_out.contains("Error[build/missing-file]"), "{project}{checked_out}");
        }
    }
}
