use insta::assert_snapshot;

use crate::testing::{check, rules_broken};

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: b}\n";

#[test]
fn a_broken_kustomization_gets_every_line_and_a_suggestion() {
    let fields = "resources: [settings.yml, parts]\nnamespaces: shop\npatches: [old.yaml]\nreplicas: [{name: web, count: two}]\n";
    assert_snapshot!(check(&format!("#- kustomization.yaml\n{fields}#- settings.yaml\n{SETTINGS}#- parts/kustomisation.yaml\n")), @r"
    kustomization.yaml:1 Error[build/missing-file] settings.yml does not exist
      help: did you mean `settings.yaml`?
    kustomization.yaml:1 Error[build/missing-file] the folder parts has no kustomization.yaml
      help: rename kustomisation.yaml to kustomization.yaml
    kustomization.yaml:2 Error[build/invalid] unknown field `namespaces` in a kustomization
      help: did you mean `namespace`?
    kustomization.yaml:3 Error[build/invalid] expected a map in patches, found a string
      help: write `- path: old.yaml`
    kustomization.yaml:4 Error[build/invalid] expected a whole number in count, found a string
    ");
}

#[test]
fn a_file_that_git_ignores_may_be_made_before_the_build() {
    assert_snapshot!(check("#- .gitignore\n*.env\n#- app/kustomization.yaml\nsecretGenerator: [{name: keys, envs: [keys.env]}]\n"), @r"
    app/kustomization.yaml:1 Warning[build/missing-file] keys.env does not exist
      help: make it before linting, or add this kustomization to `exclude`
    ");
}

#[test]
fn a_missing_file_is_one_finding_and_hides_nothing_in_other_namespaces() {
    let pod = |name: &str| {
        let spec = format!("spec: {{serviceAccountName: {name}-runner, containers: [{{name: main, image: main}}]}}");
        format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: pod, namespace: {name}}}\n{spec}\n")
    };
    let project = format!(
        "#- kustomization.yaml\nresources: [one, two]\n#- one/kustomization.yaml\nresources: [pod.yaml, rbac.yaml]\n#- one/pod.yaml\n{}\
         #- two/kustomization.yaml\nresources: [pod.yaml]\n#- two/pod.yaml\n{}",
        pod("left"),
        pod("right"),
    );
    let found = check(&project);
    assert!(
        found.contains("rbac.yaml does not exist") && found.contains("right-runner") && !found.contains("left-runner"),
        "{found}"
    );
}

#[test]
fn what_is_commented_out_or_named_elsewhere_is_not_forgotten() {
    let project = |entries: &str, more: &str| {
        rules_broken(&format!(
            "#- app/kustomization.yaml\nresources: []\n{entries}#- app/settings.yaml\n{SETTINGS}{more}"
        ))
    };
    assert_eq!(project("", ""), ["build/not-included"]);
    assert_eq!(project("# - settings.yaml\n", ""), [""; 0]);
    assert_eq!(project("", "#- setup.sh\nkubectl apply -f app/settings.yaml\n"), [""; 0]);
}

#[test]
fn copies_that_double_are_stopped() {
    let long = format!("#- settings.yaml\n{}", SETTINGS.replace("a: b", &format!("a: {}", "b".repeat(100_000))));
    let copies: String = (0..60).map(|key| format!("    - {{op: copy, from: /data, path: /data/k{key}}}\n")).collect();
    let patch = format!(
        "#- kustomization.yaml\nresources: [settings.yaml]\npatches:\n- target: {{name: settings}}\n  patch: |\n{copies}{long}"
    );
    assert!(check(&patch).contains("copies more than 8 MiB"));
    let append = "- {source: {fieldPath: data.a}, targets: [{select: {}, fieldPaths: [data.a], options: {delimiter: x, index: -1}}]}\n";
    let replacements =
        format!("#- kustomization.yaml\nresources: [settings.yaml]\nreplacements:\n{}{long}", append.repeat(60));
    assert!(check(&replacements).contains("copies more than 8 MiB"));
}
