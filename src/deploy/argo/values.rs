//! The values that an Application gives its chart.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::api::{self, LIST_THE_CLUSTERS, describe, sources_of};
use super::glob::{self, Wanted};
use crate::base::config::Version;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Unchecked};
use crate::base::source::{File, Flow, path};
use crate::base::yaml::{self, Node};
use crate::deploy::applied::Applied;
use crate::deploy::scope::Scope;
use crate::kube;
use crate::model::Object;
use crate::render::helm::{self, Chart, Release, SetMode};
use crate::render::kustomize;

/// A chart that lies in a repository, as against one from a chart repository.
#[derive(Clone, Copy)]
pub struct LocalChart<'a> {
    /// The root of that repository.
    pub root: &'a Path,
    pub directory: &'a Path,
}

pub struct Values<'a> {
    pub scope: &'a Scope<'a>,
    pub application: &'a Object,
    pub local: Option<LocalChart<'a>>,
    /// None if the chart is not available.
    pub chart: Option<&'a Chart>,
}

/// Why the files that an entry names were not read.
enum Unread {
    Unavailable,
    Missing(BuildError),
}

impl Values<'_> {
    /// From weakest to strongest: files, `valuesObject` or else `values`, parameters. `options` is the source's `helm`.
    pub fn gather(&self, options: &Node, release: &mut Release, applied: &mut Applied) {
        let workspace = &self.scope.engines.workspace;
        let are_optional = options["ignoreMissingValueFiles"].is_true();
        let mut listed = Vec::new();
        for entry in options["valueFiles"].items() {
            let is_pattern = is_pattern(entry.text());
            if is_pattern {
                applied.unit.problems.extend(api::too_new(
                    self.scope,
                    "a pattern in `valueFiles`",
                    Version(3, 4),
                    entry.span,
                ));
            }
            listed.extend(self.read(entry, are_optional, release, applied).into_iter().map(|file| (file, is_pattern)));
        }
        // A file that is named keeps its own place, even if a pattern finds it too.
        let named: FxHashSet<&Path> =
            listed.iter().filter(|(_, by_pattern)| !by_pattern).map(|(file, _)| &*file.path).collect();
        for (file, by_pattern) in &listed {
            if !by_pattern || !named.contains(&*file.path) {
                merge(helm::read_values(workspace, file), release, applied);
            }
        }
        if options["valuesObject"].is_null() {
            let parsed = yaml::Tool::HelmValues.parse(&yaml::embedded_file(&workspace.files, &options["values"]));
            for document in &parsed.documents {
                merge(Ok(document.data()), release, applied);
            }
            for problem in parsed.problems {
                merge(Err(problem), release, applied);
            }
        }
        merge(Ok(options["valuesObject"].clone()), release, applied);

        for entry in options["parameters"].items() {
            let mode = if entry["forceString"].is_true() { SetMode::String } else { SetMode::Typed };
            set(entry, &escape_commas(entry["value"].text()), mode, release, applied);
        }
        for entry in options["fileParameters"].items() {
            if let Some(file) = self.read(&entry["path"], false, release, applied).first() {
                set(entry, &file.text, SetMode::Literal, release, applied);
            }
        }
    }

    /// The files that an entry names. If they cannot be read, `release` and `applied` record that.
    fn read(&self, entry: &Node, is_optional: bool, release: &mut Release, applied: &mut Applied) -> Vec<Arc<File>> {
        match self.files(entry) {
            Ok(files) => {
                applied.unit.files.extend(files.iter().map(|file| file.path.clone()));
                return files;
            }
            Err(Unread::Missing(_)) if is_optional => {}
            Err(Unread::Missing(problem)) => merge(Err(problem), release, applied),
            Err(Unread::Unavailable) => {
                release.partial_values = true;
                if kube::is_placeholder(entry.text()) {
                    applied.unit.unchecked.push(Unchecked {
                        what: format!("some values of {}", applied.unit.title()),
                        reason: format!("the path {} is not known offline", entry.text()),
                        remedy: LIST_THE_CLUSTERS,
                        span: entry.span,
                    });
                }
            }
        }
        Vec::new()
    }

    fn files(&self, entry: &Node) -> Result<Vec<Arc<File>>, Unread> {
        let written = entry.text();
        if kube::is_placeholder(written) {
            return Err(Unread::Unavailable);
        }
        if let Some((name, relative)) = written.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
            return self.files_under(&self.root_of_ref(name, relative, entry)?, relative, entry);
        }
        if written.contains("://") || written.contains('$') {
            return Err(Unread::Unavailable);
        }
        match (self.local, written.strip_prefix('/')) {
            (Some(local), Some(relative)) => self.files_under(local.root, relative, entry),
            (Some(local), None) => self.files_under(local.directory, written, entry),
            (None, _) if is_pattern(written) => Err(Unread::Unavailable),
            (None, _) => match self.chart.ok_or(Unread::Unavailable)?.read(written) {
                Some(file) => Ok(vec![file]),
                None => {
                    let problem = BuildErrorKind::MissingFile.at(entry.span, format!("the chart has no {written}"));
                    Err(Unread::Missing(problem.key("missing-values-file", &[written])))
                }
            },
        }
    }

    /// The root of the source that has `ref: NAME`.
    fn root_of_ref(&self, name: &str, relative: &str, entry: &Node) -> Result<PathBuf, Unread> {
        let scope = self.scope;
        match sources_of(self.application.spec()).iter().find(|source| source["ref"].text() == name) {
            Some(source) => {
                scope.sources.open(scope.engines, &describe(source), relative, entry.span).ok_or(Unread::Unavailable)
            }
            // A variable of the build environment.
            None if name.starts_with("ARGOCD_") => Err(Unread::Unavailable),
            None => {
                let message = format!("no source of this Application has `ref: {name}`");
                let problem = BuildErrorKind::MissingFile.at(entry.span, message);
                Err(Unread::Missing(problem.key("unknown-source-ref", &[name])))
            }
        }
    }

    fn files_under(&self, base: &Path, relative: &str, entry: &Node) -> Result<Vec<Arc<File>>, Unread> {
        let files = &self.scope.engines.workspace.files;
        let mut paths = vec![path::join(base, relative)];
        if is_pattern(relative) {
            let (fixed, pattern) = relative.split_at(glob::fixed_part(relative).len());
            let start = files.locate(&path::join(base, fixed)).ok();
            paths = start.map(|(start, _)| glob::matching(files, &start, pattern, Wanted::Files)).unwrap_or_default();
            // The files of a directory come before those below it.
            paths.sort_by(|one, other| one.parent().cmp(&other.parent()));
        }
        if paths.is_empty() {
            let problem = BuildErrorKind::MissingFile.at(entry.span, format!("no values file matches {relative}"));
            return Err(Unread::Missing(problem.key("no-values-file-matches", &[relative])));
        }
        let read: Result<Vec<_>, _> = paths.iter().map(|path| files.read(path)).collect();
        read.map_err(|error| Unread::Missing(kustomize::missing::problem(files, base, relative, entry.span, &error)))
    }
}

