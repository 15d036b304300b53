use super::{SETTINGS, application, assert_reports, cluster, names};
use crate::testing;

const OVERLAY: &str = "#- apps/web/kustomization.yaml
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: built-
commonAnnotations: {owner: a}
commonLabels: {team: a}
resources: [settings.yaml]
";

const CHART: &str = "#- apps/web/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- apps/web/templates/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.name | default \"chart\" }}
";

const VALUES: &str = "#- apps/web/envs/a.yaml\nname: a\n#- apps/web/envs/b.yaml\nname: b\n\
                      #- apps/web/envs/all/deep.yaml\nname: deep\n";

fn overlay(options: &str) -> String {
    application(options, &format!("{SETTINGS}{OVERLAY}"))
}

fn with_spec(spec: &str) -> String {
    cluster("Application", &format!("project: default, {spec}"), SETTINGS)
}

#[test]
fn empty_options_choose_no_tool() {
    assert_eq!(names(&overlay("directory: {recurse: false, jsonnet: {}}"), "ConfigMap"), ["built-settings"]);
    assert_eq!(names(&application("helm: {valueFiles: []}", SETTINGS), "ConfigMap"), ["settings"]);
    assert_reports(&application("helm: {}, kustomize: {forceCommonLabels: true}", SETTINGS), &[]);
}

#[test]
fn a_kustomization_wins_over_a_chart() {
    assert_eq!(names(&application("", &format!("{SETTINGS}{OVERLAY}{CHART}")), "ConfigMap"), ["built-settings"]);
}

#[test]
fn directory_options_make_a_kustomization_a_manifest() {
    assert_reports(&overlay("directory: {recurse: true}"), &["fails to apply kustomization.yaml"]);
    assert_reports(&overlay("directory: {recurse: true, exclude: kustomization.yaml}"), &[]);
}

#[test]
fn a_source_has_one_tool() {
    assert_reports(&overlay("kustomize: {nameSuffix: -a}, directory: {recurse: true}"), &["takes only one tool"]);
    assert_reports(&overlay("kustomize: {nameSuffix: -a}, directory: {recurse: false}"), &[]);
}

#[test]
fn a_source_needs_a_relative_path_or_a_chart_with_a_revision() {
    assert_reports(&with_spec("HERE, source: {REPO, path: /apps/web}"), &["/apps/web is absolute"]);
    assert_reports(&with_spec("HERE, source: {repoURL: 'https://a.example', chart: web}"), &["no `targetRevision`"]);
    assert_reports(
        &with_spec("HERE, source: {repoURL: 'https://a.example', targetRevision: v1}"),
        &["neither `path` nor"],
    );
    assert_reports(&with_spec("HERE"), &["neither `source` nor `sources`"]);
}

#[test]
fn a_url_needs_both_slashes() {
    let with = |url: &str| with_spec(&format!("HERE, source: {{repoURL: '{url}', path: apps/web}}"));
    assert_reports(&with("https:/git.example.com/fleet.git"), &["lacks a slash after `https:/`"]);
    assert_reports(&with("git.example.com:/fleet.git"), &[]);
    assert_reports(&with(""), &["an empty `repoURL`"]);
}

#[test]
fn the_revision_of_a_chart_is_a_version_or_a_range() {
    let with = |url: &str, revision: &str| {
        with_spec(&format!("HERE, source: {{repoURL: '{url}', chart: web, targetRevision: '{revision}'}}"))
    };
    assert_reports(&with("https://charts.example.com", "HEAD"), &["`HEAD` is no version of the chart web"]);
    assert_reports(&with("https://charts.example.com", "1.x"), &[]);
    assert_reports(&with("oci://registry.example.com/web", "latest"), &[]);
}

#[test]
fn a_destination_has_a_name_or_a_server() {
    let source = "source: {REPO, path: apps/web}";
    let both = "destination: {name: in-cluster, server: 'https://kubernetes.default.svc'}";
    assert_reports(&with_spec(&format!("{source}, {both}")), &["both `name` and `server`"]);
    assert_reports(&with_spec(&format!("{source}, destination: {{namespace: default}}")), &["neither `name` nor"]);
}

#[test]
fn a_ref_is_a_plain_name_of_one_repository() {
    let sources = |more: &str| with_spec(&format!("HERE, sources: [{{REPO, path: apps/web}}, {more}]"));
    assert_reports(&sources("{REPO, ref: values}"), &[]);
    assert_reports(&sources("{REPO, ref: my.values}"), &["may hold only letters"]);
    assert_reports(&sources("{REPO, ref: a}, {REPO, ref: a}"), &["taken by an earlier source"]);
    let chart =
        "{repoURL: 'https://a.example', chart: a, targetRevision: 1.0.0, ref: a, helm: {valueFiles: [$a/b.yaml]}}";
    assert_reports(&sources(chart), &["is that of a chart"]);
}

