//! The CEL of Kyverno's and Gatekeeper's policies, and of a MutatingAdmissionPolicy.

use std::cell::RefCell;

use super::binding::computed_message;
use super::compiled::{self, Check, Compiler};
use super::denial::written_message;
use super::engine::{Objection, Ruling};
use super::request::{self, Operation, Request};
use crate::base::diagnostic::Finding;
use crate::base::source::{Files, Span};
use crate::base::yaml::Node;
use crate::kube::{self, image};
use crate::lang::cel::{self, Error, Outcome, Program, Scope, Value};
use crate::model::Object;
use crate::render::patch::json;

/// What Kyverno's own kinds may call, and the types of mutations. Any other function makes its expression unknown.
pub const LIBRARY: [&str; 15] = [
    "Object{}",
    "JSONPatch{}",
    "jsonpatch.escapeKey/1",
    "resource.Get/4",
    "resource.List/3",
    "generator.Apply/2",
    "image/1",
    "isImage/1",
    ".registry/1",
    ".repository/1",
    ".tag/1",
    ".digest/1",
    ".identifier/1",
    ".containsDigest/1",
    "params",
];

#[derive(Default)]
pub struct Expressions<'a> {
    pub conditions: Vec<Check<'a>>,
    pub variables: Vec<(String, Program)>,
    pub validations: Vec<Check<'a>>,
}

/// What one evaluation sees beside its request.
pub struct Inputs<'a> {
    /// The request's object, or the pod in it.
    pub object: &'a Node,
    pub more: Vec<(&'static str, Value<'a>)>,
    /// Collects what `generator.Apply` is given.
    pub generated: RefCell<Vec<Node>>,
}

impl<'a> Inputs<'a> {
    pub fn of(object: &'a Node) -> Inputs<'a> {
        Inputs { object, more: Vec::new(), generated: RefCell::default() }
    }
}

/// These engines have libraries and looser types of their own, so only what no CEL parses is a fault for certain.
pub fn problems(files: &Files, policy: &Object, compiler: Compiler) -> Vec<Finding> {
    let broken = compiler.errors.into_iter().filter(|(string, error)| {
        !error.is_unsupported && (cel::check_syntax(string.text()).is_err() || error.message.starts_with("`variables."))
    });
    broken.map(|(string, error)| compiled::problem(files, policy, string, &error)).collect()
}

impl<'a> Expressions<'a> {
    /// Kyverno's conditions may use the variables, so those come first.
    pub fn compile(
        compiler: &mut Compiler<'a>,
        conditions: &'a Node,
        variables: &'a Node,
        validations: &'a Node,
    ) -> Self {
        let variables = compiler.variables(variables);
        Expressions { variables, conditions: compiler.checks(conditions), validations: compiler.checks(validations) }
    }

    /// Runs `body` if all conditions hold.
    pub fn run(&self, request: &Request, inputs: &Inputs, body: impl FnOnce(&mut Scope) -> Outcome<Ruling>) -> Ruling {
        self.run_if(&self.conditions, request, inputs, body)
    }

    pub fn run_if(
        &self,
        conditions: &[Check],
        request: &Request,
        inputs: &Inputs,
        body: impl FnOnce(&mut Scope) -> Outcome<Ruling>,
    ) -> Ruling {
        let host = |function: &str, arguments: &[Value]| call(request, inputs, function, arguments);
        let mut scope = Scope::default();
        scope.host = Some(&host);
        let operation = request.operation();
        let object = Value::sent(inputs.object);
        let old = request.given.as_ref().map(|given| &given.old_object).filter(|old| !old.is_null());
        let old =
            old.map_or_else(|| if operation == Operation::Create { Value::Null } else { object.clone() }, Value::of);
        scope.set("object", if operation == Operation::Delete { Value::Null } else { object });
        scope.set("oldObject", old);
        scope.set("request", request.value(operation));
        scope.set("namespaceObject", request.namespace_value());
        for (name, value) in &inputs.more {
            scope.set(name, value.clone());
        }
        for (name, program) in &self.variables {
            scope.define(name, program);
        }
        let answers: Vec<Outcome<bool>> = conditions.iter().map(|check| scope.test(&check.program)).collect();
        if answers.contains(&Ok(false)) {
            return Ruling::Skip;
        }
        let undecided =
            answers.into_iter().filter_map(Result::err).min_by_key(|error| matches!(error, Error::Failed(_)));
        match undecided.map_or_else(|| body(&mut scope), Err) {
            Err(Error::Failed(_)) if !request.is_complete() => Error::Unknown.into(),
            outcome => outcome.unwrap_or_else(Ruling::from),
        }
    }

