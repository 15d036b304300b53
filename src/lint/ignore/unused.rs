//! Reports the suppressions that name no rule, or that matched no finding.

use super::comment::Comment;
use super::{Scope, Suppression, Suppressions};
use crate::base::diagnostic::{BuildErrorKind, Edit, Finding, Fix, Safety, Severity};
use crate::base::source::{File, Span, path};
use crate::base::typo;
use crate::deploy::Unit;
use crate::rules::{self, OWN_FAMILY, Rule};

impl Suppressions<'_> {
    /// Those that the project's own people wrote and mean.
    fn own(&self) -> impl Iterator<Item = &Suppression<'_>> {
        let all = self.general.iter().chain(self.comments.values().flatten());
        all.filter(|it| !matches!(&it.scope, Scope::Comment(comment) if comment.is_example) && self.is_own(it.span))
    }

    fn is_own(&self, span: Span) -> bool {
        let files = &self.project.workspace.files;
        let written = files.of(files.origin(span).written());
        written.is_some_and(|file| self.project.owns(&file.path) || file.path.ends_with(crate::base::config::FILE_NAME))
    }

    pub fn invalid(&self) -> Vec<Finding> {
        let project = self.project;
        let policies =
            rules::policies_for(&project.workspace.files, &project.config, self.own().map(|it| it.name.as_str()));
        let known = rules::with_policies(&policies);
        let unknown = self.own().filter(|it| !it.name.is_empty() && !known.iter().any(|rule| it.names(rule)));
        let unknown = unknown.filter(|it| !project.policies().may_lack(&it.name));
        let unknown = unknown.map(|Suppression { name, span, .. }| {
            let without_family = known.iter().map(|rule| rule.name).filter(|it| it.ends_with(&format!("/{name}")));
            let near = without_family.clone().min().or_else(|| typo::nearest(name, rules::names(&known)));
            let clear = match without_family.count() {
                0 => typo::clear_match(name, rules::names(&known)),
                1 => near,
                _ => None,
            };
            Finding::warning(*span, format!("`{name}` is not a rule, so nothing is ignored"))
                .key("unknown-rule", &[name])
                .help("`seaworthy rules` lists them")
                .maybe_help(near.map(|near| format!("did you mean `{near}`?")))
                .fix(Fix::guess(*span, name, clear))
        });
        unknown.chain(self.malformed.iter().filter(|finding| self.is_own(finding.span)).cloned()).collect()
    }

    /// `skipped` are the places that a rule could not check.
    pub fn unused(&self, skipped: &[(Rule, Span)]) -> Vec<Finding> {
        let is_on = |rule: &Rule| rule.family() != OWN_FAMILY && self.project.config.level(rule.name) != Some(None);
        let rules = rules::with_policies(&self.project.policies().list);
        let unused = self.own().filter(|it| !it.is_used && rules.iter().any(|rule| it.names(rule) && is_on(rule)));
        let finding = |it: &Suppression| {
            let findings = if it.name.is_empty() { "finding".to_owned() } else { format!("finding of {}", it.name) };
            let message = match it.scope {
                Scope::Comment(_) => format!("this comment ignores nothing: its line has no {findings}"),
                Scope::Annotation(_) => format!("this annotation ignores nothing: its object has no {findings}"),
                Scope::Entry(..) => format!("this entry ignores nothing: it matches no {findings}"),
            };
            let finding = Finding::warning(it.span, message);
            let finding = match it.scope {
                Scope::Comment(_) => finding.key("unused-comment", &[&it.name]),
                Scope::Annotation(_) => finding.key("unused-annotation", &[&it.name]),
                Scope::Entry(..) if it.name.is_empty() => finding.key("unused-entry-for-all-rules", &[]),
                Scope::Entry(..) => finding.key("unused-entry", &[&it.name]),
            };
            if self.may_be_needed(it, skipped) {
                let finding = Finding { severity: Severity::Note, ..finding };
                return finding.note("not all that it covers could be checked, so it may be needed");
            }
            let file = self.project.workspace.files.of(it.span);
            let fix = match (&it.scope, file) {
                (Scope::Comment(comment), Some(file)) => Some(removal(&file, comment, it)),
                _ => None,
            };
            finding.help("remove it, or move it to where the finding points").fix(fix)
        };
        unused.filter(|_| self.sees_everything()).map(finding).collect()
    }

    /// Whether its finding may be missing only because a chart is not available, or a file is not YAML.
    fn may_be_needed(&self, suppression: &Suppression, skipped: &[(Rule, Span)]) -> bool {
        let project = self.project;
        let files = &self.project.workspace.files;
        let file_of = |span: Span| files.of(files.origin(span).span);
        let own = file_of(suppression.span);
        let is_covered = |span: Span, or_beside: bool| {
            file_of(span).is_some_and(|file| match &suppression.scope {
                Scope::Entry(entry, _) if entry.path.is_empty() => or_beside,
                Scope::Entry(entry, _) => entry.path.iter().any(|it| it.covers(&files.display(&file.path))),
                // A release's values often lie in a file beside it.
                _ if or_beside => own.as_ref().is_some_and(|own| path::parent(&own.path) == path::parent(&file.path)),
                _ => own.as_ref().is_some_and(|own| own.id == file.id),
            })
        };
        let is_partial = |unit: &Unit| {
            let mut broken = unit
                .problems
                .iter()
                .filter(|problem| matches!(problem.fault, BuildErrorKind::Syntax | BuildErrorKind::Crash));
            let is_read = || own.as_ref().is_some_and(|own| unit.files.contains(&own.path));
            unit.unchecked.iter().any(|item| is_covered(item.span, true))
                || broken.any(|problem| is_covered(problem.finding.span, false))
                || (!unit.unchecked.is_empty() && suppression.name.starts_with("patch") && is_read())
        };
        skipped.iter().any(|(rule, span)| suppression.names(rule) && is_covered(*span, false))
            || project.targets.iter().flat_map(|target| &target.units).any(is_partial)
    }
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
    Fix::new(Safety::Unsafe, format!("stop ignoring {}", unused.name), [Edit::new(file.span(range), "")])
}
