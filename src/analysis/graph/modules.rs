//! The declared order of Terraform modules. Each call is a node, and so is each directory that nothing calls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::{Graph, Kind, Node, Reason};
use crate::base::source::{Files, Span, path};
use crate::base::yaml;
use crate::lang::hcl::{self, Block, Module};
use crate::project::Project;

/// The line that opens a block.
pub fn head(files: &Files, block: &Block) -> Span {
    let span = block.body.span;
    let length =
        files.of(span).map_or(0, |file| file.slice(span).split(['{', '\n']).next().unwrap_or("").trim_end().len());
    Span { end: span.start + length as u32, ..span }
}

pub fn graph(project: &Project) -> Graph {
    let files = &project.workspace.files;
    let directories = hcl::directories(&project.scan.files);
    let mut graph = Graph { name: "modules".to_owned(), ..Graph::default() };
    let mut calls: BTreeMap<&Path, BTreeMap<String, usize>> = BTreeMap::new();
    for (&directory, paths) in directories.iter().filter(|(_, paths)| count_calls(files, paths) > 0) {
        let module = project.modules.read(files, paths);
        let own = calls.entry(directory).or_default();
        let blocks = || module.blocks("module", &[]).filter_map(|block| Some((block.labels.first()?, block)));
        for (name, block) in blocks() {
            let source = Some(block.body["source"].text()).filter(|source| source.starts_with('.'));
            own.entry(name.clone()).or_insert_with(|| {
                graph.nodes.push(Node {
                    kind: Kind::Module,
                    name: name.clone(),
                    scope: files.display(directory),
                    directory: source.map(|source| path::join(directory, source)),
                    span: head(files, block),
                    is_ordered: true,
                });
                graph.nodes.len() - 1
            });
        }
        for (name, block) in blocks() {
            for entry in block.body.entries() {
                let reason = if entry.key == "depends_on" { Reason::DependsOn } else { Reason::Reference };
                for (other, span, is_direct) in referred_to(&module, &entry.value) {
                    let reason = if is_direct { reason } else { Reason::Reference };
                    own.get(other).into_iter().for_each(|&to| graph.add_edge(own[name], to, reason, span));
                }
            }
        }
    }
    let called: BTreeSet<_> = graph.nodes.iter().filter_map(|node| node.directory.clone()).collect();
    for (&directory, paths) in directories.iter().filter(|(directory, _)| !called.contains(**directory)) {
        graph.nodes.push(Node {
            kind: Kind::Module,
            name: if directory == files.root() { "root" } else { path::name(directory) }.to_owned(),
            scope: files.display(path::parent(directory).max(files.root())),
            directory: Some(directory.into()),
            span: files.read(paths[0]).map_or(Span::NONE, |file| file.span(0..0)),
            is_ordered: false,
        });
    }
    for from in 0..graph.nodes.len() {
        let own = graph.nodes[from].directory.as_deref().and_then(|directory| calls.get(directory));
        for &to in own.into_iter().flat_map(BTreeMap::values) {
            graph.add_edge(from, to, Reason::Call, graph.nodes[to].span);
        }
    }
    graph
}

/// A cheap test that spares most directories the parser.
fn count_calls(files: &Files, paths: &[&Path]) -> usize {
    let count = |text: &str| text.lines().filter(|line| line.trim_start().starts_with("module ")).count();
    paths.iter().filter_map(|path| files.read(path).ok()).map(|file| count(&file.text)).sum()
}

/// The calls that an expression reads, each with the place, and whether it does so without a local or a
/// resource in between.
fn referred_to<'a>(module: &'a Module, value: &'a yaml::Node) -> Vec<(&'a str, Span, bool)> {
    let mut found = Vec::new();
    let mut seen = FxHashSet::default();
    let mut open = vec![(value, None)];
    while let Some((value, site)) = open.pop() {
        value.walk(&mut |node| {
            let expressions = node.text().split("${").skip(1).filter_map(|rest| rest.split('}').next());
            let words = expressions.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)));
            for steps in words.map(|word| word.split('.').collect::<Vec<_>>()) {
                let span = site.unwrap_or(node.span);
                let next = match steps[..] {
                    [] | [_] | ["var" | "each", ..] => None,
                    _ if !seen.insert(steps[..if steps[0] == "data" { steps.len().min(3) } else { 2 }].to_vec()) => {
                        None
                    }
                    ["module", name, ..] => {
                        found.push((name, span, site.is_none()));
                        None
                    }
                    ["local", name, ..] => module.blocks("locals", &[]).find_map(|block| block.body.get(name)),
                    ["data", kind, name, ..] => module.blocks("data", &[kind, name]).next().map(|block| &block.body),
                    [kind, name, ..] => module.blocks("resource", &[kind, name]).next().map(|block| &block.body),
                };
                open.extend(next.map(|next| (next, Some(span))));
            }
        });
    }
    found
}
