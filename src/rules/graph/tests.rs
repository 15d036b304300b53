//! The graph rules on small projects.

use insta::assert_snapshot;

use crate::testing;

/// Only the lines of these rules, which must be the same with CRLF.
fn check(project: &str) -> String {
    let lines = |project: &str| {
        let all = testing::check(project);
        let findings =
            all.lines().filter_map(|line| line.split_once("[graph/").map(|(at, rest)| format!("{at}[{rest}\n")));
        findings.collect::<String>()
    };
    assert_eq!(lines(project), lines(&project.replace('\n', "\r\n")));
    lines(project)
}

fn kustomization(name: &str, spec: &str, content: &str) -> String {
    let source = if spec.contains("sourceRef") { "" } else { "sourceRef: {kind: GitRepository, name: flux-system}, " };
    format!(
        "#- clusters/prod/source.yaml
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {{name: flux-system, namespace: flux-system}}
spec: {{url: 'https://git.example.com/platform.git'}}
#- clusters/prod/{name}.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec: {{path: ./{name}, {source}{spec}}}
#- {name}/all.yaml
{content}
"
    )
}

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: vars, namespace: flux-system}\ndata: {A: b}";
const ISSUER: &str = "apiVersion: cert-manager.io/v1\nkind: Issuer\nmetadata: {name: ca, namespace: default}";
const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: certs, namespace: flux-system}
spec: {chart: {spec: {chart: cert-manager, sourceRef: {kind: HelmRepository, name: jetstack}}}}";

const MODULES: &str = r#"#- main.tf
module "network" {
  source = "./modules/network"
}
module "cluster" {
  source = "./modules/cluster"
  subnet = local.subnet
}
module "apps" {
  source     = "./modules/apps"
  depends_on = [module.cluster]
}
locals {
  subnet = module.network.subnet
}
#- modules/network/main.tf
output "subnet" { value = 1 }
#- modules/cluster/main.tf
variable "subnet" {}
#- modules/apps/main.tf
"#;

fn diagram(before: &str, body: &str) -> String {
    check(&format!("{MODULES}#- docs/a.md\n{before}\n```mermaid\ngraph TD\n{body}\n```\n"))
}

