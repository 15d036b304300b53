//! The connections that a target states, each with the verdict of its network policies.

mod calls;
mod router;
mod stated;
pub mod wording;

use rustc_hash::{FxHashMap, FxHashSet};

pub use calls::Call;
pub use router::{Destination, Passage, Router, ServicePort};

use super::Analysis;
use crate::base::diagnostic::Subject;
use crate::base::source::Span;
use crate::kube::unrendered::Sought;
use crate::model::Cause;
use crate::model::network::Network;
use crate::project::{Target, TargetKind};

#[derive(Debug)]
pub struct Flow {
    pub kind: FlowKind,
    /// The position in the index of the object that asks for the connection.
    pub stated_by: usize,
    pub span: Span,
    pub passage: Passage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowKind {
    /// From a route or an Ingress to its backend.
    Route,
    /// From a pod to a Service that its settings name.
    Setting,
    /// From the API server to a webhook or an APIService.
    Webhook,
    Monitor,
    Dns,
}

impl Flow {
    pub fn subject(&self, target: &Target) -> Subject {
        target.index.objects()[self.stated_by].subject()
    }
}

impl Analysis<'_> {
    pub fn network<'a>(&'a self, target: &Target) -> &'a Network {
        self.of_target(target).network.get_or_init(|| {
            let is_complete = target.kind == TargetKind::Cluster;
            Network::new(&self.project.workspace.files, &target.index, is_complete, partly_rendered_namespaces(target))
        })
    }

    /// The hosts that the target's settings name.
    pub fn calls<'a>(&'a self, target: &Target) -> &'a [Call] {
        self.of_target(target).calls.get_or_init(|| calls::of(&target.index))
    }

    pub fn flows<'a>(&'a self, target: &'a Target) -> &'a [Flow] {
        self.of_target(target).flows.get_or_init(|| stated::flows(&Router::new(self, target), self.calls(target)))
    }
}

/// The namespaces to which something is deployed that was not rendered, each with the first such thing.
pub fn partly_rendered_namespaces(target: &Target) -> FxHashMap<&str, Cause> {
    let index = &target.index;
    let mut namespaces = FxHashMap::default();
    // The sources without a namespace, by the places of their entries.
    let mut unplaced = FxHashMap::default();
    for source in index.unrendered() {
        if source.namespace.is_empty() {
            unplaced.entry(source.entry.span).or_insert(source);
        } else {
            namespaces.entry(source.namespace.as_str()).or_insert_with(|| source.cause());
        }
    }
    if unplaced.is_empty() {
        return namespaces;
    }
    let mut used: Vec<FxHashSet<&str>> = vec![FxHashSet::default(); target.units.len()];
    for object in index.objects().iter().filter(|object| !object.namespace.is_empty()) {
        used[object.unit].insert(&object.namespace);
    }
    for (unit, used) in target.units.iter().zip(used) {
        let destination = unit.declared_by.as_ref().and_then(|it| it.spec()["destination"]["namespace"].non_empty());
        // A remote base goes where the rest of its build does. In a build of many applications, its name must suggest one.
        let is_one_application = used.iter().filter(|namespace| **namespace != "kube-system").count() <= 1;
        for source in unit.unchecked.iter().filter_map(|entry| unplaced.get(&entry.span)) {
            let is_likely =
                |namespace: &&str| is_one_application || source.could_create(&Sought::new(namespace, namespace));
            for namespace in used.iter().copied().filter(is_likely).chain(destination) {
                namespaces.entry(namespace).or_insert_with(|| source.cause());
            }
        }
    }
    namespaces
}
