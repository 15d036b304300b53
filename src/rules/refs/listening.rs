//! What the manifests of a workload say about the ports on which it listens.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::kube::pods::Pod;
use crate::model::{Index, Object};

/// The fields of a container that can tell its program where to listen.
const SETTINGS: [&str; 3] = ["args", "command", "env"];

/// Each object is read once, and is known by its address.
pub struct Listening<'a> {
    index: &'a Index,
    declared: FxHashMap<*const Object, Declared>,
    settings: FxHashMap<*const Object, Settings<'a>>,
    /// The numbers in the text of each ConfigMap and Secret.
    in_data: FxHashMap<*const Object, FxHashSet<u16>>,
}

#[derive(Default)]
struct Declared {
    numbers: FxHashSet<u16>,
    has_placeholder: bool,
}

#[derive(Default)]
struct Settings<'a> {
    /// Those in the pod's arguments, variables and annotations.
    numbers: FxHashSet<u16>,
    /// The ConfigMaps and Secrets that it reads.
    sources: Vec<&'a Object>,
}

impl<'a> Listening<'a> {
    pub fn new(index: &'a Index) -> Listening<'a> {
        Listening {
            index,
            declared: FxHashMap::default(),
            settings: FxHashMap::default(),
            in_data: FxHashMap::default(),
        }
    }

    /// Whether a container has the number among its `ports`, or may have it once a placeholder is filled in.
    pub fn declares(&mut self, workload: &Object, number: u16) -> bool {
        let declared = self.declared.entry(workload).or_insert_with(|| Declared::of(self.index, workload));
        declared.has_placeholder || declared.numbers.contains(&number)
    }

    /// Whether the number is anywhere in the pod's settings.
    pub fn mentions(&mut self, workload: &Object, number: u16) -> bool {
        let settings = self.settings.entry(workload).or_insert_with(|| Settings::of(self.index, workload));
        let has_it = |source: &&Object| {
            self.in_data.entry(*source).or_insert_with(|| numbers_in([&source.node])).contains(&number)
        };
        settings.numbers.contains(&number) || settings.sources.iter().any(has_it)
    }
}

impl Declared {
    fn of(index: &Index, workload: &Object) -> Declared {
        let mut declared = Declared::default();
        for text in index.pod(workload).into_iter().flat_map(Pod::ports).map(|port| port["containerPort"].text()) {
            declared.numbers.extend(text.parse::<u16>());
            declared.has_placeholder |= is_placeholder(text);
        }
        declared
    }
}

impl<'a> Settings<'a> {
    fn of(index: &'a Index, workload: &Object) -> Settings<'a> {
        let Some(pod) = index.pod(workload) else { return Settings::default() };
        let of_containers = pod.containers().flat_map(|container| SETTINGS.map(|field| &container[field]));
        let references = index.references_from(workload).into_iter();
        let to_data = references.filter(|reference| matches!(reference.to.kind.as_str(), "ConfigMap" | "Secret"));
        let found = to_data.filter_map(|it| index.present("", &it.to.kind, &it.namespace, &it.name.value));
        Settings {
            numbers: numbers_in(of_containers.chain([&pod.metadata["annotations"]])),
            sources: found.flatten().filter_map(|definition| definition.manifest()).collect(),
        }
    }
}

fn numbers_in<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> FxHashSet<u16> {
    let mut numbers = FxHashSet::default();
    for node in nodes {
        node.walk(&mut |part| {
            let runs = part.text().split(|character: char| !character.is_ascii_digit());
            numbers.extend(runs.filter_map(|digits| digits.parse::<u16>().ok()));
        });
    }
    numbers
}
