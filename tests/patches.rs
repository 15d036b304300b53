//! Patches outside kustomize: `kubectl patch`, `set` and `scale`, beside a real API server, and Kyverno's.

mod common;

use std::process::Command;

use common::marked::{assert_cases_marked, assert_marked};
use common::{fixture, read};

fn commands() -> Vec<String> {
    read("patches/commands.sh").lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
}

#[test]
fn a_command_is_applied_to_the_object_that_the_script_applies() {
    let objects = read("patches/objects.yaml");
    let case = |command: &String| {
        format!(
            "## {command}\n#- objects.yaml\n{objects}#- deploy.sh\nset -e\nkubectl apply -f objects.yaml\n{command}\n"
        )
    };
    assert_cases_marked(&commands().iter().map(case).collect::<String>(), &["patch/"]);
}

#[test]
#[ignore = "needs kubectl, kube-apiserver and etcd"]
fn kubectl_fails_on_what_is_marked_and_nothing_else() {
    let script = r#"objects=$1; shift
        for command; do
          kubectl delete --ignore-not-found -f "$objects" >&2 && kubectl apply -f "$objects" >&2 || exit
          sh -c "$command" >&2 && echo "passes: $command" || echo "fails: $command"
        done"#;
    let mut run = Command::new("tools/with-apiserver");
    let output =
        run.args(["sh", "-c", script, "sh"]).arg(fixture("patches/objects.yaml")).args(commands()).output().unwrap();
    let verdict = |command: &String| {
        let fails = command.contains("# <- error") || command.contains("(fails)");
        format!("{}: {command}\n", if fails { "fails" } else { "passes" })
    };
    let expected: String = commands().iter().map(verdict).collect();
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_policy_is_applied_to_the_objects_that_it_matches() {
    assert_marked("patches/kyverno.txt", &["patch/"]);
}
