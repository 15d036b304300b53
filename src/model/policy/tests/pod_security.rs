//! The Pod Security packs against the API server's own Pod Security admission, control by control.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::analysis::Analysis;
use crate::model::policy::Policies;
use crate::testing::{ask_admission, assert_same_lines, check_recording, node, with_project, workspace};

const RECORDING: &str = "fixtures/policy/pods.txt";
const LEVELS: [(&str, &str); 3] = [("baseline", "1.30"), ("baseline", "1.34"), ("restricted", "1.34")];

/// Each policy with the server's name for its control, and the name at the restricted level if that is another.
const CONTROLS: [(&str, &str, &str); 18] = [
    ("added-capabilities", "non-default capabilities", "unrestricted capabilities"),
    ("apparmor-profile", "forbidden AppArmor profile", ""),
    ("drop-capabilities", "unrestricted capabilities", ""),
    ("host-namespaces", "host namespaces", ""),
    ("host-path", "hostPath volumes", "restricted volume types"),
    ("host-ports", "hostPort", ""),
    ("host-probes", "probe or lifecycle host", ""),
    ("host-process", "hostProcess", ""),
    ("missing-seccomp", "seccompProfile", ""),
    ("privilege-escalation", "allowPrivilegeEscalation != false", ""),
    ("privileged", "privileged", ""),
    ("proc-mount", "procMount", ""),
    ("root-user", "runAsUser=0", ""),
    ("run-as-non-root", "runAsNonRoot != true", ""),
    ("seccomp-unconfined", "seccompProfile", ""),
    ("selinux-options", "seLinuxOptions", ""),
    ("unsafe-sysctls", "forbidden sysctls", ""),
    ("volume-types", "restricted volume types", ""),
];

fn patches() -> Vec<String> {
    let text = std::fs::read_to_string(RECORDING).unwrap();
    text.lines().filter_map(|line| Some(line.rsplit_once('\t')?.1.to_owned())).collect()
}

fn pod(patch: &str, name: usize) -> Value {
    let container = |name| {
        json!({"name": name, "image": "web:1",
               "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}})
    };
    let mut parts = json!({
        "metadata": {"name": format!("pod-{name}")}, "main": container("main"), "init": container("init"),
        "spec": {"securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}}},
    });
    json_patch::merge(&mut parts, &node(patch).to_json());
    parts["spec"]["containers"] = json!([parts["main"]]);
    parts["spec"]["initContainers"] = json!([parts["init"]]);
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": parts["metadata"], "spec": parts["spec"]})
}

/// The recording, with the controls that `broken` gives for each level and pod.
fn table(broken: impl Fn(usize, usize) -> BTreeSet<String>) -> String {
    let mut cases = 0..;
    let line = |line: &str| {
        let Some((_, patch)) = line.rsplit_once('\t') else { return format!("{line}\n") };
        let case = cases.next().unwrap();
        let cells = [0, 1, 2].map(|level| Vec::from_iter(broken(level, case)).join(", "));
        format!("{}\t{patch}\n", cells.map(|cell| if cell.is_empty() { "ok".to_owned() } else { cell }).join("\t"))
    };
    std::fs::read_to_string(RECORDING).unwrap().lines().map(line).collect()
}

#[test]
fn the_packs_give_the_recorded_verdicts() {
    let pods: String = patches().iter().enumerate().map(|(name, it)| format!("---\n{}\n", pod(it, name))).collect();
    let found = LEVELS.map(|(level, version)| {
        let config = format!("{{kubernetes: '{version}', policies: [pod-security-{level}]}}");
        let report = with_project(&format!("#- .seaworthy.yaml\n{config}\n#- pods.yaml\n{pods}"), |project| {
            crate::lint::lint_with(&Analysis::new(project), |rule| rule.starts_with("policy/"))
        });
        assert_eq!(report.unchecked, []);
        report.findings
    });
    let ours = table(|level, case| {
        let about_it = found[level].iter().filter(|it| it.finding.message.starts_with(&format!("Pod pod-{case}:")));
        let rows =
            about_it.map(|it| CONTROLS.iter().find(|row| it.rule.strip_prefix("policy/") == Some(row.0)).unwrap());
        rows.map(|row| if level == 2 && !row.2.is_empty() { row.2 } else { row.1 }.to_owned()).collect()
    });
    assert_same_lines(&std::fs::read_to_string(RECORDING).unwrap(), &ours);

    let tried: BTreeSet<&str> = found.iter().flatten().map(|it| it.rule.as_str()).collect();
    let all = Policies::built_in(&workspace("").files).collect::<Vec<_>>();
    let untried = all.iter().filter(|it| it.pack.unwrap().starts_with("pod-") && !tried.contains(&*it.name));
    // This one came with Kubernetes 1.35.
    assert_eq!(untried.map(|it| &it.name).collect::<Vec<_>>(), ["policy/proc-mount-in-user-namespace"]);
}

#[test]
#[ignore = "needs kube-apiserver"]
fn the_server_gives_the_recorded_verdicts() {
    let mut create = Vec::new();
    let mut pods = Vec::new();
    let patches = patches();
    for (position, (level, version)) in LEVELS.into_iter().enumerate() {
        let name = format!("level-{position}");
        let labels = json!({"pod-security.kubernetes.io/enforce": level,
                            "pod-security.kubernetes.io/enforce-version": format!("v{version}")});
        create.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}));
        create.push(
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": name}}),
        );
        for (case, patch) in patches.iter().enumerate() {
            let mut pod = pod(patch, case);
            pod["metadata"]["namespace"] = json!(name);
            pods.push(pod);
        }
    }
    let answers = ask_admission(&create, &pods);
    // Each reason is followed by its details in brackets.
    let reason = regex::Regex::new(r"(?:^|\), )([^(]+) \(").unwrap();
    let real = table(|level, case| {
        let Some(refusal) = answers["try"][level * patches.len() + case]["refusal"]["message"].as_str() else {
            return BTreeSet::new();
        };
        let (_, reasons) = refusal.split_once("violates PodSecurity").unwrap_or_else(|| panic!("{refusal}"));
        let reasons = reason.captures_iter(reasons.split_once("\": ").unwrap().1);
        reasons.map(|found| found[1].replace("profiles", "profile")).collect()
    });
    check_recording(RECORDING, &real);
}
