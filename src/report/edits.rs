//! What `lint --fix --dry-run` would change, as a unified diff without Secret values.

use std::io;

use codespan_reporting::term::termcolor::{Color, ColorSpec, WriteColor};
use similar::{ChangeTag, TextDiff};

use super::{one_line, printable};

/// A file before or after its fixes.
pub struct Side<'a> {
    pub text: &'a str,
    /// The same, with an asterisk for each byte of a secret value.
    pub masked: String,
}

impl Side<'_> {
    fn hidden(&self) -> impl Iterator<Item = &str> {
        let runs = self.masked.split(|c| c != '*').filter(|run| !run.is_empty());
        let start = |run: &str| run.as_ptr().addr() - self.masked.as_ptr().addr();
        runs.filter_map(move |run| self.text.get(start(run)..start(run) + run.len()))
    }
}

pub fn write(out: &mut dyn WriteColor, name: &str, old: &Side, new: &Side) -> io::Result<()> {
    let [old_text, new_text, old_masked, new_masked] =
        [old.text, new.text, &old.masked, &new.masked].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    // A fix can be what shows a value to be secret, so what either side hides is hidden on both.
    let hide = |line: &str, other: &Side| {
        let known = other.hidden().filter(|value| value.len() > 3);
        known.fold(line.to_owned(), |line, value| line.replace(value, &"*".repeat(value.len())))
    };
    writeln!(out, "--- a/{0}\n+++ b/{0}", one_line(name))?;
    for hunk in TextDiff::from_slices(&old_text, &new_text).unified_diff().context_radius(2).iter_hunks() {
        writeln!(out, "{}", hunk.header())?;
        for change in hunk.iter_changes() {
            let before = change.old_index().and_then(|at| old_masked.get(at)).copied().unwrap_or("");
            let after = change.new_index().and_then(|at| new_masked.get(at)).copied().unwrap_or("");
            let stars = |line: &str| line.matches('*').count();
            let (sign, color, line) = match change.tag() {
                ChangeTag::Equal => (' ', None, if stars(before) > stars(after) { before } else { after }.to_owned()),
                ChangeTag::Delete => ('-', Some(Color::Red), hide(before, new)),
                ChangeTag::Insert => ('+', Some(Color::Green), hide(after, old)),
            };
            out.set_color(ColorSpec::new().set_fg(color))?;
            write!(out, "{sign}{}", printable(&line).trim_end_matches('\n'))?;
            out.reset()?;
            writeln!(out, "{}", if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file" })?;
        }
    }
    Ok(())
}
