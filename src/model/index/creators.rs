//! What may be made by programs that no table describes: unknown operators, Jobs and controllers.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use smol_str::SmolStr;

use super::Index;
use crate::base::config::{KindName, MakerRow};
use crate::base::source::Span;
use crate::base::yaml::{self, Entry};
use crate::kube::unrendered::{UnrenderedSource, squash};
use crate::kube::{kinds, pods::Pod};
use crate::model::{Object, run_time};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Table {
    passive: Vec<KindName>,
    run_time_labels: Vec<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/operators.yaml")));

/// No object has a longer name.
const MAX_NAME_LENGTH: usize = 253;

/// For each name, the namespaces that have it.
#[derive(Debug, Default)]
struct Names(FxHashMap<SmolStr, FxHashSet<SmolStr>>);

#[derive(Debug, Default)]
pub struct PossibleCreators {
    /// The names of the custom resources that may run pods.
    operated: Names,
    /// The kinds of those resources, and the first parts of their groups.
    operators: FxHashSet<SmolStr>,
    /// The names of the custom resources that no table describes.
    unlisted: Names,
    /// The strings in the specs of those resources.
    in_unlisted: Names,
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
        let needed = index.references().filter(|(_, reference)| !reference.keys_only);
        let inputs: FxHashSet<Span> = needed.map(|(_, reference)| reference.name.span).collect();
        for object in index.objects() {
            if let Some(pod) = index.pod(object) {
                creators.add_pod(object, pod);
            } else if kinds::find(&object.group, &object.kind).is_none() && !is_passive(object) {
                creators.add_custom(object, run_time::is_listed(object, own), &inputs);
            }
        }
        creators
    }

    /// `inputs` are the names that are known to be read, not made.
    fn add_custom(&mut self, object: &Object, is_listed: bool, inputs: &FxHashSet<Span>) {
        let namespace = if kinds::is_cluster_wide(&object.group, &object.kind) { "" } else { &object.namespace };
        self.operated.add(&object.name, namespace);
        self.operators.extend([squash(&object.kind), squash(object.group.split('.').next().unwrap_or(""))]);
        if !is_listed {
            self.unlisted.add(&object.name, namespace);
            object.spec().walk(&mut |node| {
                let its = node["namespace"].non_empty().unwrap_or(namespace);
                let names = node.children().filter(|it| !inputs.contains(&it.span)).filter_map(|it| it.non_empty());
                for name in names {
                    self.in_unlisted.add(name, its);
                }
            });
        }
    }

    /// Collects the names in a pod's arguments and variables. A pod with the default account can create nothing.
    fn add_pod(&mut self, object: &Object, pod: Pod) {
        let is_job = object.group == "batch";
        for container in pod.containers().filter(|_| pod.service_account().is_some()) {
            let words = container["command"].items().iter().chain(container["args"].items());
            let mut flag = None;
            for word in words.map(|word| word.text()) {
                if is_job
                    || mentions_secret_or_config_map(word.split('=').next().unwrap_or(""))
                    || flag.is_some_and(mentions_secret_or_config_map)
                {
                    for name in UnrenderedSource::mentioned_in(word).names.iter() {
                        self.in_arguments.add(name, &object.namespace);
                    }
                }
                flag = (word.starts_with('-') && !word.contains('=')).then_some(word);
            }
            for variable in
                container["env"].items().iter().filter(|it| mentions_secret_or_config_map(it["name"].text()))
            {
                self.in_arguments.add(variable["value"].text(), &object.namespace);
            }
        }
    }

    pub(super) fn could_create(&self, group: &str, kind: &str, namespace: &str, name: &str) -> bool {
        let is_ordinary = matches!(group, "" | "apps");
        (is_ordinary && (self.is_named_after_unlisted(kind, namespace, name) || self.in_unlisted.has(name, namespace)))
            || (matches!(kind, "Secret" | "ConfigMap") && self.in_arguments.has(name, namespace))
    }

    fn is_named_after_unlisted(&self, kind: &str, namespace: &str, name: &str) -> bool {
        kind != "Namespace" && parts(name).any(|part| self.unlisted.has(part, namespace))
    }

    /// Whether an operator may run pods, or make Services, that have this label.
    pub fn could_label(&self, namespace: &str, key: &str, value: &str) -> bool {
        let words = key.split(['.', '/']).chain([value]).flat_map(parts).map(squash);
        parts(value).any(|part| self.operated.has(part, namespace))
            || words.filter(|word| !is_common_label_word(word)).any(|word| self.operators.contains(&word))
    }
}

fn is_passive(object: &Object) -> bool {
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
    fn add(&mut self, name: &str, namespace: &str) {
        if name.len() <= MAX_NAME_LENGTH {
            self.0.entry(name.into()).or_default().insert(namespace.into());
        }
    }

    /// An empty namespace could be any.
    fn has(&self, name: &str, namespace: &str) -> bool {
        self.0.get(name).is_some_and(|all| namespace.is_empty() || all.contains(namespace) || all.contains(""))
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
