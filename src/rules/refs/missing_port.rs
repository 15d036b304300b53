//! A port is named that its Service, Gateway or pod does not have.

use super::selection::{self, Selection};
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix, Severity};
use crate::base::source::Span;
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::model::{Definition, Index, Lookup, Object, Reference};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-port",
    page: include_str!("../../../rules/refs/missing-port.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    for it in index.references().filter_map(|(object, reference)| of_reference(index, object, reference)) {
        output.add(it);
    }
    for it in selection::all(index).iter().flat_map(|selection| of_selection(index, selection)) {
        output.add(it);
    }
    for (object, pod) in index.pods() {
        for container in pod.containers() {
            let probes = ["startupProbe", "livenessProbe", "readinessProbe"].map(|probe| &container[probe]);
            for port in probes.iter().flat_map(|probe| [&probe["httpGet"]["port"], &probe["tcpSocket"]["port"]]) {
                let ports = Ports {
                    owner: format!("container {}", container["name"].text()),
                    span: container.span_of("ports"),
                    list: container.all("ports.*"),
                };
                let finding = named(port).and_then(|name| ports.lack(Severity::Warning, object, name, port.span));
                finding.into_iter().for_each(|finding| output.add(finding));
            }
        }
    }
}

/// The ports of one Service, Gateway, pod or container.
struct Ports<'a> {
    owner: String,
    span: Span,
    list: Vec<&'a Node>,
}

impl Ports<'_> {
    /// A finding, unless some port has this name or number.
    fn lack(&self, severity: Severity, user: &Object, wanted: &str, span: Span) -> Option<Finding> {
        let field = if wanted.parse::<u32>().is_ok() { "port" } else { "name" };
        let all = || self.list.iter().filter_map(|port| port[field].non_empty());
        if is_placeholder(wanted) || all().any(|port| port == wanted || is_placeholder(port)) {
            return None;
        }
        let message = format!("{} names the port `{wanted}`, which {} does not have", user.title(), self.owner);
        let has = if all().next().is_some() {
            format!("has: {}", wording::list(all()))
        } else {
            "has no named port".to_owned()
        };
        let finding = Finding::new(severity, span, message).caption("no such port").label(self.span, has).cause(wanted);
        Some(
            finding
                .help("add the port, or use one that is there")
                .maybe_help(typo::did_you_mean(wanted, all()).filter(|_| field == "name"))
                .fix(Fix::guess(span, wanted, typo::clear_match(wanted, all()).filter(|_| field == "name"))),
        )
    }
}

fn named(port: &Node) -> Option<&str> {
    port.non_empty().filter(|name| name.parse::<u32>().is_err())
}

fn of_reference(index: &Index, user: &Object, reference: &Reference) -> Option<Finding> {
    let (Reference { to, namespace, name, .. }, port) = (reference, reference.port.as_ref()?);
    let Lookup::Present(found) = index.find(&to.group, &to.kind, namespace, &name.value) else { return None };
    let [Definition::Manifest(object)] = found[..] else { return None };
    let field = if object.kind == "Gateway" { "listeners" } else { "ports" };
    let list: Vec<&Node> = object.spec()[field].items().iter().collect();
    // Some Ingress controllers take a `targetPort` too.
    let is_target_port = user.kind == "Ingress" && list.iter().any(|it| it["targetPort"].text() == port.value);
    if list.is_empty() || is_target_port || object.spec()["type"].text() == "ExternalName" {
        return None;
    }
    let ports = Ports { owner: object.title(), span: object.spec().span_of(field), list };
    ports.lack(Severity::Error, user, &port.value, port.span.or(name.span))
}

/// It is enough that one of the matches has the port.
fn of_selection(index: &Index, selection: &Selection) -> Vec<Finding> {
    let spec = selection.object.spec();
    // The clients of a headless Service call the pods themselves, on whatever port they like.
    if spec["clusterIP"].text() == "None" {
        return Vec::new();
    }
    let wanted =
        ["ports.*.targetPort", "endpoints.*.port", "podMetricsEndpoints.*.port"].map(|path| spec.all(path)).concat();
    let Some(first) = selection.matches.first().filter(|_| wanted.iter().any(|port| named(port).is_some())) else {
        return Vec::new();
    };
    let list: Vec<&Node> = (selection.matches.iter())
        .flat_map(|found| match index.pod(found.object) {
            Some(pod) => pod.containers().flat_map(|container| container["ports"].items()).collect(),
            None => found.object.spec().all("ports.*"),
        })
        .collect();
    let ports =
        Ports { owner: first.object.title(), span: list.first().map_or(first.object.span(), |port| port.span), list };
    let lack = |port: &&Node| ports.lack(Severity::Warning, selection.object, named(port)?, port.span);
    let findings: Vec<Finding> = wanted.iter().filter_map(lack).collect();
    // A Service is meant for the pods that it matches, but a monitor may also be for some that are not rendered.
    if findings.is_empty() || (selection.object.kind != "Service" && selection.is_doubtful(index)) {
        Vec::new()
    } else {
        findings
    }
}
