//! Holds the reading of YAML files to kustomize 5.8, kubectl 1.34 and Helm 4.2.
//!
//! Each line of `fixtures/yaml/files.txt` is one file, as a JSON string in which `HEAD` stands for the first keys of
//! an object. `tools/compare-yaml` does the same with the public YAML test suite.

mod common;

use std::fs;
use std::process::Command;

use common::{assert_recorded, check_recording, printed, project, read, seaworthy};

const CHART: &str = "#- Chart.yaml\n{apiVersion: v2, name: probe, version: 1.0.0}\n";

/// One way in which a tool reads the file `input`.
struct Reading {
    name: &'static str,
    /// The rest of the project.
    files: &'static str,
    input: &'static str,
    real: &'static str,
    ours: &'static str,
}

const READINGS: &[Reading] = &[
    Reading {
        name: "kustomize",
        files: "#- kustomization.yaml\nresources: [a.yaml]\n",
        input: "a.yaml",
        real: "kustomize build .",
        ours: "render .",
    },
    Reading {
        name: "kubectl",
        files: "#- m/a.yaml\n",
        input: "m/a.yaml",
        real: "kubectl patch --local -f m/a.yaml --type merge -p {} -o yaml",
        ours: "render --target m",
    },
    Reading {
        name: "values",
        files: "#- templates/a.yaml\nvalues: {{ toJson .Values | quote }}\n",
        input: "values.yaml",
        real: "helm template .",
        ours: "render .",
    },
];

/// A line may start with `utf16le` or `utf16be`.
fn bytes_of(line: &str) -> Vec<u8> {
    let (encoding, string) = line.split_at(line.find('"').unwrap());
    let text: String = serde_json::from_str(string).unwrap();
    let mut parts = text.split("HEAD");
    let mut text = parts.next().unwrap().to_owned();
    for (index, part) in parts.enumerate() {
        text += &format!("apiVersion: example.com/v1\nkind: Probe\nmetadata:\n  name: a{index}\n{part}");
    }
    let units = std::iter::once(0xFEFF).chain(text.encode_utf16());
    match encoding.trim() {
        "utf16le" => units.flat_map(u16::to_le_bytes).collect(),
        "utf16be" => units.flat_map(u16::to_be_bytes).collect(),
        _ => text.as_bytes().to_vec(),
    }
}

fn run(reading: &Reading, line: &str, is_real: bool) -> String {
    let chart = if reading.real.starts_with("helm") { CHART } else { "" };
    let directory = project(&format!("{chart}{}", reading.files));
    fs::write(directory.path().join(reading.input), bytes_of(line)).unwrap();
    let mut words = if is_real { reading.real } else { reading.ours }.split(' ');
    let mut command = if is_real { Command::new(words.next().unwrap()) } else { seaworthy(directory.path()) };
    let output = printed(command.args(words).current_dir(&directory).output().unwrap());
    // kubectl prints no separators, and the keys that `HEAD` stands for say nothing.
    let is_noise =
        |line: &&str| ["---", "# Source", "apiVersion", "kind", "metadata"].iter().any(|it| line.starts_with(it));
    let lines: Vec<&str> = output.lines().filter(|line| !line.is_empty() && !is_noise(line)).collect();
    format!("{}: {}\n", reading.name, lines.join(" ⏎ "))
}

fn results(is_real: bool) -> String {
    let mut results = String::new();
    for line in read("yaml/files.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        results += &format!("## {line}\n");
        for reading in READINGS {
            results += &run(reading, line, is_real);
        }
    }
    results
}

#[test]
fn files_are_read_as_the_tools_read_them() {
    assert_recorded("yaml/files.recorded.txt", &results(false));
}

#[test]
#[ignore = "needs kustomize, kubectl and helm"]
fn the_files_were_recorded_from_the_tools() {
    check_recording("yaml/files.recorded.txt", &results(true));
}

const MANIFEST: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

fn lint(files: &str, name: &str, bytes: &[u8]) -> String {
    let directory = project(files);
    fs::write(directory.path().join(name), bytes).unwrap();
    String::from_utf8(seaworthy(directory.path()).arg("lint").output().unwrap().stdout).unwrap()
}

#[test]
fn what_kustomize_drops_of_a_utf16_file_is_reported() {
    let found = lint("#- kustomization.yaml\nresources: [a.yaml]\n", "a.yaml", &bytes_of(r#"utf16le "HEAD---\nHEAD""#));
    assert!(found.starts_with("warning[build/ignored-text]: this file is saved as UTF-16"), "{found}");
    assert!(found.contains("a.yaml:6:1"), "{found}");
}

#[test]
fn helm_refuses_chart_files_in_utf16() {
    for name in ["values.yaml", "values.schema.json", "templates/a.yaml"] {
        let found = lint(&format!("{CHART}#- templates/a.yaml\n{MANIFEST}"), name, &bytes_of(r#"utf16le "{}\n""#));
        assert!(found.starts_with("error") && found.contains("UTF-16, which Helm refuses"), "{name}: {found}");
    }
}

#[test]
fn a_stray_space_before_api_version_is_an_error() {
    for stray in [" ", "\t", "\u{A0}", "\u{200B}"] {
        for before in ["", "# note\n", &format!("{MANIFEST}---\n")] {
            let found = lint("#- m/a.yaml\n", "m/a.yaml", format!("{before}{stray}{MANIFEST}").as_bytes());
            assert!(found.starts_with("error"), "{before:?} {stray:?}: {found}");
        }
    }
}
