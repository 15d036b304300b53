//! What a `sourceRef` stands for.

use std::path::Path;

use super::api::SOURCE_GROUP;
use crate::base::diagnostic::Subject;
use crate::base::lock::{FetchRequest, Layer, Select, normal_url};
use crate::base::yaml::Node;
use crate::deploy::sources::{self, Source};
use crate::model::{Index, Lookup, Object};

const GENERATOR_GROUP: &str = "source.extensions.fluxcd.io";

/// The object that `reference` names, if the cluster has it so far.
pub fn find<'a>(index: &'a Index, owner: &Object, reference: &Node) -> Option<&'a Object> {
    let namespace = reference["namespace"].non_empty().unwrap_or(&owner.namespace);
    match index.find(SOURCE_GROUP, reference["kind"].text(), namespace, reference["name"].text()) {
        Lookup::Present(found) => found.iter().find_map(|definition| definition.manifest()),
        Lookup::Absent | Lookup::Unknown(_) => None,
    }
}

fn describe(index: &Index, owner: &Object, reference: &Node) -> Source {
    let kind = reference["kind"].text();
    let namespace = reference["namespace"].non_empty().unwrap_or(&owner.namespace);
    let name = reference["name"].text();
    let object = find(index, owner, reference);
    let spec = object.map(|source| source.spec().clone()).unwrap_or_default();
    Source {
        object: Some(Subject::new(kind, namespace, name)),
        url: spec["url"].non_empty().map(str::to_owned),
        is_pinned: ["tag", "semver", "commit"].iter().any(|field| spec["ref"].get(field).is_some())
            || spec["ref"]["name"].text().starts_with("refs/tags/"),
        is_side_branch: sources::is_side_branch(spec["ref"]["branch"].text()),
        is_defined: object.is_some(),
        is_bootstrap: name == "flux-system",
        is_artifact: matches!(kind, "OCIRepository" | "Bucket") || spec["url"].text().starts_with("oci://"),
        request: match kind {
            "GitRepository" => repository(&spec),
            "OCIRepository" => artifact(&spec, FetchRequest::artifact),
            _ => None,
        },
    }
}

