//! Runs the rules, and turns what they say into one sorted report without repeats.

pub mod baseline;
mod fingerprint;
pub mod fix;
mod fixable;
mod ignore;
mod matching;
mod merge;
pub mod since;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub use fingerprint::Fingerprint;
use fingerprint::Identity;
pub use fixable::map_around;
use ignore::Suppressions;
use merge::merge;

use crate::analysis::Analysis;
use crate::analysis::secrets::Redactor;
use crate::base::config::Config;
use crate::base::crash;
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::{Files, Span};
use crate::base::typo;
use crate::model::policy::Policies;
use crate::project::{Project, Target, TargetKind};
use crate::rules::{self, Check, Output, OwnedRule, Rule};

/// Every span in it is in a file that a person wrote.
pub struct Report {
    pub findings: Vec<Reported>,
    /// Those that were run, sorted by name.
    pub rules: Vec<OwnedRule>,
    pub unchecked: Vec<Unchecked>,
    pub targets: usize,
    pub objects: usize,
    pub left_out: LeftOut,
}

/// How many findings are not reported.
#[derive(Clone, Copy, Default)]
pub struct LeftOut {
    pub ignored: usize,
    pub in_baseline: usize,
    /// Entries of the baseline whose findings are gone.
    pub outdated: usize,
}

pub struct Reported {
    pub rule: SmolStr,
    pub finding: Finding,
    pub targets: BTreeSet<String>,
    /// The text of the finding's file, without secret values.
    masked_file: Option<Arc<str>>,
    /// The subject and key as they were, if a secret value has been masked in them. Never printed.
    unmasked: Option<Identity>,
}

impl Reported {
    pub fn can_be_suppressed(&self) -> bool {
        self.rule != rules::CRASH
    }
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
        self.findings.retain(|Reported { rule, finding, targets: names, .. }| {
            *rule == rules::CRASH
                || touches(finding.span)
                || finding.labels.iter().any(|label| touches(label.span))
                || targets.iter().any(|target| names.contains(&target.name))
        });
        let of_targets = targets.iter().flat_map(|target| &target.units).flat_map(|unit| &unit.unchecked);
        let of_targets: BTreeSet<&String> = of_targets.map(|unchecked| &unchecked.what).collect();
        self.unchecked.retain(|unchecked| touches(unchecked.span) || of_targets.contains(&unchecked.what));
    }
}

/// Refuses a config that names a rule which does not exist.
pub fn check_rule_names(files: &Files, config: &Config) -> Result<(), Box<Finding>> {
    let policies = rules::policies_for(files, config, config.rules.keys().map(|key| key.value.as_str()));
    let known = rules::with_policies(&policies);
    let is_known =
        |name: &str| known.iter().any(|rule| rule.answers_to(name)) || Policies::load(files, config).may_lack(name);
    let Some(unknown) = config.rules.keys().find(|key| !is_known(&key.value)) else {
        return Ok(());
    };
    let finding =
        Finding::error(unknown.span, format!("unknown rule `{}`", unknown.value)).help("`seaworthy rules` lists them");
    Err(Box::new(finding.maybe_help(typo::did_you_mean(&unknown.value, rules::names(&known)))))
}

/// Runs every rule, and leaves out what the project's suppressions match.
pub fn lint(analysis: &Analysis) -> Report {
    let project = analysis.project;
    let (mut outputs, mut suppressions) = rayon::join(|| run_all(analysis, |_| true), || Suppressions::of(project));
    let excuse = |rule: &Rule, findings: &mut Vec<(Option<String>, Finding)>, suppressions: &mut Suppressions| {
        findings.retain(|(target, it)| rule.name == rules::CRASH || !suppressions.excuse(rule, target.as_deref(), it));
    };
    for (rule, output) in outputs.iter_mut() {
        excuse(rule, &mut output.findings, &mut suppressions);
    }
    let skipped = outputs.iter().flat_map(|(rule, output)| output.unchecked.iter().map(|item| (*rule, item.span)));
    let skipped: Vec<(Rule, Span)> = skipped.collect();
    for (rule, output) in &mut outputs {
        let found = match rule.name {
            "lint/invalid-ignore" => suppressions.invalid(),
            "lint/unused-ignore" => suppressions.unused(&skipped),
            _ => continue,
        };
        found.into_iter().for_each(|finding| output.add(finding));
        excuse(rule, &mut output.findings, &mut suppressions);
    }
    let left_out = LeftOut { ignored: suppressions.count(), ..LeftOut::default() };
    Report { left_out, ..report(analysis, outputs) }
}

