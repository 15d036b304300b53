//! Decides whether a source is this repository, and which directory is its root.
//!
//! A URL does not tell: the checkout may be a fork, and an OCI artifact has no URL in common with
//! it. So a source counts as this repository when the paths that are asked of it are found here.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::engines::Engines;
use crate::base::config::Pattern;
use crate::base::diagnostic::{Assumption, BuildError, BuildErrorKind, Subject, Unchecked};
use crate::base::lock::{self, FetchRequest, normal_url};
use crate::base::source::{EntryKind, Files, Span, path};
use crate::base::submodules;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::{self, unrendered::UnrenderedSource};
use crate::render::kustomize;

pub const REMEDY: &str =
    "run `seaworthy fetch`, or if a source is this repository, give its directory under `sources` in .seaworthy.yaml";

/// Where a unit takes its files from.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// The object that describes the source. Argo CD has none.
    pub object: Option<Subject>,
    pub url: Option<String>,
    /// The cluster has the object that describes the source.
    pub is_defined: bool,
    /// The source follows a tag, a version or a commit, as other people's repositories do.
    pub is_pinned: bool,
    /// The source follows a branch that is not a usual name for the main one, so it may hold other files.
    pub is_side_branch: bool,
    /// The cluster was bootstrapped from this source.
    pub is_bootstrap: bool,
    /// An OCI artifact or a bucket. Unlike a git repository, it can be made from any directory.
    pub is_artifact: bool,
    /// What to fetch if the source is another repository.
    pub request: Option<FetchRequest>,
}

impl Source {
    /// What tells the source from the others of its cluster.
    pub fn key(&self) -> String {
        match &self.object {
            Some(object) => object.to_string(),
            None => self.normal_url().unwrap_or_default(),
        }
    }

    pub fn title(&self) -> String {
        match &self.object {
            Some(object) => object.to_string(),
            None => wording::without_credentials(self.url.as_deref().unwrap_or_default()),
        }
    }

    /// The last part of the URL.
    pub fn repository_name(&self) -> Option<&str> {
        self.url.as_deref()?.trim_end_matches('/').rsplit('/').next()
    }

    fn normal_url(&self) -> Option<String> {
        self.url.as_deref().map(normal_url)
    }

    /// The spellings by which the config's `sources` may name it.
    fn names(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.normal_url());
        if let Some(Subject { kind, namespace, name }) = &self.object {
            names.push(format!("{kind}/{}/{name}", namespace.as_deref().unwrap_or_default()));
            names.push(format!("{kind}/{name}"));
        }
        names
    }
}

pub fn is_side_branch(branch: &str) -> bool {
    !["", "HEAD", "main", "master", "trunk"].contains(&branch.trim_start_matches("refs/heads/"))
}

/// Which repository a source is.
#[derive(Clone)]
enum Verdict {
    /// This one. `root` is the directory that the source's paths start at.
    Here {
        root: PathBuf,
        reason: &'static str,
        is_guess: bool,
    },
    Elsewhere {
        reason: &'static str,
    },
}

impl Verdict {
    fn here(root: &Path, reason: &'static str) -> Verdict {
        Verdict::Here { root: root.into(), reason, is_guess: false }
    }

    fn root(&self) -> Option<&Path> {
        match self {
            Verdict::Here { root, .. } => Some(root),
            Verdict::Elsewhere { .. } => None,
        }
    }
}

/// A source with the paths that units ask of it.
#[derive(Clone, Default)]
struct Asked {
    source: Source,
    paths: Vec<String>,
}

