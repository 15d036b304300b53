//! Works out which pods or Services each selector of a target matches.

use rustc_hash::FxHashMap;

use crate::base::yaml::{Entry, Node};
use crate::kube::{self, is_literal_name, selector::Selector};
use crate::model::{self, Index, Lookup, Object};

const MONITORING: &str = "monitoring.coreos.com";

/// A pod template or a Service.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub object: &'a Object,
    pub labels: &'a Node,
}

pub struct Selection<'a> {
    pub object: &'a Object,
    /// The field as it is written.
    pub selector: &'a Node,
    /// The labels that it asks for by value.
    pub labels: &'a Node,
    /// "" stands for any.
    pub namespaces: Vec<&'a str>,
    pub is_of_services: bool,
    pub matches: Vec<Candidate<'a>>,
    /// The candidate that comes closest, if none matches.
    pub nearest: Option<Candidate<'a>>,
}

/// Candidates by label, so that no selector is tried on all of them.
#[derive(Default)]
struct Pool<'a> {
    all: Vec<Candidate<'a>>,
    by_label: FxHashMap<(&'a str, &'a str), Vec<Candidate<'a>>>,
    /// By namespace too, which is "" where it is not known.
    by_place: FxHashMap<(&'a str, &'a str, &'a str), Vec<Candidate<'a>>>,
    by_name: FxHashMap<&'a str, Vec<Candidate<'a>>>,
    /// Those with a label that is not known yet.
    open: Vec<Candidate<'a>>,
}

pub fn all(index: &Index) -> Vec<Selection<'_>> {
    let pods = Pool::of(index.pods().map(|(object, pod)| Candidate { object, labels: &pod.metadata["labels"] }));
    let services =
        index.of_kind("", "Service").map(|it| Candidate { object: it, labels: &it.node["metadata"]["labels"] });
    let services = Pool::of(services);
    let read = |object| {
        let mut selection = Selection::of(object)?;
        if selection.is_of_services { &services } else { &pods }.fill(&mut selection);
        Some(selection)
    };
    index.objects().iter().filter_map(read).collect()
}

