//! `seaworthy targets`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::listing::{self, Format};
use crate::app::console::{CommandError, Console, Status};
use crate::app::open;
use crate::base::source::Files;
use crate::project::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// A path in the project [default: the working directory]
    path: Option<PathBuf>,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    project: open::Flags,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    let host = open::host(arguments.path.as_deref(), &arguments.project, console)?;
    let project = host.project();
    let records: Vec<Value> = project.targets.iter().map(|target| record(host.files(), target)).collect();
    let columns = ["name", "kind", "objects", "unchecked", "path", "standing"];
    listing::write(&mut console.out, arguments.format, "targets", &columns, &records)?;
    Ok(Status::Clean)
}

fn record(files: &Files, target: &Target) -> Value {
    json!({
        "name": target.name,
        "kind": target.kind,
        "standing": target.standing(),
        "path": files.display(&target.path),
        "objects": target.index.objects().len(),
        "unchecked": target.units.iter().map(|unit| unit.unchecked.len()).sum::<usize>(),
    })
}
