//! Two pages give one number, such as "phase 2", to different units.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::analysis::docs::names::{self, NodeNames};
use crate::analysis::docs::steps::{self, Sequence, Step, StepNumber};
use crate::analysis::graph::{Graph, Kind};
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::source::{Span, path};
use crate::lang::markdown::{self, Page, Role};
use crate::rules::Output;

struct NumberedPage<'a> {
    page: &'a Page,
    numberings: Vec<Numbering>,
}

/// A page gives a number to something.
struct Numbering {
    number: StepNumber,
    /// Empty if what is numbered is not in the graph.
    nodes: Vec<usize>,
    title: String,
    span: Span,
    /// All that the page says under that number.
    body: Span,
}

impl Numbering {
    /// Whether both count the same node with the same word, whatever their numbers are.
    fn is_about_same(&self, other: &Numbering) -> bool {
        self.number.word == other.number.word && self.nodes.iter().any(|node| other.nodes.contains(node))
    }
}

enum Conflict {
    Certain(Box<Finding>),
    /// The other page may mean the same unit, in other words.
    Doubtful(Unchecked),
}

pub fn check(analysis: &Analysis, output: &mut Output) {
    if !analysis.graphs().iter().any(|graph| has_sequence(graph)) {
        return;
    }
    let files = analysis.current_pages().iter().filter(|file| may_have_numbers(&file.text));
    let pages: Vec<Arc<Page>> = files.map(|file| analysis.page(file)).collect();
    if pages.len() < 2 {
        return;
    }
    for names in analysis.node_names().iter().filter(|names| has_sequence(&names.graph)) {
        let mut numbered: Vec<NumberedPage> = pages.iter().map(|page| NumberedPage::new(page, names)).collect();
        numbered.retain(|page| page.claims().next().is_some());
        // Of two pages, the one that numbers more is taken to be right.
        numbered.sort_by_key(|page| Reverse(page.numberings.len()));
        for (position, page) in numbered.iter().enumerate() {
            for claim in page.claims() {
                match numbered[..position].iter().find_map(|other| conflict(&names.graph, page, claim, other)) {
                    Some(Conflict::Certain(finding)) => output.add(*finding),
                    Some(Conflict::Doubtful(entry)) => output.unchecked.push(entry),
                    None => {}
                }
            }
        }
    }
}

/// Charts have no turn in a deployment, so nobody numbers them.
fn has_sequence(graph: &Graph) -> bool {
    graph.nodes.len() > 1 && graph.nodes[0].kind != Kind::Chart
}

/// A cheap test that spares most pages the parser.
fn may_have_numbers(text: &str) -> bool {
    ["Phase", "Step", "Stage", "Wave", "# 1"].iter().any(|word| text.contains(word))
        || steps::numbers(text).next().is_some()
}

