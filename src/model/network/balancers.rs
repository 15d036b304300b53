//! What hands out the addresses of Services of the type LoadBalancer, from pools that the repository defines.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::table::{Balancer, TABLE};
use crate::base::yaml::Node;
use crate::model::{Index, Object};

/// The pools of a target.
pub struct Pools<'a> {
    pub objects: Vec<&'a Object>,
    balancers: Vec<&'static Balancer>,
    /// Sorted by their starts. Each ends at least where those before it do, so that one search decides.
    ranges: Vec<RangeInclusive<IpAddr>>,
    /// The first range that cannot be read, such as a placeholder.
    pub unread: Option<&'a Node>,
}

impl<'a> Pools<'a> {
    pub fn of(index: &'a Index) -> Pools<'a> {
        let mut pools = Pools { objects: Vec::new(), balancers: Vec::new(), ranges: Vec::new(), unread: None };
        for balancer in &TABLE.balancers {
            let objects: Vec<&Object> = index.of_kind(&balancer.pool.group, &balancer.pool.kind).collect();
            pools.balancers.extend(objects.first().map(|_| balancer));
            for written in objects.iter().flat_map(|pool| balancer.ranges.iter().flat_map(|path| pool.node.all(path))) {
                match range(written) {
                    Some(range) => pools.ranges.push(range),
                    None => pools.unread = pools.unread.or(Some(written)),
                }
            }
            pools.objects.extend(objects);
        }
        pools.ranges.sort_by_key(|range| *range.start());
        for position in 1..pools.ranges.len() {
            let end = *pools.ranges[position].end().max(pools.ranges[position - 1].end());
            pools.ranges[position] = *pools.ranges[position].start()..=end;
        }
        pools
    }

    pub fn contain(&self, address: IpAddr) -> bool {
        let started = &self.ranges[..self.ranges.partition_point(|range| *range.start() <= address)];
        started.last().is_some_and(|range| range.contains(&address))
    }

    /// The addresses that a Service of the type LoadBalancer asks these pools for, each with the value that has it.
    pub fn requested_by(&self, service: &'a Object) -> Vec<(IpAddr, &'a Node)> {
        let spec = service.spec();
        let class = spec["loadBalancerClass"].non_empty();
        let balancers: Vec<_> =
            self.balancers.iter().filter(|it| class.is_none_or(|class| it.classes.contains(class))).collect();
        let annotations = &service.node["metadata"]["annotations"];
        let annotated = balancers.iter().flat_map(|it| it.requests.iter().map(|key| &annotations[key.as_str()]));
        let mut requested = Vec::new();
        for field in annotated.chain(balancers.first().map(|_| &spec["loadBalancerIP"])) {
            requested.extend(field.text().split(',').filter_map(|text| Some((text.trim().parse().ok()?, field))));
        }
        requested.dedup_by_key(|(address, _)| *address);
        requested
    }

    /// Services share an address only if they have one such key.
    pub fn sharing_key(&self, service: &'a Object) -> Option<&'a str> {
        let mut keys = self.balancers.iter().flat_map(|balancer| &balancer.sharing_keys);
        keys.find_map(|key| service.node["metadata"]["annotations"][key.as_str()].non_empty())
    }
}

/// `10.0.0.0/24` or `10.0.0.1-10.0.0.9`, or a map with `cidr`, or with `start` and perhaps `stop`.
pub fn range(written: &Node) -> Option<RangeInclusive<IpAddr>> {
    let text = written["cidr"].non_empty().unwrap_or(written.text());
    if let Ok(block) = text.trim().parse::<IpNet>() {
        return Some(block.network()..=block.broadcast());
    }
    let start = written["start"].text();
    let (first, last) = text.split_once('-').unwrap_or((start, written["stop"].non_empty().unwrap_or(start)));
    Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
}
