//! What the tests of the program share: projects on disk, and results recorded from the real tools.
//!
//! Tests marked `#[ignore]` check a recording against the real tool on the path, and rewrite it if
//! `SEAWORTHY_RECORD=1`.

#![allow(dead_code, reason = "each test program uses a part")]

pub mod marked;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub const REFUSED: &str = "(refused)\n";

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

pub fn read(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

/// The parts of `text` that follow lines which start with `marker`, each with the rest of that line.
pub fn sections<'a>(text: &'a str, marker: &str) -> Vec<(&'a str, String)> {
    let mut sections: Vec<(&str, String)> = Vec::new();
    for line in text.split_inclusive('\n') {
        match (line.strip_prefix(marker), sections.last_mut()) {
            (Some(name), _) => sections.push((name.trim_end(), String::new())),
            (None, Some((_, section))) => section.push_str(line),
            (None, None) => assert!(line.trim().is_empty(), "text before the first {marker}"),
        }
    }
    sections
}

/// A directory with the files that follow `#- name` lines.
pub fn project(files: &str) -> TempDir {
    let directory = TempDir::new().unwrap();
    for (name, text) in sections(files, "#- ") {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    directory
}

/// The program, with no other on its path.
pub fn seaworthy(directory: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_seaworthy"));
    command.current_dir(directory).env("PATH", "");
    command
}

/// What a renderer printed, or [`REFUSED`].
pub fn printed(output: Output) -> String {
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(0..=2)), "{errors}");
    if output.status.success() { String::from_utf8(output.stdout).unwrap() } else { REFUSED.to_owned() }
}

/// Runs each case that follows a `## name` line, and lists the results in the same form.
pub fn run_cases(cases: &str, run: impl Fn(&str) -> String) -> String {
    sections(cases, "## ").iter().map(|(name, case)| format!("## {name}\n{}", run(case))).collect()
}

pub fn assert_recorded(name: &str, actual: &str) {
    let recorded = read(name);
    let expected = sections(&recorded, "## ");
    let actual = sections(actual, "## ");
    assert_eq!(expected.len(), actual.len(), "{name} is stale");
    let differing = expected.iter().zip(&actual).filter(|(expected, actual)| expected != actual);
    let report: String = differing
        .map(|((case, expected), (_, actual))| format!("## {case}\nrecorded:\n{expected}now:\n{actual}\n"))
        .collect();
    assert!(report.is_empty(), "{report}");
}

pub fn check_recording(name: &str, real: &str) {
    if std::env::var_os("SEAWORTHY_RECORD").is_some_and(|value| value == "1") {
        fs::write(fixture(name), real).unwrap();
    }
    assert_recorded(name, real);
}
