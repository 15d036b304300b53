//! What the files of test runners and template engines name, by `rules/tables/file-roles.yaml`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::base::source::{File, Files, Span, path};
use crate::base::text::Marks;
use crate::base::workspace::Workspace;
use crate::base::yaml;
use crate::project::standing::{Evidence, Reason};
use crate::render::manifest;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    tool: String,
    role: Role,
    /// A glob for the name of the tool's file.
    file: Option<String>,
    /// Text that the tool's file holds.
    holds: Option<String>,
    /// The tool's documents are lists, so no other document is searched.
    #[serde(default)]
    list: bool,
    /// Fixed paths from the file's directory. The empty one is the file itself.
    #[serde(default)]
    paths: Vec<String>,
    /// Fields, at any depth, that hold paths.
    #[serde(default)]
    fields: Vec<String>,
    /// The directories that those paths may start at, besides the file's own.
    #[serde(default)]
    bases: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Role {
    Assertion,
    TestData,
    Template,
    BundleInput,
}

struct Table {
    rows: Vec<Row>,
    /// One glob for each row.
    names: GlobSet,
    /// For each row, the text that it asks for.
    texts: Vec<Marks>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let rows: Vec<Row> = yaml::table(include_str!("../../../rules/tables/file-roles.yaml"));
    let globs = rows.iter().map(|row| Glob::new(row.file.as_deref().unwrap_or("*")).expect("the glob is valid"));
    let texts = rows.iter().map(|row| Marks::new(&row.holds)).collect();
    Table { names: GlobSet::new(globs).expect("the globs are valid"), texts, rows }
});

/// The evidence on each file and directory that a tool's file names. Where rows disagree, the first counts.
pub fn claims(workspace: &Workspace, files: &[PathBuf]) -> FxHashMap<PathBuf, Evidence> {
    let candidates = files.par_iter().filter(|path| manifest::has_manifest_extension(path));
    let mut found: Vec<(usize, PathBuf, Span)> = candidates.flat_map_iter(|path| claims_in(workspace, path)).collect();
    found.sort_by_key(|(position, ..)| *position);
    let mut claims = FxHashMap::default();
    for (position, path, span) in found {
        // A tool's file at the top says nothing of the whole project.
        if path != workspace.files.root() {
            claims.entry(path).or_insert_with(|| Evidence { reason: TABLE.rows[position].reason(), span });
        }
    }
    claims
}

/// What one file names, each path with the position of its row and the place where it is named.
fn claims_in(workspace: &Workspace, path: &Path) -> Vec<(usize, PathBuf, Span)> {
    let mut found = Vec::new();
    let Ok(file) = workspace.files.read(path) else { return found };
    for position in TABLE.names.matches(path::name(path)) {
        let row = &TABLE.rows[position];
        if row.holds.is_none() || TABLE.texts[position].is_any_in(&file.text) {
            found.extend(row.claims(workspace, &file).into_iter().map(|(path, span)| (position, path, span)));
        }
    }
    found
}

impl Row {
    fn reason(&'static self) -> Reason {
        match self.role {
            Role::Assertion => Reason::Assertion(&self.tool),
            Role::TestData => Reason::TestData(&self.tool),
            Role::Template => Reason::Template(&self.tool),
            Role::BundleInput => Reason::BundleInput,
        }
    }

    /// The real paths that one of the tool's files names, each with the place where it does.
    fn claims(&self, workspace: &Workspace, file: &File) -> Vec<(PathBuf, Span)> {
        let directory = path::parent(&file.path);
        let mut claims = Vec::new();
        for fixed in &self.paths {
            let path = if fixed.is_empty() { file.path.clone() } else { path::join(directory, fixed) };
            claims.push((path, file.span(0..0)));
        }
        if self.fields.is_empty() || (self.list && !starts_as_list(&file.text)) {
            return claims;
        }
        let parsed = workspace.parse(file);
        for document in &parsed.documents {
            if self.list && document.root.items().is_empty() {
                continue;
            }
            document.root.walk(&mut |node| {
                for written in self.fields.iter().flat_map(|field| node.all(field)) {
                    let located = written.non_empty().and_then(|text| self.locate(&workspace.files, directory, text));
                    claims.extend(located.map(|path| (path, written.span)));
                }
            });
        }
        claims
    }

    /// Where a path has a variable, the directory before that is meant.
    fn locate(&self, files: &Files, directory: &Path, written: &str) -> Option<PathBuf> {
        let fixed = match written.find(['{', '$', '*']) {
            Some(variable) => written[..variable].rsplit_once('/')?.0,
            None => written,
        };
        let mut bases = std::iter::once(".").chain(self.bases.iter().map(String::as_str));
        bases.find_map(|base| Some(files.locate(&path::join(&path::join(directory, base), fixed)).ok()?.0))
    }
}

/// Spares parsing the many manifests and templates that hold a list's mark, such as `template:`.
fn starts_as_list(text: &str) -> bool {
    let mut lines = text.lines().map(|line| line.trim_start().trim_start_matches("---").trim_start());
    lines
        .find(|line| !line.is_empty() && !line.starts_with(['#', '%']))
        .is_some_and(|line| line.starts_with(['-', '[']))
}

#[cfg(test)]
mod tests {
    use super::starts_as_list;

    #[test]
    fn a_list_is_known_after_comments_and_markers() {
        for list in ["- a", "#!/usr/bin/env ansible-playbook\r\n---\r\n\r\n  - a\r\n", "%YAML 1.1\n--- # tasks\n[a]"] {
            assert!(starts_as_list(list), "{list}");
        }
        for other in ["", "---\nkind: Pod\nitems:\n- a\n", "{{- if .Values.crds }}\n- a\n"] {
            assert!(!starts_as_list(other), "{other}");
        }
    }
}
