//! The fields that the API server does not let change, by `rules/tables/immutable-fields.yaml` and by
//! the rules of a custom resource's definition.

use std::sync::LazyLock;

use serde::Deserialize;

use super::refusals::ForbiddenChange;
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

pub fn changed(old: &Object, new: &Object, index: &Index) -> Vec<ForbiddenChange> {
    let mut found = Vec::new();
    for row in rows().iter().filter(|row| row.applies(old, new)) {
        found.extend(row.fields.iter().filter_map(|field| row.forbidden_change(field, old, new)));
    }
    let mut definitions = index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition").map(Object::spec);
    let definition =
        definitions.find(|spec| spec["names"]["kind"].text() == new.kind && spec["group"].text() == new.group);
    if let Some(spec) = definition {
        let (_, version_name) = kube::split_api_version(new.node["apiVersion"].text());
        for version in spec["versions"].items().iter().filter(|version| version["name"].text() == version_name) {
            by_schema(&version["schema"]["openAPIV3Schema"], &[], &old.node, &new.node, &mut found);
        }
    }
    found
}

/// A condition is written `path=value`.
fn holds(condition: &str, object: &Object) -> bool {
    condition.split_once('=').is_some_and(|(path, value)| object.node.at_path(path).text() == value)
}

/// The server moves a Secret's `stringData` into its `data`.
fn value(object: &Object, field: &str) -> Node {
    let mut value = object.node.at_path(field).clone();
    if object.is("", "Secret") && field == "data" {
        for entry in object.node["stringData"].entries() {
            let encoded = Node::string(data_encoding::BASE64.encode(entry.value.text().as_bytes()), entry.value.span);
            value.make_map(&[], entry.key_span).set(entry.key.clone(), encoded);
        }
    }
    value
}

impl Row {
    fn applies(&self, old: &Object, new: &Object) -> bool {
        self.kinds.iter().any(|kind| kind.matches(&new.group, &new.kind))
            && self.when.as_ref().is_none_or(|condition| holds(condition, old))
            && self.during.as_ref().is_none_or(|condition| holds(condition, old) && holds(condition, new))
            && self.unless.as_ref().is_none_or(|condition| !holds(condition, old) && !holds(condition, new))
    }

    fn forbidden_change(&self, field: &str, old: &Object, new: &Object) -> Option<ForbiddenChange> {
        let before = value(old, field);
        let after = value(new, field);
        let span = self.difference(field, field, &before, &after)?;
        let is_allowed = self.may.iter().any(|allowed| match allowed {
            Allowed::Set => self.difference(field, field, &before, &Node::default()).is_none(),
            Allowed::Unset => after.is_null() || after.as_str() == Some("") || after.as_list() == Some(&[]),
            Allowed::Grow => {
                let quantities = Quantity::parse(before.text()).zip(Quantity::parse(after.text()));
                quantities.is_none_or(|(before, after)| after >= before)
            }
        });
        let limit = if self.may.contains(&Allowed::Grow) { "cannot shrink" } else { "is immutable" };
        (!is_allowed).then(|| ForbiddenChange { field: field.to_owned(), limit: limit.to_owned(), span })
    }

    /// [`Row::difference`] for the values one step below `path`.
    fn difference_below(&self, field: &str, path: &str, step: &str, old: &Node, new: &Node) -> Option<Span> {
        let path = format!("{path}.{}", step.replace('.', "_"));
        self.difference(field, &path, old, new).map(|span| span.or(new.span))
    }

    /// Where two values first differ as the server would store them. They are at `path`, in or below `field`.
    fn difference(&self, field: &str, path: &str, old: &Node, new: &Node) -> Option<Span> {
        let inner = path[field.len()..].strip_prefix('.');
        if old == new || self.except.iter().any(|except| Some(except.as_str()) == inner) {
            return None;
        }
        let key = path.rsplit('.').next().unwrap_or(path);
        let parent = path.rsplit('.').nth(1);
        // The keys of these maps are the user's, so none has a default or is the same as no key.
        let is_free = matches!(
            parent,
            Some("data" | "binaryData" | "parameters" | "labels" | "matchLabels" | "annotations" | "nodeSelector")
        );
        let [old, new] = [old, new].map(|node| if node.is_null() && !is_free { &self.defaults[key] } else { node });
        match (&old.value, &new.value) {
            _ if old == new => None,
            (Value::Map(_), _) | (_, Value::Map(_)) if old.as_str().or(new.as_str()).is_none() => {
                let found = new
                    .keys()
                    .chain(old.keys())
                    .find_map(|key| self.difference_below(field, path, key, &old[key], &new[key]));
                found.map(|span| span.or(new.span))
            }
            _ if old.items().len() != new.items().len() => Some(new.span),
            (Value::List(_), _) | (_, Value::List(_)) => old
                .items()
                .iter()
                .zip(new.items())
                .find_map(|(old, new)| self.difference_below(field, path, "*", old, new)),
            // A value that is encrypted anew may well be the same.
            _ if [old, new].iter().any(|it| it.text().starts_with("ENC[")) => None,
            // So may a variable that is only known in the cluster.
            _ if !old.is_null() && !new.is_null() && is_variable(old.text()) != is_variable(new.text()) => None,
            _ if parent.is_some_and(|map| map.ends_with("requests") || map.ends_with("limits")) => {
                let same = Quantity::parse(old.text()).is_some_and(|it| Some(it) == Quantity::parse(new.text()));
                (!same).then_some(new.span)
            }
            _ => (is_free || old.text() != new.text()).then_some(new.span),
        }
    }
}

fn forbids_change(validation: &Node) -> bool {
    matches!(validation["rule"].text().replace([' ', '\n'], "").as_str(), "self==oldSelf" | "oldSelf==self")
}

/// A transition rule is checked only where both sides have the field.
fn by_schema(schema: &Node, path: &[&str], old: &Node, new: &Node, found: &mut Vec<ForbiddenChange>) {
    let [old, new] = [old, new].map(|node| if node.is_null() { &schema["default"] } else { node });
    if old.is_null() || new.is_null() || old == new {
        return;
    }

    if schema["x-kubernetes-validations"].items().iter().any(forbids_change) {
        let limit = "its definition makes immutable".to_owned();
        found.push(ForbiddenChange { field: path.join("."), limit, span: new.span });
        return;
    }
    for property in schema["properties"].entries() {
        let path = [path, &[property.key.as_str()]].concat();
        by_schema(&property.value, &path, &old[&property.key], &new[&property.key], found);
    }
}
