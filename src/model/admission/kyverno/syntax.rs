//! What is wrong with a policy whatever it is applied to.

use super::conditions::OPERATORS;
use super::context::variables_in;
use crate::base::diagnostic::Finding;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::kube::placeholder;
use crate::lang::jmespath::{self, Error};
use crate::model::Object;

/// Text for people or for another engine, and objects that may hold another tool's templates.
const NOT_CHECKED: [&str; 6] = ["cel", "celPreconditions", "data", "message", "verifyImages", "assert"];

pub fn problems(policy: &Object) -> Vec<Finding> {
    let mut findings = Vec::new();
    visit(policy, "", &policy.spec()["rules"], &mut findings);
    findings
}

/// `key` is the one that `node` stands under.
fn visit(policy: &Object, key: &str, node: &Node, findings: &mut Vec<Finding>) {
    let error = |span, code: &'static str, text: &str, reason: &str| {
        Finding::error(span, format!("{}: {reason}", policy.title())).about(policy.subject()).key(code, &[text])
    };
    let text = node.text();
    let mut queries: Vec<&str> = Vec::new();
    if text.contains("{{") {
        queries.extend(variables_in(text).map(|variable| &text[variable.start + 2..variable.end - 2]));
    }
    if matches!(key, "jmesPath" | "list") && queries.is_empty() && !text.is_empty() {
        queries.push(text);
    }
    for query in queries.into_iter().filter(|_| !placeholder::is_filled_by_deployer(text)) {
        if let Err(Error::Failed(reason)) = jmespath::check_syntax(query.trim().trim_start_matches('-')) {
            findings.push(error(node.span, "invalid-query", query.trim(), &reason));
        }
    }
    let is_condition = matches!(key, "any" | "all" | "conditions" | "preconditions") && node.get("key").is_some();
    if is_condition
        && let operator = node["operator"].text()
        && !OPERATORS.iter().any(|known| known.eq_ignore_ascii_case(operator))
        && !placeholder::is_placeholder(operator)
    {
        let finding = error(
            node.span_of("operator").or(node.span),
            "unknown-operator",
            operator,
            &format!("there is no operator `{operator}`"),
        );
        findings.push(finding.maybe_help(typo::did_you_mean(operator, OPERATORS)));
    }
    for item in node.items() {
        visit(policy, key, item, findings);
    }
    for entry in node.entries().iter().filter(|entry| !NOT_CHECKED.contains(&entry.key.as_str())) {
        visit(policy, &entry.key, &entry.value, findings);
    }
}
