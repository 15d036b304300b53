//! A ValidatingAdmissionPolicy of the target objects to one of its objects.

use crate::model::admission::{Cluster, admit};
use crate::project::{Project, Target, TargetKind};
use crate::rules::Output;

pub fn check(project: &Project, target: &Target, output: &mut Output) {
    let with_defaults = project.defaulter(target);
    let appliers = target.units.iter().map(|unit| unit.declared_by.as_ref()).collect();
    let is_complete = target.kind == TargetKind::Cluster;
    let verdict = admit(&Cluster { index: &target.index, is_complete, appliers, with_defaults: &with_defaults });
    verdict.findings.into_iter().for_each(|finding| output.add(finding));
    output.unchecked.extend(verdict.unchecked);
}
