//! Binds the diagrams of pages to graphs, and works out where the two differ.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::names::{self, Names};
use super::view::{self, Selection, SelectionError};
use super::{Edge, Graph, Order, Reason};
use crate::base::diagnostic::Severity;
use crate::base::source::Span;
use crate::lang::markdown::{self, Arrow, Diagram, Page};
use crate::project::Project;

/// A diagram that is bound to a graph.
pub struct Drawn<'a> {
    pub page: &'a Page,
    pub diagram: &'a Diagram,
    pub graph: &'a Graph,
    pub names: &'a Names<'a>,
    /// For each shape, the units that it may mean.
    pub units: Vec<Vec<usize>>,
    /// What its comment binds it to. None if its names did.
    pub selection: Option<Selection<'a>>,
    order: Order<'a>,
    before: Vec<OnceCell<FxHashSet<usize>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From a unit to what it depends on.
    ToEarlier,
    /// In the order of deployment.
    ToLater,
}

/// An arrow between two shapes that mean units. One at a group stands for one at each of its members.
pub struct Claim<'a> {
    pub arrow: &'a Arrow,
    pub from: usize,
    pub to: usize,
}

/// Why a `<!-- seaworthy: graph … -->` comment binds nothing.
pub enum BindingError {
    NoDiagram,
    Selection(SelectionError),
}

impl fmt::Display for BindingError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            BindingError::NoDiagram => out.write_str("no flowchart or box drawing follows this comment"),
            BindingError::Selection(error) => error.fmt(out),
        }
    }
}

/// Visits each page that has diagrams, with those that are bound. Gives the comments that bind nothing.
pub fn visit(project: &Project, mut visitor: impl FnMut(&[Drawn])) -> Vec<(Span, BindingError)> {
    let files = &project.workspace.files;
    let read = |path: &&std::path::Path| files.read(path).ok().filter(|file| markdown::may_have_diagram(&file.text));
    let pages = markdown::pages(&project.scan.files);
    let mut pages: Vec<Arc<Page>> = pages.par_iter().filter_map(read).map(|file| project.pages.parse(&file)).collect();
    let loose = pages.iter().flat_map(|page| &page.loose_bindings);
    let mut faults: Vec<_> = loose.map(|span| (*span, BindingError::NoDiagram)).collect();
    pages.retain(|page| !page.diagrams.is_empty());
    let graphs = if pages.is_empty() { Vec::new() } else { super::all(project) };
    let names: Vec<Names> = graphs.iter().map(|graph| Names::new(graph, files)).collect();
    for page in &pages {
        let mut bound = Vec::new();
        for diagram in &page.diagrams {
            let on = |at: usize, selection| Drawn::new(page, diagram, &graphs[at], &names[at], selection);
            match diagram.binding.as_ref().map(|binding| (binding.span, view::select(project, &graphs, &binding.words)))
            {
                Some((span, Err(error))) => faults.push((span, BindingError::Selection(error))),
                Some((_, Ok(selections))) => {
                    let position = |graph: &Graph| graphs.iter().position(|other| std::ptr::eq(other, graph));
                    let candidates = selections.into_iter().filter_map(|it| Some(on(position(it.graph)?, Some(it))));
                    bound.extend(candidates.min_by_key(Drawn::distance));
                }
                None if markdown::is_record(&files.display(&page.file.path)) => {}
                None => bound
                    .extend((0..graphs.len()).map(|at| on(at, None)).filter(Drawn::fits).min_by_key(Drawn::distance)),
            }
        }
        visitor(&bound);
    }
    faults
}

