//! Pages disagree on a unit's number, or use a name that the glossary marks as wrong.

mod glossary;
mod numbers;

use crate::analysis::Analysis;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/stale-label",
    page: include_str!("../../../rules/graph/stale-label.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    glossary::check(analysis, output);
    numbers::check(analysis, output);
}
