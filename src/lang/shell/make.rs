//! Follows Makefiles: variables, includes, prerequisites and recipes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::run::{MAX_VALUE_BYTES, Outcome, Shell};
use super::{Stream, UNKNOWN, Word, program};
use crate::base::source::{Derivation, File, Quoting, Span, path};

/// `$(foreach …)` is expanded for no more items than this.
const MAX_FOREACH_ITEMS: usize = 100;

/// The targets of a Makefile that are to be followed.
#[derive(Clone, Copy)]
pub(super) enum Goals<'a> {
    All,
    Default,
    Named(&'a [&'a str]),
}

#[derive(Clone, Default)]
struct Makefile {
    /// The values as they are written, not yet expanded.
    variables: BTreeMap<String, String>,
    /// The variables from the command line, which beat the file's.
    overrides: BTreeMap<String, String>,
    rules: Vec<Rule>,
    is_one_shell: bool,
}

#[derive(Clone)]
struct Rule {
    targets: Vec<String>,
    prerequisites: Vec<String>,
    /// The assignment in a rule such as `deploy: NAMESPACE = shop`.
    assignment: Option<String>,
    recipe: Vec<Word>,
    span: Span,
}

impl Rule {
    /// What `%` stands for if this rule makes `goal`. It is empty for a target without `%`.
    fn stem<'a>(&self, goal: &'a str) -> Option<&'a str> {
        self.targets.iter().find_map(|target| match target.split_once('%') {
            Some((start, end)) => goal.strip_prefix(start)?.strip_suffix(end),
            None => (target == goal).then_some(""),
        })
    }

    /// The texts that each get a shell: the lines of the recipe, or all of it under `.ONESHELL`.
    fn scripts(&self, is_one_shell: bool) -> Vec<Word> {
        match self.recipe.first().zip(self.recipe.last()) {
            Some((first, last)) if is_one_shell => {
                let lines: Vec<&str> =
                    self.recipe.iter().map(|line| line.text.trim_start().trim_start_matches('@')).collect();
                vec![Word::new(lines.join("\n"), first.span.to(last.span))]
            }
            _ => self.recipe.clone(),
        }
    }

    /// Replaces `$@`, `$*` and `$<`. After `$$`, they are the shell's.
    fn with_automatic_variables(&self, text: &str, goal: &str, stem: &str) -> String {
        let first = self.prerequisites.first().map_or("", String::as_str);
        let pieces = text.split("$$").map(|piece| piece.replace("$@", goal).replace("$*", stem).replace("$<", first));
        pieces.collect::<Vec<_>>().join("$$")
    }
}

