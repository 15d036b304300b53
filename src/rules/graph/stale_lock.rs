//! A chart's lock file or its vendored charts are behind its `Chart.yaml`.

use crate::analysis::Analysis;
use crate::analysis::graph::charts;
use crate::base::diagnostic::Finding;
use crate::base::source::{Span, path};
use crate::base::yaml::Node;
use crate::lang::go::semver::{Range, Version, satisfies};
use crate::project::Project;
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
    let project = analysis.project;
    for chart in charts::own(project) {
        // A lock file that git ignores is one person's leftover.
        let locks = ["Chart.lock", "requirements.lock"].map(|name| chart.path.join(name));
        let lock = locks.iter().find(|lock| project.scan.files.binary_search(lock).is_ok());
        let lock = lock.and_then(|lock| Some(project.workspace.yaml(lock).ok()?.documents.first()?.data()));
        let locked = lock.as_ref().map(|lock| &lock["dependencies"]);
        let vendored = vendored(project, &chart);
        for dependency in chart.dependencies() {
            let entry = locked.map(|locked| entry_for(locked, dependency));
            let stale =
                locked.zip(entry).and_then(|(locked, entry)| against_lock(project, &chart, dependency, locked, entry));
            let finding = stale.or_else(|| against_copies(dependency, entry.flatten(), &vendored));
            finding.into_iter().for_each(|finding| output.add(finding.help(UPDATE)));
        }
        let is_declared = |name: &str| chart.dependencies().iter().any(|dependency| dependency.name == name);
        for entry in locked.map_or(&[][..], Node::items).iter().filter(|entry| !is_declared(entry["name"].text())) {
            let message =
                format!("the lock file has {}, on which chart {} does not depend", entry["name"].text(), chart.name);
            output.add(
                Finding::warning(entry.span_of("name"), message)
                    .key("extra-entry", &[&chart.name, entry["name"].text()])
                    .note(REFUSED)
                    .help(UPDATE),
            );
        }
        // A directory in `charts/` is a subchart that needs no entry. An archive was put there for one.
        let is_locked =
            |name: &str| locked.is_some_and(|it| it.items().iter().any(|entry| entry["name"].text() == name));
        for copy in vendored
            .iter()
            .filter(|it| it.is_archive && lock.is_some() && !is_declared(&it.name) && !is_locked(&it.name))
        {
            let message =
                format!("charts/ holds {} {}, on which chart {} does not depend", copy.name, copy.version, chart.name);
            output.add(
                Finding::warning(chart.span(), message)
                    .key("extra-archive", &[&chart.name, &copy.name, &copy.version])
                    .note("Helm installs all that is in charts/")
                    .help(UPDATE),
            );
        }
    }
}

struct Copy {
    name: String,
    version: String,
    is_archive: bool,
}

fn vendored(project: &Project, chart: &Chart) -> Vec<Copy> {
    let entries = project.workspace.files.list(&chart.path.join("charts")).unwrap_or_default();
    let copy = |entry: &crate::base::source::Entry| {
        let is_archive = path::name(&entry.path).ends_with(".tgz");
        project
            .scan
            .files
            .binary_search(&if is_archive { entry.path.clone() } else { entry.path.join("Chart.yaml") })
            .ok()?;
        let copy = project.helm.load(&entry.path, Span::NONE).ok()?;
        Some(Copy { name: copy.name.clone(), version: copy.version.clone(), is_archive })
    };
    entries.iter().filter_map(copy).collect()
}

fn allows(dependency: &Dependency, version: &str) -> bool {
    let range = &dependency.version;
    range.is_empty() || range == version || Range::parse(range).is_none() || satisfies(version, range)
}

/// One chart can be there twice, under aliases.
fn entry_for<'a>(locked: &'a Node, dependency: &Dependency) -> Option<&'a Node> {
    let namesakes = locked.items().iter().filter(|entry| entry["name"].text() == dependency.name);
    namesakes.min_by_key(|entry| {
        (!allows(dependency, entry["version"].text()), entry["repository"].text() != dependency.repository)
    })
}

fn against_lock(
    project: &Project,
    chart: &Chart,
    dependency: &Dependency,
    locked: &Node,
    entry: Option<&Node>,
) -> Option<Finding> {
    let name = &dependency.name;
    let wanted = &dependency.version;
    let finding = |code: &'static str, problem: String, span: Span| {
        let message = format!("chart {} depends on {name} {wanted}, but {problem}", chart.name);
        Some(
            Finding::warning(dependency.span, message)
                .key(code, &[&chart.name, name])
                .label(span, "the lock file")
                .note(REFUSED),
        )
    };
    let Some(entry) = entry else {
        return finding(
            "not-locked",
            "the lock file does not have it".to_owned(),
            Span { end: locked.span.start, ..locked.span },
        );
    };
    let version = entry["version"].text();
    let repository = entry["repository"].text();
    if !allows(dependency, version) {
        return finding("locked-version", format!("the lock file has {version}"), entry.span_of("version"));
    }
    // Helm writes a repository's URL in place of its alias.
    if dependency.repository.contains("://")
        && dependency.repository.trim_end_matches('/') != repository.trim_end_matches('/')
    {
        let shown = crate::base::wording::without_credentials(repository);
        return finding(
            "locked-repository",
            format!("the lock file takes it from {shown}"),
            entry.span_of("repository"),
        );
    }
    let local = project.helm.load(&path::join(&chart.path, repository.strip_prefix("file://")?), Span::NONE).ok()?;
    if Range::parse(version).is_none() || satisfies(&local.version, version) {
        return None;
    }
    finding(
        "local-version",
        format!("the lock file has {version} while {repository} is at {}", local.version),
        entry.span_of("version"),
    )
}

fn against_copies(dependency: &Dependency, entry: Option<&Node>, vendored: &[Copy]) -> Option<Finding> {
    let pinned = entry
        .map(|entry| entry["version"].text())
        .filter(|it| Version::parse(it).is_some() && !dependency.repository.is_empty());
    let copies: Vec<&str> =
        vendored.iter().filter(|copy| copy.name == dependency.name).map(|copy| &*copy.version).collect();
    let fits = |version: &&str| pinned.map_or(allows(dependency, version), |pinned| satisfies(version, pinned));
    (!copies.is_empty() && !copies.iter().any(fits)).then(|| {
        let (source, wanted) =
            pinned.map_or(("Chart.yaml asks for", &*dependency.version), |it| ("the lock file has", it));
        let message = format!("charts/ holds {} {}, but {source} {wanted}", dependency.name, copies.join(" and "));
        let code = if pinned.is_some() { "copy-against-lock" } else { "copy-against-chart" };
        Finding::warning(dependency.span, message)
            .key(code, &[&dependency.name])
            .note("Helm installs the copy in charts/, whatever its version")
    })
}
