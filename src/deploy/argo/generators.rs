//! The generators of an ApplicationSet that need neither a cluster nor a network.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::set::Templates;
use crate::base::source::{EntryKind, Files, Span, path};
use crate::base::yaml::{self, Entry, Node};
use crate::deploy::cluster::Scope;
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
    pub templates: &'a Templates<'a>,
    /// The files that git generators have read.
    pub files: Vec<PathBuf>,
}

impl Generators<'_> {
    /// One map of parameters for each Application.
    pub fn run(&mut self, generator: &Node) -> Result<Vec<Node>, Unavailable> {
        let Some(Entry { key: kind, key_span, value: spec }) =
            generator.entries().iter().find(|entry| entry.key != "selector")
        else {
            return Ok(Vec::new());
        };
        let unavailable = |reason: String| Unavailable { reason, span: *key_span };
        let mut all = match (kind.as_str(), spec["generators"].items()) {
            ("list", _) => {
                let embedded = yaml::parse_embedded(&self.scope.engines.workspace.files, &spec["elementsYaml"])
                    .documents
                    .first()
                    .map(yaml::Document::data);
                [spec["elements"].items(), embedded.unwrap_or_default().items()].concat()
            }
            ("git", _) => self
                .git(spec)
                .ok_or_else(|| unavailable(format!("{} is not this repository", super::describe(spec).title())))?,
            ("matrix", [outer, inner]) => {
                let mut all = Vec::new();
                for outer in self.run(outer)? {
                    // The second generator may use what the first gives, which also wins a clash.
                    let inner = self.templates.fill_known(inner, &outer);
                    all.extend(self.run(&inner)?.iter().map(|inner| helm::merge_values(inner, &outer)));
                    if all.len() > MAX_APPLICATIONS {
                        return Err(unavailable(format!("its matrix gives more than {MAX_APPLICATIONS} Applications")));
                    }
                }
                all
            }
            ("merge", [base, others @ ..]) => {
                let key = |parameters: &Node| {
                    spec["mergeKeys"]
                        .items()
                        .iter()
                        .map(|key| super::set::parameter(parameters, key.text()).cloned())
                        .collect::<Vec<_>>()
                };
                let mut all = self.run(base)?;
                for other in others {
                    for more in self.run(other)? {
                        for base in all.iter_mut().filter(|base| key(base) == key(&more)) {
                            *base = helm::merge_values(base, &more);
                        }
                    }
                }
                all
            }
            _ => return Err(unavailable(format!("its `{kind}` generator needs a cluster or a network"))),
        };
        let selector = Selector::from_node(&generator["selector"]);
        all.retain(|parameters| selector.matches(&flatten(parameters)));
        Ok(all)
    }

    fn git(&mut self, spec: &Node) -> Option<Vec<Node>> {
        let opened =
            self.scope.sources.open(self.scope.engines, &super::describe(spec), "", spec.span_of("repoURL"))?;
        let workspace = &self.scope.engines.workspace;
        let root = opened.as_path();
        let wants_directories = spec["files"].items().is_empty();
        let entries = spec[if wants_directories { "directories" } else { "files" }].items();
        let found = |entry: &Node| {
            matching(&workspace.files, root, entry["path"].text(), wants_directories)
                .into_iter()
                .map(|path| (path, entry["path"].span))
                .collect::<Vec<_>>()
        };
        let excluded: Vec<(PathBuf, Span)> =
            entries.iter().filter(|entry| entry["exclude"].is_true()).flat_map(found).collect();
        let mut paths: Vec<(PathBuf, Span)> = entries
            .iter()
            .flat_map(found)
            .filter(|(path, _)| excluded.iter().all(|(other, _)| other != path))
            .collect();
        paths.sort_by(|a, b| a.0.cmp(&b.0));
        paths.dedup_by(|a, b| a.0 == b.0);

        let mut all = Vec::new();
        for (found, span) in paths {
            let (directory, file) = if wants_directories {
                (found.as_path(), None)
            } else {
                (path::parent(&found), Some(path::name(&found)))
            };
            let mut place = self.place(&path::relative(root, directory), file, span);
            if let Some(prefix) = spec["pathParamPrefix"].non_empty() {
                place = Node::fields([(prefix, place)], span);
            }
            let content = workspace
                .yaml(&found)
                .ok()
                .and_then(|parsed| parsed.documents.first().map(yaml::Document::data))
                .unwrap_or_default();
            self.files.extend(file.map(|_| found.clone()));
            for content in content.as_list().unwrap_or(std::slice::from_ref(&content)) {
                let mut parameters = helm::merge_values(content, &place);
                if !spec["values"].is_null() {
                    let values = self.templates.fill_known(&spec["values"], &parameters);
                    parameters.make_map(&[], span).set("values", values);
                }
                all.push(parameters);
            }
        }
        Some(all)
    }

    /// The parameters that say where a directory or file is, in the form that the kind of template expects.
    fn place(&self, directory: &str, file: Option<&str>, span: Span) -> Node {
        let text = |text: &str| Node::string(text, span);
        let normal = |name: &str| {
            let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.', "-");
            text(name.trim_matches(['-', '.']))
        };
        let base = directory.rsplit('/').next().unwrap_or(directory);
        let mut fields = vec![("basename", text(base)), ("basenameNormalized", normal(base))];
        fields
            .extend(file.into_iter().flat_map(|file| [("filename", text(file)), ("filenameNormalized", normal(file))]));
        if self.templates.are_go() {
            fields.extend([
                ("path", text(directory)),
                ("segments", Node::list(directory.split('/').map(text).collect(), span)),
            ]);
            return Node::fields([("path", Node::fields(fields, span))], span);
        }
        let segments =
            directory.split('/').enumerate().map(|(index, segment)| (format!("path[{index}]"), text(segment)));
        let fields = fields.into_iter().map(|(name, value)| (format!("path.{name}"), value));
        Node::fields(fields.chain(segments).chain([("path".to_owned(), text(directory))]), span)
    }
}

