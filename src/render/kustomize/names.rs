//! Gives generated objects their hashes, and lets references follow what was renamed.
//!
//! This follows `api/hasher/hasher.go` and `api/filters/nameref/nameref.go` of kustomize 5.8.1.

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use smol_str::SmolStr;

use super::builder::Builder;
use super::fields::{Create, FieldSpec, Gvk, each_child};
use super::resource::{Resource, with_text};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::Span;
use crate::base::yaml::{Node, Value};

impl Builder<'_, '_> {
    pub fn add_hashes(&mut self) {
        self.change_each(|resource| {
            if resource.needs_hash {
                resource.remember_id();
                resource.set_metadata("name", &format!("{}-{}", resource.id.name, hash(&resource.node)));
            }
            Ok(())
        });
    }

    pub fn follow_renames(&mut self) {
        let fields = self.fields();
        let resources = &self.accumulated.resources;
        let mut by_former_name: FxHashMap<&str, Vec<&Resource>> = FxHashMap::default();
        let mut by_kind: FxHashMap<&str, Vec<(&Gvk, &FieldSpec)>> = FxHashMap::default();
        for resource in resources {
            for id in &resource.previous {
                let namesakes = by_former_name.entry(&id.name).or_default();
                if namesakes.last().is_none_or(|last| !std::ptr::eq(*last, resource)) {
                    namesakes.push(resource);
                }
            }
        }
        let mut changes = Vec::new();
        for (at, referrer) in resources.iter().enumerate() {
            let first = referrer.first_id();
            let all = fields.references.iter().flat_map(|(kind, specs)| specs.iter().map(move |spec| (kind, spec)));
            let specs = by_kind.entry(&first.kind).or_insert_with(|| {
                all.filter(|(_, spec)| spec.gvk.kind.is_empty() || spec.gvk.kind == first.kind).collect()
            });
            let mut node = None;
            for (kind, spec) in specs.iter().filter(|(_, spec)| first.is(&spec.gvk)) {
                let reference = Reference { resources, by_former_name: &by_former_name, referrer, kind, spec };
                match spec.edit(node.as_ref().unwrap_or(&referrer.node), Create::Nothing, Span::NONE, &mut |field| {
                    reference.follow(field)
                }) {
                    Ok(changed) => node = changed.or(node),
                    Err(problem) => self.facts.problems.push(problem),
                }
            }
            changes.extend(node.map(|node| (at, node)));
        }
        for (at, node) in changes {
            self.accumulated.resources[at].node = node;
            self.accumulated.resources[at].refresh(self.run.schema.as_deref());
        }
    }
}

/// One field of one object that names an object of one kind.
struct Reference<'a> {
    resources: &'a [Resource],
    by_former_name: &'a FxHashMap<&'a str, Vec<&'a Resource>>,
    referrer: &'a Resource,
    kind: &'a Gvk,
    spec: &'a FieldSpec,
}

