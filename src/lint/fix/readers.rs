//! Keeps a fix from changing a target in which the line was right.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::diagnostic::Safety;
use crate::base::source::path;
use crate::lint::{Report, Reported};
use crate::project::Project;

/// What every release of a chart reads.
const CHART_PARTS: [&str; 6] = ["Chart.yaml", "values.yaml", "templates", "crds", "charts", "files"];

/// For each file or chart, the units that read it, as the name of a target and a position in its units.
type Readers<'a> = FxHashMap<&'a Path, Vec<(&'a str, usize)>>;

/// Takes the fix from each finding whose file is also read where the finding does not show.
pub fn withdraw_from_shared_files(project: &Project, report: &mut Report) {
    let readers = std::cell::LazyCell::new(|| readers(project));
    for reported in &mut report.findings {
        // A finding without a target is about the text itself, such as a comment or a README.
        let is_at_stake = reported.finding.fix.is_some() && !reported.targets.is_empty();
        if is_at_stake && may_be_right_somewhere(project, &readers, reported) {
            reported.finding.fix = None;
        }
    }
}

fn readers<'a>(project: &'a Project) -> Readers<'a> {
    let mut readers = Readers::default();
    for target in &project.targets {
        for (position, unit) in target.units.iter().enumerate() {
            for file in &unit.files {
                readers.entry(file).or_default().push((&target.name, position));
            }
        }
    }
    readers
}

fn may_be_right_somewhere(project: &Project, readers: &Readers, reported: &Reported) -> bool {
    let Some(fix) = &reported.finding.fix else { return false };
    let mut units: BTreeMap<&str, FxHashSet<usize>> = BTreeMap::new();
    for file in fix.edits.iter().filter_map(|edit| project.workspace.files.of(edit.span)) {
        // A chart is listed as its directory, where it may also keep files of values that only some releases use.
        let parts = file.path.ancestors().filter(|part| CHART_PARTS.contains(&path::name(part)));
        let listed_as = parts.map(path::parent).chain([file.path.as_path()]);
        for (target, position) in listed_as.filter_map(|path| readers.get(path)).flatten() {
            units.entry(target).or_default().insert(*position);
        }
    }
    // A finding does not say in which units of a target it shows, and a name may be right in one of them.
    units.iter().any(|(target, positions)| {
        !reported.targets.contains(*target) || (fix.safety == Safety::Unsafe && positions.len() > 1)
    })
}
