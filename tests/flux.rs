//! Holds `seaworthy render --target` to what the real `flux build kustomization --dry-run` 2.8 printed
//! for the cases in `fixtures/flux`, and for the Kustomizations of the acceptance cases.

mod common;

use std::path::Path;
use std::process::Command;

use common::{REFUSED, assert_recorded, check_recording, printed, project, read, run_cases, seaworthy};

const LAYER: &str = "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app, namespace: flux-system}
spec:
  interval: 1m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./app
";

/// The documents that the layer `name` applies, in any order.
fn of_layer(stream: &str, name: &str) -> String {
    let owner = format!("    kustomize.toolkit.fluxcd.io/name: {name}\n");
    let stream = format!("\n{stream}").replace("\n---\n", "\n\0");
    let mut documents: Vec<&str> = stream[1..].split('\0').filter(|document| document.contains(&owner)).collect();
    documents.sort_unstable();
    if stream.trim_start() == REFUSED { REFUSED.to_owned() } else { documents.join("---\n") }
}

fn real(root: &Path, name: &str, file: &str) -> String {
    let arguments = ["build", "kustomization", name, "--dry-run", "--path", name, "--kustomization-file", file];
    of_layer(&printed(Command::new("flux").args(arguments).current_dir(root).output().unwrap()), name)
}

/// The file `spec` holds more fields for the Kustomization.
fn build(case: &str, is_real: bool) -> String {
    let directory = project(case);
    let spec = std::fs::read_to_string(directory.path().join("spec")).unwrap_or_default();
    let layer: String = spec.lines().fold(LAYER.to_owned(), |layer, line| format!("{layer}  {line}\n"));
    std::fs::create_dir(directory.path().join("prod")).unwrap();
    std::fs::write(directory.path().join("prod/app.yaml"), layer).unwrap();
    std::fs::write(directory.path().join(".seaworthy.yaml"), "flux: '2.8'").unwrap();
    if is_real {
        return real(directory.path(), "app", "prod/app.yaml");
    }
    of_layer(&printed(seaworthy(directory.path()).args(["render", "--target", "prod"]).output().unwrap()), "app")
}

fn cases(is_real: bool) -> String {
    run_cases(&read("flux/cases.txt"), |case| build(case, is_real))
}

#[test]
fn layers_give_what_flux_gave() {
    assert_recorded("flux/cases.recorded.txt", &cases(false));
}

#[test]
#[ignore = "needs flux"]
fn the_cases_were_recorded_from_flux() {
    check_recording("flux/cases.recorded.txt", &cases(true));
}

/// A dry run leaves `substituteFrom` out, so the case that has it cannot be compared.
#[test]
#[ignore = "needs flux"]
fn the_acceptance_cases_agree_with_flux() {
    let layers = [
        ("objects-made-at-run-time", "apps"),
        ("post-renderer-missing-parent", "controllers"),
        ("post-renderer-overwrites", "controllers"),
        ("service-account-not-created", "controllers"),
        ("unread-value", "controllers"),
    ];
    for (case, layer) in layers {
        let root = tempfile::tempdir().unwrap();
        let copied = Command::new("cp")
            .arg("-R")
            .arg(common::fixture("cases").join(case).join("repo/."))
            .arg(root.path())
            .status();
        assert!(copied.unwrap().success());
        let ours = seaworthy(root.path()).args(["render", "--target", "prod"]).output().unwrap().stdout;
        let expected = real(root.path(), layer, "clusters/prod/sync.yaml");
        assert!(expected.contains("kind:"), "{case}");
        assert_eq!(of_layer(&String::from_utf8(ours).unwrap(), layer), expected, "{case}");
    }
}
