//! Flux's `${VAR}` syntax. It looks like the shell's, but `:+` and `:?` give a default too, `$VAR`
//! stays, and `$$` is a `$`.

use std::ops::Range;

use crate::lang::go::glob::{Glob, Syntax};

/// Defaults can hold further variables.
const MAX_DEPTH: usize = 50;

pub enum Variable<'a> {
    Is(&'a str),
    /// It has a value that cannot be known here.
    Unknown,
    Undefined,
}

#[derive(Debug, Default)]
pub struct Expansion {
    pub text: String,
    /// Variables without a value or a default, each with the place of its whole expression.
    pub undefined: Vec<(String, Range<usize>)>,
    /// Variables whose expressions were left as they are.
    pub unknown: Vec<String>,
}

/// The error is the place of an expression that Flux cannot read.
pub fn expand<'a>(
    text: &str,
    keeps_undefined: bool,
    lookup: &dyn Fn(&str) -> Variable<'a>,
) -> Result<Expansion, Range<usize>> {
    let mut reader = Reader { text, at: 0, lookup, keeps_undefined, expansion: Expansion::default() };
    while let Some(dollar) = reader.rest().find('$') {
        reader.expansion.text.push_str(&reader.rest()[..dollar]);
        reader.at += dollar;
        let start = reader.at;
        let piece = if reader.rest().starts_with("${") {
            reader
                .expression(0)
                .ok_or_else(|| start..text[start..].find(['}', '\n']).map_or(text.len(), |end| start + end + 1))?
        } else {
            reader.at += if reader.rest().starts_with("$$") { 2 } else { 1 };
            "$".to_owned()
        };
        reader.expansion.text.push_str(&piece);
    }
    reader.expansion.text.push_str(&text[reader.at..]);
    Ok(reader.expansion)
}

struct Reader<'t, 'a> {
    text: &'t str,
    at: usize,
    lookup: &'t dyn Fn(&str) -> Variable<'a>,
    keeps_undefined: bool,
    expansion: Expansion,
}

impl<'t> Reader<'t, '_> {
    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn eat(&mut self, wanted: &[&'static str]) -> Option<&'static str> {
        let found = wanted.iter().find(|wanted| self.rest().starts_with(**wanted))?;
        self.at += found.len();
        Some(found)
    }

    /// One `${…}`.
    fn expression(&mut self, depth: usize) -> Option<String> {
        let start = self.at;
        self.eat(&["${"]).filter(|_| depth < MAX_DEPTH)?;
        let is_length = self.eat(&["#"]).is_some();
        let name =
            self.rest().split(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|name| !name.is_empty())?;
        self.at += name.len();
        let operators =
            [":=", ":-", ":?", ":+", "=", ":", ",,", ",", "^^", "^", "##", "#", "%%", "%", "//", "/#", "/%", "/"];
        let operator = if is_length { "length" } else { self.eat(&operators).unwrap_or("") };
        let is_default = matches!(operator, ":=" | ":-" | ":?" | ":+" | "=");
        let mut arguments = Vec::new();
        match operator {
            _ if is_default => {
                while !self.rest().starts_with('}') {
                    arguments.push(self.argument(&['}'], false, depth)?);
                }
            }
            ":" => {
                arguments.push(self.argument(&[':', '}'], false, depth)?);
                if self.eat(&[":"]).is_some() {
                    arguments.push(self.argument(&['}'], false, depth)?);
                }
            }
            "#" | "##" | "%" | "%%" => arguments.push(self.argument(&['}'], false, depth)?),
            "/" | "//" | "/#" | "/%" => {
                arguments.push(self.argument(&['/'], true, depth)?);
                self.eat(&["/"])?;
                while self.eat(&["/"]).is_some() {}
                if !self.rest().starts_with('}') {
                    arguments.push(self.argument(&['}'], true, depth)?);
                }
            }
            _ => {}
        }
        self.eat(&["}"])?;
        let value = match (self.lookup)(name) {
            Variable::Is(value) => value,
            Variable::Undefined if is_default => "",
            variable => {
                let is_undefined = matches!(variable, Variable::Undefined);
                self.expansion.undefined.extend(is_undefined.then(|| (name.to_owned(), start..self.at)));
                if !is_undefined || self.keeps_undefined {
                    self.expansion.unknown.push(name.to_owned());
                    return Some(format!("${{{name}}}"));
                }
                ""
            }
        };
        Some(if is_default && value.is_empty() { arguments.concat() } else { operate(operator, value, &arguments) })
    }

    /// Another expression, or text up to one or to one of `ends`. It may not be empty.
    fn argument(&mut self, ends: &[char], has_escapes: bool, depth: usize) -> Option<String> {
        if self.rest().starts_with("${") {
            return self.expression(depth + 1);
        }
        let mut text = String::new();
        while let Some(c) = self.rest().chars().next().filter(|c| !ends.contains(c) && !self.rest().starts_with("${")) {
            match has_escapes.then(|| self.eat(&["$$", "\\/", "\\\\"])).flatten() {
                Some(escape) => text.push_str(&escape[1..]),
                None => {
                    text.push(c);
                    self.at += c.len_utf8();
                }
            }
        }
        Some(text).filter(|text| !text.is_empty())
    }
}

/// `trimShortest` and `trimLongest` in envsubst/funcs.go of fluxcd/pkg.
fn without_prefix<'v>(value: &'v str, pattern: &str, is_longest: bool) -> &'v str {
    let Some(glob) = Glob::parse(pattern, Syntax::FlatShell) else { return value };
    let mut ends = (1..=value.len()).filter(|&end| value.get(..end).is_some_and(|prefix| glob.matches(prefix)));
    &value[if is_longest { ends.next_back() } else { ends.next() }.unwrap_or(0)..]
}

fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

fn operate(operator: &str, value: &str, arguments: &[String]) -> String {
    let [first, second] = [0, 1].map(|index| arguments.get(index).map_or("", String::as_str));
    let (head, tail) = value.split_at(value.ceil_char_boundary(1));
    match operator {
        "length" => value.len().to_string(),
        "," => head.to_lowercase() + tail,
        "^" => head.to_uppercase() + tail,
        ",," => value.to_lowercase(),
        "^^" => value.to_uppercase(),
        "#" | "##" => without_prefix(value, first, operator == "##").to_owned(),
        // Flux turns the pattern round letter by letter, so `[0-9]` is no class here.
        "%" | "%%" => reversed(without_prefix(&reversed(value), &reversed(first), operator == "%%")),
        "/" => value.replacen(first, second, 1),
        "//" => value.replace(first, second),
        "/#" if arguments.len() == 2 => {
            value.strip_prefix(first).map_or(value.to_owned(), |rest| format!("{second}{rest}"))
        }
        "/%" if arguments.len() == 2 => {
            value.strip_suffix(first).map_or(value.to_owned(), |rest| format!("{rest}{second}"))
        }
        ":" => {
            let (Ok(from), Ok(length)) =
                (first.parse::<isize>(), if arguments.len() == 2 { second.parse() } else { Ok(usize::MAX) })
            else {
                return value.to_owned();
            };
            let from =
                usize::try_from(from).unwrap_or_else(|_| value.len().saturating_add_signed(from)).min(value.len());
            String::from_utf8_lossy(&value.as_bytes()[from..from.saturating_add(length).min(value.len())]).into_owned()
        }
        _ => value.to_owned(),
    }
}
