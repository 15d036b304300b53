//! The project's own charts, and the charts that they depend on.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Graph, Kind, Node, Reason};
use crate::base::source::{Span, path};
use crate::project::Project;
use crate::render::helm::Chart;

/// Without those that cannot be loaded, which other rules report.
pub fn own(project: &Project) -> Vec<Arc<Chart>> {
    project.scan.charts.iter().filter_map(|directory| project.helm.load(directory, Span::NONE).ok()).collect()
}

pub fn graph(project: &Project) -> Graph {
    let (charts, mut graph) = (own(project), Graph { name: "charts".to_owned(), ..Graph::default() });
    for chart in &charts {
        let name = chart.name.clone();
        let scope = project.workspace.files.display(path::parent(&chart.path));
        let directory = Some(chart.path.clone());
        graph.nodes.push(Node { kind: Kind::Chart, name, scope, directory, span: chart.span(), is_ordered: true });
    }
    let mut published: BTreeMap<&str, usize> = BTreeMap::new();
    for (from, chart) in charts.iter().enumerate() {
        for dependency in chart.dependencies() {
            // One from a repository is a released copy, even if its source is here too.
            let directory = dependency.repository.strip_prefix("file://").map(|it| path::join(&chart.path, it));
            let local = directory.and_then(|directory| charts.iter().position(|other| other.path == directory));
            let to = local.unwrap_or_else(|| {
                *published.entry(&dependency.name).or_insert_with(|| {
                    let name = dependency.name.clone();
                    let scope = "published".to_owned();
                    let span = dependency.span;
                    graph.nodes.push(Node { kind: Kind::Chart, name, scope, directory: None, span, is_ordered: true });
                    graph.nodes.len() - 1
                })
            });
            graph.add_edge(from, to, Reason::DependsOn, dependency.span);
        }
    }
    graph
}
