//! A Flux Kustomization or HelmRelease names a source that nothing makes.

use super::missing::{self, Referent};
use crate::analysis::Analysis;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-source",
    page: include_str!("../../../rules/refs/missing-source.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    missing::check(Referent::Source, analysis.project, target, output);
}
