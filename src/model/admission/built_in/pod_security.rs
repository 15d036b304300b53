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
        // Of two units that apply a namespace with different levels, the one that ran last has its way.
        let is_contested = |label: &Entry| {
            cluster.index.manifests_named(&namespace.name).iter().filter(|other| other.kind == "Namespace").any(
                |other| {
                    other.node["metadata"]["labels"]
                        .get(&label.key)
                        .is_some_and(|level| level.text() != label.value.text())
                },
            )
        };
        let mode = |mode: &str| {
            let label = labels.entry(&format!("pod-security.kubernetes.io/{mode}"))?;
            let version = pod_security::minor_of(labels[&format!("{}-version", label.key)].text());
            let minor = version.unwrap_or(u32::MAX).min(cluster.minor);
            let level = Level::parse(label.value.text())?;
            Some(PodSecurity { namespace, label, level, minor, is_enforced: mode == "enforce" && !is_contested(label) })
        };
        let enforced = mode("enforce");
        let advised = mode("audit").into_iter().chain(mode("warn")).max_by_key(|it| it.level);
        let advised = advised.filter(|it| enforced.as_ref().is_none_or(|enforced| it.level > enforced.level));
        enforced.into_iter().chain(advised)
    }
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
