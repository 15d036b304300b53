//! What rules and commands share about a project, computed once.

mod admission;
pub mod app_projects;
mod as_written;
pub mod build_options;
pub mod chart_review;
pub mod charts;
pub mod contract;
pub mod coverage;
mod crds;
pub mod diff;
pub mod docs;
pub mod duplicate_keys;
pub mod failed_fetches;
pub mod flows;
pub mod graph;
mod head_start;
pub mod image_markers;
pub mod live_edits;
pub mod navigation;
pub mod operators;
pub mod orphans;
pub mod own_files;
pub mod prerequisites;
mod programs;
pub mod requests;
pub mod secrets;
pub mod selectors;
pub mod snapshot;
pub mod stacks;
pub mod suites;
pub mod terraform;
mod text_search;
pub mod unread;
pub mod validation;
mod version_basis;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::base::memo::Memo;
use crate::base::source::File;
use crate::project::{Project, Target};
use crate::render::helm::Chart;
pub use head_start::HEAD_START;
use secrets::Secrets;
use validation::Validation;

/// A project with the results that are derived from it, each computed when it is first asked for.
///
/// Other threads wait while one thread computes a result. So the computation must not use the
/// thread pool, which could hand that thread a job that waits for the same result.
pub struct Analysis<'p> {
    pub project: &'p Project,
    /// The project at the revision of `lint --since`.
    earlier: Option<&'p Project>,
    cancelled: Option<&'p AtomicBool>,
    secrets: OnceLock<Secrets>,
    contracts: OnceLock<Vec<contract::Contract>>,
    own_charts: OnceLock<Vec<Arc<Chart>>>,
    reviews: Memo<PathBuf, Option<Arc<chart_review::Review>>>,
    crds: OnceLock<Vec<crate::model::validate::Crd>>,
    module_sources: OnceLock<terraform::ModuleSources>,
    stacks: OnceLock<stacks::Stacks>,
    graphs: OnceLock<Vec<Arc<graph::Graph>>>,
    bootstrap: OnceLock<prerequisites::Bootstrap>,
    current_pages: OnceLock<Vec<Arc<File>>>,
    node_names: OnceLock<Vec<docs::names::NodeNames>>,
    diagrams: OnceLock<docs::Diagrams>,
    stored_snapshot: OnceLock<snapshot::Stored>,
    named_by_programs: OnceLock<programs::NamedFiles>,
    named_by_scripts: OnceLock<programs::NamedFiles>,
    cilium_only_audits: OnceLock<bool>,
    /// By the address of the target, because two targets can have the same name.
    targets: FxHashMap<usize, TargetAnalysis>,
}

#[derive(Default)]
struct TargetAnalysis {
    duplicate_keys: OnceLock<Vec<duplicate_keys::Duplicate>>,
    validation: OnceLock<Validation>,
    policy_problems: OnceLock<Vec<crate::base::diagnostic::Finding>>,
    selections: OnceLock<Vec<selectors::Positions>>,
    network: OnceLock<crate::model::network::Network>,
    calls: OnceLock<Vec<flows::Call>>,
    flows: OnceLock<Vec<flows::Flow>>,
}

impl<'p> Analysis<'p> {
    pub fn new(project: &'p Project) -> Analysis<'p> {
        let entry = |target| (address(target), TargetAnalysis::default());
        Analysis {
            project,
            earlier: None,
            cancelled: None,
            secrets: OnceLock::new(),
            contracts: OnceLock::new(),
            own_charts: OnceLock::new(),
            reviews: Memo::default(),
            crds: OnceLock::new(),
            module_sources: OnceLock::new(),
            stacks: OnceLock::new(),
            graphs: OnceLock::new(),
            bootstrap: OnceLock::new(),
            current_pages: OnceLock::new(),
            node_names: OnceLock::new(),
            diagrams: OnceLock::new(),
            stored_snapshot: OnceLock::new(),
            named_by_programs: OnceLock::new(),
            named_by_scripts: OnceLock::new(),
            cilium_only_audits: OnceLock::new(),
            targets: project.targets.iter().map(entry).collect(),
        }
    }

    pub fn since(project: &'p Project, earlier: Option<&'p Project>) -> Analysis<'p> {
        Analysis { earlier, ..Analysis::new(project) }
    }

    /// Once the flag is set, a lint skips its remaining checks, so its report must be thrown away.
    pub fn cancellable(project: &'p Project, cancelled: &'p AtomicBool) -> Analysis<'p> {
        Analysis { cancelled: Some(cancelled), ..Analysis::new(project) }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Like [`Analysis::new`], and it also knows a target that is not among the project's.
    pub fn with_extra_target(project: &'p Project, target: &Target) -> Analysis<'p> {
        let mut analysis = Analysis::new(project);
        analysis.targets.insert(address(target), TargetAnalysis::default());
        analysis
    }

    /// Where secret values are written, and where they flow.
    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| Secrets::of(self.project))
    }

    /// Panics if the target belongs to another project.
    fn of_target(&self, target: &Target) -> &TargetAnalysis {
        &self.targets[&address(target)]
    }
}

fn address(target: &Target) -> usize {
    std::ptr::from_ref(target).addr()
}
