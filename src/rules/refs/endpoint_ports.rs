//! A Service without a selector has a port that its hand-written endpoints lack. The two are matched by name alone.
//! One that has no such endpoints is listed as unchecked.

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Finding;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::model::{Cause, Index, Object};
use crate::rules::Output;

pub fn check(index: &Index, output: &mut Output) {
    // By the namespace and the name of the Service.
    let mut offered: FxHashMap<[&str; 2], Vec<&Node>> = FxHashMap::default();
    for endpoints in index.of_kind("", "Endpoints") {
        offered
            .entry([&endpoints.namespace, &endpoints.name])
            .or_default()
            .extend(endpoints.node.all("subsets.*.ports.*"));
    }
    for slice in index.of_kind("discovery.k8s.io", "EndpointSlice") {
        let service = slice.node["metadata"]["labels"]["kubernetes.io/service-name"].text();
        offered.entry([&slice.namespace, service]).or_default().extend(slice.node["ports"].items());
    }
    for service in index.of_kind("", "Service").filter(|service| needs_endpoints(service.spec())) {
        let Some(ports) = offered.get(&[service.namespace.as_str(), &service.name]) else {
            output.hide(&Cause::NoEndpoints, format!("the endpoints of {}", service.title()), service.span());
            continue;
        };
        // The clients of a headless Service choose their own port.
        if ports.is_empty() || service.spec()["clusterIP"].text() == "None" {
            continue;
        }
        let mut names: Vec<&str> = ports.iter().map(|port| port["name"].text()).collect();
        names.sort_unstable();
        names.dedup();
        if names.iter().any(|name| is_placeholder(name)) {
            continue;
        }
        for port in service.spec()["ports"].items() {
            let name = port["name"].text();
            if names.binary_search(&name).is_err() && !is_placeholder(name) {
                output.add(finding(service, port, ports[0], &names));
            }
        }
    }
}

fn needs_endpoints(spec: &Node) -> bool {
    spec["selector"].entries().is_empty() && spec["type"].text() != "ExternalName"
}

fn finding(service: &Object, port: &Node, first: &Node, names: &[&str]) -> Finding {
    let name = port["name"].text();
    let which = if name.is_empty() { "a port without a name".to_owned() } else { format!("the port `{name}`") };
    let listed =
        wording::list(names.iter().take(5).map(|name| if name.is_empty() { "one without a name" } else { name }));
    Finding::warning(port.span_of("name"), format!("{} has {which}, which its endpoints do not have", service.title()))
        .about(service.subject())
        .key("no-endpoint-port", &[name])
        .caption("calls to this port reach nothing")
        .label(first.span_of("name"), format!("they have: {listed}"))
        .help("give the port the same name in both")
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_service_with_neither_selector_nor_endpoints_is_listed() {
        let is_listed = |spec: &str, more: &str| {
            let service = format!(
                "{{apiVersion: v1, kind: Service, metadata: {{name: db}}, spec: {{ports: [{{port: 80}}], {spec}}}}}"
            );
            check(&format!("#- app/a.yaml\n{service}\n{more}")).contains("Services without a selector")
        };
        assert!(is_listed("", ""));
        assert!(is_listed("clusterIP: None", ""));
        assert!(!is_listed("type: ExternalName, externalName: db.example.org", ""));
        assert!(!is_listed("", "---\n{apiVersion: v1, kind: Endpoints, metadata: {name: db}}\n"));
    }
}
