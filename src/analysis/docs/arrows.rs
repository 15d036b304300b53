//! Compares the arrows of a diagram with the order that its graph declares.

use rustc_hash::FxHashSet;

use super::diagram::BoundDiagram;
use super::names;
use crate::analysis::graph::{Edge, Reason};
use crate::lang::markdown::Arrow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From a unit to what it depends on.
    ToEarlier,
    /// In the order of deployment.
    ToLater,
}

/// An arrow between two shapes that mean nodes. An arrow at a group is one claim for each member.
pub struct Claim<'a> {
    pub arrow: &'a Arrow,
    pub from: usize,
    pub to: usize,
}

/// The graph puts node `later` after node `earlier`, and no chain of arrows shows it.
pub struct UndrawnEdge {
    pub later: usize,
    pub earlier: usize,
    /// The first edge of the chain between the two.
    pub edge: Edge,
}

/// How far a diagram is from its graph. An earlier field weighs more.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Differences {
    unmatched_shapes: usize,
    omitted_nodes: usize,
    wrong_arrows: usize,
}

impl BoundDiagram {
    pub(super) fn differences(&self) -> Differences {
        Differences {
            unmatched_shapes: self.unmatched_shapes().count(),
            omitted_nodes: self.omitted_nodes().len(),
            wrong_arrows: self.reversed_claims().len() + self.undeclared_claims().len(),
        }
    }

    /// Whether a diagram that a comment binds has nothing to change.
    pub fn is_up_to_date(&self) -> bool {
        self.differences() == Differences::default()
            && self.undrawn_edges().is_empty()
            && self.diagram().unreadable.is_none()
    }

