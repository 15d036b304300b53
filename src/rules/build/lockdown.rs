//! A Flux object asks for something that the flags of its controller forbid.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::deploy::flux::{self, Controllers, Denial, Denied};
use crate::model::{self, Object};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/lockdown",
    page: include_str!("../../../rules/build/lockdown.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let controllers = Controllers::of(&target.index);
    for object in target.index.objects() {
        output.add_all(flux::denials(&controllers, object).iter().map(|denial| finding(object, denial)));
    }
    for unit in &target.units {
        let Some(owner) = &unit.declared_by else { continue };
        output.add_all(flux::denied_bases(&controllers, unit).iter().map(|denial| finding(owner, denial)));
    }
}

fn finding(object: &Object, Denial { what, controller, span, flag_span }: &Denial) -> Finding {
    let title = object.title();
    let finding = match what {
        Denied::CrossNamespace(reference) => {
            let source =
                model::title(reference["kind"].text(), reference["namespace"].text(), reference["name"].text());
            Finding::error(*span, format!("{title} names {source}, and {controller} allows no other namespace"))
                .key("cross-namespace", &[&source])
                .label(*flag_span, "sets `--no-cross-namespace-refs`")
                .help(format!("give it a source in {}", object.namespace))
        }
        Denied::RemoteBase => Finding::error(*span, format!("{title} has a remote base, and {controller} allows none"))
            .key("remote-base", &[])
            .cause("remote base")
            .label(*flag_span, "sets `--no-remote-bases`")
            .help("apply the other repository with a source and a Kustomization of its own"),
        Denied::Feature(gate) => {
            Finding::error(*span, format!("{title} needs the feature gate {gate}, which is off in {controller}"))
                .key("feature-gate", &[gate])
                .grouped_by(format!("{controller} {gate}"))
                .label(*flag_span, "the controller is set up here")
                .help(format!("give {controller} `--feature-gates={gate}=true`"))
        }
    };
    finding.about(object.subject()).mendable()
}
