//! The keys of a ConfigMap or Secret, from its manifest and from all that adds to it.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Cause, Definition, Index, Lookup, Site, could_become};
use crate::base::config::{self, External};
use crate::base::source::Span;
use crate::base::yaml::{Node, Spanned};
use crate::base::{base64, placeholder};
use crate::model::fields::Place;
use crate::model::object::Object;
use crate::model::references::{self, Reference};
use crate::model::run_time::RuntimeObject;

#[derive(Debug)]
pub struct Keys<'a> {
    /// The object's own manifest, if it has one.
    pub manifest: Option<&'a Object>,
    /// The title of the manifest, or else of what makes the object, such as an ExternalSecret or a script.
    pub maker: String,
    pub known: Vec<Spanned<SmolStr>>,
    /// Why the object may have keys besides `known`.
    pub open: Option<Cause>,
    /// Where the object gets its name.
    pub span: Span,
}

/// Keys that a maker gives to an object, without making it.
#[derive(Debug)]
pub(super) struct Addition {
    /// A position in [`Index::objects`].
    pub maker: usize,
    pub unless_referent: Option<String>,
    pub made: RuntimeObject,
}

impl Index {
    pub fn keys(&self, kind: &str, namespace: &str, name: &str) -> Lookup<Keys<'_>> {
        self.keys_of(self.find("", kind, namespace, name), kind, namespace, name)
    }

    /// The keys that [`Index::keys`] gives. This spares the search for what else might make the object.
    pub fn present_keys(&self, kind: &str, namespace: &str, name: &str) -> Option<Keys<'_>> {
        let found = match self.present("", kind, namespace, name) {
            Some(definitions) => Lookup::Present(definitions),
            None if self.is_external(kind, namespace, name) => Lookup::Unknown(Cause::Declared),
            None => return None,
        };
        match self.keys_of(found, kind, namespace, name) {
            Lookup::Present(keys) => Some(keys),
            Lookup::Absent | Lookup::Unknown(_) => None,
        }
    }

    /// `found` is what [`Index::find`] says of the object.
    fn keys_of<'a>(
        &'a self,
        found: Lookup<Vec<Definition<'a>>>,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Lookup<Keys<'a>> {
        let declared: Vec<&External> = self.external_entries(kind, namespace, name).collect();
        let with_keys = declared.iter().find(|entry| !entry.keys.is_empty());
        let mut keys = match (found, with_keys) {
            (Lookup::Present(definitions), _) => Keys::of(&definitions),
            (Lookup::Unknown(_), Some(entry)) => Keys {
                manifest: None,
                maker: format!("something that {} lists as `external`", config::FILE_NAME),
                known: Vec::new(),
                open: None,
                span: entry.object.span,
            },
            (Lookup::Unknown(cause), None) => return Lookup::Unknown(cause),
            (Lookup::Absent, _) => return Lookup::Absent,
        };
        for addition in self.additions_to(kind, namespace, name) {
            keys.known.extend(addition.made.keys.iter().cloned());
            let maker = &self.objects[addition.maker];
            keys.open = keys.open.or(addition.made.open.then(|| Cause::OpenKeys(Site::of(maker))));
        }
        if !declared.is_empty() {
            keys.open = with_keys.is_none().then_some(Cause::Declared);
            let listed = declared.iter().flat_map(|entry| &entry.keys);
            keys.known.extend(listed.map(|key| Spanned { value: key.value.as_str().into(), span: key.span }));
        }
        Lookup::Present(keys)
    }

    fn additions_to(&self, kind: &str, namespace: &str, name: &str) -> impl Iterator<Item = &Addition> {
        self.additions.get(name).into_iter().flatten().filter(move |addition| {
            let is_there = addition
                .made
                .namespace
                .as_ref()
                .is_none_or(|its| its == namespace || its.is_empty() || namespace.is_empty());
            let maker = &self.objects[addition.maker];
            addition.made.kind.kind == kind
                && is_there
                && !addition.unless_referent.as_ref().is_some_and(|condition| self.has_referent(maker, condition))
        })
    }

    /// Whether `user` names an object that meets the condition.
    fn has_referent(&self, user: &Object, condition: &str) -> bool {
        references::of(user, None, &self.reference_rows).iter().any(|Reference { to, namespace, name, .. }| {
            let Some(found) = self.present(&to.group, &to.kind, namespace, &name.value) else { return false };
            let mut manifests = found.iter().filter_map(|definition| definition.manifest());
            manifests.any(|object| Place { object, node: &object.node }.holds(condition))
        })
    }
}

