//! Holds the templates of a release, runs their calls of each other, and keeps them within limits.
//!
//! A machine can also *explore*: it then runs the branches that are switched off as well, throws
//! their output away and carries on past failures. That finds every setting that a chart can read.

use std::any::Any;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::failure::Outcome;
use super::functions::StandIns;
use super::mixture::Mixtures;
use super::outline::{self, Outline};
use super::skeleton::{self, Skeleton};
use super::syntax::{At, SyntaxError, Tree};
use super::text::Builder;
use super::{Cause, Data, Dialect, Failure, Mark, MissingKey, Source, Text, Unknowns, Usage, Value, parse};
use crate::base::memo::Memo;
use crate::base::source::{File, FileId, Span};

/// A step is one statement, one call, one item of a collection or [`BYTES_PER_STEP`] bytes of text.
const MAX_STEPS: usize = 20_000_000;
pub(super) const BYTES_PER_STEP: usize = 16;
const MAX_TEXT_BYTES: usize = 64 << 20;
/// Helm allows a template to include itself 1,000 deep.
const MAX_CALLS: usize = 1_100;
/// Calls, blocks and parentheses together. This is what bounds the stack.
const MAX_DEPTH: usize = 6_000;
const MAX_VALUE_DEPTH: usize = 1_000;

/// Parses each distinct text once, for all threads.
pub struct Trees {
    dialect: &'static Dialect,
    parsed: Memo<Arc<str>, Result<Arc<Tree>, Box<SyntaxError>>>,
    /// The keys of `derivePassword`, by password and user. They are slow to derive on purpose.
    pub(super) derived_keys: Memo<(String, String), [u8; 64]>,
}

impl Default for Trees {
    fn default() -> Trees {
        Trees::of(&Dialect::HELM)
    }
}

impl Trees {
    pub fn of(dialect: &'static Dialect) -> Trees {
        Trees { dialect, parsed: Memo::default(), derived_keys: Memo::default() }
    }

    /// None if the file does not parse.
    pub fn outline(&self, file: &File) -> Option<Outline> {
        Some(outline::of(file, &*self.get(&file.text).ok()?))
    }

    /// Of the files that parse. `prints` tells those that have output of their own.
    pub fn skeleton<'f>(&self, files: impl Iterator<Item = &'f File>, prints: impl Fn(&File) -> bool) -> Skeleton {
        let templates: Vec<_> = files.filter_map(|file| Some((file, self.get(&file.text).ok()?))).collect();
        skeleton::of(&templates, prints)
    }

    fn get(&self, text: &Arc<str>) -> Result<Arc<Tree>, Box<SyntaxError>> {
        self.parsed.get_or_wait(text, || parse::parse(text, self.dialect).map(Arc::new))
    }
}

#[derive(Clone)]
struct Template {
    tree: Arc<Tree>,
    body: usize,
    /// The text that the template was parsed from: a file's, or a string given to `tpl`.
    origin: Value,
}

/// One call of a template.
pub(super) struct Frame<'f> {
    pub text: &'f str,
    pub origin: &'f Value,
    /// Where the call's variables start among the machine's.
    pub base: usize,
}

impl Frame<'_> {
    /// Where a part of the template was written, unless it came from a value.
    pub fn mark(&self, at: At) -> Mark {
        let first = self.origin.as_text().and_then(|text| text.marks_in(at.range()).next());
        let mut mark = first.unwrap_or(Mark::of(self.origin.source));
        if mark.verbatim {
            mark.template.end = mark.template.end.min(mark.template.start + (at.1 - at.0));
        }
        mark
    }

    /// Places a failure that has no place yet, or else adds this call to its chain.
    pub fn place(&self, at: At, mut failure: Box<Failure>) -> Box<Failure> {
        let mark = self.mark(at);
        match failure.calls.last_mut() {
            _ if failure.span.is_none() => {
                failure.calls.clear();
                failure.in_value = failure.in_value.min(mark.source);
                failure.span = mark.template;
            }
            Some((site, _)) => *site = site.or(mark.template),
            None => {}
        }
        failure
    }
}

