//! A file that a script writes before a build is not missing. What it holds is not known.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::Judge;
use super::target::{Target, TargetKind};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Severity, Unchecked};
use crate::base::source::{Files, Span, path};
use crate::base::typo;
use crate::deploy::Unit;

/// If so many kustomizations lack a file of one name, that is a habit and not a mistake.
const MIN_LACKING: usize = 3;

/// Lists such files as unchecked. This is not for a controller's unit, which sees only what is committed.
pub fn excuse(files: &Files, judge: &Judge, unit: &mut Unit) {
    for problem in std::mem::take(&mut unit.problems) {
        match unchecked(files, judge, &problem) {
            Some(unchecked) => unit.unchecked.push(unchecked),
            None => unit.problems.push(problem),
        }
    }
}

/// Lists a chart as unchecked if a script writes its `values.yaml`, and drops the failures that those values may mend.
pub fn excuse_defaults(files: &Files, judge: &Judge, unit: &mut Unit) {
    for chart in &mut unit.charts {
        let defaults = chart.path.join("values.yaml");
        if files.is_file(&defaults) {
            continue;
        }
        let Some(writer) = judge.writer_of(&defaults) else { continue };
        chart.lacks_values = true;
        unit.problems.retain(|problem| !problem.finding.is_mendable);
        unit.unchecked.push(Unchecked {
            what: format!("chart {}", files.display(&chart.path)),
            reason: format!("{writer} writes its values.yaml before it installs it"),
            remedy: "pipe `helm template` into `seaworthy lint -` to check its output",
            span: files.read(&chart.path.join("Chart.yaml")).map_or(Span::NONE, |file| file.span(0..0)),
        });
    }
}

/// Lowers the errors for a file that many kustomizations lack, each in its own directory. A job that is not followed
/// probably puts it there. This too leaves out what a controller builds.
pub fn lower_if_common(files: &Files, targets: &mut [Target]) {
    let units =
        targets.iter_mut().filter(|target| target.kind == TargetKind::Kustomization).flat_map(|it| &mut it.units);
    let mut by_name: FxHashMap<String, Vec<(PathBuf, &mut BuildError)>> = FxHashMap::default();
    for problem in units.filter(|unit| unit.declared_by.is_none()).flat_map(|unit| &mut unit.problems) {
        if let Some(missing) = missing_from_own_directory(files, problem) {
            by_name.entry(path::name(&missing).to_owned()).or_default().push((missing, problem));
        }
    }
    for (name, problems) in by_name {
        let count = problems.iter().map(|(missing, _)| missing).collect::<FxHashSet<_>>().len();
        for (_, problem) in problems.into_iter().filter(|_| count >= MIN_LACKING) {
            let finding = &mut problem.finding;
            finding.severity = Severity::Warning;
            finding.notes.push(format!("{count} kustomizations lack a {name}, so it may be made before each build"));
            finding.group = Some(name.clone());
        }
    }
}

/// None if the file is listed in another directory, or if its name may be a typo.
fn missing_from_own_directory(files: &Files, problem: &BuildError) -> Option<PathBuf> {
    let missing = missing_path(files, problem)?;
    let directory = path::parent(&missing);
    let entries = files.list(directory).ok()?;
    let is_own = path::parent(&files.of(problem.finding.span)?.path) == directory;
    let near = typo::nearest(path::name(&missing), entries.iter().map(|entry| path::name(&entry.path)));
    (is_own && near.is_none() && files.locate(&missing).is_err()).then_some(missing)
}

fn missing_path(files: &Files, problem: &BuildError) -> Option<PathBuf> {
    let finding = &problem.finding;
    let key = finding.key.as_ref().filter(|_| problem.fault == BuildErrorKind::MissingFile)?;
    Some(path::join(path::parent(&files.of(finding.span)?.path), key.names.first()?.as_str()))
}

