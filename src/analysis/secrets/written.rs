//! Finds the secret parts of one file from its own structure. These include values that reach no
//! rendered Secret, because they are overwritten, misplaced or in a broken document.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::shape::{self, resembles};
use super::spans::Ranges;
use super::{deployers, lines, script};
use crate::base::source::{File, Span};
use crate::base::yaml::{Entry, Node, Parsed};

/// The fields of a `secretGenerator` that hold no values.
const GENERATOR_SETTINGS: [&str; 5] = ["name", "namespace", "type", "behavior", "options"];

/// Excerpts show no longer line.
const MAX_COMMENT: usize = 1000;

/// What the project uses a file for, where the file does not say so itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The env file of a `secretGenerator`.
    Env,
    /// A patch whose target is a Secret.
    Patch,
    /// A renderer needs it, and it does not parse. It may be a chart's values.
    BrokenInput,
}

pub struct Written {
    pub secret: Ranges,
    /// The values of keys that stand twice in a map. Only one is rendered, and if it is secret, both are.
    pub duplicates: Vec<[Range<usize>; 2]>,
}

pub fn find(file: &File, role: Option<Role>, parse: impl FnOnce() -> Arc<Parsed>) -> Written {
    let mut finder = Finder { file, found: Ranges::default(), duplicates: Vec::new() };
    match role {
        Some(Role::Env) => lines::env_values(&file.text, &mut finder.found),
        Some(Role::Patch) => lines::values(&file.text, 0, &mut finder.found),
        _ if script::is_script(file) => script::inline_manifests(&file.text, 0, &mut finder.found),
        _ => finder.yaml(&parse(), role),
    }
    script::arguments(&file.text, &mut finder.found);
    Written { secret: finder.found, duplicates: finder.duplicates }
}

struct Finder<'a> {
    file: &'a File,
    found: Ranges,
    duplicates: Vec<[Range<usize>; 2]>,
}

