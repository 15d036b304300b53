//! Judges one request by one binding of a policy.

use std::cell::Cell;

use super::compiled::{Check, Policy};
use super::matching::{self, PossibleCreator};
use super::request::{self, Operation, Request};
use super::{Cluster, Verdict};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::selector::Selector;
use crate::kube::{self, is_placeholder};
use crate::lang::cel::{Error, Scope, Value};
use crate::model::{Definition, Lookup, Object};

pub struct Binding<'a> {
    object: &'a Object,
    policy: &'a Policy<'a>,
    /// It has run into the cost limit, and would again.
    is_given_up: Cell<bool>,
}

/// Why a policy does not let a request pass.
struct Objection {
    message: String,
    /// In the object, and in the policy.
    places: [Span; 2],
    is_failure: bool,
}

impl<'a> Binding<'a> {
    pub fn new(object: &'a Object, policy: &'a Policy<'a>) -> Binding<'a> {
        Binding { object, policy, is_given_up: Cell::new(false) }
    }

    /// Reports what it has against the request, and tells whether there is anything.
    pub fn objects_to(&self, cluster: &Cluster, request: &Request, verdict: &mut Verdict) -> bool {
        // What is in the repository is created once, and updated from then on.
        let operations = [Operation::Create, Operation::Update];
        operations.into_iter().take(if request.is_made { 1 } else { 2 }).any(|operation| {
            let findings = self.judge(cluster, request, operation, verdict);
            let objects = !findings.is_empty();
            verdict.findings.extend(findings);
            objects
        })
    }

    fn judge(&self, cluster: &Cluster, request: &Request, operation: Operation, verdict: &mut Verdict) -> Vec<Finding> {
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
            Err(doubt) => {
                verdict.skip(policy, self.object.span(), doubt.to_owned());
                return Vec::new();
            }
        };
        if parameters.is_empty() && spec["paramRef"]["parameterNotFoundAction"].text() != "Allow" && self.fails_closed()
        {
            return vec![self.without_parameters(request)];
        }
        let mut findings = Vec::new();
        for parameter in parameters {
            let parameter = parameter.map(|object| Request::of(cluster, object));
            let objections = self.objections(request, operation, parameter.as_ref(), verdict);
            findings
                .extend(objections.into_iter().map(|objection| self.finding(cluster, request, operation, objection)));
        }
        findings
    }

    fn fails_closed(&self) -> bool {
        self.policy.object.spec()["failurePolicy"].text() != "Ignore"
    }

