//! Reports the suppressions that name no rule, or that matched no finding.

use std::sync::Arc;

use super::comment::Comment;
use super::{Scope, Suppression, Suppressions};
use crate::base::diagnostic::{BuildErrorKind, Edit, Finding, Fix, Safety, Severity};
use crate::base::source::{File, Span, path};
use crate::base::{config, typo};
use crate::deploy::Unit;
use crate::rules::{self, Check, OWN_FAMILY, Rule};

impl Suppressions<'_> {
    /// The suppressions that the project's own people wrote, but for examples in its pages.
    fn own(&self) -> impl Iterator<Item = &Suppression<'_>> {
        let all = self.general.iter().chain(self.comments.values().flatten());
        all.filter(|suppression| !matches!(&suppression.scope, Scope::Comment(comment) if comment.is_example))
            .filter(|suppression| self.is_own(suppression.span))
    }

    fn is_own(&self, span: Span) -> bool {
        let files = &self.project.workspace.files;
        let written = files.of(files.origin(span).written());
        written.is_some_and(|file| self.project.owns(&file.path) || file.path.ends_with(config::FILE_NAME))
    }

    /// The findings of `lint/invalid-ignore`.
    pub fn invalid(&self) -> Vec<Finding> {
        let project = self.project;
        let names = self.own().filter_map(|suppression| suppression.name.as_deref());
        let policies = rules::policies_for(&project.workspace.files, &project.config, names);
        let known = rules::with_policies(&policies);
        let mut findings = Vec::new();
        for suppression in self.own() {
            if let Some(name) = &suppression.name
                && !known.iter().any(|rule| rule.answers_to(name))
                && !project.policies().may_lack(name)
            {
                findings.push(unknown_rule(name, suppression.span, &known));
            }
        }
        findings.extend(self.malformed.iter().filter(|finding| self.is_own(finding.span)).cloned());
        findings
    }

    /// The findings of `lint/unused-ignore`. `skipped` are the places that a rule could not check.
    pub fn unused(&self, skipped: &[(Rule, Span)]) -> Vec<Finding> {
        if !self.sees_everything() {
            return Vec::new();
        }
        let mut enabled = rules::with_policies(&self.project.policies().list);
        enabled.retain(|rule| rule.family() != OWN_FAMILY && self.project.config.level(rule.name) != Some(None));
        enabled.retain(|rule| !matches!(rule.check, Check::WithFlag(_)));
        self.own()
            .filter(|suppression| !suppression.is_used && enabled.iter().any(|rule| suppression.is_for(rule)))
            .map(|suppression| self.describe_unused(suppression, skipped))
            .collect()
    }

    fn describe_unused(&self, suppression: &Suppression, skipped: &[(Rule, Span)]) -> Finding {
        let (code, start) = match (&suppression.scope, &suppression.name) {
            (Scope::Comment(_), _) => ("unused-comment", "this comment ignores nothing: its line has"),
            (Scope::Annotation(_), _) => ("unused-annotation", "this annotation ignores nothing: its object has"),
            (Scope::Entry(..), Some(_)) => ("unused-entry", "this entry ignores nothing: it matches"),
            (Scope::Entry(..), None) => ("unused-entry-for-all-rules", "this entry ignores nothing: it matches"),
        };
        let finding = match &suppression.name {
            Some(name) => {
                Finding::warning(suppression.span, format!("{start} no finding of {name}")).key(code, &[name])
            }
            None => Finding::warning(suppression.span, format!("{start} no finding")).key(code, &[]),
        };
        if self.may_be_needed(suppression, skipped) {
            let finding = Finding { severity: Severity::Note, ..finding };
            return finding.note("not all that it covers could be checked, so it may be needed");
        }
        let fix = match (&suppression.scope, self.project.workspace.files.of(suppression.span)) {
            (Scope::Comment(comment), Some(file)) => Some(removal(&file, comment, suppression)),
            _ => None,
        };
        finding.help("remove it, or move it to where the finding points").fix(fix)
    }

    /// Whether the suppression's finding may be missing only because a chart is not available, or
    /// a file is not YAML.
    fn may_be_needed(&self, suppression: &Suppression, skipped: &[(Rule, Span)]) -> bool {
        let mut units = self.project.targets.iter().flat_map(|target| &target.units);
        skipped
            .iter()
            .any(|(rule, span)| suppression.is_for(rule) && self.is_near(suppression, *span, Nearness::SameFile))
            || units.any(|unit| self.may_be_needed_in(suppression, unit))
    }

    fn may_be_needed_in(&self, suppression: &Suppression, unit: &Unit) -> bool {
        let mut broken = unit
            .problems
            .iter()
            .filter(|problem| matches!(problem.fault, BuildErrorKind::Syntax | BuildErrorKind::Crash));
        let is_for_patches = suppression.name.as_ref().is_some_and(|name| name.starts_with("patch"));
        // A release's values often lie in a file beside it.
        unit.unchecked.iter().any(|item| self.is_near(suppression, item.span, Nearness::SameDirectory))
            || broken.any(|problem| self.is_near(suppression, problem.finding.span, Nearness::SameFile))
            || (is_for_patches
                && !unit.unchecked.is_empty()
                && self.written_in(suppression.span).is_some_and(|file| unit.files.contains(&file.path)))
    }

    /// Whether the suppression is near `span`, or is an entry whose paths cover it.
    fn is_near(&self, suppression: &Suppression, span: Span, nearness: Nearness) -> bool {
        let Some(file) = self.written_in(span) else { return false };
        match &suppression.scope {
            Scope::Entry(entry, _) if entry.path.is_empty() => nearness == Nearness::SameDirectory,
            Scope::Entry(entry, _) => {
                let shown = self.project.workspace.files.display(&file.path);
                entry.path.iter().any(|pattern| pattern.covers(&shown))
            }
            Scope::Comment(_) | Scope::Annotation(_) => {
                self.written_in(suppression.span).is_some_and(|own| match nearness {
                    Nearness::SameFile => own.id == file.id,
                    Nearness::SameDirectory => path::parent(&own.path) == path::parent(&file.path),
                })
            }
        }
    }

    fn written_in(&self, span: Span) -> Option<Arc<File>> {
        let files = &self.project.workspace.files;
        files.of(files.origin(span).span)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Nearness {
    SameFile,
    SameDirectory,
}

fn unknown_rule(name: &str, span: Span, known: &[Rule]) -> Finding {
    let with_family = known.iter().map(|rule| rule.name).filter(|rule| rule.ends_with(&format!("/{name}")));
    let near = with_family.clone().min().or_else(|| typo::nearest(name, rules::names(known)));
    let clear = match with_family.count() {
        0 => typo::clear_match(name, rules::names(known)),
        1 => near,
        _ => None,
    };
    Finding::warning(span, format!("`{name}` is not a rule, so nothing is ignored"))
        .key("unknown-rule", &[name])
        .help("`seaworthy rules` lists them")
        .maybe_help(near.map(|near| format!("did you mean `{near}`?")))
        .fix(Fix::guess(span, name, clear))
}

/// Takes the name out, or the comment with its last name. The reason is lost, so this is not safe.
fn removal(file: &File, comment: &Comment, unused: &Suppression) -> Fix {
    let at = comment.rules.iter().position(|span| *span == unused.span).unwrap_or(0);
    let range = match (at.checked_sub(1).map(|at| comment.rules[at]), comment.rules.get(at + 1)) {
        (_, Some(next)) => unused.span.start as usize..next.start as usize,
        (Some(previous), None) => previous.end as usize..unused.span.end as usize,
        (None, None) => {
            let line = file.line_at(comment.span.start as usize);
            let span = comment.span.range();
            let before = file.text[line.start..span.start].trim_end();
            if before.is_empty() && file.text[span.end..line.end].trim().is_empty() {
                line.start..file.text[line.end..].find('\n').map_or(line.end, |at| line.end + at + 1)
            } else {
                line.start + before.len()..span.end
            }
        }
    };
    Fix::new(Safety::Unsafe, format!("stop ignoring {}", file.slice(unused.span)), [Edit::new(file.span(range), "")])
}
