//! The pattern of a message in a version 1 baseline, such as `{subject} needs Secret {0}`.

use crate::lint::fingerprint::Identity;

/// Version 1 put this in place of a Secret's value, wherever in a message the same text stood.
pub const MASK: &str = "***";

/// What a [`MASK`] in a message matches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Masks {
    /// Only asterisks.
    Literal,
    /// Any text without a space.
    Wildcard,
}

enum Part {
    Text(String),
    Subject,
    Kind,
    Namespace,
    Name,
    /// One of the key's names, by position.
    KeyName(usize),
    /// Text that varies, and that is no part of the finding's identity.
    Any,
}

pub struct Pattern {
    parts: Vec<Part>,
    /// Matches the message of any finding with this pattern.
    unfilled: Glob,
    /// Searching for this word rules out most messages quickly.
    longest_word: String,
    specificity: usize,
}

impl Pattern {
    /// None if a placeholder is unknown or a brace is not closed.
    pub fn parse(text: &str) -> Option<Pattern> {
        let parts = parse_parts(text)?;
        let mut unfilled = Glob::default();
        let mut longest_word = "";
        let mut specificity = 0;
        for part in &parts {
            match part {
                Part::Text(text) => {
                    unfilled.push_text(text);
                    specificity += text.len();
                    let words = text.split([' ', '/']).filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
                    longest_word = words.chain([longest_word]).max_by_key(|word| word.len()).unwrap_or_default();
                }
                Part::Subject => unfilled.0.extend([Token::Word, Token::Byte(b' '), Token::Word]),
                Part::Kind | Part::Namespace | Part::Name => unfilled.0.push(Token::Word),
                Part::KeyName(_) | Part::Any => unfilled.0.push(Token::Any),
            }
        }
        let longest_word = longest_word.to_owned();
        Some(Pattern { parts, unfilled, longest_word, specificity })
    }

    /// The length of the fixed text.
    pub fn specificity(&self) -> usize {
        self.specificity
    }

    /// Whether some subject and key would give this message.
    pub fn fits(&self, message: &str) -> bool {
        (message.contains(&self.longest_word) || message.contains(MASK))
            && self.unfilled.matches(message, Masks::Wildcard)
    }

    /// The messages of one finding. None if the finding lacks something that the pattern names.
    pub fn fill(&self, Identity { subject, key }: &Identity) -> Option<Glob> {
        let mut glob = Glob::default();
        let mut follows_any = false;
        let mut follows_name = false;
        for part in &self.parts {
            let text = match part {
                Part::Any => None,
                Part::Text(text) => Some(text.clone()),
                Part::Subject => Some(subject.as_ref()?.to_string()),
                Part::Kind => Some(subject.as_ref()?.kind.to_string()),
                Part::Namespace => Some(subject.as_ref()?.namespace.as_ref()?.to_string()),
                Part::Name => Some(subject.as_ref()?.name.to_string()),
                Part::KeyName(position) => Some(key.as_ref()?.names.get(*position)?.to_string()),
            };
            let is_any = matches!(part, Part::Any);
            let is_name = !matches!(part, Part::Any | Part::Text(_));
            // Without this, `{0}{*}` would take the name `web` for the start of `web-2`.
            if (follows_name && is_any) || (follows_any && is_name) {
                glob.0.push(Token::NameBoundary);
            }
            match text {
                Some(text) => glob.push_text(&text),
                None => glob.0.push(Token::Any),
            }
            follows_any = is_any;
            follows_name = is_name;
        }
        Some(glob)
    }
}

fn parse_parts(mut rest: &str) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    let mut text = String::new();
    while let Some(at) = rest.find(['{', '}']) {
        text += &rest[..at];
        rest = &rest[at..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            text += &rest[..1];
            rest = &rest[2..];
            continue;
        }
        let (placeholder, after) = rest.strip_prefix('{')?.split_once('}')?;
        if !text.is_empty() {
            parts.push(Part::Text(std::mem::take(&mut text)));
        }
        parts.push(match placeholder {
            "*" => Part::Any,
            "subject" => Part::Subject,
            "kind" => Part::Kind,
            "namespace" => Part::Namespace,
            "name" => Part::Name,
            position => Part::KeyName(position.parse().ok()?),
        });
        rest = after;
    }
    text += rest;
    if !text.is_empty() {
        parts.push(Part::Text(text));
    }
    Some(parts)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    Byte(u8),
    /// Any text.
    Any,
    /// Any text without a space.
    Word,
    /// No text, at a place that is not inside a name.
    NameBoundary,
}

/// Text with wildcards. The message may have wildcards too, its masks, so no regular expression can do this.
#[derive(Default)]
pub struct Glob(Vec<Token>);

impl Glob {
    fn push_text(&mut self, text: &str) {
        self.0.extend(without_line_numbers(text).bytes().map(Token::Byte));
    }

