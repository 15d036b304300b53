//! Looks objects and keys up in one target. Every answer is present, absent or unknown.

use base64::Engine as _;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Object;
use super::run_time::{self, Made};
use crate::config::{Config, ObjectPattern};
use crate::kube::gap::Gap;
use crate::kube::{is_literal_name, is_placeholder};
use crate::source::Span;
use crate::yaml::{Node, Spanned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup<T> {
    Present(T),
    /// Nothing in the target makes it, or could.
    Absent,
    Unknown,
}

/// Why an object exists.
#[derive(Clone, Copy, Debug)]
pub enum Definition<'a> {
    Manifest(&'a Object),
    /// A controller makes it from this object.
    MadeBy(&'a Object, &'a Made),
}

/// The keys of a ConfigMap or Secret.
#[derive(Debug)]
pub struct Keys<'a> {
    /// The manifest that gives them, which may be an ExternalSecret or the like.
    pub source: &'a Object,
    pub known: Vec<Spanned<SmolStr>>,
    /// There may be others.
    pub open: bool,
}

#[derive(Clone, Copy, Debug)]
enum Slot {
    Manifest(usize),
    Made(usize),
}

#[derive(Debug, Default)]
pub struct Index {
    objects: Vec<Object>,
    /// Each with the index of its maker.
    made: Vec<(usize, Made)>,
    by_kind: FxHashMap<SmolStr, Vec<usize>>,
    by_kind_and_name: FxHashMap<(SmolStr, SmolStr), Vec<Slot>>,
    /// Those whose names are not known yet.
    unnamed: Vec<Slot>,
    gaps: Vec<Gap>,
    external: Vec<ObjectPattern>,
}

impl Index {
    pub fn new(config: &Config) -> Index {
        Index { external: config.external.clone(), ..Index::default() }
    }

    pub fn add(&mut self, object: Object) {
        let position = self.objects.len();
        self.by_kind.entry(object.kind.clone()).or_default().push(position);
        self.file(&object.kind, &object.name, Slot::Manifest(position));
        for made in run_time::made_by(&object) {
            self.file(&made.kind, &made.name.value, Slot::Made(self.made.len()));
            self.made.push((position, made));
        }
        self.objects.push(object);
    }

    pub fn add_gap(&mut self, gap: Gap) {
        self.gaps.push(gap);
    }

    fn file(&mut self, kind: &SmolStr, name: &SmolStr, slot: Slot) {
        if is_placeholder(name) {
            self.unnamed.push(slot);
        } else {
            self.by_kind_and_name.entry((kind.clone(), name.clone())).or_default().push(slot);
        }
    }

    /// In the order in which they were rendered.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    pub fn of_kind<'a>(&'a self, group: &'a str, kind: &str) -> impl Iterator<Item = &'a Object> + Clone + use<'a> {
        let positions = self.by_kind.get(kind).map_or(&[][..], Vec::as_slice);
        positions.iter().map(|&position| &self.objects[position]).filter(move |object| object.group == group)
    }

    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// Every definition of this name, in any namespace.
    pub fn namesakes<'a>(&'a self, group: &str, kind: &str, name: &str) -> Vec<Definition<'a>> {
        let slots = self.by_kind_and_name.get(&(kind.into(), name.into())).into_iter().flatten();
        let in_group =
            |definition: &Definition| !matches!(definition, Definition::Manifest(object) if object.group != group);
        slots.map(|&slot| self.definition(slot)).filter(in_group).collect()
    }

    /// The definitions of one object, of which there is at least one. `namespace` is empty for a
    /// cluster-scoped kind, and where whoever applies the target chooses it.
    pub fn find(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Lookup<Vec<Definition<'_>>> {
        let (here, elsewhere): (Vec<_>, Vec<_>) = self
            .namesakes(group, kind, name)
            .into_iter()
            .partition(|found| found.namespace().is_none_or(|its| its == namespace));
        if !here.is_empty() {
            return Lookup::Present(here);
        }
        let is_open = |namespace: &str| !is_literal_name(namespace);
        let could_be_here = |found: &Definition| {
            is_open(namespace) || found.namespace().is_none_or(|its| its == namespace || is_open(its))
        };
        let could_be_it =
            |found: &Definition| found.kind() == kind && could_be_here(found) && could_become(found.name(), name);
        let is_unknown = !is_literal_name(name)
            || elsewhere.iter().any(could_be_here)
            || self.unnamed.iter().any(|&slot| could_be_it(&self.definition(slot)))
            || self.is_external(kind, namespace, name)
            || self.gaps.iter().any(|gap| gap.could_create(namespace, name));
        if is_unknown { Lookup::Unknown } else { Lookup::Absent }
    }

    pub fn is_external(&self, kind: &str, namespace: &str, name: &str) -> bool {
        self.external.iter().any(|pattern| pattern.matches(kind, namespace, name))
    }

    /// The keys of a ConfigMap or Secret.
    pub fn keys(&self, kind: &str, namespace: &str, name: &str) -> Lookup<Keys<'_>> {
        let definitions = match self.find("", kind, namespace, name) {
            Lookup::Present(definitions) => definitions,
            Lookup::Absent => return Lookup::Absent,
            Lookup::Unknown => return Lookup::Unknown,
        };
        // Of two manifests for one object, there is no telling which is applied last.
        let manifests = definitions.iter().filter(|definition| matches!(definition, Definition::Manifest(_))).count();
        let open = manifests > 1 || self.is_external(kind, namespace, name);
        let mut keys = Keys { source: definitions[0].source(), known: Vec::new(), open };
        for definition in definitions {
            match definition {
                Definition::Manifest(object) => {
                    for data in ["data", "stringData", "binaryData"].map(|field| &object.node[field]) {
                        keys.open |= data.non_empty().is_some();
                        keys.known.extend(
                            data.entries()
                                .iter()
                                .map(|entry| Spanned { value: entry.key.clone(), span: entry.key_span }),
                        );
                    }
                }
                Definition::MadeBy(_, made) => {
                    keys.open |= made.open;
                    keys.known.extend(made.keys.iter().cloned());
                }
            }
        }
        Lookup::Present(keys)
    }

    fn definition(&self, slot: Slot) -> Definition<'_> {
        match slot {
            Slot::Manifest(position) => Definition::Manifest(&self.objects[position]),
            Slot::Made(position) => Definition::MadeBy(&self.objects[self.made[position].0], &self.made[position].1),
        }
    }
}

