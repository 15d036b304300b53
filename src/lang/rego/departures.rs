//! Rewrites a module where regorus 0.15 reads it otherwise than OPA does. `fixtures/admission/departures_test.rego`
//! holds each case to the real `opa`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Comments, strings, names with their dots, and any other character.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"#.*|"(?:[^"\\\n]|\\.)*"|`[^`]*`|[A-Za-z0-9_.]+|\S"#).expect("the pattern is valid"));
/// The words after which an expression goes on.
const KEYWORDS: [&str; 8] = ["as", "contains", "else", "every", "if", "in", "not", "with"];

struct Token<'a> {
    text: &'a str,
    range: Range<usize>,
    starts_line: bool,
    /// The position of the bracket that it lies in. A closing bracket lies in its opening one.
    parent: Option<usize>,
}

impl Token<'_> {
    fn is_name(&self) -> bool {
        self.text.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_') && !KEYWORDS.contains(&self.text)
    }
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut open = Vec::new();
    for found in TOKEN.find_iter(text).filter(|found| !found.as_str().starts_with('#')) {
        let starts_line = tokens.last().is_none_or(|last| text[last.range.end..found.start()].contains('\n'));
        let parent = open.last().copied();
        match found.as_str() {
            "(" | "[" | "{" => open.push(tokens.len()),
            ")" | "]" | "}" => drop(open.pop()),
            _ => {}
        }
        tokens.push(Token { text: found.as_str(), range: found.range(), starts_line, parent });
    }
    tokens
}

/// Outside comments and strings.
pub fn has_word(text: &str, word: &str) -> bool {
    TOKEN.find_iter(text).any(|token| token.as_str() == word)
}

/// How deep brackets are nested.
pub fn depth(text: &str) -> usize {
    let mut depths: Vec<usize> = Vec::new();
    for token in tokens(text) {
        depths.push(token.parent.map_or(0, |parent| depths[parent] + 1));
    }
    depths.into_iter().max().unwrap_or(0)
}

/// What regorus parses otherwise, or not at all. Each line keeps its number.
pub fn mend_syntax(text: &str) -> String {
    let tokens = tokens(text);
    let mut insertions = Vec::new();
    let mut rule_start = 0;
    let mut head = None;
    for (before, token) in tokens.iter().zip(tokens.iter().skip(1)) {
        let is_in_body = token.parent.is_some_and(|parent| tokens[parent].text == "{");
        let ends_term = before.is_name() || matches!(before.text, ")" | "]");
        match (before.text, token.text, token.parent) {
            // A parenthesis on a new line starts an expression, and is no call.
            (_, "(", _) if token.starts_line && is_in_body && ends_term => {
                insertions.push((token.range.start, "; ".to_owned()))
            }
            // A rule may have several bodies, one after the other.
            (_, "{", None) if ends_term && head.is_none() => {
                head = Some(&text[rule_start..token.range.start]).filter(|head| !head.contains('\n'));
            }
            ("}", "{", None) => insertions.extend(head.map(|head| (token.range.start, head.to_owned()))),
            (.., None) if token.starts_line => {
                rule_start = token.range.start;
                head = None;
            }
            _ => {}
        }
    }
    with_insertions(text, insertions)
}

/// OPA computes the arguments of `not f(…)` outside the negation, so the statement fails if one is undefined.
pub fn mend_negations(text: &str) -> String {
    let tokens = tokens(text);
    let mut insertions = Vec::new();
    let mut position = 0;
    while let Some([not, function, open]) = tokens[position..].first_chunk() {
        position += 1;
        if not.text != "not" || !function.is_name() || open.text != "(" {
            continue;
        }
        let closes = |token: &Token| token.text == ")" && token.parent == Some(position + 1);
        let Some(length) = tokens[position..].iter().position(closes) else { break };
        position += length;
        let close = &tokens[position];
        let ends_statement = |next: &Token| {
            matches!(next.text, ";" | "}" | "]" | "with" | "else")
                || (next.starts_line && (next.is_name() || next.text == "not"))
        };
        if tokens.get(position + 1).is_none_or(ends_statement) {
            let arguments = &text[open.range.end..close.range.start];
            insertions.push((not.range.start, format!("count([1 | is_array([{arguments}]); ")));
            insertions.push((close.range.end, "]) > 0".to_owned()));
        }
    }
    with_insertions(text, insertions)
}

/// Go's `sprintf` makes a remark if it gets too few or too many values. regorus's fails, and the violation is lost.
pub fn mend_formats(text: &str) -> String {
    let tokens = tokens(text);
    let mut insertions = Vec::new();
    for (position, window) in tokens.windows(5).enumerate() {
        let [name, _, format, _, open] = window else { continue };
        if name.text != "sprintf" || !format.text.starts_with('"') || open.text != "[" {
            continue;
        }
        let inside = tokens[position + 5..].iter().take_while(|token| token.parent >= Some(position + 4));
        let own: Vec<&Token> = inside.filter(|token| token.parent == Some(position + 4)).collect();
        let Some((close, items)) = own.split_last().filter(|(_, items)| items.iter().all(|it| it.text != "|")) else {
            continue;
        };
        let needs_comma = items.last().is_some_and(|last| last.text != ",");
        let values = items.iter().filter(|token| token.text == ",").count() + usize::from(needs_comma);
        let verbs = format.text.replace("%%", "").matches('%').count();
        insertions.push((format.range.end - 1, " %v".repeat(values.saturating_sub(verbs))));
        if verbs > values {
            let missing = "\"%!v(MISSING)\",".repeat(verbs - values);
            insertions.push((close.range.start, if needs_comma { format!(",{missing}") } else { missing }));
        }
    }
    insertions.sort();
    with_insertions(text, insertions)
}

/// `insertions` are in the order of their offsets.
fn with_insertions(text: &str, insertions: Vec<(usize, String)>) -> String {
    let mut changed = String::new();
    let mut copied = 0;
    for (offset, insertion) in insertions {
        changed.extend([&text[copied..offset], &insertion]);
        copied = offset;
    }
    changed + &text[copied..]
}
