//! Holds `seaworthy render` to what the real Helm 4.2 printed for the cases in `fixtures/helm`.
//!
//! `cargo test --test helm -- --ignored` checks the recordings against the `helm` on the path, and
//! rewrites them if `SEAWORTHY_RECORD=1`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const REFUSED: &str = "(refused)\n";

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Seaworthy,
    /// Seaworthy with `--helm-binary`.
    Wrapper,
    Helm,
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/helm").join(name)
}

fn read(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

/// The parts of `text` that follow lines which start with `marker`, each with the rest of that line.
fn sections<'a>(text: &'a str, marker: &str) -> Vec<(&'a str, String)> {
    let mut sections: Vec<(&str, String)> = Vec::new();
    for line in text.split_inclusive('\n') {
        match line.strip_prefix(marker) {
            Some(name) => sections.push((name.trim_end(), String::new())),
            None => sections.last_mut().unwrap().1.push_str(line),
        }
    }
    sections
}

/// Renders a chart that is given as files after `#- name` lines. The file `flags` holds arguments.
fn render(tool: Tool, chart: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}").unwrap();
    let mut flags = String::new();
    for (name, text) in sections(chart, "#- ") {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if name == "flags" { flags = text } else { fs::write(path, text).unwrap() }
    }
    let mut command = Command::new(if tool == Tool::Helm { "helm" } else { env!("CARGO_BIN_EXE_seaworthy") });
    match tool {
        Tool::Seaworthy => command.args(["render", "."]).env("PATH", ""),
        Tool::Wrapper => command.args(["render", ".", "--helm-binary", "helm"]),
        Tool::Helm => {
            flags = flags.replace("--release-name", "--name-template");
            command.args(["template", "."])
        }
    };
    let output = command.args(flags.split_whitespace()).current_dir(&folder).env("TZ", "UTC").output().unwrap();
    assert!(matches!(output.status.code(), Some(0..=2)), "{chart}\n{}", String::from_utf8_lossy(&output.stderr));
    if output.status.success() { String::from_utf8(output.stdout).unwrap() } else { REFUSED.to_owned() }
}

/// Each line of `expressions.txt` is a template of the chart in `chart.txt`.
fn expressions(tool: Tool) -> String {
    let chart = read("chart.txt");
    let result = |line: &str| {
        let output = render(tool, &format!("{chart}#- templates/_case.tpl\n{line}"));
        format!("## {line}\n{}\n", output.lines().last().unwrap().trim_start_matches("# "))
    };
    read("expressions.txt").lines().map(result).collect()
}

fn charts(tool: Tool) -> String {
    sections(&read("charts.txt"), "## ")
        .iter()
        .map(|(name, chart)| format!("## {name}\n{}", render(tool, chart)))
        .collect()
}

fn assert_recorded(name: &str, actual: &str) {
    let recorded = read(name);
    let (expected, actual) = (sections(&recorded, "## "), sections(actual, "## "));
    assert_eq!(expected.len(), actual.len(), "{name} is stale");
    let differing = expected.iter().zip(&actual).filter(|(expected, actual)| expected != actual);
    let report: String = differing
        .map(|((case, expected), (_, actual))| format!("{case}\nrecorded: {expected}     now: {actual}\n"))
        .collect();
    assert!(report.is_empty(), "{report}");
}

fn check_recording(name: &str, real: &str) {
    if std::env::var_os("SEAWORTHY_RECORD").is_some_and(|value| value == "1") {
        fs::write(fixture(name), real).unwrap();
    }
    assert_recorded(name, real);
}

#[test]
fn expressions_give_what_helm_gave() {
    assert_recorded("expressions.recorded.txt", &expressions(Tool::Seaworthy));
}

#[test]
fn charts_give_what_helm_gave() {
    assert_recorded("charts.recorded.txt", &charts(Tool::Seaworthy));
}

#[test]
#[ignore = "needs helm"]
fn recorded_expressions_are_what_helm_gives() {
    check_recording("expressions.recorded.txt", &expressions(Tool::Helm));
}

#[test]
#[ignore = "needs helm"]
fn recorded_charts_are_what_helm_gives() {
    check_recording("charts.recorded.txt", &charts(Tool::Helm));
}

#[test]
#[ignore = "needs helm"]
fn helm_binary_gives_what_helm_gave() {
    assert_recorded("charts.recorded.txt", &charts(Tool::Wrapper));
}
