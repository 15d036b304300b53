//! Argo CD: Applications and ApplicationSets.

mod application;
mod chart;
mod directory;
mod generators;
mod go;
mod set;

use std::path::PathBuf;

use super::Applied;
use super::cluster::Scope;
use super::sources::{self, Source};
use crate::base::lock::{FetchRequest, Select};
use crate::base::yaml::Node;
use crate::model::Object;

pub const GROUP: &str = "argoproj.io";

pub fn deploys(object: &Object) -> bool {
    object.is(GROUP, "Application") || object.is(GROUP, "ApplicationSet")
}

/// Whether it is known to want Helm, and so had better wait for the cluster's CRDs.
pub fn renders_a_chart(object: &Object) -> bool {
    object.is(GROUP, "Application")
        && sources_of(object.spec()).iter().any(|source| source.get("chart").or(source.get("helm")).is_some())
}

pub fn render(scope: &Scope, object: &Object) -> Applied {
    if object.kind == "ApplicationSet" { set::render(scope, object) } else { application::render(scope, object) }
}

/// The other cluster that it deploys to.
pub fn destination(object: &Object) -> Option<String> {
    let destination = &object.spec()["destination"];
    let name = destination["name"]
        .non_empty()
        .or(destination["server"].non_empty())
        .filter(|_| object.is(GROUP, "Application"))?;
    let host =
        crate::base::wording::without_credentials(name).trim_start_matches("https://").trim_end_matches('/').to_owned();
    (name != "in-cluster" && !host.starts_with("kubernetes.default")).then_some(host)
}

/// The directory of an Application's first source, if that is in this repository.
pub fn directory_of(scope: &Scope, object: &Object) -> Option<PathBuf> {
    let source = sources_of(object.spec())
        .first()
        .filter(|source| object.is(GROUP, "Application") && source.get("path").is_some())?;
    sources::directory(&scope.engines.workspace.files, scope.sources.root(&describe(source))?, &source["path"]).ok()
}

/// The paths that an object asks of sources which could be this repository.
pub fn asked_of_sources(object: &Object) -> Vec<(Source, String)> {
    let mut asked = Vec::new();
    if object.is(GROUP, "Application") {
        let all = sources_of(object.spec());
        for source in all.iter().filter(|source| source.get("chart").is_none()) {
            let prefix = format!("${}/", source["ref"].text());
            let value_files = all
                .iter()
                .flat_map(|other| other["helm"]["valueFiles"].items())
                .filter_map(|file| file.text().strip_prefix(&prefix));
            asked.extend(value_files.chain([source["path"].text()]).map(|path| (describe(source), path.to_owned())));
        }
    } else if object.is(GROUP, "ApplicationSet") {
        object.spec()["generators"].walk(&mut |node| {
            for pattern in node.all("git.directories.*.path").into_iter().chain(node.all("git.files.*.path")) {
                asked.push((describe(&node["git"]), generators::fixed_part(pattern.text()).to_owned()));
            }
        });
    }
    asked
}

/// `sources` wins over `source`.
fn sources_of(spec: &Node) -> &[Node] {
    Some(spec["sources"].items())
        .filter(|sources| !sources.is_empty())
        .or(spec.get("source").map(std::slice::from_ref))
        .unwrap_or(&[])
}

fn describe(source: &Node) -> Source {
    let revision = source["targetRevision"].text().trim_start_matches("refs/tags/").trim_start_matches('v');
    let is_commit = revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    Source {
        url: source["repoURL"].text().to_owned(),
        is_pinned: is_commit || revision.starts_with(|c: char| c.is_ascii_digit()),
        want: want(source),
        is_side_branch: sources::is_side_branch(source["targetRevision"].text()),
        ..Source::default()
    }
}

/// What to fetch for a source, or for a git generator.
fn want(source: &Node) -> Option<FetchRequest> {
    let url = source["repoURL"].text();
    let revision = source["targetRevision"].non_empty().unwrap_or(source["revision"].text());
    let select = Select::or_default(Select::Revision, if revision == "HEAD" { "" } else { revision });
    match (source["chart"].non_empty(), url.starts_with("oci://")) {
        (None, true) => FetchRequest::artifact(url, select),
        (None, false) => FetchRequest::git(url, select),
        // With the scheme, the URL is the chart's own.
        (Some(_), true) => FetchRequest::chart(url, "", select),
        (Some(name), false) => {
            let repository = if url.contains("://") { url.to_owned() } else { format!("oci://{url}") };
            FetchRequest::chart(&repository, name, Select::or_default(Select::Version, revision))
        }
    }
}
