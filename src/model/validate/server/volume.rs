//! The volumes of a pod.

use super::downward_api::{field_of_pod, resource_of_container};
use super::field::{Field, unique_text};
use super::names::check_defined;
use super::{metadata, storage};
use crate::kube::format::Format;
use crate::model::validate::error::RejectionKind;

#[rustfmt::skip]
const SOURCES: &[&str] = &[
    "emptyDir", "hostPath", "secret", "configMap", "projected", "downwardAPI", "persistentVolumeClaim", "ephemeral", "csi",
    "nfs", "image", "iscsi", "fc", "gitRepo", "gcePersistentDisk", "awsElasticBlockStore", "glusterfs", "rbd", "flexVolume",
    "cinder", "cephfs", "flocker", "azureFile", "azureDisk", "vsphereVolume", "quobyte", "photonPersistentDisk",
    "portworxVolume", "scaleIO", "storageos",
];

/// What the containers of one pod can mount.
pub struct Volumes<'a> {
    pub own: Field<'a>,
    /// The claim templates of a StatefulSet, each of which replaces the volume with its name.
    pub claims: Option<Field<'a>>,
}

impl<'a> Volumes<'a> {
    fn claim_names(&self) -> impl Iterator<Item = Field<'a>> + Clone {
        self.claims.into_iter().flat_map(Field::items).map(|claim| claim.at("metadata.name"))
    }

    fn has_claim(&self, name: Field) -> bool {
        self.claim_names().any(|claim| claim.raw() == name.raw())
    }

    /// Rejects a name that no volume has.
    pub fn expect(&self, name: Field) {
        let names = self.own.items().map(|volume| volume.get("name")).chain(self.claim_names());
        let is_known = self.own.is_transparent() && self.claims.is_none_or(Field::is_transparent);
        if !names.clone().any(|it| it.raw() == name.raw()) && is_known {
            check_defined(name, names.map(Field::text).collect(), "volume");
        }
    }

    pub fn is_no_claim(&self, name: Field) -> bool {
        let mut namesakes = self.own.items().filter(|volume| volume.get("name").raw() == name.raw());
        !self.has_claim(name)
            && namesakes
                .any(|volume| volume.get("persistentVolumeClaim").is_absent() && volume.get("ephemeral").is_absent())
    }

    pub fn check(&self) {
        let volumes = self.own.items().filter(|volume| !self.has_claim(volume.get("name")));
        unique_text(
            "a volume's name",
            volumes.clone().map(|volume| volume.get("name").required().format(Format::Label)),
        );
        for volume in volumes {
            check(volume);
        }
    }
}

/// A volume with no source is an emptyDir.
fn check(volume: Field) {
    if volume.entries().count() > 2 {
        volume.at_most_one(SOURCES);
    }
    for (kind, source) in volume.entries().filter(|(_, source)| source.is_present()) {
        match kind {
            "emptyDir" if source.get("sizeLimit").quantity().is_some_and(|size| size.0 < 0) => {
                source.get("sizeLimit").reject("must not be negative")
            }
            "secret" | "configMap" => {
                source.get(if kind == "secret" { "secretName" } else { "name" }).required();
                mode(source.get("defaultMode"));
                keys(source);
            }
            "downwardAPI" => {
                mode(source.get("defaultMode"));
                downward(source);
            }
            "projected" => projected(source),
            "persistentVolumeClaim" => source.require_all(&["claimName"]),
            "ephemeral" => {
                let template = source.get("volumeClaimTemplate").expected();
                metadata::template(template.get("metadata"));
                for key in ["name", "generateName", "namespace", "finalizers", "ownerReferences"] {
                    template.get("metadata").get(key).forbid("on the claim of an ephemeral volume");
                }
                storage::claim(template.get("spec"));
            }
            "csi" => {
                storage::driver(source.get("driver"));
                if let Some(secret) = source.get("nodePublishSecretRef").present() {
                    secret.get("name").required().format(Format::Subdomain);
                }
            }
            _ => storage::source(kind, source),
        }
    }
}

fn mode(mode: Field) {
    if let Some(number) = mode.int().filter(|number| !(0..=0o777).contains(number)) {
        let octal = i64::from_str_radix(&number.to_string(), 8).ok().filter(|octal| (0..=0o777).contains(octal));
        mode.record(
            RejectionKind::InvalidValue,
            format_args!("is {number}, and must be from 0 to 0777, which is 511"),
            |rejection| {
                rejection.help =
                    octal.map(|octal| format!("without a leading zero it is decimal: write 0{number} or {octal}"))
            },
        );
    }
}

fn keys(source: Field) {
    for item in source.get("items").items() {
        item.get("key").required();
        file(item);
    }
}

fn file(item: Field) {
    item.get("path").required().format(Format::VolumePath);
    mode(item.get("mode"));
}

fn downward(source: Field) {
    for item in source.get("items").items() {
        file(item);
        item.exactly_one(&["fieldRef", "resourceFieldRef"]);
        let fields = ["metadata.name", "metadata.namespace", "metadata.labels", "metadata.annotations", "metadata.uid"];
        field_of_pod(item.get("fieldRef"), &fields);
        if let Some(resource) = item.get("resourceFieldRef").present() {
            resource.get("containerName").required();
            resource_of_container(resource);
        }
    }
}

fn projected(volume: Field) {
    mode(volume.get("defaultMode"));
    let sources = volume.get("sources").items();
    for source in sources.clone() {
        source.at_most_one(&["secret", "configMap", "downwardAPI", "serviceAccountToken", "clusterTrustBundle"]);
        for named in ["secret", "configMap"].iter().filter_map(|key| source.get(key).present()) {
            named.get("name").required();
            keys(named);
        }
        downward(source.get("downwardAPI"));
        if let Some(token) = source.get("serviceAccountToken").present() {
            token.get("path").required().format(Format::VolumePath);
            token.get("expirationSeconds").range(600, 1 << 32);
        }
    }
    let listed =
        sources.flat_map(|source| ["secret", "configMap", "downwardAPI"].map(|key| source.get(key).get("items")));
    unique_text("a path", listed.flat_map(Field::items).map(|item| item.get("path")));
}
