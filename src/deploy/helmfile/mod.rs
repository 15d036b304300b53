//! helmfile: the namespaces that it makes for its releases, which it does unless told not to.
//!
//! A helmfile is a template, so its lines are read and not its YAML.

use std::path::Path;

use super::deployer::{Deployer, Mention, Procedure, Repository, Role};
use crate::base::config::KindName;
use crate::base::source::{File, path};
use crate::base::yaml::Spanned;
use crate::model::RuntimeObject;

pub struct Helmfile;

impl Deployer for Helmfile {
    fn procedures(&self, repository: &Repository) -> Vec<Procedure> {
        let paths = repository.files.iter().filter(|path| is_helmfile(path));
        let files = paths.filter_map(|path| repository.engines.workspace.files.read(path).ok());
        files
            .map(|file| Procedure {
                mentions: charts(&file),
                ..Procedure::new("helmfile", file.path.clone(), namespaces(&file))
            })
            .collect()
    }
}

fn is_helmfile(file: &Path) -> bool {
    path::name(file).contains("helmfile") || path::name(path::parent(file)).starts_with("helmfile")
}

fn namespaces(file: &File) -> Vec<RuntimeObject> {
    if file.text.contains("createNamespace: false") {
        return Vec::new();
    }
    let mut namespaces = Vec::new();
    for line in file.text.lines().skip_while(|line| !line.starts_with("releases:")) {
        let value = line.trim_start_matches([' ', '-']).strip_prefix("namespace:");
        if let Some(name) = value.and_then(|value| value.split_whitespace().next()) {
            let name = Spanned { value: name.trim_matches(['"', '\'']).into(), span: file.span(0..0) };
            namespaces.extend(RuntimeObject::outside(KindName::of("Namespace"), "", name, None));
        }
    }
    namespaces
}

/// The charts that the releases name by a path.
fn charts(file: &File) -> Vec<Mention> {
    let values = file.text.lines().filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("chart:"));
    let paths = values.map(|value| path::join(path::parent(&file.path), value.trim().trim_matches(['"', '\''])));
    paths.map(|path| Mention { path, role: Role::GivenValues, span: file.span(0..0) }).collect()
}
