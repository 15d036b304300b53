//! A setting names a Service with a port that the Service does not have.

use crate::analysis::Analysis;
use crate::analysis::flows::{Call, Router};
use crate::base::diagnostic::Finding;
use crate::base::wording;
use crate::kube::is_placeholder;
use crate::model::network::address;
use crate::model::{Index, Object};
use crate::project::Target;
use crate::rules::text::span_within;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/wrong-port",
    page: include_str!("../../../rules/traffic/wrong-port.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    if index.of_kind("", "Service").next().is_none() {
        return;
    }
    let router = std::cell::LazyCell::new(|| Router::new(analysis, target));
    for call in analysis.calls(target).iter().filter(|call| call.is_certain) {
        let Some((service, number)) = service_without_port(index, call) else { continue };
        // A program's own name and port are where it listens, or what it tells others.
        let is_reader =
            |workload: &&Object| call.readers.iter().any(|&reader| std::ptr::eq(&index.objects()[reader], *workload));
        if !router.selected_by(service).iter().any(is_reader) {
            output.add(finding(analysis, &index.objects()[call.holder], call, service, number));
        }
    }
}

fn service_without_port<'a>(index: &'a Index, call: &Call) -> Option<(&'a Object, u16)> {
    // Outside a pod's settings, a URL without a port may be an identifier, or get its port from another field.
    let number = call.port.as_ref().filter(|port| port.written.is_some() || !call.readers.is_empty())?.number;
    let (namespace, name) = address::service_named(&call.host, &index.objects()[call.holder].namespace)?;
    let service = index.only_manifest("", "Service", namespace, name)?;
    let spec = service.spec();
    // These give an address, on which any port can be called.
    let is_open = spec["type"].text() == "ExternalName" || spec["clusterIP"].text() == "None";
    let ports = spec.all("ports.*.port");
    let has_port = ports.iter().any(|port| port.text().parse() == Ok(number) || is_placeholder(port.text()));
    (!is_open && !ports.is_empty() && !has_port).then_some((service, number))
}

fn finding(analysis: &Analysis, holder: &Object, call: &Call, service: &Object, number: u16) -> Finding {
    let files = &analysis.project.workspace.files;
    let written = call.port.as_ref().and_then(|port| port.written.clone());
    let has_number = written.is_some();
    let (string, range) = written.unwrap_or((call.string.clone(), call.range.clone()));
    let spec = service.spec();
    let number = number.to_string();
    let mut finding = Finding::warning(
        span_within(files, &string, range),
        format!("{} names port {number} of {}, which has no such port", holder.title(), service.title()),
    )
    .about(holder.subject())
    .key("wrong-port", &[&service.title(), &number])
    .cause(format!("{} {number}", service.title()))
    .caption(if has_number { "no such port".to_owned() } else { format!("this URL means port {number}") })
    .label(
        spec.entry("ports").map_or(service.span(), |it| it.key_span),
        format!("has: {}", wording::list(spec.all("ports.*.port").iter().map(|it| it.text()))),
    )
    .help("add the port to the Service, or use one that is there");
    if let Some(port) = spec["ports"].items().iter().find(|port| port["targetPort"].text() == number) {
        finding =
            finding.help(format!("{number} is the pod's port. Callers of the Service use {}", port["port"].text()));
    }
    finding
}
