//! What a controller does as the ServiceAccount that one of its units names, or as its default one.

use super::needs::Situation;
use super::operands::Operand;
use super::{Action, Planner};
use crate::base::diagnostic::Label;
use crate::deploy::scripts::CommandLine;
use crate::deploy::scripts::table;
use crate::deploy::{self, flux};
use crate::model::rbac::{Subject, or_unknown};
use crate::project::Target;

impl<'a> Planner<'a> {
    pub(super) fn controllers(&self, target: &'a Target) -> Vec<Action<'a>> {
        let mut actions = Vec::new();
        let flux_controllers = flux::Controllers::of(self.index);
        for (position, unit) in target.units.iter().enumerate() {
            let Some(owner) = &unit.declared_by else { continue };
            let named = deploy::declaration(owner).and_then(|declaration| declaration.account);
            let default = flux_controllers.default_account(owner).filter(|_| named.is_none());
            let Some(account) = named.or_else(|| flux::account(owner, &default?.value)) else { continue };
            let message = "the controller's default, since it names no `serviceAccountName`";
            let labels = Vec::from_iter(default.map(|flag| Label { span: flag.span, message: message.to_owned() }));
            let applied = self.index.objects().iter().filter(|object| object.unit == position);
            let operands = applied.filter_map(|object| {
                let hook = object.node["metadata"]["annotations"]["helm.sh/hook"].text();
                let role = if hook.is_empty() { "plain" } else { hook.contains("-install").then_some("hook")? };
                Some(Operand { role, ..Operand::of_manifest(&object.node, Some(&object.namespace), self.resources()) })
            });
            let operands: Vec<Operand> = operands.collect();
            let line = CommandLine::default();
            let situation = self.situation(&line, if account.prunes { &["prunes"] } else { &[] });
            let mut needs: Vec<_> =
                table::rows(&owner.kind).flat_map(|row| situation.needs(&row.needs, &operands)).collect();
            let namespace = or_unknown(account.storage_namespace);
            let storage = [Operand { namespace: Some(namespace.into()), ..Operand::default() }];
            needs.extend(
                table::rows(&format!("{} storage", owner.kind)).flat_map(|row| situation.needs(&row.needs, &storage)),
            );
            let action =
                Action::new(Subject::account(&owner.namespace, account.name), owner.title(), account.span, needs);
            actions.push(Action { labels, owner: Some(owner), ..action });
        }
        actions
    }

    /// For needs that come from no command line.
    pub(super) fn situation<'b>(&'b self, line: &'b CommandLine, facts: &[&'static str]) -> Situation<'b> {
        Situation {
            index: self.index,
            resources: self.resources(),
            line,
            facts: facts.to_vec(),
            storage: Some("secrets"),
        }
    }
}
