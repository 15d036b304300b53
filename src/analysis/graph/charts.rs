//! The graph of the project's own charts, and of the charts that they depend on.

use std::collections::BTreeMap;

use super::{Graph, Kind, Node, Reason};
use crate::analysis::Analysis;
use crate::base::source::path;

pub fn graph(analysis: &Analysis) -> Graph {
    let charts = analysis.own_charts();
    let mut graph = Graph::named("charts");
    for chart in charts {
        graph.add_node(Node {
            kind: Kind::Chart,
            name: chart.name.clone(),
            scope: analysis.project.workspace.files.display(path::parent(&chart.path)),
            directory: Some(chart.path.clone()),
            span: chart.span(),
            is_ordered: true,
        });
    }
    let mut published: BTreeMap<&str, usize> = BTreeMap::new();
    for (from, chart) in charts.iter().enumerate() {
        for dependency in chart.dependencies() {
            // A dependency from a repository is a released copy, even if its source is here too.
            let directory = dependency.repository.strip_prefix("file://").map(|local| path::join(&chart.path, local));
            let local = directory.and_then(|directory| charts.iter().position(|other| other.path == directory));
            let to = match local {
                Some(node) => node,
                None => *published.entry(&dependency.name).or_insert_with(|| {
                    graph.add_node(Node {
                        kind: Kind::Chart,
                        name: dependency.name.clone(),
                        scope: "published".to_owned(),
                        directory: None,
                        span: dependency.span,
                        is_ordered: true,
                    })
                }),
            };
            graph.add_edge(from, to, Reason::DependsOn, dependency.span);
        }
    }
    graph
}