/// Nested parameters under dotted names, as selectors see them.
fn flatten(parameters: &Node) -> Node {
    let nested = |entry: &Entry| -> Vec<Entry> {
        match entry.value.as_map() {
            Some(_) => flatten(&entry.value)
                .entries()
                .iter()
                .map(|inner| Entry { key: format!("{}.{}", entry.key, inner.key).into(), ..inner.clone() })
                .collect(),
            None => vec![entry.clone()],
        }
    };
    Node::map(parameters.entries().iter().flat_map(nested).collect(), parameters.span)
}

/// The directories of a pattern before its first wildcard or parameter.
pub fn fixed_part(pattern: &str) -> &str {
    pattern.find(['*', '?', '[', '{']).map_or(pattern, |wild| &pattern[..pattern[..wild].rfind('/').unwrap_or(0)])
}

/// The directories or files under `root` that fit a glob. For files, Argo CD asks git, whose `*` also
/// takes slashes.
pub fn matching(files: &Files, root: &Path, pattern: &str, wants_directories: bool) -> Vec<PathBuf> {
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    let Ok(glob) = GlobBuilder::new(pattern).literal_separator(wants_directories).build() else { return Vec::new() };
    let glob = glob.compile_matcher();
    let start = path::join(root, fixed_part(pattern));
    let mut waiting = Vec::from_iter(files.locate(&start).ok());
    let mut found = Vec::new();
    while let Some((current, kind)) = waiting.pop() {
        if (kind == EntryKind::Directory) == wants_directories
            && current != root
            && glob.is_match(path::relative(root, &current))
        {
            found.push(current.clone());
        }
        let entries = files.list(&current).into_iter().flatten().filter(|entry| !entry.is_link);
        let visible =
            entries.filter(|entry| entry.kind == EntryKind::File || !path::name(&entry.path).starts_with('.'));
        waiting.extend(visible.map(|entry| (entry.path, entry.kind)));
    }
    found.sort();
    found
}
