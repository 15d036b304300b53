//! No Prometheus of the cluster selects a monitor or a rule.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::kube::selector::Selector;
use crate::model::network::Truth;
use crate::model::network::monitors::{self, Reading, Scrapers};
use crate::model::{Cause, Object, Site};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/unselected-monitor",
    page: include_str!("../../../rules/traffic/unselected-monitor.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let mut all = monitors::SELECTED.iter().flat_map(|(kind, _)| index.of_kind(monitors::GROUP, kind)).peekable();
    if target.kind != TargetKind::Cluster || all.peek().is_none() {
        return;
    }
    let scrapers = Scrapers::of(index);
    for monitor in all {
        let readings = scrapers.readings(monitor, analysis.network(target).labels());
        let best = readings
            .iter()
            .rev()
            .max_by_key(|reading| (reading.truth(), reading.by_labels.1.max(reading.by_namespace.1)));
        let cause = match best {
            Some(reading) if reading.truth() == Truth::Yes => continue,
            Some(reading) if reading.truth() > Truth::No => Some(Cause::Undecided(Site::of(reading.reader))),
            _ => scrapers.others.iter().find_map(|other| other.cause()).cloned(),
        };
        match (cause, best) {
            (Some(cause), _) => output.hide(&cause, format!("the reader of {}", monitor.title()), monitor.span()),
            (None, Some(reading)) => output.add(finding(monitor, reading)),
            // The cluster's monitoring is set up elsewhere.
            (None, None) => {}
        }
    }
}

fn finding(monitor: &Object, reading: &Reading) -> Finding {
    let reader = reading.reader;
    let is_about_labels = reading.by_labels.1 == Truth::No;
    let (field, _) = if is_about_labels { &reading.by_labels } else { &reading.by_namespace };
    let written = reader.spec().entry(field).filter(|entry| !entry.value.is_null());
    let selector = written.map(|entry| Selector::from_node(&entry.value));
    let (complaint, help) = match (selector, is_about_labels) {
        (Some(selector), true) => {
            (format!("selects only those with {selector}"), format!("add the label, or widen `{field}`"))
        }
        (Some(selector), false) => {
            (format!("looks only in namespaces with {selector}"), format!("label the namespace, or widen `{field}`"))
        }
        (None, true) => (format!("has no `{field}`"), format!("set `{field}: {{}}` to select all")),
        (None, false) => ("looks only in its own namespace".to_owned(), format!("set `{field}: {{}}` to look in all")),
    };
    Finding::warning(
        monitor.span(),
        format!("no Prometheus selects {}: {} {complaint}", monitor.title(), reader.title()),
    )
    .about(monitor.subject())
    .key("unselected", &[])
    .grouped_by(format!("{} {field}", reader.title()))
    .caption("is never read")
    .label(written.map_or(reader.span(), |entry| entry.key_span), format!("{} {complaint}", reader.title()))
    .help(help)
    .mendable()
}
