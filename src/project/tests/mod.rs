//! What is found in a repository, and what Flux and Argo CD make of it.

mod charts;

use insta::assert_snapshot;

use crate::testing::{check, with_project};

pub(super) fn config_map(path: &str, name: &str, data: &str) -> String {
    format!(
        "#- {path}\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: default}}\ndata: {{{data}}}\n"
    )
}

/// A Flux Kustomization, as one document.
fn layer(name: &str, spec: &str) -> String {
    let head = format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}"
    );
    let source = if spec.contains("sourceRef") { "" } else { "sourceRef: {kind: GitRepository, name: flux-system}, " };
    format!("---\n{head}\nspec: {{{source}{spec}}}\n")
}

fn release(spec: &str) -> String {
    let chart =
        "chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}";
    format!(
        "#- apps/release.yaml\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: shop, namespace: default}}\nspec: {{{chart}, {spec}}}\n"
    )
}

pub(super) fn argo(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: {kind}\nmetadata: {{name: {name}, namespace: argocd}}\nspec: {{{spec}}}\n"
    )
}

pub(super) const REPO: &str = "repoURL: 'https://git.example.com/platform.git'";
pub(super) const HERE: &str =
    "project: default, destination: {server: 'https://kubernetes.default.svc', namespace: shop}";
const CHART: &str = "\
#- chart/Chart.yaml
{apiVersion: v2, name: shop, version: 1.0.0}
#- chart/values.yaml
{a: default}
#- chart/templates/settings.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}}, data: {{ toJson .Values }}}
";

/// Each target with its ConfigMaps.
fn found(project: &str) -> String {
    with_project(project, |project| {
        let describe = |target: &super::Target| {
            let maps = target
                .index
                .of_kind("", "ConfigMap")
                .map(|map| format!("  {}/{} {}\n", map.namespace, map.name, map.node["data"].to_go_json()));
            format!("{:?} {}\n{}", target.kind, target.name, maps.collect::<String>())
        };
        project.targets.iter().map(describe).collect()
    })
}

/// Without what other families of rules say about these bare projects.
fn build_findings(project: &str) -> String {
    let is_wanted = |line: &&str| ["[build/", "[patch/", "[graph/", "Unchecked"].iter().any(|mark| line.contains(mark));
    check(project).lines().filter(is_wanted).map(|line| format!("{line}\n")).collect()
}