impl Reference<'_> {
    /// The field is a name, a map with a name and perhaps a namespace, or a list of either.
    fn follow(&self, field: &Node) -> Result<Option<Node>, BuildError> {
        match &field.value {
            Value::List(_) => each_child(field, &mut |item| self.follow(item)),
            Value::Scalar(_) => {
                let found = self.referral(field, None)?;
                Ok(found.filter(|found| found.id.name != field.text()).map(|found| with_text(field, &found.id.name)))
            }
            Value::Map(_) => {
                let name = field.get("name").ok_or_else(|| {
                    BuildErrorKind::Invalid
                        .at(field.span, format!("kustomize needs a `name` in each {}", self.spec.path))
                        .key("reference-without-name", &[&self.spec.path])
                })?;
                let Some(found) = self.referral(name, Some(field))? else { return Ok(None) };
                let mut changed = field.clone();
                for (key, text) in [("name", found.id.name.as_str()), ("namespace", found.namespace())] {
                    let map = changed.make_map(&[], field.span);
                    match map.get_mut(key) {
                        _ if text.is_empty() => {}
                        Some(old) => *old = with_text(old, text),
                        None => map.set(key, Node::string(text, name.span)),
                    }
                }
                Ok(Some(changed))
            }
        }
    }

    /// Whether the referrer could mean this object at all.
    fn can_see(&self, other: &Resource) -> bool {
        let mut subjects = self.referrer.node["subjects"].items().iter();
        self.shares_namespace(other)
            || (self.referrer.id.kind == "RoleBinding"
                && subjects.any(|subject| {
                    subject["kind"].text() == "ServiceAccount"
                        && subject["namespace"].as_str() == Some(other.namespace())
                }))
    }

    fn shares_namespace(&self, other: &Resource) -> bool {
        self.referrer.id.is_cluster_scoped()
            || other.id.is_cluster_scoped()
            || other.id.namespace == self.referrer.id.namespace
    }

    /// The object that once had this name. `holder` is the map around the name, if the field is one.
    fn referral(&self, name: &Node, holder: Option<&Node>) -> Result<Option<&Resource>, BuildError> {
        let Some(namesakes) = self.by_former_name.get(name.text()) else { return Ok(None) };
        let role = self.role_kind();
        let mut found: Vec<&Resource> =
            namesakes.iter().copied().filter(|other| self.is_candidate(other, role.as_ref())).collect();
        if !found.is_empty()
            && let Some(namespace) = holder.and_then(|holder| holder.get("namespace"))
        {
            self.keep_in_namespace(&mut found, namespace.text());
        }
        // Of several candidates, those count that got the same prefixes and suffixes as the referrer.
        for allows_none in [true, false] {
            if found.len() > 1 {
                found.retain(|other| {
                    affixes_agree(&other.prefixes, &self.referrer.prefixes, allows_none)
                        && affixes_agree(&other.suffixes, &self.referrer.suffixes, allows_none)
                });
            }
        }
        let Some(&first) = found.first() else { return Ok(None) };
        let different = found.iter().find(|other| {
            other.id.name != first.id.name || (holder.is_some() && other.namespace() != first.namespace())
        });
        match different {
            Some(second) => Err(ambiguous_reference(name, first, second)),
            None => Ok(Some(first)),
        }
    }

    /// The kind that a binding's `roleRef` asks for, if that is the field.
    fn role_kind(&self) -> Option<Gvk> {
        if !self.spec.path.ends_with("roleRef/name") {
            return None;
        }
        let role = &self.referrer.node["roleRef"];
        Some(Gvk {
            group: role.get("apiGroup")?.text().into(),
            version: SmolStr::default(),
            kind: role.get("kind")?.text().into(),
        })
    }

    fn is_candidate(&self, other: &Resource, role: Option<&Gvk>) -> bool {
        had_kind(other, self.kind)
            && role.is_none_or(|role| had_kind(other, role))
            && (self.shares_namespace(other) || (other.id.kind == "ServiceAccount" && self.can_see(other)))
    }

    /// If any object started out in `namespace`, the candidates' first namespaces count. Otherwise
    /// their current ones do.
    fn keep_in_namespace(&self, candidates: &mut Vec<&Resource>, namespace: &str) {
        let is_original = candidates.iter().any(|other| other.first_id().namespace == namespace)
            || self.resources.iter().any(|other| other.first_id().namespace == namespace && self.can_see(other));
        candidates.retain(|other| {
            let id = if is_original { other.first_id() } else { &other.id };
            id.namespace == namespace
        });
    }
}

fn had_kind(resource: &Resource, kind: &Gvk) -> bool {
    resource.previous.iter().any(|id| id.is(kind))
}

/// Whether one list of prefixes or suffixes ends in the other. With `allows_none`, an empty list
/// agrees with any.
fn affixes_agree(first: &[SmolStr], second: &[SmolStr], allows_none: bool) -> bool {
    if first.is_empty() || second.is_empty() {
        allows_none || first == second
    } else {
        first.ends_with(second) || second.ends_with(first)
    }
}

fn ambiguous_reference(name: &Node, first: &Resource, second: &Resource) -> BuildError {
    let written = name.text();
    let message =
        format!("kustomize cannot tell whether `{written}` means {} or {}", first.id.subject(), second.id.subject());
    let finding = Finding::error(name.span, message)
        .key("ambiguous-reference", &[written])
        .label(first.span(), "this one")
        .label(second.span(), "or this one");
    BuildErrorKind::Invalid.with(finding)
}

/// Ten characters that depend on the object's content, and cannot spell a rude word.
fn hash(object: &Node) -> String {
    let is_secret = object["kind"].text() == "Secret";
    let extra = if is_secret { "stringData" } else { "binaryData" };
    let mut fields = vec!["kind", "data"];
    if is_secret {
        fields.push("type");
    }
    if object[extra].as_map().is_some() {
        fields.push(extra);
    }
    let mut content: Vec<(&str, Node)> =
        fields.into_iter().map(|field| (field, hashed_value(object.get(field)))).collect();
    // The name is always "", since kustomize looks for it in the wrong place.
    content.insert(2, ("name", hashed_value(None)));
    let digest = Sha256::digest(Node::fields(content, Span::NONE).to_go_json());
    let digits = digest[..5].iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"gh2k456789mbcdtf"[usize::from(digit)])).collect()
}

/// A field as it goes into the hash, where one that is left out is "".
fn hashed_value(field: Option<&Node>) -> Node {
    let Some(field) = field else { return Node::string("", Span::NONE) };
    if let Some(scalar) = field.as_scalar() {
        return Node::string(scalar.text.clone(), Span::NONE);
    }
    let refolded = field.rewrite(&mut |node, scalar| Some(Node::string(scalar.refolded()?, node.span)));
    refolded.unwrap_or_else(|| field.clone())
}
