//! The connections that a change opens or closes.

use std::collections::BTreeMap;

use super::objects::Matched;
use super::{FlowChange, FlowDiff, Sides};
use crate::analysis::Analysis;
use crate::analysis::flows::{Passage, wording};
use crate::model::network::{Outcome, Port};
use crate::project::Target;

type Passages<'a> = BTreeMap<(&'a str, &'a str, Port), &'a Passage>;

pub(super) fn of(sides: &Sides, matched: &Matched) -> Vec<FlowDiff> {
    let is_touched = !(matched.changed.is_empty() && matched.added.is_empty() && matched.removed.is_empty());
    if !matched.pair.is_deployed() || !is_touched {
        return Vec::new();
    }
    let old = passages(sides.old.analysis, matched.pair.old, matched);
    let new = passages(sides.new.analysis, matched.pair.new, matched);
    let all: Passages = old.iter().chain(&new).map(|(key, passage)| (*key, *passage)).collect();
    let mut flows = Vec::new();
    for (key, passage) in all {
        let [before, after] = [&old, &new].map(|side| side.get(&key).map(|it| it.verdict.outcome()));
        let Some((change, how)) = change(before, after) else { continue };
        let denial = passage.verdict.denials().next().map(|it| format!(": {} {}", it.policy, wording::denial(it)));
        flows.push(FlowDiff {
            change,
            from: sides.hide(&passage.from.title),
            to: sides.hide(&passage.to.title),
            port: sides.hide(&passage.port.to_string()),
            before,
            after,
            message: sides.hide(&format!("{} {how}{}", wording::connection(passage), denial.unwrap_or_default())),
        });
    }
    flows.sort_by_key(|flow| flow.change);
    flows
}

fn passages<'a>(analysis: &'a Analysis, target: Option<&'a Target>, matched: &Matched) -> Passages<'a> {
    let Some(target) = target else { return Passages::new() };
    let flows =
        analysis.flows(target).iter().filter(|flow| matched.is_compared(&target.index.objects()[flow.stated_by]));
    flows.map(|flow| &flow.passage).map(|it| ((it.from.title.as_str(), it.to.title.as_str(), it.port), it)).collect()
}

/// Each side is None if it does not state the connection.
fn change(before: Option<Outcome>, after: Option<Outcome>) -> Option<(FlowChange, &'static str)> {
    use Outcome::{Allowed, Denied, Unknown};
    Some(match (before, after) {
        (None, Some(Allowed)) => (FlowChange::Opened, "is new"),
        (None, Some(Unknown)) => (FlowChange::Opened, "is new, and may be allowed"),
        (None, Some(Denied)) => (FlowChange::Closed, "is new, and dropped"),
        (Some(Denied | Unknown), Some(Allowed)) => (FlowChange::Opened, "is now allowed"),
        (Some(Denied), Some(Unknown)) => (FlowChange::Opened, "may now be allowed"),
        (Some(Allowed | Unknown), Some(Denied)) => (FlowChange::Closed, "is now dropped"),
        (Some(Allowed), Some(Unknown)) => (FlowChange::Closed, "may now be dropped"),
        (Some(Allowed | Unknown), None) => (FlowChange::Closed, "is no longer asked for"),
        _ => return None,
    })
}
