//! Remote bases and files, from what `fetch` has downloaded.

use std::path::PathBuf;
use std::sync::Arc;

use super::builder::Builder;
use crate::base::diagnostic::{BuildErrorKind, Unchecked};
use crate::base::lock::{self, FetchRequest, Select};
use crate::base::source::{EntryKind, File, Files, Span, path};
use crate::base::wording;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::kube::unrendered::UnrenderedSource;

/// The repository of a remote base, and the directory in it. None for a single file.
///
/// kustomize tries an HTTP URL as a file first and as a repository second. Offline, its form has to tell.
fn repository(entry: &str) -> Option<(FetchRequest, &str)> {
    let (url, query) = entry.split_once('?').unwrap_or((entry, ""));
    let revision = query_parameter(query, "ref").or(query_parameter(query, "version"));
    let bare = url.strip_prefix("git::").unwrap_or(url);
    let host_start = bare.find("://").map_or(0, |at| at + 3);
    let separators: &[char] = if host_start == 0 { &['/', ':'] } else { &['/'] };
    let (host, rest) = bare.split_at(host_start + bare[host_start..].find(separators)? + 1);
    let marked = rest
        .find("_git/")
        .map(|at| rest[at + 5..].find('/').map_or(rest.len(), |end| at + 5 + end))
        .or(rest.find("//"))
        .or(rest.find(".git/").map(|at| at + 4))
        .or(rest.ends_with(".git").then_some(rest.len()));
    if entry.starts_with("http") {
        let is_forge = ["/github.com/", "/gitlab.com/", "/bitbucket.org/"].iter().any(|forge| host.ends_with(forge));
        let is_manifest = [".yaml", ".yml", ".json"].iter().any(|extension| rest.ends_with(extension));
        let is_download = is_forge && rest.contains("/releases/") && rest.contains("/download/");
        if is_manifest || is_download || !(marked.is_some() || revision.is_some() || is_forge) {
            return None;
        }
    }
    let end = marked.or(rest.match_indices('/').nth(1).map(|(at, _)| at)).unwrap_or(rest.len());
    let host = if host_start == 0 && !host.contains('@') { "https://github.com/" } else { host };
    let select = Select::or_default(Select::Revision, &revision.unwrap_or("").replace("%2F", "/").replace("%2B", "+"));
    Some((FetchRequest::git(&format!("{host}{}", &rest[..end]), select)?, rest[end..].trim_matches('/')))
}

fn query_parameter<'a>(query: &'a str, name: &str) -> Option<&'a str> {
    query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

/// Whether this names the branch that the work tree is about to be merged into. A tag is another state.
fn is_own(files: &Files, url: &str, revision: &str) -> bool {
    matches!(revision, "" | "HEAD" | "main" | "master") && lock::remotes(files).contains(&lock::normal_url(url))
}

/// The real path of a file that this repository names by its URL on GitHub, or of a fetched one.
fn copy_of(workspace: &Workspace, url: &str, span: Span) -> Option<PathBuf> {
    let files = &workspace.files;
    let own = url.strip_prefix("https://raw.githubusercontent.com/").and_then(|rest| {
        let rest = rest.replacen("/refs/heads/", "/", 1);
        let [owner, name, revision, file] = rest.splitn(4, '/').collect::<Vec<_>>()[..] else { return None };
        let found = files.locate(&path::join(files.root(), file)).ok().filter(|(_, kind)| *kind == EntryKind::File);
        found.filter(|_| is_own(files, &format!("github.com/{owner}/{name}"), revision))
    });
    own.map(|(file, _)| file).or_else(|| workspace.fetched.get(files, &FetchRequest::file(url)?, "", span))
}

/// Of a query, only the revision is safe to show.
fn without_tokens(url: &str) -> String {
    let (before, query) = url.split_once('?').unwrap_or((url, ""));
    let revision = query.split('&').find(|pair| pair.starts_with("ref=") || pair.starts_with("version="));
    revision.map_or(before.to_owned(), |revision| format!("{before}?{revision}"))
}

