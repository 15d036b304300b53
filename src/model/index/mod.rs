//! Looks objects up in one target. Every answer is present, absent or unknown.

mod cause;
mod creators;
mod definition;
mod keys;
mod similar;
pub mod survey;
mod unrendered;

use std::any::Any;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

pub use cause::{Cause, Site, Unrendered};
use creators::PossibleCreators;
pub use creators::{is_passive, is_set_at_run_time};
pub use definition::{Definition, Maker};
use keys::Addition;
pub use keys::Keys;
use unrendered::SourcesByName;

use super::Object;
use super::references::{self, Reference};
use super::run_time::{self, RuntimeObject};
use crate::base::config::{Config, External, MakerRow, ReferenceRow, Subnet, WorkloadRow};
use crate::base::memo::ByType;
use crate::base::yaml::Spanned;
use crate::kube::kinds;
use crate::kube::placeholder::{is_literal_name, is_placeholder, is_unknown_text};
use crate::kube::pods::{self, Pod};
use crate::kube::unrendered::{Sought, UnrenderedSource};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup<T> {
    Present(T),
    /// Nothing in the target makes it, or could.
    Absent,
    Unknown(Cause),
}

/// A position in one of the lists of an [`Index`].
#[derive(Clone, Copy, Debug)]
enum Slot {
    Manifest(usize),
    RuntimeObject(usize),
    Outside(usize),
}

/// Each with the position of the object that has it.
#[derive(Debug)]
struct References {
    required: Vec<(usize, Reference)>,
    optional: Vec<(usize, Reference)>,
}

/// The namespace of a release for which the repository names none.
pub const STAND_IN_NAMESPACE: &str = "default";

