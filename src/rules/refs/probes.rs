//! The probes of a container that connect to a port.

use crate::base::yaml::Node;
use crate::kube::pods::PROBES;

pub struct Probe<'a> {
    /// Such as `livenessProbe`.
    pub field: &'static str,
    /// Such as `httpGet`.
    pub handler: &'static str,
    pub action: &'a Node,
}

impl Probe<'_> {
    /// None if the port is given by its name.
    pub fn number(&self) -> Option<u16> {
        self.action["port"].text().parse().ok()
    }
}

pub fn probes(container: &Node) -> impl Iterator<Item = Probe<'_>> {
    let all = PROBES.into_iter().flat_map(move |field| {
        ["httpGet", "tcpSocket", "grpc"].map(|handler| Probe { field, handler, action: &container[field][handler] })
    });
    all.filter(|probe| probe.action["port"].non_empty().is_some())
}
