//! Names that may lead nowhere on purpose, and are reported only if they are misspelt.

use super::{CLUSTER, endpoints, object};
use crate::testing::check;

const LOOSE: &str = "#- deploy/all.yaml\n";

fn in_cluster(objects: &[&str]) -> String {
    check(&format!("{CLUSTER}{}", objects.concat()))
}

#[track_caller]
fn assert_warns(found: &str, rule: &str, meant: &str) {
    assert!(found.contains(&format!("Warning[{rule}]")) && found.contains(meant), "{found}");
}

/// No warning, but a line that accounts for what was not found.
#[track_caller]
fn assert_only_lists(found: &str, line: &str) {
    assert!(!found.contains("Warning[") && !found.contains("Error[") && found.contains(line), "{found}");
}

fn cluster_wide(api_version: &str, kind: &str, name: &str, fields: &str) -> String {
    format!("---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}}}, {fields}}}\n")
}

fn pod(name: &str, more: &str) -> String {
    object("v1", "Pod", name, &format!("containers: [{{name: a, image: a}}], {more}"))
        .replace("namespace: default", &format!("namespace: default, labels: {{app: {name}}}"))
}

fn remote_release(name: &str, values: &str) -> String {
    let chart = format!("{{spec: {{chart: {name}, sourceRef: {{kind: HelmRepository, name: charts}}}}}}");
    let spec = format!("interval: 1m, chart: {chart}, values: {{{values}}}");
    object("source.toolkit.fluxcd.io/v1", "HelmRepository", "charts", "url: 'https://charts.example.com'")
        + &object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, &spec)
}

#[test]
fn a_stateful_set_may_go_without_its_service() {
    let with = |name: &str| {
        let service = object("v1", "Service", "database", "clusterIP: None") + &endpoints("database");
        in_cluster(&[&service, &object("apps/v1", "StatefulSet", "db", &format!("serviceName: {name}"))])
    };
    assert_eq!(with("database"), "");
    assert_warns(&with("datbase"), "refs/missing-service", "database");
    assert_only_lists(&with("peers"), "Note[refs/missing-service]");
}

#[test]
fn a_class_of_storage_or_a_volume_needs_no_manifest() {
    let class = cluster_wide("storage.k8s.io/v1", "StorageClass", "replicated", "provisioner: a");
    let volume = cluster_wide("v1", "PersistentVolume", "pictures", "spec: {storageClassName: manual}");
    let with = |spec: &str| in_cluster(&[&class, &volume, &object("v1", "PersistentVolumeClaim", "data", spec)]);
    assert_eq!(with("storageClassName: replicated"), "");
    assert_eq!(with("storageClassName: manual, volumeName: pictures"), "");
    assert_eq!(with("storageClassName: ''"), "");
    assert_warns(&with("storageClassName: replcated"), "refs/missing-object", "replicated");
    assert_warns(&with("volumeName: pictres"), "refs/missing-object", "pictures");
    assert_only_lists(&with("storageClassName: gp3"), "Unchecked classes and volumes without a manifest");
}

#[test]
fn a_volume_may_have_any_class_that_a_claim_asks_for() {
    let with = |of_volume: &str, of_claim: &str| {
        in_cluster(&[
            &cluster_wide("storage.k8s.io/v1", "StorageClass", "replicated", "provisioner: a"),
            &cluster_wide("v1", "PersistentVolume", "pictures", &format!("spec: {{storageClassName: {of_volume}}}")),
            &object("v1", "PersistentVolumeClaim", "data", &format!("storageClassName: {of_claim}")),
        ])
    };
    assert_eq!(with("manual", "replicated"), "");
    assert_eq!(with("replcated", "replcated"), "");
    assert_warns(&with("replcated", "replicated"), "refs/missing-object", "did you mean `replicated`?");
}

#[test]
fn the_user_of_a_chart_may_provide_an_account_but_not_a_misspelt_default() {
    let with = |account: &str| {
        let pod = pod("web", &format!("serviceAccountName: {account}"));
        check(&format!(
            "#- web/Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}\n#- web/templates/pod.yaml\n{pod}"
        ))
    };
    assert_only_lists(&with("shared"), "Note[refs/missing-service-account]");
    assert_warns(&with("defalt"), "refs/missing-service-account", "defalt");
}

