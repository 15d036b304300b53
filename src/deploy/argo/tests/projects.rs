use super::{SETTINGS, assert_reports, cluster};
use crate::testing::check;

const ANY_REPOSITORY: &str = "sourceRepos: ['*']";
const ANYWHERE: &str = "destinations: [{server: '*', namespace: '*'}]";
const ROLE: &str = "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: web}\n";

/// `limits` are the fields of the project, and `objects` more documents that the Application applies.
fn project(limits: &[&str], objects: &str) -> String {
    let files = format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {{name: shop, namespace: argocd}}\n\
         spec: {{{}}}\n{SETTINGS}{objects}",
        limits.join(", ")
    );
    cluster("Application", "project: shop, HERE, source: {REPO, path: apps/web}", &files)
}

#[test]
fn repositories() {
    let with = |patterns: &str| project(&[&format!("sourceRepos: [{patterns}]"), ANYWHERE], "");
    for permitted in ["'https://GIT.example.com/fleet'", "'https://git.example.com/*'", "'https://**'", "'!other'"] {
        assert_reports(&with(permitted), &[]);
    }
    for forbidden in ["'https://*'", "'git@git.example.com:fleet.git'", "'*', '!https://git.example.com/fleet.git'"] {
        assert_reports(&with(forbidden), &["Error[refs/forbidden-by-project] Application argocd/web reads https://"]);
    }
}

#[test]
fn a_secret_may_give_a_project_its_repository() {
    let secret = "#- clusters/prod/repository.yaml\napiVersion: v1\nkind: Secret\nstringData: {project: shop}\n\
                  metadata: {name: a, namespace: argocd, labels: {argocd.argoproj.io/secret-type: repository}}\n";
    assert_reports(&project(&["sourceRepos: [other]", ANYWHERE], secret), &[]);
}

#[test]
fn destinations() {
    let with = |items: &str| project(&[ANY_REPOSITORY, &format!("destinations: [{items}]")], "");
    for permitted in ["{server: 'https://*', namespace: 'def*'}", "{name: '*', namespace: '!kube-system'}"] {
        assert_reports(&with(permitted), &[]);
    }
    for forbidden in [
        "{name: in-cluster, namespace: 'shop-*'}",
        "{server: 'https://other.example', namespace: '*'}",
        "{server: '*', namespace: '*'}, {server: '*', namespace: '!default'}",
    ] {
        assert_reports(&with(forbidden), &["deploys to the namespace default of in-cluster"]);
    }
}

#[test]
fn another_cluster_may_have_any_name() {
    let remote = |item: &str| {
        let project = project(&[ANY_REPOSITORY, &format!("destinations: [{item}]")], "");
        project.replace("name: in-cluster", "server: 'https://prod.example'")
    };
    assert_reports(&remote("{name: prod, namespace: default}"), &[]);
    assert_reports(&remote("{name: prod, namespace: shop}"), &["deploys to the namespace default of https://prod"]);
}

#[test]
fn the_namespace_of_each_object_is_a_destination() {
    let object = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: kube-system}\n";
    let limits = [ANY_REPOSITORY, "destinations: [{server: '*', namespace: default}]"];
    assert_reports(&project(&limits, object), &["applies objects in the namespace kube-system"]);
}

#[test]
fn kinds() {
    let with = |lists: &str| project(&[ANY_REPOSITORY, ANYWHERE, lists], ROLE);
    let all = "clusterResourceWhitelist: [{group: '*', kind: '*'}]";
    assert_reports(&with(all), &[]);
    assert_reports(&with(""), &["the kind ClusterRole"]);
    assert_reports(&with("clusterResourceWhitelist: [{group: '*', kind: '*', name: 'a*'}]"), &["the kind ClusterRole"]);
    assert_reports(
        &with(&format!("{all}, namespaceResourceBlacklist: [{{group: '', kind: 'Config*'}}]")),
        &["ConfigMap"],
    );
    assert_reports(&with(&format!("{all}, namespaceResourceWhitelist: [{{group: apps, kind: '*'}}]")), &["ConfigMap"]);
}

#[test]
fn a_kind_of_unknown_scope_gets_the_benefit_of_the_doubt() {
    let object = "---\napiVersion: example.com/v1\nkind: ClusterThing\nmetadata: {name: a}\n";
    assert_reports(&project(&[ANY_REPOSITORY, ANYWHERE], object), &[]);
}

#[test]
fn a_created_namespace_is_a_cluster_wide_object() {
    let creating = project(&[ANY_REPOSITORY, ANYWHERE], "")
        .replace("project: shop,", "project: shop, syncPolicy: {syncOptions: [CreateNamespace=true]},");
    assert_reports(&creating, &[]);
    assert_reports(&creating.replace("namespace: default", "namespace: shop"), &["creates the Namespace shop"]);
}

