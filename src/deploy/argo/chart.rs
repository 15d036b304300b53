//! An Application's source that is a chart.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{describe, sources_of};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Unchecked};
use crate::base::source::{File, Flow, path};
use crate::base::yaml::{self, Node};
use crate::deploy::Applied;
use crate::deploy::cluster::Scope;
use crate::kube::{self, unrendered::UnrenderedSource};
use crate::model::Object;
use crate::render::helm::{self, Chart, Release, Role, SetMode};
use crate::render::kustomize;

/// `local` is the source's root and the chart's directory, for a chart in this repository.
pub fn add(scope: &Scope, application: &Object, source: &Node, local: Option<(&Path, &Path)>, applied: &mut Applied) {
    let engines = scope.engines;
    let options = &source["helm"];
    let site = source["chart"].span.or(source["path"].span).or(source.span);
    let version = source["targetRevision"].text();
    let name = source["chart"].non_empty().unwrap_or(source["repoURL"].text()).rsplit('/').next().unwrap_or("");
    let chart = match local {
        Some((_, directory)) => {
            engines.helm.load(directory, site).map_err(|problem| applied.unit.problems.push(problem)).ok()
        }
        None => {
            let want = super::want(source).filter(|want| !want.request.kind.is_directory());
            let found = engines.helm.obtain(want, name, version, site);
            if matches!(found, Ok(None)) {
                applied.unit.unchecked.push(Unchecked::chart(application.title(), name, version, site));
            }
            found.map_err(|problem| applied.unit.problems.push(problem)).ok().flatten()
        }
    };
    let namespace = application.spec()["destination"]["namespace"].text();
    let mut release = Release {
        name: options["releaseName"].non_empty().unwrap_or(&application.name).to_owned(),
        namespace: options["namespace"].non_empty().unwrap_or(namespace).to_owned(),
        kube_version: options["kubeVersion"]
            .non_empty()
            .map(str::to_owned)
            .or_else(|| engines.release.kube_version.clone()),
        api_versions: options["apiVersions"]
            .items()
            .iter()
            .map(|it| it.text().to_owned())
            .chain(scope.api_versions.iter().cloned())
            .collect(),
        site,
        foreign: local.is_none_or(|(root, _)| engines.workspace.files.admitted(root).is_some()),
        built_in_apis: helm::BuiltInApis { served: true, only_served: false },
        ..engines.release.clone()
    };
    Values { scope, application, local, chart: chart.as_deref() }.gather(options, &mut release, applied);
    let Some(chart) = chart else {
        return applied.unrendered.push(UnrenderedSource {
            namespace: release.namespace.as_str().into(),
            ..UnrenderedSource::named([name, &release.name]).with_values(&release.values)
        });
    };
    let manifests = applied.add_chart(&chart, &release, engines.helm.render(&chart, &release));
    let kept = manifests
        .into_iter()
        .filter(|it| it.role != Role::Test && !(it.role == Role::Crd && options["skipCrds"].is_true()));
    applied.objects.extend(kept.map(|manifest| Object::new(manifest.node, namespace, 0)));
}

struct Values<'a> {
    scope: &'a Scope<'a>,
    application: &'a Object,
    local: Option<(&'a Path, &'a Path)>,
    chart: Option<&'a Chart>,
}

