//! Finds the schema of a kind. It looks among Kubernetes' own kinds, the target's CRDs, the
//! directories that the config names, the embedded kinds of other projects, and the CRDs of other targets, in that order.

use std::sync::Arc;

use super::crd::Crd;
use super::{Directories, SchemaError, Versions, Violation, api_versions};
use crate::base::diagnostic::Finding;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::kube::schema::{Schema, built_in, embedded, flux, flux_operator, retired};
use crate::kube::split_api_version;

pub struct Catalog<'a> {
    workspace: &'a Workspace,
    directories: &'a Directories,
    target_crds: Vec<Crd>,
    /// What the target's cluster may have besides.
    pub other_crds: &'a [Crd],
    versions: Versions,
}

#[derive(Clone)]
pub struct KindSchema {
    pub schema: Arc<Schema>,
    /// The status is a subresource, so the server drops it from an object that is applied.
    pub drops_status: bool,
}

/// What a catalog knows about one kind in one API version.
#[derive(Default)]
pub struct KindSchemas {
    /// There are several if the CRD is there more than once.
    pub schemas: Vec<KindSchema>,
    /// The cluster is newer than the schema.
    pub is_cluster_newer: bool,
    /// The CRD is there in several forms, and the cluster may have yet another.
    pub is_ambiguous: bool,
    /// What is wrong with the API version or the kind. Its path names the field at fault.
    api_violation: Option<Violation>,
    /// Files in the config's directories that might have had the schema, and cannot be read.
    pub unreadable: Vec<Finding>,
    /// The kind is one whose schema a public catalog of CRDs might have.
    pub is_custom: bool,
}

impl KindSchemas {
    /// Whether the server gets as far as validating an object of the kind.
    pub fn is_served(&self) -> bool {
        self.api_violation.as_ref().is_none_or(|violation| matches!(violation.error, SchemaError::DeprecatedApi(..)))
    }

    pub fn is_removed(&self) -> bool {
        self.api_violation.as_ref().is_some_and(|violation| matches!(violation.error, SchemaError::RemovedApi(..)))
    }

    /// What is wrong with the `apiVersion` or `kind` of an object of the kind.
    pub fn api_violation(&self, object: &Node) -> Option<Violation> {
        let violation = self.api_violation.as_ref()?;
        Some(Violation { span: object.span_of(&violation.path), ..violation.clone() })
    }
}

