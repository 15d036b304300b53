//! `resources` and `components`: brings files and directories into a build, each base built once.

use super::facts::Facts;
use super::file::Kustomization;
use super::layer::{Gathered, Layer, Run};
use super::provenance::Provenance;
use super::resource::{Id, Resource};
use super::shape::Strictness;
use super::{load, missing};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::{EntryKind, Span, path};
use crate::base::yaml::{Node, Tool};
use crate::kube::unrendered::UnrenderedSource;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Includes can multiply: two of a base in each of twenty layers make a million objects.
/// An object counts once for each name that it has had.
const MAX_OBJECTS: usize = 400_000;
const MAX_INCLUDES: usize = 20_000;
const MAX_DEPTH: usize = 200;

impl Layer<'_, '_> {
    /// Adds the objects of these files and directories.
    pub fn gather<'n>(&mut self, entries: impl Iterator<Item = &'n Node>) {
        let mut places: FxHashMap<Id, (Span, Span)> =
            self.gathered.resources.iter().map(|it| (it.id.clone(), (it.span(), Span::NONE))).collect();
        let mut size = 0;
        let mut known = self.gathered.facts.iter().map(Arc::as_ptr).collect();
        for entry in entries {
            for resource in self.entry(entry, &mut known) {
                size += 1 + resource.previous.len();
                if size > MAX_OBJECTS {
                    self.gathered.resources = Vec::new();
                    self.gathered.unrendered.push(UnrenderedSource::broken());
                    return self.facts.problems.push(
                        BuildErrorKind::Invalid
                            .at(entry.span, format!("this build has more than {MAX_OBJECTS} objects and former names"))
                            .key("too-many-objects", &[]),
                    );
                }
                let Some(&(first, first_entry)) = places.get(&resource.id) else {
                    places.insert(resource.id.clone(), (resource.span(), entry.span));
                    self.gathered.resources.push(resource);
                    continue;
                };
                // One file that is included twice is one fault, at the entry.
                let finding = if first == resource.span() {
                    let message =
                        format!("{} brings in {}, which this build has already", entry.text(), resource.id.subject());
                    Finding::error(entry.span, message)
                        .about(resource.id.subject())
                        .key("included-twice", &[entry.text()])
                        .label(first_entry, "included here first")
                        .help("include it once")
                        .cause("included twice")
                } else {
                    duplicate(&resource, first).label(entry.span, "included here")
                };
                self.facts.problems.push(BuildErrorKind::Duplicate.with(finding));
            }
        }
    }

    fn entry(&mut self, entry: &Node, known: &mut FxHashSet<*const Facts>) -> Vec<Resource> {
        let workspace = &self.run.engine.workspace;
        match self.locate(entry) {
            Some((directory, EntryKind::Directory)) => {
                let Gathered { resources, fields, vars, unrendered, facts } = self.base(&directory, entry);
                self.add_fields(fields);
                vars.into_iter().for_each(|var| self.add_var(var));
                self.gathered
                    .unrendered
                    .extend(unrendered.into_iter().take(MAX_INCLUDES.saturating_sub(self.gathered.unrendered.len())));
                self.gathered.facts.extend(facts.into_iter().filter(|facts| known.insert(Arc::as_ptr(facts))));
                resources
            }
            Some((_, EntryKind::File)) => {
                let Some(file) = self.file(entry.text(), entry.span) else {
                    self.gathered.unrendered.push(UnrenderedSource::broken());
                    return Vec::new();
                };
                let known = self.facts.problems.len();
                let parsed = workspace.parse_as(&file, Tool::Kustomize);
                let mut resources = self.resources_in(&parsed);
                for problem in
                    self.facts.problems[known..].iter_mut().filter(|problem| problem.fault == BuildErrorKind::Invalid)
                {
                    *problem.finding = problem.finding.clone().label(entry.span, "taken as a resource here");
                }
                // `flux bootstrap` fills these files in, and its guide has people commit them empty first.
                if resources.is_empty() && path::name(&file.path).starts_with("gotk-") {
                    self.gathered.unrendered.push(UnrenderedSource::named(["flux-system"]));
                }
                if !parsed.problems.is_empty() {
                    self.gathered.unrendered.push(UnrenderedSource::mentioned_in(&file.text));
                }
                for resource in resources.iter_mut().filter(|_| self.run.tracks_provenance) {
                    resource.provenance.push(Provenance::File(path::join(&self.facts.directory, entry.text())));
                }
                resources
            }
            None => Vec::new(),
        }
    }

    /// What an entry of `resources` or `components` names. None if it cannot be used, which has been recorded.
    fn locate(&mut self, entry: &Node) -> Option<(PathBuf, EntryKind)> {
        let files = &self.run.engine.workspace.files;
        let written = entry.text();
        self.run.includes += 1;
        let found = match files.locate(&path::join(&self.facts.directory, written)) {
            Err(_) if load::is_remote(written) => Ok(self.remote_entry(entry)?),
            found => found,
        };
        let refusal = match found {
            _ if written.is_empty() => {
                BuildErrorKind::Invalid.at(entry.span.or(self.kustomization.fields.span), "this entry names no file or folder").key("empty-entry", &[])
            }
            Ok(found @ (_, EntryKind::File)) => {
                self.run.includes -= 1;
                return Some(found);
            }
            Ok(_) if Path::new(written).is_absolute() => {
                BuildErrorKind::Invalid.at(entry.span, "kustomize needs a relative path to a folder").key("absolute-path", &[])
            }
            Ok(_) if self.run.includes > MAX_INCLUDES || self.run.stack.len() > MAX_DEPTH => BuildErrorKind::Invalid.at(
                entry.span,
                format!(
                    "this build includes more than {MAX_INCLUDES} folders, or more than {MAX_DEPTH} inside each other"
                ),
            ).key("too-many-includes", &[]),
            Ok((directory, kind)) => match self.run.stack.iter().position(|visited| visited.starts_with(&directory)) {
                None => return Some((directory, kind)),
                Some(start) => self.cycle(entry, &directory, start),
            },
            Err(error) => {
                self.unreadable(written, entry.span, &error);
                self.gathered
                    .unrendered
                    .extend([UnrenderedSource::broken(), missing::gap(files, &path::join(&self.facts.directory, written))]);
                return None;
            }
        };
        self.facts.problems.push(refusal);
        self.gathered.unrendered.push(UnrenderedSource::broken());
        None
    }

    fn cycle(&self, entry: &Node, directory: &Path, start: usize) -> BuildError {
        let files = &self.run.engine.workspace.files;
        let visited = &self.run.stack[start..];
        let finding = if visited[0] == directory {
            let chain: Vec<String> =
                visited.iter().chain(&visited[..1]).map(|directory| files.display(directory)).collect();
            Finding::error(entry.span, format!("these kustomizations include each other: {}", chain.join(" -> ")))
                .key("include-cycle", &[&chain.join(" -> ")])
                .help("remove one of the entries")
        } else {
            let message = format!(
                "{} holds {}, and kustomize takes including it for a cycle",
                files.display(directory),
                files.display(&visited[0])
            );
            Finding::error(entry.span, message)
                .key("includes-parent", &[&files.display(directory), &files.display(&visited[0])])
                .help("move the base into a folder of its own, beside its overlays")
        };
        BuildErrorKind::Cycle.with(finding.cause("cycle"))
    }

    fn base(&mut self, directory: &Path, entry: &Node) -> Gathered {
        let engine = self.run.engine;
        let kustomization = || Kustomization::read(&engine.workspace, directory, entry.span, Strictness::Strict);
        let mut own = None;
        let build = |run: &mut Run| {
            let mut base = kustomization();
            if base.is_component() {
                let finding =
                    Finding::error(entry.span, format!("{} is a Component, not a Kustomization", entry.text()))
                        .key("component-as-resource", &[entry.text()]);
                base.problems.push(BuildErrorKind::Invalid.with(finding.help("list it under `components`")));
                base.is_broken = true;
            }
            (run.layer(&base, Gathered::default(), &self.chart_namespace).finish(), base.is_broken)
        };
        let is_plain = |run: &Run| run.schema.is_none() && !run.tracks_provenance;
        let shared = is_plain(self.run).then(|| {
            engine.bases.get_or_race(directory, || {
                let (gathered, is_broken) = build(self.run);
                // Problems with the entry itself, cycles and charts depend on who includes it.
                let depends = |facts: &Arc<Facts>| {
                    !facts.chart_entries.is_empty()
                        || facts.problems.iter().any(|problem| problem.fault == BuildErrorKind::Cycle)
                };
                if is_broken
                    || !is_plain(self.run)
                    || self.run.includes > MAX_INCLUDES
                    || gathered.facts.iter().any(depends)
                {
                    own = Some(gathered);
                    return None;
                }
                Some(Arc::new(gathered))
            })
        });
        let closes_a_cycle = |gathered: &Gathered| {
            gathered
                .facts
                .iter()
                .any(|facts| self.run.stack.iter().any(|visited| visited.starts_with(&facts.directory)))
        };
        let shared = shared.flatten().filter(|gathered| !closes_a_cycle(gathered));
        own.or_else(|| shared.map(|gathered| (*gathered).clone())).unwrap_or_else(|| build(self.run).0)
    }

    /// A component acts on all that has been gathered so far, so it is never shared.
    pub fn component(&mut self, entry: &Node) {
        let Some((directory, kind)) = self.locate(entry) else { return self.doubt() };
        if kind == EntryKind::File {
            return self.facts.problems.push(
                BuildErrorKind::Invalid
                    .at(entry.span, format!("{} is a file, and a component is a folder", entry.text()))
                    .key("file-as-component", &[entry.text()]),
            );
        }
        let component = Kustomization::read(&self.run.engine.workspace, &directory, entry.span, Strictness::Strict);
        if !component.is_component() && !component.is_broken {
            let finding = Finding::error(entry.span, format!("{} is a Kustomization, not a Component", entry.text()))
                .key("kustomization-as-component", &[entry.text()]);
            self.facts.problems.push(
                BuildErrorKind::Invalid.with(finding.help("list it under `resources`, or give it `kind: Component`")),
            );
        }
        let mut layer = self.run.layer(&component, std::mem::take(&mut self.gathered), &self.chart_namespace);
        layer.drop_duplicates(entry.span);
        self.gathered = layer.finish();
        let fields = self.gathered.fields.take();
        self.add_fields(fields);
    }

    /// An entry that is broken excuses any name, but only in the namespaces of the entries beside it.
    pub fn narrow_gaps(&mut self) {
        let is_wide = |gap: &UnrenderedSource| gap.is_broken && gap.namespace.is_empty();
        if self.gathered.unrendered.iter().any(is_wide)
            && self.gathered.resources.iter().all(|it| it.id.is_cluster_scoped() || !it.namespace().is_empty())
        {
            let namespaces: BTreeSet<&str> =
                self.gathered.resources.iter().map(Resource::namespace).filter(|it| !it.is_empty()).collect();
            for gap in self.gathered.unrendered.iter_mut().filter(|gap| is_wide(gap)) {
                gap.is_broken = false;
            }
            self.gathered.unrendered.extend(
                namespaces
                    .into_iter()
                    .map(|namespace| UnrenderedSource { namespace: namespace.into(), ..UnrenderedSource::broken() }),
            );
        }
    }

    /// Reports and drops objects that have come to share an identity. `cause` is what made them.
    pub fn drop_duplicates(&mut self, cause: Span) {
        let mut places: FxHashMap<Id, Span> = FxHashMap::default();
        self.gathered.resources.retain(|resource| {
            let first = places.insert(resource.id.clone(), resource.span());
            let problem = first.map(|first| {
                BuildErrorKind::Duplicate.with(duplicate(resource, first).label(cause, "they become one here"))
            });
            self.facts.problems.extend(problem);
            first.is_none()
        });
    }
}

fn duplicate(resource: &Resource, first: Span) -> Finding {
    let finding = Finding::error(resource.span(), format!("{} stands twice in one build", resource.id.subject()))
        .about(resource.id.subject())
        .key("defined-twice", &[]);
    finding.label(first, "first here").help("rename one of them, or turn the second into a patch")
}
