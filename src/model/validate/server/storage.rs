//! Claims, PersistentVolumes and StorageClasses.

use super::field::{Field, shown, unique_text};
use super::{metadata, scheduling};
use crate::kube::format::Format;

#[rustfmt::skip]
const SOURCES: &[&str] = &[
    "csi", "hostPath", "local", "nfs", "iscsi", "fc", "gcePersistentDisk", "awsElasticBlockStore", "glusterfs", "rbd",
    "flexVolume", "cinder", "cephfs", "flocker", "azureFile", "azureDisk", "vsphereVolume", "quobyte",
    "photonPersistentDisk", "portworxVolume", "scaleIO", "storageos",
];

pub fn claim(spec: Field) {
    shared(spec);
    metadata::selector(spec.get("selector"));
    size(spec.at("resources.requests.storage"));
    // The server drops a `dataSource` that is no claim or snapshot, unless `dataSourceRef` is set too.
    let old = spec.get("dataSource");
    let new = spec.get("dataSourceRef");
    let is_kept = new.is_present()
        || (old.get("kind").is("PersistentVolumeClaim") && old.get("apiGroup").is_empty())
        || (old.get("kind").is("VolumeSnapshot") && old.get("apiGroup").is("snapshot.storage.k8s.io"));
    for source in [old, new].into_iter().filter(|source| is_kept && source.is_present()) {
        source.require_all(&["name", "kind"]);
        if source.get("apiGroup").format(Format::Subdomain).is_empty() {
            source.get("kind").one_of(&["PersistentVolumeClaim"]);
        }
    }
    if old.is_present()
        && new.is_present()
        && ["apiGroup", "kind", "name"].into_iter().any(|key| differ(old.get(key), new.get(key)))
    {
        old.conflicts("must be the same as `dataSourceRef`", new, "set here");
    }
}

pub fn volume(spec: Field) {
    shared(spec);
    size(spec.at("capacity.storage"));
    for (_, other) in spec.get("capacity").entries().filter(|(name, _)| *name != "storage") {
        other.reject_key("must not be set: a volume has only `storage`");
    }
    spec.exactly_one(SOURCES);
    spec.get("persistentVolumeReclaimPolicy").one_of(&["Retain", "Delete", "Recycle"]);
    for (kind, it) in spec.entries().filter(|(_, it)| it.is_present()) {
        source(kind, it);
    }
    if let Some(csi) = spec.get("csi").present() {
        driver(csi.get("driver"));
        csi.get("volumeHandle").required();
        for (_, secret) in csi.entries().filter(|(key, secret)| key.ends_with("SecretRef") && secret.is_present()) {
            secret.get("name").required().format(Format::Subdomain);
            secret.get("namespace").required().format(Format::Label);
        }
    }
    let affinity = spec.get("nodeAffinity");
    if spec.get("local").is_present() && affinity.is_absent() {
        affinity.lacks("is required for a local volume");
    }
    if affinity.is_present() {
        scheduling::node_selector(affinity.get("required").expected());
    }
}

fn shared(spec: Field) {
    let modes = spec.get("accessModes").required().items();
    for mode in modes.clone() {
        mode.required().one_of(&["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"]);
        if mode.is("ReadWriteOncePod") && modes.clone().any(|other| other.text().is_some() && other.raw() != mode.raw())
        {
            mode.reject("is ReadWriteOncePod, which cannot be combined with another mode");
        }
    }
    spec.get("storageClassName").format(Format::Subdomain);
    spec.get("volumeMode").strictly_one_of(&["Filesystem", "Block"]);
}

fn size(size: Field) {
    if size.expected().quantity().is_some_and(|size| size.0 <= 0) {
        size.reject("must be above zero");
    }
}

pub fn driver(name: Field) {
    if let Some(text) = name.required().text()
        && let Some(fault) = Format::Subdomain
            .fault(&text.to_lowercase())
            .or_else(|| (text.len() > 63).then(|| "must have at most 63 characters".to_owned()))
    {
        name.reject(format_args!("is {}, and {fault}", shown(text)));
    }
}

/// The sources that a pod and a PersistentVolume describe alike.
pub fn source(kind: &str, source: Field) {
    match kind {
        "hostPath" | "local" => {
            source.get("path").required().format(Format::DescendingPath);
            #[rustfmt::skip]
            source.get("type").one_of(&[
                "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice",
            ]);
        }
        "nfs" => {
            source.require_all(&["server", "path"]);
            if source.get("path").text().is_some_and(|path| !path.starts_with('/')) {
                source.get("path").reject("must be an absolute path");
            }
        }
        "iscsi" => {
            source.require_all(&["targetPortal", "iqn"]);
            source.get("lun").range(0, 255);
        }
        "awsElasticBlockStore" | "cinder" | "portworxVolume" => source.require_all(&["volumeID"]),
        "gcePersistentDisk" => source.require_all(&["pdName"]),
        "azureFile" => source.require_all(&["secretName", "shareName"]),
        "azureDisk" => source.require_all(&["diskName", "diskURI"]),
        "cephfs" => source.require_all(&["monitors"]),
        "rbd" => source.require_all(&["monitors", "image"]),
        "glusterfs" => source.require_all(&["endpoints", "path"]),
        "flexVolume" => source.require_all(&["driver"]),
        "gitRepo" => source.require_all(&["repository"]),
        "vsphereVolume" => source.require_all(&["volumePath"]),
        "image" => _ = source.get("pullPolicy").one_of(&["Always", "IfNotPresent", "Never"]),
        _ => {}
    }
}

pub fn class(class: Field) {
    let provisioner = class.get("provisioner").required();
    if let Some(text) = provisioner.text()
        && let Some(fault) = Format::QualifiedName.fault(&text.to_lowercase())
    {
        provisioner.reject(format_args!("is {}, and {fault}", shown(text)));
    }
    class.get("reclaimPolicy").one_of(&["Delete", "Retain"]);
    class.get("volumeBindingMode").strictly_one_of(&["Immediate", "WaitForFirstConsumer"]);
    for term in class.get("allowedTopologies").items() {
        let expressions = term.get("matchLabelExpressions").required().items();
        unique_text("a key", expressions.clone().map(|it| it.get("key").required().format(Format::QualifiedName)));
        for expression in expressions {
            unique_text("a value", expression.get("values").required().items());
        }
    }
}

/// Whether two strings are known, and are not the same.
fn differ(first: Field, second: Field) -> bool {
    first.text().zip(second.text()).is_some_and(|(first, second)| first != second)
}
