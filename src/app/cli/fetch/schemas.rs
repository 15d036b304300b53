//! The part of `seaworthy fetch` that fills the config's `schemas` directories from their catalogs.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::app::console::Console;
use crate::app::fetch::Fetcher;
use crate::app::open::paths;
use crate::app::report::printable;
use crate::base::source::Place;
use crate::base::wording;
use crate::model::validate;
use crate::project::Project;

/// The schemas that a project could use, and where to get them.
pub struct NeededSchemas {
    root: PathBuf,
    catalogs: Vec<Catalog>,
    /// As `GROUP/KIND_VERSION.json`, each with whether some target lacks it.
    names: BTreeMap<String, bool>,
}

pub struct Catalog {
    directory: PathBuf,
    url: String,
    place: Place,
}

pub enum Outcome<'a> {
    Fetched,
    /// Only in a dry run.
    Missing,
    /// No catalog has it.
    Absent,
    Failed(&'a Catalog, String),
}

impl Outcome<'_> {
    pub fn is_failure(&self) -> bool {
        matches!(self, Outcome::Failed(..))
    }
}

impl NeededSchemas {
    pub fn of(project: &Project) -> NeededSchemas {
        let files = &project.workspace.files;
        let config = &project.config;
        let catalogs = config.schemas.iter().zip(config.schema_directories(files)).filter_map(|(entry, directory)| {
            let url = entry.url.as_ref()?;
            Some(Catalog { directory, url: url.value.clone(), place: Place::of(files, url.span) })
        });
        let catalogs: Vec<Catalog> = catalogs.collect();
        let targets = project.targets.iter().filter(|_| !catalogs.is_empty());
        let analysis = Analysis::new(project);
        let kinds =
            targets.flat_map(|target| &analysis.validation(target).kinds).filter(|(_, in_use)| in_use.is_custom);
        let mut names: BTreeMap<String, bool> = BTreeMap::new();
        for ((api_version, kind), in_use) in kinds {
            if let Some(name) = validate::file_name(api_version, kind) {
                *names.entry(name).or_default() |= !in_use.has_schema;
            }
        }
        NeededSchemas { root: files.root().into(), names, catalogs }
    }

    pub fn has_catalog(&self) -> bool {
        !self.catalogs.is_empty()
    }

    /// Asks each catalog in turn for what is missing, and with `updates` for the rest too.
    pub fn fetch(&self, fetcher: &Fetcher, updates: bool, is_dry: bool) -> Vec<(&String, Outcome<'_>)> {
        let asked = self.names.par_iter().filter_map(|(name, is_missing)| {
            let holder = self.catalogs.iter().position(|catalog| catalog.directory.join(name).is_file());
            let catalogs = match holder {
                _ if *is_missing => &self.catalogs[..],
                Some(holder) if updates => &self.catalogs[holder..=holder],
                _ => return None,
            };
            let mut outcomes =
                catalogs.iter().map(|catalog| if is_dry { Outcome::Missing } else { self.ask(fetcher, catalog, name) });
            Some((name, outcomes.find(|outcome| !matches!(outcome, Outcome::Absent)).unwrap_or(Outcome::Absent)))
        });
        asked.collect()
    }

    /// Puts what is missing in the cache, and not in the config's directories. Gives the reason for each failure.
    pub fn fetch_into_cache(&self, fetcher: &Fetcher) -> Vec<String> {
        let fetch = |name: &str| {
            for catalog in &self.catalogs {
                if let Some(bytes) = fetcher.schema(&catalog.url, name)? {
                    return fetcher.cache.put_at(&fetcher.catalog_directory(&catalog.url).join(name), &bytes);
                }
            }
            Ok(())
        };
        self.names.par_iter().filter(|(_, is_missing)| **is_missing).filter_map(|(name, _)| fetch(name).err()).collect()
    }

    pub fn report(&self, asked: &[(&String, Outcome)], is_dry: bool, console: &mut Console) -> io::Result<()> {
        let [mut fetched, mut absent, mut failed] = [0; 3];
        for (name, outcome) in asked {
            let (count, stream, text) = match outcome {
                Outcome::Fetched => (&mut fetched, &mut console.out, format!("fetched schema {name}")),
                Outcome::Missing => (&mut fetched, &mut console.out, format!("would fetch schema {name}")),
                Outcome::Absent => (&mut absent, &mut console.out, format!("no catalog has schema {name}")),
                Outcome::Failed(Catalog { place: Place { file, line, .. }, .. }, reason) => (
                    &mut failed,
                    &mut console.err,
                    format!("error: {file}:{line}: cannot fetch schema {name}: {reason}"),
                ),
            };
            *count += 1;
            writeln!(stream, "{}", printable(&text))?;
        }
        console.out.flush().and_then(|()| console.err.flush())?;
        let total = wording::count(self.names.len(), "schema");
        let available = self.names.len() - asked.len();
        let verb = if is_dry { "to fetch" } else { "fetched" };
        writeln!(console.out, "{total}: {fetched} {verb}, {available} at hand, {absent} in no catalog, {failed} failed")
    }

    fn ask<'a>(&self, fetcher: &Fetcher, catalog: &'a Catalog, name: &str) -> Outcome<'a> {
        let file = catalog.directory.join(name);
        if !paths::lies_in(&self.root, &file) {
            return Outcome::Failed(catalog, "its directory lies outside the project".to_owned());
        }
        match fetcher.schema(&catalog.url, name) {
            Ok(Some(bytes)) => match write(&self.root, &file, &bytes) {
                Ok(()) => Outcome::Fetched,
                Err(error) => Outcome::Failed(catalog, format!("cannot write it: {error}")),
            },
            Ok(None) => Outcome::Absent,
            Err(reason) => Outcome::Failed(catalog, reason),
        }
    }
}

fn write(root: &Path, file: &Path, bytes: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(crate::base::source::path::parent(file))?;
    crate::app::write::replace(root, file, bytes)
}
