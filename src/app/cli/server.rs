//! `seaworthy server`.

use crate::app::console::{CommandError, Console, Status};
use crate::app::{open, server, threads};

#[derive(clap::Args)]
pub struct Arguments {
    /// Does nothing. Some editors add it
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    project: open::Flags,
}

pub fn run(arguments: &Arguments, jobs: Option<usize>, console: &mut Console) -> Result<Status, CommandError> {
    let pool = threads::pool(threads::count(jobs))?;
    Ok(server::serve(&mut console.out, &arguments.project, &pool)?)
}
