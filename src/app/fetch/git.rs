//! One commit of a git repository, by way of the `git` program and so with the user's git credentials.

use std::collections::BTreeMap;
use std::io::{self, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use super::archive::{self, Top};
use super::{Job, TIMEOUTS_IN_ALL, program, versions};
use crate::base::lock::{Pin, Select};
use crate::base::typo;
use crate::base::wording;
use crate::lang::go::semver::Range;

/// The others read this machine's files or run a program.
const TRANSPORTS: [&str; 4] = ["https", "http", "ssh", "git"];
/// A repository's own attributes would leave files out of the archive, change them or run a filter.
const ATTRIBUTES: &str = "* -export-ignore -export-subst -text -eol -ident -filter -working-tree-encoding\n";
/// A git hook sets these to the user's own repository.
#[rustfmt::skip]
const INHERITED: [&str; 7] = [
    "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR",
    "GIT_NAMESPACE", "GIT_SHALLOW_FILE",
];
/// In what git says when another attempt may go better.
const PASSING_TROUBLES: [&str; 7] =
    ["Connection reset", "timed out", "early EOF", "RPC failed", "error: 429", "error: 50", "Temporary failure"];

struct Git<'a> {
    /// A bare repository of its own.
    directory: &'a Path,
    url: &'a str,
    timeout: Duration,
    /// The user has not said how ssh is to be run.
    is_plain_ssh: bool,
}