impl Shell<'_> {
    /// Follows the command `make`.
    pub(super) fn make(&mut self, arguments: &[Word], span: Span) {
        let mut names = vec!["GNUmakefile", "makefile", "Makefile"];
        let mut goals = Vec::new();
        let mut overrides = Vec::new();
        let mut texts = arguments.iter().map(|word| word.text.as_str());
        while let Some(text) = texts.next() {
            match (text, text.split_once('=')) {
                ("-C" | "--directory", _) => {
                    self.state.directory = texts.next().and_then(|directory| self.resolve(directory)).map(Into::into)
                }
                ("-f" | "--file", _) => names = texts.next().into_iter().collect(),
                (_, Some(("--directory", directory))) => self.state.directory = self.resolve(directory).map(Into::into),
                ("-n" | "--dry-run", _) => return,
                _ if text.starts_with('-') || text.parse::<u32>().is_ok() => {}
                (_, Some(assignment)) => overrides.push(assignment),
                ("", _) => {}
                (goal, None) => goals.push(goal),
            }
        }
        let Some(file) = names.iter().find_map(|name| self.read_file(name)) else {
            return self.blind_spot(span, "its Makefile is not in the repository".to_owned());
        };
        if goals.iter().any(|goal| goal.contains(UNKNOWN)) {
            self.blind_spot(span, "the target that it makes is only known at run time".to_owned());
        }
        self.trace.called.push(file.path.clone());
        self.callers.push(span);
        let goals = if goals.is_empty() { Goals::Default } else { Goals::Named(&goals) };
        self.run_makefile(&file, goals, &overrides);
        self.callers.pop();
    }

    pub(super) fn run_makefile(&mut self, file: &Arc<File>, goals: Goals, overrides: &[(&str, &str)]) {
        let mut makefile = Makefile::default();
        for (name, value) in overrides {
            makefile.overrides.insert((*name).to_owned(), (*value).to_owned());
            self.set(name, Word::new(*value, Span::NONE));
        }
        if matches!(goals, Goals::All) {
            self.state.directory = Some(path::parent(&file.path).into());
        }
        self.read_makefile(file, &mut makefile);
        let all = makefile.rules.iter().flat_map(|rule| &rule.targets).map(String::as_str);
        let all: Vec<&str> = all.filter(|target| !target.starts_with('.')).collect();
        let default = makefile.variables.get(".DEFAULT_GOAL").map(String::as_str).or(all.first().copied());
        let mut done = Vec::new();
        let names = match goals {
            Goals::All => &all,
            Goals::Default => default.as_slice(),
            Goals::Named(names) => names,
        };
        for name in names {
            self.make_target(&makefile, &name.replace('%', UNKNOWN), &mut done);
        }
    }

    fn read_makefile(&mut self, file: &File, makefile: &mut Makefile) {
        // For each open conditional, whether its present branch is taken, if that is known.
        let mut branches: Vec<Option<bool>> = Vec::new();
        let mut is_in_rule = false;
        // The name and the lines of the open `define`.
        let mut definition: Option<(String, Vec<String>)> = None;
        for line in logical_lines(file) {
            let text = line.text.split('#').next().unwrap_or("").replace("\\\n", " ");
            let text = text.trim().trim_start_matches("export ").trim_start_matches("override ");
            let (keyword, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
            let is_active = !branches.contains(&Some(false));
            match (keyword, &mut definition) {
                ("endef", _) => {
                    makefile.variables.extend(definition.take().map(|(name, lines)| (name, lines.join("\n"))))
                }
                (_, Some((_, lines))) => lines.push(line.text.trim_start().trim_start_matches('@').to_owned()),
                _ if line.text.starts_with('\t') && is_in_rule => {
                    if is_active && let Some(rule) = makefile.rules.last_mut() {
                        rule.recipe.push(line.clone());
                    }
                }
                ("ifeq" | "ifneq" | "ifdef" | "ifndef", _) => {
                    let are_equal = self.compare_sides(rest, makefile);
                    branches.push(are_equal.map(|are_equal| are_equal == (keyword == "ifeq")));
                }
                ("else", _) => {
                    let taken = branches.pop().flatten();
                    branches.push(taken.filter(|taken| *taken || rest.is_empty()).map(|taken| !taken));
                }
                ("endif", _) => {
                    branches.pop();
                }
                _ if !is_active || text.is_empty() => {}
                ("define", _) => definition = Some((rest.trim_end_matches([' ', '=', ':']).to_owned(), Vec::new())),
                ("include" | "-include" | "sinclude", _) => self.include_makefiles(rest, line.span, makefile),
                _ => {
                    self.running.push(line.span);
                    is_in_rule = self.make_line(text, line.span, !branches.contains(&None), makefile);
                    self.running.pop();
                }
            }
        }
    }

    /// Whether the sides of `(left,right)` are equal. None if that is not known.
    fn compare_sides(&mut self, text: &str, makefile: &Makefile) -> Option<bool> {
        let (left, right) = text.trim().strip_prefix('(')?.strip_suffix(')')?.rsplit_once(',')?;
        let left = self.expand_make(left.trim(), makefile);
        let right = self.expand_make(right.trim(), makefile);
        (!left.contains(UNKNOWN) && !right.contains(UNKNOWN)).then_some(left == right)
    }

    fn include_makefiles(&mut self, patterns: &str, span: Span, makefile: &mut Makefile) {
        for pattern in self.expand_names(patterns, makefile) {
            for name in self.glob(Word::new(pattern, span)) {
                let Some(included) = self.read_file(&name.text) else { continue };
                self.trace.called.push(included.path.clone());
                self.call(span, included.whole(), |shell| {
                    shell.read_makefile(&included, makefile);
                    Outcome::default()
                });
            }
        }
    }

    fn expand_names(&mut self, text: &str, makefile: &Makefile) -> Vec<String> {
        self.expand_make(text, makefile).split_whitespace().map(str::to_owned).collect()
    }

    /// Reads an assignment or the head of a rule, and says whether it was the latter.
    fn make_line(&mut self, text: &str, span: Span, is_certain: bool, makefile: &mut Makefile) -> bool {
        let Some(at) = outside_references(text).find(|(_, c)| matches!(c, ':' | '=')).map(|(at, _)| at) else {
            return false;
        };
        if text[at..].trim_start_matches(':').starts_with('=') {
            self.make_assignment(text, is_certain, makefile);
            return false;
        }
        let (rest, inline) = text[at..].split_once(';').unwrap_or((&text[at..], ""));
        let rest = rest.trim_start_matches(':').trim();
        let targets = self.expand_names(&text[..at], makefile);
        let assignment = rest.contains('=').then(|| rest.to_owned());
        let prerequisites = if assignment.is_some() { Vec::new() } else { self.expand_names(rest, makefile) };
        makefile.is_one_shell |= targets.iter().any(|target| target == ".ONESHELL");
        let recipe = if inline.is_empty() { Vec::new() } else { vec![Word::new(inline, span)] };
        makefile.rules.push(Rule { targets, prerequisites, assignment, recipe, span });
        true
    }

    fn make_assignment(&mut self, text: &str, is_certain: bool, makefile: &mut Makefile) {
        let Some((left, value)) = text.trim_start_matches("export ").split_once('=') else { return };
        let name = left.trim_end_matches([':', '?', '+', '!']).trim();
        let value = value.trim();
        let is_program = value.split(' ').next().and_then(program).is_some();
        let value = match left.chars().last() {
            Some('?') if makefile.variables.contains_key(name) || self.variable(name).is_some() => return,
            _ if is_program => value.to_owned(),
            // Whoever runs make may choose another value.
            Some('?') if !self.state.is_closed => UNKNOWN.to_owned(),
            _ if !is_certain => UNKNOWN.to_owned(),
            Some('!') => UNKNOWN.to_owned(),
            Some(':') => self.expand_make(value, makefile).replace('$', "$$"),
            Some('+') => format!("{} {value}", makefile.variables.get(name).map_or("", String::as_str)),
            _ => value.to_owned(),
        };
        makefile.variables.insert(name.to_owned(), value);
    }

    fn make_target(&mut self, makefile: &Makefile, goal: &str, done: &mut Vec<String>) {
        let rules: Vec<(&Rule, &str)> =
            makefile.rules.iter().filter_map(|rule| Some((rule, rule.stem(goal)?))).collect();
        if rules.is_empty() || self.is_exhausted() || done.iter().any(|known| known == goal) {
            return;
        }
        done.push(goal.to_owned());
        let mut scoped = std::borrow::Cow::Borrowed(makefile);
        let mut own_done = vec![goal.to_owned()];
        for assignment in rules.iter().filter_map(|(rule, _)| rule.assignment.as_ref()) {
            self.make_assignment(assignment, true, scoped.to_mut());
        }
        // With variables of its own, a target makes something else of its prerequisites.
        let done = if rules.iter().any(|(rule, _)| rule.assignment.is_some()) { &mut own_done } else { done };
        for (rule, stem) in rules {
            for prerequisite in &rule.prerequisites {
                self.nested(rule.span, |shell| shell.make_target(&scoped, &prerequisite.replace('%', stem), done));
            }
            for line in rule.scripts(scoped.is_one_shell) {
                if self.is_running(line.span) {
                    continue;
                }
                let text = rule.with_automatic_variables(&line.text, goal, stem);
                self.running.push(line.span);
                self.in_subshell(|shell| shell.recipe_line(&text, line.span, &scoped));
                self.running.pop();
            }
        }
    }

    fn recipe_line(&mut self, text: &str, span: Span, makefile: &Makefile) {
        let command = text.trim_start_matches(['\t', ' ', '@', '-', '+']);
        let skipped = text.len() - command.len();
        self.state.is_tolerant |= text[..skipped].contains('-');
        let span = Span { start: (span.start + skipped as u32).min(span.end), ..span };
        let expanded = self.expand_make(command, makefile);
        // Whether a variable is exported is not tracked, so the recipe's shell may see any of them.
        for name in
            makefile.variables.keys().filter(|name| expanded.contains(name.as_str()) || name.starts_with("HELM_"))
        {
            let value = self.expand_make(&format!("$({name})"), makefile);
            self.set(name, Word::new(value, span));
        }
        let file =
            self.workspace.files.derive(expanded.trim_start_matches('@'), Derivation::Scalar(span, Quoting::Plain));
        self.run_script(file, &Stream::Unknown);
    }

    fn expand_make(&mut self, text: &str, makefile: &Makefile) -> String {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let end = match after.chars().next() {
                Some('(' | '{') => outside_references(after).next().map_or(after.len(), |(at, _)| at),
                first => first.map_or(0, char::len_utf8),
            };
            let name = after[..end].strip_prefix(['(', '{']).and_then(|name| name.strip_suffix([')', '}']));
            let value = match name.unwrap_or(&after[..end]) {
                "$" => Some("$".to_owned()),
                name => self.nested(Span::NONE, |shell| shell.reference(name, makefile)),
            };
            expanded.push_str(value.as_deref().filter(|_| expanded.len() < MAX_VALUE_BYTES).unwrap_or(UNKNOWN));
            rest = &after[end..];
        }
        expanded + rest
    }

    fn make_variable(&mut self, name: &str, makefile: &Makefile) -> Option<String> {
        let name = self.expand_make(name, makefile);
        let value = match (makefile.overrides.get(&name).or(makefile.variables.get(&name)), name.as_str()) {
            (Some(value), _) => Some(self.expand_make(value, makefile)),
            (None, "MAKE") => Some("make".to_owned()),
            (None, "CURDIR" | "PWD") => {
                self.state.directory.as_ref().map(|directory| directory.to_string_lossy().into_owned())
            }
            (None, name) => self.variable(name).map(str::to_owned),
        };
        // `KUBECTL = $(shell which kubectl)` is kubectl, wherever it is.
        value.filter(|value| value != UNKNOWN).or(program(&name.to_lowercase()).map(str::to_owned))
    }

    /// The value of `$(name)`, which is a variable or a call of a function.
    fn reference(&mut self, name: &str, makefile: &Makefile) -> Option<String> {
        let Some((function, arguments)) = name.split_once(' ') else {
            return self.make_variable(name, makefile);
        };
        let commas = outside_references(arguments).filter(|(_, c)| *c == ',').map(|(at, _)| at);
        let cuts: Vec<usize> = commas.chain([arguments.len()]).collect();
        let starts = std::iter::once(0).chain(cuts.iter().map(|at| at + 1));
        let parts: Vec<&str> = starts.zip(&cuts).map(|(start, end)| arguments[start..*end].trim()).collect();
        let mut scoped = Makefile {
            variables: makefile.variables.clone(),
            overrides: makefile.overrides.clone(),
            ..Makefile::default()
        };
        match (function, parts.as_slice()) {
            ("strip", [text]) => Some(self.expand_make(text, makefile)),
            ("call", [name, values @ ..]) => {
                for (index, value) in values.iter().enumerate() {
                    scoped
                        .overrides
                        .insert((index + 1).to_string(), self.expand_make(value, makefile).replace('$', "$$"));
                }
                self.reference(name, &scoped)
            }
            ("foreach", [name, list, body]) => {
                let list = self.expand_make(list, makefile);
                let mut results = Vec::new();
                for item in list.split_whitespace().take(MAX_FOREACH_ITEMS) {
                    scoped.overrides.insert((*name).to_owned(), item.to_owned());
                    results.push(self.expand_make(body, &scoped));
                }
                Some(results.join(" "))
            }
            _ => None,
        }
    }
}

/// The lines of a file, with those that a backslash continues kept together.
fn logical_lines(file: &File) -> Vec<Word> {
    let mut lines = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for line in file.text.split_inclusive('\n') {
        end += line.len();
        if !line.trim_end_matches(['\r', '\n']).ends_with('\\') || end == file.text.len() {
            let text = file.text[start..end].trim_end();
            lines.push(Word::new(text.replace('\r', ""), file.span(start..start + text.len())));
            start = end;
        }
    }
    lines
}

/// The characters that are not inside brackets, with their offsets.
fn outside_references(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0_usize;
    text.char_indices().filter(move |(at, c)| {
        let was_outside = depth == 0;
        match c {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outside && (*at > 0 || depth == 0)
    })
}
