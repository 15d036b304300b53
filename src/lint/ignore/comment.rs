//! Finds the `seaworthy: ignore[rule]` comments of a file, and the lines that each covers.

use std::ops::Range;

use crate::base::source::{File, Span};

const MARK: &str = "seaworthy:";
/// How comments open and close in YAML, shell, Make, Terraform, Go templates, Markdown, Mermaid and DOT.
const DELIMITERS: [(&str, &str); 7] =
    [("{{- /*", "}}"), ("{{/*", "}}"), ("<!--", "-->"), ("/*", "*/"), ("//", ""), ("%%", ""), ("#", "")];

pub struct Comment {
    /// From its opener to its end.
    pub span: Span,
    /// What stands between the brackets. Empty if the comment is malformed.
    pub rules: Vec<Span>,
    pub covers: Span,
    /// The comment stands in a code block of a page, where it may only show the syntax.
    pub is_example: bool,
}

pub fn all(file: &File) -> Vec<Comment> {
    if !file.text.contains(MARK) {
        return Vec::new();
    }
    let is_page = file.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md") || it == "markdown");
    let lines: Vec<&str> = file.text.split_inclusive('\n').collect();
    let mut comments = Vec::new();
    let mut offset = 0;
    let mut fence = None::<(&str, &str)>;
    for (number, line) in lines.iter().enumerate() {
        if is_page && let Some((ticks, language)) = fence_of(line) {
            fence = match fence {
                Some((open, _)) if ticks.starts_with(open) && language.is_empty() => None,
                open => open.or(Some((ticks, language))),
            };
        }
        if let Some((range, rules)) = read(line, is_page && fence.is_none()) {
            let covers = covered(&lines, number, line[..range.start].trim().is_empty(), is_page && fence.is_none());

            let covers_start = offset - total_length(&lines[covers.start..number]);
            let covers_end = offset + total_length(&lines[number..covers.end]);
            comments.push(Comment {
                span: file.span(offset + range.start..offset + range.end),
                rules: rules.into_iter().map(|name| file.span(offset + name.start..offset + name.end)).collect(),
                covers: file.span(covers_start..covers_end),
                is_example: fence
                    .is_some_and(|(_, language)| !["mermaid", "dot", "graphviz", "gv"].contains(&language)),
            });
        }
        offset += line.len();
    }
    comments
}

fn total_length(lines: &[&str]) -> usize {
    lines.iter().map(|line| line.len()).sum()
}

/// The backticks or tildes of a line that opens or closes a code block, and its language.
fn fence_of(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches([' ', '\t', '>']).trim_end();
    let (ticks, language) = line.split_at(line.len() - line.trim_start_matches(['`', '~']).len());
    (ticks.len() >= 3 && !language.contains('`')).then_some((ticks, language.trim()))
}

/// The comment on a line and the names in it, as ranges of that line.
fn read(line: &str, is_prose: bool) -> Option<(Range<usize>, Vec<Range<usize>>)> {
    let line = line.trim_end();
    let mark = line.rfind(MARK)?;
    let before = line[..mark].trim_end();
    let (opener, closer) = DELIMITERS.into_iter().find(|(opener, _)| before.ends_with(opener))?;
    let start = before.trim_end_matches(opener).len();
    let is_comment = match (is_prose, opener) {
        (true, _) => opener == "<!--" && line[..start].matches('`').count().is_multiple_of(2),
        (_, "#" | "//") => !line[..start].ends_with(|c: char| !c.is_whitespace()) && !is_in_quotes(&line[..start]),
        _ => !is_in_quotes(&line[..start]),
    };
    let end =
        line[mark..].find(closer).filter(|_| !closer.is_empty()).map_or(line.len(), |at| mark + at + closer.len());
    let text = line[mark + MARK.len()..end].trim_start();
    let word = text.split(|c: char| !c.is_alphabetic() && c != '-').next().unwrap_or("");
    let list = text[word.len()..].trim_start().strip_prefix('[');
    // Other words may follow the program's name in a comment.
    if !is_comment || !(word.starts_with("ignore") && word != "ignores" || (list.is_some() && !word.is_empty())) {
        return None;
    }
    let list = list.filter(|_| word == "ignore").and_then(|list| Some((end - list.len(), list.split_once(']')?.0)));
    Some((start..end, list.map_or(Vec::new(), |(at, list)| names(list, at))))
}

/// The ranges of the names in a list that stands at `offset`.
pub fn names(list: &str, mut offset: usize) -> Vec<Range<usize>> {
    let mut names = Vec::new();
    for name in list.split([',', ' ', '\t', '\n']) {
        if !name.is_empty() {
            names.push(offset..offset + name.len());
        }
        offset += name.len() + 1;
    }
    names
}

/// Whether a quote is open at the end of `before`. An apostrophe inside a word opens none.
fn is_in_quotes(before: &str) -> bool {
    let mut quote = None;
    let mut previous = ' ';
    for c in before.chars() {
        match quote {
            None if c == '#' && previous.is_whitespace() => return false,
            None if matches!(c, '"' | '\'') && " \t[{(,:=".contains(previous) => quote = Some(c),
            Some(open) if c == open && (previous != '\\' || c == '\'') => quote = None,
            _ => {}
        }
        previous = c;
    }
    quote.is_some()
}

/// The comment's own line, or the next one with content, and what is one with that line: the rest of a
/// command, a block of text, a table or a diagram. No comment fits between those.
fn covered(lines: &[&str], own: usize, stands_alone: bool, is_prose: bool) -> Range<usize> {
    /// More comments in a row than this are not about one line.
    const MAX_GAP: usize = 50;
    let mut start = own;
    let mut line = own;
    if stands_alone {
        line = (own + 1..lines.len())
            .take(MAX_GAP)
            .find(|&next| !is_blank_or_comment(lines[next], is_prose))
            .unwrap_or(own);
    }
    while start > 0 && !stands_alone && is_continued(lines[start - 1]) {
        start -= 1;
    }
    let code = lines[line].split(" #").next().unwrap_or_default().trim();
    let opens_text = code.trim_end_matches(['-', '+']).rsplit(' ').next().is_some_and(|last| matches!(last, "|" | ">"));
    let opens_fence = fence_of(code).is_some();
    let following = (line + 1..lines.len()).take_while(|&next| {
        if is_prose && opens_fence {
            next == line + 1 || fence_of(lines[next - 1]).is_none()
        } else if is_prose {
            stands_alone && code.starts_with('|') && lines[next].trim_start().starts_with('|')
        } else if opens_text {
            // After a bare dash the text starts in the column of the bar.
            lines[next].trim().is_empty()
                || indent(lines[next]) + usize::from(!code.contains(':')) > indent(lines[line])
        } else {
            is_continued(lines[next - 1])
        }
    });
    start..line + 1 + following.count()
}

fn is_blank_or_comment(line: &str, is_prose: bool) -> bool {
    let line = line.trim();
    line.is_empty() || DELIMITERS.iter().any(|(opener, _)| line.starts_with(opener) && (!is_prose || *opener == "<!--"))
}

fn is_continued(line: &str) -> bool {
    line.trim_end().ends_with('\\')
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '-']).len()
}
