//! Keeps text from a repository from steering whatever shows it: a terminal, a CI runner's log or a page.

use std::io::{self, Write};

use serde::Serialize;

/// The marks that GitHub Actions and Azure Pipelines obey anywhere in a line of a log.
const LOG_COMMANDS: [&str; 2] = ["##[", "##vso["];

/// Control characters, and those that turn the direction of text or end a line for some readers.
fn is_steering(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

fn starts_log_command(text: &str) -> bool {
    LOG_COMMANDS.iter().any(|mark| text.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark)))
}

/// With `?` for what would steer. Each byte keeps its place.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut copied = 0;
    // Whole files pass through here, and few of their bytes can start a character that matters.
    let may_matter = |byte: u8| matches!(byte, ..b'\t' | 0x0B..b' ' | b'#' | b':' | 0x7F | 0xC0..);
    for (at, _) in text.bytes().enumerate().filter(|(_, byte)| may_matter(*byte)) {
        if let Some(character) = text[at..].chars().next().filter(|character| steers_at(text, at, *character)) {
            shown.push_str(&text[copied..at]);
            shown.extend(std::iter::repeat_n('?', character.len_utf8()));
            copied = at + character.len_utf8();
        }
    }
    shown + &text[copied..]
}

fn steers_at(text: &str, at: usize, character: char) -> bool {
    match character {
        '\r' => !text[at + 1..].starts_with('\n'),
        '#' => starts_log_command(&text[at..]),
        // GitHub takes a line that starts with `::` for a command, also if it is indented.
        ':' => {
            text[at + 1..].starts_with(':')
                && text[..at].chars().rev().take_while(|c| *c != '\n').all(char::is_whitespace)
        }
        _ => is_steering(character),
    }
}

/// For a name or a message, in which a line break could fake a line of our own.
pub fn one_line(text: &str) -> String {
    printable(&text.replace('\r', "\\r").replace('\n', "\\n"))
}

/// A Markdown code span, in which nothing is a link, a mention or a tag.
pub fn code(text: &str) -> String {
    const MAX_BYTES: usize = 400;
    let text = one_line(text);
    let text = &text[..text.floor_char_boundary(MAX_BYTES)];
    let ticks = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    if ticks.len() > 1 { format!("{ticks} {text} {ticks}") } else { format!("`{text}`") }
}

/// JSON with `\u` escapes for what would steer, so its reader still gets the very text.
pub fn write_json(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    let text = serde_json::to_string_pretty(document)?;
    let mut done = 0;
    for (at, c) in text.char_indices() {
        if (is_steering(c) && c != '\n') || (c == '#' && starts_log_command(&text[at..])) {
            write!(out, "{}\\u{:04x}", &text[done..at], u32::from(c))?;
            done = at + c.len_utf8();
        }
    }
    writeln!(out, "{}", &text[done..])
}
