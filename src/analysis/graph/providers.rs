//! Which releases install a kind, where their charts are not available to show it.

use super::Kind;
use super::cluster::Cluster;
use crate::base::yaml::Node;
use crate::deploy::flux::SOURCE_GROUP;
use crate::model::{Index, Object};

const TABLE: &str = include_str!("../../../rules/tables/chart-apis.tsv");

/// The well-known charts that install a kind.
pub fn charts_for(group: &str, kind: &str) -> Vec<&'static str> {
    let covers = |api: &str| match (api.split_once('/'), api.strip_prefix('*')) {
        (Some(exact), _) => exact == (group, kind),
        (None, Some(suffix)) => group.ends_with(suffix),
        (None, None) => api == group,
    };
    let rows = TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('\t'));
    rows.filter(|(_, apis)| apis.split(' ').any(covers)).flat_map(|(charts, _)| charts.split(' ')).collect()
}

/// The nodes whose charts are missing in whole or in part, each with the chart's name. A chart of
/// CRDs goes by the name of the chart that it belongs to.
pub fn unavailable<'a>(cluster: &Cluster<'a>) -> Vec<(usize, &'a str)> {
    let chart = |(node, object): (usize, &&'a Object)| {
        cluster.units[node].filter(|unit| !unit.unchecked.is_empty())?;
        let name = match cluster.graph.nodes[node].kind {
            Kind::HelmRelease if !leaves_out_crds(object.spec()) => chart_of(&cluster.target.index, object),
            Kind::Application => {
                ["source.chart", "sources.*.chart"].iter().flat_map(|it| object.spec().all(it)).next()?.text()
            }
            _ => return None,
        };
        let name = name.trim_end_matches('/').rsplit('/').next()?;
        Some((node, name.trim_end_matches("-crds").trim_end_matches("-crd")))
    };
    cluster.objects.iter().enumerate().filter_map(chart).collect()
}

fn chart_of<'a>(index: &'a Index, release: &'a Object) -> &'a str {
    let reference = &release.spec()["chartRef"];
    let namespace = reference["namespace"].non_empty().unwrap_or(&release.namespace);
    let source = index
        .of_kind(SOURCE_GROUP, reference["kind"].text())
        .find(|source| source.name == reference["name"].text() && source.namespace == namespace);
    let named = source.and_then(|source| source.spec()["url"].non_empty().or(source.spec()["chart"].non_empty()));
    named.or(release.spec()["chart"]["spec"]["chart"].non_empty()).unwrap_or(reference["name"].text())
}

fn leaves_out_crds(spec: &Node) -> bool {
    const SWITCHES: [&str; 6] =
        ["installCRDs", "includeCRDs", "crds.enabled", "crds.install", "crds.create", "crd.create"];
    let switches: Vec<bool> = SWITCHES.iter().flat_map(|it| spec["values"].all(it)).filter_map(Node::as_bool).collect();
    // `Skip` is about `crds/`, and leaves the CRDs that a switch puts among the templates.
    !switches.contains(&true) && (!switches.is_empty() || spec["install"]["crds"].text() == "Skip")
}
