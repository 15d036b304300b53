//! Pages disagree on a unit's number, or use a name that the glossary marks as wrong.

use std::sync::Arc;

use crate::analysis::Analysis;
use crate::analysis::graph::names::{self, Names};
use crate::analysis::graph::{self, Graph, steps};
use crate::base::diagnostic::{Finding, Fix, Safety};
use crate::base::source::{File, Span, path};
use crate::lang::markdown::{self, Page, Role};
use crate::project::Project;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/stale-label",
    page: include_str!("../../../rules/graph/stale-label.md"),
    check: Check::Project(check),
};

/// A page gives a number to something.
struct Numbering {
    word: &'static str,
    number: String,
    /// Empty if it is no unit.
    units: Vec<usize>,
    title: String,
    span: Span,
    /// All that the page says under that number.
    body: Span,
}

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let files = &project.workspace.files;
    let graphs = graph::all(project);
    // Charts have no turn in a deployment.
    let graphs: Vec<&Graph> =
        graphs.iter().filter(|it| it.nodes.len() > 1 && it.nodes[0].kind != graph::Kind::Chart).collect();
    if graphs.is_empty() && project.config.names.is_empty() {
        return;
    }
    let current =
        markdown::pages(&project.scan.files).into_iter().filter(|it| !markdown::is_record(&files.display(it)));
    let texts: Vec<Arc<File>> = current.filter_map(|page| files.read(page).ok()).collect();
    for file in texts.iter() {
        wrong_names(project, file, output);
    }
    let is_numbered = |file: &&Arc<File>| {
        ["Phase", "Step", "Stage", "Wave", "# 1"].iter().any(|word| file.text.contains(word))
            || steps::numbers(&file.text).next().is_some()
    };
    let pages: Vec<Arc<Page>> =
        texts.iter().filter(|_| !graphs.is_empty()).filter(is_numbered).map(|it| project.pages.parse(it)).collect();
    for graph in graphs.into_iter().filter(|_| pages.len() > 1) {
        let names = Names::new(graph, files);
        let mut numbered: Vec<_> = pages.iter().map(|page| (&**page, numberings(page, graph, &names))).collect();
        numbered.retain(|(_, all)| all.iter().any(|it| !it.units.is_empty()));
        // Of two pages, the one that numbers more is taken to be right.
        numbered.sort_by_key(|(_, all)| std::cmp::Reverse(all.len()));
        for (at, (page, own)) in numbered.iter().enumerate() {
            for claim in own.iter().filter(|claim| !claim.units.is_empty()) {
                let mut rivals =
                    numbered[..at].iter().filter_map(|(other, all)| conflict(graph, (page, own), claim, other, all));
                rivals.next().into_iter().for_each(|finding| output.add(finding));
            }
        }
    }
}

fn wrong_names(project: &Project, file: &File, output: &mut Output) {
    let is_part = |c: char| c.is_alphanumeric() || "-_".contains(c);
    for (right, wrong) in
        project.config.names.iter().flat_map(|(right, all)| all.iter().map(move |wrong| (right, wrong)))
    {
        for (at, found) in file.text.match_indices(wrong.value.as_str()).filter(|(_, found)| !found.is_empty()) {
            let before = &file.text[..at];
            let after = &file.text[at + found.len()..];
            let is_in_right = right
                .match_indices(found)
                .any(|(it, _)| before.ends_with(&right[..it]) && after.starts_with(&right[it + found.len()..]));
            if !before.ends_with(is_part) && !after.starts_with(is_part) && !is_in_right {
                let finding = Finding::warning(
                    file.span(at..at + found.len()),
                    format!("`{found}` is a wrong name for `{right}`"),
                )
                .key("wrong-name", &[found, right]);
                // A path or an address has to match what it leads to.
                let is_in_path = before.ends_with(['/', '.', '#'])
                    || after.starts_with('/')
                    || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_part));
                let fix =
                    Fix::rename(if is_in_path { Safety::Unsafe } else { Safety::Safe }, finding.span, found, right);
                output.add(finding.label(wrong.span, "the glossary says so").help(format!("write `{right}`")).fix(fix));
            }
        }
    }
}

