//! A pod's spec, on its own or as a template.

use super::field::{Field, shown, unique, unique_text};
use super::volume::Volumes;
use super::{container, metadata, resources, scheduling, security};
use crate::kube::format::Format;

pub fn pod(pod: Field) {
    spec(pod.get("spec"), None);
    for image in containers(pod.get("spec")).map(|container| container.get("image")) {
        if image.text().is_some_and(|text| text.trim() != text) {
            image.reject("must not start or end with white space");
        }
    }
}

/// `claims` are the claim templates of a StatefulSet.
pub fn template<'a>(template: Field<'a>, claims: Option<Field<'a>>) {
    metadata::template(template.get("metadata"));
    spec(template.get("spec"), claims);
}

fn containers(spec: Field<'_>) -> impl Iterator<Item = Field<'_>> + Clone {
    spec.get("initContainers").items().chain(spec.get("containers").items())
}

fn spec<'a>(spec: Field<'a>, claims: Option<Field<'a>>) {
    let volumes = Volumes { own: spec.get("volumes"), claims };
    volumes.check();
    for it in spec.get("containers").required().items() {
        container::check(it, false, spec, &volumes);
    }
    for it in spec.get("initContainers").items() {
        container::check(it, true, spec, &volumes);
    }
    spec.get("ephemeralContainers").forbid("in a manifest");
    unique_text("a container's name", containers(spec).map(|container| container.get("name")));
    host_ports(spec);
    scheduling::check(spec);
    security::pod(spec);
    dns(spec);
    resources::requirements(spec.get("resources"));

    spec.get("restartPolicy").one_of(&["Always", "OnFailure", "Never"]);
    spec.get("preemptionPolicy").strictly_one_of(&["PreemptLowerPriority", "Never"]);
    spec.get("activeDeadlineSeconds").range(1, i32::MAX.into());
    let account = if spec.get("serviceAccountName").is_empty() { "serviceAccount" } else { "serviceAccountName" };
    for key in [account, "nodeName", "priorityClassName"] {
        spec.get(key).format(Format::Subdomain);
    }
    spec.get("runtimeClassName").strict_format(Format::Subdomain);
    spec.get("hostname").format(Format::Label);
    spec.get("subdomain").format(Format::Label);
    for gate in spec.get("readinessGates").items() {
        gate.get("conditionType").required().format(Format::QualifiedName);
    }
    let gates = spec.get("schedulingGates").items();
    unique_text("a gate", gates.map(|gate| gate.get("name").required().format(Format::QualifiedName)));
    let claims = spec.get("resourceClaims").items();
    unique_text("a claim's name", claims.clone().map(|claim| claim.get("name").required().format(Format::Label)));
    for claim in claims.filter(|claim| claim.since(32)) {
        let sources = ["resourceClaimName", "resourceClaimTemplateName"];
        claim.exactly_one(&sources);
        for key in sources {
            claim.get(key).strict_format(Format::Subdomain);
        }
    }
}

fn host_ports(spec: Field) {
    let what = "a port on the host with its protocol";
    let ports = spec.get("containers").items().flat_map(|container| container.get("ports").items());
    unique(what, ports.filter_map(|port| host_port(port, spec)));
    // Init containers run one at a time, so they may use the same ports.
    for container in spec.get("initContainers").items() {
        unique(what, container.get("ports").items().filter_map(|port| host_port(port, spec)));
    }
}

/// The field that takes a port on the host, with its number, protocol and address.
fn host_port<'a>(port: Field<'a>, pod: Field) -> Option<(Field<'a>, (i64, &'a str, &'a str))> {
    // On the host's network a pod's ports become host ports, so its workload would get no pods.
    let is_implied = pod.get("hostNetwork").is_true() && port.get("hostPort").int_or(0) == Some(0);
    let field = port.get(if is_implied { "containerPort" } else { "hostPort" });
    let number = field.int().filter(|number| *number != 0)?;
    Some((field, (number, port.get("protocol").text_or("TCP")?, port.get("hostIP").text()?)))
}

fn dns(spec: Field) {
    let policy = spec.get("dnsPolicy").one_of(&["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]);
    let servers = spec.at("dnsConfig.nameservers");
    let searches = spec.at("dnsConfig.searches");
    if policy.is("None") && servers.is_empty() {
        policy.lacks("is None, which needs `dnsConfig.nameservers`");
    }
    servers.each(Format::Ip);
    for (list, most) in [(servers, 3), (searches, 32)] {
        if list.items().count() > most {
            list.reject(format_args!("must have at most {most} items"));
        }
    }
    for search in searches.items() {
        let Some(text) = search.text() else { continue };
        let name = text.strip_suffix('.').unwrap_or(text);
        let relaxed = if text == "." { "a".to_owned() } else { name.replace('_', "a") };
        if let Some(fault) = Format::Subdomain.fault(if search.since(33) { &relaxed } else { name }) {
            search.reject(format_args!("is {}, and {fault}", shown(text)));
        }
    }
    for option in spec.at("dnsConfig.options").items() {
        option.require_all(&["name"]);
    }
    for alias in spec.get("hostAliases").items() {
        alias.get("ip").required().format(Format::Ip);
        alias.get("hostnames").each(Format::Subdomain);
    }
}
