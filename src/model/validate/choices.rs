//! `allOf`, `anyOf`, `oneOf` and `not`.
//!
//! Follows kube-openapi's pkg/validation/validate/schema_props.go, as Kubernetes 1.34 uses it.

use super::error::{BrokenChoice, ChoiceKeyword, InvalidValue};
use super::validator::{Mode, Validator};
use super::{Blank, SchemaError, SkippedCheck, holds_unknown};
use crate::base::yaml::Node;
use crate::kube::schema::{Choice, Schema};

/// A JSON schema can refer to itself from a branch, and double the work at each level.
const MAX_BRANCHES: usize = 100_000;
const MAX_BRANCH_DEPTH: usize = 64;

impl<'a> Validator<'a> {
    pub(super) fn check_choice(&mut self, node: &'a Node, choice: &'a Choice) {
        self.branches_tried += choice.branches.len();
        if self.branches_tried > MAX_BRANCHES || self.branch_depth >= MAX_BRANCH_DEPTH {
            self.give_up_on_branches();
            return;
        }
        self.branch_depth += 1;
        match choice.written.key.as_str() {
            "allOf" => {
                for branch in &choice.branches {
                    self.visit(node, branch.get());
                }
            }
            "oneOf" => self.check_alternatives(node, choice, ChoiceKeyword::OneOf),
            "not" => self.check_alternatives(node, choice, ChoiceKeyword::Not),
            _ => self.check_alternatives(node, choice, ChoiceKeyword::AnyOf),
        }
        self.branch_depth -= 1;
    }

    fn give_up_on_branches(&mut self) {
        if self.verdict.skipped.is_empty() {
            let reason = "its schema has too many alternatives to try".to_owned();
            self.verdict.skipped.push(SkippedCheck { span: self.current_span(), reason });
        }
        self.branches_tried = MAX_BRANCHES;
    }

    fn check_alternatives(&mut self, node: &'a Node, choice: &'a Choice, keyword: ChoiceKeyword) {
        let mut matching_branches = 0;
        let earlier_blanks = std::mem::take(&mut self.verdict.blanks);
        // Those of the matching branch that needs the fewest.
        let mut fewest_blanks: Option<Vec<Blank>> = None;
        for branch in &choice.branches {
            let matches = self.matches_branch(node, branch.get());
            let blanks = std::mem::take(&mut self.verdict.blanks);
            if matches {
                matching_branches += 1;
                fewest_blanks = fewest_blanks.into_iter().chain([blanks]).min_by_key(Vec::len);
            }
        }
        self.verdict.blanks = earlier_blanks;
        // A value that only a placeholder keeps from failing a `not`'s branch is valid as it stands.
        if keyword != ChoiceKeyword::Not {
            self.verdict.blanks.extend(fewest_blanks.into_iter().flatten());
        }
        let is_broken = match (keyword, matching_branches) {
            (ChoiceKeyword::Not, 0) | (ChoiceKeyword::OneOf, 1) | (ChoiceKeyword::AnyOf, 1..) => false,
            (_, 0) => !self.input.is_fragment || node.as_scalar().is_some(),
            // Too many branches match. A placeholder matches all, and so does what was not tried.
            _ => !holds_unknown(node) && self.branches_tried < MAX_BRANCHES,
        };
        if is_broken {
            self.report(|validator| {
                let required_fields = choice.branches.iter().map(|branch| only_required_fields(branch.get())).collect();
                let broken =
                    BrokenChoice { keyword, required_fields, matching_branches, schema: choice.written.key_span };
                validator.violation(SchemaError::InvalidValue(InvalidValue::Choice(broken)))
            });
        }
    }

    fn matches_branch(&mut self, node: &'a Node, branch: &'a Schema) -> bool {
        let outer_mode = std::mem::replace(&mut self.mode, Mode::TryingBranch { has_failed: false });
        self.visit(node, branch);
        let matches = self.mode == Mode::TryingBranch { has_failed: false };
        self.mode = outer_mode;
        matches
    }
}

/// The fields that a branch requires, if that is all that it does.
fn only_required_fields(branch: &Schema) -> Option<Vec<String>> {
    let has_other_checks = !branch.limits.is_empty()
        || !branch.choices.is_empty()
        || branch.fields.iter().any(|field| !field.schema.get().written.entries().is_empty());
    if branch.required.is_empty() || has_other_checks {
        return None;
    }
    Some(branch.required.iter().map(|name| name.text().to_owned()).collect())
}
