//! A typed view of the `spec.selector` of a Service, a PodDisruptionBudget or a monitor.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::base::yaml::{self, Entry, Node};
use crate::kube::selector::Selector;
use crate::kube::unrendered::Sought;
use crate::kube::{is_literal_name, is_placeholder};
use crate::model::{self, Cause, Index, Lookup, Object, Site, Unrendered};

const MONITORING: &str = "monitoring.coreos.com";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selects {
    Pods,
    Services,
}

pub struct LabelSelector<'a> {
    /// The object that has the selector.
    pub owner: &'a Object,
    /// The field as it is written.
    pub node: &'a Node,
    /// The labels that the selector asks for by value.
    pub labels: &'a Node,
    /// The namespaces that it looks in. None is any, or the one that the applier chooses.
    pub namespaces: Vec<Option<&'a str>>,
    pub selects: Selects,
}

impl Selects {
    /// The labels that selectors see. None if the object is not of the selected kind.
    pub fn labels_of<'a>(self, index: &'a Index, object: &'a Object) -> Option<&'a Node> {
        match self {
            Selects::Pods => Some(&index.pod(object)?.metadata["labels"]),
            Selects::Services => object.is("", "Service").then(|| &object.node["metadata"]["labels"]),
        }
    }
}

impl<'a> LabelSelector<'a> {
    /// None if the object has no selector, or an empty one.
    pub fn of(owner: &'a Object) -> Option<LabelSelector<'a>> {
        let spec = owner.spec();
        let node = &spec["selector"];
        let (labels, selects) = match (owner.group.as_str(), owner.kind.as_str()) {
            ("", "Service") if spec["type"].text() != "ExternalName" => (node, Selects::Pods),
            ("policy", "PodDisruptionBudget") | (MONITORING, "PodMonitor") => (&node["matchLabels"], Selects::Pods),
            (MONITORING, "ServiceMonitor") => (&node["matchLabels"], Selects::Services),
            _ => return None,
        };
        if labels.entries().is_empty() && node["matchExpressions"].items().is_empty() {
            return None;
        }
        Some(LabelSelector { owner, node, labels, namespaces: selected_namespaces(owner), selects })
    }

    /// Whether the selector may see the objects of a namespace.
    pub fn looks_in(&self, namespace: &str) -> bool {
        !is_literal_name(namespace)
            || self.namespaces.iter().any(|own| own.is_none_or(|own| own == namespace || !is_literal_name(own)))
    }

    /// The namespace that the selector looks in, if there is just one and its name is known.
    pub(super) fn only_namespace(&self) -> Option<&'a str> {
        match self.namespaces[..] {
            [Some(only)] if is_literal_name(only) => Some(only),
            _ => None,
        }
    }

    /// The selector's `matchExpressions` alone.
    pub(super) fn expressions(&self) -> Selector {
        let field = ("matchExpressions", self.node["matchExpressions"].clone());
        Selector::from_node(&Node::fields([field], self.node.span))
    }

    /// The labels that the selector asks for, and that an object with `labels` cannot have.
    pub fn unmet_labels(&self, labels: &Node) -> impl Iterator<Item = &'a Entry> {
        self.labels.entries().iter().filter(move |wanted| {
            let Some(actual) = labels.get(&wanted.key).map(Node::text) else {
                return !(self.selects == Selects::Pods && model::is_set_at_run_time(wanted));
            };
            let wanted = wanted.value.text();
            actual != wanted && !is_placeholder(actual) && !is_placeholder(wanted)
        })
    }

    /// Why something that is not rendered may match the selector.
    pub fn unrendered_match(&self, index: &Index) -> Option<Cause> {
        self.mentioned_labels()
            .into_iter()
            .find_map(|(key, value)| {
                if let Some(text) = [key, value].into_iter().find(|text| is_placeholder(text)) {
                    return Some(Cause::Placeholder(text.into()));
                }
                // The index takes an empty namespace for any.
                self.namespaces
                    .iter()
                    .find_map(|namespace| unrendered_label(index, namespace.unwrap_or_default(), key, value))
            })
            .or_else(|| self.templated_match(index))
    }

    /// A template that another tool fills in, if it spells out the value of every label.
    fn templated_match(&self, index: &Index) -> Option<Cause> {
        let labels = self.mentioned_labels();
        let has_all =
            |source: &&Unrendered| labels.iter().all(|(_, value)| source.names.iter().any(|name| name == value));
        index.unrendered_around().find(|source| !labels.is_empty() && has_all(source)).map(Unrendered::cause)
    }

    /// Each key with each of its values. `Exists` gives the empty value.
    fn mentioned_labels(&self) -> Vec<(&'a str, &'a str)> {
        let mut labels = Vec::new();
        for label in self.labels.entries() {
            labels.push((label.key.as_str(), label.value.text()));
        }
        for expression in self.node["matchExpressions"].items() {
            let key = expression["key"].text();
            match expression["values"].items() {
                [] => labels.push((key, "")),
                values => labels.extend(values.iter().map(|value| (key, value.text()))),
            }
        }
        labels
    }
}

