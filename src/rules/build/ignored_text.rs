//! Part of a file that kustomize, kubectl or Helm passes over without a word.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::yaml::{IgnoredBecause, IgnoredText};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/ignored-text",
    page: include_str!("../../../rules/build/ignored-text.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    for IgnoredText { span, cause, tool } in project.workspace.ignored_text() {
        let tool = tool.name();
        let finding = match cause {
            IgnoredBecause::Utf16 => {
                Finding::warning(span, format!("this file is saved as UTF-16, so {tool} ignores it from here on"))
                    .key("utf16", &[])
                    .help("save it as UTF-8")
            }
            IgnoredBecause::IndentedStart(first_line) => {
                Finding::warning(span, format!("{tool} ignores the document from here on, since it starts indented"))
                    .key("indented-start", &[])
                    .label(first_line, "this line is indented further")
                    .help("indent all the top-level keys alike")
            }
            IgnoredBecause::DocumentEnded => {
                Finding::warning(span, format!("{tool} ignores this, since the document before it has ended"))
                    .key("document-ended", &[])
                    .help("separate manifests with a line that holds only `---`; other files hold one document")
            }
        };
        output.add(finding.cause("ignored text"));
    }
}
