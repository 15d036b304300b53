//! The generators of an ApplicationSet that need no network.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::api::{self, describe};
use super::clusters::{self, Cluster, Registered, normalize};
use super::glob::{self, Wanted};
use super::refusals::{self, refuse};
use super::spec::address;
use super::templates::{Templates, parameter};
use crate::base::config::Version;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::{Span, path};
use crate::base::yaml::{self, Entry, Node};
use crate::deploy::scope::Scope;
use crate::kube::{self, selector::Selector};
use crate::model::Object;
use crate::render::helm;

/// A matrix multiplies.
const MAX_APPLICATIONS: usize = 10_000;

/// Why a generator gives nothing here.
pub enum Stop {
    /// seaworthy cannot run it.
    Unavailable { reason: String, span: Span },
    /// Argo CD cannot.
    Refused(BuildError),
}

impl From<BuildError> for Stop {
    fn from(problem: BuildError) -> Stop {
        Stop::Refused(problem)
    }
}

pub struct Generators<'a> {
    scope: &'a Scope<'a>,
    templates: &'a Templates,
    set: &'a Object,
    /// The files that git generators have read.
    pub files: Vec<PathBuf>,
    /// What is wrong and does not stop a generator.
    pub warnings: Vec<BuildError>,
    /// How many matrices and merges lie around the generator that runs.
    depth: usize,
    /// What the `clusters` generators have had to make up.
    pub guess: Guess,
    /// The parameters of the first generator of a matrix, while the second one runs.
    outer: Node,
    /// Whether the first generator of a merge runs, whose clusters the later ones may name.
    is_merge_base: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guess {
    Nothing,
    /// Argo CD's own cluster is taken, and there may be more.
    OnlyLocal,
    /// A stand-in takes the place of the clusters.
    StandIn,
}

