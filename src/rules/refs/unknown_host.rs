//! A string holds `name.namespace.svc`, and the cluster has no such Service.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::near_miss::{self, MissingObject};
use crate::analysis::Analysis;
use crate::base::config::KindName;
use crate::base::diagnostic::Finding;
use crate::base::yaml::Node;
use crate::model::{Cause, Index, Lookup, Object};
use crate::project::{Project, Target, TargetKind};
use crate::rules::text::{span_within, strings_containing};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/unknown-host",
    page: include_str!("../../../rules/refs/unknown-host.md"),
    check: Check::Target(check),
};

const SUFFIX: &str = ".svc";
/// These kinds hold secret values, documentation, or names that nobody calls.
const SKIPPED_KINDS: [&str; 3] = ["Secret", "CustomResourceDefinition", "Certificate"];
/// How many bytes before a host are searched for the start of a comment.
const MAX_LOOK_BEHIND: usize = 500;

/// `service.namespace.svc` in a string.
struct Host<'a> {
    service: &'a str,
    namespace: &'a str,
    range: Range<usize>,
}

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    if target.kind != TargetKind::Cluster {
        return;
    }
    let partly_rendered = partly_rendered_namespaces(target);
    let mut seen = FxHashSet::default();
    for object in target.index.objects().iter().filter(|object| !SKIPPED_KINDS.contains(&object.kind.as_str())) {
        for string in strings_containing(&object.node, SUFFIX) {
            for host in hosts_in(string.text()) {
                if !seen.insert((host.service, host.namespace)) || !is_of_this_cluster(&target.index, &host) {
                    continue;
                }
                let cause = match target.index.find("", "Service", host.namespace, host.service) {
                    Lookup::Present(_) => continue,
                    Lookup::Unknown(cause) => Some(cause),
                    Lookup::Absent => partly_rendered.get(host.namespace).cloned(),
                };
                match cause {
                    Some(cause) => {
                        output.hide(&cause, format!("Service {}/{}", host.namespace, host.service), string.span)
                    }
                    None => output.add(finding(analysis.project, target, object, string, host)),
                }
            }
        }
    }
}

/// A host of which the repository knows neither part is an example, or someone else's.
fn is_of_this_cluster(index: &Index, host: &Host) -> bool {
    index.named("Namespace", host.namespace).next().is_some()
        || index.neighbours("Service", host.namespace).next().is_some()
        || !index.namesakes("", "Service", host.service).is_empty()
}

fn finding(project: &Project, target: &Target, object: &Object, string: &Node, host: Host) -> Finding {
    let Host { service, namespace, range } = host;
    let name = format!("{service}.{namespace}");
    let message = format!("{} names the host {name}.svc, but there is no such Service", object.title());
    let finding = Finding::warning(span_within(&project.workspace.files, string, range), message)
        .about(object.subject())
        .key("unknown-host", &[&name])
        .cause(name)
        .caption("does not resolve");
    let missing = MissingObject { kind: &KindName::of("Service"), namespace, name: service };
    near_miss::explain(project, target, missing, finding).mendable()
}

/// The namespaces to which something is deployed that was not rendered, each with the first such thing.
fn partly_rendered_namespaces(target: &Target) -> FxHashMap<&str, Cause> {
    let mut namespaces = FxHashMap::from_iter([("kube-system", Cause::Provided)]);
    for source in target.index.unrendered() {
        namespaces.entry(source.namespace.as_str()).or_insert_with(|| source.cause());
    }
    // A remote base goes where the rest of its build does.
    let of_builds = target
        .index
        .objects()
        .iter()
        .map(|object| (object.namespace.as_str(), &target.units[object.unit]))
        .filter(|(_, unit)| !unit.builds.is_empty());
    let of_appliers = target
        .units
        .iter()
        .filter_map(|unit| Some((unit.declared_by.as_ref()?.spec()["destination"]["namespace"].text(), unit)));
    for (namespace, unit) in of_builds.chain(of_appliers) {
        if let Some(entry) = unit.unchecked.first() {
            namespaces.entry(namespace).or_insert_with(|| Cause::Unrendered(Arc::new(entry.clone())));
        }
    }
    namespaces
}

/// The hosts outside comments. A pod's name may stand before a host.
fn hosts_in(text: &str) -> impl Iterator<Item = Host<'_>> {
    text.match_indices(SUFFIX).filter_map(|(start, _)| host_with_suffix_at(text, start))
}

fn host_with_suffix_at(text: &str, start: usize) -> Option<Host<'_>> {
    let end = start + SUFFIX.len();
    let (before, namespace) = split_last_label(&text[..start]);
    let (before, service) = split_last_label(before.strip_suffix('.')?);
    let is_host = !namespace.is_empty()
        && service.starts_with(|first: char| first.is_ascii_lowercase())
        && can_precede_host(before)
        && can_follow_host(&text[end..])
        && !ends_in_comment(before);
    is_host.then_some(Host { service, namespace, range: before.len()..end })
}

fn is_label_character(character: char) -> bool {
    character.is_ascii_lowercase() || character.is_ascii_digit() || character == '-'
}

/// Splits before the DNS label that ends the text.
fn split_last_label(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(is_label_character).len())
}

/// After a template, a wildcard or an escape, only a part of the Service's name is known.
fn can_precede_host(before: &str) -> bool {
    !before.ends_with(|last: char| last.is_alphanumeric() || "})]>_*%$\\".contains(last))
}

fn can_follow_host(after: &str) -> bool {
    let continues_word = after.starts_with(|next: char| next.is_alphanumeric() || next == '_' || next == '-');
    let has_domain = after.strip_prefix('.').is_some_and(|domain| domain.starts_with(is_label_character));
    // Another domain is another cluster's.
    !continues_word && (!has_domain || after.starts_with(".cluster.local"))
}

fn ends_in_comment(text: &str) -> bool {
    let tail = &text[text.floor_char_boundary(text.len().saturating_sub(MAX_LOOK_BEHIND))..];
    let line = tail.rsplit_once('\n').map_or(tail, |(_, line)| line);
    line.trim_start().starts_with("//") || line.starts_with('#') || line.contains(" #")
}
