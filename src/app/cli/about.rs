//! `seaworthy targets`, `rules` and `explain`: the commands that only describe.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::json;

use super::project::{self, Opened};
use super::{Console, Failure, Format, Status};
use crate::app::report::printable;
use crate::base::typo;
use crate::project::{Project, Target};
use crate::rules::Rule;

#[derive(clap::Args)]
pub struct TargetsArguments {
    /// A path in the project [default: the working directory]
    path: Option<PathBuf>,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    project: project::Flags,
}

#[derive(clap::Args)]
pub struct RulesArguments {
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn targets(arguments: &TargetsArguments, console: &mut Console) -> Result<Status, Failure> {
    let start = arguments.path.as_deref().map(project::existing).transpose()?;
    let Opened { workspace, config, options } = project::open(start.as_deref(), &arguments.project, console)?;
    let project = Project::load(&workspace, &config, &options);
    let row = |target: &Target| {
        json!({
            "name": target.name,
            "kind": target.kind,
            "path": workspace.files.display(&target.path),
            "objects": target.index.objects().len(),
            "unchecked": target.units.iter().map(|unit| unit.unchecked.len()).sum::<usize>(),
        })
    };
    let rows = project.targets.iter().map(row).collect();
    list(console, arguments.format, "targets", &["name", "kind", "objects", "unchecked", "path"], rows)
}

pub fn rules(arguments: &RulesArguments, console: &mut Console) -> Result<Status, Failure> {
    let row = |rule: &Rule| json!({"name": rule.name, "severity": rule.severity(), "pack": rule.pack(), "summary": rule.summary()});
    let rows = project::rules()?.into_iter().map(row);
    list(console, arguments.format, "rules", &["name", "severity", "pack", "summary"], rows.collect())
}

pub fn explain(name: &str, console: &mut Console) -> Result<Status, Failure> {
    let rules = project::rules()?;
    let Some(rule) = rules.iter().find(|rule| rule.name == name) else {
        let hint = typo::did_you_mean(name, rules.iter().map(|rule| rule.name));
        return Err(Failure::Message(format!(
            "unknown rule `{name}`; {}",
            hint.as_deref().unwrap_or("`seaworthy rules` lists them")
        )));
    };
    console.out.write_all(rule.page.as_bytes())?;
    Ok(Status::Clean)
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum OwnFile {
    Config,
    Contract,
    Policies,
}

pub fn json_schema(file: OwnFile, console: &mut Console) -> Result<Status, Failure> {
    console.out.write_all(match file {
        OwnFile::Config => include_bytes!("../../../json-schemas/config.json"),
        OwnFile::Contract => include_bytes!("../../../json-schemas/contract.json"),
        OwnFile::Policies => include_bytes!("../../../json-schemas/policies.json"),
    })?;
    Ok(Status::Clean)
}

fn list(
    console: &mut Console,
    format: Format,
    what: &str,
    columns: &[&str],
    rows: Vec<serde_json::Value>,
) -> Result<Status, Failure> {
    match format {
        Format::Json => writeln!(console.out, "{:#}", json!({"version": 1, what: rows}))?,
        Format::Text => table(&mut console.out, columns, &rows)?,
    }
    Ok(Status::Clean)
}

fn table(out: &mut dyn Write, columns: &[&str], rows: &[serde_json::Value]) -> io::Result<()> {
    let cell = |value: &serde_json::Value| match value {
        serde_json::Value::Null => "-".to_owned(),
        serde_json::Value::String(text) => printable(text),
        _ => value.to_string(),
    };
    let mut lines: Vec<Vec<String>> = vec![columns.iter().map(|column| column.to_uppercase()).collect()];
    lines.extend(rows.iter().map(|row| columns.iter().map(|column| cell(&row[column])).collect()));
    let widths: Vec<usize> = (0..columns.len())
        .map(|column| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0))
        .collect();
    for line in lines {
        let padded: String = line.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(out, "{}", padded.trim_end())?;
    }
    Ok(())
}
