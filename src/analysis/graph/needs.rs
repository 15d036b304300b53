//! The order that a cluster really needs, where it is not declared.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bootstrap::Bootstrap;
use super::cluster::{Cluster, wave};
use super::{Kind, Order, providers};
use crate::base::source::Span;
use crate::kube;
use crate::model::{Definition, Object};
use crate::project::Project;

const BUILT_IN_NAMESPACES: [&str; 5] = ["default", "flux-system", "kube-node-lease", "kube-public", "kube-system"];

/// An edge that is needed and not declared.
pub struct Missing<'a> {
    pub from: usize,
    /// The layer that it has to wait for. It may be `from` itself.
    pub to: usize,
    /// `to` cannot be applied before `from` is, so no edge would help.
    pub is_deadlock: bool,
    /// At least one.
    pub needs: Vec<Need<'a>>,
}

pub struct Need<'a> {
    pub thing: Thing<'a>,
    /// The first object that needs it, and where it says so.
    pub user: &'a Object,
    pub span: Span,
    pub provider: Provider<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Thing<'a> {
    /// A group and a kind.
    Api(&'a str, &'a str),
    Namespace(&'a str),
    /// The kind, namespace and name of a source of variables.
    Variables(&'a str, &'a str, &'a str),
}

#[derive(Clone, Copy)]
pub struct Provider<'a> {
    /// None for an entry point.
    pub node: Option<usize>,
    /// What defines the thing. None if a table or a setting says that the node makes it.
    pub object: Option<&'a Object>,
}

struct Search<'a, 'c> {
    cluster: &'c Cluster<'a>,
    order: Order<'c>,
    before: Vec<OnceCell<FxHashSet<usize>>>,
    defined: FxHashMap<Thing<'a>, Vec<Provider<'a>>>,
    unavailable: Vec<(usize, &'a str)>,
}

pub fn missing<'a>(project: &Project, cluster: &Cluster<'a>) -> Vec<Missing<'a>> {
    let mut search = Search {
        cluster,
        order: Order::new(&cluster.graph, |_| true),
        before: vec![OnceCell::new(); cluster.objects.len()],
        defined: definitions(cluster),
        unavailable: providers::unavailable(cluster),
    };
    let uses = uses(cluster);
    for (_, thing, ..) in uses.iter() {
        search.look_up(*thing);
    }
    let bootstrap = LazyCell::new(|| Bootstrap::read(project));
    let mut edges: BTreeMap<(usize, usize), Vec<Need>> = BTreeMap::new();
    for (from, thing, user, span) in uses {
        let Some((to, provider)) = search.unmet(from, thing, user) else { continue };
        if !search.may_come_from_elsewhere(from, thing, provider, &bootstrap) {
            edges.entry((from, to)).or_default().push(Need { thing, user, span, provider });
        }
    }
    // The edge that an earlier layer lacks would serve this one too.
    let pairs: FxHashSet<(usize, usize)> = edges.keys().copied().collect();
    let is_inherited = |from: usize, to: usize| {
        let lacks_it = |&earlier: &usize| pairs.contains(&(earlier, to)) && !search.before(earlier).contains(&from);
        cluster.graph.nodes[from].kind == Kind::Kustomization && search.before(from).iter().any(lacks_it)
    };
    let edges = edges.into_iter().filter(|&((from, to), _)| from == to || !is_inherited(from, to));
    let is_deadlock = |from: usize, to: usize| from == to || search.before(to).contains(&from);
    edges.map(|((from, to), needs)| Missing { from, to, is_deadlock: is_deadlock(from, to), needs }).collect()
}

fn definitions<'a>(cluster: &Cluster<'a>) -> FxHashMap<Thing<'a>, Vec<Provider<'a>>> {
    let mut defined: FxHashMap<Thing, Vec<Provider>> = FxHashMap::default();
    for object in cluster.target.index.objects() {
        let thing = match (object.group.as_str(), object.kind.as_str()) {
            ("", "Namespace") => Thing::Namespace(&object.name),
            ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                Thing::Api(object.spec()["group"].text(), object.spec()["names"]["kind"].text())
            }
            _ => continue,
        };
        defined.entry(thing).or_default().push(Provider { node: cluster.applier(object), object: Some(object) });
    }
    for (node, spec) in cluster.objects.iter().map(|object| object.spec()).enumerate() {
        let creates = spec["install"]["createNamespace"].is_true()
            || spec["syncPolicy"]["syncOptions"].items().iter().any(|option| option.text() == "CreateNamespace=true");
        let namespace = spec["targetNamespace"].non_empty().or(spec["destination"]["namespace"].non_empty());
        if let Some(namespace) = namespace.filter(|_| creates) {
            defined.entry(Thing::Namespace(namespace)).or_default().push(Provider { node: Some(node), object: None });
        }
    }
    defined
}

