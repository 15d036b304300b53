//! `seaworthy rules` and `seaworthy explain`. Both include the policies of the project, if its config can be read.

use std::io::Write;

use serde_json::{Value, json};

use super::listing::{self, Format};
use crate::app::console::{CommandError, Console, Status};
use crate::app::open;
use crate::base::typo;
use crate::model::policy::Policies;
use crate::rules::{self, Rule};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn list(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    let (files, config) = open::leniently(None)?;
    let policies = Policies::catalog(&files, &config);
    let rules = rules::with_policies(&policies);
    let records: Vec<Value> = rules.iter().map(record).collect();
    let columns = ["name", "severity", "pack", "summary"];
    listing::write(&mut console.out, arguments.format, "rules", &columns, &records)?;
    Ok(Status::Clean)
}

fn record(rule: &Rule) -> Value {
    json!({
        "name": rule.name,
        "severity": rule.severity(),
        "pack": rule.pack(),
        "summary": rule.summary(),
    })
}

pub fn explain(name: &str, console: &mut Console) -> Result<Status, CommandError> {
    let (files, config) = open::leniently(None)?;
    let policies = Policies::catalog(&files, &config);
    let rules = rules::with_policies(&policies);
    let Some(rule) = rules.iter().find(|rule| rule.name == name) else {
        let hint = typo::did_you_mean(name, rules.iter().map(|rule| rule.name));
        let hint = hint.as_deref().unwrap_or("`seaworthy rules` lists them");
        return Err(CommandError::Message(format!("unknown rule `{name}`; {hint}")));
    };
    console.out.write_all(rule.page.as_bytes())?;
    Ok(Status::Clean)
}
