//! Fields that the schema does not have, with what they were meant to be, and fields that it demands.

use super::types::admits;
use super::walk::{Frame, Step, Walk};
use super::{SchemaErrorKind, is_unknown};
use crate::base::diagnostic::{Finding, Fix, Safety, Severity};
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::{Entry, Node};
use crate::kube::is_placeholder;
use crate::kube::schema::{Dialect, Schema, Type, built_in};

/// How far below its place a field is looked for.
const LEVELS_DOWN: usize = 3;

/// Where a field of this name does exist.
struct Home {
    /// How many frames of the trail lead to it.
    depth: usize,
    /// The fields from there on.
    below: Vec<String>,
}

impl<'a> Walk<'a> {
    pub(super) fn unknown_field(&mut self, entry: &'a Entry) {
        let is_directive = entry.key.starts_with('$');
        if !(is_directive && self.subject.is_fragment) {
            self.report(SchemaErrorKind::UnknownField, |walk| walk.explain_unknown(entry));
        }
    }

    fn explain_unknown(&mut self, entry: &'a Entry) -> Finding {
        let (Frame { node, schema, .. }, key) = (self.here(), entry.key.as_str());
        let finding = self.error(entry.key_span, &format!("has the unknown field `{key}`"));
        if let Some(field) = built_in::field(schema.name, key) {
            let (first, last) = field.lifetime().into_inner();
            return finding.help(match last == *built_in::MINORS.end() {
                true => format!("it exists from Kubernetes 1.{first} on, and `kubernetes` in .seaworthy.yaml is older"),
                false => format!("it exists only in Kubernetes 1.{first} to 1.{last}; remove it, or set `kubernetes` in .seaworthy.yaml"),
            });
        }
        let own = ["apiVersion", "kind", "metadata"].into_iter().filter(|_| schema.is_resource);
        let names = schema.field_names().chain(own.filter(|name| schema.field(name).is_none()));
        let typos: Vec<&str> = names.clone().filter(|name| is_typo(key, name)).collect();
        let home = self.find_home(entry);
        let nearest = typo::nearest(key, typos.iter().copied()).filter(|name| home.is_none() || is_respelt(key, name));
        let nearest = nearest.or_else(|| typo::nearest(key, names.clone()).filter(|_| home.is_none()));
        let here = self.path(self.trail.len());
        match (nearest, home) {
            (Some(name), _) => {
                self.meant.push(join(&here, name));
                let fits = schema.child(name).is_none_or(|child| could_be(&entry.value, child));
                let is_sure = typos == [name] && fits && node.get(name).is_none();
                let fix = is_sure.then(|| Fix::rename(Safety::Safe, entry.key_span, key, name));
                finding.help(format!("did you mean `{name}`?")).fix(fix)
            }
            (None, Some(home)) => self.point_home(finding, key, &home),
            (None, None) => {
                let help = match names.clone().count() {
                    _ if key.contains('/') && schema.field("labels").is_some() => {
                        "it belongs under `labels` or `annotations`".to_owned()
                    }
                    0 => "remove it; the schema allows no field here".to_owned(),
                    _ => format!("remove it; the fields here are {}", wording::list(names)),
                };
                let severity = if self.subject.is_newer { Severity::Warning } else { Severity::Error };
                Finding { severity, ..finding.help(help) }.label(first_key(&schema.written), "the schema")
            }
        }
    }

    /// The nearest place above, else below, else beside a place above.
    fn find_home(&self, entry: &Entry) -> Option<Home> {
        let takes =
            |schema: &Schema| schema.field(&entry.key).is_some_and(|it| could_be(&entry.value, it.schema.get()));
        let lacks = |node: &Node| node.get(&entry.key).is_none();
        let above = || (1..self.trail.len()).rev().map(|depth| (depth, self.trail[depth - 1]));
        let below = |depth: usize, levels: usize| {
            let Frame { node, schema, .. } = self.trail[depth - 1];
            let mut level = vec![(Vec::new(), node, schema)];
            for _ in 0..levels {
                level =
                    level.iter().flat_map(|(path, node, schema)| self.maps_in(path, node, schema)).take(2000).collect();
                // What the object has already is the likelier place.
                level.sort_by_key(|(_, node, _)| node.is_null());
                if let Some((path, ..)) = level.iter().find(|(_, node, schema)| takes(schema) && lacks(node)) {
                    return Some(Home { depth, below: path.clone() });
                }
                // Deep down, a common name such as `name` is always to be found somewhere.
                level.retain(|(path, node, _)| !node.is_null() || ["spec", "template"].contains(&path[0].as_str()));
            }
            None
        };
        let at = |(depth, _): (usize, Frame)| Home { depth, below: Vec::new() };
        (above().find(|(_, frame)| takes(frame.schema) && lacks(frame.node)).map(at))
            .or_else(|| below(self.trail.len(), LEVELS_DOWN))
            .or_else(|| above().take(3).find_map(|(depth, _)| below(depth, 1)))
    }