pub struct Machine<'a> {
    pub(super) trees: &'a Trees,
    templates: FxHashMap<SmolStr, Template>,
    /// The templates defined by the `tpl` strings that are running.
    local: Vec<(SmolStr, Template)>,
    pub(super) out: Builder,
    pub(super) variables: Vec<(SmolStr, Value)>,
    calls: Vec<SmolStr>,
    depth: usize,
    steps: usize,
    /// The setting that the current statement looked at.
    pub(super) recent: Source,
    /// The setting that each condition around the current statement looked at.
    pub(super) guards: Vec<Source>,
    /// How often something was sought in the cluster, and not found.
    pub(super) cluster_misses: usize,
    /// Whether the running template has looped over objects of the cluster. Its variables may count what it found.
    pub(super) has_searched_cluster: bool,
    /// The API versions that were asked for, and are not served.
    pub missing_apis: BTreeSet<SmolStr>,
    /// The files whose content a method of `.Files` has given out.
    pub read_files: FxHashSet<FileId>,
    /// The regular expressions that have been paid for.
    pub(super) patterns: FxHashSet<SmolStr>,
    /// The passwords and users whose key of `derivePassword` has been paid for.
    pub(super) derived_keys: FxHashSet<(String, String)>,
    pub(super) stand_ins: StandIns,
    pub mixtures: Mixtures,
    pub usage: Usage,
    pub(super) exploring: bool,
    /// Whether the machine is exploring a branch that is switched off.
    pub(super) in_disabled_branch: bool,
    entered: FxHashSet<SmolStr>,
    /// Whether some templates are not available, so that one that is not defined may read anything.
    pub is_partial: bool,
    pub unknowns: Unknowns,
    /// What the functions of another dialect work with.
    pub host: Option<Rc<dyn Any>>,
}