fn numberings(page: &Page, graph: &Graph, names: &Names) -> Vec<Numbering> {
    let directory = Some(path::parent(&page.file.path)).filter(|_| markdown::is_readme(&page.file.path));
    let own: Vec<usize> = (0..graph.nodes.len())
        .filter(|&at| directory.is_some() && graph.nodes[at].directory.as_deref() == directory)
        .collect();
    let mut all = Vec::new();
    for step in steps::of(page) {
        let Some((word, number)) = step.number else { continue };
        let ends_it = |it: &&markdown::Passage| matches!((it.role, step.sequence), (Role::Heading(next), steps::Sequence::Headings(level, _)) if next <= level);
        let end = step.heading.map(|at| {
            page.passages[at + 1..].iter().find(ends_it).map_or(page.file.whole().end, |it| it.text.span.start)
        });
        let span = step.text.span;
        let title = names::written(&step.text.words);
        let body = Span { end: end.unwrap_or(span.end), ..span };
        all.push(Numbering { word, number, units: steps::units(step.text, names), title, span, body });
    }
    let passages =
        page.passages.iter().filter(|it| !matches!(it.role, Role::Heading(_))).map(|it| (&it.text.words, it.text.span));
    let shapes = page.diagrams.iter().flat_map(|diagram| &diagram.shapes).map(|shape| (&shape.label, shape.span));
    for (text, span) in passages.chain(shapes) {
        for (range, word, number) in steps::numbers(text) {
            let before = text[..range.start].trim_end();
            let after = text[range.end..].trim_start();
            let lower = before.to_lowercase();
            // `network (phase 2)`, `phase 2: network`, or a module's README about itself.
            let name = match (
                before.strip_suffix('(').or(before.strip_suffix(" is")),
                after.strip_prefix(['(', ':', '—', '–']),
            ) {
                (Some(before), _) => before.split_whitespace().next_back(),
                (None, Some(after)) => after.split_whitespace().next(),
                (None, None) => None,
            };
            let is_about_itself = (lower.starts_with("this module")
                && ["is", "in", "as"].iter().any(|it| lower.ends_with(it)))
                || (before.is_empty() && word == "phase" && steps::numbers(text).count() == 1 && name.is_none());
            let units = if is_about_itself { own.clone() } else { name.map_or(Vec::new(), |name| names.find(name)) };
            if let Some(title) = units.first().map(|&at| graph.nodes[at].name.clone()) {
                all.push(Numbering { word, number, units, title, span, body: span });
            }
        }
    }
    all
}

fn conflict(
    graph: &Graph,
    (page, own): (&Page, &[Numbering]),
    claim: &Numbering,
    other: &Page,
    all: &[Numbering],
) -> Option<Finding> {
    let node = &graph.nodes[claim.units[0]];
    let shares = |a: &Numbering, b: &Numbering| a.word == b.word && a.units.iter().any(|unit| b.units.contains(unit));
    let holders: Vec<&Numbering> = all.iter().filter(|it| it.word == claim.word && it.number == claim.number).collect();
    let elsewhere = all.iter().find(|it| shares(it, claim));
    // One phase can hold several units.
    let includes_it = |holder: &&Numbering| {
        shares(holder, claim) || (elsewhere.is_none() && other.file.slice(holder.body).contains(&node.name))
    };
    let holder = holders.first().filter(|_| !holders.iter().any(includes_it))?;
    // Every procedure has its own step 1, so steps clash only where both pages go through the same units.
    let is_own_readme = node.directory.as_deref() == Some(path::parent(&page.file.path)) && own.len() == 1;
    let in_common = own.iter().filter(|it| all.iter().any(|theirs| shares(it, theirs))).count();
    let is_same_sequence = match claim.word {
        "step" => elsewhere.is_some() && (is_own_readme || (in_common >= 2 && !holder.units.is_empty())),
        _ => elsewhere.is_some() || !holder.units.is_empty() || is_own_readme,
    };
    let word = claim.word;
    let number = &claim.number;
    let message = format!(
        "this page makes {} {word} {number}, which {} gives to {}",
        node.name,
        path::name(&other.file.path),
        holder.title
    );
    let finding = Finding::warning(claim.span, message)
        .key("number-conflict", &[&node.name, word, path::name(&other.file.path)])
        .label(holder.span, format!("{word} {number}"));
    is_same_sequence.then(|| match elsewhere {
        Some(there) => finding
            .label(there.span, format!("{word} {}", there.number))
            .help(format!("there it is {word} {}", there.number)),
        None => finding.help("number the two pages alike"),
    })
}
