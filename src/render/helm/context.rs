//! What a template finds in `.`: `.Chart`, `.Release`, `.Capabilities`, `.Files` and the rest.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use super::plan::Instance;
use super::{Dependency, Release};
use crate::base::source::File;
use crate::base::table;
use crate::lang::template::{Data, ListKind, MapKind, Usage, Value};

/// What Helm 4.2 assumes without a cluster. The list includes versions that Kubernetes has removed.
const KUBE_VERSION: &str = "v1.36.0";
const API_VERSIONS: &str = include_str!("api-versions.txt");

/// One chart of a release, ready to run.
pub struct Scope<'a> {
    pub instance: &'a Instance,
    /// Such as `shop/charts/database`.
    pub path: String,
    pub dot: Value,
}

/// A file under `templates/`.
pub struct Template<'a> {
    /// Such as `shop/templates/service.yaml`.
    pub name: String,
    pub file: &'a Arc<File>,
    pub scope: &'a Scope<'a>,
}

impl Template<'_> {
    pub fn is_partial(&self) -> bool {
        self.name.rsplit('/').next().is_some_and(|name| name.starts_with('_'))
    }

    /// The context, which all templates of a chart share, with `.Template` set for this one.
    pub fn dot(&self) -> &Value {
        let about =
            [("Name", self.name.as_str().into()), ("BasePath", format!("{}/templates", self.scope.path).into())];
        if let Some(dot) = self.scope.dot.as_dict() {
            dot.set("Template", Value::map(MapKind::Values, about));
        }
        &self.scope.dot
    }
}

/// In the order in which Helm reads and runs them: deepest first, and then backwards by name.
/// See `sortTemplates` in `pkg/engine/engine.go` of Helm 4.2.0.
pub fn templates<'a>(scopes: &'a [Scope<'a>]) -> Vec<Template<'a>> {
    let mut templates = Vec::new();
    for scope in scopes {
        let chart = &scope.instance.chart;
        let own = chart.templates().map(|member| Template {
            name: format!("{}/{}", scope.path, member.name),
            file: &member.file,
            scope,
        });
        templates.extend(own.filter(|template| template.is_partial() || !chart.is_library()));
    }
    templates
        .sort_by_cached_key(|template| std::cmp::Reverse((template.name.matches('/').count(), template.name.clone())));
    templates.dedup_by(|a, b| a.name == b.name);
    templates
}

/// The version of Kubernetes as it was given, and its numbers alone. None if it is not a version.
pub fn kube_version(release: &Release) -> Option<(String, Vec<u64>)> {
    let given = release.kube_version.as_deref().unwrap_or(KUBE_VERSION).trim();
    let given = given.strip_prefix('v').unwrap_or(given);
    let numeric = &given[..given.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(given.len())];
    let numbers: Vec<u64> =
        numeric.trim_end_matches('.').split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    (numbers.len() >= 2).then(|| (format!("v{given}"), numbers))
}

pub fn dotted(numbers: &[u64]) -> String {
    numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(".")
}

/// The charts of a release, parents first. `values` becomes the top chart's `.Values`.
pub fn scopes<'a>(root: &'a Instance, values: &Value, release: &Release, usage: &mut Usage) -> Vec<Scope<'a>> {
    let about = [
        ("Name", release.name().into()),
        ("Namespace", release.namespace().into()),
        ("IsUpgrade", false.into()),
        ("IsInstall", true.into()),
        ("Revision", Data::Int(1).into()),
        ("Service", "Helm".into()),
    ];
    let shared = [("Release", Value::map(MapKind::Any, about)), ("Capabilities", capabilities(release))];
    let mut scopes = Vec::new();
    let dot = add(root, root.name.clone(), values, &shared, usage, &mut scopes);
    if let Some(chart) = dot.get("Chart").as_ref().and_then(Value::as_dict) {
        chart.set("IsRoot", true.into());
        if let Some(version) = release.chart_version.as_deref() {
            chart.set("Version", version.into());
        }
    }
    scopes
}

fn add<'a>(
    instance: &'a Instance,
    path: String,
    values: &Value,
    shared: &[(&str, Value)],
    usage: &mut Usage,
    scopes: &mut Vec<Scope<'a>>,
) -> Value {
    let position = scopes.len();
    let subcharts = instance.children.iter().map(|child| {
        let own =
            usage.look_up(values, &child.name).filter(|own| own.as_dict().is_some()).unwrap_or_else(Value::empty_map);
        let dot = add(child, format!("{path}/charts/{}", child.name), &own, shared, usage, scopes);
        (child.name.as_str(), dot.retyped(MapKind::Any))
    });
    let files = instance.chart.files().map(|member| (member.name.as_str(), Data::Bytes(member.contents()).into()));
    let own = [
        ("Subcharts", Value::map(MapKind::Any, subcharts)),
        ("Chart", chart(instance)),
        ("Files", Value::map(MapKind::Files, files)),
        ("Values", values.retyped(MapKind::Values)),
    ];
    let dot = Value::map(MapKind::Values, own.into_iter().chain(shared.iter().cloned()));
    scopes.insert(position, Scope { instance, path, dot: dot.clone() });
    dot
}

