//! The declared order of a cluster: its Flux Kustomizations, HelmReleases and Argo CD Applications.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Graph, Kind, Node, Reason};
use crate::base::yaml;
use crate::deploy::{Unit, flux};
use crate::model::{Lookup, Object};
use crate::project::{Target, TargetKind};

pub struct Cluster<'a> {
    pub target: &'a Target,
    pub graph: Graph,
    /// For each node, the object that declares it.
    pub objects: Vec<&'a Object>,
    /// For each node, its unit. None if it deploys to another cluster.
    pub units: Vec<Option<&'a Unit>>,
    /// For each node, the one that creates it.
    pub parents: Vec<Option<usize>>,
    /// For each of the target's units, its node. None for an entry point.
    appliers: Vec<Option<usize>>,
    by_name: FxHashMap<(Kind, &'a str, &'a str), usize>,
}

fn kind_of(object: &Object) -> Option<Kind> {
    match object {
        _ if flux::is_flux_kustomization(object) => Some(Kind::Kustomization),
        _ if flux::is_release(object) => Some(Kind::HelmRelease),
        _ if object.is("argoproj.io", "Application") => Some(Kind::Application),
        _ if object.is("argoproj.io", "ApplicationSet") => Some(Kind::ApplicationSet),
        _ => None,
    }
}

/// An object's Argo CD sync wave, which is 0 if it names none, and where it does.
pub fn wave(object: &Object) -> (i64, &yaml::Node) {
    let annotation = &object.node["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"];
    (annotation.text().trim().parse().unwrap_or(0), annotation)
}

