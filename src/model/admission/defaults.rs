//! An object as validating admission sees it: decoded, defaulted, and past the server's own plugins.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Cluster;
use crate::base::base64;
use crate::base::config::Many;
use crate::base::source::Span;
use crate::base::yaml::{self, Entry, Node};
use crate::kube::quantity::Quantity;
use crate::kube::{self, is_placeholder, kinds};
use crate::lang::cel::{Program, Scope, Value};
use crate::model::{Definition, Index};

/// `rules/tables/defaults.yaml` explains each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Table {
    string_maps: Vec<String>,
    omitted_when_zero: Vec<String>,
    kept_when_empty: Vec<String>,
    types: BTreeMap<String, Vec<Row>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    at: Many<String>,
    when: Option<Expression>,
    set: Node,
    compute: BTreeMap<String, Expression>,
    append: Node,
    quantities: bool,
    #[serde(rename = "as")]
    as_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Expression(Program);

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(text: String) -> Result<Expression, String> {
        Program::compile(&text, &["self", "object", "account", "ranges"]).map(Expression).map_err(|error| error.message)
    }
}

static TABLE: LazyLock<Table> = LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/defaults.yaml")));

pub fn read_defaults() {
    LazyLock::force(&TABLE);
}

/// What the table's expressions see, apart from `self`.
struct Context {
    object: Node,
    account: Node,
    ranges: Node,
}

/// The object, and whether all its defaults are known.
pub fn as_admitted(cluster: &Cluster, written: &Node, namespace: Option<&str>) -> (Node, bool) {
    defaulted(cluster.index, cluster.with_defaults, written, namespace)
}

/// The object with the defaults that the server gives a built-in kind, whatever else the cluster holds.
pub fn with_built_in_defaults(written: &Node) -> Node {
    defaulted(&Index::default(), &|_| None, written, written["metadata"]["namespace"].non_empty()).0
}

fn defaulted(
    index: &Index,
    by_schema: &dyn Fn(&Node) -> Option<Node>,
    written: &Node,
    namespace: Option<&str>,
) -> (Node, bool) {
    let group = kube::group(written);
    let kind = written["kind"].text();
    let (mut node, is_complete) = match kinds::find(group, kind) {
        Some(_) if kind != "CustomResourceDefinition" => (decoded(written).unwrap_or_else(|| written.clone()), true),
        Some(_) => (written.clone(), true),
        None => by_schema(written).map_or_else(|| (written.clone(), false), |node| (node, true)),
    };
    let metadata = node.make_map(&["metadata"], Span::NONE);
    match namespace {
        Some(name) if metadata.get("namespace").is_none() => metadata.set("namespace", Node::string(name, Span::NONE)),
        Some(_) => {}
        None => drop(metadata.remove("namespace")),
    }
    if (group, kind) == ("", "Secret") {
        merge_string_data(&mut node);
    }
    let mut context = Context { object: node.clone(), account: Node::default(), ranges: Node::default() };
    if let (("", "Pod"), Some(namespace)) = ((group, kind), namespace) {
        let name = kube::pods::of(written).and_then(|pod| pod.service_account()).map_or("default", Node::text);
        let mut accounts = index.named("ServiceAccount", name).filter_map(Definition::manifest);
        context.account = accounts.find(|it| it.namespace == namespace).map(|it| it.node.clone()).unwrap_or_default();
        let ranges = index.of_kind("", "LimitRange").filter(|it| it.namespace == namespace);
        let limits = ranges.flat_map(|range| with_built_in_defaults(&range.node)["spec"]["limits"].items().to_vec());
        context.ranges = Node::list(limits.filter(|it| it["type"].text() == "Container"), Span::NONE);
    }
    context.apply("Object", &mut node);
    context.apply(format!("{kind}.{group}").trim_end_matches('.'), &mut node);
    (node, is_complete)
}

/// Go leaves out what is null, empty or zero, unless a field is a pointer.
fn decoded(node: &Node) -> Option<Node> {
    let mut entries = node.entries().iter();
    let mut changed = node.with_children(|child| match entries.next() {
        Some(entry) if is_listed(&TABLE.string_maps, entry) && child.as_map().is_some() => None,
        _ => decoded(child),
    });
    if node.entries().iter().any(is_omitted) {
        changed.get_or_insert_with(|| node.clone()).make_map(&[], node.span).0.retain(|entry| !is_omitted(entry));
    }
    changed
}

