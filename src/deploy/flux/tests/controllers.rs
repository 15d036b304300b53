use super::{assert_says, cluster, config_map};

fn settings() -> String {
    config_map("apps/a.yaml", "a")
}

fn controller(namespace: &str, arguments: &str) -> String {
    format!(
        "#- clusters/prod/{namespace}.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {{name: kustomize-controller, namespace: {namespace}}}
spec: {{template: {{spec: {{containers: [{{name: a, image: 'ghcr.io/fluxcd/kustomize-controller:v1.8.5', args: [{arguments}]}}]}}}}}}
"
    )
}

/// A Kustomization in `default` with the source of `flux-system`.
fn tenant(files: &str) -> String {
    let source = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";
    cluster("", source, &(settings() + files))
        .replace("name: apps, namespace: flux-system", "name: apps, namespace: default")
}

fn source(kind: &str, spec: &str) -> String {
    format!(
        "#- a.yaml\napiVersion: source.toolkit.fluxcd.io/v1\nkind: {kind}\nmetadata: {{name: a}}\nspec: {{{spec}}}\n"
    )
}

#[test]
fn an_object_needs_a_namespace_from_somewhere() {
    let unplaced = settings().replace(", namespace: default", "");
    let broken = |spec: &str, files: &str| {
        crate::testing::rules_broken(&cluster("", spec, files)).contains(&"schema/no-namespace".to_owned())
    };
    assert!(broken("", &unplaced));
    assert!(!broken("targetNamespace: default", &unplaced));
    assert!(!broken("", &unplaced.replace("ConfigMap", "Namespace")));
    assert!(!broken("", &unplaced.replace("v1", "example.com/v1")));
    assert!(!broken("", &unplaced.replace("name: a", "name: a, labels: {kustomize.toolkit.fluxcd.io/ssa: ignore}")));
    let remote = "#- apps/kustomization.yaml\nresources: [a.yaml]\ncomponents: ['https://git.example.com/a/b//c']\n";
    assert!(!broken("", &(unplaced + remote)));
}

#[test]
fn a_health_check_names_an_object_with_its_namespace() {
    let project = |entry: &str, more: &str| cluster("", &format!("healthChecks: [{{{entry}}}], {more}"), &settings());
    assert_says(&project("apiVersion: v1, kind: ConfigMap, name: a, namespace: default", ""), &[]);
    assert_says(&project("apiVersion: v1, kind: ConfigMap, name: a", ""), &["Error[graph/unknown-health-check]"]);
    let renamed = "kind: Deployment, name: web, namespace: default";
    assert_says(&project(renamed, ""), &["waits for Deployment default/web, which nothing in this cluster makes"]);
    assert_says(&project(renamed, "wait: true"), &[]);
}

#[test]
fn expressions_must_compile() {
    let ready =
        |text: &str| cluster("", &format!("dependsOn: [{{name: flux-system, readyExpr: \"{text}\"}}]"), &settings());
    assert_says(&ready("dep.status.conditions.exists(c, c.type == 'Ready') && self.spec.prune"), &[]);
    assert_says(&ready("status.ready == true"), &["`status` is not defined"]);
    assert_says(&ready("dep.status.ready"), &["whose type is not bool"]);
    assert_says(&ready("base64.encode(b'a') == 'a'"), &["Unchecked an expression of"]);
    let health = |texts: &[&str]| {
        let checks: Vec<String> =
            texts.iter().map(|it| format!("{{apiVersion: a.io/v1, kind: A, current: '{it}'}}")).collect();
        cluster("", &format!("healthCheckExprs: [{}]", checks.join(", ")), &settings())
    };
    assert_says(&health(&["status.ready"]), &[]);
    assert_says(&health(&["status.ready = true"]), &["does not compile"]);
    assert_says(&health(&["a", "b"]), &["has `A` twice in `healthCheckExprs`"]);
}

#[test]
fn sources_that_source_controller_refuses() {
    for (kind, spec, complaint) in [
        ("HelmRepository", "url: 'oci://example.com/a'", Some("its `type` is not `oci`")),
        ("HelmRepository", "url: 'https://example.com', type: oci", Some("no oci:// URL")),
        ("HelmRepository", "url: 'oci://example.com/a', type: oci", None),
        ("OCIRepository", "url: 'oci://example.com/a:v1'", Some("has a tag or digest in its URL")),
        ("OCIRepository", "url: 'oci://example.com:5000/a', ref: {semver: '>=1.0.0-0'}", None),
        ("OCIRepository", "url: 'oci://example.com/${NAME:=a}'", None),
        ("OCIRepository", "url: 'oci://example.com/a', ref: {semver: latest}", Some("no range of versions")),
        ("GitRepository", "url: 'https://example.com/a', provider: github", Some("no `secretRef`")),
    ] {
        assert_says(&source(kind, spec), complaint.as_slice());
    }
}

#[test]
fn a_generator_needs_aliases_that_exist_once() {
    let generator =
        "#- a.yaml\napiVersion: source.extensions.fluxcd.io/v1beta1\nkind: ArtifactGenerator\nmetadata: {name: a}
spec:\n  sources: [{alias: a}, {alias: a}]\n  artifacts: [{name: b, copy: [{from: '@c/**'}]}]\n";
    assert_says(generator, &["has `a` twice in `sources`", "has no source for `@c/**`"]);
}

