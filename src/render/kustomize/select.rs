//! Picks objects by a patch's or replacement's selector, and says why the others were passed over.

use std::sync::Arc;

use regex::Regex;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::facts::{NearMiss, SelectorPart};
use super::resource::{Id, Resource};
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::kube::{self, selector};

/// Building an index costs as much as several searches.
pub const SEARCHES_BEFORE_INDEXING: usize = 8;

/// A regular expression that must match a whole text. Nearly all are plain names, which are
/// compared directly because compiling one costs more than most builds.
#[derive(Clone, Debug)]
pub enum Pattern {
    Any,
    /// Text whose only special character is the dot, which matches any character.
    Plain(SmolStr),
    Regex(Arc<Regex>),
}

impl Pattern {
    pub fn is_plain(text: &str) -> bool {
        text.is_ascii() && !text.contains(['\\', '^', '$', '*', '+', '?', '(', ')', '[', ']', '{', '}', '|'])
    }

    pub fn whole(node: &Node) -> Result<Pattern, Box<Finding>> {
        match node.text() {
            "" => Ok(Pattern::Any),
            text if Pattern::is_plain(text) => Ok(Pattern::Plain(text.into())),
            text => Pattern::compile(&format!("^(?:{text})$"), node),
        }
    }

    /// `node` is where a person wrote the part of `pattern` that can be wrong.
    pub fn compile(pattern: &str, node: &Node) -> Result<Pattern, Box<Finding>> {
        crate::lang::go::regex::compile(pattern).map(Pattern::Regex).ok_or_else(|| {
            let finding = Finding::error(node.span, format!("`{}` is not a valid regular expression", node.text()))
                .key("invalid-regex", &[node.text()]);
            Box::new(finding.help("kustomize reads this as a regular expression, in which `.*` stands for anything"))
        })
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Pattern::Any => true,
            Pattern::Plain(plain) => {
                plain.len() == text.len()
                    && plain.bytes().zip(text.bytes()).all(|(wanted, byte)| wanted == byte || wanted == b'.')
            }
            Pattern::Regex(regex) => regex.is_match(text),
        }
    }
}

/// The positions of a build's objects by every name that they have had, so that each of many
/// patches need not look at all the objects.
#[derive(Default)]
pub struct NameIndex {
    positions: Option<FxHashMap<SmolStr, Vec<usize>>>,
    lookups: usize,
}

impl NameIndex {
    /// Must follow whatever renames, adds or removes an object.
    pub fn invalidate(&mut self) {
        *self = NameIndex::default();
    }

    /// Spares [`NameIndex::invalidate`] where only the object at `position` is new or renamed.
    pub fn note(&mut self, position: usize, name: &SmolStr) {
        if let Some(positions) = &mut self.positions {
            insert_sorted(positions.entry(name.clone()).or_default(), position);
        }
    }

    /// The positions of the wanted objects. If `name` is given, only objects that have had it may be wanted.
    pub fn find(
        &mut self,
        resources: &[Resource],
        name: Option<&str>,
        is_wanted: impl Fn(&Resource) -> bool,
    ) -> Vec<usize> {
        self.lookups += 1;
        let Some(name) = name.filter(|_| self.lookups > SEARCHES_BEFORE_INDEXING) else {
            return (0..resources.len()).filter(|&position| is_wanted(&resources[position])).collect();
        };
        let positions = self.positions.get_or_insert_with(|| positions_by_name(resources));
        positions.get(name).into_iter().flatten().copied().filter(|&position| is_wanted(&resources[position])).collect()
    }
}

pub fn insert_sorted(positions: &mut Vec<usize>, position: usize) {
    if let Err(at) = positions.binary_search(&position) {
        positions.insert(at, position);
    }
}

fn positions_by_name(resources: &[Resource]) -> FxHashMap<SmolStr, Vec<usize>> {
    let mut positions: FxHashMap<SmolStr, Vec<usize>> = FxHashMap::default();
    for (position, resource) in resources.iter().enumerate() {
        for id in resource.ids() {
            let namesakes = positions.entry(id.name.clone()).or_default();
            if namesakes.last() != Some(&position) {
                namesakes.push(position);
            }
        }
    }
    positions
}

pub struct Selector {
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    group: Pattern,
    version: Pattern,
    labels: selector::Selector,
    annotations: selector::Selector,
}

