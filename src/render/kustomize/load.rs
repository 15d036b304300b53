//! Reads the files that a kustomization names.

use std::sync::Arc;

use super::builder::Builder;
use super::missing;
use super::resource::Resource;
use super::shape::{Shape, Strictness};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Unchecked};
use crate::base::source::{File, ReadError, Span, path};
use crate::base::yaml::{Dialect, Node, Parsed, Tool};

/// Whether kustomize would download this entry.
pub fn is_remote(entry: &str) -> bool {
    let host = entry.split(['/', ':']).next().unwrap_or("");
    entry.contains("://")
        || entry.starts_with("git::")
        || host.eq_ignore_ascii_case("github.com")
        || (host.contains('@') && entry.len() > host.len())
}

impl Builder<'_, '_> {
    /// Reads the file at a path or URL. If it is not available, this records why and returns None.
    pub fn file(&mut self, written: &str, span: Span) -> Option<Arc<File>> {
        let files = &self.run.engine.workspace.files;
        if written.starts_with("https://") || written.starts_with("http://") {
            return self.remote_file(written, span);
        }
        let file = match files.read(&self.follow(written, span)?.path) {
            Ok(file) => file,
            Err(error) => {
                self.unreadable(written, span, &error);
                return None;
            }
        };
        if !path::is_within(&file.path, &self.facts.directory) {
            let message =
                format!("{written} is outside this kustomization's directory, which kustomize refuses by default");
            let help = "include a directory with its own kustomization.yaml, \
            or build with `--load-restrictor LoadRestrictionsNone` \
            and set `kustomize: {loadRestrictor: none}` in .seaworthy.yaml";
            self.report(
                BuildErrorKind::Restricted,
                Finding::error(span, message).key("outside-directory", &[written]).help(help),
            );
        }
        self.facts.files.push(file.path.clone());
        if let Some(error) = BuildError::of_withheld(&file) {
            self.facts.problems.push(error);
            return None;
        }
        Some(file)
    }

    pub fn unreadable(&mut self, written: &str, span: Span, error: &ReadError) {
        if *error == ReadError::Outside {
            let what = written.to_owned();
            let reason = "it lies outside the project".to_owned();
            self.facts.unchecked.push(Unchecked {
                what,
                reason,
                remedy: "run seaworthy in a directory that holds both",
                span,
            });
        } else {
            self.facts.problems.push(missing::problem(
                &self.run.engine.workspace.files,
                &self.facts.directory,
                written,
                span,
                error,
            ));
        }
    }

    /// The first document of a file that configures kustomize.
    pub fn settings(&mut self, entry: &Node, shape: &Shape, strictness: Strictness) -> Option<Node> {
        let parsed = self.run.engine.workspace.parse_as(&*self.file(entry.text(), entry.span)?, Tool::Unmarshal);
        self.facts.problems.extend(parsed.problems.iter().cloned());
        let root = parsed.documents.first()?.read(Dialect::Kubectl, &mut self.facts.problems);
        Some(shape.read(&root, entry.text(), strictness, &mut self.facts.problems))
    }

    pub fn resources_in(&mut self, parsed: &Parsed) -> Vec<Resource> {
        let objects = objects_in(parsed, &mut self.facts.problems);
        objects.into_iter().map(|node| Resource::new(node, self.run.schema.as_deref())).collect()
    }
}

/// The objects of a file, with lists unwrapped. A document that is no object is a problem.
///
/// Any kind that ends in `List` is a list, as in `api/resource/factory.go` of kustomize 5.8.1.
pub fn objects_in(parsed: &Parsed, problems: &mut Vec<BuildError>) -> Vec<Node> {
    problems.extend(parsed.problems.iter().cloned());
    let mut waiting: std::collections::VecDeque<Node> =
        parsed.documents.iter().map(|document| document.read(Dialect::Kustomize, problems)).collect();
    let mut objects = Vec::new();
    while let Some(node) = waiting.pop_front() {
        let kind = node["kind"].text();
        let items = node.get("items");
        let span = node.span_of("kind");
        let finding = match (kind, items) {
            _ if node.children().next().is_none() && node.as_str().is_none() => continue,
            ("", _) => crate::render::manifest::not_an_object(&node, "kind", span),
            (_, Some(items)) if kind.ends_with("List") && (items.is_null() || items.as_list().is_some()) => {
                waiting.extend(items.items().iter().cloned());
                continue;
            }
            (_, Some(items)) if kind.ends_with("List") => {
                Finding::error(span, format!("the `items` of this {kind} are {}, not a list", items.type_name()))
                    .key("items-not-a-list", &[kind])
            }
            _ if node["metadata"]["name"].non_empty().is_none() && !kind.ends_with("List") => {
                Finding::error(span, format!("this {kind} has no `metadata.name`")).key("object-without-name", &[kind])
            }
            _ => {
                objects.push(node);
                continue;
            }
        };
        let help = node["metadata"]
            .get("generateName")
            .map(|_| "kustomize needs a name, even beside `generateName`".to_owned());
        problems.push(BuildErrorKind::Invalid.with(finding.maybe_help(help)));
    }
    objects
}
