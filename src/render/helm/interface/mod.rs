//! Compares the values that a chart declares with those that its templates name, without running it.

mod blanks;
mod toggles;
mod undeclared;
mod unused;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

pub use toggles::{Setting, Toggle};
pub use undeclared::Undeclared;
pub use unused::Unused;

use super::plan::{Instance, Plan, Switches};
use super::{Chart, Helm, Release};
use crate::base::source::{File, Span, path};
use crate::lang::template::outline::{Condition, Miscounted, Outline, Read, Use};
use crate::lang::template::skeleton::Skeleton;

/// A chart with the outlines of its templates, and the same for each dependency that is available.
pub struct Interface {
    pub chart: Arc<Chart>,
    /// The key that holds its values in its parent's.
    key: String,
    templates: Vec<(Arc<File>, Arc<Outline>)>,
    children: Vec<Interface>,
    lacks_dependencies: bool,
}

impl Helm {
    /// None if the chart's dependencies cannot be loaded or a template does not parse, which a render reports.
    pub fn interface(&self, chart: &Chart) -> Option<Interface> {
        let release = Release { lenient: true, ..Release::default() };
        self.interface_of(&Plan::new(self, chart, &release, Switches::Ignore).ok()?.root)
    }

    /// The fields that the chart's own templates spell out.
    pub fn skeleton(&self, chart: &Chart) -> Skeleton {
        let prints = |file: &File| !path::name(&file.path).starts_with('_') && path::name(&file.path) != "NOTES.txt";
        self.trees.skeleton(chart.templates().map(|member| &*member.file), prints)
    }

    fn interface_of(&self, instance: &Instance) -> Option<Interface> {
        let outline = |file: &Arc<File>| self.outlines.get_or_wait(&file.id, || self.trees.outline(file).map(Arc::new));
        let templates = instance.chart.templates().map(|member| Some((member.file.clone(), outline(&member.file)?)));
        Some(Interface {
            chart: instance.chart.clone(),
            key: instance.name.clone(),
            templates: templates.collect::<Option<_>>()?,
            children: instance.children.iter().map(|child| self.interface_of(child)).collect::<Option<_>>()?,
            lacks_dependencies: instance.missing().next().is_some(),
        })
    }
}

impl Interface {
    fn outlines(&self) -> impl Iterator<Item = &Outline> {
        self.templates.iter().map(|(_, outline)| &**outline)
    }

    fn reads(&self) -> impl Iterator<Item = &Read> {
        self.outlines().flat_map(|outline| &outline.reads)
    }

    fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.outlines().flat_map(|outline| &outline.conditions)
    }

    /// The values that the chart's own templates use, and never ask for or do without.
    pub(super) fn printed_paths(&self) -> impl Iterator<Item = &[SmolStr]> {
        let (optional, needed): (Vec<&Read>, Vec<&Read>) =
            self.reads().partition(|read| read.usage != Use::Whole || read.guarded_keys >= read.path.len());
        let optional: FxHashSet<&[SmolStr]> = optional.into_iter().map(|read| &read.path[..]).collect();
        needed
            .into_iter()
            .filter(|read| read.is_certain)
            .map(|read| &read.path[..])
            .filter(move |it| !optional.contains(it))
    }

    /// This chart and all below it.
    fn all(&self) -> Vec<&Interface> {
        std::iter::once(self).chain(self.children.iter().flat_map(Interface::all)).collect()
    }

    /// The calls that fail whenever they are reached, for their number of arguments.
    pub fn miscounted_calls(&self) -> impl Iterator<Item = &Miscounted> {
        self.outlines().flat_map(|outline| &outline.miscounted)
    }

    pub fn defined_names(&self) -> FxHashSet<&str> {
        let outlines = self.all().into_iter().flat_map(Interface::outlines);
        outlines.flat_map(|outline| &outline.definitions).map(|(name, _)| name.as_str()).collect()
    }

    /// The calls of templates that neither the chart nor an available dependency defines. A file's path names it too.
    fn foreign_calls(&self) -> Vec<(&SmolStr, Span)> {
        let defined = self.defined_names();
        let calls = self.outlines().flat_map(|outline| &outline.calls);
        let named = calls.filter_map(|(name, span)| Some((name.as_ref()?, *span)));
        named.filter(|(name, _)| !defined.contains(name.as_str()) && !name.contains("/templates/")).collect()
    }

    /// The calls of templates that nothing defines. There are none if a dependency is missing.
    pub fn undefined_calls(&self) -> Vec<(&SmolStr, Span)> {
        let is_complete = self.all().iter().all(|chart| !chart.lacks_dependencies);
        if is_complete { self.foreign_calls() } else { Vec::new() }
    }

    /// The calls that pass no context to a template which reads `.Values`.
    pub fn calls_without_context(&self) -> impl Iterator<Item = &(SmolStr, Span)> {
        let reads_values = |name: &SmolStr| {
            self.reads().any(|read| read.is_certain && self.definition_around(read.span) == Some(name))
        };
        self.outlines().flat_map(|outline| &outline.bare_calls).filter(move |(name, _)| reads_values(name))
    }

    /// Whether `span` is printed by some template, or lies in a definition that is called by its name.
    pub fn is_reachable(&self, span: Span) -> bool {
        let Some(name) = self.definition_around(span) else { return true };
        self.outlines().flat_map(|outline| &outline.calls).any(|(called, _)| called.as_ref() == Some(name))
    }

    /// The name of the template whose `define` holds `span`.
    fn definition_around(&self, span: Span) -> Option<&SmolStr> {
        let mut definitions = self.outlines().flat_map(|outline| &outline.definitions);
        definitions.find(|(_, extent)| extent.contains(span)).map(|(name, _)| name)
    }

    /// Whether the values under this key at the top go to a subchart.
    fn passes_on(&self, key: &str) -> bool {
        self.chart.dependencies().iter().any(|dependency| dependency.key() == key)
            || self.children.iter().any(|child| child.key == key)
    }
}
