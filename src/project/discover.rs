//! Makes a target of each cluster, and then of all that no cluster uses.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::layout::{Layout, Reach};
use super::{Target, TargetKind, clusters};
use crate::base::diagnostic::Unchecked;
use crate::base::source::{Span, path};
use crate::deploy::{Applied, Cluster, Engines};
use crate::kube::unrendered::UnrenderedSource;
use crate::model::Object;
use crate::project::scan::Scan;
use crate::render::helm::{self, Release, Role};
use crate::render::kustomize::{Kustomization, Strictness};
use crate::render::manifest::Content;

pub fn discover(engines: &Engines, scan: &Scan) -> Vec<Target> {
    let layout = Layout::of(&engines.workspace, scan);
    let mut targets = cluster_targets(engines, clusters::find(engines, scan, &layout));
    let mut deployed = Reach::default();
    deployed.add(targets.iter().flat_map(|target| &target.units));
    let mut used = deployed.clone();
    let root = engines.workspace.files.root();
    let parents = deployed.parents(root);
    let delegated: Vec<PathBuf> =
        targets.iter().flat_map(|target| &target.units).flat_map(|unit| unit.delegated.clone()).collect();
    let is_among_deployed = |path: &Path| {
        !delegated.iter().any(|directory| directory == path)
            && (deployed.surrounds(root, path)
                || path.ancestors().skip(1).take(2).any(|parent| parents.contains(parent)))
    };

    // What is left after the roots are components that nothing uses, and cycles.
    let mut batch: Vec<&Path> = layout.roots().filter(|directory| !used.has(directory)).collect();
    let mut left = scan
        .kustomizations
        .iter()
        .filter(|directory| layout.is_component(directory) && !layout.is_included(directory))
        .chain(&scan.kustomizations);
    loop {
        let built: Vec<Target> = batch
            .into_par_iter()
            .map(|directory| (directory, layout.is_component(directory) || is_among_deployed(directory)))
            .flat_map_iter(|(directory, is_unreached)| {
                guarded(engines, directory, || vec![kustomization(engines, directory, is_unreached)])
            })
            .collect();
        used.add(built.iter().flat_map(|target| &target.units));
        targets.extend(built);
        let Some(next) = left.find(|directory| !used.has(directory)) else { break };
        batch = vec![next];
    }
    let charts = scan.charts.par_iter().filter(|directory| !used.has(directory));
    let charts: Vec<Target> =
        charts.flat_map_iter(|directory| guarded(engines, directory, || chart(engines, directory))).collect();
    targets.extend(charts);

    // A file beside a kustomization that it does not use may be a patch, and is no whole object.
    let is_stray = |file: &Path| {
        layout.is_kustomization(path::parent(file))
            || deployed.surrounds(root, file)
            || is_in_overlay(&layout, root, file)
    };
    let mut groups: BTreeMap<(PathBuf, bool), Vec<&(PathBuf, Content)>> = BTreeMap::new();
    for manifest in scan.manifests.iter().filter(|(file, _)| !used.has(file)) {
        let top = manifest.0.ancestors().skip(1).find(|directory| path::parent(directory) == root).unwrap_or(root);
        groups.entry((top.into(), is_stray(&manifest.0))).or_default().push(manifest);
    }
    targets.par_extend(groups.par_iter().flat_map_iter(|((directory, is_stray), files)| {
        guarded(engines, directory, || vec![manifests(engines, directory, files, *is_stray)])
    }));

    targets.sort_by(|a, b| (a.kind, &a.name).cmp(&(b.kind, &b.name)));
    let mut taken: BTreeMap<String, usize> = BTreeMap::new();
    for target in &mut targets {
        let count = taken.entry(target.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            target.name = format!("{} ({count})", target.name);
        }
    }
    targets
}

/// If rendering panics, a target that says so takes the place of the real ones.
pub(super) fn guarded(engines: &Engines, directory: &Path, render: impl FnOnce() -> Vec<Target>) -> Vec<Target> {
    crate::base::crash::catch(render).unwrap_or_else(|| {
        let name = engines.workspace.files.display(directory);
        let applied = Applied::crashed(&engines.workspace, directory);
        vec![Target::of(&engines.config, TargetKind::Unreached, name, directory, applied)]
    })
}

/// Whether it lies in a directory of patches or the like, right below a kustomization.
fn is_in_overlay(layout: &Layout, root: &Path, file: &Path) -> bool {
    let directory = path::parent(file);
    let above = path::parent(path::parent(file));
    layout.is_kustomization(above)
        && above.starts_with(root)
        && (above != root || path::name(directory).contains("patch"))
}