impl Values<'_> {
    /// From weakest to strongest: files, `valuesObject` or else `values`, parameters.
    fn gather(&self, options: &Node, release: &mut Release, applied: &mut Applied) {
        let workspace = &self.scope.engines.workspace;
        let mut read = |entry: &Node, release: &mut Release, is_optional: bool| match self.files(entry) {
            Some(Ok(files)) => {
                applied.unit.files.extend(files.iter().map(|file| file.path.clone()));
                files
            }
            Some(Err(_)) if is_optional => Vec::new(),
            unread => {
                applied.unit.problems.extend(unread.and_then(Result::err));
                release.partial_values = true;
                Vec::new()
            }
        };
        let stored: Vec<Arc<File>> = options["valueFiles"]
            .items()
            .iter()
            .flat_map(|entry| read(entry, release, options["ignoreMissingValueFiles"].is_true()))
            .collect();
        let contents: Vec<_> = options["fileParameters"]
            .items()
            .iter()
            .map(|entry| (entry, read(&entry["path"], release, false)))
            .collect();

        let mut layers: Vec<Result<Node, BuildError>> =
            stored.iter().map(|file| helm::read_values(workspace, file)).collect();
        if options["valuesObject"].is_null() {
            let parsed = yaml::Tool::HelmValues.parse(&yaml::embedded_file(&workspace.files, &options["values"]));
            layers.extend(
                parsed.documents.iter().map(|document| Ok(document.data())).chain(parsed.problems.into_iter().map(Err)),
            );
        }
        for layer in layers.into_iter().chain([Ok(options["valuesObject"].clone())]) {
            match layer {
                Ok(values) if values.as_map().is_some() => {
                    release.values = helm::merge_values(&release.values, &values)
                }
                Ok(values) => release.partial_values |= !values.is_null(),
                Err(problem) => {
                    applied.unit.problems.push(problem);
                    release.partial_values = true;
                }
            }
        }
        let parameters = options["parameters"].items().iter().map(|entry| {
            let value = entry["value"].text();
            // Argo CD escapes commas, except in a `{list}`.
            let value = if value.starts_with('{') && value.ends_with('}') {
                value.to_owned()
            } else {
                value.replace("\\,", ",").replace(',', "\\,")
            };
            (entry, value, if entry["forceString"].is_true() { SetMode::String } else { SetMode::Typed })
        });
        let from_files = contents
            .iter()
            .filter_map(|(entry, files)| Some((*entry, files.first()?.text.to_string(), SetMode::Literal)));
        for (entry, value, mode) in parameters.chain(from_files) {
            applied.unit.labelled_values.push(Flow { from: entry["value"].span, to: entry["name"].span });
            if let Err(reason) = helm::set_value(
                &mut release.values,
                &format!("{}={value}", entry["name"].text()),
                mode,
                entry["name"].span,
            ) {
                applied.unit.problems.push(
                    BuildErrorKind::InvalidValue
                        .at(entry["name"].span, format!("this parameter cannot be set: {reason}")),
                );
            }
        }
    }

    /// The files that an entry names. None if they are somewhere that is not available.
    fn files(&self, entry: &Node) -> Option<Result<Vec<Arc<File>>, BuildError>> {
        let files = &self.scope.engines.workspace.files;
        let written = entry.text();
        let opened;
        let (base, relative) = match (written.strip_prefix('$').and_then(|rest| rest.split_once('/')), self.local) {
            (Some((name, rest)), _) => {
                let source = sources_of(self.application.spec()).iter().find(|source| source["ref"].text() == name);
                match source {
                    Some(source) => {
                        opened = self.scope.sources.open(self.scope.engines, &describe(source), rest, entry.span)?;
                        (opened.as_path(), rest)
                    }
                    None if name.starts_with("ARGOCD_") || name.starts_with('{') => return None,
                    None => {
                        return Some(Err(BuildErrorKind::MissingFile
                            .at(entry.span, format!("no source of this Application has `ref: {name}`"))));
                    }
                }
            }
            _ if written.contains("://") || written.contains('$') || kube::is_placeholder(written) => return None,
            (None, Some((root, directory))) => {
                written.strip_prefix('/').map_or((directory, written), |rest| (root, rest))
            }
            (None, None) => {
                let missing = || BuildErrorKind::MissingFile.at(entry.span, format!("the chart has no {written}"));
                return Some(self.chart?.read(written).map(|file| vec![file]).ok_or_else(missing));
            }
        };
        let paths: Vec<PathBuf> = if relative.contains(['*', '?']) {
            super::generators::matching(files, base, relative, false)
        } else {
            vec![path::join(base, relative)]
        };
        Some(
            paths
                .iter()
                .map(|path| {
                    files
                        .read(path)
                        .map_err(|error| kustomize::missing::problem(files, base, relative, entry.span, &error))
                })
                .collect(),
        )
    }
}
