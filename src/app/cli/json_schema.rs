//! `seaworthy json-schema`.

use std::io::Write;

use crate::app::console::{CommandError, Console, Status};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum OwnFile {
    Config,
    Contract,
    Policies,
}

pub fn run(file: OwnFile, console: &mut Console) -> Result<Status, CommandError> {
    console.out.write_all(match file {
        OwnFile::Config => include_bytes!("../../../json-schemas/config.json"),
        OwnFile::Contract => include_bytes!("../../../json-schemas/contract.json"),
        OwnFile::Policies => include_bytes!("../../../json-schemas/policies.json"),
    })?;
    Ok(Status::Clean)
}
