//! Expressions with the verdicts of a real API server, and what only this evaluator has.

use proptest::prelude::*;
use serde_json::json;

use super::{Error, Outcome, Program, Scope, Value};
use crate::testing::{ask_admission, assert_same_lines, check_recording, node};

/// Each line has a verdict, a tab and an expression.
const RECORDING: &str = "fixtures/policy/expressions.txt";

const THING: &str = "
apiVersion: example.com/v1
kind: Thing
metadata: {name: thing, labels: {app: web, example.com/tier: front}}
spec:
  {count: 3, ratio: 0.5, whole: 2.0, zero: 0, text: héllo, empty: '', ready: true, numbers: [3, 1, 2], none: [],
   words: [b, a], mixed: [1, a], items: [{name: a, port: 80}, {name: b}], nested: {deep: {x: 1}}, bad: '('}";

fn with_verdicts(mut verdict: impl FnMut(&str) -> &'static str) -> String {
    let line = |line: &str| match line.split_once('\t') {
        Some((_, expression)) => format!("{}\t{expression}\n", verdict(expression)),
        None => format!("{line}\n"),
    };
    std::fs::read_to_string(RECORDING).unwrap().lines().map(line).collect()
}

fn test(expression: &str, data: &str) -> Outcome<bool> {
    let data = node(data);
    let mut scope = Scope::default();
    scope.set("object", Value::of(&data));
    scope.test(&Program::compile(expression, &["object"]).unwrap())
}

#[test]
fn expressions_get_the_recorded_verdicts() {
    let ours = with_verdicts(|text| match Program::compile(text, &["object"]).map(|_| test(text, THING)) {
        Ok(Ok(true)) => "true",
        Ok(Ok(false)) => "false",
        Ok(Err(Error::Failed(_))) => "error",
        Ok(Err(_)) => "unchecked",
        Err(_) => "invalid",
    });
    assert_same_lines(&std::fs::read_to_string(RECORDING).unwrap(), &ours);
}

#[test]
#[ignore = "needs kube-apiserver"]
fn the_server_gives_the_recorded_verdicts() {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let mut create = vec![json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "things.example.com"},
        "spec": {"group": "example.com", "scope": "Cluster", "names": {"kind": "Thing", "plural": "things"},
                 "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}]},
    })];
    let mut things = Vec::new();
    with_verdicts(|expression| {
        let name = format!("case-{}", things.len());
        let object = |kind: &str, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": ["things"],
                          "resourceNames": [name]});
        let policy =
            json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": expression}]});
        create.push(object("ValidatingAdmissionPolicy", policy));
        create.push(object(
            "ValidatingAdmissionPolicyBinding",
            json!({"policyName": name, "validationActions": ["Deny"]}),
        ));
        let mut thing = node(THING).to_json();
        thing["metadata"]["name"] = name.into();
        things.push(thing);
        ""
    });
    let answers = ask_admission(&create, &things);
    let mut cases = 0..;
    let real = with_verdicts(|_| {
        let case = cases.next().unwrap();
        match answers["try"][case]["refusal"]["message"].as_str() {
            _ if answers["create"][1 + 2 * case]["object"].is_null() => "invalid",
            None => "true",
            Some(message) if message.contains("denied request: failed expression") => "false",
            Some(_) => "error",
        }
    });
    check_recording(RECORDING, &real);
}

/// The recorded server takes these only in policies that it has stored already.
#[test]
fn the_newest_list_functions() {
    let truths = [
        "object.spec.numbers.sort() == [1, 2, 3] && object.spec.items.sortBy(i, i.name == 'a')[0].name == 'b'",
        "[1, 2, 1].distinct() == [1, 2] && [1, 2].reverse() == [2, 1] && [1, 2, 3].slice(1, 2) == [2]",
        "[[1], [2, 3]].flatten() == [1, 2, 3] && [[[1]]].flatten(2) == [1] && lists.range(2) == [0, 1]",
    ];
    for text in truths.iter() {
        assert_eq!(test(text, THING), Ok(true), "{text}");
    }
    for text in ["object.spec.mixed.sort() == []", "object.spec.numbers.slice(1, 4) == []"] {
        assert!(matches!(test(text, THING), Err(Error::Failed(_))), "{text}");
    }
}

