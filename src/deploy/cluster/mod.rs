//! Follows an entry point to all that it deploys.

mod api_versions;
mod bootstrap;
mod scheduler;
mod takeover;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use smol_str::SmolStr;

use super::applied::Applied;
use super::engines::Engines;
use super::unit::Unit;
use crate::base::config::Config;
use crate::model::{Index, Object};
use scheduler::Scheduler;
pub use takeover::Keep;

pub struct Cluster {
    /// The directory that the cluster is known by: its entry point, or the one that syncs that.
    pub path: PathBuf,
    /// The object that declares the unit which applies the entry point again, if one does.
    pub adopter: Option<Object>,
    /// What is applied to the cluster itself.
    pub local: Destination,
    /// What it deploys to other clusters, by their names.
    pub remote: BTreeMap<String, Destination>,
}

/// The units that go to one cluster, with their objects.
pub struct Destination {
    pub index: Index,
    pub units: Vec<Unit>,
}

impl Cluster {
    /// `entry` is what the directory at `path` gives when it is applied by hand.
    pub fn render(engines: &Engines, path: &Path, entry: Applied) -> Cluster {
        let cluster = Cluster {
            path: path.into(),
            adopter: None,
            local: Destination::new(&engines.config),
            remote: BTreeMap::new(),
        };
        Scheduler::new(engines, cluster).run(entry)
    }

    /// Follows what the units of `given` declare, apart from the first `followed` of them.
    pub fn resume(engines: &Engines, path: &Path, given: Destination, followed: usize, keep: Keep) -> Cluster {
        let count = given.units.len();
        let cluster = Cluster { path: path.into(), adopter: None, local: given, remote: BTreeMap::new() };
        let mut cluster = Scheduler::new(engines, cluster).resume(followed, keep);
        cluster.local.settle_takeovers(&engines.config, count, keep);
        cluster
    }

    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        std::iter::once(&self.local).chain(self.remote.values()).flat_map(|destination| &destination.units)
    }
}

impl Destination {
    pub fn new(config: &Config) -> Destination {
        Destination { index: Index::new(config), units: Vec::new() }
    }

    pub fn add(&mut self, applied: Applied) {
        applied.join(&mut self.index, &mut self.units);
    }
}

/// What tells an object from all others in a cluster.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ObjectId {
    group: SmolStr,
    kind: SmolStr,
    namespace: SmolStr,
    name: SmolStr,
}

impl ObjectId {
    fn of(object: &Object) -> ObjectId {
        let Object { group, kind, namespace, name, .. } = object;
        ObjectId { group: group.clone(), kind: kind.clone(), namespace: namespace.clone(), name: name.clone() }
    }

    fn without_namespace(self) -> ObjectId {
        ObjectId { namespace: SmolStr::default(), ..self }
    }
}
