//! Makes targets of what a helmfile loads for each environment.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;

use super::context::Context;
use super::needs::Siblings;
use super::release::Release;
use super::roots::{Root, Run};
use super::state::State;
use super::trace::{self, Trace};
use super::{data, environment, install, needs};
use crate::base::config::KindName;
use crate::base::crash;
use crate::base::diagnostic::BuildErrorKind;
use crate::base::source::{Span, path};
use crate::base::yaml::{Node, Spanned};
use crate::deploy::applied::Applied;
use crate::deploy::deployer::{Mention, Procedure, Role};
use crate::deploy::installation::Installation;
use crate::kube::unrendered::UnrenderedSource;
use crate::model::RuntimeObject;

pub fn procedure(context: &Context, root: &Root) -> Procedure {
    let mut procedure = Procedure::new("helmfile", root.path.clone(), Vec::new());
    for run in &root.runs {
        add_run(context, run, &mut procedure);
    }
    procedure
}

fn add_run(context: &Context, run: &Run, procedure: &mut Procedure) {
    let Some(outermost) = run.states.last() else { return };
    let repositories: Vec<&Node> = run.states.iter().flat_map(|state| state.fields["repositories"].items()).collect();
    let mut by_cluster: BTreeMap<Option<String>, Vec<Applied>> = BTreeMap::new();
    let mut others = Vec::new();
    for state in &run.states {
        let written = state.fields["releases"].items();
        let releases: Vec<Release> = written.par_iter().map(|release| Release::read(context, state, release)).collect();
        let siblings = Siblings::of(&releases);
        let rendered: Vec<_> =
            releases.par_iter().map(|release| unit(context, release, &siblings, &repositories)).collect();
        let mut rest = state.trace.clone();
        for (release, unit) in releases.iter().zip(rendered) {
            describe(release, procedure);
            match unit {
                Some((applied, trace)) => {
                    list_unknowns(&trace, procedure);
                    let cluster = release.kube_context().map(str::to_owned).or(state.environment.kube_context.clone());
                    by_cluster.entry(cluster).or_default().push(applied);
                }
                None => rest.extend(release.trace.clone()),
            }
        }
        list_unknowns(&rest, procedure);
        // The releases of a helmfile account for its gaps.
        if !rest.problems.is_empty() || (!rest.gaps.is_empty() && releases.iter().all(|it| !it.is_installed)) {
            others.push(own_unit(context, state, rest));
        }
    }
    if run.is_bare_default && lacks_its_own_files(context, by_cluster.values().flatten().chain(&others).collect()) {
        let what = format!("environment default of {}", procedure.title(context.files));
        let reason = "it has neither values nor values files of its own, so it is taken to be there for form";
        return procedure.unchecked.push(trace::unchecked(what, reason, run.span.or(outermost.file.span(0..0))));
    }
    if by_cluster.is_empty() && !others.is_empty() {
        by_cluster.insert(None, Vec::new());
    }

    let mut name = context.files.display(&procedure.path);
    if run.environment != environment::DEFAULT {
        name = format!("{name}:{}", run.environment);
    }
    let has_one_cluster = by_cluster.len() == 1;
    for (cluster, mut units) in by_cluster {
        units.append(&mut others);
        procedure.installations.push(Installation {
            name: cluster.filter(|_| !has_one_cluster).map_or(name.clone(), |cluster| format!("{name}@{cluster}")),
            path: outermost.directory.clone(),
            span: Some(run.span).filter(|span| is_in(context, *span, outermost)).unwrap_or(outermost.file.span(0..0)),
            is_applied: true,
            units,
        });
    }
}

/// Whether the units of the environment `default` miss a file with that word in its path, and read no such file.
fn lacks_its_own_files(context: &Context, units: Vec<&Applied>) -> bool {
    let is_its_own = |path: &str| path.split(['/', '.', '-', '_']).any(|word| word == environment::DEFAULT);
    let problems = units.iter().flat_map(|applied| &applied.unit.problems);
    let missing = problems.filter(|problem| problem.fault == BuildErrorKind::MissingFile);
    let mut read = units.iter().flat_map(|applied| &applied.unit.files);
    missing.filter_map(|problem| problem.finding.key.as_ref()).flat_map(|key| &key.names).any(|path| is_its_own(path))
        && !read.any(|file| is_its_own(&context.files.display(file)))
}

fn is_in(context: &Context, span: Span, state: &State) -> bool {
    context.files.origin(span).span.file == state.file.id
}

/// The unit of one release. None if it is not installed.
fn unit<'a>(
    context: &Context,
    release: &'a Release,
    siblings: &Siblings<'a>,
    repositories: &[&Node],
) -> Option<(Applied, Trace)> {
    if !release.is_installed {
        return None;
    }
    let state = release.state;
    let mut trace = release.trace.clone();
    let mut applied = crash::catch(|| install::render(context, release, repositories, &mut trace))
        .unwrap_or_else(|| Applied::crashed(&context.engines.workspace, &state.file.path));
    needs::check_unique(release, siblings, &mut trace);
    let is_shared = |file: &&PathBuf| applied.unit.charts.is_empty() || state.trace.values_files.contains(file);
    applied.unit.shared_values = trace.values_files.iter().filter(is_shared).cloned().collect();
    applied.unit.step = Some(needs::step(release, siblings));
    applied.unit.problems.extend(trace.problems.iter().cloned());
    applied.unit.unchecked.extend(trace.gaps.iter().chain(&state.trace.gaps).cloned());
    applied.unit.files.extend(trace.files.iter().chain(&state.trace.files).cloned());
    Some((applied, trace))
}

/// The unit that holds what is wrong with a helmfile itself.
fn own_unit(context: &Context, state: &State, trace: Trace) -> Applied {
    let mut applied = Applied::default();
    let value = format!("helmfile {}", context.files.display(&state.file.path));
    applied.unit.label = Some(Spanned { value, span: state.file.span(0..0) });
    applied.unit.problems = trace.problems;
    applied.unit.unchecked = trace.gaps;
    applied.unit.files = trace.files;
    applied.unrendered.push(UnrenderedSource::broken());
    applied
}

/// Tells the procedure of a release's chart, and of the namespace that helmfile makes for it unless told not to.
fn describe(release: &Release, procedure: &mut Procedure) {
    let chart = &release.fields["chart"];
    if let Some(written) = data::string(chart) {
        let path = path::join(&release.state.directory, written);
        procedure.mentions.push(Mention { path, role: Role::GivenValues, span: chart.span });
    }
    let makes_namespace = release.is_installed && data::boolean(release.option("createNamespace")) != Some(false);
    let Some(namespace) = release.namespace().filter(|_| makes_namespace) else { return };
    if procedure.creates.iter().all(|made| made.name.value != namespace) {
        let name = Spanned { value: namespace.into(), span: release.fields["namespace"].span };
        procedure.creates.extend(RuntimeObject::outside(KindName::of("Namespace"), "", name, None));
    }
}

/// Lists each unknown value once, where it is first used.
fn list_unknowns(trace: &Trace, procedure: &mut Procedure) {
    for unknown in trace.unknowns.iter().filter(|unknown| !trace.gaps.contains(&unknown.entry)) {
        if procedure.unchecked.iter().all(|listed| listed.what != unknown.entry.what) {
            procedure.unchecked.push(unknown.entry.clone());
        }
    }
}
