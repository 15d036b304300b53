//! Reads git's config files, since `lint` starts no program.
//!
//! The reference is "Syntax" in git-config(1) of git 2.47. `include` sections are not followed.

#[cfg(test)]
mod tests;

use std::iter::Peekable;
use std::str::Chars;

/// The variables of one file, in the order in which they are written.
pub struct GitConfig(Vec<Variable>);

struct Variable {
    /// `section.subsection.key`. All but the subsection is in lower case.
    name: String,
    /// None for a key without `=`.
    value: Option<String>,
}

impl GitConfig {
    /// None if git refuses the file.
    pub fn parse(text: &str) -> Option<GitConfig> {
        let text = text.replace("\r\n", "\n");
        Parser(text.chars().peekable()).variables().map(GitConfig)
    }

    /// The values of `remote.*.url`, as they are written.
    pub fn remote_urls(&self) -> Vec<&str> {
        let mut urls: Vec<(&str, &str)> = Vec::new();
        for (remote, url) in self.values("remote.", ".url") {
            if url.is_empty() {
                // An empty value clears the URLs that the remote has so far.
                urls.retain(|(earlier_remote, _)| *earlier_remote != remote);
            } else {
                urls.push((remote, url));
            }
        }
        urls.into_iter().map(|(_, url)| url).collect()
    }

    /// The values of `submodule.*.path`, which `.gitmodules` has.
    pub fn submodule_paths(&self) -> Vec<&str> {
        self.values("submodule.", ".path").map(|(_, path)| path).collect()
    }

    /// `url` as git rewrites it by `url.BASE.insteadOf`, of which the longest match wins.
    pub fn rewrite_url(&self, url: &str) -> String {
        let matches =
            self.values("url.", ".insteadof").filter_map(|(base, prefix)| Some((base, url.strip_prefix(prefix)?)));
        match matches.min_by_key(|(_, rest)| rest.len()) {
            Some((base, rest)) => format!("{base}{rest}"),
            None => url.to_owned(),
        }
    }

    /// The subsection and value of each variable whose name has this prefix and suffix.
    fn values(&self, prefix: &str, suffix: &str) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(move |variable| {
            let subsection = variable.name.strip_prefix(prefix)?.strip_suffix(suffix)?;
            Some((subsection, variable.value.as_deref()?))
        })
    }
}

/// Each method gives None at a syntax error.
struct Parser<'a>(Peekable<Chars<'a>>);

impl Parser<'_> {
    fn variables(&mut self) -> Option<Vec<Variable>> {
        let mut variables = Vec::new();
        let mut section = None;
        while let Some(&next) = self.0.peek() {
            match next {
                ' ' | '\t' | '\r' | '\n' => {
                    self.0.next();
                }
                '#' | ';' => self.skip_comment(),
                '[' => section = Some(self.section_header()?),
                _ if next.is_ascii_alphabetic() => variables.push(self.variable(section.as_deref())?),
                _ => return None,
            }
        }
        Some(variables)
    }

    /// Reads `[section]`, `[section "subsection"]` or the older `[section.subsection]`.
    fn section_header(&mut self) -> Option<String> {
        self.expect('[')?;
        let mut name = self.lower_case_name(&['-', '.']);
        if self.skip_blanks() {
            name.push('.');
            name.push_str(&self.subsection()?);
        }
        self.expect(']')?;
        (!name.is_empty()).then_some(name)
    }

    /// In a subsection, a backslash is dropped and the character after it is kept.
    fn subsection(&mut self) -> Option<String> {
        self.expect('"')?;
        let mut name = String::new();
        loop {
            match self.next_on_line()? {
                '"' => return Some(name),
                '\\' => name.push(self.next_on_line()?),
                other => name.push(other),
            }
        }
    }

    fn variable(&mut self, section: Option<&str>) -> Option<Variable> {
        let key = self.lower_case_name(&['-']);
        self.skip_blanks();
        let value = match self.next_on_line() {
            None => None,
            Some('=') => Some(self.value()?),
            Some(_) => return None,
        };
        let name = match section {
            Some(section) => format!("{section}.{key}"),
            None => key,
        };
        Some(Variable { name, value })
    }

    /// Quotes may open and close anywhere in a value. Outside them, blanks at its ends are dropped.
    fn value(&mut self) -> Option<String> {
        let mut value = String::new();
        let mut length_without_blanks = 0;
        let mut is_in_quotes = false;
        while let Some(next) = self.next_on_line() {
            match next {
                '#' | ';' if !is_in_quotes => {
                    self.skip_comment();
                    break;
                }
                ' ' | '\t' | '\r' if !is_in_quotes => {
                    if !value.is_empty() {
                        value.push(next);
                    }
                    continue;
                }
                '"' => is_in_quotes = !is_in_quotes,
                '\\' => value.push_str(self.escape()?),
                _ => value.push(next),
            }
            length_without_blanks = value.len();
        }
        value.truncate(length_without_blanks);
        (!is_in_quotes).then_some(value)
    }

    /// What the character after a backslash stands for. A line break continues the value.
    fn escape(&mut self) -> Option<&'static str> {
        match self.0.next() {
            None | Some('\n') => Some(""),
            Some('n') => Some("\n"),
            Some('t') => Some("\t"),
            Some('b') => Some("\u{8}"),
            Some('"') => Some("\""),
            Some('\\') => Some("\\"),
            Some(_) => None,
        }
    }

    /// Reads letters, digits and `punctuation`.
    fn lower_case_name(&mut self, punctuation: &[char]) -> String {
        let mut name = String::new();
        while let Some(next) = self.0.next_if(|next| next.is_ascii_alphanumeric() || punctuation.contains(next)) {
            name.push(next.to_ascii_lowercase());
        }
        name
    }

    /// Returns whether there were any blanks.
    fn skip_blanks(&mut self) -> bool {
        let mut has_skipped = false;
        while self.0.next_if(|next| matches!(next, ' ' | '\t')).is_some() {
            has_skipped = true;
        }
        has_skipped
    }

    fn skip_comment(&mut self) {
        while self.next_on_line().is_some() {}
    }

    fn next_on_line(&mut self) -> Option<char> {
        self.0.next_if(|next| *next != '\n')
    }

    fn expect(&mut self, expected: char) -> Option<char> {
        self.0.next_if_eq(&expected)
    }
}
