//! The requests and limits of containers, and of a whole pod.

use crate::base::yaml::Node;
use crate::kube::quantity::Quantity;

pub fn quantity(node: &Node) -> Option<Quantity> {
    Quantity::parse(&node.as_scalar().filter(|_| !node.is_null())?.canonical())
}

/// Ephemeral containers have no resources.
pub fn containers(spec: &Node) -> impl Iterator<Item = &Node> {
    spec["containers"].items().iter().chain(spec["initContainers"].items())
}

/// `side` is `requests` or `limits`. As in `PodRequests` of k8s.io/component-helpers/resource, a sidecar adds to the
/// containers, and any other init container runs alone. None if nothing sets the resource, or if an amount is not known.
pub fn of_pod(spec: &Node, side: &str, resource: &str) -> Option<Quantity> {
    if let Some(own) = spec["resources"][side].get(resource) {
        return quantity(own);
    }
    let amount =
        |container: &Node| container["resources"][side].get(resource).map_or(Some(0), |it| Some(quantity(it)?.0));
    containers(spec).find(|container| container["resources"][side].get(resource).is_some())?;
    let mut running: i128 = 0;
    let mut peak = 0;
    for container in spec["initContainers"].items() {
        let with_it = running.saturating_add(amount(container)?);
        peak = peak.max(with_it);
        if container["restartPolicy"].text() == "Always" {
            running = with_it;
        }
    }
    for container in spec["containers"].items() {
        running = running.saturating_add(amount(container)?);
    }
    Some(Quantity(running.max(peak)))
}

pub fn show(amount: Quantity, resource: &str) -> String {
    amount.format(resource.ends_with("memory") || resource.ends_with("storage"))
}
