//! Files as editors and Windows save them give the same findings as clean ones.

use std::path::Path;

use serde_json::Value;

use crate::common::{fixture, project};
use crate::{findings, pod, run, utf16, write};

fn files_in(directory: &Path) -> Vec<std::path::PathBuf> {
    let paths = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// The cases hold configs, contracts, scripts, workflows, charts, Terraform and Markdown.
#[test]
fn every_case_gives_the_same_in_every_encoding() {
    type Save = fn(&str) -> Vec<u8>;
    let ways: [(&str, Save); 5] = [
        ("CRLF", |text| text.replace('\n', "\r\n").into()),
        ("BOM", |text| format!("\u{FEFF}{text}").into()),
        ("UTF-16", utf16),
        ("UTF-16BE", |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("no final newline", |text| text.trim_end().into()),
    ];
    for case in std::fs::read_dir(fixture("cases")).unwrap().map(|entry| entry.unwrap().path().join("repo")) {
        let lint = |save: Save| -> Value {
            let directory = project("");
            let root = directory.path().join("my répo");
            for file in files_in(&case) {
                let name = file.strip_prefix(&case).unwrap().to_str().unwrap();
                let text = std::fs::read_to_string(&file).unwrap();
                let bytes = save(&text);
                // Helm refuses UTF-16, and kustomize reads one document of it. `tests/yaml.rs` has those.
                let is_misread = bytes.contains(&0) && (name.contains("charts/") || text.contains("\n---"));
                write(&root, name, if is_misread { text.into() } else { bytes });
            }
            run(&root, "lint --format json").json()["findings"].take()
        };
        let clean = lint(|text| text.into());
        assert_ne!(clean, Value::Array(Vec::new()));
        for (way, save) in ways {
            assert_eq!(lint(save), clean, "{} with {way}", case.display());
        }
    }
}

#[test]
fn lists_json_and_empty_documents_hold_manifests_too() {
    let yaml = pod("web", &["token"]);
    let directory = project("#- .seaworthy.yaml\nrules: {refs/missing-secret: warning}\n");
    let nested = pod("web", &["key"]).trim_end().replace('\n', "\n    ");
    write(directory.path(), "a/my café.yml", format!("---\n# nothing\n---\n{yaml}...\n---\n---\n"));
    write(directory.path(), "b/list.yaml", format!("apiVersion: v1\nkind: List\nitems:\n  - {nested}\n"));
    let json = "{\n\t\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"web\"},\n\t\"spec\": {\"containers\": [{\n\
                \t\t\"name\": \"web\", \"image\": \"a\\/b\", \"args\": [\"é😀\", \"\\ud83d\\ude00\"], \"envFrom\": [{\"secretRef\": {\"name\": \"login\"}}]}]}}";
    write(directory.path(), "c/pod.json", json);
    let places = ["a/my café.yml:14", "b/list.yaml:14", "c/pod.json:4"];
    assert_eq!(findings(directory.path()), places.map(|place| format!("{place} refs/missing-secret")));
    let column = json.lines().last().unwrap().split("\"login").next().unwrap().chars().count() + 1;
    assert_eq!(run(directory.path(), "lint --format json").json()["findings"][2]["column"], column);
    write(directory.path(), "c/kustomization.yaml", "resources: [pod.json]");
    assert!(run(directory.path(), "lint c").out.contains("the Kubernetes tools do not know `\\/`"));
}
