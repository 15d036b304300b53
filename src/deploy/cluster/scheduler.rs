//! Renders the units of a cluster in an order in which each has what it needs.
//!
//! Units of manifests come first, parents before children. Each is built once the cluster has its source, and
//! finished once the cluster has its inputs. Charts come after, when their values and the cluster's CRDs are known.
//! What they yield starts another round.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::api_versions::ApiVersions;
use super::bootstrap::Adopter;
use super::{Cluster, Destination, Keep, ObjectId};
use crate::base::diagnostic::{Assumption, BuildErrorKind};
use crate::deploy::applied::Applied;
use crate::deploy::deployer::{Reconciler, Stage};
use crate::deploy::engines::Engines;
use crate::deploy::registry;
use crate::deploy::scope::Scope;
use crate::deploy::sources::{Source, Sources};
use crate::deploy::unit::Unit;
use crate::kube::unrendered::UnrenderedSource;
use crate::model::{Index, Object};

/// A chart or an ApplicationSet can make new units for ever.
const MAX_UNITS: usize = 20_000;
const MAX_ROUNDS: usize = 100;

/// A unit that has been declared and not yet rendered.
struct Pending {
    object: Object,
    reconciler: &'static dyn Reconciler,
    /// The variables that the unit's parent left unknown in `object`.
    unknown: Vec<SmolStr>,
    /// What was assumed in order to render the parent.
    assumptions: Vec<Assumption>,
}

/// A unit that has been built, and waits for its inputs.
struct Built {
    unit: Pending,
    applied: Applied,
}

pub struct Scheduler<'a> {
    engines: &'a Engines,
    cluster: Cluster,
    sources: Sources,
    /// The objects whose units have been queued.
    seen: FxHashSet<ObjectId>,
    manifests: Vec<Pending>,
    /// Units of manifests whose source the cluster does not have so far, each with that source.
    sourceless: Vec<(Pending, Source)>,
    /// The sources that no object describes and that were taken for this repository, by their keys.
    assumed_local: FxHashSet<String>,
    charts: Vec<Pending>,
    fleet: Vec<Pending>,
    api_versions: ApiVersions,
}

impl Pending {
    /// None if `object`, which `parent` applies, declares no unit.
    fn new(object: &Object, parent: &Unit) -> Option<Pending> {
        Some(Pending {
            reconciler: registry::reconciler(object)?,
            object: object.clone(),
            unknown: parent.substitution.iter().flat_map(|substitution| substitution.unknown.clone()).collect(),
            assumptions: parent.assumptions.clone(),
        })
    }

    fn missing_source(&self, index: &Index) -> Option<Source> {
        self.reconciler.missing_source(&self.object, index)
    }

    fn render(&self, scope: &Scope) -> Applied {
        self.finish(scope, self.reconciler.build(scope, &self.object))
    }

    fn finish(&self, scope: &Scope, built: Applied) -> Applied {
        let mut applied = self.reconciler.finish(scope, &self.object, built, &self.unknown);
        if self.assumptions.iter().any(Assumption::is_about_defaults) {
            // A chart without its values leaves fields of the object blank.
            let subject = Some(self.object.subject());
            applied.unit.problems.retain(|problem| !problem.finding.is_mendable || problem.finding.subject != subject);
        }
        for assumption in &self.assumptions {
            if !applied.unit.assumptions.contains(assumption) {
                applied.unit.assumptions.push(assumption.clone());
            }
        }
        applied
    }
}

impl Built {
    fn has_its_inputs(&self, index: &Index) -> bool {
        let inputs = self.unit.reconciler.inputs(&self.unit.object);
        inputs.iter().all(|input| index.present(input.group, input.kind, input.namespace, input.name).is_some())
    }

    /// The namespaces may still hold variables, so they are not compared.
    fn provides_an_input_of(&self, other: &Built) -> bool {
        let inputs = other.unit.reconciler.inputs(&other.unit.object);
        let objects = &self.applied.objects;
        inputs.iter().any(|input| objects.iter().any(|object| object.kind == input.kind && object.name == input.name))
    }
}

