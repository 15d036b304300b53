//! helmfile: each environment of a helmfile is a target, and each of its releases a unit. helmfile 1.5.2 is the
//! specification.

mod callers;
mod chart;
mod chartify;
mod context;
mod data;
mod environment;
mod functions;
mod host;
mod install;
mod needs;
mod parts;
mod paths;
mod release;
mod roots;
mod run;
mod state;
mod template;
mod trace;
mod values;

use rayon::prelude::*;

use super::deployer::{Deployer, Procedure, Repository};
use context::Context;

pub struct Helmfile;

impl Deployer for Helmfile {
    fn procedures(&self, repository: &Repository) -> Vec<Procedure> {
        let context = Context::new(repository);
        roots::find(&context, repository.files).par_iter().map(|root| run::procedure(&context, root)).collect()
    }
}
