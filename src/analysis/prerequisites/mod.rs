//! The CRDs, namespaces and variables that a cluster's units need, and the edges that its graph
//! lacks for them to be there in time.

mod bootstrap;
mod providers;
mod switched_off;
pub mod sync_order;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use bootstrap::{Bootstrap, is_initial_namespace};
pub use switched_off::{SwitchedOff, switched_off_crds};

use super::Analysis;
use super::graph::cluster::{Cluster, wave};
use super::graph::{Kind, Order};
use crate::base::diagnostic::Unchecked;
use crate::base::source::Span;
use crate::kube;
use crate::model::{Definition, Object};

/// An edge that is needed and not declared.
pub struct MissingEdge<'a> {
    pub from: usize,
    /// The node that `from` has to wait for. It may be `from` itself.
    pub to: usize,
    /// `to` cannot be applied before `from` is, so no edge would help.
    pub is_deadlock: bool,
    /// A node that `from` waits for, and that creates `to` without waiting for it.
    pub awaited_parent: Option<usize>,
    /// At least one.
    pub needs: Vec<Need<'a>>,
}

pub struct Need<'a> {
    pub prerequisite: Prerequisite<'a>,
    /// The first object that needs it, and where it says so.
    pub user: &'a Object,
    pub span: Span,
    pub provider: Provider<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Prerequisite<'a> {
    Api {
        group: &'a str,
        kind: &'a str,
    },
    Namespace(&'a str),
    /// A ConfigMap or Secret that a Flux Kustomization takes variables from.
    Variables {
        kind: &'a str,
        namespace: &'a str,
        name: &'a str,
    },
}

#[derive(Clone, Copy)]
pub struct Provider<'a> {
    /// None for an entry point.
    pub node: Option<usize>,
    /// What defines the prerequisite. None if a table or a setting says that the node makes it.
    pub object: Option<&'a Object>,
}

/// An object of a node needs something.
struct Use<'a> {
    node: usize,
    prerequisite: Prerequisite<'a>,
    user: &'a Object,
    span: Span,
}

struct Search<'a, 'c> {
    cluster: &'c Cluster<'a>,
    order: Order,
    defined: FxHashMap<Prerequisite<'a>, Vec<Provider<'a>>>,
    /// The nodes whose charts or CRDs are not available, each with the name of the chart or product.
    unavailable: Vec<(usize, &'a str)>,
}

impl Analysis<'_> {
    fn bootstrap(&self) -> &Bootstrap {
        self.bootstrap.get_or_init(|| Bootstrap::read(self.project))
    }
}

pub fn missing_edges<'a>(analysis: &Analysis, cluster: &Cluster<'a>) -> Vec<MissingEdge<'a>> {
    let mut search = Search {
        cluster,
        order: Order::new(&cluster.graph),
        defined: definitions(cluster),
        unavailable: providers::unavailable(cluster),
    };
    let uses = uses(cluster);
    for used in &uses {
        search.look_up(used.prerequisite);
    }
    let mut edges: BTreeMap<(usize, usize), Vec<Need>> = BTreeMap::new();
    for Use { node: from, prerequisite, user, span } in uses {
        let Some((to, provider)) = search.unmet(from, prerequisite) else { continue };
        if !search.may_come_from_elsewhere(from, prerequisite, provider, analysis) {
            edges.entry((from, to)).or_default().push(Need { prerequisite, user, span, provider });
        }
    }

    let pairs: FxHashSet<(usize, usize)> = edges.keys().copied().collect();
    let mut missing = Vec::new();
    for ((from, to), needs) in edges {
        if from == to || !search.earlier_node_lacks_it_too(&pairs, from, to) {
            let awaited_parent = search.awaited_parent(from, to);
            missing.push(MissingEdge { from, to, is_deadlock: search.is_deadlock(from, to), awaited_parent, needs });
        }
    }
    missing
}

