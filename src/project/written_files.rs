//! A file that a script writes before a build is not missing. What it holds is not known.

use super::evidence::Judge;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Unchecked};
use crate::base::source::{Files, path};
use crate::deploy::{Role, Unit};

/// Lists such files as unchecked. This is not for a controller's unit, which sees only what is committed.
pub fn excuse(files: &Files, judge: &Judge, unit: &mut Unit) {
    for problem in std::mem::take(&mut unit.problems) {
        match unchecked(files, judge, &problem) {
            Some(unchecked) => unit.unchecked.push(unchecked),
            None => unit.problems.push(problem),
        }
    }
}

/// None unless the problem is a missing file that a script writes.
fn unchecked(files: &Files, judge: &Judge, problem: &BuildError) -> Option<Unchecked> {
    let finding = &problem.finding;
    let key = finding.key.as_ref().filter(|_| problem.fault == BuildErrorKind::MissingFile)?;
    let missing = path::join(path::parent(&files.of(finding.span)?.path), key.names.first()?.as_str());
    let (_, writer) = judge.mention(&missing, Role::Written)?;
    Some(Unchecked {
        what: files.display(&missing),
        reason: format!("{writer} writes it before the build"),
        remedy: "pipe the real build into `seaworthy lint -` to check its output",
        span: finding.span,
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_kustomization_that_git_ignores_may_be_written_later() {
        let project = "#- all/kustomization.yaml\nresources: [../web]\n#- web/kustomization_base.yaml\nresources: []\n";
        assert!(check(project).contains("Error[build/missing-file]"));
        let found = check(&format!("{project}#- .gitignore\nweb/kustomization.yaml\n"));
        assert!(found.contains("Warning[build/missing-file]") && !found.contains("Error"), "{found}");
    }

    #[test]
    fn a_script_may_write_from_the_root_what_skaffold_applies() {
        let project = "#- skaffold.yaml\napiVersion: skaffold/v4beta6\nkind: Config\n\
            manifests: {rawYaml: [k8s/a.yaml, k8s/login.yaml]}\n\
            #- k8s/a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n";
        assert!(check(project).contains("Error[build/missing-file]"));
        let script = "#- scripts/login.sh\nkubectl get secret login -o yaml > ./k8s/login.yaml\n";
        let found = check(&format!("{project}{script}"));
        assert!(found.contains("Unchecked k8s/login.yaml") && !found.contains("Error"), "{found}");
    }
}
