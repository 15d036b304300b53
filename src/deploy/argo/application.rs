//! Renders an Application as Argo CD's repo server does.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::{chart, describe, directory, sources_of};
use crate::base::source::path;
use crate::base::yaml::Node;
use crate::deploy::cluster::Scope;
use crate::deploy::{Applied, sources};
use crate::kube::{self, unrendered::UnrenderedSource};
use crate::model::Object;
use crate::render::helm;
use crate::render::kustomize::{self, Kustomization, Strictness};

pub fn render(scope: &Scope, application: &Object) -> Applied {
    let mut applied = Applied::by(application);
    for source in sources_of(application.spec()) {
        let earlier = std::mem::take(&mut applied.objects);
        add_source(scope, application, source, &mut applied);
        // Of two sources that give one object, the later wins.
        let id = |object: &Object| {
            (object.group.clone(), object.kind.clone(), object.namespace.clone(), object.name.clone())
        };
        let later: FxHashSet<_> = applied.objects.iter().filter(|_| !earlier.is_empty()).map(id).collect();
        applied.objects.splice(0..0, earlier.into_iter().filter(|object| !later.contains(&id(object))));
    }
    applied
}

fn add_source(scope: &Scope, application: &Object, source: &Node, applied: &mut Applied) {
    let workspace = &scope.engines.workspace;
    let namespace = application.spec()["destination"]["namespace"].text();
    if source["chart"].non_empty().is_some() {
        return chart::add(scope, application, source, None, applied);
    }
    if source.get("path").is_none() && source.get("ref").is_some() {
        return;
    }
    let (path, site, described) = (&source["path"], source["path"].span.or(source.span), describe(source));
    let gap = || {
        let repository = described.url.trim_end_matches('/').rsplit('/').next().unwrap_or("");
        UnrenderedSource::named([&application.name, repository, path.text()]).with_values(source)
    };
    let opened = scope.sources.open(scope.engines, &described, path.text(), site);
    if described.url.starts_with("oci://")
        && opened.as_ref().is_none_or(|root| workspace.files.admitted(root).is_none())
    {
        return chart::add(scope, application, source, None, applied);
    }
    let Some(root) = opened.as_deref().filter(|_| !kube::is_placeholder(path.text())) else {
        return applied.skip(site, format!("{} is not this repository", described.title()), sources::REMEDY, gap());
    };
    let directory = match sources::directory(&workspace.files, root, path) {
        Ok(directory) => directory,
        Err(problem) => return applied.fail(problem, sources::gap(&workspace.files, root, path)),
    };
    // Files beside the manifests can override the source's options.
    let overrides = [".argocd-source.yaml".to_owned(), format!(".argocd-source-{}.yaml", application.name)]
        .map(|name| workspace.yaml(&directory.join(name)).ok());
    let source = overrides
        .iter()
        .flatten()
        .filter_map(|parsed| parsed.documents.first())
        .fold(source.clone(), |source, more| helm::merge_values(&source, &more.data()));

    let has = |field: &str| source.get(field).is_some_and(|options| !options.is_null());
    if has("plugin") {
        let remedy = "pipe the real build into `seaworthy lint -` to check its output";
        applied.skip(
            source.span_of("plugin"),
            "it is built by a plugin, and seaworthy runs none".to_owned(),
            remedy,
            kustomize::missing::gap(&workspace.files, &directory),
        );
        applied.unit.delegated.push(directory);
    } else if has("helm")
        || (!has("directory") && !has("kustomize") && workspace.files.is_file(&directory.join("Chart.yaml")))
    {
        chart::add(scope, application, &source, Some((root, &directory)), applied);
    } else if has("kustomize") || (!has("directory") && !Kustomization::files_in(workspace, &directory).is_empty()) {
        let mut kustomization = Kustomization::read(workspace, &directory, site, Strictness::Strict);
        edit(scope, &mut kustomization, &source["kustomize"], &directory);
        applied.add_build(scope.engines.kustomize.build_edited(&kustomization, Vec::new()), namespace);
    } else {
        directory::add(workspace, &directory, &source["directory"], namespace, applied);
    }
}

/// Argo CD runs `kustomize edit` for each option.
fn edit(scope: &Scope, kustomization: &mut Kustomization, options: &Node, directory: &Path) {
    ["namePrefix", "nameSuffix", "namespace"].into_iter().for_each(|field| kustomization.set(field, &options[field]));
    kustomization.extend("patches", options["patches"].items());
    let is_there = |it: &&Node| {
        !options["ignoreMissingComponents"].is_true()
            || scope.engines.workspace.files.is_directory(&path::join(directory, it.text()))
    };
    kustomization
        .extend("components", &options["components"].items().iter().filter(is_there).cloned().collect::<Vec<_>>());

    let mut maps = vec!["commonAnnotations"];
    if options["labelWithoutSelector"].is_true() {
        let entry = [
            ("pairs", options["commonLabels"].clone()),
            ("includeTemplates", options["labelIncludeTemplates"].clone()),
        ];
        kustomization.extend("labels", &[Node::fields(entry, options.span)]);
    } else {
        maps.push("commonLabels");
    }
    for field in maps {
        kustomization.set(field, &helm::merge_values(&kustomization.fields[field], &options[field]));
    }
    let images =
        options["images"].items().iter().map(|option| image(option, &kustomization.fields["images"])).collect();
    for (field, new) in [("images", images), ("replicas", options["replicas"].items().to_vec())] {
        let kept = kustomization.fields[field]
            .items()
            .iter()
            .filter(|old| new.iter().all(|new| new["name"] != old["name"]))
            .cloned();
        kustomization.set(field, &Node::list(kept.chain(new.clone()).collect(), options.span));
    }
}

/// `name=newName:tag@digest`, with most parts optional. `*` keeps what the kustomization has.
fn image(option: &Node, existing: &Node) -> Node {
    let (old, new) = option.text().split_once('=').map_or((None, option.text()), |(old, new)| (Some(old), new));
    let (new_name, tag, digest) = kustomize::split_image(new);
    let name = old.unwrap_or(new_name);
    let before = existing.items().iter().find(|entry| entry["name"].text() == name).cloned().unwrap_or_default();
    let parts = [("name", name), ("newName", old.map_or("", |_| new_name)), ("newTag", tag), ("digest", digest)];
    Node::fields(
        parts.map(|(field, text)| {
            (field, Node::string(if text == "*" { before[field].text() } else { text }, option.span))
        }),
        option.span,
    )
}
