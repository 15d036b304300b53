//! A diff that fits in a pull request comment. All text of a manifest stands in code, where it is
//! no markup, link or mention.

use std::fmt::Write as _;

use super::lines::{self, Detail, Line, Sign};
use super::{Against, code, nothing, one_line, sections, totals, touched};
use crate::analysis::diff::{Change, Diff, Direction, Hazard, TargetDiff};
use crate::base::wording;

/// GitHub takes 65,536 characters. The rest is for whoever posts it.
const MAX_BYTES: usize = 60_000;
/// A job can find its earlier comment by this.
const MARKER: &str = "<!-- seaworthy diff -->";

/// How much is shown: of each object, and how many items of each list.
#[derive(Clone, Copy)]
struct Budget {
    detail: Detail,
    items: usize,
    targets: usize,
}

const ALL: usize = usize::MAX;
const NAMES_ONLY: Detail = Detail { fields: 0, lines: 0, width: 200 };
/// Each is tried in turn, until the text fits.
const BUDGETS: [Budget; 6] = [
    Budget { detail: Detail { fields: 40, lines: 20, width: 400 }, items: ALL, targets: ALL },
    Budget { detail: Detail { fields: 8, lines: 4, width: 200 }, items: ALL, targets: ALL },
    Budget { detail: NAMES_ONLY, items: ALL, targets: ALL },
    Budget { detail: NAMES_ONLY, items: 200, targets: 200 },
    Budget { detail: NAMES_ONLY, items: 50, targets: 100 },
    Budget { detail: NAMES_ONLY, items: 20, targets: 20 },
];
const SMALLEST_BUDGET: Budget = Budget { detail: NAMES_ONLY, items: 5, targets: 5 };

/// The comment, with as much detail as fits, unless all is asked for.
pub fn text(against: &Against, diff: &Diff, is_full: bool) -> String {
    if is_full {
        return document(against, diff, Budget { detail: Detail::ALL, items: ALL, targets: ALL });
    }
    let mut attempts = BUDGETS.into_iter().map(|budget| document(against, diff, budget));
    attempts.find(|text| text.len() <= MAX_BYTES).unwrap_or_else(|| document(against, diff, SMALLEST_BUDGET))
}

fn document(against: &Against, diff: &Diff, budget: Budget) -> String {
    let mut text = format!("{MARKER}\n### What changes since {}\n\n", code(&against.title()));
    if let Some(nothing) = nothing(diff) {
        return format!("{text}{nothing}.\n");
    }
    let _ = writeln!(text, "{}.\n", totals(diff));
    if !diff.upgrades.is_empty() {
        text.push_str("#### Upgrades\n\n");
        fence(&mut text, diff.upgrades.iter().map(lines::upgrade), budget);
    }
    let targets = touched(diff);
    if targets.clone().next().is_some() {
        text.push_str("| Target | Objects | Added | Removed | Changed | Rights |\n|---|--:|--:|--:|--:|--:|\n");
        for target in targets.clone().take(budget.targets) {
            row(&mut text, target);
        }
        let _ = writeln!(text, "{}", more("\nAnd ", targets.clone().count(), budget.targets, "more target"));
    }
    if !diff.hazards.is_empty() {
        text.push_str("#### Hazards\n\n");
        fence(&mut text, diff.hazards.iter().map(hazard_lines), budget);
    }
    for (noun, all) in [("Rights", sections::rights(diff)), ("Flows", sections::flows(diff))] {
        for shared in all.into_iter().take(budget.targets) {
            let _ = writeln!(text, "#### {noun} in {}\n", code(cut(&shared.names())));
            fence(&mut text, shared.items.into_iter(), budget);
        }
    }
    let all = sections::objects(diff, budget.detail);
    let is_alone = all.len() == 1;
    for shared in all.into_iter().take(budget.targets) {
        let open = if is_alone && shared.items.len() <= 10 { " open" } else { "" };
        let _ = writeln!(text, "<details{open}><summary><code>{}</code></summary>\n", html(&shared.title()));
        fence(&mut text, shared.items.into_iter(), budget);
        text.push_str("</details>\n\n");
    }
    if budget.detail.fields < 40 {
        text.push_str("This is shortened to fit a comment. `seaworthy diff --full` shows all of it.\n");
    }
    format!("{}\n", text.trim_end())
}

fn hazard_lines(hazard: &Hazard) -> Vec<Line> {
    let headline = format!("{}: {}", hazard.kind.name(), hazard.message);
    vec![
        Line { sign: Sign::Changed, depth: 0, text: one_line(&headline) },
        Line { sign: Sign::Changed, depth: 1, text: one_line(&lines::whereabouts(hazard)) },
    ]
}

fn count_objects(target: &TargetDiff, change: Change) -> usize {
    target.objects.iter().filter(|object| object.change == change).count()
}

fn count_verbs(target: &TargetDiff, change: Direction) -> usize {
    target.rights.iter().filter(|right| right.change == change).map(|right| right.verbs.len()).sum()
}

fn row(text: &mut String, target: &TargetDiff) {
    let _ = writeln!(
        text,
        "| {} | {} → {} | {} | {} | {} | +{} −{} |",
        // A backslash before the bar would undo the bar's escape.
        code(&target.name.replace("\\|", "\\ |")).replace('|', "\\|"),
        target.before,
        target.after,
        count_objects(target, Change::Added),
        count_objects(target, Change::Removed),
        count_objects(target, Change::Changed),
        count_verbs(target, Direction::Gained),
        count_verbs(target, Direction::Lost),
    );
}

fn more(start: &str, count: usize, shown: usize, noun: &str) -> String {
    if count > shown { format!("{start}{}.\n", wording::count(count - shown, noun)) } else { String::new() }
}

/// No line can close the fence, since each starts with a sign.
fn fence(text: &mut String, mut items: impl Iterator<Item = Vec<Line>>, budget: Budget) {
    text.push_str("```diff\n");
    for Line { sign, depth, text: line } in items.by_ref().take(budget.items).flatten() {
        let sign = match sign {
            Sign::Added => '+',
            Sign::Removed => '-',
            Sign::Changed if depth == 0 => '!',
            Sign::Changed => '~',
            Sign::Unknown => '#',
        };
        let line = if budget.items == usize::MAX { &line } else { cut(&line) };
        let _ = writeln!(text, "{sign} {}{line}", "    ".repeat(depth));
    }
    let _ = writeln!(text, "{}```\n", more("# and ", items.count(), 0, "more item"));
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(400)]
}

fn html(text: &str) -> String {
    let mut escaped = String::new();
    for character in cut(&one_line(text)).chars() {
        if character.is_alphanumeric() || " ,.:/-".contains(character) {
            escaped.push(character);
        } else {
            escaped += &format!("&#{};", u32::from(character));
        }
    }
    escaped
}
