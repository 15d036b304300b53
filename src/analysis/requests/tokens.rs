//! Whether a pod gets the token of its ServiceAccount.

use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::pods::Pod;
use crate::model::{Index, Object};

/// The `automountServiceAccountToken: false` that leaves the pod without a token. The pod's own setting outranks its
/// account's (`shouldAutomount` in plugin/pkg/admission/serviceaccount/admission.go of Kubernetes 1.34).
pub fn switched_off(index: &Index, object: &Object, pod: Pod) -> Option<Span> {
    const FIELD: &str = "automountServiceAccountToken";
    let name = pod.service_account().map_or("default", Node::text);
    let accounts = index.named("ServiceAccount", name).filter_map(|definition| definition.manifest());
    let accounts = accounts.filter(|account| account.namespace == object.namespace).map(|account| &account.node);
    let holder = std::iter::once(pod.spec).chain(accounts).find(|node| node[FIELD].as_bool().is_some())?;
    let mut mounts = pod.containers().flat_map(|container| container.all("volumeMounts.*.mountPath"));
    let has_token = holder[FIELD].is_true()
        || !pod.spec.all("volumes.*.projected.sources.*.serviceAccountToken").is_empty()
        || mounts.any(|path| path.text().contains("/serviceaccount"));
    (!has_token).then(|| holder.span_of(FIELD))
}
