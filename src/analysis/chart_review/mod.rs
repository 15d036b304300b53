//! A chart of the project as its users will switch it: what its values and templates say of each other, and what
//! fails behind its toggles.

mod reach;
mod spelling;
mod trials;

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use spelling::{Spelling, UnknownField};
pub use trials::{BranchFault, Branches, Fault};

use self::reach::Printed;
use super::Analysis;
use crate::base::source::{FileId, Files, Span};
use crate::base::yaml::Node;
use crate::deploy::Unit;
use crate::project::{Project, Target, TargetKind};
use crate::render::helm::{Chart, Interface, Undeclared, Unused};

pub struct Review {
    pub interface: Interface,
    pub unused: Vec<Unused>,
    pub undeclared: Vec<Undeclared>,
    pub branches: Branches,
    /// What the text of its templates shows. A render may show the same.
    pub spelling: Spelling,
    /// The fields that only a render can check in full, and that the values in the project do not print.
    /// Empty unless the chart stands alone, so that others choose its values.
    pub unreached_fields: Vec<Span>,
    /// The names of its own subcharts that no values in the project switch on.
    pub unrendered_subcharts: Vec<String>,
    /// Where the chart fails with the values that it is really given. The `build/` rules report that.
    failures: Vec<Span>,
    /// Where it fails with defaults that are known to be incomplete. That gives only a note.
    failures_of_defaults: Vec<Span>,
}

impl Review {
    /// The unknown fields that no render behind a toggle shows. A template that fails may well be misread, and has none.
    pub fn unknown_fields(&self, files: &Files) -> impl Iterator<Item = &UnknownField> {
        let mut shown = FxHashSet::default();
        let mut failing: FxHashSet<FileId> = self.failures.iter().map(|it| files.origin(*it).written().file).collect();
        for BranchFault { fault, .. } in &self.branches.faults {
            let place = files.origin(fault.places()[0]).written();
            match fault {
                Fault::Failure(_) => failing.insert(place.file),
                Fault::Invalid(_) => shown.insert(place),
            };
        }
        self.spelling.unknown.iter().filter(move |it| !shown.contains(&it.span) && !failing.contains(&it.span.file))
    }

    /// Whether a render, with real values or with toggles, fails at this place of a template.
    pub fn fails_at(&self, span: Span) -> bool {
        self.fails_with_more_than_a_note_at(span) || self.failures_of_defaults.iter().any(|place| nest(*place, span))
    }

    pub fn fails_with_more_than_a_note_at(&self, span: Span) -> bool {
        let behind_toggles = self.branches.faults.iter().flat_map(|fault| fault.fault.places());
        self.failures.iter().copied().chain(behind_toggles).any(|place| nest(place, span))
    }
}

fn nest(one: Span, other: Span) -> bool {
    one.contains(other) || other.contains(one)
}

impl Analysis<'_> {
    /// One for each of the project's charts that may be deployed, and is no library.
    pub fn chart_reviews(&self) -> Vec<Arc<Review>> {
        let charts: Vec<_> = self.own_charts().iter().filter(|chart| !chart.is_library()).collect();
        // Several rules ask at once. Each takes the largest chart that no other has begun, so that none waits early.
        let mut largest_first = charts.clone();
        largest_first.sort_by_cached_key(|chart| Reverse(chart.template_texts().map(str::len).sum::<usize>()));
        let unclaimed = largest_first.into_iter().filter(|chart| !self.reviews.is_begun(&chart.path));
        unclaimed.par_bridge().for_each(|chart| drop(self.chart_review(chart)));
        charts.into_iter().filter_map(|chart| self.chart_review(chart)).collect()
    }

    fn chart_review(&self, chart: &Chart) -> Option<Arc<Review>> {
        self.reviews.get_or_wait(&chart.path, || review(self, chart).map(Arc::new))
    }
}

fn review(analysis: &Analysis, chart: &Chart) -> Option<Review> {
    let project = analysis.project;
    let renders_it = |unit: &&Unit| !unit.charts.is_empty() && unit.files.contains(&chart.path);
    let targets = project.targets.iter().filter(|target| target.may_be_deployed());
    let targets: Vec<&Target> = targets.filter(|target| target.units.iter().any(|unit| renders_it(&unit))).collect();
    let units: Vec<&Unit> = targets.iter().flat_map(|target| &target.units).filter(renders_it).collect();
    if units.is_empty() || !project.owns(&chart.path.join("Chart.yaml")) {
        return None;
    }
    let interface = project.helm.interface(chart)?;
    let given: Vec<&Node> = units.iter().flat_map(|unit| &unit.charts).map(|facts| &facts.values).collect();
    let undeclared = interface.undeclared(&given);
    let meant: Vec<_> = undeclared.iter().filter_map(|read| read.meant.clone()).collect();
    let unused = interface.unused(&project.workspace.files, &meant);
    let (realistic, incomplete): (Vec<&Unit>, Vec<&Unit>) = units.iter().partition(|unit| unit.is_realistic());
    let failures = places_of_failures(&realistic);
    let failures_of_defaults = places_of_failures(&incomplete);
    let branches = trials::run(analysis, &interface, &undeclared, &places_of_failures(&units));
    let unrendered_subcharts = unrendered_subcharts(project, chart);
    let spelling = spelling::check(analysis, targets[0], &project.helm.skeleton(chart));
    let mut unreached_fields = Vec::new();
    if targets.iter().any(|target| target.kind == TargetKind::Chart) {
        let files = &project.workspace.files;
        let outputs = units.iter().flat_map(|unit| &unit.charts).flat_map(|facts| &facts.outputs);
        unreached_fields = Printed::of(files, outputs.copied()).missed(files, &spelling.unconfirmed);
    }
    Some(Review {
        interface,
        unused,
        undeclared,
        branches,
        spelling,
        unreached_fields,
        unrendered_subcharts,
        failures,
        failures_of_defaults,
    })
}

fn places_of_failures(units: &[&Unit]) -> Vec<Span> {
    let problems = units.iter().flat_map(|unit| &unit.problems);
    problems.flat_map(|problem| trials::places_of(&problem.finding)).collect()
}

fn unrendered_subcharts(project: &Project, chart: &Chart) -> Vec<String> {
    let mut subcharts: Vec<_> =
        chart.own_subcharts().filter(|subchart| project.owns(&subchart.path.join("Chart.yaml"))).collect();
    if subcharts.is_empty() {
        return Vec::new();
    }
    let renders = project.deployable_units().flat_map(|unit| &unit.charts);
    let switched_on: FxHashSet<_> = renders.flat_map(|facts| &facts.switched_on).collect();
    // A chart that fails before it renders has its own finding.
    if !switched_on.contains(&chart.path) {
        return Vec::new();
    }
    subcharts.retain(|subchart| !switched_on.contains(&subchart.path));
    subcharts.iter().map(|subchart| subchart.name.clone()).collect()
}
