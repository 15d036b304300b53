//! A settings contract: the table of an installation's settings, and where each one lives.

mod format;
mod schema;
mod text_proto;

use std::fmt;

use serde::Deserialize;

pub use format::Format;
pub use schema::{Schema, Violation};

use crate::base::config::{FormatVersion, Many};
use crate::base::diagnostic::{Finding, Subject};
use crate::base::source::{Files, Span, path};
use crate::base::yaml::{self, Node, Spanned};

#[derive(Default)]
pub struct Contract {
    pub settings: Vec<Setting>,
    /// Where the config names it.
    pub span: Span,
    /// Some entries could not be read, so a key that seems unlisted may be listed.
    pub is_partial: bool,
}

pub struct Setting {
    pub name: String,
    pub objects: Vec<Spanned<ObjectName>>,
    pub container: Option<Spanned<String>>,
    pub place: Place,
    /// What the place is called. It is a pattern if it has a `*`, except for a field.
    pub key: Spanned<String>,
    /// For a key, the path to the setting in the document there.
    pub inner: Option<Spanned<String>>,
    pub is_optional: bool,
    /// Other places of its sort, in its objects, must be listed too.
    pub is_closed: bool,
    pub default: Option<Node>,
    pub format: Option<Spanned<Format>>,
    pub schema: Option<Schema>,
    /// Empty for each target that holds any of the contract's objects.
    pub targets: Vec<Spanned<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Key,
    Env,
    Flag,
    Volume,
    Mount,
    Annotation,
    Field,
}

/// `Kind/name`, or `Kind/namespace/name`. The name is the one that was written, or any later one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct ObjectName {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Written {
    /// The format of this file.
    #[serde(default, rename = "version")]
    _version: Option<FormatVersion>,
    /// The targets that it applies to. By default, each that holds any of its objects.
    #[serde(default)]
    targets: Many<Spanned<String>>,
    /// Report the keys, variables and flags of its objects that no setting lists.
    #[serde(default)]
    closed: bool,
    /// The settings of an installation, each with the place where it lives.
    // Each is read by itself, so that one bad entry does not hide the rest.
    #[cfg_attr(test, schemars(with = "Vec<Entry>"))]
    settings: Vec<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Entry {
    /// What people call it.
    name: Option<String>,
    #[serde(rename = "description")]
    _description: Option<String>,
    /// Where it lives, as `Kind/name` or `Kind/namespace/name`.
    #[serde(alias = "objects")]
    object: Many<Spanned<ObjectName>>,
    /// A container or init container. Without it, any will do.
    #[serde(alias = "initContainer")]
    container: Option<Spanned<String>>,
    /// A key of a ConfigMap or Secret.
    key: Option<Spanned<String>>,
    /// An environment variable.
    env: Option<Spanned<String>>,
    /// A flag in `command` or `args`.
    flag: Option<Spanned<String>>,
    /// A volume's name.
    volume: Option<Spanned<String>>,
    /// A `mountPath`.
    mount: Option<Spanned<String>>,
    /// An annotation of the object or of its pod template.
    annotation: Option<Spanned<String>>,
    /// A path in the object or, with `key`, in the document under that key.
    field: Option<Spanned<String>>,
    /// It may be absent.
    optional: bool,
    closed: Option<bool>,
    /// If it is set, it must have this value.
    default: Option<Node>,
    /// What its text must be.
    format: Option<Spanned<Format>>,
    /// A JSON Schema, or the path of one from the contract's directory.
    schema: Option<Node>,
    targets: Many<Spanned<String>>,
}

impl Contract {
    /// Reads the contract that the config names, with all that is wrong in it.
    pub fn load(files: &Files, named: &Spanned<String>) -> (Contract, Vec<Finding>) {
        let place = path::join(files.root(), &named.value);
        let unreadable = |error| {
            Box::new(
                Finding::error(named.span, format!("the contract {} {error}", named.value))
                    .key("unreadable-contract", &[&named.value]),
            )
        };
        let read = files.read(&place).map_err(unreadable).and_then(|file| {
            let root = yaml::own_file(&file)?;
            yaml::deserialize::<Written>(&root).map_err(|it| Box::new(Finding { span: it.span.or(named.span), ..*it }))
        });
        let written = match read {
            Ok(written) => written,
            Err(finding) => return (Contract::default(), vec![*finding]),
        };
        let mut contract = Contract { span: named.span, ..Contract::default() };
        let mut findings = Vec::new();
        for node in &written.settings {
            match Setting::read(files, path::parent(&place), node, &written) {
                Ok(setting) => contract.settings.push(setting),
                Err(finding) => findings.push(*finding),
            }
        }
        contract.is_partial = !findings.is_empty();
        (contract, findings)
    }
}

