//! Decides whether a source is this repository, and which directory is its root.
//!
//! A URL does not tell: the checkout may be a fork, and an OCI artifact has no URL in common with
//! it. So a source counts as this repository when the paths that are asked of it are found here.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Engines;
use crate::base::config::Pattern;
use crate::base::diagnostic::{BuildError, BuildErrorKind};
use crate::base::lock::{self, FetchRequest, normal_url};
use crate::base::source::{EntryKind, Files, Span, path};
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::unrendered::UnrenderedSource;
use crate::render::kustomize;

pub const REMEDY: &str =
    "run `seaworthy fetch`, or if a source is this repository, give its folder under `sources` in .seaworthy.yaml";

#[derive(Clone, Debug, Default)]
pub struct Source {
    /// `Kind/namespace/name`. Argo CD has none.
    pub name: String,
    pub url: String,
    /// The cluster has the Flux object that describes it.
    pub is_defined: bool,
    /// To a tag, a version or a commit, as other people's repositories are.
    pub is_pinned: bool,
    /// A branch that is not a usual name for the main one, so that it may hold other files.
    pub is_side_branch: bool,
    /// It is the one that Flux was bootstrapped from.
    pub is_bootstrap: bool,
    /// What to fetch if it is another repository.
    pub want: Option<FetchRequest>,
}

impl Source {
    fn key(&self) -> String {
        if self.name.is_empty() { normal_url(&self.url) } else { self.name.clone() }
    }

    pub fn title(&self) -> String {
        if self.name.is_empty() {
            wording::without_credentials(&self.url)
        } else {
            self.name.replacen('/', " ", 1).replace(" /", " ")
        }
    }
}

pub fn is_side_branch(branch: &str) -> bool {
    !["", "HEAD", "main", "master", "trunk"].contains(&branch.trim_start_matches("refs/heads/"))
}

/// The sources of one cluster.
pub struct Sources {
    /// Where a root could be, likeliest first.
    candidates: Vec<PathBuf>,
    /// The checkout's remotes, and those of the sources that were found to be it.
    own_urls: BTreeMap<String, PathBuf>,
    /// The entry point lies where `flux bootstrap` puts one, in the repository that it syncs.
    is_in_clusters_directory: bool,
    asked: BTreeMap<String, (Source, Vec<String>)>,
    roots: BTreeMap<String, Option<PathBuf>>,
}

impl Sources {
    pub fn new(files: &Files, entry: &Path) -> Sources {
        let root = files.root();
        let mut candidates: Vec<PathBuf> =
            entry.ancestors().take_while(|directory| directory.starts_with(root)).map(PathBuf::from).collect();
        candidates.reverse();
        let subdirectories = files
            .list(root)
            .unwrap_or_default()
            .into_iter()
            .filter(|it| it.kind == EntryKind::Directory && !path::name(&it.path).starts_with('.'));
        candidates.extend(subdirectories.map(|it| it.path).filter(|directory| !entry.starts_with(directory)));
        let own_urls = lock::remotes(files).into_iter().map(|url| (url, root.to_path_buf())).collect();
        Sources {
            is_in_clusters_directory: entry.starts_with(root.join("clusters")),
            candidates,
            own_urls,
            asked: BTreeMap::new(),
            roots: BTreeMap::new(),
        }
    }

    /// Notes that `path` is asked of `source`. [`Sources::decide`] weighs all that has been asked.
    pub fn ask(&mut self, source: Source, path: &str) {
        let (known, paths) = self.asked.entry(source.key()).or_default();
        // A guess from paths alone is made again once the source's URL and revision are known.
        if source.is_defined && !known.is_defined && !source.is_bootstrap {
            self.roots.remove(&source.key());
        }
        *known = source;
        paths.extend(Some(path.to_owned()).filter(|path| !paths.contains(path) && !crate::kube::is_placeholder(path)));
    }

    pub fn decide(&mut self, engines: &Engines) {
        // A source that was found to be this repository vouches for others with its URL.
        for _ in 0..2 {
            for (key, (source, paths)) in &self.asked {
                if self.roots.get(key).is_some_and(Option::is_some) {
                    continue;
                }
                let root =
                    configured(engines, source).unwrap_or_else(|| self.guess(&engines.workspace.files, source, paths));
                if let Some(root) = root.as_ref().filter(|_| !source.url.is_empty()) {
                    self.own_urls.entry(normal_url(&source.url)).or_insert_with(|| root.clone());
                }
                self.roots.insert(key.clone(), root);
            }
        }
    }

    /// None for another repository.
    pub fn root(&self, source: &Source) -> Option<&Path> {
        self.roots.get(&source.key())?.as_deref()
    }

    /// The root of this repository or of a fetched one. `site` asks for the path `part` in it.
    pub fn open(&self, engines: &Engines, source: &Source, part: &str, site: Span) -> Option<PathBuf> {
        let workspace = &engines.workspace;
        let fetched = || workspace.fetched.get(&workspace.files, source.want.as_ref()?, part, site);
        self.root(source).map(PathBuf::from).or_else(fetched)
    }