#[test]
fn each_kind_of_target() {
    let project = [
        format!("#- clusters/prod/sync.yaml\n{}", layer("apps", "path: ./apps")),
        config_map("clusters/prod/settings.yaml", "sibling", ""),
        format!("#- clusters/test/sync.yaml\n{}", layer("apps", "path: ./apps/web")),
        "#- apps/kustomization.yaml\nresources:\n  - web\n  # - old\n#- apps/web/kustomization.yaml\nresources: [web.yaml]\n#- apps/old/kustomization.yaml\nresources: []\n".into(),
        config_map("apps/web/web.yaml", "web", ""),
        "#- tools/kustomization.yaml\nnamePrefix: tool-\nresources: [../apps/web]\n".into(),
        format!("{CHART}#- chart/ci/big-values.yaml\na: big\n"),
        config_map("loose/deep/one.yaml", "one", ""),
        "#- loose/values.yaml\nreplicas: [\n#- .gitignore\n/build\n#- .seaworthy.yaml\nexclude: [examples/**]\n".into(),
        config_map("build/out.yaml", "ignored", ""),
        config_map("examples/a.yaml", "excluded", ""),
    ];
    assert_snapshot!(found(&project.concat()), @r#"
    Cluster prod
      default/sibling {}
      default/web {}
    Cluster test
      default/web {}
    Kustomization tools
      default/tool-web {}
    Chart chart
      default/release-name {"a":"default"}
    Chart chart:ci/big-values.yaml
      default/release-name {"a":"big"}
    Manifests loose
      default/one {}
    Unreached apps/old
    "#);
    let unpaired = "loose/values.yaml:1 Unchecked loose/values.yaml: nothing pairs these values with a chart\n";
    assert_eq!(build_findings(&project.concat()), unpaired);
}

#[test]
fn a_cluster_that_syncs_itself_is_rendered_once_and_patches_its_children() {
    let patch = "patches: [{target: {name: apps}, patch: '[{\"op\": \"add\", \"path\": \"/spec/postBuild\", \"value\": {\"substitute\": {\"V\": \"injected\"}}}]'}]";
    let project = [
        "#- clusters/prod/flux-system/kustomization.yaml\nresources: [sync.yaml]\n".into(),
        format!(
            "#- clusters/prod/flux-system/sync.yaml\n{}",
            layer("flux-system", &format!("path: ./clusters/prod, {patch}"))
        ),
        format!("#- clusters/prod/apps.yaml\n{}", layer("apps", "path: ./apps")),
        config_map("clusters/prod/settings.yaml", "once", ""),
        config_map("apps/web.yaml", "web", "v: '${V}'"),
    ];
    assert_snapshot!(found(&project.concat()), @r#"
    Cluster prod
      default/once {}
      default/web {"v":"injected"}
    "#);
    assert_eq!(build_findings(&project.concat()), "");
}

#[test]
fn a_flux_instance_is_an_entry_point_and_a_source_may_start_in_a_subdirectory() {
    let project = [
        "#- bootstrap/flux.yaml\napiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {name: flux, namespace: flux-system}\n".into(),
        "spec: {sync: {kind: OCIRepository, url: 'oci://registry.example.com/platform', path: envs/prod}}\n".into(),
        format!("#- k8s/envs/prod/apps.yaml\n{}", layer("apps", "path: apps, sourceRef: {kind: OCIRepository, name: flux-system}")),
        layer("tenant", "path: ./deploy, sourceRef: {kind: GitRepository, name: tenant}"),
        config_map("k8s/apps/web.yaml", "web", ""),
    ];
    assert_snapshot!(found(&project.concat()) + &build_findings(&project.concat()), @r"
    Cluster prod
      default/web {}
    k8s/envs/prod/apps.yaml:10 Unchecked Kustomization flux-system/tenant: GitRepository flux-system/tenant is not this repository
    ");
}

#[test]
fn the_config_says_where_a_source_is() {
    let cluster =
        format!("#- prod/sync.yaml\n{}", layer("apps", "path: ./apps, sourceRef: {kind: GitRepository, name: own}"));
    let project = |sources: &str| {
        format!(
            "{cluster}{}#- .seaworthy.yaml\nsources: {{{sources}}}\n",
            config_map("deep/er/apps/web.yaml", "web", "")
        )
    };
    assert_snapshot!(found(&project("GitRepository/flux-system/own: deep/er")), @r"
    Cluster prod
      default/web {}
    ");
    assert_snapshot!(build_findings(&project("GitRepository/own: .")), @r"prod/sync.yaml:5 Error[build/missing-file] ./apps does not exist");
}

#[test]
fn variables_come_from_a_sibling_layer_and_encrypted_ones_stay_unknown() {
    let from = "postBuild: {substitute: {C: inline}, substituteFrom: [{kind: ConfigMap, name: first}, {kind: Secret, name: second}]}";
    let project = [
        format!("#- prod/sync.yaml\n{}{}", layer("apps", &format!("path: ./apps, {from}")), layer("settings", "path: ./settings, targetNamespace: flux-system, decryption: {provider: sops}")),
        config_map("settings/first.yaml", "first", "A: first, B: first, C: first"),
        "#- settings/second.yaml\napiVersion: v1\nkind: Secret\nmetadata: {name: second}\nstringData: {B: 'ENC[AES256_GCM,data:eA==]'}\nsops: {mac: x}\n".into(),
        config_map("apps/web.yaml", "web", "a: '${A}', b: '${B}', c: '${C}'"),
    ];
    assert_snapshot!(found(&project.concat()) + &build_findings(&project.concat()), @r#"
    Cluster prod
      flux-system/first {"A":"first","B":"first","C":"first"}
      default/web {"a":"first","b":"${B}","c":"inline"}
    prod/sync.yaml:4 Warning[graph/missing-dependency] Kustomization flux-system/apps needs the variables of ConfigMap first, the variables of Secret second from Kustomization flux-system/settings, but does not wait for it
    "#);
}

#[test]
fn a_release_takes_its_values_in_order_and_gets_its_name() {
    let from = "valuesFrom: [{kind: ConfigMap, name: base}, {kind: ConfigMap, name: base, valuesKey: one, targetPath: d}, {kind: Secret, name: absent, optional: true}]";
    let project = |spec: &str| {
        let cluster = format!("#- prod/sync.yaml\n{}{CHART}", layer("apps", "path: ./apps"));
        found(&format!(
            "{cluster}{}{}",
            config_map("apps/base.yaml", "base", "values.yaml: '{b: from, c: from}', one: path"),
            release(spec)
        ))
        .lines()
        .last()
        .unwrap()
        .to_owned()
    };
    assert_snapshot!(project(&format!("{from}, values: {{c: inline}}, targetNamespace: store")), @r#"  store/store-shop {"a":"default","b":"from","c":"inline","d":"path"}"#);
    assert_snapshot!(project(&format!("releaseName: {}", "long".repeat(14))), @r#"  default/longlonglonglonglonglonglonglonglonglong-e16cfd20571e {"a":"default"}"#);
}

#[test]
fn whether_post_renderers_see_hooks_depends_on_the_version_of_flux() {
    let hook = "#- chart/templates/hook.yaml\n{apiVersion: v1, kind: Service, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}, spec: {type: ExternalName, externalName: b}}\n";
    let renderer = "postRenderers: [{kustomize: {patchesJson6902: [{target: {kind: Service, name: hook}, patch: [{op: add, path: /spec, value: {type: ExternalName, externalName: a}}]}]}}]";
    let project = format!("#- prod/sync.yaml\n{}{CHART}{hook}{}", layer("apps", "path: ./apps"), release(renderer));
    assert_eq!(build_findings(&project), "");
    assert_snapshot!(build_findings(&format!("{project}#- .seaworthy.yaml\nflux: '2.7'\n")), @r"apps/release.yaml:4 Warning[patch/no-target] this patch's target (kind Service, name hook) matches nothing that the chart renders, so it is skipped");
}

#[test]
fn a_broken_layer_does_not_hide_the_others() {
    let project = [
        format!(
            "#- prod/sync.yaml\n{}{}{}",
            layer("one", "path: ./aps"),
            layer("two", "path: ./tools"),
            layer("three", "path: ./apps, dependsOn: [{name: two, namespace: default}]")
        ),
        "#- tools/kustomization.yaml\nresources: [../tools, broken.yaml]\n#- tools/broken.yaml\na:\n\tb: 1\n".into(),
        config_map("apps/web.yaml", "web", ""),
    ];
    assert_snapshot!(build_findings(&project.concat()), @r"
    prod/sync.yaml:5 Error[build/missing-file] ./aps does not exist
    prod/sync.yaml:15 Error[graph/unknown-dependency] Kustomization flux-system/three waits for Kustomization default/two, which this cluster does not have
    tools/broken.yaml:2 Error[build/invalid-yaml] invalid YAML: found character that cannot start any token
    tools/kustomization.yaml:1 Error[build/cycle] these kustomizations include each other: tools -> tools
    ");
}

#[test]
fn applications_of_each_kind_under_an_app_of_apps() {
    let helm = "helm: {valueFiles: [$values/envs/prod.yaml], valuesObject: {c: object}, parameters: [{name: d, value: 'x,y'}]}";
    let project = [
        format!(
            "#- bootstrap/root.yaml\n{}",
            argo("Application", "root", &format!("{HERE}, source: {{{REPO}, path: argo}}"))
        ),
        format!(
            "#- argo/all.yaml\n{}",
            argo(
                "Application",
                "plain",
                &format!(
                    "{HERE}, source: {{{REPO}, path: plain, directory: {{recurse: true, exclude: '*.skip.yaml'}}}}"
                )
            )
        ),
        argo(
            "Application",
            "overlay",
            &format!("{HERE}, source: {{{REPO}, path: overlay, kustomize: {{namePrefix: argo-}}}}"),
        ),
        argo(
            "Application",
            "chart",
            &format!("{HERE}, sources: [{{{REPO}, path: chart, {helm}}}, {{{REPO}, ref: values}}]"),
        ),
        argo(
            "Application",
            "edge",
            &format!("project: default, destination: {{name: edge}}, source: {{{REPO}, path: overlay}}"),
        ),
        argo(
            "Application",
            "vendor",
            &format!("{HERE}, source: {{repoURL: 'https://git.example.com/vendor.git', path: deploy}}"),
        ),
        config_map("plain/deep/a.yaml", "plain", ""),
        config_map("plain/b.skip.yaml", "skipped", ""),
        "#- overlay/kustomization.yaml\nconfigMapGenerator: [{name: made, options: {disableNameSuffixHash: true}}]\n"
            .into(),
        format!("{CHART}#- envs/prod.yaml\n{{b: file, c: file}}\n"),
    ];
    assert_snapshot!(found(&project.concat()) + &build_findings(&project.concat()), @r#"
    Cluster bootstrap
      default/plain {}
      shop/argo-made null
      shop/chart {"a":"default","b":"file","c":"object","d":"x,y"}
    Destination bootstrap:edge
      /made null
    Unreached plain (stray files)
      default/skipped {}
    argo/all.yaml:25 Unchecked Application argocd/vendor: https://git.example.com/vendor.git is not this repository
    "#);
}

#[test]
fn application_sets() {
    let set = |name: &str, options: &str, generator: &str, [own, value]: [&str; 2]| {
        let source = format!("source: {{{REPO}, path: chart, helm: {{parameters: [{{name: a, value: '{value}'}}]}}}}");
        argo(
            "ApplicationSet",
            name,
            &format!(
                "{options}generators: [{generator}], template: {{metadata: {{name: '{name}-{own}'}}, spec: {{{HERE}, {source}}}}}"
            ),
        )
    };
    let directories =
        format!("{{git: {{{REPO}, directories: [{{path: teams/*}}, {{path: teams/old, exclude: true}}]}}}}");
    let list = "{list: {elements: [{env: dev, size: s}, {env: prod, size: s}]}}";
    let project = [
        format!("#- argo/sets.yaml\n{}", set("git", "", &directories, ["{{path.basename}}", "{{ path }}:{{path[0]}}"])),
        set(
            "files",
            "goTemplate: true, ",
            &format!("{{git: {{{REPO}, files: [{{path: 'teams/**/team.yaml'}}]}}}}"),
            ["{{ .path.basename }}", "{{ .owner.name | upper }}"],
        ),
        set(
            "matrix",
            "",
            &format!("{{matrix: {{generators: [{list}, {directories}]}}}}"),
            ["{{env}}", "{{path.basename}}"],
        ),
        set(
            "merge",
            "",
            &format!(
                "{{merge: {{mergeKeys: [env], generators: [{list}, {{list: {{elements: [{{env: prod, size: l}}]}}}}]}}}}"
            ),
            ["{{env}}", "{{size}}"],
        ),
        set("fleet", "", "{clusters: {}}", ["{{name}}", ""]),
        format!("{CHART}#- teams/red/team.yaml\nowner: {{name: red}}\n#- teams/old/README.md\n"),
    ];
    assert_snapshot!(found(&project.concat()) + &build_findings(&project.concat()), @r#"
    Cluster argo
      shop/git-red {"a":"teams/red:teams"}
      shop/files-red {"a":"RED"}
      shop/matrix-dev {"a":"red"}
      shop/matrix-prod {"a":"red"}
      shop/merge-dev {"a":"s"}
      shop/merge-prod {"a":"l"}
      shop/fleet-in-cluster {"a":""}
    "#);
}

#[test]
fn another_branch_or_repository_is_not_taken_for_a_directory_of_the_same_name() {
    let source =
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: team, namespace: flux-system}";
    let project = [
        format!("#- clusters/prod/sync.yaml\n{}", layer("tenants", "path: ./tenants")),
        format!(
            "#- tenants/team.yaml\n{source}\nspec: {{url: 'https://git.example.com/platform.git', ref: {{branch: team}}}}\n"
        ),
        layer("team", "path: ./prod, sourceRef: {kind: GitRepository, name: team}"),
    ];
    assert_snapshot!(build_findings(&project.concat()), @r"tenants/team.yaml:9 Unchecked Kustomization flux-system/team: GitRepository flux-system/team is not this repository");
}

#[test]
fn archives_and_leftovers_are_no_clusters_and_a_plugins_directory_is_checked_by_itself() {
    let source = "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: flux-system, namespace: flux-system}\n";
    let project = [
        format!("#- envs/prod/sync.yaml\n{}{source}", layer("apps", "path: ./apps")),
        format!("#- apps/app.yaml\n{}", argo("Application", "built", &format!("{HERE}, source: {{{REPO}, path: custom/web, plugin: {{name: vault}}}}"))),
        "#- custom/web/kustomization.yaml\nconfigMapGenerator: [{name: made, options: {disableNameSuffixHash: true}}]\n".into(),
        format!("#- .archive/old/ks.yaml\n{}", layer("old", "path: ./gone")),
        format!("#- snippets/new/ks.yaml\n{}", layer("new", "path: ./apps, dependsOn: [{name: apps}]")),
    ];
    assert_snapshot!(found(&project.concat()) + &build_findings(&project.concat()), @r"
    Cluster prod
    Kustomization custom/web
      /made null
    Manifests .archive
    Manifests snippets
    apps/app.yaml:5 Unchecked Application argocd/built: it is built by a plugin, and seaworthy runs none
    snippets/new/ks.yaml:5 Unchecked shared objects, and those of other namespaces: what needs them is applied to a cluster that the repository does not describe
    ");
}

#[test]
fn the_only_path_of_a_cluster_can_be_missing() {
    let flux = format!("#- clusters/prod/sync.yaml\n{}", layer("apps", "path: ./gone"));
    let application = argo("Application", "web", &format!("{HERE}, source: {{{REPO}, path: apps/gone}}"));
    assert!(build_findings(&flux).contains("./gone does not exist"));
    assert!(
        build_findings(&format!("#- argo/web.yaml\n{application}#- apps/README.md\n"))
            .contains("apps/gone does not exist")
    );
    assert!(build_findings(&format!("#- argo/web.yaml\n{application}")).contains("is not this repository"));
}

#[test]
fn a_target_whose_rendering_panics_is_an_error() {
    let workspace = crate::testing::workspace("#- .seaworthy.yaml\nrules: {lint: off}\nignore: [{rule: lint}]\n");
    let config = crate::base::config::Config::load(&workspace.files).unwrap();
    let workspace = std::sync::Arc::new(workspace);
    let config = std::sync::Arc::new(config);
    let mut project = super::Project::without_targets(&workspace, &config, &super::Options::default());
    project.targets =
        super::discover::guarded(&project.engines, &workspace.files.root().join("app"), || panic!("a bug"));
    let findings = crate::lint::lint(&crate::analysis::Analysis::new(&project)).findings;
    let said: Vec<_> = findings.iter().map(|it| (it.rule.as_str(), it.finding.message.as_str())).collect();
    assert_eq!(said, [("lint/crash", "seaworthy crashed while rendering app, so that is not checked")]);
}

#[test]
fn a_long_script_still_tells_what_it_creates() {
    let filler = "  echo 'nothing is made here' >/dev/null\n".repeat(20);
    let others: String = (0..50).map(|number| format!("other_{number}() {{\n{filler}}}\nother_{number}\n")).collect();
    let make = "make() {\n  kubectl -n default create secret generic \"$1\" --from-literal=a=b\n}\n";
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default}, spec: {containers: [{name: a, image: a, \
               env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: b}}}]}]}}";
    let found = check(&format!(
        "#- setup.sh\n{others}{make}main() {{\n{filler}  make login\n}}\nmain\n#- app/pod.yaml\n{pod}\n"
    ));
    assert!(found.contains("[settings/missing-key]"), "{found}");
}

#[test]
fn many_patches_follow_renames_and_deletions() {
    let map = |name: &str| format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}\n");
    let json = |name: &str, path: &str, value: &str| {
        format!("- {{target: {{name: {name}}}, patch: '- {{op: add, path: {path}, value: {value}}}'}}\n")
    };
    let many = |name: &str| json(name, "/data", "{}").repeat(10);
    let delete = "- patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, $patch: delete}'\n";
    let patches =
        [many("a"), delete.to_owned(), many("c"), json("b", "/metadata/name", "d"), json("d", "/data", "{k: v}")];
    let project = format!(
        "#- kustomization.yaml\nresources: [a.yaml]\npatches:\n{}#- a.yaml\n{}",
        patches.concat(),
        ["a", "b", "c"].map(map).concat()
    );
    let objects = with_project(&project, |project| {
        project.targets[0]
            .index
            .objects()
            .iter()
            .map(|it| format!("{} {}", it.name, it.node["data"].to_go_json()))
            .collect::<Vec<_>>()
    });
    assert_eq!(objects, ["c {}", r#"d {"k":"v"}"#]);
}

#[test]
fn a_patch_for_a_remote_base_is_checked_by_itself() {
    let found = check(
        "#- .seaworthy.yaml
kubernetes: '1.34'
#- kustomization.yaml
resources: [https://example.com/base.yaml]
patches:
  - patch: |
      {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {old: null, template: {spec: {
        $setElementOrder/containers: [{name: web}], containers: [{name: web, env: [{name: A, valeu: b}]}]}}}}
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/nodeSelector, value: {disk: ssd}}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --fast}
      - {op: add, path: /metadata/labels/0, value: a}
",
    );
    let places: Vec<&str> =
        found.lines().filter_map(|line| line.split_once(" Warning[schema/unknown-field]")).map(|it| it.0).collect();
    assert_eq!(places, ["kustomization.yaml:5", "kustomization.yaml:8"], "{found}");
    assert!(!found.contains("Error["), "{found}");
}

#[test]
fn a_remote_base_names_the_patches_that_wait_for_it() {
    let patch = "{target: {kind: Probe, name: web}, patch: '[{\"op\": \"add\", \"path\": \"/a\", \"value\": 1}]'}";
    let project = format!("#- kustomization.yaml\nresources: [https://example.com/base.yaml]\npatches: [{patch}]\n");
    let found = crate::testing::check_text(&project);
    assert!(found.contains("it hides 1 lookup: the patch for kind Probe, name web"), "{found}");
}

#[test]
fn a_blank_to_fill_in_gets_a_warning_and_a_stray_file_a_note() {
    let map =
        |value: &str| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{a: {value}}}}}\n");
    let blank = map("{volume-id}");
    let wrong = map("{a: b}");
    let found = check(&format!(
        "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- app/kustomization.yaml\nresources: [a.yaml] # b.yaml\n#- app/a.yaml\n{blank}#- app/b.yaml\n{wrong}"
    ));
    assert!(found.starts_with("app/a.yaml:1 Warning[schema/wrong-type]") && found.contains("`{word}`"), "{found}");
    assert!(found.contains("app/b.yaml:1 Note[schema/wrong-type]"), "{found}");
}

#[test]
fn a_word_in_braces_is_an_error_where_flux_applies_it() {
    let found = check(
        "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- clusters/prod/apps.yaml
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: flux-system},
 spec: {interval: 1h, prune: true, path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}}}