impl Setting {
    fn read(files: &Files, directory: &std::path::Path, node: &Node, whole: &Written) -> Result<Setting, Box<Finding>> {
        let mut entry: Entry = yaml::deserialize(node)?;
        let refuse =
            |code: &'static str, span: Span, message: &str| Err(Box::new(Finding::error(span, message).key(code, &[])));
        let inner = entry.field.take_if(|_| entry.key.is_some());
        let places = [
            (Place::Key, entry.key),
            (Place::Env, entry.env),
            (Place::Flag, entry.flag),
            (Place::Volume, entry.volume),
            (Place::Mount, entry.mount),
            (Place::Annotation, entry.annotation),
            (Place::Field, entry.field),
        ];
        let mut places = places.into_iter().filter_map(|(place, key)| Some((place, key?)));
        let (place, key) = match (places.next(), places.next()) {
            (Some(only), None) => only,
            (_, second) => {
                let message = "a setting needs one of key, env, flag, volume, mount, annotation and field";
                return refuse("not-one-place", second.map_or(node.span, |(_, key)| key.span), message);
            }
        };
        let has_keys = |object: &&Spanned<ObjectName>| matches!(object.value.kind.as_str(), "ConfigMap" | "Secret");
        if entry.object.is_empty() {
            return refuse("no-object", node.span, "a setting needs an `object`, such as ConfigMap/settings");
        }
        if let Some(object) = entry.object.iter().find(|object| place == Place::Key && !has_keys(object)) {
            return refuse("kind-without-keys", object.span, "only a ConfigMap or a Secret has a `key`");
        }
        if let Some(container) =
            entry.container.as_ref().filter(|_| !place.is_in_a_container() && place != Place::Volume)
        {
            return refuse("needless-container", container.span, "`container` goes with env, flag, volume or mount");
        }
        Ok(Setting {
            name: entry.name.unwrap_or_else(|| key.value.clone()),
            objects: entry.object.to_vec(),
            container: entry.container,
            place,
            key,
            inner,
            is_optional: entry.optional,
            is_closed: entry.closed.unwrap_or(whole.closed),
            default: entry.default,
            format: entry.format,
            schema: entry.schema.map(|schema| Schema::compile(files, directory, &schema)).transpose()?,
            targets: if entry.targets.is_empty() { whole.targets.to_vec() } else { entry.targets.to_vec() },
        })
    }

    pub fn is_pattern(&self) -> bool {
        self.place != Place::Field && self.key.value.contains('*')
    }

    /// Whether `name` is its key, or fits its pattern. A flag's dashes do not count.
    pub fn covers(&self, name: &str) -> bool {
        let [pattern, name] = [self.key.value.as_str(), name].map(|text| self.place.bare(text));
        let Some((start, rest)) = pattern.split_once('*').filter(|_| self.is_pattern()) else { return pattern == name };
        let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
        let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
        between.is_some_and(|between| {
            middle.split('*').try_fold(between, |rest, part| Some(rest.split_once(part)?.1)).is_some()
        })
    }
}

impl Place {
    pub fn is_in_a_container(self) -> bool {
        matches!(self, Place::Env | Place::Flag | Place::Mount)
    }

    /// A name without what may be spelt either way.
    pub fn bare(self, name: &str) -> &str {
        match self {
            Place::Flag => name.trim_start_matches('-'),
            Place::Mount => name.trim_end_matches('/'),
            _ => name,
        }
    }

    /// Findings have this word in their keys.
    pub fn noun(self) -> &'static str {
        match self {
            Place::Key => "key",
            Place::Env => "variable",
            Place::Flag => "flag",
            Place::Volume => "volume",
            Place::Mount => "mount",
            Place::Annotation => "annotation",
            Place::Field => "field",
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.noun())
    }
}

impl ObjectName {
    pub fn subject(&self) -> Subject {
        Subject {
            kind: self.kind.as_str().into(),
            namespace: self.namespace.as_deref().map(Into::into),
            name: self.name.as_str().into(),
        }
    }
}

impl TryFrom<String> for ObjectName {
    type Error = String;

    fn try_from(text: String) -> Result<ObjectName, String> {
        let parts: Vec<&str> = text.split('/').collect();
        let (kind, namespace, name) = match parts[..] {
            [kind, name] if !parts.contains(&"") => (kind, None, name),
            [kind, namespace, name] if !parts.contains(&"") => (kind, Some(namespace.to_owned()), name),
            _ => return Err(format!("`{text}` is not of the form Kind/name or Kind/namespace/name")),
        };
        Ok(ObjectName { kind: kind.to_owned(), namespace, name: name.to_owned() })
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.subject().fmt(f)
    }
}
