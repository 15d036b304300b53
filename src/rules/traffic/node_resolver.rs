//! A pod names a Service, and asks its node's DNS.
//!
//! This follows `getPodDNSType` in pkg/kubelet/network/dns/dns.go of Kubernetes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::analysis::flows::Call;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::kube::pods::Pod;
use crate::model::network::address;
use crate::model::{Cause, Index, Object};
use crate::project::Target;
use crate::rules::text::span_within;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/node-resolver",
    page: include_str!("../../../rules/traffic/node-resolver.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let objects = index.objects().iter().enumerate();
    let affected: FxHashMap<usize, Span> =
        objects.filter_map(|(position, object)| Some((position, why_it_asks_the_node(index.pod(object)?)?))).collect();
    if affected.is_empty() {
        return;
    }
    let mut reported = FxHashSet::default();
    for call in analysis.calls(target).iter().filter(|call| call.is_certain) {
        let Some((reader, cause)) = call.readers.iter().find_map(|reader| affected.get_key_value(reader)) else {
            continue;
        };
        let workload = &index.objects()[*reader];
        if !names_a_service(index, workload, call) {
            continue;
        }
        if call.readers.len() > 1 {
            output.hide(&Cause::SharedSetting, format!("the host {} for {}", call.host, workload.title()), *cause);
        } else if reported.insert(reader) {
            output.add(finding(analysis, workload, call, *cause));
        }
    }
}

/// The field that gives the pod its node's resolver. A pod with `dnsConfig` or `hostAliases` has seen to its names itself.
fn why_it_asks_the_node(pod: Pod) -> Option<Span> {
    let spec = pod.spec;
    let field = match spec["dnsPolicy"].text() {
        "Default" => "dnsPolicy",
        "" | "ClusterFirst" if spec["hostNetwork"].is_true() => "hostNetwork",
        _ => return None,
    };
    let has_own = !spec["dnsConfig"]["nameservers"].items().is_empty() || !spec["hostAliases"].items().is_empty();
    (!has_own).then(|| spec.span_of(field))
}

fn names_a_service(index: &Index, workload: &Object, call: &Call) -> bool {
    address::service_named(&call.host, &workload.namespace).is_some_and(|(namespace, name)| {
        call.host.contains(".svc") || index.present("", "Service", namespace, name).is_some()
    })
}

fn finding(analysis: &Analysis, workload: &Object, call: &Call, cause: Span) -> Finding {
    let span = span_within(&analysis.project.workspace.files, &call.string, call.range.clone());
    Finding::warning(span, format!("{} names the host {}, and asks its node's DNS", workload.title(), call.host))
        .about(workload.subject())
        .key("node-resolver", &[])
        .caption("only the cluster's DNS knows this")
        .label(cause, "this gives it the node's resolver")
        .help("set `dnsPolicy: ClusterFirstWithHostNet`")
        .mendable()
}
