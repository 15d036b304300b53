//! Reasons to keep a pin or a vendored file that no target asked for.
//!
//! A typo can hide a request in two ways. It can stop a part of the project from being rendered, which leaves a record
//! that [`incomplete_reading`] finds. Or it can turn an object into one that nothing follows, which leaves no record,
//! so [`Mentions`] looks for the source in the files themselves.

use std::fmt;
use std::path::Path;

use crate::analysis::Analysis;
use crate::base::lock::{self, Kind, Request, normal_url};
use crate::base::source::Place;
use crate::base::source::{Span, path};
use crate::base::yaml::Node;
use crate::deploy::{self, Unit};
use crate::kube::is_placeholder;
use crate::lang::hcl;
use crate::lang::shell::Format;
use crate::project::{Project, Target, TargetKind};
use crate::render::manifest::has_manifest_extension;

/// None of these quotes the project, since a line that names a source may hold its password.
#[derive(Clone)]
pub enum Reason {
    SourceNotFetched,
    NoTargets,
    Error(String),
    Unchecked(String),
    UnknownValues { target: String },
    Mentioned(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::SourceNotFetched => write!(f, "a source that was not fetched may need it"),
            Reason::NoTargets => write!(f, "no target was found"),
            Reason::Error(place) => write!(f, "{place} has an error that `seaworthy lint` shows, and may need it"),
            Reason::Unchecked(place) => write!(f, "{place} could not be rendered, and may need it"),
            Reason::UnknownValues { target } => {
                write!(f, "a release in the target {target} has values that are not known, and may need it")
            }
            Reason::Mentioned(place) => write!(f, "{place} still names it"),
        }
    }
}

fn file_and_line(project: &Project, span: Span) -> String {
    let files = &project.workspace.files;
    let own = project.workspace.fetched.own_line(files, files.origin(span).span, &|_| false);
    let Place { file, line, .. } = Place::of(files, own);
    format!("{file}:{line}")
}

/// The first sign that the project may ask for more than was seen. None after a complete reading.
pub fn incomplete_reading(project: &Project) -> Option<Reason> {
    let units = || project.targets.iter().flat_map(|target| &target.units);
    let mut problems = project.scan.problems.iter().chain(units().flat_map(Unit::failures));
    let error = problems.next().map(|problem| problem.finding.span);
    let analysis = Analysis::new(project);
    if let Some(span) = error.or_else(|| project.targets.iter().find_map(|target| invalid_deployer(&analysis, target)))
    {
        return Some(Reason::Error(file_and_line(project, span)));
    }
    if let Some(unchecked) = units().flat_map(|unit| &unit.unchecked).next() {
        return Some(Reason::Unchecked(file_and_line(project, unchecked.span)));
    }
    // With no error and nothing unchecked, a gap is a chart that was rendered without some of its values.
    if let Some(target) = project.targets.iter().find(|target| !target.index.unrendered().is_empty()) {
        return Some(Reason::UnknownValues { target: target.name.clone() });
    }
    project.targets.is_empty().then_some(Reason::NoTargets)
}

/// A Flux or Argo CD object that its schema refuses. With `verison`, a HelmRelease asks for the newest chart.
fn invalid_deployer(analysis: &Analysis, target: &Target) -> Option<Span> {
    if !matches!(target.kind, TargetKind::Cluster | TargetKind::Destination) {
        return None;
    }
    analysis.validation(target).violations.iter().find_map(|(position, violation)| {
        let object = &target.index.objects()[*position];
        deploy::is_deployer_api(object).then_some(violation.span)
    })
}

/// The charts and repositories that the project's files name, whether or not anything deploys them.
pub struct Mentions<'a> {
    project: &'a Project,
    parsed: Vec<Mention>,
    /// Scripts, Terraform, and the files that are not YAML, each with its text.
    broken: Vec<(String, Span)>,
}

struct Mention {
    /// A chart's name, or a URL as [`normal_url`] spells it.
    name: String,
    /// The values beside the name and under `ref`, among which is its version.
    neighbours: Vec<String>,
    span: Span,
}

