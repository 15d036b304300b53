//! Renders a chart through a real `helm`, for `--helm-binary`, and guesses which template line
//! gave each line of its output.

use std::fmt::Debug;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::output::Document;
use super::{Chart, Dependency, Helm, Release, Rendered, merge_values};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::{Derivation, File, Piece, Rendering, Span};
use crate::base::wording;
use crate::base::yaml::{self, Kind, Layout, Node, Style};

/// A real `helm`. The application implements this, because only it may start a program.
pub trait ExternalHelm: Debug + Send + Sync {
    /// What `helm template --include-crds` prints, or else its error output.
    fn template(&self, request: &TemplateRequest) -> Result<String, String>;
}

/// The arguments of `helm template`.
pub struct TemplateRequest<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub chart: &'a Path,
    /// The text of a values file.
    pub values: String,
    /// Assignments for `--set`, such as `replicas=2`.
    pub set: Vec<String>,
    pub kube_version: Option<&'a str>,
    pub api_versions: &'a [String],
}

pub fn render(helm: &Helm, external: &dyn ExternalHelm, chart: &Chart, release: &Release, rendered: &mut Rendered) {
    rendered.missing = chart.dependencies().iter().filter(|dependency| !holds(chart, dependency)).cloned().collect();
    if release.lenient && !rendered.missing.is_empty() {
        let names = wording::list(rendered.missing.iter().map(|dependency| &dependency.name));
        let reason = format!("helm needs {names} in the chart's `charts` directory");
        let remedy = "run `helm dependency build`, or leave out `--helm-binary`";
        rendered.skip(chart, release, reason, remedy);
        rendered.complete = false;
        return;
    }
    match external.template(&request(chart, release)) {
        Ok(output) => read_output(helm, chart, release, &format!("\n{output}"), rendered),
        Err(output) => rendered.refuse(chart, release, read_error(chart, release, &output)),
    }
}

fn holds(chart: &Chart, dependency: &Dependency) -> bool {
    chart.subcharts.iter().any(|subchart| subchart.name == dependency.name)
}

fn request<'a>(chart: &'a Chart, release: &'a Release) -> TemplateRequest<'a> {
    let values = merge_values(&release.default_values.clone().unwrap_or_default(), &release.values);
    let mut set = Vec::new();
    add_integers(&values, None, &mut set);
    TemplateRequest {
        name: release.name(),
        namespace: release.namespace(),
        chart: &chart.path,
        values: yaml::emit(&values, Layout::Standard),
        set,
        kube_version: release.kube_version.as_deref(),
        api_versions: &release.api_versions,
    }
}

/// Repeats the integers that came from `--set`, since a values file would make floats of them.
/// `path` leads to `node`, and is None at the root.
fn add_integers(node: &Node, path: Option<&str>, set: &mut Vec<String>) {
    if let Some(path) = path
        && let Some(scalar) = node.as_scalar()
        && scalar.kind == Kind::Int
        && scalar.style == Style::Generated
    {
        set.push(format!("{path}={}", scalar.text));
    }
    for entry in node.entries() {
        let key: String = entry.key.chars().flat_map(|character| ['\\', character]).collect();
        let child = match path {
            Some(path) => format!("{path}.{key}"),
            None => key,
        };
        add_integers(&entry.value, Some(&child), set);
    }
    for (index, item) in node.items().iter().enumerate() {
        add_integers(item, Some(&format!("{}[{index}]", path.unwrap_or_default())), set);
    }
}

fn read_error(chart: &Chart, release: &Release, output: &str) -> BuildError {
    let refuses_values = output.contains("execution error at") || output.contains("specifications of the schema");
    let kind = if refuses_values { BuildErrorKind::InvalidValue } else { BuildErrorKind::Template };
    let summary = output.trim().trim_start_matches("Error: ").split("\n\nUse --debug").next().unwrap_or_default();
    let summary = summary.split_whitespace().collect::<Vec<_>>().join(" ");
    let message = format!("helm cannot render the chart {}: {summary}", chart.name);
    let is_fault_of_template = !release.foreign && (!refuses_values || release.site.is_none());
    let finding = match failing_line(chart, output) {
        Some(line) if is_fault_of_template => Finding::error(line, message),
        line => Finding::error(release.site.or(chart.span()), message).label(line.unwrap_or_default(), "fails here"),
    };
    kind.with(finding.key("helm-failed", &[&chart.name]))
}