#[test]
fn an_application_in_another_namespace_must_be_admitted() {
    let with = |limit: &str| {
        project(&[ANY_REPOSITORY, ANYWHERE, limit], "").replace("web, namespace: argocd", "web, namespace: default")
    };
    assert_reports(&with(""), &["lies in the namespace default"]);
    assert_reports(&with("sourceNamespaces: ['def*']"), &[]);
}

#[test]
fn a_chart_that_is_not_available_may_make_the_project() {
    let alone = cluster("Application", "project: shop, HERE, source: {REPO, path: apps/web}", SETTINGS);
    assert_reports(&alone, &["[refs/missing-project]"]);
    let setup = "#- setup/kustomization.yaml\nhelmCharts:\n\
                 - {name: apps, repo: 'https://a.example', version: 1.0.0, valuesInline: {projects: {shop: {}}}}\n";
    assert_reports(&format!("{alone}{setup}"), &[]);
}

#[test]
fn a_global_project_may_permit_more() {
    let forbidden = project(&["sourceRepos: [other]", ANYWHERE], "");
    let generator = "configMapGenerator: [{name: argocd-cm, files: [globalProjects]}]";
    let settings = format!("#- argocd/kustomization.yaml\n{generator}\n#- argocd/globalProjects\n- projectName: all\n");
    assert_reports(&forbidden, &["Error[refs/forbidden-by-project]"]);
    assert_reports(&format!("{forbidden}\n{settings}"), &[]);
    assert!(
        crate::testing::check(&format!("{forbidden}\n{settings}"))
            .contains("Unchecked what AppProject argocd/shop permits")
    );
}

#[test]
fn a_chart_that_a_script_installs_may_make_the_project_that_its_values_name() {
    let with = |name: &str| {
        let script = "#- setup.sh\nhelm install roots argo/argocd-apps -n argocd -f roots.yaml\n";
        let project = project(&[ANY_REPOSITORY, ANYWHERE], "").replace("project: shop", "project: root");
        format!("{project}{script}#- roots.yaml\nprojects: {{{name}: {{}}}}\n")
    };
    assert_reports(&with("root"), &[]);
    assert_reports(&with("other"), &["Error[refs/missing-project]"]);
}

#[test]
fn the_default_project_keeps_the_lists_that_its_manifest_leaves_out() {
    let default = |limits: &[&str]| project(limits, ROLE).replace("shop", "default");
    assert_reports(&default(&[]), &[]);
    assert_reports(&default(&["sourceRepos: []"]), &["Application argocd/web reads"]);
    assert_reports(&default(&["clusterResourceWhitelist: []"]), &["applies the kind ClusterRole"]);
}

#[test]
fn the_project_default_takes_only_the_applications_beside_argo_cd() {
    let with = |namespace: &str, more: &str| {
        let second = format!(
            "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: jobs, namespace: {namespace}}}\n\
             spec: {{project: default, HERE, source: {{REPO, path: apps/jobs}}}}\n\
             #- apps/jobs/a.yaml\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: jobs}}}}\n{SETTINGS}{more}"
        );
        cluster("Application", "project: default, HERE, source: {REPO, path: apps/web}", &second)
    };
    assert_reports(&with("argocd", ""), &[]);
    assert_reports(&with("default", ""), &["Warning[refs/forbidden-by-project] Application default/jobs lies in"]);
    let values = "#- setup/values.yaml\nprojects: {default: {sourceNamespaces: ['*']}}\n";
    assert_reports(&with("default", values), &[]);
    let is_listed = |project: &str| check(project).contains("Unchecked whether Argo CD takes");
    assert!(is_listed(&with("default", values)));
    assert!(!is_listed(&with("argocd", "")));
    // Its name suggests a second Argo CD.
    assert_reports(&with("team-gitops", ""), &[]);
    assert!(is_listed(&with("team-gitops", "")));
    assert!(is_listed(&with("default", "").replace("web, namespace: argocd", "web, namespace: tools")));
    assert!(is_listed(&with("default", "").replace("web, namespace: argocd", "web, namespace: default")));
}

#[test]
fn roots_whose_directories_are_alike_may_be_for_different_clusters() {
    let application = |file: &str, name: &str, path: &str| {
        format!(
            "#- {file}\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\n\
             spec: {{project: default, HERE, source: {{REPO, path: {path}}}}}\n"
        )
    };
    let with = |second_file: &str| {
        let files = [
            application("clusters/prod/azure.yaml", "azure", "sets/azure"),
            application("sets/aws/shop.yaml", "aws-shop", "apps/web"),
            application(second_file, "azure-shop", "apps/web"),
        ];
        cluster("Application", "project: default, HERE, source: {REPO, path: sets/aws}", &(files.concat() + SETTINGS))
    };
    assert_reports(&with("sets/azure/shop.yaml"), &[]);
    assert!(check(&with("sets/azure/shop.yaml")).contains("Unchecked whether Application"));
    assert_reports(&with("sets/azure/store.yaml"), &["Warning[build/applied-twice]"]);
}
