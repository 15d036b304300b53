//! Spells one string for YAML that is written by hand.

use super::Kind;

/// A string on one line, in quotes unless it is a simple name. It is also safe between brackets.
pub fn quoted(text: &str) -> String {
    let is_simple = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '.')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c))
        && !text.ends_with(':');
    if is_simple && super::scalar::resolve(text) == Kind::Str && super::scalar::yaml_1_1_bool(text).is_none() {
        return text.to_owned();
    }
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}') => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
