//! No file that seaworthy writes breaks a deployment, and `lint` reports one that does.

use std::path::Path;
use std::process::Command;

use crate::common::{self, assert_recorded, check_recording, project};
use crate::{NOTHING, findings, read, run, write};

/// Flux builds the root, which has no kustomization. `ignore` is the source's `spec.ignore`.
fn flux_root(ignore: &str) -> String {
    format!(
        "#- source.yaml\n{}#- sync.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: flux-system, namespace: flux-system}}\n\
         spec: {{interval: 1m, prune: true, sourceRef: {{kind: GitRepository, name: flux-system}}, path: ./}}\n\
         #- web.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: web, namespace: default}}, data: {{a: b}}}}\n",
        source("flux-system", ignore)
    )
}

fn source(name: &str, ignore: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{interval: 1m, url: 'https://git.example.com/fleet.git', ignore: {ignore:?}}}\n"
    )
}

/// Whether the root builds, going by `builds`, after each way in which a file of seaworthy's gets there.
fn verdicts(builds: impl Fn(&Path) -> bool) -> String {
    let cases: [(&str, &str, &[&str]); 7] = [
        ("no config", "", &[]),
        ("a config written by hand", "#- .seaworthy.yaml\nversion: 1\n", &[]),
        ("a config of comments", "#- .seaworthy.yaml\n# nothing yet\n", &[]),
        ("init", "", &["init"]),
        ("init, with a config that is there", "#- .seaworthy.yaml\nversion: 1\n", &["init"]),
        ("a contract", "", &["init --contract"]),
        ("a baseline and a snapshot", "", &["lint --write-baseline", "snapshot"]),
    ];
    let verdict = |(name, files, commands): (&str, &str, &[&str])| {
        let directory = project(&(flux_root("") + files));
        for command in commands {
            let result = run(directory.path(), command);
            assert!(result.status == 0 || result.err.contains("exists already"), "{}", result.err);
        }
        format!("## {name}\n{}", if builds(directory.path()) { "builds\n" } else { common::REFUSED })
    };
    cases.map(verdict).concat()
}

#[test]
fn lint_fails_where_flux_failed() {
    assert_recorded("flux/own-files.recorded.txt", &verdicts(|root| run(root, "lint").status == 0));
}

#[test]
#[ignore = "needs flux"]
fn the_verdicts_were_recorded_from_flux() {
    let arguments = "build kustomization flux-system --dry-run --path . --kustomization-file sync.yaml".split(' ');
    let builds = |root: &Path| Command::new("flux").args(arguments.clone()).current_dir(root).output().unwrap();
    check_recording("flux/own-files.recorded.txt", &verdicts(|root| builds(root).status.success()));
}

/// The patterns that `init` leaves in the root's `.sourceignore`.
fn patterns_after_init(files: &str) -> Vec<String> {
    let directory = project(files);
    assert_eq!(run(directory.path(), "init").status, 0);
    let text = std::fs::read_to_string(directory.path().join(".sourceignore")).unwrap_or_default();
    text.lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
}

#[test]
fn the_default_patterns_are_written_out_only_where_they_applied() {
    let first = patterns_after_init(&flux_root(""));
    assert_eq!(first.len(), 21);
    assert!(["**/.sops.yaml", ".github/", "/.seaworthy.yaml"].iter().all(|line| first.iter().any(|it| it == line)));
    assert_eq!(patterns_after_init(&flux_root("docs/")), ["/.seaworthy.yaml"]);
    assert_eq!(patterns_after_init(&(flux_root("") + "#- docs/.sourceignore\n*.md\n")), ["/.seaworthy.yaml"]);
    assert_eq!(patterns_after_init(&(flux_root("") + "#- .sourceignore\ndocs/")), ["docs/", "/.seaworthy.yaml"]);
    assert_eq!(patterns_after_init(&flux_root(".*.yaml")), NOTHING);
    let listed = flux_root("") + "#- kustomization.yaml\nresources: [source.yaml, sync.yaml]\n";
    assert_eq!(patterns_after_init(&listed), NOTHING);
}

#[test]
fn nothing_is_written_if_an_entry_would_not_help_or_would_change_another_source() {
    let other_source = format!("{}#- other.yaml\n{}", flux_root(""), source("other", "docs/"));
    for files in [flux_root("/*\n!/*.yaml"), other_source] {
        let directory = project(&files);
        let result = run(directory.path(), "init");
        assert!(result.status == 2 && result.err.contains("`spec.ignore`"), "{}", result.err);
        assert!([".seaworthy.yaml", ".sourceignore"].iter().all(|name| !directory.path().join(name).exists()));
    }
}

#[test]
fn a_manifest_with_the_name_of_a_contract_stays_deployed() {
    let manifest = "#- install-settings.yaml\n{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n";
    let directory = project(&(flux_root("") + manifest));
    assert_eq!(run(directory.path(), "init --contract").status, 2);
    assert!(!directory.path().join(".sourceignore").exists());
}

#[cfg(unix)]
#[test]
fn a_baseline_that_is_a_link_to_a_deployed_yaml_file_is_reported() {
    let directory = project(&(flux_root("") + "#- ci/baseline.yaml\nversion: 1\nfindings: {}\n"));
    std::os::unix::fs::symlink("ci/baseline.yaml", directory.path().join("seaworthy.baseline")).unwrap();
    assert_eq!(findings(directory.path()), ["ci/baseline.yaml:1 build/invalid"]);
}

const ARGO_ROOT: &str = "#- .seaworthy.yaml\nsources: {'https://git.example.com/fleet.git': .}\nsettings: install-settings.yaml\n\
    #- root.yaml\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: root, namespace: argocd}\n\
    spec:\n  project: default\n  destination: {server: 'https://kubernetes.default.svc', namespace: default}\n  \
    source: {repoURL: 'https://git.example.com/fleet.git', path: ., directory: {recurse: true}}\n\
    #- web.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {a: b}}\n";

#[test]
fn argo_cd_fails_only_on_a_file_that_looks_like_a_manifest() {
    let directory = project(ARGO_ROOT);
    assert_eq!(run(directory.path(), "init --contract").status, 0);
    assert_eq!(findings(directory.path()), NOTHING);
    let contract = read(directory.path(), "install-settings.yaml") + "# apiVersion: kind: metadata:\n";
    write(directory.path(), "install-settings.yaml", &contract);
    assert_eq!(findings(directory.path()), ["install-settings.yaml:1 build/own-file"]);
    write(directory.path(), "install-settings.yaml", contract + "# +argocd:skip-file-rendering\n");
    assert_eq!(findings(directory.path()), NOTHING);
}

#[test]
fn a_vendored_repository_that_is_deployed_is_reported() {
    let tree = format!("vendor/sha256-{}.tree", "0".repeat(64));
    let directory = project(&format!(
        "{}#- .seaworthy.yaml\nvendor: vendor\n#- .sourceignore\n.seaworthy.yaml\n\
         #- {tree}/a.yaml\n{{apiVersion: v1, kind: Namespace, metadata: {{name: a}}}}\n",
        flux_root("")
    ));
    assert_eq!(findings(directory.path()), [".seaworthy.yaml:1 build/own-file"]);
    write(directory.path(), ".sourceignore", ".seaworthy.yaml\n/vendor/sha256-*\n");
    assert_eq!(findings(directory.path()), NOTHING);
}
