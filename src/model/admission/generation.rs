//! What a target's policies generate and change, for those who ask about other objects than the admitted one.

use super::engine::Ruling;
use super::request::Request;
use super::{Cluster, cel_policy, kyverno};
use crate::base::config::KindName;
use crate::base::source::Files;
use crate::base::yaml::{Node, Spanned};
use crate::kube;
use crate::model::{Cause, Index, Object, RuntimeObject, Site};

#[derive(Default)]
pub struct Generation {
    pub objects: Vec<Object>,
    /// The first policy that generates objects of the kinds.
    pub generator: Option<Cause>,
    /// The first policy that may generate more than `objects`.
    pub undecided: Option<Cause>,
}

/// Runs the Kyverno policies that generate one of `kinds` on the target's objects.
pub fn generate(files: &Files, index: &Index, kinds: &[&str]) -> Generation {
    let mut generation = Generation::default();
    let cluster = Cluster::of(files, index);
    for policy in generators(index, kinds) {
        let cause = Cause::UnreadPolicy(Site::of(policy));
        let engines = kyverno::compile(&cluster, &[policy], &[]).engines.into_iter();
        let Some(engine) = engines.chain(cel_policy::compile(&cluster, &[policy], &[]).engines).next() else {
            continue;
        };
        // Only the object itself is sent, and not what controllers make of it.
        let triggers = index.objects().iter().filter(|object| engine.concerns(object, false));
        for judgement in triggers.flat_map(|object| engine.generate(&Request::of(&cluster, object))) {
            match judgement.ruling {
                Ruling::Generated(nodes) => {
                    let objects = nodes.into_iter().map(|node| Object::new(node, "", policy.unit));
                    generation.objects.extend(objects.filter(|object| kinds.contains(&object.kind.as_str())));
                }
                Ruling::Unknown(_) => generation.undecided = generation.undecided.or(Some(cause.clone())),
                Ruling::Pass | Ruling::Skip | Ruling::Fail(_) | Ruling::Error(_) => {}
            }
        }
        generation.generator.get_or_insert(cause);
    }
    generation
}

/// The Kyverno policies that may generate an object whose kind has one of `kinds` in it.
pub fn generators<'a>(index: &'a Index, kinds: &[&str]) -> impl Iterator<Item = &'a Object> {
    let policies =
        ["ClusterPolicy", "Policy", "GeneratingPolicy"].into_iter().flat_map(|kind| index.of_any_group(kind));
    policies.filter(|policy| may_generate(policy, kinds))
}

fn may_generate(policy: &Object, kinds: &[&str]) -> bool {
    let spec = policy.spec();
    let paths = ["rules.*.generate.kind", "rules.*.generate.foreach.*.kind", "rules.*.generate.cloneList.kinds.*"];
    let of_cel =
        ["generate.*.expression", "variables.*.expression"].into_iter().filter(|_| policy.kind == "GeneratingPolicy");
    let mut texts = paths.into_iter().chain(of_cel).flat_map(|path| spec.all(path)).map(Node::text);
    // An expression that copies an object names its resource, as in `networkpolicies`.
    texts.any(|text| kinds.iter().any(|kind| text.to_lowercase().contains(kind.to_lowercase().trim_end_matches('y'))))
}

/// The target's mutating policies, each with a part that says what it changes.
pub fn mutations(index: &Index) -> Vec<(&Object, &Node)> {
    let of_kyverno = ["ClusterPolicy", "Policy"].map(|kind| (kind, "spec.rules.*.mutate"));
    let of_cel = ["MutatingPolicy", "MutatingAdmissionPolicy"].map(|kind| (kind, "spec.mutations"));
    let of_gatekeeper = ["Assign", "AssignMetadata"].map(|kind| (kind, "spec.location"));
    let kinds = of_kyverno.into_iter().chain(of_cel).chain(of_gatekeeper);
    let policies = kinds.flat_map(|(kind, path)| index.of_any_group(kind).map(move |policy| (policy, path)));
    policies.flat_map(|(policy, path)| policy.node.all(path).into_iter().map(move |part| (policy, part))).collect()
}

/// What the target's GeneratingPolicies make, each with the position of its policy in the index.
/// `rules/tables/made-at-run-time.yaml` has the rules of a ClusterPolicy, which need no evaluation.
pub fn generated(files: &Files, index: &Index) -> Vec<(usize, RuntimeObject)> {
    let mut made = Vec::new();
    for policy in index.of_kind(cel_policy::KYVERNO_GROUP, "GeneratingPolicy") {
        let cluster = Cluster::of(files, index);
        let Some(engine) = cel_policy::compile(&cluster, &[policy], &[]).engines.pop() else { continue };
        let position = index.objects().iter().position(|other| std::ptr::eq(other, policy)).unwrap_or_default();
        let triggers = index.objects().iter().filter(|object| engine.concerns(object, false));
        let judgements = triggers.flat_map(|object| engine.generate(&Request::of(&cluster, object)));
        for judgement in judgements {
            let Ruling::Generated(nodes) = judgement.ruling else { continue };
            made.extend(nodes.iter().map(|node| (position, runtime_object(node, policy))));
        }
    }
    made
}

fn runtime_object(node: &Node, policy: &Object) -> RuntimeObject {
    let at_policy = |text: &str| Spanned { value: text.into(), span: policy.span() };
    let metadata = &node["metadata"];
    RuntimeObject {
        kind: KindName { kind: node["kind"].text().into(), group: kube::group(node).into() },
        namespace: metadata["namespace"].non_empty().map(Into::into),
        name: at_policy(metadata["name"].text()),
        keys: node["data"].keys().chain(node["stringData"].keys()).map(at_policy).collect(),
        open: false,
    }
}
