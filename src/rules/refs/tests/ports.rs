//! Ports that are given by number.

use super::{CLUSTER, endpoints, object};
use crate::testing::check;

const LISTED: &str = "Unchecked ports that no container declares";

fn pod(container: &str) -> String {
    object("v1", "Pod", "web", &format!("containers: [{{name: a, image: a, {container}}}]"))
        .replace("namespace: default", "namespace: default, labels: {app: web}")
}

fn service(name: &str, ports: &str) -> String {
    object("v1", "Service", name, &format!("selector: {{app: web}}, ports: [{ports}]"))
}

fn found(objects: &[String]) -> String {
    check(&format!("{CLUSTER}{}", objects.concat()))
}

#[track_caller]
fn assert_reported(objects: &[String], advice: &str) {
    let found = found(objects);
    assert!(found.contains("Warning[refs/missing-port]") && found.contains(advice), "{found}");
}

#[track_caller]
fn assert_listed(objects: &[String]) {
    let found = found(objects);
    assert!(found.contains(LISTED) && !found.contains("Warning["), "{found}");
}

#[test]
fn a_service_that_misses_the_port_of_its_pods_is_reported() {
    let web = pod("ports: [{containerPort: 8080}, {name: metrics, containerPort: 9090}]");
    assert_eq!(found(&[web.clone(), service("web", "{port: 80, targetPort: 8080}")]), "");
    assert_reported(&[web.clone(), service("web", "{port: 80, targetPort: 3000}")], "`targetPort: 8080`");
    assert_reported(&[web.clone(), service("web", "{port: 80}")], "`targetPort: 8080`");
    assert_reported(&[web, service("web", "{name: metrics, port: 9091}")], "`targetPort: 9090`");
}

#[test]
fn a_named_port_must_have_the_protocol_of_the_service() {
    let web = pod("ports: [{name: dns, containerPort: 53}]");
    assert_eq!(found(&[web.clone(), service("web", "{port: 53, targetPort: dns}")]), "");
    assert_reported(
        &[web, service("web", "{port: 53, protocol: UDP, targetPort: dns}")],
        "sends UDP to the port `dns`",
    );
}

#[test]
fn a_service_that_matches_only_a_job_may_be_for_a_template_that_failed() {
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: setup}, spec: {template: {metadata: {labels: {app: web}},\
               \n spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}";
    let front = service("web", "{port: 80, targetPort: http}").replace(", namespace: default", "");
    let chart = format!(
        "#- web/Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}\n#- web/templates/a.yaml\n{job}\n{front}"
    );
    assert!(check(&chart).contains("Warning[refs/missing-port]"));
    let failing =
        check(&format!("{chart}#- web/templates/b.yaml\n{{{{ required \"a password\" .Values.password }}}}\n"));
    assert!(failing.contains("Unchecked chart web") && !failing.contains("missing-port"), "{failing}");
}

#[test]
fn a_port_beside_the_declared_ones_is_only_listed() {
    let web = pod("ports: [{name: http, containerPort: 8080}, {name: health, containerPort: 8081}]");
    assert_listed(&[web.clone(), service("web", "{port: 80, targetPort: http}"), service("logs", "{port: 514}")]);
    assert_listed(&[web.clone(), service("web-metrics", "{port: 9090}")]);
    assert_listed(&[web.clone(), service("web", "{port: 514, protocol: UDP}")]);
    assert_listed(&[pod("args: []"), service("web", "{port: 3000}")]);
    assert_listed(&[web, service("web", "{name: a, port: 4317}, {name: b, port: 4318}")]);
}