impl<'a> NumberedPage<'a> {
    fn new(page: &'a Page, names: &NodeNames) -> NumberedPage<'a> {
        let mut numberings = Vec::new();
        for step in steps::of(page) {
            let Some(number) = step.number.clone() else { continue };
            numberings.push(Numbering {
                number,
                nodes: names.find_in(step.text),
                title: names::name_in(&step.text.words),
                span: step.text.span,
                body: body_of(page, &step),
            });
        }
        let mut numbered = NumberedPage { page, numberings };
        for passage in page.passages.iter().filter(|passage| !matches!(passage.role, Role::Heading(_))) {
            numbered.add_mentions(names, &passage.text.words, passage.text.span);
        }
        for shape in page.diagrams.iter().flat_map(|diagram| &diagram.shapes) {
            numbered.add_mentions(names, &shape.label, shape.span);
        }
        numbered
    }

    /// Adds each `network (phase 2)` and `phase 2: network`, and what a module's README says of itself.
    fn add_mentions(&mut self, names: &NodeNames, text: &str, span: Span) {
        for (range, number) in steps::numbers(text) {
            let before = text[..range.start].trim_end();
            let name = name_beside(before, text[range.end..].trim_start());
            let is_own_phase =
                before.is_empty() && number.word == "phase" && steps::numbers(text).count() == 1 && name.is_none();
            let nodes = match name {
                _ if is_own_phase || speaks_of_this_module(before) => self.nodes_of_readme(&names.graph),
                Some(name) => names.find(name),
                None => continue,
            };
            if let Some(&first) = nodes.first() {
                let title = names.graph.nodes[first].name.clone();
                self.numberings.push(Numbering { number, nodes, title, span, body: span });
            }
        }
    }

    /// The nodes whose README this page is.
    fn nodes_of_readme(&self, graph: &Graph) -> Vec<usize> {
        let path = &self.page.file.path;
        if !markdown::is_readme(path) {
            return Vec::new();
        }
        (0..graph.nodes.len())
            .filter(|&node| graph.nodes[node].directory.as_deref() == Some(path::parent(path)))
            .collect()
    }

    /// The numberings of nodes.
    fn claims(&self) -> impl Iterator<Item = &Numbering> {
        self.numberings.iter().filter(|numbering| !numbering.nodes.is_empty())
    }

    /// Whether this page counts from 1 with `word`, through units to which `other` gives no number.
    fn has_own_procedure(&self, word: &str, other: &NumberedPage) -> bool {
        let claims: Vec<&Numbering> = self.claims().filter(|claim| claim.number.word == word).collect();
        let numbers = self.numberings.iter().map(|numbering| &numbering.number).filter(|number| number.word == word);
        let has_number = |wanted: &str| numbers.clone().any(|number| number.number == wanted);
        has_number("1") && has_number("2") && claims.iter().all(|claim| other.find_same(claim).is_none())
    }

    /// Whether this page gives one number to several units, as is usual with sync waves.
    fn shares_numbers(&self, word: &str) -> bool {
        let mut first_holders = FxHashMap::default();
        let mut claims = self.claims().filter(|claim| claim.number.word == word);
        claims.any(|claim| !first_holders.entry(&claim.number.number).or_insert(claim).is_about_same(claim))
    }

    fn find_same(&self, claim: &Numbering) -> Option<&Numbering> {
        self.numberings.iter().find(|numbering| numbering.is_about_same(claim))
    }
}

/// A heading's section, or else the step's own text.
fn body_of(page: &Page, step: &Step) -> Span {
    let span = step.text.span;
    let Some(heading) = step.heading else { return span };
    let Sequence::Headings { level, .. } = step.sequence else { return span };
    let next = page.passages[heading + 1..].iter().find(|next| matches!(next.role, Role::Heading(own) if own <= level));
    Span { end: next.map_or(page.file.whole().end, |next| next.text.span.start), ..span }
}

/// The word that a number belongs to, from the texts on both sides of the number.
fn name_beside<'a>(before: &'a str, after: &'a str) -> Option<&'a str> {
    match before.strip_suffix('(').or(before.strip_suffix(" is")) {
        Some(before) => before.split_whitespace().next_back(),
        None => after.strip_prefix(['(', ':', '—', '–'])?.split_whitespace().next(),
    }
}

/// Whether the text before a number is like "This module is".
fn speaks_of_this_module(before: &str) -> bool {
    let before = before.to_lowercase();
    before.starts_with("this module") && ["is", "in", "as"].iter().any(|word| before.ends_with(word))
}

/// Whether a title has most of the words of a name, as "Rollouts AnalysisTemplates" has of `argo-rollouts-analysis`.
fn rewords(title: &str, name: &str) -> bool {
    let title = title.to_lowercase();
    let words = name.split(['-', '_', '/']);
    words.clone().filter(|word| word.len() > 2 && title.contains(word)).count() * 2 > words.count()
}

/// Whether `other` gives the number of `claim`, which is on `own`, to something else.
fn conflict(graph: &Graph, own: &NumberedPage, claim: &Numbering, other: &NumberedPage) -> Option<Conflict> {
    let node = &graph.nodes[claim.nodes[0]];
    let holders: Vec<&Numbering> = other.numberings.iter().filter(|theirs| theirs.number == claim.number).collect();
    let holder = holders.first()?;
    let counterpart = other.find_same(claim);
    // One phase can hold several units.
    let is_included = holders.iter().any(|holder| {
        holder.is_about_same(claim)
            || (counterpart.is_none() && other.page.file.slice(holder.body).contains(&node.name))
    });
    let StepNumber { word, number } = &claim.number;
    let is_own_readme =
        node.directory.as_deref() == Some(path::parent(&own.page.file.path)) && own.numberings.len() == 1;
    // Every procedure has its own step 1, so steps clash only where both pages go through the same units.
    let is_same_sequence = if *word == "step" {
        let in_common = own.numberings.iter().filter(|numbering| other.find_same(numbering).is_some()).count();
        counterpart.is_some() && (is_own_readme || (in_common >= 2 && !holder.nodes.is_empty()))
    } else {
        let are_numbers_exclusive = !own.shares_numbers(word) && !other.shares_numbers(word);
        counterpart.is_some()
            || is_own_readme
            || (are_numbers_exclusive && !holder.nodes.is_empty() && !own.has_own_procedure(word, other))
    };
    if is_included || !is_same_sequence {
        return None;
    }
    let other_page = path::name(&other.page.file.path);
    if counterpart.is_none() && holder.nodes.is_empty() && rewords(&holder.title, &node.name) {
        return Some(Conflict::Doubtful(Unchecked {
            what: format!("{word} {number} of {}", node.name),
            reason: format!("{other_page} gives that number to {}, which may be the same", holder.title),
            remedy: "use one name on both pages",
            span: claim.span,
        }));
    }
    let message =
        format!("this page makes {} {word} {number}, which {other_page} gives to {}", node.name, holder.title);
    let finding = Finding::warning(claim.span, message)
        .key("number-conflict", &[&node.name, word, other_page, &holder.title])
        .label(holder.span, format!("{word} {number}"));
    let finding = match counterpart {
        Some(counterpart) => {
            let there = format!("{word} {}", counterpart.number.number);
            finding.label(counterpart.span, &there).help(format!("there it is {there}"))
        }
        None => finding.help("number the two pages alike"),
    };
    Some(Conflict::Certain(Box::new(finding)))
}