#[test]
fn a_placeholder_leaves_open_only_what_depends_on_it() {
    let data = "{tag: '${TAG}', tags: [a, '${TAG}'], count: 1}";
    for open in ["object.tag == 'a'", "object.tags.all(t, t == 'a')", "'b' in object.tags", "object.tag.x || object.y"]
    {
        assert_eq!(test(open, data), Err(Error::Unknown), "{open}");
    }
    let settled = [
        "object.tag == 'a' || object.count == 1",
        "has(object.tag) && object.?tag.hasValue() && size(object.tags) == 2",
        "'a' in object.tags && object.tags != ['b', 'c'] && !object.tags.all(t, t == 'b')",
    ];
    for settled in settled.iter() {
        assert_eq!(test(settled, data), Ok(true), "{settled}");
    }
}

#[test]
fn a_schema_decides_on_types_and_names() {
    let schema = node(
        "properties: {ratio: {type: number}, wait: {type: string, format: duration}, max-age: {}, namespace: {},
           tags: {x-kubernetes-list-type: set}, sizes: {additionalProperties: {type: number}}}",
    );
    let data = node("{ratio: 1, wait: 90s, max-age: 3, namespace: a, tags: [a, b], sizes: {x__y__z: 2}, unset: null}");
    let rule = "self.ratio / 2.0 == 0.5 && self.wait > duration('1m') && self.max__dash__age == 3 && !has(self.unset)
        && self.__namespace__ == 'a' && self.tags + ['a'] == ['b', 'a'] && type(self.sizes.x__y__z) == double";
    let mut scope = Scope::default();
    scope.set("self", Value::typed(&data, &schema));
    assert_eq!(scope.test(&Program::compile(rule, &["self"]).unwrap()), Ok(true));
}

#[test]
fn a_compile_error_has_its_offset() {
    let error = |text: &str| {
        let error = Program::compile(text, &["object", "variables.image"]).unwrap_err();
        format!("{} {}{}\n", error.offset, error.message, if error.is_unsupported { " (unsupported)" } else { "" })
    };
    let texts = ["object.a = 1", "objct.a", "(1 + 2", "'a'.startWith('b')", "1 + 'a'", "variables.imag", "a.b.novel()"];
    insta::assert_snapshot!(texts.map(error).concat(), @"
    9 `=` is not an operator; did you mean `==`?
    0 `objct` is not defined; did you mean `object`?
    6 expected `)`, found the end
    4 there is no function `startWith`; did you mean `startsWith`?
    2 no such overload: int + string
    10 `variables.imag` is not defined; did you mean `variables.image`?
    4 there is no function `novel` (unsupported)
    ");
}

#[test]
fn cost_and_nesting_are_limited() {
    let costly = [
        "lists.range(200).all(a, lists.range(200).all(b, lists.range(200).all(c, true))) || true".to_owned(),
        format!("['ab']{}.size() > 0", ".map(s, s + s)".repeat(60)),
        format!("[[1]]{} == []", ".map(l, [l, l])".repeat(60)),
        "lists.range(9000000000000) == []".to_owned(),
        format!("'aaaaaaaa'{} == ''", ".replace('a', 'aaaaaaaaaaaaaaaa')".repeat(20)),
    ];
    for text in costly.iter() {
        assert_eq!(test(text, "{}"), Err(Error::TooCostly), "{text}");
    }
    assert_eq!(test(&format!("{}true", "true && ".repeat(5000)), "{}"), Ok(true));
    let nest = || {
        for deep in ["(", "[", "1+", "object.", "size(", "true?1:", "-("] {
            assert!(Program::compile(&deep.repeat(10_000), &["object"]).unwrap_err().is_unsupported, "{deep}");
        }
    };
    std::thread::Builder::new().stack_size(32 << 20).spawn(nest).unwrap().join().unwrap();
}

proptest! {
    #[test]
    fn no_splice_of_two_expressions_panics(cuts in prop::collection::vec(any::<[prop::sample::Index; 4]>(), 20)) {
        let text = std::fs::read_to_string(RECORDING).unwrap();
        let all: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once('\t')?.1)).collect();
        for [first, second, end, start] in cuts {
            let first = first.get(&all);
let second = second.get(&all);
            let end = first.floor_char_boundary(end.index(first.len()));
            let spliced = [&first[..end], &second[second.floor_char_boundary(start.index(second.len()))..]].concat();
            match Program::compile(&spliced, &["object"]) {
                Ok(_) => prop_assert_ne!(test(&spliced, THING), Err(Error::TooCostly)),
                Err(error) => prop_assert!(spliced.is_char_boundary(error.offset)),
            }
        }
    }
}
