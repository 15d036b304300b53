use super::edited;
use crate::analysis::Analysis;
use crate::base::config::Config;
use crate::lint::lint;
use crate::lint::since::Before;
use crate::project::{Options, Project};
use crate::testing::{with_project, workspace};

/// `dev` lacks the key that the pod reads, and one file is not included.
const PROJECT: &str = "\
#- base/kustomization.yaml
resources: [pod.yaml, other.yaml]
#- base/other.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: other}}
#- base/forgotten.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: unused}}
#- base/pod.yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: url}}}]
#- dev/kustomization.yaml
resources: [../base]
configMapGenerator: [{name: settings, literals: [other=a]}]
#- prod/kustomization.yaml
resources: [../base]
configMapGenerator: [{name: settings, literals: [url=a]}]
";

fn new(edits: &[(&str, &str)]) -> Vec<String> {
    let workspace = std::sync::Arc::new(workspace(PROJECT));
    let old = Project::load(&workspace, &Config::default().into(), &Options::default());
    let report = lint(&Analysis::new(&old));
    let before = Before { project: old, report };
    with_project(&edited(PROJECT, edits), |new| {
        let files = &new.workspace.files;
        let mut now = lint(&Analysis::new(new));
        assert!(before.report.findings.len() >= 2 && now.findings.len() >= 2);
        let known = before.known(files, &mut now);
        now.keep_new(files, &Default::default(), &known);
        now.findings.iter().map(|it| format!("{} {:?}", it.rule, it.targets)).collect()
    })
}

#[test]
fn a_fault_that_only_moves_is_not_new() {
    let cases: [&[(&str, &str)]; 6] = [
        &[("kind: Pod\n", "kind: Pod\n\n# a note\n")],
        &[("pod.yaml", "web.yaml")],
        &[("forgotten.yaml", "spare.yaml")],
        &[("base", "common")],
        &[("#- dev/", "#- test/")],
        &[
            (
                "#- base/pod.yaml\n",
                "#- base/pod.yaml\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}\n#- base/web.yaml\n",
            ),
            ("[pod.yaml", "[pod.yaml, web.yaml"),
        ],
    ];
    for edits in cases {
        assert_eq!(new(edits), [""; 0], "{edits:?}");
    }
}

#[test]
fn a_fault_is_new_in_a_target_that_did_not_have_it() {
    let expected = [r#"settings/missing-key {"prod"}"#];
    assert_eq!(new(&[("[url=a]", "[other=a]")]), expected);
    assert_eq!(new(&[("[url=a]", "[uri=a]"), ("[other=a]", "[url=b]")]), expected);
}
