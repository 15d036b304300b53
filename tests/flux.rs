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

/// The files of the project on which ignore patterns are tried, without `app/` and `.yaml`.
const SAMPLES: [&str; 8] = ["a", "b", "a/a", "a/b/c", "a/b/a/c", "a/x/b/c", "b/a", "c/ab/d"];

/// Each line of a case is a pattern. `flux build artifact` has the matcher of source-controller.
fn kept_by(patterns: &str, is_real: bool) -> String {
    let manifest = |name: &str| {
        format!("#- app/{name}.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {}}}\n", name.replace('/', "."))
    };
    let samples: String = SAMPLES.map(manifest).concat();
    let directory = project(&format!("#- prod/app.yaml\n{LAYER}#- .sourceignore\n{patterns}{samples}"));
    let root = directory.path();
    let listing = if is_real {
        let patterns = Vec::from_iter(patterns.lines()).join(",");
        let arguments = ["build", "artifact", "--path", ".", "--output", "out.tgz", "--ignore-paths", &patterns];
        assert!(Command::new("flux").args(arguments).current_dir(root).output().unwrap().status.success());
        printed(Command::new("tar").args(["-tzf", "out.tgz"]).current_dir(root).output().unwrap())
    } else {
        printed(seaworthy(root).args(["render", "--target", "prod"]).output().unwrap())
    };
    let is_kept = |name: &&str| {
        let spellings = [format!("app/{name}.yaml"), format!("  name: {}", name.replace('/', "."))];
        listing.lines().any(|line| spellings.iter().any(|spelling| line == spelling))
    };
    Vec::from_iter(SAMPLES.into_iter().filter(is_kept)).join(" ") + "\n"
}

/// The name of a case is its patterns, with spaces between them.
fn ignore_cases(is_real: bool) -> String {
    let cases = read("flux/ignore-patterns.txt");
    cases.lines().map(|case| format!("## {case}\n{}", kept_by(&(case.replace(' ', "\n") + "\n"), is_real))).collect()
}

#[test]
fn ignore_patterns_keep_what_flux_kept() {
    assert_recorded("flux/ignore-patterns.recorded.txt", &ignore_cases(false));
}

#[test]
#[ignore = "needs flux"]
fn the_ignore_patterns_were_recorded_from_flux() {
    check_recording("flux/ignore-patterns.recorded.txt", &ignore_cases(true));
}

#[cfg(unix)]
#[test]
fn an_artifact_has_no_links() {
    let files = format!(
        "#- prod/app.yaml\n{LAYER}#- app/kustomization.yaml\nresources: [shared]\n#- base/kustomization.yaml\nresources: []\n"
    );
    let directory = project(&files);
    std::os::unix::fs::symlink("../base", directory.path().join("app/shared")).unwrap();
    let report = String::from_utf8(seaworthy(directory.path()).arg("lint").output().unwrap().stdout).unwrap();
    assert!(report.contains("shared is not in the artifact") && report.contains("drops symbolic links"), "{report}");
}

/// Objects with an unknown field, each with whether Flux applies it all the same.
const WITH_UNKNOWN_FIELDS: [(&str, &str, bool); 3] = [
    ("v1", "ConfigMap", true),
    ("rbac.authorization.k8s.io/v1", "Role", false),
    ("source.toolkit.fluxcd.io/v1", "HelmRepository", false),
];

fn with_unknown_field(api_version: &str, kind: &str) -> tempfile::TempDir {
    let spec = if kind == "HelmRepository" { "spec: {url: 'https://charts.example.com'}\n" } else { "" };
    project(&format!(
        "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- prod/app.yaml\n{LAYER}#- app/object.yaml\n\
         apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a, namespace: default}}\n{spec}unheard: of\n"
    ))
}

#[test]
fn a_finding_says_where_flux_drops_an_unknown_field() {
    for (api_version, kind, is_applied) in WITH_UNKNOWN_FIELDS {
        let directory = with_unknown_field(api_version, kind);
        let output = seaworthy(directory.path()).arg("lint").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("has the unknown field `unheard`"), "{report}");
        assert_eq!(report.contains("Flux drops the field"), is_applied, "{report}");
    }
}

#[test]
#[ignore = "needs flux and kube-apiserver"]
fn flux_drops_just_those_unknown_fields() {
    let directories = WITH_UNKNOWN_FIELDS.map(|(api_version, kind, _)| with_unknown_field(api_version, kind));
    let script = r#"flux install --export | kubectl apply -f - >&2
        kubectl wait --for=condition=Established crd --all >&2
        kubectl apply -f "$1/prod/app.yaml" >&2
        for root; do flux diff kustomization app --path "$root/app" --progress-bar=false 2>&1 | head -n 1; done"#;
    let mut command = Command::new("tools/with-apiserver");
    let output =
        command.args(["sh", "-c", script, "sh"]).args(directories.iter().map(|it| it.path())).output().unwrap();
    let answers = String::from_utf8_lossy(&output.stdout);
    assert_eq!(answers.lines().count(), WITH_UNKNOWN_FIELDS.len(), "{}", String::from_utf8_lossy(&output.stderr));
    for (answer, (_, _, is_applied)) in answers.lines().zip(WITH_UNKNOWN_FIELDS) {
        let expected = if is_applied { "/default/a created" } else { ".unheard: field not declared in schema" };
        assert!(answer.ends_with(expected), "{answer}");
    }
}
