//! Decides which Kubernetes and Flux each target runs on: by the config, else its own objects, else the repository's files.

use super::distribution::is_named_in;
use crate::base::config::Config;
use crate::base::source::path;
use crate::deploy::flux;
use crate::deploy::pins::{Pin, Product, Statement};
use crate::project::target::{Platform, Target, TargetKind};

pub struct Platforms {
    statements: Vec<Statement>,
    /// The names of the clusters' directories.
    clusters: Vec<String>,
    /// What the clusters' own objects say.
    of_clusters: Vec<Pin>,
}

impl Platforms {
    pub fn new(statements: Vec<Statement>, targets: &[Target]) -> Platforms {
        let mut platforms = Platforms { statements, clusters: Vec::new(), of_clusters: Vec::new() };
        for cluster in targets.iter().filter(|target| target.kind == TargetKind::Cluster) {
            platforms.clusters.push(path::name(&cluster.path).to_owned());
            for product in [Product::Flux, Product::Kubernetes].into_iter().filter(|_| cluster.may_be_deployed()) {
                platforms.of_clusters.extend(Pin::of_objects(product, &cluster.index));
            }
        }
        platforms
    }

    pub fn of(&self, target: &Target, config: &Config) -> Platform {
        let kubernetes = config.kubernetes.map(|version| Pin::configured(Product::Kubernetes, version));
        let flux = config.flux.map(|version| Pin::configured(Product::Flux, version));
        let gates = self.statements_on(target, |statement| statement.is_strict.is_some());
        let gate_in_files = gates.iter().filter_map(|statement| statement.is_strict).min();
        Platform {
            kubernetes: kubernetes.or_else(|| self.pin(Product::Kubernetes, target)),
            flux: flux.or_else(|| self.pin(Product::Flux, target)),
            strict_gate: flux::strict_gate(&target.index, gate_in_files),
        }
    }

    fn pin(&self, product: Product, target: &Target) -> Option<Pin> {
        Pin::of_objects(product, &target.index).or_else(|| {
            let statements = self.statements_on(target, |it| it.pins.iter().any(|pin| pin.product == product));
            let in_files = statements.into_iter().flat_map(|statement| &statement.pins);
            // A target that is no cluster will run on one of the repository's.
            let of_clusters = self.of_clusters.iter().filter(|_| target.kind != TargetKind::Cluster);
            Pin::settle(product, in_files.chain(of_clusters).copied())
        })
    }

    /// For one of several clusters, the files whose paths name it, or else those that name no cluster.
    fn statements_on(&self, target: &Target, is_relevant: impl Fn(&Statement) -> bool) -> Vec<&Statement> {
        let mut relevant: Vec<&Statement> = self.statements.iter().filter(|it| is_relevant(it)).collect();
        if target.kind != TargetKind::Cluster || self.clusters.len() < 2 {
            return relevant;
        }
        let name = path::name(&target.path);
        if relevant.iter().any(|statement| is_named_in(&statement.path, name)) {
            relevant.retain(|statement| is_named_in(&statement.path, name));
        } else {
            relevant.retain(|statement| !self.clusters.iter().any(|other| is_named_in(&statement.path, other)));
        }
        relevant
    }
}