/// The sources of one cluster.
#[derive(Clone)]
pub struct Sources {
    /// Where a root could be, likeliest first.
    candidates: Vec<PathBuf>,
    /// The roots of the checkout's remotes, and of the sources that were found to be this repository, by URL.
    own_urls: BTreeMap<String, PathBuf>,
    /// The checkout's remotes.
    remotes: Vec<String>,
    /// The entry point lies where `flux bootstrap` puts one, in the repository that it syncs.
    is_in_clusters_directory: bool,
    /// The cluster's own directory.
    entry: PathBuf,
    /// By [`Source::key`], as are the verdicts.
    asked: BTreeMap<String, Asked>,
    verdicts: BTreeMap<String, Verdict>,
}

impl Sources {
    pub fn new(files: &Files, entry: &Path) -> Sources {
        let root = files.root();
        let mut candidates: Vec<PathBuf> =
            entry.ancestors().take_while(|directory| directory.starts_with(root)).map(PathBuf::from).collect();
        candidates.reverse();
        for top in files.list(root).unwrap_or_default() {
            let is_hidden = path::name(&top.path).starts_with('.');
            if top.kind == EntryKind::Directory && !is_hidden && !entry.starts_with(&top.path) {
                candidates.push(top.path);
            }
        }
        let remotes = Vec::from_iter(lock::remotes(files));
        Sources {
            candidates,
            own_urls: remotes.iter().map(|url| (url.clone(), root.to_path_buf())).collect(),
            remotes,
            is_in_clusters_directory: entry.starts_with(root.join("clusters")),
            entry: entry.to_owned(),
            asked: BTreeMap::new(),
            verdicts: BTreeMap::new(),
        }
    }

    /// Notes that `path` is asked of `source`. [`Sources::decide`] weighs all that has been asked.
    pub fn ask(&mut self, source: Source, path: &str) {
        let asked = self.asked.entry(source.key()).or_default();
        // A guess from paths alone is made again once the source's URL and revision are known.
        if source.is_defined && !asked.source.is_defined && !source.is_bootstrap {
            self.verdicts.remove(&source.key());
        }
        asked.source = source;
        if !kube::is_placeholder(path) && asked.paths.iter().all(|known| known != path) {
            asked.paths.push(path.to_owned());
        }
    }

    pub fn decide(&mut self, engines: &Engines) {
        let files = &engines.workspace.files;
        let has_own_source = self.has_a_remote_as_source();
        // A source that was found to be this repository vouches for others with its URL, so all are weighed twice.
        for _ in 0..2 {
            for (key, asked) in &self.asked {
                let earlier = self.verdicts.get(key);
                if earlier.and_then(Verdict::root).is_some() {
                    continue;
                }
                let verdict =
                    configured(engines, &asked.source).unwrap_or_else(|| self.guess(files, asked, has_own_source));
                match &verdict {
                    Verdict::Here { root, reason, is_guess } => {
                        tracing::debug!("{} is the directory {}: {reason}", asked.source.title(), files.display(root));
                        if let Some(url) = asked.source.normal_url().filter(|_| !is_guess) {
                            self.own_urls.entry(url).or_insert_with(|| root.clone());
                        }
                    }
                    Verdict::Elsewhere { reason } if earlier.is_none() => {
                        tracing::debug!("{} is another repository: {reason}", asked.source.title());
                    }
                    Verdict::Elsewhere { .. } => {}
                }
                self.verdicts.insert(key.clone(), verdict);
            }
        }
    }

    /// None for another repository.
    pub fn root(&self, source: &Source) -> Option<&Path> {
        self.verdicts.get(&source.key())?.root()
    }

    /// That the source is this repository, if only its paths say so.
    pub fn assumption(&self, source: &Source) -> Option<Assumption> {
        let is_guess = matches!(self.verdicts.get(&source.key())?, Verdict::Here { is_guess: true, .. });
        is_guess.then(|| Assumption::Source(source.title()))
    }

    /// The root of this repository or of a fetched one. `site` asks for the path `part` in it.
    pub fn open(&self, engines: &Engines, source: &Source, part: &str, site: Span) -> Option<PathBuf> {
        let workspace = &engines.workspace;
        match self.root(source) {
            Some(root) => Some(root.into()),
            None => workspace.fetched.get(&workspace.files, source.request.as_ref()?, part, site),
        }
    }

