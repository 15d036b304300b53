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

const MAX_FILES_SHOWN: usize = 3;

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for unit in target.units.iter().filter(|unit| !unit.undecrypted.is_empty()) {
        let Some(kustomization) = &unit.declared_by else { continue };
        let subject = kustomization.subject();
        let message = format!("{subject} applies a file that SOPS has encrypted, and has no `decryption`");
        let mut finding = Finding::error(kustomization.span(), message)
            .about(subject)
            .key("no-decryption", &[])
            .help("add `decryption: {provider: sops, secretRef: {name: …}}` to its spec");
        for span in unit.undecrypted.iter().take(MAX_FILES_SHOWN) {
            finding = finding.label(*span, "encrypted");
        }
        output.add(finding);
    }
}