#[test]
fn a_lockdown_holds_if_every_controller_that_watches_has_it() {
    let locked = controller("flux-system", "--no-cross-namespace-refs");
    assert_says(
        &tenant(&locked),
        &["Error[build/lockdown] Kustomization default/apps names GitRepository flux-system/"],
    );
    assert_says(&tenant(&controller("flux-system", "--no-cross-namespace-refs=false")), &[]);
    assert_says(&tenant(&(locked + &controller("default", ""))), &[]);
    assert_says(&tenant(&controller("flux-system", "--no-cross-namespace-refs, --watch-all-namespaces=false")), &[]);
}

#[test]
fn a_remote_base_can_be_forbidden_and_a_remote_file_cannot() {
    let project = |url: &str| {
        let locked = controller("flux-system", "--no-remote-bases=true");
        cluster("", "", &format!("{locked}#- apps/kustomization.yaml\nresources: ['{url}']\n"))
    };
    assert_says(&project("https://example.com/a/b//c"), &["has a remote base", "Unchecked remote base"]);
    assert_says(&project("https://example.com/a.yaml"), &["Unchecked remote base"]);
}

#[test]
fn a_feature_needs_its_gate() {
    let project = |arguments: &str| {
        cluster(
            "",
            "decryption: {provider: sops, serviceAccountName: a}",
            &(controller("flux-system", arguments) + &settings()),
        )
    };
    assert_says(&project(""), &["needs the feature gate ObjectLevelWorkloadIdentity"]);
    assert_says(&project("'--feature-gates=A=false,ObjectLevelWorkloadIdentity=true', --feature-gates=B=true"), &[]);
}

#[test]
fn a_multitenant_instance_applies_as_the_default_account() {
    let instance = "#- clusters/prod/flux.yaml\napiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance
metadata: {name: flux, namespace: flux-system}\nspec: {cluster: {multitenant: true}}\n";
    let files = settings() + instance;
    assert_says(&cluster("", "", &files), &["Error[rbac/missing-verb] ServiceAccount flux-system/default cannot"]);
    assert_says(&cluster("", "serviceAccountName: kustomize-controller", &files), &[]);
}

#[test]
fn a_marker_needs_its_form_and_an_automation() {
    let automation = "#- clusters/prod/automation.yaml\napiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation\nmetadata: {name: a, namespace: flux-system}\n";
    let marked = settings() + "data:\n  a: b # {\"$imagepolicy\": \"web\"}\n  # c: d # {\"$imagepolicy\": \"a:b\"}\n";
    assert_says(&cluster("", "", &marked), &[]);
    assert_says(&cluster("", "", &(marked + automation)), &["`web` is no marker that Flux knows"]);
}

#[test]
fn what_flux_objects_name_must_exist() {
    for (api, kind, spec, missing) in [
        ("notification.toolkit.fluxcd.io/v1beta3", "Alert", "providerRef: {name: b}", "Provider"),
        ("source.toolkit.fluxcd.io/v1", "GitRepository", "include: [{repository: {name: b}}]", "GitRepository"),
        ("source.toolkit.fluxcd.io/v1", "Bucket", "proxySecretRef: {name: b}", "Secret"),
        ("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "sources: [{kind: Bucket, name: b}]", "Bucket"),
    ] {
        let file =
            format!("#- apps/a.yaml\napiVersion: {api}\nkind: {kind}\nmetadata: {{name: a, namespace: default}}\n");
        assert_says(&cluster("", "", &format!("{file}spec: {{{spec}}}\n")), &[&format!("needs {missing} default/b")]);
    }
}

#[test]
fn a_plugin_fails_the_build() {
    let files = "#- apps/kustomization.yaml\ngenerators: [plugin.yaml]
#- apps/plugin.yaml\napiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {name: a}\n";
    assert_says(&cluster("", "", files), &["Error[build/invalid] Flux runs only kustomize's built-in plugins"]);
}

#[test]
fn an_input_that_is_not_known_is_no_undefined_variable() {
    let files = settings() + "data: {a: '${unknown}'}\n";
    assert_says(&cluster("", "postBuild: {substitute: {A: b}}", &files), &[]);
}

#[test]
fn an_image_policy_needs_a_range_and_a_pattern_that_can_be_read() {
    let with = |range: &str, pattern: &str| {
        crate::testing::check(&format!(
            "#- policy.yaml\napiVersion: image.toolkit.fluxcd.io/v1\nkind: ImagePolicy\nmetadata: {{name: web}}\n\
             spec: {{policy: {{semver: {{range: '{range}'}}}}, filterTags: {{pattern: '{pattern}'}}}}\n"
        ))
    };
    assert_eq!(with(">=1.0.0-0", "^main-(?P<time>[0-9]+)$"), "");
    assert!(with("latest", "").contains("which is no range of versions"));
    assert!(with("1.x", "^(?!dev)").contains("which is no regular expression of Go"));
}
