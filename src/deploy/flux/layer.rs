//! Builds a Flux Kustomization as kustomize-controller does.

use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use smol_str::SmolStr;

use super::{source, substitute};
use crate::base::diagnostic::{BuildErrorKind, Finding};
use crate::base::source::{EntryKind, path};
use crate::base::yaml::Node;
use crate::deploy::cluster::Scope;
use crate::deploy::source_ignore::SourceIgnore;
use crate::deploy::{Applied, DirectoryScan, sources};
use crate::kube::{self, unrendered::UnrenderedSource};
use crate::model::Object;
use crate::render::kustomize::{Kustomization, Strictness};

/// The directory that a Kustomization builds, if that is in this repository.
pub fn directory_of(scope: &Scope, layer: &Object) -> Option<PathBuf> {
    let (source, path) = source::resolve(scope.index, layer, &layer.spec()["sourceRef"], &layer.spec()["path"]);
    let root = scope.sources.root(&source).filter(|_| super::is_flux_kustomization(layer))?;
    sources::directory(&scope.engines.workspace.files, root, &path).ok()
}

/// The first half: all that needs no other object of the cluster.
pub fn build(scope: &Scope, layer: &Object) -> Applied {
    let spec = layer.spec();
    let workspace = &scope.engines.workspace;
    let mut applied = Applied::by(layer);
    let (source, path) = source::resolve(scope.index, layer, &spec["sourceRef"], &spec["path"]);
    let site = path.span.or(layer.span());
    let namespace = spec["targetNamespace"].text();
    let opened = scope.sources.open(scope.engines, &source, path.text(), site);
    let root = opened.as_deref().filter(|_| !kube::is_placeholder(path.text()) || directory_of(scope, layer).is_some());
    let Some(root) = root else {
        let repository = source.url.rsplit('/').next().unwrap_or("");
        let gap = UnrenderedSource {
            namespace: namespace.into(),
            ..UnrenderedSource::named([&layer.name, spec["sourceRef"]["name"].text(), repository, path.text()])
                .with_values(spec)
        };
        // Unlike a chart, another repository may well hold more of Flux's own objects.
        let gap = UnrenderedSource { has_values: false, ..gap };
        match opened {
            Some(_) => applied.skip(
                site,
                format!("its path {} is not known offline", path.text()),
                "keep the variables of a path in the repository",
                gap,
            ),
            None => applied.skip(site, format!("{} is not this repository", source.title()), sources::REMEDY, gap),
        }
        return applied;
    };
    let directory = match sources::directory(&workspace.files, root, &path) {
        Ok(directory) => directory,
        Err(problem) => {
            applied.fail(problem, sources::gap(&workspace.files, root, &path));
            return applied;
        }
    };
    let mut kustomization = if Kustomization::files_in(workspace, &directory).is_empty() {
        let source_object = source::find(scope.index, layer, &spec["sourceRef"]);
        let ignored = source::ignored(&workspace.files, root, &directory, source_object);
        let spec = source_object.map_or("", |source| source.spec()["ignore"].text()).to_owned();
        let source = SourceIgnore { root: root.to_path_buf(), spec };
        applied.unit.scans.push(DirectoryScan::Flux { directory: directory.clone(), source });
        let mut found = Vec::new();
        gather(scope, &directory, &ignored.iter().collect::<Vec<_>>(), &mut found);
        let mut generated = Kustomization::empty(&directory, site);
        generated.extend(
            "resources",
            &found.iter().map(|found| Node::string(path::relative(&directory, found), site)).collect::<Vec<_>>(),
        );
        generated
    } else {
        let mut own = Kustomization::read(workspace, &directory, site, Strictness::Lenient);
        // This is how Flux keeps kustomize from calling a kustomization empty.
        if own.fields["resources"].items().is_empty() {
            own.set("buildMetadata", &Node::list(vec![Node::string("originAnnotations", site)], site));
        }
        own
    };
    edit(scope, &mut kustomization, spec);
    applied.add_build(scope.engines.kustomize.build_edited(&kustomization, Vec::new()), "");

    // Flux lets a build read any file of its source, and never runs Helm inside one.
    applied.unit.problems.retain(|problem| problem.fault != BuildErrorKind::Restricted);
    for &entry in applied.unit.builds.iter().flat_map(|facts| &facts.chart_entries) {
        let finding = Finding::error(entry, "Flux cannot build a kustomization that has `helmCharts`")
            .label(site, format!("built by {}", layer.title()));
        applied.unit.problems.push(
            BuildErrorKind::Invalid.with(finding.help("install the chart with a HelmRelease").cause("helmCharts")),
        );
    }
    applied
}

