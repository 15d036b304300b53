//! Kyverno's ClusterPolicy and Policy. This follows pkg/engine and pkg/autogen/v1 of Kyverno at 111e07b, and the tests hold
//! it to its command line, release 1.17.1.

mod anchor;
mod conditions;
mod context;
mod filter;
mod generate;
mod installation;
mod mutate;
mod overlay;
mod pattern;
mod scalar;
mod syntax;
mod validate;

use std::sync::Arc;

pub use installation::Installation;

use super::compiled::Compiler;
use super::engine::{Compiled, Engine, Judgement, Name, Ruling};
use super::expressions::{self, Expressions};
use super::request::Request;
use super::{Cluster, matching, workloads};
use crate::base::yaml::Node;
use crate::lang::jmespath::{Error, Outcome, is_same, wildcard};
use crate::model::Object;
use context::Context;
use filter::Candidate;

const GROUP: &str = "kyverno.io";
const ACTIONS: [&str; 4] = ["mutate", "validate", "verifyImages", "generate"];
const CONTROLLERS_ANNOTATION: &str = "pod-policies.kyverno.io/autogen-controllers";

struct Policy<'a> {
    object: &'a Object,
    rules: Vec<Rule<'a>>,
    /// The kinds for which its rules on pods are written anew.
    controllers: Vec<&'a str>,
    exceptions: Vec<&'a Object>,
    installation: Arc<Installation>,
}

struct Rule<'a> {
    node: &'a Node,
    cel: Expressions<'a>,
    /// Those of [`ACTIONS`] that it has.
    actions: Vec<&'static str>,
    /// The kinds that it can match. None if it does not narrow them down.
    kinds: Option<Vec<&'a str>>,
    /// Whether it is written anew for the policy's controllers.
    is_about_pods: bool,
}

impl<'a> Rule<'a> {
    fn new(node: &'a Node, cel: Expressions<'a>) -> Rule<'a> {
        let excluded = || filter::descriptions(&node["exclude"]).filter(|it| !it["kinds"].items().is_empty());
        Rule {
            node,
            cel,
            actions: ACTIONS.into_iter().filter(|action| !node[*action].is_null()).collect(),
            kinds: filter::possible_kinds(&node["match"]),
            is_about_pods: filter::descriptions(&node["match"]).any(filter::lists_pods)
                && (excluded().next().is_none() || excluded().any(filter::lists_pods)),
        }
    }

    fn may_match(&self, kind: &str) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }
}

/// One rule, applied to one request that it matches.
struct Case<'a> {
    rule: &'a Rule<'a>,
    request: &'a Request<'a>,
    /// The request's object, or for a rule that is written anew, the pod in it.
    object: Node,
    is_for_template: bool,
    /// The items of `podSecurity` in the exceptions that match.
    exempted: Vec<Node>,
}