    /// The reason for an unchecked entry, where [`Sources::open`] gives nothing.
    pub fn why_unavailable(&self, source: &Source) -> String {
        if source.is_side_branch && self.is_a_remote(source) {
            format!("{} follows another branch of this repository, whose paths are not here", source.title())
        } else {
            format!("{} is not this repository", source.title())
        }
    }

    /// `has_own_source` says that some source of the cluster has this repository's URL.
    fn guess(&self, files: &Files, Asked { source, paths }: &Asked, has_own_source: bool) -> Verdict {
        let root = files.root();
        // Every repository has a root, so that path says nothing.
        let mut telling: Vec<&str> = paths.iter().map(|path| path.trim_start_matches('/')).collect();
        telling.retain(|path| path::join(root, path) != root);
        // A tenant's artifact often has a directory for each environment, which is not the cluster's of that name.
        if source.is_artifact && !source.is_bootstrap {
            telling.retain(|path| !self.leads_to_the_cluster(path));
        }
        let (best, found) = self.best_root(files, source, &telling);
        let own_root = source.normal_url().and_then(|url| self.own_urls.get(&url));
        let is_git = !source.is_artifact;

        if let Some(own_root) = own_root.filter(|_| source.is_bootstrap || !source.is_side_branch) {
            // The root of a remote is the checkout's. That of any other URL was only worked out from paths.
            let is_better = !self.is_a_remote(source) && found > count_found(files, own_root, &telling);
            let better = if is_better { best } else { own_root };
            return Verdict::here(better, "its URL is this repository's");
        }
        if source.is_pinned && is_git && !source.is_bootstrap && !self.own_urls.is_empty() && own_root.is_none() {
            return Verdict::Elsewhere { reason: "it is pinned, and its URL is not this repository's" };
        }
        if has_own_source && own_root.is_none() && self.has_another_name(source) {
            return Verdict::Elsewhere { reason: "the cluster has another source with this repository's URL" };
        }
        // A git repository has its paths at the top, unless this project holds a copy of it.
        let may_be_a_copy = self.remotes.is_empty() && found > 1;
        let is_plausible_root = best == root || source.is_bootstrap || source.is_artifact || may_be_a_copy;
        let is_guess = self.has_another_name(source) || self.is_branch_of_a_fork(source);
        if found > 0 && is_plausible_root && (source.is_bootstrap || found > 1 || found * 2 >= telling.len()) {
            let is_guess = is_guess || (source.is_artifact && !source.is_bootstrap && found == 1);
            return Verdict::Here { root: best.into(), reason: "the paths that are asked of it are there", is_guess };
        }
        if let Some(root) = self.directory_of_artifact(files, source, &telling) {
            let reason = "a directory has the artifact's name and the paths that are asked of it";
            return Verdict::Here { root, reason, is_guess: telling.len() < 2 && !self.is_named_after_us(source) };
        }
        let is_bootstrap = source.is_bootstrap && is_git;
        let is_uncontradicted = self.own_urls.is_empty() || source.url.is_none();
        if is_bootstrap && (telling.is_empty() || (self.is_in_clusters_directory && is_uncontradicted)) {
            return Verdict::here(root, "the cluster was bootstrapped from it");
        }
        let follows_main = !source.is_pinned && !source.is_side_branch;
        if follows_main && !telling.is_empty() && telling.iter().all(|path| self.is_a_typo(files, path)) {
            let reason = "each path that is asked of it is a typo away from one here";
            return Verdict::Here { root: root.into(), reason, is_guess };
        }
        Verdict::Elsewhere { reason: "the paths that are asked of it are not here" }
    }

    /// Whether `path` names the cluster's entry point, or a directory around it, under some candidate root.
    fn leads_to_the_cluster(&self, path: &str) -> bool {
        self.candidates.iter().any(|root| self.entry.starts_with(path::join(root, path)))
    }

