//! An object on its way through a build, with the names that it has had.

use smol_str::SmolStr;

use super::fields::{Change, Create, FieldSpec, Gvk};
use super::provenance::Provenance;
use super::shared_nodes::SharedNodes;
use crate::base::diagnostic::{BuildError, Subject};
use crate::base::placeholder;
use crate::base::source::Span;
use crate::base::yaml::{Entry, Kind, Node, Scalar, Style};
use crate::kube::{self, merge_keys::Schema};

/// Stands for the namespace of a kind that has none, as in `kyaml/resid/resid.go` of kustomize 5.8.1.
const NO_NAMESPACE: &str = "_non_namespaceable_";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Id {
    pub api_version: SmolStr,
    pub kind: SmolStr,
    pub name: SmolStr,
    /// As kustomize compares it: `default` if there is none, and one value for all cluster-scoped kinds.
    pub namespace: SmolStr,
}

impl Id {
    pub fn new(api_version: &str, kind: &str, name: &str, namespace: &str, custom: Option<&Schema>) -> Id {
        let known = Schema::builtin().kind(api_version, kind).or_else(|| custom?.kind(api_version, kind));
        let namespace = match namespace {
            _ if known.is_some_and(|kind| kind.cluster_scoped) => NO_NAMESPACE,
            "" => "default",
            _ => namespace,
        };
        Id { api_version: api_version.into(), kind: kind.into(), name: name.into(), namespace: namespace.into() }
    }

    pub fn of(node: &Node, custom: Option<&Schema>) -> Id {
        let metadata = &node["metadata"];
        Id::new(
            node["apiVersion"].text(),
            node["kind"].text(),
            metadata["name"].text(),
            metadata["namespace"].text(),
            custom,
        )
    }

    pub fn is_cluster_scoped(&self) -> bool {
        self.namespace == NO_NAMESPACE
    }

    pub fn is(&self, gvk: &Gvk) -> bool {
        (gvk.kind.is_empty() || gvk.kind == self.kind) && {
            let (group, version) = kube::split_api_version(&self.api_version);
            gvk.selects(group, version, &self.kind)
        }
    }

    /// Has no namespace, for the reason given at [`subject_of`].
    pub fn subject(&self) -> Subject {
        Subject::new(&self.kind, "", &self.name)
    }
}

/// Names an object in the middle of a build. The subject has no namespace, because each overlay
/// that includes the object may still choose its own.
pub fn subject_of(object: &Node) -> Subject {
    Subject::new(object["kind"].text(), "", object["metadata"]["name"].text())
}

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub node: Node,
    /// Follows `node` by [`Resource::refresh`].
    pub id: Id,
    /// Oldest first.
    pub previous: Vec<Id>,
    pub prefixes: Vec<SmolStr>,
    pub suffixes: Vec<SmolStr>,
    pub needs_hash: bool,
    pub is_generated: bool,
    /// The `namespace` field leaves an object from a chart alone.
    pub is_from_chart: bool,
    /// The names of the `vars` that read from the object.
    pub vars: Vec<SmolStr>,
    pub shared_nodes: SharedNodes,
    /// The paths that a JSON patch failed to make.
    pub failed_paths: Vec<Vec<SmolStr>>,
    /// Where the object came from, and then what transformed it. Empty unless `buildMetadata` asks.
    pub provenance: Vec<Provenance>,
}

impl Resource {
    pub fn new(node: Node, custom: Option<&Schema>) -> Resource {
        Resource { id: Id::of(&node, custom), node, ..Resource::default() }
    }

    /// Must follow each change that may have touched the object's identity.
    pub fn refresh(&mut self, custom: Option<&Schema>) {
        self.id = Id::of(&self.node, custom);
        for previous in self.previous.iter_mut().filter(|previous| previous.api_version != self.id.api_version) {
            previous.api_version = self.id.api_version.clone();
        }
    }

    /// Lets later patches and references find the object under the name that it has now.
    pub fn remember_id(&mut self) {
        if self.previous.last() != Some(&self.id) {
            self.previous.push(self.id.clone());
        }
    }

    pub fn first_id(&self) -> &Id {
        self.previous.first().unwrap_or(&self.id)
    }

    pub fn ids(&self) -> impl Iterator<Item = &Id> {
        self.previous.iter().chain([&self.id])
    }

    /// The text of `metadata.namespace`, without the default that [`Id`] has.
    pub fn namespace(&self) -> &str {
        self.node["metadata"]["namespace"].text()
    }

    /// Whether `path` may name a key that comes from a file which was not read: an env file or an encrypted patch.
    pub fn may_have_unread(&self, path: &str) -> bool {
        path.trim_start_matches('.').starts_with("data") && self.node["data"].get(placeholder::UNREAD).is_some()
    }

    pub fn span(&self) -> Span {
        self.node["metadata"].span_of("name").or(self.node.span)
    }

    /// Changes a field, if the object is of the spec's kind.
    pub fn edit(
        &mut self,
        spec: &FieldSpec,
        create: Create,
        span: Span,
        change: &mut Change,
    ) -> Result<(), BuildError> {
        if self.id.is(&spec.gvk)
            && let Some(changed) = spec.edit(&self.node, create, span, change)?
        {
            self.node = changed;
        }
        Ok(())
    }

    /// Turns the values of `metadata.annotations` or `.labels` into strings, and drops the map if it
    /// is empty. kustomize does so whenever it writes one of them.
    pub fn stringify(&mut self, field: &str) {
        let Some(map) = self.node["metadata"].get(field) else { return };

        if map.entries().is_empty() {
            self.node.make_map(&["metadata"], Span::NONE).remove(field);
        } else if let Some(changed) = map.with_children(as_string)
            && let Some(place) = self.node.make_map(&["metadata"], Span::NONE).get_mut(field)
        {
            *place = changed;
        }
    }

    /// Sets `metadata.name` or `.namespace`, and keeps the place where it was written.
    pub fn set_metadata(&mut self, field: &str, text: &str) {
        let metadata = self.node.make_map(&["metadata"], Span::NONE);
        match metadata.get_mut(field) {
            Some(old) => *old = with_text(old, text),
            None => metadata.insert(Entry {
                key: field.into(),
                key_span: Span::NONE,
                value: Node::string(text, Span::NONE),
            }),
        }
    }
}

/// None if the value is a plain string already.
fn as_string(value: &Node) -> Option<Node> {
    match value.as_scalar() {
        Some(scalar) if scalar.kind == Kind::Str && scalar.style != Style::Folded => None,
        scalar => Some(Node::string(scalar.map(|scalar| scalar.text.clone()).unwrap_or_default(), value.span)),
    }
}

/// `old` with other text, which is a string if `old` is quoted and otherwise what it looks like.
pub fn with_text(old: &Node, text: &str) -> Node {
    let scalar = match old.as_scalar() {
        Some(scalar) if scalar.style.is_quoted() => Scalar { text: text.into(), kind: Kind::Str, ..scalar.clone() },
        _ => Scalar::untyped(text),
    };
    Node::scalar(scalar, old.span)
}

/// The string `new` in the place of `old`, whose quotes it takes on.
pub fn with_quotes_of(old: &Node, new: &Node) -> Node {
    let style =
        old.as_scalar().map(|scalar| scalar.style).filter(|style| style.is_quoted()).unwrap_or(Style::Generated);
    let quoting = new.as_scalar().map_or(crate::base::source::Quoting::Plain, |scalar| scalar.quoting);
    Node::scalar(Scalar { style, quoting, ..Scalar::string(new.text()) }, new.span)
}
