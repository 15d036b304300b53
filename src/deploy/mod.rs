//! Who applies what. Each deployer is a directory here that implements [`Deployer`], and a line in `registry`.

mod applied;
pub mod argo;
mod cluster;
mod configured;
mod declaration;
mod deployer;
mod direct_release;
mod directory_scan;
mod engines;
pub mod flux;
mod helmfile;
mod installation;
pub mod pins;
mod registry;
mod scope;
pub mod scripts;
mod skaffold;
pub mod source_ignore;
mod sources;
mod step;
mod substitution;
mod terraform;
mod unit;

pub use applied::Applied;
pub use cluster::{Cluster, Destination, Keep};
pub use declaration::{Declaration, Link};
pub use deployer::{Mention, Procedure, Repository, Role};
pub use directory_scan::{ARGO_SKIP_MARKER, DirectoryScan, argo_refuses};
pub use engines::Engines;
pub use installation::Installation;
pub use registry::{
    declaration, declares_a_unit, is_deployer_api, is_helm_release, is_replaced, procedures, reconciler,
    starts_a_cluster, written_paths,
};
pub use step::{Need, Step};
pub use substitution::Substitution;
pub use unit::Unit;
