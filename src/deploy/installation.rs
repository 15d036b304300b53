//! What a procedure installs.

use std::path::PathBuf;

use super::applied::Applied;
use super::engines::Engines;
use crate::base::source::Span;
use crate::base::yaml::Spanned;
use crate::render::helm::{self, Release};

/// The units that a procedure applies to one cluster, such as the releases of one environment.
#[derive(Debug)]
pub struct Installation {
    /// The name of its target. If a cluster has this name, the units join that cluster.
    pub name: String,
    /// The directory that its target is known by.
    pub path: PathBuf,
    /// Where the procedure asks for it.
    pub span: Span,
    /// False if the procedure only renders the units, as `helm template` does.
    pub is_applied: bool,
    pub units: Vec<Applied>,
}

/// The empty unit of a release that no object declares. `site` is where the procedure names it.
pub fn release_unit(name: &str, site: Span) -> Applied {
    let mut applied = Applied::default();
    applied.unit.label = Some(Spanned { value: format!("release {name}"), span: site });
    applied
}

/// What `helm install` starts from. It asks the cluster for its APIs, where `helm template` has a list of its own.
pub fn new_release(engines: &Engines, name: &str, namespace: &str, site: Span) -> Release {
    Release {
        name: name.to_owned(),
        namespace: namespace.to_owned(),
        site,
        built_in_apis: helm::BuiltInApis { served: true, only_served: true },
        ..engines.release.clone()
    }
}