pub fn tree(job: &Job) -> Result<Pin, String> {
    let url = job.want.address.as_str();
    let cache = &job.fetcher.cache;
    check_url(url)?;
    let scratch = cache.draft();
    let mut git = Git { directory: &scratch.path, url, timeout: job.fetcher.client.timeout, is_plain_ssh: false };
    fs::create_dir_all(git.directory.join("info"))
        .and_then(|()| fs::write(git.directory.join("info/attributes"), ATTRIBUTES))
        .map_err(|error| cache.unwritable(&error))?;
    git.run(&["init", "--quiet", "--bare", "--template="])?;
    git.is_plain_ssh = ["GIT_SSH", "GIT_SSH_COMMAND"].iter().all(|name| env::var_os(name).is_none())
        && git.run(&["config", "core.sshCommand"]).is_err();

    let (version, commit) = match (job.pinned, &job.want.request.select) {
        (Some(pin), _) => (pin.version.clone(), git.fetch_commit(&pin.revision)?),
        (None, Select::Commit(commit)) => (String::new(), git.fetch_commit(commit)?),
        (None, select) => git.fetch_selected(select)?,
    };
    let digest = cache.put_directory(job.pinned, |directory| git.export(&commit, directory))?;
    Ok(Pin { version, revision: commit, layer_index: 0, digest })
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

impl Git<'_> {
    /// The tag or branch that is meant, and its commit. git is only given names that the server has listed.
    fn fetch_selected(&self, select: &Select) -> Result<(String, String), String> {
        let listed = self.run_online(&["ls-remote", "--", self.url])?;
        let all: BTreeMap<&str, &str> =
            listed.lines().filter_map(|line| line.split_once('\t')).map(|(id, name)| (name, id)).collect();
        let below = |prefix: &'static str| {
            all.keys().filter_map(move |name| name.strip_prefix(prefix)).filter(|name| !name.ends_with("^{}"))
        };
        let text = select.parts().1;
        let prefixes: &[&str] = match select {
            Select::Tag(_) => &["refs/tags/"],
            Select::Branch(_) => &["refs/heads/"],
            Select::Version(_) => &[],
            _ => &["", "refs/", "refs/tags/", "refs/heads/"],
        };
        let text = if *select == Select::Default { "HEAD" } else { text };
        let named =
            prefixes.iter().map(|prefix| format!("{prefix}{text}")).find(|name| all.contains_key(name.as_str()));
        let name = match (named, select) {
            (Some(name), _) if name == "HEAD" || (name.starts_with("refs/") && !name.contains([':', '*'])) => name,
            (_, Select::Revision(_)) if is_commit(text) => return Ok((String::new(), self.fetch_commit(text)?)),
            (_, Select::Version(_) | Select::Revision(_)) if Range::parse(text).is_some() => {
                format!("refs/tags/{}", versions::choose_tag(text, below("refs/tags/"))?)
            }
            _ => {
                let hint = typo::did_you_mean(text, below("refs/tags/").chain(below("refs/heads/")));
                return Err(format!(
                    "the repository has no `{text}`{}",
                    hint.map_or(String::new(), |it| format!("; {it}"))
                ));
            }
        };
        self.run_online(&["fetch", "--quiet", "--no-tags", "--depth=1", "--", self.url, &name])?;
        Ok((name.strip_prefix("refs/tags/").unwrap_or("").to_owned(), self.commit_of("FETCH_HEAD")?))
    }

    /// Gives its whole name.
    fn fetch_commit(&self, commit: &str) -> Result<String, String> {
        if !is_commit(commit) {
            return Err(format!("`{commit}` is not the name of a commit"));
        }
        // A short name needs the whole history, and so does a server that only hands out its branches and tags.
        if self.run(&["fetch", "--quiet", "--no-tags", "--depth=1", "--", self.url, commit]).is_err() {
            self.run_online(&[
                "fetch",
                "--quiet",
                "--",
                self.url,
                "+refs/heads/*:refs/all/heads/*",
                "+refs/tags/*:refs/all/tags/*",
            ])?;
        }
        let found = self.commit_of(commit).ok().filter(|found| found.starts_with(&commit.to_lowercase()));
        found.ok_or_else(|| format!("the repository has no commit {commit}"))
    }

    /// Reads the archive as git makes it, since a small repository can describe an endless tree.
    fn export(&self, commit: &str, directory: &Path) -> Result<(), String> {
        let mut command = self.command(&["archive", "--format=tar", commit]);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| format!("cannot run git: {error}"))?;
        let unpacked = child.stdout.take().map_or(Ok(()), |tar| {
            let mut tar = BufReader::new(tar);
            // git fails unless the padding at the end is read too.
            archive::unpack(&mut tar, directory, Top::Keep).map(|()| drop(io::copy(&mut tar, &mut io::sink())))
        });
        let succeeded = child.wait().is_ok_and(|status| status.success());
        unpacked.and(if succeeded { Ok(()) } else { Err(format!("git cannot make an archive of commit {commit}")) })
    }

    fn commit_of(&self, name: &str) -> Result<String, String> {
        Ok(self.run(&["rev-parse", "--verify", &format!("{name}^{{commit}}")])?.trim().to_owned())
    }

    fn run_online(&self, arguments: &[&str]) -> Result<String, String> {
        for pause in super::PAUSES {
            match self.run(arguments) {
                Err(reason) if PASSING_TROUBLES.iter().any(|trouble| reason.contains(trouble)) => {
                    std::thread::sleep(pause)
                }
                result => return result,
            }
        }
        self.run(arguments)
    }

    fn run(&self, arguments: &[&str]) -> Result<String, String> {
        program::text(&mut self.command(arguments), "", self.timeout * TIMEOUTS_IN_ALL).map_err(|said| complaint(&said))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        let seconds = self.timeout.as_secs();
        let settings =
            ["gc.auto=0", "maintenance.auto=false", "http.lowSpeedLimit=1", &format!("http.lowSpeedTime={seconds}")];
        command.args(settings.iter().flat_map(|setting| ["-c", setting])).args(arguments).current_dir(self.directory);
        command.env("GIT_DIR", self.directory).env("GIT_ALLOW_PROTOCOL", TRANSPORTS.join(":"));
        command.env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C");
        for name in INHERITED {
            command.env_remove(name);
        }
        if self.is_plain_ssh {
            command.env("GIT_SSH_COMMAND", format!("ssh -o BatchMode=yes -o ConnectTimeout={seconds}"));
        }
        command
    }
}

/// What git said, on one line, with no more of each URL than is safe to show.
fn complaint(said: &str) -> String {
    let lines = said.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("remote:")).take(3);
    let shown = |word: &str| {
        wording::without_credentials(word.split('?').next().filter(|_| word.contains("://")).unwrap_or(word))
    };
    let all: Vec<String> = lines.flat_map(str::split_whitespace).filter(|word| *word != "fatal:").map(shown).collect();
    if all.is_empty() { "git fails".to_owned() } else { all.join(" ") }
}