fn selected_namespaces(owner: &Object) -> Vec<Option<&str>> {
    let selector = &owner.spec()["namespaceSelector"];
    if selector["any"].is_true() {
        return vec![None];
    }
    let named = selector.all("matchNames.*");
    if named.is_empty() {
        let own = owner.namespace.as_str();
        return vec![(!own.is_empty()).then_some(own)];
    }
    named.into_iter().map(Node::non_empty).collect()
}

/// Why an object that is not rendered may have this label in this namespace.
fn unrendered_label(index: &Index, namespace: &str, key: &str, value: &str) -> Option<Cause> {
    if is_provided_by_cluster(namespace, key, value)
        || (namespace == "flux-system" && value.contains("flux"))
        || is_deployment_created_at_run_time(index, namespace, value)
    {
        return Some(Cause::Provided);
    }
    if ["Deployment", "Service"].iter().any(|kind| index.is_external(kind, namespace, value)) {
        return Some(Cause::Declared);
    }
    let sought = Sought::new(namespace, value);
    let source =
        index.unrendered().iter().find(|source| source.could_label(&sought) || source.owns_label(namespace, key));
    source
        .map(|source| source.cause())
        .or_else(|| index.operator_that_labels(namespace, key, value).map(|object| Cause::Operator(Site::of(object))))
        .or_else(|| definition_in_domain(index, key).map(|definition| Cause::Operator(Site::of(definition))))
}

/// A CRD whose group is the domain of a label's key. Its operator may run pods for built-in objects too.
fn definition_in_domain<'a>(index: &'a Index, key: &str) -> Option<&'a Object> {
    let (domain, _) = key.split_once('/')?;
    let mut definitions = index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition");
    definitions.find(|definition| definition.spec()["group"].text() == domain)
}

fn is_deployment_created_at_run_time(index: &Index, namespace: &str, name: &str) -> bool {
    match index.find("apps", "Deployment", namespace, name) {
        Lookup::Present(definitions) => definitions.iter().all(|definition| definition.manifest().is_none()),
        Lookup::Absent | Lookup::Unknown(_) => false,
    }
}

/// The table `rules/tables/control-plane.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ControlPlane {
    labels: FxHashSet<String>,
    values: FxHashSet<String>,
    others: Vec<(String, String)>,
    namespaces: FxHashSet<String>,
    namespace_prefixes: Vec<String>,
}

/// Whether the control plane, or an add-on of the distribution, may have this label.
pub fn is_provided_by_cluster(namespace: &str, key: &str, value: &str) -> bool {
    static TABLE: LazyLock<ControlPlane> =
        LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/control-plane.yaml")));

    let names_a_part = TABLE.labels.contains(key) && (value.contains("kube") || TABLE.values.contains(value));
    let is_listed = TABLE.others.iter().any(|(its_key, its_value)| its_key == key && its_value == value);
    let is_control_plane =
        (names_a_part || is_listed) && (namespace.is_empty() || TABLE.namespaces.contains(namespace));
    is_control_plane || TABLE.namespace_prefixes.iter().any(|prefix| namespace.starts_with(prefix))
}
