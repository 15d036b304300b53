//! Decides which of a project's findings are reported: by the paths, the targets, the baseline, `--since` and `--notes`.

use std::path::PathBuf;

use super::Arguments;
use crate::analysis::Analysis;
use crate::app::console::{CommandError, Console};
use crate::app::open::{self, revision};
use crate::base::diagnostic::Severity;
use crate::lint::since::Before;
use crate::lint::{self, Report, baseline};
use crate::project::{Host, Project, Target};

pub struct Selection {
    /// Real paths. Empty for the whole project.
    pub paths: Vec<PathBuf>,
    /// Empty for all.
    target_names: Vec<String>,
    with_notes: bool,
    baseline: baseline::Baseline,
    before: Option<Before>,
}

impl Selection {
    /// With `--fetch`, this also downloads what `host` and the earlier revision lack.
    pub fn new(
        host: &mut Host,
        arguments: &Arguments,
        paths: Vec<PathBuf>,
        console: &mut Console,
    ) -> Result<Selection, CommandError> {
        let files = host.files();
        if let Some(outside) = paths.iter().find(|path| !path.starts_with(files.root())) {
            let message = format!("{} is not in the project at {}", outside.display(), files.root().display());
            return Err(CommandError::Message(message));
        }
        let mut selection = Selection {
            paths,
            target_names: arguments.targets.clone(),
            with_notes: arguments.notes,
            baseline: Default::default(),
            before: None,
        };
        if !arguments.reads_standard_input() && !arguments.write_baseline && !arguments.no_baseline {
            selection.baseline = baseline::load(files).map_err(|finding| console.refuse(files, &finding))?;
        }
        let open = |name: &String| revision::open(host, name, &arguments.project, console);
        let mut earlier = arguments.since.as_ref().map(open).transpose()?;
        arguments.on_demand.complete(host, earlier.as_mut().map(|it| &mut it.host), &arguments.project, console)?;
        if let Some(earlier) = earlier {
            let project = earlier.project(host)?;
            selection.before = Some(Before { report: lint::lint(&Analysis::new(&project)), project });
        }
        Ok(selection)
    }

    pub fn analyse<'p>(&'p self, project: &'p Project) -> Analysis<'p> {
        Analysis::since(project, self.before.as_ref().map(|before| &before.project))
    }

    /// Those that are named, or else all.
    pub fn targets<'p>(&self, project: &'p Project) -> Result<Vec<&'p Target>, CommandError> {
        let mut names = Vec::new();
        for name in &self.target_names {
            names.push(&project.target(name).ok_or_else(|| open::no_such_target(name, project))?.name);
        }
        Ok(project.targets.iter().filter(|target| names.is_empty() || names.contains(&&target.name)).collect())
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
        if !self.target_names.is_empty() {
            report.keep_targets(analysis, &self.targets(project).unwrap_or_default());
        }
        report.findings.retain(|reported| self.with_notes || reported.finding.severity > Severity::Note);
        lint::fix::withdraw_from_shared_files(project, &mut report);
        report
    }
}
