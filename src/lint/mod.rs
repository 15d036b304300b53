//! Runs the rules, and turns what they say into one sorted report without repeats.

mod fingerprint;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use fingerprint::Fingerprint;

use crate::config::Config;
use crate::finding::{Finding, Label, Severity, Unchecked};
use crate::rules::{Check, Output, RULES, Rule};
use crate::source::{Files, Span};
use crate::targets::{Project, Target, TargetKind};
use crate::words;

/// Every span in it is in a file that a person wrote.
pub struct Report {
    pub findings: Vec<Reported>,
    pub unchecked: Vec<Unchecked>,
    pub targets: usize,
    pub objects: usize,
}

pub struct Reported {
    pub rule: &'static str,
    pub finding: Finding,
    pub targets: BTreeSet<String>,
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|reported| reported.finding.severity == severity).count()
    }

    /// Keeps what points into one of `paths`, and what shows in a target that is built from one.
    pub fn keep_touching(&mut self, project: &Project, paths: &[PathBuf]) {
        let is_inside = |path: &PathBuf| paths.iter().any(|wanted| path.starts_with(wanted));
        let touches = |span: Span| project.workspace.files.of(span).is_some_and(|file| is_inside(&file.path));
        let targets: Vec<&Target> = project.targets.iter().filter(|target| is_inside(&target.path)).collect();
        self.findings.retain(|Reported { finding, targets: names, .. }| {
            touches(finding.span)
                || finding.labels.iter().any(|label| touches(label.span))
                || targets.iter().any(|target| names.contains(&target.name))
        });
        let of_targets = targets.iter().flat_map(|target| &target.units).flat_map(|unit| &unit.unchecked);
        let of_targets: BTreeSet<&String> = of_targets.map(|unchecked| &unchecked.what).collect();
        self.unchecked.retain(|unchecked| touches(unchecked.span) || of_targets.contains(&unchecked.what));
    }
}

/// Refuses a config that names a rule which does not exist.
pub fn check_rule_names(config: &Config) -> Result<(), Box<Finding>> {
    let names = || RULES.iter().flat_map(|rule| [rule.name, rule.family()]);
    let Some(unknown) = config.rules.keys().find(|key| names().all(|name| name != key.value.trim_end_matches("/*")))
    else {
        return Ok(());
    };
    let finding =
        Finding::error(unknown.span, format!("unknown rule `{}`", unknown.value)).help("`seaworthy rules` lists them");
    Err(Box::new(finding.maybe_help(words::did_you_mean(&unknown.value, names()))))
}

pub fn lint(project: &Project) -> Report {
    lint_with(project, |_| true)
}

/// Runs only the rules whose names are wanted.
pub fn lint_with(project: &Project, is_wanted: fn(&str) -> bool) -> Report {
    let (files, config) = (&project.workspace.files, project.config);
    let is_excluded = |span: Span| {
        !config.exclude.is_empty() && files.of(span).is_some_and(|file| config.excludes(&files.display(&file.path)))
    };
    let enabled = RULES.par_iter().filter(|rule| is_wanted(rule.name) && config.level(rule.name) != Some(None));
    let outputs: Vec<(&Rule, Output)> = enabled.map(|rule| (rule, run(rule, project))).collect();

    let mut findings = Vec::new();
    let mut unchecked: Vec<Unchecked> =
        project.targets.iter().flat_map(|target| &target.units).flat_map(|unit| unit.unchecked.clone()).collect();
    for (rule, output) in outputs {
        unchecked.extend(output.unchecked);
        for mut reported in merge(rule, output.findings, files) {
            reported.finding.severity = config.level(rule.name).flatten().unwrap_or(reported.finding.severity);
            let is_near = |file: &Path| {
                let targets = project.targets.iter().filter(|target| reported.targets.contains(&target.name));
                targets.flat_map(|target| &target.units).any(|unit| unit.files.iter().any(|read| read == file))
            };
            project.workspace.fetched.bring_home(files, &mut reported.finding, &is_near);
            findings.push(reported);
        }
    }
    let place = |span: Span| (files.of(span).map(|file| file.path.clone()), span.start);
    findings.retain(|reported| !is_excluded(reported.finding.span));
    hide_secret_values(project, &mut findings);
    findings
        .sort_by_cached_key(|reported| (place(reported.finding.span), reported.rule, reported.finding.message.clone()));
    let own_line = |span: Span| project.workspace.fetched.own_line(files, files.origin(span).span, &|_| false);
    unchecked.iter_mut().for_each(|item| item.span = own_line(item.span));
    unchecked.retain(|item| !is_excluded(item.span));
    unchecked.sort_by_cached_key(|item| (place(item.span), item.what.clone(), item.reason.clone()));
    unchecked.dedup();
    let objects = project.targets.iter().map(|target| target.index.objects().len()).sum();
    Report { findings, unchecked, targets: project.targets.len(), objects }
}

