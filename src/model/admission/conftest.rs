//! Rego for conftest: the rules `deny`, `violation` and `warn` of the package `main`, with an object as their input.

use std::cell::RefCell;

use serde_json::Value;

use super::engine::{Compiled, Engine, Judgement, Name, Ruling};
use super::rego;
use super::request::Request;
use crate::base::source::{File, Span, path};
use crate::base::yaml::Node;
use crate::lang::rego::{Error, Program, rule_names};

const PACKAGE: &str = "data.main";

struct Conftest {
    name: Name,
    program: RefCell<Result<Program, Error>>,
    rules: Vec<(String, Span)>,
    has_exceptions: bool,
}

pub fn compile<'a>(modules: &[&File]) -> Compiled<'a> {
    let mut compiled = Compiled::default();
    let mut program = Program::default();
    let mut rules: Vec<(String, Span)> = Vec::new();
    let mut has_exceptions = false;
    for module in modules.iter().filter(|module| !path::name(&module.path).ends_with("_test.rego")) {
        match program.add(&module.text) {
            Ok(package) if package == PACKAGE => {
                for (name, start) in rule_names(&module.text) {
                    has_exceptions |= name == "exception";
                    if kind_of(name).is_some() && rules.iter().all(|(known, _)| known != name) {
                        rules.push((name.to_owned(), module.span(start..start + name.len())));
                    }
                }
            }
            Ok(_) => {}
            Err(error) => compiled.problems.push(rego::problem(&module.text, &error, |range| module.span(range))),
        }
    }
    if let Some((_, span)) = rules.first() {
        let name = Name { title: "the Rego policy".to_owned(), name: "main".into(), span: *span };
        compiled.engines.push(Box::new(Conftest { name, program: RefCell::new(Ok(program)), rules, has_exceptions }));
    }
    compiled
}

/// Such as `deny` for `deny_root`, with the rest of the name, by which an exception names the rule.
fn kind_of(rule: &str) -> Option<(&str, &str)> {
    let (kind, rest) = rule.split_once('_').unwrap_or((rule, ""));
    matches!(kind, "deny" | "violation" | "warn").then_some((kind, rest))
}

impl Conftest {
    fn messages(&self, program: &mut Program, rule: &str, object: &Node) -> Result<Vec<String>, Error> {
        if self.has_exceptions {
            let exceptions = program.evaluate(&format!("{PACKAGE}.exception"), object.to_json())?;
            let mut excepted = exceptions.as_array().into_iter().flatten().filter_map(Value::as_array).flatten();
            if excepted.any(|name| name.as_str() == kind_of(rule).map(|(_, rest)| rest)) {
                return Ok(Vec::new());
            }
        }
        Ok(rego::messages_in(&program.evaluate(&format!("{PACKAGE}.{rule}"), object.to_json())?))
    }
}

impl Engine for Conftest {
    fn name(&self) -> Name {
        self.name.clone()
    }

    /// conftest sees what is rendered, and neither defaults nor mutations nor pods.
    fn validate(&self, request: &Request) -> Vec<Judgement> {
        let mut judgements = Vec::new();
        let mut state = self.program.borrow_mut();
        for (rule, span) in self.rules.iter().filter(|_| !request.is_from_controller) {
            let outcome = match &mut *state {
                Ok(program) => rego::judge(&request.source.node, |object| self.messages(program, rule, object)),
                Err(error) => Err(error.clone()),
            };
            // It would take as long on the other objects.
            if let Err(Error::TooCostly) = outcome {
                *state = Err(Error::TooCostly);
            }
            let ruling = outcome.unwrap_or_else(|error| Ruling::Unknown(error.to_string())).without_values_of(request);
            judgements.push(Judgement {
                rule: rule.into(),
                span: *span,
                is_enforced: !rule.starts_with("warn"),
                ruling,
            });
        }
        judgements
    }
}
