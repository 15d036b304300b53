//! The `traffic/` rules, `can-reach` and `graph --flows`.

mod common;

use common::marked::assert_marked;
use common::{project, read, seaworthy};

#[test]
fn policies_judge_the_flows() {
    assert_marked("traffic/policies.txt", &["traffic/"]);
}

#[test]
fn what_is_accepted_and_then_stays_idle() {
    let rules = ["traffic/idle-autoscaler", "traffic/node-resolver", "traffic/unissued-certificate"];
    assert_marked("traffic/idle.txt", &rules);
}

#[test]
fn addresses_and_paths_that_only_one_can_have() {
    assert_marked("traffic/addresses.txt", &["traffic/unassigned-address", "traffic/duplicate-path"]);
}

#[test]
fn pools_that_metallb_refuses() {
    assert_marked("traffic/pools.txt", &["traffic/invalid-pool"]);
}

#[test]
fn subsets_that_istio_does_not_know() {
    assert_marked("traffic/subsets.txt", &["traffic/missing-subset"]);
}

#[test]
fn routes_attach_to_gateways() {
    assert_marked("traffic/gateway.txt", &["traffic/", "refs/"]);
}

#[test]
fn ports_webhooks_monitors_and_autoscalers() {
    assert_marked("traffic/others.txt", &["traffic/"]);
}

/// The exit status, then the output.
fn run(files: &str, arguments: &str) -> String {
    let directory = project(files);
    let output = seaworthy(directory.path()).args(arguments.split(' ')).output().unwrap();
    format!("{}\n{}", output.status.code().unwrap(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()))
}

fn in_cluster(arguments: &str) -> String {
    run(&read("traffic/cluster.txt"), arguments)
}

#[test]
fn can_reach_names_the_rule_that_decides_each_end() {
    insta::assert_snapshot!(in_cluster("can-reach --from edge/client --to web.shop:80"), @r"
    0
    yes
    yes: Deployment edge/client to Deployment shop/web on port 8080, through port 80 of Service shop/web
      egress: NetworkPolicy edge/out allows it (apps/all.yaml:19)
      ingress: NetworkPolicy shop/in allows it (apps/all.yaml:17)
    yes: Deployment edge/client to the cluster's DNS on UDP port 53
      egress: NetworkPolicy edge/out allows it (apps/all.yaml:19)
      ingress: no policy limits it
    ");
}

#[test]
fn can_reach_answers_for_each_form_of_host() {
    for (question, start, reason) in [
        ("edge/client --to web.shop.svc.cluster.local:8080", "1\nno\n", "Service shop/web has no port 8080"),
        ("edge/client --to wbe.shop:80", "1\nno\n", "has no Service shop/wbe"),
        ("edge/client --to shop/web:8080", "0\nyes\n", "shop/in allows it"),
        ("edge/client --to shop/web:8080 --protocol udp", "1\nno\n", "allows it only on port 8080"),
        ("edge/client --to queue.lab:5672", "1\nunknown\n", "chart queue 1.0.0 is not available"),
        ("edge/client --to example.com:443", "0\nyes\n", "edge/out allows it"),
        ("edge/client --to 10.1.2.3:443", "1\nno\n", "NetworkPolicy edge/out"),
        ("shop/worker --to api.example.com:443", "0\nyes\n", "shop/worker allows it"),
        ("shop/worker --to a.b.example.com:443", "1\nno\n", "CiliumNetworkPolicy shop/worker"),
        ("shop/worker --to web:80", "1\nno\n", "only from pods in namespaces with team=edge"),
        ("lab/queue --to web.shop:80", "1\nno\n", "team=edge"),
        ("shop/nobody --to web:80", "2\n", "no workload or Gateway shop/nobody"),
        ("shop/web --to web", "2\n", "write HOST:PORT"),
    ] {
        let answer = in_cluster(&format!("can-reach --from {question}"));
        assert!(answer.starts_with(start) && answer.contains(reason), "{question}: {answer}");
    }
}

#[test]
fn what_hides_a_verdict_is_listed() {
    let files = read("traffic/cluster.txt")
        .replace("port: 8080}]}]", "port: 1}]}]")
        .replace("namespace: lab", "namespace: shop");
    let report: serde_json::Value = serde_json::from_str(&run(&files, "lint --format json")[2..]).unwrap();
    let chart =
        report["unchecked"].as_array().unwrap().iter().find(|it| it["what"] == "HelmRelease shop/queue").unwrap();
    assert_eq!(chart["hides"][0], "port 1 of NetworkPolicy shop/in");
    assert_eq!(chart["hides"][1], "the connection from Deployment edge/client to Deployment shop/web on port 8080");
}

#[test]
fn graph_draws_the_flows() {
    let files = read("traffic/cluster.txt").replace("port: 8080}]}]", "port: 80}]}]");
    insta::assert_snapshot!(run(&files, "graph --flows --format mermaid"), @r#"
    0
    flowchart TD
      Deployment_edge_client["Deployment edge/client"]
      Deployment_shop_web["Deployment shop/web"]
      the_cluster_s_DNS["the cluster's DNS"]
      Deployment_edge_client -.->|"port 8080: denied"| Deployment_shop_web
      Deployment_edge_client -->|"UDP port 53: allowed"| the_cluster_s_DNS
    "#);
}

#[test]
fn the_items_of_a_typed_list_are_objects() {
    let files =
        "#- a/pods.yaml\n{apiVersion: v1, kind: PodList, items: [{metadata: {name: a}, spec: {containers: 1}}]}\n";
    assert!(run(files, "lint").contains("Pod a: spec.containers"));
}

#[test]
fn the_schemas_of_the_gateway_api_are_embedded() {
    let lint = |spec: &str| {
        let route = "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: a}\n";
        run(&format!("#- a/route.yaml\n{route}spec: {spec}\n"), "lint")
    };
    assert!(lint("{hostname: [a]}").contains("did you mean `hostnames`"));
    assert!(lint("{rules: [{matches: [{path: {value: a}}]}]}").contains("must be an absolute path"));
}

#[test]
fn the_listener_for_a_routes_hostname_gives_the_reason() {
    let with_hostname = |hostname: &str| {
        let objects = format!(
            "#- clusters/prod/sync.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
             metadata: {{name: apps, namespace: flux-system}}\n\
             spec: {{interval: 1h, prune: true, path: apps, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n\
             #- apps/a.yaml\napiVersion: gateway.networking.k8s.io/v1\nkind: Gateway\nmetadata: {{name: edge, namespace: flux-system}}\n\
             spec:\n  gatewayClassName: a\n  listeners:\n\
             \x20 - {{name: own, protocol: HTTP, port: 80, hostname: shop.example.com}}\n\
             \x20 - {{name: open, protocol: HTTP, port: 80, hostname: mail.example.com, allowedRoutes: {{namespaces: {{from: All}}}}}}\n\
             ---\napiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {{name: web, namespace: default}}\n\
             spec: {{parentRefs: [{{name: edge, namespace: flux-system}}], hostnames: [{hostname}]}}\n"
        );
        run(&objects, "lint")
    };
    assert!(with_hostname("shop.example.com").contains("allows no routes from namespace default"));
    assert!(with_hostname("blog.example.com").contains("does not listen for blog.example.com"));
}
