//! Services, and the endpoints that are written by hand for them.

use super::container::{self, PROTOCOLS};
use super::field::{Field, shown, unique, unique_text};
use super::metadata;
use crate::kube::format::{self, Format};
use crate::model::validate::error::RejectionKind;

pub fn service(spec: Field) {
    let kind = spec.get("type").one_of(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]);
    let address = spec.get("clusterIP");
    let is_headless = address.is("None");
    metadata::labels(spec.get("selector"));
    ports(spec.get("ports"), has_type(spec, &["ClusterIP"]), has_type(spec, &["NodePort", "LoadBalancer"]));
    if has_type(spec, &["ExternalName"]) {
        let name = spec.get("externalName").required();
        if let Some(text) = name.text()
            && let Some(fault) = Format::Subdomain.fault(text.strip_suffix('.').unwrap_or(text))
        {
            name.reject(format_args!("is {}, and {fault}", shown(text)));
        }
        for key in ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
            spec.get(key).forbid("on a Service of the type ExternalName");
        }
    } else if is_headless && has_type(spec, &["NodePort", "LoadBalancer"]) {
        address.conflicts("cannot be None on a Service of this type", kind, "set here");
    } else if !is_headless && address.format(Format::Ip).text().is_some() && kind.text().is_some() {
        spec.get("ports").required();
    }
    if let Some(first) = spec.get("clusterIPs").items().next()
        && first.text().zip(address.text()).is_some_and(|(first, address)| first != address)
    {
        first.conflicts("must equal `clusterIP`", address, "set here");
    }
    let families = spec.get("ipFamilies").items();
    unique_text("a family", families.map(|family| family.required().one_of(&["IPv4", "IPv6"])));
    spec.get("ipFamilyPolicy").strictly_one_of(&["SingleStack", "PreferDualStack", "RequireDualStack"]);
    for address in spec.get("externalIPs").items() {
        reachable(address);
    }
    if spec.get("sessionAffinity").one_of(&["None", "ClientIP"]).is("ClientIP") {
        spec.at("sessionAffinityConfig.clientIP.timeoutSeconds").range(1, 86400);
    }
    if !has_type(spec, &["ExternalName"]) {
        spec.get("internalTrafficPolicy").strictly_one_of(&["Cluster", "Local"]);
    }
    spec.get("trafficDistribution").strictly_one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);

    let policy = spec.get("externalTrafficPolicy").one_of(&["Cluster", "Local"]);
    if has_type(spec, &["ExternalName"]) || (has_type(spec, &["ClusterIP"]) && spec.get("externalIPs").is_empty()) {
        policy.forbid("on a Service that is not reachable from outside");
    }
    let health = spec.get("healthCheckNodePort");
    if health.int().is_some_and(|port| port != 0) {
        if has_type(spec, &["ClusterIP", "NodePort", "ExternalName"]) || policy.text_or("Cluster") == Some("Cluster") {
            health.reject("needs the type LoadBalancer and `externalTrafficPolicy: Local`");
        }
        node_port(health);
    }
    if has_type(spec, &["ClusterIP", "NodePort", "ExternalName"]) {
        let when = "unless the type is LoadBalancer";
        spec.get("loadBalancerSourceRanges").forbid(when);
        for key in ["loadBalancerClass", "allocateLoadBalancerNodePorts"] {
            spec.get(key).forbid_any(when);
        }
    }
    spec.get("loadBalancerClass").strict_format(Format::QualifiedName);
    for range in spec.get("loadBalancerSourceRanges").items() {
        if range.text().is_some_and(|text| format::cidr(text.trim()).is_none()) {
            range.required().format(Format::Cidr);
        }
    }
}

fn ports(ports: Field, is_internal: bool, has_node_ports: bool) {
    names(ports);
    for port in ports.items() {
        port.get("port").required_range(1, 65535);
        let target = port.get("targetPort");
        let outer = port.get("nodePort");
        if target.is_filled() && target.int() != Some(0) {
            container::port(target);
        }
        if outer.int().is_some_and(|number| number != 0) {
            if is_internal {
                outer.forbid_any("on a Service of the type ClusterIP");
            } else if has_node_ports {
                node_port(outer);
            }
        }
    }
    for key in ["port", "nodePort"] {
        let taken = ports.items().filter_map(|port| {
            let number = port.get(key).int().filter(|number| *number != 0)?;
            Some((port.get(key), (number, port.get("protocol").text_or("TCP")?)))
        });
        unique("a port with its protocol", taken);
    }
}

fn names(ports: Field) {
    unique_text("a port's name", ports.items().map(|port| port.get("name").format(Format::Label)));
    for port in ports.items() {
        if port.get("name").is_empty() && ports.items().nth(1).is_some() {
            port.get("name").lacks("is required when there are several ports");
        }
        port.get("protocol").one_of(PROTOCOLS);
        port.get("appProtocol").strict_format(Format::QualifiedName);
    }
}

fn node_port(port: Field) {
    if let Some(number) = port.range(1, 65535).int().filter(|number| !(30000..=32767).contains(number)) {
        port.record(
            RejectionKind::InvalidByDefault,
            format_args!("is {number}, and must be from 30000 to 32767"),
            |rejection| rejection.help = Some("unless the API server has another --service-node-port-range".to_owned()),
        );
    }
}

/// An address that means the same on every node.
fn reachable(address: Field) {
    let Some(ip) = address.required().format(Format::Ip).text().and_then(format::ip) else { return };
    let is_link_local = match ip {
        std::net::IpAddr::V4(ip) => ip.is_link_local() || ip.octets()[..3] == [224, 0, 0],
        std::net::IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    if ip.is_unspecified() || ip.is_loopback() || is_link_local {
        address.reject("must not be an unspecified, loopback or link-local address");
    }
}

pub fn endpoints(endpoints: Field) {
    for subset in endpoints.get("subsets").items() {
        let lists = [subset.get("addresses"), subset.get("notReadyAddresses")];
        for address in lists.into_iter().flat_map(Field::items) {
            reachable(address.get("ip"));
            address.get("hostname").format(Format::Label);
        }
        if lists.iter().all(|list| list.is_empty()) {
            subset.lacks("needs one of addresses, notReadyAddresses");
        }
        for port in subset.get("ports").items() {
            port.get("name").format(Format::Label);
            port.get("port").required_range(1, 65535);
            port.get("protocol").one_of(PROTOCOLS);
        }
    }
}

pub fn endpoint_slice(slice: Field) {
    let kind = slice.get("addressType").required().one_of(&["IPv4", "IPv6", "FQDN"]);
    for endpoint in slice.get("endpoints").items() {
        endpoint.get("hostname").strict_format(Format::Label);
        for address in endpoint.get("addresses").required().items().filter(|_| kind.is("IPv4") || kind.is("IPv6")) {
            reachable(address);
            if address.text().and_then(format::ip).is_some_and(|ip| ip.is_ipv4() != kind.is("IPv4")) {
                address.conflicts("is of another family than `addressType`", kind, "set here");
            }
        }
    }
    let ports = slice.get("ports").items();
    let names = ports.clone().map(|port| port.get("name").format(Format::Label));
    unique("a port's name", names.filter_map(|name| Some((name, name.text()?))));
    for port in ports {
        port.get("protocol").strictly_one_of(PROTOCOLS);
    }
}

/// Whether the Service's type is known, and is one of `types`.
fn has_type(spec: Field, types: &[&str]) -> bool {
    spec.get("type").text_or("ClusterIP").is_some_and(|name| types.contains(&name))
}
