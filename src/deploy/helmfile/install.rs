//! Renders one release.

use super::chart::{self, Content};
use super::context::Context;
use super::paths::{self, Finder};
use super::release::Release;
use super::trace::{self, Trace};
use super::values::Reader;
use super::{chartify, data};
use crate::base::yaml::Node;
use crate::deploy::applied::Applied;
use crate::deploy::installation;
use crate::model::Object;
use crate::render::helm;

/// Returns the release's unit, and adds to `trace` what came to light.
pub fn render(context: &Context, release: &Release, repositories: &[&Node], trace: &mut Trace) -> Applied {
    let engines = context.engines;
    let fields = &release.fields;
    let hooks = release.hooks();
    let may_be_missing = paths::allows_missing_files(&fields["missingFileHandler"]);
    let finder = Finder { may_be_missing, hooks: &hooks, ..Finder::new(context.files, &release.state.directory) };
    let reader = Reader { renderer: release.renderer(context), finder };
    let mut applied = installation::release_unit(release.name(), release.site());

    let mut settings = settings(context, release);
    // chartify is not given `setString`, and its output no longer depends on values.
    settings.values = reader.release_values(fields, !chartify::edits_output(fields), trace);
    skip_extras(release, &mut settings.values, trace);
    let patches = chartify::patches(&reader, fields, trace);
    settings.partial_values = trace.lost_inputs() + release.state.trace.lost_inputs() > 0;

    match chart::find(context, release, repositories, trace) {
        Some(Content::Chart { chart, is_foreign }) => {
            settings.foreign = is_foreign;
            let mut rendered = engines.helm.render(&chart, &settings);
            if !rendered.problems.is_empty() && context.callers().give_release_values {
                settings.partial_values = true;
                rendered = engines.helm.render(&chart, &settings);
            }
            // Tests are patched with the rest, and left out afterwards.
            for manifest in applied.add_chart(&chart, &settings, rendered) {
                applied.objects.push(Object::new(manifest.node, &settings.namespace, 0));
            }
        }
        Some(Content::Kustomization(directory)) => {
            applied.add_build(engines.kustomize.build(&directory, settings.site), None);
            let overlay = chartify::overlay(fields, &settings.values);
            chartify::transform(engines, overlay, &settings.namespace, &mut applied);
        }
        Some(Content::Manifests(directory)) => {
            for path in chartify::manifests_in(context.files, &directory) {
                let file = context.files.read(&path).ok();
                if let Some(output) = file.and_then(|file| reader.renderer.file(&path, file, trace)) {
                    applied.add_text(&engines.workspace, &output, Some(&settings.namespace));
                }
            }
            if fields["forceNamespace"].is_null() && release.namespace().is_some() {
                chartify::fill_in_namespace(&fields["namespace"], &mut applied);
            }
        }
        None => applied.add_unrendered_release([chart::name(fields)], &settings),
    }
    if data::string(&fields["forceNamespace"]).is_some() {
        chartify::fill_in_namespace(&fields["forceNamespace"], &mut applied);
    }
    if let Some(mut kustomization) = patches {
        kustomization.is_uncertain = settings.partial_values;
        chartify::transform(engines, kustomization, &settings.namespace, &mut applied);
    }
    applied.objects.retain(|object| !is_test(object));
    applied
}

fn settings(context: &Context, release: &Release) -> helm::Release {
    let fields = &release.fields;
    let namespace = release.namespace().unwrap_or("default");
    let site = fields["chart"].span.or(release.site());
    let mut settings = installation::new_release(context.engines, release.name(), namespace, site);
    settings.api_versions.extend(fields["apiVersions"].items().iter().map(|version| version.text().to_owned()));
    if let Some(version) = data::string(&fields["kubeVersion"]) {
        settings.kube_version = Some(version.to_owned());
    }
    settings
}

/// Records the parts of a release that are not rendered, and takes their values out.
fn skip_extras(release: &Release, values: &mut Node, trace: &mut Trace) {
    let post_renderer = release.option("postRenderer");
    if data::string(post_renderer).is_some() {
        let what = format!("the post-renderer of release {}", release.name());
        trace.add_gap(trace::unchecked(what, "it is a program, and seaworthy runs none", post_renderer.span));
    }
    for dependency in release.fields["dependencies"].items() {
        let name = dependency["alias"].non_empty().unwrap_or(chart::name(dependency));
        let what = format!("dependency {name} of release {}", release.name());
        trace.add_gap(trace::unchecked(
            what,
            "charts that a helmfile adds to a chart are not rendered",
            dependency.span,
        ));
        if let Some(map) = values.as_map_mut() {
            map.remove(name);
        }
    }
}

fn is_test(object: &Object) -> bool {
    let hooks = object.node["metadata"]["annotations"]["helm.sh/hook"].non_empty();
    hooks.is_some_and(|hooks| hooks.split(',').all(|hook| hook.trim().starts_with("test")))
}
