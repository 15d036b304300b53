//! Loads a helmfile for one environment, with its parts, its bases and the helmfiles that it nests
//! (`pkg/app/desired_state_file_loader.go` and `pkg/state/create.go` of helmfile 1.5.2).

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::context::Context;
use super::data::{self, Lists};
use super::environment::{self, Environment};
use super::parts;
use super::paths::{self, Finder};
use super::template::{self, Renderer};
use super::trace::{self, Trace};
use super::values::Reader;
use crate::base::diagnostic::{BuildErrorKind, Finding, Severity, Unchecked};
use crate::base::source::{File, Span, path};
use crate::base::yaml::Node;
use crate::render::helm;

/// How many helmfiles and bases are loaded for one environment, counting each time.
const MAX_FILES: usize = 5_000;
const MAX_DEPTH: usize = 32;

/// One helmfile as it is loaded.
pub struct State {
    pub file: Arc<File>,
    /// What its paths start from.
    pub directory: PathBuf,
    /// Its parts and bases, merged.
    pub fields: Node,
    pub environment: Environment,
    /// What its parent selects its releases by. Empty for all.
    pub selectors: Vec<Node>,
    pub trace: Trace,
}

pub struct Loader<'a> {
    context: &'a Context<'a>,
    /// The environment before any helmfile has added to it.
    start: Environment,
    /// The helmfiles that are being loaded, outermost first.
    stack: Vec<PathBuf>,
    count: usize,
    /// Nested helmfiles come before their parents, as helmfile installs them.
    pub states: Vec<State>,
    /// The environments that the outermost helmfiles declare.
    pub declared: Node,
    /// The real paths of the files that are another helmfile's base or child.
    pub included: BTreeSet<PathBuf>,
}

/// A helmfile or a base while its parts are read.
struct Progress<'a> {
    directory: &'a Path,
    fields: Node,
    environment: Environment,
    /// The values from the parent of a nested helmfile.
    given: &'a Node,
}

