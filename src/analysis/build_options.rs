//! The flags that the repository makes Argo CD pass to `kustomize build`, and its other settings.

use super::text_search::{any_setting, find_outside_comments, has_outside_comments, is_comment, setting_files};
use crate::base::diagnostic::Unchecked;
use crate::base::source::Span;
use crate::project::Project;

/// Matches both `kustomize.buildOptions` and the operator's `kustomizeBuildOptions`.
const SETTING: &str = "uildOptions";

/// Whether Argo CD passes a flag to `kustomize build`.
pub enum Flag {
    /// The value of the build options has it.
    Passed,
    /// It stands here, in a file that has the build options or a plugin, but is no part of the options' value.
    Possible(Span),
    Absent,
}

impl Flag {
    /// The entry for a finding that is kept back on the chance that Argo CD passes the flag `name`.
    pub fn unchecked(&self, name: &str) -> Option<Unchecked> {
        let Flag::Possible(span) = self else { return None };
        Some(Unchecked {
            what: format!("whether Argo CD builds with `{name}`"),
            reason: "a kustomization needs the flag, which stands here but not in `kustomize.buildOptions`".to_owned(),
            remedy: "check that the plugin or the setting that has it applies to the Application",
            span: *span,
        })
    }
}

/// The flag that lets a kustomization read files outside its directory.
pub fn no_load_restrictor(project: &Project) -> Flag {
    find_flag(project, &["LoadRestrictionsNone", "load_restrictor"])
}

pub fn enable_helm(project: &Project) -> Flag {
    find_flag(project, &["enable-helm"])
}

fn find_flag(project: &Project, spellings: &[&str]) -> Flag {
    let mut found = Flag::Absent;
    for file in setting_files(project) {
        let Some(place) = spellings.iter().find_map(|spelling| find_outside_comments(&file.text, spelling)) else {
            continue;
        };
        if option_lines(&file.text).iter().any(|line| spellings.iter().any(|spelling| line.contains(spelling))) {
            tracing::debug!("Argo CD's build options have `{}`", spellings[0]);
            return Flag::Passed;
        }
        let may_configure = has_outside_comments(&file.text, SETTING) || file.text.to_lowercase().contains("plugin");
        if may_configure && matches!(found, Flag::Absent) {
            found = Flag::Possible(file.span(place));
        }
    }
    found
}

/// The lines that set the build options: that of the key, those indented below it, and the `value` of a patch or `set`.
fn option_lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut key_column = None;
    for line in text.lines().filter(|line| !line.trim().is_empty() && !is_comment(line)) {
        let body = line.trim_start();
        let column = line.len() - body.len();
        key_column = key_column.filter(|key_column| column > *key_column || body.starts_with("value"));
        if line.contains(SETTING) {
            key_column = Some(column);
        }
        if key_column.is_some() {
            lines.push(line);
        }
    }
    lines
}

/// Whether the repository holds Argo CD's ConfigMap, or the operator's object for it.
pub fn has_argo_settings(project: &Project) -> bool {
    any_setting(project, |text| text.contains("name: argocd-cm") || text.lines().any(|line| line == "kind: ArgoCD"))
}

/// Whether some AppProjects inherit from others. The setting is a key, or the name of a generator's file.
pub fn argo_has_global_projects(project: &Project) -> bool {
    any_setting(project, |text| has_outside_comments(text, "globalProjects"))
}

/// Whether some AppProject takes Applications from other namespaces. A chart's values may say so too.
pub fn argo_admits_other_namespaces(project: &Project) -> bool {
    // The CRD of AppProject has the word too.
    any_setting(project, |text| has_outside_comments(text, "sourceNamespaces") && !text.contains("openAPIV3Schema"))
}
