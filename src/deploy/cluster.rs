//! Follows an entry point to all that it deploys.
//!
//! Flux Kustomizations come first, parents before children. Each is built once the cluster has its source, and
//! substituted once the cluster has its variables. Releases come after, when their values and the cluster's CRDs are
//! known. What they yield starts another round.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::flux::{self, FluxVersion};
use super::sources::{Source, Sources};
use super::{Applied, Engines, Unit, argo};
use crate::base::diagnostic::BuildErrorKind;
use crate::kube::{self, unrendered::UnrenderedSource};
use crate::model::{Index, Object};

/// A chart or an ApplicationSet can make new units for ever.
const MAX_UNITS: usize = 20_000;
const MAX_ROUNDS: usize = 100;

pub struct Cluster {
    /// The directory that it is known by: its entry point, or the one that syncs that.
    pub path: PathBuf,
    /// The cluster itself under "", and each other one that it deploys to.
    pub destinations: BTreeMap<String, Destination>,
}

#[derive(Default)]
pub struct Destination {
    pub index: Index,
    pub units: Vec<Unit>,
}

impl Destination {
    pub fn add(&mut self, applied: Applied) {
        let unit = self.units.len();
        applied.objects.into_iter().for_each(|object| self.index.add(Object { unit, ..object }));
        applied.unrendered.into_iter().for_each(|gap| self.index.add_gap(gap));
        self.units.push(applied.unit);
    }
}

/// What a unit is rendered against.
pub struct Scope<'a> {
    pub engines: &'a Engines,
    pub sources: &'a Sources,
    /// The cluster so far.
    pub index: &'a Index,
    pub flux: FluxVersion,
    /// The API versions and kinds that the cluster adds to Kubernetes' own.
    pub api_versions: &'a [String],
}

/// An object that deploys others, with the variables that its parent left unknown in it.
struct Pending {
    object: Object,
    unknown: Vec<SmolStr>,
}

/// A built Kustomization that waits for its variables, with those that its parent left unknown.
type Built = (Applied, Vec<SmolStr>);

type Identity = (SmolStr, SmolStr, SmolStr, SmolStr);

fn identity(object: &Object) -> Identity {
    (object.group.clone(), object.kind.clone(), object.namespace.clone(), object.name.clone())
}

struct Walk<'a> {
    engines: &'a Engines,
    cluster: Cluster,
    sources: Sources,
    seen: FxHashSet<Identity>,
    layers: Vec<Pending>,
    /// Kustomizations whose source the cluster does not have so far, each with that source.
    sourceless: Vec<(Pending, Source)>,
    /// The names of sources that no object describes, and that were taken for this repository.
    assumed_local: FxHashSet<String>,
    releases: Vec<Pending>,
    api_versions: BTreeSet<String>,
}

impl Cluster {
    /// `entry` is what the directory at `path` gives when it is applied by hand.
    pub fn render(engines: &Engines, path: &Path, entry: Applied) -> Cluster {
        let local = Destination { index: Index::new(&engines.config), units: Vec::new() };
        let cluster = Cluster { path: path.into(), destinations: BTreeMap::from([(String::new(), local)]) };
        let sources = Sources::new(&engines.workspace.files, path);
        let mut walk = Walk {
            engines,
            cluster,
            sources,
            seen: FxHashSet::default(),
            layers: Vec::new(),
            sourceless: Vec::new(),
            assumed_local: FxHashSet::default(),
            releases: Vec::new(),
            api_versions: BTreeSet::new(),
        };
        walk.enter(entry);
        for round in 0.. {
            walk.sort_by_source();
            let sourceless = walk.sourceless.first().map(|(layer, _)| layer);
            let Some(next) = walk.layers.first().or(sourceless).or(walk.releases.first()) else { break };
            if round > MAX_ROUNDS || walk.seen.len() > MAX_UNITS {
                let mut applied = Applied::by(&next.object);
                let message = format!(
                    "this cluster has more than {MAX_UNITS} layers and releases, or they nest more than {MAX_ROUNDS} deep"
                );
                applied.fail(BuildErrorKind::Cycle.at(next.object.span(), message), UnrenderedSource::broken());
                walk.commit(applied);
                break;
            }
            if !walk.layers.is_empty() || walk.assume_local_sources(&[]) {
                walk.render_layers();
            } else if walk.sourceless.is_empty() {
                walk.render_releases();
            } else {
                walk.settle_sourceless();
            }
        }
        walk.cluster
    }

