//! A set of objects that are deployed together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::standing::{Evidence, Reason, Standing};
use crate::base::config::Config;
use crate::base::diagnostic::{BuildErrorKind, Finding};
use crate::deploy::flux;
use crate::deploy::pins::Pin;
use crate::deploy::{Applied, Destination, Unit};
use crate::model::policy::PolicyInputCache;
use crate::model::{Definition, Index, Lookup, Object};

/// Objects that are deployed together. References are resolved inside one target, never across two.
#[derive(Debug)]
pub struct Target {
    pub name: String,
    pub kind: TargetKind,
    /// The directory that the target is built from.
    pub path: PathBuf,
    /// The target's units share their standing.
    pub evidence: Evidence,
    /// For loose manifests, the evidence on each file. The best of it is the target's.
    pub evidence_by_file: BTreeMap<PathBuf, Evidence>,
    pub index: Index,
    /// The entry point first, and parents before their children.
    pub units: Vec<Unit>,
    /// How many of `units`, from the first, have had the units that they declare rendered.
    pub followed_units: usize,
    pub policy_inputs: PolicyInputCache,
    pub platform: Platform,
}

/// What a target runs on, as far as the config or the repository says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Platform {
    pub kubernetes: Option<Pin>,
    pub flux: Option<Pin>,
    /// How Flux's feature gate `StrictPostBuildSubstitutions` is set.
    pub strict_gate: Option<bool>,
}

impl Platform {
    /// Whether an undefined variable stops a Flux build, instead of becoming "". None if that is not known.
    pub fn is_substitution_strict(&self) -> Option<bool> {
        self.strict_gate.or(self.flux.filter(|pin| !pin.is_guess).map(|pin| pin.version >= flux::STRICT_FROM))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TargetKind {
    /// An entry point with all that it reaches. Only a cluster is taken to be complete.
    Cluster,
    /// What a cluster deploys to another one, which may get more from elsewhere.
    Destination,
    /// What a script, helmfile, Terraform or the config installs together.
    Installation,
    /// A kustomization that nothing includes.
    Kustomization,
    /// A chart that no release uses.
    Chart,
    /// The remaining manifests of one top-level directory.
    Manifests,
    /// Rendered YAML from standard input.
    Input,
    /// It lies among a cluster's directories but is not reached, like a disabled app. It gets only the
    /// checks that need no other object.
    Unreached,
}

impl Target {
    pub fn new(kind: TargetKind, name: String, path: &Path, destination: Destination) -> Target {
        Target {
            name,
            kind,
            path: path.into(),
            evidence: Reason::NothingAppliesIt.into(),
            evidence_by_file: BTreeMap::new(),
            index: destination.index,
            followed_units: destination.units.len(),
            units: destination.units,
            policy_inputs: PolicyInputCache::default(),
            platform: Platform::default(),
        }
    }

    /// A standalone target of one unit.
    pub fn of(config: &Config, kind: TargetKind, name: String, path: &Path, applied: Applied) -> Target {
        let mut target = Target::new(kind, name, path, Destination::new(config));
        target.add(applied);
        target
    }

    pub fn add(&mut self, applied: Applied) {
        applied.join(&mut self.index, &mut self.units);
    }

    /// Whether the units that the target's objects declare have been rendered.
    pub fn has_been_followed(&self) -> bool {
        self.followed_units > 0
    }

    pub fn standing(&self) -> Standing {
        self.evidence.standing()
    }

    /// Whether the target is deployed or standalone.
    pub fn may_be_deployed(&self) -> bool {
        self.standing() != Standing::NotDeployed
    }

    /// Whether the target's objects are taken to reach a cluster together.
    pub fn is_in_use(&self) -> bool {
        self.may_be_deployed() && self.kind != TargetKind::Unreached
    }

    /// Whether one of the target's units reads this file or directory, or something in it.
    pub fn touches(&self, path: &Path) -> bool {
        self.units.iter().any(|unit| unit.touches(path))
    }

    /// The object among the target's that declares a unit. Unlike `Unit::declared_by`, it knows which unit applies it.
    pub fn declarer_of(&self, unit: &Unit) -> Option<&Object> {
        let wanted = unit.declared_by.as_ref()?;
        match self.index.find(&wanted.group, &wanted.kind, &wanted.namespace, &wanted.name) {
            Lookup::Present(definitions) => definitions.into_iter().find_map(Definition::manifest),
            Lookup::Absent | Lookup::Unknown(_) => None,
        }
    }

    /// What the engines recorded of one fault.
    pub fn problems(&self, fault: BuildErrorKind) -> impl Iterator<Item = &Finding> {
        let problems = self.units.iter().flat_map(|unit| &unit.problems);
        problems.filter(move |problem| problem.fault == fault).map(|problem| &*problem.finding)
    }

    /// Whether the config or the command line means this target by `name`.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name
            || (self.kind != TargetKind::Destination && self.path.ends_with(name.trim_start_matches("./")))
    }
}
