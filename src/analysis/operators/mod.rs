//! The operators whose source is in the project: the rights that their markers ask for, and the roles made of those.

mod markers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;

pub use markers::Marker;

use crate::base::directories;
use crate::base::source::path;
use crate::base::yaml::Node;
use crate::lang::shell::UNKNOWN;
use crate::model::rbac::Request;
use crate::project::Project;

#[derive(Default)]
pub struct Operator {
    pub markers: Vec<Marker>,
    /// What the operators in directories below it ask for. controller-gen may be told to read those too.
    pub asked_below: BTreeSet<Request>,
    /// The roles in the `rbac/role.yaml` files that controller-gen writes.
    pub roles: Vec<Node>,
    /// Its release of controller-runtime elects a leader with a Lease, and no longer with a ConfigMap alone.
    pub locks_a_lease: bool,
}

impl Operator {
    /// Each generated role's rules.
    pub fn rules(&self) -> impl Iterator<Item = &Node> + Clone {
        self.roles.iter().flat_map(|role| role["rules"].items())
    }
}

/// One for each Go module with markers, and each directory in it that has its own `config`.
pub fn find(project: &Project) -> Vec<Operator> {
    let files = &project.workspace.files;
    let is_own = |file: &Path| {
        let shown = files.display(file);
        !directories::is_sample(&shown) && !shown.split('/').any(|part| part == "vendor")
    };
    let is_source = |file: &Path| path::name(file).ends_with(".go") && !path::name(file).ends_with("_test.go");
    let sources = project.scan.files.par_iter().filter(|file| is_source(file) && is_own(file));
    let marked = sources.filter_map(|file| Some((file, markers::read(&*files.read(file).ok()?))));
    let marked: Vec<_> = marked.filter(|(_, markers)| !markers.is_empty()).collect();
    if marked.is_empty() {
        return Vec::new();
    }

    let mut by_root: BTreeMap<&Path, Operator> = BTreeMap::new();
    for file in project.scan.files.iter().filter(|file| path::name(file) == "go.mod") {
        by_root.entry(path::parent(file)).or_default().locks_a_lease =
            files.read(file).is_ok_and(|module| locks_a_lease(&module.text));
    }
    let is_role = |file: &Path| file.ends_with("role.yaml") && path::name(path::parent(file)).starts_with("rbac");
    for file in project.scan.files.iter().filter(|file| is_role(file) && is_own(file)) {
        let config = file.ancestors().find(|directory| path::name(directory) == "config");
        if let Some(root) = config.map(path::parent).filter(|root| root.starts_with(files.root())) {
            by_root.entry(root).or_default().roles.extend(roles_in(project, file));
        }
    }
    for (file, markers) in marked {
        let root = file.ancestors().find(|directory| by_root.contains_key(directory)).unwrap_or(files.root());
        for outer in root.ancestors().skip(1) {
            if let Some(operator) = by_root.get_mut(outer) {
                operator.asked_below.extend(markers.iter().flat_map(|marker| &marker.requests).cloned());
            }
        }
        by_root.entry(root).or_default().markers.extend(markers);
    }
    by_root.into_values().filter(|operator| !operator.markers.is_empty()).collect()
}

/// `NewResourceLock` in pkg/leaderelection/leader_election.go of controller-runtime has used Leases since 0.7.
fn locks_a_lease(go_mod: &str) -> bool {
    let version = go_mod.split_once("sigs.k8s.io/controller-runtime v0.").map(|(_, rest)| rest);
    version.and_then(|rest| rest.split('.').next()?.parse::<u32>().ok()).is_some_and(|minor| minor >= 7)
}

/// The Roles and ClusterRoles that a file spells out.
pub fn roles_in(project: &Project, file: &Path) -> Vec<Node> {
    let Ok(parsed) = project.workspace.yaml(file) else { return Vec::new() };
    let documents = parsed.documents.iter().map(|document| document.data());
    documents.filter(|node| matches!(node["kind"].text(), "Role" | "ClusterRole")).collect()
}

/// What a rule grants, as requests in any namespace and for any name. A copy of the rule may be narrowed in both.
pub fn requests_of(rule: &Node) -> Vec<Request> {
    let mut requests = Request::all_in(rule, Some(UNKNOWN));
    for request in requests.iter_mut().filter(|request| !request.is_url()) {
        request.name = Some(UNKNOWN.into());
    }
    requests
}
