//! What kustomize-controller decrypts with SOPS, and what it leaves as cipher text.
//!
//! This follows internal/decryptor/decryptor.go of kustomize-controller, at 186fb3b.

use super::version::FluxVersion;
use crate::base::config::Version;
use crate::deploy::applied::Applied;
use crate::kube::kinds;
use crate::model::Object;

/// `decryptKustomizationSources` takes the files of `patches` from kustomize-controller 1.5.0 on.
pub fn decrypts_patches(version: FluxVersion, kustomization: &Object) -> bool {
    !kustomization.spec()["decryption"].is_null() && version.is_at_least(Version(2, 5))
}

/// Takes SOPS' own data out of the objects, and records what reaches the cluster encrypted against the author's will.
pub fn apply(version: FluxVersion, kustomization: &Object, built: &mut Applied) {
    let decrypts = !kustomization.spec()["decryption"].is_null();
    for object in &mut built.objects {
        // An operator's own kind may be meant to arrive encrypted. Whether it takes `sops` is up to its schema.
        let is_custom = kinds::find(&object.group, &object.kind).is_none() && !object.group.ends_with(".fluxcd.io");
        let is_exempt = is_decryption_disabled(version, object);
        if object.node.get("sops").is_none() || (is_custom && (!decrypts || is_exempt)) {
            continue;
        }
        let sops = object.node.make_map(&[], kustomization.span()).remove("sops");
        if !decrypts && !is_exempt {
            let sops = sops.filter(|sops| sops.value.get("mac").is_some() || object.is("", "Secret"));
            built.unit.undecrypted.extend(sops.map(|sops| sops.key_span));
        }
    }
    let generator_files: Vec<_> = built.unit.builds.iter().flat_map(|facts| &facts.encrypted).collect();
    for encrypted in &generator_files {
        // The file of a `secretGenerator` is decrypted in place, so a ConfigMap that shares it gets the plain text.
        if !decrypts {
            built.unit.undecrypted.push(encrypted.span);
        } else if !generator_files.iter().any(|other| other.is_for_secret && other.file == encrypted.file) {
            built.unit.encrypted_in_config_maps.push(encrypted.span);
        }
    }
}

/// `IsDecryptionDisabled`, from kustomize-controller 1.8.0 on.
fn is_decryption_disabled(version: FluxVersion, object: &Object) -> bool {
    let switch = object.node["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/decrypt"].text();
    switch.eq_ignore_ascii_case("disabled") && version.is_at_least(Version(2, 8))
}
