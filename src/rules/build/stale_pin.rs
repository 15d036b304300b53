//! A range stands for another version than the one that the lock pins.

use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::base::lock::{FILE_NAME, News};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/stale-pin",
    page: include_str!("../../../rules/build/stale-pin.md"),
    check: Check::WithFlag(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let workspace = &analysis.project.workspace;
    for (request, news, site) in workspace.fetched.news(&workspace.files) {
        let News::Moved { pinned, newest } = news else { continue };
        let finding = Finding::warning(site, format!("{request} is {newest} by now, and {FILE_NAME} pins {pinned}"))
            .key("range-has-moved", &[&request.subject(), request.select.parts().1])
            .grouped_by(request.to_string())
            .note(format!("{pinned} is checked, and the cluster gets {newest}"))
            .help("run `seaworthy fetch --update`, and commit the lock");
        output.add(finding);
    }
}
