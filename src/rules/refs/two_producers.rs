//! Two objects each tell an operator to make the same Secret.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::kube::is_literal_name;
use crate::model::{self, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/two-producers",
    page: include_str!("../../../rules/refs/two-producers.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    // Loose manifests are applied one by one, and may be alternatives.
    if matches!(target.kind, TargetKind::Manifests | TargetKind::Unreached) {
        return;
    }
    let mut first_claims = FxHashMap::default();
    for producer in target.index.objects() {
        for (claim, made) in target.index.claims_of(producer) {
            let name = &made.name;
            if !is_literal_name(&name.value) || producer.namespace.contains('$') {
                continue;
            }
            let title = model::title(&made.kind.kind, &producer.namespace, &name.value);
            let (first, first_span): (&Object, _) =
                *first_claims.entry((claim, title.clone())).or_insert((producer, name.span));
            if first.subject() != producer.subject() {
                let message = format!("{} makes {title}, which {} makes already", producer.title(), first.title());
                let finding = Finding::error(name.span.or(producer.span()), message)
                    .about(producer.subject())
                    .key("taken", &[&title])
                    .label(first_span.or(first.span()), "made here first")
                    .note("only one of the two is served, and the other never becomes ready")
                    .help("give each its own name");
                output.add(finding);
            }
        }
    }
}
