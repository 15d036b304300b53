//! A shell that is being followed, its limits, and the ways to start one.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::described::Description;
use super::make::Goals;
use super::state::{Jump, State};
use super::summary::Summaries;
use super::touches::Touches;
use super::variables::{Saved, Value, Variables};
use super::written::WrittenFiles;
use super::{Disk, Format, Stream, Trace, UNKNOWN, Word, disk, mentions_a_program};
use crate::base::source::{File, Span, path};
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;

/// How deeply statements, words and calls may nest. Real scripts stay below a third of this.
const MAX_DEPTH: usize = 100;
/// How many statements and words one entry point may evaluate, with its loops unrolled.
const MAX_STEPS: usize = 300_000;
/// A longer value is taken to be unknown, so that doubling one in a loop ends.
pub(super) const MAX_VALUE_BYTES: usize = 1 << 20;

pub struct Shell<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) disk: &'a Disk,
    pub(super) state: State,
    pub(super) variables: Variables,
    /// What the `local` variables of the running functions hide, the innermost last.
    pub(super) locals: Vec<Saved>,
    /// One value for all the variables that are forgotten.
    pub(super) unknown_value: Value,
    /// Whether a pipe, a substitution or a file takes what is printed. If not, it need not be worked out.
    pub(super) is_output_read: bool,
    pub(super) trace: Trace,
    pub(super) callers: Vec<Span>,
    pub(super) is_guarded: bool,
    /// The last `break` or `continue` that was followed, in any branch.
    pub(super) last_jump: Option<Jump>,
    pub(super) written: WrittenFiles,
    pub(super) context_namespace: Option<String>,
    pub(super) has_switched_context: bool,
    /// The scripts, functions and recipes that are running, so that recursion ends.
    pub(super) running: Vec<Span>,
    pub(super) callee_touches: Touches<Span>,
    pub(super) summaries: Summaries,
    depth: usize,
    steps: usize,
}

/// How a statement ended.
#[derive(Clone, Debug, Default)]
pub(super) struct Outcome {
    /// Whether the statement succeeded, if the text tells.
    pub status: Option<bool>,
    pub output: Stream,
}

impl Outcome {
    pub fn status(status: Option<bool>) -> Outcome {
        Outcome { status, output: Stream::Joined(Vec::new()) }
    }

    /// The outcome of a command that prints `text`. None stands for text that is not known.
    pub fn printing_text(text: Option<&str>, span: Span) -> Outcome {
        Outcome::printing(text.map_or(Stream::Unknown, |text| Stream::Text(Word::new(text, span))))
    }

    pub fn printing_path(path: Option<&Path>, span: Span) -> Outcome {
        Outcome::printing(path.map_or(Stream::Unknown, |path| Stream::Text(Word::of_path(path, span))))
    }

    pub fn printing(output: Stream) -> Outcome {
        Outcome { status: None, output }
    }
}

