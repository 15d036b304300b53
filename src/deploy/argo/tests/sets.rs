use super::{SETTINGS, assert_reports, cluster, names};

const GO: &str = "goTemplate: true,";
const STRICT: &str = "goTemplate: true, goTemplateOptions: [missingkey=error],";
const ONE: &str = "{list: {elements: [{app: web}]}}";

fn set(options: &str, generator: &str, name: &str) -> String {
    let spec = "spec: {project: default, HERE, source: {REPO, path: apps/web}}";
    let template = format!("template: {{metadata: {{name: '{name}'}}, {spec}}}");
    cluster("ApplicationSet", &format!("{options} generators: [{generator}], {template}"), SETTINGS)
}

fn directories(pattern: &str) -> String {
    format!("{{git: {{REPO, revision: HEAD, directories: [{{path: '{pattern}'}}]}}}}")
}

fn matrix(children: &[&str]) -> String {
    format!("{{matrix: {{generators: [{}]}}}}", children.join(", "))
}

#[test]
fn values_in_a_matrix_read_either_generator() {
    let git = "{git: {REPO, directories: [{path: 'apps/*'}], values: {a: '{{ .env }}', b: '{{ .path.basename }}'}}}";
    let project = set(STRICT, &matrix(&["{list: {elements: [{env: prod}]}}", git]), "{{ .values.a }}-{{ .values.b }}");
    assert_eq!(names(&project, "Application"), ["prod-web"]);
    let pin = "#- install.sh\ncurl https://example.com/argoproj/argo-cd/v3.4.1/manifests/install.yaml\n";
    assert_reports(&format!("{project}{pin}"), &["needs Argo CD 3.5"]);
}

#[test]
fn a_pattern_for_directories_stays_on_one_level() {
    let project = set("", &directories("apps/**"), "{{path.basename}}") + "#- apps/web/deep/README\ntext\n";
    assert_eq!(names(&project, "Application"), ["web"]);
}

#[test]
fn a_pattern_for_directories_is_not_cleaned() {
    let project = set("", &directories("./apps/*"), "{{path.basename}}");
    assert!(names(&project, "Application").is_empty());
    assert_reports(&project, &["no directory can match ./apps/*"]);
}

#[test]
fn a_git_generator_needs_paths_and_files_with_maps() {
    assert_reports(&set("", "{git: {REPO}}", "web"), &["neither `directories` nor `files`"]);
    let files = set("", "{git: {REPO, files: [{path: 'envs/*.yaml'}]}}", "web");
    assert_reports(&format!("{files}#- envs/a.yaml\n[prod]\n"), &["must be a map"]);
}

#[test]
fn a_star_takes_slashes_in_files_unless_the_new_globbing_is_on() {
    let files = set("", "{git: {REPO, files: [{path: 'envs/*.yaml'}]}}", "{{env}}");
    let with = |setting: &str| {
        let project =
            format!("{files}#- envs/a.yaml\nenv: a\n#- envs/deep/b.yaml\nenv: b\n#- argo/values.yaml\n{setting}\n");
        names(&project, "Application")
    };
    let (key, variable) =
        ("applicationsetcontroller.enable.new.git.file.globbing", "ARGOCD_ENABLE_NEW_GIT_FILE_GLOBBING");
    for on in [
        "extraArgs: ['--enable-new-git-file-globbing']".to_owned(),
        format!("params:\n  {key}: \"true\""),
        format!("env:\n- name: {variable}\n  value: 'true'"),
    ] {
        assert_eq!(with(&on), ["a"], "{on}");
    }
    for off in [
        "extraArgs: [--enable-new-git-file-globbing=false]".to_owned(),
        format!("# {key}: true"),
        format!("{key}: false"),
        format!("env:\n- name: {variable}\n  valueFrom:\n    configMapKeyRef:\n      key: {key}\n      optional: true"),
    ] {
        assert_eq!(with(&off), ["a", "b"], "{off}");
    }
}

#[test]
fn the_url_of_a_git_generator_needs_both_slashes() {
    let generator = "{git: {repoURL: 'https:/git.example.com/fleet.git', directories: [{path: 'apps/*'}]}}";
    assert_reports(&set("", generator, "web"), &["lacks a slash"]);
}

#[test]
fn list_elements_hold_strings_without_go_templates() {
    let list = "{list: {elements: [{app: web, values: {replicas: 2}}]}}";
    assert_reports(&set("", list, "{{app}}"), &["`replicas` is"]);
    assert_reports(&set(GO, list, "{{ .app }}"), &[]);
    assert_reports(&set(GO, "{list: {elementsYaml: 'app: web'}}", "web"), &["`elementsYaml` is not a list"]);
}

