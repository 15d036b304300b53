//! One answer to a lookup: the manifest or the controller that an object comes from.

use super::{Cause, Site};
use crate::base::source::Span;
use crate::base::text;
use crate::model::{Object, RuntimeObject};

/// What makes objects, and is no object itself.
#[derive(Clone, Debug)]
pub enum Maker {
    /// Kubernetes, its distribution, or Flux's bootstrap.
    Distribution,
    /// A script, a helmfile, a Terraform module or a template, with a title such as "script deploy.sh".
    Procedure(String),
    /// An operator that the distribution offers, and that may be installed, such as "OpenShift Pipelines".
    AddOn(String),
}

/// Why an object exists.
#[derive(Clone, Copy, Debug)]
pub enum Definition<'a> {
    Manifest(&'a Object),
    /// A controller makes it from this object.
    CreatedFrom(&'a Object, &'a RuntimeObject),
    MadeBy(&'a Maker, &'a RuntimeObject),
}

impl<'a> Definition<'a> {
    /// The object that is in the repository. None if the maker is no object.
    pub fn source(self) -> Option<&'a Object> {
        match self {
            Definition::Manifest(object) | Definition::CreatedFrom(object, _) => Some(object),
            Definition::MadeBy(..) => None,
        }
    }

    /// The title of the manifest, or of what makes the object.
    pub fn maker(self) -> String {
        match self {
            Definition::Manifest(object) | Definition::CreatedFrom(object, _) => object.title(),
            Definition::MadeBy(Maker::Distribution, _) => "the cluster".to_owned(),
            Definition::MadeBy(Maker::Procedure(title) | Maker::AddOn(title), _) => title.clone(),
        }
    }

    pub fn comes_with_cluster(self) -> bool {
        matches!(self, Definition::MadeBy(Maker::Distribution, _))
    }

    /// The cause of a lookup that this definition leaves open. What the cluster brings is settled.
    pub(super) fn cause(self, open: fn(Site) -> Cause) -> Cause {
        if self.comes_with_cluster() {
            return Cause::Provided;
        }
        let open = if matches!(self, Definition::MadeBy(Maker::AddOn(_), _)) { Cause::Operator } else { open };
        open(Site { title: self.maker(), span: self.source().map_or(self.span(), Object::span) })
    }

    /// Why the pods behind a Service or a workload without a manifest are not known.
    pub fn unseen_pods(self) -> Cause {
        self.cause(if self.source().is_some() { Cause::UnseenPods } else { Cause::Procedure })
    }

    /// Why the fields of an object without a manifest are not known.
    pub fn unseen_fields(self) -> Cause {
        self.cause(if self.source().is_some() { Cause::Operator } else { Cause::Procedure })
    }

    pub fn manifest(self) -> Option<&'a Object> {
        if let Definition::Manifest(object) = self { Some(object) } else { None }
    }

    /// Its name without a generator's hash.
    pub fn written_name(self) -> &'a str {
        self.manifest().map_or(self.name(), Object::written_name)
    }

    /// None if it is made in every namespace.
    pub fn namespace(self) -> Option<&'a str> {
        match self {
            Definition::Manifest(object) => Some(&object.namespace),
            Definition::CreatedFrom(_, created) | Definition::MadeBy(_, created) => created.namespace.as_deref(),
        }
    }

    /// Where its name is set.
    pub fn span(self) -> Span {
        match self {
            Definition::Manifest(object) => object.span(),
            Definition::CreatedFrom(creator, created) => created.name.span.or(creator.span()),
            Definition::MadeBy(_, created) => created.name.span,
        }
    }

    pub(super) fn is_in_group(self, group: &str) -> bool {
        match self {
            Definition::Manifest(object) => text::is_same(&object.group, group),
            Definition::CreatedFrom(_, created) | Definition::MadeBy(_, created) => {
                created.kind.group == group || created.kind.group == "*"
            }
        }
    }

    pub fn kind(self) -> &'a str {
        match self {
            Definition::Manifest(object) => &object.kind,
            Definition::CreatedFrom(_, created) | Definition::MadeBy(_, created) => &created.kind.kind,
        }
    }

    pub fn name(self) -> &'a str {
        match self {
            Definition::Manifest(object) => &object.name,
            Definition::CreatedFrom(_, created) | Definition::MadeBy(_, created) => &created.name.value,
        }
    }
}
