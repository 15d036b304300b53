//! What Argo CD refuses in an Application before it reads a repository.
//!
//! This follows `ValidatePermissions`, `GetRefSources` and `GetDestinationServer` in util/argo/argo.go, 3.6.

use super::api::sources_of;
use super::tool;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::yaml::Node;
use crate::base::{placeholder, wording};
use crate::lang::go::semver;
use crate::model::Object;

pub fn refusals(application: &Object) -> Vec<BuildError> {
    let spec = application.spec();
    let sources = sources_of(spec);
    let mut findings = Vec::from_iter(destination(spec));
    if sources.is_empty() && spec.as_map().is_some() {
        let finding = Finding::error(application.span(), "this Application has neither `source` nor `sources`");
        findings.push(finding.key("no-source", &[]).mendable());
    }
    for (position, source) in sources.iter().enumerate() {
        findings.extend(location(source, !spec["sources"].items().is_empty()));
        findings.extend(address(&source["repoURL"]));
        findings.extend(chart_version(source));
        findings.extend(several_tools(source));
        findings.extend(reference(source, &sources[..position], sources));
    }
    findings.into_iter().map(|finding| BuildErrorKind::Invalid.with(finding.about(application.subject()))).collect()
}

/// A missing `destination` is left to the schema.
fn destination(spec: &Node) -> Option<Finding> {
    let entry = spec.entry("destination").filter(|entry| entry.value.as_map().is_some())?;
    let destination = &entry.value;
    match (destination["name"].non_empty(), destination["server"].non_empty()) {
        (Some(_), Some(_)) => {
            let message = "this destination has both `name` and `server`, which Argo CD refuses";
            let finding = Finding::error(destination.span_of("name"), message).key("name-and-server", &[]);
            Some(finding.label(destination.span_of("server"), "the server").help("remove one of them"))
        }
        (None, None) => {
            let finding = Finding::error(entry.key_span, "this destination has neither `name` nor `server`");
            Some(finding.key("no-cluster", &[]).mendable().help("for Argo CD's own cluster, add `name: in-cluster`"))
        }
        _ => None,
    }
}

fn location(source: &Node, is_in_sources: bool) -> Option<Finding> {
    let path = source["path"].text();
    if let Some(chart) = source["chart"].non_empty() {
        let message = format!("the chart {chart} has no `targetRevision`, which Argo CD requires");
        let finding = Finding::error(source.span_of("chart"), message).key("chart-without-revision", &[chart]);
        return source["targetRevision"].text().is_empty().then(|| finding.mendable());
    }
    // `Path` in util/app/path/path.go, 3.6.
    if path.starts_with('/') {
        let relative = Some(path.trim_start_matches('/')).filter(|rest| !rest.is_empty()).unwrap_or(".");
        let finding =
            Finding::error(source["path"].span, format!("the path {path} is absolute, which Argo CD refuses"));
        return Some(finding.key("absolute-path", &[path]).help(format!("write `{relative}`")));
    }
    let only_lends_files = is_in_sources && source["ref"].non_empty().is_some();
    (path.is_empty() && !only_lends_files).then(|| {
        let finding = Finding::error(source.span_of("repoURL"), "this source has neither `path` nor `chart`");
        finding.key("source-without-path", &[]).mendable().help("for the repository's root, add `path: .`")
    })
}

/// `MaxVersion` in util/versions/tags.go, at 37ee009. A registry may have a tag of any name, and Helm's index has not.
fn chart_version(source: &Node) -> Option<Finding> {
    let chart = source["chart"].non_empty().filter(|_| source["repoURL"].text().starts_with("http"))?;
    let revision = Some(&source["targetRevision"]).filter(|revision| semver::is_a_word(revision.text()))?;
    let message = format!("`{}` is no version of the chart {chart}, and no range of versions", revision.text());
    let finding = Finding::error(revision.span, message).key("chart-revision", &[chart]);
    Some(finding.help("write a version, or `'*'` for the newest").mendable())
}

/// Without its second slash, a URL reads as `host:path` for ssh, with the scheme as the host.
pub fn address(url: &Node) -> Option<Finding> {
    if url.as_string() == Some("") {
        return Some(Finding::error(url.span, "this source has an empty `repoURL`").key("empty-url", &[]).mendable());
    }
    let (scheme, rest) = url.text().split_once(":/")?;
    let is_cut_short = matches!(scheme, "http" | "https" | "oci" | "ssh") && !rest.starts_with('/');
    is_cut_short.then(|| {
        Finding::error(url.span, format!("this URL lacks a slash after `{scheme}:/`")).key("url-without-slash", &[])
    })
}

/// `ExplicitType` in pkg/apis/application/v1alpha1/types.go, 3.6.
fn several_tools(source: &Node) -> Option<Finding> {
    let source = tool::without_empty_options(source);
    let named = tool::named_by(&source);
    let span = source.entry(named.get(1)?.0)?.key_span;
    let fields = wording::list(named.iter().map(|(field, _)| format!("`{field}`")));
    let finding =
        Finding::error(span, format!("this source has options for {fields}, and Argo CD takes only one tool"));
    Some(finding.key("several-source-types", &[]))
}

fn reference(source: &Node, earlier: &[Node], all: &[Node]) -> Option<Finding> {
    let name = source["ref"].non_empty().filter(|name| !placeholder::is_placeholder(name))?;
    let prefix = format!("${name}/");
    let mut value_files = all.iter().flat_map(|other| other["helm"]["valueFiles"].items());
    let (code, fault) = if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-') {
        ("invalid-source-ref", "may hold only letters, digits, `_` and `-`")
    } else if earlier.iter().any(|other| other["ref"].text() == name) {
        ("repeated-source-ref", "is taken by an earlier source")
    } else if source["chart"].non_empty().is_some() && value_files.any(|file| file.text().starts_with(&prefix)) {
        // `resolveReferencedSources` in reposerver/repository/repository.go, 3.6.
        ("source-ref-to-chart", "is that of a chart, from which Argo CD takes no values files")
    } else {
        return None;
    };
    Some(Finding::error(source["ref"].span, format!("the ref `{name}` {fault}")).key(code, &[name]))
}
