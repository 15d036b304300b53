//! Which files the repository's own programs load. An operator or a platform's backend keeps the skeletons of its
//! objects as YAML, and changes them before it sends them. A script may fill in a Terraform file, and put it elsewhere.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Analysis;
use crate::base::directories;
use crate::base::source::{File, path};
use crate::lang::shell::Format;
use crate::project::Project;

const SOURCE_EXTENSIONS: [&str; 10] = ["cs", "go", "java", "js", "kt", "mjs", "py", "rb", "rs", "ts"];

/// A program without any of these does not parse YAML, and so can only pass a manifest on as it is.
const SIGNS_OF_PARSING: [&str; 5] = ["yaml.", "Yaml", "YAML", "Unmarshal", "Decode"];

/// The programs that name YAML files, by the last two parts of each file's path, as in `manifests/job.yaml`.
/// A name without a directory counts for the program's own directory.
pub(super) struct NamedFiles(FxHashMap<PathBuf, Arc<File>>);

impl Analysis<'_> {
    /// The first program that parses YAML and names this file. Tests, examples and vendored code do not count.
    ///
    /// The first call reads all the source code. It uses the thread pool, so no other call waits for it.
    pub fn program_that_loads(&self, manifest: &Path) -> Option<&Path> {
        if self.named_by_programs.get().is_none() {
            let named = NamedFiles::of(self.project);
            self.named_by_programs.get_or_init(|| named);
        }
        Some(&self.named_by_programs.get()?.0.get(&last_two_parts(manifest)?)?.path)
    }

    /// The first script or pipeline that spells out the last two parts of this file's path.
    pub fn script_that_names(&self, file: &Path) -> Option<&Path> {
        let files = &self.project.workspace.files;
        let name = format!("{}/{}", path::name(path::parent(file)), path::name(file));
        let mut scripts = self.project.scan.files.iter().filter(|script| Format::of(script).is_some());
        scripts.find(|script| files.read(script).is_ok_and(|it| it.text.contains(&name))).map(PathBuf::as_path)
    }
}

impl NamedFiles {
    fn of(project: &Project) -> NamedFiles {
        let files = &project.workspace.files;
        let own = project.scan.files.par_iter().filter(|file| is_own_source(&files.display(file)));
        let sources: Vec<Arc<File>> = own.filter_map(|file| files.read(file).ok()).collect();
        let mut programs = FxHashMap::default();
        for source in sources.iter().filter(|source| may_load_yaml(&source.text)) {
            for named in named_in(source) {
                programs.entry(named).or_insert_with(|| source.clone());
            }
        }
        NamedFiles(programs)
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

fn named_in(source: &File) -> impl Iterator<Item = PathBuf> {
    let words = source.text.split(|c: char| !c.is_alphanumeric() && !"-_./".contains(c));
    let written = words.filter(|word| word.ends_with(".yaml") || word.ends_with(".yml"));
    written.filter_map(|word| last_two_parts(&path::join(path::parent(&source.path), word.trim_start_matches('/'))))
}

fn last_two_parts(file: &Path) -> Option<PathBuf> {
    Some(Path::new(file.parent()?.file_name()?).join(file.file_name()?))
}
