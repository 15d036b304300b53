//! What an object may hold. One form serves Kubernetes' own types, CRDs and JSON schemas, and each part
//! of a schema is read when an object first reaches it.

pub mod built_in;
pub mod embedded;
pub mod flux;
pub mod flux_operator;
pub mod retired;
mod sorted;
mod written;

use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

use crate::base::yaml::{Entry, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Map,
    List,
    String,
    Integer,
    Number,
    Boolean,
}

/// Where a schema comes from decides what a null means, and a field that it does not list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// A type of the API server. Null stands for anything that is not set.
    Go,
    /// A CRD's, which refuses unlisted fields unless it says otherwise.
    Structural,
    /// A JSON schema, which accepts them unless it says otherwise. So does a branch of a CRD's `anyOf`.
    #[default]
    Json,
}

#[derive(Debug, Default)]
pub struct Schema {
    pub dialect: Dialect,
    /// For a Go type, its row in the table.
    pub name: &'static str,
    /// For any other, what it was read from.
    pub written: Node,
    /// Empty if any will do.
    pub types: Vec<Type>,
    pub format: SmolStr,
    pub nullable: bool,
    /// Sorted by name.
    pub fields: Vec<Field>,
    pub required: Vec<Node>,
    pub others: Others,
    pub items: Option<Link>,
    /// It is a whole object, with `apiVersion`, `kind` and `metadata` whether or not it lists them.
    pub is_resource: bool,
    /// `enum`, `pattern`, `minimum` and the like, as they are written.
    pub limits: Vec<Entry>,
    /// The fields that tell a list's items apart. None of them for a set.
    pub list_keys: Option<Vec<SmolStr>>,
    pub choices: Vec<Choice>,
    /// `x-kubernetes-validations`.
    pub rules: Vec<Node>,
}

#[derive(Debug)]
pub struct Field {
    pub name: SmolStr,
    pub has_default: bool,
    pub schema: Link,
}

/// What becomes of a field that is not listed.
#[derive(Debug, Default)]
pub enum Others {
    Refused,
    #[default]
    Kept,
    Like(Link),
}

/// `allOf`, `anyOf`, `oneOf` or `not`.
#[derive(Debug)]
pub struct Choice {
    pub written: Entry,
    pub branches: Vec<Link>,
}

/// A schema that has not been read yet.
#[derive(Debug)]
pub struct Link {
    source: Source,
    schema: OnceLock<Arc<Schema>>,
}

#[derive(Debug)]
enum Source {
    Table { spelt: &'static str, minor: u32, allowed: &'static str },
    Written(written::Part),
}

impl Link {
    fn to(source: Source) -> Link {
        Link { source, schema: OnceLock::new() }
    }

    pub fn get(&self) -> &Schema {
        self.schema.get_or_init(|| match &self.source {
            Source::Table { spelt, minor, allowed } => built_in::of_type(spelt, *minor, allowed),
            Source::Written(part) => Arc::new(part.read()),
        })
    }
}

impl Schema {
    pub fn field(&self, name: &str) -> Option<&Field> {
        // Names mostly differ in their first bytes, so this is quicker than a call of `memcmp`.
        self.fields.binary_search_by(|field| field.name.bytes().cmp(name.bytes())).ok().map(|index| &self.fields[index])
    }

    /// The schema of the value under a key, if it has one.
    pub fn child(&self, key: &str) -> Option<&Schema> {
        match (self.field(key), &self.others) {
            (Some(field), _) => Some(field.schema.get()),
            (None, Others::Like(link)) => Some(link.get()),
            (None, _) => None,
        }
    }

    pub fn item(&self) -> Option<&Schema> {
        self.items.as_ref().map(Link::get)
    }

    pub fn field_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields.iter().map(|field| field.name.as_str())
    }
}
