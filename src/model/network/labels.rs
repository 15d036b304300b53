//! The labels that a target's namespaces and pods will have, as far as they are known.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::table::TABLE;
use super::truth::Truth;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::is_literal_name;
use crate::kube::selector::Selector;
use crate::model::{Cause, Definition, Index, Lookup, Site};

/// The API server gives each namespace this label.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";
const BUILT_IN: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

/// Where an object without a namespace ends up, unless whoever applies it chooses another.
pub fn or_default(namespace: &str) -> &str {
    if namespace.is_empty() { "default" } else { namespace }
}

#[derive(Clone, Debug)]
pub struct Namespace {
    pub name: SmolStr,
    pub labels: Node,
    /// Where its manifest names it, if it has one.
    pub span: Span,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Origin {
    /// A manifest or a deployer makes it, with just its `labels`.
    Known,
    /// The cluster comes with it. People label such a namespace by hand, with its name or a part of that.
    BuiltIn,
    /// The target expects it to be there.
    Elsewhere,
    /// Something makes it whose labels are not known.
    Unseen(Cause),
}

#[derive(Debug, Default)]
pub struct Labels {
    namespaces: FxHashMap<SmolStr, Namespace>,
    is_complete: bool,
    /// The keys of the labels that mutating policies set, and the patches and expressions that speak of labels.
    mutated_keys: FxHashSet<SmolStr>,
    mutating_texts: Vec<SmolStr>,
}

impl Labels {
    pub fn of(index: &Index, is_complete: bool) -> Labels {
        let mut labels = Labels { is_complete, ..Labels::default() };
        let in_use = index.objects().iter().map(|object| or_default(&object.namespace));
        let defined = index.neighbours("Namespace", "").map(Definition::name);
        let of_unrendered = index.unrendered().iter().map(|source| or_default(&source.namespace));
        for name in in_use.chain(defined).chain(of_unrendered).chain(BUILT_IN) {
            if !labels.namespaces.contains_key(name) {
                labels.namespaces.insert(name.into(), read_namespace(index, name));
            }
        }
        for (_, mutation) in crate::model::admission::mutations(index) {
            mutation.walk(&mut |node| labels.note_mutation(node));
        }
        labels
    }

    fn note_mutation(&mut self, node: &Node) {
        // Kyverno writes `+(key)` for a label that is added if it is absent.
        self.mutated_keys.extend(node["labels"].keys().map(|key| key.trim_matches(['+', '(', ')']).into()));
        if node.text().contains("labels") {
            self.mutating_texts.push(node.text().replace("~1", "/").into());
        }
    }

    fn may_be_set_by_policy(&self, key: &str) -> bool {
        self.mutated_keys.contains(key) || self.mutating_texts.iter().any(|text| text.contains(key))
    }

    pub fn may_be_added_to_pods(&self, key: &str) -> bool {
        TABLE.run_time_labels.pods.contains(key) || self.may_be_set_by_policy(key)
    }

    /// For a namespace, or any other object that a deployer applies.
    pub fn may_be_added_to_objects(&self, key: &str) -> bool {
        TABLE.run_time_labels.objects.contains(key) || self.may_be_set_by_policy(key)
    }

    /// Whether nothing else is deployed beside the target.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The namespaces that the target defines or uses, and the built-in ones, in no order.
    pub fn namespaces(&self) -> impl Iterator<Item = &Namespace> {
        self.namespaces.values()
    }

    pub fn namespace(&self, name: &str) -> Option<&Namespace> {
        self.namespaces.get(name)
    }

    /// Whether the objects that the target puts into the namespace `name` may end up in one of another name.
    pub fn may_be_renamed(&self, name: &str) -> bool {
        !is_literal_name(name) || (!self.is_complete && name == "default")
    }

