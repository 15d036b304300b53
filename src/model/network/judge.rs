//! Applies the policies of a target to a connection.

use rustc_hash::FxHashMap;

use super::endpoint::{Connection, Endpoint, EndpointKind};
use super::labels::{Labels, Origin};
use super::policy::{Direction, Peer, Policy, Rule};
use super::selector::{PodSelector, SelectorIndex};
use super::truth::Truth;
use super::unseen::UnseenPolicies;
use super::verdict::{Decision, Denial, DenialReason, Verdict};
use crate::base::source::Span;
use crate::model::{Cause, Site};

/// How many rules are compared in the search for the one that comes closest.
const MAX_COMPARED: usize = 200;

#[derive(Debug, Default)]
pub struct Judge {
    pub labels: Labels,
    pub policies: Vec<Policy>,
    unseen: UnseenPolicies,
    ingress: Side,
    egress: Side,
}

/// The policies of one direction.
#[derive(Debug, Default)]
struct Side {
    groups: Vec<Group>,
    by_pods: SelectorIndex,
}

/// The policies that apply to the same pods.
#[derive(Debug, Default)]
struct Group {
    pods: PodSelector,
    /// The first of the policies that drop what is not allowed.
    isolating: Option<usize>,
    /// The position of a policy, and of a rule in it.
    rules: Vec<(usize, usize)>,
    by_peer: SelectorIndex,
    watches_dns: bool,
}

/// One end of a connection, with the groups that may apply to it.
struct End<'a> {
    direction: Direction,
    own: &'a Endpoint,
    other: &'a Endpoint,
    connection: &'a Connection<'a>,
    groups: Vec<(&'a Group, Truth)>,
}

/// A rule, and how sure it is that it matches.
#[derive(Clone, Copy)]
struct Match<'a> {
    truth: Truth,
    policy: &'a Policy,
    rule: &'a Rule,
}

impl Side {
    fn new(policies: &[Policy], direction: Direction, labels: &Labels) -> Side {
        let mut groups: Vec<Group> = Vec::new();
        let mut positions: FxHashMap<&PodSelector, usize> = FxHashMap::default();
        for (position, policy) in policies.iter().enumerate() {
            let at = *positions.entry(&policy.pods).or_insert(groups.len());
            if at == groups.len() {
                groups.push(Group { pods: policy.pods.clone(), ..Group::default() });
            }
            let group = &mut groups[at];
            group.isolating = group.isolating.or(policy.isolates.contains(&direction).then_some(position));
            for (number, rule) in policy.rules.iter().enumerate().filter(|(_, rule)| rule.direction == direction) {
                group.rules.push((position, number));
                group.watches_dns |= rule.watches_dns;
            }
        }
        groups.retain(|group| group.isolating.is_some() || !group.rules.is_empty());
        for group in &mut groups {
            let peers: Vec<_> =
                group.rules.iter().map(|&(policy, rule)| policies[policy].rules[rule].peer.selector()).collect();
            group.by_peer = SelectorIndex::new(&peers, labels);
        }
        let selectors: Vec<_> = groups.iter().map(|group| Some(&group.pods)).collect();
        Side { by_pods: SelectorIndex::new(&selectors, labels), groups }
    }
}

impl Judge {
    pub fn new(labels: Labels, policies: Vec<Policy>, unseen: UnseenPolicies) -> Judge {
        let ingress = Side::new(&policies, Direction::Ingress, &labels);
        let egress = Side::new(&policies, Direction::Egress, &labels);
        Judge { labels, policies, unseen, ingress, egress }
    }

    pub fn verdict(&self, connection: &Connection) -> Verdict {
        Verdict {
            egress: self.decide(Direction::Egress, connection),
            ingress: self.decide(Direction::Ingress, connection),
        }
    }

