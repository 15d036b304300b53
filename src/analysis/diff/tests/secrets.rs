use insta::assert_snapshot;

use super::{AGAINST, CLUSTER, diff, printed};
use crate::app::report::diff::{json, markdown};

/// Each `QQ` in the project is a secret value's part, which differs between the sides.
fn shown_without_secrets(project: &str) -> String {
    let diff = diff(&project.replace("QQ", "zqx"), &project.replace("QQ", "zqy"));
    let text = printed(&diff);
    let mut all = markdown::text(&AGAINST, &diff, true).into_bytes();
    json(&mut all, &AGAINST, &diff).unwrap();
    let all = String::from_utf8(all).unwrap() + &text;
    // The last is how both start in base64.
    assert!(["zq", "ZQ", "enF"].iter().all(|part| !all.contains(part)), "{all}");
    text
}

#[test]
fn a_secret_shows_which_keys_change() {
    let project = "\
#- app/kustomization.yaml
resources: [all.yaml]
generatorOptions: {disableNameSuffixHash: true}
secretGenerator: [{name: made, literals: [token=QQ, same=zq]}]
replacements:
  - source: {kind: Secret, name: own, fieldPath: stringData.pin}
    targets:
      - {select: {kind: ConfigMap}, fieldPaths: [data.whole]}
      - {select: {kind: ConfigMap}, fieldPaths: [data.part], options: {delimiter: ':', index: 1}}
#- app/all.yaml
apiVersion: v1
kind: Secret
metadata: {name: own, annotations: {kubectl.kubernetes.io/last-applied-configuration: QQ}}
stringData: {pin: QQ}
dta: {misspelt: QQ}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, data: {whole: a, part: 'a:b'}}
---
apiVersion: example.com/v1
kind: Bundle
metadata: {name: nested}
spec:
  objects: [{kind: Secret, data: {a: QQ}}]
  text: |
    kind: Secret
    stringData: {a: QQ}
";
    assert_snapshot!(shown_without_secrets(project), @r"
    target app: kustomization, 4 -> 4 objects
      ~ Bundle nested (example.com/v1)
          ~ spec.objects[0].data.a: *** -> ***
          ~ spec.text: *** -> ***
      ~ ConfigMap copy (v1)
          ~ data.part: *** -> ***
          ~ data.whole: *** -> ***
      ~ Secret made (v1)
          ~ data.token: *** -> ***
      ~ Secret own (v1)
          ~ dta.misspelt: *** -> ***
          ~ metadata.annotations.[kubectl.kubernetes.io/last-applied-configuration]: *** -> ***
          ~ stringData.pin: *** -> ***

    Since main (0123456789): 0 added, 0 removed, 4 changed in 1 of 1 target; 0 rights gained, 0 lost; 0 hazards
    ");
}

#[test]
fn a_value_is_followed_through_the_functions_of_a_chart() {
    for entry in [
        r#"a: {{ dict "user" .Values.user "pin" .Values.pin | toJson | b64enc }}"#,
        r#"{{ dict "a" (printf "%s:%s" .Values.user .Values.pin) | toYaml }}"#,
        r#"{{ dict "a" (printf "%s\n%s" .Values.user .Values.pin | b64enc) | toYaml }}"#,
        r#"a: {{ htpasswd .Values.user .Values.pin | quote }}"#,
        r#"a: {{ printf "%s:%s" .Values.user .Values.pin | squote }}"#,
    ] {
        // In a helper, only origins can tell which values are the Secret's.
        let project = CLUSTER.replace("SPEC", "prune: true")
            + "\
#- apps/db.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: shop}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  values: {user: me, pin: QQ}
#- chart/Chart.yaml
{apiVersion: v2, name: db, version: 1.0.0}
#- chart/templates/secret.yaml
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {{ include \"entry\" . | nindent 2 }}
#- chart/templates/_entry.tpl
{{ define \"entry\" }}"
            + entry
            + "{{ end }}\n";
        assert!(shown_without_secrets(&project).contains("spec.values.pin: *** -> ***"), "{entry}");
    }
}

#[test]
fn values_stay_hidden_through_variables_and_charts() {
    let project = CLUSTER.replace("SPEC", "postBuild: {substituteFrom: [{kind: Secret, name: vars}], substitute: {INLINE: QQ}}")
        + "\
---
apiVersion: v1
kind: Secret
metadata: {name: vars, namespace: flux-system}
stringData: {PIN: QQ, LONG: QQ-long-password}
#- apps/all.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: web, namespace: shop}
data: {short: 'pin=${PIN}', cut: '${LONG:0:4}', upper: '${LONG^^}', '${PIN}': key}
---
{apiVersion: v1, kind: Secret, metadata: {name: own, namespace: shop}, stringData: {a: '${INLINE}', values.yaml: 'from: QQ', one: QQ}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: '${PIN}'}
roleRef: {kind: ClusterRole, name: auditor}
subjects: [{kind: User, name: '${LONG}'}, {kind: Group, name: '${PIN}'}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: shop}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  valuesFrom: [{kind: Secret, name: own}, {kind: Secret, name: own, valuesKey: one, targetPath: path}]
  values: {pin: '${PIN}', password: QQ}
#- chart/Chart.yaml
{apiVersion: v2, name: db, version: 1.0.0}
#- chart/templates/all.yaml
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ .Values.password | b64enc }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: db}
data:
  encoded: {{ .Values.pin | b64enc }}
  joined: {{ printf \"%s:%s\" .Release.Name .Values.pin | quote }}
  from: {{ .Values.from }}
  path: {{ .Values.path }}
  file: |
    first line
    pin = {{ .Values.pin }}
";
    assert_snapshot!(shown_without_secrets(&project), @r"
    target prod: cluster, 9 -> 9 objects
      - ClusterRoleBinding *** (rbac.authorization.k8s.io/v1)
      + ClusterRoleBinding *** (rbac.authorization.k8s.io/v1)
      ~ ConfigMap shop/db (v1)
          ~ data.encoded: *** -> ***
          ~ data.file: *** -> ***
          ~ data.from: *** -> ***
          ~ data.joined: *** -> ***
          ~ data.path: *** -> ***
      ~ ConfigMap shop/web (v1)
          ~ data.cut: *** -> ***
          ~ data.short: *** -> ***
          ~ data.upper: *** -> ***
          - data.***: key
          + data.***: key
      ~ HelmRelease shop/db (helm.toolkit.fluxcd.io/v2)
          ~ spec.values.password: *** -> ***
          ~ spec.values.pin: *** -> ***
      ~ Kustomization flux-system/apps (kustomize.toolkit.fluxcd.io/v1)
          ~ spec.postBuild.substitute.INLINE: *** -> ***
      ~ Secret flux-system/vars (v1)
          ~ stringData.LONG: *** -> ***
          ~ stringData.PIN: *** -> ***
      ~ Secret shop/db (v1)
          ~ data.password: *** -> ***
      ~ Secret shop/own (v1)
          ~ stringData.a: *** -> ***
          ~ stringData.one: *** -> ***
          ~ stringData.[values.yaml]: *** -> ***

    rights in prod
      + user *** gains the unknown rules of ClusterRole auditor cluster-wide
      - user *** loses the unknown rules of ClusterRole auditor cluster-wide
      + group *** gains the unknown rules of ClusterRole auditor cluster-wide
      - group *** loses the unknown rules of ClusterRole auditor cluster-wide

    Since main (0123456789): 1 added, 1 removed, 7 changed in 1 of 1 target; 2 rights gained, 2 lost; 0 hazards
    ");
}
