//! Selectors that may match no pod on purpose: those of network policies, affinities and spread constraints.
//!
//! Each label that they ask for is compared with those that the target's pods have, in any namespace.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::analysis::selectors;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::Span;
use crate::base::typo::{self, Candidates};
use crate::base::yaml::{Entry, Node};
use crate::kube::is_placeholder;
use crate::kube::unrendered::Sought;
use crate::model::{self, Cause, Index, Object, Site, network};
use crate::project::{Target, TargetKind};
use crate::rules::{Output, vocabulary};

const OF_KUBERNETES: [&str; 3] = ["podSelector", "ingress.*.from.*.podSelector", "egress.*.to.*.podSelector"];
const OF_CILIUM: [&str; 5] = [
    "endpointSelector",
    "ingress.*.fromEndpoints.*",
    "ingressDeny.*.fromEndpoints.*",
    "egress.*.toEndpoints.*",
    "egressDeny.*.toEndpoints.*",
];
/// Nearly every policy allows the cluster's DNS, whose pods have this label and no manifest.
const DNS: (&str, &str) = ("k8s-app", "kube-dns");

/// A label that a selector asks for.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    key: &'a str,
    entry: &'a Entry,
}

/// A key or a value that is misspelt.
struct Typo {
    span: Span,
    meant: SmolStr,
}

/// The labels of a target's pods.
#[derive(Default)]
struct PodLabels<'a> {
    values_by_key: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// Each label as `key=value`, with its two parts. It is made at the first search for a typo.
    candidates: OnceCell<Candidates<(&'a str, &'a str)>>,
}

pub fn check(target: &Target, output: &mut Output) {
    let index = &target.index;
    let mut wanted =
        index.objects().iter().flat_map(|it| wanted_by(index, it).map(move |label| (it, label))).peekable();
    if wanted.peek().is_none() {
        return;
    }
    let labels = PodLabels::of(index);
    let mut accounted_for = FxHashSet::default();
    for (owner, wanted) in wanted.filter(|(_, wanted)| !labels.has(*wanted)) {
        if let Some(typo) = labels.typo_in(index, wanted).filter(|_| wanted.placeholder().is_none()) {
            output.add(misspelt(owner, wanted, &typo));
        } else if target.is_in_use() && accounted_for.insert((wanted.key, wanted.value())) {
            match unseen_pods(target, wanted) {
                Some(cause) => output.hide(&cause, format!("pods with {wanted}"), wanted.entry.span()),
                None => output.add(Finding { severity: Severity::Note, ..unmatched(owner, wanted) }),
            }
        }
    }
}

fn wanted_by<'a>(index: &Index, object: &'a Object) -> impl Iterator<Item = Wanted<'a>> + use<'a> {
    let mut selectors: Vec<&Node> = Vec::new();
    if network::is_policy(object) {
        let paths = if object.group == "cilium.io" { &OF_CILIUM[..] } else { &OF_KUBERNETES[..] };
        for spec in object.node["specs"].items().iter().chain([object.spec()]) {
            selectors.extend(paths.iter().flat_map(|path| spec.all(path)));
        }
    } else if let Some(pod) = index.pod(object) {
        let terms = pod.affinity_terms().chain(pod.spec["topologySpreadConstraints"].items());
        selectors.extend(terms.map(|term| &term["labelSelector"]));
    }
    selectors.into_iter().flat_map(|selector| selector["matchLabels"].entries()).filter_map(Wanted::of)
}

impl<'a> Wanted<'a> {
    /// None for what Cilium writes as a label, and is none of a pod: its namespace, its account or an entity.
    fn of(entry: &'a Entry) -> Option<Wanted<'a>> {
        let key = ["k8s:", "any:"].iter().find_map(|source| entry.key.strip_prefix(source)).unwrap_or(&entry.key);
        let is_of_cilium = ["io.kubernetes.pod.", "io.cilium.", "reserved:"].iter().any(|start| key.starts_with(start));
        (!is_of_cilium).then_some(Wanted { key, entry })
    }

    fn value(self) -> &'a str {
        self.entry.value.text()
    }

