//! `x-kubernetes-validations`: the CEL rules of a CRD, as they run when an object is created.
//!
//! Follows Kubernetes 1.34's apiextensions-apiserver/pkg/apiserver/schema/cel/validation.go.

use std::sync::{Arc, LazyLock};

use super::error::{BrokenCelRule, CelOutcome, InvalidValue};
use super::validator::{Frame, Validator};
use super::{SchemaError, SkippedCheck, holds_unknown, is_unknown};
use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::lang::cel::{CompileError, Error, Program, Scope, Value};

type Compiled = Arc<Result<Program, CompileError>>;

fn compile(text: &str) -> Compiled {
    static COMPILED: LazyLock<Memo<String, Compiled>> = LazyLock::new(Memo::default);
    COMPILED.get_or_wait(text, || Arc::new(Program::compile(text, &["self", "oldSelf"])))
}

impl Validator<'_> {
    pub(super) fn run_cel_rules(&mut self) {
        if self.blocks_cel_rules || self.input.is_fragment {
            return;
        }
        for stack in std::mem::take(&mut self.nodes_with_rules) {
            self.stack = stack;
            let Frame { node, schema, .. } = self.current();
            if is_placeholder(node.text()) {
                continue;
            }
            for rule in &schema.rules {
                self.run_rule(rule);
            }
        }
    }

    fn run_rule(&mut self, rule: &Node) {
        let Frame { node, schema, .. } = self.current();
        let expression = rule["rule"].text();
        // A transition rule compares the object with what the cluster holds.
        if expression.contains("oldSelf") {
            return;
        }
        let compiled = compile(expression);
        let program = match compiled.as_ref() {
            Ok(program) => program,
            Err(error) => return self.skip_rule(rule, &error.message),
        };
        let mut scope = Scope::default();
        scope.set("self", Value::typed(node, &schema.written));
        let failure = match scope.test(program) {
            Ok(true) | Err(Error::Unknown) => return,
            Ok(false) => None,
            Err(Error::Failed(reason)) => Some(reason),
            Err(error) => return self.skip_rule(rule, &error.to_string()),
        };
        if has_read_unfilled_value(node, scope.last_read) {
            return self.pass_over(node, scope.last_read);
        }
        let span = span_of_field_path(node, rule["fieldPath"].text()).or(scope.last_read);
        let outcome = match failure {
            Some(reason) => CelOutcome::Failed { reason: reason.to_string() },
            None => CelOutcome::False { computed_message: self.computed_message(rule, node, &mut scope) },
        };
        let error = InvalidValue::CelRule(BrokenCelRule { rule: rule.clone(), outcome });
        self.report(|validator| validator.violation_at(span, SchemaError::InvalidValue(error)));
    }

    /// What `messageExpression` gives, unless that could repeat a secret.
    fn computed_message(&self, rule: &Node, node: &Node, scope: &mut Scope) -> Option<String> {
        let compiled = compile(rule["messageExpression"].non_empty()?);
        let program = compiled.as_ref().as_ref().ok()?;
        let message = scope.evaluate(program).ok()?.str().to_owned();
        let mut holds_secret = false;
        node.walk(&mut |part| holds_secret |= part.as_scalar().is_some() && (self.input.holds_secret)(part));
        (!message.is_empty() && !holds_secret).then_some(message)
    }

    fn skip_rule(&mut self, rule: &Node, reason: &str) {
        let span = rule.span_of("rule").or(self.current_span());
        let reason = format!("a rule of its CRD cannot be evaluated: {reason}");
        self.verdict.skipped.push(SkippedCheck { span, reason });
    }
}

/// Whether a rule last read a value such as `CHANGE_ME`. The CEL evaluator knows the placeholders
/// of tools, but not those that wait for a person.
fn has_read_unfilled_value(node: &Node, last_read: Span) -> bool {
    let mut has_unfilled = false;
    node.walk(&mut |part| has_unfilled |= is_unknown(part) && !is_placeholder(part.text()));
    has_unfilled && (node.as_scalar().is_some() || value_at(node, last_read).is_some_and(holds_unknown))
}

/// The value of the entry that is written at `span`.
fn value_at(node: &Node, span: Span) -> Option<&Node> {
    match node.entries().iter().find(|entry| entry.span() == span) {
        Some(entry) => Some(&entry.value),
        None => node.children().find_map(|child| value_at(child, span)),
    }
}

/// Where the deepest existing field of a path such as `.a['b.c']` is written.
fn span_of_field_path(mut node: &Node, mut path: &str) -> Span {
    let mut span = Span::NONE;
    while !path.is_empty() {
        let (key, rest) = split_first_key(path);
        let Some(entry) = node.entry(key) else { break };
        node = &entry.value;
        path = rest;
        span = entry.span().or(span);
    }
    span
}

fn split_first_key(path: &str) -> (&str, &str) {
    if let Some(parts) = path.strip_prefix("['").and_then(|rest| rest.split_once("']")) {
        return parts;
    }
    let after_dot = &path[path.ceil_char_boundary(1)..];
    after_dot.split_at(after_dot.find(['.', '[']).unwrap_or(after_dot.len()))
}
