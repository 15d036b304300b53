//! The quick reader against the full parser. `SEAWORTHY_CORPUS=DIR` adds the YAML and JSON files of a directory.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::testing::workspace;

const SAMPLE: &str = r#"# comment
kind: Pod   # comment
"quoted key" : 'it''s
  folded

  twice'
list:
- a b  c
-
- - x: yes
    <<: 2020-01-01
  - "tab\t\u00e9 \
    \ joined"
-   k: v
    k:
      - -1
text: |+
  one
   two

more: >-
  one
  two

    three
  four
plain: a:b#c
  - goes on

  é and on
flow: {a: [1, "b", {c: d}], "e":null,
  f: a b, }
a: &a yes
b: &b
- &c {x: &d off, y: *a}
- *d
c: &e
  <<: *c
d: [*b, *e]
empty:
---
[on, 2020-01-01T00:00:00Z, http://a]
"#;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", "  ", "\n", "\n  ", "\n\n", "\t", ":", ": ", "-", "- ", "#", " #", "'", "\"", "\\", "|", ">", "|\n", "[", "]", "{", "}", ",",
    "?", "? ", "&a ", "*a", "!", "%", "\n---\n", "\n---", "\n...\n", "a", "é", "\r", "\u{85}", "2", "+",
];

/// Whether the quick reader took all of it.
fn compare(text: &str) -> bool {
    let workspace = workspace("");
    let file = workspace.files.add("t.yaml".into(), text.into());
    super::assert_readers_agree(&file);
    super::read(&file, &mut Vec::new()).is_none()
}

#[test]
fn takes_everyday_yaml() {
    assert!(compare(SAMPLE));
    assert!(compare(include_str!("../../../../fixtures/admission/valid.yaml")));
    assert!(compare(include_str!("../../../../rules/tables/made-at-run-time.yaml")));
    assert!(compare(include_str!("../../../../rules/tables/references.yaml")));
    let files = std::env::var_os("SEAWORTHY_CORPUS").into_iter().flat_map(ignore::Walk::new).flatten();
    let files = files.filter(|file| crate::render::manifest::has_manifest_extension(file.path()));
    let taken: Vec<bool> =
        files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).map(|text| compare(&text)).collect();
    println!("it took {} of {} files", taken.iter().filter(|it| **it).count(), taken.len());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(3000) })]

    #[test]
    fn agrees_with_the_full_parser_after_edits(
        edits in prop::collection::vec((0..SAMPLE.len(), 0..3_usize, prop::sample::select(PIECES), any::<bool>()), 1..4),
        length in 1..2 * SAMPLE.len(),
    ) {
        let mut text = SAMPLE.to_owned();
        for (at, removed, piece, is_inserted) in edits {
            let start = text.floor_char_boundary(at);
let end = text.floor_char_boundary(at + removed);
            text.replace_range(start..end, if is_inserted { piece } else { "" });
        }
        compare(&text[..text.floor_char_boundary(length)]);
    }
}
