//! Works out what `echo` and `printf` print.

use super::expand::joined;
use super::{Stream, Word};
use crate::base::source::Span;

pub(super) fn echo(arguments: &[Word], span: Span) -> Stream {
    let is_flag = |word: &&Word| {
        word.text.strip_prefix('-').is_some_and(|rest| !rest.is_empty() && rest.chars().all(|it| "neE".contains(it)))
    };
    let (flags, words) = arguments.split_at(arguments.iter().take_while(is_flag).count());
    let line = joined(words.to_vec(), span);
    if !line.text.contains('\\') {
        return Stream::of(line);
    }
    if flags.iter().any(|flag| flag.text.contains('e')) {
        return unescape(&line.text).map_or(Stream::Unknown, |text| Stream::Text(Word::new(text, line.span)));
    }
    // bash prints both backslashes, and dash only one. Either may be the `sh` of a Makefile.
    if line.text.contains(r"\\") { Stream::Unknown } else { Stream::of(line) }
}

pub(super) fn printf(arguments: &[Word]) -> Stream {
    match arguments {
        [dashes, rest @ ..] if dashes.text == "--" => printf(rest),
        [format, word] if matches!(format.text.as_str(), "%s" | "%s\\n") => Stream::of(word.clone()),
        [format, values @ ..] => {
            formatted(&format.text, values).map_or(Stream::Unknown, |text| Stream::Text(Word::new(text, format.span)))
        }
        [] => Stream::Unknown,
    }
}

/// None unless the format has only `%s` and `%%`, and one `%s` for each of the values.
fn formatted(format: &str, values: &[Word]) -> Option<String> {
    let format = unescape(format)?;
    let mut values = values.iter();
    let mut text = String::new();
    let mut characters = format.chars();
    while let Some(character) = characters.next() {
        if character != '%' {
            text.push(character);
            continue;
        }
        match characters.next()? {
            '%' => text.push('%'),
            's' => text.push_str(&values.next().filter(|value| !value.is_loose)?.text),
            _ => return None,
        }
    }
    values.next().is_none().then_some(text)
}

/// None for an escape that is seldom seen outside messages, such as that of a colour.
fn unescape(text: &str) -> Option<String> {
    let mut plain = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        plain.push(match character {
            '\\' => match characters.next()? {
                'n' => '\n',
                't' => '\t',
                '\\' => '\\',
                _ => return None,
            },
            other => other,
        });
    }
    Some(plain)
}
