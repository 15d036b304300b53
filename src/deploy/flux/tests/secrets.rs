use super::{assert_says, cluster, config_map};

const DECRYPTION: &str = "decryption: {provider: sops}";
const CIPHER: &str = "'ENC[AES256_GCM,data:Zm9v,type:str]'";

fn encrypted(api_version: &str, kind: &str, annotations: &str) -> String {
    format!(
        "#- apps/a.yaml\napiVersion: {api_version}\nkind: {kind}
metadata: {{name: a, namespace: default, annotations: {{{annotations}}}}}\nsops: {{mac: {CIPHER}}}\n"
    )
}

#[test]
fn an_operators_kind_may_arrive_encrypted() {
    assert_says(&cluster("", "", &encrypted("isindir.github.com/v1alpha3", "SopsSecret", "")), &[]);
    for kind in ["Secret", "ConfigMap"] {
        assert_says(&cluster("", "", &encrypted("v1", kind, "")), &["Error[build/missing-decryption]"]);
    }
}

#[test]
fn decryption_can_be_switched_off_from_flux_2_8() {
    let project = cluster("", "", &encrypted("v1", "Secret", "kustomize.toolkit.fluxcd.io/decrypt: Disabled"));
    assert_says(&project, &[]);
    assert_says(&format!("#- .seaworthy.yaml\nflux: '2.7'\n{project}"), &["Error[build/missing-decryption]"]);
}

#[test]
fn a_patch_is_decrypted_before_the_build_from_flux_2_5() {
    let files = format!(
        "#- apps/kustomization.yaml\nresources: [a.yaml]\npatches: [{{path: patch.yaml}}]\n{}#- apps/patch.yaml
apiVersion: {CIPHER}\nkind: {CIPHER}\nmetadata: {{name: {CIPHER}}}\nsops: {{mac: {CIPHER}}}\n",
        config_map("apps/a.yaml", "a")
    );
    assert_says(&cluster("", DECRYPTION, &files), &["Unchecked patch patch.yaml: SOPS has encrypted all of it"]);
    assert_says(&cluster("", "", &files), &["Error[patch/no-target]"]);
    let older = format!("#- .seaworthy.yaml\nflux: '2.4'\n{}", cluster("", DECRYPTION, &files));
    assert_says(&older, &["Error[patch/no-target]"]);
}

#[test]
fn only_the_files_of_a_secret_generator_are_decrypted() {
    let project = |generators: &[&str]| {
        let fields: String =
            generators.iter().map(|field| format!("{field}: [{{name: a, envs: [a.env]}}]\n")).collect();
        let file = "#- apps/a.env\nA=ENC[AES256_GCM,data:Zm9v,type:str]\nsops_version=3.9.0\n";
        cluster("", DECRYPTION, &format!("#- apps/kustomization.yaml\nnamespace: default\n{fields}{file}"))
    };
    assert_says(
        &project(&["configMapGenerator"]),
        &["Warning[build/missing-decryption] this file goes into a ConfigMap"],
    );
    assert_says(&project(&["secretGenerator"]), &[]);
    assert_says(&project(&["configMapGenerator", "secretGenerator"]), &[]);

    let without_decryption = |generators: &[&str]| project(generators).replace(DECRYPTION, "");
    assert_says(&without_decryption(&["configMapGenerator"]), &["Warning[build/missing-decryption]"]);
    assert_says(&without_decryption(&["secretGenerator"]), &["Error[build/missing-decryption]"]);
    assert_says(&without_decryption(&["configMapGenerator", "secretGenerator"]), &["Error[build/missing-decryption]"]);
}

#[test]
fn variables_do_not_come_from_binary_data() {
    let project = |data: &str| {
        let variables = config_map("clusters/prod/variables.yaml", "variables").replace("default", "flux-system");
        let files = format!("{variables}{data}\n{}data: {{mode: '${{MODE}}'}}\n", config_map("apps/a.yaml", "a"));
        cluster("", "postBuild: {substitute: {A: b}, substituteFrom: [{kind: ConfigMap, name: variables}]}", &files)
    };
    assert_says(&project("data: {MODE: fast}"), &[]);
    assert_says(&project("binaryData: {MODE: ZmFzdA==}"), &["[settings/undefined-variable]"]);
}

#[test]
fn an_object_that_flux_ignores_is_not_made() {
    let project = |policy: &str| {
        let files = format!(
            "#- apps/a.yaml\napiVersion: v1\nkind: Secret
metadata: {{name: a, namespace: default, annotations: {{kustomize.toolkit.fluxcd.io/ssa: {policy}}}}}
---\napiVersion: v1\nkind: Pod\nmetadata: {{name: web, namespace: default}}
spec: {{containers: [{{name: web, image: web, envFrom: [{{secretRef: {{name: a}}}}]}}]}}\n"
        );
        cluster("", "", &files)
    };
    assert_says(
        &project("Ignore"),
        &["Warning[refs/missing-secret] Pod default/web needs Secret default/a, which Flux is told"],
    );
    assert_says(&project("IfNotPresent"), &[]);
}
