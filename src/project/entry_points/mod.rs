//! Finds the entry points: directories that yield a deployer's objects, and that nothing else reaches.
//!
//! Only rendering shows what reaches what. So likely entry points go first, and what they reach never has to be tried.

mod joins;
mod redundant;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Layout, Reach};
use super::scan::Scan;
use crate::base::source::{Span, path};
use crate::base::{crash, directories, walk};
use crate::deploy::{self, Applied, Cluster, Engines, Link, flux};
use crate::render::kustomize::Build;
use crate::render::manifest::Content;

/// The ends of the API groups of Flux and of its operator.
const FLUX_DOMAINS: [&str; 2] = ["toolkit.fluxcd.io", flux::OPERATOR_GROUP];

/// A rendered entry point.
pub struct Entry {
    pub cluster: Cluster,
    /// The files that start it, unless it is a kustomization.
    pub loose_files: Vec<PathBuf>,
}

struct Candidate<'a> {
    directory: &'a Path,
    /// A kustomization, as against a directory of loose manifests.
    is_overlay: bool,
    /// The files that make it a candidate.
    files: Vec<&'a Path>,
    /// The paths that those files name, as they are written.
    paths: Vec<PathBuf>,
    /// An overlay's build, if that has been made ahead of its turn.
    build: Option<Build>,
}

struct Found<'a> {
    candidate: Candidate<'a>,
    cluster: Cluster,
    /// Without what the entry point itself reads.
    reach: Reach,
}

struct Search<'a> {
    engines: &'a Engines,
    scan: &'a Scan,
    layout: &'a Layout,
    root: &'a Path,
}

impl Candidate<'_> {
    fn loose_files(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().filter(|_| !self.is_overlay).map(PathBuf::from)
    }

    fn is_in(&self, reach: &Reach) -> bool {
        if self.is_overlay { reach.has(self.directory) } else { self.files.iter().any(|file| reach.has(file)) }
    }
}

pub fn find(engines: &Engines, scan: &Scan, layout: &Layout) -> Vec<Entry> {
    let files = &engines.workspace.files;
    let search = Search { engines, scan, layout, root: files.root() };
    // An example may point at a real cluster's directories, and must not hide that cluster by reaching it.
    let (mut samples, others): (Vec<_>, Vec<_>) = search
        .candidates()
        .into_iter()
        .partition(|candidate| directories::is_sample(&files.display(candidate.directory)));
    let mut reach = Reach::default();
    let build_ahead = |sample: &mut Candidate| {
        sample.build = crash::catch(|| engines.kustomize.build(sample.directory, Span::NONE));
    };
    let (mut found, ()) = rayon::join(
        || search.render_outermost(others, &mut reach),
        || samples.par_iter_mut().filter(|sample| sample.is_overlay).for_each(build_ahead),
    );
    found.extend(search.render_outermost(samples, &mut reach));
    joins::apply(&search, redundant::remove(&search, found))
}

pub fn is_conventional(root: &Path, directory: &Path) -> bool {
    path::relative(root, directory).split('/').any(|part| part == "clusters")
}

