//! The generators of an ApplicationSet that need neither a cluster nor a network.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::api::describe;
use super::glob::{self, Wanted};
use super::templates::{Templates, parameter};
use crate::base::source::{Span, path};
use crate::base::yaml::{self, Entry, Node};
use crate::deploy::scope::Scope;
use crate::kube::selector::Selector;
use crate::render::helm;

/// A matrix multiplies.
const MAX_APPLICATIONS: usize = 10_000;

/// Why a generator gives nothing here.
pub struct Unavailable {
    pub reason: String,
    pub span: Span,
}

pub struct Generators<'a> {
    pub scope: &'a Scope<'a>,
    pub templates: &'a Templates,
    /// The files that git generators have read.
    pub files: Vec<PathBuf>,
}

impl Generators<'_> {
    /// One map of parameters for each Application.
    pub fn run(&mut self, generator: &Node) -> Result<Vec<Node>, Unavailable> {
        let Some(entry) = generator.entries().iter().find(|entry| entry.key != "selector") else {
            return Ok(Vec::new());
        };
        let spec = &entry.value;
        let span = entry.key_span;
        let mut all = match (entry.key.as_str(), spec["generators"].items()) {
            ("list", _) => self.list(spec),
            ("git", _) => self.git(spec, span)?,
            ("matrix", [outer, inner]) => self.matrix(outer, inner, span)?,
            ("merge", [base, others @ ..]) => self.merge(spec["mergeKeys"].items(), base, others)?,
            (kind, _) => {
                return Err(Unavailable {
                    reason: format!("its `{kind}` generator needs a cluster or a network"),
                    span,
                });
            }
        };
        let selector = Selector::from_node(&generator["selector"]);
        all.retain(|parameters| selector.matches(&flatten(parameters)));
        Ok(all)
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
            all.extend(self.run(&inner)?.iter().map(|inner| helm::merge_values(inner, &outer)));
            if all.len() > MAX_APPLICATIONS {
                let reason = format!("its matrix gives more than {MAX_APPLICATIONS} Applications");
                return Err(Unavailable { reason, span });
            }
        }
        Ok(all)
    }

    fn merge(&mut self, keys: &[Node], base: &Node, others: &[Node]) -> Result<Vec<Node>, Unavailable> {
        let mut all = self.run(base)?;
        for other in others {
            for more in self.run(other)? {
                for base in &mut all {
                    if keys.iter().all(|key| parameter(base, key.text()) == parameter(&more, key.text())) {
                        *base = helm::merge_values(base, &more);
                    }
                }
            }
        }
        Ok(all)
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

/// A name as Kubernetes allows it.
fn normalize(name: &str) -> String {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.', "-");
    name.trim_matches(['-', '.']).to_owned()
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
