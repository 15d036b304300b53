//! `seaworthy lint` in a repository that people work in: faults that are there already, fixes, the
//! formats of CI systems, and files that are odd or hostile.

mod bad_input;
mod baseline;
#[path = "../common/mod.rs"]
mod common;
mod coverage;
mod fix;
mod formats;
mod neighbours;
mod ordinary;
mod own_files;
mod schemas;
mod secrets;
mod standing;

use std::path::Path;

use serde_json::Value;

struct Run {
    status: i32,
    out: String,
    err: String,
}

fn run(directory: &Path, arguments: &str) -> Run {
    finish(common::seaworthy(directory).args(arguments.split(' ')).env_remove("GITHUB_STEP_SUMMARY"))
}

fn finish(command: &mut std::process::Command) -> Run {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().unwrap_or_else(|| panic!("{}: {err}", output.status)), out, err }
}

impl Run {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {}{}", self.out, self.err))
    }

    /// "file:line rule" of each.
    fn findings(&self) -> Vec<String> {
        let line =
            |it: &Value| format!("{}:{} {}", it["file"].as_str().unwrap(), it["line"], it["rule"].as_str().unwrap());
        self.json()["findings"].as_array().unwrap().iter().map(line).collect()
    }
}

fn findings(directory: &Path) -> Vec<String> {
    run(directory, "lint --format json").findings()
}

fn read(directory: &Path, name: &str) -> String {
    std::fs::read_to_string(directory.join(name)).unwrap()
}

fn write(directory: &Path, name: &str, content: impl AsRef<[u8]>) {
    std::fs::create_dir_all(directory.join(name).parent().unwrap()).unwrap();
    std::fs::write(directory.join(name), content).unwrap();
}

/// As PowerShell's `>` writes it.
fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

const NOTHING: [&str; 0] = [];

/// A pod that reads these Secrets.
fn pod(name: &str, secrets: &[&str]) -> String {
    let sources: String = secrets.iter().map(|secret| format!("        - secretRef: {{name: {secret}}}\n")).collect();
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {name}\n  namespace: shop\n\
         spec:\n  containers:\n    - name: web\n      image: web\n      envFrom:\n{sources}"
    )
}

/// A role with these rules, for a subject that runs this script.
fn pipeline(rules: &str, script: &str) -> String {
    format!(
        "#- .seaworthy.yaml\nidentities: [{{subject: ci, runs: [deploy.sh]}}]\n#- deploy.sh\n{script}\n#- binding.yaml\n\
         apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {{name: ci}}\n\
         roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ci}}\nsubjects: [{{kind: User, name: ci}}]\n\
         #- role.yaml\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: ci}}\nrules:\n{rules}"
    )
}