impl<'a> Scheduler<'a> {
    pub fn new(engines: &'a Engines, cluster: Cluster) -> Scheduler<'a> {
        Scheduler {
            engines,
            sources: Sources::new(&engines.workspace.files, &cluster.path),
            cluster,
            seen: FxHashSet::default(),
            manifests: Vec::new(),
            sourceless: Vec::new(),
            assumed_local: FxHashSet::default(),
            charts: Vec::new(),
            fleet: Vec::new(),
            api_versions: ApiVersions::default(),
        }
    }

    pub fn run(mut self, entry: Applied) -> Cluster {
        self.enter(entry);
        self.run_rounds()
    }

    /// Goes on from the units that the cluster has, of which the first `followed` need no more work.
    pub fn resume(mut self, followed: usize, keep: Keep) -> Cluster {
        let index = &self.cluster.local.index;
        decide_sources(&mut self.sources, self.engines, index, index.objects());
        let adopter = (keep == Keep::Declared).then(|| Adopter::find(&self.scope(), &self.cluster.path, &[])).flatten();
        if let Some(adopter) = &adopter {
            let adopted = adopter.adopted();
            self.cluster.local.retain(&self.engines.config, |object| !adopted.contains(&ObjectId::of(object)));
            self.seen.extend(adopter.ids());
        }
        let local = &self.cluster.local;
        let mut declared = Vec::new();
        for object in local.index.objects() {
            self.api_versions.learn(object);
            if let Some(unit) = Pending::new(object, &local.units[object.unit]) {
                // Loose manifests may define one release once for each environment.
                let is_new = self.seen.insert(ObjectId::of(object)) || keep == Keep::Both;
                declared.extend((is_new && object.unit >= followed).then_some(unit));
            }
        }
        for unit in declared {
            self.queue(unit);
        }
        if let Some(mut adopter) = adopter {
            let inherited = self.cluster.local.units.iter().take(1).flat_map(|unit| &unit.assumptions);
            adopter.applied.unit.assumptions.extend(inherited.cloned());
            self.commit(adopter.applied);
        }
        self.run_rounds()
    }

    fn queue(&mut self, unit: Pending) {
        match unit.reconciler.stage(&unit.object) {
            Stage::Manifests => self.manifests.push(unit),
            Stage::Charts => self.charts.push(unit),
            Stage::Fleet => self.fleet.push(unit),
        }
    }

    fn run_rounds(mut self) -> Cluster {
        for round in 0.. {
            self.sort_by_source();
            let sourceless = self.sourceless.first().map(|(unit, _)| unit);
            let next = self.manifests.first().or(sourceless).or(self.charts.first()).or(self.fleet.first());
            let Some(next) = next else { break };
            if round > MAX_ROUNDS || self.seen.len() > MAX_UNITS {
                let refused = too_many_units(&next.object);
                self.commit(refused);
                break;
            }
            if !self.manifests.is_empty() || self.assume_local_sources(&[]) {
                self.render_manifests();
            } else if self.sourceless.is_empty() && self.charts.is_empty() {
                self.manifests = std::mem::take(&mut self.fleet);
            } else if self.sourceless.is_empty() {
                self.render_charts();
            } else {
                self.settle_sourceless();
            }
        }
        self.cluster
    }

    fn index(&self) -> &Index {
        &self.cluster.local.index
    }

    fn scope(&self) -> Scope<'_> {
        Scope::new(self.engines, &self.sources, self.index(), self.api_versions.to_vec())
    }

    fn decide_sources(&mut self, units: &[Pending]) {
        let objects = units.iter().map(|unit| &unit.object);
        decide_sources(&mut self.sources, self.engines, &self.cluster.local.index, objects);
    }

