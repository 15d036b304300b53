use super::CLUSTER;
use crate::analysis::Analysis;
use crate::testing::with_project;

const WEB: &str = "\
#- apps/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default, annotations: {}}
spec:
  selector: {matchLabels: {app: OLD}}
  template:
    metadata: {labels: {app: OLD}}
    spec: {containers: [{name: web, image: web}]}
";
const JOB: &str = "\
#- apps/job.yaml
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: default}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: OLD}]}}}
";

fn refused_between(before: &str, after: &str) -> Vec<String> {
    with_project(before, |old| {
        with_project(after, |new| {
            let report =
                crate::lint::lint_with(&Analysis::since(new, Some(old)), |name| name == "schema/refused-update");
            report.findings.iter().map(|it| format!("{}: {}", it.finding.severity.name(), it.finding.message)).collect()
        })
    })
}

fn refused(spec: &str, objects: &str) -> Vec<String> {
    let project = CLUSTER.replace("SPEC", spec) + objects;
    refused_between(&project, &project.replace("OLD", "new"))
}

#[test]
fn a_new_selector_is_an_error_unless_the_object_is_made_anew_or_left_alone() {
    assert_eq!(
        refused("prune: true", WEB),
        ["error: Deployment default/web changes `spec.selector`, which is immutable"]
    );
    assert_eq!(refused("prune: true, force: true", WEB), [""; 0]);
    for mark in ["kustomize.toolkit.fluxcd.io/ssa: IfNotPresent", "kustomize.toolkit.fluxcd.io/force: enabled"] {
        assert_eq!(
            refused("prune: true", &WEB.replace("annotations: {}", &format!("annotations: {{{mark}}}"))),
            [""; 0]
        );
    }
}

#[test]
fn an_object_that_the_cluster_may_not_have_gives_no_error() {
    assert!(refused("prune: true", JOB)[0].starts_with("error"));
    assert!(
        refused("prune: true", &JOB.replace("spec: {template", "spec: {ttlSecondsAfterFinished: 9, template"))[0]
            .starts_with("warning")
    );
    assert!(refused_between(JOB, &JOB.replace("OLD", "new"))[0].starts_with("warning"));
    let mended = refused("prune: true", &WEB.replace("{labels: {app: OLD}}", "{labels: {app: new}}"));
    assert!(mended[0].starts_with("note"), "{mended:?}");
}

#[test]
fn a_crd_must_keep_its_stored_version() {
    let definition = |versions: &str| {
        let schema = "schema: {openAPIV3Schema: {type: object}}";
        format!(
            "#- crds/queue.yaml\n{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: queues.example.com}}, \
             spec: {{group: example.com, scope: Cluster, names: {{kind: Queue, plural: queues}}, versions: [{}]}}}}",
            versions.replace('}', &format!(", served: true, {schema}}}"))
        )
    };
    let before = definition("{name: v1beta1, storage: true}");
    assert_eq!(
        refused_between(&before, &definition("{name: v1beta1, storage: false}, {name: v1, storage: true}")),
        [""; 0]
    );
    assert_eq!(
        refused_between(&before, &definition("{name: v1, storage: true}")),
        [
            "error: CustomResourceDefinition queues.example.com changes `spec.versions`, which must keep the stored version v1beta1"
        ]
    );
}
