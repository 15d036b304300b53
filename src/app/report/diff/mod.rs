//! The formats of `seaworthy diff`. Text and Markdown show the same lines.

mod lines;
pub mod markdown;
mod sections;
pub mod text;

use std::io::{self, Write};

use serde::Serialize;

use super::{code, one_line, write_json};
use crate::analysis::diff::{Change, Diff, Summary, TargetDiff};
use crate::base::wording;

/// The old side, as the user named it and as git knows it.
#[derive(Serialize)]
pub struct Against<'a> {
    pub revision: &'a str,
    pub commit: &'a str,
}

/// Fields may be added, and none is ever renamed or removed.
pub fn json(out: &mut dyn Write, against: &Against, diff: &Diff) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<'a> {
        version: u32,
        #[serde(flatten)]
        against: &'a Against<'a>,
        #[serde(flatten)]
        diff: &'a Diff,
    }
    write_json(out, &Document { version: 1, against, diff })
}

impl Against<'_> {
    fn title(&self) -> String {
        let short = self.commit.get(..10).unwrap_or(self.commit);
        if self.commit.starts_with(self.revision) { short.to_owned() } else { format!("{} ({short})", self.revision) }
    }
}

fn touched(diff: &Diff) -> impl Iterator<Item = &TargetDiff> + Clone {
    diff.targets.iter().filter(|target| {
        target.change != Change::Unchanged && !(target.objects.is_empty() && target.unchecked.is_empty())
    })
}

/// "1 added, 0 removed, 2 changed in 1 of 3 targets; 0 rights gained, 1 lost; 0 hazards".
fn totals(diff: &Diff) -> String {
    let Summary { added, removed, changed, gained, lost, opened, closed, hazards, unchecked } = diff.summary;
    let flows = if opened + closed > 0 {
        format!("{} opened, {closed} closed; ", wording::count(opened, "flow"))
    } else {
        String::new()
    };
    format!(
        "{added} added, {removed} removed, {changed} changed in {} of {}; {} gained, {lost} lost; {flows}{}{}",
        touched(diff).count(),
        wording::count(diff.targets.len(), "target"),
        wording::count(gained, "right"),
        wording::count(hazards, "hazard"),
        if unchecked > 0 { format!("; {unchecked} unchecked") } else { String::new() },
    )
}

/// "No changes in 3 targets with 120 objects", if there are none.
fn nothing(diff: &Diff) -> Option<String> {
    let objects = wording::count(diff.targets.iter().map(|target| target.after).sum(), "object");
    let text = format!("No changes in {} with {objects}", wording::count(diff.targets.len(), "target"));
    (touched(diff).next().is_none() && diff.hazards.is_empty() && diff.upgrades.is_empty()).then_some(text)
}
