//! Recognises text that only stands in for a value. Nothing is concluded from such text.
//!
//! An unknown value stays in the tree as its text, such as `${NAME}` or `ENC[…]`, and so survives
//! charts and patches without a flag on the node.

/// Stands for the content of a file that is not available. No tool takes it for a variable.
pub const UNREAD: &str = "<unread>";

/// Stands for text that only a run of a script or a plan knows.
pub const UNKNOWN: &str = "${unknown}";

/// Who replaces a placeholder, from the most certain to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum FilledBy {
    /// Flux, SOPS or a plugin of Argo CD, before Helm sees the text: `${NAME}`, `ENC[…]`, `<path:…>`.
    Deployer,
    /// Another tool, such as the kubelet or a template engine: `$(NAME)`, `{{ name }}`, `__NAME__`, `op://…`.
    Tool,
    /// A person or their script: `$NAME`, `<your key>`, `CHANGE_ME`.
    Person,
    /// A person or their script, if the text is a name. Unlike free text, a name has no other
    /// reason to hold `$` or to be `IN_CAPITALS`.
    PersonIfName,
}

/// Who fills `text` in. The search ends after `last`, since each step costs more than the one before.
#[inline]
fn classify(text: &str, last: FilledBy) -> Option<FilledBy> {
    let has_any = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
    // Most text has none of the characters that the marks of tools hold.
    let may_have_mark = text.bytes().any(|byte| matches!(byte, b'$' | b'{' | b'<' | b'[' | b'_'));
    let has_mark_of_tool = || may_have_mark && (has_any(&["$(", "{{", "{%"]) || has_word_in_underscores(text));
    if may_have_mark && has_any(&["${", "ENC[", "<path:", UNREAD]) {
        Some(FilledBy::Deployer)
    } else if last >= FilledBy::Tool && (has_mark_of_tool() || is_reference_to_a_secret(text)) {
        Some(FilledBy::Tool)
    } else if last >= FilledBy::Person && is_for_a_person(text) {
        Some(FilledBy::Person)
    } else if last >= FilledBy::PersonIfName && (text.contains('$') || is_upper_snake_case(text)) {
        Some(FilledBy::PersonIfName)
    } else {
        None
    }
}

/// Whether the deployer replaces this text before Helm sees it.
pub fn is_filled_by_deployer(text: &str) -> bool {
    classify(text, FilledBy::Deployer).is_some()
}

/// Whether the deployer or another tool has yet to turn this text into a value.
pub fn is_placeholder(text: &str) -> bool {
    classify(text, FilledBy::Tool).is_some()
}

/// Whether a tool or a person has yet to turn this free text into a value.
pub fn is_unknown_text(text: &str) -> bool {
    classify(text, FilledBy::Person).is_some()
}

/// Whether a tool or a person has yet to turn this text into a name.
pub fn is_unknown_name(text: &str) -> bool {
    classify(text, FilledBy::PersonIfName).is_some()
}

/// Whether a tool has yet to turn this text into the URL, name or version of a source.
/// Unlike for [`is_placeholder`], `__` and `{%` do not count, since a real URL may hold them.
pub fn is_unknown_source(text: &str) -> bool {
    is_filled_by_deployer(text) || text.contains("$(") || text.contains("{{")
}

/// Whether the text is one `${NAME}`, and nothing else.
pub fn is_variable(text: &str) -> bool {
    text.starts_with("${") && text.find('}') == Some(text.len() - 1)
}

/// Whether a name is worth looking up. `<name>` and `CHANGE_ME` could not be an object's name.
pub fn is_literal_name(name: &str) -> bool {
    !name.is_empty()
        && !is_placeholder(name)
        && !name.contains(['<', '$', ' '])
        && name.chars().any(|c| !c.is_ascii_uppercase() && c != '_' && c != '-')
}

/// The part of an object's name that a person must replace before applying it: `((TEAM))`, `<name>`, `NODENAME`, or
/// all of `replaced by the overlay` or `SET BY THE OPERATOR`. No tool that seaworthy follows fills these in, and no valid
/// name has one.
pub fn to_replace_by_hand(name: &str) -> Option<&str> {
    let is_valid = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c));
    if is_valid || is_placeholder(name) || name.contains('$') {
        return None;
    }
    for (open, close) in [("((", "))"), ("<", ">"), ("%", "%"), ("@", "@")] {
        if let Some(start) = name.find(open)
            && let Some(length) = name[start + open.len()..].find(close)
        {
            return Some(&name[start..start + open.len() + length + close.len()]);
        }
    }
    let lower = name.to_lowercase();
    let is_a_phrase_in_capitals = name.trim().contains(' ') && name.chars().all(|c| c.is_ascii_uppercase() || c == ' ');
    if is_a_phrase_in_capitals
        || ["replace", "placeholder", "changeme", "change_me"].iter().any(|word| lower.contains(word))
    {
        return Some(name);
    }
    // A shorter word in capitals, such as API, is more likely a mistake.
    name.split(['-', '.']).find(|word| word.len() > 4 && word.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
}