/// A field of a source's `ref`, and how to select a revision by it.
type Selector = (&'static str, fn(String) -> Select);

/// The revision that the first of these fields names, of those that are set.
fn selection(spec: &Node, selectors: &[Selector]) -> Option<Select> {
    selectors.iter().find_map(|(field, select)| Some(select(spec["ref"][*field].non_empty()?.to_owned())))
}

/// What the spec of a GitRepository stands for.
fn repository(spec: &Node) -> Option<FetchRequest> {
    const SELECTORS: [Selector; 5] = [
        ("commit", Select::Commit),
        ("name", Select::Revision),
        ("semver", Select::Version),
        ("tag", Select::Tag),
        ("branch", Select::Branch),
    ];
    // With parts from yet other repositories missing, its paths would seem to be wrong.
    if !spec["include"].items().is_empty() || spec["recurseSubmodules"].is_true() {
        return None;
    }
    FetchRequest::git(spec["url"].text(), selection(spec, &SELECTORS).unwrap_or(Select::Branch("master".to_owned())))
}

/// What the spec of an OCIRepository stands for.
pub fn artifact(spec: &Node, new_request: fn(&str, Select) -> Option<FetchRequest>) -> Option<FetchRequest> {
    const SELECTORS: [Selector; 3] = [("digest", Select::Digest), ("semver", Select::Version), ("tag", Select::Tag)];
    let select = selection(spec, &SELECTORS).unwrap_or(Select::Tag("latest".to_owned()));
    let mut fetch = new_request(spec["url"].text(), select)?;
    fetch.is_insecure = spec["insecure"].is_true();
    fetch.request.filter = spec["ref"]["semverFilter"].text().to_owned();
    let media_type = &spec["layerSelector"]["mediaType"];
    fetch.layer = media_type.non_empty().map_or(Layer::First, |media_type| Layer::MediaType(media_type.to_owned()));
    if fetch.request.kind.is_directory() {
        fetch.request.layer = media_type.text().to_owned();
    }
    Some(fetch)
}

/// The chart that `spec` asks of a HelmRepository.
pub fn chart(index: &Index, owner: &Object, spec: &Node) -> Option<FetchRequest> {
    let repository = find(index, owner, &spec["sourceRef"]).filter(|found| found.kind == "HelmRepository")?.spec();
    let select = Select::or_default(Select::Version, spec["version"].text());
    let fetch = FetchRequest::chart(repository["url"].text(), spec["chart"].non_empty()?, select)?;
    Some(FetchRequest { is_insecure: repository["insecure"].is_true(), ..fetch })
}

/// The source that a Kustomization's `path` or a chart comes from, and the path in it. An ArtifactGenerator puts
/// directories of other sources together, and is seen through.
pub fn resolve(index: &Index, owner: &Object, reference: &Node, path: &Node) -> (Source, Node) {
    if reference["kind"].text() == "ExternalArtifact" {
        let wanted = path.text().trim_start_matches("./").trim_matches('/').trim_start_matches('.');
        for generator in index.of_kind(GENERATOR_GROUP, "ArtifactGenerator") {
            let artifacts = generator.spec()["artifacts"].items().iter();
            let copies = artifacts.filter(|it| it["name"] == reference["name"]).flat_map(|it| it["copy"].items());
            let origins: Vec<_> = copies.filter_map(|copy| copied_from(generator, copy, wanted)).collect();
            if let [(source, real)] = &origins[..] {
                return (describe(index, generator, source), Node::string(real, path.span));
            }
        }
    }
    (describe(index, owner, reference), path.clone())
}

/// The entry of an ArtifactGenerator's `sources` and the path in it that `copy` puts at `wanted`, if it does.
fn copied_from<'a>(generator: &'a Object, copy: &Node, wanted: &str) -> Option<(&'a Node, String)> {
    let (alias, from) = copy["from"].text().strip_prefix('@')?.split_once('/')?;
    let to = copy["to"].text().strip_prefix("@artifact")?.trim_matches('/');
    let rest = Path::new(wanted).strip_prefix(to).ok()?;
    let source = generator.spec()["sources"].items().iter().find(|source| source["alias"].text() == alias)?;
    Some((source, format!("{}{}", from.strip_suffix("**")?, rest.display())))
}

/// Keeps a source that the cluster has no object for so far. The one that Flux was bootstrapped from exists before
/// anything is applied.
pub fn if_missing(source: Source) -> Option<Source> {
    (!source.is_defined && !source.is_bootstrap).then_some(source)
}

/// Whether `object` could be `source`, or make it. Its namespace may still hold a variable, so that is not compared.
pub fn could_define(object: &Object, source: &Source) -> bool {
    let Some(wanted) = &source.object else { return false };
    if object.is(GENERATOR_GROUP, "ArtifactGenerator") {
        let names = object.spec().all("artifacts.*.name");
        return wanted.kind == "ExternalArtifact" && names.iter().any(|name| name.text() == wanted.name);
    }
    object.is(SOURCE_GROUP, &wanted.kind) && object.name == wanted.name
}

/// The path that `field` of `spec` asks of its source, unless that cannot be this repository.
pub fn path_request(index: &Index, owner: &Object, spec: &Node, field: &str) -> Option<(Source, String)> {
    spec["sourceRef"]["kind"].non_empty().filter(|kind| *kind != "HelmRepository")?;
    let (source, path) = resolve(index, owner, &spec["sourceRef"], &spec[field]);
    Some((source, path.text().to_owned()))
}

/// The `spec.ignore` of each source among `objects` that has the URL of the one that `kustomization` builds from.
pub fn ignores_of_same_url<'a>(objects: impl Iterator<Item = &'a Object>, kustomization: &Object) -> Vec<&'a str> {
    let reference = &kustomization.spec()["sourceRef"];
    let mut sources: Vec<&Object> = objects.filter(|object| object.group == SOURCE_GROUP).collect();
    let urls: Vec<String> = sources
        .iter()
        .filter(|source| source.kind == reference["kind"].text() && source.name == reference["name"].text())
        .map(|source| normal_url(source.spec()["url"].text()))
        .collect();
    sources.retain(|source| urls.contains(&normal_url(source.spec()["url"].text())));
    sources.into_iter().map(|source| source.spec()["ignore"].text()).collect()
}
