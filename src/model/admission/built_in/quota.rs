//! The ResourceQuota plugin: pkg/quota/v1/evaluator/core of Kubernetes 1.34.
//!
//! It counts only what must all run at once, so a total that it refuses can never fit.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::amounts::{self, quantity};
use super::enforced;
use crate::base::source::Span;
use crate::base::yaml::{Entry, Node};
use crate::kube::quantity::Quantity;
use crate::model::Object;
use crate::model::admission::engine::{Engine, Judgement, Name, Objection, Ruling};
use crate::model::admission::matching;
use crate::model::admission::request::Request;

/// The kinds whose number a quota names by a plural alone. Any kind can be named as `count/PLURAL.GROUP`.
const COUNTED: [&str; 6] =
    ["configmaps", "persistentvolumeclaims", "pods", "replicationcontrollers", "secrets", "services"];

pub struct Quota<'a> {
    object: &'a Object,
    /// What the objects so far take of each resource of `hard`.
    used: RefCell<FxHashMap<&'a str, i128>>,
}

impl<'a> Quota<'a> {
    pub fn new(object: &'a Object) -> Quota<'a> {
        Quota { object, used: RefCell::default() }
    }

    /// False too for a scope that is not built in.
    fn covers(&self, request: &Request) -> bool {
        let own = self.object.spec();
        let plain = own["scopes"].items().iter().map(|scope| (scope.text(), None));
        let selected =
            own["scopeSelector"]["matchExpressions"].items().iter().map(|it| (it["scopeName"].text(), Some(it)));
        plain.chain(selected).all(|(scope, expression)| {
            request.kind == "Pod" && is_in_scope(&request.object()["spec"], scope, expression)
        })
    }

    /// Takes the request's share of one resource. It objects if that is the first to go beyond what there is.
    fn charge(&self, hard: &'a Entry, request: &Request) -> Option<Objection> {
        let allowed = quantity(&hard.value)?;
        let each = usage(&hard.key, request)?;
        let copies = lasting_copies(request);
        let mut used = self.used.borrow_mut();
        let used = used.entry(&hard.key).or_default();
        let own = each.0.saturating_mul(copies.max(1));
        let total = if copies == 0 { own } else { used.saturating_add(own) };
        let is_first = *used <= allowed.0 || own > allowed.0;
        *used = used.saturating_add(each.0.saturating_mul(copies));
        let shown = |amount: i128| amounts::show(Quantity(amount), &hard.key);
        let with_others =
            if own > allowed.0 { String::new() } else { format!(", and {} with what else runs there", shown(total)) };
        let message =
            format!("it needs {} of `{}`{with_others}, but the quota has {}", shown(own), hard.key, hard.value.text());
        let span = request.source.spec().entry("replicas").filter(|_| copies > 1).map_or(Span::NONE, Entry::span);
        (total > allowed.0 && is_first).then(|| Objection::new(message, span))
    }
}

fn is_in_scope(spec: &Node, scope: &str, expression: Option<&Node>) -> bool {
    let asks = |holder: &Node| ["cpu", "memory"].iter().any(|it| !holder.all(&format!("resources.*.{it}")).is_empty());
    let class = spec["priorityClassName"].non_empty();
    match (scope, expression.map_or("Exists", |it| it["operator"].text())) {
        ("Terminating" | "NotTerminating", _) => {
            spec.get("activeDeadlineSeconds").is_some() == (scope == "Terminating")
        }
        ("BestEffort" | "NotBestEffort", _) => {
            amounts::containers(spec).chain([spec]).any(asks) == (scope == "NotBestEffort")
        }
        ("PriorityClass", "Exists") => class.is_some(),
        ("PriorityClass", "In") => {
            class.zip(expression).is_some_and(|(class, it)| matching::lists(&it["values"], class))
        }
        _ => false,
    }
}

/// `requests.cpu` and `cpu` are both ("requests", "cpu").
fn side_of(key: &str) -> (&str, &str) {
    key.split_once('.').filter(|(side, _)| matches!(*side, "requests" | "limits")).unwrap_or(("requests", key))
}

/// What one object of the request takes of a resource of `hard`.
fn usage(key: &str, request: &Request) -> Option<Quantity> {
    let plural = request.plurals[0].as_str();
    let counted = key.strip_prefix("count/").or(COUNTED.contains(&key).then_some(key));
    let spec = || &request.object()["spec"];
    match (request.group, request.kind, key) {
        _ if counted.is_some() => (counted.map(|it| it.split_once('.').unwrap_or((it, "")))
            == Some((plural, request.group)))
        .then_some(Quantity::ONE),
        ("", "Service", "services.loadbalancers") => (spec()["type"].text() == "LoadBalancer").then_some(Quantity::ONE),
        ("", "PersistentVolumeClaim", "requests.storage") => quantity(&spec()["resources"]["requests"]["storage"]),
        ("", "Pod", _) => amounts::of_pod(spec(), side_of(key).0, side_of(key).1),
        _ => None,
    }
}

/// How many such objects exist for good. It is 0 for those that come and go.
fn lasting_copies(request: &Request) -> i128 {
    let source = request.source;
    let replicas = || {
        let scalers = ["HorizontalPodAutoscaler", "ScaledObject"]
            .into_iter()
            .flat_map(|kind| request.cluster.index.of_any_group(kind));
        let is_scaled = scalers
            .into_iter()
            .any(|it| it.namespace == source.namespace && it.spec()["scaleTargetRef"]["name"].text() == source.name);
        let written = source.spec().get("replicas").map_or(Some(1), |count| count.as_scalar()?.as_int());
        written.filter(|_| !is_scaled).unwrap_or(0)
    };
    match (source.kind.as_str(), request.kind) {
        _ if source.is_hook => 0,
        ("Deployment" | "StatefulSet" | "ReplicaSet", "Pod" | "PersistentVolumeClaim") => replicas(),
        (_, "Pod" | "Job") => 0,
        _ => 1,
    }
}

/// Each container must set the CPU and memory that the quota counts, unless the pod sets its own.
fn unset(hard: &Node, spec: &Node) -> Vec<Objection> {
    let demanded = hard.keys().map(side_of).filter(|(_, resource)| matches!(*resource, "cpu" | "memory"));
    let mut objections = Vec::new();
    for container in amounts::containers(spec).filter(|_| spec["resources"].entries().is_empty()) {
        let lacks = demanded.clone().filter(|(side, resource)| container["resources"][*side].get(resource).is_none());
        let names: Vec<String> = lacks.map(|(side, resource)| format!("`{side}.{resource}`")).collect();
        if !names.is_empty() {
            let message = format!("container {} does not set {}", container["name"].text(), names.join(" or "));
            objections.push(Objection::new(message, container.entry("name").map_or(container.span, Entry::span)));
        }
    }
    objections
}

impl Engine for Quota<'_> {
    fn name(&self) -> Name {
        Name::of(self.object)
    }

    fn namespace(&self) -> Option<&str> {
        Some(&self.object.namespace)
    }

    fn validate(&self, request: &Request) -> Vec<Judgement> {
        let is_idle = request.is_from_controller && request.source.spec()["replicas"].text() == "0";
        if is_idle || !self.covers(request) {
            return Vec::new();
        }
        let hard = &self.object.spec()["hard"];
        let unset = if request.kind == "Pod" { unset(hard, &request.object()["spec"]) } else { Vec::new() };
        let ruling = match unset.is_empty() {
            true => Ruling::of(hard.entries().iter().filter_map(|entry| self.charge(entry, request)).collect()),
            false => Ruling::Fail(unset)
                .doubted((!request.cluster.is_complete).then_some("a LimitRange from elsewhere may fill them in")),
        };
        enforced(self.object.span(), ruling)
    }
}
