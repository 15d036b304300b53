//! Decides which charts take part in a release: finds dependencies, and applies aliases, tags,
//! conditions and `import-values` in Helm's order.
//!
//! See `pkg/chart/v2/util/dependencies.go` of Helm 4.2.0.

use std::path::PathBuf;
use std::sync::Arc;

use super::chart::MAX_NESTING;
use super::coalesce::{NotAMap, Nulls, coalesce, fill_table};
use super::settings::Settings;
use super::{Chart, Dependency, Helm, Release};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::lock::{FetchRequest, Select};
use crate::base::source::Span;
use crate::lang::go::semver::satisfies;
use crate::lang::template::{Data, MapKind, Usage, Value};

/// Aliases of charts with aliases multiply.
const MAX_INSTANCES: usize = 2_000;

/// A chart under the name that its parent gives it.
#[derive(Clone)]
pub struct Instance {
    pub chart: Arc<Chart>,
    pub name: String,
    pub defaults: Value,
    /// Without those that are switched off.
    pub dependencies: Vec<Dependency>,
    /// Whether `dependencies` has been acted on. Below a chart that lists none, Helm never does.
    pub is_resolved: bool,
    pub children: Vec<Instance>,
    /// It was found for a dependency, so it is not held against that one's version again.
    is_found: bool,
}

impl Instance {
    /// This one and all below it, parents first, each with the names on the way to it.
    pub fn all(&self) -> Vec<(Vec<&str>, &Instance)> {
        let below = self.children.iter().flat_map(|child| {
            child.all().into_iter().map(|(path, instance)| ([&[child.name.as_str()], &path[..]].concat(), instance))
        });
        std::iter::once((Vec::new(), self)).chain(below).collect()
    }

    /// Its own dependencies that are not available.
    pub fn missing(&self) -> impl Iterator<Item = &Dependency> {
        self.dependencies
            .iter()
            .filter(|dependency| self.children.iter().all(|child| child.chart.name != dependency.name))
    }

    fn size(&self) -> usize {
        1 + self.children.iter().map(Instance::size).sum::<usize>()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Switches {
    Obey,
    /// Every dependency is on.
    Ignore,
}

pub struct Plan {
    pub root: Instance,
    pub settings: Settings,
    /// The values that conditions and tags read.
    pub usage: Usage,
}

struct Planner<'a> {
    helm: &'a Helm,
    release: &'a Release,
    switches: Switches,
    settings: Settings,
    usage: Usage,
    instances: usize,
    /// The charts on the way to the current one.
    parents: Vec<PathBuf>,
}

impl Plan {
    pub fn new(helm: &Helm, chart: &Chart, release: &Release, switches: Switches) -> Result<Plan, BuildError> {
        let settings = Settings::new(&release.values);
        let usage = Usage::new(settings.user_count());
        let user = settings.user.clone();
        let mut planner = Planner { helm, release, switches, settings, usage, instances: 0, parents: Vec::new() };
        let values = release.default_values.as_ref().unwrap_or(&chart.values).clone();
        let mut root = planner.gather(Arc::new(Chart { values, ..chart.clone() }))?;
        if let Some(dependency) = root.missing().next().filter(|_| !release.lenient) {
            let finding = Finding::error(
                dependency.span,
                format!("the dependency `{}` is not in the chart's `charts` directory", dependency.name),
            )
            .key("missing-dependency", &[&dependency.name]);
            return Err(BuildErrorKind::MissingFile.with(finding.help("run `helm dependency build`")));
        }
        planner.resolve(&mut root, &user, "")?;
        planner.import(&mut root)?;
        Ok(Plan { root, settings: planner.settings, usage: planner.usage })
    }

    /// A fresh `.Values` of the top chart.
    pub fn values(&self) -> Result<Value, BuildError> {
        coalesce(&self.root, &self.settings.user, Nulls::Delete)
            .map_err(|error| refusal(&self.settings, &self.root, error))
    }
}

fn refusal(settings: &Settings, instance: &Instance, NotAMap { name, value }: NotAMap) -> BuildError {
    let message = format!("`{name}` must be a map, since it holds the values of the subchart of that name");
    BuildErrorKind::InvalidValue
        .at(settings.span(&value).or(instance.chart.span()), message)
        .key("subchart-values-not-a-map", &[&name])
}

impl Planner<'_> {
    fn count(&mut self, more: usize, span: Span) -> Result<(), BuildError> {
        self.instances += more;
        if self.instances > MAX_INSTANCES || self.parents.len() > MAX_NESTING {
            return Err(BuildErrorKind::Invalid
                .at(
                    span,
                    format!("this chart has more than {MAX_INSTANCES} subcharts, or {MAX_NESTING} levels of them"),
                )
                .key("too-many-subcharts", &[]));
        }
        Ok(())
    }

    fn gather(&mut self, chart: Arc<Chart>) -> Result<Instance, BuildError> {
        self.count(1, chart.span())?;
        self.parents.push(chart.path.clone());
        let mut children =
            chart.subcharts.iter().map(|held| self.gather(held.clone())).collect::<Result<Vec<_>, _>>()?;
        for dependency in chart.dependencies().iter().filter(|_| self.release.lenient) {
            let is_available = children.iter().any(|child| child.chart.name == dependency.name);
            if let Some(found) = if is_available { None } else { self.look_for(&chart, dependency)? } {
                children.push(Instance { is_found: true, ..self.gather(found)? });
            }
        }
        self.parents.pop();
        let name = chart.name.clone();
        let defaults = self.settings.add_root(&chart.values);
        let dependencies = chart.dependencies().to_vec();
        Ok(Instance { chart, name, defaults, dependencies, is_resolved: false, children, is_found: false })
    }