/// Runs only the rules whose names are wanted. No suppression counts.
pub fn lint_with(analysis: &Analysis, is_wanted: fn(&str) -> bool) -> Report {
    report(analysis, run_all(analysis, is_wanted))
}

fn run_all<'p>(analysis: &Analysis<'p>, is_wanted: fn(&str) -> bool) -> Vec<(Rule<'p>, Output)> {
    let project = analysis.project;
    let is_on = |rule: &Rule| is_wanted(rule.name) && project.config.level(rule.name) != Some(None);
    run_each(
        rules::with_policies(&project.policies().list)
            .into_iter()
            .filter(|rule| is_on(rule) || rule.name == rules::CRASH)
            .collect(),
        analysis,
    )
}

/// Where a rule panics, the rule for crashes reports that.
fn run_each<'a>(enabled: Vec<Rule<'a>>, analysis: &Analysis) -> Vec<(Rule<'a>, Output)> {
    let project = analysis.project;
    let timings = &project.workspace.timings;
    // The rules on schemas share one validation. On several threads, all but one would only wait for it.
    let batches: Vec<&[Rule]> = enabled.chunk_by(|a, b| a.family() == "schema" && b.family() == "schema").collect();
    let timed = |rule: &Rule| timings.measure(rule.name, || run(rule, analysis));
    let results: Vec<(Output, Output)> = timings.measure("rules", || {
        batches.par_iter().with_max_len(1).flat_map_iter(|batch| batch.iter().map(timed)).collect()
    });
    let (outputs, crashes): (Vec<Output>, Vec<Output>) = results.into_iter().unzip();
    let mut outputs: Vec<(Rule, Output)> = enabled.into_iter().zip(outputs).collect();
    if let Some((_, output)) = outputs.iter_mut().find(|(rule, _)| rule.name == rules::CRASH) {
        output.findings.extend(crashes.into_iter().flat_map(|crashes| crashes.findings));
    }
    outputs
}

/// Whether one of the targets that are `meant` reads this file.
fn reads(project: &Project, is_meant: impl Fn(&str) -> bool, file: &Path) -> bool {
    let targets = project.targets.iter().filter(|target| is_meant(&target.name));
    targets.flat_map(|target| &target.units).any(|unit| unit.files.iter().any(|read| read == file))
}

