use crate::testing::check;

/// An Application in `directory` that deploys `path`, or else a chart that is not available.
fn application(directory: &str, name: &str, path: Option<&str>) -> String {
    let source = match path {
        Some(path) => format!("repoURL: 'https://git.example.com/platform.git', path: {path}"),
        None => format!("repoURL: 'https://charts.example.com', chart: {name}, targetRevision: 1.0.0"),
    };
    format!(
        "#- {directory}/{name}.yaml\napiVersion: argoproj.io/v1alpha1\nkind: Application\n\
         metadata: {{name: {name}, namespace: argocd}}\nspec: {{project: default, source: {{{source}}},\n  \
         destination: {{server: 'https://kubernetes.default.svc', namespace: shop}}}}\n"
    )
}

fn object(path: &str, kind: &str, metadata: &str) -> String {
    format!("#- {path}\n{{apiVersion: v1, kind: {kind}, metadata: {{{metadata}}}}}\n")
}

fn ingress(path: &str, namespace: &str, service: &str) -> String {
    format!(
        "#- {path}\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {{name: web, namespace: {namespace}}}\n\
         spec: {{defaultBackend: {{service: {{name: {service}, port: {{number: 80}}}}}}}}\n"
    )
}

/// Two entry points. The second makes the Namespace and the account that a pod of the first needs.
fn two_entry_points(first: &str, second: &str) -> String {
    let pod = "#- web/pod.yaml\napiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: shop}\n\
               spec: {serviceAccountName: runner, containers: [{name: a, image: a}]}\n";
    [
        application(first, "web", Some("web")),
        application(second, "accounts", Some("accounts")),
        object("accounts/account.yaml", "ServiceAccount", "name: runner, namespace: shop"),
        object("accounts/namespace.yaml", "Namespace", "name: shop"),
        pod.to_owned(),
    ]
    .concat()
}

#[test]
fn what_another_part_of_the_cluster_makes_is_unchecked() {
    let found = check(&two_entry_points("argocd/web", "argocd/accounts"));
    assert!(!found.contains("[refs/"), "{found}");
    for title in ["ServiceAccount shop/runner", "Namespace shop"] {
        assert!(found.contains(&format!("Unchecked {title}: another entry point applies it")), "{found}");
    }
}

#[test]
fn applications_beside_their_own_charts_are_parts_of_one_cluster() {
    let app = |name: &str, template: &str| {
        application(name, name, Some(name))
            + &format!(
                "#- {name}/Chart.yaml\n{{apiVersion: v2, name: {name}, version: 1.0.0}}\n#- {name}/templates/a.yaml\n{template}\n"
            )
    };
    let web = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: a, image: a, \
        args: [api.shop.svc], envFrom: [{secretRef: {name: login}}]}]}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
    let api = "{apiVersion: v1, kind: Secret, metadata: {name: login}}\n---\n\
        {apiVersion: v1, kind: Service, metadata: {name: api}, spec: {ports: [{port: 80}]}}";
    let alone = check(&app("web", web));
    assert!(alone.contains("[refs/missing-secret]") && alone.contains("[refs/unknown-host]"), "{alone}");
    let found = check(&(app("web", web) + &app("api", api)));
    assert!(!found.contains("[refs/missing-secret]") && !found.contains("[refs/unknown-host]"), "{found}");
}

#[test]
fn another_environment_is_no_part_of_the_cluster() {
    let in_both = object("web/a.yaml", "ConfigMap", "name: settings, namespace: shop")
        + &object("accounts/a.yaml", "ConfigMap", "name: settings, namespace: other");
    let overlapping = two_entry_points("argocd/web", "argocd/accounts") + &in_both;
    for project in [overlapping, two_entry_points("clusters/prod", "clusters/dev")] {
        let found = check(&project);
        assert!(found.contains("Error[refs/missing-service-account]"), "{found}");
        assert!(found.contains("[refs/missing-namespace]"), "{found}");
    }
}

#[test]
fn a_chart_of_another_target_may_make_what_loose_manifests_need() {
    let lint = |namespace: &str, service: &str| {
        check(&(application("argocd", "grafana", None) + &ingress("routes/web.yaml", namespace, service)))
    };
    assert!(!lint("shop", "grafana-ui").contains("[refs/missing-service]"));
    assert!(lint("shop", "billing").contains("[refs/missing-service]"));
    assert!(lint("other", "grafana-ui").contains("[refs/missing-service]"));
}

#[test]
fn applications_show_that_argo_cd_has_its_service() {
    let lint = |namespace: &str, service: &str| {
        check(&(application("clusters/prod", "web", Some("web")) + &ingress("web/web.yaml", namespace, service)))
    };
    let found = lint("argocd", "argocd-server");
    assert!(!found.contains("[refs/missing-service]"), "{found}");
    assert!(found.contains("Unchecked Application argocd/web: the Argo CD that runs it has no manifest"), "{found}");
    assert!(lint("argocd", "argocd-srever").contains("[refs/missing-service]"));
    assert!(lint("shop", "argocd-server").contains("[refs/missing-service]"));
}

#[test]
fn a_chart_that_is_installed_by_hand_may_make_what_the_cluster_needs() {
    let lint = |directory: &str| {
        let chart = format!(
            "#- {directory}/kustomization.yaml\nnamespace: shop\n\
             helmCharts: [{{name: portal, releaseName: portal, namespace: shop, repo: 'https://charts.example.com'}}]\n"
        );
        check(
            &[application("argocd", "web", Some("web")), ingress("web/a.yaml", "shop", "portal-server"), chart]
                .concat(),
        )
    };
    assert!(!lint("bootstrap/portal").contains("refs/missing-service"), "{}", lint("bootstrap/portal"));
    assert!(lint("examples/portal").contains("refs/missing-service"));
}

#[test]
fn a_chart_that_terraform_installs_may_make_what_the_cluster_needs() {
    let lint = |namespace: &str| {
        let release = format!(
            "#- infra/main.tf\nresource \"helm_release\" \"portal\" {{\n  name = \"portal\"\n  chart = \"portal\"\n  \
             repository = \"https://charts.example.com\"\n  namespace = \"{namespace}\"\n}}\n"
        );
        let user = ingress("web/a.yaml", "shop", "portal-server");
        check(&[application("clusters/prod", "web", Some("web")), user, release].concat())
    };
    assert!(!lint("shop").contains("refs/missing-service"), "{}", lint("shop"));
    assert!(lint("other").contains("refs/missing-service"));
}

#[test]
fn hosts_and_selectors_may_mean_an_argo_cd_that_is_installed_by_hand() {
    let lint = |name: &str| {
        let users = format!(
            "#- web/a.yaml\n{{apiVersion: v1, kind: Namespace, metadata: {{name: argocd}}}}\n---
{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, namespace: argocd}}, data: {{url: 'http://{name}.argocd.svc'}}}}\n---
{{apiVersion: v1, kind: Service, metadata: {{name: a, namespace: argocd}}, spec: {{selector: {{app.kubernetes.io/name: {name}}}}}}}\n"
        );
        check(&(application("argocd", "web", Some("web")) + &users))
    };
    assert!(!lint("argocd-repo-server").contains("[refs/"), "{}", lint("argocd-repo-server"));
    let found = lint("argocd-repo-sever");
    assert!(found.contains("[refs/unknown-host]") && found.contains("[refs/unmatched-selector]"), "{found}");
}
