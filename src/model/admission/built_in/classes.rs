//! The Priority and RuntimeClass plugins: a pod's class must exist.

use super::enforced;
use crate::base::source::Span;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::kube::is_literal_name;
use crate::model::admission::Cluster;
use crate::model::admission::engine::{Engine, Judgement, Name, Objection, Ruling};
use crate::model::admission::request::Request;
use crate::model::{Lookup, Object};

/// The field of a pod, with the group and kind that it names.
pub const CLASSES: [(&str, &str, &str); 2] =
    [("priorityClassName", "scheduling.k8s.io", "PriorityClass"), ("runtimeClassName", "node.k8s.io", "RuntimeClass")];
/// The server makes these.
pub const SYSTEM_CLASSES: [&str; 2] = ["system-cluster-critical", "system-node-critical"];
const MAY_BE_PROVIDED: &str = "a cloud or a distribution may make the class; `external` in .seaworthy.yaml says so";

pub struct Classes<'a> {
    pub cluster: &'a Cluster<'a>,
}

impl Classes<'_> {
    fn objection(&self, name: &Node, group: &str, kind: &str) -> Option<Objection> {
        let index = self.cluster.index;
        let text = name.non_empty().filter(|text| is_literal_name(text) && !SYSTEM_CLASSES.contains(text))?;
        let lookup = index.find(group, kind, "", text);
        let known = index.of_kind(group, kind).map(|class| class.name.as_str());
        let meant =
            typo::clear_match(text, known.chain(SYSTEM_CLASSES.into_iter().filter(|_| kind == "PriorityClass")));
        let is_absent = self.cluster.is_complete && matches!(lookup, Lookup::Absent);
        if matches!(lookup, Lookup::Present(_)) || index.is_external(kind, "", text) || (!is_absent && meant.is_none())
        {
            return None;
        }
        let hint = meant.map(|meant| format!(", but there is `{meant}`")).unwrap_or_default();
        let doubt = (!is_absent || meant.is_none()).then_some(MAY_BE_PROVIDED);
        Some(Objection { doubt, ..Objection::new(format!("there is no {kind} `{text}`{hint}"), name.span) })
    }
}

impl Engine for Classes<'_> {
    fn name(&self) -> Name {
        Name { title: "the API server".to_owned(), name: "classes".into(), span: Span::NONE }
    }

    fn concerns(&self, object: &Object, _is_workload: bool) -> bool {
        self.cluster
            .index
            .pod(object)
            .is_some_and(|pod| CLASSES.iter().any(|(field, ..)| pod.spec.get(field).is_some()))
    }

    fn validate(&self, request: &Request) -> Vec<Judgement> {
        let spec = &request.without_defaults()["spec"];
        let classes = CLASSES.into_iter().filter(|_| request.kind == "Pod");
        enforced(
            Span::NONE,
            Ruling::of(classes.filter_map(|(field, group, kind)| self.objection(&spec[field], group, kind)).collect()),
        )
    }
}
