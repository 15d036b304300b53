//! `.seaworthy.yaml`. Every key is optional, and an unknown one is an error.

mod external;
mod ignore;
mod policies;
mod schemas;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

pub use external::External;
pub use ignore::Ignore;
pub use policies::{Match, PolicyEntry};
pub use schemas::SchemaDirectory;
pub use tables::{KindName, MakerRow, Many, ReferenceRow, Template, WorkloadRow};

use crate::base::diagnostic::{Finding, Severity};
use crate::base::own_file;
use crate::base::source::{EntryKind, Files, ReadError, path};
use crate::base::yaml::{self, Spanned};

pub const FILE_NAME: &str = ".seaworthy.yaml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Config {
    /// The format of this file.
    version: Option<FormatVersion>,
    /// The version of Kubernetes to check against, such as "1.34". By default it is read from the repository, or else the newest.
    pub kubernetes: Option<Version>,
    /// The version of Flux to follow. By default it is read from the repository, or else the newest.
    pub flux: Option<Version>,
    /// The API versions that charts find besides those of Kubernetes and the cluster's CRDs, such as `route.openshift.io/v1`.
    pub api_versions: Option<Many<String>>,
    /// How the overlays are really built.
    pub kustomize: Kustomize,
    /// Globs from the root. These paths start no target and get no findings.
    pub exclude: Vec<Pattern>,
    /// Globs from the root. What lies there is deployed, whatever the evidence says.
    pub deployed: Vec<Spanned<Pattern>>,
    /// Globs from the root. What lies there is not deployed, so its findings are notes.
    pub not_deployed: Vec<Spanned<Pattern>>,
    /// Installations of charts that the repository does not show.
    pub releases: Vec<ReleaseEntry>,
    /// The clusters that Argo CD's `clusters` generator finds, besides those with a Secret in the repository.
    pub clusters: Vec<ClusterEntry>,
    /// Directories that are searched for other people's charts.
    pub charts: Vec<Spanned<String>>,
    /// The directory in the repository that `fetch` fills, in place of the cache.
    pub vendor: Option<Spanned<String>>,
    /// Where to download from instead: each host or start of a URL, such as `ghcr.io`, with what replaces it.
    pub mirrors: BTreeMap<String, String>,
    /// Directories of CRDs or JSON schemas, for kinds that a target does not define.
    pub schemas: Vec<SchemaDirectory>,
    /// The severity of a rule or family, or `off`.
    pub rules: BTreeMap<Spanned<String>, Level>,
    /// Findings to leave out.
    pub ignore: Vec<Spanned<Ignore>>,
    /// `Kind/namespace/name` or `Kind/name` of what is made outside this repository, or that as `object` with its `keys`.
    pub external: Vec<External>,
    /// More rows for the table of what controllers make.
    pub made_at_run_time: Vec<MakerRow>,
    /// More rows for the table of fields that name other objects.
    pub references: Vec<ReferenceRow>,
    /// Custom kinds that run pods from a template.
    pub workloads: Vec<WorkloadRow>,
    /// Replaces what the repository's machine config says.
    pub service_subnet: Many<Spanned<Subnet>>,
    /// The directory that holds each source, named as `Kind/namespace/name` or by its URL. A source
    /// with no directory is another repository.
    pub sources: BTreeMap<Spanned<String>, Option<String>>,
    /// Settings contracts.
    pub settings: Vec<Spanned<String>>,
    /// Packs of built-in policies, and files, directories or globs of your own.
    pub policies: Vec<PolicyEntry>,
    /// Who runs which commands against the cluster.
    pub identities: Vec<Identity>,
    /// A glossary for the docs: each right name with the wrong ones.
    pub names: BTreeMap<String, Vec<Spanned<String>>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Kustomize {
    #[serde(deserialize_with = "default_if_empty")]
    pub load_restrictor: LoadRestrictor,
}

