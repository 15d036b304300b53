//! The fields that the API server does not let change, by `rules/tables/immutable-fields.yaml` and by
//! the rules of a custom resource's definition.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::config::{KindName, Many};
use crate::base::source::Span;
use crate::base::yaml::{self, Node, Value};
use crate::kube::quantity::Quantity;
use crate::kube::{self, is_variable};
use crate::model::{Index, Object};

/// The table explains each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub kinds: Many<KindName>,
    pub fields: Many<String>,
    #[serde(default)]
    may: Many<Allowed>,
    #[serde(default)]
    except: Many<String>,
    when: Option<String>,
    during: Option<String>,
    unless: Option<String>,
    #[serde(default)]
    defaults: Node,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Allowed {
    Set,
    Unset,
    Grow,
}

pub fn rows() -> &'static [Row] {
    static ROWS: LazyLock<Vec<Row>> =
        LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/immutable-fields.yaml")));
    &ROWS
}

/// Each as words that read on from "changes", with where it is set now.
pub fn changed(old: &Object, new: &Object, index: &Index) -> Vec<(String, Span)> {
    let mut found = Vec::new();
    let holds = |condition: &String, object: &Object| {
        condition.split_once('=').is_some_and(|(path, value)| at(&object.node, path).text() == value)
    };
    let applies = |row: &&Row| {
        row.kinds.iter().any(|kind| kind.matches(&new.group, &new.kind))
            && row.when.as_ref().is_none_or(|condition| holds(condition, old))
            && row.during.as_ref().is_none_or(|condition| holds(condition, old) && holds(condition, new))
            && row.unless.as_ref().is_none_or(|condition| !holds(condition, old) && !holds(condition, new))
    };
    for row in rows().iter().filter(applies) {
        for field in row.fields.iter() {
            let [before, after] = [old, new].map(|object| value(object, field));
            let Some(span) = row.difference(field, "", &before, &after) else { continue };
            let is_unset = |node: &Node| row.difference(field, "", node, &Node::default()).is_none();
            let quantities = Quantity::parse(before.text()).zip(Quantity::parse(after.text()));
            let is_allowed = |allowed: &Allowed| match allowed {
                Allowed::Set => is_unset(&before),
                Allowed::Unset => after.is_null() || after.as_str() == Some("") || after.as_list() == Some(&[]),
                Allowed::Grow => quantities.is_none_or(|(before, after)| after >= before),
            };
            if !row.may.iter().any(is_allowed) {
                let what = if row.may.contains(&Allowed::Grow) { "cannot shrink" } else { "is immutable" };
                found.push((format!("`{field}`, which {what}"), span));
            }
        }
    }
    let mut definitions = index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition").map(Object::spec);
    if let Some(spec) = definitions.find(|it| it["names"]["kind"].text() == new.kind && it["group"].text() == new.group)
    {
        let (_, version) = kube::split_api_version(new.node["apiVersion"].text());
        for version in spec["versions"].items().iter().filter(|it| it["name"].text() == version) {
            by_schema(&version["schema"]["openAPIV3Schema"], "", &old.node, &new.node, &mut found);
        }
    }
    found
}

fn at<'a>(node: &'a Node, path: &str) -> &'a Node {
    path.split('.').fold(node, |node, step| &node[step])
}

/// The server moves a Secret's `stringData` into its `data`.
fn value(object: &Object, field: &str) -> Node {
    let mut value = at(&object.node, field).clone();
    if object.is("", "Secret") && field == "data" {
        for entry in object.node["stringData"].entries() {
            let encoded = Node::string(data_encoding::BASE64.encode(entry.value.text().as_bytes()), entry.value.span);
            value.make_map(&[], entry.key_span).set(entry.key.clone(), encoded);
        }
    }
    value
}

impl Row {
    /// Where the two first differ as the server would store them. `inner` leads from the row's field to them.
    fn difference(&self, path: &str, inner: &str, old: &Node, new: &Node) -> Option<Span> {
        if old == new || self.except.iter().any(|except| except == inner) {
            return None;
        }
        let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
        // The keys of these maps are the user's, so none has a default or is the same as no key.
        let is_free = ["data", "binaryData", "parameters", "labels", "matchLabels", "annotations", "nodeSelector"]
            .iter()
            .any(|map| parent.rsplit('.').next() == Some(map));
        let below = |step: &str, old: &Node, new: &Node| {
            let step = step.replace('.', "_");
            let inner = if inner.is_empty() { step.clone() } else { format!("{inner}.{step}") };
            self.difference(&format!("{path}.{step}"), &inner, old, new).map(|span| span.or(new.span))
        };
        let [old, new] = [old, new].map(|node| if node.is_null() && !is_free { &self.defaults[key] } else { node });
        match (&old.value, &new.value) {
            _ if old == new => None,
            (Value::Map(_), _) | (_, Value::Map(_)) if old.as_str().or(new.as_str()).is_none() => {
                let found = new.keys().chain(old.keys()).find_map(|key| below(key, &old[key], &new[key]));
                found.map(|span| span.or(new.span))
            }
            _ if old.items().len() != new.items().len() => Some(new.span),
            (Value::List(_), _) | (_, Value::List(_)) => {
                old.items().iter().zip(new.items()).find_map(|(old, new)| below("*", old, new))
            }
            // A value that is encrypted anew may well be the same.
            _ if [old, new].iter().any(|it| it.text().starts_with("ENC[")) => None,
            // So may a variable that is only known in the cluster.
            _ if !old.is_null() && !new.is_null() && is_variable(old.text()) != is_variable(new.text()) => None,
            _ if ["requests", "limits"].iter().any(|map| parent.ends_with(map)) => {
                let same = Quantity::parse(old.text()).is_some_and(|it| Some(it) == Quantity::parse(new.text()));
                (!same).then_some(new.span)
            }
            _ => (is_free || old.text() != new.text()).then_some(new.span),
        }
    }
}

/// A transition rule is checked only where both sides have the field.
fn by_schema(schema: &Node, path: &str, old: &Node, new: &Node, found: &mut Vec<(String, Span)>) {
    let [old, new] = [old, new].map(|node| if node.is_null() { &schema["default"] } else { node });
    if old.is_null() || new.is_null() || old == new {
        return;
    }
    let pins = |rule: &Node| {
        matches!(rule["rule"].text().replace([' ', '\n'], "").as_str(), "self==oldSelf" | "oldSelf==self")
    };
    if schema["x-kubernetes-validations"].items().iter().any(pins) {
        return found.push((format!("`{path}`, which its definition makes immutable"), new.span));
    }
    for property in schema["properties"].entries() {
        let path = if path.is_empty() { property.key.to_string() } else { format!("{path}.{}", property.key) };
        by_schema(&property.value, &path, &old[&property.key], &new[&property.key], found);
    }
}
