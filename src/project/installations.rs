//! Puts what procedures install into targets.

use super::evidence::Judge;
use super::standing::{Evidence, Reason};
use super::target::{Target, TargetKind};
use super::written_files;
use crate::deploy::{Destination, Engines, Installation};

/// `installations` come with the titles of their procedures. Those that name one of `clusters` join it, and the
/// others are returned as new targets.
pub fn place(
    engines: &Engines,
    judge: &Judge,
    installations: Vec<(String, Installation)>,
    clusters: &mut [Target],
) -> Vec<Target> {
    let mut targets = Vec::new();
    for (procedure, Installation { name, path, span, is_applied, mut units }) in installations {
        for applied in &mut units {
            written_files::excuse(&engines.workspace.files, judge, &mut applied.unit);
        }
        if let Some(cluster) = clusters.iter_mut().find(|cluster| cluster.name == name) {
            for applied in units {
                cluster.add(applied);
            }
            continue;
        }
        let mut target = Target::new(TargetKind::Installation, name, &path, Destination::new(&engines.config));
        // A procedure that is itself an example deploys nothing.
        let file = engines.workspace.files.of(engines.workspace.files.origin(span).span);
        let against = file.and_then(|file| judge.against_procedure(&file.path));
        let reason = if is_applied { Reason::AppliedBy(procedure) } else { Reason::RenderedBy(procedure) };
        target.evidence = against.unwrap_or(Evidence { reason, span });
        for applied in units {
            target.add(applied);
        }
        targets.push(target);
    }
    targets
}