    fn enter(&mut self, mut entry: Applied) {
        let derived = registry::derived_objects(self.engines, &entry.objects);
        let mut index = Index::new(&self.engines.config);
        for object in entry.objects.iter().chain(&derived) {
            index.add(object.clone());
        }
        if index.objects().iter().filter_map(registry::reconciler).any(Reconciler::lifts_load_restrictor) {
            entry.unit.problems.retain(|problem| problem.fault != BuildErrorKind::Restricted);
        }
        decide_sources(&mut self.sources, self.engines, &index, index.objects());
        let scope = Scope::new(self.engines, &self.sources, &index, Vec::new());
        let Some(adopter) = Adopter::find(&scope, &self.cluster.path, &derived) else { return self.commit(entry) };
        if adopter.take_from(&mut entry) || !derived.is_empty() {
            self.cluster.path = adopter.directory.clone();
        }
        self.cluster.adopter = adopter.applied.unit.declared_by.clone();
        self.seen.extend(adopter.ids());
        self.commit(entry);
        self.commit(adopter.applied);
    }

    /// Adds a rendered unit to its destination, and queues the units that it declares.
    fn commit(&mut self, mut applied: Applied) {
        let mut derived = registry::derived_objects(self.engines, &applied.objects);
        derived.retain(|object| {
            let mut defined = applied.objects.iter().chain(self.index().of_kind(&object.group, &object.kind));
            defined.all(|other| ObjectId::of(other) != ObjectId::of(object))
        });
        applied.objects.extend(derived);

        for object in &applied.objects {
            self.api_versions.learn(object);
            if let Some(unit) = Pending::new(object, &applied.unit)
                && self.seen.insert(ObjectId::of(object))
            {
                self.queue(unit);
            }
        }

        let declared_by = applied.unit.declared_by.as_ref();
        let destination = match declared_by.and_then(|object| registry::reconciler(object)?.destination(object)) {
            Some(name) => self.cluster.remote.entry(name).or_insert_with(|| Destination::new(&self.engines.config)),
            None => &mut self.cluster.local,
        };
        destination.add(applied);
    }

    /// Leaves in `manifests` what can be built now, and in `sourceless` the rest.
    fn sort_by_source(&mut self) {
        let mut all: Vec<Pending> = self.sourceless.drain(..).map(|(unit, _)| unit).collect();
        all.append(&mut self.manifests);
        for unit in all {
            match unit.missing_source(self.index()) {
                Some(source) if !self.assumed_local.contains(&source.key()) => self.sourceless.push((unit, source)),
                _ => self.manifests.push(unit),
            }
        }
    }

    /// Whether `applied` holds a source that a unit waits for.
    fn provides_a_source(&self, applied: &Applied) -> bool {
        self.sourceless.iter().any(|(_, source)| could_define(applied, source))
    }

    /// A source may be made outside the repository, such as by Terraform, and still be this repository. This judges
    /// the missing sources that none of `waiting` holds by their paths, and says whether one was found here.
    fn assume_local_sources(&mut self, waiting: &[Built]) -> bool {
        let mut undefined: Vec<&(Pending, Source)> = self.sourceless.iter().collect();
        undefined.retain(|(_, source)| !waiting.iter().any(|built| could_define(&built.applied, source)));
        if undefined.is_empty() {
            return false;
        }
        let objects = undefined.iter().map(|(unit, _)| &unit.object);
        decide_sources(&mut self.sources, self.engines, &self.cluster.local.index, objects);
        let known = self.assumed_local.len();
        for (_, source) in undefined {
            if self.sources.root(source).is_some() {
                self.assumed_local.insert(source.key());
            }
        }
        self.assumed_local.len() > known
    }

