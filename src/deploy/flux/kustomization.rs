//! Builds a Flux Kustomization as kustomize-controller does.

use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use smol_str::SmolStr;

use super::version::FluxVersion;
use super::{api, post_build, source};
use crate::base::config;
use crate::base::diagnostic::{BuildErrorKind, Finding};
use crate::base::source::{EntryKind, Span, path};
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::deploy::applied::Applied;
use crate::deploy::declaration::{Declaration, Link};
use crate::deploy::deployer::Reconciler;
use crate::deploy::directory_scan::DirectoryScan;
use crate::deploy::scope::Scope;
use crate::deploy::source_ignore::{self, SourceIgnore};
use crate::deploy::sources::{self, Source};
use crate::kube::{self, unrendered::UnrenderedSource};
use crate::model::{Index, Object};
use crate::render::kustomize::{Kustomization, Strictness};

pub struct KustomizeController;

impl Reconciler for KustomizeController {
    fn declaration<'a>(&self, object: &'a Object) -> Declaration<'a> {
        let spec = object.spec();
        let waits_for_all = spec["wait"].is_true().then(|| spec["wait"].span);
        // Flux ignores `healthChecks` where `wait` is set.
        let checks = spec["healthChecks"].items().iter().filter(|_| waits_for_all.is_none());
        Declaration {
            noun: Some("Kustomization"),
            path: spec["path"].non_empty(),
            health_checks: checks
                .map(|check| Link::new(kube::group(check), check["kind"].text(), object, check))
                .collect(),
            waits_for_all,
            applies_server_side: true,
            ..api::declaration(object)
        }
    }

    fn source_paths(&self, object: &Object, index: &Index) -> Vec<(Source, String)> {
        Vec::from_iter(source::path_request(index, object, object.spec(), "path"))
    }

    fn missing_source(&self, object: &Object, index: &Index) -> Option<Source> {
        source::if_missing(source_and_path(index, object).0)
    }

    fn directory(&self, scope: &Scope, object: &Object) -> Option<PathBuf> {
        let (source, path) = source_and_path(scope.index, object);
        sources::directory(&scope.engines.workspace.files, scope.sources.root(&source)?, &path).ok()
    }

    fn destination(&self, object: &Object) -> Option<String> {
        api::destination(object)
    }

    fn build(&self, scope: &Scope, object: &Object) -> Applied {
        let files = &scope.engines.workspace.files;
        let mut applied = Applied::by(object);
        let (source, path) = source_and_path(scope.index, object);
        let site = path.span.or(object.span());
        let Some(root) = scope.sources.open(scope.engines, &source, path.text(), site) else {
            let reason = format!("{} is not this repository", source.title());
            applied.skip(site, reason, sources::REMEDY, unrendered(object, &source, &path));
            return applied;
        };
        if kube::is_placeholder(path.text()) && self.directory(scope, object).is_none() {
            let reason = format!("its path {} is not known offline", path.text());
            let remedy = "keep the variables of a path in the repository";
            applied.skip(site, reason, remedy, unrendered(object, &source, &path));
            return applied;
        }
        applied.unit.assumptions.extend(scope.sources.assumption(&source));
        match sources::directory(files, &root, &path) {
            Ok(directory) => build_directory(scope, object, &root, &directory, site, &mut applied),
            Err(problem) => applied.fail(problem, sources::unrendered(files, &root, &path)),
        }
        applied
    }

    fn inputs<'a>(&self, object: &'a Object) -> Vec<Link<'a>> {
        let entries = object.spec()["postBuild"]["substituteFrom"].items().iter();
        entries
            .map(|from| Link { namespace: &object.namespace, ..Link::new("", from["kind"].text(), object, from) })
            .collect()
    }

    /// Decrypts, substitutes and labels.
    fn finish(&self, scope: &Scope, object: &Object, mut built: Applied, unknown: &[SmolStr]) -> Applied {
        if object.spec()["decryption"].is_null() {
            built.unit.undecrypted = encrypted_spans(&built);
        }
        for encrypted in built.objects.iter_mut().filter(|applied| applied.node.get("sops").is_some()) {
            encrypted.node.make_map(&[], object.span()).remove("sops");
        }
        post_build::apply(scope, object, &mut built, unknown);
        api::stamp(&mut built.objects, object);
        built
    }

    fn lifts_load_restrictor(&self) -> bool {
        true
    }

    fn keeps(&self, object: &Object, applied: &Object) -> Option<&'static str> {
        if api::switch(applied, "kustomize.toolkit.fluxcd.io/prune") == Some("disabled") {
            return Some("its `prune: disabled` mark");
        }
        (object.spec()["prune"].as_bool() == Some(false)).then_some("its Kustomization's `prune: false`")
    }
}

fn source_and_path(index: &Index, object: &Object) -> (Source, Node) {
    source::resolve(index, object, &object.spec()["sourceRef"], &object.spec()["path"])
}

/// What a Kustomization whose directory is not available could apply.
fn unrendered(object: &Object, source: &Source, path: &Node) -> UnrenderedSource {
    let spec = object.spec();
    let names = [object.name.as_str(), spec["sourceRef"]["name"].text(), path.text()];
    UnrenderedSource {
        namespace: spec["targetNamespace"].text().into(),
        // Unlike a chart, another repository may well hold more of Flux's own objects.
        has_values: false,
        ..UnrenderedSource::named(names.into_iter().chain(source.repository_name())).with_values(spec)
    }
}