    /// The fields that are maps, or lists of maps that the object has.
    fn maps_in(&self, path: &[String], node: &'a Node, schema: &'a Schema) -> Vec<(Vec<String>, &'a Node, &'a Schema)> {
        let metadata = schema.is_resource.then_some(("metadata", self.subject.metadata));
        let fields = schema.fields.iter().map(|field| (field.name.as_str(), field.schema.get()));
        let found =
            metadata.into_iter().chain(fields).filter(|(name, _)| *name != "status").filter_map(|(name, schema)| {
                let (step, node, schema) = match schema.item() {
                    Some(item) => (format!("{name}[]"), node[name].items().last()?, item),
                    None => (name.to_owned(), &node[name], schema),
                };
                (!schema.fields.is_empty()).then(|| ([path, &[step]].concat(), node, schema))
            });
        found.collect()
    }

    fn point_home(&mut self, finding: Finding, key: &str, home: &Home) -> Finding {
        let path = home.below.iter().fold(self.path(home.depth), |path, step| join(&path, step));
        self.meant.push(join(&path, key));
        let place = if path.is_empty() { "at the top of the object".to_owned() } else { format!("in {path}") };
        match self.trail.get(home.depth).map(|frame| frame.step) {
            Some(Step::Key(neighbour)) if home.below.is_empty() => finding
                .label(neighbour.key_span, format!("`{key}` belongs on this level"))
                .help(format!("it belongs {place}: indent it as far as `{}`", neighbour.key)),
            _ => finding.help(format!("it belongs {place}: move it there")),
        }
    }

    pub(super) fn check_required(&mut self, node: &'a Node, schema: &'a Schema) {
        let is_embedded = schema.is_resource && self.trail.len() > 1;
        if (schema.required.is_empty() && !is_embedded) || node.keys().any(is_placeholder) {
            return;
        }
        // Go cannot tell an empty field from one that is not there.
        let is_set = |value: &Node| match schema.dialect {
            Dialect::Go => value.as_map().is_some() || !value.items().is_empty() || value.non_empty().is_some(),
            Dialect::Structural | Dialect::Json => true,
        };
        let implied = ["apiVersion", "kind"]
            .into_iter()
            .filter(|name| is_embedded && schema.required.iter().all(|it| it.text() != *name));
        let demands = schema.required.iter().map(|name| (name.text(), name.span));
        for (name, demand) in demands.chain(implied.map(|name| (name, Default::default()))) {
            if node.get(name).is_some_and(is_set) {
                continue;
            }
            if self.is_trial() {
                return self.report(SchemaErrorKind::MissingField, |walk| walk.error(demand, ""));
            }
            if !self.subject.is_fragment {
                let span = node.entry(name).map_or(self.place(), Entry::span);
                let finding =
                    self.error(span, &format!("lacks the required field `{name}`")).label(demand, "required here");
                let help = format!("set `{name}`{}", schema.child(name).map_or(String::new(), wanted));
                self.missing.push((join(&self.path(self.trail.len()), name), finding.help(help)));
            }
        }
    }
}

/// " to one of a, b", " to a list" or nothing.
fn wanted(schema: &Schema) -> String {
    match schema.limits.iter().find(|limit| limit.key == "enum") {
        Some(limit) => format!(" to one of {}", wording::list(limit.value.items().iter().map(Node::text))),
        None if schema.types == [Type::Boolean] => " to true or false".to_owned(),
        None => String::new(),
    }
}

fn first_key(schema: &Node) -> crate::base::source::Span {
    schema.entry("properties").or(schema.entries().first()).map_or(schema.span, |entry| entry.key_span)
}

fn join(path: &str, field: &str) -> String {
    if path.is_empty() { field.to_owned() } else { format!("{path}.{field}") }
}

fn could_be(node: &Node, schema: &Schema) -> bool {
    node.is_null() || admits(schema, node) || is_unknown(node)
}

/// The same name in another case or style, such as `image_pull_policy`.
fn is_respelt(wrong: &str, name: &str) -> bool {
    wrong.replace(['_', '-'], "").eq_ignore_ascii_case(name)
}

pub(super) fn is_typo(wrong: &str, name: &str) -> bool {
    let allowed = if name.len() >= 10 { 2 } else { usize::from(name.len() >= 4) };
    is_respelt(wrong, name)
        || (wrong.len().abs_diff(name.len()) <= 2
            && strsim::osa_distance(&wrong.to_lowercase(), &name.to_lowercase()) <= allowed)
}
