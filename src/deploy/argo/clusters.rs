//! The clusters that the `clusters` generator finds, and stand-ins for those that the repository does not show.
//!
//! The parameters follow `applicationset/generators/cluster.go` of Argo CD at 0102fe1e.

use crate::base::config::ClusterEntry;
use crate::base::lock::Digest;
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::deploy::scope::Scope;
use crate::kube::selector::Selector;
use crate::model::{Lookup, Object};

pub const LOCAL_NAME: &str = "in-cluster";
pub const LOCAL_SERVER: &str = "https://kubernetes.default.svc";
const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

#[derive(Clone)]
pub struct Cluster {
    name: String,
    server: String,
    project: String,
    labels: Node,
    annotations: Node,
}

/// The clusters that an ApplicationSet's controller is known to have.
pub struct Registered {
    /// Those with a Secret or an entry in the config.
    clusters: Vec<Cluster>,
    /// The config lists clusters, or the repository registers another one than Argo CD's own.
    pub is_complete: bool,
}

impl Registered {
    pub fn of(scope: &Scope, set: &Object) -> Registered {
        let configured = &scope.engines.config.clusters;
        let mut clusters: Vec<Cluster> = configured.iter().map(Cluster::configured).collect();
        let mut is_any_encrypted = false;
        for secret in scope.index.of_kind("", "Secret") {
            let is_beside =
                secret.namespace == set.namespace || secret.namespace.is_empty() || set.namespace.is_empty();
            if !is_beside || secret.node["metadata"]["labels"][SECRET_TYPE].text() != "cluster" {
                continue;
            }
            let cluster = Cluster::of_secret(scope, secret);
            // The config may spell out a cluster whose name is encrypted.
            let is_encrypted = stand_in_id(&cluster.name).is_some();
            is_any_encrypted |= is_encrypted;
            if (configured.is_empty() || !is_encrypted) && clusters.iter().all(|known| known.name != cluster.name) {
                clusters.push(cluster);
            }
        }
        let is_complete = !configured.is_empty() || is_any_encrypted || clusters.iter().any(|it| !it.is_local());
        Registered { clusters, is_complete }
    }

    /// Without a Secret, the local cluster has no labels, and every selector leaves it out.
    pub fn matching(&self, selector: &Node) -> Vec<Cluster> {
        let parsed = Selector::from_node(selector);
        let mut found = self.clusters.clone();
        found.retain(|cluster| parsed.decide(&cluster.labels, |_| true) != Some(false));
        if self.is_complete && selects_all(selector) && !found.iter().any(Cluster::is_local) {
            found.insert(0, Cluster::local());
        }
        found
    }
}

pub fn selects_all(selector: &Node) -> bool {
    selector["matchLabels"].entries().is_empty() && selector["matchExpressions"].items().is_empty()
}

/// The placeholder for a field of the cluster that is known only as `id`.
fn unknown(field: &str, id: &str) -> String {
    format!("${{{field}.{id}}}")
}

/// What a cluster is known as, if `text` is the placeholder for its name or its server.
pub fn stand_in_id(text: &str) -> Option<&str> {
    text.strip_prefix("${name.").or(text.strip_prefix("${server."))?.strip_suffix('}')
}

/// A name as Kubernetes allows it.
pub fn normalize(name: &str) -> String {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.', "-");
    name.trim_matches(['-', '.']).to_owned()
}

impl Cluster {
    fn new(name: &str, server: &str) -> Cluster {
        Cluster {
            name: name.to_owned(),
            server: wording::without_credentials(server),
            project: String::new(),
            labels: Node::default(),
            annotations: Node::default(),
        }
    }

    pub fn local() -> Cluster {
        Cluster::new(LOCAL_NAME, LOCAL_SERVER)
    }

    fn configured(entry: &ClusterEntry) -> Cluster {
        let fallback = if entry.name == LOCAL_NAME { LOCAL_SERVER.to_owned() } else { unknown("server", &entry.name) };
        let labels = entry.labels.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        Cluster {
            labels: strings(labels.chain([(SECRET_TYPE, "cluster")])),
            annotations: strings(entry.annotations.iter().map(|(key, value)| (key.as_str(), value.as_str()))),
            ..Cluster::new(&entry.name, entry.server.as_deref().unwrap_or(&fallback))
        }
    }

