//! Holds the table of immutable fields to what the API server does.

use std::process::Command;

use serde_json::{Value, json};

use crate::analysis::diff::immutable::{changed, rows};
use crate::model::{Index, Object};
use crate::testing::{node, nodes};

/// What the cases take to be in the cluster.
const SURROUNDINGS: &str = "\
{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: growing, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}
provisioner: example.com/disks
allowVolumeExpansion: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: disks.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: disks, kind: Disk}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer}
                zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                class: {type: string, default: slow, x-kubernetes-validations: [{rule: oldSelf==self}]}
";

struct Case {
    line: &'static str,
    /// The field for which it is refused.
    field: Option<&'static str>,
    before: Value,
    after: Value,
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut base = Value::Null;
    for (number, line) in include_str!("../../../../fixtures/diff/immutable.txt").lines().enumerate() {
        match line.split_once(' ').unwrap() {
            ("#", _) => {}
            ("##", object) => base = node(object).to_json(),
            (field, patches) => {
                let (first, second) = patches.split_once(" => ").unwrap_or(("{}", patches));
                let mut before = base.clone();
                before["metadata"] = json!({"name": format!("line-{}", number + 1)});
                json_patch::merge(&mut before, &node(first).to_json());
                let mut after = before.clone();
                json_patch::merge(&mut after, &node(second).to_json());
                cases.push(Case { line, field: Some(field).filter(|field| *field != "ok"), before, after });
            }
        }
    }
    cases
}

fn object(value: &Value) -> Object {
    Object::new(node(&value.to_string()), "", 0)
}

#[test]
fn each_update_is_judged_as_the_server_judges_it() {
    let mut index = Index::default();
    for node in nodes(SURROUNDINGS) {
        index.add(Object::new(node, "", 0));
    }
    let is_misjudged = |case: &&Case| {
        let found = changed(&object(&case.before), &object(&case.after), &index);
        !found.iter().map(|change| change.field.as_str()).eq(case.field)
    };
    assert_eq!(cases().iter().filter(is_misjudged).map(|case| case.line).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_field_of_the_table_has_a_case() {
    let cases = cases();
    for row in rows() {
        for (kind, field) in row.kinds.iter().flat_map(|kind| row.fields.iter().map(move |field| (kind, field))) {
            let is_it = |case: &Case| case.field == Some(field) && case.before["kind"] == kind.kind.as_str();
            assert!(cases.iter().any(is_it), "{kind} {field}");
        }
    }
}

#[test]
#[ignore = "needs kubectl and kube-apiserver"]
fn the_server_refuses_what_is_marked_and_nothing_else() {
    const SCRIPT: &str = r#"set -e; cd "$0"
        established() { kubectl wait --for=condition=Established crd --all >&2; }
        kubectl apply --server-side -f surroundings.yaml >&2; established
        kubectl apply --server-side -f before.json >&2; established
        kubectl get pvc -o json | kubectl patch -f - --subresource=status --type=merge \
            -p '{"status": {"phase": "Bound", "capacity": {"storage": "2Gi"}}}' >&2
        kubectl apply --server-side -f after.json -o name || echo finished"#;
    let cases = cases();
    let directory = tempfile::tempdir().unwrap();
    let stream = |side: fn(&Case) -> &Value| cases.iter().map(|case| format!("{}\n", side(case))).collect::<String>();
    for (name, text) in [
        ("surroundings.yaml", format!("---\n{SURROUNDINGS}")),
        ("before.json", stream(|case| &case.before)),
        ("after.json", stream(|case| &case.after)),
    ] {
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    let output =
        Command::new("tools/with-apiserver").args(["sh", "-c", SCRIPT]).arg(directory.path()).output().unwrap();
    let [accepted, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(accepted.ends_with("finished\n"), "{errors}");
    let is_misjudged = |case: &&Case| {
        let name = case.before["metadata"]["name"].as_str().unwrap();
        // A refusal must be for the update, and not for an object that could never be made.
        let quoted = format!("\"{name}\"");
        let complaints = errors.split(&quoted).skip(1).filter_map(|rest| rest.split("\" is invalid").next());
        let reasons = ["immutable", "Forbidden", "may not change", "cannot change", "oldSelf"];
        let is_refused = complaints.into_iter().any(|text| reasons.iter().any(|reason| text.contains(reason)));
        if case.field.is_some() { !is_refused } else { !accepted.contains(&format!("/{name}\n")) }
    };
    assert_eq!(cases.iter().filter(is_misjudged).map(|case| case.line).collect::<Vec<_>>(), [""; 0], "{errors}");
}
