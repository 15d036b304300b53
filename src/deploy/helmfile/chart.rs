//! Finds what a release's `chart` names.

use std::path::PathBuf;
use std::sync::Arc;

use super::context::Context;
use super::data;
use super::paths::{self, Finder};
use super::release::Release;
use super::trace::{self, Trace};
use crate::base::diagnostic::{Finding, Unchecked};
use crate::base::lock::{FetchRequest, Select};
use crate::base::placeholder;
use crate::base::source::path;
use crate::base::yaml::Node;
use crate::lang::go::semver::{Range, Version};
use crate::render::helm::Chart;

pub enum Content {
    Chart {
        chart: Arc<Chart>,
        is_foreign: bool,
    },
    /// The real path of a directory with a kustomization.
    Kustomization(PathBuf),
    /// The real path of a directory of plain manifests.
    Manifests(PathBuf),
}

/// The last part of a chart's address, without a version.
pub fn name(release: &Node) -> &str {
    let address = release["chart"].text().split(['?', '@']).next().unwrap_or_default();
    let last = address.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    last.split(':').next().unwrap_or(last)
}

/// None if the content is not available, which is recorded. `repositories` are those of all helmfiles that run
/// together, since `helm repo add` outlasts the helmfile that asks for it.
pub fn find(context: &Context, release: &Release, repositories: &[&Node], trace: &mut Trace) -> Option<Content> {
    let written = &release.fields["chart"];
    let Some(address) = data::string(written) else {
        if release.trace.lost_inputs() == 0 {
            let finding = Finding::error(release.site(), format!("release {} has no `chart`", release.name()));
            trace.refuse(finding.key("helmfile-no-chart", &[release.name()]));
        }
        return None;
    };
    let what = format!("release {}", release.name());
    if placeholder::is_unknown_source(address) {
        trace.add_gap(trace::unchecked(what, "the name of its chart is not known offline", written.span));
        return None;
    }
    if let Some(reference) = address.strip_prefix("oci://") {
        let (path, tag) = reference.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((reference, ""));
        let version = if tag.is_empty() || path.contains('@') { version(context, release) } else { tag.to_owned() };
        let url = format!("oci://{}", path.split('@').next().unwrap_or(path));
        return obtain(context, release, &url, "", &version, trace);
    }
    if paths::is_remote(address) {
        trace.add_gap(trace::unchecked(what, "helmfile downloads its chart from a URL", written.span));
        return None;
    }
    let Some((alias, name)) = address.split_once('/') else { return local(context, release, trace) };
    let own = release.state.fields["repositories"].items().iter();
    let repository = own.chain(repositories.iter().copied()).find(|repository| repository["name"].text() == alias);
    let exists = |relative: &str| context.files.locate(&path::join(&release.state.directory, relative)).is_ok();
    let url = match repository {
        _ if matches!(alias, "" | "." | "..") || exists(address) => return local(context, release, trace),
        Some(repository) if data::boolean(&repository["oci"]) == Some(true) => {
            format!("oci://{}", repository["url"].text().trim_start_matches("oci://"))
        }
        Some(repository) => repository["url"].text().to_owned(),
        None if name.contains('/') || (alias == "charts" && exists(alias)) => return local(context, release, trace),
        None => format!("@{alias}"),
    };
    obtain(context, release, &url, name, &version(context, release), trace)
}

fn local(context: &Context, release: &Release, trace: &mut Trace) -> Option<Content> {
    let files = context.files;
    let written = &release.fields["chart"];
    let hooks = release.hooks();
    let is_there = files.locate(&path::join(&release.state.directory, written.text())).is_ok();
    if !is_there && release.fields["hooks"].items().iter().any(|hook| hooks.contains(hook)) {
        let what = format!("release {}", release.name());
        trace.add_gap(trace::unchecked(what, "a hook may make its chart", written.span));
        return None;
    }
    let finder = Finder { hooks: &hooks, ..Finder::new(files, &release.state.directory) };
    let (real, _) = files.locate(finder.find(written, trace).first()?).ok()?;
    if files.is_directory(&real) && !files.is_file(&real.join("Chart.yaml")) {
        let is_kustomization = files.is_file(&real.join("kustomization.yaml"));
        return Some(if is_kustomization { Content::Kustomization(real) } else { Content::Manifests(real) });
    }
    match context.engines.helm.load(&real, written.span) {
        Ok(chart) => Some(Content::Chart { chart, is_foreign: false }),
        Err(problem) => {
            trace.fail(problem);
            None
        }
    }
}

fn obtain(
    context: &Context,
    release: &Release,
    url: &str,
    chart: &str,
    version: &str,
    trace: &mut Trace,
) -> Option<Content> {
    let site = release.fields["chart"].span;
    let name = name(&release.fields);
    let request = FetchRequest::chart(url, chart, Select::or_default(Select::Version, version));
    match context.engines.helm.obtain(request, name, version, site) {
        Ok(Some(chart)) => return Some(Content::Chart { chart, is_foreign: true }),
        Ok(None) => trace.add_gap(Unchecked::chart(format!("release {}", release.name()), name, version, site)),
        Err(problem) => trace.fail(problem),
    }
    None
}

/// The release's version or range, unless the lock of `helmfile deps` has a version within it.
fn version(context: &Context, release: &Release) -> String {
    let wanted = data::string(&release.fields["version"]).unwrap_or_default();
    let state = release.state;
    let stem = path::name(&state.file.path).trim_end_matches(".gotmpl").trim_end_matches(".yaml");
    let default = format!("{}.lock", stem.trim_end_matches(".yml"));
    let lock = path::join(&state.directory, data::string(&state.fields["lockFilePath"]).unwrap_or(&default));
    let parsed = context.engines.workspace.yaml(&lock).ok();
    let documents = parsed.iter().flat_map(|parsed| &parsed.documents);
    let mut locked = documents.flat_map(|document| document.root["dependencies"].items());
    let found = locked.find(|entry| entry["name"].text() == name(&release.fields) && is_within(entry, wanted));
    found.map_or(wanted, |entry| entry["version"].text()).to_owned()
}

fn is_within(locked: &Node, range: &str) -> bool {
    let version = Version::parse(locked["version"].text());
    range.is_empty() || Range::parse(range).zip(version).is_some_and(|(range, version)| range.matches(&version))
}
