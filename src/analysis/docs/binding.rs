//! Decides which graph each diagram of the project's pages is about.

use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;

use super::diagram::BoundDiagram;
use crate::analysis::Analysis;
use crate::analysis::graph::{self, Order, SelectionError};
use crate::base::source::Span;
use crate::lang::markdown::{self, Page};

/// With this word in its comment, a diagram need not show every unit.
const PARTIAL: &str = "partial";

#[derive(Default)]
pub struct Diagrams {
    /// The diagrams that are about a graph, by page. No list is empty.
    pub pages: Vec<Vec<BoundDiagram>>,
    /// The `<!-- seaworthy: graph … -->` comments that bind nothing.
    pub errors: Vec<(Span, BindingError)>,
}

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

impl Diagrams {
    pub fn all(&self) -> impl Iterator<Item = &BoundDiagram> {
        self.pages.iter().flatten()
    }
}

impl Analysis<'_> {
    pub fn diagrams(&self) -> &Diagrams {
        if let Some(diagrams) = self.diagrams.get() {
            return diagrams;
        }
        // Parsing uses the thread pool, so it must be done before other threads wait for this one.
        let files = &self.project.workspace.files;
        let pages: Vec<Arc<Page>> = markdown::pages(&self.project.scan.files)
            .par_iter()
            .filter_map(|path| files.read(path).ok())
            .filter(|file| markdown::may_have_diagram(&file.text))
            .map(|file| self.page(&file))
            .collect();
        self.diagrams.get_or_init(|| bind_all(self, &pages))
    }
}

fn bind_all(analysis: &Analysis, pages: &[Arc<Page>]) -> Diagrams {
    let mut diagrams = Diagrams::default();
    for &span in pages.iter().flat_map(|page| &page.loose_bindings) {
        diagrams.errors.push((span, BindingError::NoDiagram));
    }
    if pages.iter().all(|page| page.diagrams.is_empty()) {
        return diagrams;
    }
    let orders: Vec<Arc<Order>> = analysis.graphs().iter().map(|graph| Arc::new(Order::new(graph))).collect();
    for page in pages {
        let mut bound = Vec::new();
        for position in 0..page.diagrams.len() {
            match candidates(analysis, &orders, page, position) {
                // Of several clusters with the same units, a diagram need only be true of one.
                Ok(candidates) => bound.extend(candidates.into_iter().min_by_key(BoundDiagram::differences)),
                Err(error) => diagrams.errors.push(error),
            }
        }
        if !bound.is_empty() {
            diagrams.pages.push(bound);
        }
    }
    diagrams
}

/// Binds one diagram to each graph that it may be about. `orders` has the order of each graph.
fn candidates(
    analysis: &Analysis,
    orders: &[Arc<Order>],
    page: &Arc<Page>,
    position: usize,
) -> Result<Vec<BoundDiagram>, (Span, BindingError)> {
    let mut graphs = analysis.node_names().iter().zip(orders);
    let Some(comment) = &page.diagrams[position].binding else {
        if markdown::is_record(&analysis.project.workspace.files.display(&page.file.path)) {
            return Ok(Vec::new());
        }
        let guesses = graphs.map(|(names, order)| BoundDiagram::new(page, position, names, order, None));
        return Ok(guesses.filter(BoundDiagram::is_plausible).collect());
    };
    let words: Vec<String> = comment.words.iter().filter(|word| *word != PARTIAL).cloned().collect();
    let selections = graph::select(analysis, &words).map_err(|error| (comment.span, BindingError::Selection(error)))?;
    let mut candidates = Vec::new();
    // The selections are in the order of the graphs.
    for selection in selections {
        if let Some((names, order)) = graphs.find(|(names, _)| Arc::ptr_eq(&names.graph, &selection.graph)) {
            let mut bound = BoundDiagram::new(page, position, names, order, Some(selection));
            if words.len() < comment.words.len() {
                bound.select_only_shown();
            }
            candidates.push(bound);
        }
    }
    Ok(candidates)
}
