//! A Flux Kustomization applies what SOPS has encrypted, and does not decrypt it.

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::deploy::Unit;
use crate::model::Object;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/missing-decryption",
    page: include_str!("../../../rules/build/missing-decryption.md"),
    check: Check::Target(check),
};

const MAX_FILES_SHOWN: usize = 3;

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for unit in &target.units {
        let Some(kustomization) = &unit.declared_by else { continue };
        output.add_all(unit.encrypted_in_config_maps.iter().map(|&span| in_config_map(kustomization, span)));
    }
    for unit in target.units.iter().filter(|unit| !unit.undecrypted.is_empty()) {
        let Some(kustomization) = &unit.declared_by else { continue };
        let subject = kustomization.subject();
        let message = format!("{subject} applies a file that SOPS has encrypted, and has no `decryption`");
        let finding = if is_all_for_config_maps(unit) {
            Finding::warning(kustomization.span(), message)
                .help("unless the reader of the ConfigMap has the key, use a `secretGenerator` and add `decryption`")
        } else {
            Finding::error(kustomization.span(), message)
                .help("add `decryption: {provider: sops, secretRef: {name: …}}` to its spec")
        };
        let mut finding = finding.about(subject).key("no-decryption", &[]);
        // A component brings one file into many namespaces.
        let mut seen = FxHashSet::default();
        for span in unit.undecrypted.iter().filter(|span| seen.insert(**span)).take(MAX_FILES_SHOWN) {
            finding = finding.label(*span, "encrypted");
        }
        output.add(finding);
    }
}

/// Whether all that stays encrypted are files of a `configMapGenerator`, which `decryption` would not change.
fn is_all_for_config_maps(unit: &Unit) -> bool {
    let generator_files = unit.builds.iter().flat_map(|facts| &facts.encrypted);
    generator_files.filter(|file| !file.is_for_secret).count() == unit.undecrypted.len()
}

/// The program that reads the ConfigMap may have the key, so this is no error.
fn in_config_map(kustomization: &Object, span: Span) -> Finding {
    Finding::warning(span, "this file goes into a ConfigMap as cipher text, since Flux decrypts it only for a Secret")
        .about(kustomization.subject())
        .key("encrypted-config-map", &[])
        .cause("ConfigMap")
        .help("move it to a `secretGenerator`")
}
