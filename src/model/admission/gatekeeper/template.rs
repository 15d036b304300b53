//! Compiles a ConstraintTemplate, and runs it on a request.

use std::cell::{Cell, OnceCell, RefCell};

use serde_json::{Value, json};

use super::inventory;
use crate::base::diagnostic::Finding;
use crate::base::source::{Files, Quoting};
use crate::base::yaml::Node;
use crate::lang::cel;
use crate::lang::rego::{Error, Program};
use crate::model::Object;
use crate::model::admission::compiled::Compiler;
use crate::model::admission::engine::Ruling;
use crate::model::admission::expressions::{self, Expressions, Inputs};
use crate::model::admission::rego;
use crate::model::admission::request::Request;

pub struct Template<'a> {
    pub object: &'a Object,
    code: Code<'a>,
}

enum Code<'a> {
    Cel(Expressions<'a>),
    Rego(Box<Rego>),
}

struct Rego {
    program: RefCell<Program>,
    /// Such as `data.k8srequiredlabels.violation`.
    rule: String,
    reads_inventory: bool,
    reads_user: bool,
    with_inventory: OnceCell<RefCell<Program>>,
    is_given_up: Cell<bool>,
}

impl<'a> Template<'a> {
    /// Gatekeeper prefers CEL where a template has both. So does this, unless the CEL needs what is not built in.
    pub fn compile(files: &Files, object: &'a Object) -> Result<Template<'a>, Vec<Finding>> {
        let target = object.spec()["targets"].items().first().unwrap_or(object.spec());
        let source_for = |engine: &str| {
            target["code"].items().iter().find(|it| it["engine"].text() == engine).map(|it| &it["source"])
        };
        let rego = source_for("Rego").unwrap_or(target);
        if let Some(source) = source_for("K8sNativeValidation") {
            let mut compiler = Compiler::new(&["params", "variables.params", "variables.anyObject"]);
            let expressions = Expressions::compile(
                &mut compiler,
                &source["matchConditions"],
                &source["variables"],
                &source["validations"],
            );
            let is_whole = compiler.errors.is_empty();
            let problems = expressions::problems(files, object, compiler);
            if !problems.is_empty() {
                return Err(problems);
            }
            if is_whole || rego.get("rego").is_none() {
                return Ok(Template { object, code: Code::Cel(expressions) });
            }
        }
        Ok(Template { object, code: Code::Rego(Box::new(Rego::compile(files, object, rego)?)) })
    }

    pub fn judge(&self, request: &Request, parameters: &Node) -> Ruling {
        match &self.code {
            Code::Cel(expressions) => judge_by_cel(expressions, request, parameters),
            Code::Rego(rego) => {
                let outcome =
                    if rego.is_given_up.get() { Err(Error::TooCostly) } else { rego.judge(request, parameters) };
                rego.is_given_up.set(matches!(outcome, Err(Error::TooCostly)));
                outcome.unwrap_or_else(|error| Ruling::Unknown(error.to_string())).without_values_of(request)
            }
        }
    }
}

/// Each validation that does not hold is a violation.
fn judge_by_cel(expressions: &Expressions, request: &Request, parameters: &Node) -> Ruling {
    let mut inputs = Inputs::of(request.object());
    inputs.more.push(("variables.params", cel::Value::of(parameters)));
    inputs.more.push(("variables.anyObject", cel::Value::watched(request.object(), Default::default())));
    expressions.run(request, &inputs, |scope| {
        let mut objections = Vec::new();
        let mut undecided = None;
        for check in &expressions.validations {
            match scope.test(&check.program) {
                Ok(true) => {}
                Ok(false) => objections.push(expressions::objection(check, request, scope, "")),
                Err(error) => undecided = Some(error),
            }
        }
        undecided.filter(|_| objections.is_empty()).map_or(Ok(Ruling::of(objections)), Err)
    })
}

impl Rego {
    /// `source` has `rego`, and perhaps `libs`.
    fn compile(files: &Files, template: &Object, source: &Node) -> Result<Rego, Vec<Finding>> {
        let modules: Vec<&Node> = source["libs"].items().iter().chain([&source["rego"]]).collect();
        let mut program = Program::default();
        let mut package = String::new();
        for module in &modules {
            let text = module.text();
            // Whoever fills the variable in may mend the text.
            if text.is_empty() || text.contains("${") {
                return Err(Vec::new());
            }
            package = program.add(text).map_err(|error| {
                let quoting = module.as_scalar().map_or(Quoting::Plain, |scalar| scalar.quoting);
                let finding = rego::problem(text, &error, |range| files.within(module.span, quoting, text, range));
                vec![
                    Finding { message: format!("{}: {}", template.title(), finding.message), ..finding }
                        .about(template.subject()),
                ]
            })?;
        }
        let mentions = |word: &str| modules.iter().any(|module| module.text().contains(word));
        Ok(Rego {
            program: RefCell::new(program),
            rule: format!("{package}.violation"),
            reads_inventory: mentions("data.inventory"),
            reads_user: mentions("userInfo"),
            with_inventory: OnceCell::new(),
            is_given_up: Cell::new(false),
        })
    }

    fn judge(&self, request: &Request, parameters: &Node) -> Result<Ruling, Error> {
        if crate::lang::jmespath::known(parameters).is_err() {
            return Ok(Ruling::Unknown("its parameters hold a placeholder".to_owned()));
        }
        if self.reads_user && request.given.is_none() {
            return Ok(Ruling::Unknown("it depends on who applies an object".to_owned()));
        }
        let run = |program: &RefCell<Program>| {
            let messages =
                |object: &Node| program.borrow_mut().evaluate(&self.rule, input(request, object, parameters));
            rego::judge(request.object(), |object| Ok(rego::messages_in(&messages(object)?)))
        };
        if !self.reads_inventory {
            return run(&self.program);
        }
        if self.with_inventory.get().is_none() {
            let mut program = self.program.borrow().clone();
            program.set_data(&inventory::of(request.cluster.index))?;
            let _ = self.with_inventory.set(RefCell::new(program));
        }
        let ruling = run(self.with_inventory.get().unwrap_or(&self.program))?;
        // What is denied with no inventory at all is denied for an object that is missing, and the cluster may have it.
        let may_have_more =
            request.given.is_none() && !(request.cluster.is_complete && request.cluster.index.unrendered().is_empty());
        Ok(match (&ruling, may_have_more) {
            (Ruling::Fail(_), true) if matches!(run(&self.program)?, Ruling::Fail(_)) => {
                Ruling::Unknown("it looks for objects that the cluster may have beyond the target".to_owned())
            }
            _ => ruling,
        })
    }
}

fn input(request: &Request, object: &Node, parameters: &Node) -> Value {
    let mut review = json!({
        "kind": {"group": request.group, "version": request.version, "kind": request.kind},
        "name": request.name(),
        "operation": request.operation().name(),
        "object": object.to_json(),
    });
    if let Some(namespace) = object["metadata"]["namespace"].non_empty() {
        review["namespace"] = namespace.into();
    }
    if let Some(given) = &request.given {
        review["userInfo"] = given.user.to_json();
        review["oldObject"] = given.old_object.to_json();
    }
    json!({"review": review, "parameters": if parameters.is_null() { json!({}) } else { parameters.to_json() }})
}