#[test]
fn loops_run_through_sources_and_waiting_parents() {
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: oci, namespace: flux-system}\nspec: {url: 'oci://example.com/a'}";
    let project = kustomization("aa", "sourceRef: {kind: OCIRepository, name: oci}", SETTINGS)
        + &kustomization("bb", "dependsOn: [{name: aa}]", source);
    assert_snapshot!(check(&project), @r"
    clusters/prod/bb.yaml:4 Error[cycle] Kustomization flux-system/bb waits for itself: bb -> aa -> bb
    ");
    let child = "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: child, namespace: flux-system}
spec: {path: ./child, sourceRef: {kind: GitRepository, name: flux-system}, dependsOn: [{name: parent}]}
#- child/all.yaml";
    assert_snapshot!(check(&(kustomization("parent", "wait: true", child) + SETTINGS)), @r"
    parent/all.yaml:4 Error[cycle] Kustomization flux-system/child waits for itself: child -> parent -> child
    ");
    assert_eq!(check(&(kustomization("parent", "wait: false", child) + SETTINGS)), "");
}

#[test]
fn modules_may_read_each_other_unless_one_is_held_back() {
    let project = "#- main.tf\nmodule \"a\" {\n  x = module.b.x\n}\nmodule \"b\" {\n  y = [module.a]\n}\n";
    assert_eq!(check(project), "");
    assert_snapshot!(check(&project.replace("y =", "depends_on =")), @r"
    main.tf:5 Error[cycle] module b waits for itself: b -> a -> b
    ");
}

#[test]
fn a_kind_needs_the_release_that_installs_it() {
    let apart = |spec: &str| kustomization("base", "", RELEASE) + &kustomization("apps", spec, ISSUER);
    assert_snapshot!(check(&apart("")), @r"
    clusters/prod/apps.yaml:3 Warning[missing-dependency] Kustomization flux-system/apps needs the CRD of Issuer from Kustomization flux-system/base, but does not wait for it
    ");
    assert_snapshot!(check(&kustomization("base", "", &format!("{RELEASE}\n---\n{ISSUER}"))), @r"
    base/all.yaml:7 Warning[missing-dependency] Kustomization flux-system/base needs the CRD of Issuer from HelmRelease flux-system/certs, which comes only after it
    ");
    assert_eq!(
        check(
            &(apart("dependsOn: [{name: middle}]") + &kustomization("middle", "dependsOn: [{name: base}]", SETTINGS))
        ),
        ""
    );
    assert_eq!(
        check(&(apart("") + "#- bootstrap/helmfile.yaml\nreleases:\n  - name: cert-manager\n    chart: a/b\n")),
        ""
    );
    assert_eq!(
        check(&(apart("") + "#- .seaworthy.yaml\nexternal: ['CustomResourceDefinition/*.cert-manager.io']\n")),
        ""
    );
}

#[test]
fn one_missing_edge_is_one_finding() {
    let spec = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    let project = kustomization("base", "", &format!("{RELEASE}\n---\n{SETTINGS}"))
        + &kustomization("apps", spec, ISSUER)
        + &kustomization("later", "dependsOn: [{name: apps}]", &ISSUER.replace("ca,", "other,"));
    assert_snapshot!(check(&project), @r"
    clusters/prod/apps.yaml:3 Warning[missing-dependency] Kustomization flux-system/apps needs the CRD of Issuer, the variables of ConfigMap vars from Kustomization flux-system/base, but does not wait for it
    ");
}

#[test]
fn units_that_lack_one_provider_are_one_finding() {
    let project = kustomization("base", "", RELEASE)
        + &kustomization("apps", "", ISSUER)
        + &kustomization("shop", "", &ISSUER.replace("ca,", "other,"));
    assert_snapshot!(check(&project), @r"
    clusters/prod/apps.yaml:3 Warning[missing-dependency] Kustomization flux-system/apps needs the CRD of Issuer from Kustomization flux-system/base, but does not wait for it (and 1 more with the same cause)
    ");
}

#[test]
fn crds_come_from_the_child_that_applies_them_and_not_from_the_chart() {
    let child = "apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: upstream, namespace: flux-system}
spec: {url: 'https://git.example.com/vendor/cert-manager.git'}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: definitions, namespace: flux-system}
spec: {path: ./deploy/crds, sourceRef: {kind: GitRepository, name: upstream}}";
    let found = |parent: &str, user: &str| {
        check(
            &(kustomization("early", parent, child)
                + &kustomization("apps", user, &format!("{RELEASE}\n---\n{ISSUER}"))),
        )
    };
    assert_eq!(found("wait: true", "dependsOn: [{name: early}]"), "");
    assert_snapshot!(found("", "dependsOn: [{name: early}]"), @r"
    clusters/prod/apps.yaml:3 Note[missing-dependency] Kustomization flux-system/apps needs the CRD of Issuer from Kustomization flux-system/definitions, but does not wait for it
    ");
    assert_snapshot!(found("", ""), @r"
    clusters/prod/apps.yaml:3 Warning[missing-dependency] Kustomization flux-system/apps needs the CRD of Issuer from Kustomization flux-system/definitions, but does not wait for it
    ");
}

#[test]
fn a_wave_must_not_come_before_what_it_needs() {
    let application = |name: &str, wave: i32, content: &str| {
        format!(
            "#- argo/{name}.yaml
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: {name}, namespace: argocd, annotations: {{argocd.argoproj.io/sync-wave: '{wave}'}}}}
spec: {{source: {{repoURL: 'https://git.example.com/a.git', path: {name}}}, destination: {{name: in-cluster}}}}
#- {name}/all.yaml
{content}
"
        )
    };
    let project = |wave: i32| {
        application("tenants", 1, "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}")
            + &application("apps", wave, &SETTINGS.replace("flux-system", "shop"))
    };
    assert_snapshot!(check(&project(0)), @r"
    argo/apps.yaml:3 Warning[missing-dependency] Application argocd/apps is in sync wave 0, but needs the namespace shop from Application argocd/tenants in wave 1
    ");
    assert_eq!(check(&project(1)) + &check(&project(2)), "");
}

#[test]
fn arrows_may_point_either_way_and_skip_steps() {
    assert_eq!(diagram("", "network --> cluster --> apps\nnetwork --> apps"), "");
    assert_eq!(diagram("", "apps --> cluster --> network\napps --> network"), "");
    assert_snapshot!(diagram("", "network --> cluster --> apps\napps --> network"), @r"
    docs/a.md:5 Warning[stale-edge] the arrow from apps to network points the wrong way: module apps comes after network
    ");
    assert_snapshot!(diagram("", "network -- depends on --> cluster"), @r"
    docs/a.md:4 Warning[stale-edge] the arrow from network to cluster points the wrong way: module cluster comes after network
    ");
}

#[test]
fn other_diagrams_are_left_alone() {
    assert_eq!(diagram("", "browser --> proxy --> apps --> queue"), "");
    assert_eq!(diagram("", "cdn -->|serves| apps -->|logs| cluster\nnetwork -->|routes| apps"), "");
    assert_eq!(diagram("Order:", "user --> network --> cluster --> apps --> x[Smoke tests]"), "");
}

#[test]
fn a_bound_diagram_must_agree_in_full() {
    let bound = |body: &str| diagram("<!-- seaworthy: graph modules/** -->", body);
    assert_eq!(bound("network --> cluster --> apps"), "");
    assert_snapshot!(bound("network --> apps"), @r"
    docs/a.md:2 Error[missing-node] the diagram leaves out module cluster
    ");
    assert_snapshot!(bound("network --> cluster\napps --> dns"), @r"
    docs/a.md:2 Error[stale-edge] the diagram does not show that module apps comes after cluster
    docs/a.md:5 Error[stale-node] the diagram shows `dns`, which is not in the graph of modules
    ");
    assert_snapshot!(bound("vpc --> cluster --> apps"), @r"
    docs/a.md:4 Error[stale-node] the diagram shows `vpc`, which is not in the graph of modules
    ");
    assert_snapshot!(diagram("<!-- seaworthy: graph stacks/** -->", "a --> b"), @r"
    docs/a.md:1 Error[stale-node] `stacks/**` matches no graph and no unit's directory: the graphs are modules
    ");
}

#[test]
fn tables_are_compared_in_both_directions() {
    let project = r#"#- variables.tf
variable "name" {}
variable "size" { default = 2 }
variable "tags" { default = { team = "a" } }
variable "zone_id" { default = null }
variable "unlisted" {}
#- README.md
## Inputs
| Name | Default | Required |
|---|---|---|
| name | n/a | no |
| size | `3` | no |
| tags | <pre>{<br/>  "team": "a"<br/>}</pre> | no |
| [zone\_ids](#a) | `null` | no |
"#;
    assert_snapshot!(check(project), @r"
    README.md:1 Warning[stale-interface] the README does not list the variable `unlisted`
    README.md:4 Warning[stale-interface] the README calls `name` optional, but it has no default
    README.md:5 Warning[stale-interface] the README gives `size` the default 3, but it is 2
    README.md:7 Warning[stale-interface] the README lists the variable `zone_ids`, which the module does not have
    ");
}

#[test]
fn a_diagram_may_show_a_directory_beside_the_units() {
    let with_label = |label: &str| {
        let units = kustomization("network", "prune: true", SETTINGS)
            + &kustomization("shop", "dependsOn: [{name: network}]", &SETTINGS.replace("vars", "shop"));
        let diagram = format!("```mermaid\ngraph TD\nnetwork --> shop --> a[{label}]\n```");
        check(&format!("{units}#- tools/charts/web/notes.txt\n#- README.md\n# Dependency order\n{diagram}\n"))
    };
    assert!(!with_label("charts/web").contains("[stale-node]"));
    assert!(with_label("charts/api").contains("[stale-node]"));
}

#[test]
fn prose_in_a_diagram_may_shorten_or_spell_out_a_name() {
    let with_label = |label: &str| {
        let units = [("core-network", ""), ("cert-manager", "core-network"), ("secrets-operator", "cert-manager")];
        let project = units.map(|(name, needed)| {
            let spec =
                if needed.is_empty() { "prune: true".to_owned() } else { format!("dependsOn: [{{name: {needed}}}]") };
            kustomization(name, &spec, &SETTINGS.replace("vars", name))
        });
        let arrows = format!("a[Core Network] --> b[Cert Manager] --> c[{label}]");
        testing::check(&format!(
            "{}#- README.md\n# Dependency order\n```mermaid\ngraph TD\n{arrows}\n```\n",
            project.concat()
        ))
    };
    assert!(with_label("Secrets Operater").contains("stale-node]"), "{}", with_label("Secrets Operater"));
    for label in ["Secrets Operat", "Secrets Operators"] {
        let found = with_label(label);
        assert!(!found.contains("stale-node]") && found.contains("another spelling of `secrets-operator`"), "{found}");
    }
}

#[test]
fn a_label_in_a_diagram_may_be_a_directory() {
    let with_label = |label: &str| {
        let units = [("network", "prune: true"), ("certs", "dependsOn: [{name: network}]")];
        let project = units.map(|(name, spec)| kustomization(name, spec, &SETTINGS.replace("vars", name))).concat();
        let diagram = format!("```mermaid\ngraph TD\nnetwork --> certs --> c[{label}]\n```");
        testing::check(&format!("{project}#- docs/teams/web/README.md\n# Dependency order\n{diagram}\n"))
    };
    assert!(with_label("teams/shop").contains("stale-node]"), "{}", with_label("teams/shop"));
    let found = with_label("teams/web");
    assert!(!found.contains("stale-node]") && found.contains("taken for a directory"), "{found}");
}

#[test]
fn a_readme_may_write_a_boolean_as_the_values_do() {
    let with_defaults = |create: &str, debug: &str| {
        check(&format!(
            "#- Chart.yaml\n{{apiVersion: v2, name: shop, version: 1.0.0}}\n#- values.yaml\ncreate: yes\ndebug: off\n\
             #- README.md\n| Parameter | Default |\n|---|---|\n| `create` | `{create}` |\n| `debug` | `{debug}` |\n"
        ))
    };
    assert_eq!(with_defaults("yes", "off"), "");
    assert_eq!(with_defaults("Y", "OFF"), "");
    assert!(with_defaults("no", "off").contains("the README gives `create` the default"));
}

#[test]
fn a_value_needs_a_default_or_a_template() {
    let project = "#- Chart.yaml
{apiVersion: v2, name: shop, version: 1.0.0}
#- values.yaml
{image: {tag: a}, labels: {}}
#- templates/NOTES.txt
{{ .Values.image.tag }} {{ .Values.image.digest }}
#- README.md
| Key | Default |
|---|---|
| image.tag | a |
| image.digest | |
| labels.team | |
| image.tags | |
";
    assert_snapshot!(check(project), @r"
    README.md:6 Warning[stale-interface] the README lists the value `image.tags`, which chart shop does not have
    ");
}

#[test]
fn constraints_are_compared_by_meaning() {
    let project = |version: &str| {
        check(&format!(
            "#- main.tf\nterraform {{\n  required_version = \">= 1.5.0, < 2\"\n  required_providers {{\n    kubernetes = {{ version = \"~> 2.0\" }}\n  }}\n}}
#- README.md\nFor Kubernetes >= 1.30.\n## Requirements\n| Name | Version |\n|---|---|\n| terraform | {version} |\n"
        ))
    };
    assert_eq!(project("<2.0, >=1.5"), "");
    assert_snapshot!(project(">= 1.3"), @r"
    README.md:5 Warning[stale-constraint] the page gives terraform >= 1.3, but the root module asks for >= 1.5.0, < 2
    ");
}

#[test]
fn labels_follow_the_glossary_and_procedures_have_their_own_steps() {
    let glossary = "#- .seaworthy.yaml\nnames: {ci-deployer: [deployer]}\n#- a.md\nci-deployer, deployers\né `deployer`\n#- CHANGELOG.md\ndeployer\n";
    assert_snapshot!(check(glossary), @r"
    a.md:2 Warning[stale-label] `deployer` is a wrong name for `ci-deployer`
    ");
    let pages = format!("{MODULES}#- a.md\n## Step 1: network\n## Step 2: cluster\n#- b.md\n## Step 1: apps\n");
    assert_eq!(check(&pages), "");
    assert_snapshot!(check(&pages.replace("Step", "Phase")), @r"
    b.md:1 Warning[stale-label] this page makes apps phase 1, which a.md gives to network
    ");
}

#[test]
fn a_number_that_another_page_gives_to_a_rewording_is_listed() {
    let with = |title: &str| {
        let readme = "#- modules/apps/README.md\nThis module is phase 2.\n";
        testing::check(&format!("{MODULES}{readme}#- a.md\n## Phase 1: network\n## Phase 2: {title}\n"))
    };
    assert!(with("Monitoring").contains("Warning[graph/stale-label]"));
    let reworded = with("WebApps");
    assert!(reworded.contains("which may be the same") && !reworded.contains("Warning["), "{reworded}");
}

#[test]
fn two_procedures_may_each_have_a_stage_one() {
    let first = format!("{MODULES}#- a.md\n## Stage 1: network\n## Stage 2: tests\n## Stage 3: party\n");
    assert_eq!(check(&format!("{first}#- b.md\n## Stage 1: cluster\n## Stage 2: apps\n")), "");
    assert!(
        check(&format!("{first}#- b.md\n## Stage 1: cluster\n## Stage 2: network\n")).contains("makes cluster stage 1")
    );
}

#[test]
fn a_vendored_chart_must_be_the_locked_one() {
    let project = "#- Chart.yaml
{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: db, version: 1.x, repository: 'https://example.com'}]}
#- Chart.lock
dependencies: [{name: db, version: 1.2.0, repository: 'https://example.com'}, {name: old, version: 1.0.0}]
#- charts/db/Chart.yaml
{apiVersion: v2, name: db, version: 1.1.0}
";
    assert_snapshot!(check(project), @r"
    Chart.lock:1 Warning[stale-lock] the lock file has old, on which chart shop does not depend
    Chart.yaml:1 Warning[stale-lock] charts/ holds db 1.1.0, but the lock file has 1.2.0
    ");
}

#[test]
fn units_may_share_a_wave() {
    let first = format!("{MODULES}#- a.md\n- network (wave 1)\n- cluster (wave 2)\n#- b.md\n- apps (wave 2)\n");
    assert!(check(&first).contains("makes apps wave 2"), "{}", check(&first));
    assert_eq!(check(&first.replace("wave 1", "wave 2")), "");
}