/// None unless the problem is a missing file that a script, a plugin or Flux's bootstrap writes.
fn unchecked(files: &Files, judge: &Judge, problem: &BuildError) -> Option<Unchecked> {
    let missing = missing_path(files, problem)?;
    let writer = judge.writer_of(&missing)?;
    Some(Unchecked {
        what: files.display(&missing),
        reason: format!("{writer} writes it before the build"),
        remedy: "pipe the real build into `seaworthy lint -` to check its output",
        span: problem.finding.span,
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, check_text};

    #[test]
    fn a_kustomization_that_git_ignores_may_be_written_later() {
        let project = "#- all/kustomization.yaml\nresources: [../web]\n#- web/kustomization_base.yaml\nresources: []\n";
        assert!(check(project).contains("Error[build/missing-file]"));
        let found = check(&format!("{project}#- .gitignore\nweb/kustomization.yaml\n"));
        assert!(found.contains("Warning[build/missing-file]") && !found.contains("Error"), "{found}");
    }

    #[test]
    fn the_files_of_one_directory_that_git_ignores_are_one_warning() {
        let found = check_text("#- kustomization.yaml\nresources: [made/a.yaml, made/b.yaml]\n#- .gitignore\nmade/*\n");
        assert_eq!(found.matches("warning[build/missing-file]").count(), 1, "{found}");
    }

    #[test]
    fn a_file_that_three_kustomizations_lack_is_one_warning() {
        let lint = |apps: &[&str], beside: &str| {
            let app = |app| format!("#- {app}/kustomization.yaml\nresources: [release.yaml]\n#- {app}/{beside}\n");
            check(&apps.iter().map(app).collect::<String>())
        };
        let found = lint(&["a", "b", "c"], "README.md");
        assert!(found.matches("Warning[build/missing-file]").count() == 1 && !found.contains("Error"), "{found}");
        let ignored = lint(&["a", "b", "c"], ".gitignore\nrelease.yaml");
        assert_eq!(ignored.matches("Warning[build/missing-file]").count(), 1, "{ignored}");
        assert_eq!(lint(&["a", "b"], "README.md").matches("Error[build/missing-file]").count(), 2);
        assert_eq!(lint(&["a", "b", "c"], "release.yml").matches("Error[build/missing-file]").count(), 3);
    }

    #[test]
    fn a_script_may_write_the_defaults_of_a_chart() {
        let lint = |before: &str| {
            check(&format!(
                "#- web/Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}\n#- web/templates/a.yaml\n\
                 {{apiVersion: v1, kind: ConfigMap, metadata: {{name: {{{{ .Values.app.name }}}} }} }}\n\
                 #- install.sh\ncd web\n{before}\nhelm install web .\n"
            ))
        };
        assert!(lint("true").contains("Error[build/template-error]"));
        let found = lint("envsubst <values.yaml.template >values.yaml");
        assert!(found.contains("writes its values.yaml") && !found.contains("Error"), "{found}");
    }

    #[test]
    fn flux_bootstrap_writes_its_own_two_files() {
        let lint = |listed: &str| check(&format!("#- new/flux-system/kustomization.yaml\nresources: [{listed}]\n"));
        let found = lint("gotk-components.yaml, gotk-sync.yaml");
        assert!(found.contains("`flux bootstrap` writes it") && !found.contains("Error"), "{found}");
        assert!(lint("gotk-patches.yaml").contains("Error[build/missing-file]"));
    }

    #[test]
    fn flux_bootstrap_writes_its_directory_in_a_new_cluster() {
        let lint = |directory: &str, listed: &str| {
            check(&format!("#- {directory}/kustomization.yaml\nresources: [{listed}]\n"))
        };
        let found = lint("clusters/new", "./flux-system");
        assert!(found.contains("`flux bootstrap` writes it") && !found.contains("Error"), "{found}");
        assert!(lint("clusters/new", "flux-sytem").contains("Error[build/missing-file]"));
        assert!(lint("apps", "flux-system").contains("Error[build/missing-file]"));
    }

    #[test]
    fn a_post_renderer_fills_in_the_empty_file_that_its_patches_are_for() {
        let lint = |saved: &str| {
            check(&format!(
                "#- patches/kustomization.yaml\nresources: [all.yaml]\n\
                 patches: [{{target: {{kind: Service}}, patch: '- {{op: remove, path: /spec/type}}'}}]\n#- patches/all.yaml\n{saved}"
            ))
        };
        assert!(!lint("").contains("[patch/no-target]") && lint("").contains("Unchecked"), "{}", lint(""));
        assert!(lint("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}").contains("[patch/no-target]"));
    }

    #[test]
    fn a_template_of_freemarker_is_not_yaml() {
        let found = check("#- k8s/a.yaml\n<#if on>\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n</#if>\n");
        assert!(found.contains("it is a template") && !found.contains("Error"), "{found}");
    }

    #[test]
    fn a_plugin_of_argo_may_write_what_a_kustomization_lists() {
        let lint = |listed: &str| {
            check(&format!(
                "#- web/kustomization.yaml\nresources: [{listed}]\n#- argocd/values.yaml\nconfigs: {{cmp: {{plugins: {{mixed: \
                 {{generate: {{command: [sh, -c, 'helm template . > ./all.yaml && kustomize build']}}}}}}}}}}\n"
            ))
        };
        let found = lint("all.yaml");
        assert!(found.contains("Unchecked web/all.yaml") && !found.contains("Error"), "{found}");
        assert!(lint("al.yaml").contains("Error[build/missing-file]"));
    }

    #[test]
    fn a_script_writes_a_file_in_many_ways() {
        let lint = |commands: &str| {
            check(&format!(
                "#- setup/cni/kustomization.yaml\nresources: [all.yaml]\n#- install.sh\n{commands}\nkustomize version\n"
            ))
        };
        for commands in [
            "envsubst <in.yaml >setup/cni/all.yaml",
            "cat in.yaml >> setup/cni/all.yaml",
            "make | tee setup/cni/all.yaml",
            "curl -sL https://example.com/all.yaml -o setup/cni/all.yaml",
            "wget -O setup/cni/all.yaml https://example.com/all.yaml",
            "pushd setup >/dev/null 2>&1 || exit 1\nenvsubst <in.yaml >cni/all.yaml",
            "cd setup\n(cd cni && helm template chart > all.yaml)",
        ] {
            let found = lint(commands);
            assert!(found.contains("Unchecked setup/cni/all.yaml") && !found.contains("Error"), "{commands}: {found}");
        }
        for commands in
            ["envsubst <setup/cni/all.yaml >out.yaml", "cd setup\nmake >all.yaml", "grep -o setup/cni/all.yaml log"]
        {
            assert!(lint(commands).contains("Error[build/missing-file]"), "{commands}");
        }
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
