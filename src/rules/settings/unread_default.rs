//! A key of a chart's own `values.yaml` does nothing.

use crate::analysis::Analysis;
use crate::analysis::chart_review::Review;
use crate::base::diagnostic::Finding;
use crate::render::helm::{Undeclared, Unused};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "settings/unread-default",
    page: include_str!("../../../rules/settings/unread-default.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    for review in analysis.chart_reviews() {
        output.add_all(review.unused.iter().map(|unused| finding(&review, unused)));
    }
}

fn finding(review: &Review, unused: &Unused) -> Finding {
    let chart = &review.interface.chart;
    let path = unused.path.join(".");
    let finding =
        Finding::warning(unused.span, format!("no template of the chart {} reads its default `{path}`", chart.name))
            .key("never-read", &[&chart.name, &path])
            .caption("setting this does nothing");
    if let Some(read) = review.undeclared.iter().find(|read| is_former_name(read, unused)) {
        let other = read.path[..=read.depth].join(".");
        return finding
            .label(read.span, format!("this reads `{other}`, which nothing declares"))
            .help("give the two the same name");
    }
    let finding = finding.grouped_by(&chart.name);
    match &unused.belongs_to {
        Some(dependency) => {
            finding.help(format!("a dependency gets only the values under its name: move it below `{dependency}`"))
        }
        None => finding.help("remove it, or read it in a template"),
    }
}

/// Whether the two look like one key that was renamed on one side only.
pub(super) fn is_former_name(read: &Undeclared, unused: &Unused) -> bool {
    read.meant.is_none() && unused.path.split_last().is_some_and(|(_, parent)| *parent == read.path[..read.depth])
}
