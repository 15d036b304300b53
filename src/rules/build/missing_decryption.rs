//! A Flux Kustomization applies what SOPS has encrypted, and has no `decryption`.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/missing-decryption",
    page: include_str!("../../../rules/build/missing-decryption.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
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
