//! Cuts the text of a helmfile, before any template in it has run.

use std::ops::Range;

/// The ranges between lines that are exactly `---`. Each is a template of its own.
pub fn split(text: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for line in lines(text, 0..text.len()) {
        if line.start > 0 && matches!(&text[line.clone()], "---\n" | "---\r\n") {
            parts.push(start..line.start);
            start = line.end;
        }
    }
    parts.push(start..text.len());
    parts
}

fn lines(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    text[range.clone()].split_inclusive('\n').scan(range.start, |start, line| {
        *start += line.len();
        Some(*start - line.len()..*start)
    })
}

/// The top-level keys of a part, each with the range from it to the next.
pub fn blocks(text: &str, part: Range<usize>) -> Vec<(&str, Range<usize>)> {
    let mut blocks: Vec<(&str, Range<usize>)> = Vec::new();
    for line in lines(text, part) {
        let key = text[line.clone()].split_once(':').map(|(key, _)| key);
        match key.filter(|key| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphabetic())) {
            Some(key) => blocks.push((key, line)),
            None => {
                if let Some((_, block)) = blocks.last_mut() {
                    block.end = line.end;
                }
            }
        }
    }
    blocks
}

/// Whether a file without `.gotmpl` in its name is written for helmfile 0.x, which ran every helmfile as a template.
/// Since 1.0, such a file has actions only in strings, and those are run for each release or left to the chart.
pub fn is_old_template(text: &str) -> bool {
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once("{{")).any(|(before, action)| {
        let starts_a_node = before.is_empty() || before.ends_with(": ") || before == "- ";
        let is_own = action.starts_with('`') || action.contains("requiredEnv") || action.contains("env \"");
        let is_for_a_chart = action.contains("include \"") || action.contains("$labels") || action.contains("$value");
        is_own || (starts_a_node && !is_for_a_chart && !text.contains(": |") && !text.contains(": >"))
    })
}