fn strings(texts: &[String]) -> Value {
    Value::list(ListKind::Any, texts.iter().map(|text| text.as_str().into()))
}

fn chart(instance: &Instance) -> Value {
    let metadata = &instance.chart.metadata;

    let annotations = metadata.annotations.as_ref().map_or(Value::nil_map(MapKind::Strings), |annotations| {
        Value::map(MapKind::Strings, annotations.iter().map(|(key, text)| (key.as_str(), text.as_str().into())))
    });
    let dependencies = instance.dependencies.iter().map(|listed| dependency(listed, instance.is_resolved));
    let others = [
        ("Name", instance.name.as_str().into()),
        ("IsRoot", false.into()),
        ("Deprecated", metadata.root["deprecated"].is_true().into()),
        ("Sources", strings(&metadata.sources)),
        ("Keywords", strings(&metadata.keywords)),
        ("Maintainers", Value::list(ListKind::Any, metadata.maintainers.iter().map(maintainer))),
        ("Annotations", annotations),
        ("Dependencies", Value::list(ListKind::Any, dependencies)),
    ];
    Value::map(MapKind::Any, metadata.texts.iter().map(|(name, text)| (*name, text.as_str().into())).chain(others))
}

fn maintainer(fields: &[String; 3]) -> Value {
    Value::map(MapKind::Any, ["Name", "Email", "URL"].into_iter().zip(fields.clone().map(Value::from)))
}

fn import((child, parent): &(String, String)) -> Value {
    Value::map(MapKind::Strings, [("child", child.as_str().into()), ("parent", parent.as_str().into())])
}

fn dependency(dependency: &Dependency, is_resolved: bool) -> Value {
    let fields = [
        ("Name", if is_resolved { dependency.key() } else { &dependency.name }.into()),
        ("Version", dependency.version.as_str().into()),
        ("Repository", dependency.repository.as_str().into()),
        ("Condition", dependency.condition.as_str().into()),
        ("Alias", dependency.alias.as_deref().unwrap_or_default().into()),
        ("Enabled", is_resolved.into()),
        ("Tags", strings(&dependency.tags)),
        ("ImportValues", Value::list(ListKind::Any, dependency.imports.iter().map(import))),
    ];
    Value::map(MapKind::Any, fields)
}

/// Each version of a built-in group, alone and with each of its kinds.
pub fn served() -> &'static [String] {
    static SERVED: LazyLock<Vec<String>> = LazyLock::new(|| {
        let mut served = BTreeSet::new();
        for [group, kind, versions] in table::rows(include_str!("../../../rules/tables/kinds.tsv")) {
            for version in versions.split(',') {
                let version = if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") };
                served.extend([format!("{version}/{kind}"), version]);
            }
        }
        served.into_iter().collect()
    });
    &SERVED
}

fn capabilities(release: &Release) -> Value {
    let (version, numbers) = kube_version(release).unwrap_or_default();
    let major = numbers.first().unwrap_or(&0);
    let minor = numbers.get(1).unwrap_or(&0);
    let kube = vec![
        ("Version", version.into()),
        ("normalizedVersion", format!("v{}", dotted(&numbers)).into()),
        ("Major", major.to_string().into()),
        ("Minor", minor.to_string().into()),
    ];
    let helm = [
        ("Version", "v4.2.0"),
        ("GitCommit", ""),
        ("GitTreeState", "clean"),
        ("GoVersion", "go1.26"),
        ("KubeClientVersion", "v1.36"),
    ];
    let offline = API_VERSIONS.lines().filter(|_| !release.built_in_apis.only_served);
    let served = if release.built_in_apis.served { served() } else { &[] };
    let versions = offline.chain(served.iter().chain(&release.api_versions).map(String::as_str));
    let fields = vec![
        ("KubeVersion", Value::record("common.KubeVersion", kube)),
        ("APIVersions", Value::list(ListKind::Versions, versions.map(Value::from))),
        ("HelmVersion", Value::record("version.BuildInfo", helm.map(|(name, text)| (name, text.into())).into())),
    ];
    Value::record("*common.Capabilities", fields)
}