/// A Secret's value can reach a message by way of a variable or a chart's values.
fn hide_secret_values(project: &Project, findings: &mut [Reported]) {
    // Shorter ones, such as `true` or `5432`, would garble messages that have nothing to do with them.
    const MIN_LENGTH: usize = 6;
    let values = project.targets.iter().flat_map(|target| &target.units).flat_map(|unit| &unit.secret_values);
    let values: BTreeSet<&String> = values.filter(|value| value.len() >= MIN_LENGTH && !findings.is_empty()).collect();
    for Reported { finding, .. } in findings {
        let Finding { message, caption, labels, notes, help, .. } = finding;
        for text in [message, caption]
            .into_iter()
            .chain(notes)
            .chain(help)
            .chain(labels.iter_mut().map(|label| &mut label.message))
        {
            for value in values.iter().rev() {
                *text = text.replace(value.as_str(), "***");
            }
        }
    }
}

fn run(rule: &Rule, project: &Project) -> Output {
    let on_target = |target: &Target| {
        let mut output = Output::default();
        match rule.check {
            Check::Problems(fault) => target.problems(fault).for_each(|finding| output.add(finding.clone())),
            Check::Schema(flaw) => project.validation(target).findings(flaw).for_each(|it| output.add(it.clone())),
            Check::Local(check) => check(project, target, &mut output),
            Check::Target(check) if target.kind != TargetKind::Unreached => check(project, target, &mut output),
            Check::Target(_) | Check::Project(_) => {}
        }
        output.findings.iter_mut().for_each(|(name, _)| *name = Some(target.name.clone()));
        output
    };
    let mut all = Output::default();
    match rule.check {
        Check::Project(check) => check(project, &mut all),
        Check::Problems(fault) => {
            project
                .scan
                .problems
                .iter()
                .filter(|problem| problem.fault == fault)
                .for_each(|problem| all.add((*problem.finding).clone()));
        }
        Check::Schema(_) | Check::Local(_) | Check::Target(_) => {}
    }
    for output in project.targets.par_iter().map(on_target).collect::<Vec<_>>() {
        all.findings.extend(output.findings);
        all.unchecked.extend(output.unchecked);
    }
    all
}

/// Traces each finding to where it was written, and reports a fault that shows several times once.
fn merge(rule: &Rule, findings: Vec<(Option<String>, Finding)>, files: &Files) -> Vec<Reported> {
    let mut merged: Vec<Reported> = Vec::new();
    let mut by_place: FxHashMap<(Span, Option<Span>), Vec<usize>> = FxHashMap::default();
    for (target, mut finding) in findings {
        finding.labels.iter_mut().for_each(|label| label.span = files.origin(label.span).written());
        finding.labels.retain(|label| !label.span.is_none());
        let origin = files.origin(finding.span);
        finding.span = origin.span.or(finding.labels.first().map_or(Span::NONE, |label| label.span));
        finding
            .labels
            .extend(origin.template.map(|span| Label { span, message: "rendered by this template".to_owned() }));
        finding.labels.retain(|label| label.span != finding.span);

        let here = by_place.entry((finding.span, origin.template)).or_default();
        let cause = |finding: &Finding| finding.cause.clone().unwrap_or_else(|| finding.message.clone());
        // Overlays rename things, so in another target the same fault may be worded differently.
        let reworded = |earlier: &Reported| {
            finding.cause.is_none() && target.as_ref().is_some_and(|name| !earlier.targets.contains(name))
        };
        let same = here.iter().find(|&&index| cause(&merged[index].finding) == cause(&finding));
        match same.or_else(|| here.iter().find(|&&index| reworded(&merged[index]))) {
            Some(&index) => {
                merged[index].targets.extend(target);
                if finding.severity > merged[index].finding.severity {
                    merged[index].finding = finding;
                }
            }
            None => {
                here.push(merged.len());
                merged.push(Reported { rule: rule.name, finding, targets: target.into_iter().collect() });
            }
        }
    }
    merged
}
