//! The output formats, and what steers the output.

use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::json;

use crate::common::{project, seaworthy};
use crate::{finish, pod, read, run, write};

/// The project lies below the top of its git repository.
const NESTED: &str = "\
#- .git/HEAD
#- k8s/.seaworthy.yaml
#- k8s/my app/kustomization.yaml
resources: [pod.yaml, 'https://git.example.com/edge.git']
configMapGenerator: [{name: settings, literals: [URL=a]}]
#- k8s/my app/pod.yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - {name: web, image: é, env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: URI}}}]}
";

#[test]
fn sarif_has_related_locations_and_fingerprints_that_survive_a_move() {
    let directory = project(NESTED);
    let sarif = || run(&directory.path().join("k8s"), "lint --format sarif").json()["runs"][0].clone();
    let before = sarif();
    let result = &before["results"][0];
    assert_eq!(
        before["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        result["ruleId"]
    );
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "k8s/my%20app/pod.yaml", "uriBaseId": "%SRCROOT%"},
               "region": {"startLine": 6, "startColumn": 96, "endLine": 6, "endColumn": 99}})
    );
    assert_eq!(result["relatedLocations"][0]["message"]["text"], "has: URL");
    assert_eq!(before["invocations"][0]["toolExecutionNotifications"].as_array().unwrap().len(), 1);
    write(
        directory.path(),
        "k8s/my app/pod.yaml",
        format!("# moved\n{}", read(directory.path(), "k8s/my app/pod.yaml")),
    );
    assert_eq!(sarif()["results"][0]["partialFingerprints"], result["partialFingerprints"]);
    assert_eq!(run(project("").path(), "lint --format sarif").json()["runs"][0]["results"], json!([]));
}

#[test]
fn github_gets_annotations_and_a_summary() {
    let directory = project(&format!("{NESTED}#- summary\nearlier step\n"));
    let mut command = seaworthy(&directory.path().join("k8s"));
    let output = finish(
        command.args(["lint", "--format", "github"]).env("GITHUB_STEP_SUMMARY", directory.path().join("summary")),
    );
    assert_eq!(output.status, 1);
    assert_snapshot!("github", output.out + &read(directory.path(), "summary"));
}

#[test]
fn junit_has_a_case_for_each_finding_and_one_for_none() {
    let all = run(&project(NESTED).path().join("k8s"), "lint --format junit").out;
    assert_snapshot!(
        "junit",
        all + &run(project("#- kustomization.yaml\nresources: []\n").path(), "lint --format junit").out
    );
}

