//! Selectors of pods, and an index in which an endpoint finds those that may match it.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::endpoint::{Endpoint, EndpointKind};
use super::labels::{Labels, NAME_LABEL, Origin};
use super::truth::Truth;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::kube::selector::Selector;

/// With how many selectors an endpoint is compared whose labels are not all known.
const MAX_GUESSED: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodSelector {
    /// The policy's own namespace, if the selector is confined to it.
    pub namespace: Option<SmolStr>,
    pub namespaces: Selector,
    pub pods: Selector,
}

impl PodSelector {
    pub fn selects(&self, endpoint: &Endpoint, labels: &Labels) -> Truth {
        let is_written = |key: &str| endpoint.labels.get(key).is_some();
        let of_pods = match endpoint.kind {
            EndpointKind::Pods(_) => {
                self.pods.decide(&endpoint.labels, |key| is_written(key) || !labels.may_be_added_to_pods(key))
            }
            EndpointKind::UnseenPods(_) | EndpointKind::ApiServer | EndpointKind::Anything(_) => {
                self.pods.decide(&endpoint.labels, is_written)
            }
            EndpointKind::CiliumIngress => {
                let is_anywhere = self.namespace.is_none() && self.namespaces.matches(&Node::default());
                return Truth::of(is_anywhere && self.pods.matches(&endpoint.labels));
            }
            EndpointKind::Address(_) | EndpointKind::Host => return Truth::No,
        };
        let of_namespace = match (&endpoint.namespace, &self.namespace) {
            (Some(its), Some(own)) => labels.are_one(its, own).min(labels.selects_namespace(&self.namespaces, its)),
            (Some(its), None) => labels.selects_namespace(&self.namespaces, its),
            (None, None) if self.namespaces.is_empty() => Truth::Yes,
            (None, _) => Truth::Maybe,
        };
        Truth::of_decision(of_pods).min(of_namespace)
    }

    /// The name of the only namespace that it can match.
    fn only_namespace(&self, labels: &Labels) -> Option<&str> {
        let by_label = || self.namespaces.required_labels().find(|(key, _)| *key == NAME_LABEL).map(|(_, name)| name);
        self.namespace.as_deref().or_else(by_label).filter(|name| !labels.may_be_renamed(name))
    }