    fn decide(&self, direction: Direction, connection: &Connection) -> Decision {
        let (side, own, other) = match direction {
            Direction::Egress => (&self.egress, connection.from, connection.to),
            Direction::Ingress => (&self.ingress, connection.to, connection.from),
        };
        match &own.kind {
            EndpointKind::ApiServer | EndpointKind::Address(_) | EndpointKind::Host => {
                return Decision::Unrestricted(None);
            }
            EndpointKind::Anything(cause) => return Decision::Unrestricted(Some(cause.clone())),
            EndpointKind::Pods(_) | EndpointKind::UnseenPods(_) | EndpointKind::CiliumIngress => {}
        }
        if let Some(cause) = self.unseen.overruling(own) {
            return Decision::Unknown(cause.clone());
        }
        let Some(candidates) = side.by_pods.candidates(own, &self.labels) else { return too_many(own) };
        let candidates = candidates.into_iter().map(|position| &side.groups[position]);
        let groups = candidates.map(|group| (group, group.pods.selects(own, &self.labels)));
        let groups = groups.filter(|(_, truth)| *truth > Truth::No).collect();
        self.decide_at(&End { direction, own, other, connection, groups })
    }

    fn decide_at(&self, end: &End) -> Decision {
        let Some([allow, deny]) = self.best_matches(end) else { return too_many(end.other) };
        match deny {
            Some(Match { truth: Truth::Yes, policy, rule }) => {
                return Decision::Denied(self.denial(end, policy, rule.span, DenialReason::DenyRule, None));
            }
            Some(found) if found.truth == Truth::Maybe => return Decision::Unknown(self.why_undecided(end, found)),
            _ => {}
        }
        let isolating = end.groups.iter().filter_map(|(group, truth)| Some((*truth, &self.policies[group.isolating?])));
        let isolation = isolating.rev().max_by_key(|(truth, _)| *truth).filter(|(truth, _)| *truth > Truth::Unlikely);
        // Whatever runs pods without a manifest may bring policies for them too.
        let unseen = end.own.cause().or(self.unseen.allowing(end.own)).cloned();
        match (allow, isolation) {
            (Some(Match { truth: Truth::Yes, policy, rule }), _) => {
                Decision::Allowed { policy: policy.subject.clone(), span: rule.span }
            }
            (_, None) => Decision::Unrestricted(unseen.filter(|cause| *cause != Cause::Provided)),
            (Some(found), _) if found.truth == Truth::Maybe => Decision::Unknown(self.why_undecided(end, found)),
            (_, Some((truth, policy))) => match unseen {
                Some(cause) => Decision::Unknown(cause),
                None if truth == Truth::Maybe => Decision::Unknown(undecided(policy, policy.span)),
                None => {
                    let doubt = allow.map(|found| undecided(found.policy, found.rule.span));
                    let (policy, span, reason) = self.closest(end, policy);
                    Decision::Denied(self.denial(end, policy, span, reason, doubt))
                }
            },
        }
    }

