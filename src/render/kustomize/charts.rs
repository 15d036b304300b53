//! `helmCharts`.

use super::layer::Layer;
use super::provenance::Provenance;
use super::resource::Resource;
use crate::base::diagnostic::{BuildErrorKind, Unchecked};
use crate::base::lock::{FetchRequest, Select};
use crate::base::source::path;
use crate::base::yaml::Node;
use crate::kube::{merge_keys::Schema, unrendered::UnrenderedSource};
use crate::render::helm::{self, Release, Role};
use crate::render::patch::strategic;

/// The fields of `helmChartInflationGenerator`, by the names that they have in `helmCharts`.
#[rustfmt::skip]
const OLD_FIELDS: [(&str, &str); 7] = [
    ("name", "chartName"), ("version", "chartVersion"), ("repo", "chartRepoUrl"), ("valuesFile", "values"),
    ("valuesInline", "valuesLocal"), ("valuesMerge", "valuesMerge"), ("releaseName", "releaseName"),
];

impl Layer<'_, '_> {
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
        let engine = self.run.engine;
        let site = entry["name"].span.or(entry.span);
        self.facts.chart_entries.push(site);
        let [name, version, repo] = ["name", "version", "repo"].map(|field| entry[field].text());
        if name.is_empty() {
            return self.facts.problems.push(
                BuildErrorKind::Invalid.at(site, "this chart has no `name`").key("chart-entry-without-name", &[]),
            );
        }
        // kustomize keeps each version that it has pulled in a directory of its own.
        let pulled = if version.is_empty() || repo.is_empty() { String::new() } else { format!("{name}-{version}/") };
        let written = format!("{}/{pulled}{name}", globals["chartHome"].non_empty().unwrap_or("charts"));
        let chart = match engine.workspace.files.locate(&path::join(&self.facts.directory, &written)) {
            Ok((directory, _)) => self.note(engine.helm.load(&directory, site)),
            Err(error) if repo.is_empty() => {
                self.unreadable(&written, site, &error);
                None
            }
            Err(_) => {
                let want = FetchRequest::chart(repo, name, Select::or_default(Select::Version, version));
                let found = engine.helm.obtain(want, name, version, site);
                if matches!(found, Ok(None)) {
                    self.facts.unchecked.push(Unchecked::chart(
                        format!("helmCharts entry {name}"),
                        name,
                        version,
                        site,
                    ));
                }
                self.note(found).flatten()
            }
        };
        let defaults = chart
            .as_ref()
            .and_then(|chart| chart.read("values.yaml"))
            .and_then(|file| helm::read_values(&engine.workspace, &file).ok());
        let (values, is_complete) = self.chart_values(entry, defaults);
        let release = Release {
            name: entry["nameTemplate"].non_empty().unwrap_or(entry["releaseName"].text()).to_owned(),
            namespace: entry["namespace"].non_empty().unwrap_or(&self.chart_namespace).to_owned(),
            values,
            kube_version: entry["kubeVersion"]
                .non_empty()
                .map(str::to_owned)
                .or_else(|| engine.chart_defaults.kube_version.clone()),
            api_versions: entry["apiVersions"]
                .items()
                .iter()
                .map(|it| it.text().to_owned())
                .chain(engine.chart_defaults.api_versions.clone())
                .collect(),
            site,
            foreign: !repo.is_empty(),
            partial_values: !is_complete,
            ..engine.chart_defaults.clone()
        };
        let gap = || UnrenderedSource {
            namespace: release.namespace.as_str().into(),
            ..UnrenderedSource::named([name, &release.name]).with_values(&release.values)
        };
        let Some(chart) = chart else { return self.gathered.unrendered.push(gap()) };
        let rendered = engine.helm.render(&chart, &release);
        self.gathered.unrendered.extend((!rendered.complete).then(gap));
        self.facts.files.push(chart.path.clone());
        self.facts.problems.extend(rendered.problems);
        self.facts.unchecked.extend(rendered.unchecked);
        self.facts.charts.push(rendered.facts);
        for manifest in rendered.manifests {
            let is_wanted = match manifest.role {
                Role::Object => true,
                Role::Crd => entry["includeCRDs"].is_true(),
                Role::Hook => !entry["skipHooks"].is_true(),
                Role::Test => !entry["skipHooks"].is_true() && !entry["skipTests"].is_true(),
            };
            if is_wanted {
                let resource = Resource::new(manifest.node, self.run.schema.as_deref());
                self.absorb(
                    Resource {
                        is_from_chart: true,
                        is_generated: true,
                        provenance: by.clone().into_iter().collect(),
                        ..resource
                    },
                    &Node::default(),
                );
            }
        }
    }

    /// The user's values, and whether every file could be read. `defaults` are the chart's own.
    fn chart_values(&mut self, entry: &Node, defaults: Option<Node>) -> (Node, bool) {
        let mut is_complete = true;
        let mut read = |layer: &mut Self, path: &Node| {
            let values = layer
                .file(path.text(), path.span)
                .and_then(|file| layer.note(helm::read_values(&layer.run.engine.workspace, &file)));
            is_complete &= values.is_some();
            values.unwrap_or_default()
        };
        let stored = entry.get("valuesFile").filter(|path| path.non_empty().is_some()).map(|path| read(self, path));
        let inline = entry["valuesInline"].clone();
        // The two are combined by a strategic merge, in which a null removes a key from the file and
        // so lets the chart's default come back.
        let over = |mut under: Node, over: &Node| {
            under.make_map(&[], over.span);
            strategic::apply(
                &mut under,
                &Some(over.clone()).filter(|over| !over.is_null()).unwrap_or_else(|| Node::map(Vec::new(), over.span)),
                &Schema::default(),
                &mut Vec::new(),
            );
            under
        };
        let mut values = match entry["valuesMerge"].text() {
            "" | "override" | "merge" | "replace" if inline.entries().is_empty() => stored.unwrap_or_default(),
            "" | "override" => over(stored.unwrap_or_default(), &inline),
            "merge" => over(inline, &stored.or(defaults).unwrap_or_default()),
            "replace" => inline,
            _ => {
                self.facts.problems.push(
                    BuildErrorKind::Invalid
                        .at(entry["valuesMerge"].span, "`valuesMerge` is merge, override or replace")
                        .key("unknown-values-merge", &[]),
                );
                inline
            }
        };
        for path in entry["additionalValuesFiles"].items() {
            values = helm::merge_values(&values, &read(self, path));
        }
        (values, is_complete)
    }
}