/// What each layer and Application needs, each thing once, with the object that needs it first.
fn uses<'a>(cluster: &Cluster<'a>) -> Vec<(usize, Thing<'a>, &'a Object, Span)> {
    let mut uses = Vec::new();
    for object in cluster.target.index.objects() {
        let is_flux_kustomization =
            |node: &usize| matches!(cluster.graph.nodes[*node].kind, Kind::Kustomization | Kind::Application);
        let Some(node) = cluster.applier(object).filter(is_flux_kustomization) else { continue };
        // Whatever reconciles the cluster has brought its own kinds.
        let is_own = object.group.ends_with(".toolkit.fluxcd.io")
            || object.group == "fluxcd.controlplane.io"
            || (object.group == "argoproj.io" && object.kind.starts_with("App"));
        if !is_own && kube::kinds::find(&object.group, &object.kind).is_none() {
            uses.push((node, Thing::Api(&object.group, &object.kind), object, object.node.span_of("kind")));
        }
        // A layer's own namespace is there, or the layer would not be.
        let namespace = object.namespace.as_str();
        if !BUILT_IN_NAMESPACES.contains(&namespace) && namespace != cluster.objects[node].namespace {
            uses.push((node, Thing::Namespace(namespace), object, object.span()));
        }
    }
    for (node, &layer) in cluster.objects.iter().enumerate() {
        for from in layer.spec()["postBuild"]["substituteFrom"].items().iter().filter(|it| !it["optional"].is_true()) {
            let thing = Thing::Variables(from["kind"].text(), &layer.namespace, from["name"].text());
            uses.push((node, thing, layer, from.span_of("name")));
        }
    }
    uses.sort_by_cached_key(|(_, _, object, _)| wave(object).0);
    let mut seen = FxHashSet::default();
    uses.retain(|(node, thing, ..)| seen.insert((*node, *thing)));
    uses
}

impl<'a> Search<'a, '_> {
    fn before(&self, node: usize) -> &FxHashSet<usize> {
        self.before[node].get_or_init(|| self.order.before(node))
    }

    /// Adds the providers of a thing that no CRD or Namespace defines.
    fn look_up(&mut self, thing: Thing<'a>) {
        let cluster = self.cluster;
        let unavailable = &self.unavailable;
        self.defined.entry(thing).or_insert_with(|| match thing {
            Thing::Api(group, kind) => {
                let charts = providers::charts_for(group, kind);
                let releases = unavailable.iter().filter(|(_, chart)| charts.contains(chart));
                releases.map(|&(node, _)| Provider { node: Some(node), object: None }).collect()
            }
            Thing::Variables(kind, namespace, name) => {
                let here =
                    cluster.target.index.named(kind, name).filter(|it| it.namespace().is_none_or(|it| it == namespace));
                here.map(Definition::source)
                    .map(|it| Provider { node: cluster.applier(it), object: Some(it) })
                    .collect()
            }
            Thing::Namespace(_) => Vec::new(),
        });
    }

    /// The layer that holds a release, or else the node itself.
    fn layer_of(&self, node: usize) -> usize {
        self.cluster.parents[node].filter(|_| self.cluster.graph.nodes[node].kind == Kind::HelmRelease).unwrap_or(node)
    }

    /// A provider with its layer, if the thing has some and none of them comes in time.
    fn unmet(&self, from: usize, thing: Thing<'a>, user: &Object) -> Option<(usize, Provider<'a>)> {
        let cluster = self.cluster;
        let mut late = Vec::new();
        for provider in &self.defined[&thing] {
            let node = provider.node?;
            let layer = self.layer_of(node);
            let is_argo = cluster.graph.nodes[from].kind == Kind::Application;
            let is_late = match provider.object {
                // Argo CD tries again until the others have synced, so only a wave that says the opposite is a fault.
                Some(object) if is_argo && node == from => {
                    !user.is_hook && !object.is_hook && wave(object).0 > wave(user).0
                }
                _ if is_argo => cluster.parents[layer] == cluster.parents[from] && self.before(layer).contains(&from),
                // Flux applies CRDs and Namespaces first, and a layer with its own variables was started by hand.
                _ if node == from || cluster.is_root(node) => false,
                _ if cluster.graph.nodes[layer].kind != Kind::Kustomization => false,
                _ => !self.before(from).contains(&node) && (layer == from || !self.before(from).contains(&layer)),
            };
            late.push(is_late.then_some((layer, *provider))?);
        }
        late.into_iter().min_by_key(|&(layer, _)| layer == from || self.before(layer).contains(&from))
    }

    fn may_come_from_elsewhere(
        &self,
        from: usize,
        thing: Thing,
        provider: Provider,
        bootstrap: &LazyCell<Bootstrap, impl FnOnce() -> Bootstrap>,
    ) -> bool {
        let cluster = self.cluster;
        let index = &self.cluster.target.index;
        let earlier = || self.before(from).iter().copied().chain([from]);
        match thing {
            Thing::Namespace(name) => {
                index.is_external("Namespace", "", name)
                    || earlier().any(|node| cluster.objects[node].namespace == name)
                    || bootstrap.mentions(name)
            }
            Thing::Variables(kind, namespace, name) => {
                index.is_external(kind, namespace, name) || bootstrap.mentions(name)
            }
            Thing::Api(group, kind) => {
                let guessed = format!("{}s.{group}", kind.to_lowercase());
                let mut names = providers::charts_for(group, kind);
                names.extend(provider.node.map(|node| cluster.graph.nodes[node].name.as_str()));
                // A layer or base that is not available may hold these very CRDs.
                let hints_at = |text: &str| text.contains(group) || names.iter().any(|it| text.contains(it));
                let is_for_crds = |what: &str| !what.contains("://") && what.contains("crd");
                let layers = earlier().filter(|&node| cluster.graph.nodes[node].kind != Kind::HelmRelease);
                let mut unseen = layers.filter_map(|node| cluster.units[node]).flat_map(|unit| &unit.unchecked);
                index.is_external("CustomResourceDefinition", "", provider.object.map_or(&guessed, |crd| &crd.name))
                    || unseen.any(|input| is_for_crds(&input.what) || hints_at(&input.what) || hints_at(&input.reason))
                    || bootstrap.installs(group, &names)
            }
        }
    }
}

impl Thing<'_> {
    pub fn title(self) -> String {
        match self {
            Thing::Api(_, kind) => format!("the CRD of {kind}"),
            Thing::Namespace(name) => format!("the namespace {name}"),
            Thing::Variables(kind, _, name) => format!("the variables of {kind} {name}"),
        }
    }
}
