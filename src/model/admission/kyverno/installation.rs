//! What Kyverno's own configuration keeps from all its policies.

use std::sync::Arc;

use crate::base::yaml::Node;
use crate::lang::jmespath::wildcard;
use crate::model::Index;
use crate::model::admission::request::Request;

/// The part of `config.resourceFilters` in charts/kyverno/values.yaml that is not about Kyverno's own objects.
const DEFAULT_FILTERS: &str = "[*,kube-system,*] [*,kube-public,*] [*,kube-node-lease,*] [*,kyverno,*] [Event,*,*] [Node,*,*] [APIService,*,*] [ReplicaSet,*,*]";

pub struct Installation {
    /// Patterns for a kind, a namespace and a name.
    filters: Vec<[String; 3]>,
    /// Its release sets filters, and is not rendered.
    has_unknown_filters: bool,
}

impl Installation {
    pub fn of(index: &Index) -> Arc<Installation> {
        index.derived(|| Installation::read(index))
    }

    fn read(index: &Index) -> Installation {
        let mut maps = index.of_kind("", "ConfigMap").filter(|map| map.name.contains("kyverno"));
        let rendered = maps.find_map(|map| map.node["data"]["resourceFilters"].non_empty());
        let filters = rendered.unwrap_or(DEFAULT_FILTERS).split('[').filter_map(|filter| {
            let mut parts = filter.split(']').next()?.split(',').map(|part| part.trim().to_owned());
            let kind = parts.next()?.replace("*/*", "*");
            Some([kind, parts.next()?, parts.next().unwrap_or_else(|| "*".to_owned())])
        });
        let mut releases = ["HelmRelease", "Application"].into_iter().flat_map(|kind| index.of_any_group(kind));
        let has_unknown_filters =
            rendered.is_none() && releases.any(|it| it.name.contains("kyverno") && sets_filters(&it.node));
        Installation { filters: filters.collect(), has_unknown_filters }
    }

    /// The command line has no filters.
    pub fn leaves_out(&self, request: &Request) -> bool {
        let namespace =
            if request.kind == "Namespace" { request.name() } else { request.namespace_name().unwrap_or_default() };
        let fits = |[kind, within, name]: &[String; 3]| {
            wildcard(within, namespace) && wildcard(kind, request.kind) && wildcard(name, request.name())
        };
        request.given.is_none() && self.filters.iter().any(fits)
    }

    pub fn doubt(&self) -> Option<&'static str> {
        self.has_unknown_filters
            .then_some("Kyverno's own values leave some objects out, and its chart is not available")
    }
}

fn sets_filters(release: &Node) -> bool {
    let is_filter = |text: &str| text.contains("resourceFilters") || text.contains("namespaceSelector");
    let mut found = false;
    release.walk(&mut |node| found |= is_filter(node.text()) || node.keys().any(is_filter));
    found
}
