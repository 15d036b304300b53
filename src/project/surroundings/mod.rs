//! Adds to each target what no manifest of it defines: the cluster's own objects, and what scripts,
//! Jobs, helmfile and Terraform make.

mod distribution;
mod helmfile;
mod terraform;

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Project, Target};
use crate::analysis::requests::Planner;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::{Index, Object, RuntimeObject};
use distribution::Distributions;

pub fn add(project: &mut Project, by_scripts: Creations) {
    let shared = &*project;
    let (((by_terraform, unchecked), distributions), by_pods) = rayon::join(
        || rayon::join(|| terraform::creations(shared), || Distributions::read(shared)),
        || shared.targets.par_iter().map(|target| made_by_pods(shared, target)).collect::<Vec<_>>(),
    );
    let by_helmfiles = helmfile::creations(shared);
    if let Some(unit) = project.targets.iter_mut().flat_map(|target| &mut target.units).next() {
        unit.unchecked.extend(unchecked);
    }
    let mut outside = Index::default();
    let all = [("script", by_scripts), ("Terraform module", by_terraform), ("helmfile", by_helmfiles)];
    for (kind, (path, made)) in all.into_iter().flat_map(|(kind, all)| all.into_iter().map(move |it| (kind, it))) {
        add_maker(&mut outside, maker(kind, &project.workspace.files.display(&path), Node::default()), made);
    }
    let outside = Arc::new(outside);
    for (target, by_pods) in project.targets.iter_mut().zip(by_pods) {
        by_pods.into_iter().for_each(|(position, made)| target.index.add_made(position, made));
        let distribution = distributions.of(target);
        let stated = &project.config.service_subnet;
        target.index.service_subnets = if stated.is_empty() { distribution.subnets.clone() } else { stated.to_vec() };
        target.index.add_surroundings(distribution.objects.clone());
        target.index.add_surroundings(outside.clone());
    }
}

/// What some files make, by file or directory.
type Creations = Vec<(PathBuf, Vec<RuntimeObject>)>;

/// Each with the position of its maker.
fn made_by_pods(project: &Project, target: &Target) -> Vec<(usize, RuntimeObject)> {
    let index = &target.index;
    let planner = Planner::new(project, &target.index);
    let pods = index.objects().iter().enumerate().filter_map(|(at, object)| Some((at, object, index.pod(object)?)));
    pods.flat_map(|(at, object, pod)| planner.created_by(object, pod).into_iter().map(move |made| (at, made))).collect()
}

/// Stands for something that makes objects but is none itself, so that a finding can name it.
fn maker(kind: &str, name: &str, disabled: Node) -> Object {
    let text = |text: &str| Node::string(text, Span::NONE);
    let metadata = Node::fields([("name", text(name))], Span::NONE);
    let fields =
        [("apiVersion", text("seaworthy/v1")), ("kind", text(kind)), ("metadata", metadata), ("disabled", disabled)];
    Object::new(Node::fields(fields, Span::NONE), "", 0)
}

fn add_maker(index: &mut Index, maker: Object, made: Vec<RuntimeObject>) {
    let position = index.objects().len();
    index.add(maker);
    made.into_iter().for_each(|made| index.add_made(position, made));
}