#- apps/a.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {greeting: {name}}}\n",
    );
    assert!(found.starts_with("apps/a.yaml:1 Error[schema/wrong-type]"), "{found}");
}

#[test]
fn what_git_lfs_has_not_fetched_is_unchecked() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
    let found = check(&format!(
        "#- app/kustomization.yaml\nresources: [crds.yaml]\n#- app/crds.yaml\n{pointer}#- web/Chart.yaml
{{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{{name: db, version: 1.0.0, repository: 'https://charts.example.com'}}]}}
#- web/charts/db-1.0.0.tgz\n{pointer}"
    ));
    assert!(
        found.contains("Unchecked files in Git LFS") && found.contains("chart db 1.0.0 is not available"),
        "{found}"
    );
    assert!(!found.contains("Error["), "{found}");
}

#[test]
fn a_word_in_capitals_between_signs_makes_a_template() {
    let with_name =
        |name: &str| check(&format!("#- app/a.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n"));
    for name in ["@MAP_NAME@", "%MAP%", "{PREFIX}-map"] {
        assert!(with_name(name).starts_with("app/a.yaml:1 Unchecked"), "{name}");
    }
    for name in ["@daily", "{a: b}-map"] {
        assert!(with_name(name).contains("Error[build/invalid-yaml]"), "{name}");
    }
}

