//! What Argo CD's Applications do that their AppProjects do not permit.
//!
//! Argo CD checks the spec in `ValidatePermissions` (util/argo/argo.go, 3.6), and each object in
//! `validateSyncPermissions` (controller/sync.go).

use rustc_hash::{FxHashMap, FxHashSet};

use super::prerequisites::is_initial_namespace;
use crate::base::diagnostic::Assumption;
use crate::base::yaml::Node;
use crate::deploy::argo::sync::SyncStep;
use crate::deploy::argo::{AppProject, GROUP, is_application, sources_of};
use crate::kube;
use crate::model::{Definition, Index, Object};
use crate::project::{Project, Target, TargetKind};

pub struct Forbidden<'a> {
    pub application: &'a Object,
    pub project: &'a Object,
    pub what: What<'a>,
}

pub enum What<'a> {
    /// The Application lies in a namespace that the project's `sourceNamespaces` lacks.
    OwnNamespace,
    /// The `repoURL` of a source.
    Repository(&'a Node),
    Destination,
    /// The first object in a namespace that is no destination.
    Namespace(&'a Object),
    /// The first object of a kind that this list of the project keeps out.
    Kind(&'a Object, &'static str),
    /// The namespace that `CreateNamespace=true` makes.
    CreatedNamespace(&'static str),
}

pub fn forbidden<'a>(project: &'a Project, target: &'a Target) -> Vec<Forbidden<'a>> {
    let mut objects: FxHashMap<usize, Vec<&Object>> = FxHashMap::default();
    for object in target.index.objects() {
        objects.entry(object.unit).or_default().push(object);
    }
    let family = family(project, target);
    let mut found = Vec::new();
    for (position, unit) in target.units.iter().enumerate() {
        let Some(application) = unit.declared_by.as_ref().filter(|object| is_application(object)) else { continue };
        let Some(home) = family.iter().map(|it| &it.index).find(|index| holds(index, application)) else { continue };
        let Some(project) = project_of(home, application) else { continue };
        let judge = Judge { target, home, application, project: AppProject(project) };
        // The namespaces of a chart that nothing installs are a guess.
        let knows_namespaces = !unit.assumptions.iter().any(Assumption::is_about_defaults);
        let all = match knows_namespaces && !judge.project.admits_namespace(&application.namespace) {
            true => vec![What::OwnNamespace],
            false => judge.run(objects.get(&position).map_or(&[], Vec::as_slice)),
        };
        found.extend(all.into_iter().map(|what| Forbidden { application, project, what }));
    }
    found
}

/// The target that declares the Applications, and then those that it deploys to.
fn family<'a>(project: &'a Project, target: &'a Target) -> Vec<&'a Target> {
    let alike = project.targets.iter().filter(|other| other.path.as_os_str() == target.path.as_os_str());
    let origin = match target.kind {
        TargetKind::Destination => alike.clone().find(|other| is_destination_of(target, other)).unwrap_or(target),
        _ => target,
    };
    std::iter::once(origin).chain(alike.filter(|other| is_destination_of(other, origin))).collect()
}

fn is_destination_of(target: &Target, origin: &Target) -> bool {
    target.kind == TargetKind::Destination
        && origin.kind != TargetKind::Destination
        && target.name.strip_prefix(&origin.name).is_some_and(|rest| rest.starts_with(':'))
}

fn holds(index: &Index, application: &Object) -> bool {
    let mut namesakes = index.named(&application.kind, &application.name).filter_map(Definition::manifest);
    namesakes.any(|object| object.namespace == application.namespace)
}

/// None unless one project is certain to be meant. Each instance of Argo CD has a `default` of its own.
fn project_of<'a>(home: &'a Index, application: &Object) -> Option<&'a Object> {
    let name = application.spec()["project"].non_empty().unwrap_or("default");
    let mut projects: Vec<&Object> =
        home.namesakes(GROUP, "AppProject", name).into_iter().filter_map(Definition::manifest).collect();
    if name == "default" || projects.iter().any(|project| project.namespace == application.namespace) {
        projects.retain(|project| project.namespace == application.namespace);
    }
    let first = *projects.first()?;
    projects.iter().all(|other| other.spec() == first.spec()).then_some(first)
}

struct Judge<'a> {
    target: &'a Target,
    /// The objects of the cluster that Argo CD runs in.
    home: &'a Index,
    application: &'a Object,
    project: AppProject<'a>,
}

