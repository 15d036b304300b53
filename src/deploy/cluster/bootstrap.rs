//! A cluster is often applied by hand once, and from then on by a unit that covers the same directory. That unit's
//! view is the one that lasts, so its objects replace the entry point's.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::ObjectId;
use crate::deploy::applied::Applied;
use crate::deploy::registry;
use crate::deploy::scope::Scope;
use crate::model::Object;

/// The unit that takes an entry point over.
pub struct Adopter {
    id: ObjectId,
    pub directory: PathBuf,
    pub applied: Applied,
}

impl Adopter {
    /// `scope` holds the objects of the entry point at `entry`, and the `derived` ones that a deployer makes from them.
    pub fn find(scope: &Scope, entry: &Path, derived: &[Object]) -> Option<Adopter> {
        scope.index.objects().iter().find_map(|object| {
            let reconciler = registry::reconciler(object)?;
            let directory = reconciler.directory(scope, object)?;
            let id = ObjectId::of(object);
            if !entry.starts_with(&directory) && derived.iter().all(|other| ObjectId::of(other) != id) {
                return None;
            }
            tracing::debug!("{} takes its own entry point over", object.title());
            let applied = reconciler.finish(scope, object, reconciler.build(scope, object), &[]);
            Some(Adopter { id, directory, applied })
        })
    }

    /// The objects that this unit applies, as an entry point may know them.
    pub fn adopted(&self) -> FxHashSet<ObjectId> {
        let mut adopted = FxHashSet::default();
        for object in &self.applied.objects {
            // Argo CD may fill in a namespace that the entry point leaves open.
            adopted.insert(ObjectId::of(object).without_namespace());
            adopted.insert(ObjectId::of(object));
        }
        adopted
    }

    /// Removes the objects that this unit applies too. Returns whether there were any.
    pub fn take_from(&self, entry: &mut Applied) -> bool {
        let adopted = self.adopted();
        let count = entry.objects.len();
        entry.objects.retain(|object| !adopted.contains(&ObjectId::of(object)));
        entry.objects.len() < count
    }

    /// The names of the object that declares this unit, which may have gained a namespace by applying itself.
    pub fn ids(&self) -> Vec<ObjectId> {
        let mut ids = vec![self.id.clone()];
        if self.id.namespace.is_empty() {
            let applied = self.applied.objects.iter().map(ObjectId::of);
            ids.extend(applied.filter(|other| other.kind == self.id.kind && other.name == self.id.name));
        }
        ids
    }
}
