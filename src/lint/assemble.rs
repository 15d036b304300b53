//! Turns the output of the rules into a report: merged, traced to written lines, masked and sorted.

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::fingerprint::Identity;
use super::merge::merge;
use super::severity::Weigher;
use super::{HiddenLookups, LeftOut, Report, Reported, fixable, is_read_by};
use crate::analysis::failed_fetches::FailedFetches;
use crate::analysis::secrets::Redactor;
use crate::analysis::{Analysis, unread};
use crate::base::diagnostic::Unchecked;
use crate::base::source::{Files, Span};
use crate::project::Project;
use crate::rules::{self, Output, OwnedRule, Rule};

pub fn report(analysis: &Analysis, mut outputs: Vec<(Rule, Output)>) -> Report {
    let project = analysis.project;
    let files = &project.workspace.files;
    let rules = outputs.iter().map(|(rule, _)| OwnedRule::new(*rule)).collect();
    let weigher = Weigher::new(analysis);
    let mut unchecked: Vec<Unchecked> = project.deployable_units().flat_map(|unit| unit.unchecked.clone()).collect();
    unchecked.extend(project.unchecked.iter().cloned());
    let redactor = Redactor::new(analysis);
    // Tracing secrets is slow, so it runs beside other work, and only if there will be text to redact.
    let has_text = !unchecked.is_empty() || outputs.iter().any(|(_, output)| !output.findings.is_empty());
    let weigh = |(rule, output): &mut (Rule, Output)| {
        if rule.name != rules::CRASH {
            weigher.weigh(rule, output);
        }
    };
    let spans = outputs.iter().flat_map(|(_, output)| &output.findings).map(|(_, finding)| finding.span).collect();
    let (_, (unread, ())) = rayon::join(
        || has_text.then(|| redactor.prepare(spans)),
        || rayon::join(|| unread::unchecked(project), || outputs.iter_mut().for_each(weigh)),
    );
    unchecked.extend(unread);
    let mut findings = Vec::new();
    let mut lookups = Vec::new();
    let mut editable = FxHashMap::default();
    for (rule, mut output) in outputs {
        unchecked.extend(output.unchecked);
        lookups.extend(output.hidden);
        for (_, finding) in &mut output.findings {
            finding.fix = finding.fix.take().and_then(|fix| fixable::trace(project, fix, &mut editable));
        }
        for mut reported in merge(&rule, output.findings, files) {
            project.workspace.fetched.relocate_to_reference(files, &mut reported.finding, &|file| {
                is_read_by(project, |name| reported.targets.contains(name), file)
            });
            findings.push(reported);
        }
    }
    findings.retain(|reported| !is_excluded(project, reported.finding.span));
    let failed_fetches = FailedFetches::of(project);
    for entry in unchecked.iter_mut().chain(lookups.iter_mut().map(|(entry, _)| entry)) {
        if let Some(explained) = failed_fetches.explain(entry) {
            *entry = explained;
        }
    }
    hide_secret_values(analysis, &redactor, &mut findings, &mut unchecked);
    let mut hidden = HiddenLookups::default();
    for (mut entry, name) in lookups {
        redactor.unchecked(&mut entry);
        entry.span = own_line(project, entry.span);
        hidden.add(&entry, redactor.hide(&name));
        // If the cause is listed already, this is a repeat, and is dropped.
        unchecked.push(entry);
    }
    findings.sort_by_cached_key(|Reported { rule, finding, .. }| {
        (position(files, finding.span), rule.clone(), finding.message.clone())
    });
    Report {
        findings,
        rules,
        unchecked: in_order(project, unchecked),
        hidden,
        targets: project.targets.len(),
        objects: project.targets.iter().map(|target| target.index.objects().len()).sum(),
        left_out: LeftOut::default(),
        coverage: None,
    }
}

/// Moves each item to a line of the project's own, and drops repeats and what the config excludes.
fn in_order(project: &Project, mut unchecked: Vec<Unchecked>) -> Vec<Unchecked> {
    let files = &project.workspace.files;
    for item in &mut unchecked {
        item.span = own_line(project, item.span);
    }
    unchecked.retain(|item| !is_excluded(project, item.span));
    unchecked.sort_by_cached_key(|item| (position(files, item.span), item.what.clone(), item.reason.clone()));
    unchecked.dedup();
    unchecked
}

fn own_line(project: &Project, span: Span) -> Span {
    let files = &project.workspace.files;
    project.workspace.fetched.own_line(files, files.origin(span).span, &|_| false)
}

fn is_excluded(project: &Project, span: Span) -> bool {
    let files = &project.workspace.files;
    let config = &project.config;
    !config.exclude.is_empty() && files.of(span).is_some_and(|file| config.excludes(&files.display(&file.path)))
}

/// A span as it is sorted: by its file's path, since file ids differ from run to run.
fn position(files: &Files, span: Span) -> (Option<PathBuf>, u32) {
    (files.of(span).map(|file| file.path.clone()), span.start)
}

fn hide_secret_values(
    analysis: &Analysis,
    redactor: &Redactor,
    findings: &mut [Reported],
    unchecked: &mut [Unchecked],
) {
    for item in unchecked {
        redactor.unchecked(item);
    }
    findings.par_iter_mut().for_each(|reported| {
        let identity = Identity::of(&reported.finding);
        redactor.finding(&mut reported.finding);
        reported.unmasked = (identity != Identity::of(&reported.finding)).then_some(identity);
        let file = analysis.project.workspace.files.of(reported.finding.span);
        reported.masked_file = file.map(|file| redactor.masked_text(&file));
    });
}
