//! Applications and releases outside an entry point, and the `clusters` generator.

use insta::assert_snapshot;

use crate::project::{Options, Project};
use crate::testing::{check, with_project};

const REPO: &str = "repoURL: 'https://git.example.com/fleet.git'";
const REMOTE: &str = "#- .git/config\n[remote \"origin\"]\nurl = https://git.example.com/fleet.git\n";
const FERRY: &str = "\
#- apps/ferry/Chart.yaml
{apiVersion: v2, name: ferry, version: 1.0.0}
#- apps/ferry/values.yaml
{size: default}
#- apps/ferry/templates/settings.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}, data: {size: '{{ .Values.size }}'}}
";

/// A chart at `directory` that prints one Application, whose source has `source` besides its URL.
fn parent(directory: &str, defaults: &str, source: &str) -> String {
    format!(
        "#- {directory}/Chart.yaml\n{{apiVersion: v2, name: {directory}, version: 1.0.0}}\n\
         #- {directory}/values.yaml\n{defaults}\n\
         #- {directory}/templates/app.yaml\napiVersion: argoproj.io/v1alpha1\nkind: Application\n\
         metadata: {{name: of-{directory}, namespace: argocd}}\nspec:\n  project: default\n  \
         destination: {{name: in-cluster, namespace: shop}}\n  source: {{{REPO}, {source}}}\n"
    )
}

const BY_ENVIRONMENT: &str = "path: apps/ferry, helm: {valueFiles: ['values-{{ .Values.env }}.yaml']}";

fn set(generator: &str, source: &str) -> String {
    format!(
        "{REMOTE}#- argo/set.yaml\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\n\
         metadata: {{name: web, namespace: argocd}}\nspec:\n  generators: [{generator}]\n  template:\n    \
         metadata: {{name: 'web-{{{{nameNormalized}}}}'}}\n    spec:\n      project: default\n      \
         destination: {{server: '{{{{server}}}}', namespace: shop}}\n      source: {{{REPO}, {source}}}\n"
    )
}

fn overlay(directory: &str) -> String {
    let name = directory.replace('/', "-");
    format!(
        "#- {directory}/kustomization.yaml\nconfigMapGenerator: [{{name: {name}, options: {{disableNameSuffixHash: true}}}}]\n"
    )
}

/// Each target with its standing and its ConfigMaps.
fn found(project: &str) -> String {
    with_project(project, |project| {
        let mut lines = String::new();
        for target in &project.targets {
            lines += &format!("{:?} {}, {}:", target.kind, target.name, target.standing().name());
            for map in target.index.of_kind("", "ConfigMap") {
                lines += &format!(" {}", map.name);
                lines.extend(map.node["data"]["size"].non_empty().map(|size| format!("={size}")));
            }
            lines += "\n";
        }
        lines
    })
}

#[test]
fn a_chart_of_applications_is_followed_to_any_depth_and_its_charts_are_not_rendered_bare() {
    let project = [
        REMOTE,
        FERRY,
        "#- apps/ferry/values-prod.yaml\nsize: large\n",
        &parent("middle", "env: none", BY_ENVIRONMENT),
        &parent("root", "{}", "path: middle, helm: {valuesObject: {env: prod}}"),
    ];
    assert_snapshot!(found(&project.concat()), @"Chart root, standalone: of-middle=large");
}

