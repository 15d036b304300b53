//! One commit of a git repository, by way of the `git` program and so with the user's git credentials.

use std::collections::BTreeSet;
use std::io::{self, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs};

use super::archive::{self, Top};
use super::cache::Draft;
use super::{FetchError, Job, TIMEOUTS_IN_ALL, versions};
use crate::app::git::runner::{Online, Runner, TRANSPORTS};
use crate::app::program::RunError;
use crate::base::lock::{Pin, Select};
use crate::base::wording;
use crate::lang::go::semver::Range;

const TAGS: &str = "refs/tags/";
const BRANCHES: &str = "refs/heads/";
/// A repository's own attributes would leave files out of the archive, change them or run a filter.
const ATTRIBUTES: &str = "* -export-ignore -export-subst -text -eol -ident -filter -working-tree-encoding\n";
/// Parts of git's error messages that mean that another attempt may succeed.
const TRANSIENT_ERRORS: [&str; 7] =
    ["Connection reset", "timed out", "early EOF", "RPC failed", "error: 429", "error: 50", "Temporary failure"];

/// A repository on a server, and the empty local one that it is fetched into.
struct Remote<'a> {
    git: Runner,
    url: &'a str,
}

struct Fetched {
    commit: String,
    /// The tag that led to the commit, if one did.
    tag: Option<String>,
}

/// The names of the references that a server has, such as `HEAD` and `refs/tags/v1`.
struct References<'a>(BTreeSet<&'a str>);

pub fn tree(job: &Job) -> Result<Pin, FetchError> {
    let cache = &job.fetcher.cache;
    let scratch = cache.draft();
    let remote = Remote::open(job, &scratch)?;
    let Fetched { commit, tag } = match (job.pinned, &job.want.request.select) {
        (Some(pin), _) => Fetched { tag: Some(pin.version.clone()), ..remote.fetch_commit(&pin.revision)? },
        (None, Select::Commit(commit)) => remote.fetch_commit(commit)?,
        (None, select) => remote.fetch_selected(select)?,
    };
    let digest = cache.put_directory(job.pinned, |directory| remote.export(&commit, directory))?;
    Ok(Pin { version: tag.unwrap_or_default(), revision: commit, layer_index: 0, digest })
}

pub fn newest_tag(job: &Job, range: &str) -> Result<String, FetchError> {
    let scratch = job.fetcher.cache.draft();
    let remote = Remote::open(job, &scratch)?;
    let listing = remote.run_with_retries(&["ls-remote", "--", remote.url])?;
    Ok(versions::choose_tag(range, References::parse(&listing).below(TAGS))?.to_owned())
}

/// Makes a bare repository in `directory`.
fn init(directory: &Path, idle_timeout: Duration) -> Result<Runner, String> {
    let settings = Online { idle_timeout, total_timeout: idle_timeout * TIMEOUTS_IN_ALL, uses_batch_ssh: false };
    let git = Runner::online(directory, settings);
    git.text(&["init", "--quiet", "--bare", "--template="]).map_err(describe)?;
    let has_own_ssh = ["GIT_SSH", "GIT_SSH_COMMAND"].iter().any(|name| env::var_os(name).is_some())
        || git.text(&["config", "core.sshCommand"]).is_ok();
    Ok(Runner::online(directory, Online { uses_batch_ssh: !has_own_ssh, ..settings }))
}

fn check_url(url: &str) -> Result<(), String> {
    let (is_known, rest) = match url.split_once("://") {
        Some((scheme, rest)) => (TRANSPORTS.contains(&scheme), rest),
        // ssh's short form, `user@host:path`.
        None => (url.split_once(':').is_some_and(|(host, path)| !host.contains('/') && !path.starts_with(':')), url),
    };
    if is_known && !rest.starts_with('-') && !rest.contains("@-") && !url.contains(char::is_control) {
        return Ok(());
    }
    Err(format!("git is only run for a URL with one of the transports {}", wording::list(TRANSPORTS)))
}