#[test]
fn a_dashboard_for_grafanas_own_api_is_no_manifest() {
    let targets = |group: &str| {
        let file = format!("#- boards/a.yaml\n{{apiVersion: {group}/v1, kind: Dashboard, metadata: {{name: V1sL}}}}\n");
        with_project(&file, |project| project.targets.len())
    };
    assert_eq!(targets("dashboard.grafana.app"), 0);
    assert_eq!(targets("grafana.example.com"), 1);
}

#[test]
fn a_path_that_a_side_branch_of_a_fork_may_have_is_no_error() {
    let lint = |branch: &str| {
        let source = |path: &str| {
            format!("repoURL: 'https://git.example.com/me/platform.git', targetRevision: {branch}, path: {path}")
        };
        let app =
            |name: &str| argo("Application", name, &format!("{HERE}, source: {{{}}}", source(&format!("apps/{name}"))));
        check(&format!(
            "#- .git/config\n[remote \"origin\"]\nurl = https://git.example.com/team/platform.git\n\
             #- clusters/prod/apps.yaml\n{}---\n{}{}",
            app("web"),
            app("mail"),
            config_map("apps/web/a.yaml", "a", "a: b")
        ))
    };
    assert!(lint("main").contains("Error[build/missing-file]"));
    assert!(lint("trial").contains("Warning[build/missing-file]"), "{}", lint("trial"));
}

#[test]
fn the_paths_of_a_remote_start_at_the_root_of_the_checkout() {
    let lint = |source: &str| {
        check(&format!(
            "#- .git/config\n[remote \"origin\"]\nurl = https://git.example.com/platform.git\n\
             #- demo/web/app.yaml\n{}{}",
            argo("Application", "web", &format!("{HERE}, source: {{{REPO}, {source}}}")),
            config_map("demo/web/manifests/a.yaml", "a", "a: b")
        ))
    };
    assert_eq!(lint("path: demo/web/manifests"), "");
    let moved = lint("path: web/manifests");
    assert!(moved.contains("Error[build/missing-file] web/manifests does not exist"), "{moved}");
    assert!(moved.contains("did you mean `demo/web/manifests`?"), "{moved}");
    let on_a_branch = lint("path: shop, targetRevision: trial");
    assert!(on_a_branch.contains("follows another branch of this repository"), "{on_a_branch}");
}
