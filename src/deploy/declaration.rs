//! What an object that declares a unit says about it, in terms that no deployer owns.

use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::Object;

#[derive(Debug, Default)]
pub struct Declaration<'a> {
    /// What graphs call this kind of unit. None keeps the unit out of them.
    pub noun: Option<&'static str>,
    /// The directory in its source that the unit applies, as it is written.
    pub path: Option<&'a str>,
    /// The namespace for those of its manifests that name none. None for a unit that has only charts.
    pub namespace_of_manifests: Option<&'a str>,
    /// The units that must be ready before this one is applied.
    pub dependencies: Vec<Link<'a>>,
    /// The objects that must be ready before this unit is.
    pub health_checks: Vec<Link<'a>>,
    /// Where the unit is told to wait for all that it applies.
    pub waits_for_all: Option<Span>,
    /// Whether the unit has a status that the unit which applies it can wait for.
    pub reports_health: bool,
    /// The objects that fetch the unit's content.
    pub sources: Vec<Link<'a>>,
    /// The values for a chart that the object itself holds.
    pub values: Vec<&'a Node>,
    /// Its place among the units that are applied together, if those are ordered by number.
    pub wave: Option<Wave>,
    /// Whether the unit applies its objects in the order of their waves.
    pub obeys_waves: bool,
    /// The ServiceAccount that the controller acts as, if that is not its own.
    pub account: Option<Account<'a>>,
    /// Whether the unit is a release that Helm keeps records of.
    pub is_helm_release: bool,
    pub applies_server_side: bool,
    /// Whether the unit may send unknown fields unchecked, which the server then drops.
    pub tolerates_unknown_fields: bool,
    /// Whether the unit applies an object without any of its own labels, if one of them is no string.
    pub drops_mistyped_labels: bool,
}

/// A field that names another object.
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    /// The map that holds the name.
    pub node: &'a Node,
}

#[derive(Clone, Copy, Debug)]
pub struct Wave {
    pub number: i64,
    /// [`Span::NONE`] if the number is the default.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Account<'a> {
    pub name: &'a str,
    pub span: Span,
    /// Where the controller stores its records of the unit.
    pub storage_namespace: &'a str,
    /// Whether the controller also deletes what the unit no longer has.
    pub prunes: bool,
}

impl<'a> Link<'a> {
    /// Reads `{name, namespace}`. Without a namespace, the object lies beside `owner`.
    pub fn new(group: &'a str, kind: &'a str, owner: &'a Object, node: &'a Node) -> Link<'a> {
        let namespace = node["namespace"].non_empty().unwrap_or(&owner.namespace);
        Link { group, kind, namespace, name: node["name"].text(), node }
    }

    pub fn span(&self) -> Span {
        self.node.span_of("name")
    }
}
