//! A `helm_release` resource, in the forms of versions 2 and 3 of the provider.

use std::path::Path;

use crate::base::diagnostic::Unchecked;
use crate::base::source::path;
use crate::base::walk;
use crate::base::yaml::Node;
use crate::deploy::applied::Applied;
use crate::deploy::direct_release::{ChartSource, DirectRelease, LIST_THE_RELEASE};
use crate::deploy::engines::Engines;
use crate::lang::hcl::{Scope, UNKNOWN, is_unknown};
use crate::render::helm::SetMode;

/// None if the chart cannot be identified, which `unchecked` then says.
pub fn install(engines: &Engines, scope: &Scope, body: &Node, unchecked: &mut Vec<Unchecked>) -> Option<Applied> {
    let site = body.span_of("chart");
    let Some(chart) = chart_of(engines, scope, body) else {
        unchecked.push(Unchecked {
            what: "what a `helm_release` installs".to_owned(),
            reason: "its chart is not in the repository, or is only known at run time".to_owned(),
            remedy: LIST_THE_RELEASE,
            span: site,
        });
        return None;
    };
    let name = body["name"].non_empty().filter(|_| !is_unknown(&body["name"])).unwrap_or(chart.name());
    let mut release = DirectRelease::new(
        engines,
        name,
        body["namespace"].as_str().filter(|it| !it.is_empty()).unwrap_or("default"),
        site,
    );
    release.skips_crds = body["skip_crds"].is_true();
    release.skips_hooks = body["disable_webhooks"].is_true();
    for text in items_of(&body["values"], &mut release) {
        match scope.decoded(text) {
            Some(tree) if tree.as_map().is_some() => release.add_values(&tree),
            _ if text.is_null() || text.text().trim().is_empty() => {}
            _ => release.add_values_text(text.text(), text.span),
        }
    }
    for field in ["set", "set_list", "set_sensitive", "set_wo"] {
        for setting in items_of(&body[field], &mut release) {
            set(setting, &mut release);
        }
    }
    if let Some(entry) = body.entry("postrender") {
        release.lack_values("its post-renderer is a program that is not run", entry.key_span);
    }
    Some(release.install(&chart))
}

/// The items of a list that are known. The release is told of the others.
fn items_of<'a>(list: &'a Node, release: &mut DirectRelease) -> Vec<&'a Node> {
    let items = if is_unknown(list) { std::slice::from_ref(list) } else { list.items() };
    let (unknown, known): (Vec<&Node>, Vec<&Node>) = items.iter().partition(|item| item.text().trim() == UNKNOWN);
    if let Some(item) = unknown.first() {
        release.lack_values("only a plan knows them", item.span);
    }
    known
}

/// The provider joins the name and the value with `=`, and parses that as `--set` does (`getValue` in
/// helm/resource_helm_release.go of terraform-provider-helm 3.1.2).
fn set(setting: &Node, release: &mut DirectRelease) {
    let name = setting["name"].text();
    let value = &setting["value"];
    let text = match value.as_list() {
        Some(items) => {
            format!("{{{}}}", items.iter().map(Node::text).collect::<Vec<_>>().join(","))
        }
        None if value.is_null() => String::new(),
        None => value.text().to_owned(),
    };
    let mode = match setting["type"].text() {
        "string" => SetMode::String,
        "literal" => return release.lack_values("a setting of the type `literal` is not read", value.span),
        _ => SetMode::Typed,
    };
    release.set(&format!("{name}={text}"), mode, setting.span_of("value").or(setting.span));
}

fn chart_of(engines: &Engines, scope: &Scope, body: &Node) -> Option<ChartSource> {
    let chart = body["chart"].non_empty().filter(|_| !is_unknown(&body["chart"]))?;
    let version = body["version"].as_str().unwrap_or_default();
    let files = &engines.workspace.files;
    let base = scope.root.to_owned();
    let place = path::join(&base, chart);
    match body["repository"].as_str().filter(|repository| !repository.is_empty()) {
        Some(url) if url.contains("://") || url.contains(UNKNOWN) => ChartSource::remote(chart, Some(url), version),
        Some(directory) if files.is_directory(&path::join(&base, directory)) => {
            Some(ChartSource::Local { base, written: format!("{directory}/{chart}") })
        }
        Some(alias) => ChartSource::remote(chart, Some(&format!("@{alias}")), version),
        None if files.locate(&place).is_ok() || (chart.starts_with('.') && is_mistaken(engines, &place)) => {
            Some(ChartSource::Local { base, written: chart.to_owned() })
        }
        None => ChartSource::remote(chart, None, version),
    }
}

/// Whether a chart that is missing should be in the repository: its directory holds other charts, and git takes it.
fn is_mistaken(engines: &Engines, chart: &Path) -> bool {
    let files = &engines.workspace.files;
    let neighbours = files.list(path::parent(chart)).unwrap_or_default();
    neighbours.iter().any(|entry| files.is_file(&entry.path.join("Chart.yaml")))
        && !walk::is_ignored(files, &chart.join("Chart.yaml"))
}
