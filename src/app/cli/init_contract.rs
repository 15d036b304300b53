//! `seaworthy init --contract`: drafts a settings contract from what a target renders.

use std::io::{self, Read, Write};

use super::project::{self, Opened};
use super::{Console, Failure, Status};
use crate::base::config;
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::{self, Layout, Node};
use crate::project::{Project, Target, TargetKind};
use crate::rules::settings::contract::draft;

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

pub fn run(arguments: &Arguments, flags: &project::Flags, console: &mut Console) -> Result<Status, Failure> {
    let Opened { workspace, config, mut options } = project::open(None, flags, console)?;
    let files = &workspace.files;
    if arguments.target.as_deref() == Some("-") {
        let mut bytes = Vec::new();
        let read = io::stdin().read_to_end(&mut bytes);
        read.map_err(|error| Failure::Message(format!("cannot read standard input: {error}")))?;
        options.input = Some(files.add("<stdin>".into(), bytes));
    }
    let project = Project::load(&workspace, &config, &options);
    let target = choose(&project, arguments.target.as_deref()).map_err(Failure::Message)?;
    if target.units.iter().any(|unit| !unit.problems.is_empty()) {
        return Err(Failure::Message(format!("{} does not render: `seaworthy lint` says why", target.name)));
    }
    let settings = draft::settings(files, target);
    if settings.is_empty() {
        return Err(Failure::Message(format!("{} has no keys, variables or flags", target.name)));
    }
    let count = wording::count(settings.len(), "setting");
    // Other targets may share its objects, with other values.
    let is_limited = project.targets.len() > 1 || target.kind == TargetKind::Input;
    let mut text = "version: 1\n".to_owned();
    if is_limited {
        text += &line("targets", Node::list(vec![Node::string(&target.name, Span::NONE)], Span::NONE));
    }
    text += "settings:\n";
    // The emitter sorts keys, so it is given one at a time.
    for setting in &settings {
        let fields: String = setting.entries().iter().map(|it| line(&it.key, it.value.clone())).collect();
        text += &format!("  - {}\n", fields.trim_end().replace('\n', "\n    "));
    }
    // A draft from standard input has not looked at the project's deployers yet.
    let whole = options.input.take().map(|_| Project::load(&workspace, &config, &options));
    super::undeployed::create(whole.as_ref().unwrap_or(&project), FILE_NAME, &text, console)?;
    writeln!(console.out, "Wrote {FILE_NAME} with {count}. Keep those that operators rely on.")?;
    if config.settings.iter().all(|named| named.value != FILE_NAME) {
        writeln!(console.out, "To have it checked, add `settings: [{FILE_NAME}]` to {}.", config::FILE_NAME)?;
    }
    Ok(Status::Clean)
}

fn choose<'a>(project: &'a Project, name: Option<&str>) -> Result<&'a Target, String> {
    let all: Vec<&Target> = project.targets.iter().filter(|target| target.kind != TargetKind::Unreached).collect();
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
