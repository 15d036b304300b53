//! `seaworthy graph`: prints dependency graphs or flows, or refreshes the diagrams that are bound to graphs.

use std::io::Write;
use std::sync::Arc;

use crate::analysis::docs::{BoundDiagram, Direction};
use crate::analysis::graph::cluster::Cluster;
use crate::analysis::graph::{self, Link, Selection, View};
use crate::analysis::secrets::Redactor;
use crate::analysis::{Analysis, prerequisites};
use crate::app::console::{CommandError, Console, Status};
use crate::app::open;
use crate::app::report;
use crate::base::diagnostic::Finding;
use crate::base::source::{File, Span};
use crate::base::wording;
use crate::lang::markdown::Notation;

const HEADER: &str = "flowchart TD";

#[derive(clap::Args)]
pub struct Arguments {
    /// A cluster, `stacks`, `modules`, `charts`, or a glob for the directories of units. Add `releases` for HelmReleases
    #[arg(value_name = "GRAPH")]
    graphs: Vec<String>,
    #[arg(long, default_value = "text")]
    format: Format,
    /// Refresh the Mermaid blocks that a `<!-- seaworthy: graph … -->` comment binds
    #[arg(long, conflicts_with_all = ["graphs", "format"])]
    write: bool,
    /// Draw the connections that the targets state, and which of them their policies drop. Each GRAPH is then a target
    #[arg(long, conflicts_with = "write")]
    flows: bool,
    #[command(flatten)]
    project: open::Flags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Mermaid,
    Dot,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    let project = open::host(None, &arguments.project, console)?.project();
    let analysis = Analysis::new(&project);
    if arguments.write {
        return write(&analysis, console);
    }
    let views = if arguments.flows {
        flows(&analysis, &arguments.graphs)?
    } else {
        dependencies(&analysis, &arguments.graphs)?
    };
    if views.is_empty() {
        let lacking =
            if arguments.flows { "states no connection" } else { "has no cluster, Terraform module or chart" };
        writeln!(console.err, "This project {lacking}.")?;
    }
    let text = match arguments.format {
        Format::Text => report::graph::text(&views),
        Format::Mermaid => report::graph::mermaid(&views, HEADER, Direction::ToLater),
        Format::Dot => report::graph::dot(&views),
    };
    console.out.write_all(text.as_bytes())?;
    Ok(Status::Clean)
}

fn dependencies(analysis: &Analysis, words: &[String]) -> Result<Vec<View>, CommandError> {
    let selections = graph::select(analysis, words).map_err(|error| CommandError::Message(error.to_string()))?;
    Ok(selections.iter().map(|selection| with_missing_edges(analysis, selection)).collect())
}

/// Without names, it takes all the targets that are in use.
fn flows(analysis: &Analysis, names: &[String]) -> Result<Vec<View>, CommandError> {
    let project = analysis.project;
    let named = names.iter().map(|name| project.target(name).ok_or_else(|| open::no_such_target(name, project)));
    let mut targets = named.collect::<Result<Vec<_>, _>>()?;
    if names.is_empty() {
        targets.extend(project.targets.iter().filter(|target| target.is_in_use()));
    }
    let redactor = Redactor::new(analysis);
    let views = targets
        .into_iter()
        .map(|target| View::of_flows(&target.name, analysis.flows(target), |text| redactor.hide(text)));
    Ok(views.filter(|view| !view.links.is_empty()).collect())
}

fn with_missing_edges(analysis: &Analysis, selection: &Selection) -> View {
    let mut view = View::of(selection);
    view.add_implied_links(selection);
    let targets = analysis
        .project
        .targets
        .iter()
        .filter(|target| selection.graph.is_cluster() && target.name == selection.graph.name);
    for cluster in targets.filter_map(Cluster::of) {
        for missing in prerequisites::missing_edges(analysis, &cluster) {
            if let Some((from, to)) = view.item_of(missing.from).zip(view.item_of(missing.to)) {
                let needed = wording::list(missing.needs.iter().map(|need| need.prerequisite.title()));
                view.links.insert((from, to), Link::Missing(needed));
            }
        }
    }
    view
}

