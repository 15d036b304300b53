//! The rows of the tables that a config can extend. The tables under `rules/tables` explain each field.

use std::fmt;

use serde::Deserialize;
use smol_str::SmolStr;

use crate::base::text::is_same;

/// What a controller makes from an object.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MakerRow {
    pub by: Many<KindName>,
    #[serde(default)]
    pub each: Many<String>,
    #[serde(default)]
    pub when: Many<String>,
    pub makes: Many<Template>,
    #[serde(default)]
    pub namespace: Many<Template>,
    /// The first of these that is set lists the namespaces, with commas. A pattern among them counts as every namespace.
    #[serde(default)]
    pub namespaces: Many<Template>,
    #[serde(default)]
    pub name: Many<Template>,
    #[serde(default)]
    pub names: Many<Template>,
    #[serde(default)]
    pub keys: Many<Template>,
    #[serde(default)]
    pub open: bool,
    /// The maker only adds the keys to an object that something else makes.
    #[serde(default)]
    pub adds: bool,
    /// Two makers with the same claim cannot make one object.
    pub claim: Option<String>,
    /// A condition on the objects that the maker names. If one of them meets it, the keys are not made after all.
    #[serde(rename = "unlessReferent")]
    pub unless_referent: Option<String>,
}

/// A field that names another object.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReferenceRow {
    pub from: Many<KindName>,
    #[serde(default)]
    pub except: Many<KindName>,
    pub at: Many<String>,
    #[serde(default)]
    pub when: Many<String>,
    pub to: Many<KindName>,
    #[serde(default)]
    pub name: Many<Template>,
    #[serde(default)]
    pub namespace: Many<Template>,
    #[serde(default)]
    pub key: Many<Template>,
    #[serde(default)]
    pub port: Many<Template>,
    #[serde(default)]
    pub qualified: bool,
    #[serde(default)]
    pub keys_only: bool,
    #[serde(default)]
    pub shared: bool,
}

/// A custom kind that runs pods from a template, as it is written.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WorkloadRow {
    pub kind: KindName,
    /// The path to the pod template.
    pub template: String,
}

/// A list that usually has one item, and is then written without brackets.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct Many<T>(Vec<T>);

impl<T> Default for Many<T> {
    fn default() -> Self {
        Many(Vec::new())
    }
}

impl<T> std::ops::Deref for Many<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// `Kind.group`, or `Kind` in the core group. In a table, either part may be `*`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct KindName {
    pub kind: SmolStr,
    pub group: SmolStr,
}

impl KindName {
    pub fn of(text: &str) -> KindName {
        let (kind, group) = text.split_once('.').unwrap_or((text, ""));
        KindName { kind: kind.into(), group: group.into() }
    }

    pub fn matches(&self, group: &str, kind: &str) -> bool {
        (self.kind == kind || self.kind == "*") && (is_same(&self.group, group) || self.group == "*")
    }
}

impl TryFrom<String> for KindName {
    type Error = String;

    fn try_from(text: String) -> Result<KindName, String> {
        if text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '*') && !text.contains(['/', ' ']) {
            Ok(KindName::of(&text))
        } else {
            Err(format!("`{text}` is not of the form Kind.group, such as Certificate.cert-manager.io"))
        }
    }
}

impl fmt::Display for KindName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)
    }
}

/// Text in which each `{path}` stands for what an object has there.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Template(pub String);

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Template, String> {
        let braces: String = text.matches(['{', '}']).collect();
        if braces.len() <= 8 && braces == "{}".repeat(braces.len() / 2) {
            Ok(Template(text))
        } else {
            Err(format!("`{text}` must have at most four paths, each between `{{` and `}}`"))
        }
    }
}
