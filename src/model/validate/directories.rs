//! The directories that the config's `schemas` key names. They hold CRDs, or JSON schemas as
//! catalogs lay them out.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::crd::Crd;
use crate::base::config::Config;
use crate::base::diagnostic::Finding;
use crate::base::memo::Memo;
use crate::base::source::{EntryKind, File, ReadError, Span, path};
use crate::base::workspace::Workspace;
use crate::kube::schema::Schema;
use crate::render::manifest;

type ReadSchema = Result<Arc<Schema>, Box<Finding>>;

/// Nothing in the directories is read until a kind has no schema without them.
#[derive(Default)]
pub struct Directories {
    paths: Vec<PathBuf>,
    /// Those of `paths` that are filled from a catalog.
    catalogs: Vec<PathBuf>,
    crds: OnceLock<FoundCrds>,
    json_schemas: Memo<PathBuf, ReadSchema>,
}

#[derive(Default)]
pub(super) struct FoundCrds {
    pub crds: Vec<Crd>,
    /// The errors of the files that could not be parsed.
    pub unreadable: Vec<Finding>,
}

/// `GROUP/KIND_VERSION.json` in lower case. None for names that no API could have, since such a
/// path might leave the directory.
pub fn file_name(api_version: &str, kind: &str) -> Option<String> {
    let (group, version) = api_version.split_once('/')?;
    let is_valid = [group, version, kind].into_iter().all(is_plain_name);
    is_valid.then(|| format!("{group}/{kind}_{version}.json").to_lowercase())
}

fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '-')
}

/// The names that a kind's JSON schema may have: a catalog's, the one that kubeconform's converter
/// writes, and the one that kubeconform looks for by default.
fn candidate_names(api_version: &str, kind: &str) -> Option<[String; 3]> {
    let in_catalog = file_name(api_version, kind)?;
    let (group, flat) = in_catalog.split_once('/')?;
    let with_group = flat.replace('_', &format!("-{}-", group.split('.').next()?));
    let flat = flat.to_owned();
    Some([in_catalog, flat, with_group])
}

impl Directories {
    /// The config's directories, and then those in which `--fetch` has put schemas.
    pub fn of(config: &Config, workspace: &Workspace) -> Directories {
        let mut paths = config.schema_directories(&workspace.files);
        let with_url = config.schemas.iter().zip(&paths).filter(|(entry, _)| entry.url.is_some());
        let catalogs = with_url.map(|(_, path)| path).chain(&workspace.fetched.catalogs).cloned().collect();
        paths.extend(workspace.fetched.catalogs.iter().cloned());
        Directories { paths, catalogs, ..Directories::default() }
    }

    /// Whether the kind's schema is a catalog's, which may be of another release of its operator than the cluster's.
    pub(super) fn is_from_catalog(&self, workspace: &Workspace, api_version: &str, kind: &str) -> bool {
        let Some(name) = file_name(api_version, kind) else { return false };
        let holder = self.paths.iter().find(|directory| workspace.files.is_file(&path::join(directory, &name)));
        holder.is_some_and(|directory| self.catalogs.contains(directory))
    }

    pub(super) fn crds(&self, workspace: &Workspace) -> &FoundCrds {
        self.crds.get_or_init(|| {
            let mut found = FoundCrds::default();
            for directory in &self.paths {
                found.add_directory(workspace, directory);
            }
            found
        })
    }

    /// None if no directory has a file for the kind.
    pub(super) fn json_schema(&self, workspace: &Workspace, api_version: &str, kind: &str) -> Option<ReadSchema> {
        let files = &workspace.files;
        let names = candidate_names(api_version, kind)?;
        for directory in &self.paths {
            for name in &names {
                let path = path::join(directory, name);
                match files.read(&path) {
                    Ok(file) => return Some(self.json_schemas.get_or_wait(&path, || parse_schema(workspace, &file))),
                    Err(ReadError::NotFound) => {}
                    Err(error) => {
                        let message = format!("{} {error}", files.display(&path));
                        return Some(Err(Box::new(Finding::error(Span::NONE, message))));
                    }
                }
            }
        }
        None
    }
}

fn parse_schema(workspace: &Workspace, file: &Arc<File>) -> ReadSchema {
    let parsed = workspace.parse(file);
    if let Some(error) = parsed.problems.first() {
        return Err(error.finding.clone());
    }
    match parsed.documents.first().map(|document| document.data()) {
        Some(root) if root.as_map().is_some() => Ok(Arc::new(Schema::of_json(&root))),
        _ => Err(Box::new(Finding::error(file.span(0..0), "this is not a JSON schema"))),
    }
}

impl FoundCrds {
    fn add_directory(&mut self, workspace: &Workspace, directory: &Path) {
        for entry in workspace.files.list(directory).unwrap_or_default() {
            if entry.kind == EntryKind::Directory && !entry.is_link && path::name(&entry.path) != ".git" {
                self.add_directory(workspace, &entry.path);
            } else if manifest::has_manifest_extension(&entry.path)
                && !manifest::is_json_schema(&entry.path)
                && let Ok(file) = workspace.files.read(&entry.path)
                && file.text.contains("CustomResourceDefinition")
            {
                let parsed = workspace.parse(&file);
                self.unreadable.extend(parsed.problems.iter().map(|error| Finding::clone(&error.finding)));
                for document in &parsed.documents {
                    self.crds.extend(manifest::objects_in(&document.data()).iter().filter_map(Crd::of));
                }
            }
        }
    }
}
