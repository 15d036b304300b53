//! A string holds `name.namespace.svc`, and the cluster has no such Service.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::near_miss::{self, Wanted};
use crate::analysis::Analysis;
use crate::base::config::KindName;
use crate::base::diagnostic::Finding;
use crate::base::source::Quoting;
use crate::base::yaml::Node;
use crate::model::{Lookup, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/unknown-host",
    page: include_str!("../../../rules/refs/unknown-host.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let project = analysis.project;
    if target.kind != TargetKind::Cluster {
        return;
    }
    let index = &target.index;
    let partial = partly_rendered(target);
    let mut seen = FxHashSet::default();
    // These hold secrets, documentation, or names that nobody calls.
    let is_searched = |it: &&Object| !matches!(it.kind.as_str(), "Secret" | "CustomResourceDefinition" | "Certificate");
    for object in index.objects().iter().filter(is_searched) {
        let mut strings: Vec<&Node> = Vec::new();
        object.node.walk(&mut |node| strings.extend(node.text().contains(".svc").then_some(node)));
        for (node, (name, namespace, range)) in
            strings.into_iter().flat_map(|it| hosts_in(it.text()).map(move |host| (it, host)))
        {
            if partial.contains(namespace)
                || !seen.insert((name, namespace))
                || !matches!(index.find("", "Service", namespace, name), Lookup::Absent)
            {
                continue;
            }
            // A namespace that the repository knows nothing of is an example, or someone else's.
            let is_ours = index.named("Namespace", namespace).next().is_some()
                || index.neighbours("Service", namespace).next().is_some();
            if !is_ours && index.namesakes("", "Service", name).is_empty() {
                continue;
            }
            let quoting = node.as_scalar().map_or(Quoting::Plain, |scalar| scalar.quoting);
            let span = project.workspace.files.within(node.span, quoting, node.text(), range);
            let message =
                format!("{} names the host {name}.{namespace}.svc, but there is no such Service", object.title());
            let finding =
                Finding::warning(span, message).caption("does not resolve").cause(format!("{name}.{namespace}"));
            super::add_lack(
                project,
                target,
                near_miss::explain(
                    project,
                    target,
                    Wanted { kind: &KindName::of("Service"), namespace, name },
                    finding,
                ),
                output,
            );
        }
    }
}

/// The namespaces to which something is deployed that was not rendered.
fn partly_rendered(target: &Target) -> FxHashSet<&str> {
    let of_gaps = target.index.unrendered().iter().map(|gap| gap.namespace.as_str());
    let incomplete = |unit: usize| !target.units[unit].unchecked.is_empty() && !target.units[unit].builds.is_empty();
    // A remote base goes where the rest of its build does.
    let beside = target.index.objects().iter().filter(|it| incomplete(it.unit)).map(|it| it.namespace.as_str());
    let appliers = target.units.iter().filter(|it| !it.unchecked.is_empty()).filter_map(|it| it.declared_by.as_ref());
    let destinations = appliers.map(|applier| applier.spec()["destination"]["namespace"].text());
    of_gaps.chain(beside).chain(destinations).chain(["kube-system"]).collect()
}

/// The Service and the namespace of each host, outside comments. A pod's name may stand before them.
fn hosts_in(text: &str) -> impl Iterator<Item = (&str, &str, Range<usize>)> {
    let is_label = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let label = move |before: &'_ str| before.len() - before.trim_end_matches(is_label).len();
    text.match_indices(".svc").filter_map(move |(at, _)| {
        let before = &text[..at];
let after = &text[at + 4..];
        let (rest, namespace) = before.split_at(at - label(before));
        let rest = rest.strip_suffix('.')?;
        let (lead, name) = rest.split_at(rest.len() - label(rest));
        let is_whole = !lead.ends_with(|c: char| c.is_alphanumeric() || "})]>_*%$\\".contains(c))
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && !after.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '-')
            // Another domain is another cluster's.
            && (after.starts_with(".cluster.local") || !after.strip_prefix('.').is_some_and(|it| it.starts_with(is_label)));
        let line = lead[lead.floor_char_boundary(lead.len().saturating_sub(500))..].rsplit('\n').next().unwrap_or("");
        let is_comment = line.trim_start().starts_with("//") || line.starts_with('#') || line.contains(" #");
        (is_whole && !is_comment && !namespace.is_empty()).then_some((name, namespace, lead.len()..at + 4))
    })
}
