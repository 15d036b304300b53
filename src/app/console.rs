//! Standard output and standard error, and the ways in which a command can end.

use std::io::{self, IsTerminal, Read, Write};

use codespan_reporting::term::termcolor::{BufferedStandardStream, ColorChoice};

use crate::app::report::text::Printer;
use crate::app::report::{Secrets, printable};
use crate::base::diagnostic::Finding;
use crate::base::source::Files;
use crate::project::ConfigError;

/// The exit status.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Clean = 0,
    Errors = 1,
    CouldNotRun = 2,
}

impl Status {
    pub fn errors_if(has_errors: bool) -> Status {
        if has_errors { Status::Errors } else { Status::Clean }
    }
}

/// Why a command could not run.
pub enum CommandError {
    Message(String),
    Config(ConfigError),
    /// The reason has been printed already, with its excerpt.
    Shown,
    Output(io::Error),
}

impl From<io::Error> for CommandError {
    fn from(error: io::Error) -> CommandError {
        CommandError::Output(error)
    }
}

impl From<ConfigError> for CommandError {
    fn from(error: ConfigError) -> CommandError {
        CommandError::Config(error)
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Color {
    Auto,
    Always,
    Never,
}

impl Color {
    fn choice(self, is_terminal: bool) -> ColorChoice {
        match self {
            Color::Always => ColorChoice::Always,
            Color::Auto if is_terminal => ColorChoice::Auto,
            Color::Auto | Color::Never => ColorChoice::Never,
        }
    }
}

/// Results go to `out`, and everything else to `err`.
pub struct Console {
    pub out: BufferedStandardStream,
    pub err: BufferedStandardStream,
    pub is_quiet: bool,
}

impl Console {
    pub fn new(color: Color, is_quiet: bool) -> Console {
        Console {
            out: BufferedStandardStream::stdout(color.choice(io::stdout().is_terminal())),
            err: BufferedStandardStream::stderr(color.choice(io::stderr().is_terminal())),
            is_quiet,
        }
    }

    /// Says on standard error what was done. It is no failure if nobody listens.
    pub fn tell(&mut self, text: &str) {
        if !self.is_quiet {
            let _ = writeln!(self.err, "{text}").and_then(|()| self.err.flush());
        }
    }

    pub fn warn(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.err, "warning: {}", printable(text))
    }

    /// Shows why one of seaworthy's own files cannot be used.
    pub fn refuse(&mut self, files: &Files, finding: &Finding) -> CommandError {
        let _ = self.print_findings(files, [finding]);
        CommandError::Shown
    }

    /// Prints findings to standard error, with their excerpts.
    pub fn print_findings<'a>(
        &mut self,
        files: &Files,
        findings: impl IntoIterator<Item = &'a Finding>,
    ) -> io::Result<()> {
        let secrets = Secrets::default();
        let mut printer = Printer::new(files, &secrets);
        for finding in findings {
            printer.finding(&mut self.err, None, finding)?;
        }
        Ok(())
    }

    /// Flushes both streams, and says why the command could not run if it could not.
    pub fn finish(mut self, result: Result<Status, CommandError>) -> Status {
        let flushed = result.and_then(|status| unless_closed(self.out.flush()).map(|()| status));
        let status = match flushed {
            Ok(status) => status,
            Err(CommandError::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Status::Clean,
            Err(error) => {
                let _ = self.print_error(error);
                Status::CouldNotRun
            }
        };
        let _ = self.err.flush();
        status
    }

    fn print_error(&mut self, error: CommandError) -> io::Result<()> {
        match error {
            CommandError::Message(message) => writeln!(self.err, "error: {}", printable(&message)),
            CommandError::Config(error) => self.print_findings(&error.workspace.files, [&*error.finding]),
            CommandError::Output(error) => writeln!(self.err, "error: cannot write the output: {error}"),
            CommandError::Shown => Ok(()),
        }
    }
}

/// Takes the result of a write. A reader that has left, such as `head`, does not change the exit status.
pub fn unless_closed(written: io::Result<()>) -> Result<(), CommandError> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn read_standard_input() -> Result<Vec<u8>, CommandError> {
    let mut bytes = Vec::new();
    match io::stdin().read_to_end(&mut bytes) {
        Ok(_) => Ok(bytes),
        Err(error) => Err(CommandError::Message(format!("cannot read standard input: {error}"))),
    }
}

/// Prints the program's `tracing` events to standard error, for `--verbose`.
pub fn start_logging() {
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_writer(|| LogWriter)
        .without_time()
        .with_level(false);
    // A program that embeds seaworthy may have a subscriber of its own.
    let _ = tracing::subscriber::set_global_default(subscriber.finish());
}

/// Gets one event at a time, and keeps text from the repository from becoming a line or a command of its own.
struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = crate::app::report::one_line(String::from_utf8_lossy(event).trim_end());
        writeln!(io::stderr(), "debug: {}", line.trim_start_matches("seaworthy::"))?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
