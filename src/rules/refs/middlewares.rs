//! The middlewares that an Ingress asks of Traefik in an annotation. Traefik drops a route whose middleware is missing.
//!
//! The annotation knows a Middleware as `NAMESPACE-NAME@kubernetescrd`: `makeID` and `Normalize` in pkg/provider of Traefik 3.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use crate::analysis::flows::partly_rendered_namespaces;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::typo::{self, Candidates};
use crate::kube::is_literal_name;
use crate::model::{Cause, Index, Lookup, Object};
use crate::project::{Target, TargetKind};
use crate::rules::Output;

const ANNOTATION: &str = "traefik.ingress.kubernetes.io/router.middlewares";
const PROVIDER: &str = "@kubernetescrd";
const GROUPS: [&str; 2] = ["traefik.io", "traefik.containo.us"];
/// A namespace has at most this many characters.
const LONGEST_NAMESPACE: usize = 63;

pub fn check(target: &Target, output: &mut Output) {
    let ids = LazyCell::new(|| ids_of(&target.index));
    let partly_rendered = LazyCell::new(|| partly_rendered_namespaces(target));
    for ingress in target.index.of_kind("networking.k8s.io", "Ingress").filter(|_| target.is_in_use()) {
        let annotation = &ingress.node["metadata"]["annotations"][ANNOTATION];
        for id in annotation.text().split(',').filter_map(|item| item.trim().strip_suffix(PROVIDER)) {
            if ids.names_near(id).any(|other| other == id) {
                continue;
            }
            let meant = ids.names_near(id).find(|other| typo::is_garbled(id, other));
            match unseen_maker(target, &partly_rendered, id).filter(|_| meant.is_none()) {
                Some(cause) => output.hide(&cause, format!("Middleware {id}"), annotation.span),
                None => output.add(finding(ingress, id, annotation.span, meant)),
            }
        }
    }
}

/// What Traefik calls each Middleware of a target.
fn ids_of(index: &Index) -> Candidates<()> {
    let middlewares = GROUPS.into_iter().flat_map(|group| index.of_kind(group, "Middleware"));
    let id_of = |middleware: &Object| {
        let joined = format!("{}-{}", middleware.namespace, middleware.name);
        joined.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
    };
    middlewares.map(|middleware| (id_of(middleware), ())).collect()
}

/// Any dash of the id may be the one after the namespace.
fn unseen_maker(target: &Target, partly_rendered: &FxHashMap<&str, Cause>, id: &str) -> Option<Cause> {
    if !is_literal_name(id) {
        return Some(Cause::Placeholder(id.into()));
    }
    for (dash, _) in id.match_indices('-').take_while(|(dash, _)| *dash <= LONGEST_NAMESPACE) {
        let namespace = &id[..dash];
        for group in GROUPS {
            match target.index.find(group, "Middleware", namespace, &id[dash + 1..]) {
                Lookup::Present(_) => return Some(Cause::Provided),
                Lookup::Unknown(cause) => return Some(cause),
                Lookup::Absent => {}
            }
        }
        if let Some(cause) = partly_rendered.get(namespace) {
            return Some(cause.clone());
        }
    }
    (target.kind != TargetKind::Cluster).then_some(Cause::NoCluster)
}

fn finding(ingress: &Object, id: &str, span: Span, meant: Option<&str>) -> Finding {
    Finding::warning(span, format!("{} needs the middleware {id}, which nothing here makes", ingress.title()))
        .about(ingress.subject())
        .key("missing-middleware", &[id])
        .grouped_by(id)
        .caption("Traefik drops the route")
        .help(format!("write `NAMESPACE-NAME{PROVIDER}`, or list `Middleware/NAMESPACE/NAME` under `external`"))
        .maybe_help(meant.map(|meant| format!("did you mean `{meant}`?")))
        .mendable()
}
