//! Decides what the targets are.

use std::collections::BTreeMap;

use super::{Options, Target, TargetKind};
use crate::config::Config;
use crate::gitops::Unit;
use crate::model::{Index, Object};
use crate::scan::{Scan, manifest};
use crate::workspace::Workspace;

pub fn discover(workspace: &Workspace, config: &Config, _options: &Options, scan: &Scan) -> Vec<Target> {
    let mut groups: BTreeMap<String, Target> = BTreeMap::new();
    for (path, _) in &scan.manifests {
        let shown = workspace.files.display(path);
        let name = shown.split_once('/').map_or(".", |(top, _)| top);
        let target = groups.entry(name.to_owned()).or_insert_with(|| Target {
            name: name.to_owned(),
            kind: TargetKind::Manifests,
            path: workspace.files.root().join(name),
            index: Index::new(&config.external),
            units: vec![Unit::default()],
        });
        let Ok(parsed) = workspace.yaml(path) else { continue };
        target.units[0].problems.extend(parsed.problems.iter().cloned());
        for document in &parsed.documents {
            for object in manifest::objects_in(&document.data()) {
                target.index.add(Object::new(object.clone(), "", 0));
            }
        }
    }
    groups.into_values().collect()
}