    /// The policy is evaluated once for each. Without a `paramRef`, that is once with none.
    fn parameters<'c>(
        &self,
        cluster: &Cluster<'c>,
        request: &Request,
    ) -> Result<Vec<Option<&'c Object>>, PossibleCreator>
    where
        'a: 'c,
    {
        const NOT_AVAILABLE: PossibleCreator = "its parameters are not in the target";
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
                    cluster.index.unrendered().iter().any(|gap| gap.namespace.is_empty() || gap.namespace == namespace),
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

    fn objections(
        &self,
        request: &Request,
        operation: Operation,
        parameter: Option<&Request>,
        verdict: &mut Verdict,
    ) -> Vec<Objection> {
        let mut scope = self.scope(request, operation, parameter);
        let is_complete = request.is_complete() && parameter.is_none_or(Request::is_complete);
        let mut failure = |check: &Check, error: Error, place: Span| {
            let written = &check.node["expression"];
            self.is_given_up.set(self.is_given_up.get() || error == Error::TooCostly);
            let reason = match error {
                Error::Failed(reason) if is_complete || !reason.starts_with("no such key") => {
                    let message = format!("an expression fails: {reason}");
                    return self.fails_closed().then_some(Objection {
                        message,
                        places: [place, written.span],
                        is_failure: true,
                    });
                }
                Error::Failed(_) => "it reads a field that may have a default in a CRD that is not at hand".to_owned(),
                Error::Unknown => {
                    "it depends on who applies an object, on its earlier state, or on a placeholder".to_owned()
                }
                error => error.to_string(),
            };
            verdict.skip(self.policy.object, written.span, reason);
            None
        };
        let conditions = self.policy.conditions.iter().map(|it| (it, scope.test(&it.program), scope.last_read));
        let conditions: Vec<_> = conditions.collect();
        if conditions.iter().any(|(_, answer, _)| *answer == Ok(false)) {
            return Vec::new();
        }
        let undecided = conditions.into_iter().filter_map(|(check, answer, place)| Some((check, answer.err()?, place)));
        if let Some((check, error, place)) = undecided.min_by_key(|(_, error, _)| matches!(error, Error::Failed(_))) {
            return failure(check, error, place).into_iter().collect();
        }
        scope.set("namespaceObject", request.namespace_value());
        let has_secret = [Some(request), parameter].into_iter().flatten().any(|it| it.source.is("", "Secret"));
        let mut objections = Vec::new();
        for check in &self.policy.validations {
            objections.extend(match (scope.test(&check.program), scope.last_read) {
                (Ok(true), _) => None,
                (Err(error), place) => failure(check, error, place),
                (Ok(false), place) => {
                    // A computed message could show a Secret's value.
                    let computed =
                        check.message.as_ref().filter(|_| !has_secret).and_then(|it| scope.evaluate(it).ok());
                    let computed = computed.map(|it| it.str().trim().to_owned());
                    let message = computed.filter(|it| (1..=5120).contains(&it.len()) && !it.contains('\n'));
                    let message = message.unwrap_or_else(|| written_message(check.node));
                    Some(Objection { message, places: [place, check.node["expression"].span], is_failure: false })
                }
            });
        }
        objections
    }

    fn finding(&self, cluster: &Cluster, request: &Request, operation: Operation, objection: Objection) -> Finding {
        let actions = self.object.spec()["validationActions"].items();
        let has = |action: &str| actions.iter().any(|it| it.text() == action);
        let (severity, verb) = match () {
            () if has("Deny") => (Severity::Error, "denies"),
            () if has("Warn") => (Severity::Warning, "warns of"),
            () => (Severity::Note, "audits"),
        };
        let Objection { message, places: [place, expression], is_failure } = objection;
        let what = if operation == Operation::Update { "an update of " } else { "" };
        let cause = format!("{} {message}", self.policy.object.name);
        let message = format!("{} {verb} {what}{}: {message}", self.policy.object.title(), request.title());
        let mut finding = Finding::new(severity, request.span(place), message)
            .cause(cause)
            .label(expression, if is_failure { "this fails" } else { "this does not hold" })
            .label(self.object.spec().span_of("policyName"), format!("bound by {}", self.object.name));
        if is_failure {
            finding = finding
                .note("unless `failurePolicy` is `Ignore`, an expression that fails counts as one that is false");
        }
        if !request.is_complete() {
            finding.severity = finding.severity.min(Severity::Warning);
            finding = finding.note("its CRD is not at hand, and may fill in a default");
        }
        if let Some(mutator) = matching::mutator(cluster, request) {
            finding.severity = finding.severity.min(Severity::Warning);
            finding = finding.note(format!("{} may change the object before it is judged", mutator.title()));
        }
        finding
    }

    /// This denies whatever the actions are, and is the binding's fault, not each object's.
    fn without_parameters(&self, request: &Request) -> Finding {
        let reference = &self.object.spec()["paramRef"];
        let kind = self.policy.object.spec()["paramKind"]["kind"].text();
        let namespace = reference["namespace"].non_empty().or(request.namespace_name()).unwrap_or("");
        let wanted = reference["name"].non_empty().map_or("with these labels".to_owned(), |name| format!("`{name}`"));
        let message = format!("{} denies {}, since there is no {kind} {wanted}", self.object.title(), request.title());
        Finding::error(reference.entry("name").map_or(self.object.spec().span_of("paramRef"), |it| it.span()), message)
            .label(request.source.span(), "this and all else that it matches is denied")
            .cause(namespace)
            .help("add the parameters, or set `parameterNotFoundAction: Allow`")
    }
}

fn written_message(validation: &Node) -> String {
    let expression = || format!("failed expression: {}", validation["expression"].text());
    let text = validation["message"].non_empty().map_or_else(expression, str::to_owned);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