    /// Of the cluster itself.
    pub fn index(&self) -> &Index {
        &self.destinations[""].index
    }

    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.destinations.values().flat_map(|destination| &destination.units)
    }
}

impl Walk<'_> {
    fn with_scope<T>(&self, index: &Index, body: impl FnOnce(&Scope) -> T) -> T {
        let api_versions: Vec<String> = self.api_versions.iter().cloned().collect();
        let flux = FluxVersion::of(&self.engines.config, index);
        body(&Scope { engines: self.engines, sources: &self.sources, index, flux, api_versions: &api_versions })
    }

    fn ask<'o>(sources: &mut Sources, engines: &Engines, index: &Index, objects: impl Iterator<Item = &'o Object>) {
        for object in objects {
            for (source, path) in
                flux::asked_of_sources(object, index).into_iter().chain(argo::asked_of_sources(object))
            {
                sources.ask(source, &path);
            }
        }
        sources.decide(engines);
    }

    /// A cluster is often applied by hand once, and from then on by a layer that covers the same
    /// directory. That layer's view is the one that lasts, so its objects replace the entry point's.
    fn enter(&mut self, mut entry: Applied) {
        let synced: Vec<Object> =
            entry.objects.iter().flat_map(|object| flux::sync_objects(self.engines, object)).collect();
        let mut index = Index::new(&self.engines.config);
        for object in entry.objects.iter().chain(&synced) {
            index.add(object.clone());
        }
        Walk::ask(&mut self.sources, self.engines, &index, index.objects().iter());
        let adopter = self.with_scope(&index, |scope| {
            let directory_of =
                |object: &Object| flux::directory_of(scope, object).or_else(|| argo::directory_of(scope, object));
            let covers = |(object, directory): &(&Object, PathBuf)| {
                self.cluster.path.starts_with(directory) || synced.iter().any(|made| identity(made) == identity(object))
            };
            let (object, directory) =
                index.objects().iter().filter_map(|object| Some((object, directory_of(object)?))).find(covers)?;
            let applied = if flux::is_flux_kustomization(object) {
                flux::finish(scope, flux::build(scope, object), &[])
            } else {
                argo::render(scope, object)
            };
            Some((applied, directory, identity(object)))
        });
        let is_built_by_flux = index.objects().iter().any(flux::is_flux_kustomization);
        entry.unit.problems.retain(|problem| !is_built_by_flux || problem.fault != BuildErrorKind::Restricted);
        let Some((applied, directory, adopter)) = adopter else { return self.commit(entry) };
        // Argo CD may fill in a namespace that the entry point leaves open.
        let adopted: FxHashSet<Identity> = applied.objects.iter().map(identity).collect();
        let loosely: FxHashSet<_> = adopted.iter().map(|(group, kind, _, name)| (group, kind, name)).collect();
        let is_adopted = |it: &Object| {
            adopted.contains(&identity(it))
                || (it.namespace.is_empty() && loosely.contains(&(&it.group, &it.kind, &it.name)))
        };
        let count = entry.objects.len();
        entry.objects.retain(|object| !is_adopted(object));
        if entry.objects.len() < count || !synced.is_empty() {
            self.cluster.path = directory;
        }
        self.seen.extend(
            applied
                .objects
                .iter()
                .map(identity)
                .filter(|it| adopter.2.is_empty() && (&it.1, &it.3) == (&adopter.1, &adopter.3)),
        );
        self.seen.insert(adopter);
        self.commit(entry);
        self.commit(applied);
    }

    fn commit(&mut self, mut applied: Applied) {
        let made: Vec<Object> =
            applied.objects.iter().flat_map(|object| flux::sync_objects(self.engines, object)).collect();
        let is_defined = |object: &Object| {
            applied
                .objects
                .iter()
                .chain(self.cluster.index().of_kind(&object.group, &object.kind))
                .any(|other| identity(other) == identity(object))
        };
        let made: Vec<Object> = made.into_iter().filter(|object| !is_defined(object)).collect();
        applied.objects.extend(made);
        let unknown =
            applied.unit.substitution.as_ref().map(|substitution| substitution.unknown.clone()).unwrap_or_default();
        for object in &applied.objects {
            self.learn_api(object);
            let queue = match object {
                _ if flux::is_release(object) || argo::renders_a_chart(object) => &mut self.releases,
                _ if flux::is_flux_kustomization(object) || flux::is_resource_set(object) || argo::deploys(object) => {
                    &mut self.layers
                }
                _ => continue,
            };
            queue.extend(
                self.seen
                    .insert(identity(object))
                    .then(|| Pending { object: object.clone(), unknown: unknown.clone() }),
            );
        }
        let declared_by = applied.unit.declared_by.as_ref();
        let destination = declared_by
            .and_then(|object| flux::destination(object).or_else(|| argo::destination(object)))
            .unwrap_or_default();
        let new = || Destination { index: Index::new(&self.engines.config), units: Vec::new() };
        self.cluster.destinations.entry(destination).or_insert_with(new).add(applied);
    }

    /// A kind is served if a CRD defines it, and must be if the cluster holds an object of it.
    fn learn_api(&mut self, object: &Object) {
        let spec = object.spec();
        if object.is("apiextensions.k8s.io", "CustomResourceDefinition") {
            for version in spec.all("versions.*.name").into_iter().chain(spec.get("version")) {
                let api_version = format!("{}/{}", spec["group"].text(), version.text());
                self.api_versions.extend([format!("{api_version}/{}", spec["names"]["kind"].text()), api_version]);
            }
        } else if kube::kinds::find(&object.group, &object.kind).is_none() {
            let api_version = object.node["apiVersion"].text();
            self.api_versions.extend([format!("{api_version}/{}", object.kind), api_version.to_owned()]);
        }
    }

    /// Leaves in `layers` what can be built now, and in `sourceless` the rest.
    fn sort_by_source(&mut self) {
        let mut all: Vec<Pending> = self.sourceless.drain(..).map(|(layer, _)| layer).collect();
        all.append(&mut self.layers);
        for layer in all {
            match flux::missing_source(&layer.object, self.cluster.index()) {
                Some(source) if !self.assumed_local.contains(&source.name) => self.sourceless.push((layer, source)),
                _ => self.layers.push(layer),
            }
        }
    }

    /// Whether `applied` holds a source that a Kustomization waits for.
    fn provides_a_source(&self, applied: &Applied) -> bool {
        self.sourceless.iter().any(|(_, source)| defines(applied, source))
    }

    /// A source may be made outside the repository, such as by Terraform, and still be this repository. This judges
    /// the missing sources that none of `waiting` holds by their paths, and says whether one was found here.
    fn assume_local_sources(&mut self, waiting: &[Built]) -> bool {
        let is_coming = |source: &Source| waiting.iter().any(|(built, _)| defines(built, source));
        let undefined: Vec<_> = self.sourceless.iter().filter(|(_, source)| !is_coming(source)).collect();
        if undefined.is_empty() {
            return false;
        }
        Walk::ask(
            &mut self.sources,
            self.engines,
            self.cluster.index(),
            undefined.iter().map(|(layer, _)| &layer.object),
        );
        let known = self.assumed_local.len();
        for (_, source) in undefined {
            if self.sources.root(source).is_some() {
                self.assumed_local.insert(source.name.clone());
            }
        }
        self.assumed_local.len() > known
    }

    fn render_layers(&mut self) {
        let mut waiting: Vec<Built> = Vec::new();
        for _ in 0..MAX_ROUNDS {
            self.sort_by_source();
            let layers = std::mem::take(&mut self.layers);
            waiting.extend(self.build(layers));
            let mut ready: Vec<Built> = self.with_scope(self.cluster.index(), |scope| {
                waiting.extract_if(.., |(built, _)| flux::has_its_variables(scope, built)).collect()
            });
            if ready.is_empty() {
                if self.assume_local_sources(&waiting) {
                    continue;
                }
                ready = self.take_providers(&mut waiting);
            }
            self.finish(ready);
            if waiting.is_empty() {
                return;
            }
        }
        self.finish(waiting);
    }

    /// When all of `waiting` lack variables, those come from outside, from one that waits too, or from one that lacks
    /// its source. This takes those that others depend on, or else all.
    fn take_providers(&self, waiting: &mut Vec<Built>) -> Vec<Built> {
        let provides_variables =
            |(built, _): &Built| waiting.iter().any(|(other, _)| flux::provides_variables(built, other));
        if let Some(provider) = waiting.iter().position(provides_variables) {
            return vec![waiting.remove(provider)];
        }
        let providers: Vec<Built> = waiting.extract_if(.., |(built, _)| self.provides_a_source(built)).collect();
        if providers.is_empty() { std::mem::take(waiting) } else { providers }
    }

    fn build(&mut self, layers: Vec<Pending>) -> Vec<Built> {
        Walk::ask(&mut self.sources, self.engines, self.cluster.index(), layers.iter().map(|layer| &layer.object));
        self.with_scope(self.cluster.index(), |scope| {
            let build = |Pending { object, unknown }| match object {
                _ if flux::is_flux_kustomization(&object) => (flux::build(scope, &object), unknown),
                _ if flux::is_resource_set(&object) => (flux::skip_resource_set(&object), unknown),
                _ => (argo::render(scope, &object), unknown),
            };
            layers.into_par_iter().map(build).collect()
        })
    }

    fn finish(&mut self, built: Vec<Built>) {
        let finished: Vec<Applied> = self.with_scope(self.cluster.index(), |scope| {
            built.into_par_iter().map(|(built, unknown)| flux::finish(scope, built, &unknown)).collect()
        });
        for applied in finished {
            self.commit(applied);
        }
    }

    /// Only a chart can still make the sources that Kustomizations wait for, so the releases that may lead to one are
    /// applied early. If there is none, the Kustomizations are listed as unchecked.
    fn settle_sourceless(&mut self) {
        let releases = std::mem::take(&mut self.releases);
        let rendered = self.render_charts(&releases);
        let mut early = Vec::new();
        for (release, applied) in releases.into_iter().zip(rendered) {
            if self.provides_a_source(&applied) || applied.objects.iter().any(leads_to_sources) {
                early.push(applied);
            } else {
                self.releases.push(release);
            }
        }
        if early.is_empty() {
            let layers = self.sourceless.drain(..).map(|(layer, _)| layer).collect();
            let built = self.build(layers);
            self.finish(built);
        }
        for applied in early {
            self.commit(applied);
        }
    }

    fn render_releases(&mut self) {
        let releases = std::mem::take(&mut self.releases);
        let rendered = self.render_charts(&releases);
        // A release without its source is tried again as long as another one could bring that.
        let lacks_source = |release: &Pending, applied: &Applied| {
            applied.objects.is_empty() && flux::missing_source(&release.object, self.cluster.index()).is_some()
        };
        let lacking: Vec<bool> =
            releases.iter().zip(&rendered).map(|(release, applied)| lacks_source(release, applied)).collect();
        let may_come = rendered.iter().flat_map(|applied| &applied.objects).any(leads_to_sources);
        for ((release, applied), is_lacking) in releases.into_iter().zip(rendered).zip(lacking) {
            if is_lacking && may_come { self.releases.push(release) } else { self.commit(applied) }
        }
    }

    fn render_charts(&mut self, releases: &[Pending]) -> Vec<Applied> {
        Walk::ask(
            &mut self.sources,
            self.engines,
            self.cluster.index(),
            releases.iter().map(|release| &release.object),
        );
        let render = |scope: &Scope, object: &Object| {
            if flux::is_release(object) { flux::release(scope, object) } else { argo::render(scope, object) }
        };
        let mut all: Vec<Applied> = self.with_scope(self.cluster.index(), |scope| {
            releases.par_iter().map(|release| render(scope, &release.object)).collect()
        });
        // One chart's CRDs can switch on parts of another. That matters where it failed or is patched.
        let known = self.api_versions.len();
        let definitions =
            all.iter().flat_map(|applied| &applied.objects).filter(|object| object.kind == "CustomResourceDefinition");
        for object in definitions {
            self.learn_api(object);
        }
        if self.api_versions.len() > known {
            self.with_scope(self.cluster.index(), |scope| {
                let doubtful = all
                    .par_iter_mut()
                    .zip(releases)
                    .filter(|(applied, _)| !applied.unit.problems.is_empty() || !applied.unit.builds.is_empty());
                doubtful.for_each(|(applied, release)| *applied = render(scope, &release.object));
            });
        }
        all
    }
}

fn defines(applied: &Applied, source: &Source) -> bool {
    applied.objects.iter().any(|object| flux::could_define(object, source))
}

/// Whether it is a Flux source, or applies objects among which there may be one.
fn leads_to_sources(object: &Object) -> bool {
    object.group == flux::SOURCE_GROUP
        || flux::is_flux_kustomization(object)
        || flux::is_release(object)
        || argo::deploys(object)
}