impl Builder<'_, '_> {
    /// What a remote entry of `resources` or `components` names. If it cannot be used, this
    /// records why and returns None.
    pub fn remote_entry(&mut self, entry: &Node) -> Option<(PathBuf, EntryKind)> {
        let workspace = &self.run.engine.workspace;
        let written = entry.text();
        let repository = repository(written);
        self.facts.remote_bases.extend(repository.is_some().then_some(entry.span));
        let (root, part) = match repository {
            Some((request, part)) if is_own(&workspace.files, &request.address, request.request.select.parts().1) => {
                (Some(workspace.files.root().into()), Some(part))
            }
            Some((request, part)) => (workspace.fetched.get(&workspace.files, &request, part, entry.span), Some(part)),
            None => (copy_of(workspace, written, entry.span), None),
        };
        let Some(root) = root else {
            self.not_available("base", written, entry.span);
            self.accumulated.unrendered.push(UnrenderedSource::named([written]).at(entry.span));
            return None;
        };
        let Some(part) = part else { return Some((root, EntryKind::File)) };
        let shown = workspace.files.display(&root);
        self.facts.problems.push(match workspace.files.locate(&path::join(&root, part)) {
            Ok((directory, EntryKind::Directory)) if directory.starts_with(&root) => {
                return Some((directory, EntryKind::Directory));
            }
            Ok(_) => BuildErrorKind::Invalid
                .at(entry.span, format!("{part} is not a directory of {shown}"))
                .key("remote-not-a-directory", &[part, &shown]),
            Err(error) => super::missing::problem(&workspace.files, &root, part, entry.span, &error),
        });
        self.accumulated.unrendered.push(UnrenderedSource::broken());
        None
    }

    /// If the file at `url` is not available, this records why and returns None.
    pub fn remote_file(&mut self, url: &str, span: Span) -> Option<Arc<File>> {
        let workspace = &self.run.engine.workspace;
        let file = copy_of(workspace, url, span).and_then(|copy| workspace.files.read(&copy).ok());
        self.facts.files.extend(file.iter().map(|file| file.path.clone()));
        if file.is_none() {
            self.not_available("file", url, span);
        }
        file
    }

    fn not_available(&mut self, what: &str, url: &str, span: Span) {
        let what = format!("remote {what} {}", wording::without_credentials(&without_tokens(url)));
        let reason = "it is not available offline".to_owned();
        self.facts.unchecked.push(Unchecked { what, reason, remedy: lock::REMEDY, span });
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn splits_a_remote_base_into_repository_revision_and_directory() {
        let split = |entry| {
            super::repository(entry)
                .map(|(request, part)| format!("{} {} [{part}]", request.address, request.request.select))
        };
        for (entry, expected) in [
            ("github.com/a/b/c/d?ref=v1", "https://github.com/a/b revision v1 [c/d]"),
            ("https://github.com/a/b", "https://github.com/a/b  []"),
            ("https://git.example/a/b/c//d?timeout=9&version=x", "https://git.example/a/b/c revision x [d]"),
            ("git::https://git.example/a/b/c", "https://git.example/a/b  [c]"),
            ("git@git.example:a/b.git/c?ref=fix%2Fx", "git@git.example:a/b.git revision fix/x [c]"),
            ("ssh://git@git.example:2222/a/b.git", "ssh://git@git.example:2222/a/b.git  []"),
            ("https://git.example/a/b/_git/c/d", "https://git.example/a/b/_git/c  [d]"),
        ] {
            assert_eq!(split(entry).as_deref(), Some(expected));
        }
        assert_eq!(split("https://github.com/a/b/releases/download/v1/all.yaml"), None);
        assert_eq!(split("https://example.com/install/latest"), None);
    }
}
