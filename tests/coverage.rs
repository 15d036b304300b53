//! What `lint` says of its own reach: the summary, accepted unchecked inputs, `--target` and files under git-crypt.

mod common;

use std::fs;
use std::path::Path;

use common::{project, seaworthy};
use serde_json::{Value, json};

const SHOP: &str = "\
#- dev/kustomization.yaml
resources: [a.yaml, 'https://git.example.com/dev.git']
#- dev/a.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
#- prod/kustomization.yaml
resources: [a.yaml]
#- prod/a.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}
#- examples/a.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
";

const REMOTE: &str = "remote base https://git.example.com/dev.git";
const WIDGET: &str = "kind Widget of example.com/v1";

/// The exit status and standard output.
fn lint(root: &Path, arguments: &[&str]) -> (i32, String) {
    let output = seaworthy(root).arg("lint").args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

fn report(root: &Path, arguments: &[&str]) -> Value {
    serde_json::from_str(&lint(root, &[&["--format", "json"], arguments].concat()).1).unwrap()
}

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

#[test]
fn the_summary_counts_units_and_names_the_best_next_step() {
    let root = project(SHOP);
    let summary = &report(root.path(), &[])["summary"];
    let counts = ["units", "rendered", "objects", "validated", "notDeployed"].map(|field| summary[field].clone());
    assert_eq!(counts, [2, 1, 4, 3, 1]);
    let (_, text) = lint(root.path(), &[]);
    let expected = "Rendered 1 of 2 units in full, and validated 3 of 4 objects. Not deployed: 1 more unit.\n\
                    `seaworthy fetch` would download what is missing for 1 unit.\n";
    assert!(text.contains(expected), "{text}");
    assert!(lint(root.path(), &["--target", "prod"]).1.contains("`kubectl get crds -o yaml`"));
}

#[test]
fn the_config_accepts_one_unchecked_input() {
    let root = project(&format!("{SHOP}#- .seaworthy.yaml\nignore: [{{unchecked: 'remote base *', path: dev}}]\n"));
    let found = report(root.path(), &[]);
    assert_eq!(each(&found["unchecked"], "what"), [WIDGET]);
    assert_eq!(found["findings"], json!([]));
    assert_eq!(found["summary"]["accepted"], 1);

    let config = "ignore: [{unchecked: '*', path: prod}, {unchecked: '*', rule: refs}]";
    fs::write(root.path().join(".seaworthy.yaml"), config).unwrap();
    let found = report(root.path(), &[]);
    assert_eq!(each(&found["unchecked"], "what"), [REMOTE]);
    assert_eq!(each(&found["findings"], "rule"), ["lint/invalid-ignore"]);
}

#[test]
fn the_baseline_accepts_the_unchecked_inputs_of_today() {
    let root = project(SHOP);
    let root = root.path();
    assert_eq!(lint(root, &["--fail-on", "unchecked"]).0, 1);
    assert_eq!(lint(root, &["--write-baseline", "--fail-on", "unchecked"]).0, 0);
    let (status, text) = lint(root, &["--fail-on", "unchecked"]);
    assert_eq!(status, 0);
    assert!(text.contains("0 unchecked, 2 accepted as unchecked") && !text.contains("did not find"), "{text}");
    assert_eq!(each(&report(root, &["--no-baseline"])["unchecked"], "what"), [REMOTE, WIDGET]);

    fs::rename(root.join("prod"), root.join("live")).unwrap();
    fs::write(root.join("Tiltfile"), "").unwrap();
    assert_eq!(each(&report(root, &[])["unchecked"], "what"), ["Tilt"]);
    assert_eq!(lint(root, &["--fail-on", "unchecked"]).0, 1);
}

#[test]
fn a_target_keeps_only_its_own_findings_and_unchecked_inputs() {
    let root = project(&SHOP.replacen("{name: a}}", "{name: a}, colour: red}", 1));
    let dev = report(root.path(), &["--target", "dev"]);
    assert_eq!(each(&dev["findings"], "file"), ["dev/a.yaml"]);
    assert_eq!(each(&dev["unchecked"], "what"), [REMOTE]);
    let prod = report(root.path(), &["--target", "prod"]);
    assert_eq!(prod["findings"], json!([]));
    assert_eq!(each(&prod["unchecked"], "what"), [WIDGET]);
    assert_eq!([&prod["summary"]["targets"], &prod["summary"]["objects"]], [1, 2]);
    assert_eq!(lint(root.path(), &["--target", "stage"]).0, 2);
}

#[test]
fn json_names_the_assumptions_of_a_finding() {
    let root = project("#- a.yaml\n{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a}}\n");
    let expected = json!([{"key": "kubernetes", "text": "the cluster runs Kubernetes 1.37"}]);
    assert_eq!(report(root.path(), &[])["findings"][0]["assumptions"], expected);
}

#[test]
fn a_file_under_git_crypt_is_unchecked_and_may_hold_any_secret() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {serviceAccountName: nobody, \
               containers: [{name: web, image: web, envFrom: [{secretRef: {name: token}}]}]}}";
    let chart = "#- app/Chart.yaml\n{apiVersion: v2, name: app, version: 1.0.0}\n";
    let generator =
        "#- app/kustomization.yaml\n{resources: [pod.yaml], secretGenerator: [{name: token, envs: [a.env]}]}\n";
    for (more, directory, name) in [
        ("", "app", "locked.yaml"),
        ("#- app/kustomization.yaml\nresources: [pod.yaml, locked.yaml]\n", "app", "locked.yaml"),
        (generator, "app", "a.env"),
        (chart, "app/templates", "locked.yaml"),
    ] {
        let root = project(&format!("{more}#- {directory}/pod.yaml\n{pod}\n"));
        fs::write(root.path().join(directory).join(name), b"\0GITCRYPT\0\xfe\x01: [\x80").unwrap();
        let found = report(root.path(), &["--notes"]);
        assert_eq!(each(&found["findings"], "rule"), ["refs/missing-service-account"], "{more}");
        assert_eq!(found["unchecked"][0]["file"], format!("{directory}/{name}"), "{more}");
        assert_eq!(found["unchecked"][0]["what"], "files under git-crypt");
        // A chart may leave the account to its user, which is listed too.
        assert_eq!(each(&found["unchecked"], "what").len(), if more == chart { 2 } else { 1 });
    }
}

