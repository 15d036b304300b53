//! Pods or Services by their labels, so that no selector has to be tried on all of them.

use rustc_hash::FxHashMap;

use super::selector::{LabelSelector, Selects};
use crate::base::yaml::{Entry, Node};
use crate::kube::{is_literal_name, is_placeholder};
use crate::model::{self, Index, Object};

/// How many candidates of one name or label are compared in the search for the nearest one.
const MAX_COMPARED: usize = 50;

/// A key and a value.
type Label<'a> = (&'a str, &'a str);

/// A pod template or a Service.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    /// The position of `object` in the index.
    position: usize,
    object: &'a Object,
    labels: &'a Node,
}

#[derive(Default)]
pub struct Candidates<'a> {
    all: Vec<Candidate<'a>>,
    by_label: FxHashMap<Label<'a>, Vec<Candidate<'a>>>,
    /// The namespace is None where it is not known.
    by_namespace_and_label: FxHashMap<(Option<&'a str>, Label<'a>), Vec<Candidate<'a>>>,
    by_name: FxHashMap<&'a str, Vec<Candidate<'a>>>,
    /// The candidates with a label whose value is filled in later.
    with_placeholder: Vec<Candidate<'a>>,
}

fn key_and_value(label: &Entry) -> Label<'_> {
    (&label.key, label.value.text())
}

impl<'a> Candidates<'a> {
    pub fn new(index: &'a Index, selects: Selects) -> Candidates<'a> {
        let mut candidates = Candidates::default();
        for (position, object) in index.objects().iter().enumerate() {
            if let Some(labels) = selects.labels_of(index, object) {
                candidates.add(Candidate { position, object, labels });
            }
        }
        candidates
    }

    fn add(&mut self, candidate: Candidate<'a>) {
        self.all.push(candidate);
        self.by_name.entry(&candidate.object.name).or_default().push(candidate);
        let namespace = candidate.object.namespace.as_str();
        let namespace = is_literal_name(namespace).then_some(namespace);
        for label in candidate.labels.entries().iter().map(key_and_value) {
            self.by_namespace_and_label.entry((namespace, label)).or_default().push(candidate);
            self.by_label.entry(label).or_default().push(candidate);
        }
        if candidate.labels.children().any(|value| is_placeholder(value.text())) {
            self.with_placeholder.push(candidate);
        }
    }

    /// The positions in the index of the objects that the selector matches.
    pub fn matching(&self, selector: &LabelSelector<'a>) -> Vec<usize> {
        let expressions = selector.expressions();
        let shortlist = self.shortlist(selector).into_iter().flatten().chain(&self.with_placeholder);
        let matching = shortlist.filter(|candidate| {
            selector.looks_in(&candidate.object.namespace)
                && selector.unmet_labels(candidate.labels).next().is_none()
                && expressions.matches(candidate.labels)
        });
        matching.map(|candidate| candidate.position).collect()
    }

    /// The candidates that have the rarest of the selector's labels, in two parts.
    fn shortlist(&self, selector: &LabelSelector<'a>) -> [&[Candidate<'a>]; 2] {
        let written_labels = selector.labels.entries().iter().filter(|label| !model::is_set_at_run_time(label));
        let shortlists = written_labels.map(|label| match selector.only_namespace() {
            Some(namespace) => [self.in_namespace(Some(namespace), label), self.in_namespace(None, label)],
            None => [self.with_label(label), &[]],
        });
        shortlists.min_by_key(|[first, second]| first.len() + second.len()).unwrap_or([&self.all, &[]])
    }

    /// The position of the best match among the objects that share a name or a label with the selector.
    pub fn nearest(&self, selector: &LabelSelector<'a>) -> Option<usize> {
        let names = selector.labels.children().map(Node::text).chain([selector.owner.name.as_str()]);
        let by_name = names.flat_map(|name| self.by_name.get(name).into_iter().flatten().take(MAX_COMPARED));
        let labels = selector.labels.entries().iter();
        let by_label = labels.flat_map(|label| self.with_label(label).iter().take(MAX_COMPARED));
        let nearest = by_name.chain(by_label).min_by_key(|candidate| distance(selector, candidate))?;
        Some(nearest.position)
    }

    fn with_label(&self, label: &'a Entry) -> &[Candidate<'a>] {
        self.by_label.get(&key_and_value(label)).map_or(&[], Vec::as_slice)
    }

    fn in_namespace(&self, namespace: Option<&'a str>, label: &'a Entry) -> &[Candidate<'a>] {
        self.by_namespace_and_label.get(&(namespace, key_and_value(label))).map_or(&[], Vec::as_slice)
    }
}

/// A wrong namespace counts for more than one wrong label, and for less than two.
fn distance(selector: &LabelSelector, candidate: &Candidate) -> usize {
    let wrong_labels = selector.unmet_labels(candidate.labels).count();
    let wrong_namespaces = usize::from(!selector.looks_in(&candidate.object.namespace));
    2 * wrong_labels + 3 * wrong_namespaces
}
