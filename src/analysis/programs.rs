//! Which files the repository's own programs load. An operator or a platform's backend keeps the skeletons of its
//! objects as YAML, and changes them before it sends them. A script may fill in a Terraform file, and put it elsewhere.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Analysis;
use crate::base::directories;
use crate::base::source::{File, path};

const SOURCE_EXTENSIONS: [&str; 10] = ["cs", "go", "java", "js", "kt", "mjs", "py", "rb", "rs", "ts"];

/// A program without any of these does not parse YAML, and so can only pass a manifest on as it is.
const SIGNS_OF_PARSING: [&str; 5] = ["yaml.", "Yaml", "YAML", "Unmarshal", "Decode"];

/// The first program or script that names each file, by the last two parts of the file's path, as in `manifests/job.yaml`.
/// A name without a directory counts for the directory of the program.
pub(super) struct NamedFiles(FxHashMap<PathBuf, Arc<File>>);

impl Analysis<'_> {
    /// The first program that parses YAML and names this file. Tests, examples and vendored code do not count.
    ///
    /// The first call reads all the source code. It uses the thread pool, so no other call waits for it.
    pub fn program_that_loads(&self, manifest: &Path) -> Option<&Path> {
        if self.named_by_programs.get().is_none() {
            let files = &self.project.workspace.files;
            let own = self.project.scan.files.par_iter().filter(|file| is_own_source(&files.display(file)));
            let mut sources: Vec<Arc<File>> = own.filter_map(|file| files.read(file).ok()).collect();
            sources.retain(|source| may_load_yaml(&source.text));
            self.named_by_programs.get_or_init(|| NamedFiles::in_sources(&sources, &[".yaml", ".yml"]));
        }
        self.named_by_programs.get()?.namer_of(manifest)
    }

    /// The first script or pipeline that names this file of Terraform.
    pub fn script_that_names(&self, terraform_file: &Path) -> Option<&Path> {
        let named = self.named_by_scripts.get_or_init(|| {
            let files = &self.project.workspace.files;
            let scripts = self.project.scan.scripts.iter().filter_map(|script| files.read(script).ok());
            NamedFiles::in_sources(&scripts.collect::<Vec<_>>(), &[".tf", ".tofu"])
        });
        named.namer_of(terraform_file)
    }
}

impl NamedFiles {
    fn in_sources(sources: &[Arc<File>], endings: &[&str]) -> NamedFiles {
        let mut namers = FxHashMap::default();
        for source in sources {
            for named in named_in(source, endings) {
                namers.entry(named).or_insert_with(|| source.clone());
            }
        }
        NamedFiles(namers)
    }

    fn namer_of(&self, file: &Path) -> Option<&Path> {
        Some(&self.0.get(&last_two_parts(file)?)?.path)
    }
}

/// `shown` is a path from the project's root.
fn is_own_source(shown: &str) -> bool {
    shown.rsplit_once('.').is_some_and(|(_, extension)| SOURCE_EXTENSIONS.contains(&extension))
        && !directories::is_for_tests(shown)
        && !shown.split('/').any(|directory| directory == "vendor")
}

fn may_load_yaml(text: &str) -> bool {
    (text.contains(".yaml") || text.contains(".yml")) && SIGNS_OF_PARSING.iter().any(|sign| text.contains(sign))
}

fn named_in(source: &File, endings: &[&str]) -> impl Iterator<Item = PathBuf> {
    let words = source.text.split(|c: char| !c.is_alphanumeric() && !"-_./".contains(c));
    let written = words.filter(|word| endings.iter().any(|ending| word.ends_with(ending)));
    written.filter_map(|word| last_two_parts(&path::join(path::parent(&source.path), word.trim_start_matches('/'))))
}

fn last_two_parts(file: &Path) -> Option<PathBuf> {
    Some(Path::new(file.parent()?.file_name()?).join(file.file_name()?))
}