impl<'a> Judge<'a> {
    fn run(&self, objects: &[&'a Object]) -> Vec<What<'a>> {
        let spec = self.application.spec();
        let mut found = Vec::new();
        for url in sources_of(spec).iter().map(|source| &source["repoURL"]).filter(|url| url.non_empty().is_some()) {
            if !self.project.permits_repository(url.text()) && !self.may_have_scoped("repository") {
                found.push(What::Repository(url));
            }
        }
        let own_namespace = spec["destination"]["namespace"].text();
        let is_destination_forbidden = self.forbids_namespace(own_namespace);
        if is_destination_forbidden {
            found.push(What::Destination);
        }
        let mut kinds = FxHashSet::default();
        let mut namespaces = FxHashSet::from_iter(["", own_namespace]);
        for &object in objects.iter().filter(|object| SyncStep::of(object).is_some()) {
            if let Some(list) = self.list_against(object)
                && kinds.insert((&object.group, &object.kind))
            {
                found.push(What::Kind(object, list));
            }
            if !is_destination_forbidden
                && self.is_namespaced(object) == Some(true)
                && namespaces.insert(&object.namespace)
                && self.forbids_namespace(&object.namespace)
            {
                found.push(What::Namespace(object));
            }
        }
        if let Some(list) = self.project.list_against("", "Namespace", own_namespace, false)
            && self.creates_namespace(own_namespace)
        {
            found.push(What::CreatedNamespace(list));
        }
        found
    }

    fn forbids_namespace(&self, namespace: &str) -> bool {
        !self.project.permits_destination(&self.application.spec()["destination"], namespace)
            && !self.may_have_scoped("cluster")
    }

    /// Whether a Secret of this type names a project, which then also permits that repository or cluster
    /// (`GetAppProjectByName` in util/argo/argo.go).
    fn may_have_scoped(&self, secret_type: &str) -> bool {
        self.home.objects().iter().filter(|object| object.kind.ends_with("Secret")).any(|secret| {
            let mut has_type = false;
            let mut has_project = false;
            secret.node.walk(&mut |node| {
                has_type |= node["argocd.argoproj.io/secret-type"].text() == secret_type;
                has_project |=
                    node.get("project").is_some() || node.text() == "project" || node.get("dataFrom").is_some();
            });
            has_type && has_project
        })
    }

    /// A kind whose scope is not known is kept out only if it would be in either.
    fn list_against(&self, object: &Object) -> Option<&'static str> {
        let as_namespaced = self.project.list_against(&object.group, &object.kind, &object.name, true);
        let as_cluster_wide = self.project.list_against(&object.group, &object.kind, &object.name, false);
        as_namespaced.or(as_cluster_wide)?;
        match self.is_namespaced(object) {
            Some(true) => as_namespaced,
            Some(false) => as_cluster_wide,
            None if kube::kinds::is_cluster_wide(&object.group, &object.kind) => as_namespaced.and(as_cluster_wide),
            None => as_cluster_wide.and(as_namespaced),
        }
    }

    fn is_namespaced(&self, object: &Object) -> Option<bool> {
        if let Some(kind) = kube::kinds::find(&object.group, &object.kind) {
            return Some(kind.namespaced);
        }
        let mut crds = self.target.index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition").map(Object::spec);
        let crd = crds.find(|crd| crd["group"].text() == object.group && crd["names"]["kind"].text() == object.kind)?;
        Some(crd["scope"].text() == "Namespaced")
    }

    /// Argo CD leaves a namespace alone that exists, unless it manages its metadata (controller/sync_namespace.go).
    fn creates_namespace(&self, name: &str) -> bool {
        if name.is_empty() || !asks_for_namespace(self.application) {
            return false;
        }
        let index = &self.target.index;
        let may_exist = is_initial_namespace(name)
            || name == self.application.namespace
            || index.is_external("Namespace", "", name)
            || index.named("Namespace", name).any(|definition| !self.is_equally_forbidden(definition));
        !may_exist || !self.application.spec()["syncPolicy"]["managedNamespaceMetadata"].is_null()
    }

    /// Whether an Application of the same project makes this Namespace, or an ApplicationSet for its Applications.
    fn is_equally_forbidden(&self, namespace: Definition) -> bool {
        namespace.source().is_some_and(|maker| {
            maker.is(GROUP, "ApplicationSet")
                || (is_application(maker) && maker.spec()["project"].text() == self.project.0.name)
        })
    }
}

fn asks_for_namespace(application: &Object) -> bool {
    application.spec()["syncPolicy"]["syncOptions"].items().iter().any(|option| option.text() == "CreateNamespace=true")
}
