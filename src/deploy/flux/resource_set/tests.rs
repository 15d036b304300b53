use crate::testing::{check, with_project};

fn cluster(spec: &str, more: &str) -> String {
    format!(
        "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- clusters/prod/sets.yaml\napiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\n\
         metadata: {{name: teams, namespace: flux-system}}\nspec:\n{spec}\n{more}\n#- clusters/prod/sync.yaml\n\
         apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: flux-system, namespace: flux-system}}\n\
         spec: {{path: clusters/prod, interval: 1m, prune: true, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n"
    )
}

fn config_map(name: &str, rest: &str) -> String {
    format!(
        "  resources:\n  - apiVersion: v1\n    kind: ConfigMap\n    metadata:\n      namespace: default\n      name: {name}\n{rest}"
    )
}

fn provider(name: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSetInputProvider, \
         metadata: {{name: {name}, namespace: flux-system, labels: {{app: a}}}}, spec: {spec}}}\n"
    )
}

/// The name and data of each ConfigMap.
fn made(spec: &str, more: &str) -> Vec<String> {
    with_project(&cluster(spec, more), |project| {
        let maps = project.targets[0].index.of_kind("", "ConfigMap");
        maps.map(|map| format!("{} {}", map.name, map.node["data"].to_go_json())).collect()
    })
}

#[test]
fn each_input_gives_an_object_unless_it_is_there_already_or_switched_off() {
    let rest = "      annotations:\n        fluxcd.controlplane.io/reconcile: << if inputs.wanted >>enabled<< else >>disabled<< end >>\n    \
        data:\n      count: << inputs.count | quote >>\n      kept: '{{ .Values.a }}'";
    let inputs = "  inputs: [{team: A b, count: 1, wanted: true}, {team: a-b, count: 2, wanted: true}, {team: c, count: 3, wanted: false}]\n";
    let spec = format!("{inputs}{}", config_map("<< inputs.team | slugify >>", rest));
    assert_eq!(made(&spec, ""), [r#"a-b {"count":"1","kept":"{{ .Values.a }}"}"#]);
}

#[test]
fn providers_add_inputs_and_can_be_permuted() {
    let fixed = provider("my-zone", "{type: Static, defaultValues: {name: eu}}");
    let flat = format!(
        "  inputs: [{{name: a}}]\n  inputsFrom: [{{selector: {{matchLabels: {{app: a}}}}}}]\n{}",
        config_map("<< inputs.name >>", "")
    );
    assert_eq!(made(&flat, &fixed), ["a null", "eu null"]);
    let permuted = "  inputStrategy: {name: Permute}\n  inputs: [{name: a}, {name: b}]\n  inputsFrom: [{name: my-zone}]\n  resourcesTemplate: |\n    \
        {apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: << inputs.teams.name >>-<< inputs.my_zone.name >>}}";
    assert_eq!(made(permuted, &fixed), ["a-eu null", "b-eu null"]);
}

#[test]
fn what_a_server_provides_is_unknown_and_the_rest_is_checked() {
    let spec = format!("  inputsFrom: [{{name: pulls}}]\n{}", config_map("pr-<< inputs.branch >>", "    dta: {}"));
    let found = check(&cluster(&spec, &provider("pulls", "{type: GitHubPullRequest, url: 'https://example.com/a/b'}")));
    assert!(
        found.contains("unknown field `dta`") && found.contains("a provider of the type GitHubPullRequest"),
        "{found}"
    );
}

#[test]
fn a_fault_is_reported_at_the_template_or_at_the_input() {
    let found = check(&cluster(&format!("  inputs: [{{team: a}}]\n{}", config_map("<< inputs.taem >>", "")), ""));
    assert!(found.starts_with("clusters/prod/sets.yaml:11 Error[build/template-error]"), "{found}");
    let found =
        check(&cluster(&format!("  inputs: [{{team: Not_Valid}}]\n{}", config_map("<< inputs.team >>", "")), ""));
    assert!(found.starts_with("clusters/prod/sets.yaml:5 Error[schema/"), "{found}");
    let found = check(&cluster("  inputStrategy: {name: Shuffle}", ""));
    assert!(found.starts_with("clusters/prod/sets.yaml:5 ") && found.contains("Flatten"), "{found}");
}

#[test]
fn a_copy_has_the_data_of_its_source() {
    let source =
        "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: info, namespace: flux-system}, data: {zone: eu}}";
    let spec = config_map("copy", "      annotations: {fluxcd.controlplane.io/copyFrom: flux-system/info}");
    assert_eq!(made(&spec, source), [r#"info {"zone":"eu"}"#, r#"copy {"zone":"eu"}"#]);
}

#[test]
fn a_dependency_must_exist() {
    let spec = "  dependsOn: [{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, name: polices, namespace: flux-system}]";
    let found = check(&cluster(spec, ""));
    assert!(found.starts_with("clusters/prod/sets.yaml:5 Error[graph/unknown-dependency]"), "{found}");
}

#[test]
fn the_source_of_a_copy_must_exist() {
    let spec = config_map("copy", "      annotations: {fluxcd.controlplane.io/copyFrom: flux-system/info}");
    let found = check(&cluster(&spec, ""));
    assert!(found.contains("ConfigMap default/copy needs ConfigMap flux-system/info"), "{found}");
}

#[test]
fn a_copy_of_an_unknown_secret_may_have_any_keys() {
    let spec = config_map(
        "copy",
        "      annotations: {fluxcd.controlplane.io/copyFrom: flux-system/login}\n    type: kubernetes.io/tls",
    );
    let found = check(&cluster(&spec.replace("ConfigMap", "Secret"), ""));
    assert!(!found.contains("Error"), "{found}");
}

#[test]
fn a_tenant_directory_with_the_name_of_the_cluster_is_not_the_cluster() {
    let spec = "  resources:
  - {apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: shop, namespace: default},
     spec: {interval: 1m, url: 'oci://registry.example/shop'}}
  - {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: shop, namespace: default},
     spec: {interval: 1m, prune: true, path: ./prod, sourceRef: {kind: OCIRepository, name: shop}}}";
    let flat = cluster(spec, "");
    let nested = flat.replace("prod/sync.yaml", "prod/flux-system/sync.yaml")
        + "#- clusters/prod/flux-system/kustomization.yaml\nresources: [sync.yaml]\n";
    for project in [flat, nested] {
        let found = check(&project);
        assert!(found.contains("OCIRepository default/shop is not this repository"), "{found}");
    }
}

#[test]
fn an_instance_in_a_subdirectory_starts_a_cluster() {
    let project = "#- clusters/prod/flux-system/instance.yaml
apiVersion: fluxcd.controlplane.io/v1
kind: FluxInstance
metadata: {name: flux, namespace: flux-system}
spec: {sync: {kind: OCIRepository, url: 'oci://registry.example/fleet', ref: latest, path: clusters/prod}}
";
    let names = with_project(project, |project| Vec::from_iter(project.targets.iter().map(|it| it.name.clone())));
    assert_eq!(names, ["prod"]);
}
