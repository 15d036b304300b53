//! The releases that objects are validated for.

use crate::base::config::Version;
use crate::kube::schema::built_in;

/// What the cluster runs. None stands for the newest version.
#[derive(Clone, Copy, Debug)]
pub struct Versions {
    pub kubernetes: Option<Version>,
    pub flux: Option<Version>,
}

impl Versions {
    /// The nearest minor version of Kubernetes whose schemas are embedded.
    pub fn minor(self) -> u32 {
        let (first, last) = built_in::MINORS.into_inner();
        self.kubernetes.map_or(last, |version| version.clamp(Version(1, first), Version(1, last)).1)
    }

    pub(super) fn is_kubernetes_newer_than_schemas(self) -> bool {
        self.kubernetes > Some(Version(1, self.minor()))
    }
}
