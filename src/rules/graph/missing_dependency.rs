//! A layer uses something from a layer that it does not wait for.

use crate::analysis::Analysis;
use crate::analysis::graph::Kind;
use crate::analysis::graph::cluster::{Cluster, wave};
use crate::analysis::graph::needs::{self, Missing, Thing};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::wording;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/missing-dependency",
    page: include_str!("../../../rules/graph/missing-dependency.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let project = analysis.project;
    let Some(cluster) = Cluster::of(target) else { return };
    for missing in needs::missing(project, &cluster) {
        let is_argo = cluster.graph.nodes[missing.from].kind == Kind::Application;
        let finding = if is_argo { in_later_wave(&cluster, &missing) } else { not_awaited(&cluster, &missing) };
        output.add(missing.needs.iter().take(3).fold(finding, |finding, need| {
            let finding = finding.label(need.span, format!("{} needs {}", need.user.title(), need.thing.title()));
            match (need.provider.object, need.provider.node) {
                (Some(object), _) => finding.label(object.span(), format!("{} comes from here", need.thing.title())),
                (None, Some(node)) => {
                    finding.label(cluster.graph.nodes[node].span, format!("installs {}", need.thing.title()))
                }
                (None, None) => finding,
            }
        }));
    }
}

fn things(missing: &Missing) -> String {
    wording::list(missing.needs.iter().map(|need| need.thing.title()))
}

fn not_awaited(cluster: &Cluster, missing: &Missing) -> Finding {
    let from = &cluster.graph.nodes[missing.from];
    let to = &cluster.graph.nodes[missing.to];
    let need = &missing.needs[0];
    if !missing.is_deadlock {
        let message =
            format!("{} needs {} from {}, but does not wait for it", from.title(), things(missing), to.title());
        let namespace = if to.scope == from.scope { String::new() } else { format!(", namespace: {}", to.scope) };
        return Finding::warning(from.span, message)
            .about(from.subject())
            .key("not-awaited", &[&to.title()])
            .note("on a new cluster it fails until the other has been applied")
            .help(format!("add `{{name: {}{namespace}}}` to its `dependsOn`", to.name));
    }
    let provider = need.provider.node.map_or(to, |node| &cluster.graph.nodes[node]);
    let its = missing.needs.iter().filter(|other| other.provider.node == need.provider.node);
    let things = wording::list(its.map(|need| need.thing.title()));
    let message = format!("{} needs {things} from {}, which comes only after it", from.title(), provider.title());
    // Only a CRD that was rendered proves it.
    let is_proven =
        missing.needs.iter().any(|need| matches!(need.thing, Thing::Api(..)) && need.provider.object.is_some());
    let help = match need.thing {
        Thing::Variables(kind, _, name) => format!("move {kind} {name} to a layer that {} waits for", from.name),
        _ => format!("move {} to a Kustomization that depends on {}", need.user.title(), to.name),
    };
    Finding::new(if is_proven { Severity::Error } else { Severity::Warning }, need.span, message).about(from.subject()).key("deadlock", &[&provider.title()])
        .note("Flux applies none of a Kustomization if one object fails its dry run, so a new cluster never gets past this")
        .help(help)
}

fn in_later_wave(cluster: &Cluster, missing: &Missing) -> Finding {
    let need = &missing.needs[0];
    let (user, provider) = match need.provider.object.filter(|_| missing.from == missing.to) {
        Some(provider) => (need.user, provider),
        None => (cluster.objects[missing.from], cluster.objects[missing.to]),
    };
    let ((early, annotation), (late, _)) = (wave(user), wave(provider));
    let message = format!(
        "{} is in sync wave {early}, but needs {} from {} in wave {late}",
        user.title(),
        things(missing),
        provider.title()
    );
    Finding::warning(annotation.span.or(user.span()), message)
        .about(user.subject())
        .key("later-wave", &[&provider.title()])
        .help(format!("give it a wave after {late}"))
}
