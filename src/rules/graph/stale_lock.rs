//! A chart's lock file or its vendored charts are behind its `Chart.yaml`.

use crate::analysis::Analysis;
use crate::analysis::charts::{self, Lock, LockEntry, VendoredChart};
use crate::base::diagnostic::Finding;
use crate::base::wording;
use crate::lang::go::semver::{Range, Version, satisfies};
use crate::render::helm::{Chart, Dependency};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "graph/stale-lock",
    page: include_str!("../../../rules/graph/stale-lock.md"),
    check: Check::Project(check),
};

const UPDATE: &str = "run `helm dependency update`, and commit the result";
const REFUSED: &str = "`helm dependency build` refuses a lock file that is out of step";

fn check(analysis: &Analysis, output: &mut Output) {
    for chart in analysis.own_charts() {
        let lock = Lock::of(analysis.project, chart);
        let vendored = charts::vendored(analysis.project, chart);
        for dependency in chart.dependencies() {
            let entry = lock.as_ref().and_then(|lock| entry_for(lock, dependency));
            let stale_entry = lock.as_ref().and_then(|lock| check_entry(chart, dependency, lock, entry));
            if let Some(finding) = stale_entry.or_else(|| check_vendored(dependency, entry, &vendored)) {
                output.add(finding.help(UPDATE));
            }
        }
        if let Some(lock) = &lock {
            report_leftovers(chart, lock, &vendored, output);
        }
    }
}

/// Reports the lock entries and archives of dependencies that the chart no longer has.
fn report_leftovers(chart: &Chart, lock: &Lock, vendored: &[VendoredChart], output: &mut Output) {
    for entry in lock.entries.iter().filter(|entry| !depends_on(chart, entry.name())) {
        let message = format!("the lock file has {}, on which chart {} does not depend", entry.name(), chart.name);
        let finding = Finding::warning(entry.span_of("name"), message).key("extra-entry", &[&chart.name, entry.name()]);
        output.add(finding.note(REFUSED).help(UPDATE));
    }
    // A directory in `charts/` is a subchart that needs no entry. An archive was put there for one.
    for archive in vendored.iter().filter(|copy| copy.is_archive) {
        let Chart { name, version, .. } = &*archive.chart;
        if !depends_on(chart, name) && !lock.has(name) {
            let message = format!("charts/ holds {name} {version}, on which chart {} does not depend", chart.name);
            let finding = Finding::warning(chart.span(), message).key("extra-archive", &[&chart.name, name, version]);
            output.add(finding.note("Helm installs all that is in charts/").help(UPDATE));
        }
    }
}

fn depends_on(chart: &Chart, name: &str) -> bool {
    chart.dependencies().iter().any(|dependency| dependency.name == name)
}

fn allows(dependency: &Dependency, version: &str) -> bool {
    let range = &dependency.version;
    range.is_empty() || range == version || Range::parse(range).is_none() || satisfies(version, range)
}

/// Takes the entry that fits best, since one chart can be there twice, under aliases.
fn entry_for<'a>(lock: &'a Lock, dependency: &Dependency) -> Option<&'a LockEntry> {
    let namesakes = lock.entries.iter().filter(|entry| entry.name() == dependency.name);
    namesakes.min_by_key(|entry| (!allows(dependency, entry.version()), entry.repository() != dependency.repository))
}

fn check_entry(chart: &Chart, dependency: &Dependency, lock: &Lock, entry: Option<&LockEntry>) -> Option<Finding> {
    let (code, difference, span) = match entry {
        None => ("not-locked", "does not have it".to_owned(), lock.span),
        Some(entry) if !allows(dependency, entry.version()) => {
            ("locked-version", format!("has {}", entry.version()), entry.span_of("version"))
        }
        Some(entry) if has_other_repository(dependency, entry) => {
            let repository = wording::without_credentials(entry.repository());
            ("locked-repository", format!("takes it from {repository}"), entry.span_of("repository"))
        }
        Some(entry) => {
            let local = changed_local_version(entry)?;
            let difference = format!("has {} while {} is at {local}", entry.version(), entry.repository());
            ("local-version", difference, entry.span_of("version"))
        }
    };
    let Dependency { name, version, .. } = dependency;
    let message = format!("chart {} depends on {name} {version}, but the lock file {difference}", chart.name);
    let finding = Finding::warning(dependency.span, message).key(code, &[&chart.name, name]);
    Some(finding.label(span, "the lock file").note(REFUSED).grouped_by(chart.path.to_string_lossy()))
}

/// Helm writes a repository's URL in place of its alias, so only URLs can be compared.
fn has_other_repository(dependency: &Dependency, entry: &LockEntry) -> bool {
    dependency.repository.contains("://")
        && dependency.repository.trim_end_matches('/') != entry.repository().trim_end_matches('/')
}

/// The version of a `file://` dependency, if it is no longer the locked one.
fn changed_local_version(entry: &LockEntry) -> Option<&str> {
    let local = entry.local_version.as_deref()?;
    (Range::parse(entry.version()).is_some() && !satisfies(local, entry.version())).then_some(local)
}

fn check_vendored(dependency: &Dependency, entry: Option<&LockEntry>, vendored: &[VendoredChart]) -> Option<Finding> {
    let locked = entry
        .map(LockEntry::version)
        .filter(|version| Version::parse(version).is_some() && !dependency.repository.is_empty());
    let copies = vendored.iter().filter(|copy| copy.chart.name == dependency.name);
    let versions: Vec<&str> = copies.map(|copy| copy.chart.version.as_str()).collect();
    let has_right_copy = versions.iter().any(|version| match locked {
        Some(locked) => satisfies(version, locked),
        None => allows(dependency, version),
    });
    if versions.is_empty() || has_right_copy {
        return None;
    }
    let (code, expected) = match locked {
        Some(locked) => ("copy-against-lock", format!("the lock file has {locked}")),
        None => ("copy-against-chart", format!("Chart.yaml asks for {}", dependency.version)),
    };
    let message = format!("charts/ holds {} {}, but {expected}", dependency.name, versions.join(" and "));
    let finding = Finding::warning(dependency.span, message).key(code, &[&dependency.name]);
    Some(finding.note("Helm installs the copy in charts/, whatever its version"))
}