#[test]
fn patterns_for_values_files() {
    let with = |options: &str| application(&format!("helm: {{{options}}}"), &format!("{CHART}{VALUES}"));
    assert_eq!(names(&with("valueFiles: ['envs/a*.yaml']"), "ConfigMap"), ["a"]);
    assert_eq!(names(&with("valueFiles: ['../web/envs/**/*.yaml']"), "ConfigMap"), ["deep"]);
    assert_eq!(names(&with("valueFiles: [envs/b.yaml, envs/a.yaml, 'envs/*.yaml']"), "ConfigMap"), ["a"]);
    assert_reports(&with("valueFiles: ['envs/*.yml']"), &["no values file matches envs/*.yml"]);
    assert_reports(&with("valueFiles: ['envs/*.yml'], ignoreMissingValueFiles: true"), &[]);
}

#[test]
fn a_pattern_for_values_files_needs_a_new_argo_cd() {
    let pinned = |version: &str| {
        let url = format!("https://raw.githubusercontent.com/argoproj/argo-cd/v{version}/manifests/install.yaml");
        application("helm: {valueFiles: ['envs/*.yaml']}", &format!("{CHART}{VALUES}#- install.sh\ncurl {url}\n"))
    };
    assert_reports(&pinned("3.3.9"), &["needs Argo CD 3.4, and this repository installs 3.3"]);
    assert_reports(&pinned("3.4.0"), &[]);
}

#[test]
fn labels_and_annotations_are_overwritten_only_by_force() {
    assert_reports(&overlay("kustomize: {commonLabels: {team: b}}"), &["sets `team` already"]);
    assert_reports(&overlay("kustomize: {commonAnnotations: {owner: a}}"), &["sets `owner` already"]);
    assert_reports(&overlay("kustomize: {commonLabels: {team: b}, forceCommonLabels: true}"), &[]);
    assert_reports(&overlay("kustomize: {commonLabels: {team: b}, labelWithoutSelector: true}"), &[]);
    assert_reports(
        &overlay("kustomize: {commonLabels: {a: b}, labelIncludeTemplates: true}"),
        &["needs `labelWithout"],
    );
}

#[test]
fn a_document_without_a_kind_fails_if_the_file_looks_like_a_manifest() {
    let with = |text: &str| application("", &format!("{SETTINGS}{text}"));
    assert_reports(&with("---\napiVersion: v1\nmetadata: {name: a}\n"), &["has no `kind`"]);
    let nested = "#- apps/web/values.yaml\nextra: [{apiVersion: v1, kind: Secret, metadata: {name: a}}]\n";
    assert_reports(&with(nested), &["Argo CD fails on values.yaml"]);
    assert_reports(&with("#- apps/web/values.yaml\nworkload: {kind: DaemonSet}\n"), &[]);
}

#[test]
fn a_double_star_in_include_needs_a_directory() {
    let files =
        format!("{SETTINGS}#- apps/web/a/b/c.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: deep}}\n");
    let with = |pattern: &str| application(&format!("directory: {{recurse: true, include: '{pattern}'}}"), &files);
    assert_eq!(names(&with("**/*.yaml"), "ConfigMap"), ["deep"]);
    assert_eq!(names(&with("{*.yaml,*.yml}"), "ConfigMap"), ["settings", "deep"]);
}

#[test]
fn a_hydrator_applies_its_dry_source() {
    let hydrator = "sourceHydrator: {drySource: {REPO, path: apps/web, targetRevision: HEAD}, \
                    syncSource: {targetBranch: prod, path: web}}";
    assert_eq!(names(&with_spec(&format!("HERE, {hydrator}")), "ConfigMap"), ["settings"]);
}

#[test]
fn helm_charts_need_a_build_option() {
    let chart = CHART.replace("apps/web/", "apps/web/charts/web/");
    let with = |data: &str| {
        let settings =
            format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: argocd-cm}}\ndata: {{{data}}}\n");
        let values = "#- apps/web/charts/web/values.yaml\nname: a\n";
        application(
            "",
            &format!("{settings}{chart}{values}#- apps/web/kustomization.yaml\nhelmCharts: [{{name: web}}]\n"),
        )
    };
    assert_reports(&with(""), &["Warning[build/helm-not-enabled]"]);
    assert_reports(&with("kustomize.buildOptions: --enable-helm"), &[]);
    assert!(!testing::check(&with("kustomize.buildOptions: --enable-helm")).contains("whether Argo CD builds"));
    let by_plugin = testing::check(&with("plugin.yaml: kustomize build --enable-helm"));
    assert!(by_plugin.contains("whether Argo CD builds with `--enable-helm`"), "{by_plugin}");
    assert!(!by_plugin.contains("build/helm-not-enabled"), "{by_plugin}");
}

