//! Gives generated objects their hashes, and lets references follow what was renamed.

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use smol_str::SmolStr;

use super::fields::{Create, FieldSpec, Gvk, each_child};
use super::layer::Layer;
use super::resource::{Resource, retext};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::Span;
use crate::base::yaml::{Node, Value};

impl Layer<'_, '_> {
    pub fn add_hashes(&mut self) {
        self.each(|resource| {
            if resource.needs_hash {
                resource.remember_id();
                resource.set_metadata("name", &format!("{}-{}", resource.id.name, hash(&resource.node)));
            }
            Ok(())
        });
    }

    pub fn follow_renames(&mut self) {
        let fields = self.fields();
        let resources = &self.gathered.resources;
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
            self.gathered.resources[at].node = node;
            self.gathered.resources[at].refresh(self.run.schema.as_deref());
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
                Ok(found.filter(|found| found.id.name != field.text()).map(|found| retext(field, &found.id.name)))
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
                        Some(old) => *old = retext(old, text),
                        None => map.set(key, Node::string(text, name.span)),
                    }
                }
                Ok(Some(changed))
            }
        }
    }

    /// Whether the referrer could mean this object at all.
    fn can_see(&self, other: &Resource) -> bool {
        let is_subject = |subject: &Node| {
            subject["kind"].text() == "ServiceAccount" && subject["namespace"].as_str() == Some(other.namespace())
        };
        self.shares_namespace(other)
            || (self.referrer.id.kind == "RoleBinding" && self.referrer.node["subjects"].items().iter().any(is_subject))
    }

    fn shares_namespace(&self, other: &Resource) -> bool {
        self.referrer.id.is_cluster_scoped()
            || other.id.is_cluster_scoped()
            || other.id.namespace == self.referrer.id.namespace
    }

    /// The object that once had this name. `holder` is the map around the name, if the field is one.
    fn referral(&self, name: &Node, holder: Option<&Node>) -> Result<Option<&Resource>, BuildError> {
        let Some(namesakes) = self.by_former_name.get(name.text()) else { return Ok(None) };
        let role = &self.referrer.node["roleRef"];
        let role =
            (self.spec.path.ends_with("roleRef/name") && role.get("apiGroup").is_some() && role.get("kind").is_some())
                .then(|| Gvk {
                    group: role["apiGroup"].text().into(),
                    version: SmolStr::default(),
                    kind: role["kind"].text().into(),
                });
        let was = |other: &Resource, kind: &Gvk| other.previous.iter().any(|id| id.is(kind));
        let fits = |other: &&Resource| {
            was(other, self.kind)
                && role.as_ref().is_none_or(|role| was(other, role))
                && (self.shares_namespace(other) || (other.id.kind == "ServiceAccount" && self.can_see(other)))
        };
        let mut found: Vec<&Resource> = namesakes.iter().copied().filter(fits).collect();
        if let Some(namespace) =
            holder.and_then(|holder| holder.get("namespace")).filter(|_| !found.is_empty()).map(Node::text)
        {
            // If anything started out in that namespace, the namespace is taken as it was then.
            let started_there = |other: &Resource| other.first_id().namespace == namespace;
            let is_original = found.iter().any(|other| started_there(other))
                || self.resources.iter().any(|other| started_there(other) && self.can_see(other));
            found.retain(|other| if is_original { started_there(other) } else { other.id.namespace == namespace });
        }
        // Of several, those count that got the same prefixes and suffixes as the referrer.
        for allow_none in [true, false] {
            let alike = |a: &[SmolStr], b: &[SmolStr]| {
                if a.is_empty() || b.is_empty() { allow_none || a == b } else { a.ends_with(b) || b.ends_with(a) }
            };
            if found.len() > 1 {
                found.retain(|other| {
                    alike(&other.prefixes, &self.referrer.prefixes) && alike(&other.suffixes, &self.referrer.suffixes)
                });
            }
        }
        let differs = |other: &&&Resource| {
            other.id.name != found[0].id.name || (holder.is_some() && other.namespace() != found[0].namespace())
        };
        if let Some(second) = found.iter().find(differs) {
            let message = format!(
                "kustomize cannot tell whether `{}` means {} or {}",
                name.text(),
                found[0].id.subject(),
                second.id.subject()
            );
            return Err(BuildErrorKind::Invalid.with(
                Finding::error(name.span, message)
                    .key("ambiguous-reference", &[name.text()])
                    .label(found[0].span(), "this one")
                    .label(second.span(), "or this one"),
            ));
        }
        Ok(found.first().copied())
    }
}

/// Ten characters that depend on the object's content, and cannot spell a rude word.
fn hash(object: &Node) -> String {
    let field = |name: &'static str| {
        (
            name,
            object.get(name).map_or_else(
                || Node::string("", Span::NONE),
                |value| match value.as_scalar() {
                    Some(scalar) => Node::string(scalar.text.clone(), Span::NONE),
                    None => value
                        .rewrite(&mut |node, scalar| Some(Node::string(scalar.refolded()?, node.span)))
                        .unwrap_or_else(|| value.clone()),
                },
            ),
        )
    };
    let is_secret = object["kind"].text() == "Secret";
    let extra = if is_secret { "stringData" } else { "binaryData" };
    // The name is always "", since kustomize looks for it in the wrong place.
    let mut content = vec![field("kind"), field("data"), ("name", Node::string("", Span::NONE))];
    content.extend(is_secret.then(|| field("type")));
    content.extend(object[extra].as_map().map(|_| field(extra)));
    let digest = Sha256::digest(Node::fields(content, Span::NONE).to_go_json());
    digest[..5]
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|digit| char::from(b"gh2k456789mbcdtf"[usize::from(digit)]))
        .collect()
}