fn is_omitted(entry: &Entry) -> bool {
    let may_be_empty = is_listed(&TABLE.kept_when_empty, entry);
    match &entry.value.value {
        yaml::Value::Map(map) => map.0.is_empty() && is_listed(&TABLE.string_maps, entry) && !may_be_empty,
        yaml::Value::List(items) => items.is_empty(),
        yaml::Value::Scalar(scalar) => {
            entry.value.is_null()
                || (scalar.text.is_empty() && !may_be_empty)
                || (matches!(&*scalar.canonical(), "0" | "false") && is_listed(&TABLE.omitted_when_zero, entry))
        }
    }
}

fn is_listed(field_names: &[String], entry: &Entry) -> bool {
    field_names.iter().any(|name| *name == entry.key)
}

fn merge_string_data(secret: &mut Node) {
    let Some(plain) = secret.make_map(&[], Span::NONE).remove("stringData") else { return };
    for entry in plain.value.entries() {
        let text = entry.value.text();
        let encoded = if is_placeholder(text) { text.to_owned() } else { base64::encode(text) };
        let value = Node::string(encoded, entry.value.span);
        secret.make_map(&["data"], plain.key_span).insert(Entry { value, ..entry.clone() });
    }
}

impl Context {
    fn apply(&self, type_name: &str, node: &mut Node) {
        for row in TABLE.types.get(type_name).into_iter().flatten() {
            for path in row.at.iter().map(String::as_str).chain(row.at.is_empty().then_some("")) {
                each_at(node, path, &mut |part| self.apply_row(row, part));
            }
        }
    }

    /// None if the expression fails, as it does when a field that it reads is not there.
    fn evaluate(&self, Expression(program): &Expression, part: &Node) -> Option<Node> {
        let mut scope = Scope::default();
        let variables =
            [("self", part), ("object", &self.object), ("account", &self.account), ("ranges", &self.ranges)];
        for (name, node) in variables {
            scope.set(name, Value::of(node));
        }
        match scope.evaluate(program) {
            Err(crate::lang::cel::Error::Unknown) => Value::Unknown.to_node().ok(),
            value => value.and_then(|value| value.to_node()).ok(),
        }
    }

    fn apply_row(&self, row: &Row, part: &mut Node) {
        if row.when.as_ref().is_some_and(|when| !self.evaluate(when, part).is_some_and(|it| it.is_true())) {
            return;
        }
        fill(part, &row.set);
        for (key, expression) in &row.compute {
            if let Some(value) = self.evaluate(expression, part) {
                fill(part, &Node::fields([(key.as_str(), value)], Span::NONE));
            }
        }
        for Entry { key, value, .. } in row.append.entries() {
            fill(part, &Node::fields([(key.clone(), Node::list(Vec::new(), Span::NONE))], Span::NONE));
            if let Some(items) = part.get_mut(key).and_then(Node::as_list_mut) {
                items.push(value.clone());
            }
        }
        if row.quantities
            && let Some(text) = part.as_scalar().and_then(|it| canonical(&it.canonical()))
        {
            *part = Node::string(text, part.span);
        }
        if let Some(type_name) = &row.as_type {
            self.apply(type_name, part);
        }
    }
}

/// Like [`Node::select`], for changing.
fn each_at(node: &mut Node, path: &str, change: &mut dyn FnMut(&mut Node)) {
    match path.split_once('.').unwrap_or((path, "")) {
        ("", _) => change(node),
        ("*", rest) => {
            for item in node.items_mut() {
                each_at(item, rest, change);
            }
            for it in node.entries_mut() {
                each_at(&mut it.value, rest, change);
            }
        }
        (key, rest) => {
            if let Some(child) = node.get_mut(key) {
                each_at(child, rest, change);
            }
        }
    }
}

/// Adds what is not set, at any depth.
fn fill(node: &mut Node, defaults: &Node) {
    for Entry { key, value, .. } in defaults.entries() {
        let Some(map) = node.as_map_mut() else { return };
        match map.get_mut(key) {
            Some(own) => fill(own, value),
            None => map.set(key.clone(), value.clone()),
        }
    }
}

/// As the server writes a quantity. It keeps an exponent.
fn canonical(text: &str) -> Option<String> {
    let quantity = Quantity::parse(text)?;
    Some(if text.contains('e') && quantity.0 != 0 { text.to_owned() } else { quantity.format(text.ends_with('i')) })
}
