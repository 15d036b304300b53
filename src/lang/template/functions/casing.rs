//! Sprig's functions for upper and lower case, and for styles of names.

use super::{Function, function};

pub const FUNCTIONS: &[Function] = &[
    function("upper", "s", |_, a| Ok(by_previous(a[0].str(), |_, c| Some(upper(c))).into())),
    function("lower", "s", |_, a| Ok(by_previous(a[0].str(), |_, c| Some(lower(c))).into())),
    function("title", "s", |_, a| {
        Ok(by_previous(a[0].str(), |previous, c| Some(if separates_words(previous) { upper(c) } else { c })).into())
    }),
    function("untitle", "s", |_, a| {
        Ok(by_previous(a[0].str(), |previous, c| Some(if previous.is_whitespace() { lower(c) } else { c })).into())
    }),
    function("swapcase", "s", |_, a| {
        Ok(by_previous(a[0].str(), |_, c| Some(if c.is_uppercase() { lower(c) } else { upper(c) })).into())
    }),
    function("initials", "s", |_, a| {
        Ok(by_previous(a[0].str(), |previous, c| (previous.is_whitespace() && !c.is_whitespace()).then_some(c)).into())
    }),
    function("camelcase", "s", |_, a| Ok(pascal_case(a[0].str()).into())),
    function("snakecase", "s", |_, a| Ok(snake_case(a[0].str()).into())),
    function("kebabcase", "s", |_, a| Ok(joined_by('-', a[0].str()).into())),
];

/// Go maps one character to one, so `ß` stays.
fn upper(c: char) -> char {
    if c.to_uppercase().len() == 1 { c.to_uppercase().next().unwrap_or(c) } else { c }
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// Maps each character, given the one before it or a space.
fn by_previous(text: &str, change: impl Fn(char, char) -> Option<char>) -> String {
    std::iter::once(' ').chain(text.chars()).zip(text.chars()).filter_map(|(previous, c)| change(previous, c)).collect()
}

fn separates_words(c: char) -> bool {
    c.is_whitespace() || (c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_')
}

fn is_connector(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

/// Drops one connector before each word but the first. Inside a word, a run of capitals is lowered.
fn pascal_case(text: &str) -> String {
    let body = text.trim_start_matches(is_connector);
    let mut out = text[..text.len() - body.len()].to_owned();
    // Sprig repeats the last connector of a text that has nothing else.
    out.extend(text.chars().last().filter(|_| body.is_empty()));
    let mut starts_word = true;
    let mut in_capitals = false;
    for (index, c) in body.chars().enumerate() {
        if is_connector(c) {
            out.push(c);
            starts_word = true;
        } else if std::mem::take(&mut starts_word) {
            if index > 0 {
                out.pop();
            }
            in_capitals = c.is_uppercase();
            out.push(upper(c));
        } else {
            in_capitals &= c.is_uppercase();
            out.push(if in_capitals { lower(c) } else { c });
        }
    }
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Connector,
    Punctuation,
    Capital,
    Small,
    Digit,
    Other,
}

fn class(c: char) -> Class {
    match c {
        _ if is_connector(c) => Class::Connector,
        _ if c.is_ascii_punctuation() && !"$+<=>^`|~".contains(c) => Class::Punctuation,
        _ if c.is_uppercase() => Class::Capital,
        _ if c.is_numeric() => Class::Digit,
        '\u{3400}'..='\u{9FCC}' => Class::Other,
        _ if c.is_alphabetic() => Class::Small,
        _ => Class::Other,
    }
}

/// Runs of one class. A capital takes the small letters after it: `HTTPServer` is `HTTP`, `Server`.
fn words(text: &str) -> Vec<(Class, String)> {
    let mut words: Vec<(Class, String)> = Vec::new();
    let mut chars = text.chars().peekable();
    let mut previous = None;
    while let Some(c) = chars.next() {
        let continues = match (previous, class(c)) {
            (Some(Class::Capital), Class::Capital) => chars.peek().is_none_or(|next| class(*next) != Class::Small),
            (Some(Class::Capital), Class::Small) => true,
            (previous, class) => previous == Some(class),
        };
        match words.last_mut() {
            Some((_, word)) if continues => word.push(c),
            _ => words.push((class(c), c.to_string())),
        }
        previous = Some(class(c));
    }
    words
}

pub fn snake_case(text: &str) -> String {
    joined_by('_', text)
}

/// A number belongs to the small letters after it, and otherwise to the word before it:
/// `http2xx` gives `http_2xx`, and `Bld4Floor` gives `bld4_floor`.
fn joined_by(connector: char, text: &str) -> String {
    let words = words(text);
    let mut out = String::new();
    let mut in_number = false;
    for (index, (class, word)) in words.iter().enumerate() {
        let previous = words[..index].last().map(|(class, _)| *class);
        let next = words.get(index + 1).map(|(class, _)| *class);
        let follows_word = !matches!(previous, None | Some(Class::Connector | Class::Punctuation));
        let separated = match class {
            Class::Connector | Class::Punctuation => false,
            Class::Digit => !in_number && next == Some(Class::Small),
            Class::Small => !in_number,
            Class::Capital | Class::Other => true,
        };
        in_number = *class == Class::Digit || (in_number && *class == Class::Small);
        if follows_word && separated {
            out.push(connector);
        }
        out.extend(word.chars().map(|c| if is_connector(c) { connector } else { lower(c) }));
    }
    out
}
