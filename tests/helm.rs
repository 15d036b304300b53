//! Holds `seaworthy render` to what the real Helm 4.2 printed for the cases in `fixtures/helm`.
//!
//! `cargo test --test helm -- --ignored` checks the recordings against the `helm` on the path, and
//! rewrites them if `SEAWORTHY_RECORD=1`.

mod common;

use std::fs;
use std::process::Command;

use common::{assert_recorded, check_recording, printed, read, run_cases, sections};

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Seaworthy,
    /// Seaworthy with `--helm-binary`.
    Wrapper,
    Helm,
}

/// Renders a chart that is given as files after `#- name` lines. The file `flags` holds arguments.
fn render(tool: Tool, chart: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}").unwrap();
    let mut flags = String::new();
    for (name, text) in sections(chart, "#- ") {
        let path = directory.path().join(name);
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
    let output = command.args(flags.split_whitespace()).current_dir(&directory).env("TZ", "UTC").output().unwrap();
    printed(output)
}

/// Each line of `expressions.txt` is a template of the chart in `chart.txt`.
fn expressions(tool: Tool) -> String {
    let chart = read("helm/chart.txt");
    let result = |line: &str| {
        let output = render(tool, &format!("{chart}#- templates/_case.tpl\n{line}"));
        format!("## {line}\n{}\n", output.lines().last().unwrap().trim_start_matches("# "))
    };
    read("helm/expressions.txt").lines().map(result).collect()
}

fn charts(tool: Tool) -> String {
    run_cases(&read("helm/charts.txt"), |chart| render(tool, chart))
}

#[test]
fn expressions_give_what_helm_gave() {
    assert_recorded("helm/expressions.recorded.txt", &expressions(Tool::Seaworthy));
}

#[test]
fn charts_give_what_helm_gave() {
    assert_recorded("helm/charts.recorded.txt", &charts(Tool::Seaworthy));
}

#[test]
#[ignore = "needs helm"]
fn recorded_expressions_are_what_helm_gives() {
    check_recording("helm/expressions.recorded.txt", &expressions(Tool::Helm));
}

#[test]
#[ignore = "needs helm"]
fn recorded_charts_are_what_helm_gives() {
    check_recording("helm/charts.recorded.txt", &charts(Tool::Helm));
}

#[test]
#[ignore = "needs helm"]
fn helm_binary_gives_what_helm_gave() {
    assert_recorded("helm/charts.recorded.txt", &charts(Tool::Wrapper));
}
