//! Finds manifests and app directories that lie beside a kustomization, and that nothing includes
//! or mentions.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use globset::{Glob, GlobMatcher};
use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::directories::{Meaning, means};
use crate::base::source::{File, Span, path};
use crate::base::table;
use crate::project::{Project, Reason, Target, TargetKind};
use crate::render::kustomize::Facts;
use crate::render::manifest::{self, Content};

/// The extensions of files in which a person may say that something is applied in another way.
const PROSE_AND_SCRIPTS: &[&str] = &["md", "sh", "bash", "yaml", "yml", "tf", "mk", "just", "py", "ps1", "toml"];

/// A directory with so many unused files, and fewer used ones, is a collection to choose from.
const MIN_IN_COLLECTION: usize = 5;

/// A file or directory that is never deployed.
pub struct Orphan<'a> {
    pub path: &'a Path,
    /// The start of the manifest, or of one in the directory.
    pub span: Span,
    /// The `resources` of the kustomization that could list the orphan.
    pub resources_span: Span,
    /// A target that builds that kustomization.
    pub target: &'a Target,
    /// Why it is likely to be left out on purpose.
    pub purpose: Option<String>,
    /// A file of the same name that the kustomization takes from a directory below it.
    pub moved_to: Option<&'a Path>,
}

static SCAFFOLDING: LazyLock<Vec<(GlobMatcher, &str)>> = LazyLock::new(|| {
    let rows = table::rows(include_str!("../../rules/tables/scaffolding.tsv"));
    rows.map(|[glob, generator]| (Glob::new(glob).expect("the glob is valid").compile_matcher(), generator)).collect()
});

/// A file or directory that no target uses, although a text may still mention it.
struct Unused<'a> {
    path: &'a Path,
    /// `path` itself, or a manifest in that directory.
    manifest: &'a Path,
    kustomization: &'a Facts,
    target: &'a Target,
}

impl Unused<'_> {
    /// A file inside the unused directory does not count.
    fn is_named_in(&self, file: &File, name: &Finder) -> bool {
        has_whole_name(&file.text, name) && !file.path.starts_with(self.path)
    }
}

/// The orphans, sorted by path. This uses the thread pool.
pub fn find(project: &Project) -> Vec<Orphan<'_>> {
    let unused = unused(project);
    if unused.is_empty() {
        return Vec::new();
    }
    let texts = Texts::read(project);
    let collections = collections(&unused);
    let orphans = unused.par_iter().filter(|unused| !texts.mention(unused)).map(|unused| {
        let mut orphan = locate(project, unused);
        if orphan.moved_to.is_none() && collections.contains(path::parent(unused.path)) {
            orphan.purpose.get_or_insert_with(|| "the kustomization takes only a few of the files here".to_owned());
        }
        orphan
    });
    orphans.collect()
}

/// The directories in which a kustomization lists some of the files, and leaves out most.
fn collections<'a>(unused: &[Unused<'a>]) -> FxHashSet<&'a Path> {
    let mut left_out: FxHashMap<&Path, (&Facts, usize)> = FxHashMap::default();
    for file in unused.iter().filter(|unused| unused.path == unused.manifest) {
        left_out.entry(path::parent(file.path)).or_insert((file.kustomization, 0)).1 += 1;
    }
    left_out.retain(|_, (kustomization, count)| {
        // The first of its files is the kustomization itself.
        let listed = kustomization.files.len().saturating_sub(1);
        *count >= MIN_IN_COLLECTION && (1..*count).contains(&listed)
    });
    left_out.into_keys().collect()
}

fn locate<'a>(project: &Project, unused: &Unused<'a>) -> Orphan<'a> {
    let span = span_of_key(project, unused.manifest, "kind")
        .or_else(|| Some(project.workspace.files.read(unused.manifest).ok()?.span(0..0)));
    let resources_span = unused.kustomization.files.first().and_then(|file| span_of_key(project, file, "resources"));
    Orphan {
        path: unused.path,
        span: span.unwrap_or_default(),
        resources_span: resources_span.unwrap_or_default(),
        target: unused.target,
        purpose: purpose(project, unused.path),
        moved_to: moved_to(unused),
    }
}

/// Why a file or directory is likely to be left out on purpose.
fn purpose(project: &Project, unused: &Path) -> Option<String> {
    if let Some((_, generator)) = SCAFFOLDING.iter().find(|(glob, _)| glob.is_match(path::name(unused))) {
        return Some(format!("{generator} writes this file, for projects that want it"));
    }
    let directory = path::name(path::parent(unused));
    if means(directory, Meaning::Sample) && !means(directory, Meaning::AlsoAnEnvironment) {
        return Some(format!("it lies in `{directory}`"));
    }
    let evidence = project.targets.iter().find_map(|target| target.evidence_by_file.get(unused))?;
    let has_another_use = matches!(
        evidence.reason,
        Reason::Assertion(_) | Reason::TestData(_) | Reason::Template(_) | Reason::Placeholder(_) | Reason::BundleInput
    );
    has_another_use.then(|| evidence.reason.to_string())
}

fn moved_to<'a>(unused: &Unused<'a>) -> Option<&'a Path> {
    let mut used = unused.target.units.iter().flat_map(|unit| &unit.files).map(PathBuf::as_path);
    used.find(|file| {
        file.file_name() == unused.path.file_name()
            && path::parent(path::parent(file)) == unused.kustomization.directory
    })
}

