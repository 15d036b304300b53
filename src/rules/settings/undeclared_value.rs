//! A chart's template, or a dependency's `condition`, names a value that nothing declares.

use super::unread_default::is_former_name;
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::render::helm::Undeclared;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "settings/undeclared-value",
    page: include_str!("../../../rules/settings/undeclared-value.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    for review in analysis.chart_reviews() {
        for (position, read) in review.undeclared.iter().enumerate() {
            // `settings/unread-default` shows the first read that may be a default's other name.
            let is_shown = review
                .unused
                .iter()
                .any(|unused| review.undeclared.iter().position(|read| is_former_name(read, unused)) == Some(position));
            if !is_shown && !review.fails_at(read.span) {
                output.add(finding(&review.interface.chart.name, read));
            }
        }
    }
}

fn finding(chart: &str, read: &Undeclared) -> Finding {
    let path = read.path.join(".");
    let finding = match &read.dependency {
        Some(dependency) => Finding::warning(
            read.span,
            format!("the condition `{path}` names no value, so Helm always installs {dependency}"),
        )
        .key("condition", &[chart, dependency, &path]),
        None => {
            Finding::warning(read.span, format!("the chart {chart} reads `{path}`, which its values do not declare"))
                .key("read", &[chart, &path])
                .grouped_by(format!("{chart} {}", read.path[..=read.depth].join(".")))
        }
    };
    match &read.meant {
        Some(meant) => finding.help(format!("did you mean `{}`?", meant.join("."))),
        None => finding.help("give it a default in values.yaml, or a comment there that offers it"),
    }
}
