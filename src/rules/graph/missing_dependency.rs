//! A unit uses something from a unit that it does not wait for.

use crate::analysis::Analysis;
use crate::analysis::graph::Kind;
use crate::analysis::graph::cluster::{Cluster, wave};
use crate::analysis::prerequisites::sync_order::{self, LateObject};
use crate::analysis::prerequisites::{self, MissingEdge, Need, Prerequisite};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::wording;
use crate::model;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/missing-dependency",
    page: include_str!("../../../rules/graph/missing-dependency.md"),
    check: Check::Target(check),
};

const MAX_LABELLED_NEEDS: usize = 3;

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    output.add_all(sync_order::late_objects(target).iter().map(hanging_sync));
    let Some(cluster) = Cluster::of(target) else { return };
    for missing in prerequisites::missing_edges(analysis, &cluster) {
        let mut finding = if cluster.graph.nodes[missing.from].kind == Kind::Application {
            in_later_wave(&cluster, &missing)
        } else if missing.is_deadlock {
            deadlock(&cluster, &missing)
        } else {
            not_awaited(&cluster, &missing)
        };
        for need in missing.needs.iter().take(MAX_LABELLED_NEEDS) {
            finding = label_need(finding, &cluster, need);
        }
        output.add(finding);
    }
}

fn label_need(finding: Finding, cluster: &Cluster, need: &Need) -> Finding {
    let title = need.prerequisite.title();
    let finding = finding.label(need.span, format!("{} needs {title}", need.user.title()));
    match (need.provider.object, need.provider.node) {
        (Some(object), _) => finding.label(object.span(), format!("{title} comes from here")),
        (None, Some(node)) => finding.label(cluster.graph.nodes[node].span, format!("installs {title}")),
        (None, None) => finding,
    }
}

fn list<'a>(needs: impl IntoIterator<Item = &'a Need<'a>>) -> String {
    wording::list(needs.into_iter().map(|need| need.prerequisite.title()))
}

fn not_awaited(cluster: &Cluster, missing: &MissingEdge) -> Finding {
    let from = &cluster.graph.nodes[missing.from];
    let to = &cluster.graph.nodes[missing.to];
    let message =
        format!("{} needs {} from {}, but does not wait for it", from.title(), list(&missing.needs), to.title());
    let entry = if to.scope == from.scope {
        format!("{{name: {}}}", to.name)
    } else {
        format!("{{name: {}, namespace: {}}}", to.name, to.scope)
    };
    let finding = Finding::warning(from.span, message)
        .about(from.subject())
        .key("not-awaited", &[&to.title()])
        .grouped_by(to.title())
        .help(format!("add `{entry}` to its `dependsOn`"));
    let Some(parent) = missing.awaited_parent else {
        return finding.note("on a new cluster it fails until the other has been applied");
    };
    // The owner has declared the order, and the child is on its way when the first attempt is made.
    let parent = cluster.graph.nodes[parent].title();
    Finding { severity: Severity::Note, ..finding }
        .note(format!("it waits for {parent}, which creates the other, so Flux gets past this by retrying"))
}

fn deadlock(cluster: &Cluster, missing: &MissingEdge) -> Finding {
    let from = &cluster.graph.nodes[missing.from];
    let to = &cluster.graph.nodes[missing.to];
    let first = &missing.needs[0];
    let provider = first.provider.node.map_or(to, |node| &cluster.graph.nodes[node]).title();
    let needed = list(missing.needs.iter().filter(|need| need.provider.node == first.provider.node));
    let message = format!("{} needs {needed} from {provider}, which comes only after it", from.title());
    // Only a CRD that was rendered proves the deadlock.
    let is_proven = missing
        .needs
        .iter()
        .any(|need| matches!(need.prerequisite, Prerequisite::Api { .. }) && need.provider.object.is_some());
    let help = match first.prerequisite {
        Prerequisite::Variables { kind, name, .. } => {
            format!("move {kind} {name} to a layer that {} waits for", from.name)
        }
        _ => format!("move {} to a Kustomization that depends on {}", first.user.title(), to.name),
    };
    Finding::new(if is_proven { Severity::Error } else { Severity::Warning }, first.span, message)
        .about(from.subject())
        .key("deadlock", &[&provider])
        .note("Flux applies none of a Kustomization if one object fails its dry run, so a new cluster never gets past this")
        .help(help)
}

fn in_later_wave(cluster: &Cluster, missing: &MissingEdge) -> Finding {
    let user = cluster.objects[missing.from];
    let provider = cluster.objects[missing.to];
    let (early, annotation) = wave(user);
    let (late, _) = wave(provider);
    let message = format!(
        "{} is in sync wave {early}, but needs {} from {} in wave {late}",
        user.title(),
        list(&missing.needs),
        provider.title()
    );
    Finding::warning(annotation.span.or(user.span()), message)
        .about(user.subject())
        .key("later-wave", &[&provider.title()])
        .help(format!("give it a wave after {late}"))
}

fn hanging_sync(late: &LateObject) -> Finding {
    let LateObject { user, user_step, reference, provider, provider_step } = late;
    let needed = model::title(&reference.to.kind, &reference.namespace, &reference.name.value);
    let message = format!("{} starts in {user_step}, but needs {needed} from {provider_step}", user.title());
    Finding::warning(reference.name.span.or(user.span()), message)
        .about(user.subject())
        .key("later-in-sync", &[&provider.title()])
        .cause("later-in-sync")
        .grouped_by(provider.title())
        .label(provider.span(), format!("{} is applied only afterwards", provider.title()))
        .note("Argo CD waits for the pods before it goes on, so the first sync never ends")
        .help(format!("apply {} no later than {user_step}", provider.title()))
}
