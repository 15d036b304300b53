//! Weighs the evidence on a path that no cluster reaches.
//!
//! The config comes first. Then comes structure: who names the path, and as what. A name comes last.

mod charts;
mod content;
mod names;
#[cfg(test)]
mod tests;
mod tools;

pub use tools::claims;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

pub use charts::{of_chart, rule_out_lint_values};
pub use content::{of_emptied, of_objects, of_output, of_problems};

use super::scan::Scan;
use super::standing::{Evidence, Reason, Standing};
use crate::base::config::{Config, Pattern};
use crate::base::source::{File, Files, path};
use crate::base::workspace::Workspace;
use crate::base::yaml::Spanned;
use crate::deploy::{Mention, Procedure, Role};
use crate::render::manifest;
use names::Names;

/// `flux bootstrap` writes these beside a kustomization that is there already.
const BOOTSTRAP_FILES: [&str; 2] = ["flux-system/gotk-components.yaml", "flux-system/gotk-sync.yaml"];

pub struct Judge<'a> {
    workspace: &'a Workspace,
    config: &'a Config,
    scan: &'a Scan,
    /// What scripts and the like name, each with the title of its procedure.
    mentions: FxHashMap<&'a Path, Vec<(&'a Mention, String)>>,
    /// What the files of test runners and template engines name.
    claimed: FxHashMap<PathBuf, Evidence>,
    names: Names<'a>,
    /// The files that define a plugin of Argo CD. They are sought only once a file is missing.
    plugins: OnceLock<Vec<Arc<File>>>,
    only_lints_charts: OnceLock<bool>,
}

