use insta::assert_snapshot;

use super::{CLUSTER, diff, edited};

pub fn hazards(before: &str, after: &str) -> String {
    let line = |it: &crate::analysis::diff::Hazard| {
        format!("{}:{} {}: {}\n", it.place.file, it.place.line, it.kind.name(), it.message)
    };
    diff(before, after).hazards.iter().map(line).collect()
}

const STATE: &str = "\
#- apps/state.yaml
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: kept, namespace: shop, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.com}
spec: {versions: [{name: v1beta1, served: true}, {name: v1, served: true}]}
";

#[test]
fn removing_what_holds_state_is_a_hazard() {
    let cluster = CLUSTER.replace("SPEC", "prune: true")
        + "#- apps/a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n";
    let before = format!("{cluster}{STATE}");
    assert_snapshot!(hazards(&before, &cluster), @r"
    apps/state.yaml:3 removed-claim: PersistentVolumeClaim shop/data is removed. Deleting it can delete the volume's data
    apps/state.yaml:7 removed-claim: PersistentVolumeClaim shop/kept is removed. It stays in the cluster, unmanaged, because of its `prune: disabled` mark
    apps/state.yaml:1 removed-namespace: Namespace shop is removed. Deleting it deletes everything in it
    apps/state.yaml:11 removed-crd: CustomResourceDefinition queues.example.com is removed. Deleting it deletes every object of its kind
    ");
    assert_snapshot!(hazards(&before, &edited(&before, &[("v1beta1, served: true", "v1beta1, served: false")])), @"apps/state.yaml:11 removed-crd-version: CustomResourceDefinition queues.example.com no longer serves v1beta1. Whatever still uses that fails");
    assert_eq!(hazards(STATE, &STATE.replace("apps/", "other/")), "");
}

#[test]
fn an_immutable_field_is_a_hazard_unless_the_object_is_made_anew() {
    let objects = "\
#- apps/kustomization.yaml
resources: [all.yaml]
configMapGenerator: [{name: hashed, literals: [a=OLD], options: {immutable: true}}]
#- apps/all.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: OLD}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {containers: [{image: OLD}]}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: hook, annotations: {argocd.argoproj.io/hook: PreSync}}
spec: {template: {spec: {containers: [{image: OLD}]}}}
";
    let found = ["force: false", "force: true"].map(|spec| {
        let before = CLUSTER.replace("SPEC", spec) + objects;
        hazards(&before, &before.replace("OLD", "NEW"))
    });
    assert_snapshot!(found.join("\n"), @r"
    apps/all.yaml:6 immutable-field: Deployment web changes `spec.selector`, which is immutable. The API server refuses that until the object is deleted
    apps/all.yaml:8 immutable-field: Job migrate changes `spec.template`, which is immutable. The API server refuses that until the object is deleted

    apps/all.yaml:6 immutable-field: Deployment web changes `spec.selector`, which is immutable. It will be deleted and made again, because the apply is forced
    ");
}

#[test]
fn nothing_is_concluded_from_a_variable_that_is_not_known() {
    let claim = |class: &str| {
        STATE.replace("name: data, namespace: shop}", &format!("name: data}}, spec: {{storageClassName: '{class}'}}"))
    };
    assert_eq!(hazards(&claim("fast"), &claim("${CLASS}")), "");
    assert!(hazards(&claim("fast"), &claim("slow")).contains("`spec.storageClassName`"));
}

#[test]
fn a_setting_that_is_renamed_or_removed_is_a_breaking_change() {
    let project = "\
#- .seaworthy.yaml
settings: [contract.yaml]
#- contract.yaml
settings:
  - {name: Database, object: ConfigMap/api, key: DB_URL}
  - {object: ConfigMap/api, key: LOG_LEVEL, optional: true}
#- app/api.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: api}, data: {DB_URL: a, LOG_LEVEL: b}}
";
    let found = |edits: &[(&str, &str)]| hazards(project, &edited(project, edits));
    assert_eq!(found(&[("name: Database", "name: Orders"), ("DB_URL: a", "DB_URL: c")]), "");
    assert_eq!(found(&[("key: LOG_LEVEL", "key: LOG_*")]), "");
    let cases: [&[(&str, &str)]; 5] = [
        &[("DB_URL", "POSTGRES")],
        &[("LOG_LEVEL", "LOGLEVEL")],
        &[("  - {name: Database, object: ConfigMap/api, key: DB_URL}\n", "")],
        &[(", LOG_LEVEL: b", "")],
        &[("DB_URL: a", "DB_URI: a")],
    ];
    assert_snapshot!(cases.map(found).concat(), @r#"
    contract.yaml:2 renamed-setting: the setting "Database", the key `DB_URL` of ConfigMap api, is renamed to the key `POSTGRES`. That is a breaking change
    contract.yaml:3 renamed-setting: the setting "LOG_LEVEL", the key `LOG_LEVEL` of ConfigMap api, is renamed to the key `LOGLEVEL`. That is a breaking change
    contract.yaml:2 removed-setting: the setting "Database", the key `DB_URL` of ConfigMap api, is removed. That is a breaking change
    contract.yaml:3 removed-setting: the setting "LOG_LEVEL", the key `LOG_LEVEL` of ConfigMap api, is no longer rendered. That is a breaking change
    contract.yaml:2 renamed-setting: the setting "Database", the key `DB_URL` of ConfigMap api, is renamed to `DB_URI`. That is a breaking change
    "#);
}