fn definitions<'a>(cluster: &Cluster<'a>) -> FxHashMap<Prerequisite<'a>, Vec<Provider<'a>>> {
    let mut defined: FxHashMap<Prerequisite, Vec<Provider>> = FxHashMap::default();
    for object in cluster.target.index.objects() {
        let prerequisite = match (object.group.as_str(), object.kind.as_str()) {
            ("", "Namespace") => Prerequisite::Namespace(&object.name),
            ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                Prerequisite::Api { group: object.spec()["group"].text(), kind: object.spec()["names"]["kind"].text() }
            }
            _ => continue,
        };
        defined.entry(prerequisite).or_default().push(Provider { node: cluster.applier(object), object: Some(object) });
    }
    for (node, spec) in cluster.objects.iter().map(|object| object.spec()).enumerate() {
        let creates = spec["install"]["createNamespace"].is_true()
            || spec["syncPolicy"]["syncOptions"].items().iter().any(|option| option.text() == "CreateNamespace=true");
        let namespace = spec["targetNamespace"].non_empty().or(spec["destination"]["namespace"].non_empty());
        if let Some(namespace) = namespace.filter(|_| creates) {
            defined
                .entry(Prerequisite::Namespace(namespace))
                .or_default()
                .push(Provider { node: Some(node), object: None });
        }
    }
    defined
}

/// What each Kustomization and Application needs, each prerequisite once, with the object that needs it first.
fn uses<'a>(cluster: &Cluster<'a>) -> Vec<Use<'a>> {
    let mut uses = Vec::new();
    for object in cluster.target.index.objects() {
        let Some(node) = cluster.applier(object) else { continue };
        if !matches!(cluster.graph.nodes[node].kind, Kind::Kustomization | Kind::Application) {
            continue;
        }
        let group = object.group.as_str();
        let kind = object.kind.as_str();
        if kube::kinds::find(group, kind).is_none() && !bootstrap::is_deployer_api(group, kind) {
            uses.push(Use {
                node,
                prerequisite: Prerequisite::Api { group, kind },
                user: object,
                span: object.node.span_of("kind"),
            });
        }
        // The namespace that holds the Kustomization or Application exists already.
        let namespace = object.namespace.as_str();
        if !bootstrap::is_initial_namespace(namespace) && namespace != cluster.objects[node].namespace {
            uses.push(Use {
                node,
                prerequisite: Prerequisite::Namespace(namespace),
                user: object,
                span: object.span(),
            });
        }
    }
    for (node, &user) in cluster.objects.iter().enumerate() {
        for from in user.spec()["postBuild"]["substituteFrom"].items().iter().filter(|it| !it["optional"].is_true()) {
            let prerequisite = Prerequisite::Variables {
                kind: from["kind"].text(),
                namespace: &user.namespace,
                name: from["name"].text(),
            };
            uses.push(Use { node, prerequisite, user, span: from.span_of("name") });
        }
    }
    uses.sort_by_cached_key(|used| wave(used.user).0);
    let mut seen = FxHashSet::default();
    uses.retain(|used| seen.insert((used.node, used.prerequisite)));
    uses
}

