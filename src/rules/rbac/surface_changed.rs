//! Rights have moved, and the snapshot has not.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::Analysis;
use crate::analysis::secrets::Redactor;
use crate::analysis::snapshot::{self, Recorded};
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::Spanned;
use crate::model::rbac::surface::{RightChange, Surface};
use crate::model::rbac::{Rights, Subject};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "rbac/surface-changed",
    page: include_str!("../../../rules/rbac/surface-changed.md"),
    check: Check::Project(check),
};

/// How many gains, and how many losses, a message names.
const MAX_LISTED: usize = 3;
const HELP: &str = "if that is meant, run `seaworthy snapshot` and commit the file";
const REWRITE: &str = "write it again with `seaworthy snapshot`";

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    if project.targets.iter().any(|target| target.kind == TargetKind::Input) {
        return;
    }
    let stored = match analysis.stored_snapshot() {
        Ok(Some(snapshot)) => snapshot,
        Ok(None) => return,
        Err(finding) => return output.add(finding.clone().help(REWRITE)),
    };
    let secrets = Redactor::new(analysis);
    // The recorded targets that no target of today's has been paired with.
    let mut unpaired: BTreeMap<&String, &Recorded> = stored.targets.iter().collect();
    // An example or a test that is recorded is still there, and its rights no longer count.
    let samples = project.targets.iter().filter(|it| !it.may_be_deployed() && it.kind != TargetKind::Unreached);
    for target in snapshot::targets(project).chain(samples) {
        unpaired.remove(&target.name);
    }
    for target in snapshot::targets(project) {
        let now = Recorded::of(target, &secrets, |_| true);
        match stored.targets.get(&target.name).or_else(|| take_renamed(&mut unpaired, &now)) {
            Some(then) => compare(target, then, &now, &secrets, output),
            None => compare(target, &without_rights(&now, stored.start), &now, &secrets, output),
        }
    }
    for (name, then) in unpaired.into_iter().filter(|(_, then)| !then.surface.subjects.is_empty()) {
        let subjects = wording::list(then.surface.subjects.keys().map(|subject| Subject::parse(subject)));
        let message = format!("the target {name} is gone, and with it the recorded rights of {subjects}");
        output.add(Finding::error(then.digest.span, message).key("target-gone", &[name]).help(HELP));
    }
}

/// A target that only has a new name has the same rights.
fn take_renamed<'a>(unpaired: &mut BTreeMap<&'a String, &'a Recorded>, now: &Recorded) -> Option<&'a Recorded> {
    let (&name, _) = unpaired.iter().find(|(_, then)| then.digest == now.digest)?;
    unpaired.remove(name)
}

/// Stands in for the record of a new target.
fn without_rights(now: &Recorded, span: Span) -> Recorded {
    let surface = Surface::default();
    Recorded {
        digest: Spanned { value: snapshot::digest(&surface), span },
        surface,
        incomplete: now.incomplete.clone(),
    }
}

fn compare(target: &Target, then: &Recorded, now: &Recorded, secrets: &Redactor, output: &mut Output) {
    let mut gained = now.surface.beyond(&then.surface);
    let mut lost = then.surface.beyond(&now.surface);
    if gained.is_empty() && lost.is_empty() && snapshot::digest(&then.surface) != then.digest.value {
        let message = format!("the digest of {} does not fit the rights that are listed for it", target.name);
        output.add_in(
            target,
            Finding::error(then.digest.span, message)
                .key("wrong-digest", &[&target.name])
                .note("the file was edited or merged")
                .help(REWRITE),
        );
    }
    // Whether a chart has been fetched on this machine moves no right.
    let appeared: BTreeSet<&String> = then.incomplete.difference(&now.incomplete).collect();
    if !appeared.is_empty() {
        let before = gained.len();
        gained = Recorded::of(target, secrets, |object| {
            !appeared.contains(&secrets.hide(&target.units[object.unit].title()))
        })
        .surface
        .beyond(&then.surface);
        if gained.len() < before {
            lost.retain(|it| it.scope.role.is_empty());
            let reason = format!("{} could not be rendered when the snapshot was taken", wording::list(&appeared));
            output.unchecked.push(unchecked(target, then, reason, "run `seaworthy snapshot`"));
        }
    }
    let vanished: BTreeSet<&String> = now.incomplete.difference(&then.incomplete).collect();
    if !vanished.is_empty() {
        let certain: BTreeSet<&String> = now
            .surface
            .subjects
            .keys()
            .filter(|subject| Rights::of(&target.index, &Subject::parse(subject)).unknown.is_empty())
            .collect();
        let before = lost.len();
        lost.retain(|it| certain.contains(&it.subject));
        if lost.len() < before {
            gained.retain(|it| it.scope.role.is_empty() || !then.surface.subjects.contains_key(&it.subject));
            let reason = format!("{} could not be rendered in full", wording::list(&vanished));
            let remedy = "run `seaworthy fetch`, and mend what does not build";
            output.unchecked.push(unchecked(target, then, reason, remedy));
        }
    }

    let mut by_subject: BTreeMap<&str, (Vec<&RightChange>, Vec<&RightChange>)> = BTreeMap::new();
    for gain in &gained {
        by_subject.entry(&gain.subject).or_default().0.push(gain);
    }
    for loss in &lost {
        by_subject.entry(&loss.subject).or_default().1.push(loss);
    }
    for (subject, (gained, lost)) in by_subject {
        let is_known = then.surface.subjects.contains_key(subject);
        output.add_in(target, finding(subject, &gained, &lost, is_known, then.digest.span));
    }
}

fn unchecked(target: &Target, then: &Recorded, reason: String, remedy: &'static str) -> Unchecked {
    Unchecked { what: format!("some rights in {}", target.name), reason, remedy, span: then.digest.span }
}

/// "get on pods in namespace shop; list on nodes cluster-wide". Keys hold this text.
fn listed(moves: &[&RightChange]) -> String {
    let mut parts: Vec<String> = moves.iter().take(MAX_LISTED).map(ToString::to_string).collect();
    if moves.len() > MAX_LISTED {
        parts.push(format!("{} more", moves.len() - MAX_LISTED));
    }
    parts.join("; ")
}

fn finding(subject: &str, gained: &[&RightChange], lost: &[&RightChange], is_known: bool, record: Span) -> Finding {
    let subject = Subject::parse(subject);
    let gains = listed(gained);
    let losses = listed(lost);
    let (code, names, change): (_, &[&str], _) = match (gained, lost) {
        (_, []) => ("gains", &[&gains], format!("gains {gains}")),
        ([], _) => ("loses", &[&losses], format!("loses {losses}")),
        _ => ("gains-and-loses", &[&gains, &losses], format!("gains {gains}, and loses {losses}")),
    };
    let message = format!("since the snapshot, {subject} {change}");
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
    let is_cut = gained.len().max(lost.len()) > MAX_LISTED;
    let finding = if is_cut { finding.note("`seaworthy snapshot --dry-run` lists them all") } else { finding };
    finding.about(subject.for_finding()).key(code, names).cause(cause).help(HELP)
}
