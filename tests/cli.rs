//! The command line as a user meets it: exit statuses, paths, config, standard input and output.

mod common;

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use common::{project, seaworthy};
use insta::assert_snapshot;
use serde_json::Value;

const OVERLAYS: &str = "\
#- base/kustomization.yaml
resources: [settings.yaml]
#- base/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  mode: fast
#- dev/kustomization.yaml
resources: [../base]
patches:
  - target: {name: setings}
    patch: '- {op: remove, path: /data}'
#- prod/kustomization.yaml
resources: [../base]
namespace: shop
patches:
  - target: {name: settings}
    patch: |
      - op: add
        path: /data/region
        value: north
#- edge/kustomization.yaml
resources: ['https://git.example.com/edge.git']
";

/// Its status, and all that it prints.
fn run(directory: &Path, arguments: &str) -> (i32, String) {
    let output = seaworthy(directory).args(arguments.split(' ')).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn findings(directory: &Path, arguments: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(&run(directory, &format!("lint --format json{arguments}")).1).unwrap();
    let line = |it: &Value| {
        format!("{} {}:{}:{}", it["severity"].as_str().unwrap(), it["file"].as_str().unwrap(), it["line"], it["column"])
    };
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_readme_shows_a_finding_of_its_example() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let readme = std::fs::read_to_string(root.join("README.md")).unwrap();
    let shown: Vec<&str> = readme.split("```text\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    let (status, output) = run(root, "lint examples/shop");
    assert!(status == 1 && shown.len() == 2 && shown.iter().all(|part| output.contains(part)), "{output}");
}

#[test]
fn the_docs_list_every_rule() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let rules = run(Path::new("."), "rules --format json").1;
    let rules: Value = serde_json::from_str(&rules).unwrap();
    let row = |rule: &Value| {
        let [name, severity, summary] = ["name", "severity", "summary"].map(|field| rule[field].as_str().unwrap());
        match rule["pack"].as_str() {
            Some(pack) => {
                format!("| [{name}](../rules/policy/{pack}.yaml) | {severity}, with `{pack}` | {summary} |\n")
            }
            None => format!("| [{name}](../rules/{name}.md) | {severity} | {summary} |\n"),
        }
    };
    let page = std::fs::read_to_string(root.join("docs/rules.md")).unwrap();
    let head = page.split_inclusive("|---|---|---|\n").next().unwrap();
    let fresh = head.to_owned() + &rules["rules"].as_array().unwrap().iter().map(row).collect::<String>();
    if std::env::var_os("SEAWORTHY_RECORD").is_some_and(|value| value == "1") {
        return std::fs::write(root.join("docs/rules.md"), fresh).unwrap();
    }
    assert!(page == fresh, "docs/rules.md is stale: run this test with SEAWORTHY_RECORD=1");
}

#[test]
fn the_status_follows_fail_on_and_the_config() {
    let directory = project(OVERLAYS);
    let status = |arguments: &str| run(directory.path(), arguments).0;
    assert_eq!(
        ["lint", "lint --fail-on warning", "lint --fail-on unchecked", "lint prod --fail-on warning,unchecked"]
            .map(status),
        [0, 1, 1, 0]
    );
    assert_eq!(["lint absent", "lint --format xml", "explain patch/no-tagret", "render ."].map(status), [2; 4]);
    for (rules, expected) in
        [("patch: error", 1), ("patch: error, patch/no-target: off", 0), ("patch/no-target: note", 0)]
    {
        std::fs::write(directory.path().join(".seaworthy.yaml"), format!("rules: {{{rules}}}")).unwrap();
        assert_eq!(status("lint --fail-on warning"), expected, "{rules}");
    }
    assert_eq!(findings(directory.path(), ""), [""; 0]);
    assert_eq!(findings(directory.path(), " --notes"), ["note dev/kustomization.yaml:3:14"]);
}

#[test]
fn paths_keep_the_findings_that_touch_them() {
    let directory = project(&format!("{OVERLAYS}#- .git/HEAD\n"));
    let expected = ["warning dev/kustomization.yaml:3:14"];
    assert_eq!(findings(&directory.path().join("prod"), ""), expected, "the root is found upward");
    assert_eq!(findings(directory.path(), " base/settings.yaml"), expected, "a label touches it");
    assert_eq!(findings(directory.path(), " prod"), [""; 0]);
}

#[test]
fn a_bad_config_is_shown_with_its_line_and_a_suggestion() {
    let refusal = |config: &str| {
        let (status, output) = run(project(&format!("#- .seaworthy.yaml\n{config}\n")).path(), "lint");
        assert_eq!(status, 2);
        output
    };
    assert_snapshot!(refusal("kubernetes: 1.30\nexlude: [examples/**]"), @r"
    error: unknown key `exlude`
      ┌─ .seaworthy.yaml:2:1
      │
    2 │ exlude: [examples/**]
      │ ^^^^^^
      │
      = help: did you mean `exclude`?
    ");
    assert!(refusal("rules: {patch/no-tagret: off}").contains("did you mean `patch/no-target`?"));
    assert!(refusal("identities: [{subject: a, never: [{verb: [get]}]}]").contains("did you mean `verbs`?"));
    assert!(refusal("exclude: {a: b}").contains("expected a string, found a map"));
    assert!(refusal("version: 2").contains("reads format version 1"));
}

#[test]
fn standard_input_is_a_target_of_its_own() {
    let directory = project(OVERLAYS);
    let mut child =
        seaworthy(directory.path()).args(["lint", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(b"{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\nkind: [\n")
        .unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(
        output.contains("<stdin>:3") && output.contains("1 target, 1 object: 1 error, 0 warnings, 0 unchecked in "),
        "{output}"
    );
}

#[test]
fn render_says_who_set_each_field_and_fails_where_kustomize_would() {
    let directory = project(OVERLAYS);
    assert_snapshot!(run(directory.path(), "render prod --origins").1, @r"
    apiVersion: v1  # base/settings.yaml:1
    data:  # base/settings.yaml:5
      mode: fast  # base/settings.yaml:6
      region: north  # prod/kustomization.yaml:8
    kind: ConfigMap  # base/settings.yaml:2
    metadata:  # base/settings.yaml:3
      name: settings  # base/settings.yaml:4
      namespace: shop  # prod/kustomization.yaml:2
    ");
    assert_eq!(run(directory.path(), "render --target prod"), run(directory.path(), "render prod"));
    let (status, output) = run(directory.path(), "render edge");
    assert!(status == 1 && output.contains("not available offline"), "{output}");
}

#[test]
fn targets_lists_what_was_found() {
    assert_snapshot!(run(project(OVERLAYS).path(), "targets").1, @r"
    NAME  KIND           OBJECTS  UNCHECKED  PATH  STANDING
    dev   kustomization  1        0          dev   standalone
    edge  kustomization  0        1          edge  standalone
    prod  kustomization  1        0          prod  standalone
    ");
}

#[test]
fn the_load_restrictor_is_one_warning_that_the_config_can_lift() {
    let directory = project(&format!(
        "{OVERLAYS}#- dev/kustomization.yaml\nresources: [../base/settings.yaml]\n#- test/kustomization.yaml\nresources: [../base/settings.yaml]\n"
    ));
    assert_eq!(findings(directory.path(), ""), ["warning dev/kustomization.yaml:1:13"]);
    std::fs::write(directory.path().join(".seaworthy.yaml"), "kustomize: {loadRestrictor: none}").unwrap();
    assert_eq!(findings(directory.path(), ""), [""; 0]);
}

#[cfg(unix)]
#[test]
fn lint_reads_nothing_outside_the_project() {
    let directory = project(
        "#- outside.yaml\nhidden: [\n#- repo/.seaworthy.yaml\n#- repo/kustomization.yaml\nresources: [../outside.yaml, link.yaml]\n",
    );
    std::os::unix::fs::symlink("../outside.yaml", directory.path().join("repo/link.yaml")).unwrap();
    let (status, output) = run(directory.path(), "lint repo");
    assert!(status == 0 && output.contains("2 unchecked") && !output.contains("hidden"), "{output}");
}

#[test]
fn policies_are_tested_listed_and_explained() {
    let directory = project(
        "\
#- .seaworthy.yaml
{policies: [own.yaml, gitops], rules: {policy/named: warning}}
#- own.yaml
policies:
  - id: named
    description: A name is short.
    match: {kinds: ConfigMap}
    expression: size(object.metadata.name) < 4
    message: its name is long
    examples:
      valid:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: long}}
      invalid:
        - {apiVersion: v1, kind: Secret, metadata: {name: long}}
  - {id: untested, expression: 'true', message: m}
",
    );
    let (status, output) = run(directory.path(), "test");
    assert_eq!(status, 1);
    assert_snapshot!(output, @"
    error: policy/named reports an example that is listed as valid
       ┌─ own.yaml:10:56
       │
     2 │   - id: named
       │         ----- the policy
       ·
    10 │         - {apiVersion: v1, kind: ConfigMap, metadata: {name: long}}
       │                                                        ^^^^^^^^^^
       │
       = ConfigMap long: its name is long

    error: policy/named does not report an example that is listed as invalid
       ┌─ own.yaml:12:12
       │
    12 │         - {apiVersion: v1, kind: Secret, metadata: {name: long}}
       │            ^^^^^^^^^^^^^^ `match` and `exclude` leave it out

    1 of 3 examples passed. Without examples: policy/untested.
    ");
    assert_eq!(["test gitops", "test own.yaml", "test absent.yaml"].map(|it| run(directory.path(), it).0), [0, 1, 2]);
    assert_eq!(run(project("").path(), "test").0, 2);
    assert!(
        run(directory.path(), "rules")
            .1
            .lines()
            .any(|line| line.starts_with("policy/named ") && line.ends_with("A name is short."))
    );
    assert!(run(directory.path(), "explain policy/named").1.contains("size(object.metadata.name) < 4"));
    assert!(run(directory.path(), "explain policy/privileged").1.contains("Pack: pod-security-baseline."));
}