impl<'a> Search<'a, '_> {
    fn before(&self, node: usize) -> &FxHashSet<usize> {
        self.order.before(node)
    }

    /// Whether `to` cannot be applied before `from` is.
    fn is_deadlock(&self, from: usize, to: usize) -> bool {
        from == to || self.before(to).contains(&from)
    }

    /// The nodes that create this one, nearest first.
    fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        let parents = &self.cluster.parents;
        // Units may create each other in a circle.
        std::iter::successors(parents[node], |&child| parents[child]).take(parents.len())
    }

    /// See [`MissingEdge::awaited_parent`]. What creates `from` too says nothing about the order of the two.
    fn awaited_parent(&self, from: usize, to: usize) -> Option<usize> {
        self.ancestors(to)
            .find(|&parent| self.before(from).contains(&parent) && self.ancestors(from).all(|own| own != parent))
    }

    /// If a Kustomization that `from` waits for also lacks an edge to `to`, that edge would serve both.
    fn earlier_node_lacks_it_too(&self, missing: &FxHashSet<(usize, usize)>, from: usize, to: usize) -> bool {
        self.cluster.graph.nodes[from].kind == Kind::Kustomization
            && self
                .before(from)
                .iter()
                .any(|&earlier| missing.contains(&(earlier, to)) && !self.before(earlier).contains(&from))
    }

    /// Adds the providers of a prerequisite that no CRD or Namespace defines.
    fn look_up(&mut self, prerequisite: Prerequisite<'a>) {
        let cluster = self.cluster;
        let unavailable = &self.unavailable;
        self.defined.entry(prerequisite).or_insert_with(|| match prerequisite {
            Prerequisite::Api { group, kind } => {
                let charts = providers::charts_for(group, kind);
                let releases = unavailable.iter().filter(|(_, chart)| charts.contains(chart));
                releases.map(|&(node, _)| Provider { node: Some(node), object: None }).collect()
            }
            Prerequisite::Variables { kind, namespace, name } => {
                let here =
                    cluster.target.index.named(kind, name).filter(|it| it.namespace().is_none_or(|it| it == namespace));
                here.filter_map(Definition::source)
                    .map(|it| Provider { node: cluster.applier(it), object: Some(it) })
                    .collect()
            }
            Prerequisite::Namespace(_) => Vec::new(),
        });
    }

    /// The Kustomization that holds a release, or else the node itself.
    fn awaited_for(&self, node: usize) -> usize {
        self.cluster.parents[node].filter(|_| self.cluster.graph.nodes[node].kind == Kind::HelmRelease).unwrap_or(node)
    }

    /// A provider and the node to wait for, if the prerequisite has providers and none comes in time.
    fn unmet(&self, from: usize, prerequisite: Prerequisite<'a>) -> Option<(usize, Provider<'a>)> {
        let cluster = self.cluster;
        let mut late = Vec::new();
        for provider in &self.defined[&prerequisite] {
            let node = provider.node?;
            let awaited = self.awaited_for(node);
            let is_argo = cluster.graph.nodes[from].kind == Kind::Application;
            let is_late = if node == from {
                // Flux applies CRDs and Namespaces first, and a Kustomization with its own variables was started by
                // hand. Argo CD moves them up (`adjustDeps` in gitops-engine/pkg/sync/sync_tasks.go, 3.6).
                false
            } else if is_argo {
                // Argo CD tries again until the others have synced, so only a wave that says the opposite is a fault.
                cluster.parents[awaited] == cluster.parents[from] && self.before(awaited).contains(&from)
            } else if cluster.is_root(node) || cluster.graph.nodes[awaited].kind != Kind::Kustomization {
                false
            } else {
                !self.before(from).contains(&node) && (awaited == from || !self.before(from).contains(&awaited))
            };
            if !is_late {
                return None;
            }
            late.push((awaited, *provider));
        }
        late.into_iter()
            .min_by_key(|&(awaited, _)| (self.is_deadlock(from, awaited), self.awaited_parent(from, awaited).is_none()))
    }

    fn may_come_from_elsewhere(
        &self,
        from: usize,
        prerequisite: Prerequisite,
        provider: Provider,
        analysis: &Analysis,
    ) -> bool {
        let cluster = self.cluster;
        let index = &self.cluster.target.index;
        let mut earlier = self.before(from).iter().copied().chain([from]);
        match prerequisite {
            Prerequisite::Namespace(name) => {
                index.is_external("Namespace", "", name)
                    || earlier.any(|node| cluster.objects[node].namespace == name)
                    || analysis.bootstrap().mentions(name)
            }
            Prerequisite::Variables { kind, namespace, name } => {
                index.is_external(kind, namespace, name) || analysis.bootstrap().mentions(name)
            }
            Prerequisite::Api { group, kind } => {
                let guessed = format!("{}s.{group}", kind.to_lowercase());
                let mut names = providers::charts_for(group, kind);
                names.extend(provider.node.map(|node| cluster.graph.nodes[node].name.as_str()));
                let appliers = earlier.filter(|&node| cluster.graph.nodes[node].kind != Kind::HelmRelease);
                let mut unchecked = appliers.filter_map(|node| cluster.units[node]).flat_map(|unit| &unit.unchecked);
                index.is_external("CustomResourceDefinition", "", provider.object.map_or(&guessed, |crd| &crd.name))
                    || unchecked.any(|input| may_hold_crds(input, group, &names))
                    || analysis.bootstrap().installs(group, &names)
            }
        }
    }
}

/// Whether a source or base that is not available may hold the CRDs of this group or of these charts.
fn may_hold_crds(input: &Unchecked, group: &str, charts: &[&str]) -> bool {
    let is_named_for_crds = !input.what.contains("://") && input.what.contains("crd");
    let mut hints = charts.iter().chain([&group]);
    is_named_for_crds || hints.any(|hint| input.what.contains(hint) || input.reason.contains(hint))
}

impl Prerequisite<'_> {
    pub fn title(self) -> String {
        match self {
            Prerequisite::Api { kind, .. } => format!("the CRD of {kind}"),
            Prerequisite::Namespace(name) => format!("the namespace {name}"),
            Prerequisite::Variables { kind, name, .. } => format!("the variables of {kind} {name}"),
        }
    }
}
