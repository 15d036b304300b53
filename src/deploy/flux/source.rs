//! What a `sourceRef` stands for.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::SOURCE_GROUP;
use crate::base::lock::{FetchRequest, Layer, Select};
use crate::base::source::Files;
use crate::base::yaml::Node;
use crate::deploy::sources::{self, Source};
use crate::model::{Index, Lookup, Object};

const GENERATOR_GROUP: &str = "source.extensions.fluxcd.io";

/// What source-controller leaves out of every artifact, of the things that could be taken for manifests.
const IGNORED: &[&str] = &[
    ".git/",
    ".github/",
    ".circleci/",
    ".travis.yml",
    ".gitlab-ci.yml",
    "appveyor.yml",
    ".drone.yml",
    "cloudbuild.yaml",
    "codeship-services.yml",
    "codeship-steps.yml",
    ".goreleaser.yml",
    ".sops.yaml",
    ".flux.yaml",
];

/// The object that `reference` names, if the cluster has it so far.
pub fn find<'a>(index: &'a Index, owner: &Object, reference: &Node) -> Option<&'a Object> {
    let namespace = reference["namespace"].non_empty().unwrap_or(&owner.namespace);
    match index.find(SOURCE_GROUP, reference["kind"].text(), namespace, reference["name"].text()) {
        Lookup::Present(found) => found.iter().find_map(|definition| definition.manifest()),
        Lookup::Absent | Lookup::Unknown => None,
    }
}

pub fn describe(index: &Index, owner: &Object, reference: &Node) -> Source {
    let namespace = reference["namespace"].non_empty().unwrap_or(&owner.namespace);
    let name = reference["name"].text();
    let object = find(index, owner, reference);
    let spec = object.map(|source| source.spec().clone()).unwrap_or_default();
    Source {
        name: format!("{}/{namespace}/{name}", reference["kind"].text()),
        url: spec["url"].text().to_owned(),
        is_pinned: ["tag", "semver", "commit"].iter().any(|field| spec["ref"].get(field).is_some())
            || spec["ref"]["name"].text().starts_with("refs/tags/"),
        is_side_branch: sources::is_side_branch(spec["ref"]["branch"].text()),
        is_defined: object.is_some(),
        is_bootstrap: name == "flux-system",
        want: match reference["kind"].text() {
            "GitRepository" => repository(&spec),
            "OCIRepository" => artifact(&spec, FetchRequest::artifact),
            _ => None,
        },
    }
}

/// The first of these fields of `ref` that is set.
fn selection<const N: usize>(spec: &Node, fields: [&str; N], sorts: [fn(String) -> Select; N]) -> Option<Select> {
    fields.into_iter().zip(sorts).find_map(|(field, sort)| Some(sort(spec["ref"][field].non_empty()?.to_owned())))
}

fn repository(spec: &Node) -> Option<FetchRequest> {
    let select = selection(
        spec,
        ["commit", "name", "semver", "tag", "branch"],
        [Select::Commit, Select::Revision, Select::Version, Select::Tag, Select::Branch],
    );
    // With parts from yet other repositories missing, its paths would seem to be wrong.
    let is_whole = spec["include"].items().is_empty() && !spec["recurseSubmodules"].is_true();
    FetchRequest::git(spec["url"].text(), select.unwrap_or(Select::Branch("master".to_owned()))).filter(|_| is_whole)
}

/// What the spec of an OCIRepository stands for.
pub fn artifact(spec: &Node, make: fn(&str, Select) -> Option<FetchRequest>) -> Option<FetchRequest> {
    let select = selection(spec, ["digest", "semver", "tag"], [Select::Digest, Select::Version, Select::Tag]);
    let mut want = make(spec["url"].text(), select.unwrap_or(Select::Tag("latest".to_owned())))?;
    want.is_insecure = spec["insecure"].is_true();
    want.request.filter = spec["ref"]["semverFilter"].text().to_owned();
    let media_type = &spec["layerSelector"]["mediaType"];
    want.layer = media_type.non_empty().map_or(Layer::First, |media_type| Layer::MediaType(media_type.to_owned()));
    if want.request.kind.is_directory() {
        want.request.layer = media_type.text().to_owned();
    }
    Some(want)
}

/// The chart that `spec` asks of a HelmRepository.
pub fn chart(index: &Index, owner: &Object, spec: &Node) -> Option<FetchRequest> {
    let repository = find(index, owner, &spec["sourceRef"]).filter(|found| found.kind == "HelmRepository")?.spec();
    let select = Select::or_default(Select::Version, spec["version"].text());
    let want = FetchRequest::chart(repository["url"].text(), spec["chart"].non_empty()?, select)?;
    Some(FetchRequest { is_insecure: repository["insecure"].is_true(), ..want })
}

