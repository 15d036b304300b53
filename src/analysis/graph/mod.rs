//! The one model of dependency graphs: what is declared, what is needed, and what pages draw.

mod bootstrap;
pub mod charts;
pub mod cluster;
pub mod drawn;
pub mod modules;
pub mod names;
pub mod needs;
mod order;
mod providers;
pub mod steps;
pub mod view;

use std::path::PathBuf;

pub use order::Order;

use crate::base::diagnostic::Subject;
use crate::base::source::Span;
use crate::project::Project;

#[derive(Debug, Default)]
pub struct Graph {
    /// A cluster's name, `modules` or `charts`.
    pub name: String,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub name: String,
    /// What tells it from its namesakes: its namespace, or the directory that calls it.
    pub scope: String,
    /// Where its content is, if that is in the repository.
    pub directory: Option<PathBuf>,
    pub span: Span,
    /// Whether the repository says when its turn comes. It does not for a module that is applied by hand.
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
    /// Whether someone wrote it down to set an order, so that a complete diagram has to show it.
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
        }
    }
}

impl Node {
    /// The object that declares the node. None for a chart or a module.
    pub fn subject(&self) -> Option<Subject> {
        let is_object = !matches!(self.kind, Kind::Chart | Kind::Module);
        is_object.then(|| Subject::new(self.kind.noun(), &self.scope, &self.name))
    }

    /// "Kustomization flux-system/apps", or "module network".
    pub fn title(&self) -> String {
        match self.subject() {
            Some(subject) => subject.to_string(),
            None => format!("{} {}", self.kind.noun(), self.name),
        }
    }

    /// The layer that bootstrapping makes, which is there before all others.
    pub fn is_bootstrap(&self) -> bool {
        self.kind == Kind::Kustomization && self.name == "flux-system"
    }
}

impl Graph {
    fn add_edge(&mut self, from: usize, to: usize, reason: Reason, span: Span) {
        self.edges.push(Edge { from, to, reason, span });
    }
}

/// Every graph that has a node: the clusters', then the modules' and the charts'.
pub fn all(project: &Project) -> Vec<Graph> {
    let clusters = project.targets.iter().filter_map(cluster::Cluster::of).map(|cluster| cluster.graph);
    clusters.chain([modules::graph(project), charts::graph(project)]).filter(|graph| !graph.nodes.is_empty()).collect()
}