#[test]
fn the_settings_of_a_pod_may_show_that_it_listens_on_a_port() {
    let with = |more: &str| {
        let settings =
            "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: s, namespace: default}, data: {P: '3000'}}\n";
        found(&[
            pod(&format!("ports: [{{containerPort: 80}}], {more}")),
            service("web", "{port: 3000}"),
            settings.into(),
        ])
    };
    assert_eq!(with("args: ['--listen=:3000']"), "");
    for address in ["0.0.0.0:3000", "[::]:3000", "listen 3000;", r#"{"addr":":3000"}"#] {
        assert_eq!(with(&format!("env: [{{name: A, value: '{address}'}}]")), "", "{address}");
    }
    let mentions = ["args: ['--timeout=3000']", "args: ['db:3000']", r#"args: ['{"timeout":3000}']"#];
    for mention in mentions.into_iter().chain(["envFrom: [{configMapRef: {name: s}}]"]) {
        assert!(with(mention).contains(LISTED) && !with(mention).contains("Warning["), "{mention}");
    }
    assert!(with("args: ['--timeout=30000']").contains("Warning[refs/missing-port]"));
}

#[test]
fn a_probe_is_reported_if_another_makes_the_same_call_to_a_declared_port() {
    let with = |path: &str, port: u16| {
        let liveness = "livenessProbe: {httpGet: {path: /up, port: http}}";
        let readiness = format!("readinessProbe: {{httpGet: {{path: {path}, port: {port}}}}}");
        [pod(&format!("ports: [{{name: http, containerPort: 8080}}], {liveness}, {readiness}"))]
    };
    assert_eq!(found(&with("/up", 8080)), "");
    assert_reported(&with("/up", 80), "`port: http`");
    assert_listed(&with("/ready", 8181));
}

#[test]
fn a_policy_must_allow_the_port_of_the_pod() {
    let with = |spec: &str| {
        let policy = object("networking.k8s.io/v1", "NetworkPolicy", "a", spec);
        [pod("ports: [{containerPort: 8080}]"), service("web", "{port: 80, targetPort: 8080}"), policy]
    };
    let ingress =
        |ports: &str| with(&format!("podSelector: {{matchLabels: {{app: web}}}}, ingress: [{{ports: [{ports}]}}]"));
    assert_eq!(found(&ingress("{port: 8080}")), "");
    assert_reported(&ingress("{port: 80}"), "`port: 8080`");
    assert_listed(&ingress("{port: 80}, {port: 8080}"));
    assert_listed(&ingress("{port: 8081}"));
    let egress = |peer: &str| with(&format!("podSelector: {{}}, egress: [{{to: [{peer}], ports: [{{port: 6379}}]}}]"));
    assert_listed(&egress("{podSelector: {}}"));
    assert_listed(&egress("{namespaceSelector: {}}"));
    assert_eq!(found(&egress("{ipBlock: {cidr: 192.0.2.0/24}}")), "");
}

#[test]
fn a_port_of_other_pods_does_not_vouch_for_a_policy() {
    let with = |spec: &str| {
        let cache = pod("ports: [{containerPort: 6379}]").replace("web", "cache");
        [pod("ports: [{containerPort: 8080}]"), cache, object("networking.k8s.io/v1", "NetworkPolicy", "a", spec)]
    };
    let ingress = |app: &str| {
        with(&format!("podSelector: {{matchLabels: {{app: {app}}}}}, ingress: [{{ports: [{{port: 6379}}]}}]"))
    };
    assert_eq!(found(&ingress("cache")), "");
    assert_listed(&ingress("web"));
    let egress = |app: &str| {
        let peer = format!("{{podSelector: {{matchLabels: {{app: {app}}}}}}}");
        let rules = format!("[{{to: [{peer}], ports: [{{port: 6379}}]}}, {{ports: [{{port: 53, protocol: UDP}}]}}]");
        with(&format!("podSelector: {{}}, policyTypes: [Egress], egress: {rules}"))
    };
    assert_eq!(found(&egress("cache")), "");
    assert_listed(&egress("web"));
}

#[test]
fn the_other_rules_of_a_policy_that_drops_a_flow_are_checked() {
    let with = |more: &str| {
        let client = pod("env: [{name: A, value: 'http://api'}]").replace("web", "client");
        let rules = format!("[{{from: [{{podSelector: {{}}}}], ports: [{{port: 80}}]}}, {more}]");
        let spec = format!("podSelector: {{matchLabels: {{app: web}}}}, ingress: {rules}");
        let policy = object("networking.k8s.io/v1", "NetworkPolicy", "a", &spec);
        found(&[pod("ports: [{containerPort: 8080}]"), service("api", "{port: 80, targetPort: 8080}"), client, policy])
    };
    let alone = with("");
    assert!(
        alone.contains("[traffic/dropped]") && !alone.contains("missing-port") && !alone.contains(LISTED),
        "{alone}"
    );
    assert!(with("{ports: [{port: 9091}]}").contains(LISTED));
}

#[test]
fn the_port_of_a_service_that_an_operator_makes_is_listed() {
    let database = object("postgresql.cnpg.io/v1", "Cluster", "db", "instances: 1");
    let backend = "defaultBackend: {service: {name: db-rw, port: {number: 5433}}}";
    let entry = "Unchecked Cluster default/db: what its controller makes is not known";
    assert!(!found(std::slice::from_ref(&database)).contains(entry));
    assert!(found(&[database, object("networking.k8s.io/v1", "Ingress", "a", backend)]).contains(entry));
}

#[test]
fn a_url_of_nginx_may_name_an_upstream() {
    let with = |upstream: &str| {
        let data =
            format!("{{a.conf: 'upstream {upstream} {{ server api:8080; }}', b.conf: 'proxy_pass http://api;'}}");
        let config = format!(
            "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: s, namespace: default}}, data: {data}}}\n"
        );
        let api = object("v1", "Service", "api", "ports: [{port: 8080}]") + &endpoints("api");
        found(&[config, api, pod("envFrom: [{configMapRef: {name: s}}]")])
    };
    assert_eq!(with("api"), "");
    assert!(with("other").contains("Warning[traffic/wrong-port]"));
}
