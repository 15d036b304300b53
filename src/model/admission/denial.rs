//! Why a ValidatingAdmissionPolicy does not let a request pass, and the finding for that.

use super::Cluster;
use super::matching;
use super::request::{Operation, Request};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::Object;

pub struct Denial<'a> {
    /// The item of the policy's `validations` or `matchConditions`.
    pub check: &'a Node,
    pub reason: DenialReason,
    /// The part of the object that the expression read last.
    pub last_read: Span,
}

pub enum DenialReason {
    /// The expression is false. `computed_message` is what its `messageExpression` gives.
    False { computed_message: Option<String> },
    /// The expression fails with this error.
    Failed(String),
}

/// The strictest of a binding's `validationActions`.
#[derive(Clone, Copy)]
enum Action {
    Deny,
    Warn,
    Audit,
}

impl Action {
    fn of(binding: &Object) -> Action {
        let actions: Vec<&str> = binding.spec()["validationActions"].items().iter().map(Node::text).collect();
        if actions.contains(&"Deny") {
            Action::Deny
        } else if actions.contains(&"Warn") {
            Action::Warn
        } else {
            Action::Audit
        }
    }

    /// A version 1 baseline can be matched by the policy's message only if that is not computed.
    fn code(self, has_written_message: bool) -> &'static str {
        match (self, has_written_message) {
            (Action::Deny, true) => "denies",
            (Action::Warn, true) => "warns",
            (Action::Audit, true) => "audits",
            (Action::Deny, false) => "denies-with-computed-message",
            (Action::Warn, false) => "warns-with-computed-message",
            (Action::Audit, false) => "audits-with-computed-message",
        }
    }
}

impl Denial<'_> {
    pub fn finding(&self, policy: &Object, binding: &Object, request: &Request, operation: Operation) -> Finding {
        let action = Action::of(binding);
        let (severity, verb) = match action {
            Action::Deny => (Severity::Error, "denies"),
            Action::Warn => (Severity::Warning, "warns of"),
            Action::Audit => (Severity::Note, "audits"),
        };
        // A validation has no name, so the key holds the text that the policy has for it.
        let written = written_message(self.check);
        let computed = match &self.reason {
            DenialReason::False { computed_message } => computed_message.clone(),
            DenialReason::Failed(error) => Some(format!("an expression fails: {error}")),
        };
        let reason = computed.as_ref().unwrap_or(&written);
        let is_failure = matches!(self.reason, DenialReason::Failed(_));
        let update = if operation == Operation::Update { "an update of " } else { "" };
        let message = format!("{} {verb} {update}{}: {reason}", policy.title(), request.title());
        let finding = Finding::new(severity, request.span(self.last_read), message)
            .about(request.source.subject())
            .key(action.code(computed.is_none()), &[&policy.name, &written])
            .cause(format!("{} {reason}", policy.name))
            .label(self.check["expression"].span, if is_failure { "this fails" } else { "this does not hold" })
            .label(binding.spec().span_of("policyName"), format!("bound by {}", binding.name));
        if is_failure {
            finding.note("unless `failurePolicy` is `Ignore`, an expression that fails counts as one that is false")
        } else {
            finding
        }
    }
}

/// Lowers a denial to a warning if the object may change before the policy sees it.
pub fn with_caveats(mut finding: Finding, cluster: &Cluster, request: &Request) -> Finding {
    if !request.is_complete() {
        finding.severity = finding.severity.min(Severity::Warning);
        finding = finding.note("its CRD is not available, and may fill in a default");
    }
    if let Some(mutator) =
        request.may_be_changed_by.clone().or_else(|| matching::mutator(cluster, request).map(Object::title))
    {
        finding.severity = finding.severity.min(Severity::Warning);
        finding = finding.note(format!("{mutator} may change the object before it is judged"));
    }
    finding
}

/// Missing parameters deny a request whatever the actions are. That is the binding's fault, not
/// each object's.
pub fn missing_parameters(policy: &Object, binding: &Object, request: &Request) -> Finding {
    let reference = &binding.spec()["paramRef"];
    let kind = policy.spec()["paramKind"]["kind"].text();
    let name = reference["name"].non_empty();
    let namespace = reference["namespace"].non_empty().or(request.namespace_name());
    let wanted = name.map_or("with these labels".to_owned(), |name| format!("`{name}`"));
    let message = format!("{} denies {}, since there is no {kind} {wanted}", binding.title(), request.title());
    let span = reference.entry("name").map_or(binding.spec().span_of("paramRef"), |entry| entry.span());
    let names: Vec<&str> = [Some(kind), name, namespace].into_iter().flatten().collect();
    Finding::error(span, message)
        .about(binding.subject())
        .key(if name.is_some() { "missing-parameters" } else { "no-parameters-selected" }, &names)
        .label(request.source.span(), "this and all else that it matches is denied")
        .cause(namespace.unwrap_or_default())
        .help("add the parameters, or set `parameterNotFoundAction: Allow`")
}

pub fn written_message(check: &Node) -> String {
    let text = match check["message"].non_empty() {
        Some(message) => message.to_owned(),
        None => format!("failed expression: {}", check["expression"].text()),
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
