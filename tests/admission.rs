//! Admission beside the real API server, Kyverno, conftest and OPA.
//!
//! In a case, each line of `a/tried.yaml` is one object, and `a/setup.yaml` has what judges them. The real tool must
//! refuse an object that is marked with an error, and warn of one that is marked with a warning. `(refused)` stands
//! where the tool refuses and we only warn, since a cluster may have more than the case shows.

mod common;

use std::fs;
use std::process::Command;

use common::marked::assert_marked;
use common::{project, read, seaworthy, sections};
use serde_json::{Value, json};

#[test]
fn the_plugins_of_the_server_are_applied() {
    assert_marked("admission/server.txt", &["policy/"]);
}

#[test]
fn kyverno_policies_are_applied() {
    assert_marked("admission/kyverno.txt", &["policy/"]);
}

#[test]
fn conftest_policies_are_applied() {
    assert_marked("admission/conftest.txt", &["policy/"]);
}

#[test]
fn policies_see_the_cluster_and_what_is_unknown_in_it() {
    assert_marked("admission/cluster.txt", &["policy/", "settings/"]);
}

/// `setup` runs once in each case. `judge` runs for each object, which is in the file `$object`.
/// `wrapper` is a command that runs them all.
fn assert_tool_agrees(fixture: &str, wrapper: &mut Command, setup: &str, judge: &str) {
    let mut expected = String::new();
    let mut directories = Vec::new();
    for (_, case) in sections(&read(fixture), "## ") {
        let directory = project(&case);
        let tried = fs::read_to_string(directory.path().join("a/tried.yaml")).unwrap();
        for (number, line) in tried.lines().filter(|line| *line != "---").enumerate() {
            fs::write(directory.path().join(format!("object-{number:02}.yaml")), format!("# tried\n{line}\n")).unwrap();
            let verdict = match line {
                _ if line.contains("# <- error") || line.contains("(refused)") => "refused",
                _ if line.contains("# <- warning") => "warned",
                _ => "admitted",
            };
            expected += &format!("{verdict} {line}\n");
        }
        directories.push(directory);
    }
    let script = format!(
        r#"for case; do
             cd "$case" && {{ {setup}; }} >&2 || exit
             for object in object-*.yaml; do
               if ! {judge} >said 2>&1; then verdict=refused
               elif grep -qE '^(Warning:|WARN)' said; then verdict=warned
               else verdict=admitted; fi
               cat said >&2
               echo "$verdict $(tail -n 1 "$object")"
             done
           done"#
    );
    let output =
        wrapper.args(["sh", "-c", &script, "sh"]).args(directories.iter().map(|it| it.path())).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    let differing: Vec<&str> = said.lines().filter(|line| !expected.contains(line)).collect();
    assert!(said == expected, "{differing:#?}\n{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs kubectl, kube-apiserver and etcd"]
fn the_server_refuses_what_is_marked_and_nothing_else() {
    // No controller runs, so this makes the default accounts and the status of quotas. The server reads new policies
    // once a second.
    let setup = r#"kubectl apply -f a/setup.yaml &&
        for namespace in $(kubectl get namespaces -o name); do
          kubectl create serviceaccount default -n "${namespace#*/}" 2>/dev/null
        done
        kubectl get quota -A -o json | python3 -c '
import json, sys
quotas = json.load(sys.stdin)
for quota in quotas["items"]:
    quota["status"] = {"hard": quota["spec"]["hard"], "used": dict.fromkeys(quota["spec"]["hard"], "0")}
json.dump(quotas, sys.stdout)' | kubectl replace --subresource=status -f - ; sleep 3"#;
    let flags =
        "--feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true";
    let mut server = Command::new("tools/with-apiserver");
    let judge = "kubectl create --dry-run=server -f $object";
    assert_tool_agrees("admission/server.txt", server.env("APISERVER_FLAGS", flags), setup, judge);
}

#[test]
#[ignore = "needs kyverno"]
fn kyverno_refuses_what_is_marked_and_nothing_else() {
    let judge =
        "kyverno apply a/setup.yaml $(ls a/exception.yaml 2>/dev/null | sed s/^/--exception=/) --resource $object";
    assert_tool_agrees("admission/kyverno.txt", &mut Command::new("env"), "true", judge);
}

#[test]
#[ignore = "needs conftest"]
fn conftest_refuses_what_is_marked_and_nothing_else() {
    assert_tool_agrees("admission/conftest.txt", &mut Command::new("env"), "true", "conftest test --no-color $object");
}

#[test]
fn the_tests_of_other_engines_are_run() {
    let directory = project(&read("admission/suites.txt"));
    let expected = [
        ("kyverno", [2, 1, 0], 9),
        ("gator", [1, 1, 0], 9),
        ("rego", [1, 1, 0], 5),
        ("network", [0, 0, 1], 3),
        ("endless", [0, 0, 1], 3),
    ];
    for (suite, [passed, failed, unchecked], line) in expected {
        let output = seaworthy(directory.path()).args(["test", suite, "--format", "json"]).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let summary = json!({"passed": passed, "failed": failed, "unchecked": unchecked, "errors": 0});
        assert_eq!(report["summary"], summary, "{suite}: {report}");
        assert_eq!(report["results"][0]["line"], line, "{suite}");
        assert_eq!(output.status.code(), Some(failed), "{suite}");
    }
}

#[test]
#[ignore = "needs kyverno and opa"]
fn their_own_runners_count_the_same() {
    let directory = project(&read("admission/suites.txt"));
    for (program, suite, counts) in
        [("kyverno", "kyverno", "2 tests passed and 1 tests failed"), ("opa", "rego", "PASS: 1/2\nFAIL: 1/2")]
    {
        let output = Command::new(program).args(["test", suite]).current_dir(directory.path()).output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(said.contains(counts), "{said}");
    }
}

#[test]
fn rego_is_read_as_opa_reads_it() {
    let directory = project(&format!("#- a_test.rego\n{}", read("admission/departures_test.rego")));
    let output = seaworthy(directory.path()).args(["test", "."]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "10 of 10 expected results passed.\n");
}

#[test]
#[ignore = "needs opa"]
fn opa_passes_the_same_tests() {
    let tests = common::fixture("admission/departures_test.rego");
    let output = Command::new("opa").args(["test", "--v0-compatible"]).arg(tests).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "PASS: 10/10\n");
}

#[test]
fn broken_rego_gives_one_error_at_its_line() {
    let directory = project("#- a_test.rego\npackage a\n\ntest_a if { true }\n\ntest_b if { 1 == == 1 }\n");
    let output = seaworthy(directory.path()).args(["test", ".", "--format", "json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&report["summary"]["errors"], &report["results"][0]["line"]), (&json!(1), &json!(5)));
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}
