//! What is rendered breaks a settings contract, or the contract contradicts itself.

mod target;
mod unlisted;
mod value;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::analysis::contract::places::Holder;
use crate::analysis::contract::{Contract, ObjectName, Setting};
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::typo;
use crate::project::{Project, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "settings/contract",
    page: include_str!("../../../rules/settings/contract.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    for contract in analysis.contracts() {
        output.add_all(contract.errors.iter().cloned());
        report_double_claims(contract, output);
        check_target_names(analysis.project, contract, output);
        check_targets(analysis.project, contract, output);
    }
}

fn check_targets(project: &Project, contract: &Contract, output: &mut Output) {
    let objects: FxHashSet<&ObjectName> =
        contract.settings.iter().flat_map(|setting| &setting.objects).map(|object| &object.value).collect();
    let mut is_applied = false;
    for target in project.targets.iter().filter(|target| target.is_in_use()) {
        let holds_any = objects.iter().any(|object| !Holder::all(&target.index, object).is_empty());
        is_applied |= holds_any;
        let mut settings: Vec<&Setting> = contract.settings.iter().collect();
        settings.retain(|setting| match &setting.targets[..] {
            [] => holds_any,
            names => names.iter().any(|name| target.answers_to(&name.value)),
        });
        target::check(&project.workspace.files, target, &settings, output);
        if !contract.is_partial() {
            unlisted::check(target, &settings, output);
        }
    }
    if !is_applied {
        report_unapplied(project, contract, output);
    }
}

/// No target holds any of the contract's objects, so the settings without `targets` went unchecked.
fn report_unapplied(project: &Project, contract: &Contract, output: &mut Output) {
    let Some(setting) = contract.settings.iter().find(|setting| setting.targets.is_empty()) else { return };
    let object = &setting.objects[0];
    if project.targets.iter().any(|target| target::may_exist(target, &object.value)) {
        output.unchecked.push(target::not_rendered(setting, object));
        return;
    }
    let path = &contract.path;
    let message = format!("no target holds {}, or any other object of {}", object.value, path.value);
    let finding = Finding::error(object.span, message)
        .key("not-applied", &[&object.value.to_string(), &path.value])
        .label(path.span, "the contract is named here")
        .help(
            "correct the names. If another installer renders them, set `targets: [\"-\"]` and pipe its output \
             into `seaworthy lint -`",
        );
    output.add(finding);
}

/// Reports two settings that live in the same place.
fn report_double_claims(contract: &Contract, output: &mut Output) {
    let mut claims_by_place: FxHashMap<_, Vec<(&Setting, &ObjectName)>> = FxHashMap::default();
    for setting in &contract.settings {
        let key = setting.place.bare(&setting.key.value);
        let inner = setting.inner.as_ref().map(|inner| &inner.value);
        for object in setting.objects.iter().map(|object| &object.value) {
            let earlier = claims_by_place.entry((&object.kind, &object.name, setting.place, key, inner)).or_default();
            let rival = earlier.iter().find(|(other, other_object)| {
                other.may_share_container(setting) && other_object.may_equal(object) && may_share_target(other, setting)
            });
            if let Some((first, _)) = rival {
                output.add(double_claim(first, setting, object));
            }
            earlier.push((setting, object));
        }
    }
}

fn may_share_target(a: &Setting, b: &Setting) -> bool {
    a.targets.is_empty() || b.targets.is_empty() || a.targets.iter().any(|target| b.targets.contains(target))
}

fn double_claim(first: &Setting, second: &Setting, object: &ObjectName) -> Finding {
    let key = &second.key;
    let message = format!(
        "\"{}\" and \"{}\" both claim the {} `{}` of {object}",
        first.name, second.name, second.place, key.value
    );
    Finding::error(key.span, message)
        .key("claimed-twice", &[&first.name, &second.name, &key.value, &object.to_string()])
        .label(first.key.span, "claimed here first")
        .help("remove one, or limit each to its own `targets`")
}

/// Standard input stands in for all targets, so with it nothing can be said of their names.
fn check_target_names(project: &Project, contract: &Contract, output: &mut Output) {
    let has_input = project.targets.iter().any(|target| target.kind == TargetKind::Input);
    let mut seen = FxHashSet::default();
    for name in contract.settings.iter().flat_map(|setting| &setting.targets) {
        if !seen.insert(name.span) || project.target(&name.value).is_some() {
            continue;
        }
        if has_input || name.value == "-" {
            let reason = if has_input { "only standard input is checked" } else { "nothing is on standard input" };
            output.unchecked.push(Unchecked {
                what: format!("the settings for target {}", name.value),
                reason: reason.to_owned(),
                remedy: "run both `seaworthy lint` and `INSTALLER | seaworthy lint -`",
                span: name.span,
            });
        } else {
            let known = project.targets.iter().map(|target| target.name.as_str());
            let finding = Finding::error(name.span, format!("there is no target `{}`", name.value))
                .key("unknown-target", &[&name.value])
                .help("`seaworthy targets` lists them")
                .maybe_help(typo::did_you_mean(&name.value, known));
            output.add(finding);
        }
    }
}
