//! A field names a ConfigMap that nothing makes.

use super::missing::{self, Referent};
use crate::analysis::Analysis;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-config-map",
    page: include_str!("../../../rules/refs/missing-config-map.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    missing::check(Referent::ConfigMap, analysis.project, target, output);
}
