//! Adds to each target what no manifest of it defines: the cluster's own objects, and what scripts,
//! Jobs, helmfile and Terraform make.

mod distribution;

use std::sync::Arc;

use super::target::Target;
use crate::base::config::Config;
use crate::base::source::Span;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::deploy::{Procedure, scripts};
use crate::model::{Index, Object, RuntimeObject};
use distribution::Distributions;

/// What is in a cluster before a target is applied to it.
pub struct Surroundings {
    distributions: Distributions,
    /// What procedures make.
    outside: Arc<Index>,
}

impl Surroundings {
    pub fn new(project: &super::Project, procedures: &[Procedure]) -> Surroundings {
        let mut outside = Index::default();
        for procedure in procedures.iter().filter(|procedure| !procedure.creates.is_empty()) {
            let position = outside.objects().len();
            outside.add(maker(procedure.noun, &project.workspace.files.display(&procedure.path), Node::default()));
            for made in &procedure.creates {
                outside.add_runtime_object(position, made.clone());
            }
        }
        Surroundings { distributions: Distributions::read(project), outside: Arc::new(outside) }
    }

    pub fn add_to(&self, target: &mut Target, workspace: &Workspace, config: &Config) {
        for (position, made) in made_by_pods(workspace, &target.index) {
            target.index.add_runtime_object(position, made);
        }
        let distribution = self.distributions.of(target);
        let stated = &config.service_subnet;
        target.index.service_subnets = if stated.is_empty() { distribution.subnets.clone() } else { stated.to_vec() };
        target.index.add_surroundings(distribution.objects.clone());
        target.index.add_surroundings(self.outside.clone());
    }
}

/// What the commands in a target's pods create, each with the position of its workload.
fn made_by_pods(workspace: &Workspace, index: &Index) -> Vec<(usize, RuntimeObject)> {
    let mut all = Vec::new();
    for (position, object) in index.objects().iter().enumerate() {
        let Some(pod) = index.pod(object) else { continue };
        let created = scripts::created_by_pod(workspace, index, object, pod);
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
