//! The YAML fields that templates spell out, each with the place that its indentation gives it in an object.
//!
//! No template is run, so every branch is seen. What comes before a field may or may not be printed, so a field can
//! have several places.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::number::Number;
use super::syntax::{At, Base, Command, Pipeline, Statement, Tree};
use crate::base::source::{File, Span};
use crate::base::text;

/// Helpers are read anew for each call. This is how many bytes of them one chart may have in all.
const MAX_CALLED_BYTES: usize = 8 << 20;
/// What a statement counts as, beside its text.
const BYTES_PER_STATEMENT: usize = 16;
const MAX_CALL_DEPTH: usize = 8;
/// How many places, or kinds, a field may have. The oldest are forgotten.
const MAX_ALTERNATIVES: usize = 64;
/// No more of a line is read, and lines that are indented further are passed over.
const MAX_COLUMN: usize = 200;

#[derive(Default)]
pub struct Skeleton {
    /// The field of a helper is there once for each call.
    pub fields: Vec<Field>,
    /// The helpers are called too often, so some of their fields are missing.
    pub is_cut_short: bool,
}

pub struct Field {
    pub name: SmolStr,
    pub span: Span,
    /// What the object may be.
    pub types: Rc<[ObjectType]>,
    /// The maps that may hold the field.
    pub parents: Vec<Rc<Level>>,
    /// Its value is spelt out too, in the same line.
    pub has_literal_value: bool,
    /// A condition around it asks for a version, so it may be meant for an old cluster.
    pub depends_on_version: bool,
}

/// Each part is None if a template computes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ObjectType {
    pub api_version: Option<SmolStr>,
    pub kind: Option<SmolStr>,
}

impl ObjectType {
    pub fn is_spelt_out(&self) -> bool {
        self.api_version.is_some() && self.kind.is_some()
    }
}

/// A map or a list that later lines may continue.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Level {
    /// None at the top of an object.
    pub parent: Option<Rc<Level>>,
    pub step: Step,
    rank: Rank,
}

/// How a level is reached from its parent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Step {
    #[default]
    Top,
    Key(SmolStr),
    Item,
    /// A key that a template computes.
    Computed,
    /// A key whose value starts on its own line, so that the lines below are text.
    Text,
}

/// A column, and whether a dash stands there. A list may be indented as far as its own key, and still lies below it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    column: usize,
    is_dash: bool,
}

impl Level {
    /// The level that holds a line of this rank.
    fn holder_of(self: &Rc<Level>, rank: Rank) -> &Rc<Level> {
        match &self.parent {
            Some(parent) if self.rank >= rank => parent.holder_of(rank),
            _ => self,
        }
    }

    /// Such as `spec.containers[].env`.
    pub fn path(&self) -> String {
        let above = self.parent.as_deref().map(Level::path).unwrap_or_default();
        match &self.step {
            Step::Key(key) if above.is_empty() => key.to_string(),
            Step::Key(key) => format!("{above}.{key}"),
            Step::Item => format!("{above}[]"),
            Step::Top | Step::Computed | Step::Text => above,
        }
    }
}

/// Where the output may stand, whichever branches were taken so far.
#[derive(Clone)]
struct Position {
    types: Rc<[ObjectType]>,
    levels: Vec<Rc<Level>>,
}

impl Position {
    fn at_top() -> Position {
        Position { types: Rc::new([ObjectType::default()]), levels: vec![Rc::default()] }
    }

    fn close(&mut self, rank: Rank) {
        self.levels = distinct(self.levels.iter().map(|level| level.holder_of(rank).clone()));
    }

    fn open(&mut self, rank: Rank, step: Step) {
        self.close(rank);
        for level in self.levels.iter_mut().filter(|level| !matches!(level.step, Step::Computed | Step::Text)) {
            *level = Rc::new(Level { parent: Some(level.clone()), step: step.clone(), rank });
        }
    }

    fn merge(&mut self, other: Position) {
        self.levels = distinct(self.levels.drain(..).chain(other.levels));
        if self.types != other.types {
            self.types = distinct(self.types.iter().chain(other.types.iter()).cloned()).into();
        }
    }

    /// Takes note of a line at the top of an object, if that is its `apiVersion` or its `kind`.
    fn set_type(&mut self, key: &str, value: &str) {
        let word = value.split([' ', '\t']).next().unwrap_or_default().trim_matches(['"', '\'']);
        let written = (!word.is_empty() && !word.contains("{{")).then(|| SmolStr::new(word));
        let changed = self.types.iter().cloned().map(|old| match key {
            "kind" => ObjectType { kind: written.clone(), ..old },
            "apiVersion" => ObjectType { api_version: written.clone(), ..old },
            _ => old,
        });
        self.types = distinct(changed).into();
    }
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept.split_off(kept.len().saturating_sub(MAX_ALTERNATIVES))
}

