//! Objects that are applied by hand first, and then again by a unit that those very objects declare.

use rustc_hash::FxHashSet;

use super::{Destination, ObjectId};
use crate::base::config::Config;
use crate::model::{Index, Object};

/// Which copy of such an object is checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Given,
    Declared,
    /// Both, since nothing says that one replaces the other.
    Both,
}

impl Destination {
    /// Leaves one copy of each object that both the first `given` units and a later one apply.
    pub(super) fn settle_takeovers(&mut self, config: &Config, given: usize, keep: Keep) {
        let is_kept = |object: &Object| match keep {
            Keep::Given => object.unit < given,
            Keep::Declared => object.unit >= given,
            Keep::Both => true,
        };
        let mut kept = FxHashSet::default();
        for object in self.index.objects().iter().filter(|object| is_kept(object)) {
            kept.insert(ObjectId::of(object).without_namespace());
            kept.insert(ObjectId::of(object));
        }
        self.retain(config, |object| is_kept(object) || !kept.contains(&ObjectId::of(object)));
    }

    pub(super) fn retain(&mut self, config: &Config, is_kept: impl Fn(&Object) -> bool) {
        if self.index.objects().iter().all(&is_kept) {
            return;
        }
        let mut index = Index::new(config);
        for object in self.index.objects().iter().filter(|object| is_kept(object)) {
            index.add(object.clone());
        }
        for unrendered in self.index.unrendered() {
            index.add_unrendered(unrendered.clone());
        }
        self.index = index;
    }
}