    /// The one directory that an artifact is named after, and that has all of `paths`. Where only the artifact's root is
    /// asked for, its URL must name this repository too.
    fn directory_of_artifact(&self, files: &Files, source: &Source, paths: &[&str]) -> Option<PathBuf> {
        let name = source.repository_name().filter(|name| source.is_artifact && !name.is_empty())?;
        if paths.is_empty() && !self.is_named_after_us(source) {
            return None;
        }
        let mut named = self.candidates.iter().map(|candidate| candidate.join(name));
        let is_its_root = |it: &PathBuf| files.is_directory(it) && count_found(files, it, paths) == paths.len();
        let found = named.find(is_its_root)?;
        (!named.any(|other| is_its_root(&other))).then_some(found)
    }

    /// Whether the source's URL holds the owner and the name of a remote, as `ghcr.io/OWNER/NAME/app` does.
    fn is_named_after_us(&self, source: &Source) -> bool {
        let url = source.normal_url().unwrap_or_default();
        self.remotes
            .iter()
            .filter_map(|remote| remote.split_once('/'))
            .any(|(_, own)| url.contains(&format!("/{own}/")))
    }

    /// Whether a git source has another name than every remote of the checkout. A fork or a mirror keeps the name.
    fn has_another_name(&self, source: &Source) -> bool {
        let Some(url) = source.normal_url().filter(|url| !source.is_artifact && !kube::is_placeholder(url)) else {
            return false;
        };
        let name = url.rsplit('/').next();
        !source.is_bootstrap && !self.remotes.is_empty() && self.remotes.iter().all(|it| it.rsplit('/').next() != name)
    }

    /// Whether a source follows a side branch of a repository that is no remote of the checkout.
    fn is_branch_of_a_fork(&self, source: &Source) -> bool {
        let is_foreign =
            source.normal_url().is_some_and(|url| !kube::is_placeholder(&url) && !self.remotes.contains(&url));
        source.is_side_branch && !source.is_bootstrap && !self.remotes.is_empty() && is_foreign
    }

    fn is_a_remote(&self, source: &Source) -> bool {
        source.normal_url().is_some_and(|url| self.remotes.contains(&url))
    }

    fn has_a_remote_as_source(&self) -> bool {
        self.asked.values().any(|asked| self.is_a_remote(&asked.source))
    }

    /// The likeliest of the candidates under which most of `paths` exist, and how many do.
    fn best_root<'a>(&'a self, files: &'a Files, source: &Source, paths: &[&str]) -> (&'a Path, usize) {
        // A git repository has one root, so that of another source settles it.
        let mut known: Vec<&Path> = Vec::new();
        if !source.is_artifact && !source.is_bootstrap {
            known.extend(self.verdicts.values().filter_map(Verdict::root));
        }
        let mut best = (files.root(), 0);
        for candidate in &self.candidates {
            if known.is_empty() || candidate == files.root() || known.contains(&candidate.as_path()) {
                let found = count_found(files, candidate, paths);
                if found > best.1 {
                    best = (candidate, found);
                }
            }
        }
        best
    }

    fn is_a_typo(&self, files: &Files, written: &str) -> bool {
        let missing = path::join(files.root(), written);
        let parent = path::parent(&missing);
        // If a cluster has only this source, and nothing says that the checkout is another, less is enough.
        let is_the_only_one = self.asked.len() == 1 && self.own_urls.is_empty();
        is_near(files, &missing) || (is_the_only_one && parent != files.root() && files.is_directory(parent))
    }
}

fn count_found(files: &Files, root: &Path, paths: &[&str]) -> usize {
    paths.iter().filter(|path| files.locate(&path::join(root, path)).is_ok()).count()
}

