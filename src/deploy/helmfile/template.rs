//! Runs helmfile's templates, and tells their faults from what unknown values may have caused.

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::context::Context;
use super::environment::Environment;
use super::host::Host;
use super::paths;
use super::trace::{self, Trace, Unknown};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Unchecked};
use crate::base::source::{Derivation, File, Files, Piece, Rendering, Span, path};
use crate::base::yaml::{self, Node};
use crate::lang::template::{Cause, Data, Failure, Machine, MapKind, Outcome, Text, Usage, Value};

/// What a template is run with.
#[derive(Clone, Copy)]
pub struct Renderer<'a> {
    pub context: &'a Context<'a>,
    pub environment: &'a Environment,
    /// The helmfile's own fields, once they are known.
    pub state: Option<&'a Node>,
    pub release: Option<&'a Node>,
}

impl<'a> Renderer<'a> {
    pub fn new(context: &'a Context<'a>, environment: &'a Environment) -> Renderer<'a> {
        Renderer { context, environment, state: None, release: None }
    }

    /// A file as it is, or its output if its name ends in `.gotmpl`.
    pub fn file(&self, path: &Path, file: Arc<File>, trace: &mut Trace) -> Option<Arc<File>> {
        trace.add_file(file.path.clone());
        if !paths::is_template(path) {
            return Some(file);
        }
        self.part(&file, 0..file.text.len(), path::parent(path), trace)
    }

    /// Fills in every string and key of a tree. A string whose template fails stays as it is.
    pub fn tree(&self, node: &Node, directory: &Path, trace: &mut Trace) -> Node {
        if node.text().contains("{{") {
            let file = yaml::embedded_file(self.context.files, node);
            let output = self.part(&file, 0..file.text.len(), directory, trace);
            return output.map_or_else(|| node.clone(), |output| Node::string(&*output.text, node.span));
        }
        let mut filled = node.with_children(|child| Some(self.tree(child, directory, trace))).unwrap_or(node.clone());
        for entry in filled.entries_mut() {
            entry.key = self.tree(&Node::string(entry.key.clone(), entry.key_span), directory, trace).text().into();
        }
        filled
    }

    /// The output of a part of a file. None if it fails, which is recorded.
    pub fn part(
        &self,
        file: &Arc<File>,
        range: Range<usize>,
        directory: &Path,
        trace: &mut Trace,
    ) -> Option<Arc<File>> {
        let host = Rc::new(Host::new(&self.context.engines.workspace, directory.to_owned(), file));
        let mut machine = Machine::new(&self.context.trees, Usage::default());
        machine.host = Some(host.clone());
        let whole = Value::from(Data::Str(Text::marked_file(file)));
        let outcome = self.run(&mut machine, &host, &whole.keep(&whole.str()[range]));

        for path in host.files.take() {
            trace.add_file(path);
        }
        for unknown in machine.unknowns.used.iter().filter_map(|source| host.unknown(*source)) {
            trace.add_unknown(unknown);
        }
        let guesses: Vec<Unknown> = machine.unknowns.guesses.iter().filter_map(|it| host.unknown(*it)).collect();
        for guess in &guesses {
            trace.add_gap(guess.entry.clone());
        }
        let failure = match outcome {
            Ok(output) => return Some(host.derive(&machine, &output.as_text().cloned().unwrap_or_default())),
            Err(failure) => failure,
        };
        let suspect = failure.suspects.iter().find_map(|source| host.unknown(*source));
        let doubt = suspect.or(guesses.into_iter().next()).map(|unknown| unknown.entry.what);
        let span = failure.span.or(file.span(0..0));
        match doubt.or_else(|| self.other_values(&failure)) {
            Some(doubt) => {
                let reason = format!("it cannot be rendered without {doubt}");
                trace.add_gap(trace::unchecked(self.title(file), reason, span));
            }
            None => {
                let finding = Finding::error(span, format!("this template fails: {}", failure.message))
                    .key("helmfile-template", &[&self.title(file)])
                    .maybe_help(failure.help);
                trace.fail(BuildErrorKind::Template.with(finding));
            }
        }
        None
    }

    /// What may give the template the value that it fails without.
    fn other_values(&self, failure: &Failure) -> Option<String> {
        if !matches!(failure.cause, Cause::MissingKey | Cause::Required | Cause::Refused) {
            return None;
        }
        let given = self.context.callers().give_state_values.then(|| "the state values on the command line".to_owned());
        self.environment.incomplete.as_ref().map(|gap| gap.what.clone()).or(given)
    }

    fn title(&self, file: &File) -> String {
        let files = self.context.files;
        let written = files.of(files.origin(file.span(0..0)).span);
        format!("template {}", files.display(written.as_ref().map_or(&file.path, |written| &written.path)))
    }

    fn run(&self, machine: &mut Machine, host: &Host, text: &Value) -> Outcome<Value> {
        if !text.str().contains("{{") {
            return Ok(text.clone());
        }
        for helper in paths::glob(self.context.files, &host.directory, "_*.tpl") {
            if let Ok(file) = self.context.files.read(&helper) {
                host.files.borrow_mut().push(file.path.clone());
                machine.add(path::name(&helper), &file)?;
            }
        }
        if let Some(entry) = self.environment.incomplete.clone() {
            let unknown = Unknown { placeholder: "${value}".into(), may_be_unset: false, entry };
            machine.unknowns.missing_key = Some(host.add_unknown(machine, unknown)?);
        }
        let dot = self.dot(machine, host)?;
        machine.inline(text, &dot)
    }

    /// The structs of `pkg/state/types.go` in helmfile 1.5.2.
    fn dot(&self, machine: &mut Machine, host: &Host) -> Outcome<Value> {
        let environment = self.environment;
        let values = self.map(machine, host, &environment.merged_values())?;
        let own_values =
            if environment.defaults.is_null() { values.clone() } else { self.map(machine, host, &environment.values)? };
        let environment_fields = vec![
            ("Name", environment.name.as_str().into()),
            ("KubeContext", environment.kube_context.as_deref().unwrap_or_default().into()),
            ("Values", own_values),
            ("Defaults", self.map(machine, host, &environment.defaults)?),
        ];
        let of_state = |field: &str| Value::from(self.state.map_or("", |state| state[field].text()));
        let mut fields = vec![
            ("Environment", Value::record("environment.Environment", environment_fields)),
            ("Namespace", self.namespace(machine, host)?),
            ("Values", values.clone()),
            ("StateValues", values),
        ];
        if let Some(release) = self.release {
            fields.push(("KubeContext", of_state("kubeContext")));
            fields.push(("Chart", of_state("chart")));
            fields.push(("Release", release_record(release)));
        }
        Ok(Value::record("state.TemplateData", fields))
    }

    /// `.Namespace`. If neither the helmfile nor the release has one, a template can only mean that of `--namespace`.
    fn namespace(&self, machine: &mut Machine, host: &Host) -> Outcome<Value> {
        let own = self.state.and_then(|state| state["namespace"].non_empty());
        if own.is_some() || self.release.is_none_or(|release| release["namespace"].non_empty().is_some()) {
            return Ok(own.unwrap_or_default().into());
        }
        let entry =
            trace::unchecked("`.Namespace`", "helmfile takes it from `--namespace`", host.mention_of(".Namespace"));
        host.add_unknown(machine, Unknown { placeholder: "${NAMESPACE}".into(), may_be_unset: true, entry })
    }

    fn map(&self, machine: &mut Machine, host: &Host, node: &Node) -> Outcome<Value> {
        if node.is_null() { Ok(Value::empty_map()) } else { host.value(machine, node, &self.environment.unknowns) }
    }
}

fn release_record(release: &Node) -> Value {
    let labels = release["labels"].entries().iter().map(|label| (label.key.clone(), label.value.text().into()));
    let fields = vec![
        ("Name", release["name"].text().into()),
        ("Namespace", release["namespace"].text().into()),
        ("Chart", release["chart"].text().into()),
        ("ChartVersion", release["version"].text().into()),
        ("KubeContext", release["kubeContext"].text().into()),
        ("Labels", Value::map(MapKind::Strings, labels)),
    ];
    Value::record("state.releaseTemplateDataRelease", fields)
}

/// A part of a file as a file of its own.
pub fn excerpt(files: &Files, file: &Arc<File>, range: Range<usize>) -> Arc<File> {
    if range.len() == file.text.len() {
        return file.clone();
    }
    let pieces = vec![Piece { start: 0, template: file.span(range.clone()), verbatim: true, value: Span::NONE }];
    let rendering = Rendering { pieces, other_values: Vec::new(), release: file.span(0..0), foreign: false };
    files.derive(&file.text[range], Derivation::Rendered(rendering))
}

/// Records that a file or a template's output is not YAML. If a placeholder is the cause, that is no fault.
pub fn record_broken_yaml(output: &File, problem: BuildError, trace: &mut Trace) {
    match placeholder_near(output, &problem, trace) {
        Some(entry) => trace.add_gap(entry),
        None => trace.fail(problem),
    }
}

/// The unknown value in the line where the parser stops, or in the line before it.
fn placeholder_near(output: &File, problem: &BuildError, trace: &Trace) -> Option<Unchecked> {
    let span = problem.finding.span;
    if output.derivation.is_none() || span.file != output.id {
        return None;
    }
    let line = output.line_at(span.start as usize);
    let before = output.text[..line.start].trim_end().rsplit('\n').next().unwrap_or_default();
    let is_near = |unknown: &&Unknown| {
        let placeholder = unknown.placeholder.as_str();
        output.text[line.clone()].contains(placeholder) || before.trim_start().starts_with(placeholder)
    };
    trace.unknowns.iter().find(is_near).map(|unknown| unknown.entry.clone())
}
