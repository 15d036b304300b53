//! What the manifests of a workload say about the ports on which it listens.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::kube::pods::Pod;
use crate::model::{Index, Object};

/// The fields of a container that can tell its program where to listen.
const SETTINGS: [&str; 3] = ["args", "command", "env"];
/// What stands before the colon of an address that a program binds to.
const ANY_HOST: [&str; 4] = ["0.0.0.0", "[::]", "*", "POD_IP)"];

/// How much speaks for a port, from the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Nothing,
    /// The number is somewhere in the pod's settings, perhaps as a timeout or as another program's port.
    Mentioned,
    /// A container declares it, or the settings have it in an address to listen on.
    Listens,
}

type Numbers = FxHashMap<u16, Evidence>;

/// Each object is read once, and is known by its address.
pub struct Listening<'a> {
    index: &'a Index,
    declared: FxHashMap<*const Object, Declared>,
    settings: FxHashMap<*const Object, Settings<'a>>,
    /// The numbers in the text of each ConfigMap and Secret.
    in_data: FxHashMap<*const Object, Numbers>,
}

#[derive(Default)]
struct Declared {
    numbers: FxHashSet<u16>,
    has_placeholder: bool,
}

#[derive(Default)]
struct Settings<'a> {
    /// Those in the pod's arguments, variables and annotations.
    numbers: Numbers,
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

    pub fn evidence(&mut self, workload: &Object, number: u16) -> Evidence {
        if self.declares(workload, number) {
            return Evidence::Listens;
        }
        let settings = self.settings.entry(workload).or_insert_with(|| Settings::of(self.index, workload));
        let mut best = settings.numbers.get(&number).copied();
        for source in &settings.sources {
            let numbers = self.in_data.entry(*source).or_insert_with(|| numbers_in([&source.node]));
            best = best.max(numbers.get(&number).copied());
        }
        best.unwrap_or(Evidence::Nothing)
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

fn numbers_in<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> Numbers {
    let mut numbers = Numbers::default();
    for node in nodes {
        node.walk(&mut |part| add_numbers(part.text(), &mut numbers));
    }
    numbers
}

fn add_numbers(text: &str, numbers: &mut Numbers) {
    let mut end = 0;
    while let Some(offset) = text[end..].find(|character: char| character.is_ascii_digit()) {
        let start = end + offset;
        end = start + text[start..].bytes().take_while(u8::is_ascii_digit).count();
        let Ok(number) = text[start..end].parse() else { continue };
        let evidence = if is_to_listen_on(&text[..start]) { Evidence::Listens } else { Evidence::Mentioned };
        let known = numbers.entry(number).or_insert(evidence);
        *known = evidence.max(*known);
    }
}

/// Whether a number after this text is as in `--metrics=:8080`, `0.0.0.0:8080` or nginx's `listen 8080`.
fn is_to_listen_on(before: &str) -> bool {
    let Some(host) = before.strip_suffix(':') else { return before.trim_end_matches(' ').ends_with("listen") };
    // The quote of `"timeout":8080` ends a key, and that of `addr: ":8080"` starts a value.
    let unquoted = host.strip_suffix(['"', '\'']).unwrap_or(host);
    unquoted.is_empty() || unquoted.ends_with([' ', '\n', '=', ':']) || ANY_HOST.iter().any(|any| host.ends_with(any))
}
