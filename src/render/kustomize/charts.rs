//! `helmCharts`: renders each chart, and adds its objects to the build.
//!
//! This follows `api/internal/builtins/HelmChartInflationGenerator.go` of kustomize 5.8.1.

use std::sync::Arc;

use super::builder::Builder;
use super::provenance::Provenance;
use super::resource::Resource;
use crate::base::diagnostic::{BuildErrorKind, Finding, Unchecked};
use crate::base::lock::{FetchRequest, Select};
use crate::base::source::{Span, path};
use crate::base::yaml::Node;
use crate::kube::{merge_keys::Schema, unrendered::UnrenderedSource};
use crate::render::helm::{self, Chart, Release, Role};
use crate::render::patch::strategic;

/// The fields of `helmChartInflationGenerator`, by the names that they have in `helmCharts`.
#[rustfmt::skip]
const OLD_FIELDS: [(&str, &str); 7] = [
    ("name", "chartName"), ("version", "chartVersion"), ("repo", "chartRepoUrl"), ("valuesFile", "values"),
    ("valuesInline", "valuesLocal"), ("valuesMerge", "valuesMerge"), ("releaseName", "releaseName"),
];

impl Builder<'_, '_> {
    pub fn inflate_charts(&mut self) {
        let kustomization = self.kustomization;
        let by = self.own_provenance("HelmChartInflationGenerator");
        let globals = &kustomization.fields["helmGlobals"];
        for entry in kustomization.list("helmCharts") {
            self.inflate(entry, globals, by.clone());
        }
        for old in kustomization.list("helmChartInflationGenerator") {
            let entry = Node::fields(OLD_FIELDS.map(|(field, old_field)| (field, old[old_field].clone())), old.span);
            self.inflate(&entry, if globals.is_null() { old } else { globals }, by.clone());
        }
    }

    /// `globals` may give the `chartHome`.
    pub fn inflate(&mut self, entry: &Node, globals: &Node, by: Option<Provenance>) {
        let site = entry["name"].span.or(entry.span);
        self.facts.chart_entries.push(site);
        let Some(name) = entry["name"].non_empty() else {
            let finding = Finding::error(site, "this chart has no `name`").key("chart-entry-without-name", &[]);
            return self.report(BuildErrorKind::Invalid, finding);
        };
        let chart = self.find_chart(entry, globals, site);
        let release = self.release(entry, chart.as_deref(), site);
        let Some(chart) = chart else { return self.accumulated.unrendered.push(unrendered(name, &release)) };
        let rendered = self.run.engine.helm.render(&chart, &release);
        if !rendered.complete {
            self.accumulated.unrendered.push(unrendered(name, &release));
        }
        self.facts.files.push(chart.path.clone());
        self.facts.problems.extend(rendered.problems);
        self.facts.unchecked.extend(rendered.unchecked);
        self.facts.charts.push(rendered.facts);
        for manifest in rendered.manifests.into_iter().filter(|manifest| includes(entry, manifest.role)) {
            let resource = Resource {
                is_from_chart: true,
                is_generated: true,
                provenance: by.iter().cloned().collect(),
                ..Resource::new(manifest.node, self.run.schema.as_deref())
            };
            self.absorb(resource, &Node::default());
        }
    }

    /// If the entry's chart is not available, this records why and returns None.
    fn find_chart(&mut self, entry: &Node, globals: &Node, site: Span) -> Option<Arc<Chart>> {
        let engine = self.run.engine;
        let name = entry["name"].text();
        let repository = entry["repo"].non_empty();
        let home = globals["chartHome"].non_empty().unwrap_or("charts");
        let written = match (repository, entry["version"].non_empty()) {
            // kustomize keeps each version that it has pulled in a directory of its own.
            (Some(_), Some(version)) => format!("{home}/{name}-{version}/{name}"),
            _ => format!("{home}/{name}"),
        };
        match (engine.workspace.files.locate(&path::join(&self.facts.directory, &written)), repository) {
            (Ok((directory, _)), _) => self.record(engine.helm.load(&directory, site)),
            (Err(error), None) => {
                self.unreadable(&written, site, &error);
                None
            }
            (Err(_), Some(repository)) => {
                let version = entry["version"].text();
                let request = FetchRequest::chart(repository, name, Select::or_default(Select::Version, version));
                let found = self.record(engine.helm.obtain(request, name, version, site))?;
                if found.is_none() {
                    let what = format!("helmCharts entry {name}");
                    self.facts.unchecked.push(Unchecked::chart(what, name, version, site));
                }
                found
            }
        }
    }

