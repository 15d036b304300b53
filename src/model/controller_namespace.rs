//! Finds the namespace in which a controller looks for what its cluster-wide objects name.

use std::sync::LazyLock;

use serde::Deserialize;
use smol_str::SmolStr;

use super::Object;
use super::fields::Place;
use crate::base::config::{KindName, Many, Template};
use crate::base::yaml;
use crate::kube::is_literal_name;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    #[serde(rename = "for")]
    user: KindName,
    by: KindName,
    when: Many<String>,
    #[serde(default)]
    namespace: Many<Template>,
    flag: Option<String>,
}

static ROWS: LazyLock<Vec<Row>> =
    LazyLock::new(|| yaml::table(include_str!("../../rules/tables/controller-namespaces.yaml")));

/// For each kind of the table, its controller's namespace, if `objects` show exactly one.
pub fn all(objects: &[Object]) -> Vec<(&'static KindName, SmolStr)> {
    let mut found: Vec<(&KindName, SmolStr)> = Vec::new();
    for row in ROWS.iter() {
        let installers = objects.iter().filter(|object| row.by.matches(&object.group, &object.kind));
        found.extend(installers.filter_map(|object| namespace_of(row, object)).map(|namespace| (&row.user, namespace)));
    }
    let is_certain = |(kind, namespace): &&(&KindName, SmolStr)| {
        is_literal_name(namespace) && found.iter().all(|(other, its)| other != kind || its == namespace)
    };
    found.iter().filter(is_certain).cloned().collect()
}

fn namespace_of(row: &Row, object: &Object) -> Option<SmolStr> {
    let place = Place { object, node: &object.node };
    if !row.when.iter().all(|condition| place.holds(condition)) {
        return None;
    }
    let Some(flag) = &row.flag else { return Some(place.first(&row.namespace).pop()?.value) };
    let arguments = place.all("spec.template.spec.containers.*.args.*");
    let value = arguments.iter().rev().find_map(|argument| argument.text().strip_prefix(flag)?.strip_prefix('='))?;
    Some(if value == "$(POD_NAMESPACE)" { object.namespace.clone() } else { value.into() })
}
