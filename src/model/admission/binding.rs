//! Evaluates one request against one binding of a policy.

use std::cell::Cell;

use super::compiled::{Check, Policy};
use super::denial::{self, Denial, DenialReason};
use super::matching::{self, UnknownReason};
use super::request::{self, Operation, Request};
use super::{Cluster, Name, Verdict};
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::selector::Selector;
use crate::kube::{self, is_placeholder};
use crate::lang::cel::{Error, Scope, Value};
use crate::model::{Definition, Lookup, Object};

pub struct Binding<'a> {
    object: &'a Object,
    policy: &'a Policy<'a>,
    /// The policy has run into the cost limit, and would again.
    is_given_up: Cell<bool>,
}

/// The server ignores a longer computed message.
const MAX_MESSAGE_BYTES: usize = 5120;

impl<'a> Binding<'a> {
    pub fn new(object: &'a Object, policy: &'a Policy<'a>) -> Binding<'a> {
        Binding { object, policy, is_given_up: Cell::new(false) }
    }

    /// Adds the binding's findings on the request to `verdict`, and returns whether there are any.
    pub fn objects_to(&self, cluster: &Cluster, request: &Request, verdict: &mut Verdict) -> bool {
        // An object of the repository is created once, and updated from then on.
        let operations: &[Operation] =
            if request.is_from_controller { &[Operation::Create] } else { &[Operation::Create, Operation::Update] };
        for operation in operations {
            let findings = self.evaluate(cluster, request, *operation, verdict);
            if !findings.is_empty() {
                verdict.findings.extend(findings);
                return true;
            }
        }
        false
    }

    fn evaluate(
        &self,
        cluster: &Cluster,
        request: &Request,
        operation: Operation,
        verdict: &mut Verdict,
    ) -> Vec<Finding> {
        let spec = self.object.spec();
        let policy = self.policy.object;
        let constraints = &policy.spec()["matchConstraints"];
        let by_policy = matching::matches(constraints, request, operation);
        if self.is_given_up.get() || constraints["resourceRules"].items().is_empty() || by_policy == Ok(false) {
            return Vec::new();
        }
        let matched = match matching::matches(&spec["matchResources"], request, operation) {
            Ok(false) => return Vec::new(),
            by_binding => by_policy.and(by_binding),
        };
        let parameters = match matched.and_then(|_| self.parameters(cluster, request)) {
            Ok(parameters) => parameters,
            Err(reason) => {
                verdict.skip(&Name::of(policy), self.object.span(), reason.to_owned());
                return Vec::new();
            }
        };
        if parameters.is_empty() && spec["paramRef"]["parameterNotFoundAction"].text() != "Allow" && self.fails_closed()
        {
            return vec![denial::missing_parameters(policy, self.object, request)];
        }
        let mut findings = Vec::new();
        for parameter in parameters {
            let parameter = parameter.map(|object| Request::of(cluster, object));
            for denial in self.denials(request, operation, parameter.as_ref(), verdict) {
                let finding = denial.finding(policy, self.object, request, operation);
                findings.push(denial::with_caveats(finding, cluster, request));
            }
        }
        findings
    }

    fn fails_closed(&self) -> bool {
        self.policy.object.spec()["failurePolicy"].text() != "Ignore"
    }

    /// The binding's parameter objects. The policy is evaluated once for each. Without a `paramRef`, that is once with none.
    fn parameters<'c>(&self, cluster: &Cluster<'c>, request: &Request) -> Result<Vec<Option<&'c Object>>, UnknownReason>
    where
        'a: 'c,
    {
        const NOT_AVAILABLE: UnknownReason = "its parameters are not in the target";
        let of_kind = &self.policy.object.spec()["paramKind"];
        let reference = &self.object.spec()["paramRef"];
        if of_kind.is_null() || reference.is_null() {
            return Ok(vec![None]);
        }
        let group = kube::group(of_kind);
        let kind = of_kind["kind"].text();
        let namespace = match reference["namespace"].non_empty().or(request.namespace_name()) {
            _ if !request::resource(cluster, group, kind).1 => "",
            Some(namespace) if !is_placeholder(namespace) => namespace,
            _ => return Err("the namespace of its parameters is not known"),
        };
        let all = cluster.index.of_kind(group, kind).filter(|it| namespace.is_empty() || it.namespace == namespace);
        let (found, may_be_more): (Vec<&Object>, bool) = match reference["name"].non_empty() {
            Some(name) => (
                all.filter(|it| it.name == name).collect(),
                !matches!(cluster.index.find(group, kind, namespace, name), Lookup::<Vec<Definition>>::Absent),
            ),
            None => {
                let selector = Selector::from_node(&reference["selector"]);
                let found = all.filter(|it| selector.matches(&it.node["metadata"]["labels"])).collect();
                (
                    found,
                    cluster
                        .index
                        .unrendered()
                        .iter()
                        .any(|source| source.namespace.is_empty() || source.namespace == namespace),
                )
            }
        };
        if found.is_empty() && (may_be_more || !cluster.is_complete) {
            return Err(NOT_AVAILABLE);
        }
        Ok(found.into_iter().map(Some).collect())
    }

