//! The command line: its arguments, and one module for each command.

mod answer;
mod can_i;
mod can_reach;
mod coverage;
mod diff;
mod fetch;
mod graph;
mod init;
mod json_schema;
mod lint;
mod listing;
mod render;
mod rules;
mod server;
mod snapshot;
mod targets;
mod test;
mod undeployed;
mod why;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::app::console::{self, Color, CommandError, Console, Status};
use crate::app::{memory, threads};
use crate::base::crash;

/// Know that it will deploy before you merge it: an offline linter for Kubernetes configuration.
#[derive(Parser)]
#[command(name = "seaworthy", version, after_help = "Exit status: 0 no errors, 1 errors, 2 could not run.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// When to colour the output
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: Color,
    /// Print only findings and errors, with no summary or progress; for `can-i` and `can-reach`, nothing
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Say on standard error why each source, target and lookup was decided as it was
    #[arg(long, short, global = true)]
    verbose: bool,
    /// Threads to use, at most 8 [default: one for each processor]; for `fetch`, downloads at once [default: 8]
    #[arg(long, short, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
}

// Setting up the flags of every command would take an eighth of a small `render`, so only those of the chosen one are.
// A doc comment on a struct of flags would then replace the command's description, so those have plain comments.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Render the whole project and report what would fail at deploy time
    Lint(lint::Arguments),
    /// Print the objects of a kustomization, a chart or a whole target
    Render(render::Arguments),
    /// Show what changes in the rendered objects, and in who may do what, since a git revision
    Diff(diff::Arguments),
    /// Record who may do what in seaworthy.rights, so that `lint` fails when that moves
    Snapshot(snapshot::Arguments),
    /// Say whether a subject may make a request or run a command, going by the manifests
    CanI(can_i::Arguments),
    /// Say whether the network policies let a workload connect to a host, going by the manifests
    CanReach(can_reach::Arguments),
    /// Print the dependency graphs or the flows, or refresh the diagrams that are bound to graphs
    Graph(graph::Arguments),
    /// Download the charts, sources, bases and schemas that the targets name, and pin them
    Fetch(fetch::Arguments),
    /// Run the examples of policies
    Test(test::Arguments),
    /// Write a starting .seaworthy.yaml
    Init(init::Arguments),
    /// List the clusters, kustomizations, charts and manifests that were found
    Targets(targets::Arguments),
    /// Say how a file or directory is used: what deploys it, or why nothing does
    Why(why::Arguments),
    /// Serve an editor by the Language Server Protocol, on standard input and output
    Server(server::Arguments),
    /// List the rules
    Rules(rules::Arguments),
    /// Show a rule's page
    Explain {
        /// Such as patch/no-target
        rule: String,
    },
    /// Print the JSON Schema of the config, a settings contract or a file of policies, for an editor
    JsonSchema { file: json_schema::OwnFile },
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// Only these gain from more than one thread, and from huge pages.
    fn loads_whole_project(&self) -> bool {
        matches!(
            self,
            Command::Lint(_)
                | Command::CanI(_)
                | Command::CanReach(_)
                | Command::Diff(_)
                | Command::Snapshot(_)
                | Command::Fetch(_)
                | Command::Graph(_)
                | Command::Init(_)
                | Command::Targets(_)
                | Command::Why(_)
        )
    }
}

pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    memory::allow_huge_pages(false);
    let status = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => {
            let mut console = Console::new(arguments.color, arguments.quiet);
            let result = run_command(arguments, &mut console);
            console.finish(result)
        }
        Err(error) => {
            let _ = error.print();
            if error.use_stderr() { Status::CouldNotRun } else { Status::Clean }
        }
    };
    ExitCode::from(status as u8)
}

fn run_command(arguments: Arguments, console: &mut Console) -> Result<Status, CommandError> {
    crash::print_only_places();
    if arguments.verbose {
        console::start_logging();
    }
    let jobs = arguments.jobs.map(usize::from);
    memory::allow_huge_pages(arguments.command.loads_whole_project());
    let command = arguments.command;
    let result = if matches!(command, Command::Render(_)) {
        // Starting a thread would add a tenth to the time of most renders.
        crash::catch(|| threads::with_large_stack(|| dispatch(command, jobs, console)))
    } else {
        let pool = threads::pool(if command.loads_whole_project() { threads::count(jobs) } else { 1 })?;
        crash::catch(|| pool.install(|| dispatch(command, jobs, console)))
    };
    result.unwrap_or_else(|| Err(CommandError::Message(crash::ASK.to_owned())))
}

fn dispatch(command: Command, jobs: Option<usize>, console: &mut Console) -> Result<Status, CommandError> {
    match command {
        Command::Lint(arguments) => lint::run(&arguments, console),
        Command::Render(arguments) => render::run(&arguments, console),
        Command::Diff(arguments) => diff::run(&arguments, console),
        Command::Snapshot(arguments) => snapshot::run(&arguments, console),
        Command::CanI(arguments) => can_i::run(&arguments, console),
        Command::CanReach(arguments) => can_reach::run(&arguments, console),
        Command::Fetch(arguments) => fetch::run(&arguments, jobs, console),
        Command::Graph(arguments) => graph::run(&arguments, console),
        Command::Test(arguments) => test::run(&arguments, console),
        Command::Init(arguments) => init::run(&arguments, console),
        Command::Targets(arguments) => targets::run(&arguments, console),
        Command::Why(arguments) => why::run(&arguments, console),
        Command::Server(arguments) => server::run(&arguments, jobs, console),
        Command::Rules(arguments) => rules::list(&arguments, console),
        Command::Explain { rule } => rules::explain(&rule, console),
        Command::JsonSchema { file } => json_schema::run(file, console),
        Command::Completions { shell } => {
            // The generator panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "seaworthy", &mut script);
            console.out.write_all(&script)?;
            Ok(Status::Clean)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_up_a_commands_flags_keeps_its_description() {
        let descriptions = |root: &clap::Command| -> Vec<String> {
            let own = root.get_subcommands().filter(|command| command.get_name() != "help");
            own.map(|command| command.get_about().unwrap().to_string()).collect()
        };
        let mut root = Arguments::command();
        let before = descriptions(&root);
        root.build();
        assert_eq!(descriptions(&root), before);
    }
}
