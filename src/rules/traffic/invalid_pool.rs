//! MetalLB refuses an address pool.
//!
//! This follows `ParseCIDR` and `poolsFor` in internal/config/config.go of MetalLB 7938d3f, which its webhook calls.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::model::Object;
use crate::model::network::balancers;
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/invalid-pool",
    page: include_str!("../../../rules/traffic/invalid-pool.md"),
    check: Check::Target(check),
};

struct Block<'a> {
    pool: &'a Object,
    written: &'a Node,
    range: RangeInclusive<IpAddr>,
}

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let mut blocks = Vec::new();
    for pool in target.index.of_kind("metallb.io", "IPAddressPool") {
        for written in pool.spec()["addresses"].items().iter().filter(|written| is_filled_in(written.text())) {
            match balancers::range(written) {
                Some(range) if !range.is_empty() => blocks.push(Block { pool, written, range }),
                range => output.add(unreadable(pool, written, range.is_some())),
            }
        }
    }
    blocks.sort_by_key(|block| *block.range.start());
    let mut furthest: Option<&Block> = None;
    for block in &blocks {
        if let Some(earlier) = furthest.filter(|earlier| earlier.range.contains(block.range.start())) {
            output.add_all(overlap(target, earlier, block));
        }
        if furthest.is_none_or(|earlier| earlier.range.end() < block.range.end()) {
            furthest = Some(block);
        }
    }
}

/// Text with other signs than those of addresses, such as `192.168.x.x`, is a blank.
fn is_filled_in(text: &str) -> bool {
    let is_sign = |c: char| c.is_ascii_digit() || ".:/- ".contains(c) || (c.is_ascii_hexdigit() && text.contains(':'));
    text.contains(|c: char| c.is_ascii_digit()) && text.chars().all(is_sign)
}

fn unreadable(pool: &Object, written: &Node, is_reversed: bool) -> Finding {
    let text = written.text();
    let fault = if is_reversed { "which ends before it starts" } else { "which is neither a CIDR block nor a range" };
    let help = match text.parse() {
        Ok(IpAddr::V4(_)) => format!("write {text}/32 for one address"),
        Ok(IpAddr::V6(_)) => format!("write {text}/128 for one address"),
        Err(_) => "write a block as 192.0.2.0/28, and a range as 192.0.2.1-192.0.2.9".to_owned(),
    };
    Finding::error(written.span, format!("{} has `{text}`, {fault}", pool.title()))
        .about(pool.subject())
        .key("unreadable", &[text])
        .caption("MetalLB refuses the pool")
        .help(help)
}

/// Outside a cluster, two pools may be alternatives. MetalLB reads those of its own namespace.
fn overlap(target: &Target, earlier: &Block, Block { pool, written, .. }: &Block) -> Option<Finding> {
    let is_beside = target.kind == TargetKind::Cluster && earlier.pool.namespace == pool.namespace;
    if !std::ptr::eq(earlier.pool, *pool) && (!is_beside || earlier.pool.name == pool.name) {
        return None;
    }
    let message = format!("{} has `{}`, which overlaps `{}`", pool.title(), written.text(), earlier.written.text());
    let finding = Finding::error(written.span, message)
        .about(pool.subject())
        .key("overlap", &[written.text()])
        .caption("MetalLB refuses the pool that comes second")
        .label(earlier.written.span, format!("in {}", earlier.pool.title()))
        .help("leave each address in one range");
    Some(finding)
}