/// Whether a value in a YAML text starts like `@NAME@`, `%NAME%` or `{NAME}`, which `sed` or Autoconf fills in.
pub fn has_value_with_a_blank(text: &str) -> bool {
    let is_in_capitals = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_uppercase() || it == b'_');
    [(": @", '@'), (": %", '%'), (": {", '}')].into_iter().any(|(open, close)| {
        text.split(open).skip(1).filter_map(|rest| Some(rest.split_once(close)?.0)).any(is_in_capitals)
    })
}

/// Whether `vals eval` or 1Password's `op inject` puts a secret in the place of the text.
fn is_reference_to_a_secret(text: &str) -> bool {
    text.starts_with("op://") || (text.starts_with("ref+") && text.contains("://"))
}

/// Whether the text holds `__NAME__`. Underscores that only join words, as in `Logging__Level__Default`, are none.
fn has_word_in_underscores(text: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric();
    text.match_indices("__").any(|(start, _)| {
        text[start + 2..].split_once("__").is_some_and(|(name, after)| {
            name.contains(is_word)
                && name.chars().all(|c| is_word(c) || "_-.".contains(c))
                && !(text[..start].ends_with(is_word) && after.starts_with(is_word))
        })
    })
}

fn is_for_a_person(text: &str) -> bool {
    has_shell_variable(text) || has_angle_brackets(text) || is_reminder(text) || is_addressed_to_the_reader(text)
}

/// Whether the text is `REPLACE`, starts as `your-bucket` and `/YOUR_PATH/data` do, or trails off as `shop.example...` does.
fn is_addressed_to_the_reader(text: &str) -> bool {
    let start = text.trim_start_matches('/');
    text == "REPLACE"
        || text.ends_with("...")
        || ["YOUR-", "YOUR_", "your-", "your_"].iter().any(|it| start.starts_with(it))
}

fn has_shell_variable(text: &str) -> bool {
    text.split('$').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
}

fn has_angle_brackets(text: &str) -> bool {
    text.contains('<') && text.contains('>')
}

/// Whether the text asks to be replaced, as `change-me` does.
fn is_reminder(text: &str) -> bool {
    // Each of the phrases holds one of these parts, and looking for them copies nothing.
    let holds = |part: &[u8; 5]| {
        text.as_bytes()
            .windows(5)
            .any(|window| window[0].to_ascii_lowercase() == part[0] && window.eq_ignore_ascii_case(part))
    };
    if !holds(b"hange") && !holds(b"place") && !holds(b"verri") {
        return false;
    }
    let letters = text.to_ascii_lowercase().replace(['_', '-', ' '], "");
    ["changeme", "replaceme", "replacewith", "placeholder"].iter().any(|phrase| letters.contains(phrase))
        || text.trim().split(['-', '.']).any(|word| word.eq_ignore_ascii_case("override_me"))
}

/// Whether the text is written as `NUM_NODES` is.
pub fn is_upper_snake_case(text: &str) -> bool {
    text.contains('_') && !text.contains(|c: char| c.is_ascii_lowercase() || c == ' ')
}

/// Whether a name has a part in capitals, as `shop.DOMAIN_NAME` has.
pub fn has_upper_snake_case_part(name: &str) -> bool {
    name.split(['.', '-']).any(|part| is_upper_snake_case(part) && part.starts_with(|c: char| c.is_ascii_uppercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_accepts_what_the_stricter_ones_accept() {
        let tests = [is_filled_by_deployer, is_placeholder, is_unknown_text, is_unknown_name];
        let texts: [(&[&str], _); 5] = [
            (&["a-${B}", "ENC[AES256_GCM,data:a]", "<path:a#b>", UNREAD], [true, true, true, true]),
            (
                &["$(A)", "{{ a }}", "{% a %}", "__a__", "v__TAG__", "__SIZE__Gi", "op://a/b/c", "ref+vault://a#b"],
                [false, true, true, true],
            ),
            (
                &[
                    "$HOST",
                    "<your key>",
                    "Change-Me",
                    "a placeholder",
                    "YOUR-PATH/a",
                    "your_key",
                    "a.b...",
                    "override_me",
                ],
                [false, false, true, true],
            ),
            (&["$host", "DB_HOST"], [false, false, false, true]),
            (&["", "web", "db_host", "a__b", "a__b__c", "a < b", "50%", "exchange"], [false, false, false, false]),
        ];
        for (group, expected) in texts {
            for text in group {
                assert_eq!(tests.map(|test| test(text)), expected, "{text}");
            }
        }
    }
}
