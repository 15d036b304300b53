//! Checks the Go templates that controllers find in the fields of their custom resources.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Object;
use super::fields::Place;
use crate::base::config::{KindName, Many};
use crate::base::placeholder;
use crate::base::source::File;
use crate::base::yaml::{self, Node};
use crate::lang::template::{Cause, Dialect, Machine, MapKind, MissingKey, Trees, Usage, Value, function};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    #[serde(rename = "in")]
    kind: KindName,
    each: Option<String>,
    #[serde(default)]
    when: Many<String>,
    at: Many<String>,
    tool: String,
    #[serde(default)]
    variables: Vec<String>,
    fields: Option<String>,
    #[serde(default)]
    closed: Many<String>,
}

static ROWS: LazyLock<Vec<Row>> =
    LazyLock::new(|| yaml::table(include_str!("../../rules/tables/embedded-templates.yaml")));

/// Each controller has functions of its own, and gains more with its releases, so any name is taken for one.
static DIALECT: Dialect = Dialect {
    missing_key: MissingKey::Error,
    any_other: Some(function("", "v*", |_, _| Ok("".into()))),
    ..Dialect::HELM
};

/// Words with which a template can reach other data than the fields that it is given.
const OTHER_DATA: [&str; 8] = ["with", "range", "from", "From", "dict", "split", "Parse", "define"];

pub struct TemplateError<'a> {
    pub template: &'a Node,
    pub tool: &'static str,
    /// Go's reason, as far as seaworthy copies it.
    pub reason: String,
    /// For a field that is missing: the ones that the template gets.
    pub fields: Option<Vec<&'a str>>,
}

pub fn errors(object: &Object) -> Vec<TemplateError<'_>> {
    let whole = Place { object, node: &object.node };
    let mut errors = Vec::new();
    for row in ROWS.iter().filter(|row| row.kind.matches(&object.group, &object.kind)) {
        let parts = row.each.as_ref().map_or(vec![&object.node], |path| whole.all(path));
        let places = parts.into_iter().map(|node| Place { object, node });
        for place in places.filter(|place| row.when.iter().all(|condition| place.holds(condition))) {
            let templates = row.at.iter().flat_map(|path| place.all(path));
            errors.extend(templates.filter_map(|template| check(row, place, template)));
        }
    }
    errors
}

fn check<'a>(row: &'static Row, place: Place<'a>, template: &'a Node) -> Option<TemplateError<'a>> {
    let text = template.text();
    if !text.contains("{{") || placeholder::is_filled_by_deployer(text) {
        return None;
    }
    let declarations: String = row.variables.iter().map(|name| format!("{{{{{name} := 0}}}}")).collect();
    let trees = Trees::of(&DIALECT);
    let mut machine = Machine::new(&trees, Usage::default());
    if let Err(failure) = machine.add("", &File::detached(&(declarations + text))) {
        return Some(TemplateError { template, tool: &row.tool, reason: failure.message, fields: None });
    }

    let path = row.fields.as_ref().filter(|_| row.closed.iter().all(|condition| place.holds(condition)))?;
    let fields: Vec<&str> = place.all(path).into_iter().map(Node::text).collect();
    let mut actions = text.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0));
    if actions.any(|action| OTHER_DATA.iter().any(|word| action.contains(word)))
        || fields.iter().any(|it| placeholder::is_placeholder(it))
    {
        return None;
    }
    let data = Value::map(MapKind::Strings, fields.iter().map(|name| (*name, "1".into())));
    let failure = machine.inline(&text.into(), &data).err().filter(|failure| failure.cause == Cause::MissingKey)?;
    Some(TemplateError { template, tool: &row.tool, reason: failure.message, fields: Some(fields) })
}
