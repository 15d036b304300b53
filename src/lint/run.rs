//! Runs rules in parallel. A panic in one becomes a finding of `lint/crash`.

use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::base::crash;
use crate::base::source::Span;
use crate::project::{Target, TargetKind};
use crate::rules::{self, Check, Output, Rule};

/// The rules whose names start so are begun first, lest one thread still work on them when all others are done.
const SLOWEST: [&str; 7] = [
    "settings/broken-branch",
    "policy/denied",
    "schema/",
    "traffic/dropped",
    "rbac/missing-verb",
    "patch/failing-command",
    "graph/stale-label",
];

/// Runs the wanted rules that the config does not switch off. `lint/crash` always runs.
pub fn enabled_rules<'p>(analysis: &Analysis<'p>, is_wanted: fn(&str) -> bool) -> Vec<(Rule<'p>, Output)> {
    let project = analysis.project;
    let mut enabled = rules::with_policies(&project.policies().list);
    enabled.retain(|rule| {
        rule.name == rules::CRASH || (is_wanted(rule.name) && project.config.level(rule.name) != Some(None))
    });
    each(enabled, analysis)
}

/// The output of each rule, in the order of `rules`.
pub fn each<'a>(rules: Vec<Rule<'a>>, analysis: &Analysis) -> Vec<(Rule<'a>, Output)> {
    let timings = &analysis.project.workspace.timings;
    let mut runs: Vec<(&Rule, Run)> = rules.iter().map(|rule| (rule, Run::default())).collect();
    // The rules on schemas share one validation. On several threads, all but one would only wait for it.
    let are_both_on_schemas = |a: &(&Rule, Run), b: &(&Rule, Run)| a.0.family() == "schema" && b.0.family() == "schema";
    let mut batches: Vec<&mut [(&Rule, Run)]> = runs.chunk_by_mut(are_both_on_schemas).collect();
    batches
        .sort_by_key(|batch| SLOWEST.iter().position(|start| batch[0].0.name.starts_with(start)).unwrap_or(usize::MAX));
    let run_batch = |batch: &mut [(&Rule, Run)]| {
        for (rule, result) in batch {
            *result = timings.measure(rule.name, || run(rule, analysis));
        }
    };
    timings.measure("rules", || {
        rayon::scope_fifo(|scope| {
            for batch in batches {
                scope.spawn_fifo(move |_| run_batch(batch));
            }
        });
    });
    let mut outputs = Vec::new();
    let mut crashes = Vec::new();
    for (rule, run) in runs {
        outputs.push((*rule, run.output));
        crashes.extend(run.crashes.findings);
    }
    if let Some((_, output)) = outputs.iter_mut().find(|(rule, _)| rule.name == rules::CRASH) {
        output.findings.extend(crashes);
    }
    outputs
}

/// What one rule has said about the project and all its targets.
#[derive(Default)]
struct Run {
    output: Output,
    /// One finding for each check that panicked.
    crashes: Output,
}

fn run(rule: &Rule, analysis: &Analysis) -> Run {
    if analysis.is_cancelled() {
        return Run::default();
    }
    let of_project = crash::catch(|| check_project(rule, analysis));
    let targets = &analysis.project.targets;
    let of_targets: Vec<Option<Output>> =
        targets.par_iter().map(|target| crash::catch(|| check_target(rule, analysis, target))).collect();
    let mut run = Run::default();
    run.add(rule, None, of_project);
    for (target, mut output) in targets.iter().zip(of_targets) {
        // What is not deployed need not be checked, so nothing of it is missed.
        if let Some(output) = output.as_mut().filter(|_| !target.may_be_deployed()) {
            output.unchecked.clear();
            output.hidden.clear();
        }
        run.add(rule, Some(&target.name), output);
    }
    run
}

impl Run {
    /// `output` is None if the check panicked.
    fn add(&mut self, rule: &Rule, target: Option<&String>, output: Option<Output>) {
        let Some(Output { findings, unchecked, hidden }) = output else {
            let finding = crash::problem(Span::NONE, &format!("running {}", rule.name)).finding;
            self.crashes.findings.push((target.cloned(), finding.cause(rule.name)));
            return;
        };
        for (own_target, finding) in findings {
            debug_assert!(finding.key.is_some(), "{} gives no key to: {}", rule.name, finding.message);
            self.output.findings.push((target.cloned().or(own_target), finding));
        }
        self.output.unchecked.extend(unchecked);
        self.output.hidden.extend(hidden);
    }
}

/// What a rule says of a target that the analysis knows, and that is not among its project's.
pub fn on_extra_target(rule: &Rule, analysis: &Analysis, target: &Target) -> Option<Output> {
    let is_by_target = !matches!(rule.check, Check::Project(_) | Check::WithFlag(_) | Check::Afterwards);
    is_by_target.then(|| crash::catch(|| check_target(rule, analysis, target)))?
}

fn check_project(rule: &Rule, analysis: &Analysis) -> Output {
    let mut output = Output::default();
    match rule.check {
        Check::Project(check) | Check::WithFlag(check) => check(analysis, &mut output),
        Check::Problems(kind) => {
            let problems = analysis.project.scan.problems.iter().filter(|problem| problem.fault == kind);
            output.add_all(problems.map(|problem| (*problem.finding).clone()));
        }
        Check::Local(_) | Check::Target(_) | Check::Policy | Check::Afterwards => {}
    }
    output
}

fn check_target(rule: &Rule, analysis: &Analysis, target: &Target) -> Output {
    let mut output = Output::default();
    let is_whole = target.kind != TargetKind::Unreached;
    match rule.check {
        Check::Problems(kind) => output.add_all(target.problems(kind).cloned()),
        Check::Local(check) => check(analysis, target, &mut output),
        Check::Target(check) if is_whole => check(analysis, target, &mut output),
        Check::Policy if is_whole => rules::policy::check(rule.name, analysis, target, &mut output),
        Check::Target(_) | Check::Policy | Check::Project(_) | Check::WithFlag(_) | Check::Afterwards => {}
    }
    output
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_slowest_rules_exist() {
        let all = crate::rules::with_policies(&[]);
        for start in super::SLOWEST {
            assert!(all.iter().any(|rule| rule.name.starts_with(start)), "{start}");
        }
    }
}