/// `isGlobPath` in reposerver/repository/repository.go, 3.6.
fn is_pattern(written: &str) -> bool {
    written.contains(['*', '?', '[']) && !written.contains("://") && !kube::is_placeholder(written)
}

fn merge(values: Result<Node, BuildError>, release: &mut Release, applied: &mut Applied) {
    match values {
        Ok(values) if values.as_map().is_some() => release.values = helm::merge_values(&release.values, &values),
        Ok(values) => release.partial_values |= !values.is_null(),
        Err(problem) => {
            applied.unit.problems.push(problem);
            release.partial_values = true;
        }
    }
}

/// Argo CD escapes the commas of a parameter, except in a `{list}`.
fn escape_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.to_owned();
    }
    value.replace("\\,", ",").replace(',', "\\,")
}

fn set(entry: &Node, value: &str, mode: SetMode, release: &mut Release, applied: &mut Applied) {
    let name = &entry["name"];
    applied.unit.labelled_values.push(Flow { from: entry["value"].span, to: name.span });
    if let Err(reason) = helm::set_value(&mut release.values, &format!("{}={value}", name.text()), mode, name.span) {
        let problem = BuildErrorKind::InvalidValue.at(name.span, format!("this parameter cannot be set: {reason}"));
        applied.unit.problems.push(problem.key("invalid-parameter", &[name.text()]));
    }
}
