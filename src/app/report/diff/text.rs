//! A diff for the terminal, with the hazards last, where they stay in sight.

use std::io;

use codespan_reporting::term::termcolor::{Color, ColorSpec, WriteColor};

use super::lines::{self, Detail, Line, Sign};
use super::{Against, nothing, one_line, sections, totals};
use crate::analysis::diff::{Diff, RightDiff};

const BRIEF: Detail = Detail { fields: 40, lines: 20, width: 400 };

pub fn write(out: &mut dyn WriteColor, against: &Against, diff: &Diff, is_full: bool) -> io::Result<()> {
    if let Some(nothing) = nothing(diff) {
        return writeln!(out, "{nothing} since {}.", one_line(&against.title()));
    }
    section(out, "upgrades", diff.upgrades.iter().flat_map(lines::upgrade).collect())?;
    for shared in sections::objects(diff, if is_full { Detail::ALL } else { BRIEF }) {
        let title = format!("target{} {}", if shared.targets.len() == 1 { "" } else { "s" }, shared.title());
        section(out, &title, shared.items.into_iter().flatten().collect())?;
    }
    for (noun, all) in [("rights", sections::rights(diff)), ("flows", sections::flows(diff))] {
        for shared in all {
            section(out, &format!("{noun} in {}", shared.names()), shared.items.into_iter().flatten().collect())?;
        }
    }
    for hazard in &diff.hazards {
        out.set_color(ColorSpec::new().set_fg(Some(Color::Red)).set_bold(true))?;
        write!(out, "hazard[{}]", hazard.kind.name())?;
        out.reset()?;
        writeln!(out, ": {}\n  = {}\n", one_line(&hazard.message), one_line(&lines::whereabouts(hazard)))?;
    }
    writeln!(out, "Since {}: {}", one_line(&against.title()), totals(diff))
}

pub fn rights(out: &mut dyn WriteColor, target: &str, rights: &[RightDiff]) -> io::Result<()> {
    section(out, &format!("rights in {target}"), rights.iter().map(lines::right).collect())
}

/// Writes nothing if there are no lines.
fn section(out: &mut dyn WriteColor, title: &str, lines: Vec<Line>) -> io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    heading(out, title)?;
    for each in &lines {
        line(out, each)?;
    }
    writeln!(out)
}

fn heading(out: &mut dyn WriteColor, text: &str) -> io::Result<()> {
    out.set_color(ColorSpec::new().set_bold(true))?;
    write!(out, "{}", one_line(text))?;
    out.reset()?;
    writeln!(out)
}

fn line(out: &mut dyn WriteColor, line: &Line) -> io::Result<()> {
    let (sign, color) = match line.sign {
        Sign::Added => ('+', Some(Color::Green)),
        Sign::Removed => ('-', Some(Color::Red)),
        Sign::Changed => ('~', (line.depth == 0).then_some(Color::Yellow)),
        Sign::Unknown => ('?', Some(Color::Cyan)),
    };
    out.set_color(ColorSpec::new().set_fg(color))?;
    write!(out, "  {}{sign} {}", "    ".repeat(line.depth), line.text)?;
    out.reset()?;
    writeln!(out)
}