impl Finder<'_> {
    fn yaml(&mut self, parsed: &Parsed, role: Option<Role>) {
        let mut readable = Ranges::default();
        let mut follows_values = false;
        let mut previous = "";
        for document in &parsed.documents {
            let root = &document.root;
            readable.add(root.span.range());
            if deployers::is_deployer(root) {
                deployers::find(self.file, root, &mut self.found);
            }
            let holds_values = shape::is_secret(root) || deployers::is_deployer(root);
            // A stray `---` cuts a document in two.
            follows_values =
                holds_values || (root.get("kind").is_none() && (follows_values || lines::defines_secret(previous)));
            previous = self.file.slice(root.span);
            if follows_values && !holds_values {
                self.private_node(root);
            }
            self.node(root, false);
        }
        if parsed.problems.is_empty() {
            return;
        }
        let mut faults = Ranges::default();
        for problem in &parsed.problems {
            let start = problem.finding.span.start as usize;
            faults.add(start.saturating_sub(1)..start + 1);
        }
        let text = &self.file.text;
        let is_fragment_secret = role == Some(Role::BrokenInput) || lines::may_hold_secret(text);
        for range in lines::documents(text) {
            let document = &text[range.clone()];
            if readable.overlaps(range.clone()) && !faults.overlaps(range.clone()) {
                continue;
            }
            if lines::may_hold_secret(document) || (is_fragment_secret && !lines::has_kind(document)) {
                lines::values(document, range.start, &mut self.found);
            }
        }
    }

    /// `patches_other_kind` holds inside a patch whose target is known to be no Secret.
    fn node(&mut self, node: &Node, patches_other_kind: bool) {
        if node.as_scalar().is_some() {
            return self.text(node, patches_other_kind);
        }
        if shape::is_secret(node) {
            for entry in shape::private_entries(node) {
                self.private_entry(entry);
            }
            let rest = self.file.text.get(node.span.start as usize..).unwrap_or("");
            let length = rest.floor_char_boundary(node.span.range().len());
            let last_line = rest[length..].bytes().take(MAX_COMMENT).take_while(|byte| *byte != b'\n').count();
            let text = &rest[..rest.floor_char_boundary(length + last_line)];
            lines::comments(text, node.span.start as usize, &mut self.found);
        }
        if !patches_other_kind && node.children().any(|child| lines::is_data_path(child.text())) {
            self.operation(node);
        }
        let target = node["target"]["kind"].non_empty();
        let targets_secret = target.is_some_and(|kind| resembles(kind, "Secret"));
        for entry in node.entries() {
            if resembles(&entry.key, "secretGenerator") {
                for generator in entry.value.as_list().unwrap_or(std::slice::from_ref(&entry.value)) {
                    self.generator(generator);
                }
            } else if resembles(&entry.key, "literals") && node["kind"].text() != "ConfigMapGenerator" {
                // These have slipped out of their generator, or it is a file of its own.
                self.assignments(&entry.value, |_| true);
            } else if targets_secret && resembles(&entry.key, "patch") {
                lines::values(self.file.slice(entry.value.span), entry.value.span.start as usize, &mut self.found);
            }
        }
        let mut seen = FxHashMap::default();
        for entry in node.entries() {
            if let Some(earlier) = seen.insert(&entry.key, entry.value.span) {
                self.duplicates.push([earlier.range(), entry.value.span.range()]);
            }
        }
        let patches_other_kind = patches_other_kind || (target.is_some() && !targets_secret);
        let values = node.entries().iter().filter(|it| !resembles(&it.key, "configMapGenerator")).map(|it| &it.value);
        // An alias repeats a node that has been visited, and could do so a million times.
        for child in values.chain(node.items()).filter(|child| node.span.contains(child.span)) {
            self.node(child, patches_other_kind);
        }
    }

    /// A string may hold a Secret, as a patch, a template or a step of a pipeline does.
    fn text(&mut self, scalar: &Node, patches_other_kind: bool) {
        let text = self.file.slice(scalar.span);
        let start = scalar.span.start as usize;
        if !text.contains(':') {
            return;
        }
        if text.contains("<<") || text.contains("kubectl ") {
            script::inline_manifests(text, start, &mut self.found);
        } else if lines::defines_secret(text) || (!patches_other_kind && lines::patches_data(text)) {
            lines::values(text, start, &mut self.found);
        }
    }

    /// A JSON patch operation on a Secret's data.
    fn operation(&mut self, operation: &Node) {
        if !operation.keys().any(|key| resembles(key, "op") || resembles(key, "value")) {
            return;
        }
        for entry in operation.entries() {
            if entry.key != "op" && !lines::is_data_path(entry.value.text()) {
                self.private_entry(entry);
            }
        }
    }

    fn generator(&mut self, generator: &Node) {
        if generator.as_map().is_none() {
            return self.assignments(generator, |_| true);
        }
        for field in generator.entries() {
            match field.key.as_str() {
                // A literal that is listed as a file has a value where the path should be.
                "files" | "envs" | "env" => self.assignments(&field.value, |it| it.contains('=') && !is_file_name(it)),
                key if GENERATOR_SETTINGS.contains(&key) && field.value.as_list().is_none() => {}
                _ => {
                    self.private_key(field);
                    self.assignments(&field.value, |_| true);
                }
            }
        }
    }

    /// Hides the value in each `key=value` that `is_secret`, and all of such an item if it has no key.
    fn assignments(&mut self, node: &Node, is_secret: fn(&str) -> bool) {
        for item in node.as_list().unwrap_or(std::slice::from_ref(node)) {
            if item.as_scalar().is_none() {
                self.found.add(item.span.range());
            } else if is_secret(item.text()) {
                let value = lines::assigned_value(self.file.slice(item.span));
                self.found.add(from(item.span, value));
            }
        }
    }

    fn private_entry(&mut self, entry: &Entry) {
        self.private_key(entry);
        self.private_node(&entry.value);
    }

    fn private_key(&mut self, entry: &Entry) {
        let after = self.file.text.get(entry.key_span.end as usize..).unwrap_or("");
        // A comma in a value of `{key: value}` makes a key of the rest.
        let has_colon = after.trim_start().starts_with(':');
        if let Some(start) = if has_colon { shape::secret_part_of_key(&entry.key) } else { Some(0) } {
            self.found.add(from(entry.key_span, start));
        }
    }

    fn private_node(&mut self, node: &Node) {
        if node.as_scalar().is_some() {
            self.found.add(node.span.range());
        }
        for entry in node.entries() {
            self.private_entry(entry);
        }
        for item in node.items() {
            self.private_node(item);
        }
    }
}

fn from(span: Span, offset: usize) -> Range<usize> {
    span.start as usize + offset..span.end as usize
}

/// Whether the path in `key=path` starts with a directory such as `./`, or ends in an extension.
fn is_file_name(source: &str) -> bool {
    let path = source.split_once('=').map_or(source, |(_, path)| path);

    let has_extension = path.rsplit_once('.').is_some_and(|(_, extension)| is_extension(extension));
    !path.contains([':', '@', '=']) && (has_extension || path.starts_with("./") || path.starts_with("../"))
}

fn is_extension(text: &str) -> bool {
    (2..=10).contains(&text.len())
        && text.starts_with(|first: char| first.is_ascii_lowercase())
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}
