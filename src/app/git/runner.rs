//! The one place that starts `git`, with the environment that each use of it needs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::app::program::{self, RunError};

/// The transports that git may use to download. The others read this machine's files or run a program.
pub const TRANSPORTS: [&str; 4] = ["https", "http", "ssh", "git"];

/// A hook sets these for the top of the user's work tree, and git is run elsewhere.
const WORK_TREE_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];
/// A hook sets these to the objects of the user's repository, which a download must not touch.
const STORAGE_VARIABLES: [&str; 5] =
    ["GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_SHALLOW_FILE"];

pub struct Runner {
    pub directory: PathBuf,
    access: Access,
}

enum Access {
    /// git reads the repository around the directory, and may download nothing.
    Offline,
    /// git downloads into the directory, which is a bare repository.
    Online(Online),
}

#[derive(Clone, Copy)]
pub struct Online {
    /// How long a server may say nothing.
    pub idle_timeout: Duration,
    /// How long one run of git may take.
    pub total_timeout: Duration,
    /// Whether to stop ssh from asking questions. This replaces any ssh command that the user has set.
    pub uses_batch_ssh: bool,
}

impl Runner {
    pub fn offline(directory: &Path) -> Runner {
        Runner { directory: directory.into(), access: Access::Offline }
    }

    pub fn online(directory: &Path, settings: Online) -> Runner {
        Runner { directory: directory.into(), access: Access::Online(settings) }
    }

    /// What git prints, without white space around it.
    pub fn text(&self, arguments: &[&str]) -> Result<String, RunError> {
        let output = self.run(arguments, b"")?;
        Ok(String::from_utf8_lossy(&output).trim().to_owned())
    }

    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, RunError> {
        let timeout = match &self.access {
            Access::Offline => None,
            Access::Online(settings) => Some(settings.total_timeout),
        };
        program::run(&mut self.command(arguments), input, timeout)
    }

    /// The command, for a caller that reads its output as a stream.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.directory).env("LC_ALL", "C");
        for name in WORK_TREE_VARIABLES {
            command.env_remove(name);
        }
        match &self.access {
            Access::Offline => {
                command.args(["-c", "core.fsmonitor=false"]);
                // A git that is too old for the first variable is stopped by the second.
                command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
            }
            Access::Online(settings) => self.allow_downloads(&mut command, settings),
        }
        command.args(arguments);
        command
    }

    fn allow_downloads(&self, command: &mut Command, settings: &Online) {
        let seconds = settings.idle_timeout.as_secs();
        let low_speed_time = format!("http.lowSpeedTime={seconds}");
        for setting in ["gc.auto=0", "maintenance.auto=false", "http.lowSpeedLimit=1", &low_speed_time] {
            command.args(["-c", setting]);
        }
        for name in STORAGE_VARIABLES {
            command.env_remove(name);
        }
        command.env("GIT_DIR", &self.directory);
        command.env("GIT_ALLOW_PROTOCOL", TRANSPORTS.join(":"));
        command.env("GIT_TERMINAL_PROMPT", "0");
        if settings.uses_batch_ssh {
            command.env("GIT_SSH_COMMAND", format!("ssh -o BatchMode=yes -o ConnectTimeout={seconds}"));
        }
    }
}
