//! Keeps the values of Secrets out of excerpts.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::mask::{self, LAST_APPLIED, PUBLIC_FIELDS};
use crate::patch::Event;
use crate::scan::manifest;
use crate::source::{File, FileId, Files, Span};
use crate::targets::Project;
use crate::yaml::{self, Entry, Node};

/// The fields of a Secret's metadata and of its generator that may be shown.
const METADATA: [&str; 7] =
    ["name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences"];
const GENERATOR: [&str; 8] = ["name", "namespace", "type", "behavior", "options", "files", "envs", "env"];

/// Where the values of rendered Secrets were written: in a manifest, a patch, an env file, a chart's values.
#[derive(Default)]
pub struct Secrets(FxHashMap<FileId, Vec<Range<usize>>>);

impl Secrets {
    pub fn of(project: &Project) -> Secrets {
        let mut secrets = Secrets::default();
        for secret in project.targets.iter().flat_map(|target| target.index.of_kind("", "Secret")) {
            values_of_secret(&secret.node, &mut |span| secrets.add(&project.workspace.files, span));
        }
        // A patch that fails leaves its values in no object.
        let builds = project.targets.iter().flat_map(|target| &target.units).flat_map(|unit| &unit.builds);
        let outcomes = builds.flat_map(|facts| &facts.edits).flat_map(|edit| &edit.outcomes);
        for event in outcomes.filter(|outcome| outcome.is_secret).flat_map(|outcome| &outcome.events) {
            let values = match event {
                Event::Unresolvable(failure) => failure.operation.value.iter().collect(),
                Event::FailedTest { expected, found, .. } => vec![expected, found],
                Event::Mismatch { patch, found, .. } => vec![patch, found],
                Event::Replaced(replaced) => vec![&replaced.old, &replaced.new],
                _ => Vec::new(),
            };
            values
                .into_iter()
                .for_each(|value| scalars(value, &mut |span| secrets.add(&project.workspace.files, span)));
        }
        secrets
    }

    fn add(&mut self, files: &Files, span: Span) {
        let origin = files.origin(span);
        for span in std::iter::once(origin.written()).chain(origin.template) {
            if files.of(span).is_some_and(|file| !file.slice(span).contains("{{")) {
                self.0.entry(span.file).or_default().push(span.range());
            }
        }
    }

