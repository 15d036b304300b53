//! The PodSecurity plugin: the labels of a Namespace.

use crate::base::yaml::Entry;
use crate::kube::pod_security::{self, Level};
use crate::kube::pods::Pod;
use crate::model::Object;
use crate::model::admission::Cluster;
use crate::model::admission::engine::{Engine, Judgement, Name, Objection, Ruling};
use crate::model::admission::request::Request;

/// One mode of one namespace.
pub struct PodSecurity<'a> {
    namespace: &'a Object,
    label: &'a Entry,
    level: Level,
    minor: u32,
    is_enforced: bool,
}

impl<'a> PodSecurity<'a> {
    /// `enforce`, and the stricter of `warn` and `audit` if that asks for more.
    pub fn of(cluster: &'a Cluster<'a>, namespace: &'a Object) -> impl Iterator<Item = PodSecurity<'a>> {
        let labels = &namespace.node["metadata"]["labels"];
        let mode = |mode: &str| {
            let label = labels.entry(&format!("pod-security.kubernetes.io/{mode}"))?;
            let version = pod_security::minor_of(labels[&format!("{}-version", label.key)].text());
            let minor = version.unwrap_or(u32::MAX).min(cluster.minor);
            let level = Level::parse(label.value.text())?;
            let is_enforced = mode == "enforce" && !is_contested(cluster, namespace, label);
            Some(PodSecurity { namespace, label, level, minor, is_enforced })
        };
        let enforced = mode("enforce");
        let advised = mode("audit").into_iter().chain(mode("warn")).max_by_key(|it| it.level);
        let advised = advised.filter(|it| enforced.as_ref().is_none_or(|enforced| it.level > enforced.level));
        enforced.into_iter().chain(advised)
    }
}

/// Whether another manifest of the namespace gives the label another value. The one that is applied last has its way.
fn is_contested(cluster: &Cluster, namespace: &Object, label: &Entry) -> bool {
    let manifests = cluster.index.manifests_named(&namespace.name);
    let namespaces = manifests.iter().filter(|other| other.kind == "Namespace");
    let mut levels = namespaces.filter_map(|other| other.node["metadata"]["labels"].get(&label.key));
    levels.any(|level| level.text() != label.value.text())
}

impl Engine for PodSecurity<'_> {
    fn name(&self) -> Name {
        let title = format!("the {} Pod Security of {}", self.level.name(), self.namespace.title());
        Name { title, name: format!("pod-security-{}", self.level.name()).into(), span: self.label.span() }
    }

    fn namespace(&self) -> Option<&str> {
        Some(&self.namespace.name)
    }

    fn concerns(&self, _object: &Object, is_workload: bool) -> bool {
        is_workload
    }

    fn validate(&self, request: &Request) -> Vec<Judgement> {
        if request.kind != "Pod" {
            return Vec::new();
        }
        let object = request.without_defaults();
        let breaches = pod_security::breaches(
            Pod { metadata: &object["metadata"], spec: &object["spec"] },
            self.level,
            self.minor,
        );
        let ruling =
            Ruling::of(breaches.iter().map(|breach| Objection::new(breach.to_string(), breach.span)).collect());
        vec![Judgement { rule: "".into(), span: self.label.span(), is_enforced: self.is_enforced, ruling }]
    }
}
