//! Reads a revision of the project's own repository with the `git` program. It writes nothing, not
//! even the index, and lets git download nothing.

pub(super) mod runner;
mod tree;

use std::io;
use std::path::Path;

use super::program::RunError;
use crate::base::typo;
use runner::Runner;

/// The repository around a directory. Paths that it gives are in that directory.
pub struct Git {
    runner: Runner,
}

impl Git {
    pub fn at(directory: &Path) -> Git {
        Git { runner: Runner::offline(directory) }
    }

    /// The commit that `revision` names. `REV...` is where `HEAD` forked from `REV`, as for `git diff`.
    pub fn commit(&self, revision: &str) -> Result<String, String> {
        let fork = revision.strip_suffix("...").or_else(|| revision.strip_suffix("...HEAD"));
        let name = fork.unwrap_or(revision);
        if name.contains("..") && !name.contains(['{', ':']) {
            return Err(format!("`{revision}` is a range; name one revision, to compare the work tree with"));
        }
        let commit = self.find_commit(name);
        if commit.is_none() && revision == "HEAD" && self.runner.text(&["symbolic-ref", "--quiet", "HEAD"]).is_ok() {
            // A hook runs before the first commit too, when all is new.
            return self.runner.text(&["hash-object", "-t", "tree", "--stdin"]).map_err(describe);
        }
        let commit = commit.ok_or_else(|| self.why_unknown(name))?;
        if fork.is_none() {
            return Ok(commit);
        }
        self.runner.text(&["merge-base", &commit, "HEAD"]).map_err(|_| match self.is_shallow() {
            Ok(true) => shallow(&format!("the commit where HEAD forked from `{name}`")),
            _ => format!("HEAD and `{name}` have no commit in common"),
        })
    }

    fn is_shallow(&self) -> Result<bool, RunError> {
        self.runner.text(&["rev-parse", "--is-shallow-repository"]).map(|answer| answer == "true")
    }

    fn why_unknown(&self, name: &str) -> String {
        let is_shallow = match self.is_shallow() {
            Ok(is_shallow) => is_shallow,
            Err(RunError::Failed(stderr)) if stderr.contains("not a git repository") => {
                return format!(
                    "{} is not in a git repository, so it has no revision `{name}`",
                    self.runner.directory.display()
                );
            }
            Err(error) => return describe(error),
        };
        let known = self.runner.text(&["for-each-ref", "--format=%(refname:short)"]).unwrap_or_default();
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

    fn find_commit(&self, name: &str) -> Option<String> {
        // Peeling in a second step keeps `:/text` and the like whole.
        let object = self.find_object(name)?;
        let commit = self.find_object(&format!("{object}^{{commit}}"))?;
        commit.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(commit)
    }

    fn find_object(&self, name: &str) -> Option<String> {
        self.runner.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", name]).ok()
    }
}

fn describe(error: RunError) -> String {
    match error {
        RunError::CannotRun(error) if error.kind() == io::ErrorKind::NotFound => {
            "reading a revision needs the `git` program, which is not on PATH".to_owned()
        }
        error => error.describe("git"),
    }
}

fn shallow(what: &str) -> String {
    format!(
        "this is a shallow clone, and it does not have {what}\n  = help: get the history with `git fetch --unshallow`, \
         and a branch with `git fetch origin BRANCH:refs/remotes/origin/BRANCH`; for actions/checkout, set `fetch-depth: 0`"
    )
}
