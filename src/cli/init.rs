//! `seaworthy init`: writes a starting config, with the identities that the repository suggests.

use std::io::{self, Write};

use super::files::create;
use super::project::{self, Opened};
use super::{Console, Failure, Status, init_contract};
use crate::commands::proposals::{self, Proposal};
use crate::config::FILE_NAME;
use crate::targets::Project;
use crate::words;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    contract: init_contract::Arguments,
    #[command(flatten)]
    project: project::Flags,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, Failure> {
    if arguments.contract.is_wanted {
        return init_contract::run(&arguments.contract, &arguments.project, console);
    }
    let Opened { workspace, config, options } = project::open(None, &arguments.project, console)?;
    let proposals = proposals::propose(&Project::load(&workspace, &config, &options));
    create(&workspace.files.root().join(FILE_NAME), &text(&proposals)).map_err(|error| {
        Failure::Message(match error.kind() {
            io::ErrorKind::AlreadyExists => format!("{FILE_NAME} exists already, and is left as it is"),
            _ => format!("cannot write {FILE_NAME}: {error}"),
        })
    })?;
    match proposals.len() {
        0 => writeln!(console.out, "Wrote {FILE_NAME}.")?,
        count => {
            writeln!(console.out, "Wrote {FILE_NAME} with {} to confirm.", words::count(count, "proposed subject"))?
        }
    }
    Ok(Status::Clean)
}

fn text(proposals: &[Proposal]) -> String {
    let mut text = "version: 1\n".to_owned();
    if !proposals.is_empty() {
        text.push_str("\n# These files run kubectl, helm or flux. Check who runs them, and uncomment to have their rights checked.\n");
        text.push_str("# identities:\n");
    }
    for Proposal { subject, files } in proposals {
        let subject =
            subject.as_ref().map_or("system:serviceaccount:NAMESPACE:NAME".to_owned(), |subject| scalar(subject));
        text.push_str(&format!("#   - subject: {subject}\n#     runs:\n"));
        files.iter().for_each(|file| text.push_str(&format!("#       - {}\n", scalar(&globset::escape(file)))));
    }
    text
}

fn scalar(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c)) && !text.ends_with(':');
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}
