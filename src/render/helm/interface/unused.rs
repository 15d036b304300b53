//! The keys of a chart's `values.yaml` that no template can read.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::Interface;
use crate::base::source::{Files, Span};
use crate::base::yaml::Node;
use crate::lang::template::outline::{Use, ValuePath};

/// Keys at the top that Helm, a parent chart or SOPS reads.
const READ_BY_OTHERS: [&str; 5] = ["enabled", "exports", "global", "sops", "tags"];

#[derive(Debug)]
pub struct Unused {
    pub path: ValuePath,
    pub span: Span,
    /// The dependency that has a key of this name, or the only one.
    pub belongs_to: Option<String>,
}

/// The paths that templates and conditions name.
#[derive(Default)]
struct Named {
    /// All that is in these is used.
    whole: FxHashSet<ValuePath>,
    /// These are named, or lie on the way to what is.
    passed: FxHashSet<ValuePath>,
    /// Something in these is named.
    entered: FxHashSet<ValuePath>,
}

impl Named {
    fn add(&mut self, path: &[SmolStr], is_whole: bool) {
        if is_whole {
            self.whole.insert(path.to_vec());
        }
        if !self.passed.contains(path) {
            self.passed.extend((0..=path.len()).map(|length| path[..length].to_vec()));
            self.entered.extend((0..path.len()).map(|length| path[..length].to_vec()));
        }
    }
}

impl Interface {
    /// The outermost such keys. `also_read` are the paths that a misspelt read is meant for.
    pub fn unused(&self, files: &Files, also_read: &[ValuePath]) -> Vec<Unused> {
        let mut named = Named::default();
        self.add_names(&[], &mut named);
        for path in also_read {
            named.add(path, true);
        }
        let mut unused = Vec::new();
        self.visit(files, &named, &self.chart.values, &mut Vec::new(), &mut unused);
        unused
    }

    /// `scope` is the path of this chart's values.
    fn add_names(&self, scope: &[SmolStr], named: &mut Named) {
        let mut add = |path: &[SmolStr], is_whole: bool| named.add(&[scope, path].concat(), is_whole);
        let has_computed_calls = self.outlines().flat_map(|it| &it.calls).any(|(name, _)| name.is_none());
        if self.outlines().any(|outline| outline.is_opaque)
            || !self.foreign_calls().is_empty()
            || (self.lacks_dependencies && has_computed_calls)
        {
            add(&[], true);
        }
        for read in self.reads() {
            add(&read.path, read.usage != Use::Tested);
        }
        // What a dependency defines may be called with this chart's values.
        let is_calling = self.outlines().any(|outline| !outline.calls.is_empty());
        for outline in self.all().into_iter().skip(1).flat_map(Interface::outlines).filter(|_| is_calling) {
            let is_defined = |span: Span| outline.definitions.iter().any(|(_, extent)| extent.contains(span));
            if outline.is_opaque {
                add(&[], true);
            }
            for read in outline.reads.iter().filter(|read| is_defined(read.span)) {
                add(&read.path, read.usage != Use::Tested);
            }
        }
        // `tpl` runs strings of the values and files of the chart.
        for member in self.chart.members.iter().filter(|member| !member.name.ends_with(".md")) {
            let is_template = member.name.starts_with("templates/");
            for path in written_paths(&member.file.text, is_template) {
                add(&path, true);
            }
        }
        for key in READ_BY_OTHERS {
            add(&[key.into()], true);
        }
        for dependency in self.chart.dependencies() {
            for condition in dependency.condition.split(',') {
                add(&condition.trim().split('.').map(SmolStr::new).collect::<Vec<_>>(), false);
            }
            let is_available = self.children.iter().any(|child| child.key == dependency.key());
            add(&[dependency.key().into()], !is_available || !dependency.imports.is_empty());
        }
        for child in &self.children {
            let scope = [scope, &[child.key.as_str().into()]].concat();
            named.add(&scope, false);
            child.add_names(&scope, named);
            add_declared(&child.chart.values, &mut scope.clone(), named);
        }
    }

    fn visit(&self, files: &Files, named: &Named, values: &Node, path: &mut ValuePath, unused: &mut Vec<Unused>) {
        // A map that is tested and never entered matters by having keys.
        if named.whole.contains(path) || (!path.is_empty() && !named.entered.contains(path)) {
            return;
        }
        for entry in values.entries() {
            path.push(entry.key.clone());
            if named.passed.contains(path) {
                self.visit(files, named, &entry.value, path, unused);
            } else if values.span.contains(entry.key_span) && !has_anchor(files, entry.key_span, &entry.value) {
                let belongs_to = self.dependency_for(path).map(str::to_owned);
                unused.push(Unused { path: path.clone(), span: entry.key_span, belongs_to });
            }
            path.pop();
        }
    }

    fn dependency_for(&self, path: &[SmolStr]) -> Option<&str> {
        let [key] = path else { return None };
        let declaring = self.children.iter().find(|child| child.chart.values.get(key).is_some());
        match self.chart.dependencies() {
            _ if declaring.is_some() => declaring.map(|child| child.key.as_str()),
            [only]
                if self.lacks_dependencies
                    && (self.templates.is_empty() || self.chart.values.get(only.key()).is_none()) =>
            {
                Some(only.key())
            }
            _ => None,
        }
    }
}

/// A key that a dependency declares is that one's business. It may have any keys in a map that it leaves empty.
fn add_declared(values: &Node, path: &mut ValuePath, named: &mut Named) {
    for entry in values.entries() {
        path.push(entry.key.clone());
        named.add(path, entry.value.entries().is_empty());
        add_declared(&entry.value, path, named);
        path.pop();
    }
}

/// The paths after each `.Values` in a text. In a template, only those in strings are new.
fn written_paths(text: &str, is_template: bool) -> impl Iterator<Item = ValuePath> {
    const START: &str = ".Values";
    memchr::memmem::find_iter(text.as_bytes(), START).filter_map(move |start| {
        let line = text[text.floor_char_boundary(start.saturating_sub(200))..start].rsplit('\n').next()?;
        let is_in_action = line.rfind("{{").is_some_and(|open| !line[open..].contains("}}"));
        let is_new = if is_template { line.contains("\"{{") || line.contains("`{{") } else { is_in_action };
        let rest = &text[start + START.len()..];
        let chain = rest.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).next().filter(|_| is_new)?;
        Some(chain.split('.').filter(|key| !key.is_empty()).map(SmolStr::new).collect())
    })
}

/// A key whose value has a YAML anchor in it is there to be referred to.
fn has_anchor(files: &Files, key: Span, value: &Node) -> bool {
    let Some(file) = files.of(key) else { return false };
    let written = file.slice(Span { end: value.span.end.max(key.end), ..key });
    written.split([' ', '[', '{']).any(|word| word.len() > 1 && word.starts_with('&') && !word.starts_with("&&"))
}
