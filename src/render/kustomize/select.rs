//! Picks objects by a patch's or replacement's selector, and says why the others were passed over.

use std::sync::Arc;

use regex::Regex;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::facts::NearMiss;
use super::resource::{Id, Resource};
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::kube::{self, selector};

/// A regular expression that must match a whole text. Nearly all are plain names, which are
/// compared directly because compiling one costs more than most builds.
#[derive(Clone, Debug)]
pub enum Pattern {
    Any,
    /// In which a dot is any character.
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

/// The places of a build's objects by every name that they have had, so that each of many patches
/// need not look at all of them.
#[derive(Default)]
pub struct Names {
    places: Option<FxHashMap<SmolStr, Vec<usize>>>,
    lookups: usize,
}

impl Names {
    /// Must follow whatever renames, adds or removes an object.
    pub fn forget(&mut self) {
        *self = Names::default();
    }

    /// The places that `is_wanted` picks, which it does only among objects that have had `name`, if there is one.
    pub fn pick(
        &mut self,
        resources: &[Resource],
        name: Option<&str>,
        is_wanted: impl Fn(&Resource) -> bool,
    ) -> Vec<usize> {
        // Making the table costs as much as several searches.
        const SEARCHES: usize = 8;
        self.lookups += 1;
        let Some(name) = name.filter(|_| self.lookups > SEARCHES) else {
            return (0..resources.len()).filter(|&at| is_wanted(&resources[at])).collect();
        };
        let places = self.places.get_or_insert_with(|| {
            let mut places: FxHashMap<SmolStr, Vec<usize>> = FxHashMap::default();
            for (at, id) in resources.iter().enumerate().flat_map(|(at, it)| it.ids().map(move |id| (at, id))) {
                let namesakes = places.entry(id.name.clone()).or_default();
                namesakes.extend((namesakes.last() != Some(&at)).then_some(at));
            }
            places
        });
        places.get(name).into_iter().flatten().copied().filter(|&at| is_wanted(&resources[at])).collect()
    }
}

/// In the order in which [`Selector::failures`] tests them.
const PARTS: [&str; 7] = ["kind", "name", "namespace", "group", "version", "labelSelector", "annotationSelector"];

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
        let pattern = |part: &str| Pattern::whole(&node[part]);
        let labels = |part: &str| {
            selector::Selector::parse(node[part].text())
                .map_err(|message| Box::new(Finding::error(node[part].span, message).key("invalid-selector", &[part])))
        };
        Ok(Selector {
            kind: pattern("kind")?,
            name: pattern("name")?,
            namespace: pattern("namespace")?,
            group: pattern("group")?,
            version: pattern("version")?,
            labels: labels("labelSelector")?,
            annotations: labels("annotationSelector")?,
        })
    }

    /// The one name that it picks, unless it has a pattern or none.
    pub fn exact_name(&self) -> Option<&str> {
        if let Pattern::Plain(name) = &self.name
            && !name.contains('.')
        {
            Some(name)
        } else {
            None
        }
    }

    /// As a patch's `target` selects: by the first and the current name and namespace, in any mix.
    pub fn matches(&self, resource: &Resource) -> bool {
        self.failures(resource).next().is_none()
    }

    fn failures<'a>(&'a self, resource: &'a Resource) -> impl Iterator<Item = &'static str> + 'a {
        let now = &resource.id;
        let first = resource.first_id();
        let metadata = || &resource.node["metadata"];
        PARTS.into_iter().enumerate().filter_map(move |(index, part)| {
            let passes = match index {
                0 => self.kind.matches(&now.kind),
                1 => self.name.matches(&now.name) || self.name.matches(&first.name),
                2 => self.namespace.matches(&now.namespace) || self.namespace.matches(&first.namespace),
                3 => self.group.matches(kube::split_api_version(&now.api_version).0),
                4 => self.version.matches(kube::split_api_version(&now.api_version).1),
                5 => self.labels.matches(&metadata()["labels"]),
                _ => self.annotations.matches(&metadata()["annotations"]),
            };
            (!passes).then_some(part)
        })
    }

    /// As a replacement selects: by any one identity that the object has had.
    pub fn matches_some_id(&self, resource: &Resource) -> bool {
        let (group, version) = kube::split_api_version(&resource.id.api_version);
        let fits = |id: &Id, namespace: &str| {
            self.kind.matches(&id.kind) && self.name.matches(&id.name) && self.namespace.matches(namespace)
        };
        (fits(&resource.id, resource.namespace()) || resource.previous.iter().any(|id| fits(id, &id.namespace)))
            && self.group.matches(group)
            && self.version.matches(version)
    }

    pub fn matches_labels(&self, resource: &Resource) -> bool {
        let metadata = &resource.node["metadata"];
        self.labels.matches(&metadata["labels"]) && self.annotations.matches(&metadata["annotations"])
    }

    /// The objects that come nearest to matching.
    pub fn near_misses(&self, resources: &[Resource]) -> Vec<NearMiss> {
        near_misses(resources, |resource| self.failures(resource).collect())
    }
}

/// The objects for which `failures` names the fewest parts of a selector. Another kind alone does
/// not make a near miss unless the selector has a name, which the caller's wording decides.
pub fn near_misses(resources: &[Resource], failures: impl Fn(&Resource) -> Vec<&'static str>) -> Vec<NearMiss> {
    const KEPT: usize = 200;
    // Group and version go with the kind, so they do not make a wrong kind any more wrong.
    let distance = |parts: &[&str]| {
        if parts.contains(&"kind") {
            3 * parts.iter().filter(|part| !matches!(**part, "group" | "version")).count()
        } else {
            parts.iter().map(|part| if *part == "name" { 4 } else { 1 }).sum()
        }
    };
    let mut misses: Vec<(&Resource, Vec<&str>)> =
        resources.iter().map(|resource| (resource, failures(resource))).collect();
    misses.retain(|(_, parts)| !(parts.contains(&"kind") && parts.contains(&"name")));
    misses.sort_by_key(|(_, parts)| distance(parts));
    let miss = |(resource, excluded_by): (&Resource, Vec<&'static str>)| NearMiss {
        object: resource.node.clone(),
        excluded_by,
    };
    misses.into_iter().take(KEPT).map(miss).collect()
}