fn default_if_empty<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<LoadRestrictor, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum LoadRestrictor {
    /// A kustomization may read only files in and below its own directory.
    #[default]
    #[serde(alias = "LoadRestrictionsRootOnly")]
    RootOnly,
    #[serde(alias = "LoadRestrictionsNone")]
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Level {
    Off,
    Note,
    #[serde(alias = "warn")]
    Warning,
    Error,
}

/// One installation of a chart.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReleaseEntry {
    /// The chart's directory or archive, from the root.
    pub chart: Spanned<String>,
    /// The release's name. By default it is that of the chart's directory.
    pub name: Option<String>,
    /// By default `default`.
    pub namespace: Option<String>,
    /// Files of values, from the root. A later one wins.
    #[serde(default)]
    pub values: Vec<Spanned<String>>,
    /// The cluster that gets the release, or any name under which releases are checked together.
    pub target: Option<String>,
}

/// A cluster that is registered with Argo CD.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ClusterEntry {
    /// `in-cluster` is the one that Argo CD runs in.
    pub name: String,
    /// The URL of its API server.
    pub server: Option<String>,
    /// The labels of its Secret.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// The annotations of its Secret.
    #[serde(default)]
    pub annotations: BTreeMap<String, String>,
}

/// Someone who runs commands against the cluster.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Identity {
    /// A user, or `system:serviceaccount:NAMESPACE:NAME`.
    pub subject: Spanned<String>,
    /// Files whose commands it runs.
    #[serde(default)]
    pub runs: Vec<Spanned<Pattern>>,
    /// Commands of pipelines that are kept elsewhere.
    #[serde(default)]
    pub commands: Vec<yaml::Node>,
    /// Roles whose rights it needs, each as `ClusterRole/NAME`, `Role/NAME` or the path of a file with roles.
    #[serde(default)]
    pub needs: Vec<Spanned<String>>,
    /// Rights that it must not have.
    #[serde(default)]
    pub never: Vec<Spanned<Forbidden>>,
    /// Empty for each target that binds the subject.
    #[serde(default)]
    pub targets: Vec<Spanned<String>>,
}

/// Rights that an identity must not have. An empty list stands for any.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Forbidden {
    pub api_groups: Vec<String>,
    pub resources: Vec<String>,
    pub verbs: Vec<String>,
    pub namespaces: Vec<String>,
}

impl Config {
    /// Reads the project's config, or gives the defaults if it has none.
    pub fn load(files: &Files) -> Result<Config, Box<Finding>> {
        Ok(own_file::load(files, FILE_NAME, |finding| finding)?.unwrap_or_default())
    }

    /// The real paths of the `charts` directories. The repository is not trusted, so they must lie in it.
    pub fn chart_directories(&self, files: &Files) -> Result<Vec<PathBuf>, Box<Finding>> {
        self.charts.iter().map(|directory| locate_chart_directory(files, directory)).collect()
    }

    /// The `schemas` directories, which need not exist yet if `fetch` fills them.
    pub fn schema_directories(&self, files: &Files) -> Vec<PathBuf> {
        self.schemas.iter().map(|directory| path::join(files.root(), &directory.path.value)).collect()
    }

    pub fn check_schema_directories(&self, files: &Files) -> Result<(), Box<Finding>> {
        for (directory, place) in self.schemas.iter().zip(self.schema_directories(files)) {
            let fault = match files.locate(&place) {
                Ok((_, EntryKind::Directory)) => continue,
                Err(ReadError::NotFound) if directory.url.is_some() => continue,
                Ok((_, EntryKind::File)) => "is a file, not a directory".to_owned(),
                Err(error) => error.to_string(),
            };
            let Spanned { value: name, span } = &directory.path;
            let finding = match name.contains("://") {
                true => Finding::error(*span, "a catalog needs a directory to be fetched into")
                    .help("write `{path: DIRECTORY, url: URL}`"),
                false => Finding::error(*span, format!("the schema directory {name} {fault}")),
            };
            return Err(Box::new(finding));
        }
        Ok(())
    }

    /// `path` is relative to the project root.
    pub fn excludes(&self, path: &str) -> bool {
        self.exclude.iter().any(|pattern| pattern.covers(path))
    }

    /// Where the settings contracts lie in the project at `root`.
    pub fn contract_paths(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        self.settings.iter().map(|contract| path::join(root, &contract.value))
    }

