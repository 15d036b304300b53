//! A ValidatingAdmissionPolicy of the target objects to one of its objects.

use crate::admission::{Cluster, admit};
use crate::rules::Output;
use crate::targets::{Project, Target, TargetKind};

pub fn check(project: &Project, target: &Target, output: &mut Output) {
    let with_defaults = project.defaulter(target);
    let appliers = target.units.iter().map(|unit| unit.declared_by.as_ref()).collect();
    let is_complete = target.kind == TargetKind::Cluster;
    let verdict = admit(&Cluster { index: &target.index, is_complete, appliers, with_defaults: &with_defaults });
    verdict.findings.into_iter().for_each(|finding| output.add(finding));
    output.unchecked.extend(verdict.unchecked);
}
