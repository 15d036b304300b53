//! What a finding is about, as data. Merging, suppressions, the baseline and SARIF go by this, never by the message.

use std::fmt;

use serde::Serialize;
use smol_str::SmolStr;

/// The object that a finding is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Subject {
    pub kind: SmolStr,
    /// None if the object is cluster-scoped, or if whoever applies it chooses.
    pub namespace: Option<SmolStr>,
    pub name: SmolStr,
}

impl Subject {
    /// An empty namespace is none, as it is to Kubernetes.
    pub fn new(kind: &str, namespace: &str, name: &str) -> Subject {
        Subject { kind: kind.into(), namespace: (!namespace.is_empty()).then(|| namespace.into()), name: name.into() }
    }
}

/// The one spelling of an object in every output: "Deployment shop/web", or "Deployment web" without a namespace.
impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.namespace {
            _ if self.kind.is_empty() && self.name.is_empty() => write!(out, "this document"),
            Some(namespace) => write!(out, "{} {namespace}/{}", self.kind, self.name),
            None => write!(out, "{} {}", self.kind, self.name),
        }
    }
}

/// Tells a finding from the others of its rule and subject.
///
/// Users keep keys in their baselines. A message may be reworded at any time, and a key may not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Key {
    /// Which fault it is, such as `missing-key`.
    pub code: SmolStr,
    /// The names and paths from the repository that the fault concerns. Never a setting's value.
    pub names: Vec<SmolStr>,
}

/// The code and the names, with spaces between them. A name that would be ambiguous so is quoted as in JSON.
impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.code)?;
        for name in &self.names {
            if name.is_empty() || name.contains(|c: char| c == '"' || c == ' ' || c.is_control()) {
                write!(out, " {}", serde_json::Value::from(name.as_str()))?;
            } else {
                write!(out, " {name}")?;
            }
        }
        Ok(())
    }
}