    /// The file's text with an asterisk for each byte of a secret value. Values that were not
    /// rendered, because they were overwritten or their file is broken, are found by their look.
    pub fn mask(&self, file: &File) -> String {
        let mut ranges = self.0.get(&file.id).cloned().unwrap_or_default();
        let is_assigned = |range: &Range<usize>| file.text.get(..range.start).is_some_and(|it| it.ends_with('='));
        if !manifest::has_manifest_extension(&file.path) && ranges.iter().any(is_assigned) {
            find_by_line(&file.text, 0, &mut ranges);
        }
        if manifest::has_manifest_extension(&file.path)
            || ["Secret", "secretGenerator"].iter().any(|it| file.text.contains(it))
        {
            let parsed = yaml::parse(file);
            parsed.documents.iter().for_each(|document| find_written(file, &document.root, &mut ranges));
            if !parsed.problems.is_empty() {
                let mut start = 0;
                for document in file.text.split_inclusive("\n---") {
                    if is_about_a_secret(document) {
                        find_by_line(document, start, &mut ranges);
                    }
                    start += document.len();
                }
            }
        }
        find_in_commands(&file.text, &mut ranges);
        let mut bytes = file.text.as_bytes().to_vec();
        for range in ranges {
            let range =
                file.text.floor_char_boundary(range.start)..file.text.ceil_char_boundary(range.end.max(range.start));
            bytes[range].iter_mut().filter(|byte| !byte.is_ascii_whitespace()).for_each(|byte| *byte = b'*');
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

fn values_of_secret(secret: &Node, found: &mut impl FnMut(Span)) {
    let private =
        secret.entries().iter().filter(|entry| !PUBLIC_FIELDS.contains(&entry.key.as_str())).map(|entry| &entry.value);
    let last_applied = secret["metadata"]["annotations"].get(LAST_APPLIED);
    // Values that are indented too far end up in the metadata.
    let misplaced = secret["metadata"].entries().iter().filter(|entry| !METADATA.contains(&entry.key.as_str()));
    for field in private.chain(last_applied).chain(misplaced.map(|entry| &entry.value)) {
        scalars(field, found);
    }
}

fn scalars(node: &Node, found: &mut impl FnMut(Span)) {
    node.walk(&mut |node| {
        node.as_scalar().into_iter().for_each(|_| found(node.span));
        node.entries()
            .iter()
            .filter(|entry| mask::value_in_key(entry).is_some())
            .for_each(|entry| found(entry.key_span));
    });
}

fn find_written(file: &File, root: &Node, ranges: &mut Vec<Range<usize>>) {
    root.walk(&mut |node| {
        if mask::is_secret(node) {
            values_of_secret(node, &mut |span| ranges.push(span.range()));
        }
        let is_generator =
            |entry: &&Entry| entry.key.len() < 20 && strsim::osa_distance(&entry.key, "secretGenerator") <= 2;
        for generator in node.entries().iter().filter(is_generator).map(|entry| &entry.value) {
            let items = generator.as_list().unwrap_or(std::slice::from_ref(generator));
            for field in items.iter().flat_map(Node::entries).filter(|it| !GENERATOR.contains(&it.key.as_str())) {
                scalars(&field.value, &mut |span| {
                    let value = file.slice(span).find('=').map_or(0, |at| at + 1);
                    ranges.push(span.start as usize + value..span.end as usize);
                });
            }
        }
        if node["path"].text().to_lowercase().starts_with("/stringdata") {
            scalars(&node["value"], &mut |span| ranges.extend((!span.is_none()).then(|| span.range())));
        }
        let patch = &node["patch"];
        if node["target"]["kind"].text() == "Secret" || is_about_a_secret(patch.text()) {
            find_by_line(file.slice(patch.span), patch.span.start as usize, ranges);
        }
    });
}

fn is_about_a_secret(text: &str) -> bool {
    let is_kind =
        |line: &str| line.replace([' ', '"', '\''], "").split([',', '{', '}', '#']).any(|part| part == "kind:Secret");
    text.contains("secretGenerator") || text.contains("/stringData") || text.lines().any(is_kind)
}

/// For text that cannot be parsed: hides all that follows a key, except for a few harmless keys.
fn find_by_line(text: &str, mut offset: usize, ranges: &mut Vec<Range<usize>>) {
    for line in text.split_inclusive('\n') {
        let body = line.trim_start_matches([' ', '\t', '-', '|', '>']);
        let key =
            body.split_once([':', '=']).map(|(key, _)| key).filter(|key| key.len() < 40 && !key.contains([' ', '{']));
        let is_public =
            key.is_some_and(|key| PUBLIC_FIELDS.contains(&key) || ["name", "namespace", "op", "path"].contains(&key));
        if !is_public {
            let has_value = |key: &&str| {
                body[key.len()..].starts_with(':') || !body[key.len()..].trim_end().trim_start_matches('=').is_empty()
            };
            ranges.push(
                offset + line.len() - body.len() + key.filter(has_value).map_or(0, |key| key.len() + 1)
                    ..offset + line.len(),
            );
        }
        offset += line.len();
    }
}

/// Hides what follows the flags by which a script gives a Secret's value or a credential.
fn find_in_commands(text: &str, ranges: &mut Vec<Range<usize>>) {
    for flag in ["--from-literal", "--docker-password", "--password", "--token"] {
        for (at, _) in text.match_indices(flag).filter(|(at, _)| text[at + flag.len()..].starts_with(['=', ' '])) {
            let (start, mut quote) = (at + flag.len() + 1, None);
            let ends_word = |c: char| {
                quote = if quote == Some(c) { None } else { quote.or(Some(c).filter(|c| matches!(c, '"' | '\''))) };
                c == '\n' || (quote.is_none() && c.is_whitespace())
            };
            let word = text[start..].split(ends_word).next().unwrap_or("");
            let key = if flag == "--from-literal" { word.find('=').map_or(0, |equals| equals + 1) } else { 0 };
            ranges.push(start + key..start + word.len());
        }
    }
}