impl<'a> Loader<'a> {
    pub fn new(context: &'a Context<'a>, start: Environment) -> Loader<'a> {
        Loader {
            context,
            start,
            stack: Vec::new(),
            count: 0,
            states: Vec::new(),
            declared: Node::default(),
            included: BTreeSet::new(),
        }
    }

    /// Loads what `helmfile --file` is given: a helmfile, or a directory of them.
    pub fn load_root(&mut self, path: &Path) {
        let start = self.start.clone();
        self.load_path(path, &start, &Node::default(), &[]);
    }

    fn load_path(&mut self, path: &Path, start: &Environment, given: &Node, selectors: &[Node]) {
        let files = self.context.files;
        let mut members = vec![path.to_owned()];
        if files.is_directory(path) {
            members = paths::glob(files, path, "*");
            members.retain(|member| paths::is_yaml(member));
        }
        for member in members {
            let Ok(file) = files.read(&member) else { continue };
            let directory = path::parent(&member);
            let mut progress = Progress { directory, fields: Node::default(), environment: start.clone(), given };
            let mut trace = Trace::default();
            if !self.stack.is_empty() {
                self.included.insert(file.path.clone());
            }
            let is_root = self.stack.is_empty();
            self.stack.push(file.path.clone());
            let is_in_use = self.read_parts(&file, &mut progress, false, &mut trace);
            let Progress { fields, environment, .. } = progress;
            if is_root {
                self.declared = data::merge_structs(&self.declared, &fields["environments"], Lists::Append);
            }
            if is_in_use {
                let directory = directory.to_owned();
                let mut state = State { file, directory, fields, environment, selectors: selectors.to_vec(), trace };
                self.load_children(&mut state);
                self.states.push(state);
            }
            self.stack.pop();
        }
    }

    fn load_children(&mut self, state: &mut State) {
        let files = self.context.files;
        let may_be_missing = paths::allows_missing_files(&state.fields["missingFileHandler"]);
        let parent_gaps = state.trace.gaps.clone();
        for entry in state.fields["helmfiles"].items() {
            let finder = Finder::new(files, &state.directory);
            let mut start = Environment { unknowns: state.environment.unknowns.clone(), ..self.start.clone() };
            start.incomplete = state.environment.incomplete.clone();
            let lost = state.trace.lost_inputs();
            let mut given = Reader { renderer: Renderer::new(self.context, &start), finder }
                .state_values(&entry["values"], &mut state.trace);
            if !entry["values"].items().is_empty() {
                given.make_map(&[], entry.span);
            }
            note_inputs(&mut start, &state.trace, lost, entry.span);

            let written = entry.get("path").unwrap_or(entry);
            let selectors = entry["selectors"].as_list().unwrap_or(&state.selectors);
            for child in (Finder { may_be_missing, ..finder }).find(written, &mut state.trace) {
                if self.may_enter(&child, written.span, &mut state.trace) {
                    let first = self.states.len();
                    self.load_path(&child, &start, &given, selectors);
                    for nested in &mut self.states[first..] {
                        nested.trace.files.extend(state.trace.files.iter().cloned());
                        // What the parent lacks may be missing from the values that it hands down.
                        for gap in parent_gaps.iter().filter(|_| !given.is_null()) {
                            nested.trace.add_gap(gap.clone());
                        }
                    }
                }
            }
        }
    }

    fn may_enter(&mut self, path: &Path, site: Span, trace: &mut Trace) -> bool {
        let files = self.context.files;
        let shown = files.display(path);
        let real = files.locate(path).map_or_else(|_| path.to_owned(), |(real, _)| real);
        if self.stack.iter().any(|open| *open == real || (path::parent(open) == real && paths::is_yaml(open))) {
            let message = format!("{shown} includes itself");
            trace.fail(BuildErrorKind::Cycle.at(site, message).key("helmfile-cycle", &[&shown]));
            return false;
        }
        self.count += 1;
        if self.count > MAX_FILES || self.stack.len() > MAX_DEPTH {
            let reason = format!("seaworthy follows at most {MAX_FILES} helmfiles, {MAX_DEPTH} levels deep");
            trace.add_gap(trace::unchecked(format!("helmfile {shown}"), reason, site));
            return false;
        }
        true
    }

    /// False if helmfile passes the file over, because the environment is not one of its own.
    fn read_parts(&mut self, file: &Arc<File>, progress: &mut Progress, is_base: bool, trace: &mut Trace) -> bool {
        trace.add_file(file.path.clone());
        let is_old = !paths::is_template(&file.path) && self.is_old_template(file);
        let name = progress.environment.name.clone();
        let is_always_in_use = is_base || name == environment::DEFAULT;
        let mut has_environments = false;
        for part in parts::split(&file.text) {
            let mut seen = progress.environment.overridden_by(progress.given);
            let mut known_fields = Node::default();
            let blocks = parts::blocks(&file.text, part.clone());
            let has = |wanted: &str| blocks.iter().any(|(key, _)| *key == wanted);
            if is_old || (has("environments") && has("releases")) {
                (known_fields, seen) = self.read_ahead(file, &blocks, progress);
            }
            let is_template = is_old || paths::is_template(&file.path);
            let environments = &known_fields["environments"];
            if !is_always_in_use && !environments.entries().is_empty() && environments.get(&name).is_none() {
                progress.fields = known_fields;
                return false;
            }
            match self.read_part(file, part, is_template.then_some(&seen), progress.directory, trace) {
                Some(fields) => self.add_part(fields, progress, trace),
                None => {
                    let what = format!("a part of {}", self.context.files.display(&file.path));
                    let gap = trace::unchecked(what, "it cannot be read", file.span(0..0));
                    progress.environment.incomplete.get_or_insert(gap);
                    progress.fields = data::merge_structs(&progress.fields, &known_fields, Lists::Replace);
                }
            }
            has_environments = !progress.fields["environments"].entries().is_empty();
            if !is_always_in_use && has_environments && progress.fields["environments"].get(&name).is_none() {
                return false;
            }
        }
        is_always_in_use || has_environments || !progress.given.is_null()
    }

    fn is_old_template(&self, file: &File) -> bool {
        let is_yaml = || data::documents(&self.context.engines.workspace, file).is_ok();
        file.text.contains("{{") && (parts::is_old_template(&file.text) || !is_yaml())
    }

    /// helmfile 0.x ran each part twice, so that it could use the values that it declares itself. Here the first run
    /// is over only the blocks that declare values.
    fn read_ahead(
        &mut self,
        file: &Arc<File>,
        blocks: &[(&str, Range<usize>)],
        outer: &Progress,
    ) -> (Node, Environment) {
        let mut progress = Progress { fields: Node::default(), environment: outer.environment.clone(), ..*outer };
        let seen = outer.environment.overridden_by(outer.given);
        let mut trace = Trace::default();
        let mut fields = Node::default();
        for (_, block) in blocks.iter().filter(|(key, _)| matches!(*key, "bases" | "environments" | "values")) {
            let more = self.read_part(file, block.clone(), Some(&seen), outer.directory, &mut trace);
            // helmfile's own first run takes a missing key for empty, and goes on.
            if more.is_none() {
                let what = format!("the values that {} declares for itself", self.context.files.display(&file.path));
                let gap = trace::unchecked(what, "they depend on one another", file.span(block.clone()));
                progress.environment.incomplete.get_or_insert(gap);
            }
            fields = data::merge_structs(&fields, &more.unwrap_or_default(), Lists::Append);
        }
        self.add_part(fields, &mut progress, &mut trace);
        (progress.fields, progress.environment.overridden_by(outer.given))
    }

    /// The fields of one part. `environment` is there if the part is a template.
    fn read_part(
        &self,
        file: &Arc<File>,
        part: Range<usize>,
        environment: Option<&Environment>,
        directory: &Path,
        trace: &mut Trace,
    ) -> Option<Node> {
        let output = match environment {
            Some(environment) => Renderer::new(self.context, environment).part(file, part, directory, trace)?,
            None => template::excerpt(self.context.files, file, part),
        };
        let documents = match data::documents(&self.context.engines.workspace, &output) {
            Ok(documents) => documents,
            Err(problem) => {
                template::record_broken_yaml(&output, problem, trace);
                return None;
            }
        };
        let mut fields = Node::default();
        for document in documents.iter().filter(|document| !document.is_null()) {
            if document.as_map().is_none() {
                let message = format!("a helmfile is a map, not {}", document.type_name());
                template::record_broken_yaml(
                    &output,
                    BuildErrorKind::Invalid.at(document.span, message).key("file-not-a-map", &[]),
                    trace,
                );
                return None;
            }
            fields = data::merge_structs(&fields, document, Lists::Append);
        }
        Some(fields)
    }

    /// Lays a part over its bases and reads its values. Its lists then replace those of earlier parts.
    fn add_part(&mut self, own: Node, progress: &mut Progress, trace: &mut Trace) {
        let mut environment = progress.environment.overridden_by(progress.given);
        let mut fields = Node::default();
        let lost = trace.lost_inputs();
        for written in own["bases"].items() {
            let base = self.read_base(written, progress.directory, &environment, trace);
            fields = data::merge_structs(&fields, &base, Lists::Append);
        }
        note_inputs(&mut environment, trace, lost, own.span_of("bases"));
        fields = data::merge_structs(&fields, &own, Lists::Append);
        progress.environment = self.read_values(&fields, progress.directory, environment, trace);
        progress.fields = data::merge_structs(&progress.fields, &fields, Lists::Replace);
    }

    /// The paths in a base start from the helmfile that names it.
    fn read_base(&mut self, written: &Node, directory: &Path, environment: &Environment, trace: &mut Trace) -> Node {
        let finder = Finder::new(self.context.files, directory);
        let Some(path) = finder.find(written, trace).into_iter().next() else { return Node::default() };
        let given = &Node::default();
        let mut progress = Progress { directory, fields: Node::default(), environment: environment.clone(), given };
        match finder.files.read(&path) {
            Ok(file) if self.may_enter(&path, written.span, trace) => {
                self.included.insert(file.path.clone());
                self.stack.push(file.path.clone());
                self.read_parts(&file, &mut progress, true, trace);
                self.stack.pop();
            }
            Ok(_) => {}
            Err(error) => trace.fail(finder.problem(written, &error)),
        }
        progress.fields
    }

    /// Adds the values that `fields` declare to those of `before`.
    fn read_values(&self, fields: &Node, directory: &Path, before: Environment, trace: &mut Trace) -> Environment {
        let spec = &fields["environments"][before.name.as_str()];
        let finder = Finder::new(self.context.files, directory);
        let reader = Reader { renderer: Renderer::new(self.context, &before), finder };
        let handler = spec.get("missingFileHandler").unwrap_or(&fields["missingFileHandler"]);
        let with_handler = |handler: &Node| Reader {
            finder: Finder { may_be_missing: paths::allows_missing_files(handler), ..finder },
            ..reader
        };
        let mut own = Trace::default();
        // Only for secrets does the helmfile's handler stand in for the environment's.
        let values = match spec["mergeStrategy"].text() {
            "fallback" => with_handler(&spec["missingFileHandler"]).fallback_values(&spec["values"], &mut own),
            _ => with_handler(&spec["missingFileHandler"]).state_values(&spec["values"], &mut own),
        };
        let values = helm::merge_values(&values, &with_handler(handler).secrets(&spec["secrets"], &mut own));
        self.soften_if_unused(&before.name, &fields["environments"], &mut own);
        let defaults = reader.state_values(&fields["values"], &mut own);

        let mut after = before.overridden_by(&values);
        after.defaults = helm::merge_values(&before.defaults, &defaults);
        after.kube_context = after.kube_context.or(data::string(&spec["kubeContext"]).map(str::to_owned));
        note_inputs(&mut after, &own, 0, spec.span.or(fields.span));
        trace.extend(own);
        after
    }

    /// A file that is missing from an environment which no command selects stops no deployment that is known of.
    fn soften_if_unused(&self, name: &str, declared: &Node, trace: &mut Trace) {
        for problem in trace.problems.iter_mut().filter(|problem| problem.fault == BuildErrorKind::MissingFile) {
            let selected = &self.context.callers().environments;
            let selects_others = declared.keys().any(|other| selected.contains(other));
            if name != environment::DEFAULT && selects_others && !selected.contains(name) {
                let note = format!("`helmfile --environment {name}` fails, but no command here selects {name}");
                *problem.finding = Finding { severity: Severity::Warning, ..*problem.finding.clone() }.note(note);
            }
        }
    }
}

/// Tells an environment of the unknown values in `trace`, and whether it has lost more inputs than `lost`.
fn note_inputs(environment: &mut Environment, trace: &Trace, lost: usize, span: Span) {
    for unknown in &trace.unknowns {
        if environment.unknowns.iter().all(|known| known.placeholder != unknown.placeholder) {
            environment.unknowns.push(unknown.clone());
        }
    }
    if trace.lost_inputs() > lost && environment.incomplete.is_none() {
        environment.incomplete = Some(trace.gaps.last().cloned().unwrap_or_else(|| unreadable_values(span)));
    }
}

fn unreadable_values(span: Span) -> Unchecked {
    trace::unchecked("the values of this environment", "one of their files cannot be read", span)
}