#[derive(Debug, Default)]
pub struct Index {
    /// Whether what lies in [`STAND_IN_NAMESPACE`] may really go to any namespace.
    pub has_stand_in_namespace: bool,
    /// Where Services get their addresses from. Empty if that is not known.
    pub service_subnets: Vec<Spanned<Subnet>>,
    objects: Vec<Object>,
    /// Each with the position of the object that it is created from.
    runtime_objects: Vec<(usize, RuntimeObject)>,
    outside: Vec<(Maker, RuntimeObject)>,
    by_kind: FxHashMap<SmolStr, Vec<usize>>,
    by_kind_and_name: FxHashMap<(SmolStr, SmolStr), Vec<Slot>>,
    by_kind_and_namespace: FxHashMap<(SmolStr, SmolStr), Vec<Slot>>,
    /// By kind, namespace and name. A namespace that is not known is "".
    by_place: FxHashMap<(SmolStr, SmolStr, SmolStr), Vec<Slot>>,
    /// The keys that makers add to objects, by the names of those.
    additions: FxHashMap<SmolStr, Vec<Addition>>,
    by_former_name: FxHashMap<SmolStr, Vec<usize>>,
    /// Positions in `runtime_objects`, by the name of the object that they are created from.
    by_creator_name: FxHashMap<SmolStr, Vec<usize>>,
    /// The objects whose names are not known yet, by kind and namespace.
    unnamed: FxHashMap<SmolStr, FxHashMap<SmolStr, Vec<Slot>>>,
    unrendered: Vec<Unrendered>,
    unrendered_by_name: SourcesByName,
    /// What is there before the target is applied, and which targets share.
    surroundings: Vec<Arc<Index>>,
    references: OnceLock<References>,
    possible_creators: OnceLock<PossibleCreators>,
    derived: ByType,
    external: Vec<External>,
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
        let mut created = Vec::new();
        for (row, made) in run_time::created_from(&object, &self.maker_rows, |_| true) {
            if row.adds || row.unless_referent.is_some() {
                let addition = Addition { maker: position, unless_referent: row.unless_referent.clone(), made };
                self.additions.entry(addition.made.name.value.clone()).or_default().push(addition);
            } else {
                created.push(made);
            }
        }
        self.by_kind.entry(object.kind.clone()).or_default().push(position);
        for name in &object.former_names {
            self.by_former_name.entry(name.clone()).or_default().push(position);
        }
        self.insert_slot(&object.kind, &object.namespace, &object.name, Slot::Manifest(position));
        self.objects.push(object);
        for runtime_object in created {
            self.add_runtime_object(position, runtime_object);
        }
        self.references = OnceLock::new();
        self.possible_creators = OnceLock::new();
    }

    /// A table that is made from [`Index::objects`] at first need, and kept until a manifest or a runtime object is added.
    pub fn derived<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        self.derived.get_or_wait(make)
    }

    pub fn has_objects_in(&self, namespace: &str) -> bool {
        struct Namespaces(FxHashSet<SmolStr>);
        let namespaces = self.derived(|| Namespaces(self.objects.iter().map(|it| it.namespace.clone()).collect()));
        namespaces.0.contains(namespace)
    }

    /// The manifests of any kind that have this name, with a generator's hash or without.
    pub fn manifests_named(&self, name: &str) -> Vec<&Object> {
        struct ByName(FxHashMap<SmolStr, Vec<usize>>);
        let by_name = self.derived(|| {
            let mut positions: FxHashMap<SmolStr, Vec<usize>> = FxHashMap::default();
            for (position, object) in self.objects.iter().enumerate() {
                positions.entry(object.name.clone()).or_default().push(position);
                if object.written_name() != object.name {
                    positions.entry(object.written_name().into()).or_default().push(position);
                }
            }
            ByName(positions)
        });
        by_name.0.get(name).into_iter().flatten().map(|&position| &self.objects[position]).collect()
    }

    /// `creator` is a position in [`Index::objects`].
    pub fn add_runtime_object(&mut self, creator: usize, created: RuntimeObject) {
        let namespace = created.namespace.clone().unwrap_or_default();
        self.insert_slot(
            &created.kind.kind,
            &namespace,
            &created.name.value,
            Slot::RuntimeObject(self.runtime_objects.len()),
        );
        self.by_creator_name.entry(self.objects[creator].name.clone()).or_default().push(self.runtime_objects.len());
        self.runtime_objects.push((creator, created));
    }

    pub fn add_made_by(&mut self, maker: Maker, created: RuntimeObject) {
        let namespace = created.namespace.clone().unwrap_or_default();
        self.insert_slot(&created.kind.kind, &namespace, &created.name.value, Slot::Outside(self.outside.len()));
        self.outside.push((maker, created));
    }

    pub fn add_unrendered(&mut self, source: Unrendered) {
        self.unrendered_by_name.add(self.unrendered.len(), &source);
        self.unrendered.push(source);
    }

    /// Adds what the objects of another index make. It counts only where this one has no definition.
    pub fn add_surroundings(&mut self, surroundings: Arc<Index>) {
        self.surroundings.push(surroundings);
    }

    fn insert_slot(&mut self, kind: &SmolStr, namespace: &SmolStr, name: &SmolStr, slot: Slot) {
        self.derived = ByType::default();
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

    /// The objects that `maker` must be the only one to make, each with the name of its claim.
    pub fn claims_of<'a>(&'a self, maker: &'a Object) -> impl Iterator<Item = (&'a str, RuntimeObject)> {
        let claimed = run_time::created_from(maker, &self.maker_rows, |row| row.claim.is_some());
        claimed.into_iter().filter_map(|(row, made)| Some((row.claim.as_deref()?, made)))
    }

    /// None for a custom kind whose scope the target does not show.
    pub fn is_namespaced(&self, group: &str, kind: &str) -> Option<bool> {
        if let Some(known) = kinds::find(group, kind) {
            return Some(known.namespaced);
        }
        if group.ends_with(".toolkit.fluxcd.io") {
            return Some(true);
        }
        let mut specs = self.of_kind("apiextensions.k8s.io", "CustomResourceDefinition").map(Object::spec);
        let spec = specs.find(|spec| spec["group"].text() == group && spec["names"]["kind"].text() == kind)?;
        Some(spec["scope"].non_empty()? == "Namespaced")
    }

    pub fn unrendered(&self) -> &[Unrendered] {
        &self.unrendered
    }

    /// The sources that belong to no target, and may add to any.
    pub fn unrendered_around(&self) -> impl Iterator<Item = &Unrendered> {
        self.surroundings.iter().flat_map(|index| &index.unrendered)
    }

    /// Those of [`Index::unrendered`] that could make an object of this name, and a few more.
    pub fn unrendered_near(&self, sought: &Sought) -> Vec<&Unrendered> {
        self.unrendered_by_name.candidates(sought).into_iter().map(|position| &self.unrendered[position]).collect()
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

    /// Like [`Index::find`], where only the unrendered sources for which `counts` holds can make the answer unknown.
    pub fn find_among(
        &self,
        counts: impl Fn(&UnrenderedSource) -> bool,
        group: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Lookup<Vec<Definition<'_>>> {
        let cause = match self.find_with_surroundings(group, kind, namespace, name) {
            Lookup::Present(definitions) => return Lookup::Present(definitions),
            Lookup::Unknown(cause) => Some(cause),
            Lookup::Absent => None,
        };
        if self.is_external(kind, namespace, name) {
            return Lookup::Unknown(Cause::Declared);
        }
        cause
            .or_else(|| {
                let sought = Sought::new(namespace, name);
                let mut sources = self.unrendered_near(&sought);
                // The likeliest maker is in the same namespace.
                sources.sort_by_key(|source| source.namespace != namespace);
                let source =
                    sources.iter().find(|source| source.could_create_a(group, kind, &sought) && counts(source));
                source.map(|source| source.cause())
            })
            .or_else(|| self.possible_creators().creator_of(self, group, kind, namespace, name))
            .or_else(|| is_unknown_text(name).then(|| Cause::Placeholder(name.into())))
            .map_or(Lookup::Absent, Lookup::Unknown)
    }

    /// The definitions that [`Index::find`] gives. This spares the search for what else might make the object.
    pub fn present(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Option<Vec<Definition<'_>>> {
        match self.find_with_surroundings(group, kind, namespace, name) {
            Lookup::Present(definitions) => Some(definitions),
            Lookup::Absent | Lookup::Unknown(_) => None,
        }
    }

    /// The manifest of an object that has no other definition. Of several, it is not known which one counts.
    pub fn only_manifest(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Option<&Object> {
        match self.present(group, kind, namespace, name)?[..] {
            [Definition::Manifest(object)] => Some(object),
            _ => None,
        }
    }

    /// Whether the cluster has the object before the target is applied.
    pub fn is_there_already(&self, object: &Object) -> bool {
        let Object { group, kind, namespace, name, .. } = object;
        self.surroundings
            .iter()
            .any(|index| matches!(index.find_defined(group, kind, namespace, name), Lookup::Present(_)))
    }

    /// Looks only at definitions, those of the surroundings too.
    fn find_with_surroundings(
        &self,
        group: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Lookup<Vec<Definition<'_>>> {
        let mut cause = (!is_literal_name(name)).then(|| Cause::Placeholder(name.into()));
        for index in std::iter::once(self).chain(self.surroundings.iter().map(Arc::as_ref)) {
            match index.find_defined(group, kind, namespace, name) {
                Lookup::Present(definitions) if cause.is_none() || std::ptr::eq(index, self) => {
                    return Lookup::Present(definitions);
                }
                Lookup::Present(_) => cause = Some(Cause::Provided),
                Lookup::Unknown(own) => cause = cause.or(Some(own)),
                Lookup::Absent => {}
            }
        }
        cause.map_or(Lookup::Absent, Lookup::Unknown)
    }

    /// Looks only at this index's own manifests and runtime objects.
    fn find_defined(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Lookup<Vec<Definition<'_>>> {
        let is_namespace_known = is_literal_name(namespace);
        let in_namespace = if is_namespace_known { self.slots_at(kind, namespace, name) } else { &[] };
        let slots = in_namespace.iter().chain(self.slots_at(kind, "", name));
        let (here, unplaced): (Vec<_>, Vec<_>) = slots
            .map(|&slot| self.definition(slot))
            .filter(|found| found.is_in_group(group))
            .partition(|found| found.namespace().is_none_or(|its| its == namespace));
        if !here.is_empty() {
            return Lookup::Present(here);
        }
        let unnamed: Vec<&Vec<Slot>> = match self.unnamed.get(kind) {
            Some(all) if !is_namespace_known => all.values().collect(),
            Some(all) => [namespace, ""].iter().filter_map(|namespace| all.get(*namespace)).collect(),
            None => Vec::new(),
        };
        let mut unnamed = unnamed.into_iter().flatten().map(|&slot| self.definition(slot));
        let namesake = unplaced.first().copied().or_else(|| self.namesake_that_may_be_in(namespace, group, kind, name));
        if let Some(namesake) = namesake {
            // kustomize gives a namespace to every custom object, and the server drops that of a cluster-scoped one.
            if namespace.is_empty() && kinds::is_cluster_wide(group, kind) {
                return Lookup::Present(vec![namesake]);
            }
            return Lookup::Unknown(namesake.cause(Cause::UnknownNamespace));
        }
        let fitting = unnamed.find(|found| found.is_in_group(group) && could_become(found.name(), name));
        fitting.map_or(Lookup::Absent, |found| Lookup::Unknown(found.cause(Cause::OpenName)))
    }

    /// A definition in another namespace, where that one or `namespace` is not known for certain.
    fn namesake_that_may_be_in(&self, namespace: &str, group: &str, kind: &str, name: &str) -> Option<Definition<'_>> {
        if !is_literal_name(namespace) || (self.has_stand_in_namespace && namespace == STAND_IN_NAMESPACE) {
            return self.named(kind, name).find(|found| found.is_in_group(group));
        }
        let slots = if self.has_stand_in_namespace { self.slots_at(kind, STAND_IN_NAMESPACE, name) } else { &[] };
        slots.iter().map(|&slot| self.definition(slot)).find(|found| found.is_in_group(group))
    }

    fn slots_at(&self, kind: &str, namespace: &str, name: &str) -> &[Slot] {
        self.by_place.get(&(kind.into(), namespace.into(), name.into())).map_or(&[], Vec::as_slice)
    }

    /// The custom resource whose operator may run pods, or make Services, that have this label.
    pub fn operator_that_labels(&self, namespace: &str, key: &str, value: &str) -> Option<&Object> {
        self.possible_creators().labeller_of(namespace, key, value).map(|position| &self.objects[position])
    }

    /// A workload with an account of its own, whose arguments name this Secret or ConfigMap.
    pub fn workload_that_names(&self, namespace: &str, name: &str) -> Option<&Object> {
        self.possible_creators().pod_that_names(namespace, name).map(|position| &self.objects[position])
    }

    fn possible_creators(&self) -> &PossibleCreators {
        self.possible_creators.get_or_init(|| PossibleCreators::of(self, &self.maker_rows))
    }

    pub fn is_external(&self, kind: &str, namespace: &str, name: &str) -> bool {
        self.external_entries(kind, namespace, name).next().is_some()
    }

    /// Why a namespace may get objects of a kind that the config, a script or Terraform names, and no manifest shows.
    pub fn made_outside(&self, kind: &str, namespace: &str) -> Option<Cause> {
        if self.external.iter().any(|entry| entry.object.value.matches_some(kind, namespace)) {
            return Some(Cause::Declared);
        }
        let mut made =
            self.surroundings.iter().flat_map(|index| [namespace, ""].map(|it| index.neighbours(kind, it))).flatten();
        made.next().map(|definition| definition.cause(Cause::Procedure))
    }

    fn external_entries(&self, kind: &str, namespace: &str, name: &str) -> impl Iterator<Item = &External> {
        self.external.iter().filter(move |entry| entry.object.value.matches(kind, namespace, name))
    }

    /// The names of one kind in one namespace, to suggest the nearest from.
    pub fn neighbours(&self, kind: &str, namespace: &str) -> impl Iterator<Item = Definition<'_>> {
        let slots = self.by_kind_and_namespace.get(&(kind.into(), namespace.into())).into_iter().flatten();
        slots.map(|&slot| self.definition(slot))
    }

    /// What is made from the objects of this name.
    pub fn created_from_namesakes(&self, name: &str) -> impl Iterator<Item = Definition<'_>> {
        self.by_creator_name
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
            None => object.pod(),
        }
    }

    pub fn pods(&self) -> impl Iterator<Item = (&Object, Pod<'_>)> {
        self.objects.iter().filter_map(|object| Some((object, self.pod(object)?)))
    }

    /// Every field that names another object, each with the object that has it.
    pub fn references(&self) -> impl Iterator<Item = (&Object, &Reference)> {
        self.all_references().required.iter().map(|(position, reference)| (&self.objects[*position], reference))
    }

    /// The references with `optional: true`, which [`Index::references`] leaves out.
    pub fn optional_references(&self) -> impl Iterator<Item = (&Object, &Reference)> {
        self.all_references().optional.iter().map(|(position, reference)| (&self.objects[*position], reference))
    }

    /// The references of one object, also the optional ones.
    pub fn references_from(&self, object: &Object) -> Vec<Reference> {
        references::of(object, self.pod(object), &self.reference_rows)
    }

    /// `position` is one in [`Index::objects`].
    fn references_of(&self, position: usize) -> impl Iterator<Item = &Reference> {
        let all = &self.all_references().required;
        let from_first = all[all.partition_point(|(other, _)| *other < position)..].iter();
        from_first.take_while(move |(other, _)| *other == position).map(|(_, reference)| reference)
    }

    fn all_references(&self) -> &References {
        self.references.get_or_init(|| {
            let mut all = Vec::new();
            let homes = super::controller_namespace::all(&self.objects);
            for (position, object) in self.objects.iter().enumerate() {
                let mut found = references::of(object, self.pod(object), &self.reference_rows);
                if let Some((_, home)) = homes.iter().find(|(kind, _)| kind.matches(&object.group, &object.kind)) {
                    for reference in found.iter_mut().filter(|it| it.namespace.is_empty() && it.to.kind == "Secret") {
                        reference.namespace = home.clone();
                    }
                }
                all.extend(found.into_iter().map(|reference| (position, reference)));
            }
            let optional = all.extract_if(.., |(_, reference)| reference.is_optional).collect();
            References { required: all, optional }
        })
    }

    fn definition(&self, slot: Slot) -> Definition<'_> {
        match slot {
            Slot::Manifest(position) => Definition::Manifest(&self.objects[position]),
            Slot::RuntimeObject(position) => {
                let (creator, created) = &self.runtime_objects[position];
                Definition::CreatedFrom(&self.objects[*creator], created)
            }
            Slot::Outside(position) => {
                let (maker, created) = &self.outside[position];
                Definition::MadeBy(maker, created)
            }
        }
    }
}

/// Whether filling in the placeholders of `pattern` could give `name`.
fn could_become(pattern: &str, name: &str) -> bool {
    let start = &pattern[..pattern.len() - pattern.trim_start_matches(is_name_character).len()];
    name.starts_with(start) && name.ends_with(&pattern[pattern.trim_end_matches(is_name_character).len()..])
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '.'
}
