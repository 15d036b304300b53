//! What `kubectl patch`, `set` and `scale` do to the objects that the repository applies, as the server holds them.

mod change;
pub mod kyverno;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub use change::Fault;

use super::Analysis;
use super::requests::edits::{self, Edit, Named, Step};
use super::requests::{Planner, Run, pipelines};
use crate::base::source::Span;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::kube::kinds;
use crate::model::rbac::{could_be, is_open, or_unknown};
use crate::model::{Index, Object};
use crate::project::Target;
use change::Change;

/// How many states of one object a script is followed with. Each edit may or may not have run.
const MAX_STATES: usize = 8;

pub struct Failure {
    /// The command, such as "`kubectl patch`".
    pub what: String,
    pub span: Span,
    pub fault: Fault,
    /// The script applies the object itself, and stops if the command fails.
    pub is_certain: bool,
}

/// An object as it may be in the cluster.
struct Live<'a> {
    object: Object,
    /// Empty once a command has changed it in a way that is not followed.
    states: Vec<Node>,
    /// None if the script applies it.
    target: Option<&'a Target>,
}

struct Follower<'a> {
    analysis: &'a Analysis<'a>,
    /// Where the objects come from that the script does not apply.
    targets: Vec<&'a Target>,
    live: Vec<Live<'a>>,
    /// Positions in `live`.
    by_name: FxHashMap<SmolStr, Vec<usize>>,
    /// By a name, the objects of `targets` whose names are close to it. A loop asks for one name many times.
    near_in_targets: FxHashMap<SmolStr, Vec<&'a Object>>,
    failures: Vec<Failure>,
}

pub struct LiveEdits<'a> {
    /// Each with the target whose pod runs the command, if it is a pod's.
    pub failures: Vec<(Option<&'a Target>, Failure)>,
    /// Where scripts that edit objects were too long or too deep to be followed further.
    pub cut_short_at: Vec<Span>,
}

pub fn of<'a>(analysis: &'a Analysis) -> LiveEdits<'a> {
    let project = analysis.project;
    let deployed: Vec<&Target> = pipelines::deployed(project).collect();
    let nothing = Index::default();
    let planner = Planner::new(project, &nothing);
    let mut found = Vec::new();
    let mut cut_short_at = Vec::new();
    for run in pipelines::of_all(project, edits::may_edit) {
        cut_short_at.extend(run.trace.cut_short_at);
        found.extend(follow(analysis, &planner, &run, deployed.clone()).into_iter().map(|failure| (None, failure)));
    }
    found.par_extend(deployed.par_iter().flat_map_iter(|&target| {
        let planner = Planner::new(project, &target.index);
        let workloads = target.index.objects().iter().filter_map(|object| Some((object, object.pod()?)));
        let runs: Vec<Run> =
            workloads.flat_map(|(object, pod)| planner.runs_of(object, pod, edits::may_edit)).collect();
        let failures = runs.iter().flat_map(|run| follow(analysis, &planner, run, vec![target]));
        failures.map(|failure| (Some(target), failure)).collect::<Vec<_>>()
    }));
    LiveEdits { failures: found, cut_short_at }
}

fn follow<'a>(analysis: &'a Analysis, planner: &Planner, run: &Run, targets: Vec<&'a Target>) -> Vec<Failure> {
    let mut follower = Follower {
        analysis,
        targets,
        live: Vec::new(),
        by_name: FxHashMap::default(),
        near_in_targets: FxHashMap::default(),
        failures: Vec::new(),
    };
    for step in planner.steps(run) {
        match &*step {
            Step::Apply(manifests) => {
                for (node, namespace) in manifests {
                    follower.add(Object::new(node.clone(), namespace.as_deref().unwrap_or_default(), 0), None);
                }
            }
            Step::Edit(edit) => {
                for named in &edit.objects {
                    follower.edit(edit, named);
                }
            }
        }
    }
    follower.failures
}

impl<'a> Follower<'a> {
    fn add(&mut self, object: Object, target: Option<&'a Target>) {
        self.by_name.entry(object.name.clone()).or_default().push(self.live.len());
        self.live.push(Live { states: vec![object.node.clone()], object, target });
    }

