//! Makes a target of each cluster, and then of all that no cluster uses, and gives each its standing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::charts::Usage;
use super::evidence::{self, Judge};
use super::layout::{Layout, Reach};
use super::neighbours::Neighbours;
use super::scan::Scan;
use super::standing::{Evidence, Reason, Standing};
use super::target::{Target, TargetKind};
use super::{charts, clusters, follow, installations, loose, written_files};
use crate::base::source::Span;
use crate::base::{crash, walk};
use crate::deploy::{Applied, Engines, Installation, Unit};
use crate::render::kustomize::{Kustomization, Strictness};

struct Discovery<'a> {
    engines: &'a Engines,
    scan: &'a Scan,
    layout: &'a Layout,
    judge: &'a Judge<'a>,
    neighbours: Neighbours,
    /// What needs no target of its own.
    used: Reach,
    /// The charts that procedures render.
    installed: BTreeMap<PathBuf, Usage>,
    targets: Vec<Target>,
}

/// `found` are the clusters, and `installed` is what procedures install, each with its procedure's title.
pub fn discover(
    engines: &Engines,
    scan: &Scan,
    layout: &Layout,
    judge: &Judge,
    found: Vec<clusters::Entry>,
    installed: Vec<(String, Installation)>,
) -> Vec<Target> {
    let root = engines.workspace.files.root();
    let mut cluster_targets = clusters::targets(engines, judge, found);
    let mut neighbours = Neighbours::of(root, &cluster_targets);
    neighbours.add_artifacts(judge.artifacts(), &cluster_targets);
    let installed = installations::place(engines, judge, installed, &mut cluster_targets);
    let mut discovery = Discovery {
        engines,
        scan,
        layout,
        judge,
        neighbours,
        used: Reach::default(),
        installed: BTreeMap::new(),
        targets: Vec::new(),
    };
    discovery.add(follow::all(engines, cluster_targets));
    discovery.add(follow::all(engines, installed));
    discovery.add_buildable(|directory| !walk::is_retired(root, directory));
    // What an archive names may be long gone, so `fetch` must not be asked for it.
    engines.workspace.fetched.without_asking(|| discovery.add_buildable(|directory| walk::is_retired(root, directory)));

    let Discovery { mut used, neighbours, mut targets, .. } = discovery;
    used.add_read_by_charts(&engines.workspace.files, targets.iter().flat_map(|target| &target.units));
    let groups = loose::groups(engines, scan, layout, judge, &neighbours, &used);
    targets.par_extend(
        groups.par_iter().flat_map_iter(|group| guarded(engines, &group.directory, || vec![group.render(engines)])),
    );
    let mut targets = follow::all(engines, targets);
    written_files::lower_if_common(&engines.workspace.files, &mut targets);
    evidence::rule_out_lint_values(&mut targets);
    sort_and_number(&mut targets);
    targets
}

