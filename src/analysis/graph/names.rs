//! Finds the units that a label or a heading names.

use rustc_hash::FxHashMap;

use super::{Graph, Kind};
use crate::base::source::{Files, path};

/// Words that stand around a name without being part of it.
const FILLERS: &[&str] = &[
    "app",
    "application",
    "applicationset",
    "apply",
    "chart",
    "deploy",
    "flux",
    "helm",
    "helmrelease",
    "install",
    "kustomization",
    "layer",
    "module",
    "modules",
    "release",
    "run",
    "terraform",
    "the",
];
pub const STEP_WORDS: [&str; 5] = ["phase", "step", "stage", "wave", "layer"];

pub struct Names<'a> {
    graph: &'a Graph,
    nodes: FxHashMap<String, Vec<usize>>,
}

/// `Cert Manager`, `cert_manager` and a `cert-` that wraps before `manager` are one name.
pub fn squash(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether it is written as names in code are.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_/".contains(c))
}

/// What a label calls its unit: the first line with those that it wraps into, without a number or a remark.
pub fn written(label: &str) -> String {
    let joined = without_number(label).replace("-\n", "-").replace("_\n", "_");
    let line = joined.split(['\n', '(']).next().unwrap_or("");
    let name =
        line.split_once([':', '.']).filter(|(kind, _)| FILLERS.contains(&&*squash(kind))).map_or(line, |it| it.1);
    name.trim_matches(|c: char| !c.is_alphanumeric()).to_owned()
}

/// Takes `2.` or `Phase 2:` off the start.
fn without_number(text: &str) -> &str {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let word = STEP_WORDS.iter().find(|word| text.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word)));
    let rest = text[word.map_or(0, |word| word.len())..].trim_start();
    match rest.split_once(char::is_whitespace) {
        Some((number, name)) if number.starts_with(|c: char| c.is_ascii_digit()) && squash(number).len() <= 3 => {
            name.trim_start_matches(|c: char| !c.is_alphanumeric())
        }
        _ => text,
    }
}

impl<'a> Names<'a> {
    pub fn new(graph: &'a Graph, files: &Files) -> Names<'a> {
        let mut nodes: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (at, node) in graph.nodes.iter().enumerate() {
            let mut names = vec![node.name.clone(), format!("{}/{}", node.scope, node.name)];
            if let Some(directory) = node.directory.as_ref().filter(|directory| *directory != files.root()) {
                // A layer that is renamed often keeps its directory, while a module is known by that.
                names.extend(Some(files.display(directory)).filter(|shown| shown.contains('/')));
                names.extend((node.kind == Kind::Module).then(|| path::name(directory).to_owned()));
            }
            for name in names.iter().map(|name| squash(name)).filter(|name| !name.is_empty()) {
                let namesakes = nodes.entry(name).or_default();
                namesakes.extend((namesakes.last() != Some(&at)).then_some(at));
            }
        }
        Names { graph, nodes }
    }

    /// Several units can have one name, such as a layer and its release.
    pub fn find(&self, label: &str) -> Vec<usize> {
        let text = without_number(label);
        let lines: Vec<&str> = text.lines().take(6).collect();
        let wrapped =
            (1..=lines.len()).rev().filter(|&count| count == lines.len() || !lines[count - 1].ends_with(['-', '_']));
        let first = text.split(['(', ':', ',', '—', '–']).next().and_then(|it| it.split(" - ").next());
        let asides = text.split(['(', ')']).skip(1).step_by(2).filter(|aside| aside.contains('/'));
        let candidates = [label.to_owned()].into_iter().chain(wrapped.map(|count| lines[..count].join(" ")));
        let mut candidates =
            candidates.chain([written(label)]).chain(first.into_iter().chain(asides).map(str::to_owned));
        let found = candidates.find_map(|candidate| self.exactly(&candidate)).unwrap_or(&[]);
        let words: Vec<String> = label.split([' ', '\n', ':', '(', '/']).map(squash).collect();
        let is_stated = |at: &usize| words.contains(&squash(self.graph.nodes[*at].kind.noun()));
        let narrowed: Vec<usize> = found.iter().copied().filter(is_stated).collect();
        if narrowed.is_empty() { found.to_vec() } else { narrowed }
    }

    fn exactly(&self, text: &str) -> Option<&[usize]> {
        let words: Vec<String> =
            text.split([' ', '\n', ':', '.']).map(squash).filter(|word| !word.is_empty()).collect();
        let is_filler = |word: &&String| FILLERS.contains(&word.as_str());
        let leading = words.iter().take_while(is_filler).count();
        let trailing = words.iter().rev().take_while(is_filler).count();
        let cuts = (0..=leading.min(3)).flat_map(|start| (0..=trailing.min(3)).map(move |end| (start, end)));
        let mut names = cuts.filter_map(|(start, end)| Some(words.get(start..words.len() - end)?.concat()));
        names.find_map(|name| self.nodes.get(&name)).map(Vec::as_slice)
    }
}
