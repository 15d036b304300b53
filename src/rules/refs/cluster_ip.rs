//! A pinned `clusterIP` that the API server cannot hand out.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::wording;
use crate::model::Object;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/cluster-ip",
    page: include_str!("../../../rules/refs/cluster-ip.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let mut taken: FxHashMap<IpAddr, (&Object, Span)> = FxHashMap::default();
    for service in target.index.of_kind("", "Service") {
        let pinned = service.spec().get("clusterIP").into_iter().chain(service.spec()["clusterIPs"].items());
        let mut addresses: Vec<(IpAddr, Span)> =
            pinned.filter_map(|it| Some((it.text().parse().ok()?, it.span))).collect();
        addresses.dedup_by_key(|(address, _)| *address);
        for (address, span) in addresses {
            let subnets = &target.index.service_subnets;
            let (first, first_span) = *taken.entry(address).or_insert((service, span));
            if !subnets.is_empty() && !subnets.iter().any(|subnet| subnet.value.0.contains(&address)) {
                let names = wording::list(subnets.iter().map(|subnet| subnet.value.0));
                let message =
                    format!("{} pins {address}, which is outside the service subnet {names}", service.title());
                let finding = Finding::error(span, message).label(subnets[0].span, "the service subnet");
                output.add(finding.help("choose an address in the subnet, or leave `clusterIP` out"));
            } else if (&first.namespace, &first.name) != (&service.namespace, &service.name) {
                let message = format!("{} pins {address}, which {} has already", service.title(), first.title());
                let finding = Finding::error(span, message).label(first_span, "pinned here first");
                output.add(finding.help("choose another address, or leave `clusterIP` out"));
            }
        }
    }
}
