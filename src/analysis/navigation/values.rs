//! Finds the releases that a place in a file gives a Helm value to.

use std::path::Path;
use std::sync::Arc;

use super::cursor::{describes, objects_from};
use super::route::{Route, Step, follow};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::deploy;
use crate::kube::schema::Schema;
use crate::model::Object;
use crate::project::{Project, Target, TargetKind};
use crate::render::helm::{Chart, Facts};

pub struct ValueSite<'a> {
    pub target: &'a Target,
    pub release: &'a Facts,
    pub chart: Arc<Chart>,
    /// From the root of the values.
    pub route: Route,
}

/// `route` leads to the place in `document`, which is a part of `file`.
pub fn sites<'a>(project: &'a Project, file: &Path, document: &Node, route: &Route) -> Vec<ValueSite<'a>> {
    let mut sites = Vec::new();
    let mut add = |target: &'a Target, release: &'a Facts, skipped: usize| {
        let Ok(chart) = project.helm.load(&release.path, Span::NONE) else { return };
        sites.push(ValueSite {
            target,
            release,
            chart,
            route: Route { steps: route.steps[skipped..].to_vec(), ..*route },
        });
    };
    let inline = depth_of_values(document, &route.steps);
    let mut declarers = objects_from(project, file);
    declarers.retain(|(_, object)| inline.is_some() && describes(document, object));
    for target in &project.targets {
        for unit in target.units.iter().filter(|unit| !unit.charts.is_empty()) {
            // A unit that deploys to another cluster is in another target than its declaration.
            let is_declared_here = declarers.iter().any(|(home, object)| {
                (std::ptr::eq(*home, target) || target.kind == TargetKind::Destination)
                    && unit.declared_by.as_ref().is_some_and(|own| own.node == object.node)
            });
            for release in &unit.charts {
                match inline {
                    Some(depth) if is_declared_here => add(target, release, depth),
                    None if document.get("kind").is_none() && takes_values_from(project, release, file) => {
                        add(target, release, 0)
                    }
                    _ => {}
                }
            }
        }
    }
    sites
}

/// How many of the steps lead to the values that a HelmRelease or an Application holds, if they pass those.
fn depth_of_values(document: &Node, steps: &[Step]) -> Option<usize> {
    let object = Object::new(document.clone(), "", 0);
    let declaration = deploy::declaration(&object)?;
    (1..=steps.len()).find(|&depth| {
        let node = follow(&object.node, &steps[..depth]);
        declaration.values.iter().any(|values| node.is_some_and(|node| std::ptr::eq(*values, node)))
    })
}

/// Whether the file is the chart's own values.yaml, or one of the release's files of values.
fn takes_values_from(project: &Project, release: &Facts, file: &Path) -> bool {
    let files = &project.workspace.files;
    let is_in_file = |span: Span| files.of(files.origin(span).span).is_some_and(|own| own.path == file);
    release.path.join("values.yaml") == file || Route::find(&release.values, &is_in_file).is_some()
}

/// Where the chart declares the value, or else the nearest key above it.
pub fn declaration(chart: &Chart, steps: &[Step]) -> Option<Span> {
    let defaults = chart.declared_values();
    (0..steps.len()).rev().find_map(|depth| match &steps[depth] {
        Step::Key(key) => Some(follow(&defaults, &steps[..depth])?.entry(key)?.key_span),
        Step::Item { .. } => None,
    })
}

/// The chart's values.schema.json.
pub fn schema(project: &Project, chart: &Chart) -> Option<Schema> {
    let parsed = project.workspace.parse(&*chart.read("values.schema.json")?);
    Some(Schema::of_json(&parsed.documents.first()?.data()))
}
