//! A `kubectl patch`, `set` or `scale` does not fit the object that the repository applies.

use super::unresolvable_path::{Patched, explain};
use crate::analysis::Analysis;
use crate::analysis::live_edits::{self, Failure, Fault};
use crate::base::diagnostic::{Finding, Severity, Unchecked};
use crate::base::source::Span;
use crate::base::{typo, wording};
use crate::lang::shell;
use crate::model::validate::SchemaError;
use crate::rules::{Check, Output, Rule, schema};

pub const RULE: Rule = Rule {
    name: "patch/failing-command",
    page: include_str!("../../../rules/patch/failing-command.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let edits = live_edits::of(analysis);
    output.unchecked.extend(edits.cut_short_at.into_iter().map(|span| Unchecked {
        what: "what the rest of a script or pipeline changes in objects".to_owned(),
        reason: shell::CUT_SHORT.to_owned(),
        remedy: "try its commands with `--dry-run=server`",
        span,
    }));
    for (target, Failure { what, span, fault, is_certain }) in edits.failures {
        let Some(mut finding) = describe(&what, span, fault) else { continue };
        if !is_certain {
            finding.severity = Severity::Warning;
        }
        match target {
            Some(target) => output.add_in(target, finding),
            None => output.add(finding),
        }
    }
}

fn describe(what: &str, span: Span, fault: Fault) -> Option<Finding> {
    let error = |complaint: &str| Finding::error(span, format!("{what} {complaint}"));
    Some(match fault {
        Fault::Unreadable => error("is given a patch that is not valid JSON or YAML").key("unreadable", &[]),
        Fault::UnknownType(name) => {
            error(&format!("has no type `{name}`")).key("unknown-type", &[&name]).help("use json, merge or strategic")
        }
        Fault::WrongShape { is_list: true } => error("is given a list of operations, and takes it for a merge patch")
            .key("list", &[])
            .help("add `--type=json`"),
        Fault::WrongShape { is_list: false } => {
            error("needs a list of operations for `--type=json`, and is given a map").key("map", &[])
        }
        Fault::BadOperation(finding) => *finding,
        Fault::StrategicOnCustomKind(object) => {
            error(&format!("sends a strategic merge patch, which {object} does not take"))
                .key("custom-kind", &[])
                .about(object)
                .help("add `--type=merge`")
        }
        Fault::Unresolvable(object, failure) => explain(&failure, &Patched::live(&object)),
        Fault::MissingMergeKey { list, key } => {
            error(&format!("has an item of `{list}` without its `{key}`, which the server refuses"))
                .key("merge-key", &[&list, &key])
        }
        Fault::Invalid(invalid) => {
            let finding = schema::describe(&invalid.0, &invalid.1)?;
            let is_dropped = matches!(invalid.1.error, SchemaError::UnknownField(_));
            let (severity, outcome) =
                if is_dropped { (Severity::Warning, "does nothing here") } else { (Severity::Error, "is refused") };
            let message = format!("{what} {outcome}: {}", finding.message);
            Finding { severity, span, message, is_mendable: false, fix: None, ..finding }
        }
        Fault::NoContainer { object, name, known, is_ignored } => {
            let finding = error(&format!("names the container `{name}`, which {object} does not have"))
                .key("no-container", &[&name])
                .about(object)
                .help(format!("its containers are {}", wording::list(&known)))
                .maybe_help(typo::did_you_mean(&name, known.iter().map(String::as_str)));
            Finding { severity: if is_ignored { Severity::Warning } else { Severity::Error }, ..finding }
        }
        Fault::NotScalable(kind) => error(&format!("cannot scale a {kind}")).key("not-scalable", &[&kind]),
        Fault::NoObject { name, near } => {
            error(&format!("names {} {name}, which the repository does not apply", near.kind))
                .key("no-object", &[&near.kind, &name])
                .label(near.span(), "the nearest name")
                .help(format!("did you mean `{}`?", near.name))
        }
    })
}
