//! What the project's scripts and pipelines run when they are started at the root. Each is followed once, for all rules.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use crate::base::crash;
use crate::base::directories;
use crate::base::memo::Memo;
use crate::base::source::{File, FileId};
use crate::base::workspace::Workspace;
use crate::lang::shell::{Format, Shell, Trace};

#[derive(Default)]
pub struct Traces(Memo<FileId, Arc<Trace>>);

impl Traces {
    pub fn of(&self, workspace: &Workspace, file: &Arc<File>) -> Arc<Trace> {
        self.0.get_or_wait(&file.id, || {
            let mut shell = Shell::at_root(workspace);
            shell.run_file(file);
            Arc::new(shell.finish())
        })
    }

    /// Follows the pipelines among `scripts` whose text passes `is_wanted`. A rule that asks for one that panics
    /// reports that.
    pub(super) fn prepare(&self, workspace: &Workspace, scripts: &[PathBuf], is_wanted: fn(&str) -> bool) {
        let files = &workspace.files;
        let pipelines = scripts.par_iter().filter(|path| {
            Format::of(path) == Some(Format::Pipeline) && !directories::is_for_tests(&files.display(path))
        });
        pipelines.filter_map(|path| files.read(path).ok()).filter(|file| is_wanted(&file.text)).for_each(|file| {
            crash::catch(|| self.of(workspace, &file));
        });
    }
}
