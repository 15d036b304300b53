//! What the tests share. A test's project is several files in one string, each after a line such as
//! `#- base/kustomization.yaml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::source::{Files, Span, Store};
use crate::workspace::Workspace;
use crate::yaml::{self, Node};

pub const ROOT: &str = "/project";

/// The files of a project, by their relative paths.
pub fn split(project: &str) -> BTreeMap<PathBuf, String> {
    let mut files: BTreeMap<PathBuf, String> = BTreeMap::new();
    let mut current = None;
    for line in project.split_inclusive('\n') {
        match (line.strip_prefix("#- "), &mut current) {
            (Some(name), _) => {
                files.insert(name.trim().into(), String::new());
                current = Some(PathBuf::from(name.trim()));
            }
            (None, Some(name)) => files.entry(name.clone()).or_default().push_str(line),
            (None, None) => assert!(line.trim().is_empty(), "text before the first `#- name` line"),
        }
    }
    files
}

/// The project in memory, under [`ROOT`].
pub fn workspace(project: &str) -> Workspace {
    let files = split(project).into_iter().map(|(name, text)| (Path::new(ROOT).join(name), text.into_bytes()));
    Workspace::new(Files::new(ROOT.into(), Store::Memory(files.collect())))
}

/// The documents of `text`, as kubectl reads them.
pub fn nodes(text: &str) -> Vec<Node> {
    let parsed = yaml::parse(&workspace("").files.add("test.yaml".into(), text.into()));
    assert_eq!(parsed.problems, []);
    parsed.documents.iter().map(yaml::Document::data).collect()
}

pub fn node(text: &str) -> Node {
    nodes(text).remove(0)
}

/// Where a span was written, as "file:line:column text".
pub fn place(files: &Files, span: Span) -> String {
    let span = files.origin(span).span;
    let file = files.of(span).expect("the span has a file");
    let position = file.position(span.start as usize);
    let text = file.slice(span).lines().next().unwrap_or("");
    format!("{}:{}:{} {text}", files.display(&file.path), position.line, position.column)
}
