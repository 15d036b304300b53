//! Sets up the admission pipeline of a target.

use super::Analysis;
use crate::base::diagnostic::Finding;
use crate::model::admission::{Cluster, Configured, Pipeline, Verdict};
use crate::model::policy::{self, View};
use crate::project::{Target, TargetKind};

impl Analysis<'_> {
    /// What admission says to the objects of a target.
    pub fn admit(&self, target: &Target) -> Verdict {
        self.with_admission(target, |mut pipeline| {
            // If they are there already, they are the same.
            let _ = self.of_target(target).policy_problems.set(std::mem::take(&mut pipeline.problems));
            pipeline.admit()
        })
    }

    /// Why the policies of a target do not compile.
    pub fn policy_problems(&self, target: &Target) -> &[Finding] {
        self.of_target(target).policy_problems.get_or_init(|| self.with_admission(target, |pipeline| pipeline.problems))
    }

    /// With the policies that the target deploys, and those of other engines that the config names.
    fn with_admission<T>(&self, target: &Target, body: impl FnOnce(Pipeline) -> T) -> T {
        let project = self.project;
        let files = &project.workspace.files;
        let with_defaults = self.defaulter(target);
        let mut cluster = Cluster {
            is_complete: target.kind == TargetKind::Cluster,
            appliers: target.units.iter().map(|unit| unit.declared_by.as_ref()).collect(),
            with_defaults: &with_defaults,
            ..Cluster::of(files, &target.index)
        };
        cluster.minor = target.platform.kubernetes.map_or(cluster.minor, |pin| pin.version.1);
        let view = &View::new(files, &project.config, &target.name, &target.index, &target.policy_inputs);
        let entries =
            project.policies().foreign.iter().filter(|entry| !entry.objects.is_empty() || !entry.rego.is_empty());
        let configured = entries.map(|entry| Configured {
            objects: &entry.objects,
            rego: entry.rego.iter().map(|file| &**file).collect(),
            severity: entry.severity,
            applies_to: Box::new(move |object| {
                policy::applies(std::slice::from_ref(&entry.matches), &entry.excludes, view, object)
            }),
        });
        body(Pipeline::new(&cluster, &configured.collect::<Vec<_>>()))
    }
}
