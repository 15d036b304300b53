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
        let mut compiler = Compiler::new(spec["paramKind"].as_map().is_some());
        let mut conditions = Vec::new();
        for node in spec["matchConditions"].items() {
            conditions.push(Check { node, program: compiler.compile(&node["expression"], Type::Bool), message: None });
        }
        let mut variables = Vec::new();
        for variable in spec["variables"].items() {
            let name = format!("variables.{}", variable["name"].text());
            variables.push((name.clone(), compiler.compile(&variable["expression"], Type::Dyn)));
            compiler.declared.push(name);
        }
        let mut validations = Vec::new();
        for node in spec["validations"].items() {
            let program = compiler.compile(&node["expression"], Type::Bool);
            let message = &node["messageExpression"];
            let message = message.non_empty().map(|_| compiler.compile(message, Type::String));
            validations.push(Check { node, program, message });
        }
        for annotation in spec["auditAnnotations"].items() {
            compiler.compile(&annotation["valueExpression"], Type::Dyn);
        }
        Policy { object, conditions, variables, validations, errors: compiler.errors }
    }
}

/// Compiles the expressions of one policy, and collects their errors.
struct Compiler<'a> {
    /// The variables that the next expression may use.
    declared: Vec<String>,
    errors: Vec<(&'a Node, CompileError)>,
}

impl<'a> Compiler<'a> {
    fn new(has_parameters: bool) -> Compiler<'a> {
        let names = ["object", "oldObject", "request", "namespaceObject", "authorizer"];
        let declared = names.into_iter().chain(has_parameters.then_some("params")).map(str::to_owned).collect();
        Compiler { declared, errors: Vec::new() }
    }

    /// An expression that does not compile gives a program whose result is unknown.
    fn compile(&mut self, string: &'a Node, wanted: Type) -> Program {
        let text = string.text();
        let declared: Vec<&str> = self.declared.iter().map(String::as_str).collect();
        // An expression with a variable of Flux's in it is not known yet.
        let error = if text.contains("${") {
            CompileError { offset: 0, message: "it has a placeholder".to_owned(), is_unsupported: true }
        } else {
            match compile(text, &declared, wanted) {
                Ok(program) => return program,
                Err(error) => CompileError { is_unsupported: error.is_unsupported || text.is_empty(), ..error },
            }
        };
        self.errors.push((string, error));
        Program::unknown()
    }
}

/// The expressions for which the server would refuse a policy.
pub fn problems(files: &Files, index: &Index) -> Vec<Finding> {
    let mut findings = Vec::new();
    for object in index.of_kind(GROUP, "ValidatingAdmissionPolicy") {
        for (string, error) in Policy::compile(object).errors.iter().filter(|(_, error)| !error.is_unsupported) {
            let mut finding = compile_error(files, string, error).about(object.subject());
            finding.message = format!("{}: {}", object.title(), finding.message);
            findings.push(finding);
        }
    }
    findings
}
