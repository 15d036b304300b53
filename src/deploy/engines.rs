//! The renderers that every deployer uses.

use std::sync::Arc;

use crate::base::config::Config;
use crate::base::workspace::Workspace;
use crate::render::helm::{self, Helm};
use crate::render::kustomize::Kustomize;

/// The renderers, and what they all read.
pub struct Engines {
    pub workspace: Arc<Workspace>,
    pub config: Arc<Config>,
    pub helm: Arc<Helm>,
    pub kustomize: Kustomize,
    /// What every release starts from.
    pub release: helm::Release,
    /// Leave an undefined variable as it is written, where Flux blanks it. What depends on it is then
    /// unknown, and gives no second finding.
    pub keeps_undefined: bool,
}

impl Engines {
    pub fn new(workspace: &Arc<Workspace>, config: &Arc<Config>, helm: Helm, keeps_undefined: bool) -> Engines {
        let kube_version = config.kubernetes.map(|version| format!("{}.{}.0", version.0, version.1));
        let helm = Arc::new(helm);
        let release = helm::Release { kube_version, lenient: true, ..helm::Release::default() };
        Engines {
            workspace: workspace.clone(),
            config: config.clone(),
            kustomize: Kustomize::new(helm.clone(), workspace, release.clone()),
            helm,
            release,
            keeps_undefined,
        }
    }
}