impl<'a> Machine<'a> {
    pub fn new(trees: &'a Trees, usage: Usage) -> Machine<'a> {
        Machine {
            trees,
            templates: FxHashMap::default(),
            local: Vec::new(),
            out: Builder::default(),
            variables: Vec::new(),
            calls: Vec::new(),
            depth: 0,
            steps: 0,
            recent: Source::NONE,
            guards: Vec::new(),
            cluster_misses: 0,
            has_searched_cluster: false,
            missing_apis: BTreeSet::new(),
            read_files: FxHashSet::default(),
            patterns: FxHashSet::default(),
            derived_keys: FxHashSet::default(),
            stand_ins: StandIns::default(),
            mixtures: Mixtures::default(),
            usage,
            exploring: false,
            in_disabled_branch: false,
            entered: FxHashSet::default(),
            is_partial: false,
            unknowns: Unknowns::default(),
            host: None,
        }
    }

    pub fn exploring(trees: &'a Trees, usage: Usage) -> Machine<'a> {
        Machine { exploring: true, ..Machine::new(trees, usage) }
    }

    pub(super) fn missing_key(&self) -> MissingKey {
        self.trees.dialect.missing_key
    }

    /// Runs one of Helm's functions for a function of another dialect. The arguments must fit it.
    pub fn run_helm_function(&mut self, name: &str, arguments: &[Value]) -> Outcome<Value> {
        let function = Dialect::HELM.find(name).ok_or_else(|| format!("Helm has no function `{name}`"))?;
        (function.run)(self, arguments)
    }

    pub fn used_stand_ins(&self) -> bool {
        self.stand_ins.used
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    pub(super) fn is_in_call(&self) -> bool {
        self.calls.len() > 1
    }

    /// Adds a file under `name`, and what it defines, which replaces earlier templates.
    pub fn add(&mut self, name: &str, file: &File) -> Outcome<()> {
        let origin = Text::marked_file(file);
        for (defined, template) in self.compile(&file.text, &Data::Str(origin).into())? {
            let is_blank = template.tree.bodies[template.body].is_blank;
            let name = if template.body + 1 == template.tree.bodies.len() { name.into() } else { defined };
            if !is_blank || !self.templates.contains_key(&name) {
                self.templates.insert(name, template);
            }
        }
        Ok(())
    }

    fn compile(&self, text: &Arc<str>, origin: &Value) -> Outcome<Vec<(SmolStr, Template)>> {
        let tree = self.trees.get(text).map_err(|error| {
            let failure = Box::new(Failure { help: error.help, ..*Cause::Broken.because(error.message) });
            Frame { text, origin, base: 0 }.place(error.at, failure)
        })?;
        let mut templates = Vec::with_capacity(tree.bodies.len());
        for (index, body) in tree.bodies.iter().enumerate() {
            templates.push((body.name.clone(), Template { tree: tree.clone(), body: index, origin: origin.clone() }));
        }
        Ok(templates)
    }

    /// The output of a file. `seed` sets its random values apart from those of other releases.
    pub fn render(&mut self, name: &str, dot: &Value, seed: &str) -> Outcome<Text> {
        self.stand_ins.start(seed, name);
        let output = self.include(&name.into(), dot).map_err(|mut failure| {
            failure.calls.pop();
            failure
        })?;
        self.usage.read_text(output.marks());
        Ok(output.replace("<no value>", &"".into()).as_text().cloned().unwrap_or_default())
    }

    /// Explores the templates in `file` that nothing has called: a computed name may yet lead there.
    pub fn explore_uncalled(&mut self, file: &File, dot: &Value) -> Outcome<()> {
        for body in self.trees.get(&file.text).iter().flat_map(|tree| &tree.bodies) {
            if !body.name.is_empty() && !self.entered.contains(&body.name) {
                let output = self.include(&body.name.clone().into(), dot)?;
                self.usage.read_text(output.marks());
            }
        }
        Ok(())
    }

    pub(super) fn include(&mut self, name: &Value, dot: &Value) -> Outcome<Value> {
        if self.exploring && name.origin() != Source::NONE {
            self.usage.let_go(dot);
        }
        let name = name.as_text().map(|text| text.text.clone()).unwrap_or_default();
        self.capture(|machine| machine.call(&name, dot))
    }

    /// Runs a string as a template, as `tpl` does.
    pub fn inline(&mut self, text: &Value, dot: &Value) -> Outcome<Value> {
        if !text.str().contains(self.trees.dialect.delimiters[0]) {
            return Ok(self.without_no_value(text));
        }
        self.spend(text.str().len() / 8)?;
        let known = self.local.len();
        let mut templates = self.compile(&text.str().into(), text)?;
        let Some((_, main)) = templates.pop() else { return Ok("".into()) };
        templates.retain(|(name, new)| !new.tree.bodies[new.body].is_blank || self.find(name).is_none());
        self.local.extend(templates);
        let output = self.capture(|machine| machine.enter(&SmolStr::new_static("tpl"), &main, dot));
        self.local.truncate(known);
        Ok(self.without_no_value(&output?))
    }

    fn without_no_value(&self, text: &Value) -> Value {
        if self.missing_key() == MissingKey::Blank { text.replace("<no value>", &"".into()) } else { text.clone() }
    }

    fn capture(&mut self, run: impl FnOnce(&mut Self) -> Outcome<()>) -> Outcome<Value> {
        let outer = std::mem::take(&mut self.out);
        let outcome = run(self);
        let inner = std::mem::replace(&mut self.out, outer);
        outcome.map(|()| inner.finish())
    }

    fn find(&self, name: &str) -> Option<&Template> {
        let local = self.local.iter().rev().find(|(known, _)| known == name);
        local.map(|(_, template)| template).or_else(|| self.templates.get(name))
    }

    pub(super) fn call(&mut self, name: &SmolStr, dot: &Value) -> Outcome<()> {
        self.spend(self.local.len())?;
        match self.find(name).cloned() {
            Some(template) => self.enter(name, &template, dot),
            None if self.exploring => {
                if self.is_partial {
                    self.usage.read_all(dot)
                } else {
                    self.usage.let_go(dot)
                }
                Ok(())
            }
            None => {
                let help = crate::base::typo::did_you_mean(name, self.templates.keys().map(SmolStr::as_str));
                Err(Box::new(Failure { help, ..*Cause::Undefined.because(format!("no template is called `{name}`")) }))
            }
        }
    }

    fn enter(&mut self, name: &SmolStr, template: &Template, dot: &Value) -> Outcome<()> {
        if self.exploring {
            self.entered.insert(name.clone());
            // With its condition ignored, a recursion would never end.
            let most = if name == "tpl" { 3 } else { 1 };
            if self.in_disabled_branch && self.calls.iter().filter(|call| *call == name).count() >= most {
                self.usage.let_go(dot);
                return Ok(());
            }
        }
        if self.calls.len() == MAX_CALLS {
            return Err(Cause::Limit.because(format!("`{name}` is called more than {MAX_CALLS} levels deep")));
        }
        let frame = Frame { text: &template.tree.text, origin: &template.origin, base: self.variables.len() };
        let dot = dot.clone().yielded();
        let recent = self.recent;
        self.variables.push((SmolStr::new_inline("$"), dot.clone()));
        self.calls.push(name.clone());
        let caller_has_searched = std::mem::take(&mut self.has_searched_cluster);
        let outcome = self.block(&template.tree.bodies[template.body].statements, &dot, &frame);
        self.has_searched_cluster = caller_has_searched;
        self.calls.pop();
        self.variables.truncate(frame.base);
        self.recent = recent;
        outcome.map(drop).map_err(|mut failure| {
            failure.calls.push((Span::NONE, name.clone()));
            failure
        })
    }

    pub(super) fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.depth == MAX_DEPTH {
            return Err(Cause::Limit.because(format!("calls and blocks are nested more than {MAX_DEPTH} levels deep")));
        }
        self.depth += 1;
        let outcome = run(self);
        self.depth -= 1;
        outcome
    }

    pub(super) fn spend(&mut self, steps: usize) -> Outcome<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS {
            return Err(
                Cause::Limit.because(format!("it does not finish within {} million steps", MAX_STEPS / 1_000_000))
            );
        }
        Ok(())
    }

    pub(super) fn spend_bytes(&mut self, bytes: usize) -> Outcome<()> {
        Machine::allow(bytes)?;
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// Fails if a text of this size is too large. Ask before making the text.
    pub(super) fn allow(bytes: usize) -> Outcome<()> {
        if bytes > MAX_TEXT_BYTES {
            return Err(Cause::Limit.because(format!("it makes a text of more than {} MiB", MAX_TEXT_BYTES >> 20)));
        }
        Ok(())
    }

    /// Pays for a walk over the whole of a value, which proves that it is finite.
    pub fn weigh(&mut self, value: &Value) -> Outcome<()> {
        self.walk(value, 0, true)
    }

    /// Like [`Machine::weigh`], for a walk that shares texts instead of reading them.
    pub(super) fn weigh_shape(&mut self, value: &Value) -> Outcome<()> {
        self.walk(value, 0, false)
    }

    fn walk(&mut self, value: &Value, depth: usize, reads_texts: bool) -> Outcome<()> {
        if depth > MAX_VALUE_DEPTH {
            return Err(Cause::Limit
                .because(format!("a value holds itself, or is nested more than {MAX_VALUE_DEPTH} levels deep")));
        }
        match &value.data {
            Data::Str(text) | Data::Bytes(text) if reads_texts => self.spend_bytes(text.text.len())?,
            Data::List(list, _) => {
                for item in list.items.iter() {
                    self.walk(item, depth + 1, reads_texts)?;
                }
            }
            Data::Map(dict, _) => {
                for (key, item) in dict.entries().iter() {
                    self.spend_bytes(key.len())?;
                    self.walk(item, depth + 1, reads_texts)?;
                }
            }
            _ => {}
        }
        self.spend(depth.min(1) * 3 + depth / 8)
    }
}