impl<'a> Search<'a> {
    fn candidates(&self) -> Vec<Candidate<'a>> {
        let mut loose: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
        let synced: FxHashSet<&Path> = self.layout.loose_gitops_files().filter_map(|it| self.synced_by(it)).collect();
        for file in self.layout.loose_gitops_files() {
            loose.entry(self.directory_of_loose(file, &synced)).or_default().push(file);
        }
        let roots: Vec<&Path> = self.layout.roots(|includer| !walk::is_retired(self.root, includer)).collect();
        let overlays = roots.into_par_iter().map(|directory| (directory, true, self.layout.gitops_files_of(directory)));
        overlays
            .chain(loose.into_par_iter().map(|(directory, files)| (directory, false, files)))
            .filter(|(directory, _, files)| !files.is_empty() && !walk::is_retired(self.root, directory))
            .map(|(directory, is_overlay, files)| Candidate {
                directory,
                is_overlay,
                paths: self.written_paths(&files),
                files,
                build: None,
            })
            .collect()
    }

    /// By convention, all that lies in `clusters/NAME` is one cluster, unless only a directory in it is `synced`.
    fn directory_of_loose(&self, file: &'a Path, synced: &FxHashSet<&Path>) -> &'a Path {
        let inside = || file.ancestors().skip(1).take_while(|directory| *directory != self.root);
        let Some(named) = inside().find(|directory| path::name(path::parent(directory)) == "clusters") else {
            return path::parent(file);
        };
        let mut below = inside().take_while(|directory| *directory != named);
        let directory =
            if synced.contains(named) { named } else { below.find(|inner| synced.contains(inner)).unwrap_or(named) };
        if self.layout.is_kustomization(directory) { path::parent(file) } else { directory }
    }

    /// The directory around a file that a unit in the file deploys.
    fn synced_by(&self, file: &'a Path) -> Option<&'a Path> {
        let paths = self.written_paths(&[file]);
        file.ancestors().skip(1).find(|directory| paths.iter().any(|path| self.root.join(path) == *directory))
    }

    fn written_paths(&self, files: &[&Path]) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for parsed in files.iter().filter_map(|file| self.engines.workspace.yaml(file).ok()) {
            for written in parsed.documents.iter().flat_map(|document| deploy::written_paths(&document.root)) {
                paths.push(path::join(Path::new(""), written.trim_start_matches('/')));
            }
        }
        paths.retain(|path| !path.as_os_str().is_empty());
        paths
    }

    /// Renders the candidates that `reach` does not have, and adds what they reach to it.
    fn render_outermost(&self, mut waiting: Vec<Candidate<'a>>, reach: &mut Reach) -> Vec<Found<'a>> {
        let mut found: Vec<Found> = Vec::new();
        loop {
            waiting.retain(|candidate| {
                let is_reached = candidate.is_in(reach) || reach.surrounds(self.root, candidate.directory);
                !is_reached || found.iter().any(|other| self.is_peer(candidate, &other.candidate))
            });
            if waiting.is_empty() {
                return found;
            }
            let mut goes_first = self.choose_first(&waiting).into_iter();
            let batch: Vec<Candidate> = waiting.extract_if(.., |_| goes_first.next() == Some(true)).collect();
            let rendered: Vec<Found> = batch.into_par_iter().filter_map(|candidate| self.render(candidate)).collect();
            reach.add(rendered.iter().flat_map(|found| found.cluster.units()));
            found.extend(rendered);
        }
    }

    /// For each candidate, whether it is among the likeliest: conventional, and not reached by another.
    fn choose_first(&self, waiting: &[Candidate]) -> Vec<bool> {
        let conventional: Vec<bool> = waiting.iter().map(|it| is_conventional(self.root, it.directory)).collect();
        let wanted = conventional.contains(&true);
        let mut namers: FxHashMap<&Path, Vec<&Path>> = FxHashMap::default();
        for candidate in waiting {
            for written in &candidate.paths {
                namers.entry(written).or_default().push(candidate.directory);
            }
        }
        let mut goes_first: Vec<bool> = (0..waiting.len())
            .map(|at| conventional[at] == wanted && !seems_reached(waiting[at].directory, &namers))
            .collect();
        if !goes_first.contains(&true) {
            let depth = |at: &usize| (conventional[*at] != wanted, waiting[*at].directory.components().count());
            goes_first[(0..waiting.len()).min_by_key(depth).unwrap_or(0)] = true;
        }
        goes_first
    }

    /// Whether two candidates lie side by side in a `clusters` directory, so that one may be a copy of the other.
    fn is_peer(&self, one: &Candidate, other: &Candidate) -> bool {
        let depth = |candidate: &Candidate| candidate.directory.components().count();
        depth(one) == depth(other) && [one, other].iter().all(|it| is_conventional(self.root, it.directory))
    }

    /// None if the build turns out to yield nothing that deploys.
    fn render(&self, mut candidate: Candidate<'a>) -> Option<Found<'a>> {
        let engines = self.engines;
        let directory = candidate.directory;
        let cluster = crash::catch(|| {
            let mut entry = Applied::default();
            match candidate.build.take() {
                Some(build) => entry.add_build(build, None),
                None => self.add(&candidate, &mut entry),
            }
            let deploys = entry.objects.iter().any(|object| deploy::starts_a_cluster(&object.node));
            deploys.then(|| Cluster::render(engines, directory, entry))
        });
        let cluster = cluster.unwrap_or_else(|| {
            Some(Cluster::render(engines, directory, Applied::crashed(&engines.workspace, directory)))
        })?;
        let mut reach = Reach::default();
        reach.add(cluster.units().filter(|unit| unit.declared_by.is_some() || !candidate.is_overlay));
        Some(Found { candidate, cluster, reach })
    }

    fn add(&self, candidate: &Candidate, entry: &mut Applied) {
        if candidate.is_overlay {
            entry.add_build(self.engines.kustomize.build(candidate.directory, Span::NONE), None);
        } else {
            self.add_loose(candidate, entry);
        }
    }

    /// Nothing says how a directory of loose files is applied. Flux would take it with its subdirectories, so those
    /// count too if the files are Flux's, except for what their own units deploy. Where all the files lie further down,
    /// as they may in `clusters/NAME`, their own directories count.
    fn add_loose(&self, candidate: &Candidate, entry: &mut Applied) {
        let workspace = &self.engines.workspace;
        let layout = self.layout;
        let directory = candidate.directory;
        let mut texts = candidate.files.iter().filter_map(|file| workspace.files.read(file).ok());
        let is_deep = texts.any(|file| FLUX_DOMAINS.iter().any(|domain| file.text.contains(domain)))
            && directory != self.root
            && !layout.is_kustomization(directory);
        let parents: FxHashSet<&Path> = candidate.files.iter().map(|file| path::parent(file)).collect();
        let all_lie_further_down = !parents.contains(directory);
        let is_named = |inner: &Path| candidate.paths.iter().any(|path| inner.ends_with(path));
        let is_own = |inner: &Path| {
            let mut between = inner.ancestors().take_while(|part| *part != directory);
            inner == directory
                || ((is_deep || (all_lie_further_down && parents.contains(inner)))
                    && inner.starts_with(directory)
                    && !walk::is_retired(self.root, inner)
                    && !between.any(|part| layout.is_kustomization(part) || is_named(part)))
        };
        for (file, content) in self.scan.manifests_within(directory) {
            // Beside a kustomization, other files are its patches.
            let is_loose = *content == Content::GitOps || !layout.is_kustomization(directory);
            if is_loose
                && *content != Content::Template
                && is_own(path::parent(file))
                && !layout.is_named(file)
                && layout.commenter_of(file).is_none()
            {
                entry.add_file(workspace, file, None);
            }
        }
        let overlays = if is_deep { path::all_within(directory, &self.scan.kustomizations) } else { &[] };
        for overlay in overlays.iter().filter(|overlay| layout.is_root(overlay, |_| true)) {
            if is_own(path::parent(overlay)) && !is_named(overlay) {
                entry.add_build(self.engines.kustomize.build(overlay, Span::NONE), None);
            }
        }
    }
}

/// Whether a path that another directory's files name looks as if it leads to this directory, or to one above it.
/// `namers` has the directories that name each path.
fn seems_reached(directory: &Path, namers: &FxHashMap<&Path, Vec<&Path>>) -> bool {
    let mut tails = directory.ancestors().flat_map(path::tails);
    tails.any(|tail| namers.get(tail).into_iter().flatten().any(|other| *other != directory))
}

/// Whether the cluster has an object of this kind and name, in any namespace.
fn defines(cluster: &Cluster, link: &Link) -> bool {
    !cluster.local.index.namesakes(link.group, link.kind, link.name).is_empty()
}