    /// Reads the message once, and keeps every position in the glob that the text so far can lead to.
    pub fn matches(&self, message: &str, masks: Masks) -> bool {
        let message = message.as_bytes();
        let mut positions = vec![0];
        let mut next = Vec::new();
        let mut offset = 0;
        loop {
            self.skip_empty_tokens(&mut positions, is_inside_name(message, offset));
            if offset == message.len() || positions.is_empty() {
                return positions.contains(&self.0.len());
            }
            if masks == Masks::Wildcard && message[offset..].starts_with(MASK.as_bytes()) {
                next.extend(positions.iter().flat_map(|&position| self.after_mask(position)));
                offset += MASK.len();
            } else {
                next.extend(positions.iter().filter_map(|&position| self.after_byte(position, message[offset])));
                offset += 1;
            }
            next.sort_unstable();
            next.dedup();
            std::mem::swap(&mut positions, &mut next);
            next.clear();
        }
    }

    /// Adds the positions behind the tokens that can match no text.
    fn skip_empty_tokens(&self, positions: &mut Vec<usize>, is_inside_name: bool) {
        let mut index = 0;
        while let Some(&position) = positions.get(index) {
            let can_be_empty = match self.0.get(position) {
                Some(Token::Any | Token::Word) => true,
                Some(Token::NameBoundary) => !is_inside_name,
                Some(Token::Byte(_)) | None => false,
            };
            if can_be_empty && !positions.contains(&(position + 1)) {
                positions.push(position + 1);
            }
            index += 1;
        }
    }

    fn after_byte(&self, position: usize, byte: u8) -> Option<usize> {
        match *self.0.get(position)? {
            Token::Byte(own) => (own == byte || (is_separator(own) && is_separator(byte))).then_some(position + 1),
            Token::Any => Some(position),
            Token::Word => (byte != b' ').then_some(position),
            Token::NameBoundary => None,
        }
    }

    fn after_mask(&self, position: usize) -> std::ops::RangeInclusive<usize> {
        let hidden = self.0[position..].iter().take_while(|token| **token != Token::Byte(b' ')).count();
        let can_stay = matches!(self.0.get(position), Some(Token::Any | Token::Word));
        position + usize::from(!can_stay)..=position + hidden
    }
}

/// Version 1 spelt an object both as "Deployment web" and as "Deployment/web".
fn is_separator(byte: u8) -> bool {
    byte == b' ' || byte == b'/'
}

fn is_inside_name(message: &[u8], offset: usize) -> bool {
    message[..offset].last().is_some_and(is_name_byte) && message.get(offset).is_some_and(is_name_byte)
}

fn is_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_".contains(byte)
}

/// Version 1 wrote "line N" for "line 12", since some messages quote a parser.
fn without_line_numbers(message: &str) -> String {
    let mut parts = message.split("line ");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let after_number = part.trim_start_matches(|c: char| c.is_ascii_digit());
        text += if after_number.len() < part.len() { "line N" } else { "line " };
        text += after_number;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::diagnostic::{Key, Subject};

    /// Whether `message` is that of a finding about "Deployment web" whose key has one name.
    fn accepts(pattern: &str, name: &str, message: &str, masks: Masks) -> bool {
        let key = Key { code: "code".into(), names: vec![name.into()] };
        let identity = Identity { subject: Some(Subject::new("Deployment", "", "web")), key: Some(key) };
        let pattern = Pattern::parse(pattern).unwrap();
        let is_accepted = pattern.fill(&identity).unwrap().matches(message, masks);
        assert!(!is_accepted || pattern.fits(message), "{message}");
        is_accepted
    }

    #[test]
    fn a_filled_pattern_matches_only_its_own_subject_and_names() {
        for (pattern, name, message, expected) in [
            ("{subject} needs {0}", "db", "Deployment/web needs db", true),
            ("{subject} needs {0}", "db", "Deployment web needs db", true),
            ("{subject} needs {0}", "db", "Deployment shop/web needs db", false),
            ("{subject} needs {0}", "db", "Deployment web needs db-2", false),
            ("{name} needs {0}{*}", "db", "web needs db, and 2 more", true),
            ("{name} needs {0}{*}", "db", "web needs db-2, and 2 more", false),
            ("{*}{0} is gone", "db", "my-db is gone", false),
            ("{0} is {*}", "a is b", "a is b is gone", true),
            ("${{{0}}} is unset", "HOST", "${HOST} is unset", true),
            ("{0} fails in line {*}", "pipeline 2", "pipeline N fails in line N", true),
        ] {
            assert_eq!(accepts(pattern, name, message, Masks::Literal), expected, "{pattern}: {message}");
        }
    }

    #[test]
    fn a_mask_stands_for_a_part_of_one_word() {
        let pattern = "{subject} needs {0} in this cluster{*}";
        for (message, expected) in [
            ("Deployment/web needs ***-db in this cluster", true),
            ("Deployment/web needs production-db in this ***", true),
            ("Deployment/web needs ***-cache in this cluster", false),
            ("Deployment/web *** in this cluster", false),
        ] {
            assert_eq!(accepts(pattern, "production-db", message, Masks::Wildcard), expected, "{message}");
            assert!(!accepts(pattern, "production-db", message, Masks::Literal), "{message}");
        }
    }
}
