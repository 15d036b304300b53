//! Finds values line by line, in text that has no tree: broken YAML, templates and env files.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::shape::{is_credential, is_data_field, resembles};
use super::spans::Ranges;
use crate::base::source::{File, path};
use crate::base::text;

/// The kinds and fields through which deployers hand values to charts and variables to objects.
const CARRIERS: [&str; 9] = [
    "secretGenerator",
    "stringData",
    "literals",
    "HelmRelease",
    "HelmChartConfig",
    "helmCharts",
    "valuesContent",
    "postBuild",
    "argoproj",
];
/// A string in a template's action is shown if it follows one of these functions.
const TAKE_NAMES: [&str; 8] = ["include", "template", "define", "required", "fail", "lookup", "printf", "hasPrefix"];
const CONFLICT_MARKERS: [&str; 3] = ["<<<<<<< ", "=======", ">>>>>>> "];

/// Each line without its line break, and its offset.
pub fn with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text::lines(text).scan(0, |next, line| {
        let start = *next;
        *next += line.len();
        Some((start, line.trim_end_matches(['\r', '\n'])))
    })
}

pub fn documents(text: &str) -> impl Iterator<Item = Range<usize>> {
    let separators = text.match_indices("\n---").map(|(at, _)| at + 1);
    separators.chain([text.len()]).scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

pub fn has_kind(document: &str) -> bool {
    document.lines().any(|line| line.starts_with("kind:")) || document.contains("\"kind\"")
}

fn names_kind_secret(text: &str) -> bool {
    let mut pairs = words(text).zip(words(text).skip(1));
    pairs.any(|(key, value)| resembles(value, "Secret") && resembles(key, "kind"))
}

/// Whether the text has both the kind and the data of a Secret.
pub fn defines_secret(text: &str) -> bool {
    let mut keys = text.split(':').rev().skip(1).filter_map(|key| words(key).last());
    text.contains("stringData:") || (names_kind_secret(text) && keys.any(is_data_field))
}

/// Whether `path` is a JSON pointer into a Secret's data.
pub fn is_data_path(path: &str) -> bool {
    path.strip_prefix('/').and_then(|path| path.split('/').next()).is_some_and(is_data_field)
}

/// Whether the text may be a JSON patch on a Secret's data.
pub fn patches_data(text: &str) -> bool {
    let mut parts = text.split([' ', '\n', '\r', '"', '\'', ',', ':', '}']);
    parts.any(is_data_path) && words(text).any(|word| word == "op")
}

/// In the core group, only Secrets and ConfigMaps have `data`.
pub fn has_data_of_unknown_kind(text: &str) -> bool {
    let mut keys = text.lines().filter_map(|line| words(line).next());
    text.contains(" v1") && !text.contains("ConfigMap") && keys.any(is_data_field)
}

/// Whether text that does not parse may hold a Secret's values, or values on their way into one.
pub fn may_hold_secret(text: &str) -> bool {
    names_kind_secret(text)
        || patches_data(text)
        || has_data_of_unknown_kind(text)
        || words(text).any(|word| CARRIERS.iter().any(|carrier| resembles(word, carrier)))
}

/// One line of block YAML.
struct Line<'a> {
    /// The column of the key, after any dashes.
    depth: usize,
    is_item: bool,
    key: Option<&'a str>,
    /// All that follows the key, or the dashes if there is no key.
    value: &'a str,
}

