//! Follows GitHub workflows, with the composite actions and reusable workflows that they call.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;

use super::run::{Outcome, Shell};
use super::{Stream, UNKNOWN, Word, builtins, disk, mentions_a_program};
use crate::base::source::{Span, path};
use crate::base::yaml::{Entry, Node};

/// What `$GITHUB_ENV` names while a job is followed.
pub(super) const ENV_FILE: &str = "/github/env";

/// An expression with a longer value is taken to be unknown.
const MAX_EXPRESSION_BYTES: usize = 1 << 16;

/// GitHub's own limit on the jobs of one matrix.
const MAX_MATRIX_JOBS: usize = 256;

/// The known values of `${{ … }}`, by names such as `matrix.region`.
type Contexts = BTreeMap<String, String>;

/// The value of each key of a matrix in one of its jobs.
type Combination<'a> = BTreeMap<&'a str, &'a Node>;

impl Shell<'_> {
    pub(super) fn run_github(&mut self, root: &Node) {
        let workspace = self.workspace.files.root().to_string_lossy().into_owned();
        self.set("GITHUB_WORKSPACE", Word::new(&workspace, Span::NONE));
        self.close_environment();
        let contexts = Contexts::from([("github.workspace".to_owned(), workspace)]);
        self.workflow(root, &contexts);
        self.steps(root["runs"]["steps"].items(), &Node::default(), &contexts);
    }

    fn workflow(&mut self, root: &Node, contexts: &Contexts) {
        for job in root["jobs"].children() {
            for combination in matrix(&job["strategy"]["matrix"]) {
                let mut contexts = contexts.clone();
                for (key, value) in combination {
                    add_context(&mut contexts, format!("matrix.{key}"), value);
                }
                self.start_job();
                self.in_subshell(|shell| shell.github_job(root, job, &contexts));
            }
        }
    }

    fn github_job(&mut self, root: &Node, job: &Node, contexts: &Contexts) {
        if !self.enter(job, contexts) {
            return;
        }
        self.uses(job, contexts);
        for variables in [&root["env"], &job["env"], &job["container"]["env"]] {
            self.set_environment(variables, contexts);
        }
        let mut defaults = root["defaults"]["run"].clone();
        for entry in job["defaults"]["run"].entries() {
            defaults.make_map(&[], Span::NONE).insert(entry.clone());
        }
        self.steps(job["steps"].items(), &defaults, contexts);
    }

    /// Whether a job or step may run.
    fn enter(&mut self, node: &Node, contexts: &Contexts) -> bool {
        self.state.is_tolerant |= self.fill(node["continue-on-error"].text(), contexts) == "true";
        let condition = node["if"].text().trim();
        let condition = condition.strip_prefix("${{").and_then(|inner| inner.strip_suffix("}}")).unwrap_or(condition);
        self.evaluate(condition, contexts).is_none_or(|value| value != "false")
    }

    fn steps(&mut self, steps: &[Node], defaults: &Node, contexts: &Contexts) {
        for step in steps {
            self.in_subshell(|shell| shell.step(step, defaults, contexts));
            // These actions set the context, and with it the namespace.
            if step["uses"].text().contains("set-context") {
                self.context_namespace = step["with"]["namespace"].non_empty().map(|text| self.fill(text, contexts));
            }
            self.take_exported();
        }
    }

    fn step(&mut self, step: &Node, defaults: &Node, contexts: &Contexts) {
        self.set_environment(&step["env"], contexts);
        if !self.enter(step, contexts) {
            return;
        }
        self.uses(step, contexts);
        let Some(script) = step["run"].non_empty() else { return };
        if let Some(directory) = step["working-directory"].non_empty().or(defaults["working-directory"].non_empty()) {
            self.state.directory = self.resolve(&self.fill(directory, contexts)).map(Into::into);
        }
        let interpreter = step["shell"].non_empty().or(defaults["shell"].non_empty());
        if interpreter.is_none_or(|name| name.split([' ', '/']).any(builtins::is_shell)) {
            let file = disk::derive(&self.workspace.files, &self.fill(script, contexts), &step["run"]);
            self.run_script(file, &Stream::Unknown);
        } else if mentions_a_program(script) {
            self.blind_spot(step["run"].span, "it is not a shell script".to_owned());
        }
    }

    /// Sets the variables that a step appended to `$GITHUB_ENV`.
    fn take_exported(&mut self) {
        let Some(written) = self.written.get(OsStr::new(ENV_FILE)).cloned() else { return };
        let mut seen: BTreeMap<String, String> = BTreeMap::new();
        for part in Stream::clone(&written).into_parts() {
            let Stream::Text(text) = part else {
                self.forget_environment();
                continue;
            };
            for (name, value) in text.text.lines().filter_map(|line| line.split_once('=')) {
                // Two values come from two branches, and either may hold.
                let known = seen.entry(name.to_owned()).or_insert_with(|| value.to_owned());
                if known != value {
                    UNKNOWN.clone_into(known);
                }
                self.set(name, Word::new(known.as_str(), text.span));
            }
        }
    }

    /// Follows an action or a workflow of this repository.
    fn uses(&mut self, node: &Node, contexts: &Contexts) {
        let Some(relative) = node["uses"].text().strip_prefix("./") else { return };
        let files = &self.workspace.files;
        let place = path::join(files.root(), relative);
        let candidates: [PathBuf; 3] = [place.join("action.yml"), place.join("action.yaml"), place.clone()];
        let Some(file) = candidates.iter().find_map(|candidate| files.read(candidate).ok()) else {
            return self.blind_spot(node["uses"].span, format!("{relative} is not in the repository"));
        };
        let root = self.workspace.parse(&file).documents.first().map(|document| document.data()).unwrap_or_default();
        let mut inner = contexts.clone();
        inner.retain(|name, _| !name.starts_with("inputs."));
        // YAML 1.1 reads the key `on` as true.
        let declared =
            [&root["inputs"], &root["on"]["workflow_call"]["inputs"], &root["true"]["workflow_call"]["inputs"]];
        let defaults = declared.into_iter().flat_map(Node::entries).map(|input| (&input.key, &input.value["default"]));
        for (name, value) in defaults.chain(node["with"].entries().iter().map(|input| (&input.key, &input.value))) {
            inner.insert(format!("inputs.{name}"), self.fill(value.text(), contexts));
        }
        inner.insert("github.action_path".to_owned(), place.to_string_lossy().into_owned());
        self.set("GITHUB_ACTION_PATH", Word::new(place.to_string_lossy(), Span::NONE));
        self.trace.called.push(file.path.clone());
        self.call(node.span_of("uses"), file.whole(), |shell| {
            shell.workflow(&root, &inner);
            shell.steps(root["runs"]["steps"].items(), &Node::default(), &inner);
            Outcome::default()
        });
    }

    fn set_environment(&mut self, variables: &Node, contexts: &Contexts) {
        for Entry { key, value, .. } in variables.entries() {
            self.set(key, Word::new(self.fill(value.text(), contexts), value.span));
        }
    }

    /// `text` with each `${{ … }}` replaced.
    fn fill(&self, text: &str, contexts: &Contexts) -> String {
        let mut filled = String::new();
        let mut rest = text;
        while let Some((before, opened)) = rest.split_once("${{")
            && let Some((expression, after)) = opened.split_once("}}")
        {
            filled.push_str(before);
            let value = self.evaluate(expression, contexts).filter(|value| value.len() < MAX_EXPRESSION_BYTES);
            filled.push_str(value.as_deref().unwrap_or(UNKNOWN));
            rest = after;
        }
        filled + rest
    }

    /// Decides names, literals, `==`, `!=`, `!`, `&&` and `||`, without brackets or functions.
    fn evaluate(&self, expression: &str, contexts: &Contexts) -> Option<String> {
        if !expression.contains(['|', '&', '=', '!']) {
            return self.term(expression, contexts);
        }
        if expression.contains("||") && expression.contains('(') {
            return None;
        }
        let mut last = None;
        for alternative in expression.split("||") {
            let values: Vec<Option<String>> =
                alternative.split("&&").map(|text| self.comparison(text, contexts)).collect();
            let first_false = values.iter().flatten().find(|value| !is_true(value)).cloned();
            let value = first_false.or_else(|| values.into_iter().collect::<Option<Vec<_>>>()?.pop())?;
            if is_true(&value) {
                return Some(value);
            }
            last = Some(value);
        }
        last
    }

    fn comparison(&self, text: &str, contexts: &Contexts) -> Option<String> {
        let holds = if let Some((left, right)) = text.split_once("==") {
            self.are_equal(left, right, contexts)?
        } else if let Some((left, right)) = text.split_once("!=") {
            !self.are_equal(left, right, contexts)?
        } else if let Some(negated) = text.trim().strip_prefix('!') {
            !is_true(&self.known_term(negated, contexts)?)
        } else {
            return self.known_term(text, contexts);
        };
        Some(holds.to_string())
    }

    fn are_equal(&self, left: &str, right: &str, contexts: &Contexts) -> Option<bool> {
        Some(self.known_term(left, contexts)?.eq_ignore_ascii_case(&self.known_term(right, contexts)?))
    }

    fn known_term(&self, text: &str, contexts: &Contexts) -> Option<String> {
        self.term(text, contexts).filter(|value| !value.contains(UNKNOWN))
    }

    /// The value of a literal or a name. Parts of it may be unknown.
    fn term(&self, text: &str, contexts: &Contexts) -> Option<String> {
        let text = text.trim();
        if let Some(literal) = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\'')) {
            Some(literal.to_owned())
        } else if let Some(name) = text.strip_prefix("env.") {
            self.variable(name).map(str::to_owned)
        } else if matches!(text, "true" | "false") || text.parse::<f64>().is_ok() {
            Some(text.to_owned())
        } else {
            contexts.get(text).cloned()
        }
    }
}

