//! The table of `--timings`.

use std::io::{self, Write};
use std::time::Duration;

use crate::base::timings::Timings;

const RULES_SHOWN: usize = 10;

/// The stages in their order, and then the slowest rules.
pub fn write(out: &mut dyn Write, timings: &Timings, total: Duration) -> io::Result<()> {
    let (mut rules, stages): (Vec<_>, Vec<_>) = timings.all().into_iter().partition(|(name, _)| name.contains('/'));
    rules.sort_by_key(|(_, time)| std::cmp::Reverse(*time));
    let mut row = |indent: &str, (name, time): &(String, Duration)| {
        writeln!(out, "{:>9.1} ms  {indent}{name}", time.as_secs_f64() * 1000.0)
    };
    for stage in stages {
        row("", &stage)?;
        rules.iter().take(RULES_SHOWN).filter(|_| stage.0 == "rules").try_for_each(|rule| row("  ", rule))?;
    }
    row("", &("total".to_owned(), total))
}