    /// The configured severity of a rule, where the rule's own name beats its family's. `Some(None)` is off.
    pub fn level(&self, rule: &str) -> Option<Option<Severity>> {
        let named = |name: &str| {
            self.rules.iter().find(|(key, _)| key.value.trim_end_matches("/*") == name).map(|(_, level)| *level)
        };
        Some(match named(rule).or_else(|| named(rule.split('/').next()?))? {
            Level::Off => None,
            Level::Note => Some(Severity::Note),
            Level::Warning => Some(Severity::Warning),
            Level::Error => Some(Severity::Error),
        })
    }
}

/// The `version` of a file that users keep. Left out, it is 1.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct FormatVersion;

impl TryFrom<String> for FormatVersion {
    type Error = String;

    fn try_from(text: String) -> Result<FormatVersion, String> {
        match text.as_str() {
            "1" | "1.0" | "v1" => Ok(FormatVersion),
            _ => Err(format!("this seaworthy reads format version 1, not {text}")),
        }
    }
}

/// The major and minor version of Kubernetes or Flux.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Version(pub u32, pub u32);

impl Version {
    /// Reads "1.34", "v2.8.1" and "2.8.x".
    pub fn parse(text: &str) -> Option<Version> {
        let mut parts = text.trim().trim_start_matches(['v', 'V']).split('.').map(str::parse);
        Some(Version(parts.next()?.ok()?, parts.next()?.ok()?))
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}.{}", self.0, self.1)
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Version, String> {
        Version::parse(&text).ok_or_else(|| format!("`{text}` is not a version such as \"1.34\""))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Subnet(pub ipnet::IpNet);

impl TryFrom<String> for Subnet {
    type Error = String;

    fn try_from(text: String) -> Result<Subnet, String> {
        text.trim().parse().map(Subnet).map_err(|_| format!("`{text}` is not a subnet such as 10.96.0.0/12"))
    }
}

/// A glob in which `*` stops at a slash and `**` does not.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(GlobMatcher);

impl Pattern {
    pub fn text(&self) -> &str {
        self.0.glob().glob()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// Whether it matches `path` or a directory that holds it.
    pub fn covers(&self, path: &str) -> bool {
        self.matches(path) || path.match_indices('/').any(|(at, _)| self.matches(&path[..at]))
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Pattern, String> {
        let glob = GlobBuilder::new(text.trim_start_matches("./").trim_matches('/')).literal_separator(true).build();
        glob.map(|glob| Pattern(glob.compile_matcher()))
            .map_err(|error| format!("`{text}` is not a valid glob: {}", error.kind()))
    }
}

/// `Kind/namespace/name`, or `Kind/name` for any namespace or none. Each part is a glob.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct ObjectPattern {
    kind: Pattern,
    namespace: Option<Pattern>,
    name: Pattern,
}

impl ObjectPattern {
    /// An empty namespace is not known, and could be any.
    pub fn matches(&self, kind: &str, namespace: &str, name: &str) -> bool {
        self.name.matches(name) && self.matches_some(kind, namespace)
    }

    /// Whether it matches an object of this kind in this namespace, under some name.
    pub fn matches_some(&self, kind: &str, namespace: &str) -> bool {
        self.kind.matches(kind)
            && self.namespace.as_ref().is_none_or(|pattern| namespace.is_empty() || pattern.matches(namespace))
    }
}

impl TryFrom<String> for ObjectPattern {
    type Error = String;

    fn try_from(text: String) -> Result<ObjectPattern, String> {
        let part = |text: &str| Pattern::try_from(text.to_owned());
        match text.split('/').collect::<Vec<_>>()[..] {
            [kind, name] => Ok(ObjectPattern { kind: part(kind)?, namespace: None, name: part(name)? }),
            [kind, namespace, name] => {
                Ok(ObjectPattern { kind: part(kind)?, namespace: Some(part(namespace)?), name: part(name)? })
            }
            _ => Err(format!("`{text}` is not of the form Kind/namespace/name or Kind/name")),
        }
    }
}

fn locate_chart_directory(files: &Files, directory: &Spanned<String>) -> Result<PathBuf, Box<Finding>> {
    match files.locate(&path::join(files.root(), &directory.value)) {
        Ok((real, _)) => Ok(real),
        Err(error) => {
            let finding = Finding::error(directory.span, format!("the chart directory {} {error}", directory.value));
            let help = (error == ReadError::Outside).then(|| "name it on the command line with --charts".to_owned());
            Err(Box::new(finding.maybe_help(help)))
        }
    }
}
