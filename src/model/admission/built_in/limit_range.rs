//! The bounds of the LimitRanger plugin: plugin/pkg/admission/limitranger of Kubernetes 1.34. `defaults` adds its defaults.

use super::amounts::{self, quantity};
use super::enforced;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::quantity::Quantity;
use crate::model::Object;
use crate::model::admission::engine::{Engine, Judgement, Name, Objection, Ruling};
use crate::model::admission::request::Request;

pub struct LimitRange<'a> {
    pub object: &'a Object,
}

/// A container, a pod or a claim.
struct Consumer<'a> {
    title: String,
    /// Its `resources`. Null for a pod, whose amounts are sums.
    resources: &'a Node,
    pod: Option<&'a Node>,
    span: Span,
}

#[derive(Clone, Copy)]
enum Amount {
    Unset,
    Unknown,
    Of(Quantity),
}

impl Consumer<'_> {
    fn amount(&self, side: &str, resource: &str) -> Amount {
        let (is_set, amount) = match self.pod {
            Some(spec) => {
                let mut holders = amounts::containers(spec).chain([spec]);
                (holders.any(|it| it["resources"][side].get(resource).is_some()), amounts::of_pod(spec, side, resource))
            }
            None => (self.resources[side].get(resource).is_some(), quantity(&self.resources[side][resource])),
        };
        amount.map_or(if is_set { Amount::Unknown } else { Amount::Unset }, Amount::Of)
    }

    /// `bound` is `min`, `max` or `maxLimitRequestRatio`.
    fn objection(&self, bound: &str, resource: &str, written: &Node, is_claim: bool) -> Option<Objection> {
        let allowed = quantity(written)?;
        let request = self.amount("requests", resource);
        let limit = if is_claim { request } else { self.amount("limits", resource) };
        let shown = |amount: Quantity| amounts::show(amount, resource);
        let (side, complaint) = match (bound, request, limit) {
            ("min", Amount::Unset, _) | ("maxLimitRequestRatio", Amount::Unset, _) => {
                ("requests", format!("has no {resource} request"))
            }
            ("max" | "maxLimitRequestRatio", _, Amount::Unset) => ("limits", format!("has no {resource} limit")),
            ("min", Amount::Of(it), _) if it < allowed => ("requests", format!("requests {} of {resource}", shown(it))),
            ("max", Amount::Of(it), _) if it > allowed => ("requests", format!("requests {} of {resource}", shown(it))),
            ("min", _, Amount::Of(it)) if it < allowed => {
                ("limits", format!("has a {resource} limit of {}", shown(it)))
            }
            ("max", _, Amount::Of(it)) if it > allowed => {
                ("limits", format!("has a {resource} limit of {}", shown(it)))
            }
            ("maxLimitRequestRatio", Amount::Of(request), Amount::Of(limit))
                if limit.0.saturating_mul(Quantity::ONE.0) > request.0.saturating_mul(allowed.0) =>
            {
                ("limits", format!("has a {resource} limit of {} for a request of {}", shown(limit), shown(request)))
            }
            _ => return None,
        };
        let message = format!("{} {complaint}, and `{bound}` is {}", self.title, written.text());
        Some(Objection::new(message, self.resources[side][resource].span.or(self.span)))
    }
}

fn consumers<'a>(kind: &str, request: &'a Request) -> Vec<Consumer<'a>> {
    let spec = || &request.object()["spec"];
    let own = |title: String, holder: &'a Node| {
        let span = holder.entry("resources").or(holder.entry("name")).map_or(Span::NONE, |entry| entry.span());
        Consumer { title, resources: &holder["resources"], pod: None, span }
    };
    match (kind, request.kind) {
        ("Container", "Pod") => {
            amounts::containers(spec()).map(|it| own(format!("container {}", it["name"].text()), it)).collect()
        }
        ("Pod", "Pod") => vec![Consumer { pod: Some(spec()), ..own("the pod".to_owned(), spec()) }],
        ("PersistentVolumeClaim", "PersistentVolumeClaim") => vec![own("the claim".to_owned(), spec())],
        _ => Vec::new(),
    }
}

/// The server validates a pod after this plugin has given it a limit, which may lie below the pod's own request.
fn default_below_request(limits: &Node, request: &Request) -> Vec<Objection> {
    let defaults = limits.get("default").unwrap_or(&limits["max"]);
    let mut objections = Vec::new();
    for consumer in consumers("Container", request).into_iter().filter(|_| limits["type"].text() == "Container") {
        for entry in defaults.entries() {
            let asked = &consumer.resources["requests"][&entry.key];
            let limit = quantity(&consumer.resources["limits"][&entry.key])
                .filter(|limit| Some(*limit) == quantity(&entry.value));
            if limit.is_some() && quantity(asked) > limit {
                let message = format!(
                    "{} requests {} of {}, above the default limit of {}",
                    consumer.title,
                    asked.text(),
                    entry.key,
                    entry.value.text()
                );
                objections.push(Objection::new(message, asked.span.or(consumer.span)));
            }
        }
    }
    objections
}

impl Engine for LimitRange<'_> {
    fn name(&self) -> Name {
        Name::of(self.object)
    }

    fn namespace(&self) -> Option<&str> {
        Some(&self.object.namespace)
    }

    fn validate(&self, request: &Request) -> Vec<Judgement> {
        let mut objections = Vec::new();
        for limits in self.object.spec()["limits"].items() {
            let kind = limits["type"].text();
            for consumer in consumers(kind, request) {
                for bound in ["min", "max", "maxLimitRequestRatio"] {
                    let entries = limits[bound].entries().iter();
                    objections.extend(entries.filter_map(|it| {
                        consumer.objection(bound, &it.key, &it.value, kind == "PersistentVolumeClaim")
                    }));
                }
            }
            if objections.is_empty() {
                objections = default_below_request(limits, request);
            }
        }
        enforced(self.object.span(), Ruling::of(objections))
    }
}
