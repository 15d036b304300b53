//! Runs the rules, and turns what they say into one sorted report without repeats.

mod accepted;
mod assemble;
pub mod baseline;
mod fingerprint;
pub mod fix;
mod fixable;
mod group;
mod hidden;
mod ignore;
mod matching;
mod merge;
mod run;
mod severity;
pub mod since;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use smol_str::SmolStr;

use baseline::Baseline;
pub use fingerprint::Fingerprint;
use fingerprint::Identity;
pub use fixable::map_around;
pub use group::Folded;
pub use hidden::HiddenLookups;
use ignore::Suppressions;
pub use ignore::suggest::suppression;

use crate::analysis::Analysis;
use crate::analysis::coverage::Coverage;
use crate::analysis::validation::kind_title;
use crate::base::config::Config;
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::{Files, Span};
use crate::base::typo;
use crate::model::policy::Policies;
use crate::project::{Project, Target};
use crate::rules::{self, OwnedRule, Rule};

/// The result of a lint. Every span in it is in a file that a person wrote.
pub struct Report {
    pub findings: Vec<Reported>,
    /// The rules that were run, sorted by name.
    pub rules: Vec<OwnedRule>,
    pub unchecked: Vec<Unchecked>,
    /// The lookups that entries of `unchecked` leave without an answer.
    pub hidden: HiddenLookups,
    pub targets: usize,
    pub objects: usize,
    pub left_out: LeftOut,
    /// Only the `lint` command works it out.
    pub coverage: Option<Coverage>,
}

/// How many findings are not reported.
#[derive(Clone, Copy, Default)]
pub struct LeftOut {
    pub ignored: usize,
    pub in_baseline: usize,
    /// Entries of the baseline whose findings are gone.
    pub outdated: usize,
    /// Unchecked inputs that the config or the baseline accepts.
    pub accepted: usize,
}

pub struct Reported {
    pub rule: SmolStr,
    pub finding: Finding,
    pub targets: BTreeSet<String>,
    /// Set by [`Report::group`], if this finding stands for others too.
    pub folded: Option<Folded>,
    masked_file: Option<Arc<str>>,
    /// The subject and key as they were, if a secret value has been masked in them. Never printed.
    unmasked: Option<Identity>,
}

impl Reported {
    /// The text of the finding's file, without secret values.
    pub fn masked_text(&self) -> Option<&str> {
        self.masked_file.as_deref()
    }

    pub fn can_be_suppressed(&self) -> bool {
        self.rule != rules::CRASH
    }
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|reported| reported.finding.severity == severity).count()
    }

    /// Drops the findings that are in the `baseline`, and those that an `earlier` revision has.
    pub fn keep_new(&mut self, files: &Files, baseline: &Baseline, earlier: &[Fingerprint]) {
        if baseline.is_empty() && earlier.is_empty() {
            return;
        }
        if let Baseline::V2(entries) = baseline {
            self.accept_known(files, entries);
        }
        let current = self.fingerprints(files);
        let in_baseline = baseline.matches(files, self, &current);
        let in_earlier = matching::by_fingerprint(files, earlier, &current, &self.findings);
        self.left_out.outdated = in_baseline.unmatched;
        self.left_out.in_baseline = in_baseline.is_known.iter().filter(|is_known| **is_known).count();
        for (index, reported) in std::mem::take(&mut self.findings).into_iter().enumerate() {
            let is_known = in_baseline.is_known[index] || in_earlier.is_known[index];
            if !is_known || !reported.can_be_suppressed() {
                self.findings.push(reported);
            }
        }
    }

    /// Keeps what shows in one of `targets`. What belongs to no target stays if it points into a file that they read.
    pub fn keep_targets(&mut self, analysis: &Analysis, targets: &[&Target]) {
        let files = &analysis.project.workspace.files;
        let is_read = |span: Span| files.of(span).is_some_and(|file| targets.iter().any(|it| it.touches(&file.path)));
        self.findings.retain(|reported| {
            !reported.can_be_suppressed()
                || targets.iter().any(|target| reported.targets.contains(&target.name))
                || (reported.targets.is_empty() && is_read(reported.finding.span))
        });
        // A kind is listed once, perhaps at an object of another target.
        let kinds = targets.iter().flat_map(|target| analysis.validation(target).kinds.iter());
        let kinds = kinds.filter(|(_, in_use)| !in_use.has_schema);
        let kinds: BTreeSet<String> = kinds.map(|((api_version, kind), _)| kind_title(api_version, kind)).collect();
        self.unchecked.retain(|item| kinds.contains(&item.what) || is_read(item.span));
        self.targets = targets.len();
        self.objects = targets.iter().map(|target| target.index.objects().len()).sum();
    }

    /// Keeps what points into one of `paths`, and what shows in a target that is built from one.
    pub fn keep_touching(&mut self, project: &Project, paths: &[PathBuf]) {
        let files = &project.workspace.files;
        let targets: Vec<&Target> = project.targets.iter().filter(|target| is_below(&target.path, paths)).collect();
        self.findings.retain(|reported| {
            !reported.can_be_suppressed()
                || points_below(files, reported.finding.span, paths)
                || reported.finding.labels.iter().any(|label| points_below(files, label.span, paths))
                || targets.iter().any(|target| reported.targets.contains(&target.name))
        });
        let of_targets = targets.iter().flat_map(|target| &target.units).flat_map(|unit| &unit.unchecked);
        let of_targets: BTreeSet<&String> = of_targets.map(|unchecked| &unchecked.what).collect();
        self.unchecked.retain(|item| points_below(files, item.span, paths) || of_targets.contains(&item.what));
    }
}