    fn release(&mut self, entry: &Node, chart: Option<&Chart>, site: Span) -> Release {
        let engine = self.run.engine;
        let defaults = &engine.chart_defaults;
        let values_file = chart.and_then(|chart| chart.read("values.yaml"));
        let chart_values = values_file.and_then(|file| helm::read_values(&engine.workspace, &file).ok());
        let UserValues { values, is_complete } = self.user_values(entry, chart_values);
        let api_versions = entry["apiVersions"].items().iter().map(|version| version.text().to_owned());
        Release {
            name: entry["nameTemplate"].non_empty().unwrap_or(entry["releaseName"].text()).to_owned(),
            namespace: entry["namespace"].non_empty().unwrap_or(&self.chart_namespace).to_owned(),
            values,
            kube_version: entry["kubeVersion"].non_empty().or(defaults.kube_version.as_deref()).map(str::to_owned),
            api_versions: api_versions.chain(defaults.api_versions.clone()).collect(),
            site,
            foreign: entry["repo"].non_empty().is_some(),
            partial_values: !is_complete,
            ..defaults.clone()
        }
    }

    /// `chart_values` are the chart's own defaults.
    fn user_values(&mut self, entry: &Node, chart_values: Option<Node>) -> UserValues {
        let mut is_complete = true;
        let mut stored = None;
        if entry["valuesFile"].non_empty().is_some() {
            let values = self.values_file(&entry["valuesFile"]);
            is_complete = values.is_some();
            stored = Some(values.unwrap_or_default());
        }
        let inline = entry["valuesInline"].clone();
        let mut values = match entry["valuesMerge"].text() {
            "" | "override" | "merge" | "replace" if inline.entries().is_empty() => stored.unwrap_or_default(),
            "" | "override" => overlaid(stored.unwrap_or_default(), inline),
            "merge" => overlaid(inline, stored.or(chart_values).unwrap_or_default()),
            "replace" => inline,
            _ => {
                let finding = Finding::error(entry["valuesMerge"].span, "`valuesMerge` is merge, override or replace");
                self.report(BuildErrorKind::Invalid, finding.key("unknown-values-merge", &[]));
                inline
            }
        };
        for path in entry["additionalValuesFiles"].items() {
            let more = self.values_file(path);
            is_complete &= more.is_some();
            values = helm::merge_values(&values, &more.unwrap_or_default());
        }
        UserValues { values, is_complete }
    }

    fn values_file(&mut self, path: &Node) -> Option<Node> {
        let file = self.file(path.text(), path.span)?;
        self.record(helm::read_values(&self.run.engine.workspace, &file))
    }
}

struct UserValues {
    values: Node,
    /// Every file of values could be read.
    is_complete: bool,
}

/// Whether the entry keeps a chart's manifests of this role.
fn includes(entry: &Node, role: Role) -> bool {
    match role {
        Role::Object => true,
        Role::Crd => entry["includeCRDs"].is_true(),
        Role::Hook => !entry["skipHooks"].is_true(),
        Role::Test => !entry["skipHooks"].is_true() && !entry["skipTests"].is_true(),
    }
}

/// Stands for the objects of a release that could not be rendered in full.
fn unrendered(chart: &str, release: &Release) -> UnrenderedSource {
    UnrenderedSource {
        namespace: release.namespace.as_str().into(),
        site: release.site,
        ..UnrenderedSource::release(&release.name, [chart]).with_values(&release.values)
    }
}

/// Combines inline values and a file by a strategic merge. In that, a null removes a key and so
/// lets the chart's default come back.
fn overlaid(mut under: Node, mut over: Node) -> Node {
    under.make_map(&[], over.span);
    if over.is_null() {
        over = Node::map(Vec::new(), over.span);
    }
    strategic::apply(&mut under, &over, &Schema::default(), &mut Vec::new());
    under
}
