//! The policies that are all CEL: MutatingAdmissionPolicy, and Kyverno's ValidatingPolicy, MutatingPolicy and
//! GeneratingPolicy (pkg/cel of Kyverno at 111e07b).

use std::sync::Arc;

use super::compiled::Compiler;
use super::engine::{Compiled, Engine, Judgement, Name, Ruling};
use super::expressions::{self, Expressions, Inputs, LIBRARY};
use super::kyverno::Installation;
use super::request::Request;
use super::{Cluster, GROUP, matching, patch, workloads};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::{self, selector::Selector};
use crate::lang::cel::{Program, Type, Value};
use crate::lang::jmespath::is_same;
use crate::model::Object;

pub const KYVERNO_GROUP: &str = "policies.kyverno.io";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Validate,
    Mutate,
    Generate,
}

struct CelPolicy<'a> {
    object: &'a Object,
    role: Role,
    /// Only a MutatingAdmissionPolicy has one, and only the others have an installation.
    binding: Option<&'a Object>,
    installation: Option<Arc<Installation>>,
    expressions: Expressions<'a>,
    /// The expressions of its mutations, or of what it generates.
    steps: Vec<Program>,
    /// The conditions of each PolicyException that names it.
    exceptions: Vec<Expressions<'a>>,
}

/// `all` holds the bindings and exceptions.
pub fn compile<'a>(cluster: &Cluster, policies: &[&'a Object], all: &[&'a Object]) -> Compiled<'a> {
    let mut compiled = Compiled::default();
    for &object in policies {
        let (role, bindings) = match (object.group.as_str(), object.kind.trim_start_matches("Namespaced")) {
            (KYVERNO_GROUP, "ValidatingPolicy" | "ImageValidatingPolicy") => (Role::Validate, vec![None]),
            (KYVERNO_GROUP, "MutatingPolicy") => (Role::Mutate, vec![None]),
            (KYVERNO_GROUP, "GeneratingPolicy") => (Role::Generate, vec![None]),
            (GROUP, "MutatingAdmissionPolicy") => {
                let binds = |it: &&Object| {
                    it.is(GROUP, "MutatingAdmissionPolicyBinding") && it.spec()["policyName"].text() == object.name
                };
                (Role::Mutate, all.iter().copied().filter(binds).map(Some).collect())
            }
            _ => continue,
        };
        for binding in bindings {
            let mut compiler = Compiler::new(&LIBRARY);
            let spec = object.spec();
            let expressions =
                Expressions::compile(&mut compiler, &spec["matchConditions"], &spec["variables"], &spec["validations"]);
            let steps = [spec.all("mutations.*.*.expression"), spec.all("generate.*.expression")].concat();
            let steps = steps.into_iter().map(|string| compiler.compile(string, Type::Dyn)).collect();
            let problems = expressions::problems(cluster.files, object, compiler);
            if problems.is_empty() {
                let installation = binding.is_none().then(|| Installation::of(cluster.index));
                let exceptions = exceptions_for(object, all);
                compiled.engines.push(Box::new(CelPolicy {
                    object,
                    role,
                    binding,
                    installation,
                    expressions,
                    steps,
                    exceptions,
                }));
            }
            compiled.problems.extend(problems);
        }
    }
    compiled
}

fn exceptions_for<'a>(policy: &Object, all: &[&'a Object]) -> Vec<Expressions<'a>> {
    let names_it =
        |reference: &Node| reference["name"].text() == policy.name && reference["kind"].text() == policy.kind;
    let exceptions = all
        .iter()
        .filter(|it| it.is(KYVERNO_GROUP, "PolicyException") && it.spec()["policyRefs"].items().iter().any(names_it));
    let conditions = exceptions.map(|exception| Compiler::new(&LIBRARY).checks(&exception.spec()["matchConditions"]));
    conditions.map(|conditions| Expressions { conditions, ..Expressions::default() }).collect()
}

/// What a policy's expressions get as `object`.
enum Subject {
    Itself,
    /// The pod in a controller, for which Kyverno writes the policy anew.
    Template(Node),
}

