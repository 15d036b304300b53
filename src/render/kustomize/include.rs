//! `resources` and `components`: brings files and directories into a build, each base built once.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::{Accumulated, Builder};
use super::facts::Facts;
use super::file::Kustomization;
use super::provenance::Provenance;
use super::resource::{Id, Resource};
use super::shape::Strictness;
use super::view::Place;
use super::{BaseKey, load, missing};
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Unchecked};
use crate::base::source::{EntryKind, Span, path};
use crate::base::yaml::{Node, Tool};
use crate::kube::unrendered::UnrenderedSource;

/// Includes can multiply: two of a base in each of twenty overlays make a million objects.
/// An object counts once for each name that it has had.
const MAX_OBJECTS: usize = 400_000;
const MAX_INCLUDES: usize = 20_000;
const MAX_DEPTH: usize = 200;

/// Where an object of a build is written, and the entry that included it.
#[derive(Clone, Copy)]
struct Inclusion {
    object: Span,
    entry: Span,
}

impl Builder<'_, '_> {
    /// Adds the objects of these files and directories.
    pub fn gather<'n>(&mut self, entries: impl Iterator<Item = &'n Node>) {
        let mut included: FxHashMap<Id, Inclusion> = FxHashMap::default();
        for resource in &self.accumulated.resources {
            included.insert(resource.id.clone(), Inclusion { object: resource.span(), entry: Span::NONE });
        }
        let mut size = 0;
        let mut known_facts = self.accumulated.facts.iter().map(Arc::as_ptr).collect();
        for entry in entries {
            let resources = match self.locate(entry) {
                Some((place, EntryKind::Directory)) => self.include_base(&place, entry, &mut known_facts),
                Some((_, EntryKind::File)) => self.include_file(entry),
                None => continue,
            };
            for resource in resources {
                size += 1 + resource.previous.len();
                if size > MAX_OBJECTS {
                    self.accumulated.resources = Vec::new();
                    self.accumulated.unrendered.push(UnrenderedSource::broken());
                    let message = format!("this build has more than {MAX_OBJECTS} objects and former names");
                    return self.report(
                        BuildErrorKind::Invalid,
                        Finding::error(entry.span, message).key("too-many-objects", &[]),
                    );
                }
                if let Some(&first) = included.get(&resource.id) {
                    self.report(BuildErrorKind::Duplicate, included_again(&resource, entry, first));
                } else {
                    included.insert(resource.id.clone(), Inclusion { object: resource.span(), entry: entry.span });
                    self.accumulated.resources.push(resource);
                }
            }
        }
    }

    /// Takes over all that a base hands on, but for its objects, which are returned.
    fn include_base(
        &mut self,
        place: &Place,
        entry: &Node,
        known_facts: &mut FxHashSet<*const Facts>,
    ) -> Vec<Resource> {
        let Accumulated { resources, fields, vars, unrendered, facts } = self.base(place, entry);
        self.add_fields(fields);
        for var in vars {
            self.add_var(var);
        }
        let room = MAX_INCLUDES.saturating_sub(self.accumulated.unrendered.len());
        self.accumulated.unrendered.extend(unrendered.into_iter().take(room));
        self.accumulated.facts.extend(facts.into_iter().filter(|facts| known_facts.insert(Arc::as_ptr(facts))));
        resources
    }

    fn has_patches_for_one_file(&self) -> bool {
        let count = |field| self.kustomization.list(field).count();
        count("resources") == 1 && count("patches") + count("patchesJson6902") + count("patchesStrategicMerge") > 0
    }

    fn include_file(&mut self, entry: &Node) -> Vec<Resource> {
        let earlier_problems = self.facts.problems.len();
        let Some(file) = self.file(entry.text(), entry.span) else {
            // The unit accounts for what an encrypted file may hold.
            if self.facts.problems[earlier_problems..].iter().all(|it| it.fault != BuildErrorKind::Withheld) {
                self.accumulated.unrendered.push(UnrenderedSource::broken());
            }
            return Vec::new();
        };
        let parsed = self.run.engine.workspace.parse_as(&file, Tool::Kustomize);
        let mut resources = self.resources_in(&parsed);
        for problem in &mut self.facts.problems[earlier_problems..] {
            if problem.fault == BuildErrorKind::Invalid {
                *problem.finding = problem.finding.clone().label(entry.span, "taken as a resource here");
            }
        }
        // `flux bootstrap` fills these files in, and its guide has people commit them empty first.
        if resources.is_empty() && path::name(&file.path).starts_with("gotk-") {
            self.accumulated.unrendered.push(UnrenderedSource::named(["flux-system"]));
        }
        // A post-renderer saves Helm's output in a file that is committed empty.
        if file.text.is_empty() && self.has_patches_for_one_file() {
            self.facts.unchecked.push(Unchecked {
                what: self.run.engine.workspace.files.display(&file.path),
                reason: "it is empty, so something may write it before the build".to_owned(),
                remedy: "pipe the real build into `seaworthy lint -` to check its output",
                span: entry.span,
            });
            self.accumulated.unrendered.push(UnrenderedSource::broken().at(entry.span));
        }
        if !parsed.problems.is_empty() {
            self.accumulated.unrendered.push(UnrenderedSource::mentioned_in(&file.text));
        }
        if self.run.tracks_provenance {
            for resource in &mut resources {
                resource.provenance.push(Provenance::File(path::join(&self.facts.directory, entry.text())));
            }
        }
        resources
    }

    /// What an entry of `resources` or `components` names. If it cannot be used, this records why
    /// and returns None.
    fn locate(&mut self, entry: &Node) -> Option<(Place, EntryKind)> {
        let files = &self.run.engine.workspace.files;
        let written = entry.text();
        let Some(Place { path: local, position }) = self.follow(written, entry.span) else {
            self.accumulated.unrendered.push(UnrenderedSource::named([written]).at(entry.span));
            return None;
        };
        self.run.includes += 1;
        let found = match files.locate(&local) {
            Err(_) if load::is_remote(written) => Ok(self.remote_entry(entry)?),
            found => found,
        };
        let refusal = match found {
            _ if written.is_empty() => {
                let span = entry.span.or(self.kustomization.fields.span);
                BuildErrorKind::Invalid.at(span, "this entry names no file or directory").key("empty-entry", &[])
            }
            Ok((file, EntryKind::File)) => {
                self.run.includes -= 1;
                return Some((Place { path: file, position }, EntryKind::File));
            }
            Ok((directory, kind)) => match self.check_directory(entry, &directory) {
                Ok(()) => return Some((Place { path: directory, position }, kind)),
                Err(refusal) => refusal,
            },
            Err(error) => {
                self.unreadable(written, entry.span, &error);
                self.accumulated.unrendered.extend([UnrenderedSource::broken(), missing::gap(files, &local)]);
                return None;
            }
        };
        self.facts.problems.push(refusal);
        self.accumulated.unrendered.push(UnrenderedSource::broken());
        None
    }

    /// Fails if the build must not enter `directory`, which `entry` names.
    fn check_directory(&self, entry: &Node, directory: &Path) -> Result<(), BuildError> {
        if Path::new(entry.text()).is_absolute() {
            let message = "kustomize needs a relative path to a directory";
            return Err(BuildErrorKind::Invalid.at(entry.span, message).key("absolute-path", &[]));
        }
        if self.run.includes > MAX_INCLUDES || self.run.stack.len() > MAX_DEPTH {
            let message = format!(
                "this build includes more than {MAX_INCLUDES} directories, or more than {MAX_DEPTH} inside each other"
            );
            return Err(BuildErrorKind::Invalid.at(entry.span, message).key("too-many-includes", &[]));
        }
        match self.run.stack.iter().position(|visited| visited.starts_with(directory)) {
            Some(start) => Err(self.cycle(entry, directory, start)),
            None => Ok(()),
        }
    }

    /// `start` is the position in the stack of the first kustomization that lies in `directory`.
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
                .help("move the base into a directory of its own, beside its overlays")
        };
        BuildErrorKind::Cycle.with(finding.cause("cycle"))
    }

    /// Builds the base at `place`, or takes it from another build.
    fn base(&mut self, place: &Place, entry: &Node) -> Accumulated {
        if !self.can_share_bases() {
            return self.build_base(place, entry).accumulated;
        }
        let engine = self.run.engine;
        let mut unshared = None;
        let key = match self.run.view.zip(place.position.as_ref()) {
            Some((view, position)) => BaseKey::InView(view.key().to_owned(), position.clone()),
            None => BaseKey::Directory(place.path.clone()),
        };
        let shared = engine.bases.get_or_race(&key, || {
            let BuiltBase { accumulated, is_broken } = self.build_base(place, entry);
            if is_broken
                || !self.can_share_bases()
                || self.run.includes > MAX_INCLUDES
                || accumulated.facts.iter().any(|facts| depends_on_includer(facts))
            {
                unshared = Some(accumulated);
                return None;
            }
            Some(Arc::new(accumulated))
        });
        match (unshared, shared) {
            (Some(accumulated), _) => accumulated,
            (None, Some(shared)) if !self.would_close_cycle(&shared) => (*shared).clone(),
            (None, _) => self.build_base(place, entry).accumulated,
        }
    }

    fn read_kustomization(&self, place: &Place, entry: &Node) -> Kustomization {
        let read = Kustomization::read(&self.run.engine.workspace, &place.path, entry.span, Strictness::Strict);
        Kustomization { position: place.position.clone(), ..read }
    }

    fn build_base(&mut self, place: &Place, entry: &Node) -> BuiltBase {
        let mut base = self.read_kustomization(place, entry);
        if base.is_component() {
            let finding = Finding::error(entry.span, format!("{} is a Component, not a Kustomization", entry.text()))
                .key("component-as-resource", &[entry.text()])
                .help("list it under `components`");
            base.problems.push(BuildErrorKind::Invalid.with(finding));
            base.is_broken = true;
        }
        let accumulated = self.run.build_one(&base, Accumulated::default(), &self.chart_namespace).finish();
        BuiltBase { accumulated, is_broken: base.is_broken }
    }

    /// False in a build with its own schema or with `buildMetadata`, where a base comes out differently.
    fn can_share_bases(&self) -> bool {
        self.run.schema.is_none() && !self.run.tracks_provenance
    }

    fn would_close_cycle(&self, base: &Accumulated) -> bool {
        base.facts.iter().any(|facts| self.run.stack.iter().any(|visited| visited.starts_with(&facts.directory)))
    }

    /// A component acts on all that has been accumulated so far, so it is never shared.
    pub fn component(&mut self, entry: &Node) {
        let Some((place, kind)) = self.locate(entry) else { return self.mark_fields_unknown() };
        let written = entry.text();
        if kind == EntryKind::File {
            let finding = Finding::error(entry.span, format!("{written} is a file, and a component is a directory"));
            return self.report(BuildErrorKind::Invalid, finding.key("file-as-component", &[written]));
        }
        let component = self.read_kustomization(&place, entry);
        if !component.is_component() && !component.is_broken {
            let finding = Finding::error(entry.span, format!("{written} is a Kustomization, not a Component"))
                .key("kustomization-as-component", &[written])
                .help("list it under `resources`, or give it `kind: Component`");
            self.report(BuildErrorKind::Invalid, finding);
        }
        let mut builder = self.run.build_one(&component, std::mem::take(&mut self.accumulated), &self.chart_namespace);
        builder.drop_duplicates(entry.span);
        self.accumulated = builder.finish();
        let fields = self.accumulated.fields.take();
        self.add_fields(fields);
    }

    /// A broken entry may have held an object of any name. If all the objects beside it give a
    /// namespace, this narrows that to those namespaces.
    pub fn narrow_unrendered(&mut self) {
        let Accumulated { resources, unrendered, .. } = &mut self.accumulated;
        if !unrendered.iter().any(may_hold_anything)
            || resources.iter().any(|resource| !resource.id.is_cluster_scoped() && resource.namespace().is_empty())
        {
            return;
        }
        for source in unrendered.iter_mut().filter(|source| may_hold_anything(source)) {
            source.is_broken = false;
        }
        let namespaces: BTreeSet<&str> =
            resources.iter().map(Resource::namespace).filter(|namespace| !namespace.is_empty()).collect();
        for namespace in namespaces {
            unrendered.push(UnrenderedSource { namespace: namespace.into(), ..UnrenderedSource::broken() });
        }
    }

    /// Reports and drops objects that have come to share an identity. `cause` is the step that made them so.
    pub fn drop_duplicates(&mut self, cause: Span) {
        let mut spans: FxHashMap<Id, Span> = FxHashMap::default();
        self.accumulated.resources.retain(|resource| {
            let Some(first) = spans.insert(resource.id.clone(), resource.span()) else { return true };
            let finding = duplicate(resource, first).label(cause, "they become one here");
            self.facts.problems.push(BuildErrorKind::Duplicate.with(finding));
            false
        });
    }
}