impl Discovery<'_> {
    fn add(&mut self, targets: Vec<Target>) {
        for target in targets {
            let standing = target.standing().name();
            tracing::debug!("target {} is {standing}, because {}", target.name, target.evidence.reason);
            for unit in &target.units {
                let is_installed_chart =
                    |path: &Path| target.kind == TargetKind::Installation && self.scan.has_chart(path);
                for chart in unit.files.iter().filter(|path| is_installed_chart(path)) {
                    let usage = self.installed.entry(chart.clone()).or_insert(Usage::Unused);
                    *usage = (*usage).max(usage_by(&target, unit));
                }
                self.used.add_if(unit, |path| !is_installed_chart(path) && covers(self.judge, &target, path));
            }
            self.targets.push(target);
        }
    }

    /// Adds the kustomizations and charts that are wanted and not used yet.
    fn add_buildable(&mut self, is_wanted: impl Fn(&Path) -> bool + Sync) {
        let scan = self.scan;
        let mut left: Vec<&Path> =
            scan.kustomizations.iter().map(PathBuf::as_path).filter(|it| is_wanted(it)).collect();
        loop {
            left.retain(|directory| !self.used.has(directory));
            let batch = self.layout.outermost(&left);
            if batch.is_empty() {
                break;
            }
            let built = batch
                .par_iter()
                .flat_map_iter(|directory| guarded(self.engines, directory, || vec![self.kustomization(directory)]))
                .collect();
            left.retain(|directory| batch.binary_search(directory).is_err());
            self.add(built);
        }
        // What a chart of Applications uses need not be rendered bare, so such charts go first.
        let left = scan.charts.par_iter().filter(|it| is_wanted(it));
        let (parents, others): (Vec<&PathBuf>, Vec<&PathBuf>) =
            left.partition(|directory| charts::seems_to_declare_units(self.engines, directory));
        for batch in [parents, others] {
            let built = batch
                .into_par_iter()
                .flat_map_iter(|directory| guarded(self.engines, directory, || self.charts(directory)))
                .collect();
            self.add(built);
            self.follow();
        }
    }

    /// Renders the units that the targets so far declare.
    fn follow(&mut self) {
        self.targets = follow::all(self.engines, std::mem::take(&mut self.targets));
        let in_use = self.targets.iter().filter(|target| target.is_in_use());
        for unit in in_use.flat_map(|target| &target.units).filter(|unit| unit.declared_by.is_some()) {
            self.used.add_if(unit, |path| unit.is_realistic() || !self.scan.has_chart(path));
        }
    }

    fn kustomization(&self, directory: &Path) -> Target {
        let engines = self.engines;
        let mut root = Kustomization::read(&engines.workspace, directory, Span::NONE, Strictness::Strict);
        // A component acts on objects that are not here.
        root.is_broken |= root.is_component();
        let mut applied = Applied::default();
        applied.add_build(engines.kustomize.build_edited(&root, Vec::new()), None);
        written_files::excuse(&engines.workspace.files, self.judge, &mut applied.unit);

        let neighbour = self.neighbours.of_directory(directory);
        let is_left_out = neighbour.as_ref().is_some_and(|it| it.standing() == Standing::NotDeployed);
        let evidence = match self.judge.of_directory(directory) {
            _ if root.is_component() => Reason::UnusedComponent.into(),
            Some(evidence) if evidence.standing() != Standing::Standalone => evidence,
            own => {
                let files = &engines.workspace.files;
                let nothing = match (self.layout.is_included(directory), self.layout.commenter_of(directory)) {
                    (true, _) => Reason::OnlySamplesIncludeIt,
                    // What builds by itself may well be applied by itself.
                    (false, Some(parent)) if applied.unit.failures().next().is_some() => {
                        Reason::CommentedOutIn(files.display(parent))
                    }
                    (false, _) => Reason::NothingAppliesIt,
                };
                evidence::of_objects(&applied.objects)
                    .or_else(|| evidence::of_problems(files, &applied.unit.problems))
                    .or_else(|| evidence::of_emptied(files, &root.problems))
                    .or(own)
                    .or(neighbour)
                    .unwrap_or(nothing.into())
            }
        };
        let is_unreached = root.is_component() || (is_left_out && evidence.standing() != Standing::Deployed);
        let kind = if is_unreached { TargetKind::Unreached } else { TargetKind::Kustomization };
        let name = engines.workspace.files.display(directory);
        Target { evidence, ..Target::of(&engines.config, kind, name, directory, applied) }
    }

    fn charts(&self, directory: &Path) -> Vec<Target> {
        let usage = match self.used.has(directory) {
            true => Usage::InACluster,
            false => self.installed.get(directory).copied().unwrap_or(Usage::Unused),
        };
        let mut targets = charts::targets(self.engines, self.judge, directory, usage, &self.used);
        let own = self.judge.of_directory(directory).or_else(|| evidence::of_chart(self.engines, self.scan, directory));
        for target in &mut targets {
            let of_content = || {
                evidence::of_problems(&self.engines.workspace.files, &target.units.first()?.problems)
                    .or_else(|| evidence::of_output(target.index.objects()))
            };
            if let Some(evidence) = own.clone().or_else(of_content) {
                target.evidence = evidence;
            }
        }
        targets
    }
}

/// How far a unit of an installation checks its chart.
fn usage_by(target: &Target, unit: &Unit) -> Usage {
    match target.standing() {
        Standing::NotDeployed => Usage::Unused,
        Standing::Deployed if unit.charts.iter().all(|chart| !chart.lacks_values) => Usage::Installed,
        Standing::Deployed | Standing::Standalone => Usage::PartlyInstalled,
    }
}

/// Whether checking `target` is all the checking that `path` needs, given that the target reads it. An example or a
/// bundle does not stand in for the base or the chart that it includes.
fn covers(judge: &Judge, target: &Target, path: &Path) -> bool {
    if target.may_be_deployed() || path == target.path {
        return true;
    }
    let is_a_sample = matches!(
        target.evidence.reason,
        Reason::SampleName(_)
            | Reason::RetiredName(_)
            | Reason::TestData(_)
            | Reason::Template(_)
            | Reason::BundleInput
            | Reason::ListedAsNotDeployed
    );
    match judge.of_directory(path).as_ref().map(Evidence::standing) {
        Some(standing) => standing == Standing::NotDeployed || (standing == Standing::Standalone && !is_a_sample),
        None => !is_a_sample || path.starts_with(&target.path),
    }
}

/// If rendering panics, a target that says so takes the place of the real ones.
pub(super) fn guarded(engines: &Engines, directory: &Path, render: impl FnOnce() -> Vec<Target>) -> Vec<Target> {
    crash::catch(render).unwrap_or_else(|| {
        let name = engines.workspace.files.display(directory);
        let applied = Applied::crashed(&engines.workspace, directory);
        vec![Target::of(&engines.config, TargetKind::Unreached, name, directory, applied)]
    })
}

/// Of several targets with one name, the later ones get a number.
pub fn sort_and_number(targets: &mut [Target]) {
    targets.sort_by(|a, b| (a.kind, &a.name, a.standing()).cmp(&(b.kind, &b.name, b.standing())));
    let mut taken: BTreeMap<String, usize> = BTreeMap::new();
    for target in targets {
        let count = taken.entry(target.name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            target.name = format!("{} ({count})", target.name);
        }
    }
}

/// Makes standalone what the command line names, if nothing else there would be checked.
pub fn promote(targets: &mut [Target], root: &Path, named: &Path) {
    let mut touched: Vec<&mut Target> = targets.iter_mut().filter(|target| target.touches(named)).collect();
    if named == root || touched.iter().any(|target| target.may_be_deployed()) {
        return;
    }
    for target in &mut touched {
        let is_named_itself = target.units.iter().any(|unit| unit.files.iter().any(|file| file == named));
        if is_named_itself || !target.evidence.is_of_a_fragment() {
            target.evidence = Reason::NamedOnCommandLine.into();
        }
    }
}
