//! Changes every value of some valid objects in many ways, and compares the verdicts with a real API server's.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::analysis::Analysis;
use crate::base::diagnostic::Severity;
use crate::base::yaml::Node;
use crate::model::validate::SchemaError;
use crate::model::validate::error::{Constraint, InvalidValue, MissingField};
use crate::testing::{ask_admission, check_recording, nodes, with_project};

const RECORDING: &str = "fixtures/schemas/verdicts.recorded.txt";

/// An object with one place changed in each way.
struct Family {
    title: String,
    objects: Vec<Json>,
}

fn definition_and_families() -> (Json, Vec<Family>) {
    let mut valid =
        nodes(include_str!("../../../../fixtures/schemas/valid.yaml")).into_iter().map(|node| node.to_json());
    let definition = valid.next().unwrap();
    let mut families = Vec::new();
    for object in valid {
        let keys = object.as_object().unwrap().keys();
        for key in keys.filter(|key| !["apiVersion", "kind", "metadata"].contains(&key.as_str())) {
            vary(&object, "", key, &mut families);
        }
    }
    (definition, families)
}

fn vary(object: &Json, parent: &str, key: &str, families: &mut Vec<Family>) {
    let pointer = format!("{parent}/{key}");
    let value = object.pointer(&pointer).unwrap();
    let edited = |pointer: &str, edit: &dyn Fn(&mut Json)| {
        let mut copy = object.clone();
        edit(copy.pointer_mut(pointer).unwrap());
        copy
    };
    let removed = edited(parent, &|parent| match parent {
        Json::Array(items) => drop(items.remove(key.parse().unwrap())),
        map => drop(map.as_object_mut().unwrap().remove(key)),
    });
    let others = json!([
        value, null, true, 0, -1, 7, 100, 1.5, 4294967296_i64, "", "a", "Not valid!", "5", "2h", "UDP", "10.0.0.256",
        "2030-02-30", "a-b", "ab-c", [], ["a", "a"], [{}], {}, {"path": "a"}, {"path": "a", "token": "b"}, {"to": {"a": 1}}
    ]);
    let replaced = others.as_array().unwrap().iter().map(|other| edited(&pointer, &|value| *value = other.clone()));
    let grown = edited(&pointer, &|value| match value {
        Json::Array(items) => items.push(items[0].clone()),
        Json::Object(map) => drop(map.insert("extra".to_owned(), json!("a"))),
        Json::String(text) => text.push('x'),
        _ => {}
    });
    let title = format!("{} {pointer}", object["kind"].as_str().unwrap());
    families.push(Family { title, objects: replaced.chain([removed, grown]).collect() });
    match value {
        Json::Array(items) => {
            for index in 0..items.len() {
                vary(object, &pointer, &index.to_string(), families);
            }
        }
        Json::Object(map) => {
            for key in map.keys() {
                vary(object, &pointer, key, families);
            }
        }
        _ => {}
    }
}

/// A line for each family, with `x` for an object that is refused.
fn table(families: &[Family], mut is_refused: impl Iterator<Item = bool>) -> String {
    let line = |family: &Family| {
        let marks: String =
            is_refused.by_ref().take(family.objects.len()).map(|it| if it { 'x' } else { '.' }).collect();
        format!("{marks} {}\n", family.title)
    };
    families.iter().map(line).collect()
}

fn requires(error: &SchemaError, field: &str) -> bool {
    matches!(error, SchemaError::MissingField(MissingField::Required { name, .. }) if name == field)
}

/// `values` has commas between the values.
fn allows_only(error: &SchemaError, values: &str) -> bool {
    let SchemaError::InvalidValue(InvalidValue::Constraint { constraint: Constraint::Enum(list), .. }) = error else {
        return false;
    };
    list.items().iter().map(Node::text).eq(values.split(','))
}

#[test]
fn custom_objects_get_the_servers_verdict_and_no_object_a_false_error() {
    let (definition, families) = definition_and_families();
    let objects: Vec<&Json> = families.iter().flat_map(|family| &family.objects).collect();
    let documents: String = objects.iter().map(|object| format!("---\n{object}\n")).collect();
    let config = "#- .seaworthy.yaml\n{kubernetes: '1.34', flux: '2.8'}\n";
    // As a chart's output, none of it is followed as a cluster.
    let chart = "#- Chart.yaml\n{apiVersion: v2, name: a, version: 1.0.0}\n#- ci/a-values.yaml\na: 1\n";
    let print = "#- templates/all.yaml\n{{ if .Values.a }}{{ .Files.Get \"all.txt\" }}{{ end }}\n";
    let (refused, errors) = with_project(
        &format!("{config}{chart}{print}#- crds/a.yaml\n{definition}\n#- all.txt\n{documents}"),
        |project| {
            let target = project.targets.last().unwrap();
            let analysis = Analysis::new(project);
            let errors = analysis.violations(target).filter(|(_, violation)| violation.severity == Severity::Error);
            let (refused, errors): (Vec<Json>, Vec<SchemaError>) =
                errors.map(|(object, violation)| (object.node.to_json(), violation.error.clone())).unzip();
            assert_eq!(target.index.objects().len(), objects.len());
            (refused.iter().map(Json::to_string).collect::<std::collections::BTreeSet<_>>(), errors)
        },
    );
    let ours = table(&families, objects.iter().map(|object| refused.contains(&object.to_string())));
    let recorded = std::fs::read_to_string(RECORDING).unwrap();
    assert_eq!(recorded.lines().count(), families.len(), "{RECORDING} is stale");

    let mut differences = String::new();
    for ((family, ours), real) in families.iter().zip(ours.lines()).zip(recorded.lines()) {
        for ((object, ours), real) in family.objects.iter().zip(ours.chars()).zip(real.chars()) {
            // The server has more checks for its own kinds than any schema says.
            if ours != real && (ours == 'x' || !object["apiVersion"].as_str().unwrap().contains("k8s.io")) {
                let value = object.pointer(family.title.split_once(' ').unwrap().1);
                differences += &format!("{}: `{real}` expected for {}\n", family.title, json!(value));
            }
        }
    }
    assert!(differences.is_empty(), "{differences}");

    for row in include_str!("../../../../rules/tables/demanded-fields.tsv").lines().filter(|row| !row.starts_with('#'))
    {
        let [_, field, required, values] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        assert!(required == "-" || errors.iter().any(|error| requires(error, field)), "{row}");
        assert!(values == "-" || errors.iter().any(|error| allows_only(error, values)), "{row}");
    }
}

#[test]
#[ignore = "needs kube-apiserver and flux"]
fn the_recorded_verdicts_are_the_servers() {
    let (definition, families) = definition_and_families();
    let flux = Command::new("flux").args(["install", "--export"]).output().unwrap().stdout;
    let flux = nodes(&String::from_utf8(flux).unwrap());
    let flux = flux.iter().filter(|node| node["kind"].text() == "CustomResourceDefinition").map(Node::to_json);
    let objects: Vec<Json> = families.iter().flat_map(|family| family.objects.clone()).collect();
    let answers = ask_admission(&flux.chain([definition]).collect::<Vec<_>>(), &objects);
    // What is a warning here is an error to kubectl, which asks for strict decoding.
    let is_refused =
        |answer: &Json| answer.get("refusal").is_some() || answer["warnings"].to_string().contains("unknown field");
    let real = table(&families, answers["try"].as_array().unwrap().iter().map(is_refused));
    assert!(real.lines().all(|line| line.starts_with('.')), "an unchanged object is refused:\n{real}");
    check_recording(RECORDING, &real);
}