#[test]
fn a_route_of_traefik_needs_its_middleware_unless_another_provider_has_it() {
    let with = |name: &str| {
        let route = format!("routes: [{{match: a, middlewares: [{{name: {name}}}]}}]");
        in_cluster(&[
            &object("traefik.io/v1alpha1", "Middleware", "login", ""),
            &object("traefik.io/v1alpha1", "IngressRoute", "web", &route),
        ])
    };
    assert_eq!(with("login"), "");
    assert_eq!(with("compress@file"), "");
    assert_warns(&with("compress"), "refs/missing-object", "Middleware default/compress");
}

#[test]
fn the_values_of_a_chart_that_is_not_available_may_name_anything_but_a_typo() {
    let secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: admin-password, namespace: default}}\n";
    let with = |values: &str| in_cluster(&[secret, &remote_release("grafana", values)]);
    for values in [
        "admin: {existingSecret: admin-pasword}",
        "envFrom: [{secretRef: {name: admin-pasword}}]",
        "persistence: {login: {type: secret, name: admin-pasword}}",
    ] {
        assert_warns(&with(values), "refs/missing-secret", "admin-password");
    }
    for values in ["existingSecret: admin-password", "existingSecret: generated", "title: admin-pasword"] {
        assert_only_lists(&with(values), "Unchecked");
    }
}

#[test]
fn a_label_that_a_policy_or_an_affinity_selects_is_compared_with_those_of_the_pods() {
    let policy = |labels: &str| {
        let spec = format!("podSelector: {{}}, ingress: [{{from: [{{podSelector: {{matchLabels: {{{labels}}}}}}}]}}]");
        in_cluster(&[&pod("frontend", ""), &object("networking.k8s.io/v1", "NetworkPolicy", "allow", &spec)])
    };
    assert_eq!(policy("app: frontend"), "");
    assert_eq!(policy("k8s-app: kube-dns"), "");
    assert_warns(&policy("app: fronend"), "refs/unmatched-selector", "did you mean `frontend`?");
    assert_only_lists(&policy("app: batch"), "Note[refs/unmatched-selector]");

    let spread = "topologySpreadConstraints: [{topologyKey: a, labelSelector: {matchLabels: {app: fronend}}}]";
    assert_warns(&in_cluster(&[&pod("frontend", spread)]), "refs/unmatched-selector", "did you mean `frontend`?");
}

#[test]
fn a_word_that_another_name_has_is_no_typo() {
    let with = |other: &str| {
        let policy =
            object("networking.k8s.io/v1", "NetworkPolicy", "allow", "podSelector: {matchLabels: {app: radarr}}");
        in_cluster(&[&pod("readarr", ""), &policy, &remote_release(other, "")])
    };
    assert_warns(&with("plex"), "refs/unmatched-selector", "did you mean `readarr`?");
    assert_only_lists(&with("radarr"), "Unchecked");
}

#[test]
fn a_misspelt_namespace_is_found_outside_a_cluster_and_where_it_would_be_created() {
    let namespace = cluster_wide("v1", "Namespace", "monitoring", "");
    let loose = |name: &str| check(&format!("{LOOSE}{namespace}{}", pod("web", "").replace("default", name)));
    assert_eq!(loose("monitoring"), "");
    assert_eq!(loose("logging"), "");
    assert_warns(&loose("kube-sytem"), "refs/missing-namespace", "did you mean `kube-system`?");
    assert_warns(&loose("monitring"), "refs/missing-namespace", "did you mean `monitoring`?");

    let spec = "project: default, source: {repoURL: 'https://charts.example.com', chart: web, targetRevision: 1.0.0}, \
        destination: {name: in-cluster, namespace: monitring}, syncPolicy: {syncOptions: [CreateNamespace=true]}";
    let found = in_cluster(&[&namespace, &object("argoproj.io/v1alpha1", "Application", "web", spec)]);
    assert_warns(&found, "refs/missing-namespace", "did you mean `monitoring`?");
}

