//! The `schema/` rules that judge an object by its schema.

use std::io::Write;
use std::process::Stdio;

use serde_json::Value;

use crate::common;

const RULES: &[&str] =
    &["schema/unknown", "schema/wrong", "schema/missing", "schema/invalid", "schema/removed", "schema/d"];

const DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Pool, plural: pools}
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
              properties: {min: {type: integer}, max: {type: integer, default: 3}}
              x-kubernetes-validations:
                - {rule: self.min <= self.max, messageExpression: \"'at most ' + string(self.max)\", fieldPath: .min}
                - {rule: self.min.futureFunction()}
";

fn lint_input(input: &str) -> Value {
    let directory = common::project("");
    let mut command = common::seaworthy(directory.path());
    let mut child =
        command.args(["lint", "-", "--format", "json"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

fn texts<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

#[test]
fn each_finding_is_at_its_line() {
    common::marked::assert_marked("schemas/findings.txt", RULES);
}

#[test]
fn standard_input_brings_its_own_definitions_and_a_kind_is_unchecked_once() {
    let object = |kind: &str, name: &str, spec: &str| {
        format!("---\napiVersion: example.com/v1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec:\n  {spec}\n")
    };
    let objects = [("Pool", "a", "min: 4"), ("Pool", "b", "min: ${MIN}"), ("Other", "c", "{}"), ("Other", "d", "{}")];
    let report = lint_input(&objects.iter().fold(DEFINITION.to_owned(), |all, it| all + &object(it.0, it.1, it.2)));
    assert_eq!(texts(&report["findings"], "message"), ["Pool a: spec breaks a rule of its CRD: at most 3"]);
    assert_eq!(report["findings"][0]["line"], DEFINITION.lines().count() + 6);
    assert_eq!(texts(&report["unchecked"], "what"), ["kind Pool of example.com/v1", "kind Other of example.com/v1"]);
    assert!(texts(&report["unchecked"], "reason")[0].contains("futureFunction"));
}

#[test]
fn no_value_of_a_secret_is_shown() {
    let directory = common::project(
        "#- secret.yaml\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {a: hunter2!}\nstringData: {pin: 4711}\nimmutable: '4712'\n",
    );
    for format in ["text", "json"] {
        let output = common::seaworthy(directory.path()).args(["lint", "--format", format]).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(
            printed.contains("data.a must be base64") && printed.contains("stringData.pin must be a string"),
            "{printed}"
        );
        assert!(!printed.contains("hunter") && !printed.contains("4711"), "{printed}");
    }
}

#[test]
fn a_schema_directory_or_file_that_cannot_be_read_is_said() {
    let lint = |files: &str| {
        let object = "#- a.yaml\n{apiVersion: example.com/v1, kind: Pool, metadata: {name: a}}\n";
        let directory = common::project(&format!("{object}#- .seaworthy.yaml\n{files}"));
        let output = common::seaworthy(directory.path()).args(["lint", "--unchecked"]).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    for (files, status, words) in [
        ("schemas: [crds]\n", 2, "the schema directory crds does not exist"),
        ("schemas: [../crds]\n", 2, "lies outside the project"),
        ("schemas: ['https://example.com']\n", 2, "{path: DIRECTORY, url: URL}"),
        ("schemas: [{path: s, uri: a}]\n", 2, "`uri`"),
        ("schemas: [s]\n#- s/pool_v1.json\n{\"type\": [\n", 0, "s/pool_v1.json:1"),
    ] {
        let (found, printed) = lint(files);
        assert!(found == status && printed.contains(words), "{files}: {printed}");
    }
}
