//! What a template's text shows without being run: the values that it names, its branches and its calls.
//!
//! A run sees only the branches that its values take. The outline sees all, but follows a value only through
//! fields, variables, `with` and literal keys. Wherever else a value goes, all that is in it counts as used.

use smol_str::SmolStr;

use super::syntax::{At, Base, Branch, Command, Pipeline, Statement, Term, Tree};
use crate::base::source::{File, Span};

/// The keys from `.Values` down to a value.
pub type ValuePath = Vec<SmolStr>;

#[derive(Debug, Default)]
pub struct Outline {
    pub reads: Vec<Read>,
    pub conditions: Vec<Condition>,
    /// The values that `eq` compares with a literal text, each with that text.
    pub comparisons: Vec<(ValuePath, SmolStr)>,
    /// The names of the templates that it defines, each with the extent of its statements.
    pub definitions: Vec<(SmolStr, Span)>,
    /// The templates that it calls. None stands for a name that is computed.
    pub calls: Vec<(Option<SmolStr>, Span)>,
    /// The `template` actions that pass no context.
    pub bare_calls: Vec<(SmolStr, Span)>,
    pub miscounted: Vec<Miscounted>,
    /// It may get at the values in a way that is not followed.
    pub is_opaque: bool,
    /// It makes a context with other values, which a template that it calls takes for `.Values`.
    pub swaps_values: bool,
}

#[derive(Debug)]
pub struct Read {
    pub path: ValuePath,
    pub span: Span,
    pub usage: Use,
    /// The path starts at the chart's own `.Values`, and not at those of some other context.
    pub is_certain: bool,
    /// How many keys of the path the template makes sure of, or can do without.
    pub guarded_keys: usize,
    /// How many keys of the path the conditions around it have tested. A chain of fields fails at the next that is not
    /// there, unless it is the last. None if the path is not written as one chain.
    pub tested_keys: Option<usize>,
    /// It leads into a call of `required`.
    pub is_required: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// Only whether it is set, or its fields by their names.
    Tested,
    Whole,
    /// It is given to a function that may add keys to it.
    Changed,
}

/// An `if`, a `with` or a `range`.
#[derive(Debug)]
pub struct Condition {
    /// From its pipeline to the end of its last statement.
    pub span: Span,
    pub tested: Vec<ValuePath>,
    /// Those of them that `not` is right before.
    pub negated: Vec<ValuePath>,
    /// Something is printed only if a value is off.
    pub has_other_side: bool,
    pub is_loop: bool,
}

/// A call with more or fewer arguments than its function takes, which fails whenever it is reached.
#[derive(Debug)]
pub struct Miscounted {
    pub function: SmolStr,
    pub span: Span,
    pub least: usize,
    pub given: usize,
}

/// The functions that make do with an argument which is not set.
const TOLERANT: [&str; 16] = [
    "and", "coalesce", "default", "dict", "empty", "eq", "include", "kindIs", "list", "ne", "not", "or", "required",
    "ternary", "typeIs", "kindOf",
];
const CHANGING: [&str; 5] = ["set", "merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite"];

/// What an expression stands for.
#[derive(Clone)]
enum Known {
    /// The context that Helm gives a template.
    Top,
    Value {
        path: ValuePath,
        is_certain: bool,
        span: Span,
    },
    Other,
}

struct Walker<'a> {
    file: &'a File,
    outline: Outline,
    variables: Vec<(SmolStr, Known)>,
    /// What the conditions around the current statement have tested.
    guards: Vec<ValuePath>,
}

pub(super) fn of(file: &File, tree: &Tree) -> Outline {
    let mut walker = Walker { file, outline: Outline::default(), variables: Vec::new(), guards: Vec::new() };
    for body in &tree.bodies {
        walker.variables = vec![(SmolStr::new_inline("$"), Known::Top)];
        walker.block(&body.statements, &Known::Top);
        if !body.name.is_empty() {
            walker.outline.definitions.push((body.name.clone(), walker.extent(&body.statements)));
        }
    }
    walker.outline
}

