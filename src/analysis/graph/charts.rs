//! The project's own charts, and the charts that they depend on.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Graph, Kind, Node, Reason};
use crate::base::source::{Span, path};
use crate::project::Project;
use crate::render::helm::Chart;

/// Without those that cannot be loaded, which other rules report.
pub fn own(project: &Project) -> Vec<Arc<Chart>> {
    project.scan.charts.iter().filter_map(|folder| project.helm.load(folder, Span::NONE).ok()).collect()
}

pub fn graph(project: &Project) -> Graph {
    let (charts, mut graph) = (own(project), Graph { name: "charts".to_owned(), ..Graph::default() });
    for chart in &charts {
        let (name, scope) = (chart.name.clone(), project.workspace.files.display(path::parent(&chart.path)));
        let folder = Some(chart.path.clone());
        graph.nodes.push(Node { kind: Kind::Chart, name, scope, folder, span: chart.span(), is_ordered: true });
    }
    let mut published: BTreeMap<&str, usize> = BTreeMap::new();
    for (from, chart) in charts.iter().enumerate() {
        for dependency in chart.dependencies() {
            // One from a repository is a released copy, even if its source is here too.
            let folder = dependency.repository.strip_prefix("file://").map(|it| path::join(&chart.path, it));
            let local = folder.and_then(|folder| charts.iter().position(|other| other.path == folder));
            let to = local.unwrap_or_else(|| {
                *published.entry(&dependency.name).or_insert_with(|| {
                    let (name, scope, span) = (dependency.name.clone(), "published".to_owned(), dependency.span);
                    graph.nodes.push(Node { kind: Kind::Chart, name, scope, folder: None, span, is_ordered: true });
                    graph.nodes.len() - 1
                })
            });
            graph.add_edge(from, to, Reason::DependsOn, dependency.span);
        }
    }
    graph
}