    /// The key or the value, if it has yet to be filled in.
    fn placeholder(self) -> Option<&'a str> {
        [self.key, self.value()].into_iter().find(|text| is_placeholder(text))
    }
}

impl std::fmt::Display for Wanted<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}={}", self.key, self.value())
    }
}

impl<'a> PodLabels<'a> {
    fn of(index: &'a Index) -> PodLabels<'a> {
        let entries = index.pods().flat_map(|(_, pod)| pod.metadata["labels"].entries());
        let mut labels = PodLabels::default();
        for (key, value) in entries.map(|entry| (entry.key.as_str(), entry.value.text())).chain([DNS]) {
            labels.values_by_key.entry(key).or_default().insert(value);
        }
        labels
    }

    fn has(&self, wanted: Wanted) -> bool {
        self.values_by_key.get(wanted.key).is_some_and(|values| values.contains(wanted.value()))
    }

    /// The keys and values of the labels that are a typo away.
    fn near(&self, wanted: Wanted) -> Vec<(&'a str, &'a str)> {
        let candidates = self.candidates.get_or_init(|| {
            let all = self.values_by_key.iter().flat_map(|(&key, values)| values.iter().map(move |&it| (key, it)));
            all.map(|(key, value)| (format!("{key}={value}"), (key, value))).collect()
        });
        candidates.near(&wanted.to_string()).into_iter().map(|(_, label)| *label).collect()
    }

    fn typo_in(&self, index: &Index, wanted: Wanted) -> Option<Typo> {
        let value = wanted.value();
        let near = self.near(wanted);
        let mut keys = near.iter().filter(|(_, other)| *other == value).map(|(key, _)| *key);
        if !self.values_by_key.contains_key(wanted.key)
            && let Some(meant) = keys.find(|key| typo::is_garbled(wanted.key, key))
        {
            return Some(Typo { span: wanted.entry.key_span, meant: meant.into() });
        }
        let values = near.iter().filter(|(key, _)| *key == wanted.key).map(|(_, other)| *other);
        let of_a_pod = vocabulary::meant(index, value, values).map(SmolStr::new);
        let meant = of_a_pod.or_else(|| vocabulary::meant_name(index, value))?;
        Some(Typo { span: wanted.entry.value.span, meant })
    }
}

/// Why a pod may have the label, though no manifest shows it.
fn unseen_pods(target: &Target, wanted: Wanted) -> Option<Cause> {
    let index = &target.index;
    let Wanted { key, entry } = wanted;
    if let Some(text) = wanted.placeholder() {
        return Some(Cause::Placeholder(text.into()));
    }
    if model::is_set_at_run_time(entry) || selectors::is_provided_by_cluster("", key, wanted.value()) {
        return Some(Cause::Provided);
    }
    let sought = Sought::new("", wanted.value());
    let source = index.unrendered_near(&sought).into_iter().find(|source| source.could_label(&sought));
    let operator = || index.operator_that_labels("", key, wanted.value());
    source
        .map(|source| source.cause())
        .or_else(|| operator().map(|object| Cause::Operator(Site::of(object))))
        .or((target.kind != TargetKind::Cluster).then_some(Cause::NoCluster))
}

fn unmatched(owner: &Object, wanted: Wanted) -> Finding {
    let label = wanted.to_string();
    Finding::warning(
        wanted.entry.span().or(owner.span()),
        format!("{} selects {label}, which no pod has", owner.title()),
    )
    .about(owner.subject())
    .key("unknown-label", &[&label])
    .grouped_by(label)
    .caption("matches no pod that has a manifest")
    .mendable()
}

fn misspelt(owner: &Object, wanted: Wanted, typo: &Typo) -> Finding {
    let finding = unmatched(owner, wanted).help(format!("did you mean `{}`?", typo.meant));
    Finding { span: typo.span.or(finding.span), ..finding }
}
