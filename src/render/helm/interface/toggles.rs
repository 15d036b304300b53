//! The values of a chart that switch branches of its templates, and the templates that each may change.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::Interface;
use crate::base::placeholder::UNKNOWN;
use crate::base::source::{FileId, Span, path};
use crate::base::yaml::{Node, Scalar};
use crate::lang::template::outline::{Use, ValuePath};

/// The text and the key of a made-up value.
const MADE_UP: &str = "example";

#[derive(Clone, Debug, PartialEq)]
pub struct Toggle {
    pub path: ValuePath,
    pub setting: Setting,
    /// Where its default is set, if it has one.
    pub span: Span,
}

/// What a value is set to, in place of its default.
#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Boolean(bool),
    /// A text that a condition compares the value with.
    Word(SmolStr),
    SomeText,
    SomeList,
    SomeMap,
}

impl Toggle {
    pub fn is_switched_on(&self) -> bool {
        self.setting == Setting::Boolean(true)
    }

    /// The item of a made-up list or map is a map with a name, which a template can both print and ask for fields.
    pub fn apply(&self, values: &mut Node) {
        let keys: Vec<&str> = self.path.iter().map(SmolStr::as_str).collect();
        let Some((last, parents)) = keys.split_last() else { return };
        let item = || Node::fields([("name", Node::string(MADE_UP, Span::NONE))], Span::NONE);
        let value = match &self.setting {
            Setting::Boolean(is_on) => Node::scalar(Scalar::plain(is_on.to_string()), Span::NONE),
            Setting::Word(word) => Node::string(word.clone(), Span::NONE),
            Setting::SomeText => Node::string(MADE_UP, Span::NONE),
            Setting::SomeList => Node::list(vec![item()], Span::NONE),
            // Other toggles may set keys in the map.
            Setting::SomeMap => return values.make_map(&keys, Span::NONE).set(MADE_UP, item()),
        };
        values.make_map(parents, Span::NONE).set(*last, value);
    }
}

impl Interface {
    /// The booleans that are off, and those that are on and have a branch for being off.
    pub fn toggles(&self) -> Vec<Toggle> {
        let mut toggles = Vec::new();
        let mut seen = FxHashSet::default();
        for condition in self.conditions() {
            for path in &condition.tested {
                if let Some((is_on, span)) = self.default_at(path).and_then(|node| Some((node.as_bool()?, node.span)))
                    && (!is_on || condition.has_other_side)
                    && seen.insert(path)
                {
                    toggles.push(Toggle { path: path.clone(), setting: Setting::Boolean(!is_on), span });
                }
            }
        }
        toggles
    }

    /// Settings for the branches that want some toggles on and others off, which switching all one way never reaches.
    pub fn mixed_settings(&self) -> Vec<Vec<Toggle>> {
        let negated: FxHashSet<&ValuePath> = self.conditions().flat_map(|condition| &condition.negated).collect();
        let (left_off, usual): (Vec<Toggle>, Vec<Toggle>) = self
            .toggles()
            .into_iter()
            .filter(Toggle::is_switched_on)
            .partition(|toggle| negated.contains(&toggle.path));
        let mut settings = Vec::from_iter((!left_off.is_empty()).then(|| usual.clone()));
        for condition in self.conditions().filter(|condition| !condition.negated.is_empty()) {
            let change = |path: &ValuePath| {
                let default = self.default_at(path)?;
                let value = !condition.negated.contains(path);
                (default.as_bool()? != value).then(|| Toggle {
                    path: path.clone(),
                    setting: Setting::Boolean(value),
                    span: default.span,
                })
            };
            let changes: Vec<Toggle> = condition.tested.iter().filter_map(change).collect();
            let is_new = !changes.iter().all(|toggle| usual.contains(toggle)) && !settings.contains(&changes);
            if is_new && changes.iter().any(Toggle::is_switched_on) {
                settings.push(changes);
            }
        }
        settings
    }

    /// Values that hold a placeholder wherever a template has `required` for a value without a default.
    pub fn stand_ins(&self) -> Node {
        let mut values = Node::map(Vec::new(), Span::NONE);
        for read in self.reads().filter(|read| read.is_required && read.is_certain && read.usage == Use::Whole) {
            let keys: Vec<&str> = read.path.iter().map(SmolStr::as_str).collect();
            let is_blank = self.default_at(&read.path).is_none_or(|it| it.is_null() || it.as_str() == Some(""));
            if let Some((last, parents)) = keys.split_last().filter(|_| is_blank) {
                values.make_map(parents, Span::NONE).set(*last, Node::string(UNKNOWN, Span::NONE));
            }
        }
        values
    }

    pub(super) fn default_at(&self, path: &[SmolStr]) -> Option<&Node> {
        path.iter().try_fold(&self.chart.values, |node, key| node.get(key))
    }

    /// The files whose output one of the toggles may change, themselves or through what they call.
    pub fn switched_by(&self, toggles: &[Toggle]) -> FxHashSet<FileId> {
        let paths: FxHashSet<&ValuePath> = toggles.iter().map(|toggle| &toggle.path).collect();
        let mut callers: FxHashMap<&SmolStr, Vec<Span>> = FxHashMap::default();
        for (name, span) in self.outlines().flat_map(|outline| &outline.calls) {
            if let Some(name) = name {
                callers.entry(name).or_default().push(*span);
            }
        }
        let outlines: FxHashMap<FileId, _> = self.templates.iter().map(|(file, outline)| (file.id, outline)).collect();
        let mut pending: Vec<Span> =
            self.reads().filter(|read| paths.contains(&read.path)).map(|read| read.span).collect();
        let mut files = FxHashSet::default();
        while let Some(span) = pending.pop() {
            files.insert(span.file);
            for (name, _) in outlines[&span.file].definitions.iter().filter(|(_, extent)| extent.contains(span)) {
                pending.extend(callers.remove(name).unwrap_or_default());
            }
        }
        files
    }

    /// Whether the line of a template prints a value whose default is blank, for users to fill in.
    pub fn prints_a_blank(&self, line: Span) -> bool {
        self.reads().filter(|read| line.contains(read.span) && read.usage == Use::Whole).any(|read| {
            self.default_at(&read.path)
                .is_none_or(|default| default.text().is_empty() && default.children().next().is_none())
        })
    }

    /// Whether one of the files is a template with output of its own.
    pub fn prints_any_of(&self, files: &FxHashSet<FileId>) -> bool {
        self.templates.iter().any(|(file, _)| files.contains(&file.id) && !path::name(&file.path).starts_with('_'))
    }

    /// What the innermost condition around `span` tests, of those that test one of the toggles.
    pub fn innermost_guards(&self, span: Span, toggles: &[Toggle]) -> Vec<ValuePath> {
        let around = self.conditions().filter(|it| it.span.contains(span));
        let mut switched =
            around.filter(|it| toggles.iter().any(|toggle| it.tested.contains(&toggle.path))).collect::<Vec<_>>();
        switched.pop().map(|condition| condition.tested.clone()).unwrap_or_default()
    }
}
