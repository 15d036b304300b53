//! Sends the objects of a target through its engines.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::binding::Binding;
use super::compiled::{self, Policy};
use super::engine::{Compiled, Engine, Judgement, Name, Ruling};
use super::request::{Given, Request};
use super::{Cluster, GROUP, Verdict, built_in, cel_policy, conftest, gatekeeper, kyverno};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::{File, Span};
use crate::base::yaml::Node;
use crate::model::Object;

/// The policies of one entry of the config. They apply beside those that the target deploys.
pub struct Configured<'a> {
    pub objects: &'a [Object],
    /// Modules for conftest.
    pub rego: Vec<&'a File>,
    pub severity: Option<Severity>,
    pub applies_to: Box<dyn Fn(&Object) -> bool + 'a>,
}

struct Stage<'a> {
    engine: Box<dyn Engine + 'a>,
    name: Name,
    entry: Option<&'a Configured<'a>>,
}

pub struct Pipeline<'a> {
    cluster: &'a Cluster<'a>,
    stages: Vec<Stage<'a>>,
    /// The ValidatingAdmissionPolicies and their bindings.
    of_the_server: Vec<(&'a Object, Option<&'a Configured<'a>>)>,
    /// Why policies do not compile.
    pub problems: Vec<Finding>,
}

/// What becomes of one object in a policy's test.
pub struct Trial {
    /// Each with the name of its policy.
    pub judgements: Vec<(SmolStr, Judgement)>,
    pub mutated: Node,
}

/// Whether objects of this API group may be policies.
fn is_of_policies(object: &Object) -> bool {
    (object.group == GROUP && object.kind.contains("AdmissionPolicy"))
        || object.group.ends_with("kyverno.io")
        || object.group.ends_with(".gatekeeper.sh")
}

