//! Which Prometheus reads a monitor or a rule, as the Prometheus Operator's API defines it.

use std::sync::Arc;

use super::endpoint::Endpoint;
use super::labels::{Labels, or_default};
use super::table::TABLE;
use super::truth::Truth;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::selector::Selector;
use crate::model::{Cause, Index, Object, Site};

pub const GROUP: &str = "monitoring.coreos.com";

/// Each kind that a Prometheus selects, with the start of the names of its two selectors.
pub const SELECTED: [(&str, &str); 5] = [
    ("ServiceMonitor", "serviceMonitor"),
    ("PodMonitor", "podMonitor"),
    ("Probe", "probe"),
    ("ScrapeConfig", "scrapeConfig"),
    ("PrometheusRule", "rule"),
];

/// What may read a target's monitors and rules.
pub struct Scrapers<'a> {
    /// The Prometheus, PrometheusAgent and ThanosRuler objects.
    readers: Vec<&'a Object>,
    /// Other programs, and charts that were not rendered. Which monitors they read is not known.
    pub others: Vec<Arc<Endpoint>>,
}

/// What one Prometheus says of one monitor or rule.
pub struct Reading<'a> {
    pub reader: &'a Object,
    /// The name of the field that selects by the object's labels, and whether it does.
    pub by_labels: (String, Truth),
    /// The same for the field that selects by its namespace.
    pub by_namespace: (String, Truth),
}

impl Reading<'_> {
    pub fn truth(&self) -> Truth {
        self.by_labels.1.min(self.by_namespace.1)
    }

    /// The pods that the operator runs for the reader.
    pub fn pods(&self) -> Endpoint {
        let reader = self.reader;
        let name = if reader.kind == "Prometheus" { "prometheus" } else { "prometheus-agent" };
        let mut labels = reader.spec()["podMetadata"]["labels"].clone();
        let map = labels.make_map(&[], Span::NONE);
        map.set("app.kubernetes.io/name", Node::string(name, Span::NONE));
        map.set("operator.prometheus.io/name", Node::string(reader.name.clone(), Span::NONE));
        Endpoint::unseen(
            reader.title(),
            reader.span(),
            or_default(&reader.namespace),
            labels,
            Cause::UnseenPods(Site::of(reader)),
        )
    }
}

impl<'a> Scrapers<'a> {
    pub fn of(index: &'a Index) -> Scrapers<'a> {
        let table = &TABLE.scrapers;
        let mut others = Vec::new();
        for object in table.kinds.iter().flat_map(|kind| index.of_any_group(kind)) {
            let cause = Cause::Operator(Site::of(object));
            others.push(Endpoint::unseen(object.title(), object.span(), &object.namespace, Node::default(), cause));
        }
        for (object, _) in index.pods().filter(|(_, pod)| table.images.run_in(*pod)) {
            // It may only hand out the targets, for other pods to scrape.
            let cause = Cause::UnseenPods(Site::of(object));
            others.push(Endpoint::unseen(object.title(), object.span(), &object.namespace, Node::default(), cause));
        }
        for source in index.unrendered().iter().filter(|source| table.charts.include(source)) {
            let entry = &source.entry;
            others.push(Endpoint::unseen(
                entry.what.clone(),
                entry.span,
                &source.namespace,
                Node::default(),
                source.cause(),
            ));
        }
        // OpenShift runs a Prometheus of its own.
        let is_openshift =
            |object: &Object| object.group.ends_with("openshift.io") || object.namespace.starts_with("openshift-");
        let of_distribution = index.objects().iter().any(is_openshift).then_some(Cause::Provided);
        if let Some(cause) = index.made_outside("Prometheus", "").or(of_distribution) {
            others.push(Endpoint::unseen("a Prometheus".to_owned(), Span::NONE, "", Node::default(), cause));
        }
        let readers =
            ["Prometheus", "PrometheusAgent", "ThanosRuler"].into_iter().flat_map(|kind| index.of_kind(GROUP, kind));
        Scrapers { readers: readers.collect(), others: others.into_iter().map(Arc::new).collect() }
    }

    /// `monitor` is of one of the kinds in [`SELECTED`].
    pub fn readings(&self, monitor: &Object, labels: &Labels) -> Vec<Reading<'a>> {
        let Some((_, prefix)) = SELECTED.iter().find(|(kind, _)| *kind == monitor.kind) else { return Vec::new() };
        let cannot_read = if *prefix == "rule" { "PrometheusAgent" } else { "ThanosRuler" };
        let readers = self.readers.iter().filter(|reader| reader.kind != cannot_read);
        readers.map(|reader| read(reader, monitor, prefix, labels)).collect()
    }
}

/// A selector that is null matches no object. For namespaces, it matches the reader's own.
fn read<'a>(reader: &'a Object, monitor: &Object, prefix: &str, labels: &Labels) -> Reading<'a> {
    let label_field = format!("{prefix}Selector");
    let namespace_field = format!("{prefix}NamespaceSelector");
    let own_labels = &monitor.node["metadata"]["labels"];
    let namespace = or_default(&monitor.namespace);
    let by_labels = match &reader.spec()[label_field.as_str()] {
        selector if selector.is_null() => Truth::No,
        selector => {
            let is_known = |key: &str| own_labels.get(key).is_some() || !labels.may_be_added_to_objects(key);
            Truth::of_decision(Selector::from_node(selector).decide(own_labels, is_known))
        }
    };
    let by_namespace = match &reader.spec()[namespace_field.as_str()] {
        selector if selector.is_null() => labels.are_one(or_default(&reader.namespace), namespace),
        selector => labels.selects_namespace(&Selector::from_node(selector), namespace),
    };
    Reading { reader, by_labels: (label_field, by_labels), by_namespace: (namespace_field, by_namespace) }
}
