use crate::project::{Standing, TargetKind};
use crate::testing::{check, with_project};

const PROJECT: &str = r#"#- chart/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- chart/templates/settings.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {a: "{{ .Values.a }}", b: "{{ .Values.image.tag }}"}}
#- prod.yaml
a: prod
#- k8s/kustomization.yaml
resources: []
#- skaffold.yaml
apiVersion: skaffold/v4beta11
kind: Config
manifests:
  kustomize: {paths: [k8s]}
  helm:
    releases:
    - {name: web, chartPath: chart, overrides: {a: base}, setValueTemplates: {image: {tag: "{{.IMAGE_TAG}}"}}}
profiles:
"#;

#[test]
fn each_profile_that_changes_a_release_is_an_installation() {
    let profiles = "- {name: fast, build: {local: {push: false}}}\n\
        - {name: qa, patches: [{path: /manifests/helm/releases/0/overrides/a, value: qa}]}\n\
        - {name: prod, manifests: {helm: {releases: [{name: web, chartPath: chart, valuesFiles: [prod.yaml], setValues: {image.tag: 2}}]}}}\n";
    with_project(&format!("{PROJECT}{profiles}"), |project| {
        let installations = project.targets.iter().filter(|target| target.kind == TargetKind::Installation);
        let found: Vec<String> = installations
            .map(|it| format!("{} {}", it.name, it.index.objects()[0].node["data"].to_go_json()))
            .collect();
        let expected = [
            r#"skaffold.yaml {"a":"base","b":"${unknown}"}"#,
            r#"skaffold.yaml:prod {"a":"prod","b":"2"}"#,
            r#"skaffold.yaml:qa {"a":"qa","b":"${unknown}"}"#,
        ];
        assert_eq!(found, expected);
        assert_eq!(project.target("k8s").unwrap().standing(), Standing::Deployed);
    });
}

#[test]
fn a_patch_or_a_path_that_leads_nowhere_is_an_error() {
    for (profile, expected) in [
        ("patches: [{path: /manifests/helm/releases/1/name, value: a}]", "has no /manifests/helm/releases/1/name"),
        (
            "patches: [{path: /manifests/helm/releases/0/namespace, value: a}]",
            "has no /manifests/helm/releases/0/namespace",
        ),
        ("manifests: {kustomize: {paths: [k8s/qa]}}", "k8s/qa does not exist"),
    ] {
        let found = check(&format!("{PROJECT}- {{name: qa, {profile}}}\n"));
        assert!(found.starts_with("skaffold.yaml:9 Error") && found.contains(expected), "{found}");
    }
}

#[test]
fn a_profile_may_patch_what_another_one_adds() {
    let profiles = "- {name: a, patches: [{op: add, path: /manifests/helm/releases/0/namespace, value: a}]}\n\
        - {name: b, patches: [{path: /manifests/helm/releases/0/namespace, value: b}]}\n";
    let expected = "skaffold.yaml:10 Unchecked skaffold profile b: its patches apply only after another profile\n";
    assert_eq!(check(&format!("{PROJECT}{profiles}")), expected);
}
