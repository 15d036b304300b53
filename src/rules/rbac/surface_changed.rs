//! Rights have moved, and the snapshot has not.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::Analysis;
use crate::analysis::secrets::Redactor;
use crate::analysis::snapshot::{self, FILE_NAME, Recorded, Snapshot};
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::source::Span;
use crate::base::wording;
use crate::model::rbac::surface::{Move, Surface};
use crate::model::rbac::{Rights, Subject};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "rbac/surface-changed",
    page: include_str!("../../../rules/rbac/surface-changed.md"),
    check: Check::Project(check),
};

const HELP: &str = "if that is meant, run `seaworthy snapshot` and commit the file";
const REWRITE: &str = "write it again with `seaworthy snapshot`";

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    if project.targets.iter().any(|target| target.kind == TargetKind::Input) {
        return;
    }
    let files = &project.workspace.files;
    let mut recorded = match Snapshot::load(files) {
        Ok(Some(snapshot)) => snapshot.targets,
        Ok(None) => return,
        Err(finding) => return output.add(finding.help(REWRITE)),
    };
    let top = files.read(&files.root().join(FILE_NAME)).map_or(Span::NONE, |file| file.span(0..0));
    let secrets = Redactor::new(analysis);
    let pairs: Vec<_> = snapshot::targets(project).map(|target| (target, recorded.remove(&target.name))).collect();
    for (target, then) in pairs {
        let now = Recorded::of(target, &secrets, |_| true);
        // A target that only has a new name has the same rights.
        let twin = recorded.iter().find(|(_, it)| it.digest == now.digest).map(|(name, _)| name.clone());
        let then = then.or_else(|| recorded.remove(&twin?)).unwrap_or_else(|| Recorded {
            surface: Surface::default(),
            incomplete: now.incomplete.clone(),
            digest: crate::base::yaml::Spanned { value: snapshot::digest(&Surface::default()), span: top },
        });
        compare(target, &then, &now, &secrets, output);
    }
    for (name, then) in recorded.iter().filter(|(_, then)| !then.surface.subjects.is_empty()) {
        let subjects = wording::list(then.surface.subjects.keys().map(|subject| Subject::parse(subject)));
        let message = format!("the target {name} is gone, and with it the recorded rights of {subjects}");
        output.add(Finding::error(then.digest.span, message).help(HELP));
    }
}

fn compare(target: &Target, then: &Recorded, now: &Recorded, secrets: &Redactor, output: &mut Output) {
    let mut gained = now.surface.beyond(&then.surface);
    let mut lost = then.surface.beyond(&now.surface);
    if gained.is_empty() && lost.is_empty() && snapshot::digest(&then.surface) != then.digest.value {
        let message = format!("the digest of {} does not fit the rights that are listed for it", target.name);
        output.add_in(
            target,
            Finding::error(then.digest.span, message).note("the file was edited or merged").help(REWRITE),
        );
    }
    // Whether a chart has been fetched on this machine moves no right.
    let mut excuse = |before: usize, after: usize, units: &BTreeSet<&String>, when: &str, remedy: &'static str| {
        let reason = format!("{} could not be rendered {when}", wording::list(units));
        let what = format!("some rights in {}", target.name);
        output.unchecked.extend((after < before).then_some(Unchecked { what, reason, remedy, span: then.digest.span }));
    };
    let appeared: BTreeSet<&String> = then.incomplete.difference(&now.incomplete).collect();
    if !appeared.is_empty() {
        let was_seen = |unit: usize| !appeared.contains(&secrets.hide(&target.units[unit].title()));
        let before = gained.len();
        gained = Recorded::of(target, secrets, |object| was_seen(object.unit)).surface.beyond(&then.surface);
        if gained.len() < before {
            lost.retain(|it| it.scope.role.is_empty());
        }
        excuse(before, gained.len(), &appeared, "when the snapshot was taken", "run `seaworthy snapshot`");
    }
    let vanished: BTreeSet<&String> = now.incomplete.difference(&then.incomplete).collect();
    if !vanished.is_empty() {
        let is_certain = |subject: &&String| Rights::of(&target.index, &Subject::parse(subject)).doubts.is_empty();
        let certain: BTreeSet<&String> = now.surface.subjects.keys().filter(is_certain).collect();
        let before = lost.len();
        lost.retain(|it| certain.contains(&it.subject));
        if lost.len() < before {
            gained.retain(|it| it.scope.role.is_empty() || !then.surface.subjects.contains_key(&it.subject));
        }
        excuse(before, lost.len(), &vanished, "in full", "run `seaworthy fetch`, and mend what does not build");
    }

    let mut by_subject: BTreeMap<&str, [Vec<&Move>; 2]> = BTreeMap::new();
    for (side, moves) in [&gained, &lost].into_iter().enumerate() {
        for moved in moves.iter() {
            by_subject.entry(&moved.subject).or_default()[side].push(moved);
        }
    }
    for (subject, [gained, lost]) in by_subject {
        let is_known = then.surface.subjects.contains_key(subject);
        output.add_in(target, finding(subject, &gained, &lost, is_known, then.digest.span));
    }
}

fn finding(subject: &str, gained: &[&Move], lost: &[&Move], is_known: bool, record: Span) -> Finding {
    const SHOWN: usize = 3;
    let clause = |verb: &str, moves: &[&Move]| {
        let mut parts: Vec<String> = moves.iter().take(SHOWN).map(|moved| moved.to_string()).collect();
        parts.extend((moves.len() > SHOWN).then(|| format!("{} more", moves.len() - SHOWN)));
        (!parts.is_empty()).then(|| format!("{verb} {}", parts.join("; ")))
    };
    let clauses: Vec<String> = clause("gains", gained).into_iter().chain(clause("loses", lost)).collect();
    let message = format!("since the snapshot, {} {}", Subject::parse(subject), clauses.join(", and "));
    let recorded = lost.first().map_or(record, |moved| moved.source.rule);
    let finding = match gained.first().map(|moved| moved.source) {
        Some(source) if is_known && !source.rule.is_none() => {
            Finding::error(source.rule, message).caption("granted here").label(source.binding, "bound here")
        }
        Some(source) => Finding::error(source.binding.or(source.rule).or(record), message).caption("bound here"),
        None => Finding::error(recorded, message).caption("no longer granted"),
    };
    let finding = finding.label(recorded, if lost.is_empty() { "not recorded here" } else { "no longer granted" });
    // Another target may see other rights move at the same line.
    let cause = finding.message.clone();
    let is_cut = gained.len().max(lost.len()) > SHOWN;
    let finding = if is_cut { finding.note("`seaworthy snapshot --dry-run` lists them all") } else { finding };
    finding.cause(cause).help(HELP)
}
