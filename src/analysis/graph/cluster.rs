//! The declared order of a cluster: its Flux Kustomizations, HelmReleases and Argo CD Applications.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Graph, Kind, Node, Reason};
use crate::base::source::{Span, path};
use crate::base::yaml;
use crate::deploy::{self, Declaration, Link, Unit};
use crate::model::Object;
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
    declarations: Vec<Declaration<'a>>,
    /// The nodes by the kind, namespace and name of their objects.
    by_name: FxHashMap<(&'a str, &'a str, &'a str), usize>,
}

fn name_of(object: &Object) -> (&str, &str, &str) {
    (&object.kind, &object.namespace, &object.name)
}

fn kind_of(object: &Object) -> Option<Kind> {
    Some(Kind::of_unit(deploy::declaration(object)?.noun?))
}

/// The nodes of each wave, by its number, with where each names the wave.
type Waves = BTreeMap<i64, Vec<(usize, Span)>>;

/// An object's Argo CD sync wave, which is 0 if it names none, and where it does.
pub fn wave(object: &Object) -> (i64, &yaml::Node) {
    let annotation = &object.node["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"];
    (annotation.text().trim().parse().unwrap_or(0), annotation)
}

impl<'a> Cluster<'a> {
    /// None for a target that is no cluster, unless it starts one as a chart of Applications does.
    pub fn of(target: &'a Target) -> Option<Cluster<'a>> {
        let starts_one = matches!(target.kind, TargetKind::Chart | TargetKind::Installation | TargetKind::Input)
            && target.has_been_followed();
        if target.kind != TargetKind::Cluster && !starts_one {
            return None;
        }
        let mut cluster = Cluster {
            target,
            graph: Graph::named(&target.name),
            objects: Vec::new(),
            units: Vec::new(),
            parents: Vec::new(),
            appliers: Vec::new(),
            declarations: Vec::new(),
            by_name: FxHashMap::default(),
        };
        for object in target.index.objects() {
            cluster.add_node(object);
        }
        for unit in &target.units {
            cluster.add_unit(unit);
        }
        for (node, object) in cluster.objects.iter().enumerate() {
            cluster.parents.push(cluster.appliers[object.unit].filter(|parent| *parent != node));
        }
        cluster.cut_circles_of_parents();
        for node in 0..cluster.objects.len() {
            cluster.add_edges(node);
        }
        cluster.add_waves();
        Some(cluster)
    }

    /// Does nothing if the object declares no unit, or repeats an earlier object.
    fn add_node(&mut self, object: &'a Object) {
        let Some(declaration) = deploy::declaration(object) else { return };
        let Some(noun) = declaration.noun else { return };
        let Entry::Vacant(slot) = self.by_name.entry(name_of(object)) else { return };
        slot.insert(self.graph.add_node(Node {
            kind: Kind::of_unit(noun),
            name: object.name.to_string(),
            scope: object.namespace.to_string(),
            directory: None,
            span: object.span(),
            is_ordered: true,
        }));
        self.objects.push(object);
        self.declarations.push(declaration);
        self.units.push(None);
    }

    fn add_unit(&mut self, unit: &'a Unit) {
        let node = unit.declared_by.as_ref().and_then(|object| self.node_declared_by(object));
        self.appliers.push(node);
        let Some(node) = node else { return };
        let written = self.declarations[node].path.unwrap_or_default().trim_start_matches('/');
        let path = path::join("".as_ref(), written);
        let own = unit.directories.iter().find(|directory| !path.as_os_str().is_empty() && directory.ends_with(&path));
        self.graph.nodes[node].directory = own.or(unit.directories.first()).cloned();
        self.units[node] = Some(unit);
    }

    /// Units that create one another manage themselves together. The one that was rendered first was applied by hand,
    /// and so waits for no parent.
    fn cut_circles_of_parents(&mut self) {
        // For each node, the node from which the walk started that first reached it.
        let mut reached_from: Vec<Option<usize>> = vec![None; self.parents.len()];
        for start in self.appliers.clone().into_iter().flatten() {
            let mut next = Some(start).filter(|node| reached_from[*node].is_none());
            while let Some(node) = next {
                match reached_from[node] {
                    None => next = self.parents[node],
                    Some(origin) if origin == start => {
                        self.parents[node] = None;
                        break;
                    }
                    Some(_) => break,
                }
                reached_from[node] = Some(start);
            }
        }
    }

    fn node_declared_by(&self, object: &'a Object) -> Option<usize> {
        let kind = kind_of(object)?;
        // An Application that manages itself may have been given a namespace on the way.
        let exact = self.by_name.get(&name_of(object)).copied();
        exact.or_else(|| self.graph.nodes.iter().position(|node| node.kind == kind && node.name == object.name))
    }

    /// The node that applies an object. None if that is done by hand.
    pub fn applier(&self, object: &Object) -> Option<usize> {
        self.appliers[object.unit]
    }

    /// Whether a node is there before anything is reconciled: someone applies it, and it then applies itself.
    pub fn is_root(&self, node: usize) -> bool {
        self.graph.nodes[node].is_bootstrap() || self.applier(self.objects[node]) == Some(node)
    }

    fn find(&self, link: &Link<'a>) -> Option<usize> {
        self.by_name.get(&(link.kind, link.namespace, link.name)).copied()
    }

    fn add_edges(&mut self, node: usize) {
        let declaration = &self.declarations[node];
        let mut edges = Vec::new();
        for dependency in &declaration.dependencies {
            edges.extend(self.find(dependency).map(|to| (node, to, Reason::DependsOn, dependency.span())));
        }
        if let Some(parent) = self.parents[node].filter(|parent| !self.is_root(node) && !self.comes_with(*parent, node))
        {
            edges.push((node, parent, Reason::Parent, self.objects[node].span()));
            if let Some(span) = self.declarations[parent].waits_for_all.filter(|_| declaration.reports_health) {
                edges.push((parent, node, Reason::Health, span));
            }
        }
        for check in &declaration.health_checks {
            if let Some(to) = self.find(check).filter(|to| *to != node && self.declarations[*to].reports_health) {
                edges.push((node, to, Reason::Health, check.span()));
            }
        }
        for source in &declaration.sources {
            let is_awaited = |maker: &usize| *maker != node && !self.is_root(node) && !self.comes_with(*maker, node);
            if let Some(to) = self.maker_of_source(source).filter(is_awaited) {
                edges.push((node, to, Reason::Source, source.span()));
            }
        }
        for (from, to, reason, span) in edges {
            self.graph.add_edge(from, to, reason, span);
        }
    }

    /// Whether a root that someone applies by hand depends on its own child, and so is applied together with that and
    /// its source. `flux bootstrap` applies its root alone.
    fn comes_with(&self, parent: usize, child: usize) -> bool {
        self.is_root(parent)
            && !self.graph.nodes[parent].is_bootstrap()
            && self.declarations[parent].dependencies.iter().any(|dependency| self.find(dependency) == Some(child))
    }

    /// The one node that creates a source, unless bootstrapping does.
    fn maker_of_source(&self, source: &Link) -> Option<usize> {
        let index = &self.target.index;
        let Link { group, kind, namespace, name, .. } = *source;
        let definitions = index.present(group, kind, namespace, name)?;
        let [definition] = definitions[..] else { return None };
        let maker = self.applier(definition.manifest()?)?;
        // A unit that is fetched from the very source that it holds was started by hand.
        let declared = &self.declarations[maker];
        let is_adopted = !declared.is_helm_release && declared.sources.iter().any(|own| own.name == name);
        (name != "flux-system" && !is_adopted && !index.is_external(kind, namespace, name)).then_some(maker)
    }

    /// Waves order only the units that are applied together.
    fn add_waves(&mut self) {
        let mut families: BTreeMap<Option<usize>, Waves> = BTreeMap::new();
        for (node, declaration) in self.declarations.iter().enumerate() {
            let parent = self.parents[node];
            let is_ordered = parent.is_none_or(|parent| self.declarations[parent].obeys_waves) && !self.is_root(node);
            if let Some(wave) = declaration.wave.filter(|_| is_ordered) {
                families.entry(parent).or_default().entry(wave.number).or_default().push((node, wave.span));
            }
        }
        for waves in families.values() {
            for (earlier, later) in waves.values().zip(waves.values().skip(1)) {
                for (from, own_span) in later {
                    for (to, other_span) in earlier {
                        self.graph.add_edge(*from, *to, Reason::Wave, own_span.or(*other_span));
                    }
                }
            }
        }
    }
}