impl<'a> Cluster<'a> {
    /// None for a target that is no cluster.
    pub fn of(target: &'a Target) -> Option<Cluster<'a>> {
        if target.kind != TargetKind::Cluster {
            return None;
        }
        let mut graph = Graph { name: target.name.clone(), ..Graph::default() };
        let mut objects = Vec::new();
        let mut by_name = FxHashMap::default();
        for (object, kind) in target.index.objects().iter().filter_map(|object| Some((object, kind_of(object)?))) {
            by_name.entry((kind, object.namespace.as_str(), object.name.as_str())).or_insert_with(|| {
                let name = object.name.to_string();
                let scope = object.namespace.to_string();
                graph.nodes.push(Node { kind, name, scope, directory: None, span: object.span(), is_ordered: true });
                objects.push(object);
                objects.len() - 1
            });
        }
        let mut units = vec![None; objects.len()];
        let mut appliers = Vec::new();
        for unit in &target.units {
            let node = unit.declared_by.as_ref().and_then(|object| {
                let kind = kind_of(object)?;
                let name = object.name.as_str();
                // An Application that manages itself may have been given a namespace on the way.
                let namesake = || graph.nodes.iter().position(|node| node.kind == kind && node.name == name);
                by_name.get(&(kind, object.namespace.as_str(), name)).copied().or_else(namesake)
            });
            if let Some(node) = node {
                let path = crate::base::source::path::join(
                    "".as_ref(),
                    objects[node].spec()["path"].text().trim_start_matches('/'),
                );
                let own = unit
                    .directories
                    .iter()
                    .find(|directory| !path.as_os_str().is_empty() && directory.ends_with(&path));
                graph.nodes[node].directory = own.or(unit.directories.first()).cloned();
                units[node] = Some(unit);
            }
            appliers.push(node);
        }
        let parent = |(node, object): (usize, &&Object)| appliers[object.unit].filter(|parent| *parent != node);
        let parents = objects.iter().enumerate().map(parent).collect();
        let mut cluster = Cluster { target, graph, objects, units, parents, appliers, by_name };
        for node in 0..cluster.objects.len() {
            cluster.add_edges(node);
        }
        cluster.add_waves();
        Some(cluster)
    }

    /// The node that applies an object. None if that is done by hand.
    pub fn applier(&self, object: &Object) -> Option<usize> {
        self.appliers[object.unit]
    }

    /// Whether a node is there before anything is reconciled: someone applies it, and it then applies itself.
    pub fn is_root(&self, node: usize) -> bool {
        self.graph.nodes[node].is_bootstrap() || self.applier(self.objects[node]) == Some(node)
    }

    fn find(&self, kind: Kind, reference: &'a yaml::Node, from: &'a Object) -> Option<usize> {
        let namespace = reference["namespace"].non_empty().unwrap_or(&from.namespace);
        self.by_name.get(&(kind, namespace, reference["name"].text())).copied()
    }

    fn add_edges(&mut self, node: usize) {
        let object = self.objects[node];
        let kind = self.graph.nodes[node].kind;
        let spec = object.spec();
        for dependency in spec["dependsOn"].items() {
            if let Some(to) = self.find(kind, dependency, object) {
                self.graph.add_edge(node, to, Reason::DependsOn, dependency.span_of("name"));
            }
        }
        if let Some(parent) = self.parents[node].filter(|_| !self.is_root(node)) {
            self.graph.add_edge(node, parent, Reason::Parent, object.span());
            // An Application has no conditions that Flux could wait for.
            let waits = &self.objects[parent].spec()["wait"];
            if waits.is_true() && matches!(kind, Kind::Kustomization | Kind::HelmRelease) {
                self.graph.add_edge(parent, node, Reason::Health, waits.span);
            }
        }
        // Flux ignores `healthChecks` where `wait` is set.
        for check in spec["healthChecks"].items().iter().filter(|_| !spec["wait"].is_true()) {
            let kind =
                [Kind::Kustomization, Kind::HelmRelease].into_iter().find(|it| it.noun() == check["kind"].text());
            if let Some(to) = kind.and_then(|kind| self.find(kind, check, object)).filter(|to| *to != node) {
                self.graph.add_edge(node, to, Reason::Health, check.span_of("name"));
            }
        }
        for reference in [&spec["sourceRef"], &spec["chartRef"], &spec["chart"]["spec"]["sourceRef"]] {
            if let Some(to) = self.maker_of_source(object, reference).filter(|to| *to != node && !self.is_root(node)) {
                self.graph.add_edge(node, to, Reason::Source, reference.span_of("name"));
            }
        }
    }

    /// The one node that creates a source, unless bootstrapping does.
    fn maker_of_source(&self, object: &Object, reference: &yaml::Node) -> Option<usize> {
        let index = &self.target.index;
        let kind = reference["kind"].text();
        let name = reference["name"].non_empty()?;
        let namespace = reference["namespace"].non_empty().unwrap_or(&object.namespace);
        let Lookup::Present(definitions) = index.find(flux::SOURCE_GROUP, kind, namespace, name) else { return None };
        let [definition] = definitions[..] else { return None };
        let maker = self.applier(
            definition.manifest().filter(|it| index.of_kind(&it.group, kind).any(|own| std::ptr::eq(own, *it)))?,
        )?;
        // A layer that is fetched from the very source that it holds was started by hand.
        let is_adopted = self.objects[maker].spec()["sourceRef"]["name"].text() == name;
        (name != "flux-system" && !is_adopted && !index.is_external(kind, namespace, name)).then_some(maker)
    }

    /// Waves order only the Applications that are synced together.
    fn add_waves(&mut self) {
        let mut families: BTreeMap<Option<usize>, BTreeMap<i64, Vec<usize>>> = BTreeMap::new();
        for (node, object) in self.objects.iter().enumerate() {
            let parent = self.parents[node];
            let is_synced = parent.is_none_or(|parent| self.graph.nodes[parent].kind == Kind::Application);
            if object.group == "argoproj.io" && is_synced && !self.is_root(node) {
                families.entry(parent).or_default().entry(wave(object).0).or_default().push(node);
            }
        }
        for waves in families.values() {
            for (earlier, later) in waves.values().zip(waves.values().skip(1)) {
                for (&from, &to) in later.iter().flat_map(|from| earlier.iter().map(move |to| (from, to))) {
                    let span = wave(self.objects[from]).1.span.or(wave(self.objects[to]).1.span);
                    self.graph.add_edge(from, to, Reason::Wave, span);
                }
            }
        }
    }
}
