//! What may be made by programs that no table describes: unknown operators, Jobs and controllers.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use smol_str::SmolStr;

use super::{Cause, Index, Site};
use crate::base::config::{KindName, MakerRow};
use crate::base::source::Span;
use crate::base::text;
use crate::base::yaml::{self, Entry};
use crate::kube::unrendered::{possible_names, squash};
use crate::kube::{kinds, pods::Pod};
use crate::model::{Object, run_time};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Table {
    passive: Vec<KindName>,
    passive_suffixes: Vec<String>,
    run_time_labels: Vec<String>,
    label_words: FxHashMap<String, Vec<SmolStr>>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/operators.yaml")));

/// No object has a longer name.
const MAX_NAME_LENGTH: usize = 253;

/// Names in namespaces, each with the position in the index of the first object that says so.
#[derive(Debug, Default)]
struct Names {
    /// By name, with the namespace of that object. Most names have no other.
    first: FxHashMap<SmolStr, (SmolStr, usize)>,
    /// By name and namespace.
    others: FxHashMap<(SmolStr, SmolStr), usize>,
}

/// A custom resource with a field such as `suffix`, whose operator may join that to a word of the spec.
#[derive(Debug)]
struct Naming {
    position: usize,
    /// Empty if it could be any.
    namespace: SmolStr,
    prefixes: Vec<SmolStr>,
    suffixes: Vec<SmolStr>,
    /// The keys and strings of its spec.
    words: FxHashSet<SmolStr>,
}

#[derive(Debug, Default)]
pub struct PossibleCreators {
    /// The names of the custom resources that may run pods.
    operated: Names,
    /// The kinds of those resources, the first parts of their groups, and the table's `labelWords`.
    operators: FxHashMap<SmolStr, usize>,
    /// The names of the custom resources that no table describes.
    unlisted: Names,
    /// The strings in the specs of those resources.
    in_unlisted: Names,
    /// The first of those resources that has each `spec.targetNamespace`.
    by_target_namespace: FxHashMap<SmolStr, usize>,
    namings: Vec<Naming>,
    /// What a pod is told to call a Secret or ConfigMap, which it may then make.
    in_arguments: Names,
}

/// Whether a pod may get this label while it runs.
pub fn is_set_at_run_time(label: &Entry) -> bool {
    // `app: redis-master` is a name, while `operator: leader` is a state.
    let key = label.key.to_ascii_lowercase();
    let is_a_name = matches!(key.rsplit('/').next(), Some("app" | "name" | "component" | "tier"));
    TABLE.run_time_labels.iter().any(|word| key.ends_with(word) || (!is_a_name && label.value.text() == word))
}

impl PossibleCreators {
    pub(super) fn of(index: &Index, own: &[MakerRow]) -> PossibleCreators {
        let mut creators = PossibleCreators::default();
        for (position, object) in index.objects().iter().enumerate() {
            if let Some(pod) = index.pod(object) {
                creators.add_pod(position, object, pod);
            } else if kinds::find(&object.group, &object.kind).is_none() && !is_passive(object) {
                creators.add_custom(position, object, run_time::is_listed(object, own), index);
            }
        }
        creators
    }

    fn add_custom(&mut self, position: usize, object: &Object, is_listed: bool, index: &Index) {
        let namespace = if kinds::is_cluster_wide(&object.group, &object.kind) { "" } else { &object.namespace };
        self.operated.add(&object.name, namespace, position);
        for word in [squash(&object.kind), squash(object.group.split('.').next().unwrap_or(""))] {
            self.operators.entry(word).or_insert(position);
        }
        for word in TABLE.label_words.get(object.group.as_str()).into_iter().flatten() {
            self.operators.entry(word.clone()).or_insert(position);
        }
        if !is_listed {
            if !TABLE.passive_suffixes.iter().any(|suffix| object.kind.ends_with(suffix)) {
                self.unlisted.add(&object.name, namespace, position);
            }
            if let Some(target) = object.spec()["targetNamespace"].non_empty() {
                self.by_target_namespace.entry(target.into()).or_insert(position);
            }
            // These names are known to be read, not made.
            let needed = index.references_of(position).filter(|reference| !reference.keys_only);
            let inputs: FxHashSet<Span> = needed.map(|reference| reference.name.span).collect();
            let mut has_affix = false;
            object.spec().walk(&mut |node| {
                if node.as_scalar().is_some() {
                    return;
                }
                // Only a key that ends as `prefix` and `suffix` do is worth the walks of `Naming::of`.
                has_affix |= node.keys().any(|key| text::ends_with(key, "fix"));
                let its = node["namespace"].non_empty().unwrap_or(namespace);
                let scalars = node.children().filter(|it| it.as_scalar().is_some() && !inputs.contains(&it.span));
                let names = scalars.filter_map(|it| it.non_empty());
                // Prose, paths and URLs are no names, and are most of the text.
                for name in names.filter(|name| !name.bytes().any(|byte| matches!(byte, b' ' | b'/'))) {
                    self.in_unlisted.add(name, its, position);
                }
            });
            if has_affix {
                self.namings.extend(Naming::of(position, object, namespace));
            }
        }
    }

    /// Collects the names in a pod's arguments and variables. A pod with the default account can create nothing.
    fn add_pod(&mut self, position: usize, object: &Object, pod: Pod) {
        let is_job = object.group == "batch";
        for container in pod.containers().filter(|_| pod.service_account().is_some()) {
            let words = container["command"].items().iter().chain(container["args"].items());
            let mut flag = None;
            for word in words.map(|word| word.text()) {
                if is_job
                    || mentions_secret_or_config_map(word.split('=').next().unwrap_or(""))
                    || flag.is_some_and(mentions_secret_or_config_map)
                {
                    for name in possible_names(word) {
                        self.in_arguments.add(name, &object.namespace, position);
                    }
                }
                flag = (word.starts_with('-') && !word.contains('=')).then_some(word);
            }
            for variable in
                container["env"].items().iter().filter(|it| mentions_secret_or_config_map(it["name"].text()))
            {
                self.in_arguments.add(variable["value"].text(), &object.namespace, position);
            }
        }
    }

    /// What in `index`, which these were collected from, may make an object.
    pub(super) fn creator_of(
        &self,
        index: &Index,
        group: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Option<Cause> {
        let operator = match group {
            "" | "apps" => self
                .in_unlisted
                .find(name, namespace)
                .or_else(|| {
                    self.namings.iter().find(|naming| naming.gives(namespace, name)).map(|naming| naming.position)
                })
                .or_else(|| self.namesake_of(namespace, name).filter(|_| kind != "Namespace"))
                .or_else(|| self.installer_of(kind, namespace)),
            // A ClusterRole has no namespace to narrow the guess.
            "rbac.authorization.k8s.io" if kind == "Role" => self.namesake_of(namespace, name),
            _ => None,
        };
        if let Some(position) = operator {
            return Some(Cause::Operator(Site::of(&index.objects()[position])));
        }
        let pod = self.pod_that_names(namespace, name).filter(|_| matches!(kind, "Secret" | "ConfigMap"))?;
        Some(Cause::Arguments(Site::of(&index.objects()[pod])))
    }

    /// The position of a workload with an account of its own, whose arguments name a Secret or ConfigMap.
    pub(super) fn pod_that_names(&self, namespace: &str, name: &str) -> Option<usize> {
        self.in_arguments.find(name, namespace)
    }

    /// A custom resource that may install a whole system into a namespace: one that has it as its target, such as a
    /// TektonConfig, or that is called as it is, such as a KnativeEventing. The latter is as often a plain app.
    fn installer_of(&self, kind: &str, namespace: &str) -> Option<usize> {
        let targeting = self.by_target_namespace.get(namespace).copied();
        match kind {
            "ServiceAccount" => targeting.or_else(|| self.unlisted.find(namespace, namespace)),
            "Service" => targeting,
            _ => None,
        }
    }

    /// Of the custom resources whose names are a part of `name`, the one with the longest.
    fn namesake_of(&self, namespace: &str, name: &str) -> Option<usize> {
        let found = parts(name).filter_map(|part| Some((part.len(), self.unlisted.find(part, namespace)?)));
        found.max().map(|(_, position)| position)
    }

    /// The position of a custom resource whose operator may run pods, or make Services, that have this label.
    pub(super) fn labeller_of(&self, namespace: &str, key: &str, value: &str) -> Option<usize> {
        let words = key.split(['.', '/']).chain([value]).flat_map(parts).map(squash);
        parts(value).find_map(|part| self.operated.find(part, namespace)).or_else(|| {
            words.filter(|word| !is_common_label_word(word)).find_map(|word| self.operators.get(&word).copied())
        })
    }
}

impl Naming {
    /// None if the spec has no prefix or suffix.
    fn of(position: usize, object: &Object, namespace: &str) -> Option<Naming> {
        let mut naming = Naming {
            position,
            namespace: namespace.into(),
            prefixes: Vec::new(),
            suffixes: Vec::new(),
            words: FxHashSet::default(),
        };
        object.spec().walk(&mut |node| {
            for entry in node.entries() {
                let affix = entry.value.non_empty().map(|text| SmolStr::new(text.trim_matches(['-', '.'])));
                if entry.key == "prefix" || entry.key.ends_with("Prefix") {
                    naming.prefixes.extend(affix);
                } else if entry.key == "suffix" || entry.key.ends_with("Suffix") {
                    naming.suffixes.extend(affix);
                }
            }
        });
        if naming.prefixes.is_empty() && naming.suffixes.is_empty() {
            return None;
        }
        object.spec().walk(&mut |node| {
            naming.words.extend(node.keys().chain(node.non_empty()).map(SmolStr::new));
        });
        Some(naming)
    }

    fn gives(&self, namespace: &str, name: &str) -> bool {
        let is_here = namespace.is_empty()
            || self.namespace.is_empty()
            || self.namespace == namespace
            || self.words.contains(namespace);
        let after_prefix = self.prefixes.iter().filter_map(|prefix| name.strip_prefix(prefix.as_str()));
        let mut stems = after_prefix.chain([name]).flat_map(|rest| {
            self.suffixes.iter().filter_map(move |suffix| rest.strip_suffix(suffix.as_str())).chain([rest])
        });
        is_here && stems.any(|stem| stem != name && self.words.contains(stem.trim_matches(['-', '.'])))
    }
}

pub fn is_passive(object: &Object) -> bool {
    TABLE.passive.iter().any(|name| name.matches(&object.group, &object.kind))
}

fn mentions_secret_or_config_map(text: &str) -> bool {
    let text = squash(text);
    text.contains("secret") || text.contains("configmap")
}

fn is_common_label_word(word: &str) -> bool {
    matches!(word, "" | "app" | "apps" | "kubernetes" | "k8s" | "io" | "name" | "instance")
}

impl Names {
    fn add(&mut self, name: &str, namespace: &str, position: usize) {
        if name.len() > MAX_NAME_LENGTH {
            return;
        }
        let Some((first_namespace, _)) = self.first.get(name) else {
            self.first.insert(name.into(), (namespace.into(), position));
            return;
        };
        if !text::is_same(first_namespace, namespace) {
            self.others.entry((name.into(), namespace.into())).or_insert(position);
        }
    }

    /// An empty namespace could be any.
    fn find(&self, name: &str, namespace: &str) -> Option<usize> {
        let (first_namespace, first) = self.first.get(name)?;
        let within = |namespace: &str| match first_namespace == namespace {
            true => Some(*first),
            false => self.others.get(&(name.into(), namespace.into())).copied(),
        };
        if namespace.is_empty() { Some(*first) } else { within(namespace).or_else(|| within("")) }
    }
}

/// Each run of whole words in a name: `a`, `a-b` and `b` for `a-b`.
fn parts(name: &str) -> impl Iterator<Item = &str> {
    let name = if name.len() <= MAX_NAME_LENGTH { name } else { "" };
    let starts = std::iter::once(0).chain(separators(name).map(|at| at + 1));
    starts.flat_map(move |start| {
        separators(name).chain([name.len()]).filter(move |&end| end > start).map(move |end| &name[start..end])
    })
}

fn separators(name: &str) -> impl Iterator<Item = usize> {
    name.match_indices(['-', '.']).map(|(at, _)| at)
}