/// The file that is being read, and how its caller prints it.
#[derive(Clone, Copy)]
struct Frame<'a> {
    file: &'a File,
    indentation: usize,
    call_depth: usize,
    depends_on_version: bool,
}

struct Reader<'a> {
    helpers: FxHashMap<&'a str, (&'a File, &'a [Statement])>,
    position: Position,
    skeleton: Skeleton,
    called_bytes: usize,
}

/// `prints` tells the files that have output of their own from those that only define helpers.
pub(super) fn of(templates: &[(&File, Arc<Tree>)], prints: impl Fn(&File) -> bool) -> Skeleton {
    let bodies = templates.iter().flat_map(|(file, tree)| tree.bodies.iter().map(move |body| (*file, body)));
    let (outside, named): (Vec<_>, Vec<_>) = bodies.partition(|(_, body)| body.name.is_empty());
    let helpers = named.into_iter().map(|(file, body)| (body.name.as_str(), (file, &body.statements[..]))).collect();
    let mut reader = Reader { helpers, position: Position::at_top(), skeleton: Skeleton::default(), called_bytes: 0 };
    for (file, body) in outside.into_iter().filter(|(file, _)| prints(file)) {
        reader.position = Position::at_top();
        reader.block(&body.statements, Frame { file, indentation: 0, call_depth: 0, depends_on_version: false });
    }
    Skeleton { is_cut_short: reader.called_bytes > MAX_CALLED_BYTES, ..reader.skeleton }
}

impl<'a> Reader<'a> {
    fn block(&mut self, statements: &'a [Statement], frame: Frame<'a>) {
        for statement in statements {
            if frame.call_depth > 0 {
                let length = if let Statement::Text(at) = statement { at.range().len() } else { 0 };
                self.called_bytes += BYTES_PER_STATEMENT + length;
            }
            match statement {
                Statement::Text(at) => self.text(*at, frame),
                Statement::Action(pipeline) if pipeline.variables.is_empty() => {
                    let text = &frame.file.text;
                    self.print(pipeline.at, included_name(text, pipeline), indentation_of(text, pipeline), frame);
                }
                Statement::Template(call, at) => self.print(*at, Some(&call.0), None, frame),
                Statement::If(branch) | Statement::With(branch) | Statement::Range(branch) => {
                    let asks = asks_for_a_version(&frame.file.text[branch.pipeline.at.range()]);
                    let frame = Frame { depends_on_version: frame.depends_on_version || asks, ..frame };
                    let before = self.position.clone();
                    self.block(&branch.body, frame);
                    let after_body = std::mem::replace(&mut self.position, before);
                    self.block(&branch.otherwise, frame);
                    self.position.merge(after_body);
                }
                Statement::Action(_) | Statement::Break | Statement::Continue => {}
            }
        }
    }

    /// An action prints the helper of this `name`, or something unknown. `indentation` is what it adds to each line.
    fn print(&mut self, at: At, name: Option<&str>, indentation: Option<usize>, frame: Frame<'a>) {
        let Some(before) = start_of_line(&frame.file.text, at.0 as usize) else { return };
        let (margin, trims) = match before.trim_end().strip_suffix("{{-") {
            Some(margin) => (margin, true),
            None => (before.trim_end().trim_end_matches("{{"), false),
        };
        let starts_a_line = margin.bytes().all(|byte| byte == b' ');
        let own_column = starts_a_line.then_some(if trims { 0 } else { margin.len() });
        let Some(column) = indentation.or(own_column).map(|column| column + frame.indentation) else { return };
        let keeps_its_lines = indentation.is_some() || own_column == Some(0);
        let may_call = frame.call_depth < MAX_CALL_DEPTH && self.called_bytes <= MAX_CALLED_BYTES;
        match name.and_then(|name| self.helpers.get(name)).filter(|_| may_call) {
            Some(&(file, body)) if keeps_its_lines => {
                self.block(body, Frame { file, indentation: column, call_depth: frame.call_depth + 1, ..frame });
            }
            // Such a text brings its own indentation, and is taken to close what it opens.
            _ if indentation.is_none() && trims => {}
            _ => self.position.open(Rank { column, is_dash: true }, Step::Computed),
        }
    }

