//! Finds the entry points: directories that yield GitOps objects, and that nothing else reaches.
//!
//! Only rendering shows what reaches what. So likely entry points go first, and what they reach
//! never has to be tried.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::layout::{Layout, Reach};
use crate::base::source::{Span, path};
use crate::deploy::{self, Applied, Cluster, Engines, Link};
use crate::project::scan::Scan;
use crate::render::manifest::Content;

struct Candidate<'a> {
    directory: &'a Path,
    /// A kustomization, as against a directory of loose manifests.
    is_overlay: bool,
    /// The files that make it a candidate.
    files: Vec<&'a Path>,
    /// The paths that those name, as they are written.
    paths: Vec<PathBuf>,
}

struct Found<'a> {
    candidate: Candidate<'a>,
    cluster: Cluster,
    /// Without what the entry point itself reads.
    reach: Reach,
}

impl Candidate<'_> {
    fn is_in(&self, reach: &Reach) -> bool {
        if self.is_overlay { reach.has(self.directory) } else { self.files.iter().any(|file| reach.has(file)) }
    }

    /// Whether one of its paths looks as if it leads to the other.
    fn may_reach(&self, other: &Candidate) -> bool {
        self.directory != other.directory
            && self.paths.iter().any(|path| other.directory.ancestors().any(|directory| directory.ends_with(path)))
    }
}

pub fn find(engines: &Engines, scan: &Scan, layout: &Layout) -> Vec<Cluster> {
    let root = engines.workspace.files.root();
    let mut waiting = candidates(engines, layout);
    let mut found = Vec::<Found>::new();
    let mut reach = Reach::default();
    while !waiting.is_empty() {
        let is_conventional = |candidate: &Candidate| is_conventional(root, candidate.directory);
        let only_conventional = waiting.iter().any(is_conventional);
        let mut is_first: Vec<bool> = waiting
            .iter()
            .map(|it| is_conventional(it) == only_conventional && !waiting.iter().any(|other| other.may_reach(it)))
            .collect();
        if !is_first.contains(&true) {
            let shallowest = (0..waiting.len()).min_by_key(|&at| {
                (is_conventional(&waiting[at]) != only_conventional, waiting[at].directory.components().count())
            });
            is_first[shallowest.unwrap_or(0)] = true;
        }
        let mut is_first = is_first.into_iter();
        let (batch, rest): (Vec<_>, Vec<_>) = waiting.into_iter().partition(|_| is_first.next() == Some(true));
        let rendered: Vec<Found> =
            batch.into_par_iter().filter_map(|candidate| render(engines, scan, layout, candidate)).collect();
        for it in rendered.iter() {
            reach.add(it.cluster.units());
        }
        found.extend(rendered);
        waiting = rest
            .into_iter()
            .filter(|candidate| !candidate.is_in(&reach) && !reach.surrounds(root, candidate.directory))
            .collect();
    }
    // Of two that reach each other, the one that was found first stays.
    for at in (0..found.len()).rev() {
        let this = &found[at].candidate;
        let is_covered = |other: &Found| {
            this.is_in(&other.reach)
                || (other.reach.surrounds(root, this.directory) && !other.candidate.is_in(&found[at].reach))
        };
        // An overlay on another cluster's layer, as tests have, deploys nothing of its own.
        let has_layers =
            found[at].cluster.units().any(|unit| unit.declared_by.is_some() && !unit.directories.is_empty());
        let is_borrowed = |other: &Found| !has_layers && this.files.iter().all(|file| other.reach.has(file));
        if found.iter().enumerate().any(|(index, other)| {
            index != at
                && (is_covered(other) || is_borrowed(other) || is_fragment(root, &found[at].cluster, &other.cluster))
        }) {
            found.remove(at);
        }
    }
    found.into_iter().map(|found| found.cluster).collect()
}

/// Whether `part` has layers and no source, where `whole` has the very sources that they name: a
/// template or a leftover. Not if it is laid out like `whole`, and so is a cluster that lacks them.
fn is_fragment(root: &Path, part: &Cluster, whole: &Cluster) -> bool {
    let is_alike = part.path.parent() == whole.path.parent()
        || part.path.file_name() == whole.path.file_name()
        || is_conventional(root, &part.path);
    let starters = part.local.index.objects().iter().filter(|object| deploy::starts_a_cluster(&object.node));
    let sources: Vec<Link> = starters.filter_map(deploy::declaration).flat_map(|unit| unit.sources).collect();
    !is_alike && !sources.is_empty() && sources.iter().all(|source| !defines(part, source) && defines(whole, source))
}

/// Whether the cluster has an object of this kind and name, in any namespace.
fn defines(cluster: &Cluster, source: &Link) -> bool {
    !cluster.local.index.namesakes(source.group, source.kind, source.name).is_empty()
}