impl<'a> Drawn<'a> {
    fn new(
        page: &'a Page,
        diagram: &'a Diagram,
        graph: &'a Graph,
        names: &'a Names,
        selection: Option<Selection<'a>>,
    ) -> Drawn<'a> {
        let resolve = |shape: &markdown::Shape| {
            let mut found = names.find(&shape.label);
            // An id outlives a rename, so it counts only where the label is prose.
            if found.is_empty() && !names::is_identifier(&names::written(&shape.label)) {
                found = names.find(&shape.id);
            }
            let is_selected = |at: &usize| selection.as_ref().is_some_and(|it| it.nodes.binary_search(at).is_ok());
            if found.iter().any(is_selected) {
                found.retain(is_selected);
            }
            found
        };
        let units = diagram.shapes.iter().map(resolve).collect();
        let order = Order::new(graph, |_| true);
        let before = vec![OnceCell::new(); graph.nodes.len()];
        Drawn { page, diagram, graph, names, units, selection, order, before }
    }

    pub fn severity(&self) -> Severity {
        if self.selection.is_some() { Severity::Error } else { Severity::Warning }
    }

    /// The shapes that mean no unit, apart from groups and from the parts of a unit.
    pub fn strangers(&self) -> impl Iterator<Item = usize> {
        (0..self.units.len()).filter(|&at| {
            let shape = &self.diagram.shapes[at];
            let is_part = || self.diagram.groups_of(at).any(|group| !self.units[group].is_empty());
            self.units[at].is_empty() && !shape.is_group && !shape.label.is_empty() && !is_part()
        })
    }

    pub fn shown(&self) -> BTreeSet<usize> {
        self.units.iter().flatten().copied().collect()
    }

    fn known(&self) -> usize {
        self.units.iter().filter(|units| !units.is_empty()).collect::<BTreeSet<_>>().len()
    }

    fn fits(&self) -> bool {
        self.known() >= 2 && self.known() > self.strangers().count()
    }

    /// Of several clusters with the same layers, a diagram need only be true of one.
    fn distance(&self) -> (usize, usize, usize) {
        (self.strangers().count(), self.omitted().len(), self.reversed().len() + self.unfounded().len())
    }

    /// The selected units that it does not show.
    pub fn omitted(&self) -> Vec<usize> {
        let shown = self.shown();
        let selected = self.selection.iter().flat_map(|selection| &selection.nodes).copied();
        selected.filter(|at| !shown.contains(at) && !self.graph.nodes[*at].is_bootstrap()).collect()
    }

    /// The shapes with units that one end of an arrow stands for.
    fn members(&self, shape: usize) -> Vec<usize> {
        match (self.units[shape].is_empty(), self.diagram.shapes[shape].is_group) {
            (false, _) => vec![shape],
            (true, false) => Vec::new(),
            (true, true) => {
                let is_member =
                    |&at: &usize| !self.units[at].is_empty() && self.diagram.groups_of(at).any(|it| it == shape);
                (0..self.units.len()).filter(is_member).collect()
            }
        }
    }

    pub fn claims(&self) -> Vec<Claim<'a>> {
        let mut claims = Vec::new();
        for arrow in self.diagram.arrows.iter().filter(|arrow| arrow.is_directed) {
            let heads = self.members(arrow.to);
            for from in self.members(arrow.from) {
                let others = heads.iter().filter(|&&to| self.units[to] != self.units[from]);
                claims.extend(others.map(|&to| Claim { arrow, from, to }));
            }
        }
        claims
    }

    /// A pair of the two shapes' units of which the first comes after the second.
    fn follows(&self, later: usize, earlier: usize) -> Option<(usize, usize)> {
        self.units[later].iter().find_map(|&unit| {
            let before = self.before[unit].get_or_init(|| self.order.before(unit));
            Some((unit, *self.units[earlier].iter().find(|other| before.contains(other))?))
        })
    }

    /// The edges that order the ends of an arrow, and the way in which it then points. None if they have
    /// no order, or one each way.
    fn declared(&self, claim: &Claim) -> Option<(Direction, Vec<&'a Edge>)> {
        let (direction, (later, earlier)) =
            match (self.follows(claim.from, claim.to), self.follows(claim.to, claim.from)) {
                (Some(pair), None) => (Direction::ToEarlier, pair),
                (None, Some(pair)) => (Direction::ToLater, pair),
                _ => return None,
            };
        let path = self.order.path(later, earlier)?;
        // People draw what holds or calls something at either end of an arrow.
        let is_containment =
            path.iter().all(|edge| matches!(edge.reason, Reason::Parent | Reason::Source | Reason::Call));
        (!is_containment).then_some((direction, path))
    }

    pub fn is_related(&self, claim: &Claim) -> bool {
        self.follows(claim.from, claim.to).or_else(|| self.follows(claim.to, claim.from)).is_some()
    }

    /// The way in which most arrows point. The first one breaks a tie.
    pub fn direction(&self) -> Option<Direction> {
        let votes = |is_labelled: bool| {
            let claims = self.claims().into_iter().filter(|claim| stated(claim.arrow).is_some() == is_labelled);
            let votes: Vec<_> = claims.filter_map(|claim| Some(self.declared(&claim)?.0)).collect();
            let count = |direction: &Direction| votes.iter().filter(|vote| *vote == direction).count();
            let first = *votes.first()?;
            Some(
                votes
                    .iter()
                    .copied()
                    .find(|vote| *vote != first)
                    .filter(|other| count(other) > count(&first))
                    .unwrap_or(first),
            )
        };
        votes(false).or_else(|| votes(true))
    }

    /// Whether it shows an order, as against traffic or data that flows between the same units.
    pub fn is_about_order(&self) -> bool {
        let passages = [self.diagram.section, self.diagram.introduction].into_iter().flatten();
        let says_so = passages.map(|at| self.page.passages[at].text.words.to_lowercase()).any(|text| {
            let is_telling =
                |word: &str| word.starts_with("depend") || ["order", "ordering", "sequence", "waves"].contains(&word);
            text.split(|c: char| !c.is_alphanumeric()).any(is_telling)
        });
        let claims = self.claims();
        let is_plain = |claim: &&Claim| claim.arrow.label.is_empty() && self.is_related(claim);
        self.selection.is_some()
            || says_so
            || claims.iter().any(|claim| stated(claim.arrow).is_some())
            || claims.iter().filter(is_plain).count() * 4 >= claims.len().max(1) * 3
    }

    /// The arrows that point against the declared order, each with the edges that say so.
    pub fn reversed(&self) -> Vec<(Claim<'a>, Vec<&'a Edge>)> {
        let usual = self.direction();
        let judge = |claim: Claim<'a>| {
            let (direction, path) = self.declared(&claim)?;
            (Some(direction) != stated(claim.arrow).or(usual)).then_some((claim, path))
        };
        self.claims().into_iter().filter_map(judge).collect()
    }

    pub fn is_ordered(&self, claim: &Claim) -> bool {
        [claim.from, claim.to]
            .iter()
            .all(|&shape| self.units[shape].iter().any(|&unit| self.graph.nodes[unit].is_ordered))
    }

    /// In a diagram that a comment binds, the arrows between units that have no order.
    pub fn unfounded(&self) -> Vec<Claim<'a>> {
        let claims = self.claims();
        // One at a group holds if it does for some member.
        let founded: FxHashSet<*const Arrow> =
            claims.iter().filter(|it| self.is_related(it)).map(|claim| std::ptr::from_ref(claim.arrow)).collect();
        let is_unfounded =
            |claim: &Claim| self.is_ordered(claim) && !founded.contains(&std::ptr::from_ref(claim.arrow));
        claims.into_iter().filter(|claim| self.selection.is_some() && is_unfounded(claim)).collect()
    }

    /// In a diagram that a comment binds, the declared edges that no chain of arrows shows.
    pub fn undrawn(&self) -> Vec<(usize, usize, &Edge)> {
        let Some(selection) = &self.selection else { return Vec::new() };
        let mut heads = vec![Vec::new(); self.units.len()];
        let wrong: FxHashSet<_> = self.reversed().iter().map(|(claim, _)| (claim.from, claim.to)).collect();
        for (from, to) in self.claims().iter().map(|claim| (claim.from, claim.to)) {
            // An arrow that is reported as reversed is not missing as well.
            let (from, to) = if wrong.contains(&(from, to)) { (to, from) } else { (from, to) };
            heads[from].push(to);
        }
        // A stale shape is reported already, so chains may run through it.
        for arrow in
            self.diagram.arrows.iter().filter(|it| self.units[it.from].is_empty() || self.units[it.to].is_empty())
        {
            heads[arrow.from].push(arrow.to);
        }
        let shapes = |unit: usize| (0..self.units.len()).filter(move |&at| self.units[at].contains(&unit));
        let leads = |from: usize, to: usize| {
            let (mut open, mut seen): (Vec<usize>, _) = (shapes(from).collect(), FxHashSet::default());
            while let Some(shape) = open.pop() {
                if self.units[shape].contains(&to)
                    || self.diagram.groups_of(shape).any(|it| self.units[it].contains(&to))
                {
                    return true;
                }
                open.extend(heads[shape].iter().filter(|&&next| seen.insert(next)));
            }
            false
        };
        let shown = self.shown();
        let edges = selection.edges().into_iter().filter(|((from, to), _)| shown.contains(from) && shown.contains(to));
        edges
            .filter(|&((from, to), _)| !leads(from, to) && !leads(to, from))
            .map(|((from, to), edge)| (from, to, edge))
            .collect()
    }

    /// Whether a diagram that a comment binds has nothing to change.
    pub fn agrees(&self) -> bool {
        self.distance() == (0, 0, 0) && self.undrawn().is_empty() && self.diagram.unreadable.is_none()
    }
}

/// The way in which an arrow points by its own label.
pub fn stated(arrow: &Arrow) -> Option<Direction> {
    match names::squash(&arrow.label).as_str() {
        "dependson" | "depends" | "needs" | "requires" | "after" | "waitsfor" => Some(Direction::ToEarlier),
        "before" | "then" | "requiredby" | "neededby" | "unblocks" => Some(Direction::ToLater),
        _ => None,
    }
}