/// A cluster is called after its directory, or after its whole path if that is not enough.
fn cluster_targets(engines: &Engines, clusters: Vec<Cluster>) -> Vec<Target> {
    let files = &engines.workspace.files;
    let mut targets = Vec::new();
    let paths: Vec<PathBuf> = clusters.iter().map(|cluster| cluster.path.clone()).collect();
    for Cluster { path, local, remote } in clusters {
        let is_unique = paths.iter().filter(|other| other.file_name() == path.file_name()).count() == 1;
        let own = if is_unique && path != files.root() { path::name(&path).to_owned() } else { files.display(&path) };
        let remote = remote.into_iter().map(|(name, part)| (format!("{own}:{name}"), TargetKind::Destination, part));
        for (name, kind, part) in std::iter::once((own.clone(), TargetKind::Cluster, local)).chain(remote) {
            targets.push(Target {
                name,
                kind,
                path: path.clone(),
                index: part.index,
                units: part.units,
                policy_inputs: Default::default(),
            });
        }
    }
    targets
}

fn kustomization(engines: &Engines, directory: &Path, is_unreached: bool) -> Target {
    let mut root = Kustomization::read(&engines.workspace, directory, Span::NONE, Strictness::Strict);
    // A component acts on objects that are not here.
    root.is_broken |= root.is_component();
    let mut applied = Applied::default();
    applied.add_build(engines.kustomize.build_edited(&root, Vec::new()), None);
    let kind = if is_unreached { TargetKind::Unreached } else { TargetKind::Kustomization };
    Target::of(&engines.config, kind, engines.workspace.files.display(directory), directory, applied)
}

/// One target for the default values, and one for each file of values in `ci/`.
fn chart(engines: &Engines, directory: &Path) -> Vec<Target> {
    let workspace = &engines.workspace;
    let name = engines.workspace.files.display(directory);
    let target =
        |name: String, applied: Applied| Target::of(&engines.config, TargetKind::Chart, name, directory, applied);
    let failed = |name: String, problem| {
        let mut applied = Applied::default();
        applied.fail(problem, UnrenderedSource::broken());
        target(name, applied)
    };
    let chart = match engines.helm.load(directory, Span::NONE) {
        Ok(chart) if chart.is_library() => return Vec::new(),
        Ok(chart) => chart,
        Err(problem) => return vec![failed(name, problem)],
    };
    let ci = workspace
        .files
        .list(&directory.join("ci"))
        .unwrap_or_default()
        .into_iter()
        .filter(|entry| path::name(&entry.path).ends_with("-values.yaml"));
    let variants: Vec<_> =
        std::iter::once(None).chain(ci.filter_map(|entry| workspace.files.read(&entry.path).ok()).map(Some)).collect();
    let render = |file: Option<std::sync::Arc<crate::base::source::File>>| {
        let name = file.as_ref().map_or(name.clone(), |file| format!("{name}:ci/{}", path::name(&file.path)));
        let values = match file.map(|file| helm::read_values(workspace, &file)).transpose() {
            Ok(values) => values.unwrap_or_default(),
            Err(problem) => return failed(name, problem),
        };
        // An install asks the cluster. Helm's offline list would make some charts choose a removed version.
        let built_in_apis = helm::BuiltInApis { served: true, only_served: true };
        let release = Release { values, built_in_apis, ..engines.release.clone() };
        let mut applied = Applied::default();
        let manifests = applied.add_chart(&chart, &release, engines.helm.render(&chart, &release));
        // Helm's placeholder for the namespace is also what objects get that name none.
        let (definitions, objects): (Vec<_>, Vec<_>) = manifests.into_iter().partition(|it| it.role == Role::Crd);
        applied.objects.extend(objects.into_iter().map(|it| Object::new(it.node, "default", 0)));
        applied.unit.definitions = definitions.into_iter().map(|it| it.node).collect();
        target(name, applied)
    };
    variants.into_par_iter().map(render).collect()
}

fn manifests(engines: &Engines, directory: &Path, files: &[&(PathBuf, Content)], is_stray: bool) -> Target {
    let workspace = &engines.workspace;
    let mut applied = Applied::default();
    for (file, content) in files {
        match workspace.files.read(file) {
            Ok(text) if *content == Content::Template => {
                let what = workspace.files.display(file);
                let reason = "it is a template, not YAML".to_owned();
                let remedy =
                    "pipe what the template gives into `seaworthy lint -`, or add it to `exclude` in .seaworthy.yaml";
                applied.unit.unchecked.push(Unchecked { what, reason, remedy, span: text.span(0..0) });
                applied.unrendered.push(UnrenderedSource::mentioned_in(&text.text));
            }
            _ => applied.add_file(workspace, file, None),
        }
    }
    let name = workspace.files.display(directory);
    let (kind, name) =
        if is_stray { (TargetKind::Unreached, format!("{name} (stray files)")) } else { (TargetKind::Manifests, name) };
    Target::of(&engines.config, kind, name, directory, applied)
}
