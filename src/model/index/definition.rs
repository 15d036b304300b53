//! One answer to a lookup: the manifest or the controller that an object comes from.

use crate::base::source::Span;
use crate::model::{Object, RuntimeObject};

/// Why an object exists.
#[derive(Clone, Copy, Debug)]
pub enum Definition<'a> {
    Manifest(&'a Object),
    /// A controller makes it from this object.
    CreatedFrom(&'a Object, &'a RuntimeObject),
}

impl<'a> Definition<'a> {
    /// The object that is in the repository.
    pub fn source(self) -> &'a Object {
        let (Definition::Manifest(object) | Definition::CreatedFrom(object, _)) = self;
        object
    }

    pub fn manifest(self) -> Option<&'a Object> {
        if let Definition::Manifest(object) = self { Some(object) } else { None }
    }

    /// None if it is made in every namespace.
    pub fn namespace(self) -> Option<&'a str> {
        match self {
            Definition::Manifest(object) => Some(&object.namespace),
            Definition::CreatedFrom(_, created) => created.namespace.as_deref(),
        }
    }

    /// Where its name is set.
    pub fn span(self) -> Span {
        match self {
            Definition::Manifest(object) => object.span(),
            Definition::CreatedFrom(creator, created) => created.name.span.or(creator.span()),
        }
    }

    pub(super) fn is_in_group(self, group: &str) -> bool {
        match self {
            Definition::Manifest(object) => object.group == group,
            Definition::CreatedFrom(_, created) => created.kind.group == group || created.kind.group == "*",
        }
    }

    pub fn kind(self) -> &'a str {
        match self {
            Definition::Manifest(object) => &object.kind,
            Definition::CreatedFrom(_, created) => &created.kind.kind,
        }
    }

    pub fn name(self) -> &'a str {
        match self {
            Definition::Manifest(object) => &object.name,
            Definition::CreatedFrom(_, created) => &created.name.value,
        }
    }
}
