//! Renders with the real `helm` program, for `--helm-binary`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::output::Document;
use super::{Chart, Helm, Release, Rendered, merge_values};
use crate::base::diagnostic::{BuildErrorKind, Finding};
use crate::base::source::{Derivation, File, Piece, Rendering, Span};
use crate::base::yaml::{Kind, Node, Style};

pub fn render(helm: &Helm, program: &Path, chart: &Chart, release: &Release, rendered: &mut Rendered) {
    let site = release.site.or(chart.span());
    let absent = |dependency: &&super::Dependency| chart.subcharts.iter().all(|held| held.name != dependency.name);
    rendered.missing = chart.dependencies().iter().filter(absent).cloned().collect();
    if release.lenient && !rendered.missing.is_empty() {
        let names = crate::base::wording::list(rendered.missing.iter().map(|dependency| &dependency.name));
        let reason = format!("helm needs {names} in the chart's `charts` folder");
        let remedy = "run `helm dependency build`, or leave out `--helm-binary`";
        rendered.skip(chart, release, reason, remedy);
        rendered.complete = false;
        return;
    }
    match run(program, chart, release) {
        Ok(text) => read(helm, chart, release, &format!("\n{text}"), rendered),
        Err(message) => {
            let refused = message.contains("execution error at") || message.contains("specifications of the schema");
            let fault = if refused { BuildErrorKind::InvalidValue } else { BuildErrorKind::Template };
            let place = place(chart, &message);
            let summary = message.trim().trim_start_matches("Error: ").split("\n\nUse --debug").next().unwrap_or("");
            let summary = summary.split_whitespace().collect::<Vec<_>>().join(" ");
            let message = format!("helm cannot render the chart {}: {summary}", chart.name);
            let finding = match place {
                Some(place) if !release.foreign && (!refused || release.site.is_none()) => {
                    Finding::error(place, message)
                }
                _ => Finding::error(site, message).label(place.unwrap_or_default(), "fails here"),
            };
            rendered.refuse(chart, release, fault.with(finding.key("helm-failed", &[&chart.name])));
        }
    }
}

fn run(program: &Path, chart: &Chart, release: &Release) -> Result<String, String> {
    let values = merge_values(&release.default_values.clone().unwrap_or_default(), &release.values);
    let mut command = Command::new(program);
    command.args(["template", "--include-crds", "--values=-"]).arg(format!("--namespace={}", release.namespace()));
    command.args(release.kube_version.iter().map(|version| format!("--kube-version={version}")));
    command.args(release.api_versions.iter().map(|version| format!("--api-versions={version}")));
    integers(&values, "--set=", &mut command);
    command.arg("--").arg(release.name()).arg(&chart.path);
    let cannot_run = |error: std::io::Error| format!("{} cannot be run: {error}", program.display());
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(cannot_run)?;
    if let Some(mut input) = child.stdin.take() {
        // If helm stops before it has read the values, its own message says why.
        let _ = input.write_all(crate::base::yaml::emit(&values, crate::base::yaml::Layout::Standard).as_bytes());
    }
    let output = child.wait_with_output().map_err(cannot_run)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// Repeats the integers that came from `--set`, since a values file would make floats of them.
fn integers(node: &Node, flag: &str, command: &mut Command) {
    if let Some(scalar) = node.as_scalar().filter(|scalar| scalar.kind == Kind::Int && scalar.style == Style::Generated)
    {
        command.arg(format!("{flag}={}", scalar.text));
    }
    for entry in node.entries() {
        let key: String = entry.key.chars().flat_map(|c| ['\\', c]).collect();
        integers(&entry.value, &format!("{flag}{}{key}", if flag == "--set=" { "" } else { "." }), command);
    }
    for (index, item) in node.items().iter().enumerate() {
        integers(item, &format!("{flag}[{index}]"), command);
    }
}

fn read(helm: &Helm, chart: &Chart, release: &Release, text: &str, rendered: &mut Rendered) {
    for part in text.strip_suffix('\n').unwrap_or(text).split("\n---\n# Source: ").skip(1) {
        let (source, body) = part.split_once('\n').unwrap_or((part, ""));
        let (template, is_crd) = member(chart, source).unzip();
        // The newline that Helm prints after a file of `crds/` is not a part of it.
        let body = if is_crd == Some(true) { body.to_owned() } else { format!("{body}\n") };
        let pieces = template.map(|template| trace(&template, &body)).unwrap_or_default();
        let rendering = Rendering { pieces, other_values: Vec::new(), release: release.site, foreign: release.foreign };
        let file = helm.workspace.files.derive(body, Derivation::Rendered(rendering));
        if is_crd == Some(true) {
            rendered.documents.push(Document::crds(source.to_owned(), file));
            continue;
        }
        match Document::read(&helm.workspace, source, file) {
            Ok(document) => rendered.documents.extend(document),
            Err(problem) => rendered.refuse(chart, release, problem),
        }
    }
}

/// The file that Helm calls `name/charts/other/templates/a.yaml`, and whether it lies in `crds/`.
fn member(chart: &Chart, source: &str) -> Option<(Arc<File>, bool)> {
    let (_, name) = source.split_once('/')?;
    let Some(inner) = name.strip_prefix("charts/") else { return Some((chart.read(name)?, name.starts_with("crds/"))) };
    let key = inner.split('/').next()?;
    let aliased = chart.dependencies().iter().find(|dependency| dependency.alias == key);
    let name = aliased.map_or(key, |dependency| &dependency.name);
    member(chart.subcharts.iter().find(|subchart| subchart.name == name)?, inner)
}

/// Gives each line of output the next line of the template that starts with the same key, or else
/// the line that the one before it got.
fn trace(template: &File, output: &str) -> Vec<Piece> {
    fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
        let starts =
            text.split_inclusive('\n').scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)));
        starts.map(|(start, line)| (start, line.trim_end()))
    }
    const LOOK_AHEAD: usize = 200;
    let written: Vec<(usize, &str)> = lines(&template.text).collect();
    let mut next = 0;
    let mut span = template.span(0..0);
    let piece = |(start, line): (usize, &str)| {
        let key = line.split_inclusive(':').next().filter(|key| key.ends_with(':'));
        let found =
            key.and_then(|key| written[next..].iter().take(LOOK_AHEAD).position(|(_, line)| line.starts_with(key)));
        if let Some(skipped) = found {
            let (at, text) = written[next + skipped];
            (next, span) = (next + skipped + 1, template.span(at..at + text.len()));
        }
        Piece { start: start as u32, template: span, verbatim: found.is_some(), value: Span::NONE }
    };
    lines(output).map(piece).collect()
}

/// The last template line that a message of Helm's names.
fn place(chart: &Chart, message: &str) -> Option<Span> {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([^\s(]+/templates/[^\s:]+):([0-9]+)").expect("the pattern is valid"));
    let found = PLACE.captures_iter(message).last()?;
    let (file, _) = member(chart, &found[1])?;
    let line = found[2].parse::<usize>().ok()?.checked_sub(1)?;
    let start: usize = file.text.split_inclusive('\n').take(line).map(str::len).sum();
    Some(file.span(start..start + file.text[start..].lines().next()?.len()))
}
