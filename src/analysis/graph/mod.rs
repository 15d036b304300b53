//! The dependency graphs that a project declares: one for each cluster and each helmfile environment, and one each for its
//! stacks, its Terraform modules and its charts.

mod charts;
pub mod cluster;
mod installation;
mod modules;
mod order;
mod selection;
mod stacks;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

pub use order::Order;
pub use selection::{Selection, SelectionError, select};
pub use view::{Link, View};

use super::Analysis;
use crate::base::diagnostic::Subject;
use crate::base::source::Span;

#[derive(Debug, Default)]
pub struct Graph {
    /// A cluster's name, `stacks`, `modules` or `charts`.
    pub name: String,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub name: String,
    /// Tells the node from others of its name: its namespace, or the directory that calls it.
    pub scope: String,
    /// Where the node's content is, if that is in the repository.
    pub directory: Option<PathBuf>,
    pub span: Span,
    /// Whether the repository says when to apply the node. It does not for a module that is applied by hand.
    pub is_ordered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Kustomization,
    Application,
    ApplicationSet,
    HelmRelease,
    /// A unit of another deployer, by its noun.
    Other(&'static str),
    Chart,
    Module,
    /// A unit of Terragrunt, or a stack of Terramate.
    Stack,
}

/// `from` comes after `to`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub reason: Reason,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// Flux's `dependsOn`, Terraform's `depends_on`, or a chart's `dependencies`.
    DependsOn,
    /// `to` is in the Argo CD sync wave before.
    Wave,
    /// A module call reads an output of `to`.
    Reference,
    /// `to` creates the source that `from` is fetched from.
    Source,
    /// `to` creates `from`.
    Parent,
    /// A module calls `to`.
    Call,
    /// `from` can be applied, but is not ready until `to` is.
    Health,
}

impl Reason {
    /// Whether someone wrote such an edge to set an order, so that a complete diagram has to show it.
    pub fn is_stated(self) -> bool {
        matches!(self, Reason::DependsOn | Reason::Wave | Reason::Reference | Reason::Call)
    }

    pub fn verb(self) -> &'static str {
        match self {
            Reason::DependsOn => "depends on",
            Reason::Wave => "syncs after",
            Reason::Reference => "reads an output of",
            Reason::Source => "takes its source from",
            Reason::Parent => "is created by",
            Reason::Call => "calls",
            Reason::Health => "is not ready without",
        }
    }
}

impl Kind {
    /// Whether a Kubernetes object declares such a node.
    pub fn is_object(self) -> bool {
        !matches!(self, Kind::Chart | Kind::Module | Kind::Stack)
    }

    /// The kind of a unit that its deployer calls `noun`.
    pub fn of_unit(noun: &'static str) -> Kind {
        let known = [Kind::Kustomization, Kind::Application, Kind::ApplicationSet, Kind::HelmRelease];
        known.into_iter().find(|kind| kind.noun() == noun).unwrap_or(Kind::Other(noun))
    }

    pub fn noun(self) -> &'static str {
        match self {
            Kind::Kustomization => "Kustomization",
            Kind::Application => "Application",
            Kind::ApplicationSet => "ApplicationSet",
            Kind::HelmRelease => "HelmRelease",
            Kind::Other(noun) => noun,
            Kind::Chart => "chart",
            Kind::Module => "module",
            Kind::Stack => "stack",
        }
    }
}

impl Node {
    /// The object that declares the node. None for a chart or a module.
    pub fn subject(&self) -> Option<Subject> {
        self.kind.is_object().then(|| Subject::new(self.kind.noun(), &self.scope, &self.name))
    }

    /// "Kustomization flux-system/apps", or "module network".
    pub fn title(&self) -> String {
        match self.subject() {
            Some(subject) => subject.to_string(),
            None => format!("{} {}", self.kind.noun(), self.name),
        }
    }

    /// Whether it is the Kustomization that `flux bootstrap` makes, which is there before all others.
    pub fn is_bootstrap(&self) -> bool {
        self.kind == Kind::Kustomization && self.name == "flux-system"
    }
}

impl Graph {
    fn named(name: &str) -> Graph {
        Graph { name: name.to_owned(), ..Graph::default() }
    }

    /// Whether this is the graph of the target with its name.
    pub fn is_cluster(&self) -> bool {
        self.nodes.first().is_some_and(|node| node.kind.is_object())
    }

    /// Returns the node's position.
    fn add_node(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn add_edge(&mut self, from: usize, to: usize, reason: Reason, span: Span) {
        self.edges.push(Edge { from, to, reason, span });
    }
}

impl Analysis<'_> {
    /// Every graph that has a node: the clusters', the installations', then the stacks', the modules' and the charts'.
    pub fn graphs(&self) -> &[Arc<Graph>] {
        self.graphs.get_or_init(|| {
            let clusters = self.project.targets.iter().filter_map(cluster::Cluster::of).map(|cluster| cluster.graph);
            let installations = self.project.targets.iter().filter_map(installation::graph);
            let all =
                clusters.chain(installations).chain([stacks::graph(self), modules::graph(self), charts::graph(self)]);
            all.filter(|graph| !graph.nodes.is_empty()).map(Arc::new).collect()
        })
    }
}
