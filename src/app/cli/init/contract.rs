//! `seaworthy init --contract`: drafts a settings contract from what a target renders.

use std::io::Write;

use crate::analysis::contract::draft;
use crate::app::cli::undeployed;
use crate::app::console::{self, CommandError, Console, Status};
use crate::app::open;
use crate::base::config;
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::{self, Layout, Node};
use crate::project::{Change, Project, Target, TargetKind};

const FILE_NAME: &str = "install-settings.yaml";

#[derive(clap::Args)]
#[group(id = "draft")]
pub struct Arguments {
    /// Draft a settings contract, install-settings.yaml, in place of a config
    #[arg(long = "contract")]
    pub is_wanted: bool,
    /// The target to draft it from, if there are several; `-` reads rendered YAML from standard input
    #[arg(value_name = "TARGET", requires = "is_wanted")]
    target: Option<String>,
}

pub fn run(arguments: &Arguments, flags: &open::Flags, console: &mut Console) -> Result<Status, CommandError> {
    let mut host = open::host(None, flags, console)?;
    let reads_standard_input = arguments.target.as_deref() == Some("-");
    if reads_standard_input {
        host.apply(Change::StandardInput(Some(console::read_standard_input()?)))?;
    }
    let project = host.project();
    let files = &project.workspace.files;
    let target = choose(&project, arguments.target.as_deref()).map_err(CommandError::Message)?;
    if target.units.iter().any(|unit| !unit.problems.is_empty()) {
        return Err(CommandError::Message(format!("{} does not render: `seaworthy lint` says why", target.name)));
    }
    let settings = draft::settings(files, target);
    if settings.is_empty() {
        return Err(CommandError::Message(format!("{} has no keys, variables or flags", target.name)));
    }
    let count = wording::count(settings.len(), "setting");
    // Other targets may share its objects, with other values.
    let is_limited = project.targets.len() > 1 || target.kind == TargetKind::Input;
    let text = contract_text(is_limited.then_some(target), &settings);
    if reads_standard_input {
        // The project's own deployers decide where a file may be put.
        host.apply(Change::StandardInput(None))?;
        undeployed::create(&host.project(), FILE_NAME, &text, console)?;
    } else {
        undeployed::create(&project, FILE_NAME, &text, console)?;
    }
    writeln!(console.out, "Wrote {FILE_NAME} with {count}. Keep those that operators rely on.")?;
    if host.config().settings.iter().all(|named| named.value != FILE_NAME) {
        writeln!(console.out, "To have it checked, add `settings: [{FILE_NAME}]` to {}.", config::FILE_NAME)?;
    }
    Ok(Status::Clean)
}

fn contract_text(only_target: Option<&Target>, settings: &[Node]) -> String {
    let mut text = "version: 1\n".to_owned();
    if let Some(target) = only_target {
        text += &line("targets", Node::list(vec![Node::string(&target.name, Span::NONE)], Span::NONE));
    }
    text += "settings:\n";
    // The emitter sorts keys, so it is given one at a time.
    for setting in settings {
        let fields: String = setting.entries().iter().map(|entry| line(&entry.key, entry.value.clone())).collect();
        text += &format!("  - {}\n", fields.trim_end().replace('\n', "\n    "));
    }
    text
}

fn choose<'a>(project: &'a Project, name: Option<&str>) -> Result<&'a Target, String> {
    let all: Vec<&Target> = project.targets.iter().filter(|target| target.is_in_use()).collect();
    let names = || wording::list(all.iter().map(|target| &target.name));
    match (name, &all[..]) {
        (_, []) => Err("there is nothing to render here".to_owned()),
        (Some(name), _) => project.target(name).ok_or_else(|| format!("there is no target `{name}`, only {}", names())),
        (None, [only]) => Ok(only),
        (None, _) => Err(format!("name the target to draft from: {}", names())),
    }
}

fn line(key: &str, value: Node) -> String {
    yaml::emit(&Node::fields([(key, value)], Span::NONE), Layout::Pretty)
}
