//! Holds JSON 6902 against the `json-patch` crate. Strategic merge is held against the real
//! kustomize, in `tests/kustomize.rs`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::Event;
use super::json::{Operation, apply};
use crate::testing::node;

fn ours(document: &Value, patch: &[Value]) -> Option<Value> {
    let mut document = node(&document.to_string());
    let mut events = Vec::new();
    let operations: Vec<_> =
        patch.iter().map(|operation| Operation::parse(&node(&operation.to_string())).unwrap()).collect();
    apply(&mut document, &operations, &mut Vec::new(), &mut events);
    (!events.iter().any(Event::is_fatal)).then(|| document.to_json())
}

/// The crate's answer, after each of kustomize's named departures is rewritten into RFC terms.
fn reference(document: &Value, patch: &[Value]) -> Option<Value> {
    let mut document = document.clone();
    for operation in patch {
        let mut operation = operation.clone();
        let is_absent_key = |field: &str| {
            let pointer = operation[field].as_str().unwrap();
            document.pointer(pointer).is_none()
                && document.pointer(pointer.rsplit_once('/').unwrap().0).is_some_and(Value::is_object)
        };
        match operation["op"].as_str().unwrap() {
            "replace" if is_absent_key("path") => operation["op"] = json!("add"),
            "test" if is_absent_key("path") && operation["value"].is_null() => continue,
            "copy" if is_absent_key("from") => {
                operation = json!({"op": "add", "path": operation["path"], "value": null})
            }
            // A move is a remove and an add, even into what it moves.
            "move" => {
                let value = document.pointer(operation["from"].as_str().unwrap())?.clone();
                json_patch::patch(
                    &mut document,
                    &[serde_json::from_value(json!({"op": "remove", "path": operation["from"]})).unwrap()],
                )
                .ok()?;
                operation = json!({"op": "add", "path": operation["path"], "value": value});
            }
            _ => {}
        }
        json_patch::patch(&mut document, &[serde_json::from_value(operation).unwrap()]).ok()?;
    }
    Some(document)
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..3).prop_map(Value::from),
        "[a1]".prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 24, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map("a|b|0|c/~", inner, 0..4).prop_map(|map| map.into_iter().collect()),
        ]
    })
}

fn operation() -> impl Strategy<Value = Value> {
    let pointer = "/[ab](/(a|b|0|1|-|c~1~0)){0,2}";
    ("add|add|remove|replace|move|copy|test", pointer, pointer, value())
        .prop_map(|(op, path, from, value)| json!({"op": op, "path": path, "from": from, "value": value}))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(6902), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn agrees_with_the_rfc_apart_from_the_named_departures(a in value(), b in value(), patch in prop::collection::vec(operation(), 1..4)) {
        let document = json!({"a": a, "b": b});
        prop_assert_eq!(ours(&document, &patch), reference(&document, &patch));
    }
}

#[test]
fn negative_indices_and_a_missing_slash() {
    let patch = [
        json!({"op": "add", "path": "/a/-1", "value": 3}),
        json!({"op": "remove", "path": "/a/-3"}),
        json!({"op": "add", "path": "dropped/b", "value": 4}),
    ];
    assert_eq!(ours(&json!({"a": [1, 2]}), &patch), Some(json!({"a": [2, 3], "b": 4})));
}