    /// Whether two namespaces are the same.
    pub fn are_one(&self, first: &str, second: &str) -> Truth {
        if first == second {
            Truth::Yes
        } else if !is_literal_name(first) || !is_literal_name(second) {
            Truth::Maybe
        } else if self.may_be_renamed(first) || self.may_be_renamed(second) {
            Truth::Unlikely
        } else {
            Truth::No
        }
    }

    /// Whether `selector` matches the namespace of this name.
    pub fn selects_namespace(&self, selector: &Selector, name: &str) -> Truth {
        let Some(Namespace { labels, origin, .. }) = self.namespace(name) else {
            return Truth::of_decision(selector.decide(&with_name(&Node::default(), name), |key| key == NAME_LABEL));
        };
        let is_written = |key: &str| labels.get(key).is_some();
        let is_unseen = matches!(origin, Origin::Unseen(_));
        let as_written =
            selector.decide(labels, |key| is_written(key) || !(is_unseen || self.may_be_added_to_objects(key)));
        if as_written != Some(false) {
            return Truth::of_decision(as_written);
        }
        let may_have_more = match origin {
            Origin::Elsewhere => true,
            Origin::BuiltIn => !self.is_complete || selector.required_labels().any(|(_, value)| name.contains(value)),
            Origin::Known | Origin::Unseen(_) => false,
        };
        let is_settled =
            |key: &str| if key == NAME_LABEL { !self.may_be_renamed(name) } else { is_written(key) || !may_have_more };
        if selector.decide(labels, is_settled) == Some(false) { Truth::No } else { Truth::Unlikely }
    }
}

fn read_namespace(index: &Index, name: &str) -> Namespace {
    let mut namespace =
        Namespace { name: name.into(), labels: Node::default(), span: Span::NONE, origin: Origin::Known };
    match index.find("", "Namespace", "", name) {
        Lookup::Present(definitions) if definitions.iter().any(|found| found.manifest().is_some()) => {
            for manifest in definitions.iter().filter_map(|found| found.manifest()) {
                add_all(&mut namespace.labels, &manifest.node["metadata"]["labels"]);
                namespace.span = manifest.span();
            }
        }
        _ if BUILT_IN.contains(&name) => namespace.origin = Origin::BuiltIn,
        Lookup::Present(definitions) if definitions.iter().all(|found| found.comes_with_cluster()) => {
            namespace.origin = Origin::BuiltIn;
        }
        Lookup::Present(definitions) => {
            for definition in definitions {
                match labels_given_by(definition, name) {
                    Some(labels) => add_all(&mut namespace.labels, &labels),
                    None => {
                        let site = Site { title: format!("Namespace {name}"), span: definition.span() };
                        namespace.origin = Origin::Unseen(Cause::UnknownLabels(site));
                    }
                }
            }
        }
        Lookup::Unknown(cause) => namespace.origin = Origin::Unseen(cause),
        Lookup::Absent => namespace.origin = Origin::Elsewhere,
    }
    namespace.labels = with_name(&namespace.labels, name);
    namespace
}

/// The labels of a namespace that a deployer creates. None if something else does.
fn labels_given_by(definition: Definition, name: &str) -> Option<Node> {
    let maker = definition.source()?;
    match maker.kind.as_str() {
        // Helm 4.2, pkg/action/install.go.
        "HelmRelease" => Some(Node::fields([("name", Node::string(name, Span::NONE))], Span::NONE)),
        "Application" => Some(maker.spec()["syncPolicy"]["managedNamespaceMetadata"]["labels"].clone()),
        "ApplicationSet" => {
            maker.spec().all("template.spec.syncPolicy.managedNamespaceMetadata").is_empty().then(Node::default)
        }
        _ => None,
    }
}

fn add_all(labels: &mut Node, more: &Node) {
    let map = labels.make_map(&[], more.span);
    for entry in more.entries() {
        map.insert(entry.clone());
    }
}

fn with_name(labels: &Node, name: &str) -> Node {
    let mut labels = labels.clone();
    labels.make_map(&[], Span::NONE).set(NAME_LABEL, Node::string(name, Span::NONE));
    labels
}