/// Whether one mistyped name is all that keeps this path from being here.
fn is_near(files: &Files, missing: &Path) -> bool {
    let Some(wrong) = missing.ancestors().take_while(|part| files.locate(part).is_err()).last() else { return false };
    let name = path::name(wrong);
    let rest = missing.strip_prefix(wrong).unwrap_or(missing);
    files.list(path::parent(wrong)).unwrap_or_default().iter().any(|other| {
        strsim::osa_distance(name, path::name(&other.path)) <= 1 + name.len() / 8
            && files.is_directory(&path::join(&other.path, rest))
    })
}

/// What the config's `sources` says of this source, if it names it.
fn configured(engines: &Engines, source: &Source) -> Option<Verdict> {
    let names = source.names();
    let (_, directory) = engines.config.sources.iter().find(|(key, _)| {
        let patterns = [key.value.clone(), normal_url(&key.value)].map(Pattern::try_from);
        patterns.iter().flatten().any(|pattern| names.iter().any(|name| pattern.matches(name)))
    })?;
    let reason = "the config says so";
    let files = &engines.workspace.files;
    Some(match directory.as_ref().map(|directory| path::join(files.root(), directory)) {
        Some(directory) if is_readable(files, &directory) => Verdict::here(&directory, reason),
        Some(_) => Verdict::Elsewhere { reason: "the config names a checkout that is not there" },
        None => Verdict::Elsewhere { reason },
    })
}

fn is_readable(files: &Files, directory: &Path) -> bool {
    directory.starts_with(files.root()) || files.admitted(directory).is_some()
}

/// One entry for each directory under the config's `sources` that lies outside the project and cannot be read.
pub fn missing_checkouts(engines: &Engines) -> Vec<Unchecked> {
    let files = &engines.workspace.files;
    let mut entries = Vec::new();
    for (source, directory) in &engines.config.sources {
        if let Some(directory) = directory.as_ref().filter(|it| !is_readable(files, &path::join(files.root(), it))) {
            entries.push(Unchecked {
                what: format!("the checkout of {}", wording::without_credentials(&source.value)),
                reason: format!("{directory} is neither in this project nor in a git checkout beside it"),
                remedy: "clone the repository beside this one, and name it as `../NAME`",
                span: source.span,
            });
        }
    }
    entries
}

/// The real path of the directory that `path` names under a source's root.
pub fn directory(files: &Files, root: &Path, path: &Node) -> Result<PathBuf, BuildError> {
    let written = path.text().trim_start_matches('/');
    match files.locate(&path::join(root, written)) {
        Ok((directory, EntryKind::Directory)) => {
            submodules::problem(files, &directory, path.span).map_or(Ok(directory), Err)
        }
        Ok((_, EntryKind::File)) => {
            let message = format!("{written} is a file, and `path` must name a directory");
            Err(BuildErrorKind::MissingFile.at(path.span, message).key("path-is-a-file", &[written]))
        }
        Err(error) => {
            let mut problem = kustomize::missing::problem(files, root, written, path.span, &error);
            if let Some(meant) = found_nearer(files, root, written, path.span) {
                let meant = path::relative(root, &meant);
                problem.finding.help = Some(format!("did you mean `{meant}`? The path starts at the source's root"));
            }
            Err(problem)
        }
    }
}

/// The directory that `written` names if it starts somewhere between the root and the file that holds it.
fn found_nearer(files: &Files, root: &Path, written: &str, span: Span) -> Option<PathBuf> {
    let file = files.of(files.origin(span).span)?;
    let starts = file.path.ancestors().skip(1).take_while(|start| *start != root && start.starts_with(root));
    starts.map(|start| path::join(start, written)).find(|directory| files.is_directory(directory))
}

/// What a cluster lacks because [`directory`] failed.
pub fn unrendered(files: &Files, root: &Path, path: &Node) -> UnrenderedSource {
    kustomize::missing::gap(files, &path::join(root, path.text().trim_start_matches('/')))
}