#[test]
fn a_chart_that_is_not_available_hides_no_typo_in_a_health_check() {
    let with = |name: &str| {
        let checks =
            format!("healthChecks: [{{apiVersion: apps/v1, kind: Deployment, name: {name}, namespace: default}}]");
        let cluster = CLUSTER.replace("prune: true", &format!("prune: true, {checks}"));
        check(&format!("{cluster}{}{}", object("apps/v1", "Deployment", "web-worker", ""), remote_release("web", "")))
    };
    assert_warns(&with("web-woker"), "graph/unknown-health-check", "web-worker");
    assert_only_lists(&with("web-server"), "Unchecked");
}

#[test]
fn outside_a_cluster_a_class_is_reported_only_if_it_is_misspelt() {
    let with = |class: &str| {
        let ingress = |name: &str, class: &str| {
            object("networking.k8s.io/v1", "Ingress", name, &format!("ingressClassName: {class}"))
        };
        check(&format!("{LOOSE}{}{}{}", ingress("a", "internal"), ingress("b", "internal"), ingress("c", class)))
    };
    assert_warns(&with("intenal"), "traffic/unknown-class", "internal");
    assert_only_lists(&with("external"), "Unchecked");
}

/// Enough names that come before the one that is meant, in any order.
fn many(make: impl Fn(&str) -> String) -> String {
    (0..1200).map(|number| make(&format!("a{number}"))).collect()
}

#[test]
fn a_typo_is_found_among_any_number_of_names() {
    let volume = |name: &str| cluster_wide("v1", "PersistentVolume", name, "spec: {}");
    let claim = object("v1", "PersistentVolumeClaim", "data", "volumeName: pictres");
    assert_warns(&in_cluster(&[&many(volume), &volume("pictures"), &claim]), "refs/missing-object", "`pictures`");

    let policy = object("networking.k8s.io/v1", "NetworkPolicy", "a", "podSelector: {matchLabels: {app: pictres}}");
    let found = in_cluster(&[&many(|name| pod(name, "")), &pod("pictures", ""), &policy]);
    assert_warns(&found, "refs/unmatched-selector", "`pictures`");

    let namespace = |name: &str| cluster_wide("v1", "Namespace", name, "spec: {}");
    let user = pod("web", "").replace("namespace: default", "namespace: pictres");
    let found = check(&format!("{LOOSE}{}{}{user}", many(namespace), namespace("pictures")));
    assert_warns(&found, "refs/missing-namespace", "`pictures`");
}

#[test]
fn a_label_that_is_filled_in_later_is_listed() {
    let policy = object("networking.k8s.io/v1", "NetworkPolicy", "a", "podSelector: {matchLabels: {app: __APP__}}");
    assert_only_lists(&in_cluster(&[&pod("web", ""), &policy]), "Unchecked the name `__APP__`");
}

#[test]
fn a_host_that_the_target_need_not_have_is_listed_unless_it_is_misspelt() {
    let objects = |host: &str| {
        let service = object("v1", "Service", "orders", "ports: [{port: 80}]") + &endpoints("orders");
        service
            + &object("v1", "Pod", "web", &format!("containers: [{{name: a, image: a, args: ['http://{host}.svc']}}]"))
    };
    let loose = |host: &str| check(&format!("{LOOSE}{}", objects(host)));
    assert_eq!(loose("orders.default"), "");
    assert_warns(&loose("oders.default"), "refs/unknown-host", "`orders`");
    assert_only_lists(&loose("carts.default"), "Unchecked shared objects");
    assert_only_lists(&in_cluster(&[&objects("carts.shop")]), "Unchecked hosts that may be examples");
}

#[test]
fn a_custom_resource_may_name_any_account_but_a_misspelt_one() {
    let with = |name: &str| {
        let worker = object("example.com/v1", "Worker", "a", &format!("runner: {{serviceAccountName: {name}}}"));
        in_cluster(&[&object("v1", "ServiceAccount", "builder", ""), &worker])
    };
    assert_eq!(with("builder"), "");
    assert_warns(&with("bulder"), "refs/missing-service-account", "`builder`");
    assert_only_lists(&with("runner"), "Unchecked Worker default/a");
}

