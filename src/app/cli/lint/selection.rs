//! Decides which of a project's findings are reported: by the paths, the baseline, `--since` and `--notes`.

use std::path::PathBuf;

use super::Arguments;
use crate::analysis::Analysis;
use crate::app::console::{CommandError, Console};
use crate::app::open::revision;
use crate::base::diagnostic::Severity;
use crate::lint::since::Before;
use crate::lint::{self, Report, baseline};
use crate::project::Host;

pub struct Selection {
    /// Real paths. Empty for the whole project.
    pub paths: Vec<PathBuf>,
    with_notes: bool,
    baseline: baseline::Baseline,
    before: Option<Before>,
}

impl Selection {
    pub fn new(
        host: &Host,
        arguments: &Arguments,
        paths: Vec<PathBuf>,
        console: &mut Console,
    ) -> Result<Selection, CommandError> {
        let files = host.files();
        if let Some(outside) = paths.iter().find(|path| !path.starts_with(files.root())) {
            let message = format!("{} is not in the project at {}", outside.display(), files.root().display());
            return Err(CommandError::Message(message));
        }
        let mut selection =
            Selection { paths, with_notes: arguments.notes, baseline: Default::default(), before: None };
        if !arguments.reads_standard_input() && !arguments.write_baseline && !arguments.no_baseline {
            selection.baseline = baseline::load(files).map_err(|finding| console.refuse(files, &finding))?;
        }
        if let Some(name) = &arguments.since {
            let project = revision::open(host, name, &arguments.project, console)?.project(host)?;
            selection.before = Some(Before {
                report: lint::lint(&Analysis::new(&project)),
                targets: project.targets.iter().map(|target| target.name.clone()).collect(),
                workspace: project.workspace.clone(),
            });
        }
        Ok(selection)
    }

    pub fn lint(&self, analysis: &Analysis) -> Report {
        let project = analysis.project;
        let files = &project.workspace.files;
        let mut report = lint::lint(analysis);
        let earlier = match &self.before {
            Some(before) => before.known(files, &mut report),
            None => Vec::new(),
        };
        report.keep_new(files, &self.baseline, &earlier);
        if !self.paths.is_empty() {
            report.keep_touching(project, &self.paths);
        }
        report.findings.retain(|reported| self.with_notes || reported.finding.severity > Severity::Note);
        lint::fix::withdraw_from_shared_files(project, &mut report);
        report
    }
}