    fn text(&mut self, at: At, frame: Frame) {
        let source = &frame.file.text;
        let mut start = at.0 as usize;
        for part in text::lines(&source[at.range()]) {
            let content = start + part.len() - part.trim_start_matches(' ').len();
            let margin = start_of_line(source, content).filter(|margin| margin.bytes().all(|byte| byte == b' '));
            if let Some(margin) = margin.filter(|_| !part.trim().is_empty()) {
                let column = margin.len() + frame.indentation;
                // A `-}}` before the line has taken its indentation away.
                match content - margin.len() < start {
                    true => self.position.open(Rank { column, is_dash: false }, Step::Computed),
                    false => self.line(content, column, frame),
                }
            }
            start += part.len();
        }
    }

    /// Reads the line whose content starts at `offset`, whichever actions are in it.
    fn line(&mut self, mut offset: usize, mut column: usize, frame: Frame) {
        let Frame { file, depends_on_version, .. } = frame;
        let end = file.text.floor_char_boundary(offset + MAX_COLUMN);
        let mut line = file.text[offset..end].lines().next().unwrap_or_default().trim_end();
        if column > MAX_COLUMN {
            return;
        }
        if column == 0 && line.starts_with("---") {
            self.position = Position::at_top();
            return;
        }
        while let Some(rest) = line.strip_prefix('-').filter(|rest| rest.is_empty() || rest.starts_with(' ')) {
            self.position.open(Rank { column, is_dash: true }, Step::Item);
            let width = line.len() - rest.trim_start().len();
            line = rest.trim_start();
            offset += width;
            column += width;
        }
        if line.is_empty() || line.starts_with('#') {
            return;
        }
        let rank = Rank { column, is_dash: false };
        let Some((key, value)) = split_field(line) else { return self.position.open(rank, Step::Computed) };
        self.position.close(rank);
        if column == 0 {
            self.position.set_type(key, value);
        }
        let has_lines_below = value.is_empty() || value.starts_with(['#', '&']) || value.starts_with("{{");
        if self.position.levels.iter().all(|level| level.step != Step::Text) {
            let Position { types, levels: parents } = self.position.clone();
            let span = file.span(offset..offset + key.len());
            let has_literal_value = !has_lines_below && !value.contains("{{");
            let field = Field { name: key.into(), span, types, parents, has_literal_value, depends_on_version };
            self.skeleton.fields.push(field);
        }
        self.position.open(rank, if has_lines_below { Step::Key(key.into()) } else { Step::Text });
    }
}

fn asks_for_a_version(condition: &str) -> bool {
    ["Capabilities", "semverCompare", "Version"].iter().any(|word| condition.contains(word))
}

/// What stands before `offset` in its line. None if that is too long to be indentation.
fn start_of_line(text: &str, offset: usize) -> Option<&str> {
    let near = &text.as_bytes()[offset.saturating_sub(MAX_COLUMN)..offset];
    match memchr::memrchr(b'\n', near) {
        Some(end) => Some(&text[offset - near.len() + end + 1..offset]),
        None => (near.len() == offset).then(|| &text[..offset]),
    }
}

/// The key and the value of `key: value`, if the key is a plain word.
fn split_field(line: &str) -> Option<(&str, &str)> {
    let (key, value) = text::split_at_byte(line, b':')?;
    let is_word = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
    (is_word && (value.is_empty() || value.starts_with([' ', '\t', '{']))).then(|| (key, value.trim_start()))
}

fn function_of<'t>(text: &'t str, command: &Command) -> &'t str {
    if let Base::Function(_) = command.head.base { &text[command.head.at.range()] } else { "" }
}

/// The helper whose text a pipeline prints, if it changes no more than the indentation.
fn included_name<'p>(text: &str, pipeline: &'p Pipeline) -> Option<&'p str> {
    let (first, rest) = pipeline.commands.split_first()?;
    let Base::Text(name) = &first.arguments.first()?.base else { return None };
    let only_indents = rest.iter().all(|command| matches!(function_of(text, command), "indent" | "nindent" | "trim"));
    (function_of(text, first) == "include" && only_indents).then_some(name)
}

/// The number that a pipeline's `indent` or `nindent` gets.
fn indentation_of(text: &str, pipeline: &Pipeline) -> Option<usize> {
    let command = pipeline.commands.iter().rfind(|it| matches!(function_of(text, it), "indent" | "nindent"))?;
    let Base::Number(Number::Int(count)) = command.arguments.first()?.base else { return None };
    usize::try_from(count).ok().filter(|count| *count <= MAX_COLUMN)
}