    /// The Secret's credentials are under `config`, which is never read.
    fn of_secret(scope: &Scope, secret: &Object) -> Cluster {
        let read = |key: &str| match scope.index.keys("Secret", &secret.namespace, &secret.name) {
            Lookup::Present(keys) => keys.value(key).map(|value| value.text().to_owned()),
            Lookup::Absent | Lookup::Unknown(_) => None,
        };
        let name = read("name").unwrap_or_else(|| unknown("name", &secret.name));
        let server = read("server").unwrap_or_else(|| unknown("server", &secret.name));
        Cluster {
            project: read("project").unwrap_or_default(),
            labels: secret.node["metadata"]["labels"].clone(),
            annotations: secret.node["metadata"]["annotations"].clone(),
            ..Cluster::new(&name, &server)
        }
    }

    /// Any cluster that `selector` matches. Only the labels that the selector spells out are known.
    pub fn stand_in(selector: &Node, set: &Object) -> Cluster {
        let mut words = vec!["any"];
        for label in selector["matchLabels"].entries().iter().filter(|label| label.key != SECRET_TYPE) {
            words.extend([label.key.rsplit('/').next().unwrap_or_default(), label.value.text()]);
        }
        // Expressions are too long to spell out.
        let digest = Digest::of(selector["matchExpressions"].to_go_json().as_bytes()).hex().to_owned();
        words.extend(selector["matchExpressions"].items().first().map(|_| &digest[..6]));
        let id = normalize(&words.join("-"));
        let cluster = Cluster::new(&unknown("name", &id), &unknown("server", &id));
        Cluster { labels: selector["matchLabels"].clone(), project: unknown("project", &id), ..cluster }
            .with_unknown_metadata(set)
    }

    /// Adds a placeholder for each label and annotation that `set` reads and the cluster lacks.
    pub fn with_unknown_metadata(mut self, set: &Object) -> Cluster {
        for (field, known) in [("labels", &mut self.labels), ("annotations", &mut self.annotations)] {
            for key in keys_read(set.spec(), field) {
                if known.get(key).is_none() {
                    known.make_map(&[], Span::NONE).set(key, Node::string(unknown(field, key), Span::NONE));
                }
            }
        }
        self
    }

    fn is_local(&self) -> bool {
        self.server.trim_end_matches('/') == LOCAL_SERVER
    }

    /// The generator's parameters, nested as Go templates see them. `span` is the generator's.
    pub fn parameters(&self, span: Span) -> Node {
        let is_unknown = stand_in_id(&self.name).is_some();
        let normalized = if is_unknown { self.name.clone() } else { normalize(&self.name) };
        let texts = [
            ("name", &self.name),
            ("nameNormalized", &normalized),
            ("server", &self.server),
            ("project", &self.project),
        ];
        let metadata = [("labels", &self.labels), ("annotations", &self.annotations)]
            .map(|(field, map)| (field, Node::map(map.entries().to_vec(), span)));
        let fields = texts.into_iter().map(|(key, text)| (key, Node::string(text.as_str(), span)));
        Node::fields(fields.chain([("metadata", Node::fields(metadata, span))]), span)
    }
}

fn strings<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Node {
    Node::fields(pairs.map(|(key, value)| (key, Node::string(value, Span::NONE))), Span::NONE)
}

/// The keys in `metadata.FIELD.KEY` and `index .metadata.FIELD "KEY"`, anywhere in `spec`.
fn keys_read<'a>(spec: &'a Node, field: &str) -> Vec<&'a str> {
    let prefix = format!("metadata.{field}");
    let mut keys = Vec::new();
    spec.walk(&mut |node| {
        for rest in node.text().split(prefix.as_str()).skip(1) {
            let Some(rest) = rest.strip_prefix('.').or(rest.trim_start().strip_prefix(['"', '`'])) else { continue };
            keys.extend(rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-_./".contains(c)).next());
        }
    });
    keys
}