impl<'a> Definition<'a> {
    /// The object that is in the repository.
    pub fn source(self) -> &'a Object {
        let (Definition::Manifest(object) | Definition::MadeBy(object, _)) = self;
        object
    }

    pub fn manifest(self) -> Option<&'a Object> {
        if let Definition::Manifest(object) = self { Some(object) } else { None }
    }

    /// None if it is made in every namespace.
    pub fn namespace(self) -> Option<&'a str> {
        match self {
            Definition::Manifest(object) => Some(&object.namespace),
            Definition::MadeBy(_, made) => made.namespace.as_deref(),
        }
    }

    fn kind(self) -> &'a str {
        match self {
            Definition::Manifest(object) => &object.kind,
            Definition::MadeBy(_, made) => &made.kind,
        }
    }

    fn name(self) -> &'a str {
        match self {
            Definition::Manifest(object) => &object.name,
            Definition::MadeBy(_, made) => &made.name.value,
        }
    }
}

impl Keys<'_> {
    pub fn find(&self, key: &str) -> Lookup<Span> {
        let could_be_it =
            |known: &Spanned<SmolStr>| known.value.contains(['$', '{']) && could_become(&known.value, key);
        match self.known.iter().find(|known| known.value == key) {
            Some(known) => Lookup::Present(known.span),
            None if self.open || key.contains(['$', '{', '<']) || self.known.iter().any(could_be_it) => Lookup::Unknown,
            None => Lookup::Absent,
        }
    }

    /// The text under a key, decoded. None if it is made at run time or encrypted.
    pub fn value(&self, key: &str) -> Option<Node> {
        let object = Some(self.source).filter(|source| source.group.is_empty())?;
        let (plain, encoded) = if object.kind == "Secret" { ("stringData", "data") } else { ("data", "binaryData") };
        let value = object.node[plain].get(key).cloned().or_else(|| {
            let value = object.node[encoded].get(key)?;
            let bytes = base64::engine::general_purpose::STANDARD
                .decode(value.text().split_whitespace().collect::<String>())
                .ok()?;
            Some(Node::string(String::from_utf8(bytes).ok()?, value.span))
        })?;
        (!["ENC[", "<path:", "${UNREAD}"].iter().any(|mark| value.text().starts_with(mark))).then_some(value)
    }

    /// Each once.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.known.iter().map(|known| known.value.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// Whether filling in the placeholders of `pattern` could give `name`.
fn could_become(pattern: &str, name: &str) -> bool {
    let is_literal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '.';
    let start = &pattern[..pattern.len() - pattern.trim_start_matches(is_literal).len()];
    name.starts_with(start) && name.ends_with(&pattern[pattern.trim_end_matches(is_literal).len()..])
}
