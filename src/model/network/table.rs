//! The table `rules/tables/traffic.yaml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::config::KindName;
use crate::base::yaml::{self, Node};
use crate::kube::pods::Pod;
use crate::kube::unrendered::{UnrenderedSource, squash};

pub static TABLE: LazyLock<Table> = LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/traffic.yaml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Table {
    pub controllers: Vec<Controller>,
    pub balancers: Vec<Balancer>,
    pub listener_protocols: Names,
    pub scrapers: Scrapers,
    pub run_time_labels: RunTimeLabels,
    pub policy_makers: PolicyMakers,
    pub tunnel_ports: Vec<u16>,
    pub resolvers: Vec<Resolver>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Controller {
    pub controllers: Names,
    pub classes: Names,
    pub images: Images,
    pub charts: Charts,
    pub services: Names,
    pub proxy: Option<Proxy>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Balancer {
    pub pool: KindName,
    pub ranges: Vec<String>,
    pub classes: Names,
    pub requests: Vec<String>,
    pub sharing_keys: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Proxy {
    Node,
    Controller,
    Gateway,
    Either,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scrapers {
    pub kinds: Vec<String>,
    pub images: Images,
    pub charts: Charts,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunTimeLabels {
    pub pods: Names,
    pub objects: Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PolicyMakers {
    pub own: Vec<KindName>,
    pub any: Vec<KindName>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resolver {
    pub namespace: String,
    pub labels: Node,
    pub port: u16,
}

/// Names, of which one that ends in `*` is a prefix.
#[derive(Default, Deserialize)]
pub struct Names(Vec<String>);

#[derive(Default, Deserialize)]
pub struct Images(Vec<String>);

#[derive(Default, Deserialize)]
pub struct Charts(Vec<String>);

impl Names {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|own| own.strip_suffix('*').map_or(own == name, |prefix| name.starts_with(prefix)))
    }
}

impl Images {
    pub fn run_in(&self, pod: Pod) -> bool {
        let mut images = pod.spec["containers"].items().iter().map(|container| container["image"].text());
        images.any(|image| self.0.iter().any(|part| image.contains(part.as_str())))
    }
}

impl Charts {
    pub fn include(&self, source: &UnrenderedSource) -> bool {
        self.0.iter().any(|chart| source.stems.contains(&squash(chart)))
    }
}
