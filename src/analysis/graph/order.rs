//! What comes before what in a graph, and the loops that leave it without an order.
//!
//! A unit has two moments: it is applied, and it is ready. `dependsOn` waits for the second, while a
//! child needs only the first of its parent. So a parent may wait for its child without a loop.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edge, Graph, Reason};

pub struct Order<'a> {
    /// For each moment, those that it waits for. Being ready waits for being applied without an edge.
    waits: Vec<Vec<(usize, Option<&'a Edge>)>>,
}

fn applied(node: usize) -> usize {
    node * 2
}

fn ready(node: usize) -> usize {
    node * 2 + 1
}

impl<'a> Order<'a> {
    pub fn new(graph: &'a Graph, counts: impl Fn(Reason) -> bool) -> Order<'a> {
        let mut waits: Vec<_> = (0..graph.nodes.len()).flat_map(|node| [vec![], vec![(applied(node), None)]]).collect();
        for edge in graph.edges.iter().filter(|edge| counts(edge.reason)) {
            let (from, to) = match edge.reason {
                Reason::Parent | Reason::Source => (applied(edge.from), applied(edge.to)),
                Reason::Health => (ready(edge.from), ready(edge.to)),
                _ => (applied(edge.from), ready(edge.to)),
            };
            waits[from].push((to, Some(edge)));
        }
        Order { waits }
    }

    /// The nodes that are applied before this one is, directly or through others.
    pub fn before(&self, node: usize) -> FxHashSet<usize> {
        self.search(applied(node), None).into_keys().map(|moment| moment / 2).collect()
    }

    /// The shortest chain of edges by which `from` comes after `to`.
    pub fn path(&self, from: usize, to: usize) -> Option<Vec<&'a Edge>> {
        self.chain(applied(from), applied(to))
    }

    /// The shortest loop through each node that lies in one, unless an earlier loop has that node.
    pub fn loops(&self) -> Vec<Vec<&'a Edge>> {
        let mut loops = Vec::new();
        let mut seen = FxHashSet::default();
        for moment in self.stuck() {
            if let Some(edges) = (!seen.contains(&(moment / 2))).then(|| self.chain(moment, moment)).flatten() {
                seen.extend(edges.iter().map(|edge| edge.from));
                loops.push(edges);
            }
        }
        loops
    }

    /// The moments that never come.
    fn stuck(&self) -> Vec<usize> {
        let mut left: Vec<usize> = self.waits.iter().map(Vec::len).collect();
        let mut followers = vec![Vec::new(); left.len()];
        for (moment, waits) in self.waits.iter().enumerate() {
            for &(earlier, _) in waits.iter() {
                followers[earlier].push(moment);
            }
        }
        let mut free: Vec<usize> = (0..left.len()).filter(|&moment| left[moment] == 0).collect();
        while let Some(moment) = free.pop() {
            for &follower in &followers[moment] {
                left[follower] -= 1;
                free.extend((left[follower] == 0).then_some(follower));
            }
        }
        (0..left.len()).filter(|&moment| left[moment] > 0).collect()
    }

    fn chain(&self, start: usize, goal: usize) -> Option<Vec<&'a Edge>> {
        let reached = self.search(start, Some(goal));
        let mut edges = Vec::new();
        let mut at = goal;
        loop {
            let &(previous, edge) = reached.get(&at)?;
            edges.extend(edge);
            if previous == start {
                edges.reverse();
                return Some(edges);
            }
            at = previous;
        }
    }

    /// Each moment that `start` waits for, with the step by which it was reached.
    fn search(&self, start: usize, goal: Option<usize>) -> FxHashMap<usize, (usize, Option<&'a Edge>)> {
        let mut reached = FxHashMap::default();
        let mut open = VecDeque::from([start]);
        while let Some(moment) = open.pop_front().filter(|_| goal.is_none_or(|goal| !reached.contains_key(&goal))) {
            for &(next, edge) in &self.waits[moment] {
                reached.entry(next).or_insert_with(|| {
                    open.push_back(next);
                    (moment, edge)
                });
            }
        }
        reached
    }
}