impl<'a> Line<'a> {
    fn read(text: &'a str) -> Line<'a> {
        let mut body = text.trim_start();
        let is_item = body.starts_with("- ");
        while let Some(rest) = body.strip_prefix("- ") {
            body = rest.trim_start();
        }
        let depth = text.len() - body.len();
        let entry = body.split_once(':').and_then(|(key, value)| {
            let key = key.trim_matches(['"', '\'']);
            let is_separated = value.is_empty() || value.starts_with([' ', '\t']) || is_credential(key);
            (is_key(key) && is_separated).then_some((key, value))
        });
        Line { depth, is_item, key: entry.map(|(key, _)| key), value: entry.map_or(body, |(_, value)| value) }
    }

    /// Whether the line only identifies an object or an operation. `parents` are the keys around it.
    fn is_public(&self, parents: &[(usize, &str)]) -> bool {
        let value = self.value.trim().trim_end_matches(',').trim_matches(['"', '\'']);
        let parent = parents.last().map(|(_, key)| *key);
        let is_in_values = parents.iter().any(|(_, key)| is_data_field(key) || key.starts_with("value"));
        let is_identifying = match self.key {
            Some("apiVersion" | "kind") => true,
            Some("type") => value == "Opaque" || value.contains(".io/"),
            Some("name" | "namespace") => matches!(parent, Some("metadata" | "target" | "secretGenerator")),
            Some("op") => ["add", "remove", "replace", "move", "copy", "test"].iter().any(|op| resembles(value, op)),
            Some("path") => is_data_path(value),
            _ => false,
        };
        is_identifying && !is_in_values && is_key(&value.replace('~', ""))
    }

    fn starts_block(&self) -> bool {
        ["|", "|-", "|+", ">", ">-", ">+"].contains(&self.value.trim())
    }
}

fn is_key(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
}

/// Hides every value and comment in YAML that cannot be parsed. The text starts at `offset` in its file.
pub fn values(text: &str, offset: usize, found: &mut Ranges) {
    let mut parents: Vec<(usize, &str)> = Vec::new();
    let mut block_depth = None;
    for (start, text) in with_offsets(text).filter(|(_, line)| !line.trim().is_empty()) {
        let line = Line::read(text);
        let end = offset + start + text.len();
        block_depth = block_depth.filter(|depth| line.depth > *depth);
        if block_depth.is_some() {
            found.add(offset + start..end);
            continue;
        }
        if text.trim_end() == "---" || CONFLICT_MARKERS.iter().any(|marker| text.starts_with(marker)) {
            continue;
        }
        if let Some(key) = line.key {
            parents.truncate(parents.partition_point(|(depth, _)| *depth < line.depth));
            // The lines of any other block are one value, whatever they look like.
            if line.starts_block() && !["patch", "values"].contains(&key) {
                block_depth = Some(line.depth);
            }
        }
        if !line.is_public(&parents) && !line.starts_block() {
            let shown = if line.is_item && line.key.is_none() { assigned_value(line.value) } else { 0 };
            found.add(end - line.value.len() + shown..end);
        }
        parents.extend(line.key.map(|key| (line.depth, key)));
    }
}

/// Hides the values of the keys that name credentials, in a chart's values that are given as a string.
pub fn credentials(text: &str, offset: usize, found: &mut Ranges) {
    if !text.starts_with(['|', '>']) {
        return;
    }
    for (start, text) in with_offsets(text) {
        let line = Line::read(text);
        if line.key.is_some_and(is_credential) && !["true", "false"].contains(&line.value.trim()) {
            let end = offset + start + text.len();
            found.add(end - line.value.len()..end);
        }
    }
}

/// Where the value starts in `key=value`. Without a key, all of the text is the value.
pub fn assigned_value(text: &str) -> usize {
    match text.split_once('=') {
        // Base64 ends in `=`.
        Some((_, value)) if value.trim_matches(['=', '"', '\'', ' ']).is_empty() => 0,
        Some((key, _)) if is_key(&key.trim_start_matches(['"', '\'']).replace(' ', "")) => key.len() + 1,
        _ => 0,
    }
}

pub fn env_values(text: &str, found: &mut Ranges) {
    for (start, line) in with_offsets(text) {
        // `KEY=` has no value. A line of base64 that looks the same has small letters.
        let is_blank = line.ends_with('=') && !line.contains(|c: char| c.is_ascii_lowercase());
        if !is_blank || line.matches('=').count() > 1 {
            found.add(start + assigned_value(line)..start + line.len());
        }
    }
}

/// The comment of a line. A directive to seaworthy is none, because findings point at it.
fn comment_in(line: &str) -> Option<usize> {
    let mut hashes = line.match_indices('#').map(|(offset, _)| offset);
    let start = hashes.find(|&offset| offset == 0 || line[..offset].ends_with([' ', '\t']))? + 1;
    (!line.starts_with("#!/") && !line[start..].trim_start().starts_with("seaworthy:")).then_some(start)
}

pub fn comments(text: &str, offset: usize, found: &mut Ranges) {
    for (start, line) in with_offsets(text) {
        if let Some(comment) = comment_in(line) {
            found.add(offset + start + comment..offset + start + line.len());
        }
    }
}

/// A comment after a hidden value, or on the lines next to it, often has the value in plain text.
pub fn hide_comments_beside_values(text: &str, is_hidden: &mut [bool]) {
    let mut lines: Vec<(usize, &str)> = with_offsets(text).collect();
    for _ in ["downwards", "upwards"] {
        let mut is_beside_value = false;
        for &(start, line) in &lines {
            let bytes = &mut is_hidden[start..start + line.len()];
            is_beside_value = bytes.contains(&true) || (is_beside_value && line.trim_start().starts_with('#'));
            if is_beside_value && let Some(comment) = comment_in(line) {
                bytes[comment..].fill(true);
            }
        }
        lines.reverse();
    }
}

/// Shows what only refers to a value: a variable's name, a template's action, a key of a chart's values.
pub fn show_references(file: &File, value_keys: &FxHashSet<SmolStr>, is_hidden: &mut [bool]) {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{[A-Za-z_][A-Za-z0-9_]*(\}|:?[-=])"));
    static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(?:^[ \t-]*|[{,] *)([A-Za-z0-9_./-]+):(?: |\r?$)"));
    let text = &*file.text;
    if text.contains("${") {
        for variable in VARIABLE.find_iter(text) {
            is_hidden[variable.range()].fill(false);
        }
    }
    if !value_keys.is_empty() {
        let keys = KEY.captures_iter(text).filter_map(|found| found.get(1));
        for key in keys.filter(|key| value_keys.contains(key.as_str())) {
            is_hidden[key.start()..=key.end()].fill(false);
        }
    }
    if path::extension(&file.path) == Some("go") {
        for (start, line) in with_offsets(text).filter(|(_, line)| is_rbac_marker(line)) {
            is_hidden[start..start + line.len()].fill(false);
        }
    }
    if file.path.iter().any(|part| part == "templates") {
        for action in actions(text) {
            show_action(&text[action.clone()], &mut is_hidden[action]);
        }
    }
}

/// Whether a line of Go asks controller-gen for rights.
fn is_rbac_marker(line: &str) -> bool {
    line.trim_start().strip_prefix("//").is_some_and(|comment| comment.trim_start().starts_with("+kubebuilder:rbac:"))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Each `{{ … }}` of a template.
pub fn actions(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let first = next + text[next..].find("{{")?;
        next = first + text[first..].find("}}")? + 2;
        // An action that is never closed is not a part of the next one.
        Some(first + text[first..next].rfind("{{")?..next)
    })
}

/// Shows an action, apart from the strings and comments in it, which may be values.
fn show_action(action: &str, is_hidden: &mut [bool]) {
    // With a quote missing, strings cannot be told from code.
    if action.contains("/*") || action.matches(['"', '`', '\'']).count() % 2 == 1 {
        return;
    }
    let mut start = 0;
    let mut takes_name = false;
    for (index, part) in action.split_inclusive(['"', '`', '\'']).enumerate() {
        let is_string = index % 2 == 1;
        let end = start + part.len();
        if !is_string || takes_name {
            is_hidden[start..end].fill(false);
        } else if part.ends_with('"') {
            is_hidden[end - 1] = false;
        }
        takes_name = words(part).last().is_some_and(|word| TAKE_NAMES.contains(&word));
        start = end;
    }
}
