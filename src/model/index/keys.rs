//! The keys of a ConfigMap or Secret, from its manifest and from all that adds to it.

use smol_str::SmolStr;

use super::{Definition, Index, Lookup, could_become};
use crate::base::base64;
use crate::base::source::Span;
use crate::base::yaml::{Node, Spanned};
use crate::model::Object;

#[derive(Debug)]
pub struct Keys<'a> {
    /// The manifest that gives them, which may be an ExternalSecret or the like.
    pub source: &'a Object,
    pub known: Vec<Spanned<SmolStr>>,
    /// The object may have keys besides `known`.
    pub open: bool,
    /// Where the object gets its name.
    pub span: Span,
    /// Nothing else sets the values that `source` has.
    has_values: bool,
}

impl Index {
    pub fn keys(&self, kind: &str, namespace: &str, name: &str) -> Lookup<Keys<'_>> {
        let definitions = match self.find("", kind, namespace, name) {
            Lookup::Present(definitions) => definitions,
            Lookup::Absent => return Lookup::Absent,
            Lookup::Unknown => return Lookup::Unknown,
        };
        // Of two manifests for one object, there is no telling which is applied last.
        let manifests = definitions.iter().filter(|definition| definition.manifest().is_some()).count();
        let first = *definitions.iter().find(|definition| definition.manifest().is_some()).unwrap_or(&definitions[0]);
        let mut keys = Keys {
            source: first.source(),
            known: Vec::new(),
            open: manifests > 1 || self.is_external(kind, namespace, name),
            span: first.span(),
            has_values: first.source().is("", kind),
        };
        for definition in definitions {
            match definition {
                Definition::Manifest(object) => {
                    for data in ["data", "stringData", "binaryData"].map(|field| &object.node[field]) {
                        keys.open |= data.non_empty().is_some();
                        let entries = data.entries().iter();
                        keys.known.extend(entries.map(|it| Spanned { value: it.key.clone(), span: it.key_span }));
                    }
                }
                Definition::CreatedFrom(_, created) => {
                    keys.open |= created.open;
                    keys.known.extend(created.keys.iter().cloned());
                }
            }
        }
        Lookup::Present(keys)
    }
}

impl Keys<'_> {
    /// An object that a pod reads and that has no keys at all is waiting for a controller to fill it.
    pub fn may_have_more(&self) -> bool {
        self.open || self.known.is_empty()
    }

    pub fn find(&self, key: &str) -> Lookup<Span> {
        let could_be_it =
            |known: &Spanned<SmolStr>| known.value.contains(['$', '{', '*']) && could_become(&known.value, key);
        match self.known.iter().find(|known| known.value == key) {
            Some(known) => Lookup::Present(known.span),
            None if self.may_have_more() || key.contains(['$', '{', '<']) || self.known.iter().any(could_be_it) => {
                Lookup::Unknown
            }
            None => Lookup::Absent,
        }
    }

    /// The text under a key, decoded. None if it is made at run time or encrypted.
    pub fn value(&self, key: &str) -> Option<Node> {
        let object = Some(self.source).filter(|_| self.has_values)?;
        let (plain, encoded) = if object.kind == "Secret" { ("stringData", "data") } else { ("data", "binaryData") };
        let value = object.node[plain].get(key).cloned().or_else(|| {
            let value = object.node[encoded].get(key)?;
            let bytes = base64::decode(&value.text().split_whitespace().collect::<String>())?;
            Some(Node::string(String::from_utf8(bytes).ok()?, value.span))
        })?;
        (!["ENC[", "<path:", "${UNREAD}"].iter().any(|mark| value.text().starts_with(mark))).then_some(value)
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
        format!("has: {}", crate::base::wording::list(self.names()))
    }
}