/// The second half: decrypts, substitutes and labels. `unknown` are the variables that the parent
/// could not fill in. Anything but a Flux Kustomization passes as it is.
pub fn finish(scope: &Scope, mut applied: Applied, unknown: &[SmolStr]) -> Applied {
    let Some(layer) = applied.unit.declared_by.clone().filter(super::is_flux_kustomization) else { return applied };
    if layer.spec()["decryption"].is_null() {
        let encrypted = applied
            .objects
            .iter()
            .filter_map(|object| object.node.entry("sops"))
            .filter(|sops| sops.value.get("mac").is_some());
        let generated = applied.unit.builds.iter().flat_map(|facts| facts.encrypted.iter().copied());
        applied.unit.undecrypted = encrypted.map(|sops| sops.key_span).chain(generated).collect();
    }
    for object in applied.objects.iter_mut().filter(|object| object.node.get("sops").is_some()) {
        object.node.make_map(&[], layer.span()).remove("sops");
    }
    substitute::apply(scope, &layer, &mut applied, unknown);
    super::stamp(&mut applied.objects, &layer);
    applied
}

/// Without a kustomization, Flux takes every YAML file below the directory, and every directory that has one.
fn gather(scope: &Scope, directory: &Path, ignored: &[&Gitignore], found: &mut Vec<PathBuf>) {
    let workspace = &scope.engines.workspace;
    let own = source::source_ignore(&workspace.files, directory);
    // The source's own `ignore` has the last word.
    let mut ignored = ignored.to_vec();
    for own in own.iter() {
        ignored.insert(ignored.len() - 1, own);
    }
    // `build/own-file` reports the config, so that the rest of the build can still be checked.
    let config = workspace.files.locate(&workspace.files.root().join(crate::base::config::FILE_NAME)).ok();
    let is_config = |file: &Path| config.as_ref().is_some_and(|(real, _)| real == file);
    for entry in workspace.files.list(directory).unwrap_or_default().into_iter().filter(|entry| !entry.is_link) {
        let is_directory = entry.kind == EntryKind::Directory;
        let verdict = ignored
            .iter()
            .rev()
            .map(|patterns| patterns.matched(&entry.path, is_directory))
            .find(|verdict| !verdict.is_none());
        if verdict.is_some_and(|verdict| verdict.is_ignore()) || is_config(&entry.path) {
            continue;
        }
        if is_directory && Kustomization::files_in(workspace, &entry.path).is_empty() {
            gather(scope, &entry.path, &ignored, found);
        } else if is_directory
            || entry.path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
        {
            found.push(entry.path);
        }
    }
}

/// The spec's fields go into the kustomization at the root of the build.
fn edit(scope: &Scope, kustomization: &mut Kustomization, spec: &Node) {
    for (field, from) in [
        ("namespace", "targetNamespace"),
        ("namePrefix", "namePrefix"),
        ("nameSuffix", "nameSuffix"),
        ("buildMetadata", "buildMetadata"),
    ] {
        kustomization.set(field, &spec[from]);
    }
    super::add_patches(kustomization, spec);
    let is_there = |component: &&Node| {
        !spec["ignoreMissingComponents"].is_true()
            || scope.engines.workspace.files.locate(&path::join(&kustomization.directory, component.text())).is_ok()
    };
    let components: Vec<Node> = spec["components"].items().iter().filter(is_there).cloned().collect();
    kustomization.extend("components", &components);

    let mut images = kustomization.fields["images"].items().to_vec();
    for image in spec["images"].items() {
        let Some(old) = images.iter_mut().find(|old| old["name"] == image["name"]) else {
            images.push(image.clone());
            continue;
        };
        let pins = ["newTag", "digest"];
        let is_kept = |key: &str| {
            image.get(key).is_none() && !(pins.contains(&key) && pins.iter().any(|pin| image.get(pin).is_some()))
        };
        let kept = old.entries().iter().filter(|entry| scope.flux.merges_images() && is_kept(&entry.key));
        *old = Node::map(image.entries().iter().chain(kept).cloned().collect(), image.span);
    }
    kustomization.set("images", &Node::list(images, spec.span));
}