/// `all` holds the exceptions.
pub fn compile<'a>(cluster: &Cluster, policies: &[&'a Object], all: &[&'a Object]) -> Compiled<'a> {
    let mut compiled = Compiled::default();
    for &object in policies.iter().filter(|it| it.is(GROUP, "ClusterPolicy") || it.is(GROUP, "Policy")) {
        let mut problems = syntax::problems(object);
        let mut rules = Vec::new();
        for node in object.spec()["rules"].items() {
            let cel = &node["validate"]["cel"];
            let mut compiler = Compiler::new(&["params"]);
            let cel =
                Expressions::compile(&mut compiler, &node["celPreconditions"], &cel["variables"], &cel["expressions"]);
            problems.extend(expressions::problems(cluster.files, object, compiler));
            rules.push(Rule::new(node, cel));
        }
        if problems.is_empty() {
            let exceptions = all.iter().copied().filter(|it| it.is(GROUP, "PolicyException")).collect();
            let installation = Installation::of(cluster.index);
            compiled.engines.push(Box::new(Policy {
                object,
                rules,
                controllers: controllers(object).split(',').collect(),
                exceptions,
                installation,
            }));
        }
        compiled.problems.extend(problems);
    }
    compiled
}

/// `CanAutoGen` in pkg/autogen/v1/autogen.go: one rule that would not fit a controller keeps all from being written anew.
fn controllers(policy: &Object) -> &str {
    let does_not_fit = |rule: &Node| {
        let patches = [rule.all("mutate.patchesJson6902"), rule.all("mutate.foreach.*.patchesJson6902")].concat();
        let mut filters = filter::descriptions(&rule["match"]).chain(filter::descriptions(&rule["exclude"]));
        !rule["generate"].is_null()
            || !patches.is_empty()
            || filters.any(|it| {
                ["name", "names", "selector", "annotations"].iter().any(|key| !it[*key].is_null())
                    || (it["kinds"].items().len() > 1 && filter::lists_pods(it))
            })
    };
    if policy.spec()["rules"].items().iter().any(does_not_fit) {
        return "";
    }
    let annotation =
        policy.node["metadata"]["annotations"][CONTROLLERS_ANNOTATION].non_empty().filter(|it| *it != "all");
    annotation.unwrap_or("CronJob,DaemonSet,Deployment,Job,ReplicaSet,ReplicationController,StatefulSet")
}

impl<'a> Policy<'a> {
    /// Whether the rule is written anew for the request's kind.
    fn is_for_template(&self, rule: &Rule, kind: &str) -> bool {
        rule.is_about_pods && self.controllers.contains(&kind)
    }

    /// None if the rule does not match. `body` is run if it does, and if no exception or precondition speaks against it.
    fn apply(
        &self,
        rule: &Rule,
        request: &Request,
        body: impl FnOnce(&Case, &Context) -> Outcome<Ruling>,
    ) -> Option<Judgement> {
        let node = rule.node;
        let is_elsewhere = self.namespace().is_some_and(|own| request.namespace_name() != Some(own));
        let is_for_template = self.is_for_template(rule, request.kind);
        if is_elsewhere || !(is_for_template || rule.may_match(request.kind)) {
            return None;
        }
        let matched = Candidate { request, counts_as_pod: is_for_template }.is_selected_by(node);
        if matched == Ok(false) || self.installation.leaves_out(request) {
            return None;
        }
        let object = if is_for_template { workloads::as_pod(request.object())? } else { request.object().clone() };
        let mut case = Case { rule, request, object, is_for_template, exempted: Vec::new() };
        let outcome = (|| {
            let mut context = Context::new(request, &case.object, &self.object.name, node);
            context.load(&node["context"]);
            if !conditions::hold(&node["preconditions"], &context)? || self.is_excepted(&mut case, &context)? {
                return Ok(Ruling::Skip);
            }
            body(&case, &context)
        })();
        let ruling = match (matched, outcome) {
            // Whoever the rule is for, it has nothing against this.
            (Err(_), Ok(Ruling::Skip)) => Ruling::Skip,
            (Err(_), Ok(Ruling::Pass)) if node.get("validate").is_some() => Ruling::Pass,
            (Err(error), _) => error.into(),
            (_, Err(Error::NoKey(_))) if !request.is_complete() => Ruling::Unknown(NO_DEFAULTS.to_owned()),
            (_, outcome) => outcome.unwrap_or_else(Ruling::from).doubted(self.installation.doubt()),
        };
        let is_enforced = self.is_enforced(node, request);
        Some(Judgement { rule: node["name"].text().into(), span: node.span_of("name"), is_enforced, ruling })
    }

    fn is_excepted(&self, case: &mut Case, context: &Context) -> Outcome<bool> {
        if self.exceptions.is_empty() {
            return Ok(false);
        }
        let name = case.rule.node["name"].text();
        let name = match (case.is_for_template, case.request.kind) {
            (false, _) => name.to_owned(),
            (true, "CronJob") => format!("autogen-cronjob-{name}"),
            (true, _) => format!("autogen-{name}"),
        };
        let names_it = |entry: &Node| {
            entry["policyName"].text().rsplit('/').next() == Some(&self.object.name)
                && entry["ruleNames"].items().iter().any(|pattern| wildcard(pattern.text(), &name))
        };
        for spec in
            self.exceptions.iter().map(|it| it.spec()).filter(|spec| spec["exceptions"].items().iter().any(names_it))
        {
            let candidate = Candidate { request: case.request, counts_as_pod: false };
            if candidate.is_selected_by(spec)? && conditions::hold(&spec["conditions"], context)? {
                match spec["podSecurity"].as_list().filter(|_| case.rule.node["validate"].get("podSecurity").is_some())
                {
                    Some(controls) => case.exempted.extend_from_slice(controls),
                    None => return Ok(true),
                }
            }
        }
        Ok(false)
    }

    /// An override whose namespaces are not known counts as Audit.
    fn is_enforced(&self, rule: &Node, request: &Request) -> bool {
        let spec = self.object.spec();
        let enforces = |action: &Node| action.text().eq_ignore_ascii_case("enforce");
        let overrides = [&rule["validate"]["failureActionOverrides"], &spec["validationFailureActionOverrides"]];
        for entry in overrides.into_iter().flat_map(Node::items) {
            let patterns = entry["namespaces"].items();
            let namespace = request.namespace_name().unwrap_or_default();
            let is_named = patterns.is_empty() || patterns.iter().any(|pattern| wildcard(pattern.text(), namespace));
            match matching::namespace_fits(&entry["namespaceSelector"], request) {
                Ok(true) if is_named => return enforces(&entry["action"]),
                Err(_) if is_named => return false,
                _ => {}
            }
        }
        let action = rule["validate"].get("failureAction").unwrap_or(&spec["validationFailureAction"]);
        (enforces(action) || rule.get("validate").is_none()) && spec["admission"].as_bool() != Some(false)
    }

    /// With `applyRules: One`, no rule is applied after one that has had its say.
    fn is_done(&self, judgements: &[Judgement]) -> bool {
        judgements.iter().any(|it| !matches!(it.ruling, Ruling::Skip))
            && self.object.spec()["applyRules"].text() == "One"
    }

    fn rules_with(&self, key: &'static str) -> impl Iterator<Item = &Rule<'a>> {
        self.rules.iter().filter(move |rule| rule.actions.contains(&key))
    }
}

const NO_DEFAULTS: &str = "it reads a field that may have a default in a CRD that is not available";

impl Engine for Policy<'_> {
    fn name(&self) -> Name {
        Name::of(self.object)
    }

    fn namespace(&self) -> Option<&str> {
        (self.object.kind == "Policy" && !self.object.namespace.is_empty()).then_some(&self.object.namespace)
    }

    fn concerns(&self, object: &Object, is_workload: bool) -> bool {
        is_workload || self.rules.iter().any(|it| it.may_match(&object.kind) || self.is_for_template(it, &object.kind))
    }

    fn mutate(&self, request: &mut Request) -> Vec<Judgement> {
        let mut judgements = Vec::new();
        for rule in self.rules_with("mutate") {
            let mut mutated = None;
            let judgement = self.apply(rule, request, |case, context| {
                let changed = mutate::apply(&rule.node["mutate"], case.object.clone(), context)?;
                if is_same(&changed, &case.object) {
                    return Ok(Ruling::Skip);
                }
                mutated = Some(if case.is_for_template {
                    workloads::with_pod(case.request.object(), &changed)
                } else {
                    changed
                });
                Ok(Ruling::Pass)
            });
            if let (Some(mutated), Some(Judgement { ruling: Ruling::Pass, .. })) = (mutated, &judgement) {
                request.replace(mutated);
            }
            judgements.extend(judgement);
            if self.is_done(&judgements) {
                break;
            }
        }
        judgements
    }

    fn validate(&self, request: &Request) -> Vec<Judgement> {
        let mut judgements = Vec::new();
        for rule in self.rules_with("validate") {
            if !self.is_done(&judgements) {
                judgements.extend(self.apply(rule, request, validate::apply));
            }
        }
        let needs_registry =
            |_: &Case, _: &Context| Err(Error::Unknown("it verifies images, which needs their registry"));
        judgements.extend(self.rules_with("verifyImages").filter_map(|rule| self.apply(rule, request, needs_registry)));
        judgements
    }

    fn generate(&self, request: &Request) -> Vec<Judgement> {
        self.rules_with("generate").filter_map(|rule| self.apply(rule, request, generate::apply)).collect()
    }
}
