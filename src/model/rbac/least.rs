//! The fewest rights that allow some requests, as rules.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::{Request, is_open};

/// One rule of a role. It prints as YAML on one line.
#[derive(Debug)]
pub struct Rule<'a> {
    group: &'a str,
    resources: BTreeSet<&'a str>,
    names: BTreeSet<&'a str>,
    verbs: BTreeSet<&'a str>,
}

/// Rules that allow all of `requests` and nothing else, but for names that are not known.
/// Namespaces are the caller's to keep apart.
pub fn least_rules<'a>(requests: impl IntoIterator<Item = &'a Request>) -> Vec<Rule<'a>> {
    // By group, resource and verb. None stands for all names.
    let mut names: BTreeMap<(&str, &str, &str), Option<BTreeSet<&str>>> = BTreeMap::new();
    for request in requests {
        let group = if is_open(&request.group) { "*" } else { &request.group };
        let known = names.entry((group, &request.resource, &request.verb)).or_insert_with(|| Some(BTreeSet::new()));
        match (known.as_mut(), request.name.as_deref().filter(|name| !is_open(name))) {
            (Some(known), Some(name)) => drop(known.insert(name)),
            _ => *known = None,
        }
    }
    let mut verbs: BTreeMap<(&str, &str, BTreeSet<&str>), BTreeSet<&str>> = BTreeMap::new();
    for ((group, resource, verb), names) in names {
        verbs.entry((group, resource, names.unwrap_or_default())).or_default().insert(verb);
    }
    let mut rules: Vec<Rule> = Vec::new();
    for ((group, resource, names), verbs) in verbs {
        let alike = rules.iter_mut().find(|rule| {
            rule.group == group
                && rule.names == names
                && rule.verbs == verbs
                && rule.is_for_urls() == resource.starts_with('/')
        });
        match alike {
            Some(rule) => drop(rule.resources.insert(resource)),
            None => rules.push(Rule { group, resources: BTreeSet::from([resource]), names, verbs }),
        }
    }
    rules
}

impl Rule<'_> {
    fn is_for_urls(&self) -> bool {
        self.resources.iter().any(|resource| resource.starts_with('/'))
    }
}

impl fmt::Display for Rule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_for_urls() {
            write!(f, "{{nonResourceURLs: [{}]", list(&self.resources))?;
        } else {
            write!(f, "{{apiGroups: [{}], resources: [{}]", scalar(self.group), list(&self.resources))?;
        }
        if !self.names.is_empty() {
            write!(f, ", resourceNames: [{}]", list(&self.names))?;
        }
        write!(f, ", verbs: [{}]}}", list(&self.verbs))
    }
}

fn list(items: &BTreeSet<&str>) -> String {
    items.iter().map(|text| scalar(text)).collect::<Vec<_>>().join(", ")
}

/// In quotes, unless every YAML reader takes the text for a string.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-./".contains(c))
        && !["y", "n", "yes", "no", "on", "off", "true", "false", "null"].contains(&text);
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}
