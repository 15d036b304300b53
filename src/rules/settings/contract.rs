//! What is rendered breaks a settings contract, or the contract contradicts itself.

pub mod draft;
pub mod places;
mod target;
mod values;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::analysis::contract::{Contract, ObjectName, Setting};
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::typo;
use crate::project::{Project, TargetKind};
use crate::rules::{Check, Output, Rule};
use places::Holder;
use target::{may_exist, not_available};

pub const RULE: Rule = Rule {
    name: "settings/contract",
    page: include_str!("../../../rules/settings/contract.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    for named in &project.config.settings {
        let (contract, findings) = Contract::load(&project.workspace.files, named);
        for finding in findings.into_iter().chain(double_claims(&contract)) {
            output.add(finding);
        }
        check_target_names(project, &contract, output);
        let objects: FxHashSet<&ObjectName> =
            contract.settings.iter().flat_map(|it| &it.objects).map(|it| &it.value).collect();
        let mut is_applied = false;
        for target in project.targets.iter().filter(|target| target.kind != TargetKind::Unreached) {
            let holds_any = objects.iter().any(|object| !Holder::all(&target.index, object).is_empty());
            let applies = |setting: &&Setting| match &setting.targets[..] {
                [] => holds_any,
                names => names.iter().any(|name| target.answers_to(&name.value)),
            };
            let settings: Vec<&Setting> = contract.settings.iter().filter(applies).collect();
            is_applied |= holds_any;
            target::check(&project.workspace.files, target, &settings, contract.is_partial, output);
        }
        if let Some(first) = contract.settings.iter().find(|setting| setting.targets.is_empty() && !is_applied) {
            let object = &first.objects[0];
            if project.targets.iter().any(|target| may_exist(target, &object.value)) {
                output.unchecked.push(not_available(first, object));
                continue;
            }
            let message = format!("no target holds {}, or any other object of {}", object.value, named.value);
            let help = "correct the names. If another installer renders them, set `targets: [\"-\"]` and pipe its output into `seaworthy lint -`";
            output.add(
                Finding::error(object.span, message)
                    .key("not-applied", &[&object.value.to_string(), &named.value])
                    .label(contract.span, "the contract is named here")
                    .help(help),
            );
        }
    }
}

fn double_claims(contract: &Contract) -> Vec<Finding> {
    let (mut claims, mut findings) = (FxHashMap::<_, Vec<(&Setting, &ObjectName)>>::default(), Vec::new());
    for setting in &contract.settings {
        for object in setting.objects.iter().map(|object| &object.value) {
            let place = (
                &object.kind,
                &object.name,
                setting.place,
                setting.place.bare(&setting.key.value),
                setting.inner.as_ref().map(|it| &it.value),
            );
            let overlaps = |(other, its): &&(&Setting, &ObjectName)| {
                other.container.as_ref().zip(setting.container.as_ref()).is_none_or(|(a, b)| a == b)
                    && its.namespace.as_ref().zip(object.namespace.as_ref()).is_none_or(|(a, b)| a == b)
                    && (other.targets.is_empty()
                        || setting.targets.is_empty()
                        || other.targets.iter().any(|it| setting.targets.contains(it)))
            };
            let earlier = claims.entry(place).or_default();
            if let Some((other, _)) = earlier.iter().find(overlaps) {
                let message = format!(
                    "\"{}\" and \"{}\" both claim the {} `{}` of {object}",
                    other.name, setting.name, setting.place, setting.key.value
                );
                let finding = Finding::error(setting.key.span, message)
                    .key("claimed-twice", &[&other.name, &setting.name, &setting.key.value, &object.to_string()])
                    .label(other.key.span, "claimed here first");
                findings.push(finding.help("remove one, or limit each to its own `targets`"));
            }
            earlier.push((setting, object));
        }
    }
    findings
}

/// Standard input stands in for all targets, so with it nothing can be said of their names.
fn check_target_names(project: &Project, contract: &Contract, output: &mut Output) {
    let has_input = project.targets.iter().any(|target| target.kind == TargetKind::Input);
    let mut seen = FxHashSet::default();
    for name in contract.settings.iter().flat_map(|setting| &setting.targets).filter(|name| seen.insert(name.span)) {
        if project.target(&name.value).is_some() {
            continue;
        }
        if has_input || name.value == "-" {
            let reason = if has_input { "only standard input is checked" } else { "nothing is on standard input" };
            let remedy = "run both `seaworthy lint` and `INSTALLER | seaworthy lint -`";
            let what = format!("the settings for target {}", name.value);
            output.unchecked.push(Unchecked { what, reason: reason.to_owned(), remedy, span: name.span });
        } else {
            let finding = Finding::error(name.span, format!("there is no target `{}`", name.value))
                .key("unknown-target", &[&name.value]);
            let nearest = typo::did_you_mean(&name.value, project.targets.iter().map(|target| target.name.as_str()));
            output.add(finding.help("`seaworthy targets` lists them").maybe_help(nearest));
        }
    }
}
