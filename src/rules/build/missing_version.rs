//! A source does not have the version that is asked for.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::lock::News;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/missing-version",
    page: include_str!("../../../rules/build/missing-version.md"),
    check: Check::WithFlag(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let workspace = &analysis.project.workspace;
    for (request, news, site) in workspace.fetched.news(&workspace.files) {
        let News::Absent(reason) = news else { continue };
        let finding = Finding::error(site, format!("{request} does not exist: {reason}"))
            .key("missing-version", &[&request.subject(), request.select.parts().1])
            .grouped_by(request.to_string())
            .help("ask for a version that the source has, or publish this one first");
        output.add(finding);
    }
}
