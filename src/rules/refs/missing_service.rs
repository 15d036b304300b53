//! An Ingress, a route, a webhook or an APIService names a Service that nothing makes.

use super::missing::{self, Referent};
use crate::analysis::Analysis;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-service",
    page: include_str!("../../../rules/refs/missing-service.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    missing::check(Referent::Service, analysis.project, target, output);
}
