//! Looks objects up in one target. Every answer is present, absent or unknown.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Object;
use super::creators::PossibleCreators;
use super::references::{self, Reference};
use super::run_time::{self, RuntimeObject};
use crate::base::config::{Config, MakerRow, ObjectPattern, ReferenceRow, Subnet, WorkloadRow};
use crate::base::source::Span;
use crate::base::yaml::Spanned;
use crate::kube::pods::{self, Pod};
use crate::kube::unrendered::UnrenderedSource;
use crate::kube::{is_literal_name, is_placeholder};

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
    MadeBy(&'a Object, &'a RuntimeObject),
}

#[derive(Clone, Copy, Debug)]
enum Slot {
    Manifest(usize),
    RuntimeObject(usize),
}

#[derive(Debug, Default)]
pub struct Index {
    /// Where Services get their addresses from. Empty if that is not known.
    pub service_subnets: Vec<Spanned<Subnet>>,
    objects: Vec<Object>,
    /// Each with the index of its maker.
    made: Vec<(usize, RuntimeObject)>,
    by_kind: FxHashMap<SmolStr, Vec<usize>>,
    by_kind_and_name: FxHashMap<(SmolStr, SmolStr), Vec<Slot>>,
    by_kind_and_namespace: FxHashMap<(SmolStr, SmolStr), Vec<Slot>>,
    /// By kind, namespace and name. A namespace that is not known is "".
    by_place: FxHashMap<(SmolStr, SmolStr, SmolStr), Vec<Slot>>,
    by_former_name: FxHashMap<SmolStr, Vec<usize>>,
    /// Positions in `made`, by the name of the maker.
    made_by_name: FxHashMap<SmolStr, Vec<usize>>,
    /// Those whose names are not known yet, by kind and namespace.
    unnamed: FxHashMap<SmolStr, FxHashMap<SmolStr, Vec<Slot>>>,
    unrendered: Vec<UnrenderedSource>,
    /// What is there before the target is applied, and which targets share.
    surroundings: Vec<Arc<Index>>,
    references: OnceLock<Vec<(usize, Reference)>>,
    doubts: OnceLock<PossibleCreators>,
    external: Vec<ObjectPattern>,
    maker_rows: Vec<MakerRow>,
    reference_rows: Vec<ReferenceRow>,
    workloads: Vec<WorkloadRow>,
}

impl Index {
    pub fn new(config: &Config) -> Index {
        Index {
            external: config.external.clone(),
            maker_rows: config.made_at_run_time.clone(),
            reference_rows: config.references.clone(),
            workloads: config.workloads.clone(),
            ..Index::default()
        }
    }

    pub fn add(&mut self, object: Object) {
        let position = self.objects.len();
        let made = run_time::made_by(&object, &self.maker_rows);
        self.by_kind.entry(object.kind.clone()).or_default().push(position);
        for name in object.former_names.iter() {
            self.by_former_name.entry(name.clone()).or_default().push(position);
        }
        self.file(&object.kind, &object.namespace, &object.name, Slot::Manifest(position));
        self.objects.push(object);
        made.into_iter().for_each(|made| self.add_made(position, made));
        (self.references, self.doubts) = Default::default();
    }

    /// `maker` is a position in [`Index::objects`].
    pub fn add_made(&mut self, maker: usize, made: RuntimeObject) {
        let namespace = made.namespace.clone().unwrap_or_default();
        self.file(&made.kind.kind, &namespace, &made.name.value, Slot::RuntimeObject(self.made.len()));
        self.made_by_name.entry(self.objects[maker].name.clone()).or_default().push(self.made.len());
        self.made.push((maker, made));
    }

    pub fn add_gap(&mut self, gap: UnrenderedSource) {
        self.unrendered.push(gap);
    }

    /// Adds what the objects of another index make. It counts only where this one has no definition.
    pub fn add_surroundings(&mut self, surroundings: Arc<Index>) {
        self.surroundings.push(surroundings);
    }

