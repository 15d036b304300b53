//! A settings contract: the table of an installation's settings, and where each one lives.

mod documents;
pub mod draft;
pub mod field_path;
mod flags;
mod format;
pub mod places;
mod schema;
mod text_proto;
pub mod values;

use std::fmt;
use std::path::Path;

use serde::Deserialize;

pub use format::Format;
pub use schema::{Schema, Violation};

use super::Analysis;
use crate::base::config::{FormatVersion, Many};
use crate::base::diagnostic::{Finding, Subject};
use crate::base::source::{Files, Span, path};
use crate::base::yaml::{self, Node, Spanned};

pub struct Contract {
    /// The contract's path, as the config gives it.
    pub path: Spanned<String>,
    pub settings: Vec<Setting>,
    /// Why the file, or some of its entries, could not be read.
    pub errors: Vec<Finding>,
}

pub struct Setting {
    pub name: String,
    pub objects: Vec<Spanned<ObjectName>>,
    pub container: Option<Spanned<String>>,
    pub place: Place,
    /// The name of the key, variable, flag and so on. It is a pattern if it has a `*`, except for a field.
    pub key: Spanned<String>,
    /// For a key, the path to the setting in the document there.
    pub inner: Option<Spanned<String>>,
    pub is_optional: bool,
    /// The contract must list every other key, variable or flag of the same objects too.
    pub is_closed: bool,
    pub default: Option<Node>,
    pub format: Option<Spanned<Format>>,
    pub schema: Option<Schema>,
    /// If this is empty, the setting applies to each target that holds any of the contract's objects.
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

impl Analysis<'_> {
    /// The contracts that the config names.
    pub fn contracts(&self) -> &[Contract] {
        self.contracts.get_or_init(|| self.project.config.settings.iter().map(|named| self.contract(named)).collect())
    }

    fn contract(&self, named: &Spanned<String>) -> Contract {
        let files = &self.project.workspace.files;
        let document =
            documents::is_document(&named.value).then(|| files.read(&path::join(files.root(), &named.value)));
        let Some(Ok(file)) = document else { return Contract::load(files, named) };
        let mut contract = Contract { path: named.clone(), settings: Vec::new(), errors: Vec::new() };
        documents::read(self, &file, &mut contract);
        contract
    }
}

impl Contract {
    pub fn load(files: &Files, named: &Spanned<String>) -> Contract {
        let mut contract = Contract { path: named.clone(), settings: Vec::new(), errors: Vec::new() };
        let path = path::join(files.root(), &named.value);
        match Written::read(files, &path, named) {
            Ok(written) => {
                for node in &written.settings {
                    match Setting::read(files, path::parent(&path), node, &written) {
                        Ok(setting) => contract.settings.push(setting),
                        Err(error) => contract.errors.push(*error),
                    }
                }
            }
            Err(error) => contract.errors.push(*error),
        }
        contract
    }

    /// Whether some entries could not be read, so that a key that seems unlisted may be listed.
    pub fn is_partial(&self) -> bool {
        !self.errors.is_empty()
    }
}

impl Written {
    fn read(files: &Files, path: &Path, named: &Spanned<String>) -> Result<Written, Box<Finding>> {
        let file = files.read(path).map_err(|error| {
            Finding::error(named.span, format!("the contract {} {error}", named.value))
                .key("unreadable-contract", &[&named.value])
        })?;
        let root = yaml::own_file(&file)?;
        yaml::deserialize(&root).map_err(|error| Box::new(Finding { span: error.span.or(named.span), ..*error }))
    }
}

fn invalid_entry(code: &'static str, span: Span, message: &str) -> Box<Finding> {
    Box::new(Finding::error(span, message).key(code, &[]))
}

impl Setting {
    fn read(files: &Files, directory: &Path, node: &Node, whole: &Written) -> Result<Setting, Box<Finding>> {
        let mut entry: Entry = yaml::deserialize(node)?;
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
                return Err(invalid_entry("not-one-place", second.map_or(node.span, |(_, key)| key.span), message));
            }
        };

        if entry.object.is_empty() {
            return Err(invalid_entry(
                "no-object",
                node.span,
                "a setting needs an `object`, such as ConfigMap/settings",
            ));
        }
        if let Some(object) = entry.object.iter().find(|object| place == Place::Key && !object.value.has_keys()) {
            return Err(invalid_entry("kind-without-keys", object.span, "only a ConfigMap or a Secret has a `key`"));
        }
        if let Some(container) =
            entry.container.as_ref().filter(|_| !place.is_in_a_container() && place != Place::Volume)
        {
            return Err(invalid_entry(
                "needless-container",
                container.span,
                "`container` goes with env, flag, volume or mount",
            ));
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

    pub fn container_name(&self) -> Option<&str> {
        self.container.as_ref().map(|name| name.value.as_str())
    }

    /// Whether both settings may be in the same container. A setting that names none is in any.
    pub fn may_share_container(&self, other: &Setting) -> bool {
        self.container_name().zip(other.container_name()).is_none_or(|(own, other)| own == other)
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

    /// Drops what may be spelt either way: a flag's dashes, or a mount's last slash.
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
    /// Whether both names may mean the same object. A name without a namespace fits any.
    pub fn may_equal(&self, other: &ObjectName) -> bool {
        self.kind == other.kind
            && self.name == other.name
            && self.namespace.as_ref().zip(other.namespace.as_ref()).is_none_or(|(own, other)| own == other)
    }

    fn has_keys(&self) -> bool {
        matches!(self.kind.as_str(), "ConfigMap" | "Secret")
    }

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
