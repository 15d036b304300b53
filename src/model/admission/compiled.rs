//! Compiles a ValidatingAdmissionPolicy.

use super::{GROUP, Verdict};
use crate::base::diagnostic::Finding;
use crate::base::source::Files;
use crate::base::yaml::Node;
use crate::lang::cel::{CompileError, Program, Type};
use crate::model::policy::{compile, compile_error};
use crate::model::{Index, Object};

pub struct Policy<'a> {
    pub object: &'a Object,
    pub conditions: Vec<Check<'a>>,
    pub variables: Vec<(String, Program)>,
    pub validations: Vec<Check<'a>>,
    /// The expressions that do not compile.
    errors: Vec<(&'a Node, CompileError)>,
}

/// A validation or a match condition.
pub struct Check<'a> {
    pub node: &'a Node,
    pub program: Program,
    pub message: Option<Program>,
}

impl<'a> Policy<'a> {
    /// None unless the server would take it.
    pub fn of(object: &'a Object, verdict: &mut Verdict) -> Option<Policy<'a>> {
        let policy = Policy::compile(object);
        for (string, error) in policy.errors.iter().filter(|(_, error)| error.is_unsupported) {
            verdict.skip(object, string.span, format!("an expression cannot be evaluated here: {}", error.message));
        }
        policy.errors.iter().all(|(_, error)| error.is_unsupported).then_some(policy)
    }

    fn compile(object: &'a Object) -> Policy<'a> {
        let spec = object.spec();
        let mut errors = Vec::new();
        let mut declared = vec!["object", "oldObject", "request", "namespaceObject", "authorizer"];
        declared.extend(spec["paramKind"].as_map().map(|_| "params"));
        let mut program = |string: &'a Node, declared: &[&str], wanted| {
            let text = string.text();
            // An expression with a variable of Flux's in it is not known yet.
            let has_variable = text.contains("${");
            let compiled = compile(if has_variable { "${" } else { text }, declared, wanted).map_err(|error| {
                let message = if has_variable { "it has a placeholder".to_owned() } else { error.message };
                let is_unsupported = error.is_unsupported || has_variable || text.is_empty();
                errors.push((string, CompileError { message, is_unsupported, ..error }));
            });
            compiled.unwrap_or_else(|()| Program::unknown())
        };
        let condition = |node| {
            let node: &Node = node;
            Check { node, program: program(&node["expression"], &declared, Type::Bool), message: None }
        };
        let conditions = spec["matchConditions"].items().iter().map(condition).collect();
        let written = spec["variables"].items();
        let names: Vec<String> = written.iter().map(|it| format!("variables.{}", it["name"].text())).collect();
        let mut variables = Vec::new();
        for (name, variable) in names.iter().zip(written) {
            variables.push((name.clone(), program(&variable["expression"], &declared, Type::Dyn)));
            declared.push(name);
        }
        let validation = |node: &'a Node| {
            let message = Some(&node["messageExpression"]).filter(|string| string.non_empty().is_some());
            Check {
                node,
                program: program(&node["expression"], &declared, Type::Bool),
                message: message.map(|string| program(string, &declared, Type::String)),
            }
        };
        let validations = spec["validations"].items().iter().map(validation).collect();
        for annotation in spec["auditAnnotations"].items() {
            program(&annotation["valueExpression"], &declared, Type::Dyn);
        }
        Policy { object, conditions, variables, validations, errors }
    }
}

/// The expressions for which the server would refuse a policy.
pub fn problems(files: &Files, index: &Index) -> Vec<Finding> {
    let of = |object| {
        let errors = Policy::compile(object).errors.into_iter().filter(|(_, error)| !error.is_unsupported);
        errors.map(move |(string, error)| {
            let finding = compile_error(files, string, &error);
            Finding { message: format!("{}: {}", object.title(), finding.message), ..finding }.about(object.subject())
        })
    };
    index.of_kind(GROUP, "ValidatingAdmissionPolicy").flat_map(of).collect()
}
