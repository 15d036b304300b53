//! Groups the manifests that no cluster or kustomization uses.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::evidence::Judge;
use super::layout::{Layout, Reach};
use super::neighbours::Neighbours;
use super::scan::Scan;
use super::standing::{Evidence, Reason, Standing};
use super::target::{Target, TargetKind};
use crate::base::diagnostic::Unchecked;
use crate::base::source::path;
use crate::deploy::{Applied, Engines};
use crate::kube::unrendered::UnrenderedSource;
use crate::render::manifest::Content;

/// The loose manifests of one top-level directory that are checked together.
pub struct Group<'a> {
    pub directory: PathBuf,
    name: String,
    kind: TargetKind,
    manifests: Vec<LooseManifest<'a>>,
}

struct LooseManifest<'a> {
    file: &'a Path,
    content: Content,
    evidence: Evidence,
    /// It may be a patch, and so no whole object.
    is_stray: bool,
}

pub fn groups<'a>(
    engines: &Engines,
    scan: &'a Scan,
    layout: &Layout,
    judge: &Judge,
    neighbours: &Neighbours,
    used: &Reach,
) -> Vec<Group<'a>> {
    let files = &engines.workspace.files;
    let root = files.root();
    let unused = scan.manifests.par_iter().filter(|(file, _)| !used.has(file));
    let judged: Vec<LooseManifest> = unused
        .map(|(file, content)| {
            let is_beside = is_beside_a_kustomization(layout, root, file);
            let stray = is_beside.then(|| Reason::StrayFile.into());
            let commented = || Some(Reason::CommentedOutIn(files.display(layout.commenter_of(file)?)).into());
            let evidence = judge.of_file(file).or_else(|| neighbours.of_file(file)).or(stray).or_else(commented);
            let evidence = evidence.unwrap_or(Reason::NothingAppliesIt.into());
            let is_stray = evidence.standing() != Standing::Deployed
                && (is_beside || evidence.is_of_a_fragment() || neighbours.cluster_around(file).is_some());
            LooseManifest { file, content: *content, evidence, is_stray }
        })
        .collect();

    let mut sorted: BTreeMap<(&Path, bool, bool), Vec<LooseManifest>> = BTreeMap::new();
    for manifest in judged {
        let top = manifest.file.ancestors().skip(1).find(|directory| path::parent(directory) == root).unwrap_or(root);
        let is_ruled_out = manifest.evidence.standing() == Standing::NotDeployed;
        sorted.entry((top, manifest.is_stray, is_ruled_out)).or_default().push(manifest);
    }
    let mut groups: Vec<Group> = Vec::new();
    for ((top, is_stray, _), manifests) in sorted {
        let name = files.display(top);
        let (kind, name) = if is_stray {
            (TargetKind::Unreached, format!("{name} (stray files)"))
        } else if groups.last().is_some_and(|earlier| earlier.directory == top) {
            (TargetKind::Manifests, format!("{name} (not deployed)"))
        } else {
            (TargetKind::Manifests, name)
        };
        groups.push(Group { directory: top.into(), name, kind, manifests });
    }
    groups
}

/// Whether a file lies beside a kustomization, in a directory right below one, or anywhere in its patches.
fn is_beside_a_kustomization(layout: &Layout, root: &Path, file: &Path) -> bool {
    let directory = path::parent(file);
    let above = path::parent(directory);
    let is_in_overlay = layout.is_kustomization(above) && above != root;
    let is_patches = |it: &Path| path::name(it).contains("patch") && layout.is_kustomization(path::parent(it));
    layout.is_kustomization(directory)
        || is_in_overlay
        || directory.ancestors().take_while(|it| *it != root).any(is_patches)
}

impl Group<'_> {
    /// The group has the best standing of its files.
    pub fn render(&self, engines: &Engines) -> Target {
        let mut applied = Applied::default();
        for manifest in &self.manifests {
            manifest.add_to(&mut applied, engines);
            applied.unit.files.push(manifest.file.into());
        }
        applied.unit.files.dedup();
        let mut target = Target::of(&engines.config, self.kind, self.name.clone(), &self.directory, applied);
        if let Some(best) = self.manifests.iter().min_by_key(|manifest| manifest.evidence.standing()) {
            target.evidence = best.evidence.clone();
        }
        let by_file = self.manifests.iter().map(|manifest| (manifest.file.into(), manifest.evidence.clone()));
        target.evidence_by_file = by_file.collect();
        target
    }
}

impl LooseManifest<'_> {
    fn add_to(&self, applied: &mut Applied, engines: &Engines) {
        let workspace = &engines.workspace;
        match workspace.files.read(self.file) {
            Ok(text) if self.content == Content::Template => {
                applied.unit.unchecked.push(Unchecked {
                    what: workspace.files.display(self.file),
                    reason: "it is a template, not YAML".to_owned(),
                    remedy: "pipe what the template gives into `seaworthy lint -`, or add it to `exclude` in .seaworthy.yaml",
                    span: text.span(0..0),
                });
                applied.unrendered.push(UnrenderedSource::mentioned_in(&text.text).at(text.span(0..0)));
            }
            _ => applied.add_file(workspace, self.file, None),
        }
    }
}