    fn guess(&self, files: &Files, source: &Source, paths: &[String]) -> Option<PathBuf> {
        let root = files.root();
        // Every repository has a root, so that path says nothing.
        let telling: Vec<&str> =
            paths.iter().map(|path| path.trim_start_matches('/')).filter(|it| path::join(root, it) != root).collect();
        let found =
            |directory: &Path| telling.iter().filter(|it| files.locate(&path::join(directory, it)).is_ok()).count();
        // A git repository has one root. Only an artifact can be made from another directory.
        let is_git = !source.url.starts_with("oci://")
            && !source.name.starts_with("OCIRepository/")
            && !source.name.starts_with("Bucket/");
        let known: Vec<&PathBuf> = self.roots.values().flatten().filter(|_| is_git && !source.is_bootstrap).collect();
        let candidates = self
            .candidates
            .iter()
            .filter(|directory| known.is_empty() || *directory == root || known.contains(directory));
        let best = candidates.rev().map(|directory| (found(directory), directory)).max_by_key(|(found, _)| *found)?;
        if let Some(own) =
            self.own_urls.get(&normal_url(&source.url)).filter(|_| source.is_bootstrap || !source.is_side_branch)
        {
            return Some(if best.0 > found(own) { best.1 } else { own }.clone());
        }
        if source.is_pinned
            && is_git
            && !source.is_bootstrap
            && !self.own_urls.is_empty()
            && !self.own_urls.contains_key(&normal_url(&source.url))
        {
            return None;
        }
        if best.0 > 0 && (source.is_bootstrap || best.0 > 1 || best.0 * 2 >= telling.len()) {
            return Some(best.1.clone());
        }
        // If a cluster has only this source, and nothing says that the checkout is another, less is enough.
        let is_the_only_one = self.asked.len() == 1 && self.own_urls.is_empty();
        let is_a_typo = |it: &&str| {
            let missing = path::join(root, it);
            let parent = path::parent(&missing);
            is_near(files, &missing) || (is_the_only_one && parent != root && files.is_directory(parent))
        };
        if source.is_bootstrap
            && is_git
            && self.is_in_clusters_directory
            && (self.own_urls.is_empty() || source.url.is_empty())
        {
            return Some(root.to_path_buf());
        }
        let is_here = if telling.is_empty() {
            source.is_bootstrap && is_git
        } else {
            !source.is_pinned && !source.is_side_branch && telling.iter().all(is_a_typo)
        };
        is_here.then(|| root.to_path_buf())
    }
}

/// Whether one mistyped name is all that keeps this path from being here.
fn is_near(files: &Files, missing: &Path) -> bool {
    let Some(wrong) = missing.ancestors().take_while(|part| files.locate(part).is_err()).last() else { return false };
    let name = path::name(wrong);
    let rest = missing.strip_prefix(wrong).unwrap_or(missing);
    let is_meant = |other: &Path| {
        strsim::osa_distance(name, path::name(other)) <= 1 + name.len() / 8
            && files.is_directory(&path::join(other, rest))
    };
    files.list(path::parent(wrong)).unwrap_or_default().iter().any(|other| is_meant(&other.path))
}

/// `Some(None)` if the config says that it is another repository.
fn configured(engines: &Engines, source: &Source) -> Option<Option<PathBuf>> {
    let short = source
        .name
        .split_once('/')
        .zip(source.name.rsplit_once('/'))
        .map(|((kind, _), (_, name))| format!("{kind}/{name}"));
    let names = [Some(source.name.clone()), short, Some(normal_url(&source.url))];
    let fits = |key: &str| {
        [key.to_owned(), normal_url(key)]
            .into_iter()
            .filter_map(|key| Pattern::try_from(key).ok())
            .any(|pattern| names.iter().flatten().any(|name| pattern.matches(name)))
    };
    let (_, directory) = engines.config.sources.iter().find(|(key, _)| fits(&key.value))?;
    Some(directory.as_ref().map(|directory| path::join(engines.workspace.files.root(), directory)))
}

/// The real path of the directory that `path` names under a source's root.
pub fn directory(files: &Files, root: &Path, path: &Node) -> Result<PathBuf, BuildError> {
    let written = path.text().trim_start_matches('/');
    match files.locate(&path::join(root, written)) {
        Ok((directory, EntryKind::Directory)) => Ok(directory),
        Ok((_, EntryKind::File)) => {
            Err(BuildErrorKind::MissingFile
                .at(path.span, format!("{written} is a file, and `path` must name a folder")))
        }
        Err(error) => Err(kustomize::missing::problem(files, root, written, path.span, &error)),
    }
}

/// What is missing from a cluster because [`folder`] failed.
pub fn gap(files: &Files, root: &Path, path: &Node) -> UnrenderedSource {
    kustomize::missing::gap(files, &path::join(root, path.text().trim_start_matches('/')))
}
