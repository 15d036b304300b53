//! The API server's own admission plugins that a repository configures. `tests/admission.rs` holds them to the real server.

mod amounts;
mod classes;
mod limit_range;
mod pod_security;
mod quota;

pub use classes::{CLASSES, SYSTEM_CLASSES};

use super::Cluster;
use super::engine::{Compiled, Engine, Judgement, Ruling};
use crate::base::source::Span;

pub fn compile<'a>(cluster: &'a Cluster<'a>) -> Compiled<'a> {
    let index = cluster.index;
    let mut engines: Vec<Box<dyn Engine>> = vec![Box::new(classes::Classes { cluster })];
    for namespace in index.of_kind("", "Namespace") {
        engines.extend(pod_security::PodSecurity::of(cluster, namespace).map(|it| Box::new(it) as _));
    }
    engines.extend(index.of_kind("", "LimitRange").map(|object| Box::new(limit_range::LimitRange { object }) as _));
    engines.extend(index.of_kind("", "ResourceQuota").map(|object| Box::new(quota::Quota::new(object)) as _));
    Compiled { engines, problems: Vec::new() }
}

fn enforced(span: Span, ruling: Ruling) -> Vec<Judgement> {
    vec![Judgement { rule: "".into(), span, is_enforced: true, ruling }]
}
