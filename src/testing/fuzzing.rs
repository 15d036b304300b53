//! What `fuzz/run` feeds. Each target puts its input where one parser or evaluator meets it.

use std::sync::Arc;

use crate::base::source::File;
use crate::base::yaml::{self, Dialect, Layout};
use crate::lang::go::semver;
use crate::lang::markdown::Pages;
use crate::lang::{cel, jmespath};
use crate::rules;
use crate::testing::{check_text, node, workspace};

const CHART: &str = "\
#- Chart.yaml
{apiVersion: v2, name: shop, version: 1.0.0}
#- values.yaml
{name: web, count: 3, ratio: 0.5, ready: true, none: null, list: [b, a, 1], map: {a: {b: c}}}
#- templates/a.yaml
";
const PIPELINE: &str = "\
#- .seaworthy.yaml
{identities: [{subject: ci, runs: [deploy.sh]}], rules: {schema: off}}
#- access.yaml
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: ci},
 roleRef: {kind: ClusterRole, name: system:basic-user}, subjects: [{kind: User, name: ci}]}
#- deploy.sh
";
const MODULE: &str = "\
#- chart/Chart.yaml
{apiVersion: v2, name: shop, version: 1.0.0}
#- release.tf
resource \"helm_release\" \"fuzzed\" {
  name = \"shop\"
  chart = \"./chart\"
  values = [yamlencode({ a = local.input })]
}
#- main.tf
";

const POLICY: &str = "\
#- .seaworthy.yaml
{policies: [policy], rules: {schema: off}}
#- app.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: web, labels: {tier: é}}, data: {a: b}}
#- policy/main.rego
";

/// Panics on a bug, and on nothing else.
pub fn fuzz(target: &str, input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let one_file = |before: &str| format!("{before}{}", format!("\n{text}").replace("\n#- ", "\n# ").split_off(1));
    let file = || workspace("").files.add("input".into(), input.into());
    match target {
        "yaml" => read_and_write(&file()),
        "template" => lint(&one_file(CHART)),
        "commands" => lint(&one_file(PIPELINE)),
        "rego" => lint(&one_file(POLICY)),
        "hcl" => lint(&one_file(MODULE)),
        // Several files, such as a kustomization with its patches. Their names stay plain ones.
        "patches" => {
            let is_odd =
                |name: &str| name.contains("..") || name.trim().starts_with(['/', '.']) || name.trim().is_empty();
            if !text.lines().filter_map(|line| line.strip_prefix("#- ")).any(is_odd) {
                lint(&format!("#- first.yaml\n{text}"));
            }
        }
        "diagrams" => _ = Pages::default().parse(&file()),
        "messages" => {
            let mut rest = input;
            while crate::app::server::transport::read(&mut rest).is_some() {}
        }
        "ranges" => _ = text.split_once('\n').map(|(version, range)| semver::satisfies(version, range)),
        "jmespath" => {
            _ = jmespath::search(&text, &node("{labels: {tier: é}, items: [{name: web, size: 1, tags: [a, b]}]}"))
        }
        "cel" => {
            let object = node("{spec: {count: 3, text: héllo, numbers: [3, 1], nested: {a: b}}}");
            let mut scope = cel::Scope::default();
            scope.set("object", cel::Value::of(&object));
            _ = cel::Program::compile(&text, &["object"]).map(|program| scope.test(&program));
        }
        _ => panic!("there is no target {target}"),
    }
}

fn lint(project: &str) {
    assert!(!check_text(project).contains(&format!("error[{}]", rules::CRASH)));
}

fn read_and_write(file: &Arc<File>) {
    yaml::assert_readers_agree(file);
    for document in &yaml::parse(file).documents {
        for dialect in [Dialect::Kustomize, Dialect::Kubectl] {
            let tree = document.read(dialect, &mut Vec::new());
            _ = (yaml::emit(&tree, Layout::Standard), tree.to_go_json());
        }
    }
}

#[test]
fn every_target_runs_and_what_once_crashed_no_longer_does() {
    for target in
        ["yaml", "template", "commands", "hcl", "patches", "diagrams", "messages", "ranges", "jmespath", "cel", "rego"]
    {
        fuzz(target, b"a: &a [\xFF\n{{ kubectl get");
    }
    assert!(check_text(&format!("{CHART}{{{{ fail .Values.name }}}}")).contains("web"));
    assert!(check_text(&format!("{PIPELINE}kubectl get pods")).contains("rbac/missing-verb"));
    let policy = "package main\ndeny contains input.metadata.name if true";
    assert!(check_text(&format!("{POLICY}{policy}")).contains("policy/denied"));
    for path in std::fs::read_dir("fuzz/crashes").into_iter().flatten().map(|entry| entry.unwrap().path()) {
        let target = crate::base::source::path::name(&path).split('-').next().unwrap();
        fuzz(target, &std::fs::read(&path).unwrap());
    }
}
