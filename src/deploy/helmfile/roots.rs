//! Finds the helmfiles that someone runs, and loads each for every environment.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::context::Context;
use super::environment::{self, Environment};
use super::state::{Loader, State};
use super::{parts, paths, trace};
use crate::base::directories;
use crate::base::source::{Span, path};
use crate::base::yaml::Node;

const DEFAULT_DIRECTORY: &str = "helmfile.d";
/// The name of an environment that only the command line gives.
const ANY_ENVIRONMENT: &str = "${ENVIRONMENT}";

/// A helmfile, or a `helmfile.d`.
pub struct Root {
    pub path: PathBuf,
    pub runs: Vec<Run>,
    included: BTreeSet<PathBuf>,
}

/// What one `helmfile --environment NAME` loads.
pub struct Run {
    pub environment: String,
    /// Where the environment is declared.
    pub span: Span,
    pub states: Vec<State>,
    /// It is `default`, which has no values where other environments have.
    pub is_bare_default: bool,
}

pub fn find(context: &Context, files: &[PathBuf]) -> Vec<Root> {
    let candidates: BTreeSet<&Path> = files.iter().filter_map(|file| candidate(context, file)).collect();
    let mut roots: Vec<Root> = Vec::new();
    // A helmfile mostly lies above those that it nests, which then need not be tried on their own.
    let depths: BTreeSet<_> = candidates.iter().map(|path| rank(path)).collect();
    for depth in depths {
        let level = candidates.iter().filter(|path| rank(path) == depth && !is_included(path, &roots));
        let level: Vec<&Path> =
            level.copied().filter(|path| is_named_helmfile(path) || !has_parent(path, &roots)).collect();
        let loaded: Vec<Root> = level
            .par_iter()
            .map(|path| load(context, path, has_parent(path, &roots), has_siblings(path, &level)))
            .collect();
        roots.extend(loaded);
    }
    // An example that nests the real helmfile must not take its place.
    let real =
        roots.iter().filter(|root| !directories::has_sample_name(&context.files.display(path::parent(&root.path))));
    let included: BTreeSet<PathBuf> = real.flat_map(Root::included_others).cloned().collect();
    roots.retain(|root| !included.iter().any(|file| *file == root.path || path::parent(file) == root.path));
    roots.sort_by(|a, b| a.path.cmp(&b.path));
    roots
}

impl Root {
    fn included_others(&self) -> impl Iterator<Item = &PathBuf> {
        self.included.iter().filter(|file| **file != self.path && path::parent(file) != self.path)
    }
}

fn rank(path: &Path) -> (bool, usize) {
    (!is_named_helmfile(path), path.components().count())
}

fn is_included(path: &Path, roots: &[Root]) -> bool {
    roots.iter().any(|root| root.included.contains(path))
}

/// Whether a helmfile in or above its directory nests others, and so may be meant to nest this one.
fn has_parent(path: &Path, roots: &[Root]) -> bool {
    roots.iter().any(|root| {
        let mut states = root.runs.iter().flat_map(|run| &run.states);
        path.starts_with(path::parent(&root.path))
            && states.any(|state| state.fields.get("helmfiles").is_some() || state.trace.lost_inputs() > 0)
    })
}

/// Whether a directory beside its own has a helmfile too.
fn has_siblings(path: &Path, others: &[&Path]) -> bool {
    let directory = path::parent(path);
    others
        .iter()
        .map(|other| path::parent(other))
        .any(|other| other != directory && other.parent() == directory.parent())
}

fn is_named_helmfile(path: &Path) -> bool {
    path::name(path).contains("helmfile")
}

/// What `helmfile --file` would be given for this file, if it is a helmfile.
fn candidate<'a>(context: &Context, file: &'a Path) -> Option<&'a Path> {
    let directory = path::parent(file);
    let has_its_name = is_named_helmfile(file) || path::name(directory).starts_with("helmfile");
    if !paths::is_yaml(file) && !paths::is_template(file) {
        return None;
    }
    let text = &context.files.read(file).ok()?.text;
    if !has_its_name && !text.starts_with("helmDefaults:") && !text.contains("\nhelmDefaults:") {
        return None;
    }
    let keys: Vec<&str> = parts::blocks(text, 0..text.len()).into_iter().map(|(key, _)| key).collect();
    let installs = keys.iter().any(|key| matches!(*key, "releases" | "helmfiles" | "bases")) && !keys.contains(&"kind");
    installs.then_some(if path::name(directory) == DEFAULT_DIRECTORY { directory } else { file })
}

fn load(context: &Context, path: &Path, has_parent: bool, has_siblings: bool) -> Root {
    let mut probe = Loader::new(context, Environment::named(ANY_ENVIRONMENT));
    probe.load_root(path);
    let declared = &probe.declared;
    // Such helmfiles are published for other repositories to nest, with values of their own.
    let is_in_a_collection =
        has_siblings && declared.keys().all(|name| name == environment::DEFAULT) && !context.callers().deploy;
    let may_be_nested = has_parent || is_in_a_collection;
    let names = environments(context, declared);
    let loaded: Vec<_> = names.par_iter().map(|name| load_run(context, path, name, declared, may_be_nested)).collect();
    let mut root = Root { path: path.to_owned(), runs: Vec::new(), included: probe.included };
    for (run, included) in loaded {
        root.included.extend(included);
        root.runs.push(run);
    }
    root
}

/// Also returns the files that the run includes.
fn load_run(
    context: &Context,
    path: &Path,
    name: &str,
    declared: &Node,
    may_be_nested: bool,
) -> (Run, BTreeSet<PathBuf>) {
    let mut start = Environment::named(name);
    let is_bare_default = name == environment::DEFAULT && is_bare_default(declared);
    if may_be_nested || is_bare_default {
        let reason = match may_be_nested {
            true => "a template names one that only a helmfile which nests this one could give",
            false => "a template names one that it lacks, and only other environments have values",
        };
        let span = context.files.read(path).map_or(declared.span, |file| file.span(0..0));
        start.incomplete = Some(trace::unchecked(format!("the values of environment {name}"), reason, span));
    }
    let mut loader = Loader::new(context, start);
    loader.load_root(path);
    (
        Run { environment: name.to_owned(), span: declared.span_of(name), states: loader.states, is_bare_default },
        loader.included,
    )
}

/// Whether `default` has no values where other environments have, so that it may be there only for form.
fn is_bare_default(declared: &Node) -> bool {
    let has_values = |spec: &Node| !spec["values"].items().is_empty();
    !has_values(&declared[environment::DEFAULT]) && declared.children().any(has_values)
}

/// `default` can always be selected, but counts only if it is declared or no other is.
fn environments(context: &Context, declared: &Node) -> BTreeSet<String> {
    let mut names: BTreeSet<String> = declared.keys().map(str::to_owned).collect();
    // A key `{{ .Environment.Name }}` declares whichever environment is asked for.
    if names.contains(ANY_ENVIRONMENT) && !context.callers().environments.is_empty() {
        names.remove(ANY_ENVIRONMENT);
        names.extend(context.callers().environments.iter().cloned());
    }
    if names.is_empty() {
        names.insert(environment::DEFAULT.to_owned());
    }
    names
}
