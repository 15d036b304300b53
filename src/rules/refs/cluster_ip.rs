//! A pinned `clusterIP` that the API server cannot hand out.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::wording;
use crate::model::{Index, Object};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/cluster-ip",
    page: include_str!("../../../rules/refs/cluster-ip.md"),
    check: Check::Target(check),
};

/// An address that a Service asks for.
#[derive(Clone, Copy)]
struct PinnedAddress<'a> {
    service: &'a Object,
    address: IpAddr,
    span: Span,
}

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let mut first_by_address: FxHashMap<IpAddr, PinnedAddress> = FxHashMap::default();
    for pinned in target.index.of_kind("", "Service").flat_map(pinned_addresses) {
        let first = *first_by_address.entry(pinned.address).or_insert(pinned);
        output.add_all(outside_subnet(&target.index, pinned).or_else(|| already_taken(first, pinned)));
    }
}

fn pinned_addresses(service: &Object) -> Vec<PinnedAddress<'_>> {
    let spec = service.spec();
    let mut addresses = Vec::new();
    for field in spec.get("clusterIP").into_iter().chain(spec["clusterIPs"].items()) {
        if let Ok(address) = field.text().parse() {
            addresses.push(PinnedAddress { service, address, span: field.span });
        }
    }
    addresses.dedup_by_key(|pinned| pinned.address);
    addresses
}

fn outside_subnet(index: &Index, pinned: PinnedAddress) -> Option<Finding> {
    let PinnedAddress { service, address, span } = pinned;
    let subnets = &index.service_subnets;
    let first = subnets.first()?;
    if subnets.iter().any(|subnet| subnet.value.0.contains(&address)) {
        return None;
    }
    let listed = wording::list(subnets.iter().map(|subnet| subnet.value.0));
    let message = format!("{} pins {address}, which is outside the service subnet {listed}", service.title());
    let finding = Finding::error(span, message)
        .about(service.subject())
        .key("outside-subnet", &[&address.to_string()])
        .label(first.span, "the service subnet")
        .help("choose an address in the subnet, or leave `clusterIP` out");
    Some(finding)
}

fn already_taken(first: PinnedAddress, pinned: PinnedAddress) -> Option<Finding> {
    let PinnedAddress { service, address, span } = pinned;
    if first.service.namespace == service.namespace && first.service.name == service.name {
        return None;
    }
    let message = format!("{} pins {address}, which {} has already", service.title(), first.service.title());
    let finding = Finding::error(span, message)
        .about(service.subject())
        .key("taken", &[&address.to_string()])
        .label(first.span, "pinned here first")
        .help("choose another address, or leave `clusterIP` out");
    Some(finding)
}
