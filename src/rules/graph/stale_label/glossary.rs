//! A page uses a name that the config's `names` marks as wrong.

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix, Safety};
use crate::base::source::File;
use crate::base::yaml::Spanned;
use crate::rules::Output;

pub fn check(analysis: &Analysis, output: &mut Output) {
    let glossary = &analysis.project.config.names;
    if glossary.is_empty() {
        return;
    }
    for file in analysis.current_pages() {
        for (right, wrong_names) in glossary {
            for wrong in wrong_names.iter().filter(|wrong| !wrong.value.is_empty()) {
                report_uses(file, right, wrong, output);
            }
        }
    }
}

fn report_uses(file: &File, right: &str, wrong: &Spanned<String>, output: &mut Output) {
    for (start, found) in file.text.match_indices(wrong.value.as_str()) {
        let end = start + found.len();
        let before = &file.text[..start];
        let after = &file.text[end..];
        let is_part_of_right_name = right
            .match_indices(found)
            .any(|(offset, _)| before.ends_with(&right[..offset]) && after.starts_with(&right[offset + found.len()..]));
        if before.ends_with(is_in_name) || after.starts_with(is_in_name) || is_part_of_right_name {
            continue;
        }
        // A path or an address has to match what it leads to.
        let is_in_path = before.ends_with(['/', '.', '#'])
            || after.starts_with('/')
            || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_in_name));
        let safety = if is_in_path { Safety::Unsafe } else { Safety::Safe };
        let span = file.span(start..end);
        let finding = Finding::warning(span, format!("`{found}` is a wrong name for `{right}`"))
            .key("wrong-name", &[found, right])
            .label(wrong.span, "the glossary says so")
            .help(format!("write `{right}`"))
            .fix(Fix::rename(safety, span, found, right));
        output.add(finding);
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '-' || character == '_'
}
