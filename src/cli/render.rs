//! `seaworthy render`.

use std::io::{self, Write};
use std::path::PathBuf;

use super::{Console, Failure, Status, project, render_chart};
use crate::source::{Files, Store};
use crate::workspace::Workspace;
use crate::yaml::{self, Layout, Node};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder with a kustomization, or a chart as a folder or .tgz
    path: PathBuf,
    #[command(flatten)]
    project: project::Flags,
    #[command(flatten, next_help_heading = "Charts")]
    chart: render_chart::Flags,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, Failure> {
    let path = project::existing(&arguments.path)?;
    let workspace = Workspace::new(Files::new(project::existing(".".as_ref())?, Store::Disk));
    let Some(objects) = render_chart::run(&workspace, &path, &arguments.chart, &arguments.project, console)? else {
        return Ok(Status::Faults);
    };
    print(&mut console.out, &objects)?;
    Ok(Status::Clean)
}

fn print(out: &mut dyn Write, objects: &[Node]) -> io::Result<()> {
    for (index, object) in objects.iter().enumerate() {
        write!(out, "{}{}", if index > 0 { "---\n" } else { "" }, yaml::emit(object, Layout::Standard))?;
    }
    Ok(())
}