impl Walker<'_> {
    fn span(&self, at: At) -> Span {
        self.file.span(at.range())
    }

    fn extent(&self, statements: &[Statement]) -> Span {
        let mut spans = statements.iter().filter_map(|statement| match statement {
            Statement::Text(at) | Statement::Template(_, at) => Some(self.span(*at)),
            Statement::Action(pipeline) => Some(self.span(pipeline.at)),
            Statement::If(branch) | Statement::With(branch) | Statement::Range(branch) => Some(self.whole(branch)),
            Statement::Break | Statement::Continue => None,
        });
        let first = spans.next().unwrap_or(Span::NONE);
        spans.next_back().map_or(first, |last| first.to(last))
    }

    fn whole(&self, branch: &Branch) -> Span {
        let last = if branch.otherwise.is_empty() { &branch.body } else { &branch.otherwise };
        let start = self.span(branch.pipeline.at);
        Span { end: self.extent(&last[last.len().saturating_sub(1)..]).end.max(start.end), ..start }
    }

    fn block(&mut self, statements: &[Statement], dot: &Known) {
        let variables = self.variables.len();
        for statement in statements {
            match statement {
                Statement::Action(pipeline) => {
                    let value = self.pipeline(pipeline, dot, false);
                    match pipeline.variables.is_empty() {
                        true => self.note(&value, Use::Whole, false),
                        false => self.bind(pipeline, value),
                    }
                }
                Statement::Template(call, at) => {
                    self.outline.calls.push((Some(call.0.clone()), self.span(*at)));
                    match &call.1 {
                        Some(argument) => {
                            let value = self.pipeline(argument, dot, false);
                            self.note(&value, Use::Whole, true);
                        }
                        None => self.outline.bare_calls.push((call.0.clone(), self.span(*at))),
                    }
                }
                Statement::If(branch) => self.condition(branch, dot, false),
                Statement::With(branch) => self.condition(branch, dot, true),
                Statement::Range(branch) => self.range(branch, dot),
                Statement::Text(_) | Statement::Break | Statement::Continue => {}
            }
        }
        self.variables.truncate(variables);
    }

    fn range(&mut self, branch: &Branch, dot: &Known) {
        let variables = self.variables.len();
        let items = self.pipeline(&branch.pipeline, dot, false);
        self.note(&items, Use::Whole, true);
        if let Known::Value { path, .. } = items {
            self.outline.conditions.push(Condition {
                span: self.whole(branch),
                tested: vec![path],
                negated: Vec::new(),
                has_other_side: false,
                is_loop: true,
            });
        }
        self.bind(&branch.pipeline, Known::Other);
        self.block(&branch.body, &Known::Other);
        self.block(&branch.otherwise, dot);
        self.variables.truncate(variables);
    }

    fn condition(&mut self, branch: &Branch, dot: &Known, sets_dot: bool) {
        let variables = self.variables.len();
        let guards = self.guards.len();
        let first_read = self.outline.reads.len();
        let value = self.pipeline(&branch.pipeline, dot, !sets_dot && branch.pipeline.variables.is_empty());
        self.note(&value, Use::Tested, true);
        self.bind(&branch.pipeline, value.clone());
        let mut tested = Vec::new();
        let mut negated = Vec::new();
        for read in &mut self.outline.reads[first_read..] {
            read.guarded_keys = read.path.len();
            tested.push(read.path.clone());
            if self.file.text[..read.span.start as usize].trim_end_matches([' ', '(']).ends_with("not") {
                negated.push(read.path.clone());
            }
        }
        self.guards.extend(tested.iter().cloned());
        let is_negated = self.file.text[branch.pipeline.at.range()].contains("not ");
        let has_other_side = is_negated || !branch.otherwise.is_empty();
        self.outline.conditions.push(Condition {
            span: self.whole(branch),
            tested,
            negated,
            has_other_side,
            is_loop: false,
        });
        self.block(&branch.body, if sets_dot { &value } else { dot });
        self.block(&branch.otherwise, dot);
        self.guards.truncate(guards);
        self.variables.truncate(variables);
    }

    fn bind(&mut self, pipeline: &Pipeline, value: Known) {
        for name in &pipeline.variables {
            let former = self.variables.iter_mut().rfind(|(known, _)| known == name).filter(|_| pipeline.assigns);
            match former.map(|(_, former)| std::mem::replace(former, Known::Other)) {
                // From here on, the variable may be either.
                Some(former) => {
                    self.note(&former, Use::Whole, true);
                    self.note(&value, Use::Whole, true);
                }
                None => {
                    self.note(&value, Use::Tested, true);
                    self.variables.push((name.clone(), value.clone()));
                }
            }
        }
    }

    fn note(&mut self, value: &Known, usage: Use, may_be_unset: bool) {
        let Known::Value { path, is_certain, span } = value else { return };
        let shared = |guard: &ValuePath| guard.iter().zip(path).take_while(|(a, b)| a == b).count();
        let tested = self.guards.iter().map(shared).max().unwrap_or(0);
        let guarded_keys = if may_be_unset { path.len() } else { tested };
        let written = self.file.slice(*span).trim_start_matches('$').strip_prefix(".Values.");
        let tested_keys = written.filter(|chain| chain.split('.').eq(path.iter().map(SmolStr::as_str))).map(|_| tested);
        self.outline.reads.push(Read {
            path: path.clone(),
            span: *span,
            usage,
            is_certain: *is_certain,
            guarded_keys,
            tested_keys,
            is_required: false,
        });
    }

    /// `is_test` says that only the truth of the result matters.
    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Known, is_test: bool) -> Known {
        let first_read = self.outline.reads.len();
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(self.command(command, piped, dot, is_test && pipeline.commands.len() == 1));
            let is_required = self.function_of(command) == Some("required");
            if is_required || self.function_of(command) == Some("default") {
                for read in &mut self.outline.reads[first_read..] {
                    read.guarded_keys = read.path.len();
                    read.is_required |= is_required;
                }
            }
        }
        piped.unwrap_or(Known::Other)
    }

    fn function_of(&self, command: &Command) -> Option<&str> {
        matches!(command.head.base, Base::Function(_))
            .then(|| &self.file.text[command.head.at.0 as usize..command.head.fields as usize])
    }

    fn command(&mut self, command: &Command, piped: Option<Known>, dot: &Known, is_test: bool) -> Known {
        let name = SmolStr::new(self.function_of(command).unwrap_or_default());
        let only_tests = matches!(name.as_str(), "not" | "empty") || (is_test && matches!(name.as_str(), "and" | "or"));
        let mut arguments: Vec<Known> = command.arguments.iter().map(|term| self.term(term, dot, only_tests)).collect();
        arguments.extend(piped);
        let Base::Function(function) = command.head.base else {
            for argument in &arguments {
                self.note(argument, Use::Whole, true);
            }
            return self.term(&command.head, dot, is_test);
        };
        let span = self.span(command.at());
        let (least, repeats) = function.arity();
        if !command.head.has_fields() && (arguments.len() < least || (arguments.len() > least && !repeats)) {
            self.outline.miscounted.push(Miscounted { function: name.clone(), span, least, given: arguments.len() });
        }
        if command.arguments.iter().any(|term| literal(term).is_some_and(|text| text == "Values")) {
            self.outline.swaps_values |= name == "dict";
            self.outline.is_opaque |= name != "dict";
        }
        if name == "include" {
            self.outline.calls.push((command.arguments.first().and_then(literal), span));
        }
        if name == "eq" {
            self.note_comparisons(command, &arguments);
        }
        if let Some(entry) = self.entry(&name, command, &arguments) {
            return entry;
        }
        for (position, argument) in arguments.iter().enumerate() {
            let usage = match name.as_str() {
                _ if only_tests => Use::Tested,
                name if position == 0 && CHANGING.contains(&name) => Use::Changed,
                _ => Use::Whole,
            };
            self.note(argument, usage, TOLERANT.contains(&name.as_str()));
        }
        Known::Other
    }

    fn note_comparisons(&mut self, command: &Command, arguments: &[Known]) {
        let path = arguments.iter().find_map(|argument| match argument {
            Known::Value { path, .. } => Some(path),
            Known::Top | Known::Other => None,
        });
        let Some(path) = path else { return };
        let words = command.arguments.iter().filter_map(literal);
        self.outline.comparisons.extend(words.map(|word| (path.clone(), word)));
    }

    /// What `index`, `get` or `hasKey` gives for literal keys.
    fn entry(&mut self, function: &str, command: &Command, arguments: &[Known]) -> Option<Known> {
        let Some(Known::Value { path, is_certain, .. }) = arguments.first() else { return None };
        if !matches!(function, "index" | "get" | "hasKey") || arguments.len() != command.arguments.len() {
            return None;
        }
        let keys: Vec<SmolStr> = command.arguments[1..].iter().map_while(literal).collect();
        let is_whole_path = keys.len() + 1 == arguments.len();
        // Such a lookup is how a chart asks for a key that users may add, so a dotted one need not be declared.
        let is_certain = *is_certain && !keys.iter().any(|key| key.contains('.'));
        let entry = Known::Value { path: [path.clone(), keys].concat(), is_certain, span: self.span(command.at()) };
        if is_whole_path && function != "hasKey" {
            return Some(entry);
        }
        self.note(&entry, if is_whole_path { Use::Tested } else { Use::Whole }, true);
        for key in &arguments[1..] {
            self.note(key, Use::Whole, true);
        }
        Some(Known::Other)
    }

    fn term(&mut self, term: &Term, dot: &Known, is_test: bool) -> Known {
        let start = match &term.base {
            Base::Dot => dot.clone(),
            Base::Variable(name) => {
                self.variables.iter().rfind(|(known, _)| known == name).map_or(Known::Other, |(_, value)| value.clone())
            }
            Base::Group(pipeline) => self.pipeline(pipeline, dot, is_test && !term.has_fields()),
            Base::Text(_) | Base::Function(_) | Base::Nil | Base::Bool(_) | Base::Number(_) => Known::Other,
        };
        let span = self.span(term.at);
        let mut fields = self.file.text[term.fields as usize..term.at.1 as usize].split('.').skip(1).peekable();
        let (mut path, is_certain) = match start {
            // A field of parentheses does not fail where that of a chain would, so charts use them for optional maps.
            Known::Value { path, is_certain, .. } => (path, is_certain && !matches!(term.base, Base::Group(_))),
            _ if fields.peek().is_none() => return start,
            _ => match fields.position(|field| field == "Values") {
                Some(position) => (Vec::new(), position == 0 && matches!(start, Known::Top)),
                None => return Known::Other,
            },
        };
        path.extend(fields.filter(|field| *field != "AsMap").map(SmolStr::new));
        Known::Value { path, is_certain, span }
    }
}

fn literal(term: &Term) -> Option<SmolStr> {
    if let Base::Text(text) = &term.base { Some(text.clone()) } else { None }
}