#[test]
fn each_environment_of_such_a_chart_is_deployed() {
    let project = [
        REMOTE,
        FERRY,
        "#- apps/ferry/values-prod.yaml\nsize: large\n#- root/values-prod.yaml\nenv: prod\n",
        &parent("root", "env: ''", BY_ENVIRONMENT),
    ];
    assert_snapshot!(found(&project.concat()), @r"
    Chart root, standalone: of-root=default
    Chart root:values-prod.yaml, deployed: of-root=large
    ");
}

#[test]
fn what_bare_defaults_ask_for_rests_on_them_and_broken_values_do_not() {
    let with = |defaults: &str| {
        check(
            &[REMOTE, FERRY, "#- apps/ferry/values-prod.yaml\nsize: [\n", &parent("root", defaults, BY_ENVIRONMENT)]
                .concat(),
        )
    };
    assert!(with("env: prod").contains("apps/ferry/values-prod.yaml:1 Error[build/"), "{}", with("env: prod"));
    assert!(with("env: sample").contains("Warning[build/missing-file]"), "{}", with("env: sample"));
    assert!(with("env: ''").contains("Note[build/missing-file]"), "{}", with("env: ''"));
}

#[test]
fn a_chart_that_deploys_itself_gives_each_object_once() {
    let own = "#- root/templates/map.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: own, namespace: shop}, data: {size: '{{ .Values.size }}'}}\n";
    let project = [REMOTE, &parent("root", "size: first", "path: root, helm: {valuesObject: {size: lasting}}"), own];
    assert_snapshot!(found(&project.concat()), @"Chart root, standalone: own=lasting");
}

#[test]
fn an_installation_is_followed_to_an_overlay() {
    let config = "#- .seaworthy.yaml\nreleases: [{chart: root, target: prod}]\n";
    let project = [REMOTE, config, &parent("root", "{}", "path: web"), &overlay("web")];
    assert_snapshot!(found(&project.concat()), @"Installation prod, deployed: web");
}

#[test]
fn base_is_an_environment_if_its_file_says_so() {
    let with = |base: &str| {
        found(&format!(
            "{FERRY}#- apps/ferry/values-base.yaml\n{base}size: small\n#- apps/ferry/values-prod.yaml\nname: prod\nglobal: {{}}\n"
        ))
    };
    assert!(with("").contains("values-prod.yaml, standalone: release-name=small"));
    assert!(with("name: base\n").contains("values-prod.yaml, standalone: release-name=default"));
}

#[test]
fn standard_input_is_followed() {
    let application = format!(
        "#- -\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: piped}}\nspec: {{source: {{{REPO}, path: apps/ferry}}}}\n"
    );
    let workspace = std::sync::Arc::new(crate::testing::workspace(&[REMOTE, FERRY, &application].concat()));
    let input = workspace.files.read(&workspace.files.root().join("-")).ok();
    let project = Project::load(&workspace, &Default::default(), &Options { input, ..Default::default() });
    let [target] = &project.targets[..] else { panic!("one target") };
    assert_eq!(target.index.of_kind("", "ConfigMap").map(|map| map.name.as_str()).collect::<Vec<_>>(), ["piped"]);
}

#[test]
fn clusters_come_from_secrets_the_config_and_argo_cd_itself() {
    let secret = "#- argo/edge.yaml\napiVersion: v1\nkind: Secret\n\
        metadata: {name: edge, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster, env: prod}}\n\
        stringData: {name: Edge_1, server: 'https://edge.example.com'}\n";
    let config = "#- .seaworthy.yaml\nclusters: [{name: lab, server: 'https://lab.example.com', labels: {env: dev}}]\n";
    let with = |generator: &str, size: &str| {
        let source = format!("path: apps/ferry, helm: {{valuesObject: {{size: '{size}'}}}}");
        found(&[&set(generator, &source), FERRY, secret, config].concat())
    };
    assert_snapshot!(with("{clusters: {values: {of: 'of-{{name}}'}}}", "{{values.of}}"), @r"
    Cluster argo, deployed: web-in-cluster=of-in-cluster
    Destination argo:edge.example.com, deployed: web-edge-1=of-Edge_1
    Destination argo:lab.example.com, deployed: web-lab=of-lab
    ");
    assert_snapshot!(with("{clusters: {selector: {matchLabels: {env: prod}}}}", "{{metadata.labels.env}}"), @r"
    Cluster argo, deployed:
    Destination argo:edge.example.com, deployed: web-edge-1=prod
    ");
}

#[test]
fn a_stand_in_has_the_labels_of_its_selector_also_in_a_matrix() {
    let generator = "{matrix: {generators: [{clusters: {selector: {matchLabels: {env: prod}}}}, {list: {elements: [{app: web}]}}]}}";
    let known = [set(generator, "path: '{{app}}/{{metadata.labels.env}}'"), overlay("web/prod")];
    assert_snapshot!(found(&known.concat()), @r"
    Cluster argo, deployed:
    Destination argo:any-env-prod, standalone: web-prod
    ");
    let unknown = [set(generator, "path: '{{app}}/{{metadata.labels.zone}}'"), overlay("web/prod")];
    assert_snapshot!(check(&unknown.concat()), @"argo/set.yaml:11 Unchecked Application argocd/web-${name.any-env-prod}: its path web/${labels.zone} is not known offline");
}

#[test]
fn a_merge_names_clusters_and_those_without_a_directory_are_listed() {
    let generator = "{merge: {mergeKeys: [nameNormalized], generators: [{clusters: {values: {dir: base}}}, \
        {list: {elements: [{nameNormalized: eu, values.dir: eu}, {nameNormalized: us, values.dir: us}]}}]}}";
    let project = [set(generator, "path: 'web/{{values.dir}}'"), overlay("web/base"), overlay("web/eu")].concat();
    assert_snapshot!(found(&project), @r"
    Cluster argo, deployed:
    Destination argo:any, standalone: web-base
    Destination argo:eu, standalone: web-eu
    ");
    assert!(check(&project).contains("Unchecked cluster us"), "{}", check(&project));
    let listed = check(&format!("{project}#- .seaworthy.yaml\nclusters: [{{name: us}}]\n"));
    assert!(listed.contains("Error[build/missing-file] web/us"), "{listed}");
}

#[test]
fn a_constant_path_must_exist_and_a_selector_makes_that_an_assumption() {
    let with = |generator: &str| check(&[set(generator, "path: web/gone"), overlay("web/base")].concat());
    assert!(with("{clusters: {}}").contains("Error[build/missing-file]"));
    assert!(with("{clusters: {selector: {matchLabels: {env: prod}}}}").contains("Warning[build/missing-file]"));
}

fn release(file: &str, chart: &str, size: &str) -> String {
    format!(
        "#- {file}\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: ferry, namespace: shop}}\n\
         spec: {{values: {{size: {size}}}, chart: {{spec: {{chart: {chart}, sourceRef: {{kind: HelmRepository, name: all}}}}}}}}\n"
    )
}

#[test]
fn a_teams_releases_are_rendered_or_listed_unless_they_are_not_deployed() {
    let project = [
        "#- .seaworthy.yaml\ncharts: [apps]\n",
        FERRY,
        "#- prod/kustomization.yaml\nresources: [release.yaml]\n",
        &release("prod/release.yaml", "ferry", "large"),
        &release("loose/a.yaml", "ferry", "a"),
        &release("loose/b.yaml", "ferry", "b"),
        &release("other/release.yaml", "tug", "small"),
        &release("examples/release.yaml", "barge", "small"),
    ]
    .concat();
    assert_snapshot!(found(&project), @r"
    Kustomization prod, standalone: ferry=large
    Manifests examples, not deployed:
    Manifests loose, standalone: ferry=a ferry=b
    Manifests other, standalone:
    ");
    let report = check(&project);
    assert!(report.contains("tug") && !report.contains("barge"), "{report}");
}

fn artifact_cluster(url: &str, path: &str) -> String {
    format!(
        "#- fleet/sync.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: web, namespace: shop}}\nspec: {{path: {path}, sourceRef: {{kind: OCIRepository, name: web}}}}\n---\n\
         apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {{name: web, namespace: shop}}\nspec: {{url: '{url}'}}\n"
    )
}

#[test]
fn an_artifact_is_the_directory_that_it_is_named_after_and_a_pushed_one_is_not_left_out() {
    let cluster = artifact_cluster("oci://registry.example.com/fleet/web", "./prod");
    let project = [REMOTE, &cluster, &overlay("oci/web/prod"), &overlay("oci/web/edge")].concat();
    assert_snapshot!(found(&project), @r"
    Cluster fleet, deployed: oci-web-prod
    Unreached oci/web/edge, not deployed: oci-web-edge
    ");
    let script = "#- push.sh\nflux push artifact \"oci://$REGISTRY/$app\" \\\n  --path=\"./oci/${app}\"\n";
    assert_snapshot!(found(&format!("{project}{script}")), @r"
    Cluster fleet, deployed: oci-web-prod
    Kustomization oci/web/edge, standalone: oci-web-edge
    ");
}
