//! What a deployer implements. The scheduler, the graphs and the rules know deployers only through this.
//!
//! A deployer learns of its work in one of two ways. A controller in the cluster, such as Flux, reads objects: it
//! gives a [`Reconciler`] for each of its kinds. A tool that someone runs, such as Terraform, reads files of its
//! own: it gives a [`Procedure`] for each.

use std::path::PathBuf;

use smol_str::SmolStr;

use super::applied::Applied;
use super::declaration::{Declaration, Link};
use super::engines::Engines;
use super::installation::Installation;
use super::scope::Scope;
use super::sources::Source;
use super::unit::Unit;
use crate::base::diagnostic::Unchecked;
use crate::base::source::{Files, Span};
use crate::base::yaml::Node;
use crate::model::{Index, Object, RuntimeObject};

pub trait Deployer: Sync {
    /// How the deployer carries out objects of this kind. None if they declare no unit of its own.
    fn reconciler(&self, _group: &str, _kind: &str) -> Option<&'static dyn Reconciler> {
        None
    }

    /// Whether objects of this kind tell the deployer what to fetch or apply.
    fn is_own_api(&self, _group: &str, _kind: &str) -> bool {
        false
    }

    /// Whether the deployer takes a cluster over once someone applies an object of this kind.
    fn starts_a_cluster(&self, _group: &str, _kind: &str) -> bool {
        false
    }

    /// The paths in a repository that a manifest of the deployer names, before any patch or variable.
    fn written_paths<'a>(&self, _manifest: &'a Node) -> Vec<&'a str> {
        Vec::new()
    }

    /// The objects that the deployer makes from `object`, which declare units or their sources.
    fn derived_objects(&self, _engines: &Engines, _object: &Object) -> Vec<Object> {
        Vec::new()
    }

    /// Whether `object` could be `source`, or make it.
    fn could_define(&self, _object: &Object, _source: &Source) -> bool {
        false
    }

    /// Whether the deployer is told to delete `applied` and make it again, where the server refuses a change.
    fn replaces(&self, _declared_by: Option<&Object>, _applied: &Object) -> bool {
        false
    }

    /// What the deployer's own files in the repository do.
    fn procedures(&self, _repository: &Repository) -> Vec<Procedure> {
        Vec::new()
    }
}

/// Renders the units that the objects of one kind declare. `object` is always such an object.
pub trait Reconciler: Sync {
    fn declaration<'a>(&self, object: &'a Object) -> Declaration<'a>;

    fn stage(&self, _object: &Object) -> Stage {
        Stage::Manifests
    }

    /// The paths that the unit asks of sources which could be this repository.
    fn source_paths(&self, _object: &Object, _index: &Index) -> Vec<(Source, String)> {
        Vec::new()
    }

    /// The source that the unit needs, if the cluster has no object for it so far.
    fn missing_source(&self, _object: &Object, _index: &Index) -> Option<Source> {
        None
    }

    /// The directory that the unit applies, if that is in this repository.
    fn directory(&self, _scope: &Scope, _object: &Object) -> Option<PathBuf> {
        None
    }

    /// The name of the other cluster that the unit deploys to.
    fn destination(&self, _object: &Object) -> Option<String> {
        None
    }

    /// Renders all that needs none of the unit's [`inputs`](Reconciler::inputs).
    fn build(&self, scope: &Scope, object: &Object) -> Applied;

    /// The objects of the cluster that [`finish`](Reconciler::finish) reads.
    fn inputs<'a>(&self, _object: &'a Object) -> Vec<Link<'a>> {
        Vec::new()
    }

    /// Renders the rest. `unknown` are the variables that the unit's parent could not fill in.
    fn finish(&self, _scope: &Scope, _object: &Object, built: Applied, _unknown: &[SmolStr]) -> Applied {
        built
    }

    /// Whether the unit's kustomizations may read files outside their own directories.
    fn lifts_load_restrictor(&self) -> bool {
        false
    }

    /// What keeps the deployer from deleting `applied` once the unit no longer has it, as a phrase.
    fn keeps(&self, _object: &Object, _applied: &Object) -> Option<&'static str> {
        None
    }

    /// Whether deleting `object` deletes `applied` too. `parent` declares the unit that applies `object`.
    fn cascades(&self, object: &Object, _parent: Option<&Object>, applied: &Object) -> bool {
        self.keeps(object, applied).is_none()
    }

    /// Whether the deployer sends a change of `applied` to the server, once that has the object.
    fn updates(&self, _object: &Object, _applied: &Object) -> bool {
        true
    }

    /// What the deployer knows its installation by, each part with a name for it. If one changes, the deployer
    /// deletes the installation and makes a new one.
    fn identity(&self, _object: &Object, _unit: &Unit) -> Vec<(&'static str, String)> {
        Vec::new()
    }
}

/// When in a round a unit is rendered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// First, parents before their children.
    Manifests,
    /// Then, when the values of charts and the cluster's CRDs are known.
    Charts,
    /// Last, when all the other clusters that this one deploys to are known.
    Fleet,
}

/// What a deployer finds its own files in.
pub struct Repository<'a> {
    pub engines: &'a Engines,
    /// Every file that is not ignored or excluded, sorted.
    pub files: &'a [PathBuf],
}

/// Something that a person or a pipeline runs against a cluster: a script, a Terraform module, a helmfile.
#[derive(Debug)]
pub struct Procedure {
    /// Such as "script".
    pub noun: &'static str,
    /// Its file or directory.
    pub path: PathBuf,
    /// The objects that it makes without a manifest in the repository.
    pub creates: Vec<RuntimeObject>,
    /// What it renders and applies.
    pub installations: Vec<Installation>,
    /// The files and directories of the repository that it names.
    pub mentions: Vec<Mention>,
    pub unchecked: Vec<Unchecked>,
}

#[derive(Debug)]
pub struct Mention {
    pub path: PathBuf,
    pub role: Role,
    pub span: Span,
}

/// What a procedure does with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It applies the manifests or the kustomization as they are.
    Applied,
    /// It applies the file after a program such as `jq` has changed it.
    Edited,
    /// It publishes the directory as an OCI artifact.
    Pushed,
    /// It installs the chart with values of its own.
    GivenValues,
    /// It tests the charts in the directory with more values than their `ci/` files hold.
    GivenTestValues,
    /// This tool fills the file in.
    Template(&'static str),
    /// It makes an OLM bundle of the kustomization.
    BundleInput,
    /// It writes the file, which need not exist.
    Written,
}

impl Procedure {
    pub fn new(noun: &'static str, path: PathBuf, creates: Vec<RuntimeObject>) -> Procedure {
        Procedure { noun, path, creates, installations: Vec::new(), mentions: Vec::new(), unchecked: Vec::new() }
    }

    /// Such as "script deploy.sh".
    pub fn title(&self, files: &Files) -> String {
        format!("{} {}", self.noun, files.display(&self.path))
    }
}
