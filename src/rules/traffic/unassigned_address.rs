//! A Service asks its load balancer for an address that it cannot get.

use std::net::IpAddr;

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::model::network::balancers::Pools;
use crate::model::{Cause, Object, Site};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/unassigned-address",
    page: include_str!("../../../rules/traffic/unassigned-address.md"),
    check: Check::Target(check),
};

#[derive(Clone, Copy)]
struct Request<'a> {
    service: &'a Object,
    address: IpAddr,
    field: &'a Node,
}

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let services = target.index.of_kind("", "Service").filter(|it| it.spec()["type"].text() == "LoadBalancer");
    if services.clone().next().is_none() {
        return;
    }
    let pools = Pools::of(&target.index);
    let mut first_by_address: FxHashMap<IpAddr, Request> = FxHashMap::default();
    for service in services {
        for (address, field) in pools.requested_by(service) {
            let request = Request { service, address, field };
            let first = *first_by_address.entry(address).or_insert(request);
            if pools.contain(address) {
                output.add_all(not_shared(&pools, first, request));
            } else if let Some(cause) = why_there_may_be_more(target, &pools) {
                output.hide(&cause, format!("the address {address} of {}", service.title()), field.span);
            } else {
                output.add(outside_pools(&pools, request));
            }
        }
    }
}

fn why_there_may_be_more(target: &Target, pools: &Pools) -> Option<Cause> {
    let of_range = pools.unread.map(|range| Cause::Operator(Site { span: range.span, ..Site::of(pools.objects[0]) }));
    of_range.or((target.kind != TargetKind::Cluster).then_some(Cause::NoCluster))
}

fn outside_pools(pools: &Pools, Request { service, address, field }: Request) -> Finding {
    let label = if pools.objects.len() == 1 { "the only pool" } else { "one of the pools" };
    Finding::warning(field.span, format!("{} asks for {address}, which no address pool has", service.title()))
        .about(service.subject())
        .key("outside-pools", &[&address.to_string()])
        .cause("outside-pools")
        .caption("the Service gets no address")
        .label(pools.objects[0].span(), label)
        .help("choose an address of a pool, or add this one to a pool")
}

fn not_shared(pools: &Pools, first: Request, Request { service, address, field }: Request) -> Option<Finding> {
    let may_share = match (pools.sharing_key(first.service), pools.sharing_key(service)) {
        (Some(its), Some(own)) => its == own || is_placeholder(its) || is_placeholder(own),
        _ => false,
    };
    if may_share || first.service.subject() == service.subject() {
        return None;
    }
    let message = format!("{} asks for {address}, which {} has already", service.title(), first.service.title());
    let finding = Finding::warning(field.span, message)
        .about(service.subject())
        .key("taken", &[&address.to_string()])
        .caption("one of the two gets no address")
        .label(first.field.span, "asked for here first")
        .help("choose another address, or give both the same sharing key");
    Some(finding)
}