    fn file(&mut self, kind: &SmolStr, namespace: &SmolStr, name: &SmolStr, slot: Slot) {
        let place = if is_literal_name(namespace) { namespace.clone() } else { SmolStr::default() };
        if is_placeholder(name) || name.contains(['*', '<']) {
            self.unnamed.entry(kind.clone()).or_default().entry(place).or_default().push(slot);
        } else {
            self.by_place.entry((kind.clone(), place, name.clone())).or_default().push(slot);
            self.by_kind_and_name.entry((kind.clone(), name.clone())).or_default().push(slot);
            self.by_kind_and_namespace.entry((kind.clone(), namespace.clone())).or_default().push(slot);
        }
    }

    /// In the order in which they were rendered.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    pub fn of_kind<'a>(&'a self, group: &'a str, kind: &str) -> impl Iterator<Item = &'a Object> + Clone + use<'a> {
        self.of_any_group(kind).filter(move |object| object.group == group)
    }

    pub fn of_any_group<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a Object> + Clone + use<'a> {
        let positions = self.by_kind.get(kind).map_or(&[][..], Vec::as_slice);
        positions.iter().map(|&position| &self.objects[position])
    }

    pub fn unrendered(&self) -> &[UnrenderedSource] {
        &self.unrendered
    }

    /// Every definition of this name, in any group and namespace.
    pub fn named<'a>(&'a self, kind: &str, name: &str) -> impl Iterator<Item = Definition<'a>> + use<'a> {
        let slots = self.by_kind_and_name.get(&(kind.into(), name.into())).into_iter().flatten();
        slots.map(|&slot| self.definition(slot))
    }

    /// Every definition of this name, in any namespace.
    pub fn namesakes<'a>(&'a self, group: &str, kind: &str, name: &str) -> Vec<Definition<'a>> {
        self.named(kind, name).filter(|found| found.is_in_group(group)).collect()
    }

    /// The definitions of one object, of which there is at least one. `namespace` is empty for a
    /// cluster-scoped kind, and where whoever applies the target chooses it.
    pub fn find(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Lookup<Vec<Definition<'_>>> {
        self.find_among(|_| true, group, kind, namespace, name)
    }

    /// Like [`Index::find`], where only some of the gaps count.
    pub fn find_among(
        &self,
        counts: impl Fn(&UnrenderedSource) -> bool,
        group: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Lookup<Vec<Definition<'_>>> {
        let mut is_unknown = !is_literal_name(name);
        for index in std::iter::once(self).chain(self.surroundings.iter().map(Arc::as_ref)) {
            match index.find_defined(group, kind, namespace, name) {
                Lookup::Present(definitions) if !is_unknown || std::ptr::eq(index, self) => {
                    return Lookup::Present(definitions);
                }
                Lookup::Present(_) | Lookup::Unknown => is_unknown = true,
                Lookup::Absent => {}
            }
        }
        // The answer is mostly in the same namespace, and asking the other gaps takes longer.
        let mut unrendered = self.unrendered.iter().filter(|gap| gap.namespace == namespace).chain(&self.unrendered);
        let is_unknown = is_unknown
            || self.is_external(kind, namespace, name)
            || unrendered.any(|gap| gap.could_create_a(group, kind, namespace, name) && counts(gap))
            || self.doubts().could_create(group, kind, namespace, name);
        if is_unknown { Lookup::Unknown } else { Lookup::Absent }
    }

    fn find_defined(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Lookup<Vec<Definition<'_>>> {
        let is_open = |namespace: &str| !is_literal_name(namespace);
        let slots =
            |namespace: &str| self.by_place.get(&(kind.into(), namespace.into(), name.into())).into_iter().flatten();
        let slots = (!is_open(namespace)).then(|| slots(namespace)).into_iter().flatten().chain(slots(""));
        let found = slots.map(|&slot| self.definition(slot)).filter(|found| found.is_in_group(group));
        let (here, unplaced): (Vec<_>, Vec<_>) =
            found.partition(|it| it.namespace().is_none_or(|its| its == namespace));
        if !here.is_empty() {
            return Lookup::Present(here);
        }
        let unnamed: Vec<&Vec<Slot>> = match self.unnamed.get(kind) {
            Some(all) if is_open(namespace) => all.values().collect(),
            Some(all) => [namespace, ""].iter().filter_map(|namespace| all.get(*namespace)).collect(),
            None => Vec::new(),
        };
        let mut unnamed = unnamed.into_iter().flatten().map(|&slot| self.definition(slot));
        let is_unknown = !unplaced.is_empty()
            || (is_open(namespace) && self.named(kind, name).any(|found| found.is_in_group(group)))
            || unnamed.any(|found| found.is_in_group(group) && could_become(found.name(), name));
        if is_unknown { Lookup::Unknown } else { Lookup::Absent }
    }

    pub fn doubts(&self) -> &PossibleCreators {
        self.doubts.get_or_init(|| PossibleCreators::of(self, &self.maker_rows))
    }

    pub fn is_external(&self, kind: &str, namespace: &str, name: &str) -> bool {
        self.external.iter().any(|pattern| pattern.matches(kind, namespace, name))
    }

    /// The names of one kind in one namespace, to suggest the nearest from.
    pub fn neighbours(&self, kind: &str, namespace: &str) -> impl Iterator<Item = Definition<'_>> {
        let slots = self.by_kind_and_namespace.get(&(kind.into(), namespace.into())).into_iter().flatten();
        slots.map(|&slot| self.definition(slot))
    }

    /// What is made from the objects of this name.
    pub fn made_by_namesakes(&self, name: &str) -> impl Iterator<Item = Definition<'_>> {
        self.made_by_name
            .get(name)
            .into_iter()
            .flatten()
            .map(|&position| self.definition(Slot::RuntimeObject(position)))
    }

    /// The objects that had this name before kustomize changed it.
    pub fn formerly(&self, name: &str) -> impl Iterator<Item = &Object> {
        self.by_former_name.get(name).into_iter().flatten().map(|&position| &self.objects[position])
    }

    /// The object's pods, if it is a workload.
    pub fn pod<'a>(&self, object: &'a Object) -> Option<Pod<'a>> {
        match self.workloads.iter().find(|row| row.kind.matches(&object.group, &object.kind)) {
            Some(row) => pods::at(&object.node, &row.template),
            None => pods::of(&object.node),
        }
    }

    pub fn pods(&self) -> impl Iterator<Item = (&Object, Pod<'_>)> {
        self.objects.iter().filter_map(|object| Some((object, self.pod(object)?)))
    }

    /// Every field that names another object, each with the object that has it.
    pub fn references(&self) -> impl Iterator<Item = (&Object, &Reference)> {
        let of = |(position, object)| {
            let found = references::of(object, self.pod(object), &self.reference_rows);
            found.into_iter().map(move |reference| (position, reference))
        };
        let all = self.references.get_or_init(|| self.objects.iter().enumerate().flat_map(of).collect());
        all.iter().map(|(position, reference)| (&self.objects[*position], reference))
    }

    fn definition(&self, slot: Slot) -> Definition<'_> {
        match slot {
            Slot::Manifest(position) => Definition::Manifest(&self.objects[position]),
            Slot::RuntimeObject(position) => {
                Definition::MadeBy(&self.objects[self.made[position].0], &self.made[position].1)
            }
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

    /// Where its name is set.
    pub fn span(self) -> Span {
        match self {
            Definition::Manifest(object) => object.span(),
            Definition::MadeBy(maker, made) => made.name.span.or(maker.span()),
        }
    }

    fn is_in_group(self, group: &str) -> bool {
        match self {
            Definition::Manifest(object) => object.group == group,
            Definition::MadeBy(_, made) => made.kind.group == group || made.kind.group == "*",
        }
    }

    pub fn kind(self) -> &'a str {
        match self {
            Definition::Manifest(object) => &object.kind,
            Definition::MadeBy(_, made) => &made.kind.kind,
        }
    }

    pub fn name(self) -> &'a str {
        match self {
            Definition::Manifest(object) => &object.name,
            Definition::MadeBy(_, made) => &made.name.value,
        }
    }
}

/// Whether filling in the placeholders of `pattern` could give `name`.
pub(super) fn could_become(pattern: &str, name: &str) -> bool {
    let is_literal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '.';
    let start = &pattern[..pattern.len() - pattern.trim_start_matches(is_literal).len()];
    name.starts_with(start) && name.ends_with(&pattern[pattern.trim_end_matches(is_literal).len()..])
}
