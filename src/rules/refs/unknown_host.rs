//! A string holds `name.namespace.svc`, and the cluster has no such Service.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::near_miss::{self, MissingObject};
use crate::analysis::Analysis;
use crate::analysis::flows::partly_rendered_namespaces;
use crate::base::config::KindName;
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::deploy::{self, argo};
use crate::model::network::address::{self, SKIPPED_KINDS};
use crate::model::{Cause, Index, Lookup, Object};
use crate::project::{Project, Target, TargetKind};
use crate::rules::other_targets::possible_maker;
use crate::rules::text::span_within;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/unknown-host",
    page: include_str!("../../../rules/refs/unknown-host.md"),
    check: Check::Target(check),
};

/// `service.namespace.svc` in a string.
struct Host<'a> {
    service: &'a str,
    namespace: &'a str,
    range: Range<usize>,
}

impl Host<'_> {
    fn title(&self) -> String {
        format!("Service {}/{}", self.namespace, self.service)
    }
}

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    if target.kind != TargetKind::Cluster && !target.is_in_use() {
        return;
    }
    let project = analysis.project;
    let mut partly_rendered = partly_rendered_namespaces(target);
    partly_rendered.insert("kube-system", Cause::Provided);
    let mut seen = FxHashSet::default();
    let survey = target.index.survey();
    let objects = target.index.objects().iter().enumerate();
    for (position, object) in objects.filter(|(_, object)| is_searched(object)) {
        for string in survey.service_strings(position) {
            for host in hosts_in(string.text()) {
                let Host { namespace, service, .. } = host;
                if is_for_another_cluster(object) {
                    output.hide(&Cause::NoCluster, host.title(), string.span);
                    continue;
                }
                if !seen.insert((service, namespace)) {
                    continue;
                }
                let cause = match target.index.find("", "Service", namespace, service) {
                    Lookup::Present(_) => continue,
                    Lookup::Unknown(cause) => Some(cause),
                    Lookup::Absent => partly_rendered.get(namespace).cloned().or_else(|| unseen_maker(target, &host)),
                };
                match cause.or_else(|| possible_maker(project, target, object, ("", "Service"), namespace, service)) {
                    Some(cause) => output.hide(&cause, host.title(), string.span),
                    None => output.add(finding(project, target, object, string, host)),
                }
            }
        }
    }
}

/// The strings of an ApplicationSet are searched in the Applications that it makes.
fn is_searched(object: &Object) -> bool {
    !SKIPPED_KINDS.contains(&object.kind.as_str()) && !object.is(argo::GROUP, "ApplicationSet")
}

fn is_for_another_cluster(object: &Object) -> bool {
    deploy::reconciler(object).is_some_and(|reconciler| reconciler.destination(object).is_some())
}

/// Why the host may resolve, though the target has no such Service. Only a cluster is complete, but hardly any
/// Service has a garbled form of a name that the target has.
fn unseen_maker(target: &Target, host: &Host) -> Option<Cause> {
    if target.kind == TargetKind::Cluster {
        return (!is_of_this_cluster(&target.index, host)).then_some(Cause::ForeignHost);
    }
    let missing = MissingObject { kind: &KindName::of("Service"), namespace: host.namespace, name: host.service };
    (!near_miss::is_garbled(&target.index, missing)).then_some(Cause::NoCluster)
}

/// A host of which the repository knows neither part is an example, or someone else's.
fn is_of_this_cluster(index: &Index, host: &Host) -> bool {
    index.named("Namespace", host.namespace).next().is_some()
        || index.neighbours("Service", host.namespace).next().is_some()
        || !index.namesakes("", "Service", host.service).is_empty()
}

fn finding(project: &Project, target: &Target, object: &Object, string: &Node, host: Host) -> Finding {
    let Host { service, namespace, range } = host;
    let name = format!("{service}.{namespace}");
    let message = format!("{} names the host {name}.svc, but there is no such Service", object.title());
    let finding = Finding::warning(span_within(&project.workspace.files, string, range), message)
        .about(object.subject())
        .key("unknown-host", &[&name])
        .cause(name)
        .caption("does not resolve");
    let missing = MissingObject { kind: &KindName::of("Service"), namespace, name: service };
    near_miss::explain(project, target, missing, finding).mendable()
}

/// The hosts outside comments.
fn hosts_in(text: &str) -> impl Iterator<Item = Host<'_>> {
    address::qualified_in(text).filter_map(|found| {
        let (namespace, service) = address::service_named(found.host, "")?;
        Some(Host { service, namespace, range: found.range })
    })
}