fn read_output(helm: &Helm, chart: &Chart, release: &Release, text: &str, rendered: &mut Rendered) {
    for part in text.strip_suffix('\n').unwrap_or(text).split("\n---\n# Source: ").skip(1) {
        let (name, body) = part.split_once('\n').unwrap_or((part, ""));
        let source = find_source(chart, name);
        let is_crd = source.as_ref().is_some_and(|source| source.is_crd);
        // The newline that Helm prints after a file of `crds/` is not a part of it.
        let body = if is_crd { body.to_owned() } else { format!("{body}\n") };
        let pieces = source.map(|source| trace(&source.file, &body)).unwrap_or_default();
        let rendering = Rendering { pieces, other_values: Vec::new(), release: release.site, foreign: release.foreign };
        let file = helm.workspace.files.derive(body, Derivation::Rendered(rendering));
        if is_crd {
            rendered.documents.push(Document::crds(name.to_owned(), file));
            continue;
        }
        match Document::read(&helm.workspace, name, file) {
            Ok(document) => rendered.documents.extend(document),
            Err(problem) => rendered.refuse(chart, release, problem),
        }
    }
}

/// The file of a chart that a document came from.
struct Source {
    file: Arc<File>,
    /// The file lies in `crds/`.
    is_crd: bool,
}

/// `path` is as Helm prints it: `name/charts/other/templates/a.yaml`.
fn find_source(chart: &Chart, path: &str) -> Option<Source> {
    let (_, name) = path.split_once('/')?;
    let Some(inner) = name.strip_prefix("charts/") else {
        return Some(Source { file: chart.read(name)?, is_crd: name.starts_with("crds/") });
    };
    let key = inner.split('/').next()?;
    let aliased = chart.dependencies().iter().find(|dependency| dependency.alias.as_deref() == Some(key));
    let name = aliased.map_or(key, |dependency| &dependency.name);
    find_source(chart.subcharts.iter().find(|subchart| subchart.name == name)?, inner)
}

/// Gives each line of output the next line of the template that starts with the same key, or else
/// the line that the one before it got.
fn trace(template: &File, output: &str) -> Vec<Piece> {
    const LOOK_AHEAD: usize = 200;
    let written = lines_with_offsets(&template.text);
    let mut remaining = &written[..];
    let mut span = template.span(0..0);
    let mut pieces = Vec::new();
    for (start, line) in lines_with_offsets(output) {
        let key = line.split_inclusive(':').next().filter(|key| key.ends_with(':'));
        let found = key.and_then(|key| remaining.iter().take(LOOK_AHEAD).position(|(_, line)| line.starts_with(key)));
        if let Some(index) = found {
            let (offset, text) = remaining[index];
            span = template.span(offset..offset + text.len());
            remaining = &remaining[index + 1..];
        }
        pieces.push(Piece { start: start as u32, template: span, verbatim: found.is_some(), value: Span::NONE });
    }
    pieces
}

fn lines_with_offsets(text: &str) -> Vec<(usize, &str)> {
    let mut lines = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        lines.push((offset, line.trim_end()));
        offset += line.len();
    }
    lines
}

/// The last template line that an error of Helm's names.
fn failing_line(chart: &Chart, error: &str) -> Option<Span> {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([^\s(]+/templates/[^\s:]+):([0-9]+)").expect("the pattern is valid"));
    let found = PLACE.captures_iter(error).last()?;
    let file = find_source(chart, &found[1])?.file;
    let line = found[2].parse::<usize>().ok()?.checked_sub(1)?;
    let start: usize = file.text.split_inclusive('\n').take(line).map(str::len).sum();
    Some(file.span(start..start + file.text[start..].lines().next()?.len()))
}