    fn edit(&mut self, edit: &Edit, named: &Named) {
        let change = Change::of(&self.analysis.project.workspace.files, edit, named);
        let positions = self.find(named);
        let mut faults = Vec::new();
        let mut may_work = named.name.as_deref().is_none_or(is_open);
        for &position in &positions {
            let live = &mut self.live[position];
            may_work |= live.states.is_empty();
            let results: Vec<_> =
                live.states.iter().map(|state| change.apply(self.analysis, &live.object, state, live.target)).collect();
            for result in results {
                match result {
                    Ok(Some(changed)) if live.states.len() < MAX_STATES && !live.states.is_empty() => {
                        live.states.push(changed)
                    }
                    Ok(_) => live.states.clear(),
                    Err(fault) => {
                        faults.push(fault);
                        continue;
                    }
                }
                may_work = true;
            }
        }
        let is_own = !positions.is_empty() && positions.iter().all(|&position| self.live[position].target.is_none());
        let (fault, is_certain) = match change {
            Change::Refused(fault) => (Some(*fault), true),
            _ if may_work => (None, false),
            _ if positions.is_empty() => (self.near_miss(named), false),
            _ => (faults.into_iter().next().filter(|fault| is_own || !fault.may_be_a_clean_up()), is_own),
        };
        let is_certain = is_certain && !edit.is_excused;
        self.failures.extend(fault.map(|fault| Failure {
            what: edit.what.clone(),
            span: edit.span,
            fault,
            is_certain,
        }));
    }

    /// The positions in `live` of the objects that the command may mean. Those of the targets are added at first need.
    fn find(&mut self, named: &Named) -> Vec<usize> {
        let Some(name) = named.name.as_deref().filter(|name| !is_open(name)) else {
            return (0..self.live.len()).filter(|&position| means(named, &self.live[position].object)).collect();
        };
        if self.followed(named, name).is_empty() {
            for target in self.targets.clone() {
                for object in target.index.manifests_named(name).into_iter().filter(|object| means(named, object)) {
                    self.add(object.clone(), Some(target));
                }
            }
        }
        self.followed(named, name)
    }

    fn followed(&self, named: &Named, name: &str) -> Vec<usize> {
        let namesakes = self.by_name.get(name).into_iter().flatten().copied();
        namesakes.filter(|&position| means(named, &self.live[position].object)).collect()
    }

    /// The name is one typo away from that of an object of its kind, and nothing else makes it.
    fn near_miss(&mut self, named: &Named) -> Option<Fault> {
        let name = named.name.as_deref()?;
        let near_in_targets = self.near_in_targets.entry(name.into()).or_insert_with(|| {
            let objects = self.targets.iter().flat_map(|target| target.index.objects());
            objects.filter(|object| typo::is_typo(&object.name, name)).collect()
        });
        let mut objects = self.live.iter().map(|live| &live.object).chain(near_in_targets.iter().copied());
        let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<SmolStr>();
        let is_near = |it: &&Object| {
            name.len() > 4 && it.name != name && typo::is_typo(&it.name, name) && digits(&it.name) == digits(name)
        };
        let near = objects.find(|object| is_near(object) && is_of_type(named, object))?;
        let is_made = self.targets.iter().any(|target| target.index.named(&near.kind, name).next().is_some());
        (!is_made).then(|| Fault::NoObject { name: name.into(), near: Box::new(near.clone()) })
    }
}

fn is_of_type(named: &Named, object: &Object) -> bool {
    could_be(&named.group, &object.group)
        && kinds::plurals(&object.kind.to_lowercase()).iter().any(|plural| named.plural == *plural)
}

fn means(named: &Named, object: &Object) -> bool {
    named
        .name
        .as_ref()
        .is_none_or(|name| if is_open(name) { could_be(name, &object.name) } else { *name == object.name })
        && is_of_type(named, object)
        && named.namespace.as_ref().is_none_or(|namespace| could_be(namespace, or_unknown(&object.namespace)))
}
