//! What all helmfiles of a repository are read with.

use std::sync::OnceLock;

use super::callers::Callers;
use super::functions;
use crate::base::source::Files;
use crate::deploy::deployer::Repository;
use crate::deploy::engines::Engines;
use crate::lang::template::Trees;

pub struct Context<'a> {
    pub engines: &'a Engines,
    pub files: &'a Files,
    pub trees: Trees,
    repository: &'a Repository<'a>,
    callers: OnceLock<Callers>,
}

impl<'a> Context<'a> {
    pub fn new(repository: &'a Repository<'a>) -> Context<'a> {
        Context {
            engines: repository.engines,
            files: &repository.engines.workspace.files,
            trees: Trees::of(&functions::DIALECT),
            repository,
            callers: OnceLock::new(),
        }
    }

    pub fn callers(&self) -> &Callers {
        self.callers.get_or_init(|| Callers::find(self.repository))
    }
}
