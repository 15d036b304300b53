//! Ingresses and NetworkPolicies.

use super::container::{self, PROTOCOLS};
use super::field::Field;
use super::{metadata, service_name};
use crate::kube::format::{self, Format};

pub fn ingress(ingress: Field) {
    let spec = ingress.get("spec");
    if spec.get("defaultBackend").is_absent() && spec.get("rules").is_empty() {
        spec.lacks("needs one of defaultBackend, rules");
    }
    if let Some(default) = spec.get("defaultBackend").present() {
        backend(default);
    }
    let class = spec.get("ingressClassName").strict_format(Format::Subdomain);
    let annotation = ingress.at("metadata.annotations").get("kubernetes.io/ingress.class");
    if class.is_present() && annotation.is_present() && class.text().zip(annotation.text()).is_some_and(|(a, b)| a != b)
    {
        annotation.conflicts("must equal `ingressClassName` when both are set", class, "set here");
    }
    for tls in spec.get("tls").items() {
        tls.get("hosts").each(Format::Host);
        tls.get("secretName").format(Format::Subdomain);
    }
    for rule in spec.get("rules").items() {
        let host = rule.get("host");
        if host.text().and_then(format::ip).is_some() {
            host.reject("must be a DNS name, not an IP address");
        }
        host.format(Format::Host);
        let Some(http) = rule.get("http").present() else { continue };
        for path in http.get("paths").required().items() {
            route(path);
        }
    }
}

fn route(route: Field) {
    backend(route.get("backend"));
    let kind = route.get("pathType").required().one_of(&["Exact", "Prefix", "ImplementationSpecific"]);
    let path = route.get("path");
    let is_plain = kind.is("Exact") || kind.is("Prefix");
    // A `$` here ends a regular expression more often than it starts a variable.
    let Some(text) = path.raw().filter(|text| text.starts_with('/')).or(path.text()) else { return };
    if is_plain && text.is_empty() {
        path.required();
    } else if !text.is_empty() && !text.starts_with('/') {
        path.reject("must start with `/`");
    } else if is_plain
        && (["//", "/./", "/../", "%2f", "%2F"].iter().any(|part| text.contains(part))
            || ["/.", "/.."].iter().any(|end| text.ends_with(end)))
    {
        path.reject("must not hold `//`, `.` or `..` as a step, or an escaped slash");
    }
}

fn backend(backend: Field) {
    backend.exactly_one(&["service", "resource"]);
    if let Some(resource) = backend.get("resource").present() {
        resource.get("apiGroup").strict_format(Format::Subdomain);
        for key in ["kind", "name"] {
            resource.get(key).required().format(Format::PathSegment);
        }
    }
    let Some(service) = backend.get("service").present() else { return };
    service.get("name").required().format(service_name(service));
    let name = service.at("port.name").format(Format::PortName);
    let number = service.at("port.number").range(0, 65535);
    match (name.is_empty(), number.int_or(0)) {
        (true, Some(0)) => service.get("port").lacks("needs one of name, number"),
        (false, Some(1..)) => number.conflicts("cannot be set together with `name`", name, "set here"),
        _ => {}
    }
}

pub fn ingress_class(spec: Field) {
    let controller = spec.get("controller").required();
    if let Some(text) = controller.text()
        && text
            .split_once('/')
            .is_none_or(|(domain, path)| Format::Subdomain.fault(domain).is_some() || path.is_empty())
    {
        controller.reject("must be a path below a domain, such as example.com/ingress");
    }
}

pub fn policy(spec: Field) {
    metadata::selector(spec.get("podSelector"));
    let kinds = spec.get("policyTypes");
    for kind in kinds.items() {
        kind.required().one_of(&["Ingress", "Egress"]);
    }
    if kinds.items().count() > 2 {
        kinds.reject("must have at most 2 items");
    }
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(direction).items() {
            for item in rule.get("ports").items() {
                port(item);
            }
            for item in rule.get(peers).items() {
                peer(item);
            }
        }
    }
}

fn port(port: Field) {
    port.get("protocol").strictly_one_of(PROTOCOLS);
    let start = port.get("port");
    let end = port.get("endPort").range(1, 65535);
    container::port(start);
    if start.text().is_some() {
        end.forbid_any("unless `port` is a number");
    } else if end.int().zip(start.int()).is_some_and(|(end, start)| end < start) {
        end.conflicts("is below `port`", start, "set here");
    }
}

fn peer(peer: Field) {
    for selector in ["podSelector", "namespaceSelector"] {
        metadata::selector(peer.get(selector));
        peer.at_most_one(&[selector, "ipBlock"]);
    }
    if ["podSelector", "namespaceSelector", "ipBlock"].iter().all(|key| peer.get(key).is_absent()) {
        peer.lacks("needs one of podSelector, namespaceSelector, ipBlock");
    }
    let Some(block) = peer.get("ipBlock").present() else { return };
    let whole = block.get("cidr").required().format(Format::Cidr);
    block.get("except").each(Format::Cidr);
    for part in block.get("except").items() {
        if let Some((outer, inner)) = whole.text().and_then(format::cidr).zip(part.text().and_then(format::cidr))
            && !(outer.contains(&inner.network()) && outer.prefix_len() < inner.prefix_len())
        {
            part.conflicts("must be a smaller range inside `cidr`", whole, "the whole range");
        }
    }
}
