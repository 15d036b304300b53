//! Follows GitLab pipelines: local includes, `extends`, `!reference`, variables and matrices.

use std::path::PathBuf;

use super::run::Shell;
use super::{Stream, Word, mentions_a_program};
use crate::base::source::{File, Span, path};
use crate::base::yaml::{Entry, Node};

/// GitLab's own limits are 11 levels of `extends`, 10 of `!reference` and 200 jobs in a matrix.
const MAX_LEVELS: usize = 11;
const MAX_MATRIX_JOBS: usize = 200;

impl Shell<'_> {
    pub(super) fn run_gitlab(&mut self, file: &File, root: &Node) {
        let root = &self.with_includes(root, &mut vec![file.path.clone()]);
        let directory = self.workspace.files.root().to_string_lossy().into_owned();
        self.set("CI_PROJECT_DIR", Word::new(directory, Span::NONE));
        let jobs = root.entries().iter().filter(|entry| is_job(&entry.key));
        let jobs = jobs.map(|entry| extended(root, &entry.value, &mut (4 * MAX_LEVELS)));
        let jobs: Vec<Node> = jobs.filter(|job| job.get("script").is_some()).collect();
        if jobs.is_empty() && mentions_a_program(&file.text) && root.keys().all(|key| !key.starts_with('.')) {
            self.blind_spot(file.span(0..0), "it is no pipeline of a known format".to_owned());
        }
        for job in &jobs {
            for combination in matrix(&job["parallel"]["matrix"]) {
                self.start_job();
                self.in_subshell(|shell| shell.job(root, job, &combination));
            }
        }
    }

    fn job(&mut self, root: &Node, job: &Node, combination: &[(&str, &Node)]) {
        let variables = merged(&root["variables"], &job["variables"]);
        let declared = variables
            .entries()
            .iter()
            .map(|entry| (entry.key.as_str(), entry.value.get("value").unwrap_or(&entry.value)));
        let declared: Vec<(&str, &Node)> =
            declared.filter(|(name, _)| combination.iter().all(|(other, _)| other != name)).collect();
        // A variable may refer to one that is declared after it.
        for (name, value) in [combination, &declared, &declared].into_iter().flatten() {
            let text = Stream::Text(Word::new(value.text(), value.span));
            if let Stream::Text(word) = self.substituted(text, None) {
                self.set(name, word);
            }
        }
        // Which rule applies is only known at run time.
        for variables in root.all("workflow.rules.*.variables").into_iter().chain(job.all("rules.*.variables")) {
            for name in variables.keys() {
                self.set(name, Word::unknown(Span::NONE));
            }
        }
        self.state.is_tolerant = job["allow_failure"].is_true();
        for key in ["before_script", "script", "after_script"] {
            // A failure of `after_script` does not fail the job.
            self.state.is_tolerant |= key == "after_script";
            let lines = [&job[key], &root["default"][key], &root[key]].into_iter().find(|lines| !lines.is_null());
            self.lines(root, lines.unwrap_or(&job[key]), MAX_LEVELS);
        }
    }

    fn lines(&mut self, root: &Node, lines: &Node, levels: usize) {
        let Some(levels) = levels.checked_sub(1).filter(|_| !self.is_exhausted()) else { return };
        if lines.as_str().is_some() {
            return self.run_string(lines);
        }
        // The tree keeps no tags, but a `!reference` is the only list that is a path from the root.
        let referred = lines.items().iter().try_fold(root, |node, step| node.get(step.as_str()?));
        self.nested(lines.span, |shell| match referred.filter(|_| !lines.items().is_empty()) {
            Some(referred) => shell.lines(root, referred, levels),
            None => {
                for line in lines.items() {
                    shell.lines(root, line, levels);
                }
            }
        });
    }

    fn with_includes(&mut self, root: &Node, seen: &mut Vec<PathBuf>) -> Node {
        let mut all = Node::default();
        for include in one_or_many(&root["include"]) {
            let name = include.get("local").unwrap_or(include).text().trim_start_matches('/');
            let place = path::join(self.workspace.files.root(), name).to_string_lossy().into_owned();
            for found in self.glob(Word::new(place, include.span)) {
                let place = PathBuf::from(found.text);
                if seen.contains(&place) {
                    continue;
                }
                let Some(parsed) = place.is_absolute().then(|| self.workspace.yaml(&place).ok()).flatten() else {
                    self.blind_spot(include.span, "what it includes is not in the repository".to_owned());
                    continue;
                };
                seen.push(place.clone());
                self.trace.called.push(place);
                let included = parsed.documents.last().map(|document| document.data()).unwrap_or_default();
                all = merged(&all, &self.nested(include.span, |shell| shell.with_includes(&included, seen)));
            }
        }
        merged(&all, root)
    }
}

fn is_job(key: &str) -> bool {
    !key.starts_with('.') && !matches!(key, "default" | "variables")
}

fn one_or_many(node: &Node) -> &[Node] {
    node.as_list().unwrap_or(if node.is_null() { &[] } else { std::slice::from_ref(node) })
}

/// A job merged with all that it `extends`. `budget` is how many more parents may be looked at.
fn extended(root: &Node, job: &Node, budget: &mut usize) -> Node {
    let mut base = Node::default();
    for parent in one_or_many(&job["extends"]) {
        let Some(left) = budget.checked_sub(1) else { break };
        *budget = left;
        base = merged(&base, &extended(root, &root[parent.text()], budget));
    }
    merged(&base, job)
}

/// Lays `over` on `base`. Maps are merged, and anything else is replaced.
fn merged(base: &Node, over: &Node) -> Node {
    let mut result = base.clone();
    match (result.as_map_mut(), over.as_map()) {
        (Some(map), Some(over)) => {
            for entry in &over.0 {
                map.insert(Entry { value: merged(&base[&entry.key], &entry.value), ..entry.clone() });
            }
            result
        }
        _ if over.is_null() => result,
        _ => over.clone(),
    }
}

/// The variables of each job in a matrix, of which there is at least one.
fn matrix(matrix: &Node) -> Vec<Vec<(&str, &Node)>> {
    let mut all = Vec::new();
    for axes in matrix.items() {
        let mut combinations = vec![Vec::new()];
        for axis in axes.entries() {
            let extended = combinations.iter().flat_map(|combination: &Vec<(&str, &Node)>| {
                one_or_many(&axis.value)
                    .iter()
                    .map(|value| [combination.as_slice(), &[(axis.key.as_str(), value)]].concat())
            });
            combinations = extended.take(MAX_MATRIX_JOBS).collect();
        }
        all.extend(combinations.into_iter().take(MAX_MATRIX_JOBS.saturating_sub(all.len())));
    }
    if all.is_empty() { vec![Vec::new()] } else { all }
}