impl<'a> Selection<'a> {
    fn of(object: &'a Object) -> Option<Selection<'a>> {
        let spec = object.spec();
        let selector = &object.spec()["selector"];
        let labels = match (object.group.as_str(), object.kind.as_str()) {
            ("", "Service") if spec["type"].text() != "ExternalName" => selector,
            ("policy", "PodDisruptionBudget") | (MONITORING, "ServiceMonitor" | "PodMonitor") => {
                &selector["matchLabels"]
            }
            _ => return None,
        };
        let mut namespaces: Vec<&str> =
            spec.all("namespaceSelector.matchNames.*").into_iter().map(Node::text).collect();
        if spec["namespaceSelector"]["any"].is_true() {
            namespaces = vec![""];
        } else if namespaces.is_empty() {
            namespaces.push(&object.namespace);
        }
        let is_of_services = object.kind == "ServiceMonitor";
        let selection =
            Selection { object, selector, labels, namespaces, is_of_services, matches: Vec::new(), nearest: None };
        (!labels.entries().is_empty() || !selector["matchExpressions"].items().is_empty()).then_some(selection)
    }

    pub fn reaches(&self, namespace: &str) -> bool {
        !is_literal_name(namespace) || self.namespaces.iter().any(|it| *it == namespace || !is_literal_name(it))
    }

    /// The labels that it asks for and that the candidate cannot have.
    pub fn unmet(&self, candidate: Candidate<'a>) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let is_of_pods = !self.is_of_services;
        self.labels.entries().iter().filter(move |wanted| match candidate.labels.get(&wanted.key).map(Node::text) {
            Some(value) => {
                value != wanted.value.text() && ![value, wanted.value.text()].into_iter().any(kube::is_placeholder)
            }
            None => !(is_of_pods && model::is_set_at_run_time(wanted)),
        })
    }

    /// Whether something that is not rendered may match it.
    pub fn is_doubtful(&self, index: &Index) -> bool {
        let labels = self.labels.entries().iter().map(|label| (label.key.as_str(), label.value.text()));
        let expressions = self.selector["matchExpressions"].items().iter().flat_map(|it| {
            let values = it["values"].items().iter().map(Node::text);
            values.chain(it["values"].items().is_empty().then_some("")).map(|value| (it["key"].text(), value))
        });
        let is_made_elsewhere = |namespace: &str, name: &str| match index.find("apps", "Deployment", namespace, name) {
            Lookup::Present(found) => found.iter().all(|it| it.manifest().is_none()),
            Lookup::Absent | Lookup::Unknown => false,
        };
        labels.chain(expressions).any(|(key, value)| {
            // The control plane and the distribution's add-ons have such labels.
            let is_the_clusters = |namespace: &str| {
                matches!(key, "component" | "k8s-app" | "tier")
                    && ["", "kube-system", "default"].contains(&namespace)
                    && (value.contains("kube")
                        || ["etcd", "apiserver", "coredns", "metrics-server", "control-plane"].contains(&value))
            };
            kube::is_placeholder(key)
                || kube::is_placeholder(value)
                || self.namespaces.iter().any(|namespace| {
                    is_the_clusters(namespace)
                        || namespace.starts_with("openshift-")
                        || (*namespace == "flux-system" && value.contains("flux"))
                        || is_made_elsewhere(namespace, value)
                        || ["Deployment", "Service"].iter().any(|kind| index.is_external(kind, namespace, value))
                        || index.doubts().could_label(namespace, key, value)
                        || index.unrendered().iter().any(|gap| gap.could_label(namespace, value))
                })
        })
    }
}

impl<'a> Pool<'a> {
    fn of(candidates: impl Iterator<Item = Candidate<'a>>) -> Pool<'a> {
        let mut pool = Pool { all: candidates.collect(), ..Pool::default() };
        for &candidate in &pool.all {
            pool.by_name.entry(&candidate.object.name).or_default().push(candidate);
            let namespace = Some(candidate.object.namespace.as_str()).filter(|it| is_literal_name(it)).unwrap_or("");
            for label in candidate.labels.entries() {
                pool.by_place.entry((namespace, &label.key, label.value.text())).or_default().push(candidate);
                pool.by_label.entry((&label.key, label.value.text())).or_default().push(candidate);
            }
            pool.open
                .extend(candidate.labels.children().any(|it| kube::is_placeholder(it.text())).then_some(candidate));
        }
        pool
    }

    fn fill(&self, selection: &mut Selection<'a>) {
        let with =
            |label: &'a Entry| self.by_label.get(&(&*label.key, label.value.text())).map_or(&[][..], Vec::as_slice);
        let fixed = selection.labels.entries().iter().filter(|label| !model::is_set_at_run_time(label));
        let within = |namespace, label: &'a Entry| {
            self.by_place.get(&(namespace, &*label.key, label.value.text())).map_or(&[][..], Vec::as_slice)
        };
        let in_reach = |label| match selection.namespaces[..] {
            [only] if is_literal_name(only) => [within(only, label), within("", label)],
            _ => [with(label), &[]],
        };
        let fewest = fixed.map(in_reach).min_by_key(|[a, b]| a.len() + b.len()).unwrap_or([&self.all, &[]]);
        let expressions = Node::fields(
            [("matchExpressions", selection.selector["matchExpressions"].clone())],
            selection.selector.span,
        );
        let expressions = Selector::from_node(&expressions);
        let fits = |it: &&Candidate<'a>| {
            selection.reaches(&it.object.namespace)
                && selection.unmet(**it).next().is_none()
                && expressions.matches(it.labels)
        };
        selection.matches = fewest.into_iter().flatten().chain(&self.open).filter(fits).copied().collect();
        if selection.matches.is_empty() {
            const MAX_TRIED: usize = 50;
            let names = selection.labels.children().map(Node::text).chain([selection.object.name.as_str()]);
            let namesakes = names.flat_map(|name| self.by_name.get(name).into_iter().flatten().take(MAX_TRIED));
            let related = selection.labels.entries().iter().flat_map(|label| with(label).iter().take(MAX_TRIED));
            let distance = |it: &Candidate<'a>| {
                2 * selection.unmet(*it).count() + 3 * usize::from(!selection.reaches(&it.object.namespace))
            };
            selection.nearest = namesakes.chain(related).copied().min_by_key(distance);
        }
    }
}
