//! Lowers the severity that a rule gives, by the standing of the unit and by what was assumed. No rule does that itself.

mod appliers;
mod sed;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::run;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Assumption, Finding, Severity};
use crate::base::source::{FileId, Files};
use crate::deploy::Unit;
use crate::model::Object;
use crate::project::{Evidence, Project, Reason, Standing, Target, TargetKind};
use crate::render::helm::STAND_IN_NAME;
use crate::rules::{Output, Rule};

pub struct Weigher<'a> {
    analysis: &'a Analysis<'a>,
    project: &'a Project,
    targets: FxHashMap<&'a str, Weighed<'a>>,
    has_deployer: bool,
}

struct Weighed<'a> {
    target: &'a Target,
    has_assumptions: bool,
    /// For a chart: the same with another name for the release.
    renamed: OnceLock<Option<Target>>,
}

impl<'a> Weigher<'a> {
    pub fn new(analysis: &'a Analysis) -> Weigher<'a> {
        let project = analysis.project;
        let targets = project.targets.iter().map(|target| {
            let has_assumptions = target.units.iter().any(|unit| !unit.assumptions.is_empty());
            (target.name.as_str(), Weighed { target, has_assumptions, renamed: OnceLock::new() })
        });
        // What only installs charts is nobody's parent.
        let mut parents = project.targets.iter().filter(|target| target.kind != TargetKind::Installation);
        let has_deployer = parents.any(|target| target.standing() == Standing::Deployed);
        Weigher { analysis, project, targets: targets.collect(), has_deployer }
    }

    /// Weighs all that one rule has found. Each finding comes with the name of the target that it shows in.
    pub fn weigh(&self, rule: &Rule, Output { findings, unchecked, .. }: &mut Output) {
        let configured = self.project.config.level(rule.name).flatten();
        // What the rule finds in each renamed chart, worked out when it is first needed.
        let mut when_renamed: FxHashMap<&str, Option<Vec<Fault>>> = FxHashMap::default();
        for (name, finding) in findings {
            let weighed = name.as_deref().and_then(|name| self.targets.get(name));
            if let Some(evidence) = self.evidence_against(weighed.map(|weighed| weighed.target), finding) {
                finding.severity = Severity::Note;
                finding.notes.push(format!("this is not deployed, because {}", evidence.reason));
                continue;
            }
            if let Some(weighed) = weighed.filter(|_| finding.severity > Severity::Note) {
                unchecked.extend(self.lower_by_applier(weighed.target, finding));
                if rule.name.starts_with("schema/") {
                    self.lower_if_partial(weighed.target, finding);
                }
                finding.assumptions.extend(self.missing_api(weighed.target, finding));
                if weighed.has_assumptions {
                    self.add_assumptions(rule, weighed, finding, &mut when_renamed);
                }
            }
            for assumption in &finding.assumptions {
                finding.severity = finding.severity.min(ceiling(assumption));
                let key = assumption.key();
                finding.notes.push(format!("this assumes that {assumption}; `{key}` in .seaworthy.yaml settles that"));
            }
            finding.severity = configured.unwrap_or(finding.severity);
        }
    }

    /// Why a finding concerns nothing that is deployed, if it does not.
    fn evidence_against(&self, target: Option<&Target>, finding: &Finding) -> Option<Evidence> {
        let files = &self.project.workspace.files;
        let file = files.of(files.origin(finding.span).span);
        if let Some(target) = target.filter(|target| !target.may_be_deployed() || file.is_none()) {
            return Some(target.evidence.clone()).filter(|_| !target.may_be_deployed());
        }
        let path = &file?.path;
        let is_named = target.is_some_and(|target| target.evidence.reason == Reason::NamedOnCommandLine);
        match self.project.configured_evidence(path).filter(|_| !is_named) {
            Some(evidence) => Some(evidence).filter(|evidence| evidence.standing() == Standing::NotDeployed),
            None if target.is_some() => None,
            // A finding of the whole project goes by the best of the targets that read its file.
            None => {
                let readers = self.project.targets.iter().filter(|target| target.touches(path));
                let best = readers.min_by_key(|target| target.standing())?;
                (!best.may_be_deployed()).then(|| best.evidence.clone())
            }
        }
    }

    /// The API version without which a chart printed what the finding is about. The config's list is taken as complete.
    fn missing_api(&self, target: &Target, finding: &Finding) -> Option<Assumption> {
        let charts =
            target.units.iter().filter(|_| self.project.config.api_versions.is_none()).flat_map(|it| &it.charts);
        let mut missing = charts.filter_map(|chart| chart.missing_apis.as_ref());
        missing.find_map(|apis| apis.behind(&self.project.helm, finding)).map(|api| Assumption::MissingApi(api.into()))
    }

    fn add_assumptions(
        &self,
        rule: &Rule,
        weighed: &Weighed<'a>,
        finding: &mut Finding,
        when_renamed: &mut FxHashMap<&'a str, Option<Vec<Fault>>>,
    ) {
        let files = &self.project.workspace.files;
        let Some(unit) = unit_of(files, weighed.target, finding) else { return };
        for assumption in &unit.assumptions {
            let rests_on_it = match assumption {
                // The values that an Application reads are wrong whichever chart prints that Application.
                Assumption::ChartDefaults { .. } | Assumption::ValuesFile { .. }
                    if !finding.is_mendable && is_in_given_values(files, unit, finding) =>
                {
                    false
                }
                Assumption::ChartDefaults { .. } => {
                    finding.is_mendable || comes_from_a_value(files, finding) || is_in_declaration(files, unit, finding)
                }
                Assumption::Clusters => finding.is_mendable || is_in_declaration(files, unit, finding),
                Assumption::ValuesFile { file, is_an_environment } => {
                    let is_certain = *is_an_environment && is_written_in(files, finding, file);
                    finding.is_mendable || (comes_from_a_value(files, finding) && !is_certain)
                }
                Assumption::ReleaseName if involves_the_stand_in(finding) => {
                    let others = when_renamed.entry(&weighed.target.name);
                    let others = others.or_insert_with(|| self.faults_when_renamed(rule, weighed));
                    others.as_ref().is_some_and(|others| !others.contains(&Fault::of(files, finding)))
                }
                Assumption::ReleaseName => false,
                _ => true,
            };
            if rests_on_it && !finding.assumptions.contains(assumption) {
                finding.assumptions.push(assumption.clone());
            }
        }
    }

    /// None if that cannot be worked out.
    fn faults_when_renamed(&self, rule: &Rule, weighed: &Weighed) -> Option<Vec<Fault>> {
        let target = weighed.renamed.get_or_init(|| self.project.under_own_release_name(weighed.target)).as_ref()?;
        let output = run::on_extra_target(rule, &Analysis::with_extra_target(self.project, target), target)?;
        Some(output.findings.iter().map(|(_, finding)| Fault::of(&self.project.workspace.files, finding)).collect())
    }
}

/// The most that a finding can be which rests on this assumption.
fn ceiling(assumption: &Assumption) -> Severity {
    match assumption {
        // These are known to be wrong, so the owner has nothing to change.
        Assumption::ChartDefaults { gets_more: true } | Assumption::ReleaseName => Severity::Note,
        _ => Severity::Warning,
    }
}

/// What stays of a finding when its release gets another name.
#[derive(PartialEq)]
struct Fault {
    /// The file and the start of the line. Within a line, the place depends on the length of the name.
    line: Option<(FileId, usize)>,
    code: Option<smol_str::SmolStr>,
}

impl Fault {
    fn of(files: &Files, finding: &Finding) -> Fault {
        let written = files.origin(finding.span).span;
        let line = files.of(written).map(|file| (file.id, file.line_at(written.start as usize).start));
        Fault { line, code: finding.key.as_ref().map(|key| key.code.clone()) }
    }
}

fn involves_the_stand_in(finding: &Finding) -> bool {
    let mut names =
        finding.subject.iter().map(|subject| &subject.name).chain(finding.key.iter().flat_map(|key| &key.names));
    names.any(|name| name.contains(STAND_IN_NAME))
}

/// Whether a chart printed what the finding points at from a value, or wrote it on a line of a template that prints one.
fn comes_from_a_value(files: &Files, finding: &Finding) -> bool {
    let origin = files.origin(finding.span);
    if origin.template.is_some() {
        return true;
    }
    let Some(file) = files.of(origin.span).filter(|_| origin.span != finding.span) else { return false };
    // No value renames a field that the template spells out.
    let written = file.slice(origin.span);
    let is_about_the_word =
        finding.key.as_ref().is_some_and(|key| key.names.len() > 1 && key.names.contains(&written.into()));
    let line = file.line_at(origin.span.start as usize);
    let next_line = file.text[line.end..].trim_start().lines().next().unwrap_or_default();
    !is_about_the_word && (file.text[line.clone()].contains("{{") || is_printed_below(&file.text[line], next_line))
}

/// Whether the value of the key on a template's `line` is printed on the next one: a map or a list as YAML, or a block
/// of text.
fn is_printed_below(line: &str, next_line: &str) -> bool {
    let after_key = line.rsplit_once(':').map(|(_, rest)| rest.trim());
    next_line.starts_with("{{")
        && after_key
            .is_some_and(|rest| rest.starts_with(['|', '>']) || (rest.is_empty() && next_line.contains("toYaml")))
}

/// Whether the finding lies in a file that a declared unit reads, other than its chart's own defaults.
fn is_in_given_values(files: &Files, unit: &Unit, finding: &Finding) -> bool {
    let Some(file) = files.of(files.origin(finding.span).span) else { return false };
    let is_defaults = unit.files.iter().any(|chart| chart.join("values.yaml") == file.path);
    unit.declared_by.is_some() && unit.files.contains(&file.path) && !is_defaults
}

/// Whether the finding lies in what declares the unit, and not in the files that the unit reads.
fn is_in_declaration(files: &Files, unit: &Unit, finding: &Finding) -> bool {
    let file = files.of(files.origin(finding.span).span);
    unit.declared_by.is_some() && file.is_some_and(|file| !unit.touches(&file.path))
}

fn is_written_in(files: &Files, finding: &Finding, shown: &str) -> bool {
    files.of(files.origin(finding.span).span).is_some_and(|file| files.display(&file.path) == shown)
}

/// The unit that a finding is about: the one that fails with it, applies its subject, or else reads its file.
fn unit_of<'t>(files: &Files, target: &'t Target, finding: &Finding) -> Option<&'t Unit> {
    if let [only] = &target.units[..] {
        return Some(only);
    }
    let failing = target.units.iter().find(|unit| unit.problems.iter().any(|it| it.finding.span == finding.span));
    let applying = || Some(&target.units[object_of(target, finding)?.unit]);
    failing.or_else(applying).or_else(|| {
        let file = files.of(files.origin(finding.span).span)?;
        target.units.iter().find(|unit| unit.touches(&file.path))
    })
}

fn object_of<'t>(target: &'t Target, finding: &Finding) -> Option<&'t Object> {
    let subject = finding.subject.as_ref()?;
    target.index.manifests_named(&subject.name).into_iter().find(|object| object.subject() == *subject)
}