#[test]
fn a_workload_in_kube_system_needs_no_manifest() {
    let with = |namespace: &str| {
        let target = "targetRef: {apiVersion: apps/v1, kind: DaemonSet, name: cilium}";
        let autoscaler = object("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "a", target);
        in_cluster(&[&autoscaler.replace("namespace: default", &format!("namespace: {namespace}"))])
    };
    assert_only_lists(&with("kube-system"), "Unchecked objects of a system namespace");
    assert_warns(&with("default"), "refs/missing-object", "cilium");
}

#[test]
fn outside_a_cluster_the_class_of_a_pod_is_listed() {
    let with = |class: &str| check(&format!("{LOOSE}{}", pod("web", &format!("priorityClassName: {class}"))));
    assert_eq!(with("system-node-critical"), "");
    assert_only_lists(&with("important"), "Unchecked classes and volumes without a manifest");
}

#[test]
fn an_ingress_needs_the_middlewares_of_its_annotation() {
    let objects = |list: &str| {
        let metadata = format!("a, annotations: {{traefik.ingress.kubernetes.io/router.middlewares: '{list}'}}");
        let middleware = object("traefik.io/v1alpha1", "Middleware", "strip.prefix", "");
        middleware + &object("networking.k8s.io/v1", "Ingress", &metadata, "")
    };
    assert_eq!(in_cluster(&[&objects("default-strip-prefix@kubernetescrd, login@file")]), "");
    assert_warns(&in_cluster(&[&objects("strip-prefix@kubernetescrd")]), "refs/missing-object", "NAMESPACE-NAME");
    assert_only_lists(
        &in_cluster(&[&objects("default-login@kubernetescrd"), &remote_release("shop", "")]),
        "Unchecked",
    );
    let loose = |list: &str| check(&format!("{LOOSE}{}", objects(list)));
    assert_only_lists(&loose("edge-login@kubernetescrd"), "Unchecked shared objects");
    assert_warns(&loose("default-strip-prfix@kubernetescrd"), "refs/missing-object", "`default-strip-prefix`");
}

#[test]
fn an_issuer_may_name_any_class_but_a_misspelt_one() {
    let with = |class: &str| {
        let solvers = format!("acme: {{solvers: [{{http01: {{ingress: {{ingressClassName: {class}}}}}}}]}}");
        let issuer = object("cert-manager.io/v1", "Issuer", "a", &solvers);
        in_cluster(&[&cluster_wide("networking.k8s.io/v1", "IngressClass", "public", "spec: {}"), &issuer])
    };
    assert_eq!(with("public"), "");
    assert_warns(&with("publc"), "refs/missing-object", "`public`");
    assert_only_lists(&with("nginx"), "Unchecked classes and volumes without a manifest");
}

#[test]
fn a_monitor_for_the_pods_of_flux_is_listed() {
    let spec =
        "namespaceSelector: {matchNames: [flux-system]}, selector: {matchLabels: {app.kubernetes.io/part-of: flux}}";
    let monitor = object("monitoring.coreos.com/v1", "PodMonitor", "flux", spec);
    assert_only_lists(&in_cluster(&[&monitor]), "Unchecked objects of a system namespace");
}

#[test]
fn the_secret_that_gives_a_webhook_its_authority_may_be_made_later() {
    let with = |name: &str| {
        let metadata = format!("hook, annotations: {{cert-manager.io/inject-ca-from-secret: default/{name}}}");
        let webhook = cluster_wide(
            "admissionregistration.k8s.io/v1",
            "ValidatingWebhookConfiguration",
            &metadata,
            "webhooks: []",
        );
        in_cluster(&[&object("v1", "Secret", "authority", ""), &webhook])
    };
    assert_eq!(with("authority"), "");
    assert_warns(&with("autority"), "refs/missing-secret", "`authority`");
    assert_only_lists(&with("generated"), "Unchecked");
}

#[test]
fn a_secret_that_the_user_of_a_chart_provides_is_listed() {
    let chart = "#- web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}\n#- web/templates/a.yaml\n";
    let found = check(&format!(
        "{chart}{}",
        pod("web", "").replace("image: a", "image: a, envFrom: [{secretRef: {name: login}}]")
    ));
    assert_only_lists(&found, "Note[refs/missing-secret]");
    assert_only_lists(&found, "Unchecked shared objects");
}
