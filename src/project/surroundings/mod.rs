//! Adds to each target what no manifest of it defines: the cluster's own objects, and what scripts,
//! Jobs, helmfile and Terraform make.

mod distribution;

use std::sync::Arc;

use rayon::prelude::*;

use super::{Project, Target};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::deploy::{Procedure, scripts};
use crate::model::{Index, Object, RuntimeObject};
use distribution::Distributions;

pub fn add(project: &mut Project, procedures: Vec<Procedure>) {
    let shared = &*project;
    let (distributions, by_pods) = rayon::join(
        || Distributions::read(shared),
        || shared.targets.par_iter().map(|target| made_by_pods(shared, target)).collect::<Vec<_>>(),
    );
    let mut outside = Index::default();
    for Procedure { noun, path, creates, unchecked } in procedures {
        if let Some(unit) = project.targets.iter_mut().flat_map(|target| &mut target.units).next() {
            unit.unchecked.extend(unchecked);
        }
        add_maker(&mut outside, maker(noun, &project.workspace.files.display(&path), Node::default()), creates);
    }
    let outside = Arc::new(outside);
    for (target, by_pods) in project.targets.iter_mut().zip(by_pods) {
        by_pods.into_iter().for_each(|(position, made)| target.index.add_runtime_object(position, made));
        let distribution = distributions.of(target);
        let stated = &project.config.service_subnet;
        target.index.service_subnets = if stated.is_empty() { distribution.subnets.clone() } else { stated.to_vec() };
        target.index.add_surroundings(distribution.objects.clone());
        target.index.add_surroundings(outside.clone());
    }
}

/// What the commands in a target's pods create, each with the position of its workload.
fn made_by_pods(project: &Project, target: &Target) -> Vec<(usize, RuntimeObject)> {
    let index = &target.index;
    let mut all = Vec::new();
    for (position, object) in index.objects().iter().enumerate() {
        let Some(pod) = index.pod(object) else { continue };
        let created = scripts::created_by_pod(&project.workspace, index, object, pod);
        all.extend(created.into_iter().map(|made| (position, made)));
    }
    all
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
    made.into_iter().for_each(|made| index.add_runtime_object(position, made));
}