fn write(analysis: &Analysis, console: &mut Console) -> Result<Status, CommandError> {
    let files = &analysis.project.workspace.files;
    let diagrams = analysis.diagrams();
    let mut pages = Vec::<(Arc<File>, Vec<(Span, String)>)>::new();
    for page in &diagrams.pages {
        let stale = page.iter().filter(|bound| bound.diagram().notation == Notation::Mermaid && !bound.is_up_to_date());
        let edits: Vec<_> = stale.filter_map(|bound| Some((bound.diagram().body, redraw(bound)?))).collect();
        if !edits.is_empty() {
            pages.push((page[0].page.file.clone(), edits));
        }
    }
    pages.retain(|(file, _)| !crate::base::checkout::is_in_another(files, &file.path));
    for (file, edits) in &pages {
        let shown = files.display(&file.path);
        let fail = |reason: String| CommandError::Message(format!("cannot write {shown}: {reason}"));
        let mark = file.bytes().strip_suffix(file.text.as_bytes()).ok_or_else(|| fail("it is not UTF-8".to_owned()))?;
        let mut text = file.text.to_string();
        for (span, block) in edits.iter().rev() {
            text.replace_range(span.range(), block);
        }
        crate::app::write::replace(files.root(), &file.path, &[mark, text.as_bytes()].concat())
            .map_err(|error| fail(error.to_string()))?;
        writeln!(
            console.out,
            "Refreshed {} in {}.",
            wording::count(edits.len(), "diagram"),
            report::printable(&shown)
        )?;
    }
    if pages.is_empty() && diagrams.errors.is_empty() {
        writeln!(console.out, "No bound Mermaid diagram is out of date.")?;
    }
    let errors: Vec<Finding> =
        diagrams.errors.iter().map(|(span, error)| Finding::error(*span, error.to_string())).collect();
    console.print_findings(files, &errors)?;
    Ok(if errors.is_empty() { Status::Clean } else { Status::Errors })
}

/// The new lines of a block, with the direction, the indentation and the line ends of the old ones.
fn redraw(bound: &BoundDiagram) -> Option<String> {
    let mut view = View::of(bound.selection.as_ref()?);
    let file = &bound.page.file;
    let direction = bound.usual_direction().unwrap_or(Direction::ToLater);
    // Where the code declares no order, the page is the only record of it.
    for claim in bound.claims().iter().filter(|claim| !bound.could_be_declared(claim) && !bound.is_declared(claim)) {
        let [from, to] =
            [claim.from, claim.to].map(|shape| bound.nodes_by_shape[shape].iter().find_map(|&node| view.item_of(node)));
        if let Some((from, to)) = from.zip(to) {
            view.links
                .entry(if direction == Direction::ToLater { (to, from) } else { (from, to) })
                .or_insert(Link::Drawn);
        }
    }
    keep_labels(bound, direction, &mut view);
    let fence = file.text[..bound.diagram().span.start as usize].rsplit('\n').next().unwrap_or("");
    let indent = fence.replace(|c: char| c != '>' && c != '\t', " ");
    let end = if file.text[..bound.diagram().body.start as usize].ends_with("\r\n") { "\r\n" } else { "\n" };
    let old = file.slice(bound.diagram().body);
    let bare =
        |line: &str| line.trim_start_matches([' ', '\t', '>']).split(';').next().unwrap_or("").trim_end().to_owned();
    let header = old.lines().position(|line| bare(line).starts_with("graph") || bare(line).starts_with("flowchart"));
    // A title or a theme stands before the header.
    let kept: String = old.split_inclusive('\n').take(header.unwrap_or(0)).collect();
    let header = header.and_then(|at| old.lines().nth(at)).map_or(HEADER.to_owned(), bare);
    let lines = report::graph::mermaid(&[view], &header, direction);
    Some(lines.lines().fold(kept, |block, line| block + &indent + line + end))
}

/// Keeps what people have written in the shapes, and on the arrows that stay as they are.
fn keep_labels(bound: &BoundDiagram, direction: Direction, view: &mut View) {
    let item_of = |view: &View, shape: usize| bound.nodes_by_shape[shape].iter().find_map(|&node| view.item_of(node));
    for (position, shape) in bound.diagram().shapes.iter().enumerate() {
        let is_labelled = !shape.is_group && shape.label != shape.id;
        let is_one_item =
            |item: usize| bound.nodes_by_shape[position].iter().all(|&node| view.item_of(node) == Some(item));
        if let Some(item) = item_of(view, position).filter(|item| is_labelled && is_one_item(*item)) {
            view.shapes.entry(item).or_insert_with(|| (shape.id.clone(), shape.label.clone()));
        }
    }
    for claim in bound.claims().iter().filter(|claim| !claim.arrow.label.is_empty()) {
        if let Some((from, to)) = item_of(view, claim.from).zip(item_of(view, claim.to)) {
            let link = if direction == Direction::ToLater { (to, from) } else { (from, to) };
            view.captions.insert(link, claim.arrow.label.clone());
        }
    }
}
