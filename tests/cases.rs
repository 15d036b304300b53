//! Lints each case in `fixtures/cases`, before and after its fix.
//!
//! A case holds `repo/` (the faulty tree), `fix/` (files laid over it) and `expect.json`. The faulty
//! tree must give the expected findings and no others, and the fixed one none.

mod common;

use std::fs;
use std::path::Path;

use serde_json::Value;

fn lay(source: &Path, tree: &Path) {
    fs::create_dir_all(tree).unwrap();
    for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
        let copy = tree.join(entry.file_name());
        if entry.path().is_dir() {
            lay(&entry.path(), &copy)
        } else {
            fs::write(copy, fs::read(entry.path()).unwrap()).unwrap()
        }
    }
}

fn lint(tree: &Path) -> Value {
    let output = common::seaworthy(tree).args(["lint", "--format", "json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(i32::from(report["summary"]["errors"] != 0)));
    report
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn is_as_expected(finding: &Value, expected: &Value, tree: &Path) -> bool {
    let labels = list(&finding["labels"]);
    let words = [&finding["message"], &finding["help"]].into_iter().chain(labels.iter().map(|label| &label["message"]));
    let words = words.map(text).collect::<Vec<_>>().join(" ").to_lowercase();
    let file = fs::read_to_string(tree.join(text(&finding["file"]))).unwrap();
    ["rule", "severity", "file"].iter().all(|field| finding[field] == expected[field])
        && file.lines().nth(finding["line"].as_u64().unwrap() as usize - 1).unwrap().contains(text(&expected["at"]))
        && list(&expected["mentions"]).iter().all(|word| words.contains(&text(word).to_lowercase()))
        && expected.get("also_points_at").is_none_or(|other| labels.iter().any(|label| label["file"] == *other))
}

#[test]
fn every_case_gives_its_findings_and_its_fix_gives_none() {
    let cases: Vec<_> = fs::read_dir(common::fixture("cases")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let expect: Value = serde_json::from_slice(&fs::read(case.join("expect.json")).unwrap()).unwrap();
        let tree = tempfile::tempdir().unwrap();
        lay(&case.join("repo"), tree.path());
        let report = lint(tree.path());
        let (findings, expected) = (list(&report["findings"]), list(&expect["findings"]));
        let is_found = |expected: &Value| findings.iter().any(|finding| is_as_expected(finding, expected, tree.path()));
        assert!(findings.len() == expected.len() && expected.iter().all(is_found), "{}: {report:#}", case.display());
        assert!(
            list(&expect["unchecked"]).iter().all(|word| report["unchecked"].to_string().contains(text(word))),
            "{}",
            case.display()
        );

        lay(&case.join("fix"), tree.path());
        assert_eq!(list(&lint(tree.path())["findings"]), [] as [Value; 0], "{} after its fix", case.display());
    }
}
