//! The flags that the repository makes Argo CD pass to `kustomize build`.

use crate::project::Project;
use crate::render::manifest;

/// Matches both `kustomize.buildOptions` and the operator's `kustomizeBuildOptions`.
const SETTING: &str = "uildOptions";

/// Whether Argo CD lets a kustomization read files outside its directory.
///
/// The setting may stand in a ConfigMap, a patch or a chart's values, so the text is searched.
pub fn argo_lifts_load_restrictor(project: &Project) -> bool {
    let paths = project.scan.files.iter().filter(|path| manifest::has_manifest_extension(path));
    for file in paths.filter_map(|path| project.workspace.files.read(path).ok()) {
        if file.text.contains(SETTING) && file.text.lines().any(lifts_load_restrictor) {
            tracing::debug!(file = %file.path.display(), "Argo CD's build options lift the load restrictor");
            return true;
        }
    }
    false
}

fn lifts_load_restrictor(line: &str) -> bool {
    line.contains(SETTING) && (line.contains("LoadRestrictionsNone") || line.contains("load_restrictor"))
}
