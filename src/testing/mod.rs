//! What the tests share. A test's project is several files in one string, each after a line such as
//! `#- base/kustomization.yaml`.

pub mod fuzzing;
#[cfg(test)]
pub mod json_schemas;
#[cfg(test)]
mod seeded_fuzzing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use codespan_reporting::term::termcolor::NoColor;

use crate::analysis::Analysis;
use crate::app::report::text::Printer;
use crate::base::config::Config;
use crate::base::source::Place;
use crate::base::source::{Files, Span, Store};
use crate::base::workspace::Workspace;
use crate::base::yaml::{self, Node};
use crate::lint::{self, Report};
use crate::project::{Options, Project};

pub const ROOT: &str = "/project";

/// The files of a project, by their relative paths.
pub fn split(project: &str) -> BTreeMap<PathBuf, String> {
    let mut files: BTreeMap<PathBuf, String> = BTreeMap::new();
    let mut current = None;
    for line in project.split_inclusive('\n') {
        match (line.strip_prefix("#- "), &mut current) {
            (Some(name), _) => {
                files.insert(name.trim().into(), String::new());
                current = Some(PathBuf::from(name.trim()));
            }
            (None, Some(name)) => files.entry(name.clone()).or_default().push_str(line),
            (None, None) => assert!(line.trim().is_empty(), "text before the first `#- name` line"),
        }
    }
    files
}

/// The project in memory, under [`ROOT`].
pub fn workspace(project: &str) -> Workspace {
    let files = split(project).into_iter().map(|(name, text)| (Path::new(ROOT).join(name), text.into_bytes()));
    Workspace::new(Files::new(ROOT.into(), Store::Memory(files.collect())))
}

/// The documents of `text`, as kubectl reads them.
pub fn nodes(text: &str) -> Vec<Node> {
    let parsed = yaml::parse(&workspace("").files.add("test.yaml".into(), text.into()));
    assert_eq!(parsed.problems, []);
    parsed.documents.iter().map(yaml::Document::data).collect()
}

pub fn node(text: &str) -> Node {
    nodes(text).remove(0)
}

/// Where a span was written, as "file:line:column text".
pub fn place(files: &Files, span: Span) -> String {
    let span = files.origin(span).span;
    let file = files.of(span).expect("the span has a file");
    let position = file.position(span.start as usize);
    let text = file.slice(span).lines().next().unwrap_or("");
    format!("{}:{}:{} {text}", files.display(&file.path), position.line, position.column)
}

/// Loads the project as the program does, with its `.seaworthy.yaml`.
pub fn with_project<T>(project: &str, body: impl FnOnce(&Project) -> T) -> T {
    let workspace = workspace(project);
    let config = Config::load(&workspace.files).unwrap();
    let options =
        Options { chart_directories: config.chart_directories(&workspace.files).unwrap(), ..Options::default() };
    body(&Project::load(&Arc::new(workspace), &Arc::new(config), &options))
}

/// Lints as `seaworthy lint` does. The objects in tests leave out what is beside their point, so the
/// findings of the `schema/` rules are then dropped, unless the config says which Kubernetes to judge by.
fn lint_terse(analysis: &Analysis) -> Report {
    let mut report = lint::lint(analysis);
    if analysis.project.config.kubernetes.is_none() {
        report.findings.retain(|reported| !reported.rule.starts_with("schema/"));
        // `schema/unknown-kind` lists each kind that has no schema.
        report.unchecked.retain(|item| !item.what.starts_with("kind "));
    }
    // Most projects with a script have no identity for it.
    if analysis.project.targets.iter().all(|target| crate::model::rbac::bindings(&target.index).next().is_none()) {
        report.unchecked.retain(|item| item.what != "the rights of scripts and pipelines");
    }
    report.group();
    report
}

/// One line for each finding and unchecked input, for snapshots.
pub fn check(project: &str) -> String {
    with_project(project, |project| {
        let report = lint_terse(&Analysis::new(project));
        let files = &project.workspace.files;

        let findings = report.findings.iter().map(|lint::Reported { rule, finding, .. }| {
            let help = finding.help.as_ref().map_or(String::new(), |help| format!("\n  help: {help}"));
            format!("{} {:?}[{rule}] {}{help}\n", file_and_line(files, finding.span), finding.severity, finding.message)
        });
        let unchecked = report
            .unchecked
            .iter()
            .map(|item| format!("{} Unchecked {}: {}\n", file_and_line(files, item.span), item.what, item.reason));
        findings.chain(unchecked).collect()
    })
}

fn file_and_line(files: &Files, span: Span) -> String {
    let Place { file, line, .. } = Place::of(files, span);
    format!("{file}:{line}")
}

/// All that the user sees, with excerpts.
pub fn check_text(project: &str) -> String {
    with_project(project, |project| {
        let mut out = NoColor::new(Vec::new());
        let analysis = Analysis::new(project);
        let mut printer = Printer::new(&project.workspace.files, analysis.secrets());
        printer.report(&mut out, &lint_terse(&analysis), Default::default(), std::time::Duration::ZERO).unwrap();
        String::from_utf8(out.into_inner()).unwrap()
    })
}

/// The names of the rules that have something to say, each once.
pub fn rules_broken(project: &str) -> Vec<String> {
    let findings = with_project(project, |project| lint::lint(&Analysis::new(project))).findings;
    let names: std::collections::BTreeSet<_> = findings.iter().map(|reported| reported.rule.to_string()).collect();
    names.into_iter().collect()
}

/// What a real API server's admission answers. `tools/ask-admission` describes both sides.
#[cfg(test)]
pub fn ask_admission(create: &[serde_json::Value], tried: &[serde_json::Value]) -> serde_json::Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(std::io::BufWriter::new(&file), &serde_json::json!({"create": create, "try": tried}))
        .unwrap();
    let mut command = std::process::Command::new("tools/with-apiserver");
    let output = command.arg("tools/ask-admission").arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Compares two texts line by line, and shows all the lines that differ.
pub fn assert_same_lines(expected: &str, actual: &str) {
    let differing = expected.lines().zip(actual.lines()).filter(|(expected, actual)| expected != actual);
    let report: String = differing.map(|(expected, actual)| format!("-{expected}\n+{actual}\n")).collect();
    assert!(report.is_empty() && expected.lines().count() == actual.lines().count(), "\n{report}");
}

/// Checks that a recording still holds, or rewrites it if `SEAWORTHY_RECORD=1`.
pub fn check_recording(path: &str, real: &str) {
    if std::env::var_os("SEAWORTHY_RECORD").is_some_and(|value| value == "1") {
        std::fs::write(path, real).unwrap();
    }
    assert_same_lines(&std::fs::read_to_string(path).unwrap(), real);
}

/// SplitMix64, so that the seed means the same whatever a crate does.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }

    pub fn one(&mut self, items: &[&'static str]) -> &'static str {
        items[self.below(items.len())]
    }
}