/// The source and the path in it that a Kustomization's `path` or a chart's comes from. An
/// ArtifactGenerator puts directories of other sources together, and is seen through.
pub fn resolve(index: &Index, owner: &Object, reference: &Node, path: &Node) -> (Source, Node) {
    let generators =
        index.of_kind(GENERATOR_GROUP, "ArtifactGenerator").filter(|_| reference["kind"].text() == "ExternalArtifact");
    let wanted = path.text().trim_start_matches("./").trim_matches('/').trim_start_matches('.');
    for generator in generators {
        let artifacts =
            generator.spec()["artifacts"].items().iter().filter(|artifact| artifact["name"] == reference["name"]);
        let copied = artifacts.flat_map(|artifact| artifact["copy"].items()).filter_map(|copy| {
            let (alias, from) = copy["from"].text().strip_prefix('@')?.split_once('/')?;
            let rest =
                Path::new(wanted).strip_prefix(copy["to"].text().strip_prefix("@artifact")?.trim_matches('/')).ok()?;
            let source = generator.spec()["sources"].items().iter().find(|source| source["alias"].text() == alias)?;
            Some((source, format!("{}{}", from.strip_suffix("**")?, rest.display())))
        });
        if let [(source, real)] = &copied.collect::<Vec<_>>()[..] {
            return (describe(index, generator, source), Node::string(real, path.span));
        }
    }
    (describe(index, owner, reference), path.clone())
}

/// The source that a Kustomization or a HelmRelease needs, if the cluster has no object for it so far.
pub fn missing_source(object: &Object, index: &Index) -> Option<Source> {
    let (owner, reference, path) = if super::is_flux_kustomization(object) {
        (object, &object.spec()["sourceRef"], &object.spec()["path"])
    } else if super::is_release(object) {
        let (owner, spec) = super::release::chart_spec(index, object);
        (owner, spec.get("sourceRef").or(object.spec().get("chartRef"))?, &spec["chart"])
    } else {
        return None;
    };
    let (source, _) = resolve(index, owner, reference, path);
    // The source that Flux was bootstrapped from exists before anything is applied.
    (!source.is_defined && !source.is_bootstrap).then_some(source)
}

/// Whether `object` could be `source`, or make it. Its namespace may still hold a variable, so that is not compared.
pub fn could_define(object: &Object, source: &Source) -> bool {
    let is_named = |kind: &str, name: &str| {
        source.name.split('/').next() == Some(kind) && source.name.rsplit('/').next() == Some(name)
    };
    if object.is(GENERATOR_GROUP, "ArtifactGenerator") {
        return object.spec().all("artifacts.*.name").iter().any(|name| is_named("ExternalArtifact", name.text()));
    }
    object.group == SOURCE_GROUP && is_named(&object.kind, &object.name)
}

/// The paths that an object asks of sources which could be this repository.
pub fn asked_of_sources(object: &Object, index: &Index) -> Option<(Source, String)> {
    let (spec, field) = match object {
        _ if super::is_flux_kustomization(object) => (object.spec(), "path"),
        _ if super::is_release(object) => (super::release::chart_spec(index, object).1, "chart"),
        _ => return None,
    };
    let (source, path) = resolve(index, object, &spec["sourceRef"], &spec[field]);
    (!matches!(spec["sourceRef"]["kind"].text(), "" | "HelmRepository")).then(|| (source, path.text().to_owned()))
}

/// What is left out of the artifact that holds `folder`: by default, by each `.sourceignore` on the
/// way to it, and by the source's own `ignore`.
pub fn ignored(files: &Files, root: &Path, directory: &Path, source: Option<&Object>) -> Vec<Gitignore> {
    let own = source.map_or("", |source| source.spec()["ignore"].text());
    let mut all = vec![patterns(root, IGNORED.iter().copied())];
    let mut above: Vec<&Path> =
        directory.ancestors().skip(1).take_while(|directory| directory.starts_with(root)).collect();
    above.reverse();
    all.extend(above.into_iter().filter_map(|directory| source_ignore(files, directory)));
    all.push(patterns(root, own.lines()));
    all
}

pub fn source_ignore(files: &Files, directory: &Path) -> Option<Gitignore> {
    Some(patterns(directory, files.read(&directory.join(".sourceignore")).ok()?.text.lines()))
}

fn patterns<'a>(directory: &Path, lines: impl Iterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(directory);
    for line in lines {
        _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
