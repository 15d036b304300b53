//! A Flux Kustomization applies what SOPS has encrypted, and has no `decryption`.

use crate::base::diagnostic::Finding;
use crate::project::{Project, Target};
use crate::rules::Output;

pub fn check(_: &Project, target: &Target, output: &mut Output) {
    for unit in target.units.iter().filter(|unit| !unit.undecrypted.is_empty()) {
        let Some(layer) = &unit.declared_by else { continue };
        let finding = Finding::error(
            layer.span(),
            format!("{} applies a file that SOPS has encrypted, and has no `decryption`", layer.title()),
        );
        let finding = unit.undecrypted.iter().take(3).fold(finding, |finding, &span| finding.label(span, "encrypted"));
        output.add(finding.help("add `decryption: {provider: sops, secretRef: {name: …}}` to its spec"));
    }
}
