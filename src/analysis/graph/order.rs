//! What comes before what in a graph, and the cycles that leave it without an order.
//!
//! A node has two states: it is applied, and it is ready. `dependsOn` waits for the second, while a
//! child needs only the first of its parent. So a parent may wait for its child without a cycle.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edge, Graph, Reason};

/// One of the two states of a node, as a position in [`Order::waits`].
type State = usize;

fn applied(node: usize) -> State {
    node * 2
}

fn ready(node: usize) -> State {
    node * 2 + 1
}

fn node_of(state: State) -> usize {
    state / 2
}

pub struct Order {
    /// For each state, the states that it waits for. Being ready waits for being applied, without an edge.
    waits: Vec<Vec<(State, Option<Edge>)>>,
    /// For each node, the answer of [`Order::before`].
    before: Vec<OnceLock<FxHashSet<usize>>>,
}

impl Order {
    pub fn new(graph: &Graph) -> Order {
        Order::with_reasons(graph, |_| true)
    }

    /// The order that only some of the edges give.
    pub fn with_reasons(graph: &Graph, counts: impl Fn(Reason) -> bool) -> Order {
        let mut waits = vec![Vec::new(); graph.nodes.len() * 2];
        for node in 0..graph.nodes.len() {
            waits[ready(node)].push((applied(node), None));
        }
        for edge in graph.edges.iter().filter(|edge| counts(edge.reason)) {
            let (later, earlier) = match edge.reason {
                Reason::Parent | Reason::Source => (applied(edge.from), applied(edge.to)),
                Reason::Health => (ready(edge.from), ready(edge.to)),
                _ => (applied(edge.from), ready(edge.to)),
            };
            waits[later].push((earlier, Some(*edge)));
        }
        Order { waits, before: vec![OnceLock::new(); graph.nodes.len()] }
    }

    /// The nodes that are applied before this one is, directly or through others.
    pub fn before(&self, node: usize) -> &FxHashSet<usize> {
        self.before[node].get_or_init(|| self.find_before(node))
    }

    /// The size of [`Order::before`]. It keeps no set, so it can be asked of every node.
    pub fn count_before(&self, node: usize) -> usize {
        self.find_before(node).len()
    }

    fn find_before(&self, node: usize) -> FxHashSet<usize> {
        self.search(applied(node), None).into_keys().map(node_of).collect()
    }

    /// The shortest chain of edges by which `from` comes after `to`.
    pub fn path(&self, from: usize, to: usize) -> Option<Vec<Edge>> {
        self.chain(applied(from), applied(to))
    }

    /// The shortest cycle through each node that lies in one, unless an earlier cycle has that node.
    pub fn cycles(&self) -> Vec<Vec<Edge>> {
        let mut cycles = Vec::new();
        let mut seen = FxHashSet::default();
        for state in self.blocked_states() {
            if !seen.contains(&node_of(state))
                && let Some(edges) = self.chain(state, state)
            {
                seen.extend(edges.iter().map(|edge| edge.from));
                cycles.push(edges);
            }
        }
        cycles
    }

    /// The states that are in a cycle, or wait on one. They are what a topological sort leaves over.
    fn blocked_states(&self) -> Vec<State> {
        let states = 0..self.waits.len();
        let mut followers = vec![Vec::new(); states.len()];
        for (state, waits) in self.waits.iter().enumerate() {
            for &(earlier, _) in waits {
                followers[earlier].push(state);
            }
        }
        let mut unmet: Vec<usize> = self.waits.iter().map(Vec::len).collect();
        let mut reached: Vec<State> = states.clone().filter(|&state| unmet[state] == 0).collect();
        while let Some(state) = reached.pop() {
            for &follower in &followers[state] {
                unmet[follower] -= 1;
                if unmet[follower] == 0 {
                    reached.push(follower);
                }
            }
        }
        states.filter(|&state| unmet[state] > 0).collect()
    }

    fn chain(&self, start: State, goal: State) -> Option<Vec<Edge>> {
        let reached = self.search(start, Some(goal));
        let mut edges = Vec::new();
        let mut state = goal;
        loop {
            let &(previous, edge) = reached.get(&state)?;
            edges.extend(edge.copied());
            if previous == start {
                edges.reverse();
                return Some(edges);
            }
            state = previous;
        }
    }

    /// Searches breadth first. Gives each state that `start` waits for, with the step that reached it.
    fn search(&self, start: State, goal: Option<State>) -> FxHashMap<State, (State, Option<&Edge>)> {
        let mut reached = FxHashMap::default();
        let mut pending = VecDeque::from([start]);
        while let Some(state) = pending.pop_front() {
            if goal.is_some_and(|goal| reached.contains_key(&goal)) {
                break;
            }
            for (next, edge) in &self.waits[state] {
                if let Entry::Vacant(slot) = reached.entry(*next) {
                    slot.insert((state, edge.as_ref()));
                    pending.push_back(*next);
                }
            }
        }
        reached
    }
}
