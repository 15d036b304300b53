//! A Helm release of skaffold, with the flags of `ConstructOverrideArgs` in pkg/skaffold/helm/args.go (2.24).

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::diagnostic::Unchecked;
use crate::base::source::{Span, path};
use crate::base::walk;
use crate::base::yaml::Node;
use crate::deploy::applied::Applied;
use crate::deploy::deployer::Procedure;
use crate::deploy::direct_release::{ChartSource, DirectRelease, LIST_THE_RELEASE, PLACEHOLDER};
use crate::deploy::engines::Engines;
use crate::render::helm::SetMode;

/// None if the chart cannot be identified, which `procedure` then says.
pub fn install(engines: &Engines, directory: &Path, written: &Node, procedure: &mut Procedure) -> Option<Applied> {
    let site = written["chartPath"].span.or(written["remoteChart"].span).or(written.span);
    let Some(chart) = chart_of(engines, directory, written) else {
        procedure.unchecked.push(Unchecked {
            what: format!("release {}", written["name"].text()),
            reason: "its chart is only known at run time".to_owned(),
            remedy: LIST_THE_RELEASE,
            span: site,
        });
        return None;
    };
    let name = written["name"].non_empty().filter(|name| !is_template(name)).unwrap_or(chart.name());
    let namespace = fill(written["namespace"].non_empty().unwrap_or("default"));
    let mut release = DirectRelease::new(engines, name, &namespace, site);
    for file in written["valuesFiles"].items() {
        match is_in_repository(engines, directory, file.text()) {
            true => release.add_values_path(directory, file.text(), file.span),
            false => release.lack_values("a values file is not in the repository", file.span),
        }
    }
    if written["overrides"].as_map().is_some() {
        release.add_values(&written["overrides"]);
    }
    for field in ["setValues", "setValueTemplates", "setFiles", "artifactOverrides"] {
        for (name, text, span) in flatten("", &written[field]) {
            let value =
                if matches!(field, "setValues" | "setValueTemplates") { fill(&text) } else { PLACEHOLDER.to_owned() };
            // The old `artifactOverrides` may set a map of several parts.
            match field == "artifactOverrides" && written.get("imageStrategy").is_some() {
                true => release.lack_values("skaffold splits the name of an image into values", span),
                false => release.set(&format!("{}={value}", fill(&name)), SetMode::Typed, span),
            }
        }
    }
    Some(release.install(&chart))
}

fn chart_of(engines: &Engines, directory: &Path, release: &Node) -> Option<ChartSource> {
    let is_remote = release["remote"].is_true();
    if let Some(written) = release["chartPath"].non_empty().filter(|_| !is_remote) {
        let local = ChartSource::Local { base: directory.to_owned(), written: written.to_owned() };
        return is_in_repository(engines, directory, written).then_some(local);
    }
    let written =
        release["remoteChart"].non_empty().or(release["chartPath"].non_empty()).filter(|it| !is_template(it))?;
    ChartSource::remote(written, release["repo"].non_empty(), &fill(release["version"].text()))
}

fn is_in_repository(engines: &Engines, directory: &Path, written: &str) -> bool {
    let files = &engines.workspace.files;
    let place = path::join(directory, written);
    !is_template(written)
        && !written.contains([':', '~'])
        && place.starts_with(files.root())
        && (files.locate(&place).is_ok() || !walk::is_ignored(files, &place))
}

/// The scalars of a tree, each under the name that `--set` knows it by.
fn flatten(name: &str, node: &Node) -> Vec<(String, String, Span)> {
    if let Some(items) = node.as_list() {
        return items.iter().enumerate().flat_map(|(index, item)| flatten(&format!("{name}[{index}]"), item)).collect();
    }
    if node.as_map().is_none() {
        return Vec::from_iter((!name.is_empty()).then(|| (name.to_owned(), node.text().to_owned(), node.span)));
    }
    let separator = if name.is_empty() { "" } else { "." };
    node.entries().iter().flat_map(|entry| flatten(&format!("{name}{separator}{}", entry.key), &entry.value)).collect()
}

fn is_template(text: &str) -> bool {
    text.contains("{{")
}

/// A template reads the environment and the images that were built, and neither is known.
fn fill(text: &str) -> String {
    static ACTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)\{\{.*\}\}").expect("the pattern is valid"));
    ACTION.replace(text, regex::NoExpand(PLACEHOLDER)).into_owned()
}
