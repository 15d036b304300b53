//! Seeded mutations of valid manifests, against the verdicts of a real API server.
//!
//! `SEAWORTHY_MUTATIONS=50000` has the ignored test try that many, and list where the two differ.

use std::fmt::Write;
use std::process::Command;

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::analysis::Analysis;
use crate::base::diagnostic::Severity;
use crate::kube;
use crate::testing::{Dice, nodes, with_project};

const RECORDING: &str = "fixtures/admission/verdicts.txt";
const RECORDED: usize = 3000;

#[rustfmt::skip]
const STRINGS: &[&str] = &[
    "", "Not_a name", "Upper", "1st", "a.b", "a/b", "-a", "80", "0%", "150%", "/abs", "../up", "*", "None", "Always", "Never",
    "Exists", "Recreate", "NodePort", "ExternalName", "windows", "Role", "10.0.0.1", "127.0.0.1", "10.0.0.0/33", "0", "1.5",
    "-1Gi", "64Gi", "1GB", "@daily", "0 0 * * 7", "CRON_TZ=UTC 0 1 * * *", "* * * * * *", "sixteen-letters-a",
    "a123456789b123456789c123456789d123456789e123456789f123456789g123",
];
const NUMBERS: &[i64] = &[-1, 0, 1, 2, 101, 644, 9090, 30080, 65536, 1 << 31];

struct Mutation {
    about: String,
    object: Value,
}

fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(map) => map.iter().map(|(key, child)| (key.replace('/', "~1"), child)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, child)| (index.to_string(), child)).collect(),
        _ => Vec::new(),
    };
    for (step, child) in children {
        found.push(format!("{at}/{step}"));
        pointers(child, format!("{at}/{step}"), found);
    }
}

/// Changes the value at `pointer`, or its place, as a typo might. `other` is from elsewhere in the object.
fn mutate(dice: &mut Dice, object: &mut Value, pointer: &str, other: (&str, Value)) -> String {
    let (parent, step) = pointer.rsplit_once('/').unwrap();
    let old = object.pointer(pointer).unwrap().clone();
    let key = step.replace("~1", "/");
    let new = match (dice.below(12), object.pointer_mut(parent).unwrap()) {
        (0 | 1, Value::Object(map)) => return map.remove(&key).map(|_| "removed".to_owned()).unwrap(),
        (0 | 1, Value::Array(items)) => return (items.remove(step.parse().unwrap()), "removed".to_owned()).1,
        (2, Value::Array(items)) => return (items.push(old), "repeated".to_owned()).1,
        (2, Value::Object(map)) => {
            let renamed = format!("{key}{}", dice.one(&["s", " ", "/a/b"]));
            map.remove(&key);
            map.insert(renamed.clone(), old);
            return format!("renamed to {renamed:?}");
        }
        (3, Value::Object(map)) if other.0.parse::<usize>().is_err() => {
            map.insert(other.0.to_owned(), other.1.clone());
            return format!("joined by {}: {}", other.0, other.1);
        }
        (4, _) => other.1,
        (5, _) => [json!(null), json!(true), json!(7), json!("text"), json!([]), json!({})][dice.below(6)].clone(),
        _ => match old {
            Value::String(_) => json!(dice.one(STRINGS)),
            Value::Number(_) => json!(NUMBERS[dice.below(NUMBERS.len())]),
            Value::Bool(flag) => json!(!flag),
            Value::Array(_) => json!([]),
            _ => json!({}),
        },
    };
    *object.pointer_mut(pointer).unwrap() = new.clone();
    format!("set to {new}")
}

/// The valid manifests themselves come first.
fn mutations(count: usize) -> Vec<Mutation> {
    let valid = nodes(include_str!("../../../../fixtures/admission/valid.yaml"));
    let valid: Vec<(String, Value)> =
        valid.iter().map(|node| (crate::model::Object::new(node.clone(), "", 0).title(), node.to_json())).collect();
    let places: Vec<Vec<String>> = (valid.iter())
        .map(|(_, object)| {
            let mut found = Vec::new();
            pointers(object, String::new(), &mut found);
            // The request goes to the address of the kind and the namespace.
            found.retain(|at| !matches!(at.as_str(), "/apiVersion" | "/kind" | "/metadata" | "/metadata/namespace"));
            found
        })
        .collect();
    let all: Vec<(usize, &String)> =
        places.iter().enumerate().flat_map(|(of, at)| at.iter().map(move |at| (of, at))).collect();
    let mut dice = Dice(422);
    let changed = std::iter::repeat_with(|| {
        let (index, pointer) = all[dice.below(all.len())];
        let (title, mut object) = valid[index].clone();
        let elsewhere = &places[index][dice.below(places[index].len())];
        let other = (elsewhere.rsplit('/').next().unwrap(), object.pointer(elsewhere).unwrap().clone());
        let change = mutate(&mut dice, &mut object, pointer, other);
        let keeps_its_type = ["apiVersion", "kind"].iter().all(|key| object[key] == valid[index].1[key]);
        keeps_its_type.then(|| Mutation { about: format!("{title} {pointer} {change}"), object })
    });
    // Without a name, a document is not taken to be a manifest.
    let changed = changed.flatten().filter(|mutation| mutation.object["metadata"]["name"].is_string());
    // Only a dry run accepts a negative node port.
    let changed = changed.filter(|mutation| !mutation.about.ends_with("/nodePort set to -1"));
    let unchanged = valid.iter().map(|(title, object)| Mutation { about: title.clone(), object: object.clone() });
    unchanged.chain(changed).take(count).collect()
}