fn is_commit(text: &str) -> bool {
    (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl<'a> References<'a> {
    /// Reads the output of `git ls-remote`.
    fn parse(listing: &'a str) -> References<'a> {
        References(listing.lines().filter_map(|line| line.split_once('\t')).map(|(_, name)| name).collect())
    }

    /// The names that start with `prefix`, without it.
    fn below(&self, prefix: &'static str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(move |name| name.strip_prefix(prefix)).filter(|name| !name.ends_with("^{}"))
    }

    /// The whole name of the reference that `name` means, if it is safe to use as a refspec.
    fn find(&self, name: &str, select: &Select) -> Option<String> {
        let prefixes: &[&str] = match select {
            Select::Tag(_) => &[TAGS],
            Select::Branch(_) => &[BRANCHES],
            Select::Version(_) => &[],
            _ => &["", "refs/", TAGS, BRANCHES],
        };
        let mut candidates = prefixes.iter().map(|prefix| format!("{prefix}{name}"));
        let found = candidates.find(|candidate| self.0.contains(candidate.as_str()))?;
        (found == "HEAD" || (found.starts_with("refs/") && !found.contains([':', '*']))).then_some(found)
    }
}

impl<'a> Remote<'a> {
    fn open(job: &'a Job, scratch: &Draft) -> Result<Remote<'a>, String> {
        check_url(&job.address)?;
        fs::create_dir_all(scratch.path.join("info"))
            .and_then(|()| fs::write(scratch.path.join("info/attributes"), ATTRIBUTES))
            .map_err(|error| job.fetcher.cache.unwritable(&error))?;
        Ok(Remote { git: init(&scratch.path, job.fetcher.client.timeout)?, url: &job.address })
    }

    /// Fetches a tag or a branch. git is only given names that the server has listed.
    fn fetch_selected(&self, select: &Select) -> Result<Fetched, FetchError> {
        let listing = self.run_with_retries(&["ls-remote", "--", self.url])?;
        let references = References::parse(&listing);
        let text = if *select == Select::Default { "HEAD" } else { select.parts().1 };
        let name = match (references.find(text, select), select) {
            (Some(name), _) => name,
            (None, Select::Revision(_)) if is_commit(text) => return self.fetch_commit(text),
            (None, Select::Version(_) | Select::Revision(_)) if Range::parse(text).is_some() => {
                format!("{TAGS}{}", versions::choose_tag(text, references.below(TAGS))?)
            }
            (None, _) => {
                let known = references.below(TAGS).chain(references.below(BRANCHES));
                return Err(FetchError::no_such(format!("the repository has no `{text}`"), text, known));
            }
        };
        self.run_with_retries(&["fetch", "--quiet", "--no-tags", "--depth=1", "--", self.url, &name])?;
        Ok(Fetched { commit: self.commit_of("FETCH_HEAD")?, tag: name.strip_prefix(TAGS).map(str::to_owned) })
    }

    /// Fetches a commit by its name, which may be shortened.
    fn fetch_commit(&self, name: &str) -> Result<Fetched, FetchError> {
        if !is_commit(name) {
            return Err(FetchError::Other(format!("`{name}` is not the name of a commit")));
        }
        // A short name needs the whole history, and so does a server that only hands out its branches and tags.
        if self.git.text(&["fetch", "--quiet", "--no-tags", "--depth=1", "--", self.url, name]).is_err() {
            let branches = "+refs/heads/*:refs/all/heads/*";
            let tags = "+refs/tags/*:refs/all/tags/*";
            self.run_with_retries(&["fetch", "--quiet", "--", self.url, branches, tags])?;
        }
        match self.commit_of(name) {
            Ok(commit) if commit.starts_with(&name.to_lowercase()) => Ok(Fetched { commit, tag: None }),
            _ => Err(FetchError::Absent(format!("the repository has no commit {name}"))),
        }
    }

    /// Unpacks a commit's archive while git makes it, since a small repository can describe an endless tree.
    fn export(&self, commit: &str, directory: &Path) -> Result<(), String> {
        let mut command = self.git.command(&["archive", "--format=tar", commit]);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| RunError::CannotRun(error).describe("git"))?;
        let unpacked = child.stdout.take().map_or(Ok(()), |tar| unpack_to_end(BufReader::new(tar), directory));
        let succeeded = child.wait().is_ok_and(|status| status.success());
        unpacked?;
        if succeeded { Ok(()) } else { Err(format!("git cannot make an archive of commit {commit}")) }
    }

    fn commit_of(&self, name: &str) -> Result<String, String> {
        self.git.text(&["rev-parse", "--verify", &format!("{name}^{{commit}}")]).map_err(describe)
    }

    fn run_with_retries(&self, arguments: &[&str]) -> Result<String, String> {
        for pause in super::PAUSES {
            match self.git.text(arguments) {
                Err(error) if is_transient(&error) => std::thread::sleep(pause),
                result => return result.map_err(describe),
            }
        }
        self.git.text(arguments).map_err(describe)
    }
}

/// git fails unless the padding at the end of its archive is read too.
fn unpack_to_end(mut tar: impl io::Read, directory: &Path) -> Result<(), String> {
    archive::unpack(&mut tar, directory, Top::Keep)?;
    let _ = io::copy(&mut tar, &mut io::sink());
    Ok(())
}

fn is_transient(error: &RunError) -> bool {
    let RunError::Failed(stderr) = error else { return false };
    let summary = summarize(stderr);
    TRANSIENT_ERRORS.iter().any(|part| summary.contains(part))
}

fn describe(error: RunError) -> String {
    match error {
        RunError::Failed(stderr) => summarize(&stderr),
        error => error.describe("git"),
    }
}

/// git's error output on one line, with no more of each URL than is safe to show.
fn summarize(stderr: &str) -> String {
    let lines = stderr.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("remote:")).take(3);
    let words = lines.flat_map(str::split_whitespace).filter(|word| *word != "fatal:");
    let words: Vec<String> = words.map(without_secrets).collect();
    if words.is_empty() { "git fails".to_owned() } else { words.join(" ") }
}

/// Removes the login and the query from a word that is a URL.
fn without_secrets(word: &str) -> String {
    match word.split_once('?') {
        Some((before_query, _)) if word.contains("://") => wording::without_credentials(before_query),
        _ => wording::without_credentials(word),
    }
}
