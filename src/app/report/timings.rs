//! The table of `--timings`.

use std::io::{self, Write};
use std::time::Duration;

use crate::base::timings::Timings;

const RULES_SHOWN: usize = 10;

/// The stages in their order, and then the slowest rules.
pub fn write(out: &mut dyn Write, timings: &Timings, total: Duration) -> io::Result<()> {
    let (mut rules, stages): (Vec<_>, Vec<_>) = timings.all().into_iter().partition(|(name, _)| name.contains('/'));
    rules.sort_by_key(|(_, time)| std::cmp::Reverse(*time));
    for (stage, time) in stages {
        write_row(out, &stage, time)?;
        if stage == "rules" {
            for (rule, time) in rules.iter().take(RULES_SHOWN) {
                write_row(out, &format!("  {rule}"), *time)?;
            }
        }
    }
    write_row(out, "total", total)
}

fn write_row(out: &mut dyn Write, name: &str, time: Duration) -> io::Result<()> {
    writeln!(out, "{:>9.1} ms  {name}", time.as_secs_f64() * 1000.0)
}