fn is_below(path: &Path, roots: &[PathBuf]) -> bool {
    roots.iter().any(|root| path.starts_with(root))
}

fn points_below(files: &Files, span: Span, roots: &[PathBuf]) -> bool {
    files.of(span).is_some_and(|file| is_below(&file.path, roots))
}

/// Refuses a config that names a rule which does not exist.
pub fn check_rule_names(files: &Files, config: &Config) -> Result<(), Box<Finding>> {
    let policies = rules::policies_for(files, config, config.rules.keys().map(|key| key.value.as_str()));
    let known = rules::with_policies(&policies);
    for key in config.rules.keys() {
        let name = &key.value;
        if !known.iter().any(|rule| rule.answers_to(name)) && !Policies::load(files, config).may_lack(name) {
            let finding = Finding::error(key.span, format!("unknown rule `{name}`"))
                .help("`seaworthy rules` lists them")
                .maybe_help(typo::did_you_mean(name, rules::names(&known)));
            return Err(Box::new(finding));
        }
    }
    Ok(())
}

/// Runs every rule, and leaves out what the project's suppressions match.
pub fn lint(analysis: &Analysis) -> Report {
    let (mut outputs, mut suppressions) =
        rayon::join(|| run::enabled_rules(analysis, |_| true), || Suppressions::of(analysis.project));
    let mut unchecked_by_rule: Vec<(Rule, Span)> = Vec::new();
    for (rule, output) in &mut outputs {
        suppressions.remove_suppressed(rule, output);
        unchecked_by_rule.extend(output.unchecked.iter().map(|item| (*rule, item.span)));
    }
    // The rules about suppressions come last, since they depend on what the others have found.
    for (rule, output) in &mut outputs {
        match rule.name {
            "lint/invalid-ignore" => output.add_all(suppressions.invalid()),
            "lint/unused-ignore" => output.add_all(suppressions.unused(&unchecked_by_rule)),
            _ => continue,
        }
        suppressions.remove_suppressed(rule, output);
    }
    let left_out = LeftOut { ignored: suppressions.count(), ..LeftOut::default() };
    let mut report = Report { left_out, ..assemble::report(analysis, outputs) };
    report.accept_ignored(&analysis.project.workspace.files, &analysis.project.config);
    report
}

/// Runs only the rules whose names are wanted. No suppression counts.
pub fn lint_with(analysis: &Analysis, is_wanted: fn(&str) -> bool) -> Report {
    assemble::report(analysis, run::enabled_rules(analysis, is_wanted))
}

/// Whether a target whose name `is_meant` accepts reads this file.
fn is_read_by(project: &Project, is_meant: impl Fn(&str) -> bool, file: &Path) -> bool {
    let targets = project.targets.iter().filter(|target| is_meant(&target.name));
    targets.flat_map(|target| &target.units).any(|unit| unit.files.iter().any(|read| read == file))
}
