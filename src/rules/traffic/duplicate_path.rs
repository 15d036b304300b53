//! Two Ingresses of ingress-nginx have one host and path.
//!
//! This follows `checkOverlap` in internal/ingress/controller/controller.go of ingress-nginx, at dbb11b9.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::placeholder;
use crate::model::network::controllers::Controllers;
use crate::model::{Cause, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/duplicate-path",
    page: include_str!("../../../rules/traffic/duplicate-path.md"),
    check: Check::Target(check),
};

const CANARY: &str = "nginx.ingress.kubernetes.io/canary";

/// What only one Ingress may have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Location<'a> {
    class: &'a str,
    host: &'a str,
    path: &'a str,
    is_canary: bool,
}

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let ingresses = target.index.of_kind("networking.k8s.io", "Ingress");
    if ingresses.clone().nth(1).is_none() {
        return;
    }
    // A chart's defaults give its Ingresses one example of a host.
    let may_be_alternatives = matches!(target.kind, TargetKind::Manifests | TargetKind::Chart);
    let controllers = Controllers::of(&target.index);
    let mut first_by_location: FxHashMap<Location, (&Object, Span)> = FxHashMap::default();
    for ingress in ingresses {
        let Some(class) = controllers.class_of_nginx(ingress) else { continue };
        for (location, span) in locations(class, ingress) {
            let first = *first_by_location.entry(location).or_insert((ingress, span));
            if first.0.subject() == ingress.subject() {
                continue;
            }
            if !may_be_alternatives {
                output.add(finding(location, first, (ingress, span)));
            } else if target.is_in_use() {
                output.hide(&Cause::Alternatives, format!("{} and {}", first.0.title(), ingress.title()), span);
            }
        }
    }
}

fn finding(location: Location, (first, first_span): (&Object, Span), (ingress, span): (&Object, Span)) -> Finding {
    let Location { host, path, .. } = location;
    Finding::warning(span, format!("{} serves {host}{path}, which {} serves already", ingress.title(), first.title()))
        .about(ingress.subject())
        .key("taken", &[host, path])
        .label(first_span, "served here first")
        .note("the webhook of ingress-nginx refuses the later one; without the webhook it is ignored")
        .help("give one of them another host or path")
}

/// Each with the place of its `path`.
fn locations<'a>(class: &'a str, ingress: &'a Object) -> Vec<(Location<'a>, Span)> {
    let is_canary = match ingress.node["metadata"]["annotations"].get(CANARY).map(Node::text) {
        None => false,
        Some("true") => true,
        // The webhook lets `canary: "false"` overlap with any other.
        Some(_) => return Vec::new(),
    };
    let mut locations = Vec::new();
    for rule in ingress.spec()["rules"].items() {
        let host = rule["host"].text();
        for entry in rule["http"]["paths"].items().iter().filter(|entry| !entry["backend"]["service"].is_null()) {
            let path = entry["path"].non_empty().unwrap_or("/");
            // The same placeholder may get another value in another unit.
            if !placeholder::is_unknown_name(host) && !placeholder::is_placeholder(path) {
                locations.push((Location { class, host, path, is_canary }, entry.span_of("path")));
            }
        }
    }
    locations
}