impl<'a> Mentions<'a> {
    pub fn of(project: &'a Project) -> Mentions<'a> {
        let mut mentions = Mentions { project, parsed: Vec::new(), broken: Vec::new() };
        for path in project.scan.files.iter().filter(|file| has_manifest_extension(file) && !is_template(project, file))
        {
            let Ok(file) = project.workspace.files.read(path) else { continue };
            if !["chart", "url", "repo"].iter().any(|key| file.text.contains(key)) {
                continue;
            }
            let parsed = project.workspace.parse(&file);
            if !parsed.problems.is_empty() {
                mentions.broken.push((file.text.to_lowercase(), file.span(0..0)));
            }
            for document in &parsed.documents {
                document.root.walk(&mut |node| mentions.add(node));
            }
        }
        // A typo in one of these can hide a release without any error.
        let programs = project.scan.files.iter().filter(|file| hcl::is_source(file) || Format::of(file).is_some());
        for file in programs.filter_map(|path| project.workspace.files.read(path).ok()) {
            if file.text.contains("helm") || file.text.contains("HELM") {
                mentions.broken.push((file.text.to_lowercase(), file.span(0..0)));
            }
        }
        mentions
    }

    fn add(&mut self, map: &Node) {
        let is_chart_entry = map.get("repository").or(map.get("repo")).is_some();
        for entry in map.entries() {
            let name = match (entry.key.as_str(), entry.value.non_empty()) {
                ("chart", Some(name)) => name.to_lowercase(),
                ("name", Some(name)) if is_chart_entry => name.to_lowercase(),
                ("url" | "repoURL", Some(url)) if !is_placeholder(url) => normal_url(url),
                _ => continue,
            };
            let neighbours = map.children().chain(map["ref"].children()).map(|node| node.text().to_owned()).collect();
            self.parsed.push(Mention { name, neighbours, span: entry.value.span });
        }
    }

    /// Why to keep the pin of `unused`. A mention does not count if it explains one of `requests`, as it does after a
    /// change of version or repository.
    pub fn reason_to_keep(&self, unused: &Request, requests: &[&Request]) -> Option<Reason> {
        let names = names_of(unused);
        let namesakes: Vec<_> = requests.iter().filter(|request| names_of(request).last() == names.last()).collect();
        let version = unused.select.parts().1;
        if namesakes.iter().any(|request| request.select.parts().1 == version) {
            return None;
        }
        let parsed = self.parsed.iter().find(|mention| {
            let has_version = !version.is_empty() && mention.neighbours.iter().any(|text| text == version);
            names.contains(&mention.name) && (namesakes.is_empty() || has_version)
        });
        let broken = || {
            self.broken.iter().find(|(text, _)| {
                let has_version = !version.is_empty() && text.contains(&version.to_lowercase());
                names.iter().any(|name| text.contains(name)) && (namesakes.is_empty() || has_version)
            })
        };
        let span = parsed.map(|mention| mention.span).or_else(|| Some(broken()?.1))?;
        Some(Reason::Mentioned(file_and_line(self.project, span)))
    }
}

/// What a file may call the source, with the name that outlasts a move to another repository last.
fn names_of(request: &Request) -> Vec<String> {
    let url = normal_url(&request.subject());
    match (request.kind, url.rsplit_once('/')) {
        (Kind::Chart, Some((_, chart))) => vec![url.clone(), chart.to_owned()],
        _ => vec![url],
    }
}

/// Whether the lock of a project inside this one pins the file `name`. The two may share a vendor directory.
pub fn is_pinned_by_inner_lock(project: &Project, name: &str) -> bool {
    let files = &project.workspace.files;
    let digest = name.trim_start_matches("sha256-").trim_end_matches(".tree");
    let locks = project.scan.files.iter().filter(|file| path::name(file) == lock::FILE_NAME);
    let mut inner = locks.filter(|file| path::parent(file) != files.root());
    inner.any(|file| files.read(file).map_or(true, |lock| lock.text.contains(digest)))
}

/// Whether a file is one of the templates of a chart.
fn is_template(project: &Project, file: &Path) -> bool {
    file.ancestors().any(|directory| {
        path::name(directory) == "templates" && project.workspace.files.is_file(&directory.with_file_name("Chart.yaml"))
    })
}
