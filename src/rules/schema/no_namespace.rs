//! A Flux Kustomization applies a namespaced object that has no namespace.
//!
//! Unlike kubectl, Flux fills none in (`DryRunErr` in fluxcd/pkg ssa/errors/errors.go, at e2cfd1a2).

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::deploy::{Unit, flux};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "schema/no-namespace",
    page: include_str!("../../../rules/schema/no-namespace.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for object in target.index.objects().iter().filter(|object| object.namespace.is_empty()) {
        let unit = &target.units[object.unit];
        let Some(owner) = unit.declared_by.as_ref().filter(|owner| flux::is_flux_kustomization(owner)) else {
            continue;
        };
        if target.index.is_namespaced(&object.group, &object.kind) != Some(true)
            || flux::is_skipped(object)
            || may_set_a_namespace(unit)
        {
            continue;
        }
        let message = format!("{} has no namespace, and {} gives it none", object.title(), owner.title());
        let finding = Finding::error(object.span(), message)
            .about(object.subject())
            .key("no-namespace", &[])
            .mendable()
            .grouped_by(owner.title())
            .label(owner.span(), "applies it")
            .note("unlike kubectl, Flux does not fall back to `default`, so the whole Kustomization fails")
            .help("set `metadata.namespace`, or `targetNamespace` in the Flux Kustomization");
        output.add(finding);
    }
}

/// Whether a step of the build failed or was skipped. The unit reports that.
fn may_set_a_namespace(unit: &Unit) -> bool {
    unit.builds.iter().any(|facts| facts.skipped_a_step) || unit.failures().next().is_some()
}
