//! `allOf`, `anyOf`, `oneOf` and `not`.

use super::walk::Walk;
use super::{SchemaErrorKind, holds_unknown};
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::kube::schema::{Choice, Schema};

/// A JSON schema can refer to itself from a branch, and double the work at each level.
const MAX_BRANCHES: usize = 100_000;
const MAX_BRANCH_DEPTH: usize = 64;

impl<'a> Walk<'a> {
    pub(super) fn check_choice(&mut self, node: &'a Node, choice: &'a Choice) {
        self.branches += choice.branches.len();
        if self.branches > MAX_BRANCHES || self.branch_depth >= MAX_BRANCH_DEPTH {
            if self.verdict.skipped.is_empty() {
                self.verdict.skipped.push((self.place(), "its schema has too many alternatives to try".to_owned()));
            }
            self.branches = MAX_BRANCHES;
            return;
        }
        self.branch_depth += 1;
        let keyword = choice.written.key.as_str();
        let branches = choice.branches.iter().map(|branch| branch.get());
        if keyword == "allOf" {
            for branch in branches {
                self.visit(node, branch);
            }
        } else {
            let outer = self.trial;
            let fits = |branch: &&'a Schema| {
                self.trial = Some(false);
                self.visit(node, branch);
                self.trial == Some(false)
            };
            let fitting = branches.filter(fits).count();
            self.trial = outer;
            // What is not known fits every branch.
            let is_excess = || !holds_unknown(node) && self.branches < MAX_BRANCHES;
            let is_broken = match (keyword, fitting) {
                ("not", 0) | ("oneOf", 1) | ("anyOf", 1..) => false,
                (_, 0) => !self.subject.is_fragment || node.as_scalar().is_some(),
                _ => is_excess(),
            };
            if is_broken {
                self.report(SchemaErrorKind::InvalidValue, |walk| walk.broken_choice(choice, fitting));
            }
        }
        self.branch_depth -= 1;
    }

    fn broken_choice(&self, choice: &Choice, fitting: usize) -> Finding {
        let demanded = |branch: &Schema| {
            let names: Vec<String> = branch.required.iter().map(|name| format!("`{}`", name.text())).collect();
            (!names.is_empty() && branch.limits.is_empty() && branch.choices.is_empty()).then(|| names.join(" with "))
        };
        let is_plain =
            |branch: &Schema| branch.fields.iter().all(|field| field.schema.get().written.entries().is_empty());
        let branches = choice.branches.iter().map(|branch| branch.get());
        let names: Option<Vec<String>> = branches.map(|it| demanded(it).filter(|_| is_plain(it))).collect();
        let complaint = match (choice.written.key.as_str(), names.map(crate::base::wording::list)) {
            ("not", Some(names)) => format!("must not have {names}"),
            ("not", None) => "is of a form that its schema rules out".to_owned(),
            ("oneOf", Some(names)) => format!("must have exactly one of {names}"),
            (_, Some(names)) => format!("must have at least one of {names}"),
            (_, None) if fitting == 0 => "has none of the forms that its schema allows".to_owned(),
            (_, None) => format!("has {fitting} of the forms that its schema lists, and must have exactly one"),
        };
        self.error(self.place(), &complaint).label(choice.written.key_span, "the schema")
    }
}