#[test]
fn the_build_options_may_lift_the_load_restrictor_on_any_of_their_lines() {
    let with = |options: &str| {
        let app =
            "#- apps/web/kustomization.yaml\nconfigMapGenerator: [{name: a, files: [../a.txt]}]\n#- apps/a.txt\na\n";
        application("", &format!("{app}#- argocd/values.yaml\ncm:\n  {options}\n"))
    };
    assert_reports(&with("kustomize.buildOptions: --load-restrictor LoadRestrictionsNone"), &[]);
    assert_reports(&with("kustomize.buildOptions: --load-restrictor\n    LoadRestrictionsNone"), &[]);
    assert_reports(&with("# kustomize.buildOptions: --load_restrictor none"), &["Warning[build/load-restrictor]"]);
    let is_guessed = |options: &str| testing::check(&with(options)).contains("builds with `--load-restrictor`");
    assert!(!is_guessed("kustomize.buildOptions: >\n    --enable-helm\n\n    --load_restrictor none"));
    assert!(!is_guessed("path: /data/kustomize.buildOptions\n  value: --load_restrictor none"));
    assert!(is_guessed("kustomize.buildOptions: --enable-helm\n  other: --load_restrictor none"));
    assert!(is_guessed("plugin: kustomize build --load-restrictor LoadRestrictionsNone"));
}

#[test]
fn the_embedded_schema_is_sure_only_of_a_typo() {
    let with = |options: &str| application(options, SETTINGS).replace("sources: {", "kubernetes: '1.34'\nsources: {");
    assert_eq!(testing::check(&with("targetRevision: main")), "");
    assert_reports(&with("targetRevison: main"), &["Error[schema/unknown-field]"]);
    assert_reports(&with("project: default"), &["Warning[schema/unknown-field]"]);
    assert_reports(&with("somethingNew: true"), &["Warning[schema/unknown-field]"]);
    assert_reports(&with("targetRevision: 1.2"), &["Error[schema/wrong-type]"]);
}

#[test]
fn the_values_schema_can_be_skipped() {
    let files = format!("{CHART}#- apps/web/values.schema.json\n{{\"required\": [\"name\"]}}\n");
    assert_reports(&application("", &files), &["name"]);
    assert_reports(&application("helm: {skipSchemaValidation: true}", &files), &[]);
}

#[test]
fn a_chart_without_its_values_may_leave_a_revision_blank() {
    let chart = "#- root/Chart.yaml\n{apiVersion: v2, name: root, version: 1.0.0}\n#- root/templates/web.yaml
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec:
  project: default
  destination: {name: in-cluster}
  source: {repoURL: 'https://a.example', chart: web, targetRevision: '{{ .Values.revision }}'}
";
    assert_reports(chart, &[]);
    assert_reports(&format!("{chart}#- .seaworthy.yaml\nreleases: [{{chart: root}}]\n"), &["no `targetRevision`"]);
}

#[test]
fn another_repository_may_hold_any_account_of_its_namespace() {
    let with_other = |source: &str, namespace: &str| {
        let files = format!(
            "---\n{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: private, namespace: argocd}},\n \
             spec: {{project: default, destination: {{name: in-cluster, namespace: {namespace}}},\n  \
             source: {{repoURL: 'https://git.example.com/private.git', targetRevision: v1, {source}}}}}}}\n\
             #- apps/web/pod.yaml\n{{apiVersion: v1, kind: Pod, metadata: {{name: web}},\n \
             spec: {{serviceAccountName: shop, containers: [{{name: web, image: web}}]}}}}\n"
        );
        application("", &files)
    };
    assert_reports(&with_other("path: settings", "default"), &["Warning[refs/missing-service-account]"]);
    assert_reports(&with_other("path: settings", "argocd"), &["Error[refs/missing-service-account]"]);
    assert_reports(&with_other("chart: settings", "default"), &["Error[refs/missing-service-account]"]);
}

#[test]
fn a_directory_with_a_helmfile_is_left_to_a_plugin() {
    let project = application("", "#- apps/web/helmfile.yaml\n# apiVersion: kind: metadata:\nreleases: []\n");
    assert_reports(&project, &[]);
    assert!(crate::testing::check(&project).contains("Application argocd/web: it is built by a plugin"));
    assert_reports(&project.replace("helmfile.yaml", "list.yaml"), &["Argo CD fails on list.yaml"]);
}

#[test]
fn a_release_name_may_have_a_placeholder() {
    let with = |name: &str| {
        let chart = "#- apps/web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}\n";
        super::application(&format!("helm: {{releaseName: {name}}}"), chart)
    };
    assert_reports(&with("web-__ENV__"), &[]);
    assert_reports(&with("web_prod"), &["Helm refuses the release name"]);
}