/// The first error of a `schema/` rule that speaks for the server.
fn error(object: &Value) -> Option<String> {
    with_project(&format!("#- .seaworthy.yaml\nkubernetes: '1.34'\n#- object.yaml\n{object:#}\n"), |project| {
        let report = crate::lint::lint_with(&Analysis::new(project), |rule| {
            rule.starts_with("schema/") && rule != "schema/cannot-start"
        });
        let mut findings = report.findings.into_iter().map(|reported| reported.finding);
        findings.find(|finding| finding.severity == Severity::Error).map(|finding| finding.message)
    })
}

/// `refusals` has the server's message for each mutation, or "" if it accepts it.
fn compare(mutations: &[Mutation], refusals: &[&str]) {
    assert_eq!(mutations.len(), refusals.len());
    let errors: Vec<Option<String>> = mutations.par_iter().map(|mutation| error(&mutation.object)).collect();
    let mut false_errors = String::new();
    let mut misses = String::new();
    for ((mutation, refusal), error) in mutations.iter().zip(refusals).zip(errors) {
        match error {
            Some(error) if refusal.is_empty() => writeln!(false_errors, "FALSE {}: {error}", mutation.about).unwrap(),
            None if !refusal.is_empty() => writeln!(misses, "MISS {}: {refusal}", mutation.about).unwrap(),
            _ => {}
        }
    }
    let all = mutations.len();
    let refused = refusals.iter().filter(|refusal| !refusal.is_empty()).count();
    let wrong = false_errors.lines().count();
    let missed = misses.lines().count();
    println!("{misses}{false_errors}{all} manifests, {refused} refused, {missed} missed, {wrong} false errors");
    assert!((all / 4..all * 3 / 4).contains(&refused), "too one-sided to tell much");
    assert_eq!(wrong, 0);
    assert!(missed * 100 <= all);
}

#[test]
fn mutations_get_the_recorded_verdicts() {
    let recorded = std::fs::read_to_string(RECORDING).unwrap().replace('\n', "");
    let refusals: Vec<&str> = recorded.chars().map(|mark| if mark == 'x' { "refused" } else { "" }).collect();
    compare(&mutations(RECORDED), &refusals);
}

#[test]
#[ignore = "needs kube-apiserver"]
fn mutations_get_the_verdicts_of_the_server() {
    let count = std::env::var("SEAWORTHY_MUTATIONS").map_or(RECORDED, |count| count.parse().unwrap());
    let mutations = mutations(count);
    let request = |Mutation { object, .. }: &Mutation| {
        let version = object["apiVersion"].as_str().unwrap();
        let kind = kube::kinds::find(kube::split_api_version(version).0, object["kind"].as_str().unwrap()).unwrap();
        let root = if version == "v1" { "api" } else { "apis" };
        let scope = if kind.namespaced { "namespaces/default/" } else { "" };
        format!("{}\n", json!({"path": format!("/{root}/{version}/{scope}{}", kind.plural), "object": object}))
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, mutations.iter().map(request).collect::<String>()).unwrap();
    let output = Command::new("tools/with-apiserver").arg("tools/dry-run-objects").arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers = String::from_utf8(output.stdout).unwrap();
    let refusals: Vec<&str> = answers.lines().collect();

    let mark = |refusal: &&str| if refusal.is_empty() { '.' } else { 'x' };
    let marks: String =
        refusals[..RECORDED].chunks(100).map(|row| row.iter().map(mark).collect::<String>() + "\n").collect();
    if std::env::var_os("SEAWORTHY_RECORD").is_some_and(|value| value == "1") {
        std::fs::write(RECORDING, &marks).unwrap();
    }
    assert_eq!(marks, std::fs::read_to_string(RECORDING).unwrap());
    assert!(refusals[..39].iter().all(|refusal| refusal.is_empty()), "{:?}", &refusals[..39]);
    compare(&mutations, &refusals);
}
