//! A manifest or an app's directory lies beside others that a kustomization lists, and nothing includes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::directories::{self, Meaning};
use crate::base::source::{File, Span, path};
use crate::project::{Project, Target, TargetKind};
use crate::render::kustomize::Facts;
use crate::render::manifest::{self, Content};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/not-included",
    page: include_str!("../../../rules/build/not-included.md"),
    check: Check::Project(check),
};

/// Files in which a person may say that something is applied in another way.
const PROSE_AND_SCRIPTS: &[&str] = &["md", "sh", "bash", "yaml", "yml", "tf", "mk", "just", "py", "ps1", "toml"];

/// What is left out, and the kustomization that could list it.
struct Stray<'a> {
    path: &'a Path,
    /// A file in it, or itself.
    file: PathBuf,
    beside: &'a Facts,
    target: &'a Target,
}

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let files = &project.workspace.files;
    let strays = strays(project);
    if strays.is_empty() {
        return;
    }
    let may_mention = |file: &&PathBuf| {
        file.extension().is_none_or(|extension| PROSE_AND_SCRIPTS.iter().any(|known| extension == *known))
    };
    let texts: Vec<_> =
        project.scan.files.par_iter().filter(may_mention).filter_map(|file| files.read(file).ok()).collect();
    let mut by_directory: FxHashMap<&Path, Vec<&Arc<File>>> = FxHashMap::default();
    for file in texts.iter() {
        by_directory.entry(path::parent(&file.path)).or_default().push(file);
    }
    let is_forgotten = |stray: &&Stray| {
        let name = path::name(stray.path);
        let directory = &stray.beside.directory;
        let with_directory = format!("{}/{name}", path::name(directory));
        // An entry that is commented out is the usual way to switch something off.
        let mentions = |file: &File, word: &Finder| {
            word.find_iter(file.text.as_bytes()).any(|at| is_whole_name(&file.text, at, word.needle().len()))
                && !file.path.starts_with(stray.path)
        };
        let is_near = |file: &&Arc<File>| {
            stray.beside.files.first() == Some(&file.path) || !manifest::has_manifest_extension(&file.path)
        };
        let alone = Finder::new(name);
        let with_directory = Finder::new(&with_directory);
        let mut neighbours = by_directory.get(directory.as_path()).into_iter().flatten().copied().filter(is_near);
        !neighbours.any(|file| mentions(file, &alone)) && !texts.iter().any(|file| mentions(file, &with_directory))
    };
    for Stray { path, file, beside, target } in strays.par_iter().filter(is_forgotten).collect::<Vec<_>>() {
        let first_line = |file: &Path| {
            project.workspace.yaml(file).ok().and_then(|parsed| Some(parsed.documents.first()?.root.clone()))
        };
        let list =
            beside.files.first().and_then(|file| first_line(file)).map_or(Span::NONE, |root| root.span_of("resources"));
        let span = first_line(file)
            .map(|root| root.span_of("kind"))
            .or_else(|| files.read(file).ok().map(|file| file.span(0..0)))
            .unwrap_or_default();
        let finding =
            Finding::warning(span, format!("nothing includes {}, so it is never deployed", files.display(path)))
                .label(list, "not listed here");
        output.add_in(
            target,
            finding.help(format!(
                "list {} in the kustomization, as a comment if it is switched off, or delete it",
                path::name(path)
            )),
        );
    }
}

fn is_whole_name(text: &str, at: usize, length: usize) -> bool {
    let continues = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    !text[..at].ends_with(continues) && !text[at + length..].starts_with(continues)
}

fn strays<'a>(project: &'a Project) -> Vec<Stray<'a>> {
    let deployed = || {
        project.targets.iter().filter(|target| !matches!(target.kind, TargetKind::Unreached | TargetKind::Manifests))
    };
    let units = || deployed().flat_map(|target| target.units.iter().map(move |unit| (target, unit)));
    let used: FxHashSet<&Path> = units()
        .flat_map(|(_, unit)| unit.files.iter().chain(&unit.directories))
        .flat_map(|path| path.ancestors())
        .collect();
    // Where a kustomization is broken, a stray is likely to be what it meant.
    let sound = units()
        .flat_map(|(target, unit)| unit.builds.iter().map(move |facts| (&**facts, target)))
        .filter(|(facts, _)| facts.problems.is_empty());
    let lists: BTreeMap<&Path, (&Facts, &Target)> = sound
        .filter(|(facts, _)| facts.has_own_file)
        .map(|(facts, target)| (facts.directory.as_path(), (facts, target)))
        .collect();

    let manifests = project.scan.manifests.iter().filter(|(_, content)| *content != Content::Template);
    let files = manifests.clone().map(|(file, _)| (file.as_path(), file.clone()));
    let apps = manifests
        .filter(|(_, content)| *content == Content::GitOps)
        .map(|(file, _)| (path::parent(file), file.clone()));
    let overlays = project
        .targets
        .iter()
        .filter(|target| target.kind == TargetKind::Unreached)
        .flat_map(|target| &target.units)
        .filter_map(|unit| unit.builds.last());
    let overlays = overlays
        .filter(|facts| !facts.is_component)
        .filter_map(|facts| Some((facts.directory.as_path(), facts.files.first()?.clone())));
    let mut strays: BTreeMap<&Path, Stray> = BTreeMap::new();
    for (path, file) in files.chain(apps).chain(overlays).filter(|(path, _)| !used.contains(path)) {
        let is_meant_for_deploying = !path::name(path)
            .to_lowercase()
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| directories::means(word, Meaning::NotForDeploying));
        if let Some(&(beside, target)) = lists
            .get(path::parent(path))
            .filter(|_| is_meant_for_deploying && !path::name(path).starts_with(['.', '_']))
        {
            strays.entry(path).or_insert(Stray { path, file, beside, target });
        }
    }
    strays.into_values().collect()
}