impl<'a> Generators<'a> {
    pub fn new(scope: &'a Scope<'a>, templates: &'a Templates, set: &'a Object) -> Generators<'a> {
        let outer = Node::default();
        Generators {
            scope,
            templates,
            set,
            files: Vec::new(),
            warnings: Vec::new(),
            depth: 0,
            guess: Guess::Nothing,
            outer,
            is_merge_base: false,
        }
    }

    /// One map of parameters for each Application.
    pub fn run(&mut self, generator: &Node) -> Result<Vec<Node>, Stop> {
        let mut all = Vec::new();
        for entry in refusals::kinds_of(generator).filter_map(|kind| generator.entry(kind)) {
            all.extend(self.run_kind(entry)?);
        }
        if let Some(entry) = generator.entries().first().filter(|_| refusals::kinds_of(generator).next().is_none()) {
            let reason = format!("seaworthy knows no generator `{}`", entry.key);
            return Err(Stop::Unavailable { reason, span: entry.key_span });
        }
        let selector = Selector::from_node(&generator["selector"]);
        all.retain(|parameters| {
            let flat = flatten(parameters);
            let is_known =
                |key: &str| self.guess == Guess::Nothing || !key.starts_with("metadata.") || flat.get(key).is_some();
            selector.decide(&flat, is_known) != Some(false)
        });
        Ok(all)
    }

    fn run_kind(&mut self, entry: &Entry) -> Result<Vec<Node>, Stop> {
        let spec = &entry.value;
        let span = entry.key_span;
        match entry.key.as_str() {
            "list" => self.list(spec),
            "clusters" => self.clusters(spec, span),
            "git" => self.git(spec, span),
            kind @ ("matrix" | "merge") => {
                refusals::check_combination(kind, spec, span, self.depth)?;
                let children = spec["generators"].items();
                self.depth += 1;
                let all = match kind {
                    "matrix" => self.matrix(&children[0], &children[1], span),
                    _ => self.merge(spec["mergeKeys"].items(), &children[0], &children[1..], span),
                };
                self.depth -= 1;
                all
            }
            kind => {
                Err(Stop::Unavailable { reason: format!("its `{kind}` generator needs a cluster or a network"), span })
            }
        }
    }

    /// Adds a generator's `values` to its parameters. Each is filled from the first generator of a matrix if it can
    /// be, and else from the generator's own (`RenderGeneratorParams` in applicationset/utils/utils.go, 3.6).
    fn add_values(&mut self, spec: &Node, parameters: &mut Node, span: Span) -> Result<(), BuildError> {
        if spec["values"].is_null() {
            return Ok(());
        }
        let mut values = spec["values"].clone();
        if !self.outer.is_null() {
            values = self.templates.fill_known(&values, &self.outer);
            if self.templates.are_go && self.templates.fill_known(&values, parameters) != values {
                let feature = "reading its own parameters in the `values` of a matrix's second generator";
                self.warnings.extend(api::too_new(self.scope, feature, Version(3, 5), spec.span_of("values")));
            }
        }
        let values = self.templates.fill(&values, parameters)?;
        parameters.make_map(&[], span).set("values", values);
        Ok(())
    }

    fn clusters(&mut self, spec: &Node, span: Span) -> Result<Vec<Node>, Stop> {
        let selector = &spec["selector"];
        let registered = Registered::of(self.scope, self.set);
        let mut found = registered.matching(selector);
        if !registered.is_complete {
            if self.is_merge_base || (found.is_empty() && !clusters::selects_all(selector)) {
                found.push(Cluster::stand_in(selector, self.set));
                self.guess = Guess::StandIn;
            } else {
                if found.is_empty() {
                    found.push(Cluster::local().with_unknown_metadata(self.set));
                }
                self.guess = self.guess.max(Guess::OnlyLocal);
            }
        }
        let mut all = Vec::new();
        for cluster in found {
            let mut parameters = cluster.parameters(span);
            self.add_values(spec, &mut parameters, span)?;
            all.push(self.as_templates_see(parameters));
        }
        Ok(if spec["flatList"].is_true() {
            vec![Node::fields([("clusters", Node::list(all, span))], span)]
        } else {
            all
        })
    }

    /// Without Go templates, `values.a` and `values: {a: …}` are one parameter.
    fn as_templates_see(&self, parameters: Node) -> Node {
        if self.templates.are_go { parameters } else { flatten(&parameters) }
    }

    fn list(&self, spec: &Node) -> Result<Vec<Node>, Stop> {
        for element in spec["elements"].items() {
            refusals::check_element(element, self.templates.are_go)?;
        }
        let written = &spec["elementsYaml"];
        let parsed = yaml::parse_embedded(&self.scope.engines.workspace.files, written);
        let embedded = parsed.documents.first().map(yaml::Document::data).unwrap_or_default();
        if !parsed.problems.is_empty() || (embedded.as_list().is_none() && !embedded.is_null()) {
            if kube::is_placeholder(written.text()) {
                return Err(Stop::Unavailable {
                    reason: "its `elementsYaml` is not known".to_owned(),
                    span: written.span,
                });
            }
            let finding = Finding::error(written.span, "`elementsYaml` is not a list in YAML");
            return Err(refuse(finding.key("elements-not-a-list", &[])).into());
        }
        Ok([spec["elements"].items(), embedded.items()].concat())
    }

    /// The second generator may use what the first gives. With Go templates, the first also wins a clash.
    fn matrix(&mut self, outer: &Node, inner: &Node, span: Span) -> Result<Vec<Node>, Stop> {
        let mut all = Vec::new();
        for outer in self.run(outer)? {
            let inner = self.templates.fill_generator(inner, &outer)?;
            let known = helm::merge_values(&outer, &self.outer);
            let before = std::mem::replace(&mut self.outer, known);
            let inner = self.run(&inner);
            self.outer = before;
            for inner in inner? {
                if !self.templates.are_go && self.guess == Guess::Nothing {
                    refusals::check_clash(&flatten(&outer), &flatten(&inner))?;
                }
                all.push(helm::merge_values(&inner, &outer));
            }
            if all.len() > MAX_APPLICATIONS {
                let reason = format!("its matrix gives more than {MAX_APPLICATIONS} Applications");
                return Err(Stop::Unavailable { reason, span });
            }
        }
        Ok(all)
    }

    /// A stand-in for clusters also gives one set of parameters for each cluster that a later generator names.
    fn merge(&mut self, keys: &[Node], base: &Node, others: &[Node], span: Span) -> Result<Vec<Node>, Stop> {
        let before = std::mem::replace(&mut self.is_merge_base, true);
        let all = self.run_for_merge(keys, base);
        self.is_merge_base = before;
        let mut all = all?;
        let stand_ins: Vec<usize> = (0..all.len()).filter(|at| self.is_stand_in(&all[*at])).collect();
        let has_real_clusters = stand_ins.len() < all.len();
        for other in others {
            for more in self.run_for_merge(keys, other)? {
                let agrees =
                    |base: &Node| keys.iter().all(|key| parameter(base, key.text()) == parameter(&more, key.text()));
                if !all.iter().any(agrees) {
                    let named: Vec<Node> = stand_ins.iter().filter_map(|at| narrow(&all[*at], keys, &more)).collect();
                    all.extend(named);
                }
                for base in all.iter_mut().filter(|base| agrees(base)) {
                    *base = helm::merge_values(base, &more);
                }
                if all.len() > MAX_APPLICATIONS {
                    let reason = format!("its merge gives more than {MAX_APPLICATIONS} Applications");
                    return Err(Stop::Unavailable { reason, span });
                }
            }
        }
        // A real cluster checks what the clusters that no generator names would get.
        for at in stand_ins.into_iter().rev().filter(|_| has_real_clusters) {
            all.remove(at);
        }
        Ok(all)
    }

    fn run_for_merge(&mut self, keys: &[Node], generator: &Node) -> Result<Vec<Node>, Stop> {
        let all: Vec<Node> = self.run(generator)?.into_iter().map(|it| self.as_templates_see(it)).collect();
        if self.guess == Guess::Nothing || !uses(generator, "clusters") {
            refusals::check_merge_keys(keys, &all)?;
        }
        Ok(all)
    }

    fn is_stand_in(&self, parameters: &Node) -> bool {
        self.guess == Guess::StandIn && clusters::stand_in_id(parameters["name"].text()).is_some()
    }

    fn git(&mut self, spec: &Node, span: Span) -> Result<Vec<Node>, Stop> {
        let (wanted, entries) = match spec["directories"].items() {
            [] if self.scope.engines.has_new_globbing => (Wanted::Files, spec["files"].items()),
            [] => (Wanted::GreedyFiles, spec["files"].items()),
            entries => (Wanted::Directories, entries),
        };
        if entries.is_empty() {
            let finding = Finding::error(span, "this git generator has neither `directories` nor `files`");
            return Err(refuse(finding.key("empty-git-generator", &[]).mendable()).into());
        }
        if let Some(finding) = address(&spec["repoURL"]) {
            return Err(refuse(finding).into());
        }
        let source = describe(spec);
        let Some(root) = self.scope.sources.open(self.scope.engines, &source, "", spec.span_of("repoURL")) else {
            return Err(Stop::Unavailable { reason: self.scope.sources.why_unavailable(&source), span });
        };
        let workspace = &self.scope.engines.workspace;
        // Each path with the place of the first pattern that finds it.
        let mut paths: BTreeMap<PathBuf, Span> = BTreeMap::new();
        let mut excluded = Vec::new();
        for entry in entries {
            if entry["path"].text().contains("${") {
                let reason = format!("the path {} of its git generator is not known", entry["path"].text());
                return Err(Stop::Unavailable { reason, span: entry["path"].span });
            }
            if wanted == Wanted::Directories {
                self.warnings.extend(never_matches(&entry["path"]));
            }
            for found in glob::matching(&workspace.files, &root, entry["path"].text(), wanted) {
                if entry["exclude"].is_true() {
                    excluded.push(found);
                } else {
                    paths.entry(found).or_insert(entry["path"].span);
                }
            }
        }
        for path in &excluded {
            paths.remove(path);
        }

        let mut all = Vec::new();
        for (found, span) in paths {
            let mut content = Node::default();
            let mut place = match wanted {
                Wanted::Directories => self.place(&path::relative(&root, &found), None, span),
                Wanted::Files | Wanted::GreedyFiles => {
                    self.place(&path::relative(&root, path::parent(&found)), Some(path::name(&found)), span)
                }
            };
            if let Some(prefix) = spec["pathParamPrefix"].non_empty() {
                place = Node::fields([(prefix, place)], span);
            }
            if wanted != Wanted::Directories {
                self.files.push(found.clone());
                content = self.read_parameters(&found)?;
            }
            for content in content.as_list().unwrap_or(std::slice::from_ref(&content)) {
                let mut parameters = helm::merge_values(content, &place);
                self.add_values(spec, &mut parameters, span)?;
                all.push(parameters);
            }
        }
        Ok(all)
    }

    /// `generateParamsFromGitFile` in applicationset/generators/git.go, 3.6.
    fn read_parameters(&self, file: &Path) -> Result<Node, BuildError> {
        let Ok(parsed) = self.scope.engines.workspace.yaml(file) else { return Ok(Node::default()) };
        let Some(document) = parsed.documents.first() else {
            return parsed.problems.first().cloned().map_or(Ok(Node::default()), Err);
        };
        let content = document.data();
        for element in content.as_list().unwrap_or(std::slice::from_ref(&content)) {
            refusals::check_element(element, true)?;
        }
        Ok(content)
    }

    /// The parameters that say where a directory or file is, in the form that the kind of template expects.
    fn place(&self, directory: &str, file: Option<&str>, span: Span) -> Node {
        let base = directory.rsplit('/').next().unwrap_or(directory);
        let mut names = vec![("basename", base.to_owned()), ("basenameNormalized", normalize(base))];
        if let Some(file) = file {
            names.extend([("filename", file.to_owned()), ("filenameNormalized", normalize(file))]);
        }
        let names = names.into_iter().map(|(key, name)| (key, Node::string(name, span)));
        let segments = directory.split('/').map(|segment| Node::string(segment, span));
        let whole = Node::string(directory, span);
        if self.templates.are_go {
            let fields = names.chain([("path", whole), ("segments", Node::list(segments, span))]);
            return Node::fields([("path", Node::fields(fields, span))], span);
        }
        let names = names.map(|(key, name)| (format!("path.{key}"), name));
        let segments = segments.enumerate().map(|(index, segment)| (format!("path[{index}]"), segment));
        Node::fields(names.chain(segments).chain([("path".to_owned(), whole)]), span)
    }
}

