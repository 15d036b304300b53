//! Runs the tests that come with the policies of other engines, as their own runners read them.

mod gator;
mod kyverno;
mod rego;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::base::config::Config;
use crate::base::diagnostic::Finding;
use crate::base::source::{EntryKind, Files, Span, path};
use crate::base::yaml::{self, Node};
use crate::model::{Index, Object};

/// What became of one expected result.
pub struct Outcome {
    /// Where it is expected.
    pub span: Span,
    /// Such as "require-labels/check-team on Pod web".
    pub name: String,
    pub status: Status,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Passed,
    /// For this reason.
    Unchecked(String),
    Failed(String),
}

#[derive(Default)]
pub struct Results {
    pub outcomes: Vec<Outcome>,
    /// Why policies or tests cannot be read.
    pub problems: Vec<Finding>,
}

/// The files of tests at or below `start`. Kyverno keeps them in hidden directories.
pub fn find(files: &Files, start: &Path) -> Vec<PathBuf> {
    let name = path::name(start);
    if files.is_file(start) {
        let is_suite = || {
            matches!(name, "suite.yaml" | "suite.yml")
                && files.read(start).is_ok_and(|it| it.text.contains("test.gatekeeper.sh"))
        };
        return Vec::from_iter(
            (name == "kyverno-test.yaml" || name.ends_with("_test.rego") || is_suite()).then(|| start.to_owned()),
        );
    }
    let entries = files.list(start).unwrap_or_default().into_iter();
    let entries =
        entries.filter(|it| path::name(&it.path) != ".git" && !(it.is_link && it.kind == EntryKind::Directory));
    entries.flat_map(|entry| find(files, &start.join(path::name(&entry.path)))).collect()
}

/// `suites` are what [`find`] gives, and `starts` what it was given.
pub fn run(files: &Files, config: &Config, suites: &[PathBuf], starts: &[PathBuf]) -> Results {
    let each = suites.par_iter().map(|suite| {
        let mut reader = Reader { files, config, directory: path::parent(suite), results: Results::default() };
        match path::name(suite) {
            name if name.ends_with(".rego") => rego::run(&mut reader, suite, starts),
            name => {
                for document in reader.documents(&Node::string(name, Span::NONE)) {
                    if name.starts_with("kyverno") {
                        kyverno::run(&mut reader, &document)
                    } else {
                        gator::run(&mut reader, &document)
                    }
                }
            }
        }
        reader.results
    });
    let mut all = Results::default();
    for results in each.collect::<Vec<_>>() {
        all.outcomes.extend(results.outcomes);
        for problem in results.problems {
            if all.problems.iter().all(|known| known.span != problem.span || known.message != problem.message) {
                all.problems.push(problem);
            }
        }
    }
    all
}

/// Reads the files that one suite names.
struct Reader<'a> {
    files: &'a Files,
    config: &'a Config,
    directory: &'a Path,
    results: Results,
}

impl Reader<'_> {
    /// The documents of the file that `named` is the path of. There are none if it is null.
    fn documents(&mut self, named: &Node) -> Vec<Node> {
        let Some(written) = named.non_empty() else { return Vec::new() };
        let place = path::join(self.directory, written);
        if self.files.is_directory(&place) {
            let entries =
                self.files.list(&place).unwrap_or_default().into_iter().filter(|entry| entry.kind == EntryKind::File);
            let names: Vec<String> = entries.map(|entry| format!("{written}/{}", path::name(&entry.path))).collect();
            let manifests = names.iter().filter(|name| name.ends_with(".yaml") || name.ends_with(".yml"));
            return manifests.flat_map(|name| self.documents(&Node::string(name, named.span))).collect();
        }
        let parsed = match self.files.read(&place) {
            Ok(file) => yaml::parse(&file),
            Err(error) => {
                self.results
                    .problems
                    .push(Finding::error(named.span, format!("{} {error}", self.files.display(&place))));
                return Vec::new();
            }
        };
        let problems = parsed.problems.iter().map(|it| (*it.finding).clone());
        self.results.problems.extend(problems);
        parsed.documents.iter().map(yaml::Document::data).filter(|node| node.as_map().is_some()).collect()
    }

    /// The objects in each file of a list of paths.
    fn objects(&mut self, paths: &[Node]) -> Vec<Object> {
        paths.iter().flat_map(|named| self.documents(named)).map(|node| Object::new(node, "", 0)).collect()
    }

    fn index_of(&self, objects: impl IntoIterator<Item = Object>) -> Index {
        let mut index = Index::new(self.config);
        objects.into_iter().for_each(|object| index.add(object));
        index
    }
}

fn all_of(objects: &[Object]) -> [crate::model::admission::Configured<'_>; 1] {
    [crate::model::admission::Configured { objects, rego: Vec::new(), severity: None, applies_to: Box::new(|_| true) }]
}