/// Where a top-level key stands in the first document of a file.
fn span_of_key(project: &Project, file: &Path, key: &str) -> Option<Span> {
    let parsed = project.workspace.yaml(file).ok()?;
    Some(parsed.documents.first()?.root.span_of(key))
}

fn unused(project: &Project) -> Vec<Unused<'_>> {
    let mut used: FxHashSet<&OsStr> = FxHashSet::default();
    let mut kustomizations: FxHashMap<&Path, (&Facts, &Target)> = FxHashMap::default();
    for target in &project.targets {
        if matches!(target.kind, TargetKind::Unreached | TargetKind::Manifests) {
            continue;
        }
        for unit in &target.units {
            for path in unit.files.iter().chain(&unit.filtered_out).chain(&unit.directories) {
                for above in path.ancestors() {
                    if !used.insert(above.as_os_str()) {
                        break;
                    }
                }
            }
            // Beside a broken kustomization, an unused file is likely to be what it meant to list.
            let is_whole = |facts: &Facts| !facts.problems.iter().any(|problem| problem.fault.loses_input());
            for facts in unit.builds.iter().filter(|facts| facts.has_own_file && is_whole(facts)) {
                kustomizations.insert(&facts.directory, (facts, target));
            }
        }
    }
    let mut unused = BTreeMap::new();
    for (path, manifest) in deployable_paths(project) {
        if !used.contains(path.as_os_str())
            && let Some(&(kustomization, target)) = kustomizations.get(path::parent(path))
            && is_named_for_deploying(path)
        {
            unused.entry(path).or_insert(Unused { path, manifest, kustomization, target });
        }
    }
    unused.into_values().collect()
}

/// What a kustomization could list, each with a manifest to point at: manifests, directories that
/// hold a GitOps object, and overlays that no controller reaches.
fn deployable_paths(project: &Project) -> Vec<(&Path, &Path)> {
    let mut paths = Vec::new();
    for (file, content) in &project.scan.manifests {
        if matches!(content, Content::Objects | Content::GitOps) {
            paths.push((file.as_path(), file.as_path()));
        }
        if *content == Content::GitOps {
            paths.push((path::parent(file), file.as_path()));
        }
    }
    let unreached = project.targets.iter().filter(|target| target.kind == TargetKind::Unreached);
    for overlay in unreached.flat_map(|target| &target.units).filter_map(|unit| unit.builds.last()) {
        if !overlay.is_component
            && let Some(file) = overlay.files.first()
        {
            paths.push((overlay.directory.as_path(), file.as_path()));
        }
    }
    paths
}

fn is_named_for_deploying(path: &Path) -> bool {
    let name = path::name(path).to_lowercase();
    let mut words = name.split(|character: char| !character.is_alphanumeric());
    !name.starts_with(['.', '_']) && !words.any(|word| means(word, Meaning::NotForDeploying))
}

/// The repository's prose, scripts and YAML, by directory.
struct Texts {
    by_directory: FxHashMap<OsString, Vec<Arc<File>>>,
    /// Those that run `kustomize edit add`, which takes names from the kustomization's directory.
    kustomize_edits: Vec<Arc<File>>,
}

impl Texts {
    fn read(project: &Project) -> Texts {
        let paths = project.scan.files.par_iter().filter(|path| is_prose_or_script(path));
        let files: Vec<Arc<File>> = paths.filter_map(|path| project.workspace.files.read(path).ok()).collect();
        let kustomize_edits = files.iter().filter(|file| file.text.contains(" edit add ")).cloned().collect();
        let mut by_directory: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for file in files {
            by_directory.entry(path::parent(&file.path).into()).or_default().push(file);
        }
        Texts { by_directory, kustomize_edits }
    }

    /// Whether a text names the unused path. An entry that is commented out is the usual way to
    /// switch something off.
    fn mention(&self, unused: &Unused) -> bool {
        let directory = &unused.kustomization.directory;
        let name = path::name(unused.path);

        // The bare name counts in the kustomization, in prose and scripts beside it, and in scripts that edit one.
        let bare_name = Finder::new(name);
        let own_file = unused.kustomization.files.first();
        let neighbours = self.by_directory.get(directory.as_os_str()).into_iter().flatten();
        let neighbours =
            neighbours.filter(|file| own_file == Some(&file.path) || !manifest::has_manifest_extension(&file.path));
        // A directory's name, such as `common`, may stand for anything in a script that is far away.
        let kustomize_edits = self.kustomize_edits.iter().filter(|_| unused.path == unused.manifest);
        if neighbours.chain(kustomize_edits).any(|file| unused.is_named_in(file, &bare_name)) {
            return true;
        }

        let with_directory = format!("{}/{name}", path::name(directory));
        let with_directory = Finder::new(&with_directory);
        self.by_directory.values().flatten().any(|file| unused.is_named_in(file, &with_directory))
    }
}

fn is_prose_or_script(path: &Path) -> bool {
    path::extension(path).is_none_or(|extension| PROSE_AND_SCRIPTS.contains(&extension))
}

fn has_whole_name(text: &str, name: &Finder) -> bool {
    name.find_iter(text.as_bytes()).any(|start| {
        let end = start + name.needle().len();
        !text[..start].ends_with(continues_name) && !text[end..].starts_with(continues_name)
    })
}

fn continues_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_')
}
