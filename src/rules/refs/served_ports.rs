//! The ports of each workload that Services send to.

use std::cell::OnceCell;
use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::analysis::selectors::Selection;
use crate::model::Object;
use crate::model::network::target_port;
use crate::project::Target;

pub struct ServedPorts<'a> {
    analysis: &'a Analysis<'a>,
    target: &'a Target,
    /// Numbers and names, by the address of the workload. Most targets never ask.
    by_workload: OnceCell<FxHashMap<*const Object, FxHashSet<&'a str>>>,
}

impl<'a> ServedPorts<'a> {
    pub fn new(analysis: &'a Analysis<'a>, target: &'a Target) -> ServedPorts<'a> {
        ServedPorts { analysis, target, by_workload: OnceCell::new() }
    }

    pub fn of<'s>(&'s self, workload: &Object) -> impl Iterator<Item = &'s str> + use<'s, 'a> {
        self.set_of(workload).into_iter().flatten().copied()
    }

    pub fn has(&self, workload: &Object, port: &str) -> bool {
        self.set_of(workload).is_some_and(|ports| ports.contains(port))
    }

    fn set_of(&self, workload: &Object) -> Option<&FxHashSet<&'a str>> {
        self.by_workload.get_or_init(|| self.collect()).get(&ptr::from_ref(workload))
    }

    fn collect(&self) -> FxHashMap<*const Object, FxHashSet<&'a str>> {
        let mut served: FxHashMap<*const Object, FxHashSet<&str>> = FxHashMap::default();
        for selection in services(self.analysis, self.target) {
            let ports = selection.selector.owner.spec()["ports"].items();
            for workload in selection.matches() {
                let sent_to = ports.iter().filter_map(|port| target_port(port).non_empty());
                served.entry(workload).or_default().extend(sent_to);
            }
        }
        served
    }
}

pub fn services<'a>(analysis: &'a Analysis, target: &'a Target) -> impl Iterator<Item = Selection<'a>> {
    analysis.selections(target).filter(|selection| selection.selector.owner.is("", "Service"))
}