    /// Stops at the first validation that does not hold. `message` stands in where that has none.
    pub fn validate(&self, request: &Request, inputs: &Inputs, message: &str) -> Ruling {
        self.run(request, inputs, |scope| {
            let mut unknown = None;
            for check in &self.validations {
                match scope.test(&check.program) {
                    Ok(true) => {}
                    Ok(false) => return Ok(Ruling::Fail(vec![objection(check, request, scope, message)])),
                    Err(Error::Failed(reason)) if unknown.is_none() => return Err(Error::Failed(reason)),
                    Err(error) => unknown = unknown.or(Some(error)),
                }
            }
            unknown.map_or(Ok(Ruling::Pass), Err)
        })
    }
}

/// What to say of a validation that has just been found false.
pub fn objection(check: &Check, request: &Request, scope: &mut Scope, fallback: &str) -> Objection {
    let span = scope.last_read;
    let computed = if request.is_secret() { None } else { computed_message(check, scope) };
    let fallback = (check.node.get("message").is_none() && !fallback.is_empty()).then(|| fallback.to_owned());
    Objection::new(computed.or(fallback).unwrap_or_else(|| written_message(check.node)), span)
}

fn call<'a>(request: &'a Request, inputs: &Inputs, function: &str, arguments: &[Value]) -> Outcome<Value<'a>> {
    let text = |position: usize| arguments.get(position).map_or("", Value::str);
    // An image stands for itself, as a string.
    let reference = || image::Reference::parse(text(0)).ok_or(Error::from("this is no image reference"));
    Ok(match function {
        "jsonpatch.escapeKey" => json::escape(text(0)).into(),
        "resource.Get" => {
            let found = request::stored(request, kube::split_api_version(text(0)).0, text(1), text(2), text(3));
            Value::of(&found.ok_or(Error::Unknown)?.node)
        }
        "resource.List" => {
            let found =
                request::listed(request, kube::split_api_version(text(0)).0, text(1), text(2)).ok_or(Error::Unknown)?;
            Value::record([("items", Value::list(found.into_iter().map(|it| Value::of(&it.node)).collect()))])
        }
        "generator.Apply" => {
            for object in arguments[1].items()? {
                let mut node = object.to_node()?;
                node.make_map(&["metadata"], Span::NONE).set("namespace", Node::string(text(0), Span::NONE));
                inputs.generated.borrow_mut().push(node);
            }
            true.into()
        }
        "isImage" => reference().is_ok().into(),
        "image" => reference().map(|_| text(0))?.into(),
        ".registry" => match reference()?.registry {
            "docker.io" => "index.docker.io".into(),
            registry => registry.into(),
        },
        ".repository" => match reference()? {
            image::Reference { registry: "docker.io", path, .. } if !path.contains('/') => {
                format!("library/{path}").into()
            }
            parts => parts.path.into(),
        },
        ".tag" => reference()?.tag_or_default().into(),
        ".digest" => reference()?.digest.into(),
        ".containsDigest" => (!reference()?.digest.is_empty()).into(),
        _ => reference()
            .map(|parts| if parts.digest.is_empty() { parts.tag_or_default().into() } else { parts.digest.into() })?,
    })
}
