//! What the API server is asked when an object is applied, and when its controller then makes others.

use std::cell::OnceCell;

use super::{Cluster, UNKNOWN, defaults, workloads};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::{self, kinds};
use crate::lang::cel::Value;
use crate::model::{Definition, Object};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Create,
    Update,
}

pub struct Request<'a> {
    /// The object in the repository.
    pub source: &'a Object,
    /// A controller creates the requested object from `source`.
    pub is_from_controller: bool,
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    /// What its resource may be called, the likeliest first.
    pub plurals: Vec<String>,
    pub is_namespaced: bool,
    written: Node,
    /// The defaulted object, and whether all its defaults are known.
    object: OnceCell<(Node, bool)>,
    cluster: &'a Cluster<'a>,
    namespace: OnceCell<Namespace>,
}

pub struct Namespace {
    pub node: Node,
    /// False if only the namespace's name is known.
    pub is_known: bool,
}

impl Operation {
    pub fn name(self) -> &'static str {
        if self == Operation::Create { "CREATE" } else { "UPDATE" }
    }
}

impl<'a> Request<'a> {
    /// The request for the object itself, and then those for what its controller creates.
    pub fn all_for(cluster: &'a Cluster<'a>, source: &'a Object) -> Vec<Request<'a>> {
        let created = workloads::created_from(cluster.index, source).into_iter();
        let created = created.map(|workloads::Created { api_version, kind, node }| Request {
            is_from_controller: true,
            ..Request::new(cluster, source, api_version, kind, node)
        });
        std::iter::once(Request::of(cluster, source)).chain(created).collect()
    }

    pub fn of(cluster: &'a Cluster<'a>, source: &'a Object) -> Request<'a> {
        let mut node = source.node.clone();
        for applier in cluster.appliers.get(source.unit).into_iter().flatten() {
            mark(&mut node, applier);
        }
        Request::new(cluster, source, source.api_version(), &source.kind, node)
    }

    fn new(
        cluster: &'a Cluster<'a>,
        source: &'a Object,
        api_version: &'a str,
        kind: &'a str,
        written: Node,
    ) -> Request<'a> {
        let (group, version) = kube::split_api_version(api_version);
        let (plurals, is_namespaced) = resource(cluster, group, kind);
        Request {
            source,
            is_from_controller: false,
            group,
            version,
            kind,
            plurals,
            is_namespaced,
            written,
            object: OnceCell::new(),
            cluster,
            namespace: OnceCell::new(),
        }
    }

    pub fn name(&self) -> &str {
        self.written["metadata"]["name"].text()
    }

    pub fn namespace_name(&self) -> Option<&str> {
        self.is_namespaced.then_some(if self.source.namespace.is_empty() { UNKNOWN } else { &self.source.namespace })
    }

    fn defaulted(&self) -> &(Node, bool) {
        self.object.get_or_init(|| defaults::as_admitted(self.cluster, &self.written, self.namespace_name()))
    }

    /// The object as admission sees it.
    pub fn object(&self) -> &Node {
        &self.defaulted().0
    }

    /// Whether a field that it lacks is known to have no default.
    pub fn is_complete(&self) -> bool {
        self.defaulted().1
    }

    /// What a `namespaceSelector` is matched against. None for an object that lies in none.
    pub fn namespace(&self) -> Option<&Namespace> {
        if (self.group, self.kind) == ("", "Namespace") {
            return Some(self.namespace.get_or_init(|| Namespace { node: self.object().clone(), is_known: true }));
        }
        let name = self.namespace_name()?;
        Some(self.namespace.get_or_init(|| {
            let manifest = self.cluster.index.named("Namespace", name).find_map(Definition::manifest);
            let is_built_in = matches!(name, "default" | "kube-system" | "kube-public" | "kube-node-lease");
            Namespace {
                node: defaults::as_admitted(
                    self.cluster,
                    &manifest.map_or_else(|| bare_namespace(name), |it| it.node.clone()),
                    None,
                )
                .0,
                is_known: manifest.is_some() || (is_built_in && self.cluster.is_complete),
            }
        }))
    }

    /// The variable `namespaceObject`.
    pub fn namespace_value(&self) -> Value<'_> {
        match self.namespace().filter(|_| self.is_namespaced) {
            None => Value::Null,
            Some(Namespace { node, is_known: true }) => Value::of(node),
            Some(Namespace { node, .. }) => {
                let name = Value::of(&node["metadata"]["name"]);
                let metadata = [("name", name), ("labels", Value::Unknown), ("annotations", Value::Unknown)];
                Value::record([
                    ("metadata", Value::record(metadata)),
                    ("spec", Value::Unknown),
                    ("status", Value::Unknown),
                ])
            }
        }
    }

