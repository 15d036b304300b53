use super::{application, assert_reports};

const PRE_SYNC: &str = "argocd.argoproj.io/hook: PreSync";
const LATER: &str = "argocd.argoproj.io/sync-wave: '1'";
const READS_SETTINGS: &str = "containers: [{name: a, image: a, envFrom: [{configMapRef: {name: needed}}]}]";

/// A Job with this pod, and an object called `needed`. Each has its annotations.
fn job(of_job: &str, pod: &str, kind: &str, of_needed: &str) -> String {
    let files = format!(
        "#- apps/web/all.yaml\napiVersion: batch/v1\nkind: Job\nmetadata: {{name: migrate, annotations: {{{of_job}}}}}\n\
         spec: {{template: {{spec: {{{pod}}}}}}}\n---\n\
         apiVersion: v1\nkind: {kind}\nmetadata: {{name: needed, annotations: {{{of_needed}}}}}\n"
    );
    application("", &files)
}

#[test]
fn a_hook_comes_before_the_sync_phase() {
    let pod = "serviceAccountName: needed";
    let late = "starts in wave 0 of the PreSync phase, but needs ServiceAccount default/needed from sync wave 0";
    assert_reports(&job(PRE_SYNC, pod, "ServiceAccount", ""), &[late]);
    assert_reports(&job("helm.sh/hook: pre-upgrade", pod, "ServiceAccount", ""), &[late]);
    assert_reports(&job(PRE_SYNC, pod, "ServiceAccount", PRE_SYNC), &[]);
    assert_reports(&job("helm.sh/hook: pre-delete", pod, "ServiceAccount", LATER), &[]);
}

#[test]
fn a_wave_waits_for_the_one_before() {
    assert_reports(&job("", READS_SETTINGS, "ConfigMap", LATER), &["needs ConfigMap default/needed from sync wave 1"]);
    assert_reports(&job("", READS_SETTINGS, "ConfigMap", "helm.sh/hook-weight: '2'"), &["from sync wave 2"]);
    assert_reports(&job(LATER, READS_SETTINGS, "ConfigMap", LATER), &[]);
}

#[test]
fn a_pod_starts_without_its_pull_secret() {
    let secret = "Secret\ntype: kubernetes.io/dockerconfigjson";
    assert_reports(&job(PRE_SYNC, "imagePullSecrets: [{name: needed}]", secret, ""), &[]);
}

#[test]
fn a_skipped_object_is_not_made() {
    assert_reports(&job("", READS_SETTINGS, "ConfigMap", "argocd.argoproj.io/hook: Skip"), &["[refs/missing-config"]);
}

#[test]
fn a_namespace_moves_up() {
    let project = job("", "", "Namespace", LATER).replace("name: migrate,", "name: migrate, namespace: needed,");
    assert_reports(&project, &[]);
}
