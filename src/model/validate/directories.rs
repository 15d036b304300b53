//! The directories that the config's `schemas` key names: CRDs, and JSON schemas as catalogs lay them out.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::catalog::Definitions;
use crate::base::diagnostic::{BuildError, Finding};
use crate::base::memo::Memo;
use crate::base::source::{EntryKind, ReadError, Span, path};
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::kube::schema::Schema;
use crate::render::manifest;

/// Nothing in them is read until a kind has no schema without them.
#[derive(Default)]
pub struct Directories {
    paths: Vec<PathBuf>,
    definitions: OnceLock<(Definitions, Vec<Finding>)>,
    schemas: Memo<PathBuf, Result<Arc<Schema>, Box<Finding>>>,
}

/// `GROUP/KIND_VERSION.json` in lower case. None for names that no API could have, and that might leave the directory.
pub fn file_name(api_version: &str, kind: &str) -> Option<String> {
    let (group, version) = api_version.split_once('/')?;
    let is_plain = |name: &&str| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '-')
    };
    [group, version, kind].iter().all(is_plain).then(|| format!("{group}/{kind}_{version}.json").to_lowercase())
}

impl Directories {
    pub fn new(paths: Vec<PathBuf>) -> Directories {
        Directories { paths, ..Directories::default() }
    }

    /// With the faults of the files that could not be read.
    pub(super) fn definitions(&self, workspace: &Workspace) -> &(Definitions, Vec<Finding>) {
        self.definitions.get_or_init(|| {
            let mut nodes = Vec::new();
            let mut problems = Vec::new();
            for directory in self.paths.iter() {
                gather(workspace, directory, &mut nodes, &mut problems);
            }
            (Definitions::of(nodes), problems.into_iter().map(|problem| *problem.finding).collect())
        })
    }

    pub(super) fn schema(
        &self,
        workspace: &Workspace,
        api_version: &str,
        kind: &str,
    ) -> Option<Result<Arc<Schema>, Box<Finding>>> {
        let files = &workspace.files;
        let name = file_name(api_version, kind)?;
        let (group, flat) = name.split_once('/')?;
        // The other two are what kubeconform's converter writes, and what kubeconform looks for by default.
        let names =
            [name.as_str(), flat, &flat.replace('_', &format!("-{}-", group.split('.').next()?))].map(str::to_owned);
        let places = self.paths.iter().flat_map(|directory| names.iter().map(|name| path::join(directory, name)));
        let (read, file) =
            places.map(|file| (files.read(&file), file)).find(|(read, _)| !matches!(read, Err(ReadError::NotFound)))?;
        Some(self.schemas.get_or_wait(&file, || {
            let text = read.map_err(|error| Finding::error(Span::NONE, format!("{} {error}", files.display(&file))))?;
            let parsed = workspace.parse(&text);
            if let Some(problem) = parsed.problems.first() {
                return Err(problem.finding.clone());
            }
            let root = parsed.documents.first().map(|document| document.data()).filter(|root| root.as_map().is_some());
            let root = root.ok_or_else(|| Finding::error(text.span(0..0), "this is not a JSON schema"))?;
            Ok(Arc::new(Schema::of_json(&root)))
        }))
    }
}

fn gather(workspace: &Workspace, directory: &Path, nodes: &mut Vec<Node>, problems: &mut Vec<BuildError>) {
    for entry in workspace.files.list(directory).unwrap_or_default() {
        let name = path::name(&entry.path);
        if entry.kind == EntryKind::Directory && !entry.is_link && name != ".git" {
            gather(workspace, &entry.path, nodes, problems);
        } else if manifest::has_manifest_extension(&entry.path)
            && !manifest::is_json_schema(&entry.path)
            && let Ok(file) = workspace.files.read(&entry.path)
            && file.text.contains("CustomResourceDefinition")
        {
            let parsed = workspace.parse(&file);
            problems.extend(parsed.problems.iter().cloned());
            for root in parsed.documents.iter().map(|document| document.data()) {
                nodes.extend(manifest::objects_in(&root).into_iter().cloned());
            }
        }
    }
}