#[test]
fn the_keys_of_an_external_object_show_a_misspelt_variable() {
    let cluster = "#- clusters/prod/a.yaml\n\
        {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a, namespace: flux-system}, \
        spec: {interval: 1m, prune: true, path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}, \
        postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}}}\n\
        #- apps/a.yaml\n\
        {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {a: '${DOMAIN} ${DOMIAN}'}}\n";
    for (entry, expected) in [
        ("ConfigMap/flux-system/vars", json!(null)),
        ("{object: ConfigMap/flux-system/vars, keys: [DOMAIN]}", json!(["DOMIAN"])),
    ] {
        let root = project(&format!("{cluster}#- .seaworthy.yaml\nexternal: [{entry}]\n"));
        let findings = &report(root.path(), &[])["findings"];
        assert_eq!(findings[0]["key"]["names"], expected);
        assert_eq!(findings[1], json!(null));
    }
}

#[test]
#[ignore = "needs git"]
fn what_git_tracks_is_linted_though_a_pattern_matches_it() {
    let broken = "resources: [gone.yaml]";
    let directory = project(&format!(
        "#- .gitignore\nshop\n#- deploy/shop/kustomization.yaml\n{broken}\n#- deploy/shop/out/kustomization.yaml\n{broken}\n"
    ));
    for arguments in [&["init", "--quiet"][..], &["add", "--force", "deploy/shop/kustomization.yaml"]] {
        assert!(
            std::process::Command::new("git").args(arguments).current_dir(directory.path()).status().unwrap().success()
        );
    }
    let mut lint = seaworthy(directory.path());
    let output =
        lint.env("PATH", std::env::var_os("PATH").unwrap()).args(["lint", "--format", "json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(each(&report["findings"], "file"), ["deploy/shop/kustomization.yaml"]);
}