impl CelPolicy<'_> {
    /// None if the policy is not about the request.
    fn subject(&self, request: &Request, role: Role) -> Option<Result<Subject, Ruling>> {
        if role != self.role {
            return None;
        }
        let is_filtered = self.installation.as_ref().is_some_and(|installation| installation.leaves_out(request));
        let constraints = &self.object.spec()["matchConstraints"];
        if is_filtered || constraints["resourceRules"].items().is_empty() {
            return None;
        }
        let operation = request.operation();
        let by_binding =
            self.binding.map_or(Ok(true), |it| matching::matches(&it.spec()["matchResources"], request, operation));
        let (answer, subject) = match self.template_in(request) {
            Some(pod) => (matching::namespace_fits(&constraints["namespaceSelector"], request), Subject::Template(pod)),
            None => (matching::matches(constraints, request, operation), Subject::Itself),
        };
        match (answer, by_binding) {
            (Ok(false), _) | (_, Ok(false)) => None,
            (Err(reason), _) | (_, Err(reason)) => Some(Err(Ruling::Unknown(reason.to_owned()))),
            _ => Some(Ok(subject)),
        }
    }

    /// `CanAutoGen` in pkg/cel/autogen/support.go.
    fn template_in(&self, request: &Request) -> Option<Node> {
        let spec = self.object.spec();
        let constraints = &spec["matchConstraints"];
        let [rule] = constraints["resourceRules"].items() else { return None };
        let is_only = |field: &str, wanted: &str| matches!(rule[field].items(), [only] if only.text() == wanted);
        let is_narrowed = !constraints.all("objectSelector.*.*").is_empty()
            || !constraints["excludeResourceRules"].items().is_empty()
            || !rule["resourceNames"].items().is_empty();
        let controllers = &spec["autogen"]["podControllers"]["controllers"];
        let is_wanted = self.binding.is_none()
            && self.role != Role::Generate
            && is_only("apiGroups", "")
            && is_only("apiVersions", "v1")
            && is_only("resources", "pods")
            && matching::lists(&rule["operations"], request.operation().name())
            && (controllers.is_null() || matching::lists(controllers, &request.plurals[0]));
        if !is_wanted || is_narrowed || matches!(request.kind, "Pod" | "ReplicationController") {
            return None;
        }
        let mut pod = workloads::as_pod(request.object())?;
        if let Some(namespace) = request.object()["metadata"].entry("namespace").filter(|_| self.role == Role::Validate)
        {
            pod.make_map(&["metadata"], Span::NONE).insert(namespace.clone());
        }
        Some(pod)
    }

    /// `body` gets the inputs, unless an exception leaves the request out.
    fn with_inputs(&self, request: &Request, object: &Node, body: impl FnOnce(&Inputs) -> Ruling) -> Ruling {
        let mut inputs = Inputs::of(object);
        inputs.more.push(("params", self.parameter(request)));
        for exception in &self.exceptions {
            match exception.run(request, &Inputs::of(request.object()), |_| Ok(Ruling::Pass)) {
                Ruling::Pass => return Ruling::Skip,
                Ruling::Unknown(reason) => return Ruling::Unknown(reason),
                _ => {}
            }
        }
        body(&inputs)
    }

    /// Unknown unless the binding has no parameter, or names one that the target has.
    fn parameter<'r>(&self, request: &Request<'r>) -> Value<'r> {
        let Some(reference) = self.binding.and_then(|binding| binding.spec().get("paramRef")) else {
            return Value::Null;
        };
        let kind = &self.object.spec()["paramKind"];
        let namespace = reference["namespace"].non_empty().or(request.namespace_name()).unwrap_or_default();
        let selector = Selector::from_node(&reference["selector"]);
        let mut found = request.cluster.index.of_any_group(kind["kind"].text()).filter(|it| {
            it.group == kube::group(kind)
                && (it.namespace.is_empty() || it.namespace == namespace)
                && reference["name"]
                    .non_empty()
                    .map_or_else(|| selector.matches(&it.node["metadata"]["labels"]), |name| it.name == name)
        });
        found.next().filter(|_| found.next().is_none()).map_or(Value::Unknown, |object| Value::of(&object.node))
    }

    /// Applies one mutation to `object`. The conditions are asked only before the first.
    fn step(&self, request: &Request, object: &mut Node, position: usize) -> Ruling {
        let conditions = if position == 0 { &self.expressions.conditions[..] } else { &[] };
        let before = object.clone();
        self.with_inputs(request, &before, |inputs| {
            self.expressions.run_if(conditions, request, inputs, |scope| {
                let change = scope.evaluate(&self.steps[position])?.to_node()?;
                let changed = match change.as_list() {
                    Some(operations) => patch::apply_json(&before, operations, false),
                    None => patch::merge(&before, &change).map(|merged| in_former_order(merged, &before)),
                };
                Ok(changed.map(|changed| *object = changed).map_or_else(Ruling::from, |()| Ruling::Pass))
            })
        })
    }

    fn judgement(&self, ruling: Ruling) -> Vec<Judgement> {
        let spec = self.object.spec();
        let actions = &spec["validationActions"];
        let is_enforced = (actions.is_null() || matching::lists(actions, "Deny"))
            && spec["evaluation"]["admission"]["enabled"].as_bool() != Some(false);
        let ruling = ruling.doubted(self.installation.as_deref().and_then(Installation::doubt));
        vec![Judgement { rule: "".into(), span: self.object.span(), is_enforced, ruling }]
    }
}