fn report(analysis: &Analysis, outputs: Vec<(Rule, Output)>) -> Report {
    let project = analysis.project;
    let files = &project.workspace.files;
    let config = &project.config;
    let is_excluded = |span: Span| {
        !config.exclude.is_empty() && files.of(span).is_some_and(|file| config.excludes(&files.display(&file.path)))
    };
    let rules = outputs.iter().map(|(rule, _)| OwnedRule::new(*rule)).collect();
    let mut findings = Vec::new();
    let mut editable = FxHashMap::default();
    let mut unchecked: Vec<Unchecked> =
        project.targets.iter().flat_map(|target| &target.units).flat_map(|unit| unit.unchecked.clone()).collect();
    for (rule, mut output) in outputs {
        unchecked.extend(output.unchecked);
        for (_, finding) in &mut output.findings {
            finding.fix = finding.fix.take().and_then(|fix| fixable::trace(project, fix, &mut editable));
        }
        for mut reported in merge(&rule, output.findings, files) {
            let level = config.level(rule.name).flatten().filter(|_| reported.can_be_suppressed());
            reported.finding.severity = level.unwrap_or(reported.finding.severity);
            let is_near = |file: &Path| reads(project, |name| reported.targets.contains(name), file);
            project.workspace.fetched.relocate_to_reference(files, &mut reported.finding, &is_near);
            findings.push(reported);
        }
    }
    let place = |span: Span| (files.of(span).map(|file| file.path.clone()), span.start);
    findings.retain(|reported| !is_excluded(reported.finding.span));
    hide_secret_values(analysis, &mut findings, &mut unchecked);
    findings.sort_by_cached_key(|reported| {
        (place(reported.finding.span), reported.rule.clone(), reported.finding.message.clone())
    });
    let own_line = |span: Span| project.workspace.fetched.own_line(files, files.origin(span).span, &|_| false);
    for item in unchecked.iter_mut() {
        item.span = own_line(item.span);
    }
    unchecked.retain(|item| !is_excluded(item.span));
    unchecked.sort_by_cached_key(|item| (place(item.span), item.what.clone(), item.reason.clone()));
    unchecked.dedup();
    let objects = project.targets.iter().map(|target| target.index.objects().len()).sum();
    Report { findings, rules, unchecked, targets: project.targets.len(), objects, left_out: LeftOut::default() }
}

fn hide_secret_values(analysis: &Analysis, findings: &mut [Reported], unchecked: &mut [Unchecked]) {
    let project = analysis.project;
    let redactor = Redactor::new(analysis);
    for item in unchecked {
        redactor.unchecked(item);
    }
    for reported in findings {
        let identity = Identity::of(&reported.finding);
        redactor.finding(&mut reported.finding);
        reported.unmasked = (identity != Identity::of(&reported.finding)).then_some(identity);
        let file = project.workspace.files.of(reported.finding.span);
        reported.masked_file = file.map(|file| redactor.masked_text(&file));
    }
}

/// What the rule says, and where it crashed.
fn run(rule: &Rule, analysis: &Analysis) -> (Output, Output) {
    let project = analysis.project;
    let guarded = |check: &dyn Fn(&mut Output)| {
        let mut output = Output::default();
        crash::catch(|| check(&mut output)).map(|()| output)
    };
    let on_project = guarded(&|output| match rule.check {
        Check::Project(check) => check(analysis, output),
        Check::Problems(fault) => {
            let problems = project.scan.problems.iter().filter(|problem| problem.fault == fault);
            for problem in problems {
                output.add((*problem.finding).clone());
            }
        }
        Check::Local(_) | Check::Target(_) | Check::Policy | Check::Afterwards => {}
    });
    let on_target = |target: &Target| {
        guarded(&|output| match rule.check {
            Check::Problems(fault) => target.problems(fault).for_each(|finding| output.add(finding.clone())),
            Check::Local(check) => check(analysis, target, output),
            Check::Target(check) if target.kind != TargetKind::Unreached => check(analysis, target, output),
            Check::Policy if target.kind != TargetKind::Unreached => {
                rules::policy::check(rule.name, analysis, target, output)
            }
            Check::Target(_) | Check::Policy | Check::Project(_) | Check::Afterwards => {}
        })
    };
    let on_targets: Vec<_> = project.targets.par_iter().map(|target| (Some(&target.name), on_target(target))).collect();
    let mut all = Output::default();
    let mut crashes = Output::default();
    for (target, output) in std::iter::once((None, on_project)).chain(on_targets) {
        let Some(Output { findings, unchecked }) = output else {
            let finding = crash::problem(Span::NONE, &format!("running {}", rule.name)).finding;
            crashes.findings.push((target.cloned(), finding.cause(rule.name)));
            continue;
        };
        all.findings.extend(findings.into_iter().map(|(own, finding)| (target.cloned().or(own), finding)));
        all.unchecked.extend(unchecked);
    }
    (all, crashes)
}