    fn scope<'s>(&'s self, request: &'s Request, operation: Operation, parameter: Option<&'s Request>) -> Scope<'s> {
        let mut scope = Scope::default();
        scope.set("object", Value::watched(request.object(), Span::NONE));
        scope.set("oldObject", if operation == Operation::Create { Value::Null } else { Value::Unknown });
        scope.set("request", request.value(operation));
        scope.set("params", parameter.map_or(Value::Null, |parameter| Value::of(parameter.object())));
        // The server has not looked the namespace up yet when it tests the conditions.
        scope.set("namespaceObject", Value::Null);
        for (name, program) in self.policy.variables.iter() {
            scope.define(name, program);
        }
        scope
    }

    fn denials(
        &self,
        request: &Request,
        operation: Operation,
        parameter: Option<&Request>,
        verdict: &mut Verdict,
    ) -> Vec<Denial<'a>> {
        let mut scope = self.scope(request, operation, parameter);
        let has_all_defaults = request.is_complete() && parameter.is_none_or(Request::is_complete);
        let mut has_false_condition = false;
        let mut undecided = Vec::new();
        for check in &self.policy.conditions {
            match scope.test(&check.program) {
                Ok(holds) => has_false_condition |= !holds,
                Err(error) => undecided.push(Undecided { check: check.node, error, last_read: scope.last_read }),
            }
        }
        if has_false_condition {
            return Vec::new();
        }
        // A condition whose result is unknown might be false, and then a failing one would not count.
        if let Some(first) = undecided.into_iter().min_by_key(|condition| matches!(condition.error, Error::Failed(_))) {
            return self.deny_or_skip(first, has_all_defaults, verdict).into_iter().collect();
        }
        scope.set("namespaceObject", request.namespace_value());
        let has_secret = request.source.is("", "Secret") || parameter.is_some_and(|it| it.source.is("", "Secret"));
        let mut denials = Vec::new();
        for check in &self.policy.validations {
            let result = scope.test(&check.program);
            let last_read = scope.last_read;
            match result {
                Ok(true) => {}
                Ok(false) => {
                    // A computed message could show a Secret's value.
                    let computed_message = if has_secret { None } else { computed_message(check, &mut scope) };
                    let reason = DenialReason::False { computed_message };
                    denials.push(Denial { check: check.node, reason, last_read });
                }
                Err(error) => {
                    let undecided = Undecided { check: check.node, error, last_read };
                    denials.extend(self.deny_or_skip(undecided, has_all_defaults, verdict));
                }
            }
        }
        denials
    }

    /// An expression that would fail on the server too is a denial. Any other is listed as unchecked.
    fn deny_or_skip(
        &self,
        undecided: Undecided<'a>,
        has_all_defaults: bool,
        verdict: &mut Verdict,
    ) -> Option<Denial<'a>> {
        let Undecided { check, error, last_read } = undecided;
        if error == Error::TooCostly {
            self.is_given_up.set(true);
        }
        let reason = match error {
            Error::Failed(reason) if has_all_defaults || !reason.starts_with("no such key") => {
                let reason = DenialReason::Failed(reason.to_string());
                return self.fails_closed().then_some(Denial { check, reason, last_read });
            }
            Error::Failed(_) => "it reads a field that may have a default in a CRD that is not available".to_owned(),
            Error::Unknown => {
                "it depends on who applies an object, on its earlier state, or on a placeholder".to_owned()
            }
            error => error.to_string(),
        };
        verdict.skip(&Name::of(self.policy.object), check["expression"].span, reason);
        None
    }
}

/// A check whose expression gave neither true nor false.
struct Undecided<'a> {
    check: &'a Node,
    error: Error,
    last_read: Span,
}

/// What the check's `messageExpression` gives, if the server would use that.
pub fn computed_message(check: &Check, scope: &mut Scope) -> Option<String> {
    let value = scope.evaluate(check.message.as_ref()?).ok()?;
    let message = value.str().trim();
    ((1..=MAX_MESSAGE_BYTES).contains(&message.len()) && !message.contains('\n')).then(|| message.to_owned())
}