    fn look_for(&self, parent: &Chart, dependency: &Dependency) -> Result<Option<Arc<Chart>>, BuildError> {
        let found = match parent.local_path(dependency).filter(|path| self.helm.workspace.files.locate(path).is_ok()) {
            Some(path) => Some(self.helm.load(&path, dependency.span)?).filter(|chart| chart.name == dependency.name),
            None => {
                let select =
                    Select::or_default(Select::Version, &parent.locked_version(&self.helm.workspace, dependency));
                let want = FetchRequest::chart(&dependency.repository, &dependency.name, select);
                let is_pinned = want.as_ref().is_some_and(|want| self.helm.workspace.fetched.is_pinned(want));
                let own = super::shelf::own_dependency(self.helm, &parent.path, &dependency.name, &dependency.version);
                match own.filter(|_| !is_pinned) {
                    Some(path) => Some(self.helm.load(path, dependency.span)?),
                    None => self.helm.obtain(want, &dependency.name, &dependency.version, dependency.span)?,
                }
            }
        };
        if found.as_ref().is_some_and(|chart| self.parents.contains(&chart.path)) {
            return Err(BuildErrorKind::Cycle
                .at(dependency.span, format!("the chart `{}` depends on itself", dependency.name))
                .key("chart-cycle", &[&dependency.name]));
        }
        Ok(found)
    }

    fn coalesce(&self, instance: &Instance, values: &Value, nulls: Nulls) -> Result<Value, BuildError> {
        coalesce(instance, values, nulls).map_err(|error| refusal(&self.settings, instance, error))
    }

    /// At every level `values` are those of the top chart, in which conditions start with `prefix`.
    fn resolve(&mut self, instance: &mut Instance, values: &Value, prefix: &str) -> Result<(), BuildError> {
        if instance.dependencies.is_empty() {
            return Ok(());
        }

        let (listed, unlisted): (Vec<_>, Vec<_>) = std::mem::take(&mut instance.children)
            .into_iter()
            .partition(|child| instance.dependencies.iter().any(|dependency| satisfies_dependency(child, dependency)));
        instance.children = unlisted;
        for dependency in &instance.dependencies {
            if let Some(child) = listed.iter().find(|child| satisfies_dependency(child, dependency)) {
                self.count(if dependency.alias.is_none() { 0 } else { child.size() }, dependency.span)?;
                instance.children.push(Instance { name: dependency.key().to_owned(), ..child.clone() });
            }
        }
        let values = self.coalesce(instance, values, Nulls::Delete)?;
        for dependency in std::mem::take(&mut instance.dependencies) {
            if self.is_on(&dependency, &values, prefix) || self.switches == Switches::Ignore {
                instance.dependencies.push(dependency);
            } else {
                instance.children.retain(|child| child.name != dependency.key());
            }
        }
        instance.is_resolved = true;
        instance
            .children
            .iter_mut()
            .try_for_each(|child| self.resolve(child, &values, &format!("{prefix}{}.", child.name)))
    }

    /// The boolean at `path`, which then counts as read. None for any other value.
    fn switch<'k>(&mut self, values: &Value, path: impl IntoIterator<Item = &'k str>) -> Option<bool> {
        match path.into_iter().try_fold(values.clone(), |map, key| self.usage.look_up(&map, key))?.data {
            Data::Bool(is_on) => Some(is_on),
            _ => None,
        }
    }

    /// The first condition that holds a boolean decides. Without one, any tag that is true does.
    fn is_on(&mut self, dependency: &Dependency, values: &Value, prefix: &str) -> bool {
        let tags: Vec<bool> = dependency.tags.iter().filter_map(|tag| self.switch(values, ["tags", tag])).collect();
        let conditions = dependency.condition.trim().split(',').filter(|path| !path.is_empty());
        let conditions: Vec<bool> =
            conditions.filter_map(|path| self.switch(values, format!("{prefix}{path}").split('.'))).collect();
        conditions.first().copied().unwrap_or(tags.is_empty() || tags.contains(&true))
    }

    /// Also makes the subcharts' defaults a part of the parent's, which decides what a null deletes.
    fn import(&self, instance: &mut Instance) -> Result<(), BuildError> {
        instance.children.iter_mut().try_for_each(|child| self.import(child))?;
        if instance.dependencies.is_empty() {
            return Ok(());
        }
        let defaults =
            self.coalesce(instance, &Value::empty_map().with_source(instance.defaults.source), Nulls::Keep)?;
        let imported = Value::empty_map();
        for dependency in &instance.dependencies {
            for (from, to) in &dependency.imports {
                let table = std::iter::once(dependency.key())
                    .chain(from.split('.'))
                    .try_fold(defaults.clone(), |map, key| map.get(key));
                let Some(table) = table.filter(|table| table.as_dict().is_some()) else { continue };
                let steps = to.rsplit('.').take(MAX_NESTING).filter(|_| to != ".");
                fill_table(
                    &imported,
                    &steps.fold(table.deep_copy(), |inner, key| Value::map(MapKind::Any, [(key, inner)])),
                    Nulls::Keep,
                );
            }
        }
        instance.defaults = defaults.deep_copy();
        fill_table(&instance.defaults, &imported, Nulls::Keep);
        Ok(())
    }
}

/// A subchart of another version is not the dependency, and so gets no alias.
fn satisfies_dependency(subchart: &Instance, dependency: &Dependency) -> bool {
    subchart.name == dependency.name && (subchart.is_found || satisfies(&subchart.chart.version, &dependency.version))
}