/// Server-side apply keeps the items of a list where they were, and adds new ones after them.
fn in_former_order(mut merged: Node, before: &Node) -> Node {
    let former =
        |item: &Node| before.items().iter().position(|old| !item["name"].is_null() && old["name"] == item["name"]);
    let items = merged.items_mut();
    items.sort_by_cached_key(|item| former(item).unwrap_or(usize::MAX));
    for item in items {
        *item =
            in_former_order(item.clone(), former(item).map_or(&Node::default(), |position| &before.items()[position]));
    }
    for entry in merged.entries_mut() {
        if !entry.value.is_shared_with(&before[&entry.key]) {
            entry.value = in_former_order(entry.value.clone(), &before[&entry.key]);
        }
    }
    merged
}

impl Engine for CelPolicy<'_> {
    fn name(&self) -> Name {
        Name::of(self.object)
    }

    fn namespace(&self) -> Option<&str> {
        self.object.kind.starts_with("Namespaced").then_some(&self.object.namespace)
    }

    /// A rule on pods is also applied to the kinds that have a pod template.
    fn concerns(&self, object: &Object, is_workload: bool) -> bool {
        let mut rules = self.object.spec()["matchConstraints"]["resourceRules"].items().iter();
        is_workload
            || rules.any(|rule| {
                let has_template = || workloads::as_pod(&object.node).is_some();
                matching::lists(&rule["apiGroups"], &object.group)
                    || (matching::lists(&rule["resources"], "pods") && has_template())
            })
    }

    fn validate(&self, request: &Request) -> Vec<Judgement> {
        let Some(subject) = self.subject(request, Role::Validate) else { return Vec::new() };
        let validate =
            |object: &Node| self.with_inputs(request, object, |inputs| self.expressions.validate(request, inputs, ""));
        self.judgement(match subject {
            _ if self.object.kind.contains("Image") => {
                Ruling::Unknown("it verifies images, which needs their registry".to_owned())
            }
            Ok(Subject::Itself) => validate(request.object()),
            Ok(Subject::Template(pod)) => validate(&pod),
            Err(ruling) => ruling,
        })
    }

    fn has_untyped_mutations(&self) -> bool {
        self.role == Role::Mutate
    }

    fn mutate(&self, request: &mut Request) -> Vec<Judgement> {
        let (mut object, is_template) = match self.subject(request, Role::Mutate) {
            None => return Vec::new(),
            Some(_) if self.object.spec().get("targetMatchConstraints").is_some() => {
                return self.judgement(Ruling::Unknown("it changes other objects in the background".to_owned()));
            }
            Some(Err(ruling)) => return self.judgement(ruling),
            Some(Ok(Subject::Itself)) => (request.object().clone(), false),
            Some(Ok(Subject::Template(pod))) => (pod, true),
        };
        let mut rulings = (0..self.steps.len()).map(|position| self.step(request, &mut object, position));
        match rulings.find(|ruling| !matches!(ruling, Ruling::Pass)) {
            // The paths of a JSON patch are not written anew, and the pod itself is still to come.
            Some(Ruling::Error(_)) if is_template => return Vec::new(),
            Some(ruling) => return self.judgement(ruling),
            None => {}
        }
        let mutated = if is_template { workloads::with_pod(request.object(), &object) } else { object };
        if !is_same(&mutated, request.object()) {
            request.replace(mutated);
        }
        self.judgement(Ruling::Pass)
    }

    fn generate(&self, request: &Request) -> Vec<Judgement> {
        let Some(subject) = self.subject(request, Role::Generate) else { return Vec::new() };
        let generate = |inputs: &Inputs| {
            self.expressions.run(request, inputs, |scope| {
                self.steps.iter().try_for_each(|step| scope.evaluate(step).map(drop))?;
                Ok(Ruling::Generated(inputs.generated.take()))
            })
        };
        self.judgement(subject.map_or_else(|ruling| ruling, |_| self.with_inputs(request, request.object(), generate)))
    }
}