struct BuiltBase {
    accumulated: Accumulated,
    /// The base's errors point at the entry that names it, so it cannot be shared.
    is_broken: bool,
}

/// Charts get the namespace of the including kustomization, and a cycle runs through it.
fn depends_on_includer(facts: &Facts) -> bool {
    !facts.chart_entries.is_empty() || facts.problems.iter().any(|problem| problem.fault == BuildErrorKind::Cycle)
}

fn may_hold_anything(source: &UnrenderedSource) -> bool {
    source.is_broken && source.namespace.is_empty()
}

/// `entry` brings in an object that the build has already.
fn included_again(resource: &Resource, entry: &Node, first: Inclusion) -> Finding {
    if first.object != resource.span() {
        return duplicate(resource, first.object).label(entry.span, "included here");
    }
    // One file that is included twice is one fault, at the entry.
    let subject = resource.id.subject();
    Finding::error(entry.span, format!("{} brings in {subject}, which this build has already", entry.text()))
        .about(subject)
        .key("included-twice", &[entry.text()])
        .label(first.entry, "included here first")
        .help("include it once")
        .cause("included twice")
}

fn duplicate(resource: &Resource, first: Span) -> Finding {
    let subject = resource.id.subject();
    Finding::error(resource.span(), format!("{subject} stands twice in one build"))
        .about(subject)
        .key("defined-twice", &[])
        .label(first, "first here")
        .help("rename one of them, or turn the second into a patch")
}
