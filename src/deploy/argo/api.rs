//! The fields that Applications, ApplicationSets and their objects share.

use crate::base::config::Version;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::lock::{FetchRequest, Select};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::deploy::declaration::Wave;
use crate::deploy::scope::Scope;
use crate::deploy::sources::{self, Source};
use crate::model::Object;

pub const GROUP: &str = "argoproj.io";
pub const LIST_THE_CLUSTERS: &str = "list the clusters under `clusters` in .seaworthy.yaml";

pub fn is_application(object: &Object) -> bool {
    object.is(GROUP, "Application")
}

/// The sources in an Application's spec. `sources` wins over `source`. A hydrator wins over both, and what it syncs
/// is the build of its `drySource`.
pub fn sources_of(spec: &Node) -> &[Node] {
    if let Some(dry) = spec["sourceHydrator"].get("drySource") {
        return std::slice::from_ref(dry);
    }
    match spec["sources"].items() {
        [] => spec.get("source").filter(|source| !source.is_null()).map_or(&[], std::slice::from_ref),
        sources => sources,
    }
}

/// Reads one of an Application's sources, or a git generator.
pub fn describe(source: &Node) -> Source {
    let revision = source["targetRevision"].text().trim_start_matches("refs/tags/").trim_start_matches('v');
    let is_commit = revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    Source {
        url: source["repoURL"].non_empty().map(str::to_owned),
        is_pinned: is_commit || revision.starts_with(|c: char| c.is_ascii_digit()),
        is_side_branch: sources::is_side_branch(source["targetRevision"].text()),
        is_artifact: source["repoURL"].text().starts_with("oci://"),
        request: fetch_request(source),
        ..Source::default()
    }
}

/// What to fetch for a source, or for a git generator.
pub fn fetch_request(source: &Node) -> Option<FetchRequest> {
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

/// An object's sync wave, or else its weight as a hook of Helm, or else 0 (gitops-engine/pkg/sync/syncwaves, 3.6).
pub fn wave(object: &Object) -> Wave {
    let annotations = &object.node["metadata"]["annotations"];
    let mut waves = ["argocd.argoproj.io/sync-wave", "helm.sh/hook-weight"]
        .into_iter()
        .filter_map(|key| Some(Wave { number: annotations[key].text().parse().ok()?, span: annotations[key].span }));
    waves.next().unwrap_or(Wave { number: 0, span: Span::NONE })
}

/// A warning that `feature`, which is used at `span`, came after the Argo CD that the repository pins.
pub fn too_new(scope: &Scope, feature: &str, since: Version, span: Span) -> Option<BuildError> {
    let pin = scope.engines.argo_cd.filter(|pin| pin.version < since)?;
    let message = format!("{feature} needs Argo CD {since}, and this repository installs {}", pin.version);
    let finding = Finding::warning(span, message).key("needs-newer-argo-cd", &[&since.to_string()]);
    Some(BuildErrorKind::Invalid.with(finding.label(pin.span, "the version is pinned here")))
}

pub fn has_sync_option(object: &Object, option: &str) -> bool {
    let options = object.node["metadata"]["annotations"]["argocd.argoproj.io/sync-options"].text();
    options.split(',').any(|written| written.trim() == option)
}