    pub fn claims(&self) -> Vec<Claim<'_>> {
        let mut claims = Vec::new();
        for arrow in self.diagram().arrows.iter().filter(|arrow| arrow.is_directed) {
            let heads = self.shapes_behind(arrow.to);
            for from in self.shapes_behind(arrow.from) {
                let others = heads.iter().filter(|&&to| self.nodes_by_shape[to] != self.nodes_by_shape[from]);
                claims.extend(others.map(|&to| Claim { arrow, from, to }));
            }
        }
        claims
    }

    /// The matched shapes that one end of an arrow stands for: the shape itself, or a group's members.
    fn shapes_behind(&self, end: usize) -> Vec<usize> {
        let diagram = self.diagram();
        if self.is_matched(end) {
            vec![end]
        } else if diagram.shapes[end].is_group {
            let matched = self.shapes().filter(|&shape| self.is_matched(shape));
            matched.filter(|&shape| diagram.groups_of(shape).any(|group| group == end)).collect()
        } else {
            Vec::new()
        }
    }

    /// A node of shape `later`, and a node of shape `earlier` that comes before it.
    fn ordered_pair(&self, later: usize, earlier: usize) -> Option<(usize, usize)> {
        self.nodes_by_shape[later].iter().find_map(|&node| {
            let before = self.order.before(node);
            Some((node, *self.nodes_by_shape[earlier].iter().find(|other| before.contains(other))?))
        })
    }

    /// The way in which an arrow points by the declared order, with the edges that give that order.
    /// None if its ends have no order, or one each way.
    fn declared_direction(&self, claim: &Claim) -> Option<(Direction, Vec<Edge>)> {
        let forward = self.ordered_pair(claim.from, claim.to);
        let backward = self.ordered_pair(claim.to, claim.from);
        let (later, earlier) = forward.xor(backward)?;
        let direction = if forward.is_some() { Direction::ToEarlier } else { Direction::ToLater };
        let path = self.order.path(later, earlier)?;
        // People draw what holds or calls something at either end of an arrow.
        let is_containment =
            path.iter().all(|edge| matches!(edge.reason, Reason::Parent | Reason::Source | Reason::Call));
        (!is_containment).then_some((direction, path))
    }

    /// Whether the graph puts one end of the arrow after the other.
    pub fn is_declared(&self, claim: &Claim) -> bool {
        self.ordered_pair(claim.from, claim.to).is_some() || self.ordered_pair(claim.to, claim.from).is_some()
    }

    /// Whether the repository could declare an order between the two ends. It cannot for modules
    /// that are applied by hand.
    pub fn could_be_declared(&self, claim: &Claim) -> bool {
        [claim.from, claim.to]
            .iter()
            .all(|&shape| self.nodes_by_shape[shape].iter().any(|&node| self.graph.nodes[node].is_ordered))
    }

    /// The way in which most arrows point. Those whose label gives a direction count only if there
    /// are no others.
    pub fn usual_direction(&self) -> Option<Direction> {
        let (labelled, plain): (Vec<Claim>, Vec<Claim>) =
            self.claims().into_iter().partition(|claim| labelled_direction(claim.arrow).is_some());
        self.majority(&plain).or_else(|| self.majority(&labelled))
    }

    /// The first arrow breaks a tie.
    fn majority(&self, claims: &[Claim]) -> Option<Direction> {
        let votes: Vec<Direction> = claims.iter().filter_map(|claim| Some(self.declared_direction(claim)?.0)).collect();
        let first = *votes.first()?;
        let against: Vec<Direction> = votes.iter().copied().filter(|vote| *vote != first).collect();
        Some(if against.len() * 2 > votes.len() { against[0] } else { first })
    }

    /// Whether the diagram shows an order, as against traffic or data that flows between the same units.
    pub fn is_about_order(&self) -> bool {
        let diagram = self.diagram();
        let mut context = [diagram.section, diagram.introduction].into_iter().flatten();
        if self.selection.is_some() || context.any(|passage| mentions_order(&self.page.passages[passage].text.words)) {
            return true;
        }
        let claims = self.claims();
        let declared = claims.iter().filter(|claim| claim.arrow.label.is_empty() && self.is_declared(claim)).count();
        // Three arrows in four that follow the declared order are no accident.
        claims.iter().any(|claim| labelled_direction(claim.arrow).is_some()) || declared * 4 >= claims.len().max(1) * 3
    }

    /// The arrows that point against the declared order, each with the edges that give that order.
    pub fn reversed_claims(&self) -> Vec<(Claim<'_>, Vec<Edge>)> {
        let usual = self.usual_direction();
        let mut reversed = Vec::new();
        for claim in self.claims() {
            if let Some((direction, path)) = self.declared_direction(&claim)
                && Some(direction) != labelled_direction(claim.arrow).or(usual)
            {
                reversed.push((claim, path));
            }
        }
        reversed
    }

    /// In a diagram that a comment binds, the arrows between nodes that have no order.
    pub fn undeclared_claims(&self) -> Vec<Claim<'_>> {
        if self.selection.is_none() {
            return Vec::new();
        }
        let mut claims = self.claims();
        // An arrow at a group is right if it is right for some member.
        let right_arrows: FxHashSet<*const Arrow> = claims
            .iter()
            .filter(|claim| self.is_declared(claim))
            .map(|claim| std::ptr::from_ref(claim.arrow))
            .collect();
        claims
            .retain(|claim| self.could_be_declared(claim) && !right_arrows.contains(&std::ptr::from_ref(claim.arrow)));
        claims
    }

    /// In a diagram that a comment binds, the declared edges that no chain of arrows shows.
    pub fn undrawn_edges(&self) -> Vec<UndrawnEdge> {
        let Some(selection) = &self.selection else { return Vec::new() };
        let heads = self.heads_by_shape();
        let shown = self.shown_nodes();
        let mut undrawn = Vec::new();
        for ((later, earlier), &edge) in selection.edges() {
            if shown.contains(&later)
                && shown.contains(&earlier)
                && !self.arrows_lead(&heads, later, earlier)
                && !self.arrows_lead(&heads, earlier, later)
            {
                undrawn.push(UndrawnEdge { later, earlier, edge });
            }
        }
        undrawn
    }

    /// For each shape, the shapes that its arrows point at once the other findings are mended.
    fn heads_by_shape(&self) -> Vec<Vec<usize>> {
        let mut heads = vec![Vec::new(); self.nodes_by_shape.len()];
        let reversed: FxHashSet<_> = self.reversed_claims().iter().map(|(claim, _)| (claim.from, claim.to)).collect();
        for Claim { from, to, .. } in self.claims() {
            // An arrow that is reported as reversed is not missing as well.
            if reversed.contains(&(from, to)) {
                heads[to].push(from);
            } else {
                heads[from].push(to);
            }
        }
        // A stale shape is reported already, so chains may run through it.
        for arrow in &self.diagram().arrows {
            if !self.is_matched(arrow.from) || !self.is_matched(arrow.to) {
                heads[arrow.from].push(arrow.to);
            }
        }
        heads
    }

    /// Whether a chain of arrows leads from one node to another.
    fn arrows_lead(&self, heads: &[Vec<usize>], from: usize, to: usize) -> bool {
        let mut pending: Vec<usize> =
            self.shapes().filter(|&shape| self.nodes_by_shape[shape].contains(&from)).collect();
        let mut seen = FxHashSet::default();
        while let Some(shape) = pending.pop() {
            let mut with_groups = std::iter::once(shape).chain(self.diagram().groups_of(shape));
            if with_groups.any(|shape| self.nodes_by_shape[shape].contains(&to)) {
                return true;
            }
            for &next in &heads[shape] {
                if seen.insert(next) {
                    pending.push(next);
                }
            }
        }
        false
    }
}

fn mentions_order(text: &str) -> bool {
    text.to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .any(|word| word.starts_with("depend") || matches!(word, "order" | "ordering" | "sequence" | "waves"))
}

/// The way in which an arrow points by its own label.
fn labelled_direction(arrow: &Arrow) -> Option<Direction> {
    match names::normalize(&arrow.label).as_str() {
        "dependson" | "depends" | "needs" | "requires" | "after" | "waitsfor" => Some(Direction::ToEarlier),
        "before" | "then" | "requiredby" | "neededby" | "unblocks" => Some(Direction::ToLater),
        _ => None,
    }
}
