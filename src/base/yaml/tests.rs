use std::path::Path;

use super::*;
use crate::testing::{node, place, workspace};

fn read(text: &str, dialect: Dialect) -> (String, Vec<String>) {
    let parsed = parse(&workspace("").files.add("t.yaml".into(), text.into()));
    let mut problems = parsed.problems.clone();
    let json: Vec<String> =
        parsed.documents.iter().map(|document| document.read(dialect, &mut problems).to_go_json()).collect();
    (json.join(" "), problems.into_iter().map(|problem| problem.finding.message).collect())
}

#[test]
fn scalars_are_typed_as_each_tool_types_them() {
    let text = "[yes, off, 0755, 0o755, 089, 1e3, 1_000, 12:30, 2020-01-01, 1.10, 0x1F, ~, 'no', !!str 5, {a: }]";
    assert_eq!(
        read(text, Dialect::Kustomize).0,
        r#"["yes","off",493,493,89,1000,1000,"12:30","2020-01-01T00:00:00Z",1.1,31,null,"no","5",{"a":""}]"#
    );
    assert_eq!(
        read(text, Dialect::Kubectl).0,
        r#"[true,false,493,493,89,1000,1000,"12:30","2020-01-01",1.1,31,null,"no","5",{"a":null}]"#
    );
}

#[test]
fn keys_differ_between_the_tools() {
    let text = "base: &b {x: 1, z: 1}\nown: {x: 2, <<: *b, z: 2}\n";
    assert_eq!(read(text, Dialect::Kustomize).0, r#"{"base":{"x":1,"z":1},"own":{"x":2,"z":2}}"#);
    assert_eq!(read(text, Dialect::Kubectl).0, r#"{"base":{"x":1,"z":1},"own":{"x":1,"z":2}}"#);
    let text = "{80: a, on: b, k: 1, k: 2}";
    assert_eq!(read(text, Dialect::Kubectl), (r#"{"80":"a","k":2,"true":"b"}"#.to_owned(), vec![]));
    assert_eq!(read(text, Dialect::Kustomize).1.len(), 2);
}

#[test]
fn a_broken_document_does_not_hide_the_next() {
    let (json, problems) = read("a: 1\n---\nb: [\n---\nc: 3\n", Dialect::Kubectl);
    assert_eq!((json.as_str(), problems.len()), (r#"{"a":1} {"c":3}"#, 1));
}

#[test]
fn alias_bombs_and_deep_nesting_are_refused() {
    let mut bomb = "a0: &a0 [x, x]\n".to_owned();
    for level in 1..60 {
        bomb += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    assert_eq!(read(&bomb, Dialect::Kubectl).1, ["aliases expand this file by more than 64 MiB"]);
    let deep =
        std::thread::Builder::new().stack_size(32 << 20).spawn(|| read(&"[".repeat(100_000), Dialect::Kubectl).1);
    assert_eq!(deep.unwrap().join().unwrap(), ["this YAML is nested more than 500 levels deep"]);
    assert!(read("&a [*a]", Dialect::Kubectl).1[0].contains("no finished anchor"));
}

#[test]
fn nodes_inside_strings_point_at_their_own_lines() {
    let workspace = workspace(
        "#- k.yaml\nblock: |\n  - op: add\n    path: /é/b\nescaped: \"- op: \\\"add\\\"\\n  path: /c\"\nsingle: '[{''op'': x,\n  path: /d}]'\n",
    );
    let root = workspace.yaml(Path::new("/project/k.yaml")).unwrap().documents[0].data();
    let path = |key| {
        place(&workspace.files, parse_embedded(&workspace.files, &root[key]).documents[0].root.items()[0]["path"].span)
    };
    assert_eq!(path("block"), "k.yaml:3:11 /é/b");
    assert_eq!(path("escaped"), "k.yaml:4:34 /c");
    assert_eq!(path("single"), "k.yaml:6:9 /d");
}

#[test]
fn utf16_and_byte_order_marks_are_read() {
    let files = workspace("").files;
    let utf16: Vec<u8> = "\u{FEFF}a: é\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [utf16, "\u{FEFF}a: é".into()] {
        assert_eq!(parse(&files.add("t".into(), bytes)).documents[0].root["a"].text(), "é");
    }
    assert_eq!(
        parse(&files.add("t".into(), b"a: \xFF".to_vec())).problems[0].finding.message,
        "this file is not valid UTF-8"
    );
}

#[test]
fn output_is_laid_out_as_go_does() {
    let long = "word ".repeat(20);
    let text =
        format!("{{a10: [1.0, 1e21, 'yes', '', ' x', {{b: []}}, [c]], a2: \"x\\ny\", _: \"a\\tb\", long: {long}}}");
    let expected = "_: \"a\\tb\"\na2: |-\n  x\n  y\na10:\n- 1\n- 1e+21\n- \"yes\"\n- \"\"\n- ' x'\n- b: []\n- - c\n\
                    long: word word word word word word word word word word word word word word word word\n  word word word word\n";
    assert_eq!(emit(&node(&text), Layout::Standard), expected);
}

proptest::proptest! {
    #[test]
    fn any_string_survives_being_written_and_read(text in "[ a1:#'\"\\\\\n\t\u{85}\u{2028}é😀.-]{0,120}") {
        let span = crate::base::source::Span::NONE;
        let tree = Node::fields([(format!("k{text}"), Node::list(vec![Node::string(&text, span)], span))], span);
        proptest::prop_assert_eq!(node(&emit(&tree, Layout::Standard)), tree);
    }
}