    /// The labels that whatever it matches has in its manifest.
    fn anchors(&self, labels: &Labels) -> Vec<Anchor> {
        let of_pods = self.pods.required_labels().filter(|(key, _)| !labels.may_be_added_to_pods(key));
        let of_namespaces = self.namespaces.required_labels();
        let of_namespaces = of_namespaces.filter(|(key, _)| *key != NAME_LABEL && !labels.may_be_added_to_objects(key));
        let all = of_pods.map(|label| (Owner::Pod, label)).chain(of_namespaces.map(|label| (Owner::Namespace, label)));
        let literal = all.filter(|(_, (key, value))| !is_placeholder(key) && !is_placeholder(value));
        literal.map(|(owner, (key, value))| (owner, key.into(), value.into())).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Owner {
    Pod,
    Namespace,
}

/// A label of a pod or of its namespace.
type Anchor = (Owner, SmolStr, SmolStr);

/// Files each selector under its namespace and its rarest label, so that an endpoint is compared with few.
#[derive(Debug, Default)]
pub struct SelectorIndex {
    /// The key is None for the selectors that are not confined to one namespace.
    by_namespace: FxHashMap<Option<SmolStr>, Shelf>,
}

#[derive(Debug, Default)]
struct Shelf {
    by_anchor: FxHashMap<Anchor, Vec<usize>>,
    without_anchor: Vec<usize>,
    by_owner: FxHashMap<Owner, Vec<usize>>,
}

impl SelectorIndex {
    /// None stands for an item that is compared with every endpoint.
    pub fn new(selectors: &[Option<&PodSelector>], labels: &Labels) -> SelectorIndex {
        let anchors: Vec<Vec<Anchor>> =
            selectors.iter().map(|selector| selector.map(|it| it.anchors(labels)).unwrap_or_default()).collect();
        let mut uses: FxHashMap<&Anchor, usize> = FxHashMap::default();
        for anchor in anchors.iter().flatten() {
            *uses.entry(anchor).or_default() += 1;
        }
        let mut index = SelectorIndex::default();
        for (position, (selector, anchors)) in selectors.iter().zip(&anchors).enumerate() {
            let namespace = selector.and_then(|selector| selector.only_namespace(labels)).map(SmolStr::new);
            let shelf = index.by_namespace.entry(namespace).or_default();
            match anchors.iter().min_by_key(|anchor| uses[anchor]) {
                Some(anchor) => {
                    shelf.by_anchor.entry(anchor.clone()).or_default().push(position);
                    shelf.by_owner.entry(anchor.0).or_default().push(position);
                }
                None => shelf.without_anchor.push(position),
            }
        }
        index
    }

    /// The positions, in order, of the selectors that may match. None if too little is known of the endpoint to narrow
    /// them down to [`MAX_GUESSED`].
    pub fn candidates(&self, endpoint: &Endpoint, labels: &Labels) -> Option<Vec<usize>> {
        let is_pod =
            !matches!(endpoint.kind, EndpointKind::Address(_) | EndpointKind::Host | EndpointKind::CiliumIngress);
        let shelves: Vec<&Shelf> = match endpoint.namespace.as_ref().filter(|name| !labels.may_be_renamed(name)) {
            None if is_pod => self.by_namespace.values().take(MAX_GUESSED + 1).collect(),
            None => self.by_namespace.get(&None).into_iter().collect(),
            Some(name) => [None, Some(name.clone())].iter().filter_map(|key| self.by_namespace.get(key)).collect(),
        };
        let of_pod = (endpoint.spec().is_some() || !is_pod).then_some(&endpoint.labels);
        let of_namespace = endpoint.namespace.as_ref().and_then(|name| labels.namespace(name));
        let of_namespace = of_namespace.filter(|it| matches!(it.origin, Origin::Known)).map(|it| &it.labels);
        let mut found = Vec::new();
        let mut guessed = shelves.len();
        for shelf in shelves {
            found.extend(&shelf.without_anchor);
            for (owner, labels) in [(Owner::Pod, of_pod), (Owner::Namespace, of_namespace)] {
                match labels.filter(|labels| are_literal(labels)) {
                    Some(labels) => found.extend(shelf.with_one_of(owner, labels)),
                    None => {
                        let all = shelf.by_owner.get(&owner).map_or(&[][..], Vec::as_slice);
                        guessed += all.len();
                        found.extend(all.iter().take(MAX_GUESSED));
                    }
                }
            }
        }
        found.sort_unstable();
        (guessed <= MAX_GUESSED).then_some(found)
    }
}

impl Shelf {
    fn with_one_of(&self, owner: Owner, labels: &Node) -> impl Iterator<Item = &usize> {
        let anchors = labels.entries().iter().map(move |label| (owner, label.key.clone(), label.value.text().into()));
        anchors.filter_map(|anchor| self.by_anchor.get(&anchor)).flatten()
    }
}

fn are_literal(labels: &Node) -> bool {
    !labels.children().chain([labels]).any(|value| is_placeholder(value.text()))
}

/// "pods with app=web in namespaces with team=shop".
impl std::fmt::Display for PodSelector {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.pods.is_empty() {
            out.write_str("pods")?
        } else {
            write!(out, "pods with {}", self.pods)?
        }
        match (&self.namespace, self.namespaces.to_string()) {
            (Some(own), _) => write!(out, " in namespace {own}"),
            (None, text) if text.is_empty() => Ok(()),
            (None, text) => match text.strip_prefix(NAME_LABEL).and_then(|rest| rest.strip_prefix('=')) {
                Some(name) if !name.contains(',') => write!(out, " in namespace {name}"),
                _ => write!(out, " in namespaces with {text}"),
            },
        }
    }
}
