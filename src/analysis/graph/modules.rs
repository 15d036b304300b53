//! The graph of Terraform modules. Each call is a node, and so is each directory that nothing calls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{Graph, Kind, Node, Reason};
use crate::analysis::Analysis;
use crate::analysis::terraform::block_header;
use crate::base::source::{Files, Span, path};
use crate::base::yaml;
use crate::lang::hcl::{Block, Module};

/// The nodes of the `module` blocks in one directory, by their names.
type Calls = BTreeMap<String, usize>;

pub fn graph(analysis: &Analysis) -> Graph {
    let files = &analysis.project.workspace.files;
    let mut graph = Graph::named("modules");
    let mut calls_by_directory: BTreeMap<&Path, Calls> = BTreeMap::new();
    for directory in analysis.calling_modules() {
        if let Some(module) = analysis.module(directory) {
            let calls = add_calls(&mut graph, files, directory, &module);
            add_edges_among_calls(&mut graph, &module, &calls);
            calls_by_directory.insert(directory, calls);
        }
    }
    add_root_modules(&mut graph, analysis);
    for from in 0..graph.nodes.len() {
        let calls = graph.nodes[from].directory.as_deref().and_then(|directory| calls_by_directory.get(directory));
        for &to in calls.into_iter().flat_map(BTreeMap::values) {
            graph.add_edge(from, to, Reason::Call, graph.nodes[to].span);
        }
    }
    graph
}

fn call_blocks(module: &Module) -> impl Iterator<Item = (&String, &Block)> {
    module.blocks("module", &[]).filter_map(|block| Some((block.labels.first()?, block)))
}

fn add_calls(graph: &mut Graph, files: &Files, directory: &Path, module: &Module) -> Calls {
    let mut calls = Calls::new();
    for (name, block) in call_blocks(module) {
        let source = block.body["source"].text();
        calls.entry(name.clone()).or_insert_with(|| {
            graph.add_node(Node {
                kind: Kind::Module,
                name: name.clone(),
                scope: files.display(directory),
                directory: source.starts_with('.').then(|| path::join(directory, source)),
                span: block_header(files, block),
                is_ordered: true,
            })
        });
    }
    calls
}

fn add_edges_among_calls(graph: &mut Graph, module: &Module, calls: &Calls) {
    for (name, block) in call_blocks(module) {
        for argument in block.body.entries() {
            for reference in references(module, &argument.value) {
                let Some(&to) = calls.get(reference.call) else { continue };
                let is_depends_on = argument.key == "depends_on" && reference.is_direct;
                let reason = if is_depends_on { Reason::DependsOn } else { Reason::Reference };
                graph.add_edge(calls[name], to, reason, reference.span);
            }
        }
    }
}

/// Adds the directories that nothing calls. People apply those by hand, in no declared order.
fn add_root_modules(graph: &mut Graph, analysis: &Analysis) {
    let files = &analysis.project.workspace.files;
    let called: BTreeSet<PathBuf> = graph.nodes.iter().filter_map(|node| node.directory.clone()).collect();
    for (directory, sources) in analysis.module_sources().iter().filter(|(directory, _)| !called.contains(*directory)) {
        let name = if directory == files.root() { "root" } else { path::name(directory) };
        graph.add_node(Node {
            kind: Kind::Module,
            name: name.to_owned(),
            scope: files.display(path::parent(directory).max(files.root())),
            directory: Some(directory.clone()),
            span: files.read(&sources[0]).map_or(Span::NONE, |file| file.span(0..0)),
            is_ordered: false,
        });
    }
}

/// An expression reads `module.NAME`.
struct Reference<'a> {
    call: &'a str,
    span: Span,
    /// No local, data source or resource lies in between.
    is_direct: bool,
}

/// The calls that an argument reads, also through locals, data sources and resources.
fn references<'a>(module: &'a Module, argument: &'a yaml::Node) -> Vec<Reference<'a>> {
    let mut references = Vec::new();
    let mut seen = FxHashSet::default();
    // Each value is paired with the place in `argument` that led to it, unless it is the argument.
    let mut pending: Vec<(&yaml::Node, Option<Span>)> = vec![(argument, None)];
    while let Some((value, site)) = pending.pop() {
        value.walk(&mut |node| {
            let span = site.unwrap_or(node.span);
            for address in addresses(node.text()) {
                if !seen.insert(address.clone()) {
                    continue;
                }
                if let ["module", call] = address[..] {
                    references.push(Reference { call, span, is_direct: site.is_none() });
                } else if let Some(definition) = definition(module, &address) {
                    pending.push((definition, Some(span)));
                }
            }
        });
    }
    references
}

/// The addresses in the `${…}` of a text, without attributes: `local.a`, `data.kind.name`.
fn addresses(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let expressions = text.split("${").skip(1).filter_map(|rest| rest.split('}').next());
    let words = expressions.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)));
    words.map(|word| word.split('.').take(if word.starts_with("data.") { 3 } else { 2 }).collect())
}

fn definition<'a>(module: &'a Module, address: &[&str]) -> Option<&'a yaml::Node> {
    match *address {
        ["var" | "each", ..] => None,
        ["local", name] => module.blocks("locals", &[]).find_map(|block| block.body.get(name)),
        ["data", kind, name] => Some(&module.blocks("data", &[kind, name]).next()?.body),
        [kind, name] => Some(&module.blocks("resource", &[kind, name]).next()?.body),
        _ => None,
    }
}