impl<'a> Pipeline<'a> {
    pub fn new(cluster: &'a Cluster<'a>, configured: &'a [Configured<'a>]) -> Pipeline<'a> {
        let mut pipeline = Pipeline { cluster, stages: Vec::new(), of_the_server: Vec::new(), problems: Vec::new() };
        let is_configured = |object: &&Object| {
            configured.iter().flat_map(|entry| entry.objects).any(|other| other.span() == object.span())
        };
        let deployed = cluster.index.objects().iter().filter(|object| is_of_policies(object));
        let deployed: Vec<&Object> = deployed.filter(|object| !is_configured(object)).collect();
        // A constraint may find its template, and a policy its exceptions, in another entry.
        let all: Vec<&Object> =
            deployed.iter().copied().chain(configured.iter().flat_map(|entry| entry.objects)).collect();
        pipeline.add_policies(&deployed, &all, None);
        for entry in configured {
            pipeline.add_policies(&entry.objects.iter().collect::<Vec<_>>(), &all, Some(entry));
            pipeline.add(conftest::compile(&entry.rego), Some(entry));
        }
        pipeline
    }

    fn add_policies(&mut self, policies: &[&'a Object], all: &[&'a Object], entry: Option<&'a Configured<'a>>) {
        let cluster = self.cluster;
        self.add(cel_policy::compile(cluster, policies, all), entry);
        self.add(kyverno::compile(cluster, policies, all), entry);
        self.add(gatekeeper::compile(cluster, policies, all), entry);
        for &object in policies.iter().filter(|it| it.group == GROUP && it.kind.starts_with("Validating")) {
            self.of_the_server.push((object, entry));
            self.problems.extend(compiled::problems(cluster.files, object));
        }
    }

    fn add(&mut self, compiled: Compiled<'a>, entry: Option<&'a Configured<'a>>) {
        self.problems.extend(compiled.problems);
        self.stages.extend(compiled.engines.into_iter().map(|engine| Stage { name: engine.name(), engine, entry }));
    }

    /// Applies the server's own plugins and all the policies to each object of the target.
    pub fn admit(mut self) -> Verdict {
        let cluster = self.cluster;
        self.add(built_in::compile(cluster), None);
        let mut verdict = Verdict::default();
        let of_kind = |kind: &'static str| self.of_the_server.iter().filter(move |(object, _)| object.kind == kind);
        let policies: Vec<Policy> =
            of_kind("ValidatingAdmissionPolicy").filter_map(|it| Policy::of(it.0, &mut verdict)).collect();
        let bindings = of_kind("ValidatingAdmissionPolicyBinding").filter_map(|(binding, entry)| {
            let policy = policies.iter().find(|policy| policy.object.name == binding.spec()["policyName"].text())?;
            Some((Binding::new(binding, policy), *entry))
        });
        let bindings: Vec<_> = bindings.collect();
        let mut by_namespace: FxHashMap<Option<&str>, Vec<&Stage>> = FxHashMap::default();
        for stage in &self.stages {
            by_namespace.entry(stage.engine.namespace()).or_default().push(stage);
        }

        for object in cluster.index.objects().iter().filter(|object| !is_exempt(object)) {
            let is_meant = |entry: Option<&Configured>| entry.is_none_or(|entry| (entry.applies_to)(object));
            let is_workload = cluster.index.pod(object).is_some();
            let near =
                [None, Some(object.namespace.as_str())].into_iter().filter_map(|key| by_namespace.get(&key)).flatten();
            let stages: Vec<&Stage> =
                near.copied().filter(|it| it.engine.concerns(object, is_workload) && is_meant(it.entry)).collect();
            if stages.is_empty() && bindings.is_empty() {
                continue;
            }
            let requests = self.mutated_requests(object, &stages, &mut verdict);
            // A denied workload creates no pods, and a warning about it need not be repeated for them.
            for (binding, _) in bindings.iter().filter(|(_, entry)| is_meant(*entry)) {
                let _ = requests.iter().any(|request| binding.objects_to(cluster, request, &mut verdict));
            }
            for stage in stages {
                let known = verdict.findings.len();
                for request in &requests {
                    self.report(stage, request, stage.engine.validate(request), &mut verdict);
                    if verdict.findings.len() > known {
                        break;
                    }
                }
            }
        }
        for stage in self.stages.iter().filter(|stage| stage.entry.is_none() && stage.engine.has_untyped_mutations()) {
            if !verdict.tried.contains(&stage.name.span) {
                verdict.skip(&stage.name, Span::NONE, "it fits no manifest, so its mutations were not run".to_owned());
            }
        }
        verdict
    }

    /// The request for the object, and those for what its controller creates from the mutated object.
    fn mutated_requests(&self, object: &'a Object, stages: &[&Stage], verdict: &mut Verdict) -> Vec<Request<'a>> {
        let mut mutate = |mut request: Request<'a>| {
            for stage in stages {
                let judgements = stage.engine.mutate(&mut request);
                if judgements.iter().any(|it| matches!(it.ruling, Ruling::Unknown(_) | Ruling::Error(_))) {
                    request.may_be_changed_by = Some(stage.name.title.clone());
                }
                self.report(stage, &request, judgements, verdict);
            }
            request
        };
        let own = mutate(Request::of(self.cluster, object));
        let created: Vec<Request> = own.of_controllers().into_iter().map(mutate).collect();
        std::iter::once(own).chain(created).collect()
    }

    fn report(&self, stage: &Stage, request: &Request, judgements: Vec<Judgement>, verdict: &mut Verdict) {
        for judgement in judgements {
            verdict.add(self.cluster, &stage.name, request, judgement, stage.entry.and_then(|entry| entry.severity));
        }
    }

    /// Applies the policies to an object as it is written, as their own test runners do.
    pub fn try_out(&self, object: &Object, given: Given) -> Trial {
        let mut request = Request::in_a_test(self.cluster, object, given);
        let mut judgements = Vec::new();
        let mut keep = |stage: &Stage, found: Vec<Judgement>| {
            judgements.extend(found.into_iter().map(|judgement| (stage.name.name.clone(), judgement)));
        };
        for stage in &self.stages {
            keep(stage, stage.engine.mutate(&mut request));
        }
        for stage in &self.stages {
            keep(stage, stage.engine.validate(&request));
            keep(stage, stage.engine.generate(&request));
        }
        Trial { judgements, mutated: request.object().clone() }
    }

    /// Whether a policy of this name is run by [`Pipeline::try_out`].
    pub fn tries(&self, name: &str) -> bool {
        self.stages.iter().any(|stage| stage.name.name == name)
    }
}

/// No policy applies to the server's policies and bindings, so that none can keep itself from being corrected.
fn is_exempt(object: &Object) -> bool {
    object.group == GROUP && object.kind.contains("AdmissionPolicy")
}
