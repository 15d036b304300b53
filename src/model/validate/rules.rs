//! `x-kubernetes-validations`: the CEL rules of a CRD, as they run when an object is created.

use std::sync::{Arc, LazyLock};

use super::walk::{Frame, Walk};
use super::{SchemaErrorKind, holds_unknown, is_unknown};
use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::lang::cel::{CompileError, Error, Program, Scope, Value};

fn compile(text: &str) -> Arc<Result<Program, CompileError>> {
    static COMPILED: LazyLock<Memo<String, Arc<Result<Program, CompileError>>>> = LazyLock::new(Memo::default);
    COMPILED.get_or_wait(text, || Arc::new(Program::compile(text, &["self", "oldSelf"])))
}

impl Walk<'_> {
    pub(super) fn run_rules(&mut self) {
        if self.blocks_rules || self.subject.is_fragment {
            return;
        }
        for trail in std::mem::take(&mut self.ruled) {
            self.trail = trail;
            let Frame { node, schema, .. } = self.here();
            if !is_unknown(node) {
                for rule in schema.rules.iter() {
                    self.run_rule(node, &schema.written, rule);
                }
            }
        }
    }

    fn run_rule(&mut self, node: &Node, schema: &Node, rule: &Node) {
        let text = rule["rule"].text();
        // A transition rule compares with what the cluster holds.
        if text.contains("oldSelf") {
            return;
        }
        let compiled = compile(text);
        let mut scope = Scope::default();
        scope.set("self", Value::typed(node, schema));
        let failure = match compiled.as_ref().as_ref().map(|program| scope.test(program)) {
            Ok(Ok(true) | Err(Error::Unknown)) => return,
            Ok(Ok(false)) => None,
            Ok(Err(Error::Failed(reason))) => Some(reason),
            Ok(Err(error)) => return self.skip_rule(rule, &error.to_string()),
            Err(error) => return self.skip_rule(rule, &error.message),
        };
        // CEL knows the placeholders of tools, but not those that wait for a person.
        let mut is_doubtful = false;
        node.walk(&mut |part| is_doubtful |= is_unknown(part) && !is_placeholder(part.text()));
        if is_doubtful && (node.as_scalar().is_some() || self.read_at(node, scope.last_read).is_some_and(holds_unknown))
        {
            return;
        }
        let span = field_at(node, rule["fieldPath"].text()).or(scope.last_read);
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let complaint = match failure {
            Some(reason) => format!("makes a rule of its CRD fail: {reason}"),
            None => {
                let computed = self.message(rule, node, &mut scope);
                let message = computed.as_deref().or(rule["message"].non_empty()).unwrap_or(text);
                format!("breaks a rule of its CRD: {}", one_line(message))
            }
        };
        self.report(SchemaErrorKind::InvalidValue, |walk| {
            let finding = walk.error(span, &complaint).label(rule.span_of("rule"), "the rule");
            if rule.span.is_none() { finding.note(format!("the rule is `{}`", one_line(text))) } else { finding }
        });
    }

    /// The value of the entry at `span`.
    fn read_at<'n>(&self, node: &'n Node, span: Span) -> Option<&'n Node> {
        let own = node.entries().iter().find(|entry| entry.span() == span).map(|entry| &entry.value);
        own.or_else(|| node.children().find_map(|child| self.read_at(child, span)))
    }

    /// What `messageExpression` gives, unless that could repeat a secret.
    fn message(&self, rule: &Node, node: &Node, scope: &mut Scope) -> Option<String> {
        let compiled = compile(rule["messageExpression"].non_empty()?);
        let message = Node::string(scope.evaluate(compiled.as_ref().as_ref().ok()?).ok()?.str(), Span::NONE);
        let mut is_secret = false;
        node.walk(&mut |part| is_secret |= part.as_scalar().is_some() && (self.subject.holds_secret)(part));
        message.non_empty().filter(|_| !is_secret).map(str::to_owned)
    }

    fn skip_rule(&mut self, rule: &Node, reason: &str) {
        let span = rule.span_of("rule").or(self.place());
        self.verdict.skipped.push((span, format!("a rule of its CRD cannot be evaluated: {reason}")));
    }
}

/// The last field that is there of a path such as `.a['b.c']`.
fn field_at(mut node: &Node, mut path: &str) -> Span {
    let mut span = Span::NONE;
    while !path.is_empty() {
        let (key, rest) = match path.strip_prefix("['").and_then(|rest| rest.split_once("']")) {
            Some(parts) => parts,
            None => {
                let name = &path[path.ceil_char_boundary(1)..];
                name.split_at(name.find(['.', '[']).unwrap_or(name.len()))
            }
        };
        let Some(entry) = node.entry(key) else { break };
        (node, path, span) = (&entry.value, rest, entry.span().or(span));
    }
    span
}