impl Selector {
    pub fn read(node: &Node) -> Result<Selector, Box<Finding>> {
        Ok(Selector {
            kind: Pattern::whole(&node["kind"])?,
            name: Pattern::whole(&node["name"])?,
            namespace: Pattern::whole(&node["namespace"])?,
            group: Pattern::whole(&node["group"])?,
            version: Pattern::whole(&node["version"])?,
            labels: label_selector(node, "labelSelector")?,
            annotations: label_selector(node, "annotationSelector")?,
        })
    }

    /// The one name that the selector accepts. None if its name is a pattern or is left out.
    pub fn exact_name(&self) -> Option<&str> {
        match &self.name {
            Pattern::Plain(name) if !name.contains('.') => Some(name),
            _ => None,
        }
    }

    /// As a patch's `target` selects: by the first and the current name and namespace, in any mix.
    pub fn matches(&self, resource: &Resource) -> bool {
        SelectorPart::ALL.into_iter().all(|part| self.part_matches(part, resource))
    }

    fn part_matches(&self, part: SelectorPart, resource: &Resource) -> bool {
        let current = &resource.id;
        let first = resource.first_id();
        match part {
            SelectorPart::Kind => self.kind.matches(&current.kind),
            SelectorPart::Name => self.name.matches(&current.name) || self.name.matches(&first.name),
            SelectorPart::Namespace => {
                self.namespace.matches(&current.namespace) || self.namespace.matches(&first.namespace)
            }
            SelectorPart::Group => self.group.matches(kube::split_api_version(&current.api_version).0),
            SelectorPart::Version => self.version.matches(kube::split_api_version(&current.api_version).1),
            SelectorPart::Labels => self.labels.matches(&resource.node["metadata"]["labels"]),
            SelectorPart::Annotations => self.annotations.matches(&resource.node["metadata"]["annotations"]),
        }
    }

    /// As a replacement selects: by any one identity that the object has had.
    pub fn matches_some_id(&self, resource: &Resource) -> bool {
        let (group, version) = kube::split_api_version(&resource.id.api_version);
        let has_matching_id = self.matches_id(&resource.id, resource.namespace())
            || resource.previous.iter().any(|id| self.matches_id(id, &id.namespace));
        has_matching_id && self.group.matches(group) && self.version.matches(version)
    }

    fn matches_id(&self, id: &Id, namespace: &str) -> bool {
        self.kind.matches(&id.kind) && self.name.matches(&id.name) && self.namespace.matches(namespace)
    }

    pub fn matches_labels(&self, resource: &Resource) -> bool {
        self.part_matches(SelectorPart::Labels, resource) && self.part_matches(SelectorPart::Annotations, resource)
    }

    /// The objects that come nearest to matching.
    pub fn near_misses(&self, resources: &[Resource]) -> Vec<NearMiss> {
        near_misses(resources, |part, resource| self.part_matches(part, resource))
    }
}

fn label_selector(target: &Node, field: &str) -> Result<selector::Selector, Box<Finding>> {
    let written = &target[field];
    selector::Selector::parse(written.text())
        .map_err(|message| Box::new(Finding::error(written.span, message).key("invalid-selector", &[field])))
}

/// The objects that fail the fewest parts of a selector, nearest first. An object of another kind
/// and another name is no near miss.
pub fn near_misses(resources: &[Resource], part_matches: impl Fn(SelectorPart, &Resource) -> bool) -> Vec<NearMiss> {
    const MAX_KEPT: usize = 200;
    let mut misses = Vec::new();
    for resource in resources {
        if part_matches(SelectorPart::Kind, resource) || part_matches(SelectorPart::Name, resource) {
            let excluded_by = SelectorPart::ALL.into_iter().filter(|part| !part_matches(*part, resource)).collect();
            misses.push(NearMiss { object: resource.node.clone(), excluded_by });
        }
    }
    misses.sort_by_key(|miss| distance(&miss.excluded_by));
    misses.truncate(MAX_KEPT);
    misses
}

fn distance(failed: &[SelectorPart]) -> usize {
    if failed.contains(&SelectorPart::Kind) {
        // The group and version go with the kind, so they do not make a wrong kind any more wrong.
        3 * failed.iter().filter(|part| !matches!(part, SelectorPart::Group | SelectorPart::Version)).count()
    } else {
        failed.iter().map(|part| if *part == SelectorPart::Name { 4 } else { 1 }).sum()
    }
}
