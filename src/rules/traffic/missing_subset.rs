//! A VirtualService of Istio sends calls to a subset that no DestinationRule defines.
//!
//! This follows pkg/config/analysis/analyzers/virtualservice/destinationrules.go of Istio 86c9f01.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::model::network::address;
use crate::model::{Cause, Index, Lookup, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/missing-subset",
    page: include_str!("../../../rules/traffic/missing-subset.md"),
    check: Check::Target(check),
};

const GROUP: &str = "networking.istio.io";
const DESTINATIONS: [&str; 5] = [
    "spec.http.*.route.*.destination",
    "spec.http.*.mirror",
    "spec.http.*.mirrors.*.destination",
    "spec.tcp.*.route.*.destination",
    "spec.tls.*.route.*.destination",
];
/// In place of a namespace, this stands for all of them.
const ANY: &str = "*";

/// The namespace and name of a Service, or no namespace and any other host.
type Host<'a> = (&'a str, &'a str);

#[derive(Default)]
struct Subsets<'a> {
    /// The first rule for each host.
    rules: FxHashMap<Host<'a>, &'a Object>,
    defined: FxHashSet<(Host<'a>, &'a str)>,
    /// The subsets of rules with a wildcard, each after what follows the `*`.
    of_wildcards: FxHashSet<(&'a str, &'a str)>,
    /// The first host or subset of a rule that has yet to be filled in.
    unknown: Option<&'a str>,
}

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let subsets = Subsets::of(&target.index);
    for route in target.index.of_kind(GROUP, "VirtualService") {
        for destination in DESTINATIONS.iter().flat_map(|path| route.node.all(path)) {
            let Some(subset) = destination["subset"].non_empty() else { continue };
            let written = destination["host"].text();
            let (namespace, name) = host_of(written, route);
            // Whoever applies an object without a namespace chooses one.
            let hosts = [(if namespace.is_empty() { ANY } else { namespace }, name), ("", name)];
            let is_defined = hosts.iter().any(|host| subsets.defined.contains(&(*host, subset)));
            if is_defined || subsets.wildcard_has(written, namespace, subset) {
                continue;
            }
            let rule = hosts.iter().find_map(|host| subsets.rules.get(host)).copied();
            let blank = [subset, written].into_iter().find(|text| is_placeholder(text)).or(subsets.unknown);
            let cause = match (blank, rule) {
                (Some(text), _) => Some(Cause::Placeholder(text.into())),
                (None, Some(_)) => None,
                (None, None) => why_there_may_be_a_rule(target, (namespace, name)),
            };
            match cause {
                Some(cause) => output.hide(&cause, format!("the subset {subset} of {written}"), destination.span),
                None => output.add(finding(route, destination, rule)),
            }
        }
    }
}

impl<'a> Subsets<'a> {
    fn of(index: &'a Index) -> Subsets<'a> {
        let mut subsets = Subsets::default();
        for rule in index.of_kind(GROUP, "DestinationRule") {
            let written = rule.spec()["host"].text();
            let blank = names_in(rule).flat_map(|name| [written, name]).find(|text| is_placeholder(text));
            subsets.unknown = subsets.unknown.or(blank);
            if let Some(suffix) = written.strip_prefix('*') {
                subsets.of_wildcards.extend(names_in(rule).map(|subset| (suffix, subset)));
            }
            let (namespace, name) = host_of(written, rule);
            for host in [(namespace, name), (ANY, name)] {
                subsets.rules.entry(host).or_insert(rule);
                subsets.defined.extend(names_in(rule).map(|subset| (host, subset)));
            }
        }
        subsets
    }

    fn wildcard_has(&self, written: &str, namespace: &str, subset: &str) -> bool {
        let full =
            if written.contains('.') { written.to_owned() } else { format!("{written}.{namespace}.svc.cluster.local") };
        let mut suffixes = full.match_indices('.').map(|(start, _)| &full[start..]).chain([""]);
        suffixes.any(|suffix| self.of_wildcards.contains(&(suffix, subset)))
    }
}

fn names_in(rule: &Object) -> impl Iterator<Item = &str> {
    rule.spec()["subsets"].items().iter().map(|subset| subset["name"].text())
}

fn host_of<'a>(written: &'a str, object: &'a Object) -> Host<'a> {
    address::service_named(written, &object.namespace).unwrap_or(("", written))
}

/// A chart or an operator that makes a rule would name it after the Service.
fn why_there_may_be_a_rule(target: &Target, (namespace, name): Host) -> Option<Cause> {
    match target.index.find(GROUP, "DestinationRule", namespace, name) {
        Lookup::Unknown(cause) => Some(cause),
        Lookup::Present(_) | Lookup::Absent => (target.kind != TargetKind::Cluster).then_some(Cause::NoCluster),
    }
}

fn finding(route: &Object, destination: &Node, rule: Option<&Object>) -> Finding {
    let (host, subset) = (destination["host"].text(), destination["subset"].text());
    let message = format!("{} sends to the subset `{subset}` of {host}, which no DestinationRule has", route.title());
    let finding = Finding::warning(destination["subset"].span, message)
        .about(route.subject())
        .key("no-subset", &[host, subset])
        .caption("these calls are answered with 503");
    match rule {
        Some(rule) if names_in(rule).next().is_some() => {
            let names = wording::list(names_in(rule).take(5));
            finding.label(rule.spec().span_of("subsets"), format!("the host has: {names}"))
        }
        Some(rule) => finding.label(rule.spec().span_of("host"), "its rule has no subsets"),
        None => finding.help("add a DestinationRule for the host, or remove `subset`"),
    }
}
