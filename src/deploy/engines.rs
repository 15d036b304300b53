//! The renderers that every deployer uses.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::pins::{Pin, Product, Statement};
use crate::base::config::{Config, Version};
use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::base::workspace::Workspace;
use crate::render::helm::{self, Helm};
use crate::render::kustomize::{Build, Kustomize};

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
    /// The version of Argo CD, if all the files that pin one agree.
    pub argo_cd: Option<Pin>,
    builds: Memo<PathBuf, Build>,
    /// Whether Flux appends the digest to the version of a chart from an OCIRepository.
    pub tracks_chart_digests: bool,
    /// Whether only `**` takes slashes in the `files` of Argo CD's git generators.
    pub has_new_globbing: bool,
}

impl Engines {
    pub fn new(workspace: &Arc<Workspace>, config: &Arc<Config>, helm: Helm, keeps_undefined: bool) -> Engines {
        let kube_version = config.kubernetes.map(for_helm);
        let api_versions = config.api_versions.as_deref().unwrap_or_default().to_vec();
        let helm = Arc::new(helm);
        let release = helm::Release { kube_version, api_versions, lenient: true, ..helm::Release::default() };
        Engines {
            workspace: workspace.clone(),
            config: config.clone(),
            kustomize: Kustomize::new(helm.clone(), workspace, release.clone()),
            helm,
            release,
            keeps_undefined,
            argo_cd: None,
            builds: Memo::default(),
            tracks_chart_digests: true,
            has_new_globbing: false,
        }
    }

    /// Builds a directory that has a kustomization file, once for all the clusters that get it.
    pub fn build_once(&self, directory: &Path) -> Build {
        self.builds.get_or_race(directory, || self.kustomize.build(directory, Span::NONE))
    }

    /// Lets charts see what the repository says of all its clusters, where the config is silent.
    pub fn adopt(&mut self, statements: &[Statement]) {
        if self.config.kubernetes.is_none() {
            let pin = Pin::settle(Product::Kubernetes, statements.iter().flat_map(|it| &it.pins).copied());
            self.release.kube_version = pin.filter(|pin| !pin.is_guess).map(|pin| for_helm(pin.version));
            self.release.is_kube_version_inferred = true;
        }
        let pins = statements.iter().flat_map(|it| &it.pins).copied();
        self.argo_cd = Pin::settle(Product::ArgoCd, pins).filter(|pin| !pin.is_guess);
        if self.config.api_versions.is_none() {
            let served = statements.iter().map(|it| it.api_versions).find(|served| !served.is_empty());
            self.release.api_versions = served.unwrap_or_default().to_vec();
        }
        self.tracks_chart_digests = !statements.iter().any(|statement| statement.disables_digest_tracking);
        self.has_new_globbing = statements.iter().any(|statement| statement.enables_new_globbing);
        self.kustomize = Kustomize::new(self.helm.clone(), &self.workspace, self.release.clone());
    }
}

fn for_helm(version: Version) -> String {
    format!("{version}.0")
}
