//! What `lint --fix --dry-run` would change, as a unified diff without Secret values.

use std::io;

use codespan_reporting::term::termcolor::{Color, ColorSpec, WriteColor};
use similar::{Algorithm, ChangeTag, TextDiff};

use super::{one_line, printable};

/// A file before or after its fixes.
pub struct Side<'a> {
    pub text: &'a str,
    /// The same, with an asterisk for each byte of a secret value.
    pub masked: String,
}

pub fn write(out: &mut dyn WriteColor, name: &str, old: &Side, new: &Side) -> io::Result<()> {
    let [old_text, new_text] = [old.text, new.text].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    // Myers' algorithm takes time by the square of the number of fixes.
    let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_slices(&old_text, &new_text);
    let [mut old_masked, mut new_masked] =
        [old, new].map(|side| side.masked.split_inclusive('\n').map(Vec::from).collect::<Vec<Vec<u8>>>());
    for operation in diff.ops() {
        for (before, after) in operation.old_range().zip(operation.new_range()) {
            share_masks([old_text[before], new_text[after]], &mut old_masked[before], &mut new_masked[after]);
        }
    }
    writeln!(out, "--- a/{0}\n+++ b/{0}", one_line(name))?;
    for hunk in diff.unified_diff().context_radius(2).iter_hunks() {
        writeln!(out, "{}", hunk.header())?;
        for change in hunk.iter_changes() {
            let before = change.old_index().map(|at| &old_masked[at]);
            let after = change.new_index().map(|at| &new_masked[at]);
            let line = before.or(after).map(|line| String::from_utf8_lossy(line)).unwrap_or_default();
            let (sign, color) = match change.tag() {
                ChangeTag::Equal => (' ', None),
                ChangeTag::Delete => ('-', Some(Color::Red)),
                ChangeTag::Insert => ('+', Some(Color::Green)),
            };
            out.set_color(ColorSpec::new().set_fg(color))?;
            write!(out, "{sign}{}", printable(&line).trim_end_matches('\n'))?;
            out.reset()?;
            writeln!(out, "{}", if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file" })?;
        }
    }
    Ok(())
}

/// A fix can be what shows a value to be secret. So in the start and the end that two versions of a
/// line have in common, what either one hides is hidden in both.
fn share_masks([old_text, new_text]: [&str; 2], old: &mut [u8], new: &mut [u8]) {
    let start = old_text.bytes().zip(new_text.bytes()).take_while(|(a, b)| a == b).count();
    let end = old_text.bytes().rev().zip(new_text.bytes().rev()).take_while(|(a, b)| a == b).count();
    let from_start = (0..start).map(|at| (at, at));
    let from_end = (1..=end).map(|back| (old_text.len() - back, new_text.len() - back));
    for (before, after) in from_start.chain(from_end) {
        if old[before] == b'*' || new[after] == b'*' {
            old[before] = b'*';
            new[after] = b'*';
        }
    }
}