#[test]
fn a_missing_key_fails_a_strict_template_wherever_it_is_read() {
    for name in [r#"{{ .other | default "web" }}"#, "web{{ if .other }}-a{{ end }}"] {
        assert_reports(&set(STRICT, ONE, name), &["no key `other`"]);
        assert_eq!(names(&set(GO, ONE, name), "Application"), ["web"]);
    }
    assert_eq!(names(&set(GO, ONE, r#"{{ .a.b | default "web" }}"#), "Application"), ["web"]);
    assert_eq!(names(&set(STRICT, ONE, r#"{{ dig "other" "web" . }}"#), "Application"), ["web"]);
}

#[test]
fn a_missing_key_prints_no_value() {
    assert_reports(&set(GO, ONE, "web{{ .other }}"), &["prints `<no value>`"]);
}

#[test]
fn argo_cd_has_its_own_functions() {
    assert_reports(&set(GO, ONE, r#"{{ required "a" .app }}"#), &["Argo CD has no function `required`"]);
    for (call, name) in [
        (r#"normalize "_A_b.c""#, "a-b.c"),
        (r#"slugify "feat/A__b.c""#, "feat-a-b-c"),
        (r#"slugify 7 "feat/login""#, "feat"),
        (r#"slugify 7 false "feat/login""#, "feat-lo"),
    ] {
        assert_eq!(names(&set(GO, ONE, &format!("{{{{ {call} }}}}")), "Application"), [name]);
    }
}

#[test]
fn an_unknown_parameter_stays_in_its_braces() {
    assert_reports(&set("", ONE, "{{apq}}"), &["no parameter `apq`"]);
    assert_reports(&set("", ONE, "{{ .app }}"), &["no parameter `.app`"]);
    assert_reports(&set("", "{clusters: {selector: {matchLabels: {a: b}}}}", "{{metadata.labels.zone}}"), &[]);
}

#[test]
fn an_unfilled_namespace_fails_only_the_objects_that_have_none() {
    let project = set("", ONE, "web").replace("namespace: default", "namespace: '{{zone}}'");
    assert_reports(&project, &["Error[build/invalid] the generator gives no parameter `zone`"]);
    let placed = project.replace("{name: settings}", "{name: settings, namespace: default}");
    assert_reports(&placed, &["Warning[build/invalid] the generator gives no parameter `zone`"]);
    assert_eq!(names(&placed, "ConfigMap"), ["settings"]);
    let creating =
        placed.replace("project: default,", "project: default, syncPolicy: {syncOptions: [CreateNamespace=true]},");
    assert_reports(&creating, &["Error[build/invalid]"]);
}

#[test]
fn a_clash_fails_a_matrix_without_go_templates() {
    let clash = matrix(&[ONE, "{list: {elements: [{app: shop}]}}"]);
    assert_reports(&set("", &clash, "{{app}}"), &["give `app`, with different values"]);
    assert_eq!(names(&set(GO, &clash, "{{ .app }}"), "Application"), ["web"]);
    assert_reports(&set("", &matrix(&[ONE, ONE]), "{{app}}"), &[]);
}

#[test]
fn a_matrix_has_two_generators_and_nests_once() {
    assert_reports(&set("", &matrix(&[ONE, ONE, ONE]), "web"), &["has 3 generators, and needs exactly two"]);
    let nested = matrix(&[ONE, &matrix(&[ONE, ONE])]);
    assert_reports(&set("", &nested, "web"), &[]);
    assert_reports(&set("", &matrix(&[ONE, &nested]), "web"), &["nests them only once"]);
    assert_reports(
        &set("", &matrix(&[ONE, "{list: {elements: []}, clusters: {}}"]), "web"),
        &["exactly one generator"],
    );
}

#[test]
fn merge_keys_tell_the_elements_apart() {
    let two = "{list: {elements: [{app: web, env: a}, {app: web, env: b}]}}";
    let merge = |keys: &str| set("", &format!("{{merge: {{mergeKeys: [{keys}], generators: [{ONE}, {two}]}}}}"), "web");
    assert_reports(&merge("app"), &["gives the same `app` twice"]);
    assert_reports(&merge("app, env"), &[]);
    assert_reports(&merge(""), &["no `mergeKeys`"]);
}

#[test]
fn a_patch_cannot_change_the_project() {
    assert_reports(&set(&format!("{GO} templatePatch: 'spec: {{project: other}}',"), ONE, "web"), &[]);
}

#[test]
fn a_set_may_create_the_application_that_holds_it() {
    let project = "\
#- .seaworthy.yaml
sources: {'https://git.example.com/fleet.git': .}
#- deploy.sh
helm template root bootstrap/root --namespace argocd | kubectl apply -f -
#- bootstrap/root/Chart.yaml
{apiVersion: v2, name: root, version: 1.0.0}
#- bootstrap/root/templates/set.yaml
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: bootstrap, namespace: argocd}
spec:
  generators: [{list: {elements: [{}]}}]
  template:
    metadata: {name: root}
    spec:
      project: default
      destination: {name: in-cluster, namespace: argocd}
      source: {repoURL: 'https://git.example.com/fleet.git', path: bootstrap/root}
";
    assert_reports(project, &[]);
}
