//! Drafts a contract that one target fulfils: a setting for each key, variable and flag.

use rustc_hash::FxHashSet;

use super::places::{Holder, Item};
use super::{Format, Place, values};
use crate::base::source::{Files, Span};
use crate::base::yaml::Node;
use crate::model::{Definition, Object};
use crate::project::Target;

/// The entries of `settings`. None has a Secret's value.
pub fn settings(files: &Files, target: &Target) -> Vec<Node> {
    let index = &target.index;
    let mut settings = Vec::new();
    let mut seen = FxHashSet::default();
    for object in index.objects().iter().filter(|object| !object.name.is_empty() && !object.is_hook) {
        let holder = Holder { index, definition: Definition::Manifest(object) };
        for &(place, field) in places_of(object) {
            let items = holder.items(place);
            for item in items.iter().filter(|item| place != Place::Env || !holder.is_inherited(item)) {
                let name = name_of(target, object);
                // A flag that is repeated has no one value.
                let is_single =
                    items.iter().filter(|other| other.name == item.name && other.container == item.container).count()
                        == 1;
                if seen.insert((name.clone(), item.container.clone(), place, place.bare(&item.name).to_owned())) {
                    settings.push(entry(files, &name, field, item, is_single));
                }
            }
        }
    }
    settings
}

/// Where the object may have settings, each with the field that names such a place in a contract.
fn places_of(object: &Object) -> &'static [(Place, &'static str)] {
    if object.is("", "ConfigMap") || object.is("", "Secret") {
        &[(Place::Key, "key")]
    } else {
        &[(Place::Env, "env"), (Place::Flag, "flag")]
    }
}

/// `Kind/name`, with the namespace only if the name alone would fit another object too.
fn name_of(target: &Target, object: &Object) -> String {
    let kind = &object.kind;
    let name = object.written_name();
    let mut namesakes =
        target.index.named(kind, name).filter_map(Definition::source).chain(target.index.formerly(name));
    let is_ambiguous = namesakes.any(|other| other.kind == *kind && other.namespace != object.namespace);
    if is_ambiguous && !object.namespace.is_empty() {
        format!("{kind}/{}/{name}", object.namespace)
    } else {
        format!("{kind}/{name}")
    }
}

fn entry(files: &Files, object: &str, field: &str, item: &Item, is_single: bool) -> Node {
    let value = values::known(&item.text).filter(|_| is_single && !item.text.is_secret);
    let fields = [
        ("name", Some(item.name.trim_start_matches('-'))),
        ("object", Some(object)),
        ("container", item.container.as_deref()),
        (field, Some(item.name.as_str())),
        ("format", value.and_then(|value| guess_format(files, &item.name, value))),
        ("default", value.filter(|value| values::quoted(value, false).is_some()).map(Node::text)),
    ];
    let present = fields.into_iter().filter_map(|(key, text)| Some((key, Node::string(text?, Span::NONE))));
    Node::fields(present, Span::NONE)
}

fn guess_format(files: &Files, name: &str, value: &Node) -> Option<&'static str> {
    let text = value.text();
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let guesses = [
        ("yaml", Format::Yaml, matches!(extension, Some("yaml" | "yml"))),
        ("json", Format::Json, extension == Some("json")),
        ("textproto", Format::Textproto, matches!(extension, Some("textproto" | "txtpb" | "pbtxt"))),
        ("pem", Format::Pem, text.contains("-----BEGIN ")),
        ("postgres", Format::Postgres, text.starts_with("postgres") && text.contains("://")),
        ("url", Format::Url, text.contains("://")),
        // `5m` could be a duration or a quantity, so it is taken for neither.
        ("duration", Format::Duration, text.ends_with(['s', 'h'])),
        ("quantity", Format::Quantity, text.ends_with('i')),
    ];
    let found = guesses.into_iter().find(|(_, format, is_likely)| *is_likely && format.read(files, value).is_ok());
    found.map(|(name, ..)| name)
}
