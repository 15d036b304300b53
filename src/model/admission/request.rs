//! What the API server is asked when an object is applied, and when its controller then makes others.

use std::cell::OnceCell;

use super::{Cluster, UNKNOWN, defaults, workloads};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::{self, kinds};
use crate::lang::cel::Value;
use crate::model::{Definition, Object};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Operation {
    #[default]
    Create,
    Update,
    Delete,
}

/// What a policy's test says of a request. In a lint, the repository says none of this.
#[derive(Clone, Default)]
pub struct Given {
    pub operation: Operation,
    /// `request.userInfo`.
    pub user: Node,
    pub old_object: Node,
    /// For Kyverno: values for variables, by dotted paths. A policy's name leads to those for all its rules, and
    /// `POLICY/RULE` to those for one.
    pub values: Node,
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
    /// None outside a test.
    pub given: Option<Given>,
    /// The title of a policy whose mutation is not known.
    pub may_be_changed_by: Option<String>,
    /// As it is written, or as mutations have left it.
    written: Node,
    /// What has yet to put its marks on `written`. Few policies look that closely.
    applier: Option<&'a Object>,
    /// The defaulted object, and whether all its defaults are known.
    object: OnceCell<(Node, bool)>,
    pub cluster: &'a Cluster<'a>,
    namespace: OnceCell<Namespace>,
}

#[derive(Clone)]
pub struct Namespace {
    pub node: Node,
    /// False if only the namespace's name is known.
    pub is_known: bool,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Operation::Create => "CREATE",
            Operation::Update => "UPDATE",
            Operation::Delete => "DELETE",
        }
    }

    pub fn parse(name: &str) -> Option<Operation> {
        [Operation::Create, Operation::Update, Operation::Delete].into_iter().find(|it| it.name() == name)
    }
}

impl<'a> Request<'a> {
    /// The requests for what a controller creates from this object.
    pub fn of_controllers(&self) -> Vec<Request<'a>> {
        if self.cluster.index.pod(self.source).is_none() {
            return Vec::new();
        }
        let workload = Object { node: self.as_applied(), ..self.source.clone() };
        let created = workloads::created_from(self.cluster.index, &workload).into_iter();
        let requests = created.map(|workloads::Created { api_version, kind, node }| Request {
            is_from_controller: true,
            may_be_changed_by: self.may_be_changed_by.clone(),
            ..Request::new(self.cluster, self.source, api_version, kind, node)
        });
        requests.collect()
    }

    /// The object gets no defaults, since test runners add none.
    pub fn in_a_test(cluster: &'a Cluster<'a>, source: &'a Object, given: Given) -> Request<'a> {
        let request = Request::new(cluster, source, source.api_version(), &source.kind, source.node.clone());
        Request { given: Some(given), object: OnceCell::from((source.node.clone(), true)), ..request }
    }

    pub fn of(cluster: &'a Cluster<'a>, source: &'a Object) -> Request<'a> {
        let applier = cluster.appliers.get(source.unit).copied().flatten();
        Request { applier, ..Request::new(cluster, source, source.api_version(), &source.kind, source.node.clone()) }
    }

    fn as_applied(&self) -> Node {
        let mut node = self.written.clone();
        if let Some(applier) = self.applier {
            mark(&mut node, applier);
        }
        node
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
            given: None,
            may_be_changed_by: None,
            written,
            applier: None,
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
        self.object.get_or_init(|| defaults::as_admitted(self.cluster, &self.as_applied(), self.namespace_name()))
    }

    /// The object as admission sees it.
    pub fn object(&self) -> &Node {
        &self.defaulted().0
    }

    /// The object without the defaults and the applier's marks that no mutation has needed. That is much quicker to get.
    pub fn without_defaults(&self) -> &Node {
        &self.written
    }

    /// Takes the result of a mutation.
    pub fn replace(&mut self, mutated: Node) {
        self.object = OnceCell::from((mutated.clone(), self.is_complete()));
        self.written = mutated;
        self.applier = None;
        self.namespace = OnceCell::new();
    }

    /// Outside a test, engines other than the server's own judge the creation of an object.
    pub fn operation(&self) -> Operation {
        self.given.as_ref().map_or(Operation::Create, |given| given.operation)
    }

    /// Whether its text may hold a Secret's value, which a computed message must not show.
    pub fn is_secret(&self) -> bool {
        self.given.is_none() && (self.group, self.kind) == ("", "Secret")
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
        let find = || {
            let manifest = self.cluster.index.named("Namespace", name).find_map(Definition::manifest);
            let is_built_in = matches!(name, "default" | "kube-system" | "kube-public" | "kube-node-lease");
            Namespace {
                node: defaults::as_admitted(
                    self.cluster,
                    &manifest.map_or_else(|| bare_namespace(name), |it| it.node.clone()),
                    None,
                )
                .0,
                is_known: manifest.is_some() || self.given.is_some() || (is_built_in && self.cluster.is_complete),
            }
        };
        let shared = || self.cluster.namespaces.get_or_race(name, find);
        Some(self.namespace.get_or_init(|| if self.given.is_some() { find() } else { shared() }))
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
            ("userInfo", self.given.as_ref().map_or(Value::Unknown, |given| Value::of(&given.user))),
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

/// What a `get` gives, if the target has that. A Secret is never given, since a message may quote what a policy reads.
pub fn stored<'a>(request: &Request<'a>, group: &str, plural: &str, namespace: &str, name: &str) -> Option<&'a Object> {
    let cluster = request.cluster;
    let is_test = request.given.is_some();
    cluster.index.objects().iter().find(|object| {
        object.name == name
            && object.group == group
            && (namespace.is_empty() || object.namespace == namespace)
            && (is_test || object.kind != "Secret")
            && resource(cluster, group, &object.kind).0.iter().any(|name| name == plural)
    })
}

/// What a `list` gives before the request's own object is created. None unless the target has all of those.
pub fn listed<'a>(request: &Request<'a>, group: &str, plural: &str, namespace: &str) -> Option<Vec<&'a Object>> {
    let kind = kinds::all().iter().find(|kind| kind.group == group && kind.plural == plural)?;
    let others = request.cluster.index.of_kind(kind.group, kind.kind).filter(|it| !std::ptr::eq(*it, request.source));
    let found: Vec<&Object> = others.filter(|object| namespace.is_empty() || object.namespace == namespace).collect();
    let is_whole = if request.given.is_some() { !found.is_empty() } else { request.cluster.has_all(group, kind.kind) };
    is_whole.then_some(found)
}
