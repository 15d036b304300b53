//! The generators of an ApplicationSet that need no network.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::api::describe;
use super::clusters::{self, Cluster, Registered, normalize};
use super::glob::{self, Wanted};
use super::templates::{Templates, parameter};
use crate::base::source::{Span, path};
use crate::base::yaml::{self, Entry, Node};
use crate::deploy::scope::Scope;
use crate::kube::{self, selector::Selector};
use crate::model::Object;
use crate::render::helm;

/// A matrix multiplies.
const MAX_APPLICATIONS: usize = 10_000;

/// Why a generator gives nothing here.
pub struct Unavailable {
    pub reason: String,
    pub span: Span,
}

pub struct Generators<'a> {
    scope: &'a Scope<'a>,
    templates: &'a Templates,
    set: &'a Object,
    /// The files that git generators have read.
    pub files: Vec<PathBuf>,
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
        Generators { scope, templates, set, files: Vec::new(), guess: Guess::Nothing, outer, is_merge_base: false }
    }

    /// One map of parameters for each Application.
    pub fn run(&mut self, generator: &Node) -> Result<Vec<Node>, Unavailable> {
        let Some(entry) = generator.entries().iter().find(|entry| entry.key != "selector") else {
            return Ok(Vec::new());
        };
        let spec = &entry.value;
        let span = entry.key_span;
        let mut all = match (entry.key.as_str(), spec["generators"].items()) {
            ("list", _) => self.list(spec),
            ("clusters", _) => self.clusters(spec, span),
            ("git", _) => self.git(spec, span)?,
            ("matrix", [outer, inner]) => self.matrix(outer, inner, span)?,
            ("merge", [base, others @ ..]) => self.merge(spec["mergeKeys"].items(), base, others, span)?,
            (kind, _) => {
                return Err(Unavailable {
                    reason: format!("its `{kind}` generator needs a cluster or a network"),
                    span,
                });
            }
        };
        let selector = Selector::from_node(&generator["selector"]);
        all.retain(|parameters| {
            let flat = flatten(parameters);
            let is_known =
                |key: &str| self.guess == Guess::Nothing || !key.starts_with("metadata.") || flat.get(key).is_some();
            selector.decide(&flat, is_known) != Some(false)
        });
        Ok(all)
    }

    fn clusters(&mut self, spec: &Node, span: Span) -> Vec<Node> {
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
            if !spec["values"].is_null() {
                let values = self.templates.fill_known(&spec["values"], &helm::merge_values(&parameters, &self.outer));
                parameters.make_map(&[], span).set("values", values);
            }
            all.push(self.as_templates_see(parameters));
        }
        if spec["flatList"].is_true() { vec![Node::fields([("clusters", Node::list(all, span))], span)] } else { all }
    }

    /// Without Go templates, `values.a` and `values: {a: …}` are one parameter.
    fn as_templates_see(&self, parameters: Node) -> Node {
        if self.templates.are_go { parameters } else { flatten(&parameters) }
    }

    fn list(&self, spec: &Node) -> Vec<Node> {
        let parsed = yaml::parse_embedded(&self.scope.engines.workspace.files, &spec["elementsYaml"]);
        let embedded = parsed.documents.first().map(yaml::Document::data).unwrap_or_default();
        [spec["elements"].items(), embedded.items()].concat()
    }

    /// The second generator may use what the first gives, which also wins a clash.
    fn matrix(&mut self, outer: &Node, inner: &Node, span: Span) -> Result<Vec<Node>, Unavailable> {
        let mut all = Vec::new();
        for outer in self.run(outer)? {
            let inner = self.templates.fill_known(inner, &outer);
            let before = std::mem::replace(&mut self.outer, outer.clone());
            let inner = self.run(&inner);
            self.outer = before;
            all.extend(inner?.iter().map(|inner| helm::merge_values(inner, &outer)));
            if all.len() > MAX_APPLICATIONS {
                let reason = format!("its matrix gives more than {MAX_APPLICATIONS} Applications");
                return Err(Unavailable { reason, span });
            }
        }
        Ok(all)
    }

    /// A stand-in for clusters also gives one set of parameters for each cluster that a later generator names.
    fn merge(&mut self, keys: &[Node], base: &Node, others: &[Node], span: Span) -> Result<Vec<Node>, Unavailable> {
        let before = std::mem::replace(&mut self.is_merge_base, true);
        let all = self.run(base);
        self.is_merge_base = before;
        let mut all: Vec<Node> = all?.into_iter().map(|parameters| self.as_templates_see(parameters)).collect();
        let stand_ins: Vec<usize> = (0..all.len()).filter(|at| self.is_stand_in(&all[*at])).collect();
        let has_real_clusters = stand_ins.len() < all.len();
        for other in others {
            for more in self.run(other)? {
                let more = self.as_templates_see(more);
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
                    return Err(Unavailable { reason, span });
                }
            }
        }
        // A real cluster checks what the clusters that no generator names would get.
        for at in stand_ins.into_iter().rev().filter(|_| has_real_clusters) {
            all.remove(at);
        }
        Ok(all)
    }

    fn is_stand_in(&self, parameters: &Node) -> bool {
        self.guess == Guess::StandIn && clusters::stand_in_id(parameters["name"].text()).is_some()
    }

    fn git(&mut self, spec: &Node, span: Span) -> Result<Vec<Node>, Unavailable> {
        let source = describe(spec);
        let Some(root) = self.scope.sources.open(self.scope.engines, &source, "", spec.span_of("repoURL")) else {
            return Err(Unavailable { reason: format!("{} is not this repository", source.title()), span });
        };
        let workspace = &self.scope.engines.workspace;
        let (wanted, entries) = match spec["files"].items() {
            [] => (Wanted::Directories, spec["directories"].items()),
            entries => (Wanted::Files, entries),
        };
        // Each path with the place of the first pattern that finds it.
        let mut paths: BTreeMap<PathBuf, Span> = BTreeMap::new();
        let mut excluded = Vec::new();
        for entry in entries {
            if entry["path"].text().contains("${") {
                let reason = format!("the path {} of its git generator is not known", entry["path"].text());
                return Err(Unavailable { reason, span: entry["path"].span });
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
                Wanted::Files => {
                    self.place(&path::relative(&root, path::parent(&found)), Some(path::name(&found)), span)
                }
            };
            if let Some(prefix) = spec["pathParamPrefix"].non_empty() {
                place = Node::fields([(prefix, place)], span);
            }
            if wanted == Wanted::Files {
                let parsed = workspace.yaml(&found).ok();
                content = parsed.and_then(|parsed| Some(parsed.documents.first()?.data())).unwrap_or_default();
                self.files.push(found);
            }
            for content in content.as_list().unwrap_or(std::slice::from_ref(&content)) {
                let mut parameters = helm::merge_values(content, &place);
                if !spec["values"].is_null() {
                    let values = self.templates.fill_known(&spec["values"], &parameters);
                    parameters.make_map(&[], span).set("values", values);
                }
                all.push(parameters);
            }
        }
        Ok(all)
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
            let fields = names.chain([("path", whole), ("segments", Node::list(segments.collect(), span))]);
            return Node::fields([("path", Node::fields(fields, span))], span);
        }
        let names = names.map(|(key, name)| (format!("path.{key}"), name));
        let segments = segments.enumerate().map(|(index, segment)| (format!("path[{index}]"), segment));
        Node::fields(names.chain(segments).chain([("path".to_owned(), whole)]), span)
    }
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