impl<'a> Judge<'a> {
    /// `claimed` is what [`claims`] gives.
    pub fn new(
        workspace: &'a Workspace,
        config: &'a Config,
        scan: &'a Scan,
        procedures: &'a [Procedure],
        claimed: FxHashMap<PathBuf, Evidence>,
    ) -> Judge<'a> {
        let mut mentions: FxHashMap<&Path, Vec<_>> = FxHashMap::default();
        for procedure in procedures {
            for mention in &procedure.mentions {
                mentions.entry(&mention.path).or_default().push((mention, procedure.title(&workspace.files)));
            }
        }
        Judge {
            workspace,
            config,
            scan,
            mentions,
            claimed,
            names: Names::new(workspace, scan),
            plugins: OnceLock::new(),
            only_lints_charts: OnceLock::new(),
        }
    }

    /// The evidence on a kustomization's or a chart's directory. None if there is none either way.
    pub fn of_directory(&self, directory: &Path) -> Option<Evidence> {
        self.configured(directory)
            .or_else(|| self.by_procedure(directory))
            .or_else(|| self.by_tool(directory))
            .or_else(|| self.names.of_directory(directory))
    }

    /// The evidence on a manifest that no kustomization uses. None if there is none either way.
    pub fn of_file(&self, file: &Path) -> Option<Evidence> {
        // Whoever applies a kustomization's directory builds it, and so leaves out what it does not list.
        let is_kustomization =
            |path: &Path| self.scan.kustomizations.binary_search_by(|it| it.as_path().cmp(path)).is_ok();
        let mut holders = file.ancestors().take(2).filter(|path| !is_kustomization(path));
        self.configured(file)
            .or_else(|| self.claimed.get(file).cloned())
            .or_else(|| content::of_file(self.workspace, file))
            .or_else(|| holders.find_map(|path| self.by_procedure(path)))
            .or_else(|| content::of_saved_output(&self.workspace.files, file))
            .or_else(|| self.by_tool(file))
            .or_else(|| self.names.of_file(file))
    }

    /// Why the script, helmfile or module at `path` deploys nothing, if it does not.
    pub fn against_procedure(&self, path: &Path) -> Option<Evidence> {
        let evidence = self
            .configured(path)
            .or_else(|| self.by_tool(path))
            .or_else(|| self.names.of_directory(path::parent(path)))?;
        (evidence.standing() == Standing::NotDeployed).then_some(evidence)
    }

    pub fn configured(&self, path: &Path) -> Option<Evidence> {
        configured(self.config, &self.workspace.files, path)
    }

    /// The first procedure that names `path` in this role, by its title, and where it does.
    pub fn mention(&self, path: &Path, role: Role) -> Option<(&Mention, &str)> {
        let (mention, title) = self.mentions.get(path)?.iter().find(|(mention, _)| mention.role == role)?;
        Some((mention, title))
    }

    /// What writes the file at `path` before a build. A plugin of Argo CD runs in the directory of any app.
    pub fn writer_of(&self, path: &Path) -> Option<String> {
        let is_bootstrap_directory =
            path.ends_with("flux-system") && path::parent(path::parent(path)).ends_with("clusters");
        if is_bootstrap_directory || BOOTSTRAP_FILES.iter().any(|file| path.ends_with(file)) {
            return Some("`flux bootstrap`".to_owned());
        }
        if let Some((_, title)) = self.mention(path, Role::Written) {
            return Some(title.to_owned());
        }
        let plugin = self.plugins().iter().find(|file| content::redirects_to(&file.text, path::name(path)))?;
        Some(format!("the plugin in {}", self.workspace.files.display(&plugin.path)))
    }

    /// Whether the `ci/` files of the chart in `directory` may lack what an installation needs: chart-testing adds
    /// values to them, or the pipelines never have it install them.
    pub fn has_partial_ci_values(&self, directory: &Path) -> bool {
        directory.ancestors().any(|it| self.mention(it, Role::GivenTestValues).is_some())
            || *self.only_lints_charts.get_or_init(|| charts::are_only_linted(&self.workspace.files, self.scan))
    }

    fn plugins(&self) -> &[Arc<File>] {
        self.plugins.get_or_init(|| {
            let paths = self.scan.files.iter().filter(|path| manifest::has_manifest_extension(path));
            let files = paths.filter_map(|path| self.workspace.files.read(path).ok());
            files.filter(|file| content::defines_plugin(&file.text)).collect()
        })
    }

    /// The directories that procedures push as OCI artifacts, sorted.
    pub fn artifacts(&self) -> Vec<(PathBuf, Evidence)> {
        let mut artifacts = Vec::new();
        for (mention, title) in self.mentions.keys().filter_map(|path| self.mention(path, Role::Pushed)) {
            let evidence = Evidence { reason: Reason::PushedBy(title.to_owned()), span: mention.span };
            artifacts.push((mention.path.clone(), evidence));
        }
        artifacts.sort_by(|a, b| a.0.cmp(&b.0));
        artifacts
    }

    fn by_procedure(&self, path: &Path) -> Option<Evidence> {
        if let Some((mention, title)) = self.mention(path, Role::Applied) {
            return Some(Evidence { reason: Reason::AppliedBy(title.to_owned()), span: mention.span });
        }
        self.mentions.get(path)?.iter().find_map(|(mention, _)| {
            let reason = match mention.role {
                Role::BundleInput => Reason::BundleInput,
                Role::Template(tool) => Reason::Template(tool),
                Role::Applied
                | Role::Edited
                | Role::Pushed
                | Role::GivenValues
                | Role::GivenTestValues
                | Role::Written => return None,
            };
            Some(Evidence { reason, span: mention.span })
        })
    }

    /// What a tool's own file says of a directory above `path`.
    fn by_tool(&self, path: &Path) -> Option<Evidence> {
        // A test that lies beside a kustomization is about that kustomization, so only a template claims its own.
        let own = self.claimed.get(path).filter(|evidence| !matches!(evidence.reason, Reason::TestData(_)));
        own.or_else(|| path.ancestors().skip(1).find_map(|directory| self.claimed.get(directory))).cloned()
    }
}

/// What the config's `deployed` and `notDeployed` say. Where both cover a path, the longer pattern counts.
pub fn configured(config: &Config, files: &Files, path: &Path) -> Option<Evidence> {
    if config.deployed.is_empty() && config.not_deployed.is_empty() {
        return None;
    }
    let shown = files.display(path);
    let deployed = longest_match(&config.deployed, &shown).map(|it| (it, Reason::ListedAsDeployed));
    let not_deployed = longest_match(&config.not_deployed, &shown).map(|it| (it, Reason::ListedAsNotDeployed));
    let (pattern, reason) = deployed.into_iter().chain(not_deployed).max_by_key(|(it, _)| it.value.text().len())?;
    Some(Evidence { reason, span: pattern.span })
}

/// `dir/**` also covers `dir` itself, since that is what a kustomization or a chart is known by.
fn longest_match<'a>(patterns: &'a [Spanned<Pattern>], path: &str) -> Option<&'a Spanned<Pattern>> {
    let inside = format!("{path}/");
    let matching = patterns.iter().filter(|pattern| {
        pattern.value.covers(path) || (pattern.value.text().ends_with("**") && pattern.value.matches(&inside))
    });
    matching.max_by_key(|pattern| pattern.value.text().len())
}
