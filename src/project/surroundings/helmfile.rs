//! The namespaces that helmfile makes for its releases, which it does unless told not to.
//!
//! A helmfile is a template, so its lines are read and not its YAML.

use std::path::PathBuf;

use super::Creations;
use crate::base::config::KindName;
use crate::base::source::path;
use crate::base::yaml::Spanned;
use crate::model::RuntimeObject;
use crate::project::Project;

pub fn creations(project: &Project) -> Creations {
    let of_file = |place: &PathBuf| {
        let is_helmfile =
            path::name(place).contains("helmfile") || path::name(path::parent(place)).starts_with("helmfile");
        let file = is_helmfile.then(|| project.workspace.files.read(place).ok())??;
        if file.text.contains("createNamespace: false") {
            return None;
        }
        let releases = file.text.lines().skip_while(|line| !line.starts_with("releases:"));
        let names = releases.filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("namespace:"));
        let made = names.filter_map(|rest| {
            let name = rest.split_whitespace().next()?.trim_matches(['"', '\'']);
            RuntimeObject::outside(
                KindName::of("Namespace"),
                "",
                Spanned { value: name.into(), span: file.span(0..0) },
                None,
            )
        });
        Some((place.clone(), made.collect()))
    };
    project.scan.files.iter().filter_map(of_file).collect()
}