impl<'a> Shell<'a> {
    /// `directory` is the working directory.
    pub fn new(workspace: &'a Workspace, disk: &'a Disk, directory: Option<PathBuf>) -> Shell<'a> {
        Shell {
            workspace,
            disk,
            state: State { directory: directory.map(Rc::from), ..State::default() },
            variables: Variables::default(),
            locals: Vec::new(),
            unknown_value: Rc::new([Word::unknown(Span::NONE)]),
            is_output_read: false,
            trace: Trace::default(),
            callers: Vec::new(),
            is_guarded: false,
            last_jump: None,
            written: WrittenFiles::default(),
            context_namespace: None,
            has_switched_context: false,
            running: Vec::new(),
            callee_touches: Touches::default(),
            summaries: Summaries::default(),
            depth: 0,
            steps: 0,
        }
    }

    /// For what a person or a pipeline starts at the project's root.
    pub fn at_root(workspace: &'a Workspace) -> Shell<'a> {
        Shell::new(workspace, &Disk::Project, Some(workspace.files.root().to_owned()))
    }

    pub fn set(&mut self, name: &str, value: Word) {
        let value = if value.text.len() > MAX_VALUE_BYTES { self.unknown_value.clone() } else { Rc::new([value]) };
        self.variables.set(name, value);
    }

    /// Declares that no variable is set but those that were given.
    pub fn close_environment(&mut self) {
        self.state.is_closed = true;
    }

    /// Follows a script, a pipeline or every target of a Makefile.
    pub fn run_file(&mut self, file: &Arc<File>) {
        let is_yaml = file.path.extension().is_some_and(|extension| extension == "yml" || extension == "yaml");
        match Format::of(&file.path) {
            Some(Format::Makefile) => self.run_makefile(file, Goals::All, &[]),
            Some(Format::Jenkinsfile) => self.run_jenkinsfile(file),
            _ if is_yaml => self.run_pipeline(file),
            _ if is_shell_script(&file.text) => {
                self.state.script = Some(file.path.as_path().into());
                self.run_script(file.clone(), &Stream::Unknown);
            }
            _ if mentions_a_program(&file.text) => {
                self.blind_spot(file.span(0..0), "it is not a shell script".to_owned())
            }
            _ => {}
        }
    }

    fn run_pipeline(&mut self, file: &Arc<File>) {
        let parsed = self.workspace.parse(file);
        if let Some(problem) = parsed.problems.first() {
            self.blind_spot(problem.finding.span, format!("it is not valid YAML: {}", problem.finding.message));
        }
        if let Some(format) = Description::of(&file.path) {
            for document in &parsed.documents {
                self.run_described(format, file, &document.data());
            }
            return;
        }
        // A GitLab file may open with a document that declares its inputs.
        let root = parsed.documents.last().map(|document| document.data()).unwrap_or_default();
        let is_workflow = root["jobs"].children().any(|job| job.get("script").is_none());
        let is_action = root["runs"].get("using").is_some();
        if is_workflow || is_action {
            self.run_github(&root);
        } else {
            self.run_gitlab(file, &root);
        }
    }

    /// Follows the commands in a YAML string.
    pub fn run_string(&mut self, string: &Node) {
        self.run_script(disk::derive(&self.workspace.files, string.text(), string), &Stream::Unknown);
    }

    /// Follows a program with its arguments, as a container starts one.
    pub fn run_program(&mut self, words: Vec<Word>, span: Span) {
        self.in_subshell(|shell| shell.command(words, span, &Stream::Unknown));
    }

    pub fn finish(self) -> Trace {
        self.trace
    }

    pub(super) fn run_script(&mut self, file: Arc<File>, input: &Stream) -> Outcome {
        // Several questions are put to one script, and several files call it, so each text is parsed once.
        let statements = self.workspace.syntax_tree(&file.text, || super::parse::script(&file.text));
        self.sequence(&file, &statements, input)
    }

    /// Runs `body` unless the script is too deep or too long to follow.
    pub(super) fn nested<T: Default>(&mut self, span: Span, body: impl FnOnce(&mut Self) -> T) -> T {
        self.steps += 1;
        if self.depth >= MAX_DEPTH || self.steps > MAX_STEPS {
            self.give_up(span);
            return T::default();
        }
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        result
    }

    pub(super) fn count_steps(&mut self, steps: usize) {
        self.steps += steps;
    }

    #[cold]
    pub(super) fn give_up(&mut self, span: Span) {
        if self.trace.cut_short_at.is_none() {
            let span = span.or(self.running.last().copied().unwrap_or_default());
            self.trace.cut_short_at = Some(span);
            self.blind_spot(span, super::CUT_SHORT.to_owned());
        }
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    pub(super) fn is_running(&self, callee: Span) -> bool {
        self.callee_touches.note(|| callee);
        self.running.contains(&callee)
    }

    /// Runs `body` as called from `site`, unless `callee` is running already.
    pub(super) fn call(&mut self, site: Span, callee: Span, body: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if self.is_running(callee) {
            return Outcome::default();
        }
        self.running.push(callee);
        self.callers.push(site);
        let outcome = self.nested(site, body);
        self.callers.pop();
        self.running.pop();
        outcome
    }

    pub(super) fn in_subshell<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let saved = self.state.clone();
        let mark = self.variables.mark();
        let outer_locals = self.locals.len();
        let result = body(self);
        self.locals.truncate(outer_locals);
        self.variables.undo(mark);
        self.state = saved;
        result
    }

    pub(super) fn with_output_read<T>(&mut self, is_read: bool, body: impl FnOnce(&mut Self) -> T) -> T {
        let was_read = std::mem::replace(&mut self.is_output_read, is_read);
        let result = body(self);
        self.is_output_read = was_read;
        result
    }

    /// What `body` prints in a subshell.
    pub(super) fn output_of(&mut self, body: impl FnOnce(&mut Self) -> Outcome) -> Stream {
        self.with_output_read(true, |shell| shell.in_subshell(body)).output
    }

    pub(super) fn blind_spot(&mut self, span: Span, reason: String) {
        self.trace.blind_spots.push((span, reason));
    }

    pub(super) fn set_all(&mut self, name: &str, mut values: Vec<Word>) {
        if values.iter().map(|value| value.text.len() + 64).sum::<usize>() > MAX_VALUE_BYTES {
            values = vec![Word::unknown(Span::NONE)];
        }
        self.variables.set(name, values.into());
    }

    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name)?.first().map(|word| word.text.as_str())
    }

    /// Forgets what earlier commands did to the machine, since each job of a pipeline has its own.
    pub(super) fn start_job(&mut self) {
        self.context_namespace = None;
        self.has_switched_context = false;
        self.written.clear();
    }

    /// Reads a file that the script names.
    pub(super) fn read_file(&self, name: &str) -> Option<Arc<File>> {
        self.disk.read(&self.workspace.files, &self.resolve(name)?)
    }

    /// The absolute form of a path that the script names.
    pub(super) fn resolve(&self, name: &str) -> Option<PathBuf> {
        let directory = self.state.directory.as_deref().or(name.starts_with('/').then_some(Path::new("/")))?;
        (!name.contains(UNKNOWN)).then(|| path::join(directory, name))
    }
}

/// Whether `text` is for a shell. Text without a `#!` line is taken to be.
pub(super) fn is_shell_script(text: &str) -> bool {
    let Some(first) = text.lines().next().and_then(|line| line.strip_prefix("#!")) else { return !text.contains('\0') };
    first.split([' ', '/']).any(super::builtins::is_shell)
}