    fn render_manifests(&mut self) {
        let mut waiting: Vec<Built> = Vec::new();
        for _ in 0..MAX_ROUNDS {
            self.sort_by_source();
            let units = std::mem::take(&mut self.manifests);
            waiting.extend(self.build(units));
            let mut ready: Vec<Built> = waiting.extract_if(.., |built| built.has_its_inputs(self.index())).collect();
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

    /// When all of `waiting` lack inputs, those come from outside, from a unit that waits too, or from one that lacks
    /// its source. This takes the units that others depend on, or else all.
    fn take_providers(&self, waiting: &mut Vec<Built>) -> Vec<Built> {
        let provider = waiting.iter().position(|built| waiting.iter().any(|other| built.provides_an_input_of(other)));
        if let Some(provider) = provider {
            return vec![waiting.remove(provider)];
        }
        let providers: Vec<Built> = waiting.extract_if(.., |built| self.provides_a_source(&built.applied)).collect();
        if providers.is_empty() { std::mem::take(waiting) } else { providers }
    }

    fn build(&mut self, units: Vec<Pending>) -> Vec<Built> {
        self.decide_sources(&units);
        let scope = self.scope();
        units.into_par_iter().map(|unit| Built { applied: unit.reconciler.build(&scope, &unit.object), unit }).collect()
    }

    fn finish(&mut self, built: Vec<Built>) {
        let scope = self.scope();
        let finished: Vec<Applied> =
            built.into_par_iter().map(|Built { unit, applied }| unit.finish(&scope, applied)).collect();
        for applied in finished {
            self.commit(applied);
        }
    }

    /// Only a chart can still make the sources that units wait for, so the charts that may lead to one are applied
    /// early. If there is none, the waiting units are listed as unchecked.
    fn settle_sourceless(&mut self) {
        let charts = std::mem::take(&mut self.charts);
        let rendered = self.render_all(&charts);
        let mut early = Vec::new();
        for (unit, applied) in charts.into_iter().zip(rendered) {
            if self.provides_a_source(&applied) || may_lead_to_sources(&applied) {
                early.push(applied);
            } else {
                self.charts.push(unit);
            }
        }
        if early.is_empty() {
            let units = self.sourceless.drain(..).map(|(unit, _)| unit).collect();
            let built = self.build(units);
            self.finish(built);
        }
        for applied in early {
            self.commit(applied);
        }
    }

    fn render_charts(&mut self) {
        let charts = std::mem::take(&mut self.charts);
        let rendered = self.render_all(&charts);
        // A chart without its source is tried again as long as another one could bring that.
        let sources_may_come = rendered.iter().any(may_lead_to_sources);
        let mut finished = Vec::new();
        for (unit, applied) in charts.into_iter().zip(rendered) {
            if sources_may_come && applied.objects.is_empty() && unit.missing_source(self.index()).is_some() {
                self.charts.push(unit);
            } else {
                finished.push(applied);
            }
        }
        for applied in finished {
            self.commit(applied);
        }
    }

    fn render_all(&mut self, charts: &[Pending]) -> Vec<Applied> {
        self.decide_sources(charts);
        let scope = self.scope();
        let mut all: Vec<Applied> = charts.par_iter().map(|unit| unit.render(&scope)).collect();

        // One chart's CRDs can switch on parts of another. That matters where the other failed or is patched.
        let known = self.api_versions.count();
        for object in all.iter().flat_map(|applied| &applied.objects) {
            if object.kind == "CustomResourceDefinition" {
                self.api_versions.learn(object);
            }
        }
        if self.api_versions.count() > known {
            let scope = self.scope();
            all = all
                .into_par_iter()
                .zip(charts)
                .map(|(applied, unit)| {
                    let is_settled = applied.unit.problems.is_empty() && applied.unit.builds.is_empty();
                    if is_settled { applied } else { unit.render(&scope) }
                })
                .collect();
        }
        all
    }
}

/// Decides which sources are this repository, given the paths that the units of these objects ask of them.
fn decide_sources<'o>(
    sources: &mut Sources,
    engines: &Engines,
    index: &Index,
    objects: impl IntoIterator<Item = &'o Object>,
) {
    for object in objects {
        let Some(reconciler) = registry::reconciler(object) else { continue };
        for (source, path) in reconciler.source_paths(object, index) {
            sources.ask(source, &path);
        }
    }
    sources.decide(engines);
}

fn could_define(applied: &Applied, source: &Source) -> bool {
    applied.objects.iter().any(|object| registry::could_define(object, source))
}

/// Whether a unit applies a source, or declares other units among whose objects there may be one.
fn may_lead_to_sources(applied: &Applied) -> bool {
    applied.objects.iter().any(registry::is_deployer_api)
}

fn too_many_units(next: &Object) -> Applied {
    let message =
        format!("this cluster has more than {MAX_UNITS} layers and releases, or they nest more than {MAX_ROUNDS} deep");
    let mut applied = Applied::by(next);
    applied.fail(BuildErrorKind::Cycle.at(next.span(), message).key("too-many-units", &[]), UnrenderedSource::broken());
    applied
}
