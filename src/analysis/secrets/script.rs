//! Finds the values that commands give to Secrets and logins.

use std::ops::Range;

use super::lines;
use super::shape::{is_credential, resembles};
use super::spans::Ranges;
use crate::base::source::{File, path};

const CREDENTIAL_FLAGS: [&str; 3] = ["--docker-password", "--password", "--token"];
const HELM_FLAGS: [&str; 4] = ["--set", "--set-string", "--set-literal", "--set-json"];
/// Words that stay visible in a command that feeds a Secret from its input.
const PLUMBING: [&str; 8] = ["echo", "printf", "-n", "|", "base64", "cat", "-", "run:"];

/// Whether `file` is one in which YAML can only be quoted: a script, a makefile, a page or a module.
pub fn is_script(file: &File) -> bool {
    let name = path::name(&file.path);
    file.text.starts_with("#!")
        || [".sh", ".bash", ".mk", "akefile", ".md", ".tf"].iter().any(|ending| name.ends_with(ending))
}

/// Hides the values of Secrets in here-documents, code blocks and quoted JSON.
pub fn inline_manifests(text: &str, offset: usize, found: &mut Ranges) {
    let mut block_start = None;
    for (start, line) in lines::with_offsets(text).chain([(text.len(), "EOF")]) {
        let word = line.trim();
        let is_terminator = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        match block_start {
            Some(first) if is_terminator || word.starts_with("```") => {
                let block: &str = &text[first..start];
                for range in lines::documents(block).filter(|range| lines::defines_secret(&block[range.clone()])) {
                    lines::values(&block[range.clone()], offset + first + range.start, found);
                }
                block_start = None;
            }
            Some(_) => {}
            None => {
                if let Some(data) = line.find('{').filter(|_| lines::defines_secret(line)) {
                    found.add(offset + start + data..offset + start + line.len());
                }
                if (line.contains("<<") && line.replace("<<<", "").contains("<<")) || word.starts_with("```") {
                    block_start = Some(start + line.len());
                }
            }
        }
    }
}

/// Hides the arguments that are a Secret's value or a credential.
pub fn arguments(text: &str, found: &mut Ranges) {
    let mut marks = ["--", "secret"].map(|mark| memchr::memmem::find_iter(text.as_bytes(), mark).peekable());
    let mut start = 0;
    for (at, line) in lines::with_offsets(text).filter(|(_, line)| !line.ends_with('\\')) {
        let end = at + line.len();
        let passed: usize =
            marks.iter_mut().map(|all| std::iter::from_fn(|| all.next_if(|at| *at < end)).count()).sum();
        if passed > 0 {
            command(text, start..end, found);
        }
        start = end;
    }
    command(text, start..text.len(), found);
}

fn command(text: &str, range: Range<usize>, found: &mut Ranges) {
    let words = words(text, range);
    let texts: Vec<&str> = words.iter().map(|range| &text[range.clone()]).collect();
    let is_about_secret = texts.iter().any(|word| matches!(word.split('/').next(), Some("secret" | "secrets")));
    let patches_secret = is_about_secret && texts.contains(&"patch");
    let creates_secret = is_about_secret && texts.contains(&"create");
    let program = texts.iter().position(|word| matches!(*word, "kubectl" | "oc")).unwrap_or(0);
    let before_program = &texts[..program];
    let is_piped_into = before_program.last() == Some(&"|")
        && before_program.iter().any(|word| word.contains("echo") || word.contains("printf"));

    for (index, range) in words.iter().enumerate() {
        let bare = texts[index].trim_start_matches(['"', '\'', '[']);
        let (flag, value) = match bare.split_once('=') {
            Some((flag, value)) => (flag, range.end - value.len()..range.end),
            None => (bare, words.get(index + 1).cloned().unwrap_or(range.end..range.end)),
        };
        let value_text = &text[value.clone()];
        let after_key = value.start + lines::assigned_value(value_text)..value.end;
        let is_login = CREDENTIAL_FLAGS.contains(&flag) || (bare.contains('=') && is_credential(flag));
        let is_literal = is_login || (creates_secret && flag == "<<<");
        let is_patch = patches_secret && matches!(flag, "-p" | "--patch");
        if resembles(flag, "--from-literal") || (HELM_FLAGS.contains(&flag) && sets_credential(value_text)) {
            found.add(after_key);
            // A space after the `=` makes the value a word of its own.
            if value_text.ends_with('=') {
                let next = words.get(index + 1 + usize::from(!bare.contains('=')));
                found.add(next.filter(|next| !text[next.start..].starts_with('-')).cloned().unwrap_or_default());
            }
        } else if is_patch || (is_literal && !is_variable(value_text)) {
            found.add(value);
        } else if creates_secret && bare.contains("<(") {
            found.add(range.start + texts[index].find("<(").unwrap_or(0)..words[words.len() - 1].end);
        } else if creates_secret && is_piped_into && index < program && !PLUMBING.contains(&bare) {
            found.add(range.clone());
        }
    }
}

fn sets_credential(assignments: &str) -> bool {
    assignments.split(',').filter_map(|it| it.split_once('=')).any(|(key, _)| is_credential(key))
}

fn is_variable(value: &str) -> bool {
    value.trim_start_matches('"').starts_with('$')
}

/// The words of a command. White space between quotes is a part of a word.
fn words(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    let mut start = range.start;
    let mut quote = None;
    let mut is_escaped = false;
    for (at, byte) in text[range.clone()].bytes().chain([b'\n']).enumerate() {
        let at = range.start + at;
        if at == range.end || (quote.is_none() && byte.is_ascii_whitespace()) {
            if start < at && &text[start..at] != "\\" {
                words.push(start..at);
            }
            start = at + 1;
        } else if quote == Some(byte) && !is_escaped {
            quote = None;
        } else if quote.is_none() && !is_escaped && matches!(byte, b'"' | b'\'') {
            // A whole command may be quoted, as after `sh -c` or in YAML.
            let rest = text[at + 1..range.end].trim_start();
            quote = Some(byte).filter(|_| !rest.starts_with("kubectl ") && !rest.starts_with("helm "));
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    words
}