    /// The variable `request`.
    pub fn value(&self, operation: Operation) -> Value<'_> {
        let kind = self.with_group_and_version("kind", self.kind);
        let resource = self.with_group_and_version("resource", &self.plurals[0]);
        let metadata = &self.object()["metadata"];
        let namespace = if (self.group, self.kind) == ("", "Namespace") { "name" } else { "namespace" };
        let fields = [
            ("kind", kind.clone()),
            ("requestKind", kind),
            ("resource", resource.clone()),
            ("requestResource", resource),
            ("name", Value::of(&metadata["name"])),
            ("operation", operation.name().into()),
            ("dryRun", false.into()),
            ("uid", Value::Unknown),
            ("userInfo", Value::Unknown),
            ("options", Value::Unknown),
        ];
        Value::record(fields.into_iter().chain(metadata.get(namespace).map(|name| ("namespace", Value::of(name)))))
    }

    /// A record such as `request.kind`, whose third field is `key`.
    fn with_group_and_version(&self, key: &'static str, name: &str) -> Value<'_> {
        Value::record([("group", self.group.into()), ("version", self.version.into()), (key, name.into())])
    }

    /// "Deployment shop/web", or "the pods of Deployment shop/web".
    pub fn title(&self) -> String {
        match self.kind {
            _ if !self.is_from_controller => self.source.title(),
            "Pod" => format!("the pods of {}", self.source.title()),
            kind => format!("the {kind}s of {}", self.source.title()),
        }
    }

    pub fn span(&self, last_read: Span) -> Span {
        if self.source.has_generated_map_at(last_read) { self.source.span() } else { last_read.or(self.source.span()) }
    }
}

/// Adds the labels and annotations by which a controller knows what it has applied.
fn mark(object: &mut Node, applier: &Object) {
    if applier.group == "argoproj.io" {
        return add_metadata(object, "annotations", "argocd.argoproj.io/tracking-id", UNKNOWN);
    }
    add_metadata(object, "labels", &format!("{}/name", applier.group), &applier.name);
    add_metadata(object, "labels", &format!("{}/namespace", applier.group), &applier.namespace);
    if applier.kind == "HelmRelease" {
        add_metadata(object, "labels", "app.kubernetes.io/managed-by", "Helm");
        add_metadata(object, "annotations", "meta.helm.sh/release-name", UNKNOWN);
        add_metadata(object, "annotations", "meta.helm.sh/release-namespace", UNKNOWN);
    }
}

/// What the resource of a kind may be called, and whether it is namespaced.
pub fn resource(cluster: &Cluster, group: &str, kind: &str) -> (Vec<String>, bool) {
    if let Some(known) = kinds::find(group, kind) {
        return (vec![known.plural.to_owned()], known.namespaced);
    }
    let mut specs = cluster.index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition").map(Object::spec);
    match specs.find(|spec| spec["group"].text() == group && spec["names"]["kind"].text() == kind) {
        Some(spec) => (vec![spec["names"]["plural"].text().to_owned()], spec["scope"].text() != "Cluster"),
        None => (kinds::plurals(&kind.to_lowercase()), !kinds::is_cluster_wide(group, kind)),
    }
}

/// Stands in for a namespace that has no manifest.
fn bare_namespace(name: &str) -> Node {
    workloads::object("v1", "Namespace", &Node::default(), name, Node::default())
}

/// `map` is `labels` or `annotations`. A value that the object has already is kept.
fn add_metadata(object: &mut Node, map: &str, key: &str, value: &str) {
    let map = object.make_map(&["metadata", map], Span::NONE);
    if map.get(key).is_none() {
        map.set(key, Node::string(value, Span::NONE));
    }
}
