//! Which units install a kind, where their charts or sources are not available to show it.

use std::sync::LazyLock;

use crate::analysis::graph::Kind;
use crate::analysis::graph::cluster::Cluster;
use crate::base::yaml::{self, Node};
use crate::deploy::flux::SOURCE_GROUP;
use crate::model::{Index, Object};

const TABLE: &str = include_str!("../../../rules/tables/chart-apis.tsv");

static CRD_SWITCHES: LazyLock<Vec<String>> =
    LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/chart-crd-switches.yaml")));

/// A pattern is a group, a group's ending after `*`, or `group/Kind`. A kind that ends in `*` is a prefix.
pub fn api_matches(pattern: &str, group: &str, kind: &str) -> bool {
    if let Some((own_group, own_kind)) = pattern.split_once('/') {
        return own_group == group
            && own_kind.strip_suffix('*').map_or(own_kind == kind, |start| kind.starts_with(start));
    }
    pattern.strip_prefix('*').map_or(pattern == group, |ending| group.ends_with(ending))
}

/// The well-known charts that install a kind.
pub fn charts_for(group: &str, kind: &str) -> Vec<&'static str> {
    let rows = TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('\t'));
    let installing = rows.filter(|(_, apis)| apis.split(' ').any(|api| api_matches(api, group, kind)));
    installing.flat_map(|(charts, _)| charts.split(' ')).collect()
}

/// The nodes whose content is missing in whole or in part, each with a name that may be a well-known chart's.
/// Those that apply only CRDs come first, and go by the name of the chart that the CRDs belong to.
pub fn unavailable<'a>(cluster: &Cluster<'a>) -> Vec<(usize, &'a str)> {
    let nodes = 0..cluster.objects.len();
    let of_crds = nodes.clone().flat_map(|node| std::iter::repeat(node).zip(products_of_crds(cluster, node)));
    of_crds.chain(nodes.filter_map(|node| Some((node, unavailable_chart(cluster, node)?)))).collect()
}

/// The names that a Flux Kustomization gives to the product whose CRDs it takes from another repository.
fn products_of_crds<'a>(cluster: &Cluster<'a>, node: usize) -> Vec<&'a str> {
    let object = cluster.objects[node];
    let reference = &object.spec()["sourceRef"];
    let is_remote = cluster.units[node].is_some_and(|unit| !unit.unchecked.is_empty() && unit.builds.is_empty());
    let names = [object.name.as_str(), reference["name"].text()];
    let is_for_crds = names.iter().chain([&object.spec()["path"].text()]).any(|name| name.contains("crd"));
    if cluster.graph.nodes[node].kind != Kind::Kustomization || !is_remote || !is_for_crds {
        return Vec::new();
    }
    let url = source_of(&cluster.target.index, object, reference).map(|source| source.spec()["url"].text());
    names.into_iter().chain(url).map(product_name).collect()
}

/// `cert-manager` for `crds-cert-manager`, and for a URL or path that ends in that name.
fn product_name(text: &str) -> &str {
    let name = text.trim_end_matches('/').rsplit('/').next().unwrap_or(text).trim_end_matches(".git");
    name.trim_start_matches("crds-").trim_start_matches("crd-").trim_end_matches("-crds").trim_end_matches("-crd")
}

fn unavailable_chart<'a>(cluster: &Cluster<'a>, node: usize) -> Option<&'a str> {
    let object = cluster.objects[node];
    cluster.units[node].filter(|unit| !unit.unchecked.is_empty())?;
    let name = match cluster.graph.nodes[node].kind {
        Kind::HelmRelease if !leaves_out_crds(object.spec()) => chart_of(&cluster.target.index, object),
        Kind::Application => {
            ["source.chart", "sources.*.chart"].iter().flat_map(|it| object.spec().all(it)).next()?.text()
        }
        _ => return None,
    };
    Some(product_name(name))
}

fn source_of<'a>(index: &'a Index, user: &Object, reference: &Node) -> Option<&'a Object> {
    let namespace = reference["namespace"].non_empty().unwrap_or(&user.namespace);
    index
        .of_kind(SOURCE_GROUP, reference["kind"].text())
        .find(|source| source.name == reference["name"].text() && source.namespace == namespace)
}

fn chart_of<'a>(index: &'a Index, release: &'a Object) -> &'a str {
    let reference = &release.spec()["chartRef"];
    let source = source_of(index, release, reference);
    let named = source.and_then(|source| source.spec()["url"].non_empty().or(source.spec()["chart"].non_empty()));
    named.or(release.spec()["chart"]["spec"]["chart"].non_empty()).unwrap_or(reference["name"].text())
}

fn leaves_out_crds(spec: &Node) -> bool {
    let switches: Vec<bool> =
        CRD_SWITCHES.iter().flat_map(|path| spec["values"].all(path)).filter_map(Node::as_bool).collect();
    // `Skip` is about `crds/`, and leaves the CRDs that a switch puts among the templates.
    !switches.contains(&true) && (!switches.is_empty() || spec["install"]["crds"].text() == "Skip")
}
