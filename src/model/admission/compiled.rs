//! Compiles a ValidatingAdmissionPolicy, and the expressions of the policies that are like it.

use super::{Name, Verdict};
use crate::base::diagnostic::Finding;
use crate::base::source::Files;
use crate::base::yaml::Node;
use crate::lang::cel::{CompileError, Program, Type};
use crate::model::Object;
use crate::model::policy::{compile, compile_error};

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
            verdict.skip(
                &Name::of(object),
                string.span,
                format!("an expression cannot be evaluated here: {}", error.message),
            );
        }
        policy.errors.iter().all(|(_, error)| error.is_unsupported).then_some(policy)
    }

    fn compile(object: &'a Object) -> Policy<'a> {
        let spec = object.spec();
        let mut compiler = Compiler::new(if spec["paramKind"].as_map().is_some() { &["params"] } else { &[] });
        let conditions = compiler.checks(&spec["matchConditions"]);
        let variables = compiler.variables(&spec["variables"]);
        let validations = compiler.checks(&spec["validations"]);
        for annotation in spec["auditAnnotations"].items() {
            compiler.compile(&annotation["valueExpression"], Type::Dyn);
        }
        Policy { object, conditions, variables, validations, errors: compiler.errors }
    }
}

/// Compiles the expressions of one policy, and collects their errors.
pub struct Compiler<'a> {
    /// The variables that the next expression may use.
    declared: Vec<String>,
    pub errors: Vec<(&'a Node, CompileError)>,
}

impl<'a> Compiler<'a> {
    /// `more` is what the expressions may use beside the variables of every policy.
    pub fn new(more: &[&str]) -> Compiler<'a> {
        let names = ["object", "oldObject", "request", "namespaceObject", "authorizer"];
        Compiler { declared: names.iter().chain(more).map(|name| (*name).to_owned()).collect(), errors: Vec::new() }
    }

    /// For a list of validations or match conditions.
    pub fn checks(&mut self, list: &'a Node) -> Vec<Check<'a>> {
        let mut checks = Vec::new();
        for node in list.items() {
            let program = self.compile(&node["expression"], Type::Bool);
            let message = &node["messageExpression"];
            checks.push(Check {
                node,
                program,
                message: message.non_empty().map(|_| self.compile(message, Type::String)),
            });
        }
        checks
    }

    /// The expressions that come after them may use these.
    pub fn variables(&mut self, list: &'a Node) -> Vec<(String, Program)> {
        let mut variables = Vec::new();
        for variable in list.items() {
            let name = format!("variables.{}", variable["name"].text());
            variables.push((name.clone(), self.compile(&variable["expression"], Type::Dyn)));
            self.declared.push(name);
        }
        variables
    }

    /// An expression that does not compile gives a program whose result is unknown.
    pub fn compile(&mut self, string: &'a Node, wanted: Type) -> Program {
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

/// The expressions for which the server would refuse a ValidatingAdmissionPolicy. A binding has none.
pub fn problems(files: &Files, policy: &Object) -> Vec<Finding> {
    let errors = Policy::compile(policy).errors.into_iter().filter(|(_, error)| !error.is_unsupported);
    errors.map(|(string, error)| problem(files, policy, string, &error)).collect()
}

pub fn problem(files: &Files, policy: &Object, string: &Node, error: &CompileError) -> Finding {
    let finding = compile_error(files, string, error).about(policy.subject());
    Finding { message: format!("{}: {}", policy.title(), finding.message), ..finding }
}