fn is_conventional(root: &Path, directory: &Path) -> bool {
    path::relative(root, directory).split('/').any(|part| part == "clusters")
}

fn candidates<'a>(engines: &Engines, layout: &'a Layout) -> Vec<Candidate<'a>> {
    let root = engines.workspace.files.root();
    let mut loose: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for file in layout.loose_gitops_files() {
        // By convention, all that lies in `clusters/NAME` is one cluster.
        let inside = || file.ancestors().skip(1).take_while(|directory| *directory != root);
        let named = inside().find(|directory| {
            path::name(path::parent(directory)) == "clusters"
                && path::parent(directory) != root.parent().unwrap_or(root)
        });
        let directory = named.filter(|directory| !layout.is_kustomization(directory)).unwrap_or(path::parent(file));
        loose.entry(directory).or_default().push(file);
    }
    let overlays = (layout.roots().collect::<Vec<_>>().into_par_iter())
        .map(|directory| (directory, true, layout.gitops_files_of(directory)))
        .filter(|(.., files)| !files.is_empty());
    let all = overlays.chain(loose.into_par_iter().map(|(directory, files)| (directory, false, files)));
    all.map(|(directory, is_overlay, files)| Candidate {
        directory,
        is_overlay,
        paths: written_paths(engines, &files),
        files,
    })
    .collect()
}

fn written_paths(engines: &Engines, files: &[&Path]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for parsed in files.iter().filter_map(|file| engines.workspace.yaml(file).ok()) {
        for written in parsed.documents.iter().flat_map(|document| deploy::written_paths(&document.root)) {
            paths.push(path::join(Path::new(""), written.trim_start_matches('/')));
        }
    }
    paths.retain(|path| !path.as_os_str().is_empty());
    paths
}

/// None if the build turns out to yield nothing that deploys.
fn render<'a>(engines: &Engines, scan: &Scan, layout: &Layout, candidate: Candidate<'a>) -> Option<Found<'a>> {
    let cluster = crate::base::crash::catch(|| {
        let mut entry = Applied::default();
        if candidate.is_overlay {
            entry.add_build(engines.kustomize.build(candidate.directory, Span::NONE), None);
        } else {
            add_loose(engines, scan, layout, &candidate, &mut entry);
        }
        let deploys = entry.objects.iter().any(|object| deploy::starts_a_cluster(&object.node));
        deploys.then(|| Cluster::render(engines, candidate.directory, entry))
    });
    let crashed = || {
        Some(Cluster::render(engines, candidate.directory, Applied::crashed(&engines.workspace, candidate.directory)))
    };
    let cluster = cluster.unwrap_or_else(crashed)?;
    let mut reach = Reach::default();
    reach.add(cluster.units().filter(|unit| unit.declared_by.is_some() || !candidate.is_overlay));
    Some(Found { candidate, cluster, reach })
}

/// Nothing says how such a directory is applied. Flux would take it with its subdirectories, so those count
/// too if it is Flux's, except for what its layers deploy.
fn add_loose(engines: &Engines, scan: &Scan, layout: &Layout, candidate: &Candidate, entry: &mut Applied) {
    let workspace = &engines.workspace;
    let directory = candidate.directory;
    let is_flux = candidate
        .files
        .iter()
        .any(|file| workspace.files.read(file).is_ok_and(|file| file.text.contains("toolkit.fluxcd.io")));
    let is_deep = is_flux && directory != workspace.files.root() && !layout.is_kustomization(directory);
    let is_own = |inner: &Path| {
        let between = || inner.ancestors().take_while(|part| *part != directory);
        inner == directory
            || (is_deep
                && inner.starts_with(directory)
                && !between().any(|part| {
                    layout.is_kustomization(part) || candidate.paths.iter().any(|path| part.ends_with(path))
                }))
    };
    for (file, content) in
        scan.manifests.iter().filter(|(file, _)| file.starts_with(directory) && is_own(path::parent(file)))
    {
        // Beside a kustomization, other files are its patches.
        let is_loose =
            !layout.is_included(file) && (*content == Content::GitOps || !layout.is_kustomization(directory));
        if is_loose && *content != Content::Template {
            entry.add_file(workspace, file, None);
        }
    }
    let is_flux_kustomization = |inner: &Path| candidate.paths.iter().any(|path| inner.ends_with(path));
    for overlay in layout.roots().filter(|inner| {
        is_deep && inner.starts_with(directory) && is_own(path::parent(inner)) && !is_flux_kustomization(inner)
    }) {
        entry.add_build(engines.kustomize.build(overlay, Span::NONE), None);
    }
}
