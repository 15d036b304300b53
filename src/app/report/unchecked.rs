//! Sums up unchecked inputs by their cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Place, one_line};
use crate::base::diagnostic::Unchecked;
use crate::base::source::Files;
use crate::base::wording;
use crate::lint::HiddenLookups;

/// Of the causes with one remedy, these many are listed.
const CAUSES_SHOWN: usize = 3;

/// Of the lookups that a cause hides, these many are named.
const LOOKUPS_SHOWN: usize = 3;

/// The inputs that share a reason. Those with one remedy are together, the commonest first.
pub fn causes(unchecked: &[Unchecked]) -> Vec<Vec<&Unchecked>> {
    let mut by_cause: BTreeMap<(&str, &str), (usize, Vec<&Unchecked>)> = BTreeMap::new();
    for (index, item) in unchecked.iter().enumerate() {
        by_cause.entry((item.remedy, &item.reason)).or_insert((index, Vec::new())).1.push(item);
    }
    let mut causes: Vec<_> = by_cause.into_values().collect();
    causes.sort_by_key(|(first, items)| (items[0].remedy, Reverse(items.len()), *first));
    causes.into_iter().map(|(_, items)| items).collect()
}

pub fn line(files: &Files, hidden: &HiddenLookups, cause: &[&Unchecked]) -> String {
    let (first, Place { file, line, .. }) = (cause[0], Place::of(files, cause[0].span));
    let others = if cause.len() > 1 { format!(" and {} more", cause.len() - 1) } else { String::new() };
    format!("{}{others}: {} ({file}:{line}){}", first.what, first.reason, lookups(hidden, cause))
}

/// "; it hides 2 lookups: Secret shop/a, Secret shop/b", or nothing.
pub fn lookups(hidden: &HiddenLookups, cause: &[&Unchecked]) -> String {
    let names = hidden.of(cause);
    if names.is_empty() {
        return String::new();
    }
    let shown = names[..names.len().min(LOOKUPS_SHOWN)].join(", ");
    let rest = if names.len() > LOOKUPS_SHOWN { ", …" } else { "" };
    format!("; it hides {}: {shown}{rest}", wording::count(names.len(), "lookup"))
}

/// `each` lists every input on a line of its own.
pub fn write(
    out: &mut dyn Write,
    files: &Files,
    unchecked: &[Unchecked],
    hidden: &HiddenLookups,
    each: bool,
) -> io::Result<()> {
    for causes in causes(unchecked).chunk_by(|a, b| a[0].remedy == b[0].remedy) {
        let each = each || causes.iter().map(Vec::len).sum::<usize>() <= CAUSES_SHOWN + 1;
        let shown = if each || causes.len() <= CAUSES_SHOWN + 1 { causes.len() } else { CAUSES_SHOWN };
        for cause in causes[..shown].iter().flat_map(|cause| cause.chunks(if each { 1 } else { usize::MAX })) {
            writeln!(out, "unchecked: {}", one_line(&line(files, hidden, cause)))?;
        }
        if let rest @ [_, ..] = &causes[shown..] {
            let inputs = rest.iter().map(Vec::len).sum::<usize>();
            let causes = wording::count(rest.len(), "other cause");
            writeln!(out, "unchecked: {inputs} more for {causes} like these, which --unchecked lists")?;
        }
        writeln!(out, "  = help: {}\n", causes[0][0].remedy)?;
    }
    Ok(())
}
