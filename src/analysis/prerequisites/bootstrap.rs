//! What a cluster has before Flux or Argo CD starts, going by the words of the files that set it up.
//!
//! Such files are templates and scripts of many tools. Reading words may take too much for installed,
//! which costs a finding at worst.

use std::ffi::OsStr;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use smol_str::SmolStr;

use super::providers::api_matches;
use crate::base::directories::is_sample;
use crate::base::{text, yaml};
use crate::lang::markdown;
use crate::project::{Project, TargetKind};

/// The table `rules/tables/bootstrap.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    namespaces: FxHashSet<String>,
    deployer_apis: Vec<String>,
    setup_paths: Vec<String>,
    release_list_paths: Vec<String>,
    script_endings: Vec<String>,
    script_paths: Vec<String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/bootstrap.yaml")));

pub fn is_initial_namespace(name: &str) -> bool {
    TABLE.namespaces.contains(name)
}

/// Whether the kind comes with the controller that reconciles the cluster.
pub fn is_deployer_api(group: &str, kind: &str) -> bool {
    TABLE.deployer_apis.iter().any(|pattern| api_matches(pattern, group, kind))
}

#[derive(Default)]
pub struct Bootstrap {
    /// The words of the lines that name a chart, a release, a CRD or a URL.
    installed: FxHashSet<SmolStr>,
    /// The words that may be the name of a namespace, a ConfigMap or a Secret.
    mentioned: FxHashSet<SmolStr>,
}

/// What a file's path says about its content.
struct FileRole {
    /// All of the file is about setting up the cluster.
    is_setup: bool,
    is_release_list: bool,
    is_terraform: bool,
    is_script: bool,
}

impl FileRole {
    /// `path` is relative, and in lower case.
    fn of(path: &str) -> FileRole {
        let is_release_list = contains_any(path, &TABLE.release_list_paths);
        FileRole {
            is_setup: is_release_list || contains_any(path, &TABLE.setup_paths),
            is_release_list,
            is_terraform: path.ends_with(".tf"),
            is_script: TABLE.script_endings.iter().any(|ending| path.ends_with(ending))
                || contains_any(path, &TABLE.script_paths),
        }
    }
}

impl Bootstrap {
    pub fn read(project: &Project) -> Bootstrap {
        let files = &project.workspace.files;
        let clusters = project.targets.iter().filter(|target| target.kind == TargetKind::Cluster);
        let deployed: FxHashSet<&OsStr> = clusters
            .flat_map(|target| &target.units)
            .flat_map(|unit| &unit.files)
            .map(|file| file.as_os_str())
            .collect();
        let mut bootstrap = Bootstrap::default();
        for path in &project.scan.files {
            if markdown::is_page(path) || deployed.contains(path.as_os_str()) {
                continue;
            }
            let relative = files.display(path).to_lowercase();
            let role = FileRole::of(&relative);
            let always_counts = role.is_setup || role.is_terraform;
            if (always_counts || (role.is_script && !is_sample(&relative)))
                && let Ok(file) = files.read(path)
                && (always_counts || may_install(&file.text))
            {
                bootstrap.add_file(&role, &file.text);
            }
        }
        bootstrap
    }

    fn add_file(&mut self, role: &FileRole, text: &str) {
        let lists_releases =
            role.is_release_list || (role.is_setup && text.lines().any(|line| line.starts_with("releases:")));
        let defines_crds = role.is_setup && text.contains("kind: CustomResourceDefinition");
        for line in text::joined_lines(text) {
            let line = line.trim_start_matches([' ', '\t', '-']);
            if line.starts_with('#') {
                continue;
            }
            let installs = runs_installer(line)
                || ((role.is_setup || role.is_terraform) && line.starts_with("chart"))
                || (role.is_setup && line.contains("://"))
                || ((lists_releases || defines_crds) && line.starts_with("name:"));
            if installs {
                self.installed.extend(words(line));
            }
            if installs || role.is_setup || (role.is_terraform && line.starts_with("name ")) {
                self.mentioned.extend(words(line));
            }
        }
    }

    /// Whether the setup installs a CRD of this group, or something by one of these names.
    pub fn installs(&self, group: &str, names: &[&str]) -> bool {
        self.installed.iter().any(|word| {
            names.contains(&word.trim_end_matches(".yaml").trim_end_matches("crds").trim_end_matches(['-', '.']))
                || word.strip_suffix(group).is_some_and(|plural| plural.ends_with('.'))
        })
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.mentioned.contains(name)
    }
}

fn contains_any(text: &str, parts: &[impl AsRef<str>]) -> bool {
    parts.iter().any(|part| text.contains(part.as_ref()))
}

/// A cheap test of a whole script, which spares most scripts the reading of each line.
fn may_install(script: &str) -> bool {
    (script.contains("helm ") && contains_any(script, &[" install", " upgrade"]))
        || (script.contains("kubectl ") && contains_any(script, &[" apply", " create"]))
}

fn runs_installer(line: &str) -> bool {
    (text::contains_short(line, b"helm ") && contains_any(line, &[" install ", " upgrade "]))
        || (text::contains_short(line, b"kubectl ") && contains_any(line, &[" apply ", " create "]))
}

fn words(line: &str) -> impl Iterator<Item = SmolStr> {
    line.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '.')).map(SmolStr::new)
}