    /// Of the rules that allow, and of those that deny, the first that is surest to match. None if there are too many to try.
    fn best_matches<'a>(&'a self, end: &End) -> Option<[Option<Match<'a>>; 2]> {
        let mut best: [Option<Match>; 2] = [None, None];
        for (group, applies) in &end.groups {
            for position in group.by_peer.candidates(end.other, &self.labels)? {
                let (policy, rule) = self.rule(group.rules[position]);
                let truth = (*applies).min(rule.ports.cover(end.connection));
                let truth = if truth == Truth::No { truth } else { truth.min(self.matches_peer(end, rule)) };
                let slot = &mut best[usize::from(rule.denies)];
                if truth > slot.map_or(Truth::No, |found| found.truth) {
                    *slot = Some(Match { truth, policy, rule });
                }
            }
        }
        Some(best)
    }

    fn matches_peer(&self, end: &End, rule: &Rule) -> Truth {
        // Cilium learns the addresses of names only from the DNS answers that a rule has it watch.
        let is_blind = matches!(rule.peer, Peer::Names(_))
            && self.unseen.allowing(end.own).is_none()
            && !end.groups.iter().any(|(group, _)| group.watches_dns);
        if is_blind { Truth::No } else { rule.peer.matches(end.other, end.connection, &self.labels) }
    }

    fn rule(&self, (policy, rule): (usize, usize)) -> (&Policy, &Rule) {
        (&self.policies[policy], &self.policies[policy].rules[rule])
    }

    /// The rule that was probably meant to allow the connection. Without one, it is the policy that isolates the pods.
    fn closest<'a>(&'a self, end: &End, isolating: &'a Policy) -> (&'a Policy, Span, DenialReason) {
        let groups = end.groups.iter().filter(|(_, truth)| *truth == Truth::Yes);
        let rules = groups.flat_map(|(group, _)| &group.rules).map(|&position| self.rule(position));
        let rules: Vec<_> = rules.filter(|(_, rule)| !rule.denies).take(MAX_COMPARED).collect();
        let is_for_dns = |rule: &Rule| rule.ports.list.iter().flatten().any(|range| range.text.starts_with("53"));
        let for_peer =
            rules.iter().filter(|(_, rule)| !is_for_dns(rule) && self.matches_peer(end, rule) >= Truth::Maybe);
        let on_port = rules.iter().filter(|(_, rule)| rule.ports.cover(end.connection) == Truth::Yes);
        let on_port = on_port.min_by_key(|(_, rule)| (rule.ports.list.is_none(), rule.peer.selector().is_none()));
        // A rule that is open to all on another port, as for metrics, is not meant for this peer.
        let for_peer = for_peer.min_by_key(|(_, rule)| matches!(rule.peer, Peer::Any));
        match (for_peer, on_port, rules.last()) {
            (Some((policy, rule)), other, _) if other.is_none() || !matches!(rule.peer, Peer::Any) => {
                let ports = rule.ports.list.iter().flatten().map(|range| range.text.clone()).collect();
                (policy, rule.ports.span, DenialReason::OtherPorts(ports))
            }
            (_, Some((policy, rule)), _) => {
                (policy, rule.span, DenialReason::OtherPeer(rule.peer.selector().map(PodSelector::to_string)))
            }
            (_, _, Some((policy, _))) => (policy, policy.span, DenialReason::OtherRules),
            _ => (isolating, isolating.span, DenialReason::NoRules),
        }
    }

    fn denial(&self, end: &End, policy: &Policy, span: Span, reason: DenialReason, doubt: Option<Cause>) -> Denial {
        // Most plugins take such a pod for its node.
        let is_of_node = end.own.is_on_host_network() || end.other.is_on_host_network();
        let doubt = doubt.or_else(|| is_of_node.then(|| undecided(policy, span)));
        Denial { direction: end.direction, policy: policy.subject.clone(), span: span.or(policy.span), reason, doubt }
    }

    fn why_undecided(&self, end: &End, found: Match) -> Cause {
        let of_namespace = |endpoint: &Endpoint| match &self.labels.namespace(endpoint.namespace.as_ref()?)?.origin {
            Origin::Unseen(cause) => Some(cause.clone()),
            _ => None,
        };
        let of_pods = end.other.cause().or(end.own.cause()).cloned();
        of_pods.or_else(|| of_namespace(end.other)).unwrap_or_else(|| undecided(found.policy, found.rule.span))
    }
}

/// For an endpoint that too many selectors may match.
fn too_many(endpoint: &Endpoint) -> Decision {
    let site = || Site { title: endpoint.title.clone(), span: endpoint.span };
    Decision::Unknown(endpoint.cause().cloned().unwrap_or_else(|| Cause::UnknownLabels(site())))
}

fn undecided(policy: &Policy, span: Span) -> Cause {
    Cause::Undecided(Site { title: policy.subject.to_string(), span: span.or(policy.span) })
}