fn decoded(value: &Node) -> Option<Node> {
    let bytes = base64::decode(&value.text().split_whitespace().collect::<String>())?;
    Some(Node::string(String::from_utf8(bytes).ok()?, value.span))
}

fn is_readable(value: &Node) -> bool {
    !["ENC[", "<path:", placeholder::UNREAD].iter().any(|mark| value.text().starts_with(mark))
}

impl<'a> Keys<'a> {
    fn of(definitions: &[Definition<'a>]) -> Keys<'a> {
        let mut manifests = definitions.iter().filter_map(|definition| definition.manifest());
        let manifest = manifests.next();
        let first = manifest.map_or(definitions[0], Definition::Manifest);
        // Of two manifests for one object, there is no telling which is applied last.
        let open = manifests.next().map(|second| Cause::OpenKeys(Site::of(second)));
        let mut keys = Keys { manifest, maker: first.maker(), known: Vec::new(), open, span: first.span() };
        for &definition in definitions {
            let is_open = match definition {
                Definition::Manifest(object) => keys.add_manifest(object),
                Definition::CreatedFrom(_, created) | Definition::MadeBy(_, created) => {
                    keys.known.extend(created.keys.iter().cloned());
                    created.open
                }
            };
            if is_open && keys.open.is_none() {
                keys.open = Some(definition.cause(Cause::OpenKeys));
            }
        }
        keys
    }

    /// Returns whether the manifest has keys that cannot be read.
    fn add_manifest(&mut self, object: &Object) -> bool {
        let mut is_open = false;
        for data in ["data", "stringData", "binaryData"].map(|field| &object.node[field]) {
            is_open |= data.non_empty().is_some() || data.get(placeholder::UNREAD).is_some();
            let entries = data.entries().iter().filter(|entry| entry.key != placeholder::UNREAD);
            self.known.extend(entries.map(|entry| Spanned { value: entry.key.clone(), span: entry.key_span }));
        }
        is_open
    }

    /// An object that a pod reads and that has no keys at all may be waiting for a controller to fill it.
    pub fn why_there_may_be_more(&self) -> Option<Cause> {
        self.open.clone().or_else(|| self.known.is_empty().then(|| Cause::NoKeys(self.site())))
    }

    pub fn find(&self, key: &str) -> Lookup<Span> {
        if let Some(known) = self.known.iter().find(|known| known.value == key) {
            return Lookup::Present(known.span);
        }
        let mut patterns = self.known.iter().filter(|known| known.value.contains(['$', '{', '*']));
        if key.contains(['$', '{', '<']) && self.open.is_none() {
            Lookup::Unknown(Cause::Placeholder(key.into()))
        } else if let Some(cause) = self.why_there_may_be_more() {
            Lookup::Unknown(cause)
        } else if patterns.any(|pattern| could_become(&pattern.value, key)) {
            Lookup::Unknown(Cause::OpenKeys(self.site()))
        } else {
            Lookup::Absent
        }
    }

    pub fn site(&self) -> Site {
        Site { title: self.maker.clone(), span: self.span }
    }

    /// The text under a key, decoded. None if it is made at run time or encrypted.
    pub fn value(&self, key: &str) -> Option<Node> {
        let [plain, encoded] = self.plain_and_encoded()?;
        plain.get(key).cloned().or_else(|| decoded(encoded.get(key)?)).filter(is_readable)
    }

    /// [`Keys::value`] of every key that has one.
    pub fn values(&self) -> FxHashMap<&str, Node> {
        let Some([plain, encoded]) = self.plain_and_encoded() else { return FxHashMap::default() };
        let encoded = encoded.entries().iter().filter_map(|entry| Some((entry.key.as_str(), decoded(&entry.value)?)));
        let plain = plain.entries().iter().map(|entry| (entry.key.as_str(), entry.value.clone()));
        let mut values: FxHashMap<&str, Node> = encoded.chain(plain).collect();
        values.retain(|_, value| is_readable(value));
        values
    }

    fn plain_and_encoded(&self) -> Option<[&'a Node; 2]> {
        let object = self.manifest?;
        let fields = if object.kind == "Secret" { ["stringData", "data"] } else { ["data", "binaryData"] };
        Some(fields.map(|field| &object.node[field]))
    }

    /// Whether a ConfigMap has the key under `binaryData`.
    pub fn is_binary(&self, key: &str) -> bool {
        self.manifest.is_some_and(|object| object.node["binaryData"].get(key).is_some())
    }

    /// The known keys, sorted and each once.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.known.iter().map(|known| known.value.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// "has: a, b", for a label.
    pub fn summary(&self) -> String {
        if self.known.is_empty() {
            return "has no keys".to_owned();
        }
        format!("has: {}", crate::base::wording::list(self.names()))
    }
}
