//! Queries against `kyverno jp query`.

use std::process::Command;

use super::{Error, search};
use crate::testing::{assert_same_lines, check_recording, node};

const RECORDING: &str = "fixtures/admission/queries.txt";
const DATA: &str = r#"{"labels": {"tier": "front", "a.io/b": "c"},
    "items": [{"name": "web", "size": 1, "tags": ["a", "b"]}, {"name": "db", "size": 2, "tags": ["c"]}]}"#;

/// Each recorded query, with the answer that `answer` gives. That is None for a failure.
fn answers(answer: impl Fn(&str) -> Option<serde_json::Value>) -> String {
    let line = |line: &str| {
        let query = line.split(" => ").next().unwrap();
        let mut value = answer(query);
        value.iter_mut().for_each(serde_json::Value::sort_all_objects);
        format!("{query} => {}\n", value.map_or("(fails)".to_owned(), |value| value.to_string()))
    };
    std::fs::read_to_string(RECORDING).unwrap().lines().map(line).collect()
}

#[test]
fn queries_give_the_recorded_answers() {
    let ours = answers(|query| match search(query, &node(DATA)) {
        Err(Error::Unknown(reason)) => panic!("{query}: {reason}"),
        outcome => outcome.ok().map(|found| found.to_json()),
    });
    assert_same_lines(&std::fs::read_to_string(RECORDING).unwrap(), &ours);
}

#[test]
#[ignore = "needs kyverno"]
fn kyverno_gives_the_recorded_answers() {
    let data = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&data, DATA).unwrap();
    let real = answers(|query| {
        let output =
            Command::new("kyverno").args(["jp", "query", "-c", "-i"]).arg(data.path()).arg(query).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        output.status.success().then(|| serde_json::from_str(printed.lines().last().unwrap()).unwrap())
    });
    check_recording(RECORDING, &real);
}

#[test]
fn a_placeholder_makes_unknown_what_depends_on_it() {
    let data = node("{image: '${IMAGE}', name: web}");
    for query in ["image == 'a'", "starts_with(image, 'a')", "image && name"] {
        assert!(matches!(search(query, &data), Err(Error::Unknown(_))), "{query}");
    }
    assert_eq!(search("name || image", &data).unwrap().text(), "web");
}

#[test]
fn a_query_that_grows_without_bounds_is_given_up() {
    let doubling = format!("to_string([name]{})", " | [@, @][]".repeat(60));
    let nested = format!("{}name{}", "(".repeat(5000), ")".repeat(5000));
    for query in [doubling, nested] {
        assert!(matches!(search(&query, &node("{name: web}")), Err(Error::Unknown(_))));
    }
}