/// `site` is where the Kustomization `object` names `directory`, which lies in the source at `root`.
fn build_directory(scope: &Scope, object: &Object, root: &Path, directory: &Path, site: Span, applied: &mut Applied) {
    let workspace = &scope.engines.workspace;
    let mut kustomization = if Kustomization::files_in(workspace, directory).is_empty() {
        let source = source::find(scope.index, object, &object.spec()["sourceRef"]);
        let spec = source.map_or("", |source| source.spec()["ignore"].text()).to_owned();
        let source = SourceIgnore { root: root.into(), spec };
        let generated = generate(workspace, &source, directory, site);
        applied.unit.scans.push(DirectoryScan::Flux { directory: directory.into(), source });
        generated
    } else {
        let mut own = Kustomization::read(workspace, directory, site, Strictness::Lenient);
        // This is how Flux keeps kustomize from calling a kustomization empty.
        if own.fields["resources"].items().is_empty() {
            own.set("buildMetadata", &Node::list(vec![Node::string("originAnnotations", site)], site));
        }
        own
    };
    edit(scope, &mut kustomization, object.spec());
    applied.add_build(scope.engines.kustomize.build_edited(&kustomization, Vec::new()), None);

    // Flux lets a build read any file of its source, and never runs Helm inside one.
    applied.unit.problems.retain(|problem| problem.fault != BuildErrorKind::Restricted);
    for &entry in applied.unit.builds.iter().flat_map(|facts| &facts.chart_entries) {
        let finding = Finding::error(entry, "Flux cannot build a kustomization that has `helmCharts`")
            .key("helm-charts-under-flux", &[])
            .label(site, format!("built by {}", object.title()))
            .help("install the chart with a HelmRelease")
            .cause("helmCharts");
        applied.unit.problems.push(BuildErrorKind::Invalid.with(finding));
    }
}

/// The kustomization that Flux writes for a directory that has none.
fn generate(workspace: &Workspace, source: &SourceIgnore, directory: &Path, site: Span) -> Kustomization {
    let patterns = source.patterns_above(&workspace.files, directory);
    let mut found = Vec::new();
    gather(workspace, directory, &patterns.iter().collect::<Vec<_>>(), &mut found);
    let resources: Vec<Node> = found.iter().map(|path| Node::string(path::relative(directory, path), site)).collect();
    let mut generated = Kustomization::empty(directory, site);
    generated.extend("resources", &resources);
    generated
}

/// Flux takes every YAML file below the directory, and every directory that has a kustomization. The last of
/// `ignored` is the source's own `ignore`, which has the last word.
fn gather(workspace: &Workspace, directory: &Path, ignored: &[&Gitignore], found: &mut Vec<PathBuf>) {
    let files = &workspace.files;
    let own = source_ignore::patterns_in(files, directory);
    let mut ignored = ignored.to_vec();
    if let Some(own) = &own {
        ignored.insert(ignored.len() - 1, own);
    }
    // `build/own-file` reports the config, so that the rest of the build can still be checked.
    let config = files.locate(&files.root().join(config::FILE_NAME)).ok().map(|(real, _)| real);
    for entry in files.list(directory).unwrap_or_default() {
        let is_directory = entry.kind == EntryKind::Directory;
        let mut verdicts = ignored.iter().rev().map(|patterns| patterns.matched(&entry.path, is_directory));
        let is_ignored = verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore());
        if entry.is_link || is_ignored || config.as_ref() == Some(&entry.path) {
            continue;
        }
        let is_yaml = entry.path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        if is_directory && Kustomization::files_in(workspace, &entry.path).is_empty() {
            gather(workspace, &entry.path, &ignored, found);
        } else if is_directory || is_yaml {
            found.push(entry.path);
        }
    }
}

/// Where SOPS has encrypted an object, or a file of a generator.
fn encrypted_spans(built: &Applied) -> Vec<Span> {
    let entries = built.objects.iter().filter_map(|object| object.node.entry("sops"));
    let of_objects = entries.filter(|sops| sops.value.get("mac").is_some()).map(|sops| sops.key_span);
    of_objects.chain(built.unit.builds.iter().flat_map(|facts| facts.encrypted.iter().copied())).collect()
}

/// Puts the fields of a Flux Kustomization's `spec` into the kustomization at the root of the build.
fn edit(scope: &Scope, kustomization: &mut Kustomization, spec: &Node) {
    kustomization.set("namespace", &spec["targetNamespace"]);
    for field in ["namePrefix", "nameSuffix", "buildMetadata"] {
        kustomization.set(field, &spec[field]);
    }
    api::add_patches(kustomization, spec);

    let mut components = spec["components"].items().to_vec();
    if spec["ignoreMissingComponents"].is_true() {
        let files = &scope.engines.workspace.files;
        components.retain(|component| files.locate(&path::join(&kustomization.directory, component.text())).is_ok());
    }
    kustomization.extend("components", &components);

    let mut images = kustomization.fields["images"].items().to_vec();
    for image in spec["images"].items() {
        match images.iter_mut().find(|old| old["name"] == image["name"]) {
            Some(old) if FluxVersion::in_scope(scope).merges_images() => *old = merge_image(old, image),
            Some(old) => *old = image.clone(),
            None => images.push(image.clone()),
        }
    }
    kustomization.set("images", &Node::list(images, spec.span));
}

/// A new tag or digest replaces both of the old ones. Every other field stays unless `new` has it.
fn merge_image(old: &Node, new: &Node) -> Node {
    const PINS: [&str; 2] = ["newTag", "digest"];
    let has_pin = PINS.iter().any(|pin| new.get(pin).is_some());
    let mut entries = new.entries().to_vec();
    for entry in old.entries() {
        let is_replaced = new.get(&entry.key).is_some() || (has_pin && PINS.contains(&entry.key.as_str()));
        if !is_replaced {
            entries.push(entry.clone());
        }
    }
    Node::map(entries, new.span)
}
