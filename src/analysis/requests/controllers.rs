//! What Flux does as the ServiceAccount that a Kustomization or HelmRelease names.

use super::line::Line;
use super::needs::Situation;
use super::operands::Operand;
use super::{Action, Planner, table};
use crate::model::rbac::{Subject, or_unknown};
use crate::project::Target;

impl<'a> Planner<'a> {
    pub(super) fn controllers(&self, target: &'a Target) -> Vec<Action<'a>> {
        let mut actions = Vec::new();
        for (position, unit) in target.units.iter().enumerate() {
            let Some(owner) = unit.declared_by.as_ref().filter(|owner| owner.group.ends_with(".toolkit.fluxcd.io"))
            else {
                continue;
            };
            let spec = owner.spec();
            // With `kubeConfig`, the account is another cluster's.
            let Some(account) = spec["serviceAccountName"].non_empty().filter(|_| spec["kubeConfig"].is_null()) else {
                continue;
            };
            let applied = self.index.objects().iter().filter(|object| object.unit == position);
            let operands = applied.filter_map(|object| {
                let hook = object.node["metadata"]["annotations"]["helm.sh/hook"].text();
                let role = if hook.is_empty() { "plain" } else { hook.contains("-install").then_some("hook")? };
                Some(Operand { role, ..Operand::of_manifest(&object.node, Some(&object.namespace), self.resources()) })
            });
            let operands: Vec<Operand> = operands.collect();
            let line = Line::default();
            let situation = self.situation(&line, if spec["prune"].is_true() { &["prunes"] } else { &[] });
            let mut needs: Vec<_> =
                table::rows(&owner.kind).flat_map(|row| situation.needs(&row.needs, &operands)).collect();
            let namespace = or_unknown(spec["storageNamespace"].non_empty().unwrap_or(&owner.namespace));
            let storage = [Operand { namespace: Some(namespace.into()), ..Operand::default() }];
            needs.extend(
                table::rows(&format!("{} storage", owner.kind)).flat_map(|row| situation.needs(&row.needs, &storage)),
            );
            actions.push(Action {
                subject: Subject::account(&owner.namespace, account),
                what: owner.title(),
                span: spec.span_of("serviceAccountName"),
                labels: Vec::new(),
                needs,
                excuse: None,
                owner: Some(owner),
                unknowns: Vec::new(),
            });
        }
        actions
    }

    /// For needs that come from no command line.
    pub(super) fn situation<'b>(&'b self, line: &'b Line, facts: &[&'static str]) -> Situation<'b> {
        Situation {
            index: self.index,
            resources: self.resources(),
            line,
            facts: facts.to_vec(),
            storage: Some("secrets"),
        }
    }
}
