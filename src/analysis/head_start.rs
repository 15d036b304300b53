//! What a `lint` begins while its project is still being rendered. It changes when work is done, and no result.

use std::path::PathBuf;

use super::requests::edits;
use super::unread;
use crate::base::memo::ByType;
use crate::base::workspace::Workspace;
use crate::model;
use crate::project::HeadStart;

pub const HEAD_START: HeadStart = HeadStart { follows: edits::may_edit, derive };

fn derive(workspace: &Workspace, files: &[PathBuf], derived: &ByType) {
    unread::find_matches(&workspace.files, files, derived);
    // Nothing waits for this, since a small project may need none of the tables.
    rayon::spawn(model::read_tables);
}
