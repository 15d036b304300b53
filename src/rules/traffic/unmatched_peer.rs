//! A rule of a network policy selects namespaces, and the cluster has none that matches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::dropped;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::Span;
use crate::base::typo;
use crate::kube::selector::Selector;
use crate::model::network::{self, Labels, NAME_LABEL, Namespace, Origin, Policy, Truth};
use crate::model::{Cause, Definition, Index, Lookup, Site};
use crate::project::{Project, Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/unmatched-peer",
    page: include_str!("../../../rules/traffic/unmatched-peer.md"),
    check: Check::Target(check),
};

/// Among how many namespaces a hint is sought.
const MAX_COMPARED: usize = 300;

/// A target's namespaces by their labels, so that no selector is tried on all of them.
struct Namespaces<'a> {
    labels: &'a Labels,
    by_label: FxHashMap<(&'a str, &'a str), Vec<&'a Namespace>>,
    /// Those that may have other labels than the known ones, sorted.
    open: Vec<&'a Namespace>,
}

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    if target.kind != TargetKind::Cluster || !network::has_policies(&target.index) {
        return;
    }
    let network = analysis.network(target);
    let namespaces = Namespaces::new(network.labels());
    let reported: FxHashSet<Span> = dropped::reported_at(analysis, target).collect();
    let mut answers: FxHashMap<&Selector, Lookup<()>> = FxHashMap::default();
    for policy in network.policies() {
        for rule in policy.rules.iter().filter(|rule| !rule.denies && !reported.contains(&rule.span)) {
            let Some(selector) = rule.peer.selector().map(|it| &it.namespaces).filter(|it| !it.is_empty()) else {
                continue;
            };
            let undecided = || Cause::Undecided(Site { title: policy.subject.to_string(), span: rule.span });
            match answers.entry(selector).or_insert_with(|| namespaces.find(&target.index, selector, undecided)) {
                Lookup::Present(()) => {}
                Lookup::Unknown(cause) => output.hide(cause, format!("a namespace with {selector}"), rule.span),
                Lookup::Absent => output.add(finding(analysis.project, &target.index, policy, rule.span, selector)),
            }
        }
    }
}

impl<'a> Namespaces<'a> {
    fn new(labels: &'a Labels) -> Namespaces<'a> {
        let mut all = Namespaces { labels, by_label: FxHashMap::default(), open: Vec::new() };
        for namespace in labels.namespaces() {
            for label in namespace.labels.entries() {
                all.by_label.entry((&label.key, label.value.text())).or_default().push(namespace);
            }
            let has_placeholder = namespace.labels.children().any(|value| crate::kube::is_placeholder(value.text()));
            if has_placeholder || !matches!(namespace.origin, Origin::Known) {
                all.open.push(namespace);
            }
        }
        all.open.sort_by_key(|namespace| &namespace.name);
        all
    }

    fn find(&self, index: &Index, selector: &Selector, undecided: impl Fn() -> Cause) -> Lookup<()> {
        let mut required = selector.required_labels();
        if required.any(|(key, value)| self.labels.may_be_added_to_objects(key) || crate::kube::is_placeholder(value)) {
            return Lookup::Unknown(Cause::Provided);
        }
        let lists = selector.required_labels().map(|label| self.by_label.get(&label).map_or(&[][..], Vec::as_slice));
        let shortlist =
            lists.min_by_key(|list| list.len()).map_or_else(|| self.labels.namespaces().collect(), <[_]>::to_vec);
        let truth = |namespace: &Namespace| self.labels.selects_namespace(selector, &namespace.name);
        if shortlist.into_iter().any(|namespace| truth(namespace) >= Truth::Maybe) {
            return Lookup::Present(());
        }
        if let Some(open) = self.open.iter().find(|namespace| truth(namespace) > Truth::No) {
            return Lookup::Unknown(if let Origin::Unseen(cause) = &open.origin { cause.clone() } else { undecided() });
        }
        // A namespace that nothing here uses may still be made, and is likely to be labelled with its name.
        let unused = selector.mentioned_values().filter(|name| self.labels.namespace(name).is_none());
        // Nothing makes a garbled form of a name that is there.
        let is_garbled =
            |name: &str| index.similar("Namespace", "", name).iter().any(|it| typo::is_garbled(name, it.name()));
        let made =
            unused.filter(|name| !is_garbled(name)).find_map(|name| match index.find("", "Namespace", "", name) {
                Lookup::Present(_) => Some(Cause::Provided),
                Lookup::Unknown(cause) => Some(cause),
                Lookup::Absent => None,
            });
        made.map_or(Lookup::Absent, Lookup::Unknown)
    }
}

fn finding(project: &Project, index: &Index, policy: &Policy, span: Span, selector: &Selector) -> Finding {
    let name = selector.required_labels().find(|(key, _)| *key == NAME_LABEL).map(|(_, name)| name);
    let known = || index.neighbours("Namespace", "").take(MAX_COMPARED).map(Definition::name);
    let message = match name.filter(|name| index.named("Namespace", name).next().is_none()) {
        Some(name) => format!("{} allows namespace {name}, which this cluster does not have", policy.subject),
        None => format!("{} allows namespaces with {selector}, and none has that", policy.subject),
    };
    let mut finding = Finding::warning(span, message)
        .about(policy.subject.clone())
        .key("no-namespace", &[&selector.to_string()])
        .grouped_by(selector.to_string())
        .caption("matches no namespace")
        .help("correct the selector, or remove the peer")
        .maybe_help(name.and_then(|name| typo::did_you_mean(name, known())))
        .mendable();
    let meant = selector.required_labels().find_map(|(_, value)| index.named("Namespace", value).next());
    if let Some(meant) = meant.filter(|_| name.is_none()) {
        finding = finding
            .label(meant.span(), format!("namespace {} lacks the label", meant.name()))
            .help(format!("select `{NAME_LABEL}: {}`, which every namespace has for its name", meant.name()));
    }
    let has_it = |other: &&Target| match name {
        Some(name) => other.index.named("Namespace", name).next().is_some() && meant.is_none(),
        None => other.index.of_kind("", "Namespace").any(|it| selector.matches(&it.node["metadata"]["labels"])),
    };
    match project.targets.iter().find(has_it) {
        // A policy that several clusters share may allow what only some of them run.
        Some(other) => {
            Finding { severity: Severity::Note, ..finding.note(format!("target {} has such a namespace", other.name)) }
        }
        None => finding,
    }
}
