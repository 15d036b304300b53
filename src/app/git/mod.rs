//! Reads a revision of the project's own repository with the `git` program. It writes nothing, not
//! even the index, and lets git download nothing.

mod tree;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::base::typo;

/// A hook sets these for the top of the work tree, and the project may lie below that.
const INHERITED: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// The repository around a directory. Paths that it gives are in that directory.
pub struct Git {
    directory: PathBuf,
}

impl Git {
    pub fn at(directory: &Path) -> Git {
        Git { directory: directory.into() }
    }

    /// The commit that `revision` names. `REV...` is where `HEAD` forked from `REV`, as for `git diff`.
    pub fn commit(&self, revision: &str) -> Result<String, String> {
        let fork = revision.strip_suffix("...").or_else(|| revision.strip_suffix("...HEAD"));
        let name = fork.unwrap_or(revision);
        if name.contains("..") && !name.contains(['{', ':']) {
            return Err(format!("`{revision}` is a range; name one revision, to compare the work tree with"));
        }
        // Peeling in a second step keeps `:/text` and the like whole.
        let resolve = |name: &str| self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
        let commit = resolve(name).and_then(|id| resolve(&format!("{id}^{{commit}}")));
        let commit = commit.ok().filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        if commit.is_none() && revision == "HEAD" && self.text(&["symbolic-ref", "--quiet", "HEAD"]).is_ok() {
            // A hook runs before the first commit too, when all is new.
            return self.text(&["hash-object", "-t", "tree", "--stdin"]);
        }
        let commit = commit.ok_or_else(|| self.why_unknown(name))?;
        if fork.is_none() {
            return Ok(commit);
        }
        self.text(&["merge-base", &commit, "HEAD"]).map_err(|_| match self.is_shallow() {
            Ok(true) => shallow(&format!("the commit where HEAD forked from `{name}`")),
            _ => format!("HEAD and `{name}` have no commit in common"),
        })
    }

    fn is_shallow(&self) -> Result<bool, String> {
        self.text(&["rev-parse", "--is-shallow-repository"]).map(|answer| answer == "true")
    }

    fn why_unknown(&self, name: &str) -> String {
        let is_shallow = match self.is_shallow() {
            Ok(is_shallow) => is_shallow,
            Err(reason) if reason.contains("not a git repository") => {
                return format!(
                    "{} is not in a git repository, so it has no revision `{name}`",
                    self.directory.display()
                );
            }
            Err(reason) => return reason,
        };
        let known = self.text(&["for-each-ref", "--format=%(refname:short)"]).unwrap_or_default();
        let remote = known.lines().find(|known| known.split_once('/').is_some_and(|(_, branch)| branch == name));
        match remote {
            Some(remote) => format!("git knows no revision `{name}`; did you mean `{remote}`?"),
            None if is_shallow => shallow(&format!("`{name}`")),
            None if known.is_empty() => format!("git knows no revision `{name}`: the repository has no commit yet"),
            None => {
                let hint = typo::did_you_mean(name, known.lines()).filter(|_| !name.contains(['~', '^']));
                format!("git knows no revision `{name}`{}", hint.map_or(String::new(), |hint| format!("; {hint}")))
            }
        }
    }

    fn text(&self, arguments: &[&str]) -> Result<String, String> {
        self.run(arguments, b"").map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned())
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
        let mut child = self.start(arguments)?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // If git stops reading, its own message says why.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output()
        });
        match output {
            Ok(output) if output.status.success() => Ok(output.stdout),
            Ok(output) => Err(format!("git: {}", String::from_utf8_lossy(&output.stderr).trim())),
            Err(error) => Err(format!("cannot run git: {error}")),
        }
    }

    fn start(&self, arguments: &[&str]) -> Result<Child, String> {
        let mut command = Command::new("git");
        command.current_dir(&self.directory).args(["-c", "core.fsmonitor=false"]).args(arguments);
        // A git that is too old for the first variable is stopped by the second.
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none"), ("LC_ALL", "C")]);
        for name in INHERITED {
            command.env_remove(name);
        }
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        started.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => "reading a revision needs the `git` program, which is not on PATH".to_owned(),
            _ => format!("cannot run git: {error}"),
        })
    }
}

fn shallow(what: &str) -> String {
    format!(
        "this is a shallow clone, and it does not have {what}\n  = help: get the history with `git fetch --unshallow`, \
         and a branch with `git fetch origin BRANCH:refs/remotes/origin/BRANCH`; for actions/checkout, set `fetch-depth: 0`"
    )
}
