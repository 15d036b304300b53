//! Drafts a contract that one target fulfils: a setting for each key, variable and flag.

use rustc_hash::FxHashSet;

use super::places::{Holder, Item};
use super::values;
use crate::analysis::contract::{Format, Place};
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
        let has_keys = object.is("", "ConfigMap") || object.is("", "Secret");
        let places: &[_] =
            if has_keys { &[(Place::Key, "key")] } else { &[(Place::Env, "env"), (Place::Flag, "flag")] };
        for &(place, field) in places {
            let items = holder.contents(place, None, "").unwrap_or_default().items;
            for item in items.iter().filter(|item| place != Place::Env || !holder.is_inherited(item)) {
                let name = name_of(target, object);
                let bare = place.bare(&item.name).to_owned();
                // A flag that is repeated has no one value.
                let is_single =
                    items.iter().filter(|it| (&it.name, &it.container) == (&item.name, &item.container)).count() == 1;
                if seen.insert((name.clone(), item.container.clone(), place, bare)) {
                    settings.push(entry(files, name, field, item, is_single));
                }
            }
        }
    }
    settings
}

/// With its namespace only where the name alone would fit another object too.
fn name_of(target: &Target, object: &Object) -> String {
    let kind = &object.kind;
    let name = object.written_name();
    let namesakes = target.index.named(kind, name).map(|found| found.source()).chain(target.index.formerly(name));
    let is_ambiguous = namesakes.filter(|it| it.kind == *kind).any(|other| other.namespace != object.namespace);
    if is_ambiguous && !object.namespace.is_empty() {
        format!("{kind}/{}/{name}", object.namespace)
    } else {
        format!("{kind}/{name}")
    }
}

fn entry(files: &Files, object: String, field: &str, item: &Item, is_single: bool) -> Node {
    let text = |text: &str| Node::string(text, Span::NONE);
    let value = values::known(&item.text).filter(|_| is_single && !item.text.is_secret);
    let fields = [
        ("name", Some(text(item.name.trim_start_matches('-')))),
        ("object", Some(text(&object))),
        ("container", Some(text(&item.container)).filter(|_| !item.container.is_empty())),
        (field, Some(text(&item.name))),
        ("format", value.and_then(|value| guess_format(files, &item.name, value)).map(text)),
        ("default", value.filter(|value| values::shown(value, false).is_some()).map(|value| text(value.text()))),
    ];
    Node::fields(fields.into_iter().filter_map(|(key, value)| Some((key, value?))), Span::NONE)
}

fn guess_format(files: &Files, name: &str, value: &Node) -> Option<&'static str> {
    let text = value.text();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let guesses = [
        ("yaml", Format::Yaml, matches!(extension, "yaml" | "yml")),
        ("json", Format::Json, extension == "json"),
        ("textproto", Format::Textproto, matches!(extension, "textproto" | "txtpb" | "pbtxt")),
        ("pem", Format::Pem, text.contains("-----BEGIN ")),
        ("postgres", Format::Postgres, text.starts_with("postgres") && text.contains("://")),
        ("url", Format::Url, text.contains("://")),
        // `5m` could be either.
        ("duration", Format::Duration, text.ends_with(['s', 'h'])),
        ("quantity", Format::Quantity, text.ends_with('i')),
    ];
    let fits = |(_, format, is_likely): &(_, Format, bool)| *is_likely && format.read(files, value).is_ok();
    guesses.into_iter().find(fits).map(|(name, ..)| name)
}