fn is_true(value: &str) -> bool {
    !matches!(value, "" | "false" | "0")
}

fn add_context(contexts: &mut Contexts, name: String, value: &Node) {
    for entry in value.entries().iter() {
        add_context(contexts, format!("{name}.{}", entry.key), &entry.value);
    }
    if let Some(text) = value.as_str() {
        let known = if text.contains("${{") { UNKNOWN } else { text };
        contexts.insert(name, known.to_owned());
    }
}

/// The combinations of a job's matrix, of which there is at least one.
fn matrix(matrix: &Node) -> Vec<Combination<'_>> {
    let axes: Vec<&Entry> = matrix.entries().iter().filter(|entry| is_axis(entry)).collect();
    let mut all = vec![BTreeMap::new(); usize::from(!axes.is_empty())];
    for axis in &axes {
        let extended = all.iter().flat_map(|combination| {
            axis.value.items().iter().map(|value| {
                let mut combination = combination.clone();
                combination.insert(axis.key.as_str(), value);
                combination
            })
        });
        all = extended.take(MAX_MATRIX_JOBS).collect();
    }
    all.retain(|combination| {
        !matrix["exclude"].items().iter().any(|excluded| excluded.entries().iter().all(|entry| has(combination, entry)))
    });
    let original = all.len();
    for included in matrix["include"].items().iter().take(MAX_MATRIX_JOBS) {
        let added: Combination = included.entries().iter().map(|entry| (entry.key.as_str(), &entry.value)).collect();
        let mut is_placed = false;
        for combination in &mut all[..original] {
            let mut on_axes = included.entries().iter().filter(|entry| axes.iter().any(|axis| axis.key == entry.key));
            if on_axes.all(|entry| has(combination, entry)) {
                combination.extend(&added);
                is_placed = true;
            }
        }
        if !is_placed {
            all.push(added);
        }
    }
    if all.is_empty() { vec![BTreeMap::new()] } else { all }
}

fn is_axis(entry: &Entry) -> bool {
    !matches!(entry.key.as_str(), "include" | "exclude") && !entry.value.items().is_empty()
}

fn has(combination: &Combination, entry: &Entry) -> bool {
    combination.get(entry.key.as_str()) == Some(&&entry.value)
}