#[cfg(unix)]
#[test]
fn text_from_the_repository_stays_text() {
    let hostile = r"x\n::error::a\r\n  ::warning::b ##[error]c \e[2J\x9b\u202e\0 <img src=x> ]]> [d](e) {0} %0A ``` @f";
    let directory = project("");
    let kustomization = format!(
        "resources: [\"{hostile}\", \"https://a.example/{hostile}\"] # ##[group]\u{202e}\nconfigMapGenerator: [{{name: a}}]\n\
         patches: [{{target: {{name: a}}, patch: '[{{op: add, path: /a/b, value: \"{hostile}\"}}]'}}]\n"
    );
    write(directory.path(), "a\n::error::,b\u{1b}[1m/kustomization.yaml", kustomization + "namspace: a\n");
    for format in ["text", "json", "sarif", "github", "junit", "text --fix --dry-run"] {
        let mut command = seaworthy(directory.path());
        command.args(["lint", "--format"]).args(format.split(' '));
        let output = finish(command.env("GITHUB_STEP_SUMMARY", directory.path().join("summary")));
        let text = output.out + &output.err;
        assert!(output.status == 1 && text.contains("src=x"), "{format}: {text}");
        assert!(!text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{format}: {text:?}");
        assert!(!text.contains("##["), "{format}: {text}");
        let is_own = |line: &str| format == "github" && line.starts_with("::error file=a%0A?%3Aerror%3A%3A%2Cb?[1m/");
        assert!(text.lines().all(|line| !line.trim_start().starts_with("::") || is_own(line)), "{format}: {text}");
        assert!(format != "sarif" || (text.contains(r"\\[d\\](e) {{0}}") && !text.contains(" [d](e)")), "{text}");
    }
    let summary = read(directory.path(), "summary");
    let events: Vec<_> = pulldown_cmark::Parser::new(&summary).collect();
    let is_code = |event: &pulldown_cmark::Event| matches!(event, pulldown_cmark::Event::Code(_));
    let (inside, outside): (Vec<_>, Vec<_>) = events.into_iter().partition(is_code);
    assert!(format!("{inside:?}").contains("<img") && !format!("{outside:?}").contains("img"), "{summary}");
}

#[test]
fn a_large_result_groups_repeats_and_sums_up_what_is_unchecked() {
    let directory = project("");
    for number in 0..30 {
        let fault = if number < 28 { "stdin: 'true'" } else { "tty: [a]" };
        write(directory.path(), &format!("{number:02}/pod.yaml"), pod("web", &[]).replace("envFrom:", fault));
        let remote = format!("resources: ['https://git.example.com/{}.git']\n", number.min(5));
        write(directory.path(), &format!("remote/{number:02}/kustomization.yaml"), remote);
    }
    let text = run(directory.path(), "lint").out;
    assert_eq!(text.matches("┌─").count(), 3);
    assert_snapshot!(
        "large",
        text[text.find("error[schema/wrong-type]: 27 more").unwrap()..].rsplit_once(" in ").unwrap().0
    );
    let all = run(directory.path(), "lint --no-group --unchecked").out;
    assert_eq!((all.matches("┌─").count(), all.matches("unchecked: ").count()), (30, 30));
}

#[test]
fn quiet_prints_only_findings_and_jobs_change_nothing() {
    let directory = project(NESTED);
    let root = directory.path().join("k8s");
    let quiet = run(&root, "lint --quiet").out;
    assert!(quiet.starts_with("error[") && !quiet.contains("unchecked"), "{quiet}");
    assert_eq!(run(project("").path(), "-q lint").out, "");
    assert_eq!(run(&root, "lint -q --jobs 1").out, run(&root, "lint -q -j 7").out);
    assert_eq!(run(&root, "lint --jobs 0").status, 2);
    assert!(run(&root, "lint --color always").out.contains('\u{1b}'));
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(run(project("").path(), &format!("completions {shell}")).out.contains("write-baseline"), "{shell}");
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_status_nor_standard_error() {
    let directory = project(&format!("#- kustomization.yaml\nresources:\n{}", "  - gone.yaml\n".repeat(300)));
    let commands = ["text --no-group", "json", "sarif", "github", "junit"].map(|it| (format!("lint --format {it}"), 1));
    for (arguments, status) in
        commands.into_iter().chain(["completions zsh", "rules", "--help"].map(|it| (it.to_owned(), 0)))
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = seaworthy(directory.path());
        let output =
            finish(command.args(arguments.split(' ')).env_remove("GITHUB_STEP_SUMMARY").stdout(Stdio::from(writer)));
        assert_eq!((output.status, &*output.err), (status, ""), "{arguments}");
    }
}

#[test]
fn sarif_has_the_fingerprint_and_no_more_locations_than_github_takes() {
    let pod = |at| {
        format!(
            "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: p{at}}}, spec: {{serviceAccountName: gone, containers: [{{name: a, image: a}}]}}}}\n"
        )
    };
    let sync = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: flux-system}, \
                spec: {interval: 1m, prune: true, path: ./apps, targetNamespace: default, sourceRef: {kind: GitRepository, name: flux-system}}}";
    let directory =
        project(&format!("#- prod/sync.yaml\n{sync}\n#- apps/pods.yaml\n{}", (0..120).map(pod).collect::<String>()));
    let result = run(directory.path(), "lint --format sarif").json()["runs"][0]["results"][0].take();
    assert!(result["relatedLocations"].as_array().unwrap().len() < 100, "{result}");
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap().ends_with(":1"));
}
