//! Holds the targets of a helmfile to the objects that the real `helmfile template` 1.5.2 printed, for the cases in
//! `fixtures/helmfile`. Every case also has the chart in `chart.txt`, which prints its values.

mod common;

use std::path::Path;
use std::process::Command;

use common::{REFUSED, assert_recorded, check_recording, printed, project, read, run_cases, seaworthy};
use serde::Deserialize;

/// One line of JSON for each object, sorted.
fn objects(output: String) -> String {
    if output == REFUSED {
        return output;
    }
    let mut lines = Vec::new();
    for document in yaml_serde::Deserializer::from_str(&output) {
        let mut object = serde_json::Value::deserialize(document).unwrap();
        object.sort_all_objects();
        if !object.is_null() {
            lines.push(format!("{object}\n"));
        }
    }
    lines.sort();
    lines.concat()
}

/// Runs each case. The file `environment` in it names the environment to render.
fn cases(render: fn(&Path, &str) -> String) -> String {
    run_cases(&read("helmfile/cases.txt"), |case| {
        let directory = project(&(read("helmfile/chart.txt") + case));
        let environment = std::fs::read_to_string(directory.path().join("environment"));
        objects(render(directory.path(), environment.as_deref().map_or("default", str::trim)))
    })
}

fn ours(directory: &Path, environment: &str) -> String {
    // The order of releases is judged by rules, and not while rendering.
    let report = seaworthy(directory).arg("lint").output().unwrap();
    if String::from_utf8_lossy(&report.stdout).contains("error[graph/") {
        return REFUSED.to_owned();
    }
    let names = ["helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d"];
    let file = names.into_iter().find(|name| directory.join(name).exists()).unwrap();
    let target = if environment == "default" { file.to_owned() } else { format!("{file}:{environment}") };
    let output = seaworthy(directory).args(["render", "--target", &target]).output().unwrap();
    assert_ne!(output.status.code(), Some(2), "{}", String::from_utf8_lossy(&output.stderr));
    printed(output)
}

fn real(directory: &Path, environment: &str) -> String {
    let mut command = Command::new("helmfile");
    command.args(["--environment", environment, "template", "--skip-deps", "--skip-tests", "--include-crds"]);
    printed(command.current_dir(directory).env("HELMFILE_UPGRADE_NOTICE_DISABLED", "1").output().unwrap())
}

#[test]
fn cases_give_what_helmfile_gave() {
    assert_recorded("helmfile/cases.recorded.txt", &cases(ours));
}

#[test]
#[ignore = "needs helmfile, helm and kustomize"]
fn the_cases_were_recorded_from_helmfile() {
    check_recording("helmfile/cases.recorded.txt", &cases(real));
}
