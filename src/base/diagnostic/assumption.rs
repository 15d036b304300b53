//! What seaworthy assumes where the repository is silent.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// The cluster runs this version, such as "1.34".
    KubernetesVersion(String),
    FluxVersion(String),
    /// The chart gets no values. `gets_more` says that the repository shows otherwise, in a way that is not read.
    ChartDefaults {
        gets_more: bool,
    },
    /// The chart gets this file of values, and none after it. `is_an_environment` says that its name is that of a usual
    /// environment, so that a wrong value in the file itself will be deployed.
    ValuesFile {
        file: String,
        is_an_environment: bool,
    },
    /// The release is called `release-name`.
    ReleaseName,
    /// The cluster does not serve this API, which a chart asks for.
    MissingApi(String),
    /// This source is this repository.
    Source(String),
    /// Argo CD has the clusters that an ApplicationSet seems to be written for.
    Clusters,
}

impl Assumption {
    pub fn is_about_defaults(&self) -> bool {
        matches!(self, Assumption::ChartDefaults { .. })
    }

    /// The key of the config that settles it.
    pub fn key(&self) -> &'static str {
        match self {
            Assumption::KubernetesVersion(_) => "kubernetes",
            Assumption::FluxVersion(_) => "flux",
            Assumption::ChartDefaults { .. } | Assumption::ValuesFile { .. } | Assumption::ReleaseName => "releases",
            Assumption::MissingApi(_) => "apiVersions",
            Assumption::Source(_) => "sources",
            Assumption::Clusters => "clusters",
        }
    }
}

/// Reads on from "this assumes that".
impl fmt::Display for Assumption {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Assumption::KubernetesVersion(version) => write!(out, "the cluster runs Kubernetes {version}"),
            Assumption::FluxVersion(version) => write!(out, "the cluster runs Flux {version}"),
            Assumption::ChartDefaults { .. } => write!(out, "the chart is installed with only its default values"),
            Assumption::ValuesFile { file, .. } => {
                write!(out, "the chart is installed with {file} and no other values")
            }
            Assumption::ReleaseName => write!(out, "the release is called `release-name`"),
            Assumption::MissingApi(api) => write!(out, "the cluster does not serve {api}"),
            Assumption::Source(source) => write!(out, "{source} is this repository"),
            Assumption::Clusters => write!(out, "Argo CD has a cluster for which the ApplicationSet gives this"),
        }
    }
}
