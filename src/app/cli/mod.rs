//! The command line: the only code that prints or decides the exit status.

mod about;
mod can_i;
mod coverage;
mod diff;
mod fetch;
mod fetch_schemas;
mod fix;
mod graph;
mod init;
mod init_contract;
mod lint;
mod project;
mod render;
mod render_chart;
mod revision;
mod since;
mod snapshot;
mod test;
mod undeployed;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use codespan_reporting::term::termcolor::{BufferedStandardStream, ColorChoice};

use crate::app::report::{Secrets, printable, text::Printer};
use crate::base::diagnostic::Finding;
use crate::base::source::Files;

/// Real input needs a small part of this. The limits on nesting are set to fit in it.
const STACK_BYTES: usize = 64 << 20;

/// Know that it will deploy before you merge it: an offline linter for Kubernetes configuration.
#[derive(Parser)]
#[command(name = "seaworthy", version, after_help = "Exit status: 0 no errors, 1 errors, 2 could not run.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// When to colour the output
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: Color,
    /// Print only findings and errors, with no summary or progress; for `can-i`, nothing
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Threads to use [default: one for each processor, at most 8]; for `fetch`, downloads at once [default: 8]
    #[arg(long, short, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
}

#[derive(Subcommand)]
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
    /// Print the dependency graphs, or refresh the diagrams that are bound to them
    Graph(graph::Arguments),
    /// Download the charts, sources, bases and schemas that the targets name, and pin them
    Fetch(fetch::Arguments),
    /// Run the examples of policies
    Test(test::Arguments),
    /// Write a starting .seaworthy.yaml
    Init(init::Arguments),
    /// List the clusters, kustomizations, charts and manifests that were found
    Targets(about::TargetsArguments),
    /// List the rules
    Rules(about::RulesArguments),
    /// Show a rule's page
    Explain {
        /// Such as patch/no-target
        rule: String,
    },
    /// Print the JSON Schema of the config, a settings contract or a file of policies, for an editor
    JsonSchema { file: about::OwnFile },
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
enum Color {
    Auto,
    Always,
    Never,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// How a command ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Clean = 0,
    Faults = 1,
    CouldNotRun = 2,
}

/// Why a command could not run.
enum Failure {
    Message(String),
    /// It has been printed already, with its excerpt.
    Shown,
    Output(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Output(error)
    }
}

/// Results go to `out`, and everything else to `err`.
struct Console {
    out: BufferedStandardStream,
    err: BufferedStandardStream,
    is_quiet: bool,
    /// What `--jobs` says.
    jobs: Option<usize>,
}

impl Console {
    fn new(arguments: &Arguments) -> Console {
        let choice = |is_terminal: bool| match arguments.color {
            Color::Always => ColorChoice::Always,
            Color::Auto if is_terminal => ColorChoice::Auto,
            Color::Auto | Color::Never => ColorChoice::Never,
        };
        Console {
            out: BufferedStandardStream::stdout(choice(io::stdout().is_terminal())),
            err: BufferedStandardStream::stderr(choice(io::stderr().is_terminal())),
            is_quiet: arguments.quiet,
            jobs: arguments.jobs.map(usize::from),
        }
    }

    /// Says what was done, beside the results. If nobody listens, that is no failure.
    fn tell(&mut self, text: &str) {
        if !self.is_quiet {
            let _ = writeln!(self.err, "{text}").and_then(|()| self.err.flush());
        }
    }

    /// Shows why a file of seaworthy's own cannot be used.
    fn refuse(&mut self, files: &Files, finding: &Finding) -> Failure {
        let _ = self.complain(files, [finding]);
        Failure::Shown
    }

    /// Prints findings to standard error, with their excerpts.
    fn complain<'a>(&mut self, files: &Files, findings: impl IntoIterator<Item = &'a Finding>) -> io::Result<()> {
        let secrets = Secrets::default();
        let mut printer = Printer::new(files, &secrets);
        findings.into_iter().try_for_each(|finding| printer.finding(&mut self.err, None, finding))
    }
}

/// Frees it on another thread, which the program does not wait for when it ends.
fn discard(value: impl Send + 'static) {
    rayon::spawn(move || drop(value));
}

/// Writes a command's results. A reader that has left, such as `head`, does not change the status.
fn unless_closed(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Each thread reserves its stack, which counts where memory is capped. More of them gain little.
fn default_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(8)
}

pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { Status::CouldNotRun } else { Status::Clean } as u8);
        }
    };
    let mut console = Console::new(&arguments);
    crate::base::crash::print_only_places();
    // One kustomization or chart is rendered on one thread, so starting more would only cost time.
    let is_parallel = matches!(
        arguments.command,
        Command::Lint(_)
            | Command::CanI(_)
            | Command::Diff(_)
            | Command::Snapshot(_)
            | Command::Fetch(_)
            | Command::Graph(_)
            | Command::Init(_)
            | Command::Targets(_)
    );
    let threads = if is_parallel { console.jobs.unwrap_or_else(default_threads) } else { 1 };
    let result = match rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build() {
        Ok(pool) => crate::base::crash::catch(|| pool.install(|| dispatch(arguments.command, &mut console)))
            .unwrap_or_else(|| Err(Failure::Message(crate::base::crash::ASK.to_owned()))),
        Err(error) => Err(Failure::Message(format!("cannot start threads: {error}"))),
    };
    let status = match result.and_then(|status| unless_closed(console.out.flush()).map(|()| status)) {
        Ok(status) => status,
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Status::Clean,
        Err(failure) => {
            let _ = match failure {
                Failure::Message(message) => writeln!(console.err, "error: {}", printable(&message)),
                Failure::Output(error) => writeln!(console.err, "error: cannot write the output: {error}"),
                Failure::Shown => Ok(()),
            };
            Status::CouldNotRun
        }
    };
    let _ = console.err.flush();
    ExitCode::from(status as u8)
}

fn dispatch(command: Command, console: &mut Console) -> Result<Status, Failure> {
    match command {
        Command::Lint(arguments) => lint::run(&arguments, console),
        Command::Render(arguments) => render::run(&arguments, console),
        Command::Diff(arguments) => diff::run(&arguments, console),
        Command::Snapshot(arguments) => snapshot::run(&arguments, console),
        Command::CanI(arguments) => can_i::run(&arguments, console),
        Command::Fetch(arguments) => fetch::run(&arguments, console),
        Command::Graph(arguments) => graph::run(&arguments, console),
        Command::Test(arguments) => test::run(&arguments, console),
        Command::Init(arguments) => init::run(&arguments, console),
        Command::Targets(arguments) => about::targets(&arguments, console),
        Command::Rules(arguments) => about::rules(&arguments, console),
        Command::Explain { rule } => about::explain(&rule, console),
        Command::JsonSchema { file } => about::json_schema(file, console),
        Command::Completions { shell } => {
            // The generator panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "seaworthy", &mut script);
            Ok(console.out.write_all(&script).map(|()| Status::Clean)?)
        }
    }
}
