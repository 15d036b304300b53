//! Runs another program, such as `git` or a credential helper, and collects what it prints.

use std::fmt;
use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// The most that is read from a program that runs under a time limit.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;
/// How long to wait for the error output of a program that has failed.
const STDERR_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub enum RunError {
    CannotRun(io::Error),
    TimedOut,
    /// The program ended with a failure, and this is its error output.
    Failed(String),
}

impl RunError {
    /// The error in words, for a program called `name`.
    pub fn describe(&self, name: impl fmt::Display) -> String {
        match self {
            RunError::CannotRun(error) => format!("cannot run {name}: {error}"),
            RunError::TimedOut => format!("{name} does not finish in time"),
            RunError::Failed(stderr) => format!("{name}: {}", stderr.trim()),
        }
    }
}

/// Gives the program's standard output. A program that depends on a server needs a `timeout`,
/// which also limits the size of its output.
pub fn run(command: &mut Command, input: &[u8], timeout: Option<Duration>) -> Result<Vec<u8>, RunError> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(RunError::CannotRun)?;
    if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
        let input = input.to_vec();
        // If the program stops reading, its own message says why.
        std::thread::spawn(move || stdin.write_all(&input));
    }
    let max_bytes = if timeout.is_some() { MAX_OUTPUT_BYTES } else { u64::MAX };
    let stdout = read_in_background(child.stdout.take(), max_bytes);
    let stderr = read_in_background(child.stderr.take(), max_bytes);
    // Something that the program started, such as a shared ssh connection, may keep a pipe open.
    // So the reads have time limits of their own.
    if wait(&mut child, timeout)?.success() {
        stdout.recv_timeout(timeout.unwrap_or(Duration::MAX)).map_err(|_| RunError::TimedOut)
    } else {
        let stderr = stderr.recv_timeout(STDERR_TIMEOUT).unwrap_or_default();
        Err(RunError::Failed(String::from_utf8_lossy(&stderr).into_owned()))
    }
}

fn wait(child: &mut Child, timeout: Option<Duration>) -> Result<ExitStatus, RunError> {
    let Some(timeout) = timeout else { return child.wait().map_err(RunError::CannotRun) };
    let deadline = Instant::now() + timeout;
    loop {
        match child.try_wait() {
            Ok(Some(status)) => return Ok(status),
            Ok(None) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(5)),
            _ => {
                let _ = child.kill().and_then(|()| child.wait());
                return Err(RunError::TimedOut);
            }
        }
    }
}

fn read_in_background(pipe: Option<impl Read + Send + 'static>, max_bytes: u64) -> Receiver<Vec<u8>> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        if let Some(pipe) = pipe {
            let _ = pipe.take(max_bytes).read_to_end(&mut bytes);
        }
        let _ = sender.send(bytes);
    });
    receiver
}
