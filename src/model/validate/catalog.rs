//! Finds the schema of a kind: Kubernetes' own, the target's CRDs, the config's directories, and last Flux's.

use std::sync::Arc;

use super::Directories;
use super::apis::{self, Objection};
use crate::base::config::Version;
use crate::base::diagnostic::Finding;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::kube::schema::{Schema, built_in, flux, retired};
use crate::kube::split_api_version;

/// What the cluster runs. None is for the newest.
#[derive(Clone, Copy, Debug)]
pub struct Versions {
    pub kubernetes: Option<Version>,
    pub flux: Option<Version>,
}

impl Versions {
    /// The nearest one that has a schema.
    pub fn minor(self) -> u32 {
        let (first, last) = built_in::MINORS.into_inner();
        self.kubernetes.map_or(last, |version| version.clamp(Version(1, first), Version(1, last)).1)
    }
}

/// The `spec` of each CRD.
#[derive(Default)]
pub struct Definitions(Vec<Node>);

impl Definitions {
    pub fn of(objects: impl IntoIterator<Item = Node>) -> Definitions {
        let is_definition = |object: &Node| {
            object["kind"].text() == "CustomResourceDefinition"
                && object["apiVersion"].text() == "apiextensions.k8s.io/v1"
                // A patch for one has only a part of it.
                && object["spec"]["versions"].items().iter().any(|it| it["served"].as_bool().is_some())
        };
        Definitions(objects.into_iter().filter(is_definition).map(|object| object["spec"].clone()).collect())
    }

    fn in_group<'a>(&'a self, group: &'a str) -> impl Iterator<Item = &'a Node> + Clone {
        self.0.iter().filter(move |spec| spec["group"].text() == group)
    }
}

pub struct Catalog<'a> {
    workspace: &'a Workspace,
    directories: &'a Directories,
    own: Definitions,
    versions: Versions,
}

#[derive(Default)]
pub struct Found {
    /// Several if the CRD is there more than once. Each says whether the server drops the object's status.
    pub schemas: Vec<(Arc<Schema>, bool)>,
    /// The cluster is newer than the schema.
    pub is_newer: bool,
    /// The CRD is there in several forms, and the cluster may have yet another.
    pub is_ambiguous: bool,
    pub objection: Option<Objection>,
    /// Files in the config's directories that might have had the schema, and cannot be read.
    pub unreadable: Vec<Finding>,
    /// A catalog might have it.
    pub is_custom: bool,
}

impl<'a> Catalog<'a> {
    /// `objects` are the target's CRDs.
    pub fn new(
        workspace: &'a Workspace,
        directories: &'a Directories,
        objects: impl IntoIterator<Item = Node>,
        versions: Versions,
    ) -> Catalog<'a> {
        Catalog { workspace, directories, own: Definitions::of(objects), versions }
    }

    pub fn find(&self, api_version: &str, kind: &str) -> Found {
        let minor = self.versions.minor();
        let group = split_api_version(api_version).0;
        let row = built_in::kinds(&format!("{api_version} {kind}\t")).pop();
        if let Some(row) = row {
            let objection = apis::of_built_in(row, self.versions);
            let is_there = row.cell.is_in(minor);
            let schemas = is_there.then(|| (row.cell.schema(minor), false)).into_iter().collect();
            return Found {
                schemas,
                is_newer: self.versions.kubernetes > Some(Version(1, minor)),
                objection,
                ..Found::default()
            };
        }
        if let Some(found) = defined(&self.own, api_version, kind) {
            return found;
        }
        let (from_directories, unreadable) = self.directories.definitions(self.workspace);
        let mut found = defined(from_directories, api_version, kind).unwrap_or_default();
        if !found.schemas.is_empty() || found.objection.is_some() {
            return found;
        }
        let release = self.versions.flux.unwrap_or(flux::NEWEST);
        match self.directories.schema(self.workspace, api_version, kind) {
            Some(Ok(schema)) => found.schemas.push((schema, true)),
            Some(Err(finding)) => found.unreadable.push(*finding),
            None => {}
        }
        found.is_custom = true;
        if found.schemas.is_empty()
            && let Some(schema) = flux::schema(api_version, kind, release)
        {
            found =
                Found { schemas: vec![(schema, true)], is_newer: release > flux::NEWEST, is_custom: false, ..found };
        }
        found.objection = apis::of_retired(api_version, kind, self.versions);
        if retired::find(api_version, kind).is_some() {
            found.is_custom = false;
        } else if found.schemas.is_empty() {
            let siblings = self.own.in_group(group).chain(from_directories.in_group(group));
            found.objection =
                apis::of_unknown(api_version, kind, self.versions).or_else(|| apis::of_sibling(kind, siblings));
            found.is_custom = found.objection.is_none();
            found.unreadable.extend(unreadable.iter().filter(|_| found.is_custom).cloned());
        }
        found
    }
}

/// None if no CRD defines the kind.
fn defined(definitions: &Definitions, api_version: &str, kind: &str) -> Option<Found> {
    let (group, name) = split_api_version(api_version);
    let mut specs: Vec<&Node> =
        definitions.in_group(group).filter(|spec| spec["names"]["kind"].text() == kind).collect();
    specs.dedup_by(|a, b| a == b);
    let versions = specs.iter().flat_map(|spec| spec["versions"].items());
    let served: Vec<&Node> =
        versions.filter(|it| it["name"].text() == name && it["served"].as_bool() != Some(false)).collect();
    let schema = |version: &&Node| {
        let schema = Schema::of_definition(version["schema"].get("openAPIV3Schema")?);
        Some((Arc::new(schema), version["subresources"]["status"].as_map().is_some()))
    };
    let objection = apis::of_definition(specs.first()?, api_version, served.first().copied());
    Some(Found {
        schemas: served.iter().filter_map(schema).collect(),
        objection,
        is_ambiguous: specs.len() > 1,
        ..Found::default()
    })
}