impl<'a> Catalog<'a> {
    /// `crds` are the target's CustomResourceDefinitions.
    pub fn new<'n>(
        workspace: &'a Workspace,
        directories: &'a Directories,
        crds: impl IntoIterator<Item = &'n Node>,
        versions: Versions,
    ) -> Catalog<'a> {
        let target_crds = crds.into_iter().filter_map(Crd::of).collect();
        Catalog { workspace, directories, target_crds, other_crds: &[], versions }
    }

    pub fn find(&self, api_version: &str, kind: &str) -> KindSchemas {
        if let Some(row) = built_in::kinds(&format!("{api_version} {kind}\t")).pop() {
            return self.of_built_in(row);
        }
        if let Some(found) = of_crds(&self.target_crds, api_version, kind) {
            tracing::debug!("the schema of {kind} in {api_version} is a CRD of the target");
            return found;
        }
        let found = of_crds(&self.directories.crds(self.workspace).crds, api_version, kind).unwrap_or_default();
        if !found.schemas.is_empty() || found.api_violation.is_some() {
            tracing::debug!("the schema of {kind} in {api_version} is a CRD in a directory under `schemas`");
            return found;
        }
        self.without_crd(api_version, kind, found)
    }

    fn of_built_in(&self, row: built_in::Kind) -> KindSchemas {
        let minor = self.versions.minor();
        let mut found = KindSchemas {
            is_cluster_newer: self.versions.is_kubernetes_newer_than_schemas(),
            api_violation: api_versions::check_built_in(row, self.versions),
            ..KindSchemas::default()
        };
        if row.cell.is_in(minor) {
            found.schemas.push(KindSchema { schema: row.cell.schema(minor), drops_status: false });
        }
        found
    }

    /// Completes `found` with a JSON schema from the config's directories, or with an embedded one.
    fn without_crd(&self, api_version: &str, kind: &str, mut found: KindSchemas) -> KindSchemas {
        found.is_custom = true;
        match self.directories.json_schema(self.workspace, api_version, kind) {
            Some(Ok(schema)) => {
                tracing::debug!("the schema of {kind} in {api_version} is a JSON schema under `schemas`");
                found.schemas.push(KindSchema { schema, drops_status: true });
                found.is_cluster_newer = self.directories.is_from_catalog(self.workspace, api_version, kind);
            }
            Some(Err(finding)) => found.unreadable.push(*finding),
            None => {}
        }
        let flux_release = self.versions.flux.unwrap_or(flux::NEWEST);
        if found.schemas.is_empty()
            && let Some(schema) = flux::schema(api_version, kind, flux_release)
        {
            tracing::debug!("the schema of {kind} in {api_version} is the embedded one of Flux");
            found.schemas.push(KindSchema { schema, drops_status: true });
            found.is_cluster_newer = flux_release > flux::NEWEST;
            found.is_custom = false;
        }
        if found.schemas.is_empty()
            && let Some(schema) =
                flux_operator::schema(api_version, kind).or_else(|| embedded::schema(api_version, kind))
        {
            found.schemas.push(KindSchema { schema, drops_status: true });
            // These projects gain fields with every release, and few repositories pin them.
            found.is_cluster_newer = true;
            found.is_custom = false;
        }
        if found.schemas.is_empty()
            && let Some(other) = of_crds(self.other_crds, api_version, kind).filter(|other| !other.schemas.is_empty())
        {
            tracing::debug!("the schema of {kind} in {api_version} is a CRD of another target");
            return KindSchemas { is_ambiguous: true, ..other };
        }
        if retired::find(api_version, kind).is_some() {
            found.api_violation = api_versions::check_retired(api_version, kind, self.versions);
            found.is_custom = false;
        } else if found.schemas.is_empty() {
            tracing::debug!("{kind} in {api_version} has no schema: it is not built in, and no CRD or file defines it");
            found.api_violation = self.misspelling(api_version, kind);
            found.is_custom = found.api_violation.is_none();
            if found.is_custom {
                found.unreadable.extend_from_slice(&self.directories.crds(self.workspace).unreadable);
            }
        }
        found
    }

    /// For a kind without a schema that resembles a known one.
    fn misspelling(&self, api_version: &str, kind: &str) -> Option<Violation> {
        let group = split_api_version(api_version).0;
        let all_crds = self.target_crds.iter().chain(&self.directories.crds(self.workspace).crds);
        api_versions::check_unknown(api_version, kind, self.versions)
            .or_else(|| api_versions::check_against_siblings(kind, all_crds.filter(|crd| crd.group() == group)))
            .or_else(|| api_versions::check_against_embedded(api_version, kind))
            .or_else(|| api_versions::check_version_of_argo(api_version, kind))
    }
}

/// None if no CRD defines the kind.
fn of_crds(all_crds: &[Crd], api_version: &str, kind: &str) -> Option<KindSchemas> {
    let (group, name) = split_api_version(api_version);
    let mut crds: Vec<&Crd> = all_crds.iter().filter(|crd| crd.group() == group && crd.kind() == kind).collect();
    crds.dedup();
    let served: Vec<&Node> = crds
        .iter()
        .flat_map(|crd| crd.versions())
        .filter(|version| version["name"].text() == name && version["served"].as_bool() != Some(false))
        .collect();
    Some(KindSchemas {
        api_violation: api_versions::check_against_crd(crds.first()?, api_version, served.first().copied()),
        schemas: served.into_iter().filter_map(schema_of_version).collect(),
        is_ambiguous: crds.len() > 1,
        ..KindSchemas::default()
    })
}

/// `version` is an item of a CRD's `versions`.
fn schema_of_version(version: &Node) -> Option<KindSchema> {
    let schema = Schema::of_definition(version["schema"].get("openAPIV3Schema")?);
    Some(KindSchema { schema: Arc::new(schema), drops_status: version["subresources"]["status"].as_map().is_some() })
}