/// Whether `generators` holds a generator of this kind, at any depth.
pub fn uses(generators: &Node, kind: &str) -> bool {
    let mut is_used = false;
    generators.walk(&mut |node| is_used |= node.get(kind).is_some());
    is_used
}

/// Argo CD compares a pattern for directories with paths that have no `./` and no slash at their ends.
fn never_matches(pattern: &Node) -> Option<BuildError> {
    let written = pattern.text();
    let trimmed = glob::trimmed(written);
    (trimmed != written && !trimmed.is_empty()).then(|| {
        let finding = Finding::warning(pattern.span, format!("no directory can match {written}"));
        BuildErrorKind::Invalid
            .with(finding.key("pattern-never-matches", &[written]).help(format!("write `{trimmed}`")))
    })
}

/// The parameters of a stand-in, for the cluster that has the merge keys of `more`. None if a known key differs.
fn narrow(stand_in: &Node, keys: &[Node], more: &Node) -> Option<Node> {
    let mut replacements = Vec::new();
    for key in keys {
        let own = parameter(stand_in, key.text())?.text();
        let wanted = parameter(more, key.text())?.text();
        if kube::is_placeholder(own) {
            replacements.push((own.to_owned(), wanted.to_owned()));
        } else if own != wanted {
            return None;
        }
    }
    let wanted = &replacements.first()?.1;
    let new_id = clusters::stand_in_id(wanted).map_or_else(|| normalize(wanted), str::to_owned);
    let old_id = clusters::stand_in_id(stand_in["name"].text())?;
    replacements.push((format!(".{old_id}}}"), format!(".{new_id}}}")));
    stand_in.rewrite(&mut |node, scalar| {
        let text = replacements.iter().fold(scalar.text.to_string(), |text, (old, new)| text.replace(old, new));
        (text != scalar.text).then(|| Node::string(text, node.span))
    })
}

/// Nested parameters under dotted names, as selectors see them.
fn flatten(parameters: &Node) -> Node {
    let mut entries = Vec::new();
    for entry in parameters.entries() {
        if entry.value.as_map().is_none() {
            entries.push(entry.clone());
            continue;
        }
        for inner in flatten(&entry.value).entries() {
            entries.push(Entry { key: format!("{}.{}", entry.key, inner.key).into(), ..inner.clone() });
        }
    }
    Node::map(entries, parameters.span)
}
